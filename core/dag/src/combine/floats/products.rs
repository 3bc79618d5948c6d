//! Rules for `fmul` and `fma`.

use super::negation::cancel_signs;
use super::{constant_last, fold, fusion, has, identity, into_select, is, join_reductions, lane_by_lane};
use crate::combine::choices::Choice;
use crate::prelude::*;

pub(super) const PRODUCT: &[Rule] = rules![
    identity,
    fold,
    constant_last,
    lane_by_lane,
    into_select,
    join_factors,
    join_reductions,
    by_two_or_minus_one,
    cancel_signs,
    by_own_sign,
    fusion::distribute,
];

pub(super) const FUSED: &[Rule] =
    rules![fold, cancel_signs, of_zero_or_one, constant_last, join_fused_factors, of_negative_factor, of_own_multiple];

/// (x * j) * k => x * (j * k), and (x + x) * y => x * (2 * y)
fn join_factors(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, [inner, k]) = (c.d, c.d.at(node), c.d.first_args(node));
    let [x, j] = d.as_op(inner, d.op(inner)).filter(|_| has(d, node, Flags::REASSOCIATE))?;
    let j = match d.op(inner) {
        Op::Fmul if d.is_float_constant(k) && d.is_float_constant(j) && !d.is_float_constant(x) => j,
        Op::Fadd if x == j && d.has_one_use(inner) => at.float(d.ty(node), 2.0),
        _ => return None,
    };
    Some(at.fmul(x, at.fmul(j, k)))
}

fn by_two_or_minus_one(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, [x, k]) = (c.d, c.d.at(node), c.d.ty(node), c.d.first_args(node));
    if is(d, k, 2.0) {
        return Some(at.fadd(x, x));
    }
    (is(d, k, -1.0) && c.allows(Op::Fsub, ty)).then(|| at.fsub(at.float(ty, -0.0), x))
}

/// x * (x > 0 ? 1 : -1) => |x|
fn by_own_sign(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, [a, b]) = (c.d, c.d.at(node), c.d.ty(node), c.d.first_args(node));
    let (select, x) = [(a, b), (b, a)].into_iter().find(|&(select, _)| d.op(select) == Op::Select)?;
    let Choice { a: tested, b: zero, cond, yes, no } = Choice::of(d, select.node)?;
    let is_order = cond.is_true_when_less() != cond.is_true_when_greater();
    if !has(d, node, Flags::NO_NANS | Flags::NO_SIGNED_ZEROS)
        || !d.legal.is_native(Op::Fabs, ty)
        || tested != x
        || !is_order
    {
        return None;
    }
    let [above, below] = if cond.is_true_when_less() { [no, yes] } else { [yes, no] }.map(|it| d.float(it));
    let (above, below) = (above?, below.filter(|_| is(d, zero, 0.0))?);
    if above.is(1.0) && below.is(-1.0) {
        return Some(at.unary(Op::Fabs, x));
    }
    (above.is(-1.0) && below.is(1.0) && d.legal.is_native(Op::Fneg, ty))
        .then(|| at.unary(Op::Fneg, at.unary(Op::Fabs, x)))
}

/// fma 0, x, z => z, and fma 1, x, z => x + z
fn of_zero_or_one(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [x, y, z]) = (c.d, c.d.first_args(node));
    let keeps_sign = has(d, node, Flags::NO_SIGNED_ZEROS) || d.float(z).is_some_and(|it| !it.is(-0.0));
    let has_zero = [x, y].iter().any(|&factor| d.float(factor).is_some_and(Float::is_zero));
    if has_zero && keeps_sign && has(d, node, Flags::NO_NANS | Flags::NO_INFS) {
        return Some(z);
    }
    let (_, other) = [(x, y), (y, x)].into_iter().find(|&(one, _)| d.float(one).is_some_and(|it| it.is(1.0)))?;
    Some(d.at(node).fadd(other, z))
}

/// fma x, k, (x * j) => x * (k + j), and fma (x * j), k, z => fma x, (k * j), z
fn join_fused_factors(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, [first, k, addend]) = (c.d, c.d.at(node), c.d.first_args(node));
    if !has(d, node, Flags::REASSOCIATE) || !d.is_float_constant(k) {
        return None;
    }
    let scaled = |value: Value| d.as_op(value, Op::Fmul).filter(|&[_, j]| d.is_float_constant(j));
    if let Some([x, j]) = scaled(addend).filter(|&[x, _]| x == first) {
        return Some(at.fmul(x, at.fadd(k, j)));
    }
    scaled(first).map(|[x, j]| at.node(Op::Fma, d.ty(node), [x, at.fmul(k, j), addend]))
}

/// fma x, -1, z => z + -x, and fma -x, k, z => fma x, -k, z
fn of_negative_factor(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, [x, k, z]) = (c.d, c.d.at(node), c.d.ty(node), c.d.first_args(node));
    if d.float(k)?.is(-1.0) && c.allows(Op::Fneg, ty) {
        let negative = at.unary(Op::Fneg, x);
        c.revisit(negative);
        return Some(at.fadd(z, negative));
    }
    let [x] = d.as_op(x, Op::Fneg).filter(|_| d.legal.is_native(Op::ConstantFP, ty) || d.has_one_use(k))?;
    Some(at.node(Op::Fma, ty, [x, at.unary(Op::Fneg, k), z]))
}

/// fma x, k, x => x * (k + 1), and so for -x
fn of_own_multiple(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, [x, k, z]) = (c.d, c.d.at(node), c.d.first_args(node));
    let more = if z == x { 1.0 } else { (d.as_op(z, Op::Fneg)? == [x]).then_some(-1.0)? };
    (has(d, node, Flags::REASSOCIATE) && d.float(k).is_some())
        .then(|| at.fmul(x, at.fadd(k, at.float(d.ty(node), more))))
}
