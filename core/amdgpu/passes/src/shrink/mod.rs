//! Gives instructions shorter encodings. Before allocation it mostly leaves hints that make those possible afterwards.
//!
//! ```text
//! $vgpr2 = V_ADD_F32_e64 0, $vgpr0, 0, $vgpr1, 0, 0   =>   $vgpr2 = V_ADD_F32_e32 $vgpr0, $vgpr1
//! ```

mod scalar;
mod swap;
mod vector;

use amdgpu_facts::op::*;

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "si-shrink-instructions",
    title: "SI Shrink Instructions",
    sentence: "Picks the 32-bit encoding of an instruction, or a form without a literal, where its operands allow.",
    optional: true,
    run: |func, _| {
        for block in func.block_list() {
            let mut next = func.first_inst(block);
            while let Some(inst) = next {
                next = func.next(inst);
                next = visit(func, inst).or(next);
            }
        }
        Ok(())
    },
    ..Pass::BASE
};

fn is_allocated(func: &Function) -> bool {
    func.properties.contains(Properties::NO_VREGS)
}

fn hint(func: &mut Function, reg: Reg, wish: Reg) {
    if reg.is_virt() {
        func[reg].set_hint(0, wish);
    }
}

/// Returns the instruction to go on with, if that is not simply the next.
fn visit(func: &mut Function, inst: Inst) -> Option<Inst> {
    let data = &func[inst];
    match data.opcode() {
        V_MOV_B32_e32 if data.op(1).is_imm() && is_allocated(func) => scalar::avoid_literal(func, inst),
        V_MOV_B32_e32 | V_MOV_B16_t16_e32 | COPY if func.st().has_swap() => return swap::recognize(func, inst),
        S_MOV_B32 if data.op(1).is_imm() && data.op(0).is_phys() => scalar::avoid_literal(func, inst),
        S_ADD_I32 | S_MUL_I32 => scalar::arithmetic(func, inst),
        S_AND_B32 | S_OR_B32 | S_XOR_B32 => scalar::logic(func, inst),
        _ if data.is_compare() && data.is_sopc() => scalar::compare(func, inst),
        _ if data.is_mimg() && is_allocated(func) => _ = vector::join_addresses(func, inst),
        _ if data.is_vop3() => vector::shorten(func, inst),
        _ => {}
    }
    None
}
