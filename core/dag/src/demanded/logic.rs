//! Demanded bits of `and`, `or` and `xor`.

use super::{Demand, Walk};
use crate::known::combine_bits;
use crate::prelude::*;

impl Demand<'_> {
    pub(super) fn and(&self) -> Walk {
        self.offer(self.simpler_mask().or_else(|| self.mask_around_insertion()))?;
        let right = self.passed_to(1).walk()?;
        let left = self.on(0, &self.mask & !&right.zero).walk()?;
        self.offer(self.deciding_operand(&left, &right))?;
        if self.is_within(&(&left.zero | &right.zero)) {
            return self.becomes(self.at().zero(self.ty()));
        }
        self.offer(self.with_constant_cut_to(&(&self.mask & !&left.zero)).or_else(|| self.in_low_half()))?;
        self.finish_logic(&left, &right)
    }

    pub(super) fn or(&self) -> Walk {
        let right = self.at_cost_of(Flags::DISJOINT, self.passed_to(1).walk())?;
        let left = self.at_cost_of(Flags::DISJOINT, self.on(0, &self.mask & !&right.one).walk())?;
        self.offer(self.deciding_operand(&left, &right))?;
        self.offer(self.with_smaller_constant().or_else(|| self.in_low_half()))?;
        let known = self.finish_logic(&left, &right)?;
        self.offer(self.merged_masks())?;
        Ok(known)
    }

    pub(super) fn xor(&self) -> Walk {
        let right = self.passed_to(1).walk()?;
        let left = self.passed_to(0).walk()?;
        self.offer(self.deciding_operand(&left, &right).or_else(|| self.in_low_half()))?;
        if self.is_within(&(&left.zero | &right.zero)) {
            return self.becomes(self.at().node(Op::Or, self.ty(), self.operands::<2>()));
        }
        self.offer(self.simpler_flip(&left).or_else(|| self.with_smaller_constant()))?;
        self.finish_logic(&left, &right)
    }

    fn finish_logic(&self, left: &KnownBits, right: &KnownBits) -> Walk {
        self.bypass_if_partial(self.at(), [self.passed_to(0), self.passed_to(1)])?;
        Ok(combine_bits(self.op(), Flags::empty(), left, right).unwrap_or_else(|| self.unknown()))
    }

    /// The operand whose demanded bits the other leaves as they are.
    pub(super) fn deciding_operand(&self, left: &KnownBits, right: &KnownBits) -> Option<Value> {
        let kept = |own: &KnownBits, other: &KnownBits| match self.op() {
            Op::And => &own.zero | &other.one,
            Op::Or => &own.one | &other.zero,
            _ => other.zero.clone(),
        };
        let slot = [kept(left, right), kept(right, left)].iter().position(|kept| self.is_within(kept))?;
        Some(self.d.arg(self.value, slot))
    }

    /// A logic operation without the bits of its constant that are not demanded.
    pub fn with_smaller_constant(&self) -> Option<Value> {
        self.with_constant_cut_to(&self.mask)
    }

    fn with_constant_cut_to(&self, needed: &Int) -> Option<Value> {
        let (op, at) = (self.op(), self.at());
        if !op.is_logic() || needed.is_zero() {
            return None;
        }
        let [a, b] = self.operands();
        let Data::Int(constant) = self.d.data(b) else { return None };
        // A `not` is better left whole.
        if constant.is_subset_of(needed) || op == Op::Xor && needed.is_subset_of(&constant) {
            return None;
        }
        Some(at.like(self.value).binary(op, a, at.constant(self.ty(), &(constant & needed))))
    }

    /// An `and` with a constant, by what is known of the other operand before any walk.
    fn simpler_mask(&self) -> Option<Value> {
        let (d, [a, b], cleared) = (self.d, self.operands(), !self.arg(1).int()?);
        let known = self.arg(0).at_depth(self.depth).bits();
        if &known.zero & &self.mask == &cleared & &self.mask {
            return Some(a);
        }
        self.with_constant_cut_to(&(&self.mask & !&known.zero)).or_else(|| {
            let inverted = d.as_not(a)?;
            (d.has_one_use(a) && known.one == cleared).then(|| self.at().xor(inverted, b))
        })
    }

    /// A mask that keeps an inserted part need only apply to the constant around it.
    fn mask_around_insertion(&self) -> Option<Value> {
        let (d, at, [a, b]) = (self.d, self.at(), self.operands());
        let [base, part, first] = d.as_op(a, Op::InsertSubvector)?;
        if !d.is_undef(base) && !d.is_int_vector(base) || d.use_count(a) != 1 {
            return None;
        }
        let covered = Int::low_ones(self.lanes.bits(), d.ty(part).lane_count()).shl(self.arg(0).fixed_lane(2)?);
        let kept = self.arg(1).in_lanes(covered & &self.lanes).bits().one;
        self.is_within(&kept).then(|| at.node(Op::InsertSubvector, self.ty(), [at.and(base, b), part, first]))
    }

    /// (x & c) | ((x | y) & k) => (x & (c | k)) | (y & k)
    fn merged_masks(&self) -> Option<Value> {
        let (d, at) = (self.d, self.at());
        let [left, right] = self.operands().map(|it| d.as_op(it, Op::And).filter(|_| d.use_count(it) == 1));
        [(left?, right?), (right?, left?)].into_iter().find_map(|([x, c], [either, k])| {
            let [p, q] = d.as_op(either, Op::Or)?;
            if x != p && x != q {
                return None;
            }
            let both = at.fold_constants(Op::Or, self.ty(), [c, k])?;
            Some(at.or(at.and(x, both), at.and(if x == p { q } else { p }, k)))
        })
    }

    /// An `xor` with a constant as an `and`, as a `not`, or as a `not` before a shift.
    fn simpler_flip(&self, left: &KnownBits) -> Option<Value> {
        let (at, [a], flipped, width) = (self.at(), self.operands(), self.arg(1).int()?, self.width());
        if flipped == left.one {
            return Some(at.and(a, at.constant(self.ty(), &(!flipped & &self.mask))));
        }
        if !flipped.is_all_ones() && self.is_within(&flipped) {
            return Some(at.not(a));
        }
        let shift = self.arg(0);
        if !matches!(shift.op(), Op::Shl | Op::Srl) || !self.d.has_one_use(a) {
            return None;
        }
        let amount = shift.arg(1).int()?.limited(width);
        let moved = if shift.op() == Op::Shl { Int::high_ones } else { Int::low_ones }(width, width - amount);
        let [source, by] = self.d.first_args(a);
        (amount < width && !self.mask.intersects(&(flipped ^ moved))).then(|| at.binary(shift.op(), at.not(source), by))
    }
}
