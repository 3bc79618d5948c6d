//! Saves the callee-saved SGPRs, and moves the spills of SGPRs into lanes of VGPRs.
//!
//! ```text
//! SI_SPILL_S32_SAVE $sgpr4, %stack.0          %9 = SI_SPILL_S32_TO_VGPR $sgpr4, 0, %9
//! $sgpr4 = SI_SPILL_S32_RESTORE %stack.0  =>  $sgpr4 = SI_RESTORE_S32_FROM_VGPR %9, 0
//! ```

use std::collections::BTreeMap;

use codegen::analysis::Dominators;
use codegen::frame::frame_blocks;
use codegen::liveness::{LIVE_INTERVALS, Liveness, SLOT_INDEXES};
use codegen::regalloc::Spill;

use super::lanes::{self, Holder};
use super::{saves, scalar_spills};
use crate::prelude::*;
use crate::regalloc::stack_slots::{self, SPILL_SGPR_TO_VGPR};
use amdgpu::info::WWM_REG;
use amdgpu::inst::SGPR_SPILL_MARK;

const WWM_BUDGET: Flag<u32> =
    Flag::count("amdgpu-num-vgprs-for-wwm-alloc", 10, "The most VGPRs that are set aside for whole-wave values.");

pub static PASS: Pass = Pass {
    name: "si-lower-sgpr-spills",
    title: "SI lower SGPR spill instructions",
    sentence: "Saves the callee-saved SGPRs, and keeps spilled SGPRs in the lanes of a VGPR.",
    group: Group::Frame,
    clears: Properties::SSA.union(Properties::NO_VREGS),
    uses: &[&LIVE_INTERVALS, &SLOT_INDEXES],
    keeps: Keeps::All,
    flags: &[SPILL_SGPR_TO_VGPR.spec, WWM_BUDGET.spec],
    without_blocks: WithoutBlocks::Runs,
    run: |func, cx| Liveness::with(cx, |liveness, _| run(func, liveness)),
    ..Pass::BASE
};

fn run(func: &mut Function, liveness: &mut Liveness) -> Result<()> {
    let callee_saved = save_sgprs(func, liveness)?;
    if !func.frame.has_objects() {
        return Ok(());
    }
    let mut has_virtual_lanes = false;
    if func.options.get(SPILL_SGPR_TO_VGPR) && func.info().spills.has_sgpr_spills {
        has_virtual_lanes = move_to_lanes(func, liveness, &callee_saved)?;
    }
    // The register that holds EXEC while a lane holder is itself spilled moves as far down as it can.
    let old = func.info().sgpr_for_exec_copy;
    let lower = || func.unused_reg(func.wave().mask_class, false).filter(|low| low.hw_index() < old.hw_index());
    func.info_mut().sgpr_for_exec_copy = if has_virtual_lanes { lower().unwrap_or(old) } else { Reg::NONE };
    Ok(())
}

fn forget_ranges(func: &Function, liveness: &mut Liveness, reg: Reg) {
    if let Some(intervals) = &mut liveness.intervals {
        intervals.forget_phys(func, reg);
    }
}

/// Spills and reloads the callee-saved SGPRs that the function changes. Returns their slots.
fn save_sgprs(func: &mut Function, liveness: &mut Liveness) -> Result<Vec<FrameIndex>> {
    if func.has_attr("naked") {
        return Ok(Vec::new());
    }
    let spill_of = |func: &mut Function, reg: Reg| {
        let class = facts().minimal_class(reg).unwrap_or(class::SGPR_32);
        Spill { reg, slot: func.frame.add_spill_slot(4, 4), class, owner: Reg::NONE }
    };
    let spills: Vec<Spill> = saves::scalar(func).into_iter().map(|reg| spill_of(func, reg)).collect();
    func.frame.callee_saves_valid = true;
    if func.num_blocks() == 0 {
        return Ok(Vec::new());
    }
    let (first, exits) = frame_blocks(func);
    let (top, entry) = (func.start(first), func.entry());
    for &spill in &spills {
        let is_read_later = facts().aliases_and_self(spill.reg).any(|alias| func[first].is_live_in(alias));
        // Where saves can be merged into blocks, llc takes a path that does not look at the live-ins.
        let store = stack_slots::store(func, top, spill, !is_read_later || func.st().has(Feature::BlockVgprCsr))?;
        liveness.index(func, store);
        func.did(&[store], || saves::reason(spill.reg, true));
        forget_ranges(func, liveness, spill.reg);
    }
    if !spills.is_empty() {
        spills.iter().for_each(|spill| func[entry].add_live_in(spill.reg));
        func[entry].sort_live_ins();
    }
    for exit in exits {
        let pos = func.before_terminators(exit);
        for &spill in spills.iter().rev() {
            let load = stack_slots::load(func, pos, spill)?;
            liveness.index(func, load);
            func.did(&[load], || saves::reason(spill.reg, false));
        }
    }
    Ok(spills.iter().map(|spill| spill.slot).collect())
}

