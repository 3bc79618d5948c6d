//! Differences.

use super::add::{mask_behind_bit, tested_low_bit};
use super::carries::as_carry;
use super::common::*;
use super::ranges::{as_min_max, opposite};

rewrites! { pub(super) SUB(c, d, node, at, ty):
    leading_ones;
    same_gives_zero;
    fold_constants;
    on_vectors;
    zero_lanes(x, k) if ty.is_vector() && is_zeros(d, k) => x;
    subtracts_if_it_can;
    into_select;
    minus_constant(x, {constant (Int k)}) if !d.is_opaque(constant) => at.add(x, at.constant(ty, &-k));
    negation(0, _) => c.apply(NEGATION, node)?;
    complement({ones ONES}, x) => at.xor(x, ones);
    minus_negation(x, (Sub 0 y)) => at.add(x, y);
    minus_difference(x, (Sub x y)) => y;
    cancels((Add x y), x) => y;
    cancels((Add y x), x) => y;
    join_with_addend((Add x j), k) => at.add(x, at.fold_constants(Op::Sub, ty, [j, k])?);
    join_with_subtracted_sum(k, (Add x j)) => at.sub(at.fold_constants(Op::Sub, ty, [k, j])?, x);
    join_with_subtrahend((Sub x j), k) => at.sub(x, at.fold_constants(Op::Add, ty, [j, k])?);
    join_with_minuend((Sub j x), k) => at.sub(at.fold_constants(Op::Sub, ty, [j, k])?, x);
    cancels_deeper;
    turns_difference(x, [Sub y z]) => at.add(x, at.sub(z, y));
    clears_bits(x, {part (~And x y)}) if d.has_one_use(part) || d.has_plain_lanes(y) => at.and(x, at.not(y));
    minus_negated_product(x, [~Mul (Sub 0 y) z]) => at.add(x, at.mul(y, z));
    undef_spreads;
    minus_even_test((Int k), (ZeroExtend test)) => {
        let low_bit = tested_low_bit(at, ty, test)?;
        at.add(at.constant(ty, &(k - 1)), low_bit)
    };
    minus_inverted_sign(k, (Srl [Not x] {top TOP})) if d.is_int_constant(k) => {
        let k = at.fold_constants(Op::Sub, ty, [k, at.int(ty, 1)])?;
        at.add(at.srl(x, top), k)
    };
    unsigned_average((Or x y), (Srl (~Xor x y) 1)) if c.allows(Op::Avgceilu, ty) => at.binary(Op::Avgceilu, x, y);
    signed_average((Or x y), (Sra (~Xor x y) 1)) if c.allows(Op::Avgceils, ty) => at.binary(Op::Avgceils, x, y);
    minus_bit_of_mask(x, bit) => at.add(x, mask_behind_bit(d, ty, bit)?);
    saturates() => c.as_saturating_sub(at, ty, node)?;
    remainder(x, (~Mul {both ((Sdivrem Udivrem) x y)} y)) if both.index == 0 => both.result(1);
    remainder(x, (Shl {both ((Sdivrem Udivrem) x (Splat k))} (Amount log)))
        if both.index == 0 && k.exact_log2() == Some(log) => both.result(1);
    difference_less_one([Sub x y], k) if d.is_one_or_splat_with(k, Allow::Undefs) => at.add(x, at.not(y));
    minus_complement(x, [Not y]) => at.add(at.add(x, y), at.int(ty, 1));
    constant_outermost([Add x (Plain k)], y) => at.add(at.sub(x, y), k);
    constant_outermost(x, [Add y (Plain k)]) => at.sub(at.sub(x, y), k);
    constant_outermost([Sub x (Plain k)], y) => at.sub(at.sub(x, y), k);
    constant_outermost([Sub (Plain k) x], y) => at.sub(k, at.add(x, y));
    absolute((~Xor x {sign (Sra x {top TOP})}), sign) if c.allows(Op::Abs, ty) && d.repeated_int(top).is_some()
        => at.unary(Op::Abs, x);
    within_one_global({a (GlobalAddress)}, {b (GlobalAddress)}) if !c.has_legal_operations() && d.takes_offsets(a) => {
        let (Data::Symbol(a), Data::Symbol(b)) = (d.data(a), d.data(b)) else { return None };
        need!(a.symbol == b.symbol);
        at.int(ty, a.offset.wrapping_sub(b.offset))
    };
    minus_spread_bit(x, (SignExtendInreg y (Type from))) if from == Ty::I1 => at.add(x, at.and(y, at.int(ty, 1)));
    minus_sign(x, [Srl y {top TOP}]) if !c.has_legal_operations() => at.add(x, at.sra(y, top));
    minus_top_bit(x, {bit (Shl _ TOP)}) => at.add(bit, x);
    into_borrow({first [UsuboCarry x 0 borrow]}, y) if first.index == 0 && !ty.is_vector()
        => at.multi(Op::UsuboCarry, d.types(first), [x, y, borrow]);
    from_carry(x, y) if d.legal.is_native_or_custom(Op::UaddoCarry, ty) => {
        let (carry, zero) = (as_carry(d, x)?, at.zero(ty));
        at.multi(Op::UaddoCarry, [ty, d.ty(carry)], [at.sub(zero, y), zero, carry])
    };
    never_borrows({constant (Splat k)}, x) if !d.has_opaque_lane(constant) => {
        let most = !d.known_bits(x).zero;
        need!(&k - &most == k ^ most);
        at.xor(x, constant)
    };
    distance;
}

