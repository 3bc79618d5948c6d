//! Replaces one scalar instruction with vector code.

use super::counterpart::{reversed_shift, vector_opcode};
use super::legalize::{fit_halves, legalize};
use super::{Worklist, passes_value_on, split};
use crate::prelude::*;

pub(super) fn rewrite(func: &mut Function, work: &mut Worklist, inst: Inst) -> Result<()> {
    use op::*;
    let (opcode, st) = (func[inst].opcode(), func.st());
    if func[inst].is_erased() {
        return Ok(());
    } else if passes_value_on(opcode) {
        return change_bank(func, work, inst);
    }
    let counterpart = vector_opcode(&st, opcode);
    let out = &mut func.emitter(inst);
    match (opcode, counterpart) {
        (S_ADD_I32 | S_SUB_I32, _) if st.has(Feature::AddNoCarryInsts) => return add_without_carry(func, work, inst),
        (S_BFE_U64 | S_BFM_B64, _) => {
            return Err(Error::crash(format!(
                "{} has no vector form, but an input differs between lanes",
                out[inst].name()
            ))
            .on(inst));
        }
        (S_MOV_B32, _) if out.source(1).is_reg() || out.is_agpr(out.source(0).reg()) => translate(out, work, COPY)?,
        (S_CSELECT_B32 | S_CSELECT_B64, _) => select(out, work)?,
        (S_CBRANCH_SCC0 | S_CBRANCH_SCC1, Some(vector)) => {
            let (wave, condition) = (out.wave(), out.source(1).reg());
            out.put(wave.and, wave.vcc, ops![wave.exec, if condition == reg::SCC { wave.vcc } else { condition }]);
            out.remove_operand(inst.op(1));
            translate(out, work, vector)?;
        }
        (S_ADD_CO_PSEUDO | S_SUB_CO_PSEUDO | S_UADDO_PSEUDO | S_USUBO_PSEUDO, _) => add_with_carry(out, work)?,
        (S_LSHL1_ADD_U32 | S_LSHL2_ADD_U32 | S_LSHL3_ADD_U32 | S_LSHL4_ADD_U32, _) => {
            let amount =
                1 + [S_LSHL1_ADD_U32, S_LSHL2_ADD_U32, S_LSHL3_ADD_U32].iter().take_while(|&&it| it != opcode).count();
            let (result, inputs) = (new_result(out), ops![out.source(1), amount as i64, out.source(2)]);
            let vector = out.put(V_LSHL_ADD_U32_e64, result, inputs);
            legalize(out, vector)?;
            work.replace_result(out, inst, result);
        }
        (S_CVT_HI_F32_F16, Some(vector)) => convert_high_half(out, work, vector),
        (_, Some(vector)) if out[inst].is_sopc() => compare(out, work, vector)?,
        (S_MINIMUM_F32 | S_MAXIMUM_F32 | S_MINIMUM_F16 | S_MAXIMUM_F16, Some(vector)) => {
            let new = build(vector).ops(ops![0, out.source(1), 0, out.source(2), 0, 0]);
            with_own_result(out, work, vector, new)?;
        }
        (V_S_EXP_F16_e64 | V_S_LOG_F16_e64 | V_S_RCP_F16_e64 | V_S_RSQ_F16_e64 | V_S_SQRT_F16_e64, Some(vector)) => {
            let new = build(vector).ops((1..5).map(|index| out.source(index))).flags(out[inst].flags);
            with_own_result(out, work, vector, new)?;
        }
        (_, Some(vector)) => translate(out, work, vector)?,
        _ if split::rewrite(out, work)? => {}
        _ => match reversed_shift(&st, opcode) {
            Some(vector) => {
                let value = out.source(1);
                out.remove_operand(inst.op(1));
                out.add_operand(inst, value);
                translate(out, work, vector)?;
            }
            None => return legalize(func, inst),
        },
    }
    func.did(&[inst], || "moved to the vector unit: an input differs between lanes".to_owned());
    func.erase(inst);
    Ok(())
}

/// A new VGPR of the size of the origin's result.
pub(super) fn new_result(out: &mut Emitter) -> Reg {
    let class = out.equivalent_class(Bank::Vgpr, out.class(out.source(0).reg()));
    out.new_reg(class)
}

