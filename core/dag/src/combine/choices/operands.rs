//! A choice between two results of the same work becomes that work on a choice of operands.

use super::Choice;
use crate::prelude::*;

/// x < 0 ? NaN : sqrt x => sqrt x
pub(super) fn root_of_negative(c: &Combiner, node: Node) -> Option<Value> {
    let (d, Choice { a, b, cond, yes, no }) = (c.d, Choice::of(c.d, node)?);
    let is_needless = d.as_op(no, Op::Fsqrt)? == [a]
        && matches!(cond, Cond::Olt | Cond::Ult | Cond::Lt)
        && d.float_or_splat(yes)?.is_nan()
        && d.float_or_splat(b)?.is_zero();
    is_needless.then(|| c.replace(node, [no]))
}

/// c ? load p : load q => load (c ? p : q)
pub(super) fn of_loads(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, op, mut args) = (c.d, c.d.at(node), c.d.op(node), c.d.args(node));
    let first = if op == Op::SelectCc { 2 } else { 1 };
    let [yes, no] = [first, first + 1]
        .map(|slot| d.as_load(args[slot]).filter(|it| d.has_one_use(it.value()) && it.mem.is_simple()));
    let (yes, no, space) = (yes?, no?, yes?.mem.address_space);
    let extension = match (yes.extension, no.extension) {
        (Some(Extension::Any), other) | (other, Some(Extension::Any)) => other,
        (own, other) => (own == other).then_some(own)?,
    };
    let are_alike = (yes.chain, yes.memory_ty, space) == (no.chain, no.memory_ty, no.mem.address_space);
    let is_fixed = |load: &crate::Load| d.op(load.address) == Op::TargetFrameIndex;
    let decides =
        |load: &crate::Load| d.is_used(load.done()) && args[..first].iter().any(|&it| d.depends_on(it, load.node));
    if d.ty(args[0]).is_vector()
        || !are_alike
        || !d.legal.is_native_or_custom(op, d.ty(yes.address))
        || [(yes, no), (no, yes)]
            .iter()
            .any(|(load, other)| is_fixed(load) || d.depends_on(other.node, load.node) || decides(load))
    {
        return None;
    }
    // A poison condition must not become a poison address.
    args[..first].iter_mut().for_each(|it| *it = at.freeze(*it));
    args[first..first + 2].copy_from_slice(&[yes.address, no.address]);
    let address = at.node(op, d.ty(yes.address), args);
    let flags = yes.mem.flags & (no.mem.flags | !(MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE));
    let mem =
        d.describe(address, Pointee::somewhere_in(space), yes.memory_ty, yes.mem.align().min(no.mem.align()), flags);
    let new = at.extending_load(extension, d.ty(node), yes.chain, address, yes.memory_ty, mem);
    c.replace(node, [new]);
    for old in [yes, no] {
        c.replace(old.node, [new, new.result(1)]);
    }
    Some(node.into())
}

/// c ? op x, z : op y, z => op (c ? x : y), z
pub(super) fn of_alike_operations(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, [condition, yes, no]) = (c.d, c.d.at(node), c.d.first_args(node));
    let are_alike = d.op(yes).is_binary() && d.op(yes) == d.op(no) && yes.index == no.index;
    if d.ty(node).is_vector() || !are_alike || [condition, yes, no].iter().any(|&value| d.use_count(value) != 1) {
        return None;
    }
    let args = match (d.first_args(yes), d.first_args(no)) {
        ([x, z], [y, same]) if z == same => [at.select(condition, x, y), z],
        ([z, x], [same, y]) if z == same && d.ty(x) == d.ty(y) => [z, at.select(condition, x, y)],
        _ => return None,
    };
    Some(at.flagged(d.flags(yes) & d.flags(no)).multi(d.op(yes), d.types(yes), args).result(yes.index as usize))
}