rewrites! { NEGATION(c, d, node, at, ty):
    of_sign_mask(_, (Sra x {top TOP})) if c.allows(Op::Srl, ty) => at.srl(x, top);
    of_sign_bit(_, (Srl x {top TOP})) if c.allows(Op::Sra, ty) => at.sra(x, top);
    never_wraps(zero, _) if d.flags(node).contains(NUW) => zero;
    of_zero_or_lowest(zero, x) if d.are_bits_zero(x, &Int::max_signed(ty.scalar_bits()))
        => if d.flags(node).contains(NSW) { zero } else { x };
    of_absolute(_, {abs [Abs x]}) if !d.legal.is_native_or_custom(Op::Abs, ty) => negative_absolute(d.at(abs), x)?;
    of_min_max(_, {pick [~(Smax Umax Smin Umin) x {minus (Sub 0 x)}]}) if c.has(opposite(d.op(pick)), ty)
        => at.binary(opposite(d.op(pick)), x, minus);
    of_negated_splat(_, vector) if ty.is_vector() => {
        take!(d, d.splat_value(vector, true)?, (Sub 0 x));
        at.splat(ty, x)
    };
    of_low_bit(_, [And x 1]) if d.legal.action(Op::SignExtendInreg, ty.as_conditions()) == Action::Legal
        => at.sign_extend_in_place(x, ty.as_conditions());
}

/// -abs(x), without `abs`
fn negative_absolute(at: At, x: Value) -> Option<Value> {
    let (legal, ty) = (at.d.legal, at.d.ty(x));
    if legal.is_native(Op::Sub, ty) && legal.is_native(Op::Smin, ty) {
        let (zero, x) = (at.zero(ty), at.freeze(x));
        return Some(at.binary(Op::Smin, x, at.sub(zero, x)));
    }
    let has = |op| legal.is_native_or_custom(op, ty);
    need!(!ty.is_vector() || has(Op::Sra) && has(Op::Sub) && !legal.is_expanded(Op::Xor, ty));
    let x = at.freeze(x);
    let sign = at.shift_by(Op::Sra, x, ty.scalar_bits() - 1);
    Some(at.sub(sign, at.xor(x, sign)))
}

/// The subtrahend is a term of a term of the minuend.
fn cancels_deeper(c: &Combiner, node: Node) -> Option<Value> {
    rewrites! { RULES(c, d, node, at, ty):
        in_sum(whole, y) => { take!(d, whole, (~Add x (~Add (= y) z))); at.add(x, z) };
        in_minuend(whole, y) => { take!(d, whole, (~Add x (Sub (= y) z))); at.sub(x, z) };
        in_subtrahend((Sub x (Sub z y)), y) => at.sub(x, z);
    }
    c.apply(RULES, node)
}

