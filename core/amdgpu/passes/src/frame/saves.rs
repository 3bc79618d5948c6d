//! Decides which registers a function must save for its caller, and where.

use codegen::analysis::LiveUnits;
use mir::{CalleeSave, SavePlace, StackId, StackObject, ir};

use super::lanes::{self, Holder};
use super::shape::has_live_objects;
use crate::late::call_masks;
use crate::prelude::*;
use crate::regalloc::stack_slots::SPILL_SGPR_TO_VGPR;
use crate::regalloc::wwm::reserve_wwm_slot;
use amdgpu::info::SgprSave;
use amdgpu::regs::RETURN_ADDRESS;

/// Whether every call is a plain one from this module, which learns what the function changes and saves that itself.
fn callers_know_clobbers(func: &Function) -> bool {
    let (ir, own) = (&func.ir, func.ir.global(func.id));
    let is_private = own.linkage.is_local() && func.has_attr("norecurse");
    if !is_private || !func.options.get(call_masks::ENABLED) || func.callee_saved_regs().is_empty() {
        return false;
    }
    let is_plain_call = |id: ir::ValueId, inst: &ir::Instruction| {
        let is_tail_call =
            inst.as_call().is_some_and(|call| matches!(call.tail, Some(ir::TailKind::Tail | ir::TailKind::MustTail)));
        let passed = &inst.operands[..inst.operands.len() - usize::from(inst.op.is_call())];
        let is_passed = passed.iter().any(|&operand| mentions(ir, operand, own.value));
        !(is_passed || is_tail_call && ir.callee(id) == Some(func.id))
    };
    ir.functions().flat_map(|(id, _)| ir.instructions(id)).all(|(id, inst)| is_plain_call(id, inst))
        && ir.globals().filter_map(|(_, global)| held_value(global)).all(|value| !mentions(ir, value, own.value))
}

fn held_value(global: &ir::Global) -> Option<ir::ValueId> {
    match &global.kind {
        ir::GlobalKind::Variable(variable) => variable.initializer,
        ir::GlobalKind::Alias { aliasee } => Some(*aliasee),
        ir::GlobalKind::IFunc { resolver } => Some(*resolver),
        ir::GlobalKind::Function(_) => None,
    }
}

/// Whether `value` is `target`, or a constant that holds it.
fn mentions(ir: &ir::Module, value: ir::ValueId, target: ir::ValueId) -> bool {
    value == target
        || match ir.as_constant(value) {
            Some(ir::Constant::Aggregate(parts)) => parts.iter().any(|&part| mentions(ir, part, target)),
            Some(_) => ir.operation(value).is_some_and(|it| it.operands.iter().any(|&part| mentions(ir, part, target))),
            None => false,
        }
}

/// The callee-saved registers that the function changes, in the convention's order.
fn changed(func: &Function) -> Vec<Reg> {
    if func.has_attr("naked") || callers_know_clobbers(func) {
        return Vec::new();
    }
    if func.traits.contains(mir::Traits::CALLS_UNWIND_INIT) {
        func.callee_saved_regs()
    } else {
        func.modified_callee_saved_regs()
    }
}

/// The SGPRs to save like any spilled value. The prologue sees to the stack and frame pointers.
pub fn scalar(func: &Function) -> Vec<Reg> {
    let (mut regs, info) = (changed(func), func.info());
    if info.is_entry {
        return regs;
    }
    regs.retain(|&reg| reg != info.stack_pointer);
    let will_have_frame = func.frame.has_calls && (!regs.is_empty() || info.spills.has_sgpr_spills);
    let keeps_frame_pointer = will_have_frame || func.has_frame_pointer();
    let loses_return_address = func.frame.has_calls || func.is_phys_modified(RETURN_ADDRESS);
    let is_saved = |&reg: &Reg| {
        loses_return_address && facts().is_sub_reg(RETURN_ADDRESS, reg)
            || regs.contains(&reg) && !func.is_vector(reg) && !(keeps_frame_pointer && reg == info.frame_pointer)
    };
    func.callee_saved_regs().into_iter().filter(is_saved).collect()
}

