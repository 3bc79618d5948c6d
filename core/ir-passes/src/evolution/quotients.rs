//! Quotients and remainders without a sign.

use super::{Evolution, Expr, Kind, Wrap, without};
use crate::prelude::*;

pub(super) fn common_divisor(mut a: Int, mut b: Int) -> Int {
    while !b.is_zero() {
        let rest = a.urem(&b);
        a = std::mem::replace(&mut b, rest);
    }
    a
}

/// What an odd number must be multiplied by to give 1.
pub(super) fn inverse(odd: &Int) -> Int {
    // Each step doubles the number of bits that are right.
    let mut guess = odd.clone();
    while !(odd * &guess).is_one() {
        guess = &guess * (Int::new(odd.bits(), 2) - odd * &guess);
    }
    guess
}

impl Evolution<'_> {
    pub fn quotient(&mut self, mut dividend: Expr, divisor: Expr) -> Expr {
        let bits = self[divisor].bits;
        if let Some(known) = self.existing(Kind::Quotient, bits, &[dividend, divisor]) {
            return known;
        }
        if self.is_zero(dividend) || self.is_one(divisor) {
            return dividend;
        }
        if let Some(number) = self.as_int(divisor).filter(|number| !number.is_zero()).cloned() {
            if let Some(simpler) = self.divided_through(dividend, divisor, &number) {
                return simpler;
            }
            dividend = self.started_lower(dividend, &number).unwrap_or(dividend);
        }
        // `smax(c, x) - c` is less than `x`.
        if let Some((minus, greater)) = self.with_number(dividend, Kind::Sum)
            && (minus.is_negative() && !minus.is_min_signed())
            && self.with_number(greater, Kind::SMax) == Some((-minus, divisor))
        {
            return self.number_like(dividend, 0);
        }
        self.intern(Kind::Quotient, bits, &[dividend, divisor])
    }

    /// Whether the operation gives the same in a width that has room for a factor of `number`.
    fn has_room(&mut self, expr: Expr, number: &Int) -> bool {
        let bits = number.bits() + (number - 1).active_bits();
        let widen = |se: &mut Self, expr| se.resize(expr, bits, false);
        if self.loop_of(expr).is_some() {
            widen(self, expr);
        }
        let operands = self.map(&self.operands(expr), widen);
        widen(self, expr) == self.rebuilt(expr, operands, Wrap::ANY)
    }

    fn exact_part(&mut self, part: Expr, divisor: Expr) -> Option<Expr> {
        let quotient = self.quotient(part, divisor);
        (self[quotient].kind != Kind::Quotient && self.times(quotient, divisor) == part).then_some(quotient)
    }

    /// Divides the operands instead.
    fn divided_through(&mut self, dividend: Expr, divisor: Expr, number: &Int) -> Option<Expr> {
        let mut parts = self.operands(dividend);
        let kind = self[dividend].kind;
        match kind {
            Kind::Constant(_) => Some(self.constant(self.as_int(dividend)?.udiv(number))),
            Kind::Recurrence(id) => {
                let step = self.step(dividend);
                if !self.as_int(step)?.urem(number).is_zero() || !self.has_room(dividend, number) {
                    return None;
                }
                let parts = self.map(&parts, |se, part| se.quotient(part, divisor));
                Some(self.recurrence(&parts, id, Wrap::NW))
            }
            Kind::Sum | Kind::Product if !self.has_room(dividend, number) => None,
            Kind::Product => {
                let (index, part) =
                    (0..parts.len()).find_map(|index| Some((index, self.exact_part(parts[index], divisor)?)))?;
                parts[index] = part;
                Some(self.product(&parts))
            }
            Kind::Sum => {
                let parts: Vec<Expr> =
                    parts.iter().map(|&part| self.exact_part(part, divisor)).collect::<Option<_>>()?;
                Some(self.sum(&parts))
            }
            Kind::Quotient => Some(match self.as_int(parts[1])?.checked_unsigned(number, |a, b| a * b) {
                Some(both) => {
                    let both = self.constant(both);
                    self.quotient(parts[0], both)
                }
                None => self.number_like(divisor, 0),
            }),
            _ => None,
        }
    }

    /// If the step divides `number`, what the start has over a multiple of the step does not show in the quotient.
    fn started_lower(&mut self, dividend: Expr, number: &Int) -> Option<Expr> {
        let line = self.as_affine(dividend)?;
        let step = self.as_int(line.step).filter(|step| number.urem(step).is_zero())?.clone();
        let excess = self.remainder(line.start, line.step);
        self.as_int(excess)?;
        let has_room = self.has_room(dividend, number);
        let may_wrap = step.ule(number) && step.is_power_of_two() && number.is_power_of_two();
        let start = self.minus(line.start, excess);
        (!self.is_zero(excess) && (has_room || may_wrap) && self[start].kind != Kind::Sum)
            .then(|| self.recurrence(&[start, line.step], line.id, if has_room { Wrap::NW } else { Wrap::ANY }))
    }

    /// For a number that is known to divide the dividend.
    pub(super) fn exact_quotient(&mut self, dividend: Expr, divisor: Int) -> Expr {
        let mut factors = self.operands(dividend);
        if self[dividend].kind == Kind::Product
            && self[dividend].wrap.contains(Wrap::NUW)
            && let Some(number) = self.as_int(factors[0]).cloned()
        {
            if number == divisor {
                return self.product(&factors[1..]);
            }
            let common = common_divisor(number.abs(), divisor.abs());
            if common.active_bits() > 1 {
                factors[0] = self.constant(number.udiv(&common));
                let rest = self.product(&factors);
                return self.exact_quotient(rest, divisor.udiv(&common));
            }
        }
        let divisor = self.constant(divisor);
        self.quotient(dividend, divisor)
    }

    /// Rounds up, and cannot wrap.
    pub(super) fn quotient_up(&mut self, dividend: Expr, divisor: Expr) -> Expr {
        let one = self.number_like(dividend, 1);
        let first = self.extremum(Kind::UMin, &[dividend, one]);
        let rest = self.minus(dividend, first);
        let rest = self.quotient(rest, divisor);
        self.plus(first, rest)
    }

    pub(super) fn remainder(&mut self, dividend: Expr, divisor: Expr) -> Expr {
        match self.as_int(divisor).and_then(Int::exact_log2) {
            Some(0) => self.number_like(dividend, 0),
            Some(bits) => {
                let low = self.resize(dividend, bits, false);
                self.resize(low, self[dividend].bits, false)
            }
            None => {
                let quotient = self.quotient(dividend, divisor);
                let whole = self.product_as(&[quotient, divisor], Wrap::NUW, 0);
                self.minus(dividend, whole)
            }
        }
    }

    /// The dividend and the divisor, if this is what [`remainder`](Self::remainder) gives for them.
    pub(super) fn as_remainder(&mut self, expr: Expr) -> Option<[Expr; 2]> {
        self.as_remainder_of(expr, None)
    }

    pub(super) fn as_remainder_of(&mut self, expr: Expr, wanted: Option<Expr>) -> Option<[Expr; 2]> {
        let bits = self[expr].bits;
        let is_wanted = |&[dividend, _]: &[Expr; 2]| wanted.is_none_or(|wanted| wanted == dividend);
        if let Some([low]) = self.parts(expr, Kind::ZExt) {
            let [source] = self.parts(low, Kind::Trunc).filter(|&[source]| self[source].bits <= bits)?;
            return Some([self.resize(source, bits, false), self.constant(Int::one_bit(bits, self[low].bits))])
                .filter(is_wanted);
        }
        let [product, dividend] = self.parts(expr, Kind::Sum).filter(|_| !self.is_pointer(expr))?;
        let guesses = match self.operands(product)[..] {
            _ if self[product].kind != Kind::Product => return None,
            ref all @ [number, _, _] if self.is_constant(number) => {
                without(all, 0).iter().map(|&it| (it, false)).collect()
            }
            [a, b] => vec![(b, false), (a, false), (b, true), (a, true)],
            _ => return None,
        };
        guesses.into_iter().find_map(|(guess, is_negated)| {
            let divisor = if is_negated { self.negated(guess) } else { guess };
            (self.remainder(dividend, divisor) == expr).then_some([dividend, divisor]).filter(is_wanted)
        })
    }
}
