//! What each operand may be, and which implicit ones an instruction must have.

use super::{Check, require};
use crate::prelude::*;

pub fn kinds_and_classes(func: &Function, inst: Inst) -> Check {
    let data = &func[inst];
    for (index, info) in data.desc().operands().enumerate() {
        // A missing operand reads as `$noreg`, which is what llc mostly finds past the end.
        let operand = data.op(index);
        require(
            !matches!(operand, Operand::FloatImm(_)),
            "FPImm Machine Operands are not supported. ISel should bitcast all fp values to integers.",
        )?;
        let is_inline = || func.is_inline_at(inst.op(index));
        match OperandType::of(info) {
            OperandType::Register => {
                require(!operand.is_imm() && !operand.is_global(), "Illegal immediate value for operand.")?
            }
            OperandType::SplitBarrier => require(is_inline(), "Expected inline constant for operand.")?,
            OperandType::Immediate | OperandType::Kimm32 | OperandType::Kimm64 | OperandType::Av64Pseudo => {
                require(operand.is_imm() || operand.is_frame(), "Expected immediate, but got non-immediate")?;
            }
            ty if ty.is_inline_only() && !ty.is_kimm() => {
                require(operand.is_reg() || is_inline(), "Illegal immediate value for operand.")?
            }
            _ => {}
        }
        if operand.reg().is_none() || info.generic_type_index().is_some() {
            continue;
        }
        if func.st().needs_aligned_vgprs() && data.opcode() != op::AV_MOV_B64_IMM_PSEUDO {
            require(is_aligned(func, operand.part()), "Subtarget requires even aligned vector registers")?;
        }
        let fits = !operand.is_phys() || info.class(func.hw_mode).is_none_or(|class| class.contains(operand.reg()));
        require(fits, "Operand has incorrect register class.")?;
    }
    Ok(())
}

fn is_aligned(func: &Function, RegPart { reg, sub }: RegPart) -> bool {
    let Some(whole) = func.class_of(reg) else { return false };
    match (sub.is_some() && whole.has_vector_regs()).then(|| whole.part(sub)).flatten() {
        Some(part) => {
            facts().matching_super_class(whole, part, sub).is_some_and(|holders| whole.is_within(holders))
                && func.is_aligned_class(part)
        }
        None => func.is_aligned_class(whole),
    }
}

/// An indexed move names one register, and has the whole vector as implicit operands.
pub fn relative_move(func: &Function, inst: Inst) -> Check {
    let data = &func[inst];
    let writes = match data.opcode() {
        op::V_MOVRELS_B32_e32 | op::V_MOVRELS_B32_e64 => false,
        op::V_MOVRELD_B32_e32 | op::V_MOVRELD_B32_e64 => true,
        _ => return Ok(()),
    };
    let first_extra = data.desc().num_operands() + data.desc().implicit_uses().len();
    let vector_at = first_extra + usize::from(writes);
    require(vector_at < data.num_operands(), "missing implicit register operands")?;
    let (element, vector) =
        (data.named(if writes { Name::Vdst } else { Name::Src0 }).unwrap_or(Operand::NONE), data.op(vector_at));
    if writes {
        require(element.is_use(), "v_movreld_b32 vdst should be a use operand")?;
        require(data.tied_use(first_extra) == Some(vector_at), "movrel implicit operands should be tied")?;
    }
    let is_part = match element.is_phys() {
        true => vector.is_phys() && facts().is_sub_reg(vector.reg(), element.reg()),
        false => element.sub().is_some() && element.reg() == vector.reg(),
    };
    require(vector.is_use() && is_part, "src0 should be subreg of implicit vector use")
}

pub fn reads_exec(func: &Function, inst: Inst) -> Check {
    let data = &func[inst];
    let ignores_exec = match data.opcode() {
        op::V_READLANE_B32 | op::V_WRITELANE_B32 | op::SI_RESTORE_S32_FROM_VGPR | op::SI_SPILL_S32_TO_VGPR => true,
        _ => !data.is_valu() && (data.is_generic() || data.is_salu() || data.is_smem()),
    };
    require(ignores_exec || data.has_implicit_use(reg::EXEC), "VALU instruction does not implicitly read exec mask")
}

pub fn special_sources(func: &Function, inst: Inst) -> Check {
    let data = &func[inst];
    match data.opcode() {
        op::V_ACCVGPR_WRITE_B32_e64 if !func.st().has_unified_vgprs() => require(
            !func.is_sgpr(data.named_reg(Name::Src0)),
            "Invalid register class: v_accvgpr_write with an SGPR is not supported on this GPU",
        ),
        op::G_AMDGPU_WAVE_ADDRESS => {
            require(data.op(1).is_reg() && !data.op(1).is_virt(), "pseudo expects only physical SGPRs")
        }
        _ => Ok(()),
    }
}

/// llc takes whatever stands there for a block, and then misses it among the successors.
pub fn branch_target(func: &Function, inst: Inst) -> Check {
    let data = &func[inst];
    let is_direct = data.is_sopp() && data.is_branch();
    require(
        !is_direct || data.op(0).as_block().is_some(),
        "MBB exits via jump or conditional branch, but its target isn't a CFG successor!",
    )
}
