//! The walk by lanes, which learns which of them are undefined or zero.

use super::{Demand, Walk};
use crate::known::{lanes_where, rescale_lanes};
use crate::prelude::*;

/// A bit for each lane.
#[derive(Clone)]
pub(super) struct KnownLanes {
    undefined: Int,
    zero: Int,
}

impl KnownLanes {
    fn nothing(count: u32) -> KnownLanes {
        KnownLanes { undefined: Int::zero(count), zero: Int::zero(count) }
    }

    fn map(&self, f: impl Fn(&Int) -> Int) -> KnownLanes {
        KnownLanes { undefined: f(&self.undefined), zero: f(&self.zero) }
    }

    /// With `part` in place of the lanes from `first` on.
    fn inserted(&self, part: &KnownLanes, first: u32) -> KnownLanes {
        let count = self.zero.bits();
        let kept = !Int::low_ones(count, part.zero.bits()).shl(first);
        let part = part.map(|lanes| lanes.zext(count).shl(first));
        KnownLanes { undefined: &self.undefined & &kept | part.undefined, zero: &self.zero & &kept | part.zero }
    }

    fn of_scalar(d: &Dag, scalar: Value) -> KnownLanes {
        let is_zero = d.constant_bits(scalar).is_some_and(|bits| bits.is_zero());
        KnownLanes { undefined: Int::new(1, d.is_undef(scalar)), zero: Int::new(1, is_zero) }
    }
}

impl<'d> Demand<'d> {
    pub(super) fn walk_lanes(&self) -> Walk<KnownLanes> {
        let count = self.lanes.bits();
        if self.d.is_undef(self.value) {
            return Ok(KnownLanes { undefined: Int::all_ones(count), ..self.no_lanes_known() });
        }
        let whole = self.is_shared().then(|| self.whole());
        let demand = whole.as_ref().unwrap_or(self);
        if demand.lanes.is_zero() {
            return self.becomes(self.at().undef(self.ty()));
        }
        if self.is_exhausted() {
            return Ok(self.no_lanes_known());
        }
        let known = match self.op() {
            // What is undefined before these conversions is not taken to be so after them.
            Op::SintToFp | Op::UintToFp | Op::FpToSint | Op::FpToUint => return demand.lanes_of(0),
            Op::Bitcast if self.d.ty(self.arg(0).value).is_vector() && self.arg(0).lanes.bits() == count => {
                return demand.lanes_of(0);
            }
            op if op.target_number().is_some() => self.no_lanes_known(),
            _ => match demand.walk_lanes_of_operation() {
                Some(walk) => walk?,
                None => self.walk().map(|_| self.no_lanes_known())?,
            },
        };
        if demand.lanes.is_subset_of(&known.undefined) {
            return self.becomes(self.at().undef(self.ty()));
        }
        Ok(known)
    }

    /// `None` for an operation that is left to the walk by bits.
    #[rustfmt::skip]
    fn walk_lanes_of_operation(&self) -> Option<Walk<KnownLanes>> {
        Some(match self.op() {
            Op::ScalarToVector => Ok(KnownLanes { undefined: !Int::one(self.lanes.bits()), ..self.no_lanes_known() }),
            Op::BuildVector => self.built_lanes(),
            Op::ConcatVectors => self.concatenated_lanes(),
            Op::InsertSubvector => self.lanes_with_subvector(),
            Op::ExtractSubvector => self.extracted_lanes(),
            Op::InsertVectorElt => self.lanes_with_scalar(),
            Op::VectorShuffle => self.shuffled_lanes(),
            Op::Bitcast => self.recast_lanes(),
            Op::Freeze => self.offer(self.thawed()).map(|()| self.no_lanes_known()),
            Op::Vselect => self.selected_lanes(),
            Op::Truncate | Op::SignExtend | Op::ZeroExtend | Op::AnyExtendVectorInreg | Op::SignExtendVectorInreg
            | Op::ZeroExtendVectorInreg => self.resized_lanes(),
            Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Avgceils | Op::Avgceilu | Op::Avgfloors | Op::Avgflooru
            | Op::Fadd | Op::Fsub | Op::Fmul | Op::Fdiv | Op::Frem | Op::Shl | Op::Srl | Op::Sra | Op::Rotl | Op::Rotr
            | Op::Mul | Op::Mulhu | Op::Mulhs | Op::And => self.combined_lanes(),
            _ => return None,
        })
    }

