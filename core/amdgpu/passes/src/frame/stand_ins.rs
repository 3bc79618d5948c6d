//! The unused AGPRs that stand in for the spill slot of VGPRs, and the reverse.

use amdgpu::info::BankSpill;
use amdgpu::inst::RELOAD_REUSE_MARK;

use super::site::Site;
use crate::prelude::*;

/// No tuple has more dwords, so a larger slot is not filled.
const MOST_DWORDS: u64 = 32;

/// Finds registers to stand in for `slot`, from its top dword down. Returns whether there are enough.
/// `passed` counts the registers at the start of the bank that are known not to be spare.
pub fn assign(func: &mut Function, slot: FrameIndex, holds_agprs: bool, passed: &mut usize) -> bool {
    if let Some(known) = func.info().spills.in_other_bank.get(&slot).filter(|known| !known.regs.is_empty()) {
        return known.is_complete;
    }
    let count = (func.frame[slot].size / 4).min(MOST_DWORDS) as usize;
    let preserved = func.info().convention.call_mask(&func.st());
    let is_spare = |&reg: &Reg| {
        func.is_allocatable(reg) && !func.is_phys_used(reg) && preserved.is_none_or(|mask| mask.clobbers(reg))
    };
    let class = if holds_agprs { class::VGPR_32 } else { class::AGPR_32 };
    *passed += facts().class_regs(class).skip(*passed).take_while(|reg| !is_spare(reg)).count();
    let found: Vec<Reg> = facts().class_regs(class).skip(*passed).filter(is_spare).take(count).collect();
    found.iter().for_each(|&reg| func.reserve(reg));
    let regs = std::iter::repeat_n(Reg::NONE, count - found.len()).chain(found.iter().rev().copied()).collect();
    let (spills, is_complete) = (&mut func.info_mut().spills, found.len() == count);
    spills.in_other_bank.insert(slot, BankSpill { regs, is_complete, is_dead: false });
    if holds_agprs { &mut spills.vgprs_holding_agprs } else { &mut spills.agprs_holding_vgprs }.extend(found);
    is_complete
}

/// Moves one dword between `value` and the register that stands in for that dword of `slot`, if there is one.
pub fn move_dword(func: &mut Function, site: Site, slot: FrameIndex, dword: u32, value: Operand) -> Option<Inst> {
    let holder = func.info().spills.in_other_bank.get(&slot)?.regs.get(dword as usize)?.some()?;
    let (to, from) = if value.is_def() { (value.reg(), holder) } else { (holder, value.reg()) };
    let opcode = match (func.is_vgpr(to), func.is_vgpr(from)) {
        (true, false) => op::V_ACCVGPR_READ_B32_e64,
        (false, true) => op::V_ACCVGPR_WRITE_B32_e64,
        _ => op::COPY,
    };
    let inst = site.put(func, opcode, to, [from.with(RegFlags::KILL.when(value.is_kill()))]);
    func[inst].asm_flags |= RELOAD_REUSE_MARK;
    Some(inst)
}
