//! Whether one comparison, the goal, follows from another, the fact.

use ir_analysis::values::{Range, Shapes};

use super::places::Presence;
use super::{Claim, Evolution, Expr, Kind, Wrap};
use crate::prelude::Predicate::*;
use crate::prelude::*;

/// How far into sums, quotients and phis a proof goes.
const MAX_DEPTH: u32 = 2;

fn other_sign(test: Predicate) -> Predicate {
    if test.is_signed() { test.unsigned() } else { test.signed() }
}

/// The goal, read with the fact's sign or the fact with the goal's, if the two then make the same test.
fn matched(goal: Claim, fact: Claim) -> Option<Claim> {
    match goal.test {
        test if test == fact.test => Some(Claim { is_same_sign: goal.is_same_sign && fact.is_same_sign, ..goal }),
        test if test.is_equality() || other_sign(test) != fact.test => None,
        test if fact.is_same_sign => Some(goal.testing(test)),
        _ => goal.is_same_sign.then(|| goal.testing(fact.test)),
    }
}

impl Evolution<'_> {
    /// What an `icmp` says when it has this outcome.
    pub(super) fn claim_of(&mut self, condition: ValueId, holds: bool) -> Option<Claim> {
        let given = self.ir.int_comparison(condition)?;
        let test = if holds { given.predicate } else { given.predicate.inverse() };
        Some(Claim { test, left: self.of(given.left), right: self.of(given.right), is_same_sign: given.is_same_sign })
    }

    /// Whether the goal holds wherever a condition has this outcome. `place` is the block for which that is asked.
    pub(super) fn follows(&mut self, goal: Claim, (condition, holds): (ValueId, bool), place: Option<BlockId>) -> bool {
        if let Some(number) = self.ir.as_int(condition) {
            return number.is_one() != holds;
        }
        if self.pending.conditions.contains(&condition) {
            return false;
        }
        self.pending.conditions.push(condition);
        let follows = match self.ir.as_junction(condition, holds) {
            Some(parts) => parts.into_iter().any(|part| self.follows(goal, (part, holds), place)),
            None => self.claim_of(condition, holds).is_some_and(|fact| self.is_implied(goal, fact, place)),
        };
        self.pending.conditions.pop();
        follows
    }

    fn resized_claim(&mut self, claim: Claim, bits: u32) -> Option<Claim> {
        if self[claim.left].bits != bits && claim.sides().iter().any(|&side| self.is_pointer(side)) {
            return None;
        }
        let [left, right] = claim.sides().map(|side| self.resize(side, bits, claim.test.is_signed()));
        Some(claim.about(left, right))
    }

    pub(super) fn is_implied(&mut self, goal: Claim, fact: Claim, place: Option<BlockId>) -> bool {
        let (goal_bits, fact_bits) = (self[goal.left].bits, self[fact.left].bits);
        if goal_bits < fact_bits && !fact.test.is_signed() && !self.is_pointer(fact.left) {
            let most = self.constant(Int::low_ones(fact_bits, goal_bits));
            if fact.sides().into_iter().all(|side| self.is_plain(Claim::new(Ule, side, most)))
                && let Some(narrow) = self.resized_claim(fact.testing(fact.test), goal_bits)
                && self.is_implied_at_one_width(goal, narrow, place)
            {
                return true;
            }
        }
        match [goal, fact].map(|claim| self.resized_claim(claim, goal_bits.max(fact_bits))) {
            [Some(goal), Some(fact)] => self.is_implied_at_one_width(goal, fact, place),
            _ => false,
        }
    }

    /// Brings the two to the same test in each way that it can.
    fn is_implied_at_one_width(&mut self, goal: Claim, fact: Claim, place: Option<BlockId>) -> bool {
        let mut goal = self.normal_form(goal);
        if goal.left == goal.right {
            return goal.test.is_true_when_equal();
        }
        let mut fact = self.normal_form(fact);
        if fact.left == fact.right {
            return fact.test.is_false_when_equal();
        }
        if goal.left == fact.right || goal.right == fact.left {
            if self.is_constant(goal.right) { fact = fact.swapped() } else { goal = goal.swapped() }
        }
        if let Some(goal) = matched(goal, fact) {
            return self.carries_over(goal, fact.sides(), place);
        }
        if let Some(goal) = matched(goal, fact.swapped()) {
            return self.carries_over_turned(goal, fact, place);
        }
        if !goal.test.is_equality() && other_sign(goal.test) == fact.test {
            if fact.sides().into_iter().all(|side| self.is_non_negative(side))
                || fact.sides().into_iter().all(|side| self.is_negative(side))
            {
                return self.carries_over(goal, fact.sides(), place);
            }
            let (goal, fact) = (goal.rising(), fact.rising());
            if if goal.test.is_signed() { self.is_non_negative(goal.right) } else { self.is_negative(goal.right) } {
                return self.carries_over(fact.about(goal.left, goal.right), fact.sides(), None);
            }
        }
        let is_stronger = match (fact.test, goal.test) {
            (Eq, test) => test.is_true_when_equal(),
            (test, Ne) => !test.is_true_when_equal(),
            _ => false,
        };
        let weakened = if fact.test == Eq { goal } else { fact.about(goal.left, goal.right) };
        fact.test == Ne && self.follows_from_gap(goal, fact, place)
            || is_stronger && self.carries_over(weakened, fact.sides(), place)
            || self.follows_by_ranges(goal, fact)
    }

    /// For a fact that tests the other way round. A number should stay on the right, and a recurrence on the left.
    fn carries_over_turned(&mut self, goal: Claim, fact: Claim, place: Option<BlockId>) -> bool {
        let can_turn = |claim: Claim| !self.is_constant(claim.right) && self.loop_of(claim.left).is_none();
        if can_turn(goal) {
            return self.carries_over(goal.swapped(), fact.sides(), place);
        }
        if can_turn(fact) {
            return self.carries_over(goal, fact.swapped().sides(), place);
        }
        let flipped = |se: &mut Self, claim: Claim| {
            claim.sides().iter().all(|&side| !se.is_pointer(side)).then(|| claim.sides().map(|side| se.not(side)))
        };
        flipped(self, goal).is_some_and(|[a, b]| self.carries_over(goal.swapped().about(a, b), fact.sides(), place))
            || flipped(self, fact).is_some_and(|sides| self.carries_over(goal, sides, place))
    }

    /// What differs from the least that it can be is greater than that.
    fn follows_from_gap(&mut self, goal: Claim, fact: Claim, place: Option<BlockId>) -> bool {
        let [value, least] = if self.is_constant(fact.left) { fact.swapped() } else { fact }.sides();
        let is_signed = goal.test.is_signed();
        let Some(number) = self.as_int(least).cloned() else { return false };
        if self.range(value, is_signed).min(is_signed) != number || goal.test.is_equality() {
            return false;
        }
        let (goal, above) = (goal.rising().swapped(), self.constant(number + 1));
        !goal.test.is_strict() && self.carries_over(goal, [value, above], place)
            || self.carries_over(goal, [value, least], place)
    }

    /// Both compare with numbers, and their left sides differ by one.
    fn follows_by_ranges(&self, goal: Claim, fact: Claim) -> bool {
        let (Some(wanted), Some(given)) = (self.as_int(goal.right), self.as_int(fact.right)) else { return false };
        (self.constant_difference(goal.left, fact.left)).is_some_and(|gap| {
            Range::compared(fact.test, given).add(&gap.into()).always(goal.test, &wanted.clone().into())
        })
    }

    /// Whether the goal follows, given that its test holds between `sides`.
    fn carries_over(&mut self, goal: Claim, sides: [Expr; 2], place: Option<BlockId>) -> bool {
        let fact = goal.about(sides[0], sides[1]);
        self.follows_by_ranges(goal, fact)
            || self.follows_by_offset(goal, fact)
            || self.follows_by_shift(goal, fact)
            || place
                .and_then(|block| self.in_first_round(fact, block))
                .is_some_and(|sides| self.carries_over(goal, sides, None))
            || self.lies_around(goal, fact)
            || self.follows_by_parts(goal, fact, 0)
    }

    /// `a < b` gives `a + c < b + c`, if `b + c` does not wrap.
    fn follows_by_offset(&mut self, goal: Claim, fact: Claim) -> bool {
        let is_less = matches!(goal.test, Slt | Ult);
        let Some(id) = self.loop_of(goal.left).filter(|&id| is_less && self.loop_of(fact.left) == Some(id)) else {
            return false;
        };
        let Some(gap) = self.constant_difference(goal.left, fact.left) else { return false };
        if self.constant_difference(goal.right, fact.right).as_ref() != Some(&gap) {
            return false;
        }
        let limit = self.constant(ir_analysis::values::limits(gap.bits(), goal.test.is_signed()).0 - &gap);
        gap.is_zero()
            || self.is_there_on_entry(fact.right, id) && self.holds_on_entry(id, goal.about(fact.right, limit))
    }

    /// `a < (x >> y)` gives `a < b`, if `x <= b`.
    fn follows_by_shift(&mut self, goal: Claim, fact: Claim) -> bool {
        let (goal, fact) = if goal.right == fact.right { (goal.swapped(), fact.swapped()) } else { (goal, fact) };
        let shift = self.as_opaque(fact.right).and_then(|value| self.ir.as_op(value, Op::LShr));
        let Some([source, _]) = shift.filter(|_| goal.left == fact.left) else { return false };
        let source = self.of(source);
        goal.test.is_less()
            && (!goal.test.is_signed() || self.is_non_negative(source))
            && self.holds(Claim::new(goal.test.non_strict(), source, goal.right))
    }

    /// A fact about a recurrence, in a block that runs in every round, held for its start too.
    fn in_first_round(&mut self, fact: Claim, block: BlockId) -> Option<[Expr; 2]> {
        let mut sides = fact.sides();
        let (index, id) = (0..2).find_map(|index| Some((index, self.loop_of(sides[index])?)))?;
        let always_runs =
            self.shape.loops.contains(id, block) && self.shape.dominators.dominates(block, self.latch(id)?);
        sides[index] = self[sides[index]].operands[0];
        (always_runs && self.is_there_on_entry(sides[1 - index], id)).then_some(sides)
    }

    /// Each side of the goal lies at least as far out as that of the fact.
    fn lies_around(&mut self, goal: Claim, fact: Claim) -> bool {
        if goal.test.is_equality() {
            return self.are_same(goal.left, fact.left) && self.are_same(goal.right, fact.right);
        }
        let test = goal.test.non_strict();
        self.is_plain(Claim::new(test, goal.left, fact.left))
            && self.is_plain(Claim::new(test.swapped(), goal.right, fact.right))
    }

    /// Proves a `>` with a sign from the operands of its left side.
    fn follows_by_parts(&mut self, goal: Claim, fact: Claim, depth: u32) -> bool {
        if depth > MAX_DEPTH || !goal.test.is_strict() {
            return false;
        }
        let (goal, fact) = if goal.test.is_less() { (goal.swapped(), fact.swapped()) } else { (goal, fact) };
        if goal.test == Ugt && !goal.is_same_sign {
            let minus_one = self.number_like(goal.left, -1);
            let has_no_sign = fact.sides().into_iter().all(|side| self.is_non_negative(side))
                && goal
                    .sides()
                    .into_iter()
                    .all(|side| self.carries_over(Claim::new(Sgt, side, minus_one), fact.sides(), None));
            if !has_no_sign {
                return false;
            }
        }
        let exceeds = |se: &mut Self, a, b| {
            let claim = Claim::new(Sgt, a, b);
            se.is_plain(claim) || se.follows_by_parts(claim, fact.testing(Sgt), depth + 1)
        };
        let [left] = self.parts(goal.left, Kind::SExt).unwrap_or([goal.left]);
        if self[left].kind == Kind::Sum {
            let (terms, minus_one) = (self.operands(left), self.number_like(goal.right, -1));
            if left != goal.left || !self[left].wrap.contains(Wrap::NSW) {
                return false;
            }
            return [[0, 1], [1, 0]]
                .into_iter()
                .any(|[a, b]| exceeds(self, terms[a], minus_one) && exceeds(self, terms[b], goal.right))
                || self.follows_on_each_way(goal, fact, depth + 1);
        }
        if let Some([dividend, divisor]) = self.as_opaque(left).and_then(|value| self.ir.as_op(value, Op::SDiv)) {
            let [known] = self.parts(fact.left, Kind::SExt).unwrap_or([fact.left]);
            let is_known = self.known(dividend).is_some_and(|dividend| self.are_same(dividend, known));
            let Some(divisor) = self.ir.as_int(divisor).filter(|divisor| is_known && divisor.is_positive()) else {
                return false;
            };
            let divisor = divisor.sext(self[fact.right].bits);
            let [for_one, for_zero] = [&divisor - 2, !divisor].map(|bound| self.constant(bound));
            return self.is_non_positive(goal.right) && exceeds(self, fact.right, for_one)
                || self.is_negative(goal.right) && exceeds(self, fact.right, for_zero);
        }
        self.follows_on_each_way(goal, fact, depth + 1)
    }

    /// Proves a goal about a phi for each value that it can have.
    fn follows_on_each_way(&mut self, goal: Claim, fact: Claim, depth: u32) -> bool {
        let phis = goal.sides().map(|side| self.as_opaque(side).filter(|&value| self.ir.op(value) == Some(Op::Phi)));
        let (goal, fact, phi, other) = match phis {
            [Some(phi), other] => (goal, fact, phi, other),
            [None, Some(phi)] => (goal.swapped(), fact.swapped(), phi, None),
            [None, None] => return false,
        };
        if other == Some(phi) || phis.iter().flatten().any(|phi| self.pending.merges.contains(phi)) {
            return false;
        }
        let (block, before) = (self.ir[phi].parent, self.pending.merges.len());
        self.pending.merges.extend(phis.into_iter().flatten());
        let follows = self.ir.preds(block).collect::<Vec<_>>().into_iter().all(|from| {
            self.on_way(goal, phi, other, from).is_some_and(|goal| {
                self.is_plain(goal) || self.follows_by_ranges(goal, fact) || self.follows_by_parts(goal, fact, depth)
            })
        });
        self.pending.merges.truncate(before);
        follows
    }

    /// What a goal about a phi on its left comes to when its block is entered from `from`.
    fn on_way(&mut self, goal: Claim, phi: ValueId, other: Option<ValueId>, from: BlockId) -> Option<Claim> {
        let (block, value) = (self.ir[phi].parent, self.ir[phi].incoming_from(from)?);
        if let Some(other) = other.filter(|&other| self.ir[other].parent == block) {
            return Some(goal.about(self.of(value), self.of(self.ir[other].incoming_from(from)?)));
        }
        if let Some(id) = self.loop_of(goal.right).filter(|&id| self.header(id) == block) {
            let right =
                if self.shape.loops.contains(id, from) { self.next(goal.right) } else { self[goal.right].operands[0] };
            return (self.ir[phi].blocks.len() == 2).then(|| goal.about(self.of(value), right));
        }
        if self.presence(goal.right, from) == Presence::Absent {
            return None;
        }
        let left = self.of(value);
        let is_stale = self.shape.loops.of(block).is_some_and(|id| self.evolves(left, id));
        (self.is_there_before(left, block) && !is_stale).then(|| goal.about(left, goal.right))
    }
}
