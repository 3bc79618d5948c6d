//! Rotations, absolute values, averages and three-way comparisons.

use ir_analysis::values::Overflow;

use crate::prelude::*;

impl Dag {
    /// A rotation the other way if there is one, or else two shifts.
    pub(crate) fn expand_rotation(&self, node: Node) -> Value {
        let (at, op, ty, [value, amount]) = (self.at(node), self.op(node), self.ty(node), self.first_args(node));
        let (bits, amount_ty) = (ty.scalar_bits(), self.ty(amount));
        let (reverse, ahead, back) =
            if op == Op::Rotl { (Op::Rotr, Op::Shl, Op::Srl) } else { (Op::Rotl, Op::Srl, Op::Shl) };
        let zero = at.zero(amount_ty);
        let has = |op| self.legal.is_native_or_custom(op, ty);
        if !has(op) && has(reverse) && bits.is_power_of_two() {
            return at.binary(reverse, value, at.sub(zero, amount));
        }
        let last = at.int(amount_ty, bits - 1);
        if bits.is_power_of_two() {
            let negated = at.sub(zero, amount);
            return at.or(at.binary(ahead, value, at.and(amount, last)), at.binary(back, value, at.and(negated, last)));
        }
        let amount = at.binary(Op::Urem, amount, at.int(amount_ty, bits));
        let kept = at.binary(ahead, value, amount);
        let rest = at.sub(last, amount);
        at.or(kept, at.binary(back, at.binary(back, value, at.int(amount_ty, 1)), rest))
    }

    /// `None` for a vector that lacks the operations.
    pub(crate) fn expand_abs(&self, node: Node) -> Option<Value> {
        let (at, ty, legal) = (self.at(node), self.ty(node), self.legal);
        let pick = [Op::Smax, Op::Umin].into_iter().find(|&op| legal.is_native(op, ty));
        if let Some(pick) = pick.filter(|_| legal.is_native(Op::Sub, ty)) {
            let zero = at.zero(ty);
            let value = at.freeze(self.arg(node, 0));
            return Some(at.binary(pick, value, at.sub(zero, value)));
        }
        let has = |op| legal.is_native_or_custom(op, ty);
        if ty.is_vector()
            && !(has(Op::Sra) && has(Op::Add) && (has(Op::Xor) || legal.is_native_or_promoted(Op::Xor, ty)))
        {
            return None;
        }
        let value = at.freeze(self.arg(node, 0));
        let sign = at.shift_by(Op::Sra, value, ty.scalar_bits() - 1);
        Some(at.sub(at.xor(value, sign), sign))
    }

    /// `abds` and `abdu`.
    pub(crate) fn expand_distance(&self, node: Node) -> Value {
        let (at, ty, [a, b]) = (self.at(node), self.ty(node), self.first_args(node));
        let is_signed = self.op(node) == Op::Abds;
        let frozen = || [a, b].map(|it| at.freeze(it));
        let [max, min] = if is_signed { [Op::Smax, Op::Smin] } else { [Op::Umax, Op::Umin] };
        if self.legal.is_native(max, ty) && self.legal.is_native(min, ty) {
            let [a, b] = frozen();
            return at.sub(at.binary(max, a, b), at.binary(min, a, b));
        }
        if !is_signed && self.legal.is_native(Op::Usubsat, ty) {
            let [a, b] = frozen();
            return at.or(at.binary(Op::Usubsat, a, b), at.binary(Op::Usubsat, b, a));
        }
        let as_signed = is_signed || self.is_sign_bit_zero(a) && self.is_sign_bit_zero(b);
        for (a, b) in [(a, b), (b, a)] {
            if self.overflow(Op::Sub, as_signed, a, b) == Overflow::Never {
                return at.unary(Op::Abs, at.sub(a, b));
            }
        }
        let [a, b] = frozen();
        let is_greater = at.compare(a, b, if is_signed { Cond::Gt } else { Cond::Ugt });
        if !is_signed && !ty.is_vector() && !self.legal.is_legal(ty) {
            let difference = at.multi(Op::Usubo, [ty, Ty::I1], [a, b]);
            let borrow = at.extend(Extension::Sign, ty, difference.result(1));
            return at.sub(at.xor(difference, borrow), borrow);
        }
        if self.lacks_vselect(ty) {
            return self.unroll(node);
        }
        at.select(is_greater, at.sub(a, b), at.sub(b, a))
    }

    pub(super) fn lacks_vselect(&self, ty: Ty) -> bool {
        ty.is_vector() && !self.legal.is_native_or_custom(Op::Vselect, ty)
    }

    /// The four averages, whose sum must not overflow.
    pub(crate) fn expand_average(&self, node: Node) -> Value {
        let (at, op, ty, [a, b]) = (self.at(node), self.op(node), self.ty(node), self.first_args(node));
        let rounds_down = matches!(op, Op::Avgfloors | Op::Avgflooru);
        let is_signed = matches!(op, Op::Avgfloors | Op::Avgceils);
        let (shift, extension) = if is_signed { (Op::Sra, Extension::Sign) } else { (Op::Srl, Extension::Zero) };
        let halved_sum = |shift, a, b| {
            let sum = at.add(a, b);
            at.shift_by(shift, if rounds_down { sum } else { at.add(sum, at.int(self.ty(a), 1)) }, 1)
        };
        let has_room = |it| if is_signed { self.sign_bits(it) > 1 } else { self.is_sign_bit_zero(it) };
        if has_room(a) && has_room(b) {
            return halved_sum(shift, a, b);
        }
        let wide = Ty::int(ty.scalar_bits() * 2);
        if !ty.is_vector() && self.legal.is_legal(wide) && self.is_truncation_free(wide, ty) {
            return at.truncate(ty, halved_sum(Op::Srl, at.extend(extension, wide, a), at.extend(extension, wide, b)));
        }
        if op == Op::Avgflooru && !ty.is_vector() && !self.legal.is_legal(ty) {
            let sum = at.multi(Op::Uaddo, [ty, Ty::I1], [b, a]);
            let low = at.shift_by(Op::Srl, sum, 1);
            return at.or(low, at.shift_by(Op::Shl, at.extend(Extension::Any, ty, sum.result(1)), ty.width() - 1));
        }
        let [a, b] = [a, b].map(|it| at.freeze(it));
        let (common, join) = if rounds_down { (Op::And, Op::Add) } else { (Op::Or, Op::Sub) };
        at.binary(join, at.binary(common, a, b), at.shift_by(shift, at.xor(a, b), 1))
    }

    /// `scmp` and `ucmp`.
    pub(crate) fn expand_three_way(&self, node: Node) -> Value {
        let (at, ty, [a, b]) = (self.at(node), self.ty(node), self.first_args(node));
        let conds = if self.op(node) == Op::Scmp { [Cond::Lt, Cond::Gt] } else { [Cond::Ult, Cond::Ugt] };
        let [is_less, is_greater] = conds.map(|cond| at.compare(a, b, cond));
        let rest = at.select(is_greater, at.int(ty, 1), at.zero(ty));
        at.select(is_less, at.all_ones(ty), rest)
    }
}
