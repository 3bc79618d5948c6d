//! Proofs that a recurrence or an operation does not wrap, by which it can be computed in more bits.

use ir_analysis::values::{Range, limits};

use super::casts::Extension;
use super::{Affine, Claim, Evolution, Expr, Kind, Wrap, without};
use crate::prelude::*;

impl Evolution<'_> {
    pub(super) fn widen_recurrence(&mut self, extension: Extension, depth: u32) -> Option<Expr> {
        let Extension { source, bits, is_signed } = extension;
        let line = self.as_affine(source)?;
        let was_known = self[source].wrap.contains(Wrap::sign(is_signed));
        let mut step_sign = Some(is_signed).filter(|_| was_known);
        step_sign = step_sign.or_else(|| self.is_safe_by_count(source, line, is_signed, depth));
        step_sign = step_sign.or_else(|| self.is_safe_by_tests(source, line, is_signed));
        if step_sign.is_none() {
            if let Some(split) = self.extend_around_low_bits(extension, depth) {
                return Some(split);
            }
            step_sign = self.is_safe_by_neighbour(line, is_signed).then_some(is_signed);
        }
        // With a step of the other sign, it is known only to stay short of its start.
        let step_sign = step_sign?;
        self.learn(source, if step_sign == is_signed { Wrap::sign(is_signed) } else { Wrap::NW });
        let start = self.widen_start(extension, depth + 1);
        let step = self.resize_at(line.step, bits, step_sign, depth + 1);
        let wrap = if was_known && is_signed { Wrap::NSW } else { self[source].wrap };
        Some(self.stepping(start, step, line.id, wrap))
    }

    /// Computes the last value in twice the width. Gives the sign with which the step makes that come out right.
    fn is_safe_by_count(&mut self, source: Expr, line: Affine, is_signed: bool, depth: u32) -> Option<bool> {
        let bits = self[source].bits;
        let most = self.most_repeats(line.id).filter(|most| most.active_bits() <= bits)?;
        let widen = |se: &mut Self, expr, is_signed| se.resize_at(expr, 2 * bits, is_signed, depth + 1);
        let last = |se: &mut Self, start, count, step| {
            let distance = se.product_as(&[count, step], Wrap::ANY, depth + 1);
            se.sum_as(&[start, distance], Wrap::ANY, depth + 1)
        };
        let count = self.constant(most.zext(bits));
        let narrow = last(self, line.start, count, line.step);
        let [goal, start] = [narrow, line.start].map(|expr| widen(self, expr, is_signed));
        let count = widen(self, count, false);
        [is_signed, !is_signed].into_iter().find(|&sign| {
            let step = widen(self, line.step, sign);
            last(self, start, count, step) == goal
        })
    }

    /// Looks for conditions that keep each value far enough from the end. Gives the sign of the step.
    fn is_safe_by_tests(&mut self, source: Expr, line: Affine, is_signed: bool) -> Option<bool> {
        let has_hope = |se: &mut Self| se.most_repeats(line.id).is_some() || !se.assumptions().is_empty();
        if !is_signed && !has_hope(self) {
            return None;
        }
        let wrap = Wrap::sign(is_signed);
        if !self[source].wrap.contains(wrap)
            && !std::mem::replace(&mut self.memo(source).has_tried_induction[usize::from(is_signed)], true)
            && has_hope(self)
            && (is_signed || self.is_positive(line.step))
            && let Some(claim) = self.room_for_step(source, line.step, is_signed)
            && self.holds_in_every_round(line.id, claim)
        {
            return Some(is_signed);
        }
        if self[source].wrap.contains(wrap) {
            return Some(is_signed);
        }
        if is_signed || !self.is_negative(line.step) {
            return None;
        }
        let floor = !self.range(line.step, true).smin();
        let claim = Claim::new(Predicate::Ugt, source, self.constant(floor));
        self.holds_in_every_round(line.id, claim).then_some(true)
    }

    /// For a claim about a recurrence on its left.
    fn holds_in_every_round(&mut self, id: Loop, claim: Claim) -> bool {
        self.holds_on_repeat(id, claim)
            || self.holds_on_entry(id, Claim { left: self[claim.left].operands[0], ..claim }) && {
                let left = self.next(claim.left);
                self.holds_on_repeat(id, Claim { left, ..claim })
            }
    }

    /// What must hold for `value + step` not to wrap.
    fn room_for_step(&mut self, value: Expr, step: Expr, is_signed: bool) -> Option<Claim> {
        let (least, greatest) = limits(self[step].bits, is_signed);
        let (test, limit) = if !is_signed || self.is_positive(step) {
            (Predicate::Ult, least - self.range(step, is_signed).max(is_signed))
        } else if self.is_negative(step) {
            (Predicate::Ugt, greatest - self.range(step, true).smin())
        } else {
            return None;
        };
        Some(Claim::new(if is_signed { test.signed() } else { test }, value, self.constant(limit)))
    }

    /// One that starts up to two away may be known not to wrap, and to leave room for the difference.
    fn is_safe_by_neighbour(&mut self, line: Affine, is_signed: bool) -> bool {
        let Some(start) = self.as_int(line.start).cloned() else { return false };
        // llc holds the distance in 32 bits without a sign, whatever the width.
        [-2, -1, 1, 2].map(|distance: i32| Int::new(start.bits(), distance as u32)).into_iter().any(|distance| {
            let parts = [self.constant(&start - &distance), line.step];
            let distance = self.constant(distance);
            (self.existing(Kind::Recurrence(line.id), start.bits(), &parts))
                .filter(|&other| self[other].wrap.contains(Wrap::sign(is_signed)))
                .and_then(|other| self.room_for_step(other, distance, is_signed))
                .is_some_and(|claim| self.holds(claim))
        })
    }

    /// A start that holds the step is extended term by term, so that it matches the recurrence one round earlier.
    pub(super) fn widen_start(&mut self, extension: Extension, depth: u32) -> Expr {
        let Extension { source, bits, is_signed } = extension;
        let operands = self.operands(source);
        let terms = match self.before_start(source, is_signed, depth) {
            Some(earlier) => vec![operands[1], earlier],
            None => vec![operands[0]],
        };
        let terms = self.map(&terms, |se, term| se.resize_at(term, bits, is_signed, depth));
        self.sum(&terms)
    }

    /// The start less one step, if that is a sum's other terms and adding the step cannot wrap.
    fn before_start(&mut self, source: Expr, is_signed: bool, depth: u32) -> Option<Expr> {
        let Affine { start, step, id } = self.as_affine(source).filter(|line| self[line.start].kind == Kind::Sum)?;
        let index = self[start].operands.iter().position(|&term| term == step)?;
        let earlier = self.sum_as(&without(&self[start].operands, index), self[start].wrap & Wrap::NUW, 0);
        let (longer, wrap) = (self.stepping(earlier, step, id, Wrap::ANY), Wrap::sign(is_signed));
        let repeats = self.repeats(id);
        if self[longer].wrap.contains(wrap) && repeats.is_some_and(|repeats| self.is_positive(repeats)) {
            return Some(earlier);
        }
        let bits = 2 * self[source].bits;
        let terms = [earlier, step].map(|term| self.resize_at(term, bits, is_signed, depth));
        if self.sum(&terms) == self.resize_at(start, bits, is_signed, depth) {
            self.learn(longer, self[source].wrap & wrap);
            return Some(earlier);
        }
        let claim = self.room_for_step(earlier, step, is_signed)?;
        self.holds_on_entry(id, claim).then_some(earlier)
    }

    /// Stores what the ranges of a recurrence and of its step prove.
    pub(super) fn learn_from_ranges(&mut self, expr: Expr) {
        let Some(line) = self.as_affine(expr) else { return };
        let mut wrap = Wrap::ANY;
        if !self[expr].wrap.contains(Wrap::NW)
            && let Some(most) = self.most_repeats(line.id)
        {
            wrap.set(Wrap::NW, most.active_bits() + self.range(line.step, true).signed_bits() <= self[expr].bits);
        }
        for is_signed in [true, false] {
            if !self[expr].wrap.contains(Wrap::sign(is_signed)) {
                let range = self.range(expr, is_signed);
                let safe = Range::never_wrapping(Op::Add, &self.range(line.step, is_signed), is_signed);
                wrap.set(Wrap::sign(is_signed), safe.covers(&range));
            }
        }
        self.learn(expr, wrap);
    }

    /// Whether an `add`, `sub` or `mul` gives the same in twice the width.
    pub(super) fn commutes_with_extension(&mut self, op: Op, operands: [Expr; 2], is_signed: bool) -> bool {
        let bits = 2 * self[operands[0]].bits;
        let apply = |se: &mut Self, [a, b]: [Expr; 2]| match op {
            Op::Add => se.plus(a, b),
            Op::Sub => se.minus(a, b),
            _ => se.times(a, b),
        };
        let narrow = apply(self, operands);
        let goal = self.resize(narrow, bits, is_signed);
        let wide = operands.map(|operand| self.resize(operand, bits, is_signed));
        goal == apply(self, wide)
    }

    /// Gives an `add`, `sub` or `mul` the flags that can be proved where it stands.
    pub(crate) fn prove_flags(&mut self, inst: ValueId) {
        let (op, block) = (self.ir[inst].op, self.ir[inst].parent);
        if !matches!(op, Op::Add | Op::Sub | Op::Mul) || !self.covers_value(inst) {
            return;
        }
        let operands = [0, 1].map(|index| self.of(self.ir[inst].operands[index]));
        let mut wrap = Wrap::ANY;
        for is_signed in [false, true] {
            let is_safe = self.commutes_with_extension(op, operands, is_signed)
                || (self.room_for_number(op, operands, is_signed))
                    .is_some_and(|claim| self.holds(claim) || self.holds_in(block, claim));
            wrap.set(Wrap::sign(is_signed), is_safe);
        }
        *self.ir.flags_mut(inst) |= wrap.flags();
    }

    fn room_for_number(&mut self, op: Op, [value, number]: [Expr; 2], is_signed: bool) -> Option<Claim> {
        let number = self.as_int(number).filter(|number| op != Op::Mul && !(is_signed && number.is_min_signed()))?;
        let (least, greatest) = limits(number.bits(), is_signed);
        let is_negative = is_signed && number.is_negative();
        let size = if is_negative { -number } else { number.clone() };
        let test = if is_signed { Predicate::Sle } else { Predicate::Ule };
        Some(if (op == Op::Sub) != is_negative {
            Claim::new(test, self.constant(least + size), value)
        } else {
            Claim::new(test, value, self.constant(greatest - size))
        })
    }
}
