//! Sums.

use super::addresses::keeps_address_mode;
use super::carries::as_carry;
use super::common::*;
use super::reassociate::{join_reductions_as, reassociate_as};
use super::rotates::as_rotate;

rewrites! { pub(super) ADD(c, d, node, at, ty):
    as_any_sum() => c.apply(SUM, node)?;
    plus_even_test((ZeroExtend test), (Int k)) => {
        let low_bit = tested_low_bit(at, ty, test)?;
        at.sub(at.constant(ty, &(k + 1)), low_bit)
    };
    plus_inverted_sign((Srl [Not x] {top TOP}), k) if d.is_int_constant(k) => {
        let k = at.fold_constants(Op::Add, ty, [k, at.int(ty, 1)])?;
        at.add(at.sra(x, top), k)
    };
    rotate(a, b) => as_rotate(c, at, a, b, true)?;
    unsigned_average() => floor_average(c, node, Op::Srl, Op::Avgflooru)?;
    signed_average() => floor_average(c, node, Op::Sra, Op::Avgfloors)?;
    disjoint_is_or;
}

rewrites! {
    /// These apply to an `or` or `xor` that is a sum, too.
    pub(super) SUM(c, d, node, at, ty):
    undef_spreads;
    constants(a, b) => at.fold_constants(Op::Add, ty, [a, b])?;
    constant_last;
    plus_complement((Not x) ~ x) => at.all_ones(ty);
    on_vectors;
    zero_is_neutral;
    join_with_subtrahend((Sub x j), k) => at.add(x, at.fold_constants(Op::Sub, ty, [k, j])?);
    join_with_minuend((Sub j x), k) => at.sub(at.fold_constants(Op::Add, ty, [k, j])?, x);
    mask_plus_one([SignExtend x], 1) if is_boolean(d, x) && c.allows(Op::Xor, d.ty(x)) && c.allows(Op::ZeroExtend, ty)
        => at.extend(Extension::Zero, ty, at.not(x));
    join_with_hidden_sum({sum ((Or Xor) x j)}, k) if d.is_add_like(sum)
        => at.add(x, at.fold_constants(Op::Add, ty, [k, j])?);
    into_select;
    regroup() if !keeps_address_mode(d, node) => reassociate_as(c, node, Op::Add)
        .or_else(|| hidden_constant_outermost(c, node))
        .or_else(|| join_reductions_as(c, node, Op::Add))?;
    plus_negation((Sub 0 x) ~ y) => at.sub(y, x);
    restores(x ~ (Sub y x)) => y;
    chained_differences((Sub x y), (Sub z x)) => at.sub(z, y);
    chained_differences((Sub x y), (Sub y z)) => at.sub(x, z);
    cancels_in_subtrahend(x, (Sub y (~Add x z))) => at.sub(y, z);
    cancels_in_sum(x, (~Add (Sub y x) z)) => at.add(y, z);
    cancels_in_minuend(x, (Sub (Sub y x) z)) => at.sub(y, z);
    two_differences({a [Sub x y]}, {b [Sub z w]}) if d.has_constant_lanes(x) || d.has_constant_lanes(z)
        => at.sub(d.at(a).add(x, z), d.at(b).add(y, w));
    saturates((Umax x j), k) if c.has(Op::Usubsat, ty) && d.all_exact_pairs(j, k, |j, k| j == k.map(|k| -k))
        => at.binary(Op::Usubsat, x, j);
    demanded_bits;
    negates((Not x), 1) => at.negate(x);
    subtracts((~Add (Not x) y), 1) => at.sub(y, x);
    difference_less_one([Sub x y], k) if d.is_all_ones_or_splat_with(k, Allow::Undefs) => at.add(at.not(y), x);
    scaled_offset({product [~Mul (~Add _ _) _]}, (Int k)) => lift_offset(d, node, product, None)?;
    scaled_offset_in_sum([~Add {product [Mul (Add _ (Int j)) (Int m)]} other], (Int k))
        => lift_offset(d, node, product, Some(other))?;
    either_addend;
}

both_ways! { hidden_constant_outermost(c, d, node, at, ty):
    // A sum that is split in two would need a carry, which `or` does not.
    lift({sum [(Or Xor) x (Plain k)]}, y) if d.is_add_like(sum) && (
        matches!(d.legal.type_action(ty), TypeAction::Legal | TypeAction::PromoteInteger)
            || d.int(k).is_some_and(|k| k.is_min_signed())
    ) => at.add(at.add(y, x), k);
}

