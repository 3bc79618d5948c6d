//! The three small passes for registers that are used in whole wave mode, with the inactive lanes on. Those lanes hold
//! other values of whatever else has the register, so such a register is not shared.

use codegen::liveness::{
    AllocationOrders, Assignment, Interference, LIVE_INTERVALS, LIVE_REG_MATRIX, LiveIntervals, Liveness, RegMatrix,
    SLOT_INDEXES, VIRT_REG_MAP,
};
use smallvec::SmallVec;

use crate::prelude::*;

const PREALLOCATE_LANES: Flag<bool> = Flag::switch(
    "amdgpu-prealloc-sgpr-spill-vgprs",
    false,
    "Assigns the VGPRs that hold spilled SGPRs before the allocator runs.",
);

/// `%0 = V_MOV_B32_e32 0` between `ENTER_STRICT_WWM` and `EXIT_STRICT_WWM` becomes `$vgpr0 = V_MOV_B32_e32 0`.
pub static PRE_ALLOCATE: Pass = Pass {
    name: "si-pre-allocate-wwm-regs",
    title: "SI Pre-allocate WWM Registers",
    sentence: "Gives each value computed with all lanes on a VGPR that nothing else uses.",
    group: Group::RegAlloc,
    requires: &[&LIVE_INTERVALS, &VIRT_REG_MAP, &LIVE_REG_MATRIX],
    keeps: Keeps::All,
    flags: &[PREALLOCATE_LANES.spec],
    without_blocks: WithoutBlocks::Crashes,
    run: |func, cx| {
        let (mut live, mut assignment, mut matrix) = (cx.take()?, cx.take()?, cx.take()?);
        let result = pre_allocate(func, &mut live, &mut assignment, &mut matrix);
        cx.put(live);
        cx.put(assignment);
        cx.put(matrix);
        result
    },
    ..Pass::BASE
};

/// `%1 = WWM_COPY %0` becomes a `COPY` between a save of EXEC that turns all lanes on and its restore.
pub static LOWER_COPIES: Pass = Pass {
    name: "si-lower-wwm-copies",
    title: "SI Lower WWM Copies",
    sentence: "Turns all lanes on around each WWM_COPY, and makes it a plain copy.",
    group: Group::RegAlloc,
    uses: &[&LIVE_INTERVALS, &SLOT_INDEXES, &VIRT_REG_MAP],
    keeps: Keeps::All,
    run: |func, cx| Liveness::with(cx, |liveness, cx| lower_copies(func, liveness, cx.get())),
    ..Pass::BASE
};

/// The VGPR in `$vgpr63 = SI_SPILL_S32_TO_VGPR …` joins `wwmReservedRegs`, and is no longer `renamable`.
pub static RESERVE: Pass = Pass {
    name: "amdgpu-reserve-wwm-regs",
    title: "AMDGPU Reserve WWM Registers",
    sentence: "Reserves the VGPRs whose lanes hold spilled SGPRs.",
    group: Group::RegAlloc,
    keeps: Keeps::All,
    run: reserve,
    ..Pass::BASE
};

/// The VGPR results that are written with all lanes on.
fn whole_wave_defs(func: &Function) -> Vec<OpRef> {
    let includes_lanes = func.options.get(PREALLOCATE_LANES) || func.has_attr(PREALLOCATE_LANES.name());
    let mut defs = Vec::new();
    for block in func.reverse_post_order() {
        let mut is_inside = false;
        for inst in func.insts(block) {
            match func[inst].opcode() {
                op::SI_SPILL_S32_TO_VGPR => defs.extend(includes_lanes.then(|| inst.op(0))),
                op::ENTER_STRICT_WWM | op::ENTER_STRICT_WQM => is_inside = true,
                op::EXIT_STRICT_WWM | op::EXIT_STRICT_WQM => is_inside = false,
                _ if is_inside => defs.extend((0..func[inst].num_explicit_defs()).map(|index| inst.op(index))),
                _ => {}
            }
        }
    }
    defs.retain(|&at| func[at].is_virt() && func.is_vgpr(func[at].reg()));
    defs
}

fn pre_allocate(
    func: &mut Function,
    live: &mut LiveIntervals,
    assignment: &mut Assignment,
    matrix: &mut RegMatrix,
) -> Result<()> {
    let defs = whole_wave_defs(func);
    if defs.is_empty() {
        return Ok(());
    }
    let (orders, mut placed) = (AllocationOrders::new(func), Vec::new());
    for at in defs {
        let reg = func[at].reg();
        if assignment.phys(reg).is_some() {
            continue;
        }
        let mut candidates = orders.regs(func, func.class(reg)).iter().copied();
        let phys = candidates
            .find(|&phys| !func.is_phys_mentioned(phys) && matrix.check(func, live, reg, phys) == Interference::Free);
        let phys = phys.ok_or_else(|| Error::crash("no unused VGPR is left for this whole-wave value").on(at.inst))?;
        matrix.assign(func, assignment, &live[reg], phys);
        func.did(&[at.inst], || {
            format!("its result is written with all lanes on, so ${} is set aside for it", facts().reg_name(phys))
        });
        placed.push((reg, phys));
    }
    for inst in func.body().collect::<Vec<_>>() {
        for at in (0..func[inst].num_operands()).map(|index| inst.op(index)) {
            if let Some(phys) = func[at].is_virt().then(|| assignment.phys(func[at].reg())).flatten() {
                func.set_part(at, phys.sub(func[at].sub()).into());
            }
        }
    }
    for (reg, phys) in placed {
        live.remove(reg);
        func.info_mut().reserve_wwm_reg(phys);
    }
    func.freeze_reserved();
    Ok(())
}

