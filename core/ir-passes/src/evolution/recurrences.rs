//! Values that change from round to round.

use std::cell::Cell;

use super::quotients::inverse;
use super::{Evolution, Expr, Kind, Terms, Wrap};
use crate::prelude::*;

/// A recurrence that adds the same in every round.
#[derive(Clone, Copy)]
pub struct Affine {
    pub start: Expr,
    pub step: Expr,
    pub id: Loop,
}

impl Evolution<'_> {
    /// The loop of a recurrence.
    pub(crate) fn loop_of(&self, expr: Expr) -> Option<Loop> {
        if let Kind::Recurrence(id) = self[expr].kind { Some(id) } else { None }
    }

    pub(crate) fn as_affine(&self, expr: Expr) -> Option<Affine> {
        let [start, step] = self[expr].operands[..] else { return None };
        Some(Affine { start, step, id: self.loop_of(expr)? })
    }

    pub(crate) fn has_recurrence(&self, expr: Expr) -> bool {
        self.has_part(expr, |part| self.loop_of(part).is_some())
    }

    /// A step that is a recurrence of the same loop gives the further parts.
    pub fn stepping(&mut self, start: Expr, step: Expr, id: Loop, wrap: Wrap) -> Expr {
        if self.loop_of(step) != Some(id) {
            return self.recurrence(&[start, step], id, wrap);
        }
        let parts: Terms = [start].into_iter().chain(self.operands(step)).collect();
        self.recurrence(&parts, id, wrap & Wrap::NW)
    }

    pub fn recurrence(&mut self, parts: &[Expr], id: Loop, wrap: Wrap) -> Expr {
        match *parts {
            [only] => return only,
            [ref rest @ .., last] if self.is_zero(last) => return self.recurrence(rest, id, Wrap::ANY),
            _ => {}
        }
        let wrap = self.strengthened(Kind::Recurrence(id), parts, wrap);
        self.nested_anew(parts, id, wrap).unwrap_or_else(|| {
            let expr = self.intern(Kind::Recurrence(id), self[parts[0]].bits, parts);
            self.learn(expr, wrap);
            expr
        })
    }

    /// The recurrence of an inner or later loop stands outside that of an outer or earlier one.
    fn nested_anew(&mut self, parts: &[Expr], id: Loop, wrap: Wrap) -> Option<Expr> {
        let later = self.loop_of(parts[0]).filter(|&other| other != id && self.precedes(id, other))?;
        let (mut inner, mut outer) = (Terms::from(parts), self.operands(parts[0]));
        inner[0] = outer[0];
        if !inner.iter().all(|&part| self.is_invariant(part, id)) {
            return None;
        }
        outer[0] = self.recurrence(&inner, id, wrap & (self[parts[0]].wrap | Wrap::NW));
        (outer.iter().all(|&part| self.is_invariant(part, later)))
            .then(|| self.recurrence(&outer, later, self[parts[0]].wrap & (wrap | Wrap::NW)))
    }

    /// What a recurrence adds in each round.
    pub fn step(&mut self, recurrence: Expr) -> Expr {
        self.rebuilt(recurrence, self[recurrence].operands[1..].into(), Wrap::ANY)
    }

    /// The same recurrence from another start.
    pub(crate) fn restarted(&mut self, recurrence: Expr, start: Expr, wrap: Wrap) -> Expr {
        let mut parts = self.operands(recurrence);
        parts[0] = start;
        self.rebuilt(recurrence, parts, wrap)
    }

    fn advance(&mut self, parts: &mut [Expr]) {
        for index in 1..parts.len() {
            parts[index - 1] = self.plus(parts[index - 1], parts[index]);
        }
    }

    /// A recurrence's value in the next round.
    pub(super) fn next(&mut self, recurrence: Expr) -> Expr {
        let mut parts = self.operands(recurrence);
        self.advance(&mut parts);
        self.rebuilt(recurrence, parts, Wrap::ANY)
    }

    /// The expression one round later, or else earlier, in each of the loops that are `chosen`.
    pub fn shifted(&mut self, expr: Expr, is_later: bool, chosen: &dyn Fn(Loop) -> bool) -> Expr {
        self.rewrite(expr, &|walk, part| {
            let id = walk.se.loop_of(part)?;
            let mut parts = walk.visit_operands(part);
            match (chosen(id), is_later) {
                (false, _) => {}
                (true, true) => walk.se.advance(&mut parts),
                (true, false) => {
                    for index in (1..parts.len()).rev() {
                        parts[index - 1] = walk.se.minus(parts[index - 1], parts[index]);
                    }
                }
            }
            Some(walk.se.recurrence(&parts, id, Wrap::ANY))
        })
    }

    /// For a user that sees the counters of `loops` after their increments.
    pub fn one_later(&mut self, expr: Expr, loops: &[Loop]) -> Expr {
        if loops.is_empty() { expr } else { self.shifted(expr, true, &|id| loops.contains(&id)) }
    }

    /// The reverse of [`one_later`](Self::one_later), unless that would not lead back.
    pub(crate) fn one_earlier(&mut self, expr: Expr, loops: &[Loop]) -> Option<Expr> {
        let earlier = if loops.is_empty() { expr } else { self.shifted(expr, false, &|id| loops.contains(&id)) };
        (self.one_later(earlier, loops) == expr).then_some(earlier)
    }

    /// Replaces each outermost recurrence. `None` if `change` refuses one, or if something opaque changes in the loop.
    pub(super) fn with_recurrences(
        &mut self,
        expr: Expr,
        id: Loop,
        change: &dyn Fn(&mut Evolution, Expr) -> Option<Expr>,
    ) -> Option<Expr> {
        let is_valid = Cell::new(true);
        let result = self.rewrite(expr, &|walk, part| {
            let new = match walk.se[part].kind {
                Kind::Recurrence(_) => change(walk.se, part),
                Kind::Opaque(_) => Some(part).filter(|&part| walk.se.is_invariant(part, id)),
                _ => return None,
            };
            is_valid.set(is_valid.get() && new.is_some());
            new.or(Some(part))
        });
        is_valid.get().then_some(result)
    }

    /// The value of a recurrence after so many rounds.
    pub(crate) fn after_rounds(&mut self, recurrence: Expr, rounds: Expr) -> Expr {
        let parts = self.operands(recurrence);
        let mut total = parts[0];
        for (order, &part) in (1..).zip(&parts[1..]) {
            let ways = self.binomial(rounds, order, self[part].bits);
            let term = self.times(part, ways);
            total = self.plus(total, term);
        }
        total
    }

    /// `n` over `k` in so many bits. The twos of `k!` are divided out of a wider product, and the rest by an inverse.
    fn binomial(&mut self, n: Expr, k: u32, bits: u32) -> Expr {
        let twos: u32 = (1..=k).map(u32::trailing_zeros).sum();
        let odd = (1..=k).fold(Int::one(bits), |odd, factor| odd * i64::from(factor >> factor.trailing_zeros()));
        let mut product = self.resize(n, bits + twos, false);
        for index in 1..k {
            let less = self.plus_number(n, -i64::from(index));
            let less = self.resize(less, bits + twos, false);
            product = self.times(product, less);
        }
        let (power, inverse) = (self.constant(Int::one_bit(bits + twos, twos)), self.constant(inverse(&odd)));
        let quotient = self.quotient(product, power);
        let quotient = self.resize(quotient, bits, false);
        self.times(inverse, quotient)
    }
}
