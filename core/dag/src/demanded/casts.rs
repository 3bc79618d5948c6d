//! Demanded bits of extensions, truncations and bitcasts.

use super::{Demand, NO_WRAP, Walk};
use crate::known::{Probe, lanes_at, rescale_lanes, set_lanes};
use crate::prelude::*;

impl<'d> Demand<'d> {
    /// Of each lane, or of the low lanes of a vector.
    pub(super) fn extension(&self, kind: Extension) -> Walk {
        let (at, ty, narrow) = (self.at(), self.ty(), self.low_lanes());
        let (value, bits, is_in_place) = (narrow.value, narrow.width(), self.op().extension().is_none());
        let (any, zero) = match is_in_place {
            true => (Op::AnyExtendVectorInreg, Op::ZeroExtendVectorInreg),
            false => (Op::AnyExtend, Op::ZeroExtend),
        };
        if kind == Extension::Any || self.mask.active_bits() <= bits {
            if is_in_place {
                self.offer(self.first_lane_unextended())?;
            }
            if kind != Extension::Any && self.allows(any) {
                return self.becomes(at.node(any, ty, [value]));
            }
        }
        let source = narrow.demand(self.mask.trunc(bits) | Int::high_ones(bits, (kind == Extension::Sign).into()));
        let known = self.at_cost_of(Flags::NON_NEGATIVE, source.walk())?;
        if kind == Extension::Sign && known.is_non_negative() && self.allows(zero) {
            let flags = if is_in_place { Flags::empty() } else { Flags::NON_NEGATIVE };
            return self.becomes(at.flagged(flags).node(zero, ty, [value]));
        }
        self.bypass(at, [(0, source)])?;
        Ok(match kind {
            Extension::Any => known.resize(self.width()),
            Extension::Sign => known.sext(self.width()),
            Extension::Zero => known.zext(self.width()),
        })
    }

    /// The first lane of a vector is already where an extension in place would put it.
    pub(super) fn first_lane_unextended(&self) -> Option<Value> {
        let [source] = self.operands();
        (self.lanes.is_one() && self.d.ty(source).bits() == self.ty().bits())
            .then(|| self.at().bitcast(self.ty(), source))
    }

    pub(super) fn extension_in_place(&self) -> Walk {
        let (at, [source], width, bits) = (self.at(), self.operands(), self.width(), self.named_width());
        if self.mask.is_min_signed() && self.arg(0).sign_bits() <= width - bits {
            return self.becomes(at.shift_by(Op::Shl, source, width - bits));
        }
        if self.mask.active_bits() <= bits {
            return self.becomes(source);
        }
        let known = self.on(0, (self.mask.trunc(bits) | Int::min_signed(bits)).zext(width)).walk()?.resize(bits);
        if known.is_non_negative() {
            return self.becomes(at.zero_extend_in_place(source, self.ty().with_element(Ty::int(bits))));
        }
        Ok(known.sext(width))
    }

    pub(super) fn truncation(&self) -> Walk {
        let source = self.on(0, self.mask.zext(self.arg(0).width()));
        let known = self.at_cost_of(NO_WRAP, source.walk())?;
        self.bypass(self.at(), [(0, source)])?;
        self.offer(self.shift_after_truncation())?;
        Ok(known.resize(self.width()))
    }

    /// A right shift can be narrow if the bits that it brings down from above are not demanded.
    fn shift_after_truncation(&self) -> Option<Value> {
        let (d, at, ty, shift) = (self.d, self.at(), self.ty(), self.arg(0));
        let [wide] = d.as_op(shift.value, Op::Srl)?;
        if d.use_count(shift.value) != 1 || d.stage() >= Stage::LegalTypes && !d.is_type_desirable(Op::Srl, ty) {
            return None;
        }
        let amount = shift.shift_amount().filter(|&it| it < self.width())?;
        let from_above = Int::high_ones(shift.width(), shift.width() - self.width()).lshr(amount).trunc(self.width());
        if self.mask.intersects(&from_above) {
            return None;
        }
        let amount = at.shift_amount(ty, amount);
        Some(at.srl(at.truncate(ty, wide), amount))
    }

    /// The asserted bits must stay clear, so they count as demanded.
    pub(super) fn zero_assertion(&self) -> Walk {
        let (width, bits) = (self.width(), self.named_width());
        Ok(self.whole_arg(0).demand(&self.mask | !Int::low_ones(width, bits)).walk()?.resize(bits).zext(width))
    }

    pub(super) fn pair(&self) -> Walk {
        let half = self.arg(0).width();
        let low = self.on(0, self.mask.trunc(half)).walk()?;
        let high = self.on(1, self.mask.extract(half, half)).walk()?;
        Ok(low.resize(self.width()).inserted(&high, half))
    }

    pub(super) fn bitcast(&self) -> Walk {
        let (source_ty, source) = (self.d.ty(self.arg(0).value), self.whole_arg(0));
        let joins_lanes = source_ty.is_vector() && source.width() <= self.width();
        if let Some(source) = self.recast_for(source) {
            if source_ty.is_vector() {
                source.probe.clone().demand_all().walk_lanes()?;
            }
            source.walk()?;
            if !joins_lanes && source.is_partial() {
                self.offer(source.stand_in().map(|it| self.at().bitcast(self.ty(), it)))?;
            }
        }
        Ok(if self.depth > 0 { self.bits() } else { self.unknown() })
    }

    /// The same demand on the same bits in other lanes. It is `None` unless one width divides the other.
    pub(super) fn recast_for(&self, source: Probe<'d>) -> Option<Demand<'d>> {
        let (own, other, count) = (self.width(), source.width(), source.lanes.bits());
        let mut mask = Int::zero(other);
        let mut lanes = Int::zero(count);
        if other.is_multiple_of(own) {
            let (parts, lowest) = (other / own, self.mask.zext(other));
            let places = lanes_at(parts, set_lanes(&self.lanes).map(|lane| lane % parts));
            mask = set_lanes(&places).fold(mask, |all, place| all | lowest.shl(place * own));
            lanes = rescale_lanes(&self.lanes, count);
        } else if own.is_multiple_of(other) {
            let parts = own / other;
            for part in (0..parts).filter(|part| !self.mask.extract(part * other, other).is_zero()) {
                mask = mask | self.mask.extract(part * other, other);
                lanes = lanes | lanes_at(count, set_lanes(&self.lanes).map(|lane| lane * parts + part));
            }
        } else {
            return None;
        }
        Some(source.in_lanes(lanes).demand(mask))
    }
}
