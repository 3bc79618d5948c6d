//! Wide products from narrow ones.

use crate::prelude::*;

impl At<'_> {
    /// Both halves of a product, if the target has an operation for the high one.
    pub fn native_wide_product(self, is_signed: bool, a: Value, b: Value) -> Option<[Value; 2]> {
        let ty = self.d.ty(a);
        let (both, high) = if is_signed { (Op::SmulLohi, Op::Mulhs) } else { (Op::UmulLohi, Op::Mulhu) };
        if self.d.legal.is_native_or_custom(both, ty) {
            let product = self.multi(both, [ty, ty], [a, b]);
            return Some([product, product.result(1)]);
        }
        self.d.legal.is_native_or_custom(high, ty).then(|| [self.mul(a, b), self.binary(high, a, b)])
    }

    /// Both halves of a product, by long multiplication in digits of half the width.
    pub fn long_product(self, is_signed: bool, a: Value, b: Value) -> [Value; 2] {
        let ty = self.d.ty(a);
        let digit = ty.width() / 2;
        let mask = self.constant(ty, &Int::low_ones(ty.width(), digit));
        let low = |value| self.and(value, mask);
        let high = |value| self.shift_by(if is_signed { Op::Sra } else { Op::Srl }, value, digit);
        let [a0, b0] = [a, b].map(low);
        let first = self.mul(a0, b0);
        let (first0, first1) = (low(first), self.shift_by(Op::Srl, first, digit));
        let [a1, b1] = [a, b].map(high);
        let second = self.add(self.mul(a1, b0), first1);
        let (second0, second1) = (low(second), high(second));
        let third = self.add(self.mul(a0, b1), second0);
        let third1 = high(third);
        [self.add(first0, self.shift_by(Op::Shl, third, digit)), self.add(self.mul(a1, b1), self.add(second1, third1))]
    }
}
