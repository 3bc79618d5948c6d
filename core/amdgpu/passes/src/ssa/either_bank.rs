//! Lets the allocator put a small constant in either bank of vector registers.
//!
//! ```text
//! %0 = V_MOV_B32_e32 1   =>   %0 = AV_MOV_B32_IMM_PSEUDO 1
//! ```

use amdgpu_facts::op::*;

use crate::prelude::*;
use amdgpu::inst::constants::is_inline;

pub static PASS: Pass = Pass {
    name: "amdgpu-prepare-agpr-alloc",
    title: "AMDGPU Prepare AGPR Alloc",
    sentence: "Turns moves of inline constants into pseudos that can write a VGPR or an AGPR.",
    optional: true,
    keeps: Keeps::All,
    run: |func, _| {
        if func.is_reserved(reg::AGPR0) {
            return Ok(());
        }
        for (inst, pseudo) in func.body().filter_map(|inst| Some((inst, pseudo_for(func, inst)?))).collect::<Vec<_>>() {
            func.set_opcode(inst, pseudo);
            func.reshaped(&[inst], || "its constant fits a move to either bank, so allocation may choose".into());
        }
        Ok(())
    },
    ..Pass::BASE
};

fn pseudo_for(func: &Function, inst: Inst) -> Option<Opcode> {
    let value = func[inst].op(1).as_imm()?;
    match func[inst].opcode() {
        V_MOV_B32_e32 if func.is_inline_at(inst.op(1)) => Some(AV_MOV_B32_IMM_PSEUDO),
        V_ACCVGPR_WRITE_B32_e64 => Some(AV_MOV_B32_IMM_PSEUDO),
        V_MOV_B64_e64 | V_MOV_B64_PSEUDO if is_inline(&func.st(), value, OperandType::Av64Pseudo) => {
            Some(AV_MOV_B64_IMM_PSEUDO)
        }
        _ => None,
    }
}
