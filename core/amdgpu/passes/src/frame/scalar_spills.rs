//! Expands the spill of an SGPR tuple, into lanes of a VGPR that is kept for it, or through a borrowed VGPR to memory.
//!
//! ```text
//! SI_SPILL_S32_SAVE $sgpr4, %stack.0   =>   %9 = SI_SPILL_S32_TO_VGPR $sgpr4, 0, %9
//! ```

use super::access::{Temps, Transfer};
use super::shape::base_of;
use super::site::{Site, dwords};
use super::spare::Spare;
use crate::prelude::*;
use amdgpu::info::SpillLane;

fn spilled_parts(func: &Function, spill: Inst) -> Result<(Operand, Vec<Reg>)> {
    match func[spill].op(0) {
        value if value.is_phys() => Ok((value, dwords(func, value.reg()))),
        _ => Err(Error::crash("this SGPR has not been allocated yet").on(spill)),
    }
}

fn read_lanes(func: &mut Function, site: Site, whole: Reg, sources: impl Iterator<Item = (Operand, u32)>) -> Vec<Inst> {
    let parts = dwords(func, whole);
    let reads = parts.iter().zip(sources).enumerate().map(|(index, (&part, (vgpr, lane)))| {
        let read = build(op::SI_RESTORE_S32_FROM_VGPR).def(part).ops(ops![vgpr, lane]);
        site.add(func, read.when(index == 0 && parts.len() > 1, |read| read.implicit_def(whole)))
    });
    reads.collect()
}

/// Writes the instructions that do `spill`'s work with `lanes`, and returns them. The caller erases it.
pub fn through_lanes(func: &mut Function, spill: Inst, lanes: &[SpillLane]) -> Result<Vec<Inst>> {
    let (site, (value, parts)) = (Site::before(func, spill), spilled_parts(func, spill)?);
    if lanes.len() < parts.len() {
        return Err(Error::crash("this stack slot is smaller than the register").on(spill));
    }
    if value.is_def() {
        return Ok(read_lanes(func, site, value.reg(), lanes.iter().map(|lane| (lane.vgpr.into(), lane.lane))));
    }
    func.info_mut().spills.num_spilled_sgprs += parts.len() as u32;
    let writes = parts.iter().zip(lanes).enumerate().map(|(index, (&part, lane))| {
        let (is_first, is_last) = (index == 0, index + 1 == parts.len());
        let kill = RegFlags::KILL.when(is_last && value.is_kill());
        let write = build(op::SI_SPILL_S32_TO_VGPR).def(lane.vgpr).ops(ops![part.with(kill), lane.lane, lane.vgpr]);
        let write = write.when(is_first && !is_last, |write| write.implicit_def(value.reg()));
        site.add(func, write.when(is_first != is_last, |write| write.reg_with(value.reg(), RegFlags::IMPLICIT | kill)))
    });
    Ok(writes.collect())
}

/// The slot for a register that must make way.
pub fn emergency_slot(func: &mut Function) -> FrameIndex {
    let slot = func.info().spills.emergency_slot.unwrap_or_else(|| func.frame.add_object(4, 4));
    *func.info_mut().spills.emergency_slot.insert(slot)
}

/// A VGPR whose lanes are borrowed. Even a dead one may hold values in inactive lanes, so it is always saved.
struct Loan<'a> {
    site: Site,
    spare: &'a mut Spare,
    vgpr: Reg,
    is_live: bool,
    slot: FrameIndex,
    /// Holds EXEC while just the needed lanes are on. Without it, each access is made twice, around a flip of EXEC.
    saved_exec: Option<Reg>,
}