both_ways! { either_addend(c, d, node, at, ty):
    plus_shifted_negation(x, (Shl (Sub 0 y) amount)) => at.sub(x, at.shl(y, amount));
    plus_bit_of_mask(x, bit) => at.sub(x, mask_behind_bit(d, ty, bit)?);
    subtrahend_outermost([Sub x (Plain k)], y) => at.sub(at.add(x, y), k);
    minuend_outermost([Sub (Plain k) x], y) => at.add(at.sub(y, x), k);
    one_more_multiple([Mul x (Plain k)], x) => at.mul(x, at.add(k, at.int(ty, 1)));
    plus_mask((SignExtend bit), x) if is_boolean(d, bit) => at.sub(x, at.extend(Extension::Zero, ty, bit));
    plus_spread_bit(x, (SignExtendInreg y (Type from))) if from == Ty::I1 => at.sub(x, at.and(y, at.int(ty, 1)));
    into_carry(x, {sum (UaddoCarry y 0 carry)}) if sum.index == 0 && !ty.is_vector()
        => at.multi(Op::UaddoCarry, d.types(sum), [x, y, carry]);
    plus_carry(x, y) if d.legal.is_native_or_custom(Op::UaddoCarry, ty) => {
        let carry = as_carry(d, y)?;
        at.multi(Op::UaddoCarry, [ty, d.ty(carry)], [x, at.zero(ty), carry])
    };
}

/// The `x & 1` of `(x & 1) == 0`, resized.
pub(super) fn tested_low_bit(at: At, ty: Ty, test: Value) -> Option<Value> {
    let d = at.d;
    take!(d, test, (Setcc {bit (~And _ 1)} 0 (Cond cond)));
    (cond == Cond::Eq && d.ty(test) == Ty::I1).then(|| at.resize(Extension::Zero, ty, bit))
}

/// The `m` of `m & 1`, where `m` is 0 or -1 and so the negation of the whole.
pub(super) fn mask_behind_bit(d: &Dag, ty: Ty, bit: Value) -> Option<Value> {
    let bit = d.as_op(bit, Op::ZeroExtend).map_or(bit, |[narrow]| narrow);
    take!(d, bit, (And mask 1));
    let mask = if d.ty(mask) == ty { mask } else { d.as_op::<1>(mask, Op::Truncate)?[0] };
    (d.ty(mask) == ty && d.sign_bits(mask) == ty.scalar_bits()).then_some(mask)
}

/// (x + j) * m + other + k => x * m + other + (j * m + k)
fn lift_offset(d: &Dag, node: Node, product: Value, other: Option<Value>) -> Option<Value> {
    take!(d, product, (~Mul {sum (~Add x (Int j))} (Int m)));
    take!(d, node, (() first {last (Int k)}));
    let (at, ty) = (d.at(node), d.ty(node));
    need!(ty.scalar_bits() <= 64);
    let shared = d.flags(node) & d.flags(first) & d.flags(product) & d.flags(sum);
    let flags = if shared.contains(NUW) { shared & (NUW | NSW) } else { Flags::empty() };
    let inner = d.at(last).flagged(flags);
    let scaled = inner.mul(x, at.constant(ty, &m));
    let rest = other.map_or(scaled, |other| inner.add(scaled, other));
    Some(at.flagged(flags).add(rest, at.constant(ty, &(j * m + k))))
}

/// (x & y) + (x ^ y) / 2, or x / 2 + y / 2 + (x & y & 1) in any order
fn floor_average(c: &Combiner, node: Node, shift: Op, average: Op) -> Option<Value> {
    let d = c.d;
    need!(c.allows(average, d.ty(node)));
    let by_xor = || {
        take!(d, node, (~Add (And x y) (({shift}) (~Xor x y) 1)));
        Some([x, y])
    };
    let by_halves = || {
        let terms = three_terms(d, node.into(), Op::Add)?;
        (0..3).find_map(|place| {
            let factors = three_terms(d, terms[place], Op::And)?;
            let [x, y] = without(factors, factors.iter().rposition(|&it| d.is_one_or_splat(it))?);
            let is_half = |half, whole| fits!(d, half, (({shift}) (= whole) 1));
            let [a, b] = without(terms, place);
            (is_half(a, x) && is_half(b, y) || is_half(b, x) && is_half(a, y)).then_some([x, y])
        })
    };
    let [x, y] = by_xor().or_else(by_halves)?;
    Some(d.at(node).binary(average, x, y))
}

/// The leaves of a tree of `op` that has just three.
fn three_terms(d: &Dag, tree: Value, op: Op) -> Option<[Value; 3]> {
    let [a, b] = d.as_op(tree, op)?;
    let terms = match (d.as_op(a, op), d.as_op(b, op)) {
        (Some([x, y]), None) => [x, y, b],
        (None, Some([x, y])) => [a, x, y],
        _ => return None,
    };
    terms.iter().all(|&term| d.op(term) != op).then_some(terms)
}

fn without(three: [Value; 3], place: usize) -> [Value; 2] {
    [three[usize::from(place == 0)], three[2 - usize::from(place == 2)]]
}
