//! Taking expressions apart.

use crate::evolution::{Evolution, Expr, Kind, Terms, Wrap};
use crate::prelude::*;

impl Evolution<'_> {
    /// The number that it adds, and the rest.
    pub(super) fn split_offset(&mut self, expr: Expr) -> (i64, Expr) {
        if let Some(number) = self.as_int(expr).and_then(Int::to_i64) {
            return (number, self.number_like(expr, 0));
        }
        if !matches!(self[expr].kind, Kind::Sum | Kind::Recurrence(_)) {
            return (0, expr);
        }
        let (offset, first) = self.split_offset(self[expr].operands[0]);
        (offset, self.restarted(expr, first, Wrap::ANY))
    }

    /// The two as wide as the wider, with a sign.
    pub(super) fn at_one_width(&mut self, exprs: [Expr; 2]) -> [Expr; 2] {
        let bits = self[exprs[0]].bits.max(self[exprs[1]].bits);
        exprs.map(|expr| self.resize(expr, bits, true))
    }

    /// Whether an operation is still one of its kind when extended with a sign, which shows that it does not wrap.
    fn survives_extension(&mut self, expr: Expr) -> bool {
        let node = &self[expr];
        let bits = if node.kind == Kind::Product { node.bits * node.operands.len() as u32 } else { node.bits + 1 };
        !self.is_pointer(expr) && {
            let wide = self.resize(expr, bits, true);
            self[wide].kind == self[expr].kind
        }
    }

    /// The quotient with a sign, if each part divides. Unless it `may_wrap`, the top bits must come out right too.
    pub(super) fn divided(&mut self, expr: Expr, by: Expr, may_wrap: bool) -> Option<Expr> {
        match (self.as_int(expr), self.as_int(by)) {
            _ if expr == by => return Some(self.number_like(expr, 1)),
            (_, Some(by)) if by.is_all_ones() => return (!self.is_pointer(expr)).then(|| self.negated(expr)),
            (_, Some(by)) if by.is_one() => return Some(expr),
            (Some(number), Some(by)) if !by.is_zero() && number.srem(by).is_zero() => {
                return Some(self.constant(number.sdiv(by)));
            }
            _ => {}
        }
        let kind = self[expr].kind;
        if !matches!(kind, Kind::Recurrence(_) | Kind::Sum | Kind::Product)
            || !may_wrap && !self.survives_extension(expr)
        {
            return None;
        }
        let mut parts = self.operands(expr);
        match kind {
            Kind::Product => {
                if self[by].kind == kind
                    && (may_wrap || self.survives_extension(by))
                    && self[by].operands[1..] == parts[1..]
                    && [parts[0], self[by].operands[0]].iter().all(|&first| self.is_constant(first))
                {
                    return self.divided(parts[0], self[by].operands[0], may_wrap);
                }
                let (index, part) =
                    (0..parts.len()).find_map(|index| Some((index, self.divided(parts[index], by, may_wrap)?)))?;
                parts[index] = part;
                Some(self.product(&parts))
            }
            Kind::Sum => {
                let terms: Terms =
                    parts.into_iter().map(|term| self.divided(term, by, may_wrap)).collect::<Option<_>>()?;
                Some(self.sum(&terms))
            }
            _ => {
                let line = self.as_affine(expr)?;
                let (step, start) = (self.divided(line.step, by, may_wrap)?, self.divided(line.start, by, may_wrap)?);
                Some(self.stepping(start, step, line.id, Wrap::ANY))
            }
        }
    }

    /// Sorts the terms of `expr` into those that are there before `header` and the others.
    pub(super) fn sort_terms(&mut self, expr: Expr, header: BlockId, sorted: &mut [Terms; 2]) {
        if self.is_there_before(expr, header) {
            return sorted[0].push(expr);
        }
        let parts = self.operands(expr);
        match self[expr].kind {
            Kind::Sum => parts.into_iter().for_each(|term| self.sort_terms(term, header, sorted)),
            Kind::Recurrence(_) if parts.len() == 2 && !self.is_zero(parts[0]) => {
                self.sort_terms(parts[0], header, sorted);
                let zero = self.number_like(expr, 0);
                let rest = self.restarted(expr, zero, Wrap::ANY);
                self.sort_terms(rest, header, sorted);
            }
            Kind::Product if self.is_minus_one(parts[0]) => {
                let (rest, mut inner) = (self.product(&parts[1..]), Default::default());
                self.sort_terms(rest, header, &mut inner);
                for (outer, inner) in sorted.iter_mut().zip(inner) {
                    outer.extend(inner.into_iter().map(|term| self.negated(term)));
                }
            }
            _ => sorted[1].push(expr),
        }
    }

    /// Expressions whose sum it is, up to three levels down.
    pub(super) fn pieces(&mut self, expr: Expr, id: Loop) -> Vec<Expr> {
        let mut splitter = Splitter { id, pieces: Vec::new(), depth: 0 };
        let one = self.number_like(expr, 1);
        splitter.split_all(self, expr, one);
        splitter.pieces
    }
}

struct Splitter {
    id: Loop,
    pieces: Vec<Expr>,
    depth: u32,
}

impl Splitter {
    const MAX_DEPTH: u32 = 3;

    fn split_all(&mut self, se: &mut Evolution, expr: Expr, scale: Expr) {
        let rest = self.split(se, expr, scale);
        self.pieces.extend(rest.map(|rest| se.times(rest, scale)));
    }

    /// Takes off what it can, times `scale`, and gives the rest.
    fn split(&mut self, se: &mut Evolution, expr: Expr, scale: Expr) -> Option<Expr> {
        if self.depth == Self::MAX_DEPTH {
            return Some(expr);
        }
        self.depth += 1;
        let rest = match (se[expr].kind, &se.operands(expr)[..]) {
            (Kind::Sum, terms) => {
                terms.iter().for_each(|&term| self.split_all(se, term, scale));
                None
            }
            (Kind::Product, &[number, other]) if se.is_constant(number) => {
                let scale = se.times(scale, number);
                self.split_all(se, other, scale);
                None
            }
            (Kind::Recurrence(id), &[start, _]) if !se.is_zero(start) => {
                // The recurrences of two other loops stay together.
                let mut kept = self.split(se, start, scale);
                let taken = kept.take_if(|rest| id == self.id || se.loop_of(*rest).is_none());
                self.pieces.extend(taken.map(|rest| se.times(rest, scale)));
                let start = kept.unwrap_or_else(|| se.number_like(expr, 0));
                Some(se.restarted(expr, start, Wrap::ANY))
            }
            _ => Some(expr),
        };
        self.depth -= 1;
        rest
    }
}
