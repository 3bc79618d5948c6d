//! Identities of arithmetic, selects and comparisons, and what an undefined operand does to them.

use std::cmp::Ordering;

use crate::prelude::*;

impl At<'_> {
    /// A constant right operand that decides the result, and arithmetic on single bits as logic.
    pub(super) fn fold_identity(self, op: Op, ty: Ty, a: Value, b: Value) -> Option<Value> {
        let is_bit = ty.element() == Ty::I1;
        if op.is_shift()
            && let Some(simpler) = self.simplify_shift(a, b)
        {
            return Some(simpler);
        }
        let constant = self.d.int_or_splat_with(b, Allow::Truncation);
        let by_zero = constant.as_ref().is_some_and(Int::is_zero);
        match op {
            Op::Mul | Op::Smax | Op::Umin if is_bit => Some(self.and(a, b)),
            Op::And | Op::Mul if by_zero => Some(b),
            Op::And if constant.is_some_and(|it| it.is_all_ones()) => Some(a),
            Op::Or | Op::Xor | Op::Add | Op::Ptradd | Op::Sub if by_zero => Some(a),
            Op::Rotl | Op::Rotr | Op::Sshlsat | Op::Ushlsat if by_zero || ty == Ty::I1 => Some(a),
            Op::Add | Op::Sub | Op::Abds | Op::Abdu if is_bit => Some(self.xor(a, b)),
            Op::Saddsat | Op::Uaddsat | Op::Smin | Op::Umax if is_bit => Some(self.or(a, b)),
            Op::Ssubsat | Op::Usubsat if is_bit => Some(self.and(a, self.not(b))),
            _ => None,
        }
    }

    /// Poison spreads. `undef` is taken for the number that leaves the least to work out.
    pub(super) fn fold_undefined_operand(self, op: Op, ty: Ty, a: Value, b: Value) -> Option<Value> {
        let d = self.d;
        if !d.is_undef(a) && !d.is_undef(b) {
            return None;
        }
        let bits = ty.scalar_bits();
        let divides = matches!(op, Op::Udiv | Op::Sdiv | Op::Urem | Op::Srem);
        // The result that `undef` can force, where it cannot give every one.
        let forced = match op {
            Op::Xor | Op::Add | Op::Ptradd | Op::Sub => None,
            Op::Mul | Op::And | Op::Umin | Op::Ssubsat | Op::Usubsat | Op::SignExtendInreg => Some(Int::zero(bits)),
            _ if divides => Some(Int::zero(bits)),
            Op::Or | Op::Saddsat | Op::Uaddsat | Op::Umax => Some(Int::all_ones(bits)),
            Op::Smax => Some(Int::max_signed(bits)),
            Op::Smin => Some(Int::min_signed(bits)),
            _ => return None,
        };
        Some(match (d.op(a), d.op(b), forced) {
            (_, Op::Poison, _) => b,
            (Op::Poison, ..) => a,
            (_, Op::Undef, _) if divides => self.poison(ty),
            (Op::Undef, Op::Undef, _) if op == Op::Xor => self.zero(ty),
            (Op::Undef, Op::Undef, _) | (_, Op::Undef, None) => b,
            (_, _, None) => a,
            (_, _, Some(forced)) => self.constant(ty, &forced),
        })
    }

    /// The sum or difference, and whether it overflows.
    pub(super) fn fold_overflow(self, op: Op, flag: Ty, [a, b]: [Value; 2]) -> Option<[Value; 2]> {
        if self.d.is_zero_or_splat(b) {
            return Some([a, self.zero(flag)]);
        }
        if self.d.ty(a).element() != Ty::I1 || flag.element() != Ty::I1 {
            return None;
        }
        let [a, b] = [a, b].map(|it| self.freeze(it));
        let carries = if matches!(op, Op::Uaddo | Op::Saddo) { a } else { self.not(a) };
        Some([self.xor(a, b), self.and(carries, b)])
    }

    /// What any select of these operands is, if it needs no choice.
    pub fn simplify_select(self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        let d = self.d;
        let alone = |arm: Value| if d.is_never_poison(arm) { arm } else { self.freeze(arm) };
        match d.as_bool(condition) {
            _ if d.is_undef(condition) => Some(if d.is_any_constant(yes) { yes } else { no }),
            _ if d.is_undef(yes) => Some(alone(no)),
            _ if d.is_undef(no) => Some(alone(yes)),
            Some(holds) => Some(if holds { yes } else { no }),
            None => (yes == no).then_some(yes),
        }
    }

    /// What any shift of these operands is, if its direction does not matter.
    pub(crate) fn simplify_shift(self, value: Value, amount: Value) -> Option<Value> {
        let (d, ty) = (self.d, self.d.ty(value));
        let is_too_far = |amount: Option<&Int>| amount.is_none_or(|it| it.limited(u32::MAX) >= ty.scalar_bits());
        if d.is_undef(value) {
            Some(d.at(value).zero(ty))
        } else if d.is_undef(amount) {
            Some(self.undef(ty))
        } else if d.is_zero_or_splat(value) || d.is_zero_or_splat(amount) {
            Some(value)
        } else if d.all_lanes_with(amount, Allow::Undefs, is_too_far) {
            Some(self.undef(ty))
        } else {
            (ty.element() == Ty::I1).then_some(value)
        }
    }

    /// Identities of `fadd`, `fsub`, `fmul`, `fdiv` and `frem`, under the flags that this has.
    pub(crate) fn simplify_float_binary(self, op: Op, a: Value, b: Value) -> Option<Value> {
        let (d, flags) = (self.d, self.flags());
        let may_be = |is: fn(Float) -> bool| {
            [a, b].into_iter().any(|it| d.is_undef(it) || d.float_or_splat_with(it, Allow::Undefs).is_some_and(is))
        };
        if flags.contains(Flags::NO_NANS) && may_be(Float::is_nan)
            || flags.contains(Flags::NO_INFS) && may_be(Float::is_infinite)
        {
            return Some(self.undef(d.ty(a)));
        }
        let number = d.float_or_splat_with(b, Allow::Undefs)?;
        match op {
            Op::Fadd if number.is(-0.0) => Some(a),
            Op::Fsub if number.is(0.0) => Some(a),
            Op::Fmul | Op::Fdiv if number.is(1.0) => Some(a),
            Op::Fmul if number.is_zero() && flags.contains(Flags::NO_NANS | Flags::NO_SIGNED_ZEROS) => {
                Some(d.at(b).float(d.ty(b), 0.0))
            }
            _ => None,
        }
    }

    /// A comparison whose result is known, or with a floating-point constant moved to the right.
    pub(crate) fn fold_setcc(self, ty: Ty, a: Value, b: Value, cond: Cond) -> Option<Value> {
        let d = self.d;
        let undefs = [a, b].into_iter().filter(|&it| d.is_undef(it)).count();
        // `None` if either result will do.
        let result = match cond {
            Cond::False | Cond::False2 => Some(false),
            Cond::True | Cond::True2 => Some(true),
            _ if d.ty(a).holds_ints() => match undefs {
                2 => None,
                1 if cond.is_equality() => None,
                _ if undefs == 1 || a == b => Some(cond.is_true_when_equal()),
                _ => Some(cond.holds_for(&d.int(a)?, &d.int(b)?)),
            },
            _ => match (d.float(a), d.float(b)) {
                (Some(a), Some(b)) => a.compare(b).map(|order| cond.holds_when(order)).or(cond.on_nan()),
                (Some(_), None) if undefs == 0 => return Some(self.unflagged().setcc(ty, b, a, cond.swapped())),
                (_, b) if undefs > 0 || b.is_some_and(Float::is_nan) => cond.on_nan(),
                _ => return None,
            },
        };
        Some(match result {
            None if ty.element() == Ty::I1 => self.undef(ty),
            result => self.int(ty, result.unwrap_or(false)),
        })
    }

    /// The constant that leaves the other operand as it is, under the flags that this has.
    pub fn neutral(self, op: Op, ty: Ty) -> Option<Value> {
        match ty.float_kind() {
            Some(kind) => Some(self.float_constant(ty, super::numbers::neutral_float(op, kind, self.flags())?)),
            None => Some(self.constant(ty, &super::numbers::neutral_int(op, ty.scalar_bits())?)),
        }
    }
}

impl Cond {
    pub(crate) fn holds_when(self, order: Ordering) -> bool {
        match order {
            Ordering::Less => self.is_true_when_less(),
            Ordering::Equal => self.is_true_when_equal(),
            Ordering::Greater => self.is_true_when_greater(),
        }
    }

    pub fn holds_for(self, a: &Int, b: &Int) -> bool {
        self.holds_when(if self.is_signed() { a.scmp(b) } else { a.ucmp(b) })
    }
}
