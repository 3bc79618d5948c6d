//! Choices that follow from their own comparison, and so need no select.

use super::Choice;
use crate::prelude::*;

impl Choice {
    /// `is_extension` says that it stands for an extended comparison, which must not come back as one.
    pub(in crate::combine) fn simplify(self, c: &Combiner, at: At, is_extension: bool) -> Option<Value> {
        let d = c.d;
        if self.yes == self.no {
            return Some(self.yes);
        }
        if let Some(folded) = at.fold_setcc(d.ty(self.a).as_conditions(), self.a, self.b, self.cond) {
            c.revisit(folded);
            if let Some(outcome) = d.int(folded) {
                return Some(if outcome.is_zero() { self.no } else { self.yes });
            }
        }
        self.mask_by_sign(c, at)
            .or_else(|| self.mask_by_bit(at))
            .or_else(|| self.count_of_zero(c, at))
            .or_else(|| self.constant_by_sign(at, is_extension))
            .or_else(|| self.absolute_difference(c, at))
    }

    /// x < 0 ? y : 0 => (x >> 31) & y
    fn mask_by_sign(self, c: &Combiner, at: At) -> Option<Value> {
        let (d, Choice { a, b, cond, yes, no }) = (c.d, self);
        let (given, ty) = (d.ty(a), d.ty(yes));
        if cond != Cond::Lt || !d.is_zero(no) || given.bits() < ty.bits() || !(d.is_zero(b) || d.is_one(b) && a == yes)
        {
            return None;
        }
        let mut mask = match d.int(yes).and_then(|number| number.exact_log2()) {
            Some(bit) => at.shift_by(Op::Srl, a, given.width() - 1 - bit),
            None => at.shift_by(Op::Sra, a, given.width() - 1),
        };
        c.revisit(mask);
        mask = at.truncate(ty, mask);
        c.revisit(mask);
        Some(at.and(mask, yes))
    }

    /// x & bit == 0 ? 0 : y => (that bit in every place) & y
    fn mask_by_bit(self, at: At) -> Option<Value> {
        let (d, Choice { a, b, cond, yes, no }) = (at.d, self);
        let [x, bit] = d
            .as_op(a, Op::And)
            .filter(|_| cond == Cond::Eq && d.ty(a) == d.ty(yes) && d.is_zero(b) && d.is_zero(yes))?;
        let (bit, top) = (d.int(bit)?.exact_log2()?, d.ty(a).width() - 1);
        Some(at.and(d.at(a).shift_by(Op::Sra, d.at(a).shift_by(Op::Shl, x, top - bit), top), no))
    }

    /// x == 0 ? 32 : ctlz x => ctlz x
    fn count_of_zero(self, c: &Combiner, at: At) -> Option<Value> {
        let (d, Choice { a, b, cond, yes, no }) = (c.d, if self.cond == Cond::Ne { self.inverted() } else { self });
        let op = match d.op(no) {
            Op::Cttz | Op::CttzZeroUndef => Op::Cttz,
            Op::Ctlz | Op::CtlzZeroUndef => Op::Ctlz,
            _ => return None,
        };
        (cond == Cond::Eq
            && d.is_zero(b)
            && d.u64(yes) == Some(d.ty(no).bits())
            && d.arg(no, 0) == a
            && c.allows(op, d.ty(no)))
        .then(|| at.unary(op, a))
    }

    /// x < 0 ? ~k : k => (x >> 31) ^ k, and x > -1 ? 1 : -1 => (x >> 31) | 1
    fn constant_by_sign(self, at: At, is_extension: bool) -> Option<Value> {
        let (d, ty) = (at.d, at.d.ty(self.yes));
        let (negative, other) = match self.cond {
            Cond::Lt if d.is_zero(self.b) => (self.yes, self.no),
            Cond::Gt if d.is_all_ones(self.b) => (self.no, self.yes),
            _ => return None,
        };
        let op = match (d.int(negative)?, d.int(other)?) {
            (negative, other) if !is_extension && negative == !&other => Op::Xor,
            (negative, other) if self.cond == Cond::Gt && negative.is_all_ones() && other.is_one() => Op::Or,
            _ => return None,
        };
        let signs = at.shift_by(Op::Sra, self.a, d.ty(self.a).scalar_bits() - 1);
        Some(at.binary(op, at.resize(Extension::Sign, ty, signs), other))
    }

