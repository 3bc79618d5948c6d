//! Limits on the sources of ALU instructions: the constant bus, literals, and what single opcodes ask.

use smallvec::SmallVec;

use super::{Check, require};
use crate::inst::modifier;
use crate::prelude::*;

const SOURCES: [Name; 3] = [Name::Src0, Name::Src1, Name::Src2];
const MODIFIERS: [Name; 3] = [Name::Src0Modifiers, Name::Src1Modifiers, Name::Src2Modifiers];
const DUAL_SOURCES: [Name; 4] = [Name::Src0X, Name::Vsrc1X, Name::Src0Y, Name::Vsrc1Y];

/// Those of these operands that are scalar registers or literals.
fn on_bus(func: &Function, inst: Inst, names: &[Name]) -> impl Iterator<Item = Operand> {
    let places = names.iter().filter_map(move |&name| func.named(inst, name));
    places.filter(|&at| func.uses_constant_bus(at, func[at])).map(|at| func[at])
}

pub fn constant_bus(func: &Function, inst: Inst) -> Check {
    let data = &func[inst];
    if !data.is_valu() || data.opcode() == op::V_WRITELANE_B32 {
        return Ok(());
    }
    let (mut literal, mut sgprs) = (data.named(Name::Imm), SmallVec::<[Reg; 4]>::new());
    for source in on_bus(func, inst, if data.has_operand(Name::Src0) { &SOURCES } else { &DUAL_SOURCES }) {
        match source {
            Operand::Reg(_) if sgprs.contains(&source.reg()) => {}
            Operand::Reg(_) => sgprs.push(source.reg()),
            Operand::Frame(_) => {}
            _ => require(*literal.get_or_insert(source) == source, "VOP2/VOP3 instruction uses more than one literal")?,
        }
    }
    let unnamed = func.implicit_sgpr_read(inst);
    let adds_unnamed =
        unnamed.is_some() && !sgprs.iter().any(|&named| named.is_phys() && facts().overlap(named, unnamed));
    let count = sgprs.len() as u32 + u32::from(adds_unnamed) + u32::from(literal.is_some());
    require(
        count <= func.st().constant_bus_limit(data.opcode()),
        "VOP* instruction violates constant bus restriction",
    )?;
    require(
        literal.is_none() || !data.is_vop3() || func.st().has(Feature::Vop3Literal),
        "VOP3 instruction uses literal",
    )
}

/// Here `$m0` and constants are free.
pub fn write_lane(func: &Function, inst: Inst) -> Check {
    if func[inst].opcode() != op::V_WRITELANE_B32 {
        return Ok(());
    }
    let mut sgprs: SmallVec<[Reg; 2]> =
        on_bus(func, inst, &SOURCES[..2]).filter_map(Operand::as_reg).filter(|&reg| reg != reg::M0).collect();
    sgprs.dedup();
    require(
        sgprs.len() as u32 <= func.st().constant_bus_limit(op::V_WRITELANE_B32),
        "WRITELANE instruction violates constant bus restriction",
    )
}

pub fn div_scale(func: &Function, inst: Inst) -> Check {
    let data = &func[inst];
    if !matches!(data.opcode(), op::V_DIV_SCALE_F32_e64 | op::V_DIV_SCALE_F64_e64) {
        return Ok(());
    }
    if let [Some(scaled), Some(divisor), Some(dividend)] = SOURCES.map(|name| data.named(name)?.as_reg()) {
        require(scaled == divisor || scaled == dividend, "v_div_scale_{f32|f64} require src0 = src1 or src2")?;
    }
    require(
        MODIFIERS.iter().all(|&name| data.named_imm(name) & modifier::ABS == 0),
        "ABS not allowed in VOP3B instructions",
    )
}

pub fn scalar_constants(func: &Function, inst: Inst) -> Check {
    let data = &func[inst];
    if data.is_sop2() || data.is_sopc() {
        let literal = |name| {
            func.named(inst, name)
                .filter(|&at| !func[at].is_reg() && !func[at].is_frame() && !func.is_inline_at(at))
                .map(|at| func[at])
        };
        let both = literal(Name::Src0).zip(literal(Name::Src1));
        require(
            both.is_none_or(|(first, second)| first == second),
            "SOP2/SOPC instruction requires too many immediate constants",
        )?;
    }
    let Some(constant) = data.named(Name::Simm16).filter(|_| data.is_sopk()) else { return Ok(()) };
    if data.is_branch() {
        return require(constant.as_block().is_some(), "invalid branch target for SOPK instruction");
    }
    let is_unsigned = matches!(
        data.opcode(),
        op::S_CMPK_EQ_U32
            | op::S_CMPK_LG_U32
            | op::S_CMPK_GT_U32
            | op::S_CMPK_GE_U32
            | op::S_CMPK_LT_U32
            | op::S_CMPK_LE_U32
            | op::S_GETREG_B32
            | op::S_GETREG_B32_const
    );
    let fits = if is_unsigned { u16::try_from(constant.imm()).is_ok() } else { i16::try_from(constant.imm()).is_ok() };
    require(fits, "invalid immediate for SOPK instruction")
}

pub fn scratch_base(func: &Function, inst: Inst) -> Check {
    let reads_it = func[inst].uses().any(|used| used.reg() == reg::SRC_FLAT_SCRATCH_BASE_HI);
    require(!reads_it || func.can_read_scratch_base_high(inst), "Instruction cannot read flat_scratch_base_hi")
}

/// llc has no words for this report.
pub fn packed_pairs(func: &Function, inst: Inst) -> Check {
    let data = &func[inst];
    let selects_high = |(source, modifiers): (Name, Name)| {
        func.is_sgpr(data.named_reg(source))
            && data.named_imm(modifiers) & (modifier::OP_SEL_0 | modifier::OP_SEL_1) != 0
    };
    let applies = func.st().packed_reads_low_sgpr_only() && data.traits().contains(OpTraits::PACKED_FP32);
    require(
        !applies || !SOURCES.into_iter().zip(MODIFIERS).any(selects_high),
        "Packed FP32 instruction selects the high half of an SGPR pair",
    )
}
