//! Builds the frame: saves registers, lays the objects out, writes prologue and epilogues, and rewrites frame indices.
//!
//! ```text
//! $sgpr4 = S_MOV_B32 %stack.1   =>   $sgpr5 = S_ADD_I32 $sgpr32, 16
//!                                    $sgpr4 = S_MOV_B32 killed $sgpr5
//! ```

use codegen::frame::layout::{self, Plan, round_up};
use codegen::frame::{blocks_outside_frame, debug, frame_blocks};
use codegen::regalloc::Spill;
use mir::{MemFlags, StackId};

use super::access::fits_offset;
use super::lanes::{self, Holder};
use super::other_bank::{self, SPILL_TO_OTHER_BANK};
use super::saves::{self, Saved};
use super::shape::{has_live_objects, realigns_stack, scale};
use super::site::Site;
use super::{callable, entry, indices, scalar_spills};
use crate::prelude::*;
use crate::regalloc::stack_slots::{self, SPILL_SGPR_TO_VGPR};
use amdgpu::info::SgprSave;

pub static PASS: Pass = Pass {
    name: "prologepilog",
    new_name: "prolog-epilog",
    title: "Prologue/Epilogue Insertion & Frame Finalization",
    sentence: "Lays out the stack frame, writes the prologue and epilogue, and turns frame indices into addresses.",
    group: Group::Frame,
    flags: &[SPILL_SGPR_TO_VGPR.spec, SPILL_TO_OTHER_BANK.spec],
    without_blocks: WithoutBlocks::Crashes,
    run: |func, _| run(func),
    ..Pass::BASE
};

fn run(func: &mut Function) -> Result<()> {
    if func.attr("zero-call-used-regs").is_some_and(|kind| kind != "skip") || func.has_attr("split-stack") {
        return Err(Error::unsupported("the attributes zero-call-used-regs and split-stack"));
    }
    let expects_frame = !func.info().is_entry || func.frame.has_objects() || func.frame.has_calls;
    lower_call_frames(func);
    let (first, exits) = frame_blocks(func);
    let parameters = debug::lift_parameters(func, first);
    let saved = saves::vector(func)?.map(|regs| saves::assign_slots(func, regs)).unwrap_or_default();
    if let Some(save) = saved.first()
        && !expects_frame
    {
        let text = format!("an entry function with no frame changes the callee-saved {}", func.show_reg(save.reg));
        return Err(
            Error::crash(text).with_help("define it as an amdgpu_kernel in the IR, since a kernel saves nothing")
        );
    }
    let is_naked = func.has_attr("naked");
    if !is_naked {
        save_and_restore(func, &saved, first, &exits)?;
    }
    other_bank::spill_there(func)?;
    let emergency = lay_out(func, &saved);
    if !is_naked && func.info().is_entry {
        entry::prologue(func, first)?;
    } else if !is_naked {
        callable::prologue(func, first)?;
        exits.into_iter().try_for_each(|exit| callable::epilogue(func, exit))?;
    }
    let top = func.start(first);
    parameters.into_iter().for_each(|value| func.insert(top, value));
    lower_reserved_regs(func);
    if func.frame.has_objects() {
        func.block_list().into_iter().try_for_each(|block| indices::rewrite_block(func, block, &emergency))?;
    }
    (func.frame.save_points, func.frame.restore_points) = (Vec::new(), Vec::new());
    warn_of_large_frame(func);
    Ok(())
}

/// Registers that were set aside at the top of their files move down, now that it is known which are unused.
fn lower_reserved_regs(func: &mut Function) {
    if func.st().reaches_agprs_through_vgprs()
        && let Some(lowest) = func.unused_reg(class::VGPR_32, false)
        && lowest.hw_index() < func.info().vgpr_for_agpr_copy.hw_index()
    {
        func.info_mut().vgpr_for_agpr_copy = lowest;
        func.reserve(lowest);
    }
    if func.info().long_branch_reg.is_some()
        && let Some(lowest) = func.unused_reg(class::SGPR_64, false)
    {
        func.info_mut().long_branch_reg = lowest;
        func.reserve(lowest);
    }
}

fn warn_of_large_frame(func: &Function) {
    let limit = func.attr("warn-stack-size").and_then(|limit| limit.parse().ok()).unwrap_or(u64::from(u32::MAX));
    let (size, name) = (func.frame.stack_size, &func.name);
    if size > limit {
        func.warn_at_definition(format_args!("stack frame size ({size}) exceeds limit ({limit}) in function '{name}'"));
    }
}