/// The registers that the prologue saves with the active lanes alone. It also settles the saves that need all lanes,
/// and those of the frame and base pointers.
pub fn vector(func: &mut Function) -> Result<Option<Vec<Reg>>> {
    if func.info().is_chain() && !func.frame.has_tail_call {
        return Ok(None);
    }
    let mut regs = changed(func);
    lower_wwm_regs(func, &mut regs);
    if func.info().is_entry {
        return Ok(Some(regs));
    }
    if func.info().is_whole_wave {
        let (entry, vgprs) =
            (func.entry(), (0..func.st().addressable_arch_vgprs() as i32).map(|index| reg::VGPR0.offset(index)));
        for vgpr in vgprs.filter(|&vgpr| func.is_phys_modified(vgpr)).collect::<Vec<_>>() {
            func.info_mut().reserve_wwm_reg(vgpr);
            func[entry].add_live_in(vgpr);
        }
        func[entry].sort_live_ins();
    }
    let returns = |opcode: Opcode| match opcode {
        op::SI_RETURN | op::SI_RETURN_TO_EPILOG | op::SI_WHOLE_WAVE_FUNC_RETURN => true,
        op::SI_CS_CHAIN_TC_W32 | op::SI_CS_CHAIN_TC_W64 => func.info().is_chain(),
        _ => false,
    };
    let results = func.body().filter(|&inst| returns(func[inst].opcode())).last().map(|inst| func[inst].operands());
    regs.retain(|&reg| func.is_vector(reg) && !results.unwrap_or(&[]).iter().any(|result| result.reg() == reg));
    for vgpr in func.info().spills.wwm_regs.clone() {
        reserve_wwm_slot(func, vgpr, (func.bits_of(vgpr) / 8).into(), 4);
    }
    if func.info().sgpr_for_exec_copy.is_none()
        && let Some(spill) = func.body().find(|&inst| func[inst].is_wwm_spill())
    {
        let error = Error::crash("this spill of all lanes needs sgprForEXECCopy in machineFunctionInfo");
        return Err(error.on(spill).with_help("finalize-isel chooses that register").because(Fault::NoExecCopy));
    }
    plan_special_sgprs(func, !regs.is_empty());
    regs.retain(|&reg| func.info().spills.wwm_slots.iter().all(|slot| slot.0 != reg));
    Ok(Some(regs))
}

/// Moves the whole-wave VGPRs down into unused ones, which lowers the register count.
fn lower_wwm_regs(func: &mut Function, saved: &mut Vec<Reg>) {
    let mut singles: Vec<Reg> =
        func.info().spills.wwm_regs.iter().copied().filter(|&reg| func.bits_of(reg) == 32).collect();
    singles.arrange();
    for old in singles.into_iter().rev() {
        let Some(new) = func.unused_reg(class::VGPR_32, false).filter(|&new| new < old) else { break };
        func.replace_reg(old, new);
        func.reserve(new);
        let info = func.info_mut();
        info.spills.wwm_regs.retain(|&reg| reg != old);
        info.reserve_wwm_reg(new);
        info.spills.physical_lanes.vgprs.iter_mut().filter(|reg| **reg == old).for_each(|reg| *reg = new);
        saved.retain(|&reg| reg != old);
        for block in func.block_list() {
            func[block].remove_live_in(old);
            func[block].sort_live_ins();
        }
    }
}

/// An SGPR that neither the function nor its caller cares about.
fn claim_unused(func: &Function, taken: &mut LiveUnits, class: RegClass) -> Option<Reg> {
    let is_unused = |&reg: &Reg| taken.is_available(reg) && !func.is_reserved(reg) && !func.is_phys_used(reg);
    facts().class_regs(class).find(is_unused).inspect(|&reg| taken.add(reg))
}

