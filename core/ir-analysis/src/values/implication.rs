//! What the outcome of one condition says of another.

use ir::{Float, Int, Op, Predicate, ValueId};

use super::{Comparison, MAX_DEPTH, Query, Range, Shapes};
use crate::fits;

/// What a condition states.
#[derive(Clone, Copy)]
enum Claim {
    Compares(Comparison),
    /// That of `trunc nuw` to one bit, or of its opposite.
    IsZero(ValueId, bool),
}

impl Query<'_> {
    /// The outcome of `goal` when `condition` has the outcome `holds`.
    pub fn implied(self, condition: ValueId, holds: bool, goal: ValueId) -> Option<bool> {
        let ir = self.ir;
        if condition == goal {
            return Some(holds);
        }
        let (goal, is_flipped) = ir.not_of(goal).map_or((goal, false), |inner| (inner, true));
        let of_parts = |outcome: bool| {
            let parts = ir.as_junction(goal, !outcome).filter(|_| !self.is_exhausted())?;
            parts.iter().any(|&part| self.deeper().implied(condition, holds, part) == Some(outcome)).then_some(outcome)
        };
        let outcome = match self.claim(goal, true) {
            _ if condition == goal => Some(holds),
            Some(claim) => self.settles(condition, holds, claim),
            None => of_parts(true).or_else(|| of_parts(false)),
        };
        Some(outcome? != is_flipped)
    }

    /// The same for a comparison that is no instruction.
    pub fn decided_by(self, condition: ValueId, holds: bool, goal: Comparison) -> Option<bool> {
        self.settles(condition, holds, Claim::Compares(goal))
    }

    /// The condition of the only edge into the block of the place, and its outcome.
    pub(crate) fn entry_condition(self) -> Option<(ValueId, bool)> {
        let block = self.ir[self.scope.place?].parent;
        self.ir.edge_condition(self.ir.single_pred(block)?, block)
    }

    pub fn decided_on_entry(self, goal: Comparison) -> Option<bool> {
        let (condition, holds) = self.entry_condition()?;
        self.at_depth(0).decided_by(condition, holds, goal)
    }

    pub fn implied_on_entry(self, goal: ValueId) -> Option<bool> {
        let (condition, holds) = self.entry_condition()?;
        self.at_depth(0).implied(condition, holds, goal)
    }

    fn claim(self, condition: ValueId, holds: bool) -> Option<Claim> {
        match self.ir.comparison(condition) {
            Some(test) => Some(Claim::Compares(test.given(holds))),
            None => Some(Claim::IsZero(fits!(self.ir, [condition], "trunc+nuw(X)")?['X'], !holds)),
        }
    }

    fn settles(self, condition: ValueId, holds: bool, goal: Claim) -> Option<bool> {
        let ir = self.ir;
        let (Claim::Compares(Comparison { left: subject, .. }) | Claim::IsZero(subject, _)) = goal;
        if self.is_exhausted() || ir.is_vector(ir.value_type(subject)) != ir.is_vector(ir.value_type(condition)) {
            return None;
        }
        let (condition, holds) = ir.not_of(condition).map_or((condition, holds), |inner| (inner, !holds));
        let Some(fact) = self.claim(condition, holds) else {
            return ir.as_junction(condition, holds)?.iter().find_map(|&part| self.deeper().settles(part, holds, goal));
        };
        if let (Claim::Compares(fact), Claim::Compares(goal)) = (fact, goal) {
            let (fact, goal) = self.aligned(fact, goal);
            return match (fact.predicate.is_float(), goal.predicate.is_float()) {
                (true, true) => self.floats_imply(fact, goal),
                (false, false) => self.integers_imply(fact, goal),
                _ => None,
            };
        }
        let passing = |claim| match claim {
            Claim::IsZero(value, is_zero) => {
                let predicate = if is_zero { Predicate::Eq } else { Predicate::Ne };
                (value, Range::compared(predicate, &Int::zero(ir.width(value))))
            }
            Claim::Compares(test) => match ir.splat_int(test.right) {
                Some(bound) => (test.left, Range::compared(test.predicate, &bound)),
                None => (condition, Range::full(1)),
            },
        };
        let ((value, possible), (other, wanted)) = (passing(fact), passing(goal));
        if value != other || value == condition {
            return None;
        }
        if wanted.covers(&possible) { Some(true) } else { wanted.inverse().covers(&possible).then_some(false) }
    }

    /// Turns two comparisons so that an operand that they share is on the left.
    fn aligned(self, mut fact: Comparison, mut goal: Comparison) -> (Comparison, Comparison) {
        if fact.left == goal.right {
            goal = goal.swapped();
        }
        if goal.left == fact.right {
            fact = fact.swapped();
        }
        let turns = fact.right == goal.right && (fact.left != goal.left || self.ir.is_constant(fact.left));
        if turns { (fact.swapped(), goal.swapped()) } else { (fact, goal) }
    }

    fn floats_imply(self, fact: Comparison, goal: Comparison) -> Option<bool> {
        if fact.left != goal.left {
            return None;
        }
        if fact.right == goal.right {
            return fact.predicate.implies(goal.predicate);
        }
        self.float_bounds_imply(fact, goal)
    }

    /// What one comparison of a float with a constant says of another of the same float.
    pub fn float_bounds_imply(self, fact: Comparison, goal: Comparison) -> Option<bool> {
        let (a, b) = (self.ir.splat_float(fact.right)?, self.ir.splat_float(goal.right)?);
        // The outcomes can change only at the two bounds.
        let around = |bound: Float| [-(-bound).next_up(), bound, bound.next_up()];
        let samples = [around(a), around(b), [Float::nan(a.kind), Float::infinity(a.kind), -Float::infinity(a.kind)]];
        let is_interval = |predicate: Predicate| predicate.ordered() != Predicate::FOne;
        let is_always = |wanted: Predicate| {
            let mut possible = samples.iter().flatten().filter(|&&x| fact.predicate.holds_for_floats(x, a));
            is_interval(fact.predicate) && is_interval(wanted) && possible.all(|&x| wanted.holds_for_floats(x, b))
        };
        if is_always(goal.predicate) { Some(true) } else { is_always(goal.predicate.inverse()).then_some(false) }
    }

    fn integers_imply(self, fact: Comparison, goal: Comparison) -> Option<bool> {
        use Predicate::*;
        let ir = self.ir;
        let constants = [fact.right, goal.right].iter().filter(|&&it| ir.splat_int(it).is_some()).count();
        if fact.left == goal.left && constants > 0 {
            let outcome = self.bounds_imply(fact, goal);
            if outcome.is_some() || constants == 2 {
                return outcome;
            }
        }
        // `samesign` lets a comparison be read with the other's kind of sign.
        let read_like = |it: Comparison, other: Predicate| match it.is_same_sign {
            true if other.is_signed() => it.predicate.signed(),
            true if other.is_unsigned() => it.predicate.unsigned(),
            _ => it.predicate,
        };
        let known = read_like(fact, goal.predicate);
        let wanted = read_like(goal, known);
        if (fact.left, fact.right) == (goal.left, goal.right) {
            // llc trades a sign for none only where that makes the two the same, or opposites.
            let drops_sign =
                fact.predicate.is_signed() != goal.predicate.is_signed() && known.is_unsigned() && wanted.is_unsigned();
            return if drops_sign && known != wanted && known != wanted.inverse() {
                None
            } else {
                known.implies(wanted)
            };
        }
        let sides = [fact.left, fact.right, goal.left, goal.right];
        let signed = read_like(fact, Slt);
        if signed.is_signed() && fits!(ir, sides, "A, B, sub+nsw(A, B)").is_some() {
            let is_beyond_zero =
                ir.all_ints(goal.right, |it| if signed.is_less() { !it.is_negative() } else { !it.is_positive() });
            if is_beyond_zero && signed.implies(read_like(goal, signed)) == Some(signed.is_less()) {
                return Some(signed.is_less());
            }
        }
        if fact.predicate == Eq
            && goal.predicate.is_equality()
            && ir.splat_int(fact.right).is_some_and(|it| !it.is_zero())
            && fits!(
                ir,
                [goal.left, goal.right, fact.left],
                "A, B, sub[A, B] | sub[ptrtoint/ptrtoaddr(A), ptrtoint/ptrtoaddr(B)]"
            )
            .is_some()
        {
            return Some(goal.predicate == Ne);
        }
        let tests_carry = |it: Comparison| matches!(it.predicate, Ult | Uge);
        if tests_carry(fact)
            && tests_carry(goal)
            && fits!(ir, [fact.right, goal.right, fact.left, goal.left], "A, B, S=add[A, B], S").is_some()
        {
            return Some(fact.predicate == goal.predicate);
        }
        if known != wanted || known.is_equality() {
            return None;
        }
        let (fact, goal) = if known.is_less() { (fact, goal) } else { (fact.swapped(), goal.swapped()) };
        (self.is_at_most(goal.left, fact.left, known.is_signed())
            && self.is_at_most(fact.right, goal.right, known.is_signed()))
        .then_some(true)
    }

    fn bounds_imply(self, fact: Comparison, goal: Comparison) -> Option<bool> {
        let shallow = Query::new(self.ir).at_depth(MAX_DEPTH - 1);
        let [known, wanted] = [fact, goal].map(|it| shallow.range(it.right, it.predicate.is_signed()));
        let flipped = |it: Comparison| match it.predicate {
            predicate if !it.is_same_sign => predicate,
            predicate if predicate.is_signed() => predicate.unsigned(),
            predicate => predicate.signed(),
        };
        let outcome = Range::allowed_by(fact.predicate, &known).compare(goal.predicate, &wanted);
        if outcome.is_none() && fact.is_same_sign != goal.is_same_sign {
            return Range::allowed_by(flipped(fact), &known).compare(flipped(goal), &wanted);
        }
        outcome
    }

    /// Whether `a <= b` by their shapes alone.
    fn is_at_most(self, a: ValueId, b: ValueId, is_signed: bool) -> bool {
        let (ir, pair) = (self.ir, [a, b]);
        if is_signed {
            return fits!(ir, pair, "X, X | smax[X, _]").or_else(|| fits!(ir, [b, a], "X, smin[X, _]")).is_some()
                || fits!(ir, pair, "X, add+nsw/or(X, #C)").is_some_and(|it| !it.int(ir, 'C').is_negative())
                || fits!(ir, pair, "addlike+nsw(X, #C), addlike+nsw(X, #D)")
                    .is_some_and(|it| it.int(ir, 'C').sle(&it.int(ir, 'D')));
        }
        fits!(ir, pair, "X, X | add+nuw/or/umax[X, _]")
            .or_else(|| fits!(ir, [b, a], "X, lshr(X, _) | and/umin[X, _]"))
            .is_some()
            || ir
                .as_op(a, Op::UDiv)
                .is_some_and(|[x, divisor]| x == b && ir.splat_int(divisor).is_some_and(|it| it.active_bits() > 1))
            || fits!(ir, pair, "addlike+nuw(X, #C), addlike+nuw(X, #D)")
                .is_some_and(|it| it.int(ir, 'C').ule(&it.int(ir, 'D')))
    }
}
