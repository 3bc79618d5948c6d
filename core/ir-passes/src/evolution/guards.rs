//! What the conditions before a loop say of its values, as bounds to put into an expression: after `n > 0`, `n` is `smax(n, 1)`.

use ir_analysis::values::{Range, Shapes};

use super::{Claim, Evolution, Expr, Kind, Rewrite, Wrap};
use crate::prelude::Predicate::*;
use crate::prelude::*;

/// On each way to a phi, only so many branches count.
const BRANCHES_PER_WAY: usize = 2;

#[derive(Default)]
pub(super) struct Guards {
    bounded: FxHashMap<Expr, Expr>,
    /// The keys that conditions gave a bound, in order.
    order: Vec<Expr>,
    unequal: Vec<[Expr; 2]>,
    /// The ways of not wrapping that survive the bounds.
    kept: Wrap,
}

impl Guards {
    fn get(&self, expr: Expr) -> Expr {
        self.bounded.get(&expr).copied().unwrap_or(expr)
    }

    fn rule(&self, walk: &mut Rewrite, part: Expr) -> Option<Expr> {
        let (known, bits) = (self.bounded.get(&part).copied(), walk.se[part].bits);
        match walk.se[part].kind {
            Kind::Recurrence(_) => Some(part),
            Kind::Opaque(_) | Kind::SExt | Kind::UMin | Kind::SMin => known,
            Kind::ZExt => known.or_else(|| {
                let source = walk.se[part].operands[0];
                let least = walk.se[source].bits;
                let halves = std::iter::successors(Some(bits / 2), |bits| Some(bits / 2));
                let narrow = (halves.take_while(|&bits| bits % 8 == 0 && bits > least))
                    .find_map(|bits| self.bounded.get(&walk.se.resize(source, bits, false)))?;
                Some(walk.se.resize(*narrow, bits, false))
            }),
            Kind::Sum => Some(self.whole_sum(walk.se, part).unwrap_or_else(|| walk.descend(part, self.kept))),
            Kind::Product => Some(walk.descend(part, self.kept)),
            _ => None,
        }
    }

    /// A sum of which something is known as a whole, perhaps with a number added.
    fn whole_sum(&self, se: &mut Evolution, sum: Expr) -> Option<Expr> {
        let [number, a, b] = se[sum].operands[..] else { return self.non_zero_gap(se, sum) };
        se.as_int(number)?;
        let rest = se.plus(a, b);
        match self.non_zero_gap(se, rest) {
            Some(gap) => Some(se.sum_as(&[number, gap], se[sum].wrap & self.kept, 0)),
            None => Some(se.plus(number, *self.bounded.get(&rest)?)),
        }
    }

    fn non_zero_gap(&self, se: &mut Evolution, gap: Expr) -> Option<Expr> {
        se.as_difference(gap).filter(|&[a, b]| self.unequal.contains(&[a, b]) || self.unequal.contains(&[b, a]))?;
        let (one, multiple) = (se.number_like(gap, 1), se.multiple(gap, None));
        let least = se.rounded(one, &multiple, true);
        Some(se.extremum(Kind::UMax, &[least, gap]))
    }
}

