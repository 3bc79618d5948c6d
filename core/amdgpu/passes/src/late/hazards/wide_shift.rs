//! On gfx90a a 64-bit shift also reads the VGPR after its amount, and goes wrong if the wave does not have that one.
//! VGPRs are given out in eights, so an amount in the last of a group moves elsewhere for the shift.

use smallvec::{SmallVec, smallvec};

use crate::prelude::*;

/// Returns the vector instructions that now precede `shift`.
pub fn move_amount(func: &mut Function, shift: Inst) -> SmallVec<[Inst; 2]> {
    let Some(at) = exposed_amount(func, shift) else { return SmallVec::new() };
    let (amount, result) = (func[at], func[shift].op(0).reg());
    let new = if func[shift].named_reg(Name::Src1) == result {
        swap_away(func, shift, at)
    } else {
        let low = result.sub(sub::sub0);
        let copy = func.emit_for(shift, build(op::V_MOV_B32_e32).def(low).op(amount));
        func.set_reg(at, low);
        func.set_kill(at, true);
        smallvec![copy]
    };
    for &inst in &new {
        func.did(&[inst, shift], || "A 64-bit shift must not take its amount from the wave's last VGPR.".into());
    }
    new
}

fn exposed_amount(func: &Function, inst: Inst) -> Option<OpRef> {
    let is_shift = matches!(func[inst].opcode(), op::V_LSHLREV_B64_e64 | op::V_LSHRREV_B64_e64 | op::V_ASHRREV_I64_e64);
    if !is_shift || !func.st().has_wide_shift_bug() {
        return None;
    }
    let at = func.named(inst, Name::Src0)?;
    let amount = func[at].reg();
    let is_last_of_group = amount.is_phys() && func.is_vgpr(amount) && amount.hw_index() % 8 == 7;
    let has_next = || amount != reg::VGPR255 && func.is_phys_used(amount.offset(1));
    (is_last_of_group && !has_next()).then_some(at)
}

/// The shift works in place, so its result has no room for the amount. Another register is borrowed and given back; or
/// a pair, if the amount is the high half of the value.
fn swap_away(func: &mut Function, shift: Inst, at: OpRef) -> SmallVec<[Inst; 2]> {
    let (data, amount) = (&func[shift], func[at].reg());
    let (result, is_in_value) = (data.op(0).reg(), data.modifies_reg(amount));
    let mut candidates = facts().class_regs(if is_in_value { class::VReg_64_Align2 } else { class::VGPR_32 });
    let Some(spare) = candidates.find(|&reg| !data.modifies_reg(reg) && !data.reads_reg(reg)) else {
        return SmallVec::new();
    };
    let swaps: SmallVec<[(Reg, Reg); 2]> = match is_in_value {
        true => smallvec![(result.sub(sub::sub0), spare.sub(sub::sub0)), (amount, spare.sub(sub::sub1))],
        false => smallvec![(amount, spare)],
    };

    // A load may still be on its way to the borrowed register.
    func.emit_for(shift, build(op::S_WAITCNT).imm(0));
    let mut before = SmallVec::new();
    for &(own, borrowed) in &swaps {
        let swap = build(op::V_SWAP_B32).def(borrowed).def(own);
        before.push(func.emit_for(shift, swap.reg_with(own, RegFlags::UNDEF).reg_with(borrowed, RegFlags::UNDEF)));
    }
    for &(own, borrowed) in swaps.iter().rev() {
        let swap = build(op::V_SWAP_B32).def(own).def(borrowed).reg(borrowed).reg(own);
        func.emit(func.just_after(shift), swap.derived_from(shift));
    }

    let value = func.named(shift, Name::Src1).filter(|_| is_in_value).map(|value| (value, spare));
    for (operand, reg) in [(at, swaps[swaps.len() - 1].1)].into_iter().chain(value) {
        func.set_reg(operand, reg);
        func.set_kill(operand, false);
        func.set_undef(operand, true);
    }
    if is_in_value {
        func.set_reg(shift.op(0), spare);
    }
    before
}