/// The vector class that the result of a copy, PHI or the like gets; `None` if it has one.
fn vector_class(func: &Function, inst: Inst) -> Option<RegClass> {
    let class = func.class_at(inst.op(0))?;
    let from_agprs = func.class_at(inst.op(1)).is_some_and(RegClass::is_agpr);
    let stays_in_agprs = from_agprs && matches!(func[inst].opcode(), op::PHI | op::REG_SEQUENCE | op::INSERT_SUBREG);
    let is_done = if from_agprs { class.is_agpr() } else { class.is_vgpr() || class == class::VReg_1 };
    (!is_done).then(|| func.equivalent_class(if stays_in_agprs { Bank::Agpr } else { Bank::Vgpr }, class))
}

/// For an instruction that works in any bank: gives it a vector result.
fn change_bank(func: &mut Function, work: &mut Worklist, inst: Inst) -> Result<()> {
    let (old, source) = (func[inst].op(0).reg(), func[inst].op(1));
    let is_copy = func[inst].is_copy();
    if is_copy && old.is_phys() && func.is_vgpr(source.reg()) {
        let mut out = func.emitter(inst);
        let lane = out.first_lane(source);
        out.put(op::COPY, old, ops![lane]);
        func.did(&[inst], || {
            format!("{} is fixed as a scalar register, so it takes the first active lane", func.show_reg(old))
        });
        func.erase(inst);
        return Ok(());
    }
    let Some(class) = vector_class(func, inst) else { return Ok(()) };
    if is_copy && let Some(source_class) = func[source.reg()].class {
        if let Some(common) = facts().common_sub_class(class, source_class) {
            return dissolve_copy(func, work, inst, common);
        }
        if func.st().uses_real_true16() && source_class.is_vgpr() {
            if facts().matching_super_class(class, source_class, sub::lo16).is_some() {
                let new = func.new_reg(class);
                func.emitter(inst).widen_16(new, source.reg());
                func.erase(inst);
                work.replace_result(func, inst, new);
                return Ok(());
            } else if facts().matching_super_class(source_class, class, sub::lo16).is_some() {
                func.set_sub(inst.op(1), sub::lo16);
            }
        }
    }
    let new = func.new_reg(class);
    func.replace_reg(old, new);
    func.did(&[inst], || "its result moves to vector registers: an input differs between lanes".to_owned());
    legalize(func, inst)?;
    work.push_users(func, new);
    Ok(())
}

/// A copy that would be from one VGPR to another goes, and its readers take its source.
fn dissolve_copy(func: &mut Function, work: &mut Worklist, copy: Inst, class: RegClass) -> Result<()> {
    let (old, source) = (func[copy].op(0).reg(), func[copy].op(1).reg());
    work.push_users(func, old);
    func.removed(&[copy], || {
        format!("removed: its readers move to the vector unit and read {} there", func.show_reg(source))
    });
    func.erase(copy);
    func.replace_reg(old, source);
    func.clear_kills(source);
    func.constrain(source, class);
    for user in func.all_users(source).collect::<Vec<_>>() {
        fit_halves(func, user);
    }
    Ok(())
}

/// The general case: the same operands, with zeros for the modifiers that the vector form adds.
fn translate(out: &mut Emitter, work: &mut Worklist, vector: Opcode) -> Result<()> {
    let inst = out.origin;
    let operands = if vector.is_vop3() && !out[inst].is_vop3() {
        vop3_operands(&out[inst], vector)
    } else {
        out[inst].explicit().to_vec()
    };
    let new = out.add(build(vector).ops(operands).flags(out[inst].flags));
    for scc in out[inst].implicit().iter().copied().filter(|operand| operand.reg() == reg::SCC).collect::<Vec<_>>() {
        if scc.is_use() {
            queue_scc_writer(out, work, new);
        } else if !scc.is_dead() {
            queue_scc_readers(out, work, inst, Reg::NONE);
        }
    }
    out.erase(inst);
    let class = if vector == op::COPY { vector_class(out, new) } else { out.class_at(new.op(0)) };
    let result = class.filter(|_| out[new].op(0).is_def()).map(|class| out.new_reg(class));
    if let Some(result) = result {
        let old = out[new].op(0).reg();
        out.replace_reg(old, result);
    }
    out.fit_vcc_to_wave(new);
    fit_halves(out, new);
    legalize(out, new)?;
    if let Some(result) = result {
        work.push_users(out, result);
    }
    Ok(())
}