fn plan_special_sgprs(func: &mut Function, saves_vgprs: bool) {
    let mut taken = LiveUnits::new(func);
    func.callee_saved_regs().into_iter().for_each(|reg| taken.add(reg));

    let exec_copy = func.info().sgpr_for_exec_copy;
    if func.body().any(|inst| func[inst].is_wwm_spill()) || exec_copy.is_some() && func.is_phys_mentioned(exec_copy) {
        func.reserve(exec_copy);
        match claim_unused(func, &mut taken, func.wave().mask_class) {
            Some(unused) => {
                func.info_mut().sgpr_for_exec_copy = unused;
                func.replace_reg(exec_copy, unused);
            }
            None => plan_save(func, exec_copy, func.st().wave_size() / 8, None),
        }
    } else {
        func.info_mut().sgpr_for_exec_copy = Reg::NONE;
    }

    let will_have_frame = func.frame.has_calls && (saves_vgprs || has_live_objects(func));
    let frame_pointer = (will_have_frame || func.has_frame_pointer()).then(|| func.info().frame_pointer);
    for pointer in frame_pointer.into_iter().chain(func.base_pointer()) {
        let unused = claim_unused(func, &mut taken, class::SReg_32_XM0_XEXEC);
        plan_save(func, pointer, 4, unused);
    }
}

/// Keeps `reg` in the `unused` SGPR, or else in lanes, or else in memory.
fn plan_save(func: &mut Function, reg: Reg, bytes: u32, unused: Option<Reg>) {
    let place = unused.map_or_else(
        || {
            let object = StackObject { size: bytes.into(), align: 4, is_spill_slot: true, ..StackObject::default() };
            let slot = func.frame.add(StackObject { stack_id: StackId::ScalarSpill, ..object.clone() });
            if func.options.get(SPILL_SGPR_TO_VGPR) && lanes::assign(func, slot, Holder::Low).is_some() {
                return SgprSave::InLanes(slot);
            }
            func.frame.remove(slot);
            SgprSave::InMemory(func.frame.add(object))
        },
        SgprSave::InSgpr,
    );
    let saves = &mut func.info_mut().spills.prologue_saves;
    saves.insert(saves.partition_point(|save| save.0 <= reg), (reg, place));
}

/// A register, or a block of 32 VGPRs, that is saved with the active lanes.
#[derive(Clone, Copy)]
pub struct Saved {
    pub reg: Reg,
    pub slot: FrameIndex,
    /// For a block: which of its VGPRs.
    pub mask: Option<u32>,
}

/// Gives each register a slot, and records that in the frame.
pub fn assign_slots(func: &mut Function, mut regs: Vec<Reg>) -> Vec<Saved> {
    let mut saved = Vec::new();
    while let Some(&first) = regs.first() {
        let joins_block =
            |reg: Reg| class::VGPR_32.contains(reg) && !func.is_wwm_reg(reg) && reg.hw_index() < first.hw_index() + 32;
        if !func.st().has(Feature::BlockVgprCsr) || !joins_block(first) {
            saved.push(Saved { reg: regs.remove(0), slot: func.frame.add_spill_slot(4, 4), mask: None });
            continue;
        }
        let members = regs.extract_if(.., |reg| joins_block(*reg));
        let mask = members.fold(0u32, |mask, reg| mask | 1 << (reg.hw_index().wrapping_sub(first.hw_index()) % 32));
        let reg = first.tuple_in(class::VReg_1024).unwrap_or(first);
        let slot = func.frame.add_spill_slot(u64::from(32 - mask.leading_zeros()) * 4, 4);
        saved.push(Saved { reg, slot, mask: Some(mask) });
        func.info_mut().spills.saved_blocks.push((reg, mask));
    }
    let record = |save: &Saved| CalleeSave { reg: save.reg, place: SavePlace::Stack(save.slot), is_restored: true };
    func.frame.callee_saves = saved.iter().map(record).collect();
    saved
}

/// The remark on the save or the restore of a callee-saved register.
pub fn reason(reg: Reg, is_save: bool) -> String {
    let verb = if is_save { "saved" } else { "restored" };
    format!("{verb}: the function changes ${}, which its caller expects to keep", facts().reg_name(reg))
}
