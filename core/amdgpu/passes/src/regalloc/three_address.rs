//! Changing a multiply-accumulate, whose result overwrites its addend, to a form with a separate result.

use codegen::liveness::{LiveIntervals, Liveness};

use crate::prelude::*;
use amdgpu::inst::constants::literal_forms;

/// The multiply-add that does the same with a separate result.
fn general_form(st: Subtarget, opcode: Opcode) -> Option<Opcode> {
    use op::*;
    Some(match opcode {
        V_MAC_F16_e32 | V_MAC_F16_e64 => V_MAD_F16_e64,
        V_MAC_F32_e32 | V_MAC_F32_e64 => V_MAD_F32_e64,
        V_FMAC_F32_e32 | V_FMAC_F32_e64 => V_FMA_F32_e64,
        V_FMAC_F64_e32 | V_FMAC_F64_e64 => V_FMA_F64_e64,
        V_MAC_LEGACY_F32_e32 | V_MAC_LEGACY_F32_e64 => V_MAD_LEGACY_F32_e64,
        V_FMAC_LEGACY_F32_e32 | V_FMAC_LEGACY_F32_e64 => V_FMA_LEGACY_F32_e64,
        V_FMAC_F16_e32 | V_FMAC_F16_e64 | V_FMAC_F16_t16_e64 | V_FMAC_F16_fake16_e64 => match st.has(Feature::True16) {
            false => V_FMA_F16_gfx9_e64,
            true if st.uses_real_true16() => V_FMA_F16_gfx9_t16_e64,
            true => V_FMA_F16_gfx9_fake16_e64,
        },
        _ => return None,
    })
}

/// See [`codegen::regalloc::Hooks::untied_form`].
pub fn convert(func: &mut Function, inst: Inst, liveness: &mut Liveness) -> Option<Inst> {
    let old =
        if func[inst].is_bundle() { func.next_any(inst).filter(|_| func.bundle(inst).count() == 2)? } else { inst };
    let (new, folded) = untied(func, old)?;
    let new = func.emit_for(old, new);
    if old != inst {
        func.remove(old);
        (0..func[inst].num_operands()).for_each(|index| func.untie(inst.op(index)));
    } else {
        let killed: Vec<Operand> = func[old].uses().filter(|operand| operand.is_kill()).collect();
        liveness.move_kills(&killed, old, new);
        if let Some(live) = &mut liveness.intervals {
            live.slots.replace(old, new);
            start_early(func, live, new);
        }
    }
    if let Some(def) = folded {
        drop_folded_use(func, inst, def, liveness);
    }
    Some(if old != inst { inst } else { new })
}

/// The new instruction, and the move whose constant it takes in.
fn untied(func: &Function, inst: Inst) -> Option<(NewInst, Option<Inst>)> {
    let (data, st) = (&func[inst], func.st());
    let same_operands = |opcode| build(opcode).ops(data.explicit().iter().copied());
    if let Some(opcode) = forms::mfma_early_clobber(data.opcode()) {
        return Some((same_operands(opcode), None));
    } else if data.is_wmma() {
        return Some((same_operands(forms::wmma_three_address(data.opcode())?).flags(data.flags), None));
    }
    let general = general_form(st, data.opcode())?;
    let [result, a, b, addend] =
        [Name::Vdst, Name::Src0, Name::Src1, Name::Src2].map(|name| data.named(name).unwrap_or(Operand::NONE));
    let is_short = !data.has_operand(Name::Src0Modifiers);
    if is_short && !a.is_reg() && !a.is_imm() {
        return None;
    }
    let literal =
        a.as_imm().filter(|_| is_short && data.index_of(Name::Src0).is_some_and(|at| !func.is_inline_at(inst.op(at))));
    let start = |opcode| st.has_encoding(opcode).then(|| build(opcode).op(result).flags(data.flags));
    if let Some([add_literal, mul_literal]) = literal_forms(general)
        && is_short
        && (st.constant_bus_limit(data.opcode()) > 1 || !func.is_sgpr(a.reg()))
    {
        let constant = |operand| moved_constant(func, operand).filter(|_| literal.is_none());
        if let Some(((value, def), new)) = constant(addend).zip(start(add_literal)) {
            return Some((new.op(a).op(b).imm(value), def));
        } else if let Some(((value, def), new)) = constant(b).zip(start(mul_literal)) {
            return Some((new.op(a).imm(value).op(addend), def));
        } else if let Some(((value, def), new)) =
            literal.map(|value| (value, None)).or(constant(a)).zip(start(mul_literal))
            && func.is_legal_at(inst.op(mul_literal.index_of(Name::Src0)?), b)
        {
            return Some((new.op(b).imm(value).op(addend), def));
        }
    }
    let mut new = start(general).filter(|_| literal.is_none() || st.has(Feature::Vop3Literal))?;
    for (modifiers, source) in [(Name::Src0Modifiers, a), (Name::Src1Modifiers, b), (Name::Src2Modifiers, addend)] {
        new = new.imm(data.named_imm(modifiers)).op(source);
    }
    let new = new.imm(data.named_imm(Name::Clamp)).imm(data.named_imm(Name::Omod));
    Some((new.when(general.has_operand(Name::OpSel), |new| new.imm(data.named_imm(Name::OpSel))), None))
}

