//! Scalar instructions and moves that can do without a 32-bit literal.

use amdgpu_facts::op::*;

use super::hint;
use crate::prelude::*;
use amdgpu::inst::commute::commute;

fn literal(func: &Function, at: OpRef) -> Option<i64> {
    func[at.inst].op(at.index).as_imm().filter(|_| !func.is_inline_at(at))
}

fn as_signed_16(value: i64) -> Option<i64> {
    i16::try_from(value as i32).ok().map(i64::from)
}

fn rewrite(func: &mut Function, at: OpRef, opcode: Opcode, constant: i64) {
    func.set_opcode(at.inst, opcode);
    func.set_imm(at, constant);
    func.reshaped(&[at.inst], || "this form needs no 32-bit literal".into());
}

/// A move of a constant that has 16 bits, or that is an inline one inverted or reversed.
pub fn avoid_literal(func: &mut Function, mov: Inst) {
    let Some(value) = literal(func, mov.op(1)) else { return };
    let inline = |value: i32| Some(i64::from(value)).filter(|&value| func.st().is_inline_32(value));
    let (inverted, reversed) = (inline(!(value as i32)), inline((value as i32).reverse_bits()));
    let choice = match func[mov].is_salu() {
        true => as_signed_16(value).zip(Some(S_MOVK_I32)).or(reversed.zip(Some(S_BREV_B32))),
        false => inverted.zip(Some(V_NOT_B32_e32)).or(reversed.zip(Some(V_BFREV_B32_e32))),
    };
    if let Some((constant, opcode)) = choice {
        rewrite(func, mov.op(1), opcode, constant);
    }
}

/// Whether the result and the first source are one register. Before allocation it asks for that.
fn works_in_place(func: &mut Function, inst: Inst) -> bool {
    let (result, Some(source)) = (func[inst].op(0).reg(), func[inst].op(1).as_reg()) else { return false };
    if result.is_virt() {
        hint(func, result, source);
        hint(func, source, result);
    }
    result.is_phys() && result == source
}

pub fn arithmetic(func: &mut Function, inst: Inst) {
    if !func[inst].op(1).is_reg() && func[inst].op(2).is_reg() {
        // llc loses track of the sources as it swaps them, so the rest waits for its next run.
        commute(func, inst, [1, 2]);
        return;
    }
    if works_in_place(func, inst)
        && let Some(constant) = literal(func, inst.op(2)).and_then(as_signed_16)
    {
        rewrite(func, inst.op(2), if func[inst].opcode() == S_ADD_I32 { S_ADDK_I32 } else { S_MULK_I32 }, constant);
        func.tie(inst, 0, 1);
    }
}

/// A mask of one bit becomes that bit's number, and one whose inverse is inline goes to the inverting instruction.
pub fn logic(func: &mut Function, inst: Inst) {
    let Some(mask) = literal(func, inst.op(2)).map(|mask| mask as u32) else { return };
    let (one_bit, inverting) = match func[inst].opcode() {
        S_AND_B32 => (Some((S_BITSET0_B32, !mask)), S_ANDN2_B32),
        S_OR_B32 => (Some((S_BITSET1_B32, mask)), S_ORN2_B32),
        _ => (None, S_XNOR_B32),
    };
    let one_bit = one_bit.filter(|form| form.1.is_power_of_two() && func[inst].has_dead_def(reg::SCC));
    if one_bit.is_none() && !func.st().is_inline_32((!mask).into()) || !works_in_place(func, inst) {
        return;
    }
    let Some((opcode, bit)) = one_bit else {
        func.become_simpler(inst, inverting);
        return rewrite(func, inst.op(2), inverting, (!mask).into());
    };
    let old = func[inst].op(1);
    func.become_simpler(inst, opcode);
    rewrite(func, inst.op(1), opcode, bit.trailing_zeros().into());
    func.set_operand(inst.op(2), old.reg().with(old.flags() & (RegFlags::KILL | RegFlags::UNDEF)));
    func.tie(inst, 0, 2);
}

pub fn compare(func: &mut Function, inst: Inst) {
    if !func.st().has_s_cmpk() {
        return;
    }
    if !func[inst].op(0).is_reg() {
        commute(func, inst, [0, 1]);
    }
    let short = forms::sopk(func[inst].opcode()).filter(|_| func[inst].op(0).is_reg());
    let Some((short, value)) = short.zip(literal(func, inst.op(1))) else { return };
    let (signed, unsigned) = (as_signed_16(value), u16::try_from(value).ok().map(i64::from));
    let choice = match short {
        S_CMPK_EQ_U32 => signed.zip(Some(S_CMPK_EQ_I32)).or(unsigned.zip(Some(short))),
        S_CMPK_LG_U32 => signed.zip(Some(S_CMPK_LG_I32)).or(unsigned.zip(Some(short))),
        S_CMPK_GT_U32 | S_CMPK_GE_U32 | S_CMPK_LT_U32 | S_CMPK_LE_U32 => unsigned.zip(Some(short)),
        _ => signed.zip(Some(short)),
    };
    if let Some((constant, opcode)) = choice {
        rewrite(func, inst.op(1), opcode, constant);
    }
}
