//! The target's rules for truncations, extensions and assertions.

use crate::prelude::*;

pub(super) fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::Truncate => rules![take_lane, shift_low_dword],
        Op::AssertSext | Op::AssertZext => rules![assert_before_truncation],
        Op::SignExtendInreg => rules![signed_buffer_load],
        _ => &[],
    }
}

/// truncate (srl (bitcast (build a, b)), 16) => b, and so for `a` without the shift
fn take_lane(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, wide) = (c.d, c.d.at(node), c.d.ty(node), c.d.arg(node, 0));
    let lanes = |build: Value| (d.op(build) == Op::BuildVector && !ty.is_vector()).then(|| d.args(build));
    let lane = match d.op(wide) {
        Op::Bitcast => Some(lanes(d.arg(wide, 0))?[0]).filter(|&lane| ty.bits() <= d.ty(lane).bits())?,
        Op::Srl => {
            let ([build], first) = (d.as_op(d.arg(wide, 0), Op::Bitcast)?, d.u64(d.arg(wide, 1))?);
            *lanes(build)?
                .get((first / ty.bits()) as usize)
                .filter(|&&lane| d.ty(lane).bits() == ty.bits() && first.is_multiple_of(ty.bits()))?
        }
        _ => return None,
    };
    Some(at.truncate(ty, at.node(Op::Bitcast, d.ty(lane).as_ints(), [lane])))
}

/// A wide shift of which only bits from the low dword are kept is done on that.
fn shift_low_dword(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, shift) = (c.d, c.d.at(node), c.d.ty(node), c.d.arg(node, 0));
    if !d.op(shift).is_shift() || ty.scalar_bits() >= 32 || d.ty(shift).scalar_bits() <= 32 {
        return None;
    }
    let ([x, mut amount], dword) = (d.first_args(shift), ty.with_element(Ty::I32));
    let most = if d.op(shift) == Op::Shl { 31 } else { 32 - ty.scalar_bits() };
    let low = ((!d.known_bits(amount).zero).limited(32) <= most).then(|| at.truncate(dword, x))?;
    c.revisit(low);
    if d.ty(amount) != dword {
        amount = at.resize(Extension::Zero, dword, amount);
        c.revisit(amount);
    }
    Some(at.truncate(ty, at.binary(d.op(shift), low, amount)))
}

/// assert (truncate x) => truncate (assert x)
fn assert_before_truncation(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, [value, name]) = (c.d, c.d.at(node), c.d.first_args(node));
    let [wide] = d.as_op(value, Op::Truncate)?;
    Some(at.truncate(d.ty(node), at.binary(d.op(node), wide, name)))
}

/// A buffer's byte or short is loaded with its sign.
fn signed_buffer_load(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, [load, name]) = (c.d, c.d.at(node), c.d.first_args(node));
    let (op, has_chain) = match (d.op(load), d.named_type(name)?) {
        (node::SBUFFER_LOAD_UBYTE, Ty::I8) => (node::SBUFFER_LOAD_BYTE, false),
        (node::SBUFFER_LOAD_USHORT, Ty::I16) => (node::SBUFFER_LOAD_SHORT, false),
        (node::BUFFER_LOAD_UBYTE, Ty::I8) if d.has_one_use(load) => (node::BUFFER_LOAD_BYTE, true),
        (node::BUFFER_LOAD_USHORT, Ty::I16) if d.has_one_use(load) => (node::BUFFER_LOAD_SHORT, true),
        _ => return None,
    };
    let new = at.accessing(op, &[Ty::I32, Ty::OTHER][..1 + usize::from(has_chain)], d.args(load), d.access(load)?);
    Some(if has_chain { at.merge([new, new.result(1)]) } else { at.truncate(d.ty(load), new) })
}
