//! Rules for SDWA, which picks bytes and words of operands, and for DPP, which picks lanes.

use super::{Check, require};
use crate::inst::{dpp, modifier};
use crate::prelude::*;

const SELECT_DWORD: i64 = 6;
const UNUSED_PRESERVE: i64 = 2;

pub fn sdwa(func: &Function, inst: Inst) -> Check {
    let (data, st) = (&func[inst], func.st());
    if !data.is_sdwa() {
        return Ok(());
    }
    require(st.has(Feature::Sdwa), "SDWA is not supported on this target")?;
    let is_selection = |name| (0..=SELECT_DWORD).contains(&data.named_imm(name));
    require([Name::Src0Sel, Name::Src1Sel, Name::DstSel].into_iter().all(is_selection), "Invalid SDWA selection")?;
    for operand in [Name::Vdst, Name::Src0, Name::Src1, Name::Src2].into_iter().filter_map(|name| data.named(name)) {
        let has_vgprs = func.class_of(operand.reg()).is_some_and(|class| class.has_vgprs());
        require(st.has(Feature::SdwaScalar) || has_vgprs, "Only VGPRs allowed as operands in SDWA instructions on VI")?;
        require(operand.is_reg(), "Only reg allowed as operands in SDWA instructions on GFX9+")?;
    }
    let is_clear = |name| data.named(name).is_none_or(|operand| operand.as_imm() == Some(0));
    require(st.has(Feature::SdwaOmod) || is_clear(Name::Omod), "OMod not allowed in SDWA instructions on VI")?;
    if matches!(
        data.opcode(),
        op::V_CVT_F32_FP8_sdwa | op::V_CVT_F32_BF8_sdwa | op::V_CVT_PK_F32_FP8_sdwa | op::V_CVT_PK_F32_BF8_sdwa
    ) {
        let modifiers = data.named_imm(Name::Src0Modifiers) & (modifier::ABS | modifier::NEG | modifier::SEXT);
        require(modifiers == 0, "sext, abs and neg are not allowed on this instruction")?;
    }
    let is_compare = forms::without_sdwa(data.opcode()).is_some_and(|plain| plain.is_vopc());
    if is_compare && !st.has(Feature::SdwaSdst) && data.has_operand(Name::Vdst) {
        require(data.named_reg(Name::Vdst) == reg::VCC, "Only VCC allowed as dst in SDWA instructions on VI")?;
    } else if is_compare && !st.has(Feature::SdwaOutModsVopc) {
        require(is_clear(Name::Clamp), "Clamp not allowed in VOPC SDWA instructions on VI")?;
        require(is_clear(Name::Omod), "OMod not allowed in VOPC SDWA instructions on VI")?;
    }
    if data.named_imm(Name::DstUnused) != UNUSED_PRESERVE {
        return Ok(());
    }
    let result = data.named(Name::Vdst).unwrap_or(Operand::NONE);
    let preserved = data.op(result.tied_to().ok_or("Dst register should have tied register")?);
    require(
        preserved.is_implicit() && preserved.is_use(),
        "Dst register should be tied to implicit use of preserved register",
    )?;
    require(
        !preserved.is_phys() || preserved.reg() == result.reg(),
        "Dst register should use same physical register as preserved",
    )
}

pub fn dpp(func: &Function, inst: Inst) -> Check {
    let (data, st) = (&func[inst], func.st());
    let Some(control) = data.named(Name::DppCtrl).map(|control| control.imm() as u32) else { return Ok(()) };
    let is_new = st.has_dpp_row_sharing();
    match control {
        // Permutations of four lanes; shifts, rotations and mirrors of rows.
        0..=0xff | 0x101..=0x10f | 0x111..=0x11f | 0x121..=0x12f | 0x140 | 0x141 => Ok(()),
        0x130 | 0x134 | 0x138 | 0x13c => {
            require(!is_new, "Invalid dpp_ctrl value: wavefront shifts are not supported on GFX10+")
        }
        0x142 | 0x143 => require(!is_new, "Invalid dpp_ctrl value: broadcasts are not supported on GFX10+"),
        0x150..=0x15f => require(
            is_new || st.has(Feature::Gfx90aInsts),
            "Invalid dpp_ctrl value: row_newbroadcast/row_share is not supported before GFX90A/GFX10",
        ),
        0x160..=0x16f => {
            require(is_new, "Invalid dpp_ctrl value: row_share and row_xmask are not supported before GFX10")
        }
        _ => Err("Invalid dpp_ctrl value"),
    }?;
    let is_restricted = data.opcode() != op::V_MOV_B64_DPP_PSEUDO && dpp::uses_double_unit(func, data.opcode());
    require(
        !is_restricted || dpp::double_unit_takes(&st, control.into()),
        "Invalid dpp_ctrl value: DP ALU dpp only support row_newbcast",
    )
}
