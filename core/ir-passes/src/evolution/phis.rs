//! The expressions of phis and selects: recurrences, minima and maxima.

use ir_analysis::values::{Comparison, Shapes};

use super::{Evolution, Expr, Kind, Wrap, without};
use crate::edit::ssa::common_value;
use crate::prelude::*;

/// A phi in a loop's header.
#[derive(Clone, Copy)]
struct Counter {
    phi: ValueId,
    id: Loop,
    first: ValueId,
    next: ValueId,
}

impl Evolution<'_> {
    pub(super) fn read_phi(&mut self, phi: ValueId) -> Option<Expr> {
        if let Some(counter) = self.as_counter(phi)
            && let Some(expr) = self.read_plain_counter(counter).or_else(|| self.read_cycle(counter))
        {
            return Some(expr);
        }
        if let Some(value) = common_value(self.ir, phi, Some(&self.shape.dominators), false) {
            return Some(self.of(value));
        }
        self.read_twins(phi).or_else(|| self.read_diamond(phi))
    }

    fn as_counter(&self, phi: ValueId) -> Option<Counter> {
        let id = self.shape.loops.headed_by(self.ir[phi].parent)?;
        let [first, next] = [false, true].map(|is_inside| {
            let mut values =
                self.ir[phi].incoming().filter(|&(_, from)| self.shape.loops.contains(id, from) == is_inside);
            values.next().map(|(value, _)| value).filter(|&value| values.all(|(other, _)| other == value))
        });
        Some(Counter { phi, id, first: first?, next: next? })
    }

    /// One to which something from outside the loop is added.
    fn read_plain_counter(&mut self, counter: Counter) -> Option<Expr> {
        let sum = self.as_binary(counter.next).filter(|sum| sum.op == Op::Add)?;
        let mut ways = [[sum.left, sum.right], [sum.right, sum.left]].into_iter();
        let [_, step] = ways.find(|&[own, step]| own == counter.phi && !self.is_inside(step, counter.id))?;
        let step = self.of(step);
        Some(self.settle(counter, step, sum.wrap, None))
    }

    /// Reads the next value with the phi itself as an unknown, and solves for that.
    fn read_cycle(&mut self, counter: Counter) -> Option<Expr> {
        let unknown = self.opaque(counter.phi);
        self.note(counter.phi, unknown);
        let next = self.of(counter.next);
        let found = if self[next].kind == Kind::Sum {
            self.solve_sum(counter, unknown, next)
        } else {
            self.solve_lagging(counter, unknown, next)
        };
        if found.is_none() {
            self.unnote(counter.phi);
        }
        found
    }

    fn solve_sum(&mut self, counter: Counter, unknown: Expr, next: Expr) -> Option<Expr> {
        let index = self[next].operands.iter().position(|&term| term == unknown)?;
        let terms = self.map(&without(&self[next].operands, index), |se, term| se.given_a_repeat(term, counter.id));
        let step = self.sum(&terms);
        if !self.is_invariant(step, counter.id) && self.loop_of(step) != Some(counter.id) {
            return None;
        }
        let flags = self.ir.flags(counter.next);
        let wrap = match self.as_binary(counter.next) {
            Some(sum) if sum.op == Op::Add && sum.left == counter.phi => sum.wrap,
            None if self.ir.op(counter.next) == Some(Op::GetElementPtr)
                && self.ir.operands(counter.next)[0] == counter.phi
                && !flags.is_empty() =>
            {
                let only_rises = flags.contains(Flags::NUW) || self.is_non_negative(step);
                if only_rises { Wrap::NW | Wrap::NUW } else { Wrap::NW }
            }
            _ => Wrap::ANY,
        };
        Some(self.settle(counter, step, wrap, Some(unknown)))
    }

    /// Makes the phi's recurrence. What was read with the phi as an `unknown` is read anew.
    fn settle(&mut self, counter: Counter, step: Expr, wrap: Wrap, unknown: Option<Expr>) -> Expr {
        let start = self.of(counter.first);
        let expr = self.stepping(start, step, counter.id, wrap);
        self.forget(unknown.into_iter().collect());
        self.note(counter.phi, expr);
        self.learn_from_ranges(expr);
        if self.ir.instruction(counter.next).is_some()
            && self.is_invariant(step, counter.id)
            && self.flags_hold_in(counter.next, counter.id)
        {
            let second = self.plus(start, step);
            self.stepping(second, step, counter.id, wrap);
        }
        expr
    }

    /// A phi that is always one round behind another value, its start included.
    fn solve_lagging(&mut self, counter: Counter, unknown: Expr, next: Expr) -> Option<Expr> {
        let own = |se: &Evolution, part| se.as_affine(part).filter(|line| line.id == counter.id);
        let earlier = self.with_recurrences(next, counter.id, &|se, part| Some(se.minus(part, own(se, part)?.step)))?;
        let start = self.with_recurrences(earlier, counter.id, &|se, part| Some(own(se, part)?.start))?;
        if self.may_trap(earlier) || !self.spreads_poison(earlier, start) || start != self.of(counter.first) {
            return None;
        }
        self.forget(vec![unknown]);
        self.note(counter.phi, earlier);
        Some(earlier)
    }

    /// Where the loop goes round again, the condition of its latch is known.
    fn given_a_repeat(&mut self, expr: Expr, id: Loop) -> Expr {
        let Some((condition, [yes, _])) = self.latch(id).and_then(|latch| self.ir[self.ir.end(latch)].as_fork()) else {
            return expr;
        };
        let holds = yes == self.header(id);
        self.rewrite(expr, &|walk, part| {
            let value = walk.se.as_opaque(part).filter(|&value| walk.se.is_inside(value, id))?;
            match walk.se.ir.as_op(value, Op::Select) {
                Some([tested, yes, no]) => (tested == condition).then(|| walk.se.of(if holds { yes } else { no })),
                None => (value == condition).then(|| walk.se.number_like(part, holds)),
            }
        })
    }

    /// A phi of instructions that all do the same.
    fn read_twins(&mut self, phi: ValueId) -> Option<Expr> {
        let values = self.ir[phi].operands.clone();
        let model = self.ir.instruction(*values.first()?).filter(|model| model.op.is_binary())?;
        let is_twin = |&value: &ValueId| {
            self.ir.instruction(value).is_some_and(|inst| inst.op == model.op && inst.operands == model.operands)
        };
        if !values.iter().all(is_twin) {
            return None;
        }
        let expr = self.of(values[0]);
        values.iter().all(|&value| self.of(value) == expr).then_some(expr)
    }

    /// A phi that picks by one branch is a select.
    fn read_diamond(&mut self, phi: ValueId) -> Option<Expr> {
        let (ir, tree, block) = (&*self.ir, &self.shape.dominators, self.ir[phi].parent);
        let fork = tree.parent(block).filter(|_| ir[phi].blocks.iter().all(|&from| tree.is_reachable(from)))?;
        let (condition, targets) =
            ir[ir.end(fork)].as_fork().filter(|(_, [yes, no])| yes != no && ir[phi].blocks.len() == 2)?;
        let is_by = |way: usize, index| tree.edge_dominates_use(ir, (fork, targets[way]), Use { user: phi, index });
        let order = [[0, 1], [1, 0]].into_iter().find(|&[yes, no]| is_by(0, yes) && is_by(1, no))?;
        let values = order.map(|index| ir[phi].operands[index]);
        let are_there = values.into_iter().all(|value| {
            let expr = self.of(value);
            self.is_there_before(expr, block)
        });
        if are_there { self.read_choice(phi, condition, values) } else { None }
    }

    /// A select whose comparison is of no use, so that its operands need not be read.
    pub(super) fn is_plain_select(&self, select: ValueId) -> bool {
        let bits = self.type_bits(self.ir[select].ty);
        self.ir.int_comparison(self.ir[select].operands[0]).is_some_and(|test| match test.predicate.is_equality() {
            _ if self.ir[select].ty == TypeId::I1 => false,
            true => !self.ir.as_int(test.right).is_some_and(Int::is_zero),
            false => self.type_bits(self.ir.value_type(test.left)) > bits,
        })
    }

    pub(super) fn read_choice(&mut self, value: ValueId, condition: ValueId, [yes, no]: [ValueId; 2]) -> Option<Expr> {
        if let Some(number) = self.ir.as_int(condition) {
            return Some(self.of(if number.is_one() { yes } else { no }));
        }
        let found = self.ir.int_comparison(condition).and_then(|test| match test.predicate {
            Predicate::Eq => self.read_zero_test(test, yes, no),
            Predicate::Ne => self.read_zero_test(test, no, yes),
            predicate => self.read_extremum(if predicate.is_less() { test.swapped() } else { test }, [yes, no]),
        });
        if found.is_some()
            || self.ir[value].ty != TypeId::I1
            || ![yes, no].iter().any(|&it| self.ir.as_int(it).is_some())
        {
            return found;
        }
        // On single bits, `c ? x : k` is `k + min(c, x - k)`.
        let [condition, yes, no] = [condition, yes, no].map(|value| self.of(value));
        let (condition, other, number) =
            if self.is_constant(yes) { (self.not(condition), no, yes) } else { (condition, yes, no) };
        let change = self.minus(other, number);
        let change = self.extremum(Kind::LazyUMin, &[condition, change]);
        Some(self.plus(number, change))
    }

    /// `a > b ? a + x : b + x` is `max(a, b) + x`, and the other way round a minimum.
    fn read_extremum(&mut self, test: Comparison, values: [ValueId; 2]) -> Option<Expr> {
        let bits = self.type_bits(self.ir.value_type(values[0]));
        if self.type_bits(self.ir.value_type(test.left)) > bits {
            return None;
        }
        let [yes, no, a, b] = [values[0], values[1], test.left, test.right].map(|value| self.of(value));
        let ways = |a, b| [(test.predicate, [a, b]), (test.predicate.swapped(), [b, a])].into_iter();
        if self.is_pointer(yes)
            && let Some((picks, _)) = ways(a, b).find(|&(_, picked)| picked == [yes, no])
        {
            return Some(self.extremum(Kind::picking(picks), &[a, b]));
        }
        let [a, b] =
            [self.as_integer(a)?, self.as_integer(b)?].map(|it| self.resize(it, bits, test.predicate.is_signed()));
        ways(a, b).find_map(|(picks, [if_so, if_not])| {
            let offset = self.minus(yes, if_so);
            (offset == self.minus(no, if_not)).then(|| {
                let extremum = self.extremum(Kind::picking(picks), &[a, b]);
                self.plus(extremum, offset)
            })
        })
    }

    /// `x == 0 ? 1 + y : x + y` is `max(x, 1) + y`, and `x == 0 ? 0 : min(x, y)` a lazy minimum.
    fn read_zero_test(&mut self, test: Comparison, if_zero: ValueId, otherwise: ValueId) -> Option<Expr> {
        let is_zero = |se: &Self, value| se.ir.as_int(value).is_some_and(Int::is_zero);
        let bits = self.type_bits(self.ir.value_type(if_zero));
        if !is_zero(self, test.right) {
            return None;
        }
        if self.ir.width(test.left) <= bits {
            let tested = self.of(test.left);
            let (tested, if_zero, otherwise) = (self.resize(tested, bits, false), self.of(if_zero), self.of(otherwise));
            let offset = self.minus(otherwise, tested);
            if let Some(least) = self.difference(if_zero, offset).filter(|&it| self.is_zero(it) || self.is_one(it)) {
                let greater = self.extremum(Kind::UMax, &[tested, least]);
                return Some(self.plus(greater, offset));
            }
        }
        if !is_zero(self, if_zero) {
            return None;
        }
        let tested = self.of(test.left);
        let [tested] =
            Some(self.parts(tested, Kind::ZExt).unwrap_or([tested])).filter(|&[it]| self[it].bits <= bits)?;
        let otherwise = self.of(otherwise);
        let bounds = self.walk(otherwise, |part| matches!(self[part].kind, Kind::UMin | Kind::LazyUMin | Kind::ZExt));
        bounds.contains(&tested).then(|| self.widest_extremum(Kind::LazyUMin, &[tested, otherwise]))
    }
}
