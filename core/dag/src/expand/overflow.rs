//! Sums and products that also say whether they have overflowed. Each gives the result and that flag.

use crate::prelude::*;

impl Dag {
    /// `saddo`, `uaddo`, `ssubo` and `usubo`.
    pub(crate) fn expand_checked_sum(&self, node: Node) -> [Value; 2] {
        let (at, op, ty, [a, b]) = (self.at(node), self.op(node), self.ty(node), self.first_args(node));
        let adds = matches!(op, Op::Saddo | Op::Uaddo);
        let result = at.binary(if adds { Op::Add } else { Op::Sub }, a, b);
        let saturating = if adds { Op::Saddsat } else { Op::Ssubsat };
        let overflows = match op {
            Op::Uaddo if self.is_one(b) => at.compare(result, at.zero(ty), Cond::Eq),
            Op::Uaddo if self.is_all_ones(b) => at.compare(a, at.zero(ty), Cond::Ne),
            Op::Uaddo => at.compare(result, a, Cond::Ult),
            Op::Usubo => at.compare(result, a, Cond::Ugt),
            _ if self.legal.is_native(saturating, ty) => at.compare(result, at.binary(saturating, a, b), Cond::Ne),
            _ => {
                let (zero, has_fallen) = (at.zero(ty), at.compare(result, a, Cond::Lt));
                at.xor(at.compare(b, zero, if adds { Cond::Lt } else { Cond::Gt }), has_fallen)
            }
        };
        [result, at.resize(Extension::Zero, self.ty(node.result(1)), overflows)]
    }

    /// `uaddo_carry` and `usubo_carry`: either of the two steps may wrap.
    pub(crate) fn expand_sum_with_carry(&self, node: Node) -> [Value; 2] {
        let (at, ty, [a, b, carry]) = (self.at(node), self.ty(node), self.first_args(node));
        let (op, wraps) = if self.op(node) == Op::UaddoCarry { (Op::Add, Cond::Ult) } else { (Op::Sub, Cond::Ugt) };
        let first = at.binary(op, a, b);
        let (first_wraps, one) = (at.compare(first, a, wraps), at.int(ty, 1));
        let second = at.binary(op, first, at.and(at.resize(Extension::Zero, ty, carry), one));
        let at_edge = at.compare(if op == Op::Add { second } else { first }, at.zero(ty), Cond::Eq);
        let second_wraps = at.and(at_edge, at.resize(Extension::Zero, self.ty(at_edge), carry));
        [second, at.resize(Extension::Zero, self.ty(node.result(1)), at.or(first_wraps, second_wraps))]
    }

    /// `smulo` and `umulo`. `None` for a vector that lacks the operations.
    pub(crate) fn expand_checked_product(&self, node: Node) -> Option<[Value; 2]> {
        let (at, ty, [a, b]) = (self.at(node), self.ty(node), self.first_args(node));
        let (bits, is_signed) = (ty.scalar_bits(), self.op(node) == Op::Smulo);
        if let Some(power) = self.int_or_splat(b).and_then(|factor| factor.exact_log2()) {
            let product = at.shift_by(Op::Shl, a, power);
            let back = if is_signed && power != bits - 1 { Op::Sra } else { Op::Srl };
            return Some([product, at.compare(at.shift_by(back, product, power), a, Cond::Ne)]);
        }
        let high_half = if is_signed { Op::Mulhs } else { Op::Mulhu };
        let [low, high] = if self.legal.is_native_or_custom(high_half, ty) {
            [at.mul(a, b), at.binary(high_half, a, b)]
        } else {
            at.product_by_any_means(is_signed, a, b, Op::Srl, |wide| self.legal.is_legal(wide))?
        };
        let fill = if is_signed { at.shift_by(Op::Sra, low, bits - 1) } else { at.zero(ty) };
        Some([low, at.compare(high, fill, Cond::Ne)])
    }
}
