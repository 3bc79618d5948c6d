//! The count of a loop whose counter runs to zero, or up or down to a bound.

use ir_analysis::values::limits;

use super::{Count, Exit};
use crate::evolution::casts::Extension;
use crate::evolution::claims::less;
use crate::evolution::guards::Guards;
use crate::evolution::quotients::inverse;
use crate::evolution::{Affine, Claim, Evolution, Expr, Kind, Wrap};
use crate::prelude::*;

impl Evolution<'_> {
    pub(super) fn count_to_zero(&mut self, exit: Exit, mut gap: Expr) -> Option<Count> {
        if self.is_zero(gap) {
            return Some(Count::exactly(gap));
        }
        while matches!(self[gap].kind, Kind::ZExt | Kind::SExt) {
            gap = self[gap].operands[0];
        }
        let (id, line) = (exit.id, self.as_affine(gap).filter(|line| line.id == exit.id)?);
        let [start, step] = [line.start, line.step].map(|part| self.seen_from(part, self.shape.loops[id].parent));
        let guards = self.guards(id);
        let guarded_step = self.guarded(step, &guards);
        let is_down = self.is_negative(guarded_step);
        if !is_down && !self.is_non_negative(guarded_step) {
            return None;
        }
        let distance = if is_down { start } else { self.negated(start) };
        if self.is_one(step) || self.is_minus_one(step) {
            return Some(self.count_by_ones(id, distance, &guards));
        }
        let conduct = self.conduct(id);
        // A counter that can neither wrap nor miss zero must hit it.
        let exact = if exit.is_alone && self[gap].wrap.contains(Wrap::NW) && conduct.is_orderly {
            if !(conduct.must_end && self.is_non_zero(start) || self.is_non_zero(guarded_step)) {
                return None;
            }
            let stride = if is_down { self.negated(step) } else { step };
            self.quotient(distance, stride)
        } else {
            let (step, target) = (self.as_int(step).filter(|step| !step.is_zero())?.clone(), self.negated(start));
            self.solve_modular(id, &step, target)?
        };
        let most = self.guarded_most(exact, &guards);
        Some(Count { exact: Some(exact), most: Some(self.constant(most)) })
    }

    fn guarded_most(&mut self, count: Expr, guards: &Guards) -> Int {
        let guarded = self.guarded(count, guards);
        self.range(guarded, false).umax().umin(&self.range(count, false).umax())
    }

    fn count_by_ones(&mut self, id: Loop, distance: Expr, guards: &Guards) -> Count {
        let mut most = self.guarded_most(distance, guards);
        let (rounds, zero) = (self.plus_number(distance, 1), self.number_like(distance, 0));
        if self.holds_on_entry(id, Claim::new(Predicate::Ne, rounds, zero)) {
            most = most.umin(&(self.range(rounds, false).umax() - 1));
        }
        Count { exact: Some(distance), most: Some(self.constant(most)) }
    }

    /// The least `x` for which `step * x` is `target`, wrapping round as often as it takes.
    fn solve_modular(&mut self, id: Loop, step: &Int, target: Expr) -> Option<Expr> {
        let (bits, twos) = (step.bits(), step.trailing_zeros());
        let (power, entry) = (Int::one_bit(bits, twos), self.entering(id).map(|block| self.ir.end(block)));
        if [None, entry].into_iter().all(|place| self.trailing_zeros(target, place) < twos) {
            let (power, zero) = (self.constant(power.clone()), self.number_like(target, 0));
            let rest = self.remainder(target, power);
            if !self.holds(Claim::new(Predicate::Eq, rest, zero)) {
                return None;
            }
        }
        let factor = self.constant(inverse(&step.lshr(twos).trunc(bits - twos)).zext(bits));
        let scaled = self.times(target, factor);
        Some(self.exact_quotient(scaled, power))
    }

    /// The recurrence on the left of `<`. A narrow one can be widened, if the bound stops it before it would wrap.
    fn rising_counter(&mut self, exit: Exit, claim: Claim) -> Expr {
        let Some([source]) = self.parts(claim.left, Kind::ZExt) else { return claim.left };
        let Some(line) = self.as_affine(source).filter(|line| line.id == exit.id) else { return claim.left };
        let bits = self[claim.left].bits;
        if !self[source].wrap.contains(Wrap::NUW) {
            if !exit.is_alone || !self.is_invariant(claim.right, exit.id) || !self.is_non_zero(line.step) {
                return claim.left;
            }
            let (room, guards) = (-self.range(line.step, false).umax(), self.guards(exit.id));
            let bound = self.guarded(claim.right, &guards);
            if self.range(bound, false).umax().ugt(&room.zext(bits)) {
                return claim.left;
            }
            self.learn(source, Wrap::NUW);
        }
        let start = self.widen_start(Extension { source, bits, is_signed: false }, 0);
        let step = self.resize(line.step, bits, false);
        self.stepping(start, step, exit.id, self[source].wrap)
    }

    /// Whether a last step of `stride` past the bound on the right could wrap.
    fn may_overshoot(&mut self, claim: Claim, stride: Expr) -> bool {
        let is_signed = claim.test.is_signed();
        let ((least, greatest), bound) = (limits(self[stride].bits, is_signed), self.range(claim.right, is_signed));
        let excess = self.plus_number(stride, -1);
        let excess = self.range(excess, is_signed).max(is_signed);
        if claim.test.is_less() {
            claim.test.holds_for_ints(&(greatest - excess), &bound.max(is_signed))
        } else {
            claim.test.holds_for_ints(&(least + excess), &bound.min(is_signed))
        }
    }

    /// The step of a rising counter, or 1 where that may be zero. `None` if the counter may wrap.
    fn rising_stride(&mut self, exit: Exit, claim: Claim, line: Affine) -> Option<Expr> {
        let cannot_wrap = exit.is_alone && self[claim.left].wrap.contains(Wrap::sign(claim.test.is_signed()));
        if self.is_positive(line.step) {
            return (cannot_wrap || !self.may_overshoot(claim, line.step)).then_some(line.step);
        }
        let conduct = self.conduct(exit.id);
        if !cannot_wrap || !conduct.must_end || !conduct.is_orderly {
            return None;
        }
        if self.is_non_zero(line.step) {
            return Some(line.step);
        }
        if !self.is_invariant(claim.right, exit.id) {
            return None;
        }
        // If the loop would repeat with a step of zero, it would never end.
        let (earlier, one) = (self.minus(line.start, line.step), self.number_like(line.step, 1));
        let is_never_zero = self.holds_on_entry(exit.id, claim.about(earlier, claim.right));
        Some(if is_never_zero { line.step } else { self.extremum(Kind::UMax, &[line.step, one]) })
    }

    pub(super) fn count_up(&mut self, exit: Exit, claim: Claim) -> Option<Count> {
        let claim = Claim { left: self.rising_counter(exit, claim), ..claim };
        let line = self.as_affine(claim.left).filter(|line| line.id == exit.id)?;
        let stride = self.rising_stride(exit, claim, line)?;
        let (start, bound) = (self.as_integer(line.start)?, self.as_integer(claim.right)?);
        let run = Run { id: exit.id, is_signed: claim.test.is_signed(), start, stride, bound };
        let (exact, if_any) = if self.is_invariant(bound, exit.id) {
            self.count_to_fixed_bound(run, claim.about(line.start, claim.right))
        } else if let Some(counts) = self.count_to_falling_bound(run, line.step) {
            counts
        } else {
            return Some(Count { exact: None, most: self.longest_run(run) });
        };
        let most = [Some(exact), if_any].into_iter().flatten().find(|&count| self.is_constant(count));
        let most = most.or_else(|| self.longest_run(run));
        Some(self.with_bound(Some(exact), most))
    }

    /// The count, and what it is unless it is zero. `first` is the loop's test in its first round.
    fn count_to_fixed_bound(&mut self, run: Run, first: Claim) -> (Expr, Option<Expr>) {
        let Run { id, start, stride, bound, .. } = run;
        let earlier = self.minus(first.left, stride);
        if first.sides().into_iter().all(|side| self.holds_on_entry(id, first.about(earlier, side))) {
            let (last, earlier) = (self.plus_number(bound, -1), self.minus(start, stride));
            let distance = self.minus(last, earlier);
            return (self.quotient(distance, stride), None);
        }
        let (end, if_any) = if self.starts_below(id, first.swapped()) { (bound, None) } else { self.end_of(run) };
        let (distance, excess) = (self.minus(end, start), self.plus_number(stride, -1));
        if self.as_int(stride).is_some_and(Int::is_power_of_two) || start == stride || start == excess {
            let rounded = self.plus(distance, excess);
            return (self.quotient(rounded, stride), if_any);
        }
        (self.quotient_up(distance, stride), if_any)
    }

    /// Whether the bound on the left of `>` is at least the start on its right.
    fn starts_below(&mut self, id: Loop, above: Claim) -> bool {
        let (reaches, guards) = (above.testing(above.test.non_strict()), self.guards(id));
        let [bound, start] = above.sides().map(|side| self.guarded(side, &guards));
        self.holds_on_entry(id, reaches) || self.holds(reaches.about(bound, start)) || {
            let right = self.plus_number(above.right, -1);
            self.holds_on_entry(id, Claim { right, ..above })
        }
    }

    /// Where a run ends that may start past its bound, and its count if it does not.
    fn end_of(&mut self, run: Run) -> (Expr, Option<Expr>) {
        let end = self.extremum(Kind::picking(less(run.is_signed).swapped()), &[run.bound, run.start]);
        let distance = self.minus(run.bound, run.start);
        (end, Some(self.quotient_up(distance, run.stride)))
    }

    /// The two sides come towards each other.
    fn count_to_falling_bound(&mut self, run: Run, step: Expr) -> Option<(Expr, Option<Expr>)> {
        if !self.is_positive(step) || self.loop_of(run.bound) != Some(run.id) || self[run.bound].wrap.is_empty() {
            return None;
        }
        let fall = self.step(run.bound);
        if !self.is_negative(fall) || !self.commutes_with_extension(Op::Sub, [step, fall], true) {
            return None;
        }
        let stride = Some(self.minus(step, fall)).filter(|&stride| self.is_positive(stride))?;
        let (end, if_any) = self.end_of(Run { stride, bound: self[run.bound].operands[0], ..run });
        let distance = self.minus(end, run.start);
        Some((self.quotient_up(distance, stride), if_any))
    }

    /// From the least start to the greatest bound by the least stride.
    fn longest_run(&mut self, run: Run) -> Option<Expr> {
        let (bits, is_signed) = (self[run.stride].bits, run.is_signed);
        if is_signed && bits == 1 {
            return Some(self.number_like(run.stride, 0));
        }
        if is_signed && self.is_negative(run.stride) {
            return None;
        }
        let [lesser, greater] = if is_signed { [Int::smin, Int::smax] } else { [Int::umin, Int::umax] };
        let start = self.range(run.start, is_signed).min(is_signed);
        let stride = greater(&self.range(run.stride, is_signed).min(is_signed), &Int::one(bits));
        let end = lesser(&self.range(run.bound, is_signed).max(is_signed), &(limits(bits, is_signed).1 - &stride + 1));
        let (distance, stride) = (self.constant(greater(&end, &start) - start), self.constant(stride));
        Some(self.quotient_up(distance, stride))
    }

    pub(super) fn count_down(&mut self, exit: Exit, claim: Claim) -> Option<Count> {
        let (id, is_signed, bound) = (exit.id, claim.test.is_signed(), claim.right);
        let line = self.as_affine(claim.left).filter(|line| line.id == id && self.is_invariant(bound, id))?;
        let cannot_wrap = exit.is_alone && self[claim.left].wrap.contains(Wrap::sign(is_signed));
        let stride = self.negated(line.step);
        if !self.is_positive(stride) || !self.is_one(stride) && !cannot_wrap && self.may_overshoot(claim, stride) {
            return None;
        }
        let earlier = self.plus(line.start, stride);
        let starts_above = self.holds_on_entry(id, claim.about(earlier, bound))
            || self.holds_on_entry(id, Claim::new(claim.test.non_strict(), line.start, bound));
        let end =
            if starts_above { bound } else { self.extremum(Kind::picking(less(is_signed)), &[bound, line.start]) };
        let (start, end) = (self.as_integer(line.start)?, self.as_integer(end)?);
        let terms = [self.minus(start, end), self.plus_number(stride, -1)];
        let rounded = self.sum(&terms);
        let exact = self.quotient(rounded, stride);
        let highest = self.range(start, is_signed).max(is_signed);
        let shortest = self.range(stride, is_signed).min(is_signed);
        let greater = if is_signed { Int::smax } else { Int::umax };
        let floor = limits(highest.bits(), is_signed).0 + &shortest - 1;
        let lowest = greater(&self.range(bound, is_signed).min(is_signed), &floor);
        let (distance, shortest) = (self.constant(highest - lowest), self.constant(shortest));
        let most = if self.is_constant(exact) { exact } else { self.quotient_up(distance, shortest) };
        Some(Count { exact: Some(exact), most: Some(most) })
    }
}

/// A counter that rises while it is below a bound.
#[derive(Clone, Copy)]
struct Run {
    id: Loop,
    is_signed: bool,
    start: Expr,
    stride: Expr,
    bound: Expr,
}
