//! Shorter encodings of vector and image instructions.

use amdgpu_facts::image::{Encoding, Image};
use amdgpu_facts::op::*;

use super::{hint, is_allocated};
use crate::prelude::*;
use amdgpu::inst::constants::literal_forms;

/// The short encodings of 16-bit instructions use the top bit of a VGPR's number to choose its half.
fn has_high_vgpr(func: &Function, inst: Inst) -> bool {
    let is_high = |reg: Reg| (class::VGPR_32.contains(reg) || class::VGPR_16.contains(reg)) && reg.hw_index() >= 128;
    func[inst].explicit().iter().any(|operand| operand.is_phys() && is_high(operand.reg()))
}

pub fn shorten(func: &mut Function, inst: Inst) {
    if let Some(forms) = literal_forms(func[inst].opcode()) {
        multiply_add(func, inst, forms);
        return;
    }
    let st = func.st();
    let unread = func.named(inst, Name::Sdst).filter(|&at| func[at].is_virt() && !func.has_uses(func[at].reg()));
    if st.has(Feature::Gfx10_3Insts)
        && let Some(at) = unread
    {
        func.set_reg(at, if st.is_wave32() { reg::SGPR_NULL } else { reg::SGPR_NULL64 });
    }
    if func.e32_form(func[inst].opcode()).is_none() {
        return;
    }
    let short = match short_form(func, inst) {
        Ok(short) => short,
        Err(reason) => return func.declined(&[inst], || format!("keeps the 64-bit encoding: {reason}")),
    };
    let new = func.emit_short_form(inst, short);
    for extra in func.extra_operands(inst) {
        func.add_operand(new, extra);
    }
    if func[inst].named(Name::Sdst).is_some_and(Operand::is_dead) {
        let vcc = func.wave().vcc;
        func.set_flag_where(new, RegFlags::DEAD, true, |operand| {
            operand.is_implicit() && operand.is_def() && operand.reg() == vcc
        });
    }
    func.erase(inst);
    func.reshaped(&[new], || "its operands fit the 32-bit encoding".into());
    // That encoding has room for a literal.
    if !fold_literal(func, new) && func.swap_sources(new) && !fold_literal(func, new) {
        func.swap_sources(new);
    }
}

/// The 32-bit opcode, if `inst` can have it now. It may commute `inst`, and leave hints.
fn short_form(func: &mut Function, inst: Inst) -> Result<Opcode, &'static str> {
    if let Some(objection) = func.objection_to_short_form(inst)
        && (!func.swap_sources(inst) || func.objection_to_short_form(inst).is_some())
    {
        return Err(objection);
    }
    let (data, st, vcc) = (&func[inst], func.st(), func.wave().vcc);
    let short = forms::e32(data.opcode()).ok_or("it has no other")?;
    let is_true16 = data.traits().contains(OpTraits::TRUE16);
    let gains_wide_literal = st.has(Feature::Has64BitLiterals) && !is_true16;
    let reads_mask = short == V_CNDMASK_B32_e32 || data.has_operand(Name::Sdst);
    let masks = [data.named(Name::Sdst), data.named(Name::Src2).filter(|_| reads_mask)];
    let first = data.op(0);
    if short.is_vopc() && !data.has_operand(Name::Sdst) && first.is_reg() && first.reg() != vcc {
        hint(func, first.reg(), vcc);
        Err("llc takes the first source of a compare that writes only EXEC for its result, which would have to be VCC")
    } else if masks.iter().flatten().any(|mask| mask.reg() != vcc) {
        masks.iter().flatten().for_each(|mask| hint(func, mask.reg(), vcc));
        Err("its carry or condition is not in VCC, which the short one implies")
    } else if st.has(Feature::Vop3Literal) && !gains_wide_literal && !is_allocated(func) {
        Err("this CPU gains nothing by the short one before allocation")
    } else if st.has(Feature::True16) && is_true16 && has_high_vgpr(func, inst) {
        Err("the short one of a 16-bit instruction reaches only v0 to v127")
    } else {
        Ok(short)
    }
}