fn vop3_operands(scalar: &InstData, vector: Opcode) -> Vec<Operand> {
    let field = scalar.op(2).imm();
    let sources = match scalar.opcode() {
        op::S_SEXT_I32_I8 => ops![scalar.op(1), 0, 8],
        op::S_SEXT_I32_I16 => ops![scalar.op(1), 0, 16],
        op::S_BCNT1_I32_B32 => ops![scalar.op(1), 0, 0],
        op::S_BFE_I32 | op::S_BFE_U32 => ops![scalar.op(1), field & 0x3f, field >> 16 & 0x7f],
        _ => [1, 2, 3].map(|index| scalar.op(index)),
    };
    let mut operands = vec![Operand::Imm(0); facts().desc(vector).num_operands()];
    operands[0] = scalar.op(0);
    for (name, source) in [Name::Src0, Name::Src1, Name::Src2].into_iter().zip(sources) {
        if let Some(index) = vector.index_of(name) {
            operands[index] = source;
        }
    }
    operands
}

/// Emits `inputs` with a result of the size that the opcode writes, and a zero `op_sel` if it takes one.
fn with_own_result(out: &mut Emitter, work: &mut Worklist, vector: Opcode, inputs: NewInst) -> Result<()> {
    let is_half = out.operand_class(vector, 0).is_some_and(|class| class.bits() == 16);
    let (result, old) = (out.new_reg(if is_half { class::VGPR_16 } else { class::VGPR_32 }), out.source(0).reg());
    let new = out.add(inputs.when(vector.has_operand(Name::OpSel), |new| new.imm(0)));
    out.insert_operand(new.op(0), result.with(RegFlags::DEF));
    out.replace_reg(old, result);
    if is_half {
        fit_halves(out, new);
    }
    legalize(out, new)?;
    work.push_users(out, result);
    Ok(())
}

fn add_without_carry(func: &mut Function, work: &mut Worklist, inst: Inst) -> Result<()> {
    let result = func.new_reg(class::VGPR_32);
    func.remove_operand(inst.op(3));
    func.set_opcode(inst, if func[inst].opcode() == op::S_ADD_I32 { op::V_ADD_U32_e64 } else { op::V_SUB_U32_e64 });
    func.add_operand(inst, 0);
    func.add_descriptor_implicits(inst);
    func.replace_reg(func[inst].op(0).reg(), result);
    func.did(&[inst], || "moved to the vector unit: an input differs between lanes".to_owned());
    legalize(func, inst)?;
    work.push_users(func, result);
    Ok(())
}

fn add_with_carry(out: &mut Emitter, work: &mut Worklist) -> Result<()> {
    let (inst, mask_class) = (out.origin, out.wave().mask_class);
    let (vector, carry_in) = match out[inst].opcode() {
        op::S_UADDO_PSEUDO => (op::V_ADD_CO_U32_e64, None),
        op::S_USUBO_PSEUDO => (op::V_SUB_CO_U32_e64, None),
        op::S_ADD_CO_PSEUDO => (op::V_ADDC_U32_e64, Some(out.source(4).reg())),
        _ => (op::V_SUBB_U32_e64, Some(out.source(4).reg())),
    };
    if let Some(carry) = carry_in.filter(|&carry| out.constrain(carry, mask_class).is_none()) {
        out.value(mask_class, op::COPY, ops![carry]);
    }
    let result = new_result(out);
    let new = build(vector).def(result).def(out.source(1).reg()).op(out.source(2)).op(out.source(3));
    let new = out.add(new.ops(carry_in.map(Operand::from)).imm(0));
    legalize(out, new)?;
    work.replace_result(out, inst, result);
    Ok(())
}