impl<'a> Loan<'a> {
    /// Chooses the registers for moving `sgprs` just before `inst`.
    fn new(func: &mut Function, spare: &'a mut Spare, inst: Inst, sgprs: Reg) -> Result<Loan<'a>> {
        let (dead_vgpr, own_slot) = (spare.free(func, class::VGPR_32, inst), emergency_slot(func));
        let vgpr = dead_vgpr.unwrap_or(reg::VGPR0);
        if dead_vgpr.is_none() {
            spare.occupy(own_slot, None);
        }
        [vgpr, sgprs].into_iter().for_each(|reg| spare.scavenger.live.add(reg));
        let saved_exec = spare.free(func, if func.st().is_wave32() { class::SGPR_32 } else { class::SGPR_64 }, inst);
        match saved_exec {
            Some(saved) => spare.scavenger.live.add(saved),
            None if spare.is_scc_live(func) => {
                let help = "no SGPR is free to hold EXEC, and SCC is live, so EXEC cannot be flipped either";
                return Err(Error::crash("unhandled SGPR spill to memory").on(inst).with_help(help));
            }
            None => {}
        }
        Ok(Loan {
            site: Site::before(func, inst),
            spare,
            vgpr,
            is_live: dead_vgpr.is_none(),
            slot: own_slot,
            saved_exec,
        })
    }

    fn access(&mut self, func: &mut Function, slot: FrameIndex, is_store: bool, is_kill: bool) -> Result<()> {
        func.info_mut().spills.num_spilled_vgprs += u32::from(is_store);
        let transfer = Transfer { is_kill, ..Transfer::new(func, self.vgpr, slot, base_of(func, slot), is_store) };
        transfer.emit(func, self.site, Temps::Scavenged(self.spare))
    }

    /// Sets EXEC to `source`, or flips it. A VGPR that was dead is mentioned with `flags`, to bound its life.
    fn switch_lanes(&self, func: &mut Function, source: Option<Operand>, flags: Option<RegFlags>) {
        let wave = func.wave();
        let new = match source {
            Some(source) => build(wave.mov).def(wave.exec).op(source),
            None => build(wave.not).def(wave.exec).reg(wave.exec),
        };
        let mention = flags.filter(|_| !self.is_live).map(|flags| self.vgpr.with(RegFlags::IMPLICIT | flags));
        self.site.add_ignoring_scc(func, new.ops(mention));
    }

    fn open(&mut self, func: &mut Function, lanes: usize) -> Result<()> {
        if let Some(saved) = self.saved_exec {
            self.site.put(func, func.wave().mov, saved, ops![func.wave().exec]);
        } else if self.is_live {
            self.access(func, self.slot, true, false)?;
        }
        self.switch_lanes(func, self.saved_exec.map(|_| Operand::Imm((1 << lanes) - 1)), Some(RegFlags::DEF));
        self.access(func, self.slot, true, true)
    }

    fn exchange(&mut self, func: &mut Function, slot: FrameIndex, is_store: bool) -> Result<()> {
        if self.saved_exec.is_some() {
            return self.access(func, slot, is_store, is_store);
        }
        for is_kill in [false, is_store] {
            self.access(func, slot, is_store, is_kill)?;
            self.switch_lanes(func, None, None);
        }
        Ok(())
    }

    fn close(&mut self, func: &mut Function) -> Result<()> {
        self.access(func, self.slot, false, false)?;
        self.switch_lanes(func, self.saved_exec.map(Reg::killed), Some(RegFlags::KILL));
        if self.is_live && self.saved_exec.is_none() {
            self.access(func, self.slot, false, false)?;
        }
        if self.is_live {
            self.spare.occupy(self.slot, func.inst_before(self.site.pos));
        }
        Ok(())
    }
}

/// Writes the instructions that do `spill`'s work through memory. The caller erases it.
pub fn through_memory(func: &mut Function, spare: &mut Spare, spill: Inst, slot: FrameIndex) -> Result<()> {
    let (site, (value, parts)) = (Site::before(func, spill), spilled_parts(func, spill)?);
    let mut loan = Loan::new(func, spare, spill, value.reg())?;
    let vgpr = loan.vgpr;
    loan.open(func, parts.len())?;
    let count = parts.len() as u32;
    let kill_at = |lane: u32| RegFlags::KILL.when(lane + 1 == count);
    if value.is_def() {
        loan.exchange(func, slot, false)?;
        read_lanes(func, site, value.reg(), (0..count).map(|lane| (vgpr.with(kill_at(lane)), lane)));
    } else {
        for (lane, part) in (0..).zip(parts) {
            let kill = kill_at(lane) & value.flags();
            let inputs = ops![part.with(kill.when(count == 1)), lane, vgpr.with(RegFlags::UNDEF.when(lane == 0))];
            let whole = (count > 1).then(|| value.reg().with(RegFlags::IMPLICIT | kill));
            site.add(func, build(op::SI_SPILL_S32_TO_VGPR).def(vgpr).ops(inputs).ops(whole));
        }
        loan.exchange(func, slot, true)?;
        func.info_mut().spills.num_spilled_sgprs += count;
    }
    loan.close(func)
}

/// Frees `sgprs` from `first` to the end of its block, and brings them back at the end of `landing`.
pub fn park_in_lanes(func: &mut Function, sgprs: Reg, first: Inst, landing: Block) -> Result<()> {
    let mut spare = Spare::at_end(func, func.block_of(first));
    let (mut loan, parts) = (Loan::new(func, &mut spare, first, sgprs)?, dwords(func, sgprs));
    loan.open(func, parts.len())?;
    for (lane, &part) in parts.iter().enumerate() {
        let inputs = ops![part, lane as u32, loan.vgpr.with(RegFlags::UNDEF.when(lane == 0))];
        loan.site.add(func, build(op::V_WRITELANE_B32).def(loan.vgpr).ops(inputs).implicit_use(sgprs));
    }
    loan.site.pos = func.end(landing);
    for (lane, &part) in parts.iter().enumerate() {
        let inputs = ops![loan.vgpr.with(RegFlags::KILL.when(lane + 1 == parts.len())), lane as u32];
        let read = build(op::V_READLANE_B32).def(part).ops(inputs);
        loan.site.add(func, read.when(lane == 0, |read| read.implicit_def(sgprs)));
    }
    func.info_mut().spills.num_spilled_sgprs += parts.len() as u32;
    loan.close(func)
}
