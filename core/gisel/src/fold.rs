//! The results of integer operations on constants, which the builder writes in place of the operations.

use mir::ir::Int;
use mir::{Function, Opcode, Operand, op};

use crate::{Generic, Types};

/// Only a constant that is the operand itself counts, and not one behind a copy.
pub(crate) fn scalar(func: &Function, opcode: Opcode, inputs: &[Operand]) -> Option<Int> {
    let &[Operand::Reg(_), second] = inputs else { return None };
    let first = inputs[0].reg();
    let a = func.plain_bits(first)?;
    if let (op::G_SEXT_INREG, Operand::Imm(bits)) = (opcode, second) {
        func.made_by(first, op::G_CONSTANT)?;
        return Some(a.trunc(bits as u32).sext(func.ty(first).bits()));
    }
    let b = func.plain_bits(second.as_reg()?)?;
    let amount = b.limited(a.bits());
    Some(match opcode {
        op::G_ADD => &a + &b,
        op::G_SUB => &a - &b,
        op::G_MUL => &a * &b,
        op::G_AND => &a & &b,
        op::G_OR => &a | &b,
        op::G_XOR => &a ^ &b,
        op::G_SHL => a.shl(amount),
        op::G_LSHR => a.lshr(amount),
        op::G_ASHR => a.ashr(amount),
        op::G_SMIN => a.smin(&b),
        op::G_SMAX => a.smax(&b),
        op::G_UMIN => a.umin(&b),
        op::G_UMAX => a.umax(&b),
        op::G_PTR_ADD if !func.ir.layout().is_non_integral(func.ty(first).address_space?) => {
            &a + &if b.bits() < a.bits() { b.sext(a.bits()) } else { b.trunc(a.bits()) }
        }
        _ => return None,
    })
}
