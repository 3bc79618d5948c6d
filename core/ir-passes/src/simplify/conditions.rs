//! The `and` of two comparisons. An `or` is the same with both comparisons, and the outcome, inverted.

use ir_analysis::fits;
use ir_analysis::values::{Comparison, Range, Shapes};

use super::{Simplifier, constants};
use crate::prelude::*;

/// What two comparisons come to when both must hold.
#[derive(Clone, Copy)]
enum Joint {
    Never,
    First,
    Second,
}
use Joint::*;

impl Joint {
    fn swapped(self) -> Joint {
        match self {
            Never => Never,
            First => Second,
            Second => First,
        }
    }
}

impl Simplifier<'_> {
    pub(super) fn joined_comparisons(&mut self, a: ValueId, b: ValueId, is_and: bool) -> Option<ValueId> {
        let cast = self.op(a).filter(|op| op.is_cast());
        let (x, y) = match cast {
            Some(op) => (self.operands(a)[0], self.as_op::<1>(b, op)?[0]),
            None => (a, b),
        };
        let (first, second) = (self.comparison(x)?.given(is_and), self.comparison(y)?.given(is_and));
        if self.value_type(first.left) != self.value_type(second.left) {
            return None;
        }
        let either_way = |rule: fn(&Self, Comparison, Comparison) -> Option<Joint>| {
            rule(self, first, second).or_else(|| Some(rule(self, second, first)?.swapped()))
        };
        let joint = if first.predicate.is_float() {
            either_way(Self::with_nan_test).or_else(|| self.with_float_bounds(first, second))
        } else {
            either_way(Self::with_zero_test)
                .or_else(|| self.with_bounds(first, second, is_and))
                .or_else(|| either_way(Self::with_counted_bits))
                .or_else(|| either_way(Self::with_offset))
        };
        match (joint?, cast) {
            (Never, _) => {
                let outcome = self.ir.int(self.ir.value_type(x), !is_and);
                let ty = self.value_type(a);
                cast.map_or(Some(outcome), |op| constants::fold(self.ir, &Draft::new(op, ty, &[outcome])))
            }
            (First, None) => Some(a),
            (Second, None) => Some(b),
            _ => None,
        }
    }

    /// `zero` compares a value with zero for equality, and `other` orders without a sign.
    fn with_zero_test(&self, zero: Comparison, other: Comparison) -> Option<Joint> {
        use Predicate::*;
        fits!(self, [zero.right], "0").filter(|_| zero.predicate.is_equality() && other.predicate.is_unsigned())?;
        let is_zero = zero.predicate == Eq;
        if let Some([x, y]) = self.parts(zero.left, Op::Sub) {
            if other.about(x).is_some_and(|it| it.right == y) {
                match (is_zero, other.predicate.is_strict()) {
                    (true, true) => return Some(Never),
                    (true, false) => return Some(First),
                    (false, true) => return Some(Second),
                    (false, false) => {}
                }
            }
            let has_wrapped = other.about(zero.left).is_some_and(|it| it.right == x && it.predicate == Uge);
            if !is_zero && has_wrapped && self.ask().is_non_zero(y) {
                return Some(Second);
            }
        }
        let other = other.about(zero.left)?;
        match (is_zero, other.predicate) {
            (true, Ult) if self.ask().is_non_zero(other.right) => Some(First),
            (false, Uge) if self.ask().is_non_zero(other.right) => Some(Second),
            (false, Ugt) => Some(Second),
            (true, Ule) => Some(First),
            (true, Ugt) => Some(Never),
            _ => None,
        }
    }

    fn with_bounds(&self, first: Comparison, second: Comparison, is_and: bool) -> Option<Joint> {
        let passing = |it: Comparison| Some(Range::compared(it.predicate, &self.splat_int(it.right)?));
        let (a, b) = (passing(first)?, passing(second).filter(|_| first.left == second.left)?);
        match (a.covers(&b), b.covers(&a)) {
            _ if a.intersect(&b).is_empty() => Some(Never),
            (true, true) if !is_and => Some(First),
            (true, _) => Some(Second),
            (false, is_narrower) => is_narrower.then_some(First),
        }
    }

    fn with_counted_bits(&self, count: Comparison, zero: Comparison) -> Option<Joint> {
        let it = fits!(self, [count.left, count.right, zero.left, zero.right], "@ctpop(X), #C, X, 0")?;
        (count.predicate == Predicate::Ne && zero.predicate == Predicate::Eq && !self.is_zero(it['C']))
            .then_some(Second)
    }

    /// `x + c <= c + 1` and `x > c` exclude each other, unless the sum wraps.
    fn with_offset(&self, sum: Comparison, plain: Comparison) -> Option<Joint> {
        use Predicate::*;
        let it = fits!(self, [sum.left, sum.right, plain.left, plain.right], "add(X, #C), #D, X, C")?;
        let (offset, flags) = (it.int(self, 'C'), self.flags(sum.left));
        let cannot_wrap = match (sum.predicate.strict(), plain.predicate) {
            (Ult, Sgt) => offset.is_positive(),
            (Slt, Sgt) => offset.is_positive() && flags.contains(Flags::NSW),
            (Ult, Ugt) => !offset.is_zero() && flags.contains(Flags::NUW),
            _ => false,
        };
        let gap = (it.int(self, 'D') - offset).limited(3);
        (cannot_wrap && gap == 1 + u32::from(sum.predicate.is_strict())).then_some(Never)
    }

    fn with_nan_test(&self, test: Comparison, other: Comparison) -> Option<Joint> {
        let is_tested = |side| fits!(self, [test.left, test.right, side], "X, 0.0, X | @fabs(X)").is_some();
        match test.predicate {
            _ if !other.predicate.is_ordered() || !(is_tested(other.left) || is_tested(other.right)) => None,
            Predicate::FOrd => Some(Second),
            Predicate::FUno => Some(Never),
            _ => None,
        }
    }

    fn with_float_bounds(&self, first: Comparison, second: Comparison) -> Option<Joint> {
        self.splat_float(first.right).and(self.splat_float(second.right)).filter(|_| first.left == second.left)?;
        match (self.ask().float_bounds_imply(first, second), self.ask().float_bounds_imply(second, first)) {
            (Some(false), _) | (_, Some(false)) => Some(Never),
            (_, Some(true)) => Some(Second),
            (Some(true), _) => Some(First),
            _ => None,
        }
    }
}