/// The instructions that save EXEC in `saved` and turn all lanes on. Keeping SCC takes two.
pub fn enable_all_lanes(
    func: &mut Function,
    pos: Pos,
    saved: Reg,
    keeps_scc: bool,
    origin: Inst,
) -> SmallVec<[Inst; 2]> {
    let wave = func.wave();
    let mut emit = |new: NewInst| func.emit(pos, new.derived_from(origin));
    if keeps_scc {
        return [emit(build(wave.mov).def(saved).killed(wave.exec)), emit(build(wave.mov).def(wave.exec).imm(-1))]
            .into();
    }
    let save = emit(build(wave.or_save_exec).def(saved).imm(-1));
    func.set_dead(save.op(3), true);
    smallvec::smallvec![save]
}

/// Undoes [`enable_all_lanes`].
pub fn restore_lanes(func: &mut Function, pos: Pos, saved: Reg, origin: Inst) -> Inst {
    func.emit(pos, build(func.wave().mov).def(func.wave().exec).killed(saved).derived_from(origin))
}

/// Gives a whole-wave VGPR a slot in which the prologue saves it, if there is a caller that cares.
pub fn reserve_wwm_slot(func: &mut Function, vgpr: Reg, size: u64, align: u64) {
    let info = func.info();
    let is_chain_scratch = (reg::VGPR0..reg::VGPR0.offset(8)).contains(&vgpr);
    let is_lost_anyway = info.is_chain() && (is_chain_scratch || !func.frame.has_tail_call || info.has_init_whole_wave);
    if !info.is_entry && !is_lost_anyway && info.spills.wwm_slots.iter().all(|slot| slot.0 != vgpr) {
        let slot = func.frame.add_spill_slot(size, align);
        func.info_mut().spills.wwm_slots.push((vgpr, slot));
    }
}

fn lower_copies(func: &mut Function, liveness: &mut Liveness, assignment: Option<&Assignment>) -> Result<()> {
    // llc does nothing unless some register was declared in `registers` or made by a pass.
    let body = func[func.entry()].span;
    if func.virt_regs().all(|reg| func[reg].span > body) {
        return Ok(());
    }
    let saved = func.info().sgpr_for_exec_copy;
    for copy in func.body().filter(|&inst| func[inst].opcode() == op::WWM_COPY).collect::<Vec<_>>() {
        let keeps_scc = liveness.intervals.as_mut().is_none_or(|live| {
            let slot = live.slot(func, copy);
            facts().units(reg::SCC).any(|unit| live.unit(func, unit).is_live_at(slot))
        });
        let mut new = enable_all_lanes(func, func.before(copy), saved, keeps_scc, copy);
        new.push(restore_lanes(func, func.after(copy), saved, copy));
        new.into_iter().for_each(|inst| _ = liveness.index(func, inst));
        let result = func[copy].op(0).reg();
        if result.is_virt() {
            let phys = assignment.ok_or_else(|| Error::crash("this WWM_COPY has no register yet").on(copy))?;
            reserve_wwm_slot(func, phys.phys(result).unwrap_or_default(), 4, 4);
        }
        func.set_opcode(copy, op::COPY);
        func.did(&[copy], || "copies the inactive lanes too, so all are turned on around it".into());
    }
    Ok(())
}

fn reserve(func: &mut Function, _: &mut Context) -> Result<()> {
    for inst in func.body().filter(|&inst| func[inst].is_lane_spill()).collect::<Vec<_>>() {
        let vgpr = func[inst].op(usize::from(func[inst].opcode() == op::SI_RESTORE_S32_FROM_VGPR)).reg();
        if !vgpr.is_phys() {
            return Err(Error::crash("the VGPR of this lane spill has not been allocated yet").on(inst));
        }
        func.info_mut().reserve_wwm_reg(vgpr);
    }
    for at in func.info().spills.wwm_regs.iter().flat_map(|&reg| func.all_mentions(reg)).collect::<Vec<_>>() {
        func.set_flag(at, RegFlags::RENAMABLE, false);
    }
    func.info_mut().spills.non_wwm_regs.clear();
    Ok(())
}
