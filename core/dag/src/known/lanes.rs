//! Where the lanes of a vector come from, and whether they are all the same.

use smallvec::{SmallVec, smallvec};

use super::Probe;
use crate::fold::splat_lane;
use crate::prelude::*;

pub fn set_lanes(lanes: &Int) -> impl Iterator<Item = u32> {
    (lanes.trailing_zeros()..lanes.active_bits()).filter(|&lane| lanes.bit(lane))
}

pub fn lanes_where(count: u32, mut test: impl FnMut(u32) -> bool) -> Int {
    lanes_at(count, (0..count).filter(|&lane| test(lane)))
}

/// A set of so many lanes. Those beyond them are left out.
pub(crate) fn lanes_at(count: u32, lanes: impl Iterator<Item = u32>) -> Int {
    let (mut low, mut others) = (0u64, Int::zero(count));
    for lane in lanes {
        match 1u64.checked_shl(lane) {
            Some(bit) => low |= bit,
            None => others = others | Int::one_bit(count, lane),
        }
    }
    others | Int::unsigned(count, low.into())
}

/// The lanes that overlap these, when the same bits are cut into `count`. One count divides the other.
pub fn rescale_lanes(lanes: &Int, count: u32) -> Int {
    let old = lanes.bits();
    if count < old {
        return lanes_at(count, set_lanes(lanes).map(|lane| lane / (old / count)));
    }
    let parts = count / old;
    lanes_at(count, set_lanes(lanes).flat_map(|lane| lane * parts..(lane + 1) * parts))
}

/// The lanes of each operand that these lanes of a shuffle take.
pub fn split_shuffled(mask: &[Option<u32>], lanes: &Int) -> [Int; 2] {
    let count = lanes.bits();
    let taken = set_lanes(lanes).filter_map(|lane| mask[lane as usize]);
    let both = lanes_at(2 * count, taken);
    [both.trunc(count), both.extract(count, count)]
}

impl<'d> Probe<'d> {
    /// The lane that this operand names, if it is a constant within the vector that the first operand is.
    pub fn fixed_lane(&self, slot: usize) -> Option<u32> {
        let count = self.d.ty(self.d.arg(self.value, 0)).lane_count();
        Some(self.d.int(self.d.arg(self.value, slot))?.limited(count)).filter(|&lane| lane < count)
    }

    /// For an operation that only moves lanes: the slot of each operand, with those of its lanes that end up in these.
    /// What is inserted comes first. A scalar may be wider than its lane.
    pub(crate) fn shares(&self) -> Option<SmallVec<[(usize, Probe<'d>); 2]>> {
        let (d, lanes, count) = (self.d, &self.lanes, self.lanes.bits());
        let whole = |slot: usize| (slot, self.whole_arg(slot));
        let part = |slot: usize, pick: &dyn Fn(u32) -> Int| {
            let whole = self.whole_arg(slot);
            let picked = pick(whole.lanes.bits());
            (slot, whole.in_lanes(picked))
        };
        Some(match self.op() {
            Op::BuildVector => set_lanes(lanes).map(|lane| whole(lane as usize)).collect(),
            Op::ConcatVectors => {
                let slots = 0..d.arg_count(self.value);
                slots.map(|slot| part(slot, &|size| lanes.extract(slot as u32 * size, size))).collect()
            }
            Op::VectorShuffle => {
                let taken = split_shuffled(&d.shuffle_mask(self.value)?, lanes);
                (0..).zip(taken).map(|(slot, taken)| (slot, self.arg(slot).in_lanes(taken))).collect()
            }
            Op::ExtractSubvector | Op::ExtractVectorElt => smallvec![(0, self.extracted_from())],
            Op::InsertSubvector | Op::InsertVectorElt => match self.fixed_lane(2) {
                Some(first) => {
                    let inserted = part(1, &|size| lanes.extract(first, size));
                    let covered = Int::low_ones(count, inserted.1.lanes.bits()).shl(first);
                    smallvec![inserted, part(0, &|_| lanes & !&covered)]
                }
                None => smallvec![whole(1), (0, self.arg(0))],
            },
            _ => return None,
        })
    }

    /// For an extraction: the lanes of its operand that end up in these.
    pub(super) fn extracted_from(&self) -> Probe<'d> {
        let whole = self.whole_arg(0);
        let count = whole.lanes.bits();
        match self.d.int(self.d.arg(self.value, 1)).map(|first| first.limited(count)) {
            Some(first) if first < count => Probe { lanes: self.lanes.zext(count).shl(first), ..whole },
            _ => whole,
        }
    }

    /// Whether it is a shuffle that leaves one of these lanes undefined.
    pub(crate) fn has_shuffled_gap(&self) -> bool {
        let mask = self.d.shuffle_mask(self.value);
        mask.is_some_and(|mask| set_lanes(&self.lanes).any(|lane| mask[lane as usize].is_none()))
    }

    /// All that these lanes may be copies of, if each is a copy.
    pub(super) fn sources(&self) -> Option<SmallVec<[Probe<'d>; 2]>> {
        let mut sources = SmallVec::new();
        for (_, share) in self.shares()?.drain(..).filter(|(_, share)| !share.lanes.is_zero()) {
            sources.push(share);
        }
        (!self.has_shuffled_gap()).then_some(sources)
    }

