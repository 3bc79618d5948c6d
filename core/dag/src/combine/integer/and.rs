//! `and`.

use super::byte_swaps::swapped_low_half;
use super::carries::joined_carries;
use super::common::*;
use super::comparisons::{compare_extreme, one_comparison};
use super::logic::{like_shifts, like_shifts_in_tree, merge_by_mask, same_hands};
use super::masked_loads::{load_with_zeros, mask_covers_load, mask_into_loads};

rewrites! { pub(super) AND(c, d, node, at, ty):
    with_itself(x, x) => x;
    fold_constants;
    constant_last;
    with_complement((Not x) ~ x) => at.zero(ty);
    on_vectors;
    zero_lanes(_, k) if ty.is_vector() && is_zeros(d, k) => at.zero(ty);
    with_ones(x, k) if is_ones(d, k) => x;
    clears_all(_, (Splat k)) => known_to_be_zero(c, node)?;
    compare_extreme;
    into_select;
    reassociate;
    join_reductions;
    keeps_only_set_bits((Or _ j), k)
        if d.all_exact_pairs(j, k, |j, k| j.zip(k).is_some_and(|(j, k)| k.is_subset_of(&j))) => k;
    defines_high_bits((AnyExtend x), (Splat k)) if d.are_bits_zero(x, &(!k).trunc(bits_of(d, x)))
        => at.extend(Extension::Zero, ty, x);
    before_extending((AnyExtend x), {mask (Splat k)}) => {
        let narrow = d.ty(x);
        need!(k.active_bits() <= narrow.scalar_bits() && d.is_truncation_free(ty, narrow));
        need!(d.is_zero_extension_free(narrow, ty) && d.is_type_desirable(Op::And, narrow));
        need!(d.should_narrow(node, ty, narrow));
        at.extend(Extension::Zero, ty, at.and(x, at.truncate(narrow, mask)))
    };
    masks_across_extension({wide [(AnyExtend ZeroExtend SignExtend) [And x j]]}, k)
        if d.op(wide) != Op::ZeroExtend || !d.is_zero_extension_free(d.ty(x), ty)
    => {
        let mask = at.fold_constants(Op::And, ty, [k, at.fold_constants(d.op(wide), ty, [j])?])?;
        at.and(at.node(d.op(wide), ty, [x]), mask)
    };
    mask_covers_load;
    joined_carries;
    zero_extends_part([ExtractSubvector {wide ((AnyExtend ZeroExtend SignExtend) x)} first], (Splat k))
        if is_mask_of(&k, bits_of(d, x)) && c.allows(Op::ZeroExtend, d.ty(wide))
        => at.node(Op::ExtractSubvector, ty, [at.extend(Extension::Zero, d.ty(wide), x), first]);
    narrower_load((Load), (Int k)) => c.narrow_load(node)?;
    mask_into_loads;
    undef_gives_zero;
    one_comparison;
    same_hands;
    like_shifts;
    not_outside_reordering(x ~ {moved [(Bswap Bitreverse) {inverse _}]}) => {
        take!(d, inverse, [Not y]);
        at.and(x, at.not(at.unary(d.op(moved), y)))
    };
    not_outside_rotate(x ~ {moved [(Rotl Rotr) inverse amount]}) => {
        take!(d, inverse, [Not y]);
        at.and(x, at.not(at.binary(d.op(moved), y, amount)))
    };
    copy_of_sign((Srl x amount) ~ 1) => {
        let bits = ty.scalar_bits();
        let amount = d.repeated_int(amount)?.limited(bits);
        need!(amount < bits - 1 && amount >= bits - d.sign_bits(x));
        at.shift_by(Op::Srl, x, bits - 1)
    };
    negated_bit((Sub 0 {wide (ZeroExtend bit)}) ~ 1) if is_boolean(d, bit) => wide;
    negated_mask((Sub 0 (SignExtend bit)) ~ 1) if is_boolean(d, bit) => at.extend(Extension::Zero, ty, bit);
    demanded_bits;
    load_with_zeros;
    swaps_low_bytes({both (Or _ _)}, 0xffff) => swapped_low_half(c, both.node, false)?;
    undoes_sign_extension((SignExtend x), (Int k)) if is_mask_of(&k, bits_of(d, x))
        => at.extend(Extension::Zero, ty, x);
    saturates([(Xor Add) x SIGN] ~ [Sra x {top TOP}]) if c.has(Op::Usubsat, ty) && d.repeated_int(top).is_some()
        => at.binary(Op::Usubsat, x, at.constant(ty, &Int::min_signed(ty.scalar_bits())));
    late_like_shifts() if c.has_legal_operations() || ty.is_vector() => like_shifts_in_tree(c, node)?;
    merges([~Or [Not mask] x] ~ [~Or mask y]) => merge_by_mask(at, mask, x, y)?;
}

fn is_mask_of(mask: &Int, bits: u32) -> bool {
    mask.is_mask() && mask.trailing_ones() == bits
}
