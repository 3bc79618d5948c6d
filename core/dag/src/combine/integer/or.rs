//! `or`.

use super::add::SUM;
use super::byte_swaps::{swapped_halves, swapped_low_half};
use super::carries::joined_carries;
use super::common::*;
use super::comparisons::{compare_extreme, one_comparison};
use super::logic::{join_shifts, like_shifts_in_tree, merge_by_mask, same_hands};
use super::rotates::as_rotate;

rewrites! { pub(super) OR(c, d, node, at, ty):
    with_itself(x, x) => x;
    fold_constants;
    constant_last;
    on_vectors;
    zero_is_neutral;
    with_ones(_, k) if is_ones(d, k) => if ty.is_vector() { at.all_ones(ty) } else { k };
    into_select;
    sets_all(x, {constant (Int k)}) if d.are_bits_zero(x, &!k) => constant;
    compare_extreme;
    with_undef() if !c.has_legal_operations() => { undef_spreads(c, node)?; at.all_ones(ty) };
    one_comparison;
    one_mask({a (And x {first (Int j)})}, {b (And y {second (Int k)})})
        if (d.has_one_use(a) || d.has_one_use(b)) && !d.is_opaque(first) && !d.is_opaque(second)
            && d.are_bits_zero(x, &(&k & !&j)) && d.are_bits_zero(y, &(&j & !&k))
        => at.and(d.at(a).or(x, y), at.constant(ty, &(j | k)));
    one_source({a (And x j)}, {b (And x k)}) if d.has_one_use(a) || d.has_one_use(b) => at.and(x, d.at(a).or(j, k));
    joined_carries;
    swapped_halves;
    swaps_low_bytes() => swapped_low_half(c, node, true)?;
    reassociate;
    join_reductions;
    mask_outermost({masked [And x j]}, k)
        if d.all_exact_pairs(j, k, |j, k| j.zip(k).is_none_or(|(j, k)| j.intersects(&k)))
    => {
        let mask = d.at(k).fold_constants(Op::Or, ty, [k, j])?;
        at.and(mask, c.queued(d.at(masked).or(x, k)))
    };
    either_operand;
    same_hands;
    rotate(a, b) => as_rotate(c, at, a, b, false)?;
    loaded_bytes() => c.load_from_bytes(node)?;
    demanded_bits;
    as_sum() if c.allows(Op::Add, ty) && d.is_add_like(node.into()) => c.apply(SUM, node)?;
    late_like_shifts() if c.has_legal_operations() || ty.is_vector() => like_shifts_in_tree(c, node)?;
    merges([~And [Not mask] y] ~ [~And mask x]) => merge_by_mask(at, mask, x, y)?;
}

both_ways! { either_operand(c, d, node, at, ty):
    absorbs(a, b) => {
        let ([x, y], whole) = (d.as_op(unresized(d, a), Op::And)?, unresized(d, b));
        if x == whole || y == whole {
            return Some(b);
        }
        let is_complement = |it, mask| d.as_not_under(it, mask).is_some_and(|it| unresized(d, it) == whole);
        let (_, rest) = [(y, x), (x, y)].into_iter().find(|&(it, rest)| is_complement(it, rest))?;
        at.or(at.resize(Extension::Zero, ty, rest), b)
    };
    restores_flipped(flipped, y) => { take!(d, flipped, (~Xor x (= y))); at.or(x, y) };
    either_or_both((Xor x y), other) if fits!(d, other, (~(And Or) (= x) (= y))) => at.or(x, y);
    like_shifts(a, b) => join_shifts(d, node, a, b)?;
    within_left_funnel({funnel (Fshl x _ m)}, (Shl x n)) if unextended(d, m) == unextended(d, n) => funnel;
    within_right_funnel({funnel (Fshr _ x m)}, (Srl x n)) if unextended(d, m) == unextended(d, n) => funnel;
    pair_of_complements([Shl (AnyExtend [Not high]) amount], (ZeroExtend [Not low])) => {
        let half = ty.scalar_bits() / 2;
        need!(d.repeated_int(amount)?.to_u64() == Some(half.into()));
        need!(bits_of(d, low) == half && d.ty(low) == d.ty(high));
        let low = at.extend(Extension::Zero, ty, low);
        at.not(at.or(low, at.shift_by(Op::Shl, at.extend(Extension::Any, ty, high), half)))
    };
}

fn unextended(d: &Dag, value: Value) -> Value {
    d.as_op(value, Op::ZeroExtend).map_or(value, |[narrow]| narrow)
}

fn unresized(d: &Dag, value: Value) -> Value {
    d.as_op(value, Op::Truncate).map_or(unextended(d, value), |[wide]| wide)
}
