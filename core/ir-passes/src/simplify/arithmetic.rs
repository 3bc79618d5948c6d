//! Sums, products, divisions and shifts of integers. A constant operand of a commutative operation is on the right.

use ir_analysis::fits;
use ir_analysis::values::Shapes;

use super::{Poisoned, Simplifier, Undefined};
use crate::prelude::*;

impl Simplifier<'_> {
    pub(super) fn add(&mut self, a: ValueId, b: ValueId, flags: Flags) -> Option<ValueId> {
        let ty = self.value_type(a);
        rules! { self, ty, it in [[a, b]];
            "_, undef" if self.chooses_undef => b,
            "_, 0" => a,
            "_" if self.are_negations(a, b, false) => 0,
            "X, sub(Y, X)" => 'Y',
            "sub(Y, X), X" => 'Y',
            "not(X), X" => -1,
            "X, not(X)" => -1,
            "xor(X, min), min" if flags.intersects(Flags::NO_WRAP) => 'X',
            "_, -1" if flags.contains(Flags::NUW) => b,
        }
        attempt!(self.as_logic(Op::Xor, a, b));
        self.regrouped(Op::Add, a, b)
    }

    /// Arithmetic on one bit is logic.
    fn as_logic(&mut self, op: Op, a: ValueId, b: ValueId) -> Option<ValueId> {
        if self.is_bool(a) { self.nested()?.binary(op, a, b) } else { None }
    }

    pub(super) fn sub(&mut self, a: ValueId, b: ValueId, flags: Flags) -> Option<ValueId> {
        let ty = self.value_type(a);
        rules! { self, ty, it in [[a, b]];
            "_" if self.is_free(a) || self.is_free(b) => Undefined,
            "_, 0" => a,
            "X, X" => 0,
            "0, _" if flags.contains(Flags::NUW) => 0,
            "0, _" if self.ask().known_bits(b).zero.is_max_signed() => if flags.contains(Flags::NSW) { self.zero(ty) } else { b },
        }
        attempt!(self.cancelled_terms(a, b));
        if let Some(it) = fits!(self, [a, b], "ptrtoint/ptrtoaddr(P), ptrtoint/ptrtoaddr(Q)") {
            let [(base, first), (other, second)] = ['P', 'Q'].map(|pointer| self.without_offsets(it[pointer], false));
            if base == other {
                let bits = self.index_bits(self.lane_type(base));
                let distance = (first.sext(bits) - second.sext(bits)).sext(self.width(a));
                return Some(self.int_of(ty, distance));
            }
        }
        attempt!(self.as_logic(Op::Xor, a, b));
        rules! { self, ty, it in [[a, b]];
            "_" if self.are_equal_here(a, b) => 0,
            "M, xor(X, M)" if flags.contains(Flags::NUW) && self.all_ints(a, Int::is_mask) => 'X',
        }
        None
    }

    /// Subtracts one term of an operand first.
    fn cancelled_terms(&mut self, a: ValueId, b: ValueId) -> Option<ValueId> {
        let ty = self.value_type(a);
        let mut next = self.nested()?;
        if let Some([x, y]) = next.parts(a, Op::Add) {
            for (term, rest) in [(y, x), (x, y)] {
                attempt!(next.binary(Op::Sub, term, b).and_then(|part| next.binary(Op::Add, rest, part)));
            }
        }
        if let Some([x, y]) = next.parts(b, Op::Add) {
            for (term, rest) in [(x, y), (y, x)] {
                attempt!(next.binary(Op::Sub, a, term).and_then(|part| next.binary(Op::Sub, part, rest)));
            }
        }
        if let Some([term, rest]) = next.parts(b, Op::Sub) {
            attempt!(next.binary(Op::Sub, a, term).and_then(|part| next.binary(Op::Add, part, rest)));
        }
        let it = fits!(next, [a, b], "trunc(X), trunc(Y)")
            .filter(|it| next.value_type(it['X']) == next.value_type(it['Y']))?;
        let wide = next.binary(Op::Sub, it['X'], it['Y'])?;
        next.cast(Op::Trunc, wide, ty)
    }

    pub(super) fn mul(&mut self, a: ValueId, b: ValueId, flags: Flags) -> Option<ValueId> {
        rules! { self, self.value_type(a), it in [[a, b], [b, a]];
            "_, undef" if self.chooses_undef => 0,
            "_, 0" => 0,
            "X, 1" => 'X',
            "udiv+exact/sdiv+exact(X, Y), Y" => 'X',
        }
        if self.is_bool(a) && flags.contains(Flags::NSW) {
            return Some(self.ir.zero(self.ir.value_type(a)));
        }
        attempt!(self.as_logic(Op::And, a, b));
        attempt!(self.regrouped(Op::Mul, a, b));
        attempt!(self.distributed(Op::Mul, Op::Add, a, b));
        self.over_choices(Op::Mul, a, b)
    }

    pub(super) fn division(&mut self, op: Op, a: ValueId, b: ValueId, flags: Flags) -> Option<ValueId> {
        let (ty, is_signed) = (self.value_type(a), matches!(op, Op::SDiv | Op::SRem));
        let (is_quotient, zero) = (matches!(op, Op::SDiv | Op::UDiv), self.zero(ty));
        // The outcome where the divisor goes into the dividend so many times, with nothing left.
        let evenly = |times: ValueId| if is_quotient { times } else { zero };
        let (promise, inverse) = if is_signed { (Flags::NSW, Op::SDiv) } else { (Flags::NUW, Op::UDiv) };
        let is_whole =
            |ir: &Module, x| ir.flags(a).contains(promise) || ir.as_op(x, inverse).is_some_and(|[_, y]| y == b);
        let divisor = self.ask().known_bits(b);
        rules! { self, ty, it in [[a, b]];
            "_, sext(X)" if op == Op::SRem && self.is_bool(it['X']) => 0,
            "_" if is_signed && self.are_negations(a, b, is_quotient) => -i32::from(is_quotient),
            "_" if self.is_free(b) => Poisoned,
            "_, 0" => Poisoned,
            "_" if self.is_free(a) => 0,
            "0" => 0,
            "X, X" => i32::from(is_quotient),
            "_" if divisor.is_zero() => Poisoned,
            "_" if divisor.max_active_bits() == 1 => evenly(a),
            "_, Y" if fits!(self, [b, a], "Y, mul[X, Y]").is_some_and(|it| is_whole(self, it['X'])) => {
                evenly(self.operands(a)[usize::from(self.operands(a)[1] != b)])
            },
            "_" if self.is_smaller(a, b, is_signed) == Some(true) => if is_quotient { zero } else { a },
            "_" if self.are_equal_here(a, b) => i32::from(is_quotient),
        }
        attempt!(self.over_choices(op, a, b));
        let is_exact = flags.contains(Flags::EXACT);
        let divides = |factor: &Int, by: &Int| if is_signed { factor.srem(by) } else { factor.urem(by) }.is_zero();
        let keeps_multiples = !is_quotient && self.flags(a).contains(promise);
        rules! { self, ty, it in [[a, b]];
            "_, #C" if is_exact && self.ask().known_bits(a).max_trailing_zeros() < divisor.trailing_zeros() => Poisoned,
            "mul(X, C), #C" if is_exact && !divisor.one.is_power_of_two() && self.flags(a).intersects(Flags::NO_WRAP - promise) => 'X',
            "shl(Y, _), Y" if keeps_multiples => 0,
            "mul(_, F), #C" if keeps_multiples && self.all_ints(it['F'], |factor| divides(factor, &divisor.one)) => 0,
        }
        None
    }

    /// Whether `a` is nearer to zero than `b`.
    fn is_smaller(&mut self, a: ValueId, b: ValueId, is_signed: bool) -> Option<bool> {
        use Predicate::*;
        let ty = self.value_type(a);
        let mut next = self.nested()?;
        if !is_signed {
            let is_below = next.splat_int(b).is_some_and(|bound| next.ask().known_bits(a).max(false).ult(&bound));
            return Some(is_below || next.always(Ult, a, b));
        }
        if fits!(next, [a, b], "srem(_, Y), Y").is_some() {
            return Some(true);
        }
        if let Some(dividend) = next.splat_int(a).filter(|it| !it.is_min_signed()) {
            let [low, high] = [-dividend.abs(), dividend.abs()].map(|bound| next.int_of(ty, bound));
            if next.always(Slt, b, low) || next.always(Sgt, b, high) {
                return Some(true);
            }
        }
        let divisor = next.splat_int(b)?;
        let [low, high] = [-divisor.abs(), divisor.abs()].map(|bound| next.int_of(ty, bound));
        Some(if divisor.is_min_signed() {
            next.always(Ne, a, b)
        } else {
            next.always(Sgt, a, low) && next.always(Slt, a, high)
        })
    }

    pub(super) fn shift(&mut self, op: Op, a: ValueId, b: ValueId, flags: Flags) -> Option<ValueId> {
        let (ty, width) = (self.value_type(a), self.width(a));
        let is_too_far =
            |ir: &Self, lane| ir.is_free(lane) || ir.splat_int(lane).is_some_and(|it| it.limited(width) == width);
        rules! { self, ty, it in [[a, b]];
            "0" => 0,
            "_, 0" => a,
            "_, sext(X)" if self.is_bool(it['X']) => a,
            "_" if self.listed_lanes(&b).iter().all(|&lane| is_too_far(self, lane)) => Poisoned,
        }
        attempt!(self.over_choices(op, a, b));
        let amount = self.ask().known_bits(b);
        let changes_sign = |ir: &Self| {
            let known = ir.ask().known_bits(a);
            known
                .binary(Op::Shl, &amount, Flags::empty())
                .both(&known.map(|mask| mask & Int::min_signed(width)))
                .has_conflict()
        };
        rules! { self, ty, it in [[a, b]];
            "_" if amount.one.limited(width) == width => Poisoned,
            "_" if amount.trailing_zeros() >= width.next_power_of_two().ilog2() => a,
            "_" if flags.contains(Flags::NSW) && changes_sign(self) => Poisoned,
            "X, X" if op != Op::Shl => 0,
            "undef" if self.chooses_undef => if flags.is_empty() { self.zero(ty) } else { a },
            "_" if flags.contains(Flags::EXACT) && self.ask().known_bits(a).one.bit(0) => a,
        }
        match op {
            Op::Shl => rules! { self, ty, it in [[a, b]];
                "lshr+exact/ashr+exact(X, N), N" => 'X',
                "_" if flags.contains(Flags::NUW) && self.all_ints(a, Int::is_negative) => a,
                "_, #N" if flags.contains(Flags::NO_WRAP) && amount.one.limited(width) == width - 1 => 0,
            },
            Op::LShr => rules! { self, ty, it in [[b, a]];
                "N, shl+nuw(X, N)" => 'X',
                "#N, or[shl+nuw(X, N), Y]" if self.ask().known_bits(it['Y']).max_active_bits() <= amount.one.limited(width) => 'X',
            },
            _ => rules! { self, ty, it in [[b, a]];
                "N, -1 | shl(-1, N)" => -1,
                "N, shl+nsw(X, N)" => 'X',
                "_" if self.ask().sign_bits(a) == width => a,
            },
        }
        None
    }
}
