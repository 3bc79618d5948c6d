//! The count of a loop that works on numbers alone.

use ir_analysis::values::{Range, Shapes};

use super::Exit;
use crate::evolution::{Claim, Evolution, Expr, Wrap};
use crate::prelude::*;
use crate::simplify::constants::fold_in;

/// How many rounds of a loop's instructions are run.
const MAX_ROUNDS: u32 = 100;
/// How many rounds of a recurrence with a rising step are tried.
const MAX_CURVED_ROUNDS: u32 = 1 << 16;
/// How deep an expression may be that is run.
const MAX_DEPTH: u32 = 32;

/// The constants that values have in one round.
type Round = FxHashMap<ValueId, Option<ValueId>>;

impl Evolution<'_> {
    /// The first round in which a recurrence of numbers fails a comparison with one.
    pub(super) fn count_within(&mut self, id: Loop, claim: Claim) -> Option<Expr> {
        let allowed = Range::compared(claim.test, self.as_int(claim.right)?);
        if self.loop_of(claim.left) != Some(id) || allowed.is_full() {
            return None;
        }
        let (start, zero) = (self.as_int(self[claim.left].operands[0])?.clone(), self.number_like(claim.left, 0));
        let from_zero = self.restarted(claim.left, zero, self[claim.left].wrap & Wrap::NW);
        let parts: Vec<Int> =
            self[from_zero].operands.iter().map(|&part| self.as_int(part).cloned()).collect::<Option<_>>()?;
        let allowed = allowed.shifted(&-start);
        let count = match &parts[..] {
            _ if !allowed.contains_zero() => return Some(zero),
            [_, step] => {
                let end = if step.is_positive() { &allowed.upper - 1 } else { allowed.lower.clone() };
                Some((end + step).udiv(step)).filter(|count| !allowed.contains(&(count * step)))?
            }
            [first, step, rise] => {
                let next = |(value, step): &(Int, Int)| Some((value + step, step + rise));
                let values = std::iter::successors(Some((first.clone(), step.clone())), next);
                let (count, _) = (0..MAX_CURVED_ROUNDS).zip(values).find(|(_, (value, _))| !allowed.contains(value))?;
                Some(Int::new(first.bits(), count)).filter(|number| number.to_u64() == Some(count.into()))?
            }
            _ => return None,
        };
        Some(self.constant(count))
    }

    pub(super) fn can_fold(&self, inst: ValueId) -> bool {
        let op = self.ir[inst].op;
        op.is_binary()
            || op.is_cast()
            || op.is_comparison()
            || matches!(op, Op::Select | Op::GetElementPtr | Op::Load | Op::ExtractValue)
            || self.ir.intrinsic(inst).is_some()
    }

    pub(super) fn folded(&mut self, inst: ValueId, operands: Vec<ValueId>) -> Option<ValueId> {
        let draft = Draft { operands, ..self.ir[inst].draft() };
        fold_in(self.ir, self.scope, &draft)
    }

    /// The one phi of the header from which, with constants, a value is computed.
    fn only_phi(&self, id: Loop, root: ValueId) -> Option<ValueId> {
        let (mut phi, mut seen, mut pending) = (None, FxHashSet::default(), vec![(root, 0)]);
        while let Some((value, depth)) = pending.pop() {
            if self.ir.is_constant(value) || !seen.insert(value) {
                continue;
            }
            match self.ir.instruction(value).filter(|_| self.is_inside(value, id))? {
                inst if inst.op == Op::Phi && inst.parent == self.header(id) && phi.is_none() => phi = Some(value),
                inst if self.can_fold(value) && depth <= MAX_DEPTH => {
                    pending.extend(inst.operands.iter().map(|&it| (it, depth + 1)))
                }
                _ => return None,
            }
        }
        phi
    }

    fn first_round(&self, id: Loop) -> Round {
        let start = |phi: ValueId| {
            let mut values = self.ir[phi].incoming().filter(|&(_, from)| Some(from) != self.latch(id));
            let (first, _) = values.next()?;
            (self.ir.is_constant(first) && values.all(|(other, _)| other == first)).then_some(first)
        };
        self.ir.phis(self.header(id)).map(|phi| (phi, start(phi))).collect()
    }

    fn next_round(&mut self, id: Loop, round: &mut Round) -> Round {
        let phis: Vec<ValueId> = self.ir.phis(self.header(id)).collect();
        let mut next = |phi: ValueId| {
            round[&phi]?;
            self.evaluate(id, self.ir[phi].incoming_from(self.latch(id)?)?, round, 0)
        };
        phis.into_iter().map(|phi| (phi, next(phi))).collect()
    }

    fn evaluate(&mut self, id: Loop, value: ValueId, round: &mut Round, depth: u32) -> Option<ValueId> {
        if self.ir.is_constant(value) {
            return Some(value);
        }
        if let Some(&known) = round.get(&value) {
            return known;
        }
        if !self.is_inside(value, id) || !self.can_fold(value) || depth > 8 * MAX_DEPTH {
            return None;
        }
        let operands =
            self.ir[value].operands.clone().into_iter().map(|operand| self.evaluate(id, operand, round, depth + 1));
        let result = operands.collect::<Option<_>>().and_then(|operands| self.folded(value, operands));
        round.insert(value, result);
        result
    }

    pub(super) fn count_by_running(&mut self, exit: Exit, condition: ValueId) -> Option<Expr> {
        let phi = self.only_phi(exit.id, condition).filter(|&phi| self.ir[phi].blocks.len() == 2)?;
        let mut round = self.first_round(exit.id);
        round[&phi]?;
        for count in 0..MAX_ROUNDS {
            let outcome = self.evaluate(exit.id, condition, &mut round, 0)?;
            if self.ir.as_int(outcome)?.is_one() != exit.stays_if {
                return Some(self.constant(Int::new(32, count)));
            }
            round = self.next_round(exit.id, &mut round);
        }
        None
    }

    /// The constant that a phi of the header is after so many rounds.
    pub(super) fn value_by_running(&mut self, id: Loop, phi: ValueId, rounds: &Int) -> Option<ValueId> {
        let mut round = self.first_round(id);
        for _ in 0..rounds.to_u64().filter(|&rounds| rounds <= MAX_ROUNDS.into())? {
            round[&phi]?;
            round = self.next_round(id, &mut round);
        }
        round[&phi]
    }

    /// A value that is shifted in every round has lost all its bits after as many rounds as it has.
    pub(super) fn count_shifts(&mut self, exit: Exit, condition: ValueId) -> Option<Expr> {
        let (ir, test) = (&*self.ir, self.ir.int_comparison(condition)?.given(exit.stays_if));
        let as_shift = |value| {
            let op = ir.op(value).filter(|op| op.is_shift())?;
            let [source, amount] = ir.as_op(value, op)?;
            ir.as_int(amount)?.is_positive().then_some((op, source))
        };
        let (bound, entering, after) = (ir.as_int(test.right)?, self.entering(exit.id)?, as_shift(test.left));
        let phi = after.map_or(test.left, |(_, source)| source);
        let data = ir.instruction(phi).filter(|data| data.op == Op::Phi && data.parent == self.header(exit.id))?;
        let shift = as_shift(data.incoming_from(self.latch(exit.id)?)?)
            .filter(|&it| it.1 == phi && after.is_none_or(|after| after == it))?;
        let start = self.query().at(ir.end(entering)).known_bits(data.incoming_from(entering)?);
        let last = match shift.0 {
            Op::AShr if start.is_negative() => Int::all_ones(bound.bits()),
            Op::AShr if !start.is_non_negative() => return None,
            _ => Int::zero(bound.bits()),
        };
        (!test.predicate.holds_for_ints(&last, bound)).then(|| self.constant(Int::new(last.bits(), last.bits())))
    }
}
