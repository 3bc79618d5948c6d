//! Spills of VGPRs into unused AGPRs, and the reverse, in the place of memory.
//!
//! ```text
//! SI_SPILL_V32_SAVE $vgpr0, %stack.0   =>   $agpr0 = V_ACCVGPR_WRITE_B32_e64 $vgpr0
//! ```

use super::access::{Piece, Transfer};
use super::indices;
use super::site::{Site, add_live_in_everywhere};
use super::spare::Spare;
use crate::prelude::*;
use amdgpu::info::BankSpill;
use amdgpu::inst::RELOAD_REUSE_MARK;
use amdgpu::regs::channels;

pub const SPILL_TO_OTHER_BANK: Flag<bool> =
    Flag::switch("amdgpu-spill-vgpr-to-agpr", true, "Spills VGPRs to free AGPRs, and AGPRs to free VGPRs.");

/// No tuple has more dwords, so a larger slot is not filled.
const MOST_DWORDS: u64 = 32;

/// Finds registers to stand in for `slot`, from its top dword down. Returns whether there are enough.
fn assign(func: &mut Function, slot: FrameIndex, holds_agprs: bool) -> bool {
    if let Some(known) = func.info().spills.in_other_bank.get(&slot).filter(|known| !known.regs.is_empty()) {
        return known.is_complete;
    }
    let count = (func.frame[slot].size / 4).min(MOST_DWORDS) as usize;
    let preserved = func.info().convention.call_mask(&func.st());
    let is_spare = |&reg: &Reg| {
        func.is_allocatable(reg) && !func.is_phys_used(reg) && preserved.is_none_or(|mask| mask.clobbers(reg))
    };
    let class = if holds_agprs { class::VGPR_32 } else { class::AGPR_32 };
    let found: Vec<Reg> = facts().class_regs(class).filter(is_spare).take(count).collect();
    found.iter().for_each(|&reg| func.reserve(reg));
    let regs = std::iter::repeat_n(Reg::NONE, count - found.len()).chain(found.iter().rev().copied()).collect();
    let (spills, is_complete) = (&mut func.info_mut().spills, found.len() == count);
    spills.in_other_bank.insert(slot, BankSpill { regs, is_complete, is_dead: false });
    if holds_agprs { &mut spills.vgprs_holding_agprs } else { &mut spills.agprs_holding_vgprs }.extend(found);
    is_complete
}

/// Rewrites the spills that fit in the other bank whole, and drops their slots.
pub fn spill_there(func: &mut Function) -> Result<()> {
    let is_on = func.options.get(SPILL_TO_OTHER_BANK);
    if !func.st().has_agprs() || !func.info().spills.has_vgpr_spills || !is_on {
        return Ok(());
    }
    let (mut moved, mut in_memory) = (std::collections::BTreeSet::new(), Vec::new());
    for inst in func.body().collect::<Vec<_>>() {
        let data = &func[inst];
        let name = if data.is_sgpr_spill() { Name::Addr } else { Name::Vaddr };
        let Some((at, slot)) = func.named(inst, name).and_then(|at| Some((at, func[at].as_frame()?))) else { continue };
        if !data.is_vgpr_spill() {
            in_memory.extend((data.is_mubuf() || data.is_sgpr_spill()).then_some(slot));
            continue;
        }
        let needs_liveness = data.is_wwm_spill() || data.named_imm(Name::Offset) != 0 || func.frame[slot].offset != 0;
        if assign(func, slot, func.is_agpr(func[inst].named_reg(Name::Vdata))) {
            let mut spare = Spare::at_end(func, func.block_of(inst), &[]);
            while needs_liveness && spare.scavenger.cursor != func.after(inst) {
                spare.step_back(func);
            }
            indices::rewrite(func, &mut spare, at)?;
            moved.insert(slot);
        }
    }
    moved.iter().filter(|slot| !in_memory.contains(slot)).for_each(|&slot| func.frame.remove(slot));
    let spills = &func.info().spills;
    let holders = [&spills.agprs_holding_vgprs[..], &spills.vgprs_holding_agprs].concat();
    add_live_in_everywhere(func, &holders);
    codegen::frame::debug::forget_slots(func, |slot| moved.contains(&slot));
    Ok(())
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

/// Moves the top dwords of `piece` that have a stand-in. Returns how many bytes that was.
pub fn move_top_of(func: &mut Function, site: Site, transfer: &Transfer, piece: Piece) -> u32 {
    let (whole, range) = (transfer.value, piece.start / 4..(piece.start + piece.bytes) / 4);
    let is_tuple = func.bits_of(whole) > 32;
    let flags = RegFlags::DEF.when(!transfer.is_store) | RegFlags::KILL.when(transfer.is_kill);
    let mut moved = 0;
    for dword in range.clone().rev() {
        let part = if is_tuple { whole.sub(channels(dword, 1)) } else { whole };
        let Some(inst) = move_dword(func, site, transfer.slot, dword, part.with(flags)) else { break };
        let opens = piece.is_first && moved == 0;
        if is_tuple && transfer.is_store && opens {
            func.add_implicit_def(inst, whole);
        }
        if is_tuple && (piece.is_first || piece.is_last) {
            func.add_operand(inst, whole.with(transfer.whole_flags(opens, piece.is_last && dword == range.start)));
        }
        moved += 4;
    }
    moved
}
