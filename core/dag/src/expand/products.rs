//! Wide products from narrow ones.

use crate::prelude::*;

impl At<'_> {
    /// Both halves of a product, if the target has an operation for the high one.
    pub(crate) fn native_wide_product(self, is_signed: bool, a: Value, b: Value) -> Option<[Value; 2]> {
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

impl At<'_> {
    /// Both halves of a product: natively, in the type of twice the width if `suits` it, or else, for a scalar, the long way.
    pub(super) fn product_by_any_means(
        self,
        is_signed: bool,
        a: Value,
        b: Value,
        shift: Op,
        suits: impl Fn(Ty) -> bool,
    ) -> Option<[Value; 2]> {
        let ty = self.d.ty(a);
        let wide = ty.with_element(Ty::int(2 * ty.scalar_bits()));
        if let Some(halves) = self.native_wide_product(is_signed, a, b) {
            return Some(halves);
        }
        if !suits(wide) {
            return (!ty.is_vector()).then(|| self.long_product(is_signed, a, b));
        }
        let extension = if is_signed { Extension::Sign } else { Extension::Zero };
        let product = self.mul(self.extend(extension, wide, a), self.extend(extension, wide, b));
        Some([self.truncate(ty, product), self.truncate(ty, self.shift_by(shift, product, ty.scalar_bits()))])
    }

    /// The integer that has these halves. `top` extends the high one.
    fn joined(self, [low, high]: [Value; 2], top: Extension) -> Value {
        let bits = self.d.ty(low).width();
        let (low, high) =
            (self.extend(Extension::Zero, Ty::int(2 * bits), low), self.extend(top, Ty::int(2 * bits), high));
        self.or(low, self.shift_by(Op::Shl, high, bits))
    }

    fn low_half(self, value: Value) -> Value {
        self.truncate(Ty::int(self.d.ty(value).width() / 2), value)
    }

    fn shifted_by_half(self, value: Value) -> Value {
        self.shift_by(Op::Srl, value, self.d.ty(value).width() / 2)
    }
}

impl Dag {
    fn are_high_halves_zero(&self, values: [Value; 2]) -> bool {
        values.into_iter().all(|it| self.known_bits(it).zero.leading_ones() >= self.ty(it).width() / 2)
    }

    /// A `mul` of scalars from products of their halves.
    pub(crate) fn expand_product(&self, node: Node) -> Option<Value> {
        let (at, ty, factors) = (self.at(node), self.ty(node), self.first_args(node));
        need!(!ty.is_vector());
        let [a0, b0] = factors.map(|it| at.low_half(it));
        let halves = if self.are_high_halves_zero(factors) {
            at.native_wide_product(false, a0, b0)?
        } else if factors.into_iter().all(|it| self.significant_bits(it) <= ty.width() / 2) {
            at.native_wide_product(true, a0, b0)?
        } else {
            let [a1, b1] = factors.map(|it| at.low_half(at.shifted_by_half(it)));
            let [low, high] = at.native_wide_product(false, a0, b0)?;
            let crosswise = [at.mul(a0, b1), at.mul(a1, b0)];
            [low, crosswise.into_iter().fold(high, |sum, term| at.add(sum, term))]
        };
        Some(at.joined(halves, Extension::Any))
    }

    /// `smul_lohi` and `umul_lohi`.
    pub(crate) fn expand_wide_product(&self, node: Node) -> [Value; 2] {
        let (at, op, [a, b]) = (self.at(node), self.op(node), self.first_args(node));
        let high = if op == Op::SmulLohi { Op::Mulhs } else { Op::Mulhu };
        if self.legal.is_native_or_custom(high, self.ty(node)) {
            return [at.mul(a, b), at.binary(high, a, b)];
        }
        self.quarters_of_product(node).map(|halves| at.joined(halves, Extension::Any))
    }

    /// Long multiplication in two digits. A negative factor counts as unsigned at first, and is made up for at the end.
    fn quarters_of_product(&self, node: Node) -> [[Value; 2]; 2] {
        let (at, op, ty, factors) = (self.at(node), self.op(node), self.ty(node), self.first_args(node));
        let [a0, b0] = factors.map(|it| at.low_half(it));
        let half = self.ty(a0);
        let times = |op, a, b| {
            let product = at.multi(op, [half, half], [a, b]);
            [product, product.result(1)]
        };
        if self.are_high_halves_zero(factors) {
            return [times(Op::UmulLohi, a0, b0), [at.zero(half); 2]];
        }
        let (widen, join) = (|it| at.extend(Extension::Zero, ty, it), |halves| at.joined(halves, Extension::Zero));
        let [a1, b1] = factors.map(|it| at.low_half(at.shifted_by_half(it)));
        let [first, carried] = times(Op::UmulLohi, a0, b0);
        let middle = at.add(widen(carried), join(times(Op::UmulLohi, a0, b1)));
        let (crosswise, zero) = (times(Op::UmulLohi, a1, b0), at.zero(half));
        let middle = at.multi(Op::Addc, [ty, Ty::GLUE], [middle, join(crosswise)]);
        let (second, carried, [low, high]) = (at.low_half(middle), at.shifted_by_half(middle), times(op, a1, b1));
        let mut top =
            at.add(carried, join([low, at.multi(Op::Adde, [half, Ty::GLUE], [high, zero, middle.result(1)])]));
        if op == Op::SmulLohi {
            for (sign, other) in [(a1, b0), (b1, a0)] {
                top = at.select_cc(sign, zero, at.sub(top, widen(other)), top, Cond::Lt);
            }
        }
        [[first, second], [at.low_half(top), at.low_half(at.shifted_by_half(top))]]
    }
}
