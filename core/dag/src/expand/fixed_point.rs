//! Products and quotients of numbers that have `scale` bits after the point.

use crate::prelude::*;

impl Dag {
    /// The middle bits of the wide product. `None` for a vector that lacks the operations.
    pub(crate) fn expand_fixed_product(&self, node: Node) -> Option<Value> {
        let (at, op, ty, [a, b, scale]) = (self.at(node), self.op(node), self.ty(node), self.first_args(node));
        let (bits, is_signed) = (ty.scalar_bits(), matches!(op, Op::Smulfix | Op::Smulfixsat));
        let (scale, saturates) = (self.int(scale)?.limited(bits), matches!(op, Op::Smulfixsat | Op::Umulfixsat));
        let checked = if is_signed { Op::Smulo } else { Op::Umulo };
        if scale == 0 && self.legal.is_native_or_custom(if saturates { checked } else { Op::Mul }, ty) {
            return Some(if saturates { at.saturating_product(checked, a, b) } else { at.mul(a, b) });
        }
        let multiplies = |wide| self.legal.is_native_or_custom(Op::Mul, wide);
        let [low, high] = at.product_by_any_means(is_signed, a, b, Op::Sra, multiplies)?;
        if scale == bits {
            return Some(high);
        }
        let product = at.node(Op::Fshr, ty, [high, low, at.shift_amount(ty, scale)]);
        if !saturates {
            return Some(product);
        }
        let low_ones = |count| at.constant(ty, &Int::low_ones(bits, count));
        if !is_signed {
            return Some(at.select_cc(high, low_ones(scale), low_ones(bits), product, Cond::Ugt));
        }
        let [least, most] = at.signed_ends(ty);
        if scale == 0 {
            let overflows = at.compare(high, at.shift_by(Op::Sra, low, bits - 1), Cond::Ne);
            return Some(at.select(overflows, at.select_cc(high, at.zero(ty), least, most, Cond::Lt), product));
        }
        let capped = at.select_cc(high, low_ones(scale - 1), most, product, Cond::Gt);
        Some(at.select_cc(high, at.constant(ty, &!Int::low_ones(bits, scale - 1)), least, capped, Cond::Lt))
    }
}

impl At<'_> {
    fn signed_ends(self, ty: Ty) -> [Value; 2] {
        [Int::min_signed, Int::max_signed].map(|end| self.constant(ty, &end(ty.scalar_bits())))
    }

    fn saturating_product(self, checked: Op, a: Value, b: Value) -> Value {
        let ty = self.d.ty(a);
        let product = self.multi(checked, [ty, ty.as_conditions()], [a, b]);
        let limit = if checked == Op::Smulo {
            let (zero, [least, most]) = (self.zero(ty), self.signed_ends(ty));
            self.select(self.compare(self.xor(a, b), zero, Cond::Lt), least, most)
        } else {
            self.all_ones(ty)
        };
        self.select(product.result(1), limit, product)
    }

    /// Rounds down, and does not saturate. `None` unless the operands have `scale` bits to spare between them.
    pub(crate) fn fixed_quotient(self, op: Op, a: Value, b: Value, scale: u32) -> Option<Value> {
        let (d, ty, is_signed) = (self.d, self.d.ty(a), matches!(op, Op::Sdivfix | Op::Sdivfixsat));
        let above = if is_signed { d.sign_bits(a) - 1 } else { d.known_bits(a).zero.leading_ones() };
        need!(above + d.known_bits(b).zero.trailing_ones() >= scale + u32::from(op == Op::Sdivfixsat));
        let shifted = |op, value, amount| if amount == 0 { value } else { self.shift_by(op, value, amount) };
        let a = shifted(Op::Shl, a, above.min(scale));
        let b = shifted(if is_signed { Op::Sra } else { Op::Srl }, b, scale.saturating_sub(above));
        if !is_signed {
            return Some(self.binary(Op::Udiv, a, b));
        }
        let [quotient, rest] = if d.legal.is_native_or_custom(Op::Sdivrem, ty) {
            let both = self.multi(Op::Sdivrem, [ty, ty], [a, b]);
            [both, both.result(1)]
        } else {
            [Op::Sdiv, Op::Srem].map(|op| self.binary(op, a, b))
        };
        let zero = self.zero(ty);
        let is_inexact = self.compare(rest, zero, Cond::Ne);
        let is_negative = self.xor(self.compare(a, zero, Cond::Lt), self.compare(b, zero, Cond::Lt));
        let lower = self.sub(quotient, self.int(ty, 1));
        Some(self.select(self.and(is_inexact, is_negative), lower, quotient))
    }
}