    fn no_lanes_known(&self) -> KnownLanes {
        KnownLanes::nothing(self.lanes.bits())
    }

    fn lanes_of(&self, slot: usize) -> Walk<KnownLanes> {
        self.arg(slot).demand_all().walk_lanes()
    }

    /// For an operation that moves lanes: each operand's slot, with the demand on it.
    fn lane_shares(&self) -> Vec<(usize, Demand<'d>)> {
        self.shares().into_iter().flatten().map(|(slot, share)| (slot, share.demand_all())).collect()
    }

    fn bypass_for_lanes(&self, at: At, operands: impl IntoIterator<Item = (usize, Demand<'d>)>) -> Walk<()> {
        if self.lanes.is_all_ones() { Ok(()) } else { self.bypass(at, operands) }
    }

    /// Lanes that are not demanded become undefined, except in a splat.
    fn built_lanes(&self) -> Walk<KnownLanes> {
        let (d, at, scalars) = (self.d, self.at(), self.d.args(self.value));
        let is_wasted = |lane: u32| !self.lanes.bit(lane) && !d.is_undef(scalars[lane as usize]);
        if (0..self.lanes.bits()).any(is_wasted) && scalars.iter().any(|&it| it != scalars[0]) {
            let kept = (0..).zip(&scalars).map(|(lane, &it)| if is_wasted(lane) { at.undef(d.ty(it)) } else { it });
            return self.becomes(at.build(self.ty(), kept.collect::<Values>()));
        }
        let is_zero = |it: Value| d.constant_bits(it).is_some_and(|it| it.is_zero()) && d.ty(it) == self.ty().element();
        Ok(KnownLanes {
            undefined: lanes_where(self.lanes.bits(), |lane| d.is_undef(scalars[lane as usize])),
            zero: lanes_where(self.lanes.bits(), |lane| is_zero(scalars[lane as usize])),
        })
    }

    fn concatenated_lanes(&self) -> Walk<KnownLanes> {
        let parts = self.lane_shares();
        let mut known = self.no_lanes_known();
        for (slot, part) in &parts {
            known = known.inserted(&part.walk_lanes()?, *slot as u32 * part.lanes.bits());
        }
        self.bypass_for_lanes(self.at(), parts)?;
        Ok(known)
    }

    fn lanes_with_subvector(&self) -> Walk<KnownLanes> {
        let (at, [vector, subvector, place]) = (self.at(), self.operands());
        self.offer(self.before_unused_insertion())?;
        let ([(_, part), (_, rest)], Some(first)) = (&self.lane_shares()[..], self.fixed_lane(2)) else {
            return Ok(self.no_lanes_known());
        };
        let inserted = part.walk_lanes()?;
        if rest.lanes.is_zero() && !self.d.is_undef(vector) {
            return self.becomes(at.node(Op::InsertSubvector, self.ty(), [at.undef(self.ty()), subvector, place]));
        }
        let known = rest.walk_lanes()?.inserted(&inserted, first);
        self.bypass(at, [(0, rest.clone()), (1, part.clone())])?;
        Ok(known)
    }

    fn extracted_lanes(&self) -> Walk<KnownLanes> {
        let (Some((slot, source)), Some(first)) = (self.lane_shares().pop(), self.fixed_lane(1)) else {
            return Ok(self.no_lanes_known());
        };
        let known = source.walk_lanes()?.map(|lanes| lanes.extract(first, self.lanes.bits()));
        self.bypass_for_lanes(self.at(), [(slot, source)])?;
        Ok(known)
    }

    fn lanes_with_scalar(&self) -> Walk<KnownLanes> {
        self.offer(self.before_unused_insertion())?;
        let Some(lane) = self.fixed_lane(2) else { return self.lanes_of(0).map(|_| self.no_lanes_known()) };
        let rest = self.arg(0).in_lanes(&self.lanes & !Int::one_bit(self.lanes.bits(), lane));
        Ok(rest.demand_all().walk_lanes()?.inserted(&KnownLanes::of_scalar(self.d, self.arg(1).value), lane))
    }

    fn shuffled_lanes(&self) -> Walk<KnownLanes> {
        let (d, at, count) = (self.d, self.at(), self.lanes.bits());
        let (Some(mask), [(_, left), (_, right)]) = (d.shuffle_mask(self.value), &self.lane_shares()[..]) else {
            return Ok(self.no_lanes_known());
        };
        let is_wasted = |side: &Demand| side.lanes.is_zero() && !d.is_undef(side.value);
        if is_wasted(left) || is_wasted(right) {
            let [a, b] = [left, right].map(|side| if is_wasted(side) { at.undef(self.ty()) } else { side.value });
            return self.becomes(at.shuffle(self.ty(), a, b, mask));
        }
        let both = left.walk_lanes()?.map(|lanes| lanes.zext(2 * count)).inserted(&right.walk_lanes()?, count);
        Ok(KnownLanes {
            undefined: lanes_where(count, |lane| mask[lane as usize].is_none_or(|it| both.undefined.bit(it))),
            zero: lanes_where(count, |lane| mask[lane as usize].is_some_and(|it| both.zero.bit(it))),
        })
    }

    /// A bitcast that changes the number of lanes.
    fn recast_lanes(&self) -> Walk<KnownLanes> {
        let (count, width) = (self.lanes.bits(), self.width());
        let Some(source) = self.recast_for(self.whole_arg(0)) else { return Ok(self.no_lanes_known()) };
        if !self.d.ty(source.value).is_vector() {
            return source.walk().map(|_| self.no_lanes_known());
        }
        let known = source.probe.clone().demand_all().walk_lanes()?;
        if source.width() < width {
            return Ok(known.map(|lanes| &self.lanes & !rescale_lanes(&!lanes, count)));
        }
        let bits = source.walk()?;
        let parts = source.width() / width;
        let clear_parts = lanes_where(parts, |part| bits.zero.extract(part * width, width).is_all_ones());
        let clear = lanes_where(count, |lane| clear_parts.bit(lane % parts)) & &self.lanes;
        let known = known.map(|lanes| rescale_lanes(&(lanes & &source.lanes), count));
        Ok(KnownLanes { zero: known.zero | clear, ..known })
    }

    /// A `freeze` that the demanded lanes do not need, or that one scalar can take.
    fn thawed(&self) -> Option<Value> {
        let (at, frozen) = (self.at(), self.arg(0));
        if frozen.is_never(Taint::UndefOrPoison) {
            return Some(frozen.value);
        }
        let [scalar] = self.d.as_op(frozen.value, Op::ScalarToVector)?;
        self.lanes.is_one().then(|| at.node(Op::ScalarToVector, self.ty(), [at.freeze(scalar)]))
    }

    fn selected_lanes(&self) -> Walk<KnownLanes> {
        self.lanes_of(0)?;
        let (yes, no) = (self.lanes_of(1)?, self.lanes_of(2)?);
        let known = KnownLanes { undefined: yes.undefined & no.undefined, zero: yes.zero & no.zero };
        if self.lanes.intersects(&known.zero) {
            self.arg(0).in_lanes(&self.lanes & !&known.zero).demand_all().walk_lanes()?;
        }
        Ok(known)
    }

    fn resized_lanes(&self) -> Walk<KnownLanes> {
        let (op, source) = (self.op(), self.low_lanes().demand_all());
        let known = source.walk_lanes()?.map(|lanes| lanes.trunc(self.lanes.bits()));
        match op {
            Op::Truncate | Op::SignExtend | Op::ZeroExtend => self.bypass_for_lanes(self.at(), [(0, source)])?,
            Op::AnyExtendVectorInreg => self.offer(self.first_lane_unextended())?,
            _ => {}
        }
        if !matches!(op, Op::ZeroExtend | Op::ZeroExtendVectorInreg) {
            return Ok(known);
        }
        if self.lanes.is_subset_of(&known.undefined) {
            return self.becomes(self.at().zero(self.ty()));
        }
        if op == Op::ZeroExtendVectorInreg {
            self.offer(self.first_lane_extended_by_mask())?;
        }
        Ok(KnownLanes { zero: known.zero, ..self.no_lanes_known() })
    }

    /// A constant mask on the source can clear the lanes above the first as well.
    fn first_lane_extended_by_mask(&self) -> Option<Value> {
        let (d, at, [source]) = (self.d, self.at(), self.operands());
        let ([masked, mask], ty) = (d.as_op(source, Op::And)?, d.ty(source));
        if !self.lanes.is_one() || d.use_count(source) != 1 || ty.bits() != self.ty().bits() {
            return None;
        }
        let (_, scalar) = d.legal.pieces(ty.element());
        let mut lanes = vec![at.all_ones(scalar)];
        lanes.resize(ty.lane_count() as usize, at.zero(scalar));
        let mask = at.fold_constants(Op::And, ty, [mask, at.build(ty, lanes)])?;
        Some(at.bitcast(self.ty(), at.and(masked, mask)))
    }

    /// An operation on two vectors, lane by lane.
    fn combined_lanes(&self) -> Walk<KnownLanes> {
        let (op, [a, b]) = (self.op(), self.operands());
        if op == Op::Add && a == b && self.d.use_count(a) == 2 {
            self.arg(0).demand_all().for_all_users().walk_lanes()?;
        }
        let (right, left) = (self.lanes_of(1)?, self.lanes_of(0)?);
        let known = match op {
            Op::Shl | Op::Srl | Op::Sra | Op::Rotl | Op::Rotr => {
                KnownLanes { undefined: left.undefined & right.undefined, ..left }
            }
            Op::Mul | Op::Mulhu | Op::Mulhs | Op::And => {
                let left = left.map(|lanes| lanes & &self.lanes);
                let zero = left.zero | right.zero;
                if self.lanes.is_subset_of(&(&zero | &left.undefined | &right.undefined)) {
                    return self.becomes(self.at().zero(self.ty()));
                }
                KnownLanes { undefined: left.undefined & right.undefined & !&zero, zero }
            }
            _ => KnownLanes { undefined: self.lanes_folding_to_undef([&left, &right]), zero: left.zero & right.zero },
        };
        self.bypass_for_lanes(self.at().like(self.value), [0, 1].map(|slot| (slot, self.arg(slot).demand_all())))?;
        Ok(known)
    }

    /// Tries the operation on each pair of lanes that are constant or undefined.
    fn lanes_folding_to_undef(&self, operands: [&KnownLanes; 2]) -> Int {
        let (d, at, element) = (self.d, self.at(), self.ty().element());
        let scalar = |slot: usize, lane: u32| {
            let vector = self.arg(slot).value;
            if operands[slot].undefined.bit(lane) {
                return Some(at.undef(element));
            }
            let scalar = (d.op(vector) == Op::BuildVector).then(|| d.arg(vector, lane as usize))?;
            (d.ty(scalar) == element && (d.is_undef(scalar) || d.is_number(scalar) && !d.is_opaque(scalar)))
                .then_some(scalar)
        };
        lanes_where(self.lanes.bits(), |lane| match (scalar(0, lane), scalar(1, lane)) {
            (Some(a), Some(b)) => d.is_undef(at.node(self.op(), element, [a, b])),
            _ => false,
        })
    }
}
