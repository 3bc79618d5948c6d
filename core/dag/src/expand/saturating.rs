//! Arithmetic that stops at the ends of its range.

use crate::prelude::*;

impl Dag {
    /// `saddsat`, `uaddsat`, `ssubsat` and `usubsat`.
    pub(crate) fn expand_saturating_sum(&self, node: Node) -> Value {
        let (at, op, ty, [a, b]) = (self.at(node), self.op(node), self.ty(node), self.first_args(node));
        let checked = match op {
            Op::Usubsat if self.legal.is_native(Op::Umax, ty) => return at.sub(at.binary(Op::Umax, a, b), b),
            Op::Usubsat if self.is_one_or_splat(b) => {
                let a = at.freeze(a);
                let step = at.resize(Extension::Zero, ty, at.compare(a, at.zero(ty), Cond::Ne));
                return at.sub(a, at.and(step, at.int(ty, 1)));
            }
            Op::Uaddsat if self.legal.is_native(Op::Umin, ty) => return at.add(at.binary(Op::Umin, a, at.not(b)), b),
            _ if self.lacks_vselect(ty) => return self.unroll(node),
            Op::Saddsat => Op::Saddo,
            Op::Uaddsat => Op::Uaddo,
            Op::Ssubsat => Op::Ssubo,
            _ => Op::Usubo,
        };
        let result = at.multi(checked, [ty, ty.as_conditions()], [a, b]);
        let limit = match (op, at.zero(ty), at.all_ones(ty)) {
            (Op::Usubsat, zero, _) => zero,
            (Op::Uaddsat, _, all_ones) => all_ones,
            _ => self.signed_limit(node, result),
        };
        at.select(result.result(1), limit, result)
    }

    /// The end at which a signed sum or difference stops, given its wrapped result.
    fn signed_limit(&self, node: Node, wrapped: Value) -> Value {
        let (at, ty) = (self.at(node), self.ty(node));
        let bits = ty.scalar_bits();
        let [a, b] = self.first_args(node).map(|it| self.known_bits(it));
        let (raising, lowering) = if self.op(node) == Op::Saddsat { (&b.zero, &b.one) } else { (&b.one, &b.zero) };
        if a.zero.is_negative() || raising.is_negative() {
            return at.constant(ty, &Int::max_signed(bits));
        }
        let least = at.constant(ty, &Int::min_signed(bits));
        if a.one.is_negative() || lowering.is_negative() {
            return least;
        }
        at.xor(at.sra(wrapped, at.int(ty, bits - 1)), least)
    }

    /// `sshlsat` and `ushlsat`: the shift has overflowed if shifting back gives something else.
    pub(crate) fn expand_saturating_shift(&self, node: Node) -> Value {
        let (at, ty, [value, amount]) = (self.at(node), self.ty(node), self.first_args(node));
        if self.lacks_vselect(ty) {
            return self.unroll(node);
        }
        let is_signed = self.op(node) == Op::Sshlsat;
        let shifted = at.shl(value, amount);
        let restored = at.binary(if is_signed { Op::Sra } else { Op::Srl }, shifted, amount);
        let limit = if is_signed {
            let [least, most] = [Int::min_signed, Int::max_signed].map(|end| at.constant(ty, &end(ty.scalar_bits())));
            at.select(at.compare(value, at.zero(ty), Cond::Lt), least, most)
        } else {
            at.all_ones(ty)
        };
        at.select(at.compare(value, restored, Cond::Ne), limit, shifted)
    }
}