/// ctlz(~x in its low bits) - high bits => ctlz(~(x << high bits))
fn leading_ones(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty) = (c.d, c.d.at(node), c.d.ty(node));
    take!(d, node, (Sub (Ctlz counted) k));
    let high = d.repeated_int(k)?.limited(ty.scalar_bits());
    let low = ty.scalar_bits() - high;
    let x = if d.op(counted) == Op::ZeroExtend {
        take!(d, counted, (ZeroExtend (Not x)));
        need!(bits_of(d, x) == low);
        at.extend(Extension::Any, ty, x)
    } else {
        take!(d, counted, (And (Xor x flipped) mask));
        need!(low > 0 && d.lane_int(mask)? == Int::low_ones(ty.scalar_bits(), low));
        need!(d.lane_int(flipped)?.trailing_ones() >= low);
        x
    };
    Some(at.unary(Op::CtlzZeroUndef, at.not(at.shift_by(Op::Shl, x, high))))
}

/// x - (x < y ? 0 : y) => umin(x, x - y)
fn subtracts_if_it_can(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    take!(d, node, (Sub x [choice]));
    let ([left, y, yes, no], cond) = super::ranges::as_choice(d, choice)?;
    let (zero, taken) = match cond {
        Cond::Ult => (yes, no),
        Cond::Uge => (no, yes),
        _ => return None,
    };
    need!(left == x && taken == y && d.is_zero_or_splat(zero));
    let (action, held_as) = d.legal.conversion(d.ty(node));
    need!(matches!(action, TypeAction::Legal | TypeAction::PromoteInteger));
    need!(d.legal.is_native_or_custom(Op::Umin, held_as));
    Some(d.at(node).binary(Op::Umin, x, d.at(node).sub(x, y)))
}

/// max(x, y) - min(x, y) => abd(x, y)
fn distance(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty) = (c.d, c.d.at(node), c.d.ty(node));
    let [a, b] = d.first_args(node);
    let ((first, [x, y]), (second, others)) = (as_min_max(d, a)?, as_min_max(d, b)?);
    need!(second == opposite(first) && (others == [x, y] || others == [y, x]));
    let op = if is_signed(first) { Op::Abds } else { Op::Abdu };
    match first {
        Op::Smax | Op::Umax => c.allows(op, ty).then(|| at.binary(op, x, y)),
        _ => c.has(op, ty).then(|| at.negate(at.binary(op, x, y))),
    }
}

impl Combiner<'_> {
    /// umax(x, y) - y or x - umin(x, y) => usubsat(x, y), truncated to `ty`
    pub(crate) fn as_saturating_sub(&self, at: At, ty: Ty, node: Node) -> Option<Value> {
        let d = self.d;
        let [a, b] = d.as_op(node, Op::Sub)?;
        need!(self.allows(Op::Usubsat, ty));
        let from_max = || {
            take!(d, a, [~Umax (= b) x]);
            Some((x, b))
        };
        let from_min = || {
            take!(d, b, [~Umin (= a) y]);
            Some((a, y))
        };
        let from_wide_min = || {
            take!(d, b, (Truncate [~Umin {x (ZeroExtend (= a))} y]));
            Some((x, y))
        };
        let (x, y) = from_max().or_else(from_min).or_else(from_wide_min)?;
        self.narrow_saturating_difference(at, ty, x, y)
    }

    /// `usubsat x, y`, done in `ty` if `x` fits that.
    pub(crate) fn narrow_saturating_difference(&self, at: At, ty: Ty, x: Value, y: Value) -> Option<Value> {
        let (d, wide) = (self.d, self.d.ty(x));
        if wide == ty {
            return Some(at.binary(Op::Usubsat, x, y));
        }
        let limit = Int::low_ones(wide.scalar_bits(), ty.scalar_bits());
        need!(d.are_bits_zero(x, &!&limit));
        let y = at.truncate(ty, at.binary(Op::Umin, y, at.constant(wide, &limit)));
        Some(at.binary(Op::Usubsat, at.truncate(ty, x), y))
    }
}
