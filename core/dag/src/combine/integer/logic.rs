//! Rules that `and`, `or` and `xor` share.

use super::common::*;

/// f(x) op f(y) => f(x op y)
pub(super) fn same_hands(c: &Combiner, node: Node) -> Option<Value> {
    let [a, b] = c.d.first_args(node);
    need!(c.d.op(a) == c.d.op(b));
    c.apply(SAME_HANDS, node)
}

rewrites! { SAME_HANDS(c, d, node, at, ty):
    extensions({a ((AnyExtend ZeroExtend SignExtend) x)}, {b (() y)}) if can_do_before_extending(c, node, x, y)
        => at.node(d.op(a), ty, [at.flagged(d.flags(node) & Flags::DISJOINT).binary(d.op(node), x, y)]);
    lane_extensions({a ((AnyExtendVectorInreg ZeroExtendVectorInreg SignExtendVectorInreg) x)}, (() y))
        if can_do_before_extending(c, node, x, y) => at.node(d.op(a), ty, [at.binary(d.op(node), x, y)]);
    extensions_in_place((SignExtendInreg x from), (() y from)) if can_do_before_extending(c, node, x, y)
        => at.binary(Op::SignExtendInreg, at.binary(d.op(node), x, y), from);
    truncations({a (Truncate x)}, {b (Truncate y)}) => {
        let wide = d.ty(x);
        need!((d.has_one_use(a) || d.has_one_use(b)) && wide == d.ty(y) && c.allows(d.op(node), wide));
        need!(d.legal.is_legal(wide) && !(d.is_zero_extension_free(ty, wide) && d.is_truncation_free(wide, ty)));
        at.truncate(ty, at.binary(d.op(node), x, y))
    };
    same_second_operand({a [(Shl Srl Sra And) x z]}, [() y z]) => at.binary(d.op(a), at.binary(d.op(node), x, y), z);
    byte_swaps([Bswap x], [Bswap y]) => at.unary(Op::Bswap, at.binary(d.op(node), x, y));
    funnels({a [(Fshl Fshr) x z amount]}, [() y w amount])
        => at.node(d.op(a), ty, [at.binary(d.op(node), x, y), at.binary(d.op(node), z, w), amount]);
    casts({a ((Bitcast ScalarToVector) x)}, (() y)) if !c.has_legal_operations() => {
        let source = d.ty(x);
        let loses_legality = ty.is_vector() && d.legal.is_legal(ty) && !source.is_vector() && !d.legal.is_legal(source);
        need!(source.holds_ints() && source == d.ty(y) && !loses_legality);
        at.node(d.op(a), ty, [at.binary(d.op(node), x, y)])
    };
    shuffles({a [VectorShuffle _]}, {b [VectorShuffle _]}) if !c.is_final() && d.shuffle_mask(a) == d.shuffle_mask(b)
        => [1, 0].into_iter().find_map(|shared| shuffle_afterwards(c, node, shared))?;
}

fn can_do_before_extending(c: &Combiner, node: Node, x: Value, y: Value) -> bool {
    let (d, op, narrow, [a, b]) = (c.d, c.d.op(node), c.d.ty(x), c.d.first_args(node));
    let must_be_legal = d.ty(node).is_vector() || c.has_legal_operations();
    // Promoting the operation would undo this.
    let would_return = matches!(d.op(a), Op::AnyExtend | Op::AnyExtendVectorInreg) && c.has_legal_types();
    (d.has_one_use(a) || d.has_one_use(b))
        && narrow == d.ty(y)
        && (!must_be_legal || d.legal.is_native_or_custom(op, narrow))
        && (!would_return || d.is_type_desirable(op, narrow))
}

/// For two shuffles with one mask, which have the same operand in the slot `shared`.
fn shuffle_afterwards(c: &Combiner, node: Node, shared: usize) -> Option<Value> {
    let (d, at, [a, b]) = (c.d, c.d.at(node), c.d.first_args(node));
    let mut sources: [Value; 2] = d.first_args(a);
    if d.op(node) == Op::Xor && !d.is_undef(sources[shared]) {
        sources[shared] = buildable_zero(c, node)?;
    }
    need!(d.arg(a, shared) == d.arg(b, shared));
    sources[1 - shared] = at.binary(d.op(node), sources[1 - shared], d.arg(b, 1 - shared));
    Some(at.shuffle(d.ty(node), sources[0], sources[1], d.shuffle_mask(a)?))
}

/// ((x << n) op z) op (y << n) => ((x op y) << n) op z
pub(super) fn join_shifts(d: &Dag, node: Node, inner: Value, shifted: Value) -> Option<Value> {
    let (at, op, shift) = (d.at(node), d.op(node), d.op(shifted));
    take!(d, shifted, [(Shl Srl Sra) y amount]);
    take!(d, inner, [~({op}) (({shift}) x (= amount)) z]);
    Some(at.binary(op, at.binary(shift, at.binary(op, x, y), amount), z))
}

pub(super) fn like_shifts(c: &Combiner, node: Node) -> Option<Value> {
    let [a, b] = c.d.first_args(node);
    join_shifts(c.d, node, a, b).or_else(|| join_shifts(c.d, node, b, a))
}

/// The same, where each shift has another term with it.
pub(super) fn like_shifts_in_tree(c: &Combiner, node: Node) -> Option<Value> {
    let (d, op) = (c.d, c.d.op(node));
    take!(d, node, (() left [({op}) x y]));
    let joined = |(shifted, rest)| Some(d.at(node).binary(op, join_shifts(d, node, left, shifted)?, rest));
    [(x, y), (y, x)].into_iter().find_map(joined)
}

/// The bits of `x` where `mask` is set and else those of `y`, without a `not`.
pub(super) fn merge_by_mask(at: At, mask: Value, x: Value, y: Value) -> Option<Value> {
    let ty = at.d.ty(mask);
    need!(!ty.is_vector() && ty != Ty::I1);
    Some(at.xor(at.and(at.xor(x, y), mask), y))
}
