//! Comparisons of integers and pointers.

use ir_analysis::fits;
use ir_analysis::values::{Comparison, Query, Range, Shapes, tested_sign};

use super::{Poisoned, Simplifier, Undefined, constants};
use crate::prelude::*;

use Predicate::*;

impl Simplifier<'_> {
    pub(super) fn compare(&mut self, test: Comparison) -> Option<ValueId> {
        self.flagged_compare(test, Flags::empty())
    }

    pub(super) fn always(&mut self, predicate: Predicate, a: ValueId, b: ValueId) -> bool {
        self.compare(Comparison::new(predicate, a, b)).is_some_and(|outcome| self.is_all_ones(outcome))
    }

    /// The same comparison of other values, one level down.
    pub(super) fn compare_instead(&mut self, test: Comparison, left: ValueId, right: ValueId) -> Option<ValueId> {
        self.nested()?.compare(Comparison { left, right, ..test })
    }

    pub(super) fn outcome_type(&mut self, test: Comparison) -> TypeId {
        self.ir.shaped_like(self.ir.value_type(test.left), TypeId::I1)
    }

    pub(super) fn verdict(&mut self, test: Comparison, outcome: Option<bool>) -> Option<ValueId> {
        let (outcome, ty) = (outcome?, self.outcome_type(test));
        Some(self.int(ty, outcome))
    }

    pub(super) fn flagged_compare(&mut self, test: Comparison, flags: Flags) -> Option<ValueId> {
        if self.is_constant(test.left) && self.is_constant(test.right) {
            return constants::compare(self.ir, self.scope, test);
        }
        let test =
            if self.is_constant(test.left) { Comparison { is_same_sign: false, ..test.swapped() } } else { test };
        let Comparison { predicate, left, right, .. } = test;
        if predicate.is_float() {
            return self.compare_floats(test, flags);
        }
        rules! { self, self.outcome_type(test), it in [[left, right]];
            "_, poison" => Poisoned,
            "_" if self.is_free(right) && predicate.is_equality() => Undefined,
            "_" if left == right || self.is_free(right) => predicate.is_true_when_equal(),
        }
        attempt!(self.compare_bools(test));
        let by_bounds =
            self.against_zero(test).or_else(|| self.against_constant(test)).or_else(|| self.by_promises(test));
        attempt!(self.verdict(test, by_bounds));
        attempt!(self.compare_casts(test));
        if predicate.is_equality() && fits!(self, [right], "0").is_none() && self.ask().are_unequal(left, right) {
            return self.verdict(test, Some(predicate == Ne));
        }
        attempt!(self.compare_operations(test));
        attempt!(self.compare_extrema(test));
        let outcome = [test, test.swapped()].into_iter().find_map(|it| self.by_monotony(it));
        let outcome = outcome.or_else(|| self.by_surroundings(test)).or_else(|| self.compare_pointers(test));
        self.verdict(test, outcome).or_else(|| self.compare_over_choices(test))
    }

    fn compare_bools(&mut self, test: Comparison) -> Option<ValueId> {
        if !self.is_bool(test.left) {
            return None;
        }
        if let Some(bound) = self.splat_int(self.lenient_splat(test.right)) {
            match [0, 1].map(|left| test.predicate.holds_for_ints(&Int::new(1, left), &bound)) {
                [false, true] => return Some(test.left),
                [true, false] => attempt!(self.not_of(test.left)),
                [outcome, _] => return self.verdict(test, Some(outcome)),
            }
        }
        let (given, then) = match test.predicate {
            Ule | Sge => (test.left, test.right),
            Uge | Sle => (test.right, test.left),
            _ => return None,
        };
        let is_implied = self.ask().implied(given, true, then).filter(|&holds| holds);
        self.verdict(test, is_implied)
    }

    fn against_zero(&self, Comparison { predicate, left, right, .. }: Comparison) -> Option<bool> {
        fits!(self, [right], "0")?;
        let by_order = |order| Some(predicate.holds(Some(order)));
        let known = predicate.is_signed().then(|| self.ask().known_bits(left));
        if let Some(known) = known.filter(|known| !known.is_non_negative()) {
            return if known.is_negative() { by_order(std::cmp::Ordering::Less) } else { None };
        }
        let above = by_order(std::cmp::Ordering::Greater);
        if above == by_order(std::cmp::Ordering::Equal) || self.ask().is_non_zero(left) { above } else { None }
    }

    fn against_constant(&self, Comparison { predicate, left, right, .. }: Comparison) -> Option<bool> {
        let bound = self.splat_int(self.lenient_splat(right))?;
        if self.recast_lanes_of(left).is_some_and(|float| self.op(float) == Some(Op::UiToFp)) {
            attempt!(tested_sign(predicate, &bound).map(|sign| !sign));
        }
        attempt!(Query::new(self).range(left, predicate.is_signed()).compare(predicate, &bound.clone().into()));
        if let Some([_, factor]) = self.parts(left, Op::Mul).filter(|_| predicate.is_equality())
            && let Some(factor) = self.splat_int(self.lenient_splat(factor)).filter(|it| !it.is_zero())
        {
            let misses = |promise, remainder: Int| self.flags(left).contains(promise) && !remainder.is_zero();
            if misses(Flags::NUW, bound.urem(&factor)) || misses(Flags::NSW, bound.srem(&factor)) {
                return Some(predicate == Ne);
            }
        }
        (predicate == Uge && bound.is_one() && self.ask().is_non_zero(left)).then_some(true)
    }

    fn by_promises(&self, test: Comparison) -> Option<bool> {
        let promised =
            |value| self.range_pieces(value).into_iter().reduce(|a, b| a.union(&b)).or_else(|| self.range_attr(value));
        let right: Range = promised(test.right)?;
        promised(test.left)?.compare(test.predicate, &right)
    }

    fn compare_casts(&mut self, test: Comparison) -> Option<ValueId> {
        let Comparison { predicate, left, right, .. } = test;
        let op = self.instruction(left).map(|it| it.op).filter(|op| op.is_cast())?;
        let source = self[left].operands[0];
        let narrow = self.value_type(source);
        let other = self.instruction(right).filter(|it| it.op.is_cast() && self.value_type(it.operands[0]) == narrow);
        let other = other.map(|it| (it.op, it.operands[0]));
        let inner = if op == Op::ZExt { Comparison::new(predicate.unsigned(), left, right) } else { test };
        match (op, other) {
            (Op::PtrToInt | Op::PtrToAddr, _) if self.index_bits(self.lane_type(source)) != self.width(left) => None,
            (Op::PtrToInt | Op::PtrToAddr, Some((_, pointer))) => self.compare_instead(test, source, pointer),
            (Op::PtrToInt | Op::PtrToAddr, None) if self.is_constant(right) => {
                let pointer = self.constant_cast(Op::IntToPtr, right, narrow);
                self.compare_instead(test, source, pointer)
            }
            (Op::ZExt | Op::SExt, Some((same, other))) if same == op => self.compare_instead(inner, source, other),
            (Op::ZExt | Op::SExt, Some((Op::ZExt | Op::SExt, same))) if same == source => {
                let zext_first = if op == Op::ZExt { predicate } else { predicate.swapped() };
                self.verdict(test, Ule.implies(zext_first).or(Sge.implies(zext_first)))
            }
            (Op::ZExt | Op::SExt, None) if self.is_constant(right) && !self.is_constant_expr(right) => {
                self.compare_extension(test, inner, op, source)
            }
            _ => None,
        }
    }

    /// An extension against a constant, which either fits the narrow type in every lane or in none.
    fn compare_extension(&mut self, test: Comparison, inner: Comparison, op: Op, source: ValueId) -> Option<ValueId> {
        let (narrow, wide) = (self.value_type(source), self.value_type(test.left));
        let cut = self.fold(&Draft::new(Op::Trunc, narrow, &[test.right]))?;
        let restored = self.fold(&Draft::new(op, wide, &[cut]))?;
        let fits = self.compare(Comparison::new(Eq, restored, test.right))?;
        if self.is_all_ones(fits) {
            return self.compare_instead(inner, source, cut);
        }
        if !self.is_zero(fits) {
            return None;
        }
        let sign_test = if test.predicate.is_greater() { Slt } else { Sge };
        if test.predicate.is_signed() {
            let zero = self.zero(wide);
            self.compare(Comparison::new(sign_test, test.right, zero))
        } else if op == Op::ZExt || test.predicate.is_equality() {
            self.verdict(test, Ult.implies(test.predicate))
        } else {
            let zero = self.zero(narrow);
            self.nested()?.compare(Comparison::new(sign_test, source, zero))
        }
    }

    /// The left side is at least some value that the right side is at most.
    fn by_monotony(&self, Comparison { predicate, left, right, .. }: Comparison) -> Option<bool> {
        let outcome = Uge.implies(predicate)?;
        if fits!(self, [left, right], "@uadd.sat(X, Y), add[X, Y]")
            .or_else(|| fits!(self, [left, right], "sub(X, Y), @usub.sat(X, Y)"))
            .is_some()
        {
            return Some(outcome);
        }
        let is_below_left = |value| {
            fits!(self, [value, left], "X, X | or/@uadd.sat[X, _]").is_some()
                || fits!(self, [value, left], "X, mul+nuw[X, F]").is_some_and(|it| self.ask().is_non_zero(it['F']))
        };
        let above_right = fits!(self, [right], "and(X, Y) | urem/udiv/lshr/@usub.sat(X, _)").unwrap_or_default();
        [Some(right), above_right.get('X'), above_right.get('Y')]
            .into_iter()
            .flatten()
            .any(is_below_left)
            .then_some(outcome)
    }

    fn by_surroundings(&self, test: Comparison) -> Option<bool> {
        let query = self.ask();
        let mut assumed = query.assumed_about(test.left).chain(query.assumed_about(test.right));
        assumed
            .find_map(|(_, condition)| query.decided_by(condition, true, test))
            .or_else(|| query.decided_on_entry(test))
    }
}