fn fold_literal(func: &mut Function, inst: Inst) -> bool {
    let Some(at) = func.named(inst, Name::Src0).filter(|&at| func[at].is_virt()) else { return false };
    let reg = func[at].reg();
    let Some(def) = func.only_definer(reg).filter(|&def| func[def].is_move_imm()) else { return false };
    let value = func[def].op(1);
    if !(value.is_imm() || value.is_frame() || value.is_global()) || !func.is_legal_at(at, value) {
        return false;
    }
    func.set_operand(at, value);
    if !func.has_uses(reg) {
        func.erase(def);
    }
    true
}

fn multiply_add(func: &mut Function, inst: Inst, [with_addend, with_factor]: [Opcode; 2]) -> Option<()> {
    let data = &func[inst];
    let is_lacked = data.opcode() == V_FMA_F64_e64 && !func.st().has_encoding(with_addend);
    if is_lacked || !func.st().has(Feature::Vop3Literal) || !is_allocated(func) || data.has_modifiers_set() {
        return None;
    }
    let [a, b, c] = [func.named(inst, Name::Src0)?, func.named(inst, Name::Src1)?, func.named(inst, Name::Src2)?];
    let is_literal = |at: OpRef| func[at].is_imm() && !func.is_inline_at(at);
    let is_vgpr = |at: OpRef| func[at].is_reg() && func.is_vgpr(func[at].reg());
    let (opcode, second) = match is_literal(c) {
        true => (with_addend, [b, a].into_iter().find(|&at| is_vgpr(at))?),
        false => (with_factor, [b, a].into_iter().find(|&at| is_literal(at) && is_vgpr(c))?),
    };
    if opcode.traits().contains(OpTraits::TRUE16) && has_high_vgpr(func, inst) {
        return None;
    }
    func.reshaped(&[inst], || "the form with a literal operand is 4 bytes shorter".into());
    if second == b {
        func.remove_modifiers(inst);
        func.set_opcode(inst, opcode);
    } else {
        func.emit_for(inst, build(opcode).def(data.op(0).reg()).ops([b, a, c].map(|at| func[at])).flags(data.flags));
        func.erase(inst);
    }
    Some(())
}

/// An image instruction whose separate address registers turned out to be consecutive names them as one tuple.
pub fn join_addresses(func: &mut Function, inst: Inst) -> Option<()> {
    let image = Image::of(func[inst].opcode())?;
    let encoding = match image.encoding {
        Encoding::Gfx10Nsa => Encoding::Gfx10,
        Encoding::Gfx11Nsa => Encoding::Gfx11,
        _ => return None,
    };
    let first = func.named(inst, Name::Vaddr0)?;
    let dwords = if image.address_dwords > 12 { 16 } else { image.address_dwords };
    let most = func.st().max_nsa_size(false);
    let count = if dwords > most { most } else { image.address_operands } as usize;
    let parts = func[inst].operands().get(first.index..first.index + count)?.to_vec();
    let follows =
        |pair: &[Operand]| pair[1].reg().hw_index() == pair[0].reg().hw_index() + func.bits_of(pair[0].reg()) / 32;
    if !parts.iter().all(|part| part.is_phys()) || !parts.windows(2).all(follows) {
        func.declined(&[inst], || "keeps its list of addresses: the registers are not consecutive".into());
        return None;
    }
    let tuple =
        facts().class_regs(Bank::Vgpr.class(dwords * 32, false)?).nth(parts.first()?.reg().hw_index() as usize)?;
    let opcode = Image { encoding, address_dwords: dwords, ..image }.opcode()?;
    let old_value = func[inst].find(|operand| operand.is_implicit() && operand.is_tied());
    if let Some(index) = old_value {
        func.untie(inst.op(index));
    }
    func.set_opcode(inst, opcode);
    func.set_reg(first, tuple);
    func.set_undef(first, parts.iter().all(|part| part.is_undef()));
    func.set_kill(first, dwords == image.address_dwords && parts.iter().all(|part| part.is_kill()));
    (1..count).for_each(|_| func.remove_operand(inst.op(first.index + 1)));
    if let Some(index) = old_value {
        func.tie(inst, 0, index + 1 - count);
    }
    func.reshaped(&[inst], || "its addresses are in consecutive registers, so one tuple names them".into());
    Some(())
}
