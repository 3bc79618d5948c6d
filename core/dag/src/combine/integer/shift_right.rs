//! `sra` and `srl`.

use super::common::*;
use super::shifts::*;

rewrites! { pub(super) SRA(c, d, node, at, ty):
    trivial_shift;
    fold_constants;
    of_only_sign_bits(x, _) if d.sign_bits(x) == ty.scalar_bits() => x;
    on_vectors;
    into_select;
    twice((Sra x j), k) if d.all_like_amounts(j, k, |_, _| true) => {
        let sum = |(m, n): (u32, u32)| at.int(d.ty(k).element(), (m + n).min(ty.scalar_bits() - 1));
        let sums: Vec<_> = d.amount_pairs(j, k)?.into_iter().map(sum).collect();
        at.sra(x, at.of_lanes(d.ty(k), &sums))
    };
    twice_across_not([Not [Sra x j]], (Amount k)) => {
        let top = ty.scalar_bits() - 1;
        at.not(at.shift_by(Op::Sra, x, (d.repeated_int(j)?.limited(top) + k).min(top)))
    };
    extends_field((Shl x (Amount j)), (Amount k)) if j < k => {
        let field = ty.with_element(Ty::int(ty.scalar_bits() - k));
        need!(d.legal.is_native_or_custom(Op::SignExtend, field) && d.legal.is_native_or_custom(Op::Truncate, ty));
        need!(d.is_truncation_free(ty, field));
        at.extend(Extension::Sign, ty, at.truncate(field, at.shift_by(Op::Srl, x, k - j)))
    };
    narrow_sum([Add [Shl x amount] (Splat j)], amount) => in_high_bits(c, node, x, &j, |x, j| at.add(x, j))?;
    narrow_difference([Sub (Splat j) [Shl x amount]], amount) => in_high_bits(c, node, x, &j, |x, j| at.sub(j, x))?;
    narrow_masked_amount;
    of_high_part((Truncate [(Srl Sra) x {first (Amount j)}]), {amount (Amount k)})
        if d.has_one_use(first) && j == bits_of(d, x) - ty.scalar_bits()
        => at.truncate(ty, at.sra(x, at.add(d.as_shift_amount(d.ty(x), amount), at.shift_amount(d.ty(x), j))));
    demanded_bits;
    without_sign(x, amount) if d.is_sign_bit_zero(x) => at.srl(x, amount);
    shift_operands;
    high_half_of_product;
    narrower_load() => c.narrow_load(node)?;
}

/// Arithmetic on `x << n` and a constant, shifted back by `n` => the same in a narrower type, extended
fn in_high_bits(c: &Combiner, node: Node, x: Value, k: &Int, compute: impl Fn(Value, Value) -> Value) -> Option<Value> {
    let d = c.d;
    let (at, ty, amount) = (d.at(node), d.ty(node), d.splat_amount(d.arg(node, 1))?);
    let narrow = ty.with_element(Ty::int(ty.scalar_bits() - amount));
    need!(d.legal.is_listed(narrow) && c.allows_type(narrow) && d.is_truncation_free(ty, narrow));
    let result = compute(at.truncate(narrow, x), at.constant(narrow, &k.extract(amount, narrow.scalar_bits())));
    Some(at.resize(Extension::Sign, ty, result))
}

