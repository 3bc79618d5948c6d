//! Comparisons whose sides are made from one another, or from a shared operand.

use ir_analysis::fits;
use ir_analysis::values::{Bound, Comparison, Shapes};

use super::Simplifier;
use crate::prelude::*;

use Predicate::*;

impl Simplifier<'_> {
    pub(super) fn compare_operations(&mut self, test: Comparison) -> Option<ValueId> {
        if ![test.left, test.right].iter().any(|&side| self.instruction(side).is_some_and(|it| it.op.is_binary())) {
            return None;
        }
        attempt!(self.without_shared_term(test));
        let outcome = self.against_own_operand(test).or_else(|| self.against_own_operand(test.swapped()));
        let outcome = outcome.or_else(|| self.of_sparse_results(test));
        self.verdict(test, outcome).or_else(|| self.compare_twins(test))
    }

    fn without_shared_term(&mut self, test: Comparison) -> Option<ValueId> {
        let Comparison { predicate, left, right, .. } = test;
        let promise = if predicate.is_signed() { Flags::NSW } else { Flags::NUW };
        let [left_is_safe, right_is_safe] =
            [left, right].map(|it| predicate.is_equality() || self.flags(it).contains(promise));
        let zero = self.ir.zero(self.ir.value_type(left));
        if let Some(it) = fits!(self, [right, left], "X, add[X, Y]").filter(|_| left_is_safe) {
            attempt!(self.compare_instead(test, it['Y'], zero));
        }
        if let Some(it) = fits!(self, [left, right], "X, add[X, Y]").filter(|_| right_is_safe) {
            attempt!(self.compare_instead(test, zero, it['Y']));
        }
        // If the farther of two offsets on one side of zero does not wrap, the nearer does not.
        let by_size = if right_is_safe { [left, right] } else { [right, left] };
        let is_sheltered = fits!(self, by_size, "add(X, #N), add+nsw(X, #F)").is_some_and(|it| {
            let (near, far) = (it.int(self, 'N'), it.int(self, 'F'));
            predicate.is_signed()
                && ((!near.is_negative() && near.sle(&far)) || (!near.is_positive() && far.sle(&near)))
        });
        let it = fits!(self, [left, right], "add(X, Y), add[X, Z]")
            .or_else(|| fits!(self, [left, right], "add(Y, X), add[X, Z]"))?;
        if is_sheltered || (left_is_safe && right_is_safe) {
            self.compare_instead(test, it['Y'], it['Z'])
        } else {
            None
        }
    }

    /// The left side is an operation on the right one.
    fn against_own_operand(&self, Comparison { predicate, left, right, .. }: Comparison) -> Option<bool> {
        let (pair, query, width) = ([right, left], self.ask(), self.width(left));
        if let Some(it) = fits!(self, pair, "X, or[Y, X]").filter(|_| matches!(predicate, Slt | Sge)) {
            let (own, added) = (query.known_bits(right), query.known_bits(it['Y']));
            if own.is_non_negative() && added.is_negative() {
                return Some(predicate == Slt);
            }
            if own.is_negative() || added.is_non_negative() {
                return Some(predicate == Sge);
            }
        }
        if fits!(self, pair, "X, urem(_, X)").is_some() && (!predicate.is_signed() || query.is_non_negative(right)) {
            return Ult.implies(predicate.unsigned());
        }
        let shrinks = fits!(self, pair, "X, lshr(X, #C)").is_some_and(|it| !self.is_zero(it['C']))
            || fits!(self, pair, "X, udiv(X, #C)").is_some_and(|it| !self.is_one(it['C']));
        if shrinks && query.is_non_zero(right) {
            attempt!(Ult.implies(predicate));
        }
        let factor = |it: &Bound, step: ValueId, letter| match self.op(step) {
            Some(Op::Shl | Op::LShr) => Int::one_bit(width, it.int(self, letter).limited(width)),
            _ => it.int(self, letter),
        };
        let scaled = fits!(self, pair, "X, udiv(S=mul/shl(X, #C), #D) | lshr(S=mul(X, #C), #D)");
        if scaled.is_some_and(|it| factor(&it, it['S'], 'C').ule(&factor(&it, left, 'D'))) {
            return Ule.implies(predicate);
        }
        let it = fits!(self, pair, "X, sub(C, X)")?;
        if self.splat_int(self.lenient_splat(it['C']))?.bit(0) { Ne.implies(predicate) } else { None }
    }

    /// The left side can take only some values, and the right one is a constant.
    fn of_sparse_results(&self, Comparison { predicate, left, right, .. }: Comparison) -> Option<bool> {
        let bound = self.splat_int(self.lenient_splat(right))?;
        if fits!(self, [left], "neg(zext(_))").is_some() && !bound.is_negative() {
            return if bound.is_zero() { Sle } else { Slt }.implies(predicate);
        }
        let it = fits!(self, [left], "shl(P=pow2, _)")?;
        let may_vanish = !self.flags(left).intersects(Flags::NO_WRAP) && !self.all_ints(it['P'], Int::is_one);
        if bound.is_min_signed() {
            Ule.implies(predicate)
        } else if bound.is_power_of_two() || (bound.is_zero() && may_vanish) {
            None
        } else {
            Ne.implies(predicate)
        }
    }

    /// Both sides are one operation, with one operand in common.
    fn compare_twins(&mut self, test: Comparison) -> Option<ValueId> {
        let (predicate, op) = (test.predicate, self.op(test.left).filter(|_| self.fuel > 0)?);
        let ([a, b], [c, d]) = (self.parts(test.left, op)?, self.parts(test.right, op)?);
        let shared = self.flags(test.left) & self.flags(test.right);
        let (nuw, nsw, exact) =
            (shared.contains(Flags::NUW), shared.contains(Flags::NSW), shared.contains(Flags::EXACT));
        if a == c && op == Op::Shl && nuw && (nsw || !predicate.is_signed()) && self.ask().is_non_zero(a) {
            attempt!(self.compare_instead(test, b, d));
        }
        if let (Op::And | Op::Or, true, Some(x), Some(y)) = (op, a == c, self.splat_int(b), self.splat_int(d)) {
            let order = if predicate.is_signed() && x.is_negative() == y.is_negative() { Sle } else { Ule };
            let order = if x.is_subset_of(&y) { Some(order) } else { y.is_subset_of(&x).then_some(order.swapped()) };
            return self.verdict(test, order?.implies(predicate));
        }
        let keeps_order = match op {
            Op::UDiv | Op::LShr => exact && !predicate.is_signed(),
            Op::SDiv => exact && predicate.is_equality(),
            Op::AShr => exact,
            Op::Shl => nsw || (nuw && !predicate.is_signed()),
            _ => false,
        };
        if b == d && keeps_order { self.compare_instead(test, a, c) } else { None }
    }

    pub(super) fn compare_extrema(&mut self, test: Comparison) -> Option<ValueId> {
        for turned in [test, test.swapped()] {
            let Some((order, operands)) = self.extremum(turned.left) else { continue };
            let Some(own) = operands.iter().position(|&it| it == turned.right) else { continue };
            attempt!(self.verdict(test, order.non_strict().implies(turned.predicate)));
            // What is left to ask is whether the right side is the one chosen.
            let Some(asks_if_chosen) =
                [Eq, order.inverse()]
                    .contains(&turned.predicate)
                    .then_some(true)
                    .or([Ne, order].contains(&turned.predicate).then_some(false))
            else {
                continue;
            };
            let chosen = Comparison::new(order.non_strict(), operands[own], operands[1 - own]).given(asks_if_chosen);
            let conditions = [test.left, test.right].map(|side| self.as_op::<3>(side, Op::Select).map(|it| it[0]));
            attempt!(conditions.into_iter().flatten().find(|&condition| self.states(condition, chosen)));
            attempt!(self.nested().and_then(|mut next| next.compare(chosen)));
        }
        let ((order, first), (other_order, second)) = (self.extremum(test.left)?, self.extremum(test.right)?);
        let share_an_operand = order == other_order.swapped() && first.iter().any(|it| second.contains(it));
        self.verdict(test, order.non_strict().implies(test.predicate).filter(|_| share_an_operand))
    }
}
