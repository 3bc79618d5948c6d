//! Loop counters, and their remainders.

use ir_analysis::values::{Scope, Shapes};

use super::Site;
use crate::prelude::*;
use crate::simplify::simplify_draft;

/// How a phi at the head of a loop gets its next value.
pub(super) struct Increment {
    pub inst: ValueId,
    /// `None` unless it is one integer in all lanes.
    pub step: Option<Int>,
}

/// What `value` adds a constant to or takes one from, and the amount that it adds.
fn stepped(ir: &Module, value: ValueId) -> Option<(ValueId, Option<Int>)> {
    let (op, [from, amount]) = match (ir.checked_part(value, 0), ir.instruction(value)?.op) {
        (Some((op, false, operands)), _) => (op, operands),
        (_, op) => (op, ir.as_op(value, op)?),
    };
    match op {
        Op::Add if ir.is_constant(amount) => Some((from, ir.splat_int(amount))),
        Op::Sub if ir.is_constant(amount) => Some((from, ir.splat_int(amount).map(|step| -&step))),
        _ => None,
    }
}

impl Site<'_> {
    pub(super) fn increment_of(&self, phi: ValueId) -> Option<Increment> {
        let ir = &*self.ir;
        if ir.op(phi) != Some(Op::Phi) {
            return None;
        }
        let loops = &self.shape().loops;
        let id = loops.headed_by(ir[phi].parent)?;
        let inst = ir[phi].incoming_from(loops.latch(ir, id)?)?;
        let (from, step) = stepped(ir, inst)?;
        (from == phi && loops.of(ir[inst].parent) == Some(id)).then_some(Increment { inst, step })
    }

    pub(super) fn is_increment(&self, value: ValueId) -> bool {
        stepped(self.ir, value).and_then(|(from, _)| self.increment_of(from)).is_some_and(|it| it.inst == value)
    }

    /// The remainder of a counter by an invariant becomes a second counter, which wraps.
    pub(super) fn count_remainder(&mut self, remainder: ValueId) -> bool {
        self.wrapping_counter(remainder).is_some()
    }

    fn wrapping_counter(&mut self, remainder: ValueId) -> Option<()> {
        let (ir, ty) = (&*self.ir, self.ir[remainder].ty);
        let [dividend, modulus] = ir.as_op(remainder, Op::URem)?;
        let (counter, lead) = match ir.as_op(dividend, Op::Add) {
            Some(_) if !ir.flags(dividend).contains(Flags::NUW) => return None,
            Some([a, b]) if ir.op(a) == Some(Op::Phi) => (a, Some(b)),
            Some([a, b]) => (b, Some(a)),
            None => (dividend, None),
        };
        let increment = self.increment_of(counter)?;
        let loops = &self.shape().loops;
        let id = loops.of(ir[counter].parent)?;
        let (preheader, latch) = (loops.preheader(ir, id)?, loops.latch(ir, id)?);
        let counts_up = increment.step?.is_one()
            && ir[increment.inst].op == Op::Add
            && ir[increment.inst].flags.contains(Flags::NUW);
        let varies = loops.holds_value(ir, id, modulus) || lead.is_some_and(|lead| loops.holds_value(ir, id, lead));
        let is_plain_constant = ir.is_constant(modulus) && !ir.is_constant_expr(modulus);
        let is_in_loop = loops.holds_value(ir, id, remainder) && ir[counter].operands.len() == 2;
        if !counts_up || varies || is_plain_constant || !is_in_loop {
            return None;
        }

        // The first remainder must be known without a division.
        let (scope, mut start) = (Scope::new(self.cx), ir[counter].incoming_from(preheader)?);
        if let Some(lead) = lead {
            let sum = Draft::new(Op::Add, ty, &[start, lead]).flagged(ir.flags(dividend));
            start = simplify_draft(self.ir, scope, &sum)?;
        }
        start = simplify_draft(self.ir, scope, &Draft::new(Op::URem, ty, &[start, modulus]))?;

        let b = &mut Builder::before(self.ir, counter);
        b.origin = Some(remainder);
        let phi = b.phi(ty, 2);
        b.go_to(Pos::Before(increment.inst));
        let raised = b.flagged(Flags::NUW).add(phi, 1);
        let wraps = b.compare(Predicate::Eq, raised, modulus);
        let zero = b.zero(ty);
        let next = b.select(wraps, zero, raised);
        b.add_incoming(phi, start, preheader);
        b.add_incoming(phi, next, latch);
        b.replace(remainder, phi);
        if lead.is_some() && !b.is_used(dividend) {
            b.erase(dividend);
        }
        self.cx.did(phi, || "a counter that wraps, in place of the remainder of the loop's counter");
        Some(())
    }
}