rewrites! { pub(super) SRL(c, d, node, at, ty):
    trivial_shift;
    fold_constants;
    on_vectors;
    into_select;
    drops_all(_, (Splat k)) => known_to_be_zero(c, node)?;
    repeated_shift;
    repeated_across_truncation({cut (Truncate {inner (Srl x {first (Amount j)})})}, (Amount k)) => {
        let (bits, wide) = (ty.scalar_bits(), bits_of(d, x));
        let further = || at.srl(x, at.int(d.ty(first), j + k));
        if j + bits == wide {
            return Some(if j + k >= wide { at.zero(ty) } else { at.truncate(ty, further()) });
        }
        need!(d.has_one_use(cut) && d.has_one_use(inner) && j + k < wide);
        at.truncate(ty, at.and(further(), at.constant(d.ty(x), &Int::low_ones(wide, bits - k))))
    };
    undoes_shift({inner (Shl x amount)}, amount) if d.flags(inner).contains(NUW) => x;
    there_and_back;
    only_undefined_bits((AnyExtend x), (Amount k)) if k >= bits_of(d, x) => at.undef(ty);
    before_extending({wide (AnyExtend x)}, (Amount k))
        if !c.has_legal_types() || d.is_type_desirable(Op::Srl, d.ty(x))
    => {
        let (bits, shifted) = (ty.scalar_bits(), c.queued(d.at(wide).shift_by(Op::Srl, x, k)));
        at.and(at.extend(Extension::Any, ty, shifted), at.constant(ty, &Int::low_ones(bits, bits - k)))
    };
    same_sign((Sra x _), {top TOP}) => at.srl(x, top);
    tests_for_zero;
    narrow_masked_amount;
    unpacks_operand(logic, {amount (Amount k)}) => {
        take!(d, logic, [~(And Or Xor) x [Shl {wide (ZeroExtend y)} (= amount)]]);
        need!(k <= ty.scalar_bits() - bits_of(d, y));
        d.at(logic).binary(d.op(logic), d.at(logic).srl(x, amount), wide)
    };
    demanded_bits;
    shift_operands;
    narrower_load() => c.narrow_load(node)?;
    revisit_bit_test;
    high_half_of_product;
    carryless_high_half((Clmul (ZeroExtend x) (ZeroExtend y)), (Amount k)) => {
        let half = bits_of(d, x);
        need!(2 * half == ty.scalar_bits() && bits_of(d, y) == half && (k == half || k == half - 1));
        at.extend(Extension::Zero, ty, at.binary(if k == half { Op::Clmulh } else { Op::Clmulr }, x, y))
    };
    carryless_high_half((Bitreverse (Clmul (Bitreverse x) (Bitreverse y))), 1) => at.binary(Op::Clmulh, x, y);
}

/// ctlz(x) >> log2(width) is whether `x` is zero, which is simple if at most one bit is unknown.
fn tests_for_zero(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty) = (c.d, c.d.at(node), c.d.ty(node));
    take!(d, node, (Srl {count (Ctlz x)} (Amount log)));
    need!(ty.scalar_bits().is_power_of_two() && log == ty.scalar_bits().ilog2());
    let known = d.known_bits(x);
    if known.is_non_zero() || known.is_zero() {
        return Some(d.at(count).int(ty, !known.is_non_zero()));
    }
    let bit = match (!known.zero).exact_log2()? {
        0 => x,
        place => c.queued(d.at(count).shift_by(Op::Srl, x, place)),
    };
    Some(at.xor(bit, at.int(ty, 1)))
}

/// Changes nothing, but gives the user another chance now that the shift has settled.
fn revisit_bit_test(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    let only_user = |node| (d.use_count(node) == 1).then(|| d.users(node)[0]);
    let user = only_user(node)?;
    let user = if d.op(user) == Op::Truncate { only_user(user)? } else { user };
    if d.op(user) == Op::Brcond || d.op(user).is_logic() {
        c.revisit(user);
    }
    None
}

/// (ext x * ext y) >> their width => ext(mulh(x, y))
fn high_half_of_product(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty) = (c.d, c.d.at(node), c.d.ty(node));
    take!(d, node, (() {product (Mul {wide ((SignExtend ZeroExtend) x)} other)} (Amount amount)));
    let (narrow, bits, is_signed) = (d.ty(x), bits_of(d, x), d.op(wide) == Op::SignExtend);
    let (high, both) = if is_signed { (Op::Mulhs, Op::SmulLohi) } else { (Op::Mulhu, Op::UmulLohi) };
    let wants_low_half = |&user: &Node| {
        !matches!(d.op(user), Op::Srl | Op::Sra) || d.splat_amount(d.arg(user, 1)).is_none_or(|k| k < bits)
    };
    need!(
        !(d.legal.is_native_or_custom(both, narrow)
            && !d.has_one_use(product)
            && d.users(product).iter().any(wants_low_half))
    );
    let y = match d.int_or_splat(other) {
        Some(k) if (if is_signed { k.signed_bits() } else { k.active_bits() }) > bits => return None,
        Some(k) => at.constant(narrow, &k.trunc(bits)),
        None => d.as_op::<1>(other, d.op(wide))?[0],
    };
    need!(d.ty(y) == narrow && ty.scalar_bits() == 2 * bits && amount == bits);
    let held_as = if narrow.is_vector() { d.legal.pieces(narrow).1 } else { narrow };
    need!(held_as.element() == narrow.element() && d.legal.is_native_or_custom(high, held_as));
    Some(at.resize(extension_for(d.op(node)), ty, at.binary(high, x, y)))
}
