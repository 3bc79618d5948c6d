//! A divergent branch and the intrinsic that changes the mask of lanes for it become one node.
//!
//! ```text
//! t, mask = llvm.amdgcn.if c;  brcond t, then;  br flow   =>   mask = IF c, flow;  br then
//! ```

use amdgpu_facts::intrinsic as amdgcn;

use crate::prelude::*;

fn user(d: &Dag, value: Value, op: Op) -> Option<Node> {
    d.uses_of(value).into_iter().map(|it| it.user).find(|&user| d.op(user) == op)
}

pub(super) fn conditional(d: &Dag, node: Node) -> Option<Value> {
    let (at, [chain, condition, target]) = (d.at(node), d.first_args(node));
    let is_negated = match d.op(condition) {
        Op::Xor => d.int(d.arg(condition, 1)).is_some_and(|it| !it.is_zero()),
        op => op == Op::Setcc,
    };
    let call = if is_negated { d.arg(condition, 0) } else { condition }.node;
    let op = match d.intrinsic(call) {
        Some(amdgcn::IF) => node::IF,
        Some(amdgcn::ELSE) => node::ELSE,
        Some(amdgcn::LOOP) => node::LOOP,
        _ => return Some(node.into()),
    };
    // The new node jumps where the intrinsic gives false, so without a negation the two targets change places.
    let jump = if is_negated { None } else { Some(user(d, node.into(), Op::Br)?) };
    let mut args = vec![chain];
    args.extend(&d.args(call)[2..]);
    args.push(jump.map_or(target, |jump| d.arg(jump, 1)));
    let branch = at.multi(op, &d.types(call)[1..], args);
    if let Some(jump) = jump {
        d.replace_node(jump, at.node(Op::Br, Ty::OTHER, [d.arg(jump, 0), target]).node);
    }
    Some(take_over_results(at, call, branch.node))
}

/// The saved mask is now copied to its register after the branch. Gives the chain at the end.
fn take_over_results(at: At, call: Node, branch: Node) -> Value {
    let (d, masks) = (at.d, at.d.result_count(branch) - 1);
    let mut chain = branch.result(masks);
    for index in 0..masks {
        if let Some(copy) = user(d, call.result(index + 1), Op::CopyToReg) {
            chain = at.multi(Op::CopyToReg, [Ty::OTHER, Ty::GLUE], [chain, d.arg(copy, 1), branch.result(index)]);
            d.replace_value(copy.into(), d.arg(copy, 0));
        }
    }
    d.replace_value(call.result(masks + 1), d.arg(call, 0));
    chain
}