/// The constant that a register's only definition moves into it, and that definition.
fn moved_constant(func: &Function, operand: Operand) -> Option<(i64, Option<Inst>)> {
    use op::*;
    let def = func.only_definer(operand.reg()).filter(|_| operand.is_virt())?;
    let is_move = matches!(
        func[def].opcode(),
        V_MOV_B16_t16_e32
            | V_MOV_B16_t16_e64
            | V_MOV_B32_e32
            | V_MOV_B32_e64
            | V_MOV_B64_PSEUDO
            | V_MOV_B64_e32
            | V_MOV_B64_e64
            | S_MOV_B32
            | S_MOV_B64
            | S_MOV_B64_IMM_PSEUDO
            | V_ACCVGPR_WRITE_B32_e64
            | AV_MOV_B32_IMM_PSEUDO
            | AV_MOV_B64_IMM_PSEUDO
    );
    Some((func[def].op(1).as_imm().filter(|_| is_move)?, Some(def)))
}

/// An untied matrix result is an early clobber, so its value begins sooner.
fn start_early(func: &Function, live: &mut LiveIntervals, inst: Inst) {
    let (result, slot) = (func[inst].op(0), live.slot(func, inst));
    if result.is_early_clobber() && live.has(result.reg()) {
        for range in live[result.reg()].ranges_mut() {
            if range.segment_at(slot.reg()).is_some_and(|segment| segment.start == slot.reg()) {
                range.add_dead_def(slot.early());
            }
        }
    }
}

/// `inst`, which is about to go unless it is a bundle, no longer needs the result of the move `def`.
fn drop_folded_use(func: &mut Function, inst: Inst, def: Inst, liveness: &mut Liveness) {
    let reg = func[def].op(0).reg();
    if func.has_one_use(reg) {
        func.set_opcode(def, op::IMPLICIT_DEF);
        func.set_dead(def.op(0), true);
        func.truncate_operands(def, 1);
        if let Some(variables) = &mut liveness.variables {
            variables[reg].through.clear();
        }
    }
    if func[inst].is_bundle() {
        let is_needed = func.bundle(inst).skip(1).any(|member| func[member].reads_writes_virt(reg) != (false, false));
        if let Some(index) = func[inst].find_exact_use(reg).filter(|_| !is_needed) {
            func.remove_operand(inst.op(index));
        }
    } else if liveness.intervals.is_some() {
        // llc parks the old operands on a new register, whose number shows in those made later.
        let parked = func.new_reg_like(reg);
        func.substitute_in(inst, reg, parked);
    }
    if let Some(live) = &mut liveness.intervals {
        live.shrink(func, reg);
    }
}
