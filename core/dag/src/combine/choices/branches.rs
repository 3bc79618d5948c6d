//! Rules for comparisons and branches. A branch keeps a comparison as its condition where it can.

use crate::prelude::*;

pub(super) fn simplify_comparison(c: &Combiner, node: Node) -> Option<Value> {
    let (d, (a, b, cond)) = (c.d, c.d.as_setcc(node)?);
    let is_branched_on = matches!(d.users(node)[..], [user] if d.op(user) == Op::Brcond);
    let simpler = c.simplify_setcc(d.at(node), d.ty(node), a, b, cond, !is_branched_on)?;
    if !is_branched_on || d.op(simpler) == Op::Setcc {
        return Some(simpler);
    }
    Some(as_comparison(c, simpler).unwrap_or(simpler)).filter(|new| new.node != node)
}

pub(super) fn compare_without_carry(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [a, b, carry, cond]) = (c.d, c.d.first_args(node));
    d.is_zero(carry).then(|| d.at(node).node(Op::Setcc, d.ty(node), [a, b, cond]))
}

fn with_condition(d: &Dag, branch: Node, condition: Value) -> Value {
    d.at(branch).like(branch).node(Op::Brcond, Ty::OTHER, [d.arg(branch, 0), condition, d.arg(branch, 2)])
}

fn thawed(d: &Dag, value: Value) -> Option<Value> {
    d.as_op(value, Op::Freeze).filter(|_| d.has_one_use(value)).map(|[inner]| inner)
}

/// A branch on poison goes one way or the other here, just as one on its freeze does.
pub(super) fn thaw_condition(c: &Combiner, node: Node) -> Option<Value> {
    Some(with_condition(c.d, node, thawed(c.d, c.d.arg(node, 1))?))
}

/// So too for `freeze x` against a constant, unless that test has but one outcome.
pub(super) fn thaw_comparison(c: &Combiner, node: Node) -> Option<Value> {
    let (d, condition) = (c.d, c.d.arg(node, 1));
    let (a, b, cond) = d.as_setcc(condition).filter(|_| d.has_one_use(condition))?;
    let thaw = |frozen: Value, cond: Cond, bound: Value| {
        let is_decided = match (cond, d.int(bound)?) {
            (Cond::Ult | Cond::Uge, bound) => bound.is_zero(),
            (Cond::Ugt | Cond::Ule, bound) => bound.is_all_ones(),
            (Cond::Lt | Cond::Ge, bound) => bound.is_min_signed(),
            (Cond::Gt | Cond::Le, bound) => bound.is_max_signed(),
            _ => false,
        };
        thawed(d, frozen).filter(|_| !is_decided)
    };
    let (a, b) = thaw(a, cond, b).map(|a| (a, b)).or_else(|| Some((a, thaw(b, cond.swapped(), a)?)))?;
    Some(with_condition(d, node, d.at(condition).setcc(d.ty(condition), a, b, cond)))
}

pub(super) fn branch_on_comparison(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [chain, condition, target]) = (c.d, c.d.first_args(node));
    if !d.has_one_use(condition) {
        return None;
    }
    let chain = d.hold(chain);
    let comparison = as_comparison(c, condition)?;
    Some(d.at(node).like(node).node(Op::Brcond, Ty::OTHER, [chain.value(), comparison, target]))
}

fn as_comparison(c: &Combiner, condition: Value) -> Option<Value> {
    if c.d.op(condition) == Op::Xor { inequality(c, condition) } else { bit_test(c.d, condition) }
}

/// (x & 4) >> 2 => x & 4 != 0
fn bit_test(d: &Dag, condition: Value) -> Option<Value> {
    let shift = d.as_op(condition, Op::Truncate).filter(|&[wide]| d.has_one_use(wide)).map_or(condition, |[wide]| wide);
    let [masked, amount] = d.as_op(shift, Op::Srl)?;
    let ([_, bit], at) = (d.as_op(masked, Op::And)?, d.at(shift));
    (u64::from(d.int(bit)?.exact_log2()?) == d.u64(amount)?)
        .then(|| at.compare(masked, at.zero(d.ty(masked)), Cond::Ne))
}

/// a ^ b => a != b, and !(a ^ b) => a == b, once the rules for `xor` have done all they can
fn inequality(c: &Combiner, condition: Value) -> Option<Value> {
    let (d, held) = (c.d, c.d.hold(condition));
    let mut value = condition;
    while d.op(value) == Op::Xor
        && let Some(new) = c.apply_general_rules(value.node)
    {
        value = if new.node == value.node { held.value() } else { new };
    }
    let Some([a, b]) = d.as_op(value, Op::Xor) else { return Some(value) };
    if d.op(a) == Op::Setcc || d.op(b) == Op::Setcc {
        return None;
    }
    let is_inverse = d.as_not(value).is_some() && d.has_one_use(a) && d.op(a) == Op::Xor && d.ty(a) == Ty::I1;
    let (xor, cond) = if is_inverse { (a, Cond::Eq) } else { (value, Cond::Ne) };
    let ty = if c.has_legal_types() { d.ty(xor).as_conditions() } else { d.ty(xor) };
    Some(d.at(xor).setcc(ty, d.arg(xor, 0), d.arg(xor, 1), cond))
}