/// Removes the markers around calls. Where the frame has no room for outgoing arguments, they move the stack pointer.
fn lower_call_frames(func: &mut Function) {
    let is_marker = |&inst: &Inst| matches!(func[inst].opcode(), op::ADJCALLSTACKUP | op::ADJCALLSTACKDOWN);
    let markers: Vec<(Inst, i64)> = func.body().filter(is_marker).map(|inst| (inst, func[inst].op(0).imm())).collect();
    func.frame.max_call_frame_size = Some(markers.iter().map(|marker| marker.1 as u64).max().unwrap_or(0));
    let stack_pointer = func.info().stack_pointer;
    for (marker, bytes) in markers {
        if bytes != 0 && func.has_frame_pointer() {
            let step = round_up(bytes, func.frame.stack_align).wrapping_mul(scale(func).into());
            let step = if func[marker].opcode() == op::ADJCALLSTACKUP { step } else { step.wrapping_neg() };
            func.emitter(marker).put_ignoring_scc(op::S_ADD_I32, stack_pointer, ops![stack_pointer, step]);
        }
        func.erase(marker);
    }
    func.block_list().into_iter().for_each(|block| func[block].call_frame_size = 0);
}

fn save_and_restore(func: &mut Function, saved: &[Saved], first: Block, exits: &[Block]) -> Result<()> {
    func.frame.callee_saves_valid = true;
    if saved.is_empty() {
        return Ok(());
    }
    transfer(func, func.start(first), saved.iter(), true)?;
    for block in blocks_outside_frame(func) {
        for save in saved {
            if !func.is_reserved(save.reg) && !func[block].is_live_in(save.reg) {
                func[block].add_live_in(save.reg);
            }
        }
    }
    exits.iter().try_for_each(|&exit| transfer(func, func.before_terminators(exit), saved.iter().rev(), false))
}

fn transfer<'a>(func: &mut Function, pos: Pos, saved: impl Iterator<Item = &'a Saved>, is_store: bool) -> Result<()> {
    for &Saved { reg, slot, mask } in saved {
        let Some(mask) = mask else {
            let spill =
                Spill { reg, slot, class: facts().minimal_class(reg).unwrap_or(class::VGPR_32), owner: Reg::NONE };
            let access = if is_store {
                stack_slots::store(func, pos, spill, true)
            } else {
                stack_slots::load(func, pos, spill)
            }?;
            func.did(&[access], || super::saves::reason(reg, is_store));
            continue;
        };
        let (new, access) = match is_store {
            true => (build(op::SI_BLOCK_SPILL_V1024_SAVE).reg(reg), MemFlags::STORE),
            false => (build(op::SI_BLOCK_SPILL_V1024_RESTORE).def(reg), MemFlags::LOAD),
        };
        let new = new.ops(ops![slot, func.info().stack_pointer, 0, mask]);
        let new = new.mem(func.frame_access(access, slot, func.frame[slot].size));
        let access = Site::at(pos, pos.inst.and_then(|inst| func[inst].loc)).add(func, new);
        func.did(&[access], || super::saves::reason(reg, is_store));
        func[pos.block].add_live_in(reg);
        func.info_mut().spills.has_vgpr_spills = true;
    }
    if func.st().has(Feature::BlockVgprCsr) {
        func[pos.block].sort_live_ins();
    }
    Ok(())
}

/// Assigns the offsets, and returns the emergency slots.
fn lay_out(func: &mut Function, saved: &[Saved]) -> Vec<FrameIndex> {
    lanes::drop_slots(func, Holder::Virtual);
    let mut spills_sgprs_to_memory = false;
    for slot in func.frame.indices() {
        let is_in_lanes = func.info().spills.prologue_saves.iter().any(|save| save.1 == SgprSave::InLanes(slot));
        if func.frame[slot].stack_id == StackId::ScalarSpill && !is_in_lanes {
            func.frame[slot].stack_id = StackId::Default;
            spills_sgprs_to_memory = true;
        }
    }
    let callee_saved: Vec<FrameIndex> = saved.iter().map(|save| save.slot).collect();
    let plan = Plan {
        holds_call_frames: !func.has_frame_pointer(),
        is_realigned: realigns_stack(func),
        callee_saved: &callee_saved,
        emergency: &[],
        emergency_first: false,
    };
    let is_large = |func: &Function| {
        let last = layout::estimate(&func.frame, &plan).wrapping_sub(1) as i64;
        !fits_offset(&func.st(), func.st().has_flat_scratch(), last)
    };
    let mut emergency = Vec::new();
    if has_live_objects(func) {
        emergency.push(scalar_spills::emergency_slot(func));
        // The VGPR that carries an SGPR to a far slot may need a second one for the address.
        if spills_sgprs_to_memory && is_large(func) {
            emergency.push(func.frame.add_spill_slot(4, 4));
        }
    }
    let plan = Plan { emergency: &emergency, emergency_first: is_large(func), ..plan };
    layout::assign_offsets(&mut func.frame, &plan);
    emergency
}
