//! The frame index of a spill, which becomes real loads or stores.
//!
//! ```text
//! SI_SPILL_V32_SAVE $vgpr0, %stack.1   =>   SCRATCH_STORE_DWORD_SADDR $vgpr0, $sgpr32, 16
//! ```

use mir::MemFlags;

use super::mention::{How, Mention};
use crate::frame::access::{Temps, Transfer};
use crate::frame::scalar_spills;
use crate::prelude::*;
use crate::regalloc::wwm::{enable_all_lanes, restore_lanes};

impl Mention<'_> {
    pub(super) fn scalar_spill(&mut self) -> Result<How> {
        scalar_spills::through_memory(self.func, self.spare, self.inst, self.slot)?;
        self.func.erase(self.inst);
        Ok("the SGPRs travel through the lanes of a borrowed VGPR")
    }

    pub(super) fn vector_spill(&mut self) -> Result<How> {
        let (func, inst) = (&mut *self.func, self.inst);
        let (value, mask) = (func[inst].op(0), func[inst].named(Name::Mask));
        if let Some(mask) = mask {
            self.site.put(func, op::S_MOV_B32, reg::M0, [mask]);
        }
        if value.is_undef() && !value.is_def() {
            func.erase(inst);
            return Ok("the value is undefined, so nothing is stored");
        }
        let saved_exec = func[inst].is_wwm_spill().then(|| func.info().sgpr_for_exec_copy);
        if let Some(saved) = saved_exec {
            enable_all_lanes(func, self.site.pos, saved, self.spare.is_scc_live(func), inst);
        }
        let access = if value.is_def() { MemFlags::LOAD } else { MemFlags::STORE };
        let transfer = Transfer {
            value: value.reg(),
            slot: self.slot,
            base: self.base,
            offset: func[inst].named_imm(Name::Offset),
            is_store: !value.is_def(),
            is_kill: value.is_kill(),
            block_mask: mask.map(|mask| mask.imm() as u32),
            mem: func[inst].mems.first().cloned().unwrap_or_else(|| func.frame_access(access, self.slot, 4)),
        };
        transfer.emit(func, self.site, Temps::Scavenged(self.spare))?;
        if transfer.is_store {
            let count = transfer.block_mask.map_or(func.bits_of(value.reg()).div_ceil(32), u32::count_ones);
            func.info_mut().spills.num_spilled_vgprs += count;
        }
        if let Some(saved) = saved_exec {
            restore_lanes(func, self.site.pos, saved, inst);
        }
        func.erase(inst);
        Ok(if transfer.is_store {
            "the spilled value is stored there"
        } else {
            "the spilled value is loaded from there"
        })
    }
}
