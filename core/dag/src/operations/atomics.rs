//! Atomic operations in terms of other ones.

use smallvec::smallvec;

use crate::prelude::*;

pub(super) fn expand(d: &Dag, node: Node) -> Option<Values> {
    let (at, ty, access) = (d.at(node), d.ty(node), d.access(node)?);
    let atomic = |op, ty, args: &[Value]| at.accessing(op, [ty, Ty::OTHER], args, access);
    Some(match (d.op(node), &d.args(node)[..]) {
        (Op::AtomicLoad, &[chain, address]) => {
            d.results(atomic(Op::AtomicCmpSwap, ty, &[chain, address, at.zero(ty), at.zero(ty)]))
        }
        (Op::AtomicStore, &[chain, value, address]) => {
            smallvec![atomic(Op::AtomicSwap, d.ty(value), &[chain, address, value]).result(1)]
        }
        (Op::AtomicCmpSwapWithSuccess, args @ &[_, _, expected, _]) => {
            let swap = atomic(Op::AtomicCmpSwap, ty, args);
            let found = at.binary(Op::AssertZext, swap, at.type_name(access.ty));
            let succeeded =
                at.setcc(d.ty(node.result(1)), found, at.zero_extend_in_place(expected, access.ty), Cond::Eq);
            smallvec![found, succeeded, swap.result(1)]
        }
        _ => return None,
    })
}

/// Floats move as the integers of their size.
pub(super) fn as_integer(d: &Dag, node: Node, bits: Ty) -> Option<Values> {
    let (at, op, mut args) = (d.at(node), d.op(node), d.args(node));
    let access = Access { ty: bits, ..d.access(node)? };
    if op != Op::AtomicLoad {
        let slot = if op == Op::AtomicStore { 1 } else { 2 };
        args[slot] = at.node(Op::Bitcast, bits, [args[slot]]);
    }
    if op == Op::AtomicStore {
        return Some(smallvec![at.accessing(op, [Ty::OTHER], args, access)]);
    }
    let new = at.accessing(op, [bits, Ty::OTHER], args, access);
    Some(smallvec![at.node(Op::Bitcast, d.ty(node), [new]), new.result(1)])
}
