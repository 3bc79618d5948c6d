//! The bits of a value that follow from the outcome of a condition.

use ir::{Flags, Int, Op, Predicate, ValueId};

use super::{Comparison, KnownBits, Query, Range, Shapes};
use crate::fits;

impl Query<'_> {
    /// Adds to `known` what is assumed here.
    pub(super) fn with_assumed_bits(self, value: ValueId, mut known: KnownBits) -> KnownBits {
        let ir = self.ir;
        if !self.scope.uses_assumptions {
            return known;
        }
        for operands in self.assumed_bundles(value, "align") {
            let numbers: Vec<u64> = operands.iter().map(|&it| ir.as_uint(it).unwrap_or(1)).collect();
            if numbers.first().is_some_and(|align| align.is_power_of_two()) {
                known = known.with_trailing_zeros(numbers.iter().fold(0, |all, it| all | it).trailing_zeros());
            }
        }
        for (_, condition) in self.assumed_about(value) {
            if condition == value || ir.not_of(condition) == Some(value) {
                return Int::new(1, condition == value).into();
            }
            if ir.not_of(condition).is_none() {
                known = known.both(&self.bits_given(value, condition, true));
            }
        }
        known.unless_conflicting()
    }

    pub(super) fn bits_given(self, value: ValueId, condition: ValueId, holds: bool) -> KnownBits {
        let (ir, bits) = (self.ir, self.ir.width(value));
        let widened = |cut: ValueId, low: KnownBits| {
            if ir.flags(cut).contains(Flags::NUW) { low.zext(bits) } else { low.resize(bits) }
        };
        if let Some(test) = ir.int_comparison(condition).map(|it| it.given(holds)) {
            return match ir.as_op(test.left, Op::Trunc) == Some([value]) {
                true => widened(test.left, self.bits_compared(test.left, test)),
                false => self.bits_compared(value, test),
            };
        }
        if ir.as_op(condition, Op::Trunc) == Some([value]) {
            return widened(condition, Int::new(1, holds).into());
        }
        let of_part = |part| self.deeper().bits_given(value, part, holds);
        if self.is_exhausted() {
            KnownBits::unknown(bits)
        } else if let Some([a, b]) = ir.as_junction(condition, holds) {
            of_part(a).both(&of_part(b))
        } else if let Some([a, b]) = ir.as_junction(condition, !holds) {
            of_part(a).either(&of_part(b))
        } else if let Some(opposite) = ir.not_of(condition) {
            self.deeper().bits_given(value, opposite, !holds)
        } else {
            KnownBits::unknown(bits)
        }
    }

    fn bits_compared(self, value: ValueId, Comparison { predicate, left, right, .. }: Comparison) -> KnownBits {
        use Predicate::*;
        let (ir, bits) = (self.ir, self.ir.width(value));
        let unknown = KnownBits::unknown(bits);
        if left == value && ir.is_ptr(ir.value_type(right)) && ir.is_zero(right) {
            return match predicate {
                Eq => Int::zero(bits).into(),
                Sge | Sgt | Slt => unknown.with_sign(predicate == Slt),
                _ => unknown,
            };
        }
        let Some(bound) = ir.splat_int(right).filter(|bound| bound.bits() == bits) else { return unknown };
        let is_value = |other| other == value || ir.as_op(other, Op::PtrToInt) == Some([value]);
        if is_value(left) {
            return if predicate == Ne { unknown } else { Range::compared(predicate, &bound).known_bits() };
        }
        let Some(&[a, b]) = ir.instruction(left).filter(|it| it.op.is_binary()).map(|it| &it.operands[..]) else {
            return unknown;
        };
        let (op, is_first) = (ir[left].op, is_value(a));
        let is_second = op.is_commutative() && is_value(b);
        if !is_first && !is_second {
            return unknown;
        }
        let other = ir.splat_int(if is_first { b } else { a });
        let (mask, equal) = (other.clone().unwrap_or(Int::zero(bits)), KnownBits::from(bound.clone()));
        let amount = other.as_ref().map(|amount| amount.limited(bits)).filter(|&amount| amount < bits);
        let mut known = unknown;
        if let (false, true, Some(offset), Some(_)) = (predicate.is_equality(), is_first, &other, ir.as_sum(left)) {
            known = Range::compared(predicate, &bound).shifted(&-offset).known_bits();
        }
        let cannot_grow = op == Op::And || fits!(ir, [left], "sub+nuw(_, _)").is_some();
        let cannot_shrink = op == Op::Or || fits!(ir, [left], "add+nuw(_, _)").is_some();
        match (predicate, op, amount) {
            (Eq, Op::And, _) => KnownBits { zero: equal.zero & mask, one: bound },
            (Eq, Op::Or, _) if other.is_some() => KnownBits { zero: equal.zero, one: bound & !mask },
            (Eq, Op::Or, _) => known.with(equal.zero, false),
            (Eq, Op::Shl, Some(amount)) => equal.map(|mask| mask.lshr(amount)),
            (Eq, Op::LShr | Op::AShr, Some(amount)) => equal.map(|mask| mask.shl(amount)),
            (Ne, Op::And, _) if is_first && bound.is_zero() && mask.is_power_of_two() => known.with(mask, true),
            (Ugt | Uge, ..) if cannot_grow => {
                known.with_leading((bound + i64::from(predicate == Ugt)).leading_ones(), true)
            }
            (Ult | Ule, ..) if cannot_shrink => {
                known.with_leading((bound - i64::from(predicate == Ult)).leading_zeros(), false)
            }
            _ => known,
        }
    }
}
