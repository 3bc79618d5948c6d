//! Counting bits and moving them about, with shifts and masks.

use crate::prelude::*;

impl At<'_> {
    /// Fills all but the low `bits` of each lane with the highest of those.
    pub(crate) fn sign_extend_by_shifts(self, value: Value, bits: u32) -> Value {
        let ty = self.d.ty(value);
        let amount = self.shift_amount(ty, ty.scalar_bits() - bits);
        self.sra(self.shl(value, amount), amount)
    }

    fn repeated_byte(self, ty: Ty, byte: u8) -> Value {
        self.int(ty, u64::from_le_bytes([byte; 8]))
    }
}

impl Dag {
    /// A scalar has them all.
    fn has_on_lanes(&self, ty: Ty, ops: &[Op]) -> bool {
        !ty.is_vector() || ops.iter().all(|&op| !self.legal.is_expanded(op, ty))
    }

    fn can_count_ones(&self, ty: Ty) -> bool {
        self.has_on_lanes(ty, &[Op::Add, Op::Sub, Op::Srl, Op::Mul, Op::And])
    }

    /// Sums of pairs, of nibbles and of bytes, and then a product that adds the bytes up.
    pub(crate) fn expand_count_of_ones(&self, node: Node) -> Option<Value> {
        let (at, ty, value) = (self.at(node), self.ty(node), self.arg(node, 0));
        need!(self.can_count_ones(ty));
        let [odd, pairs, nibbles] = [0x55, 0x33, 0x0f].map(|byte| at.repeated_byte(ty, byte));
        let down = |value, amount| at.shift_by(Op::Srl, value, amount);
        let sums = at.sub(value, at.and(down(value, 1), odd));
        let sums = at.add(at.and(sums, pairs), at.and(down(sums, 2), pairs));
        let sums = at.and(at.add(sums, down(sums, 4)), nibbles);
        Some(down(at.mul(sums, at.repeated_byte(ty, 1)), ty.scalar_bits() - 8))
    }

    /// Leading or trailing zeros are turned into the only ones, and those are counted.
    pub(crate) fn expand_count_of_zeros(&self, node: Node) -> Option<Value> {
        let (at, op, ty, value) = (self.at(node), self.op(node), self.ty(node), self.arg(node, 0));
        let total = if matches!(op, Op::Ctlz | Op::CtlzZeroUndef) { Op::Ctlz } else { Op::Cttz };
        if op != total && self.legal.is_native_or_custom(total, ty) {
            return Some(at.unary(total, value));
        }
        need!(self.can_count_ones(ty) && self.has_on_lanes(ty, &[Op::Or, Op::Xor]));
        let ones = if total == Op::Ctlz {
            let steps = 0..ty.scalar_bits().ilog2();
            at.not(steps.fold(value, |value, step| at.or(value, at.shift_by(Op::Srl, value, 1 << step))))
        } else {
            at.and(at.not(value), at.sub(value, at.int(ty, 1)))
        };
        Some(at.unary(Op::Ctpop, ones))
    }

    /// Swaps bytes, then nibbles, pairs and single bits.
    pub(crate) fn expand_bit_reversal(&self, node: Node) -> Value {
        let (at, ty, value) = (self.at(node), self.ty(node), self.arg(node, 0));
        if ty == Ty::I1 {
            return value;
        }
        [(4, 0x0f), (2, 0x33), (1, 0x55)].into_iter().fold(at.unary(Op::Bswap, value), |value, (amount, byte)| {
            let down = at.and(at.shift_by(Op::Srl, value, amount), at.repeated_byte(ty, byte));
            at.or(down, at.shift_by(Op::Shl, at.and(value, at.repeated_byte(ty, byte)), amount))
        })
    }

    /// A shift the other way if there is one, or else two plain shifts. No amount may reach the width, so one step goes first
    /// unless the amount cannot be 0.
    pub(crate) fn expand_funnel_shift(&self, node: Node) -> Option<Value> {
        let (at, ty, [high, low, amount]) = (self.at(node), self.ty(node), self.first_args(node));
        need!(self.has_on_lanes(ty, &[Op::Shl, Op::Srl, Op::Sub, Op::Or]));
        let (bits, is_left) = (ty.scalar_bits(), self.op(node) == Op::Fshl);
        let number = |number: u32| at.int(self.ty(amount), number);
        let is_not_zero = |lane: Option<&Int>| lane.is_none_or(|it| crate::fold::modulo(it, bits) != 0);
        let moves = self.all_lanes_with(amount, Allow::Both, is_not_zero);
        if is_left && self.legal.is_native_or_custom(Op::Fshr, ty) {
            if moves {
                return Some(at.node(Op::Fshr, ty, [high, low, at.negate(amount)]));
            }
            let low = at.node(Op::Fshr, ty, [high, low, number(1)]);
            return Some(at.node(Op::Fshr, ty, [at.srl(high, number(1)), low, at.not(amount)]));
        }
        if moves {
            let ahead = at.binary(Op::Urem, amount, number(bits));
            let back = at.sub(number(bits), ahead);
            let [left, right] = if is_left { [ahead, back] } else { [back, ahead] };
            return Some(at.or(at.shl(high, left), at.srl(low, right)));
        }
        let mask = number(bits - 1);
        let (ahead, back, one) = (at.and(amount, mask), at.and(at.not(amount), mask), number(1));
        Some(if is_left {
            at.or(at.shl(high, ahead), at.srl(at.srl(low, one), back))
        } else {
            at.or(at.shl(at.shl(high, one), back), at.srl(low, ahead))
        })
    }

    /// `clmul`, and the two that give its higher bits.
    pub(crate) fn expand_carryless_product(&self, node: Node) -> Value {
        let (at, op, ty, [a, b]) = (self.at(node), self.op(node), self.ty(node), self.first_args(node));
        let bits = ty.scalar_bits();
        if op == Op::Clmul {
            let term = |bit| at.mul(a, at.and(b, at.constant(ty, &Int::one_bit(bits, bit))));
            return (0..bits).fold(at.zero(ty), |sum, bit| at.xor(sum, term(bit)));
        }
        let wide = ty.with_element(Ty::int(2 * bits));
        if [Op::ZeroExtend, Op::Srl].into_iter().all(|op| self.legal.is_native_or_custom(op, wide)) {
            let [a, b] = [a, b].map(|it| at.extend(Extension::Zero, wide, it));
            return at
                .truncate(ty, at.shift_by(Op::Srl, at.binary(Op::Clmul, a, b), bits - u32::from(op == Op::Clmulr)));
        }
        let reverse = |value| at.unary(Op::Bitreverse, value);
        let product = reverse(at.binary(Op::Clmul, reverse(a), reverse(b)));
        if op == Op::Clmulh { at.shift_by(Op::Srl, product, 1) } else { product }
    }
}