    /// a > b ? a - b : b - a => abd a, b
    pub(super) fn absolute_difference(self, c: &Combiner, at: At) -> Option<Value> {
        let (d, Choice { a, b, cond, yes, no }) = (c.d, self);
        let op = if cond.is_signed() { Op::Abds } else { Op::Abdu };
        let is_negation = |x: Value, y: Value| {
            d.as_op(x, Op::Sub).is_some_and(|[zero, other]| other == y && d.is_zero_or_splat(zero))
                || d.all_lane_pairs(x, y, |x, y| *x == -y)
        };
        let is_difference = |value: Value, x: Value, y: Value| match d.op(value) {
            Op::Sub => d.first_args(value) == [x, y],
            Op::Add => [(0, 1), (1, 0)].iter().any(|&(i, j)| d.arg(value, i) == x && is_negation(d.arg(value, j), y)),
            _ => false,
        };
        let (larger, smaller) = if cond.is_true_when_greater() { (a, b) } else { (b, a) };
        let is_order = cond.is_signed() || cond.is_unsigned();
        (is_order && c.allows(op, d.ty(a)) && is_difference(yes, larger, smaller) && is_difference(no, smaller, larger))
            .then(|| at.binary(op, a, b))
    }

    /// x < k ? x : x - k => umin x, x - k
    pub(super) fn wrapping_minimum(self, at: At) -> Option<Value> {
        let (d, Choice { a, b, cond, yes, no }) = (at.d, self);
        let (bound, ty) = (d.int_or_splat(b)?, d.ty(yes));
        let (kept, sum, addend) = match cond {
            Cond::Ugt => (no, yes, !bound),
            Cond::Ult => (yes, no, -bound),
            _ => return None,
        };
        let (TypeAction::Legal | TypeAction::PromoteInteger, held) = d.legal.conversion(ty) else { return None };
        let [x, k] = d.as_op(sum, Op::Add)?;
        if kept != a || x != a || d.int_or_splat(k)? != addend || !d.legal.is_native_or_custom(Op::Umin, held) {
            return None;
        }
        let sum = at.add(a, at.constant(ty, &addend));
        Some(if cond == Cond::Ugt { at.binary(Op::Umin, sum, a) } else { at.binary(Op::Umin, a, sum) })
    }

    /// a < b ? a : b => fminnum a, b, where neither NaNs nor the sign of zero matter. `tested` must be no NaNs.
    pub(super) fn float_extreme(self, c: &Combiner, node: Node, tested: [Value; 2]) -> Option<Value> {
        let (d, at, flags, Choice { a, b, yes, no, .. }) = (c.d, c.d.at(node), c.d.flags(node), self);
        let has_no_nans = || flags.contains(Flags::NO_NANS) || tested.iter().all(|&value| d.is_never_nan(value));
        if !d.has_one_use(d.arg(node, 0))
            || !d.ty(tested[0]).holds_floats()
            || !flags.contains(Flags::NO_SIGNED_ZEROS)
            || !has_no_nans()
        {
            return None;
        }
        if (yes, no) == (a, b) || (yes, no) == (b, a) {
            return self.extreme(at, yes == a);
        }
        // a < k ? -a : -k => -(fminnum a, k)
        let negated = d.hold(c.negated_at_no_cost(yes)?);
        (negated.value() == a && c.negated_at_no_cost(b) == Some(no))
            .then(|| self.extreme(at, true))?
            .map(|it| at.unary(Op::Fneg, it))
    }

    fn extreme(self, at: At, takes_first: bool) -> Option<Value> {
        let (d, cond, ty) = (at.d, self.cond, at.d.ty(self.a));
        if cond.is_true_when_less() == cond.is_true_when_greater() {
            return None;
        }
        let (ieee, plain) = if cond.is_true_when_less() == takes_first {
            (Op::FminnumIeee, Op::Fminnum)
        } else {
            (Op::FmaxnumIeee, Op::Fmaxnum)
        };
        let (op, _) =
            [(ieee, ty), (plain, d.next_type(ty))].into_iter().find(|&(op, ty)| d.legal.is_native_or_custom(op, ty))?;
        Some(at.binary(op, self.a, self.b))
    }
}
