//! How often a loop goes round again.

mod bounds;
mod outside;
mod simulation;

use ir_analysis::values::{Range, Shapes};

use super::{Claim, Evolution, Expr, Kind, Wrap};
use crate::prelude::Predicate::*;
use crate::prelude::*;

/// How often one exit is passed before it is taken.
#[derive(Clone, Copy, Default)]
struct Count {
    exact: Option<Expr>,
    /// A number.
    most: Option<Expr>,
}

impl Count {
    fn exactly(number: Expr) -> Count {
        Count { exact: Some(number), most: Some(number) }
    }

    fn says_something(&self) -> bool {
        self.exact.or(self.most).is_some()
    }
}

/// Empty while it is being worked out.
#[derive(Clone, Default)]
pub(super) struct Trips {
    exits: Vec<(BlockId, Option<Expr>)>,
    most: Option<Expr>,
}

impl Trips {
    pub(super) fn counts(&self) -> impl Iterator<Item = Expr> {
        self.exits.iter().filter_map(|&(_, count)| count)
    }
}

/// An exit whose count is sought.
#[derive(Clone, Copy)]
struct Exit {
    id: Loop,
    /// The outcome of its condition with which the loop goes on.
    stays_if: bool,
    /// Nothing else can end the loop.
    is_alone: bool,
}