impl Evolution<'_> {
    pub(super) fn guards(&mut self, id: Loop) -> Guards {
        let Some(from) = self.entering(id) else { return Guards::default() };
        self.guards_on_edge(from, self.header(id), &mut FxHashSet::default(), true)
    }

    pub(super) fn guarded(&mut self, expr: Expr, guards: &Guards) -> Expr {
        if guards.bounded.is_empty() && guards.unequal.is_empty() {
            return expr;
        }
        self.rewrite(expr, &|walk, part| guards.rule(walk, part))
    }

    fn guards_on_edge(&mut self, from: BlockId, to: BlockId, seen: &mut FxHashSet<BlockId>, is_main: bool) -> Guards {
        let (mut guards, mut conditions) = (Guards::default(), self.assumed_before(to));
        let (enough, mut top) = (conditions.len() + BRANCHES_PER_WAY, to);
        for (from, to) in self.way_back(Some(from), to) {
            if is_main || conditions.len() < enough {
                seen.insert(to);
                conditions.extend(self.edge_condition(from, to));
                top = self.shape.loops.of(from).map_or(from, |id| self.header(id));
            }
        }
        if is_main && self.ir.preds(top).count() > 1 {
            for phi in self.ir.phis(top).filter(|&phi| self.covers_value(phi)).collect::<Vec<_>>() {
                guards.bounded.extend(self.bound_on_all_ways(phi, seen));
            }
        }
        let facts: Vec<Claim> = conditions.into_iter().rev().flat_map(|condition| self.facts_of(condition)).collect();
        let (mut divisible, mut divisors) = (Guards::default(), OrderedMap::default());
        for fact in &facts {
            if let Some([value, divisor]) = self.as_remainder(fact.left)
                && (fact.test == Eq && self.is_zero(fact.right) && self.as_opaque(value).is_some())
            {
                divisible.bounded.insert(value, self.rounded_down(value, divisor));
                divisors.extend(self.as_int(divisor).map(|number| (value, number.clone())));
            }
        }
        for &fact in &facts {
            self.add_fact(&mut guards, fact, &divisible);
        }
        for (value, number) in divisors {
            let bounded = self.guarded(value, &guards);
            let (bounded, divisor) = (self.with_rounded_bounds(bounded, &number), self.constant(number));
            guards.bounded.insert(value, self.rounded_down(bounded, divisor));
            guards.order.push(value);
        }
        self.close_guards(&mut guards);
        guards
    }

    /// Finds what survives of not wrapping, and puts each bound into the others.
    fn close_guards(&mut self, guards: &mut Guards) {
        guards.kept = Wrap::NUW | Wrap::NSW;
        for &key in &guards.order {
            for is_signed in [false, true] {
                if !self.range(key, is_signed).covers(&self.range(guards.get(key), is_signed)) {
                    guards.kept -= Wrap::sign(is_signed);
                }
            }
        }
        for key in if guards.order.len() > 1 { guards.order.clone() } else { Vec::new() } {
            let bounded = guards.bounded.remove(&key).unwrap_or(key);
            let bounded = self.guarded(bounded, guards);
            guards.bounded.insert(key, bounded);
        }
    }

    /// The weakest bound by a number that each way to a phi puts on its value.
    fn bound_on_all_ways(&mut self, phi: ValueId, seen: &mut FxHashSet<BlockId>) -> Option<(Expr, Expr)> {
        let mut weakest: Option<(Kind, Expr)> = None;
        for (value, from) in self.ir[phi].incoming().collect::<Vec<_>>() {
            if !seen.insert(from) || !self.shape.dominators.is_reachable(from) {
                return None;
            }
            let guards = Some(self.guards_on_edge(from, self.ir[phi].parent, seen, false))
                .filter(|it| !it.bounded.is_empty())?;
            let bounded = *guards.bounded.get(&self.of(value))?;
            let (kind, test) = (self[bounded].kind, self[bounded].kind.picks()?);
            let number = Some(self[bounded].operands[0]).filter(|&number| self.is_constant(number))?;
            weakest = match weakest {
                Some((other, _)) if other != kind => return None,
                Some((_, other)) => Some((kind, self.extremum(Kind::picking(test.swapped()), &[other, number]))),
                None => Some((kind, number)),
            };
        }
        let ((kind, number), expr) = (weakest?, self.of(phi));
        Some((expr, self.extremum(kind, &[number, expr])))
    }

    fn facts_of(&mut self, (condition, holds): (ValueId, bool)) -> Vec<Claim> {
        let (mut facts, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![condition]);
        while let Some(condition) = pending.pop() {
            if seen.insert(condition) {
                facts.extend(
                    self.claim_of(condition, holds).map(|it| if self.is_constant(it.left) { it.swapped() } else { it }),
                );
                pending.extend(self.ir.as_junction(condition, holds).into_iter().flatten());
            }
        }
        facts
    }

    fn add_fact(&mut self, guards: &mut Guards, mut fact: Claim, divisible: &Guards) {
        if self.add_interval(guards, fact).is_some() || self.is_constant(fact.left) || self.has_recurrence(fact.right) {
            return;
        }
        if self.as_opaque(fact.left).is_none() && self.as_opaque(fact.right).is_some() {
            fact = fact.swapped();
        }
        let so_far = self.guarded(guards.get(fact.left), divisible);
        let (multiple, one) = (self.multiple(so_far, None), self.number_like(fact.right, 1));
        let (kind, bound) = match fact.test {
            Ult if self.is_pointer(fact.right) => return,
            Eq if self.is_constant(fact.right) => (None, fact.right),
            Eq => return,
            Ne if self.is_zero(fact.right) => (Some(Kind::UMax), self.rounded(one, &multiple, true)),
            Ne => return guards.unequal.extend(self.unequal_parts(fact)),
            test => {
                let bound = if test == Ult { self.extremum(Kind::UMax, &[fact.right, one]) } else { fact.right };
                let bound = self.plus_number(bound, i64::from(test.is_strict()) * if test.is_less() { -1 } else { 1 });
                (Some(Kind::picking(test)), self.rounded(bound, &multiple, test.is_greater()))
            }
        };
        let (mut seen, mut pending) = (FxHashSet::default(), vec![fact.left]);
        while let Some(key) = pending.pop() {
            if self.is_constant(key) || !seen.insert(key) {
                continue;
            }
            let old = guards.get(key);
            guards.bounded.insert(key, kind.map_or(bound, |kind| self.extremum(kind, &[old, bound])));
            guards.order.extend(Some(key).filter(|&key| key == old));
            // What lies above a maximum lies above each of its operands.
            if !fact.test.is_equality() && self[old].kind == Kind::picking(fact.test.swapped()) {
                pending.extend(self.operands(old));
            }
        }
    }

    /// `x + c < d` puts `x` between two numbers.
    fn add_interval(&mut self, guards: &mut Guards, fact: Claim) -> Option<()> {
        let (offset, key) = self.with_number(fact.left, Kind::Sum).filter(|&(_, key)| self.as_opaque(key).is_some())?;
        let allowed = Range::compared(fact.test, self.as_int(fact.right)?).sub(&offset.into());
        if allowed.wraps(false) || allowed.is_full() {
            return None;
        }
        let [least, most] = [allowed.umin(), allowed.umax()].map(|number| self.constant(number));
        let capped = self.extremum(Kind::UMin, &[guards.get(key), most]);
        guards.bounded.insert(key, self.extremum(Kind::UMax, &[least, capped]));
        guards.order.push(key);
        Some(())
    }

    /// The two sides as integers, without a number that both add.
    fn unequal_parts(&mut self, fact: Claim) -> Option<[Expr; 2]> {
        let sides = [self.as_integer(fact.left)?, self.as_integer(fact.right)?];
        Some(match sides.map(|side| self.with_number(side, Kind::Sum)) {
            [Some((offset, a)), Some((other, b))] if offset == other => [a, b],
            _ => sides,
        })
    }

    fn rounded_down(&mut self, expr: Expr, divisor: Expr) -> Expr {
        let quotient = self.quotient(expr, divisor);
        self.times(quotient, divisor)
    }

    /// A number that is not negative, rounded to a multiple. Anything else stays.
    fn rounded(&mut self, expr: Expr, multiple: &Int, is_up: bool) -> Expr {
        let Some(number) = self.as_int(expr).filter(|number| !number.is_negative() && multiple.is_positive()) else {
            return expr;
        };
        let down = number - number.urem(multiple);
        self.constant(if is_up && down != *number { down + multiple } else { down })
    }

    fn with_rounded_bounds(&mut self, expr: Expr, multiple: &Int) -> Expr {
        let kind = self[expr].kind;
        match (kind.picks(), self.parts(expr, kind)) {
            (Some(test), Some([bound, rest])) if self.as_int(bound).is_some_and(|number| !number.is_negative()) => {
                let operands =
                    [self.with_rounded_bounds(rest, multiple), self.rounded(bound, multiple, test.is_greater())];
                self.extremum(kind, &operands)
            }
            _ => expr,
        }
    }
}
