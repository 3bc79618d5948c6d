//! Products, and counts of zeros.
//!
//! ```text
//! i32 = ctlz x   =>   umin (FFBH_U32 x), 32
//! ```

use amdgpu::prelude::op;
use amdgpu::subtarget::Generation;

use crate::dwords;
use crate::prelude::*;

/// Only the scalar unit multiplies 64 bits. If the product has to move to the vector unit, narrow factors save work there.
pub(super) fn product(d: &Dag, node: Node) -> Option<Value> {
    if d.is_divergent(node) {
        return None;
    }
    let factors = d.first_args::<2>(node);
    let opcode = if factors.iter().all(|&it| d.known_bits(it).leading_zeros() >= 32) {
        op::S_MUL_U64_U32_PSEUDO
    } else if factors.iter().all(|&it| d.sign_bits(it) > 32) {
        op::S_MUL_I64_I32_PSEUDO
    } else {
        return Some(node.into());
    };
    Some(d.at(node).machine(opcode, [d.ty(node)], factors))
}

/// From GFX9 on, the scalar unit gives each half by itself.
pub(super) fn wide_product(st: &Subtarget, d: &Dag, node: Node) -> Option<Value> {
    (d.is_divergent(node) || st.generation() < Generation::Gfx9).then_some(node.into())
}

pub(super) fn checked_product(d: &Dag, node: Node) -> Value {
    let (at, ty, [a, b], is_signed) = (d.at(node), d.ty(node), d.first_args(node), d.op(node) == Op::Smulo);
    if let Some(power) = d.int_or_splat(b).and_then(|factor| factor.exact_log2()) {
        let amount = at.int(Ty::I32, power);
        let (result, back) = (at.shl(a, amount), if is_signed && power + 1 < ty.width() { Op::Sra } else { Op::Srl });
        return at.merge([result, at.compare(at.binary(back, result, amount), a, Cond::Ne)]);
    }
    let (result, high) = (at.mul(a, b), at.binary(if is_signed { Op::Mulhs } else { Op::Mulhu }, a, b));
    let expected = if is_signed { at.sra(result, at.int(Ty::I32, ty.width() - 1)) } else { at.zero(ty) };
    at.merge([result, at.compare(high, expected, Cond::Ne)])
}

/// The instructions give -1 for zero. Only the scalar unit has them for 64 bits.
pub(super) fn count_zeros(d: &Dag, node: Node) -> Value {
    let (at, ty, value) = (d.at(node), d.ty(node), d.arg(node, 0));
    let (find, later_half) = match d.op(node) {
        Op::Ctlz | Op::CtlzZeroUndef => (node::FFBH_U32, 0),
        _ => (node::FFBL_B32, 1),
    };
    let may_be_zero = matches!(d.op(node), Op::Ctlz | Op::Cttz);
    let mut count = if ty == Ty::I32 || ty == Ty::I64 && !d.is_divergent(value) {
        at.node(find, Ty::I32, [value])
    } else {
        let mut counts = dwords::split(d, value).map(|half| at.unary(find, half));
        let add = if may_be_zero { Op::Uaddsat } else { Op::Add };
        counts[later_half] = at.binary(add, counts[later_half], at.int(Ty::I32, 32));
        at.node(Op::Umin, Ty::I32, counts)
    };
    if may_be_zero {
        count = at.binary(Op::Umin, count, at.int(Ty::I32, ty.width()));
    }
    at.extend(Extension::Zero, ty, count)
}
