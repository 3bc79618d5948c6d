//! The instructions that convert one byte of a register.

use crate::prelude::*;

/// By the number of the byte.
pub(super) const BYTES: [Op; 4] =
    [node::CVT_F32_UBYTE0, node::CVT_F32_UBYTE1, node::CVT_F32_UBYTE2, node::CVT_F32_UBYTE3];

pub(super) fn convert_byte(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, x) = (c.d, c.d.at(node), c.d.ty(node), c.d.arg(node, 0));
    if !c.is_final()
        || !matches!(ty, Ty::F32 | Ty::F16)
        || d.ty(x) != Ty::I32
        || !d.are_bits_zero(x, &Int::high_ones(32, 24))
    {
        return None;
    }
    let new = at.node(BYTES[0], Ty::F32, [x]);
    c.revisit(new);
    Some(if ty == Ty::F32 { new } else { at.node(Op::FpRound, ty, [new, at.target_int(Ty::I32, 0)]) })
}

fn first_bit(d: &Dag, node: Node) -> Option<u32> {
    Some(8 * BYTES.iter().position(|&op| op == d.op(node))? as u32)
}

/// cvt_ubyte0 (x >> 8) => cvt_ubyte1 x
pub(super) fn other_byte(c: &Combiner, node: Node) -> Option<Value> {
    let (d, operand) = (c.d, c.d.arg(node, 0));
    let shift = d.as_op(operand, Op::ZeroExtend).map_or(operand, |[narrow]| narrow);
    let [x, amount] = d.as_op(shift, Op::Srl).or_else(|| d.as_op(shift, Op::Shl))?;
    let (amount, first) = (d.int(amount)?.limited(64), first_bit(d, node)?);
    let x = d.at(x).resize(Extension::Zero, Ty::I32, x);
    let first = if d.op(shift) == Op::Shl { first.checked_sub(amount)? } else { first + amount };
    BYTES.get(first as usize / 8).filter(|_| first.is_multiple_of(8)).map(|&op| d.at(node).node(op, Ty::F32, [x]))
}

pub(super) fn demand_byte(c: &Combiner, node: Node) -> Option<Value> {
    let (d, x, byte) = (c.d, c.d.arg(node, 0), Int::low_ones(32, 8).shl(first_bit(c.d, node)?));
    if c.demand_bits(x, &byte) {
        c.revisit(node);
        return Some(node.into());
    }
    Some(d.at(node).node(d.op(node), Ty::F32, [d.stand_in(x, &byte)?]))
}

pub(super) fn pack_undefs(c: &Combiner, node: Node) -> Option<Value> {
    c.d.args(node).iter().all(|&arg| c.d.is_undef(arg)).then(|| c.d.at(node).undef(c.d.ty(node)))
}

pub(super) fn trivial_class(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, [x, classes]) = (c.d, c.d.at(node), c.d.first_args(node));
    if d.is_zero(classes) { Some(at.zero(Ty::I1)) } else { d.is_undef(x).then(|| at.undef(Ty::I1)) }
}
