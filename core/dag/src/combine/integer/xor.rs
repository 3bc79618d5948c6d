//! `xor`, and with it `not`.

use super::add::SUM;
use super::carries::joined_carries;
use super::common::*;
use super::comparisons::as_comparison;
use super::logic::{like_shifts, like_shifts_in_tree, same_hands};

rewrites! { pub(super) XOR(c, d, node, at, ty):
    both_undef(a, b) if d.is_undef(a) && d.is_undef(b) => at.zero(ty);
    undef_spreads;
    fold_constants;
    constant_last;
    on_vectors;
    zero_is_neutral;
    into_select;
    reassociate;
    join_reductions;
    disjoint_is_or;
    as_sum(_, (Int k)) if k.is_min_signed() && c.allows(Op::Add, ty) => c.apply(SUM, node)?;
    inverts_comparison(test, 1) => inverted(c, node, test)?;
    inverts_before_extending({wide [ZeroExtend test]}, one) if d.is_one(one) && as_comparison(d, test).is_some() => {
        let inner = d.at(wide);
        at.extend(Extension::Zero, ty, c.queued(inner.xor(test, inner.int(d.ty(test), 1))))
    };
    de_morgan({inner [(And Or) x y]}, ones) if d.is_all_ones(ones) => {
        let folds = |it| d.int(it).is_some() || ty == Ty::I1 && as_comparison(d, it).is_some() && d.has_one_use(it);
        need!(folds(x) || folds(y));
        let [x, y] = [x, y].map(|it| d.at(it).xor(it, ones));
        at.binary(if d.op(inner) == Op::And { Op::Or } else { Op::And }, c.queued(x), c.queued(y))
    };
    not_of_difference((Sub (Int k) x), ONES) => at.like(node).add(x, at.constant(ty, &!k));
    not_of_predecessor([Add x ONES], ones) if d.is_all_ones(ones) => at.negate(x);
    clears_common_bits([And x y], y) => at.and(c.queued(d.at(x).not(x)), y);
    absolute({sign (Sra x TOP)} ~ (~Add x sign)) if c.allows(Op::Abs, ty) => at.unary(Op::Abs, x);
    same_gives_zero;
    all_but_one_bit((Shl one amount), ones)
        if d.is_one(one) && d.is_all_ones(ones) && d.legal.is_native_or_custom(Op::Rotl, ty)
        => at.binary(Op::Rotl, at.int(ty, -2), amount);
    same_hands;
    like_shifts;
    like_shifts_in_tree;
    demanded_bits;
    joined_carries;
    zero_at_bound(pick, k)
        if d.int(k).is_some() || d.int_or_splat(k).is_some_and(|k| k.is_zero() || k.is_all_ones())
    => {
        take!(d, pick, [~(Smin Smax Umin Umax) x (= k)]);
        let cond = match d.op(pick) {
            Op::Smin => Cond::Lt,
            Op::Smax => Cond::Gt,
            Op::Umin => Cond::Ult,
            _ => Cond::Ugt,
        };
        let k = at.freeze(k);
        at.select(at.compare(x, k, cond), at.xor(x, k), at.zero(ty))
    };
}

/// The opposite comparison.
fn inverted(c: &Combiner, node: Node, test: Value) -> Option<Value> {
    let (d, at, ty) = (c.d, c.d.at(test), c.d.ty(test));
    if let Some((a, b, cond)) = as_comparison(d, test) {
        let cond = cond.inverse(d.ty(a).holds_ints());
        return Some(match d.op(test) {
            Op::Setcc => at.setcc(ty, a, b, cond),
            _ => at.select_cc(a, b, d.arg(test, 2), d.arg(test, 3), cond),
        });
    }
    take!(d, test, [(StrictFsetcc StrictFsetccs) chain a b (Cond cond)]);
    let new = at.multi(d.op(test), [ty, Ty::OTHER], [chain, a, b, at.cond(cond.inverse(false))]);
    c.replace(node, [new]);
    d.replace_value(test.result(1), new.result(1));
    c.delete_if_unused(test);
    Some(node.into())
}