fn convert_high_half(out: &mut Emitter, work: &mut Worklist, vector: Opcode) {
    let ([half, result], source, inst) = (out.new_regs(class::VGPR_32), out.source(1), out.origin);
    if out.st().uses_real_true16() {
        out.put(op::COPY, half, [source]);
        out.put(vector, result, ops![0, half.part(sub::hi16), 0, 0, 0]);
    } else {
        out.put(op::V_LSHRREV_B32_e64, half, ops![16, source]);
        out.put(vector, result, ops![0, half, 0, 0]);
    }
    work.replace_result(out, inst, result);
}

fn compare(out: &mut Emitter, work: &mut Worklist, vector: Opcode) -> Result<()> {
    let (inst, mask_class) = (out.origin, out.wave().mask_class);
    let mask = out.new_reg(mask_class);
    let mut operands = vec![Operand::Imm(0); facts().desc(vector).num_operands()];
    operands[0] = mask.with(RegFlags::DEF);
    for (from, name) in [Name::Src0, Name::Src1].into_iter().enumerate() {
        operands[vector.index_of(name).unwrap_or(from + 1)] = out.source(from);
    }
    let new = out.add(build(vector).ops(operands).flags(out[inst].flags));
    if vector.traits().contains(OpTraits::TRUE16) {
        fit_halves(out, new);
    }
    legalize(out, new)?;
    queue_scc_readers(out, work, inst, mask);
    Ok(())
}

/// By now the condition is a lane mask if the comparison has moved, and else still SCC.
fn select(out: &mut Emitter, work: &mut Worklist) -> Result<()> {
    let (inst, wave) = (out.origin, out.wave());
    let [old, if_set, if_clear, condition] = [0, 1, 2, 3].map(|index| out.source(index));
    let mut mask = condition.reg();
    if mask != reg::SCC && (if_set.as_imm(), if_clear.as_imm()) == (Some(-1), Some(0)) {
        out.replace_reg(old.reg(), mask);
        return Ok(());
    }
    if mask == reg::SCC {
        mask = out.new_reg(wave.mask_class);
        let writer = out.insts_before(inst).rfind(|&above| out[above].defines_reg(reg::SCC));
        match writer.filter(|&writer| out[writer].is_copy() && out[writer].op(0).reg() == reg::SCC) {
            Some(copy) => _ = out.put(op::COPY, mask, ops![out[copy].op(1).reg()]),
            None => {
                let spread = out.put(wave.cselect, mask, ops![-1, 0]);
                out.set_undef(spread.op(3), condition.is_undef());
            }
        }
    }
    let result = new_result(out);
    let new = if out[inst].opcode() == op::S_CSELECT_B32 {
        out.put(op::V_CNDMASK_B32_e64, result, ops![0, if_clear, 0, if_set, mask])
    } else {
        out.put(op::V_CNDMASK_B64_PSEUDO, result, ops![if_clear, if_set, mask])
    };
    out.replace_reg(old.reg(), result);
    legalize(out, new)?;
    work.push_users(out, result);
    Ok(())
}

/// Queues what reads the SCC that `writer` sets, and makes it read `mask` if there is one.
fn queue_scc_readers(func: &mut Function, work: &mut Worklist, writer: Inst, mask: Reg) {
    let mut next = func.next(writer);
    while let Some(inst) = next {
        next = if func[inst].defines_reg(reg::SCC) { None } else { func.next(inst) };
        let Some(index) = func[inst].find_use(reg::SCC) else { continue };
        if func[inst].is_copy() {
            func.replace_reg(func[inst].op(0).reg(), mask);
            func.erase(inst);
        } else {
            func.set_reg(inst.op(index), mask.some().unwrap_or(reg::SCC));
            work.push(func, inst);
        }
    }
}

/// `reader` now takes its carry from VCC, so what sets that carry must move too, unless it has.
fn queue_scc_writer(func: &Function, work: &mut Worklist, reader: Inst) {
    let mut above = func.insts_before(reader).rev().take_while(|&inst| !func[inst].modifies_reg(reg::VCC));
    if let Some(writer) = above.find(|&inst| func[inst].defines_reg(reg::SCC)) {
        work.push(func, writer);
    }
}