/// Returns whether any spill went to a virtual register.
fn move_to_lanes(func: &mut Function, liveness: &mut Liveness, callee_saved: &[FrameIndex]) -> Result<bool> {
    let mut dominators = None;
    // For each virtual holder, a place that dominates its uses.
    let mut births: BTreeMap<Reg, Pos> = BTreeMap::new();
    for spill in func.body().filter(|&inst| func[inst].is_sgpr_spill()).collect::<Vec<_>>() {
        let value = func[spill].op(0);
        if value.is_undef() {
            liveness.erase(func, spill);
            continue;
        }
        let Some(slot) = func[spill].named(Name::Addr).and_then(Operand::as_frame) else { continue };
        let holder = if callee_saved.contains(&slot) { Holder::High } else { Holder::Virtual };
        let Some(lanes) = lanes::assign(func, slot, holder).filter(|lanes| !lanes.is_empty()) else {
            func.did(&[spill], || "no VGPR has lanes left for it, so it goes to memory".into());
            continue;
        };
        let new = scalar_spills::through_lanes(func, spill, &lanes)?;
        let heir = if value.is_def() { new[new.len() - 1] } else { new[0] };
        for &inst in &new {
            if inst == heir { liveness.replace(spill, inst) } else { _ = liveness.index(func, inst) }
        }
        func.did(&new, || {
            format!("${} is kept in a VGPR, from lane {} on", facts().reg_name(value.reg()), lanes[0].lane)
        });
        func.erase(spill);
        forget_ranges(func, liveness, value.reg());
        let here = func.before(new[0]);
        for lane in lanes.iter().filter(|lane| lane.vgpr.is_virt()) {
            // Spills are met from the top of a block down, so in the same block one can only precede the terminators.
            let birth = births.entry(lane.vgpr).or_insert(here);
            if birth.block != here.block || *birth == func.before_terminators(here.block) {
                let common = dominators.get_or_insert_with(|| Dominators::new(func)).common(birth.block, here.block);
                match common.unwrap_or(birth.block) {
                    common if common == here.block => *birth = here,
                    common if common != birth.block => *birth = func.before_terminators(common),
                    _ => {}
                }
            }
        }
    }
    for (&holder, &pos) in &births {
        let def = func.emit(pos, build(op::IMPLICIT_DEF).def(holder).loc(func.loc_at(pos)));
        func[holder].flags |= WWM_REG;
        func[def].asm_flags |= SGPR_SPILL_MARK;
        liveness.index(func, def);
        if let Some(intervals) = &mut liveness.intervals {
            intervals.recompute(func, holder);
        }
    }
    if !births.is_empty() {
        set_aside_wwm_regs(func, births.len())?;
    }
    let gone: Vec<FrameIndex> = func.info().spills.virtual_lanes.lanes.keys().copied().collect();
    codegen::frame::debug::forget_slots(func, |slot| gone.binary_search(&slot).is_ok());
    [Holder::Virtual, Holder::High].into_iter().for_each(|holder| lanes::drop_slots(func, holder));
    Ok(!births.is_empty())
}

/// Limits the allocation of the lane holders to a few VGPRs at the top.
fn set_aside_wwm_regs(func: &mut Function, holders: usize) -> Result<()> {
    let wanted = holders.min(func.options.get(WWM_BUDGET).min(256) as usize);
    let reserved = amdgpu::regs::reserved_regs(func);
    let vgprs = (0..func.info().max_vgprs_and_agprs().0).rev().map(|index| reg::VGPR0.offset(index as i32));
    let chosen: Vec<Reg> =
        vgprs.filter(|&vgpr| !reserved.contains(vgpr) && !func.is_phys_mentioned(vgpr)).take(wanted).collect();
    if chosen.len() < wanted {
        return Err(Error::input("cannot find enough VGPRs for wwm-regalloc"));
    }
    func.info_mut().spills.non_wwm_regs =
        facts().class_regs(class::VGPR_32).filter(|reg| !chosen.contains(reg)).collect();
    Ok(())
}
