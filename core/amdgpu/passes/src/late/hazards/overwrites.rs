//! Finds the hazards of gfx10, most of which overwrite a register that another unit has yet to read.

use amdgpu::inst::{DepCounter, Waitcnt};

use super::recognizer::regs;
use super::search::unshielded;
use crate::late::alu_waits::drains;
use crate::prelude::*;

pub fn drains_memory_sources(data: &InstData) -> bool {
    data.is_valu() || (data.opcode() == op::S_WAITCNT && data.op(0).imm() == 0) || drains(data, DepCounter::VmVsrc)
}

pub fn scalar_write_after_memory_read(func: &Function, inst: Inst) -> Option<Inst> {
    let data = &func[inst];
    if !(data.is_salu() || data.is_smem()) || data.explicit_defs().is_empty() {
        return None;
    }
    let reads_result = |earlier: &InstData| regs(data.explicit_defs()).any(|reg| earlier.reads_reg(reg));
    unshielded(func, inst, &|_, it| (it.is_vmem() || it.is_ds()) && reads_result(it), &drains_memory_sources)
}

pub fn is_lane_permutation(data: &InstData) -> bool {
    use op::*;
    matches!(
        data.opcode(),
        V_PERMLANE16_B32_e64
            | V_PERMLANEX16_B32_e64
            | V_PERMLANE64_B32
            | V_PERMLANE16_VAR_B32_e64
            | V_PERMLANEX16_VAR_B32_e64
            | V_PERMLANE16_SWAP_B32_e32
            | V_PERMLANE16_SWAP_B32_e64
            | V_PERMLANE32_SWAP_B32_e32
            | V_PERMLANE32_SWAP_B32_e64
            | V_PERMLANE_BCAST_B32_e64
            | V_PERMLANE_UP_B32_e64
            | V_PERMLANE_DOWN_B32_e64
            | V_PERMLANE_XOR_B32_e64
            | V_PERMLANE_IDX_GEN_B32_e64
    )
}

pub fn is_exec_compare(data: &InstData) -> bool {
    let compares = data.is_vopc() || (data.is_compare() && (data.is_vop3() || data.is_sdwa()));
    compares && data.modifies_reg(reg::EXEC)
}

pub fn permutation_after_exec_compare(func: &Function, inst: Inst) -> Option<Inst> {
    if !is_lane_permutation(&func[inst]) {
        return None;
    }
    let is_shield =
        |it: &InstData| it.is_valu() && !matches!(it.opcode(), op::V_NOP_e32 | op::V_NOP_e64 | op::V_NOP_sdwa);
    unshielded(func, inst, &|_, it| is_exec_compare(it), &is_shield)
}

/// The hardware drops a `V_NOP`, so this moves the permutation's source onto itself.
pub fn harmless_move(func: &Function, inst: Inst) -> NewInst {
    let (source, new) = (func[inst].named(Name::Src0).unwrap_or(Operand::NONE), build(op::V_MOV_B32_e32));
    match source.is_undef() {
        true => new.dead_def(source.reg()).reg_with(source.reg(), RegFlags::UNDEF),
        false => new.def(source.reg()).killed(source.reg()),
    }
}

/// The SGPR that a vector instruction writes as `name`, or else implicitly.
fn scalar_result(func: &Function, data: &InstData, name: Name) -> Option<Reg> {
    let implicit = || data.implicit().iter().copied().find(|it| it.is_def() && func.is_sgpr(it.reg()));
    data.is_valu().then(|| data.named(name).or_else(implicit))?.map(Operand::reg)
}

pub fn vector_write_after_scalar_load(func: &Function, inst: Inst) -> Option<Inst> {
    let reads_lane = matches!(func[inst].opcode(), op::V_READLANE_B32 | op::V_READFIRSTLANE_B32);
    let result = scalar_result(func, &func[inst], if reads_lane { Name::Vdst } else { Name::Sdst })?;
    let is_shield = |data: &InstData| match data.opcode() {
        op::S_SETVSKIP | op::S_VERSION | op::S_WAITCNT_VSCNT | op::S_WAITCNT_VMCNT | op::S_WAITCNT_EXPCNT => false,
        op::S_WAITCNT_LGKMCNT => data.op(0).reg() == reg::SGPR_NULL && data.op(1).imm() == 0,
        op::S_WAITCNT => Waitcnt::decode(&func.st(), data.op(0).imm()).lgkm == 0,
        _ => data.is_salu() && !data.is_sopp(),
    };
    unshielded(func, inst, &|_, it| it.is_smem() && it.reads_reg(result), &is_shield)
}

pub fn exec_write_after_read(func: &Function, inst: Inst) -> Option<Inst> {
    if !func[inst].is_valu() || !func[inst].modifies_reg(reg::EXEC) {
        return None;
    }
    let is_shield = |it: &InstData| scalar_result(func, it, Name::Sdst).is_some() || drains(it, DepCounter::SaSdst);
    unshielded(func, inst, &|_, it| !it.is_valu() && it.reads_reg(reg::EXEC), &is_shield)
}

pub fn uses_lds(data: &InstData) -> bool {
    data.is_ds() || data.is_lds_dma()
}

pub fn other_memory_across_branch(func: &Function, inst: Inst) -> Option<Inst> {
    let side = |data: &InstData| (uses_lds(data) || data.is_vmem()).then(|| uses_lds(data));
    let own = side(&func[inst])?;
    let is_shield = |data: &InstData| {
        side(data).is_some()
            || (data.opcode() == op::S_WAITCNT_VSCNT && data.op(0).reg() == reg::SGPR_NULL && data.op(1).imm() == 0)
    };
    let other_before = |branch| unshielded(func, branch, &|_, it| side(it) == Some(!own), &is_shield);
    other_before(unshielded(func, inst, &|branch, it| it.is_branch() && other_before(branch).is_some(), &is_shield)?)
}
