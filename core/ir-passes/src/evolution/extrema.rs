//! Minima, maxima and complements.

use ir_analysis::values::limits;

use super::order::Algebra;
use super::{Claim, Evolution, Expr, Kind, Terms};
use crate::prelude::*;

impl Kind {
    /// The extremum that picks the operand for which this holds.
    pub fn picking(test: Predicate) -> Kind {
        match (test.is_greater(), test.is_signed()) {
            (true, true) => Kind::SMax,
            (true, false) => Kind::UMax,
            (false, true) => Kind::SMin,
            (false, false) => Kind::UMin,
        }
    }

    /// The reverse of [`picking`](Self::picking), as a strict predicate.
    pub fn picks(self) -> Option<Predicate> {
        match self {
            Kind::SMax => Some(Predicate::Sgt),
            Kind::UMax => Some(Predicate::Ugt),
            Kind::SMin => Some(Predicate::Slt),
            Kind::UMin | Kind::LazyUMin => Some(Predicate::Ult),
            _ => None,
        }
    }
}

impl Evolution<'_> {
    pub fn extremum(&mut self, kind: Kind, operands: &[Expr]) -> Expr {
        let bits = self[operands[0]].bits;
        let (test, combine): (_, fn(&Int, &Int) -> Int) = match kind {
            Kind::SMax => (Predicate::Sge, Int::smax),
            Kind::UMax => (Predicate::Uge, Int::umax),
            Kind::SMin => (Predicate::Sle, Int::smin),
            Kind::UMin => (Predicate::Ule, Int::umin),
            _ => return self.lazy_minimum(operands),
        };
        let (least, greatest) = limits(bits, test.is_signed());
        let (neutral, absorbing) = if test.is_greater() { (least, greatest) } else { (greatest, least) };
        let mut operands = self.arranged(operands, Algebra { combine, neutral, absorbing: Some(absorbing) });
        if let Some(known) = self.existing(kind, bits, &operands) {
            return known;
        }
        let (inner, mut rest): (Terms, Terms) =
            operands.iter().copied().partition(|&operand| self[operand].kind == kind);
        if operands.len() > 1 && !inner.is_empty() {
            rest.extend(inner.into_iter().flat_map(|inner| self.operands(inner)));
            return self.extremum(kind, &rest);
        }
        let mut index = 0;
        while let Some(&[a, b]) = operands.get(index..index + 2) {
            if a == b || self.is_plain(Claim::new(test, a, b)) {
                operands.remove(index + 1);
            } else if self.is_plain(Claim::new(test.swapped(), a, b)) {
                operands.remove(index);
            } else {
                index += 1;
            }
        }
        if let [only] = operands[..] { only } else { self.intern(kind, bits, &operands) }
    }

    fn lazy_minimum(&mut self, given: &[Expr]) -> Expr {
        let bits = self[given[0]].bits;
        if let [only] = *given {
            return only;
        }
        if let Some(known) = self.existing(Kind::LazyUMin, bits, given) {
            return known;
        }
        let mut operands = self.without_repeats(given, &mut FxHashSet::default());
        if operands[..] == *given {
            let spread = |&operand: &Expr| match self[operand].kind {
                Kind::LazyUMin => self.operands(operand),
                _ => [operand].into_iter().collect(),
            };
            operands = given.iter().flat_map(spread).collect();
        }
        if operands[..] != *given {
            return self.lazy_minimum(&operands);
        }
        let zero = self.number_like(given[0], 0);
        for index in 1..given.len() {
            let (first, second) = (given[index - 1], given[index]);
            if self.may_trap(second) {
                continue;
            }
            // Looking at the second early does no harm.
            if self.spreads_poison(second, first) || self.is_plain(Claim::new(Predicate::Ne, first, zero)) {
                operands[index - 1] = self.extremum(Kind::UMin, &[first, second]);
            } else if !self.is_plain(Claim::new(Predicate::Ule, first, second)) {
                continue;
            }
            operands.remove(index);
            return self.lazy_minimum(&operands);
        }
        self.intern(Kind::LazyUMin, bits, given)
    }

    /// Drops each operand that came before, within minima too.
    fn without_repeats(&mut self, operands: &[Expr], seen: &mut FxHashSet<Expr>) -> Terms {
        let mut kept = Terms::new();
        for &operand in operands {
            if !seen.insert(operand) {
                continue;
            }
            if !matches!(self[operand].kind, Kind::UMin | Kind::LazyUMin) {
                kept.push(operand);
                continue;
            }
            let inner = self.without_repeats(&self.operands(operand), seen);
            if !inner.is_empty() {
                kept.push(self.rebuilt(operand, inner, super::Wrap::ANY));
            }
        }
        kept
    }

    /// Of operands of any widths, without a sign.
    pub(super) fn widest_extremum(&mut self, kind: Kind, operands: &[Expr]) -> Expr {
        let bits = operands.iter().map(|&operand| self[operand].bits).max().unwrap_or(1);
        let operands = self.map(operands, |se, operand| se.resize(operand, bits, false));
        self.extremum(kind, &operands)
    }

    /// With every bit flipped.
    pub(super) fn not(&mut self, expr: Expr) -> Expr {
        let flipped = |&operand: &Expr| {
            let (_, rest) = self.with_number(operand, Kind::Sum).filter(|(number, _)| number.is_all_ones())?;
            self.as_negation(rest)
        };
        if let Some(test) = self[expr].kind.picks().filter(|_| self[expr].kind != Kind::LazyUMin)
            && let Some(operands) = self[expr].operands.iter().map(flipped).collect::<Option<Terms>>()
        {
            return self.extremum(Kind::picking(test.swapped()), &operands);
        }
        let minus_one = self.number_like(expr, -1);
        self.minus(minus_one, expr)
    }
}
