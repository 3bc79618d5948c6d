//! Rules for `fadd` and `fsub`.

use ir_analysis::values::Denormals;

use super::{
    constant_last, fold, fusion, has, identity, ignores_sign_of_zero, into_select, is, is_zero, join_reductions,
    lane_by_lane,
};
use crate::prelude::*;

pub(super) const SUM: &[Rule] = rules![
    identity,
    fold,
    constant_last,
    lane_by_lane,
    with_zero,
    into_select,
    subtract_instead,
    subtract_double,
    cancel,
    join_constants,
    join_multiples,
    join_reductions,
    fusion::fuse_sum,
];

pub(super) const DIFFERENCE: &[Rule] = rules![
    identity,
    fold,
    lane_by_lane,
    into_select,
    with_zero,
    of_itself,
    from_zero,
    of_own_sum,
    add_instead,
    fusion::fuse_difference
];

const REGROUPS: Flags = Flags::REASSOCIATE.union(Flags::NO_SIGNED_ZEROS);

fn both_orders(d: &Dag, node: Node) -> [(Value, Value); 2] {
    let [a, b] = d.first_args(node);
    [(a, b), (b, a)]
}

/// x + -0 => x, and x - 0 => x; so for the other zero if its sign does not matter
fn with_zero(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [x, zero]) = (c.d, c.d.first_args(node));
    let is_exact = is(d, zero, if d.op(node) == Op::Fadd { -0.0 } else { 0.0 });
    (is_exact || is_zero(d, zero) && ignores_sign_of_zero(d, node)).then_some(x)
}

/// a + -b => a - b
pub(super) fn subtract_instead(c: &Combiner, node: Node) -> Option<Value> {
    let (d, args) = (c.d, c.d.args(node));
    let op = if d.op(node) == Op::Fadd { Op::Fsub } else { Op::StrictFsub };
    let (chain, &[a, b]) = args.split_last_chunk().filter(|_| c.allows_custom(op, d.ty(node)))?;
    let operands = [(a, b), (b, a)].into_iter().find_map(|(kept, other)| Some([kept, c.negated_at_a_gain(other)?]))?;
    Some(d.at(node).multi(op, d.types(node), [chain, &operands].concat()))
}

/// x * -2 + y => y - (x + x)
fn subtract_double(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at) = (c.d, c.d.at(node));
    both_orders(d, node).into_iter().find_map(|(product, y)| {
        let [x, _] = d.as_op(product, Op::Fmul).filter(|&[_, factor]| d.has_one_use(product) && is(d, factor, -2.0))?;
        Some(at.fsub(y, at.fadd(x, x)))
    })
}

/// -x + x => 0
fn cancel(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    (has(d, node, Flags::NO_NANS)
        && !c.is_final()
        && both_orders(d, node).iter().any(|&(a, b)| d.as_op(a, Op::Fneg) == Some([b])))
    .then(|| d.at(node).float(d.ty(node), 0.0))
}

/// (x + j) + k => x + (j + k)
fn join_constants(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, [inner, k]) = (c.d, c.d.at(node), c.d.first_args(node));
    let [x, j] = d.as_op(inner, Op::Fadd)?;
    (has(d, node, REGROUPS) && !c.is_final() && d.is_float_constant(j) && d.is_float_constant(k))
        .then(|| at.fadd(x, at.fadd(j, k)))
}

/// x * k + x => x * (k + 1), (x + x) + x => x * 3, and so with a second x + x
fn join_multiples(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty) = (c.d, c.d.at(node), c.d.ty(node));
    let has_constant = d.args(node).iter().any(|&arg| d.is_float_constant(arg));
    if !has(d, node, REGROUPS) || c.is_final() || has_constant || !d.legal.is_native_or_custom(Op::Fmul, ty) {
        return None;
    }
    let count = |value: Value, x: Value| {
        if value == x { Some(1.0) } else { d.as_op(value, Op::Fadd).filter(|&it| it == [x, x]).and(Some(2.0)) }
    };
    let scaled = |(product, other): (Value, Value)| {
        let [x, k] = d.as_op(product, Op::Fmul).filter(|&[x, k]| d.is_float_constant(k) && !d.is_float_constant(x))?;
        Some(at.fmul(x, at.fadd(k, at.float(ty, count(other, x)?))))
    };
    let doubled = |(double, other): (Value, Value)| {
        let [x, _] = d.as_op(double, Op::Fadd).filter(|&[x, same]| x == same)?;
        Some(at.fmul(x, at.float(ty, 2.0 + count(other, x)?)))
    };
    both_orders(d, node).into_iter().find_map(scaled).or_else(|| both_orders(d, node).into_iter().find_map(doubled))
}

fn of_itself(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [a, b]) = (c.d, c.d.first_args(node));
    (a == b && has(d, node, Flags::NO_NANS)).then(|| d.at(node).float(d.ty(node), 0.0))
}

/// -0 - x => -x, unless the subtraction would flush a denormal
fn from_zero(c: &Combiner, node: Node) -> Option<Value> {
    let (d, ty, [zero, x]) = (c.d, c.d.ty(node), c.d.first_args(node));
    let is_negation = is(d, zero, -0.0) || is(d, zero, 0.0) && ignores_sign_of_zero(d, node);
    if !is_negation || d.denormals(ty) != Denormals::KEPT {
        return None;
    }
    c.negated_at_no_cost(x).or_else(|| c.allows(Op::Fneg, ty).then(|| d.at(node).unary(Op::Fneg, x)))
}

/// x - (x + y) => -y
fn of_own_sum(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [x, sum]) = (c.d, c.d.first_args(node));
    d.as_op::<2>(sum, Op::Fadd).filter(|_| has(d, node, REGROUPS))?;
    both_orders(d, sum.node).into_iter().find(|&(same, _)| same == x).map(|(_, y)| d.at(node).unary(Op::Fneg, y))
}

/// a - b => a + -b
fn add_instead(c: &Combiner, node: Node) -> Option<Value> {
    let [a, b] = c.d.first_args(node);
    Some(c.d.at(node).fadd(a, c.negated_at_no_cost(b)?))
}
