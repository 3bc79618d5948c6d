//! Bringing an instruction into its SDWA form.

use amdgpu_facts::op::*;

use super::patterns::Selection;
use crate::prelude::*;

pub fn accumulates(opcode: Opcode) -> bool {
    matches!(opcode, V_MAC_F16_sdwa | V_MAC_F32_sdwa | V_FMAC_F16_sdwa | V_FMAC_F32_sdwa)
}

/// The SDWA opcode for `inst`, or why it can have none.
pub fn sdwa_opcode(func: &Function, inst: Inst) -> Result<Opcode, &'static str> {
    let (st, data) = (func.st(), &func[inst]);
    if data.is_sdwa() {
        return Ok(data.opcode());
    }
    let with_form = |short: Opcode| Some((short, forms::sdwa(short)?));
    let found = with_form(data.opcode()).or_else(|| with_form(forms::e32(data.opcode())?));
    let (short, sdwa) = found.filter(|found| st.has_encoding(found.0)).ok_or("it has no SDWA form")?;
    let (has_omod, has_clamp) = (data.named_imm(Name::Omod) != 0, data.named_imm(Name::Clamp) != 0);
    let takes_mask =
        |mask: Operand| short.is_vopc() && (st.has(Feature::SdwaSdst) || matches!(mask.reg(), reg::VCC | reg::VCC_LO));
    let has_mask_operand = data.opcode() == V_CNDMASK_B32_e64 || !data.named(Name::Sdst).is_none_or(takes_mask);
    if has_mask_operand || !short.is_vopc() && !data.has_operand(Name::Vdst) {
        Err("its carry or condition is not in VCC")
    } else if has_omod && !st.has(Feature::SdwaOmod)
        || short.is_vopc() && (has_omod || has_clamp) && !st.has(Feature::SdwaOutModsVopc)
    {
        Err("its SDWA form has no output modifiers")
    } else if accumulates(sdwa) && !st.has(Feature::SdwaMav) {
        Err("this CPU has no SDWA form of a multiply-accumulate")
    } else if [Name::Src0, Name::Src1]
        .iter()
        .filter_map(|&name| data.named(name))
        .any(|source| !source.is_reg() && !source.is_imm())
    {
        Err("one of its sources is an address")
    } else {
        Ok(sdwa)
    }
}

/// Writes the SDWA twin of `inst` ahead of it, with nothing selected yet.
pub fn emit_twin(func: &mut Function, inst: Inst, opcode: Opcode) -> Inst {
    let data = &func[inst];
    if data.is_sdwa() {
        return func.emit_duplicate(inst, inst);
    }
    let operand = |index: usize| match amdgpu_facts::operand_name(opcode, index)? {
        Name::Vdst | Name::Sdst => {
            Some(data.named(Name::Vdst).or(data.named(Name::Sdst)).unwrap_or(func.wave().vcc.with(RegFlags::DEF)))
        }
        Name::DstSel | Name::Src0Sel | Name::Src1Sel => Some(Operand::Imm(Selection::DWORD.0)),
        name => Some(data.named(name).unwrap_or(Operand::Imm(0))),
    };
    let new = func.emit_for(
        inst,
        build(opcode).ops((0..facts().desc(opcode).num_operands()).filter_map(operand)).flags(data.flags),
    );
    func.fit_vcc_to_wave(new);
    new
}

/// SDWA takes no constants, and one SGPR at most. The others go to VGPRs.
pub fn move_scalars_out(func: &mut Function, inst: Inst) {
    let mut has_bus = func.st().has(Feature::SdwaScalar);
    for at in (func[inst].num_explicit_defs()..func[inst].num_explicit()).map(|index| inst.op(index)) {
        let source = func[at];
        let stays =
            if source.is_reg() { func.is_vgpr(source.reg()) || std::mem::take(&mut has_bus) } else { !source.is_imm() };
        if !stays && func.operand_class(func[inst].opcode(), at.index).is_some_and(RegClass::is_vs) {
            let vgpr = func.emitter(inst).value(class::VGPR_32, V_MOV_B32_e32, [source.without(RegFlags::UNDEF)]);
            func.set_operand(at, vgpr);
        }
    }
}

/// Only the 32-bit forms of these have SDWA, so their carry or condition moves to VCC if that is free.
pub fn route_through_vcc(func: &mut Function, inst: Inst) -> Option<()> {
    let (data, vcc) = (&func[inst], func.wave().vcc);
    let is_select = data.opcode() == V_CNDMASK_B32_e64;
    if !is_select && !matches!(data.opcode(), V_ADD_CO_U32_e64 | V_SUB_CO_U32_e64) {
        return None;
    }
    if func.objection_to_short_form(inst).is_some() {
        return None;
    }
    let short = build(forms::e32(data.opcode())?)
        .ops([data.op(0), data.named(Name::Src0)?, data.named(Name::Src1)?])
        .flags(data.flags);
    if is_select {
        let condition = data.named(Name::Src2).filter(|condition| func.def_of(condition.reg()).is_some())?;
        if func.nearby_liveness(vcc, func.before(inst), 10) != Some(false) {
            return None;
        }
        func.emitter(inst).put(COPY, vcc, [condition]);
        let new = func.emit_for(inst, short);
        func.fit_vcc_to_wave(new);
    } else {
        let reader = func.only_use(data.op(1).reg())?.inst;
        let (carry_in, carry_out) = (func[reader].named(Name::Src2)?.as_reg()?, func[reader].named(Name::Sdst)?.reg());
        let mut between =
            func.insts_from(func.after(inst)).take_while(|&it| it == reader || !func[it].modifies_reg(reg::VCC));
        let is_free =
            func.nearby_liveness(reg::VCC, func.before(inst), 25) == Some(false) && between.any(|it| it == reader);
        drop(between);
        if !is_free || !func.has_one_use(carry_in) || func.has_uses(carry_out) {
            return None;
        }
        func.emit_for(inst, short);
        func.substitute_in(reader, carry_in, vcc);
    }
    func.erase(inst);
    Some(())
}
