//! Demanded bits of sums, products, extrema, and the operations on a floating-point sign.

use ir::Predicate;

use super::{Demand, NO_WRAP, Walk};
use crate::known::combine_bits;
use crate::prelude::*;

impl Demand<'_> {
    /// In these, a bit depends only on the bits at or below it.
    pub(super) fn ring_operation(&self) -> Walk {
        let (d, op, [a, b]) = (self.d, self.op(), self.operands());
        if d.ty(a) != d.ty(b) {
            return Ok(self.unknown());
        }
        if op == Op::Mul {
            self.offer(self.low_bit_of_product())?;
        }
        let low = Int::low_ones(self.width(), self.mask.active_bits());
        let right = self.at_cost_of(NO_WRAP, self.on(1, low.clone()).walk())?;
        let lost = if op == Op::Mul { right.trailing_zeros() } else { 0 };
        let left = self.at_cost_of(NO_WRAP, self.on(0, &low & !Int::high_ones(self.width(), lost)).walk())?;
        self.at_cost_of(NO_WRAP, self.offer(self.in_low_half()))?;
        if op == Op::Sub && self.mask.is_one() && d.is_zero(a) {
            return self.becomes(b);
        }
        let wrapping = self.at().flagged(self.flags() - NO_WRAP);
        self.bypass_if_partial(wrapping, [self.on(0, low.clone()), self.on(1, low.clone())])?;
        if d.int_or_splat(b).is_some_and(|it| !it.is_all_ones() && !it.is_one() && low.is_subset_of(&it)) {
            return self.becomes(wrapping.binary(op, a, self.at().all_ones(self.ty())));
        }
        self.offer(self.negated_shift_for_product(&low))?;
        let op = if op == Op::Ptradd { Op::Add } else { op };
        Ok(combine_bits(op, self.flags(), &left, &right).unwrap_or_else(|| self.unknown()))
    }

    /// The lowest bit that a product can have is that of the other factor. Bit 1 of a square is clear.
    fn low_bit_of_product(&self) -> Option<Value> {
        let (at, [a, b]) = (self.at(), self.operands());
        if let Some(place) = self.mask.exact_log2()
            && self.arg(1).int().is_some_and(|factor| factor.trailing_zeros() == place)
        {
            return Some(at.shift_by(Op::Shl, a, place));
        }
        (a == b && self.mask.active_bits() <= 2).then(|| at.and(a, at.int(self.ty(), 1)))
    }

    /// y + x * c => y - (x << n), where c is -2^n in the `low` bits. A difference becomes a sum.
    fn negated_shift_for_product(&self, low: &Int) -> Option<Value> {
        let (d, at, [a, b]) = (self.d, self.at(), self.operands());
        let (opposite, pairs) = match self.op() {
            _ if !d.legal.is_native_or_custom(Op::Shl, self.ty()) => return None,
            Op::Add => (Op::Sub, &[(a, b), (b, a)][..]),
            Op::Sub => (Op::Add, &[(b, a)][..]),
            _ => return None,
        };
        pairs.iter().find_map(|&(product, other)| {
            let [x, factor] = d.as_op(product, Op::Mul)?;
            let Data::Int(factor) = d.data(d.constant_or_splat(factor, Allow::Nothing)?) else { return None };
            let amount = (-(&factor | !low)).exact_log2()?;
            let pays = d.has_one_use(product) && factor.count_ones() > 1 && amount > 0;
            pays.then(|| at.binary(opposite, other, at.shift_by(Op::Shl, x, amount)))
        })
    }

    pub(super) fn extremum(&self) -> Walk {
        let (op, [a, b]) = (self.op(), self.operands());
        if self.least_sign_bits([0, 1]) >= self.top_bits_needed() {
            return self.becomes(self.at().binary(
                if matches!(op, Op::Smin | Op::Umax) { Op::Or } else { Op::And },
                a,
                b,
            ));
        }
        let first_wins = match op {
            Op::Smin => [Predicate::Sle, Predicate::Slt],
            Op::Smax => [Predicate::Sge, Predicate::Sgt],
            Op::Umin => [Predicate::Ule, Predicate::Ult],
            _ => [Predicate::Uge, Predicate::Ugt],
        };
        let (left, right) = (self.arg(0).bits(), self.arg(1).bits());
        let winner = first_wins.into_iter().find_map(|it| left.compare(it, &right));
        self.offer(winner.map(|is_first| if is_first { a } else { b }))?;
        Ok(combine_bits(op, Flags::empty(), &left, &right).unwrap_or_else(|| self.unknown()))
    }

    /// How many bits there are from the lowest demanded one up.
    pub(super) fn top_bits_needed(&self) -> u32 {
        self.width() - self.mask.trailing_zeros()
    }

    pub(super) fn sign_operation(&self) -> Walk {
        let (op, at, [a]) = (self.op(), self.at(), self.operands());
        if !self.mask.is_negative() {
            return self.becomes(a);
        }
        let magnitude = Int::max_signed(self.width());
        let known = self.on(0, if op == Op::Fcopysign { &self.mask & &magnitude } else { self.mask.clone() }).walk()?;
        let unsigned = known.map(|mask| mask & &magnitude);
        match op {
            Op::Fabs if known.is_non_negative() => self.becomes(a),
            Op::Fabs if known.is_negative() => self.becomes(at.like(self.value).unary(Op::Fneg, a)),
            Op::Fabs => Ok(unsigned.with_sign(false)),
            Op::Fneg if known.is_negative() || known.is_non_negative() => Ok(unsigned.with_sign(!known.is_negative())),
            Op::Fneg => Ok(known),
            _ => match self.on(1, Int::min_signed(self.arg(1).width())).walk()? {
                sign if sign.is_non_negative() => self.becomes(at.like(self.value).unary(Op::Fabs, a)),
                sign if sign.is_negative() => self.becomes(at.unary(Op::Fneg, self.d.at(a).unary(Op::Fabs, a))),
                _ => Ok(unsigned),
            },
        }
    }
}