impl Evolution<'_> {
    /// How often the loop goes round again.
    pub fn repeats(&mut self, id: Loop) -> Option<Expr> {
        let counts: Vec<Expr> = self.trips(id).exits.iter().map(|&(_, count)| count).collect::<Option<_>>()?;
        (!counts.is_empty()).then(|| self.widest_extremum(Kind::LazyUMin, &counts))
    }

    pub(crate) fn most_repeats(&mut self, id: Loop) -> Option<Int> {
        let most = self.trips(id).most?;
        self.as_int(most).cloned()
    }

    /// How often it would, if `exiting` were its only way out.
    pub(crate) fn repeats_before_exit(&mut self, id: Loop, exiting: BlockId) -> Option<Expr> {
        self.trips(id).exits.iter().find(|&&(block, _)| block == exiting)?.1
    }

    fn trips(&mut self, id: Loop) -> &Trips {
        if !self.memory.trips.contains_key(&id) {
            self.memory.trips.insert(id, Trips::default());
            let trips = self.count_trips(id);
            // The ranges of its recurrences can be better now.
            if trips.most.is_some() || trips.counts().next().is_some() {
                self.forget(self.memory.recurrences.get(&id).cloned().unwrap_or_default());
            }
            self.memory.trips.insert(id, trips);
        }
        &self.memory.trips[&id]
    }

    fn count_trips(&mut self, id: Loop) -> Trips {
        let (mut trips, latch) = (Trips::default(), self.latch(id));
        let exiting: Vec<BlockId> = self.shape.loops.exiting_blocks(self.ir, id).collect();
        for &block in &exiting {
            let end = self.ir.end(block);
            let exit = Exit {
                id,
                stays_if: self.shape.loops.contains(id, self.ir[end].blocks[0]),
                is_alone: exiting.len() == 1,
            };
            let count = match self.ir[end].as_fork() {
                Some((condition, _)) if self.ir.as_int(condition).is_some_and(|it| it.is_one() == exit.stays_if) => {
                    continue;
                }
                _ if !latch.is_some_and(|latch| self.shape.dominators.dominates(block, latch)) => Count::default(),
                Some((condition, _)) => self.count_condition(exit, condition, &mut FxHashMap::default()),
                None => self.count_switch(exit, end).unwrap_or_default(),
            };
            let count = self.settled(count);
            trips.exits.push((block, count.exact));
            trips.most = self.lesser(trips.most, count.most);
        }
        trips
    }

    /// At most zero is exactly zero.
    fn settled(&self, count: Count) -> Count {
        count.most.filter(|&most| self.is_zero(most)).map_or(count, Count::exactly)
    }

    fn lesser(&mut self, a: Option<Expr>, b: Option<Expr>) -> Option<Expr> {
        a.zip(b).map(|(a, b)| self.widest_extremum(Kind::UMin, &[a, b])).or(a).or(b)
    }

    /// With the bound that the range of the exact count gives, if it has no other.
    fn with_bound(&mut self, exact: Option<Expr>, most: Option<Expr>) -> Count {
        let most = most.or_else(|| exact.map(|exact| self.range(exact, false).umax()).map(|most| self.constant(most)));
        self.settled(Count { exact, most })
    }

    /// A switch that leaves by one case.
    fn count_switch(&mut self, exit: Exit, switch: ValueId) -> Option<Count> {
        let data = Some(&self.ir[switch]).filter(|data| data.op == Op::Switch && exit.stays_if)?;
        let cases: Vec<_> = data.incoming().filter(|&(_, to)| !self.shape.loops.contains(exit.id, to)).collect();
        let (tested, &[(case, _)]) = (data.operands[0], &cases[..]) else { return None };
        let (tested, case) = (self.of(tested), self.of(case));
        let tested = self.seen_from(tested, Some(exit.id));
        let gap = self.minus(tested, case);
        self.count_to_zero(exit, gap)
    }

    fn count_condition(
        &mut self,
        exit: Exit,
        condition: ValueId,
        known: &mut FxHashMap<(ValueId, bool), Count>,
    ) -> Count {
        if let Some(&count) = known.get(&(condition, exit.is_alone)) {
            return count;
        }
        let junction =
            [true, false].into_iter().find_map(|is_and| Some((is_and, self.ir.as_junction(condition, is_and)?)));
        let count = match junction {
            Some((is_and, parts)) => {
                let either_leaves = is_and == exit.stays_if;
                let inner = Exit { is_alone: exit.is_alone && !either_leaves, ..exit };
                let [a, b] = parts.map(|part| self.count_condition(inner, part, known));
                match parts.map(|part| self.ir.as_int(part).map(|number| number.is_one() == is_and)) {
                    [_, Some(true)] | [Some(false), None] => a,
                    [_, Some(false)] | [Some(true), None] => b,
                    _ if !either_leaves => self.with_bound(a.exact.filter(|_| a.exact == b.exact), None),
                    _ => {
                        let kind = if self.ir[condition].op == Op::Select { Kind::LazyUMin } else { Kind::UMin };
                        let exact = a.exact.zip(b.exact).map(|(a, b)| self.widest_extremum(kind, &[a, b]));
                        let most = self.lesser(a.most, b.most);
                        self.with_bound(exact, most)
                    }
                }
            }
            None => self.count_test(exit, condition).map_or_else(Count::default, |count| self.settled(count)),
        };
        known.insert((condition, exit.is_alone), count);
        count
    }

    fn count_test(&mut self, exit: Exit, condition: ValueId) -> Option<Count> {
        if let Some(number) = self.ir.as_int(condition) {
            return (number.is_one() != exit.stays_if).then(|| Count::exactly(self.constant(Int::zero(1))));
        }
        let claim = self.claim_of(condition, exit.stays_if).or_else(|| self.overflow_claim(condition, exit.stays_if));
        (claim.and_then(|claim| self.count_while(exit, claim)).filter(Count::says_something))
            .or_else(|| self.count_by_running(exit, condition).map(Count::exactly))
            .or_else(|| self.count_shifts(exit, condition).map(|most| Count { exact: None, most: Some(most) }))
    }

    /// The overflow bit of an operation with a number, as a comparison.
    fn overflow_claim(&mut self, condition: ValueId, holds: bool) -> Option<Claim> {
        let (op, is_signed, [value, number]) = self.ir.checked_part(condition, 1)?;
        let (test, bound, offset) =
            Range::never_wrapping(op, &self.ir.as_int(number)?.clone().into(), is_signed).as_comparison();
        let terms = [self.of(value), self.constant(offset)];
        Some(Claim::new(if holds { test.inverse() } else { test }, self.sum(&terms), self.constant(bound)))
    }

    /// For a loop that goes on while the claim holds.
    fn count_while(&mut self, exit: Exit, claim: Claim) -> Option<Count> {
        let [left, right] = claim.sides().map(|side| self.seen_from(side, Some(exit.id)));
        let is_turned = self.is_invariant(left, exit.id) && !self.is_invariant(right, exit.id);
        let claim =
            self.normal_form(if is_turned { claim.about(left, right).swapped() } else { claim.about(left, right) });
        let Claim { test, mut left, mut right, .. } = claim;
        if let Some(count) = self.count_within(exit.id, claim) {
            return Some(Count::exactly(count));
        }
        let conduct = self.conduct(exit.id);
        let must_fail = exit.is_alone && conduct.is_orderly && conduct.must_end && self.is_invariant(right, exit.id);
        if must_fail {
            self.learn_from_ending(exit.id, claim);
        }
        if test.is_equality() {
            let (left, right) = (self.as_integer(left)?, self.as_integer(right)?);
            let gap = self.minus(left, right);
            if test == Ne {
                return self.count_to_zero(exit, gap);
            }
            return (self.is_constant(gap) && !self.is_zero(gap)).then(|| Count::exactly(self.number_like(gap, 0)));
        }
        if !test.is_strict() {
            // The bound may be the last number, unless the loop is sure to end. Twice the width has room beyond.
            if !must_fail {
                let bits = Some(2 * self[left].bits).filter(|_| test.is_less() && !self.is_pointer(left))?;
                [left, right] = [left, right].map(|side| self.resize(side, bits, test.is_signed()));
            }
            right = self.plus_number(right, if test.is_less() { 1 } else { -1 });
        }
        let claim = Claim::new(test.strict(), left, right);
        if test.is_less() { self.count_up(exit, claim) } else { self.count_down(exit, claim) }
    }

    /// A counter that steps by a power of two would meet the same values again after wrapping, and so never end the loop.
    fn learn_from_ending(&mut self, id: Loop, claim: Claim) {
        let strengthen = |se: &mut Self, counter: Expr, wrap| {
            let wrap = se.strengthened(Kind::Recurrence(id), &se.operands(counter), se[counter].wrap | wrap);
            se.learn(counter, wrap);
        };
        let [counter] = self.parts(claim.left, Kind::ZExt).unwrap_or([claim.left]);
        let Some(line) = self.as_affine(counter).filter(|line| line.id == id) else { return };
        if !self[counter].wrap.contains(Wrap::NW)
            && self.as_int(line.step).is_some_and(|step| step.abs().is_power_of_two())
        {
            strengthen(self, counter, Wrap::NW);
        }
        let wrap = Wrap::sign(claim.test.is_signed());
        if counter == claim.left
            && matches!(claim.test, Slt | Ult)
            && self[counter].wrap & (wrap | Wrap::NW) == Wrap::NW
            && self.is_positive(line.step)
        {
            strengthen(self, counter, wrap);
        }
    }
}
