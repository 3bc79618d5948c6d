//! The registers that the allocator must leave alone.

use std::cell::RefCell;
use std::sync::OnceLock;

use crate::prelude::*;

#[rustfmt::skip]
const SPECIAL: [Reg; 28] = {
    use reg::*;
    [
        MODE, EXEC, FLAT_SCR, M0, SRC_VCCZ, SRC_EXECZ, SRC_SCC, SRC_SHARED_BASE, SRC_SHARED_LIMIT, SRC_PRIVATE_BASE,
        SRC_PRIVATE_LIMIT, SRC_FLAT_SCRATCH_BASE_LO, SRC_FLAT_SCRATCH_BASE_HI, ASYNCcnt, TENSORcnt, SRC_POPS_EXITING_WAVE_ID,
        XNACK_MASK, LDS_DIRECT, TBA, TMA, TTMP0_TTMP1, TTMP2_TTMP3, TTMP4_TTMP5, TTMP6_TTMP7, TTMP8_TTMP9, TTMP10_TTMP11,
        TTMP12_TTMP13, TTMP14_TTMP15,
    ]
};

/// Registers of one file (SGPR, VGPR, AGPR) with successive numbers, of which each reaches `step` dwords further.
struct Run {
    first: u32,
    count: u32,
    file: usize,
    /// The last dword of the first register.
    reach: u32,
    step: u32,
}

fn runs() -> &'static [Run] {
    static RUNS: OnceLock<Vec<Run>> = OnceLock::new();
    RUNS.get_or_init(|| {
        let mut runs = Vec::<Run>::new();
        let num_sgprs = facts().class_regs(class::SGPR_32).len() as u32;
        for number in 1..facts().num_regs() as u32 {
            let reg = Reg::phys(number as u16);
            let Some(class) = facts().base_class(reg) else { continue };
            let file = match class.bank() {
                Some(Bank::Sgpr) if reg.hw_index() < num_sgprs => 0,
                Some(Bank::Vgpr) => 1,
                Some(Bank::Agpr) => 2,
                _ => continue,
            };
            let reach = reg.hw_index() + class.bits().div_ceil(32) - 1;
            match runs.last_mut().filter(|run| run.file == file && run.first + run.count == number) {
                Some(run) if reach == run.reach + run.count * run.step => run.count += 1,
                Some(run) if run.count == 1 && reach > run.reach => {
                    *run = Run { count: 2, step: reach - run.reach, ..*run }
                }
                _ => runs.push(Run { first: number, count: 1, file, reach, step: 1 }),
            }
        }
        runs
    })
}

/// The special registers, and those beyond these many SGPRs, VGPRs and AGPRs. Successive functions mostly ask alike.
fn beyond(limits: [u32; 3]) -> RegSet {
    thread_local!(static LAST: RefCell<Option<([u32; 3], RegSet)>> = const { RefCell::new(None) });
    let compute = || {
        let mut regs = RegSet::new();
        regs.extend(SPECIAL.into_iter().chain([reg::SGPR_NULL64]).flat_map(|reg| facts().overlapping(reg)));
        for run in runs() {
            let within = limits[run.file].saturating_sub(run.reach).div_ceil(run.step).min(run.count);
            regs.insert_numbers((run.first + within) as usize..(run.first + run.count) as usize);
        }
        (limits, regs)
    };
    LAST.with_borrow_mut(|last| {
        last.take_if(|known| known.0 != limits);
        last.get_or_insert_with(compute).1.clone()
    })
}

pub fn reserved_regs(func: &Function) -> RegSet {
    let (info, spills) = (func.info(), &func.info().spills);
    let (max_vgprs, max_agprs) = info.max_vgprs_and_agprs();
    let mut reserved = beyond([info.max_sgprs(), max_vgprs, max_agprs]);
    let own = [
        info.scratch_rsrc,
        info.long_branch_reg,
        info.stack_pointer,
        info.frame_pointer,
        func.base_pointer().unwrap_or_default(),
        info.sgpr_for_exec_copy,
        if info.st.reaches_agprs_through_vgprs() { info.vgpr_for_agpr_copy } else { Reg::NONE },
    ];
    let held =
        [&spills.wwm_regs, &spills.vgprs_holding_agprs, &spills.agprs_holding_vgprs].into_iter().flatten().copied();
    let kept_from_wwm = spills.non_wwm_regs.iter().filter(|&reg| class::VGPR_32.contains(reg));
    let all = own.into_iter().chain(held).chain(kept_from_wwm);
    reserved.extend(all.filter(|reg| reg.is_some()).flat_map(|reg| facts().overlapping(reg)));
    reserved
}
