//! Addresses in LDS: a register, and one offset in bytes or two in elements.

use amdgpu::prelude::op;
use dag::select::rules::Parts;

use super::{base_and_offset, vector_constant, without_carry};
use crate::prelude::*;
use crate::select::offsets::{fits_lds_pair, lds_takes_negative_base};
use crate::select::st;

fn can_be_base(d: &Dag, base: Value) -> bool {
    lds_takes_negative_base(&st(d)) || d.is_sign_bit_zero(base)
}

pub(in crate::select) fn fits_lds_offset(d: &Dag, base: Value, offset: i64) -> bool {
    u16::try_from(offset).is_ok() && can_be_base(d, base)
}

fn split(d: &Dag, address: Value, difference_ty: Ty, fits: impl Fn(i64) -> bool) -> (Value, i64) {
    let at = d.at(address);
    if let Some((base, offset)) = base_and_offset(d, address) {
        if fits(offset) && can_be_base(d, base) {
            return (base, offset);
        }
    } else if let Some([minuend, subtrahend]) = d.as_op(address, Op::Sub) {
        let operands = [at.imm(0), subtrahend];
        if let Some(offset) = d.i64(minuend).filter(|&it| fits(it))
            && can_be_base(d, at.node(Op::Sub, Ty::I32, operands))
        {
            return (without_carry(at, [op::V_SUB_U32_e64, op::V_SUB_CO_U32_e32], difference_ty, operands), offset);
        }
    } else if let Some(offset) = d.i64(address).filter(|&it| fits(it)) {
        // Accesses to constant addresses then share one register, and can be paired.
        return (vector_constant(at, 0), offset);
    }
    (address, 0)
}

pub(super) fn single(d: &Dag, _: Node, address: Value) -> Option<Parts> {
    let (base, offset) = split(d, address, Ty::I32, |offset| u16::try_from(offset).is_ok());
    Some(Parts::default().named("addr", base).named("offset", d.at(address).target_int(Ty::I16, offset)))
}

/// Two elements of `size` bytes, one after the other.
pub(super) fn pair(d: &Dag, address: Value, size: i64) -> Parts {
    let fits = |offset: i64| fits_lds_pair(offset, size);
    let (at, (base, offset)) = (d.at(address), split(d, address, Ty::int(8 * size as u32), fits));
    Parts::default()
        .named("addr", base)
        .named("offset0", at.imm(offset / size))
        .named("offset1", at.imm(offset / size + 1))
}