    /// The low lanes of the operand, which an extension in place widens.
    pub(crate) fn low_lanes(&self) -> Probe<'d> {
        let whole = self.whole_arg(0);
        let lanes = self.lanes.zext(whole.lanes.bits());
        whole.in_lanes(lanes)
    }

    /// If these lanes are all the same but for undefined ones, the lanes that are undefined.
    pub fn splat_gaps(&self) -> Option<Int> {
        let (d, lanes, count) = (self.d, &self.lanes, self.lanes.bits());
        if lanes.is_zero() || self.is_exhausted() {
            return None;
        }
        match self.op() {
            Op::Add | Op::Sub | Op::And | Op::Or | Op::Xor => {
                let (a, b) = (self.arg(0).splat_gaps()?, self.arg(1).splat_gaps()?);
                (lanes & &a == lanes & &b).then(|| a | b)
            }
            Op::Abs | Op::Truncate | Op::SignExtend | Op::ZeroExtend => self.arg(0).splat_gaps(),
            Op::BuildVector => {
                d.repeated_among(self.value, |lane| lanes.bit(lane), Allow::Undefs)?;
                Some(lanes_where(count, |lane| d.is_undef(d.arg(self.value, lane as usize))))
            }
            Op::VectorShuffle => {
                let mask = d.shuffle_mask(self.value)?;
                let source = match split_shuffled(&mask, lanes) {
                    [a, b] if a.is_zero() == b.is_zero() => return None,
                    [a, b] if b.is_zero() => self.arg(0).in_lanes(a),
                    [_, b] => self.arg(1).in_lanes(b),
                };
                let is_splat = source.lanes.count_ones() == 1 || !source.splat_gaps()?.intersects(&source.lanes);
                is_splat.then(|| lanes_where(count, |lane| mask[lane as usize].is_none()))
            }
            Op::ExtractSubvector => Some(self.sources()?[0].splat_gaps()?.extract(self.fixed_lane(1)?, count)),
            Op::AnyExtendVectorInreg | Op::SignExtendVectorInreg | Op::ZeroExtendVectorInreg => {
                Some(self.low_lanes().splat_gaps()?.trunc(count))
            }
            Op::Bitcast => {
                let source = d.ty(d.arg(self.value, 0));
                if !source.is_vector() || !source.holds_ints() || !d.ty(self.value).holds_ints() {
                    return None;
                }
                let is_splat = self.narrow_parts()?.all(|part| part.splat_gaps().is_some_and(|gaps| gaps.is_zero()));
                is_splat.then(|| Int::zero(count))
            }
            _ => None,
        }
    }

    /// For a bitcast from lanes that divide its own: the lowest part of each of these lanes, then the next, and so on.
    pub(super) fn narrow_parts(&self) -> Option<impl Iterator<Item = Probe<'d>>> {
        let source = self.whole_arg(0);
        if !self.width().is_multiple_of(source.width()) {
            return None;
        }
        let (parts, count) = (self.width() / source.width(), source.lanes.bits());
        let lowest = lanes_at(count, set_lanes(&self.lanes).map(|lane| lane * parts));
        Some((0..parts).map(move |part| Probe { lanes: lowest.shl(part), ..source }))
    }

    /// For a bitcast from lanes that its own divide: those that hold these, and the bit at which each of these starts.
    pub(super) fn wide_source(&self) -> Option<(Probe<'d>, SmallVec<[u32; 4]>)> {
        let (source, width) = (self.whole_arg(0), self.width());
        if !source.width().is_multiple_of(width) {
            return None;
        }
        let starts = set_lanes(&self.lanes).map(|lane| lane % (source.width() / width) * width).collect();
        let lanes = rescale_lanes(&self.lanes, source.lanes.bits());
        Some((source.in_lanes(lanes), starts))
    }
}

impl Dag {
    /// Whether every lane is the same.
    pub fn is_splat(&self, vector: Value, allow: Allow) -> bool {
        self.probe(vector)
            .splat_gaps()
            .is_some_and(|gaps| allow == Allow::Undefs || allow == Allow::Both || gaps.is_zero())
    }

    /// For a splat, a vector and a lane of it that has the repeated value.
    pub fn splat_source(&self, vector: Value) -> Option<(Value, u32)> {
        let vector = self.without(Op::ExtractSubvector, vector);
        let ty = self.ty(vector);
        if let Some(mask) = self.shuffle_mask(vector) {
            let lane = splat_lane(&mask)?;
            return Some((self.arg(vector, (lane / ty.lane_count()) as usize), lane % ty.lane_count()));
        }
        let gaps = self.probe(vector).splat_gaps()?;
        Some(if gaps.is_all_ones() { (self.at(vector).undef(ty), 0) } else { (vector, gaps.trailing_ones()) })
    }

    /// Takes the repeated value out of a splat.
    pub fn splat_value(&self, vector: Value, needs_legal_type: bool) -> Option<Value> {
        let (source, lane) = self.splat_source(vector)?;
        let element = self.ty(source).element();
        if !needs_legal_type || self.legal.is_legal(element) {
            return Some(self.at(vector).lane(source, lane));
        }
        let wider = self.next_type(element);
        (element.holds_ints() && wider.bits() >= element.bits()).then(|| self.at(vector).lane_as(wider, source, lane))
    }
}
