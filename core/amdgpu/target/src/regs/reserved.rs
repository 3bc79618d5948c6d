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

/// For each register of a file (SGPR, VGPR, AGPR): the file, and the number of the last dword that it reaches.
fn last_dwords() -> &'static [(Reg, u16, u16)] {
    static TABLE: OnceLock<Vec<(Reg, u16, u16)>> = OnceLock::new();
    TABLE.get_or_init(|| {
        let mut table = Vec::with_capacity(facts().num_regs());
        let num_sgprs = facts().class_regs(class::SGPR_32).len() as u32;
        for reg in (1..facts().num_regs()).map(|number| Reg::phys(number as u16)) {
            let Some(class) = facts().base_class(reg) else { continue };
            let file = match class.bank() {
                Some(Bank::Sgpr) if reg.hw_index() < num_sgprs => 0,
                Some(Bank::Vgpr) => 1,
                Some(Bank::Agpr) => 2,
                _ => continue,
            };
            table.push((reg, file, (reg.hw_index() + class.bits().div_ceil(32) - 1) as u16));
        }
        table
    })
}

/// The special registers, and those beyond these many SGPRs, VGPRs and AGPRs. Successive functions mostly ask alike.
fn beyond(limits: [u32; 3]) -> RegSet {
    thread_local!(static LAST: RefCell<Option<([u32; 3], RegSet)>> = const { RefCell::new(None) });
    let compute = || {
        let mut regs = RegSet::new();
        regs.extend(SPECIAL.into_iter().chain([reg::SGPR_NULL64]).flat_map(|reg| facts().overlapping(reg)));
        for &(reg, file, last) in last_dwords() {
            if u32::from(last) >= limits[usize::from(file)] {
                regs.insert(reg);
            }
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
