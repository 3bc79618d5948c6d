//! Rewrites frame indices as a register, an offset, or both.
//!
//! ```text
//! SCRATCH_STORE_DWORD_SADDR $vgpr0, %stack.1, 4   =>   SCRATCH_STORE_DWORD_SADDR $vgpr0, $sgpr32, 20
//! ```

mod adds;
mod buffer;
mod flat;

use mir::MemFlags;

use super::access::{Temps, Transfer};
use super::scalar_spills;
use super::shape::base_of;
use super::site::Site;
use super::spare::Spare;
use crate::prelude::*;
use crate::regalloc::wwm::{enable_all_lanes, restore_lanes};

/// One frame index in one instruction.
struct Mention<'a> {
    func: &'a mut Function,
    spare: &'a mut Spare,
    site: Site,
    inst: Inst,
    at: OpRef,
    slot: FrameIndex,
    base: Reg,
    offset: i64,
}

/// How a frame index was rewritten, for its remark.
type How = &'static str;

pub fn rewrite_block(func: &mut Function, block: Block, emergency: &[FrameIndex]) -> Result<()> {
    let index_in = |func: &Function, inst: Inst| {
        func[inst].find(Operand::is_frame).filter(|_| func[inst].opcode() != op::DBG_PHI).map(|index| inst.op(index))
    };
    if func.insts(block).all(|inst| index_in(func, inst).is_none()) {
        return Ok(());
    }
    let mut spare = Spare::at_end(func, block, emergency);
    while let Some(inst) = func.inst_before(spare.scavenger.cursor) {
        if index_in(func, inst).is_none() {
            spare.step_back(func);
        }
        while !func[inst].is_erased()
            && let Some(at) = index_in(func, inst)
        {
            rewrite(func, &mut spare, at)?;
        }
    }
    Ok(())
}

/// Rewrites the frame index at `at`, whose instruction is the one above `spare`'s cursor. It may erase that.
pub fn rewrite(func: &mut Function, spare: &mut Spare, at: OpRef) -> Result<()> {
    let (inst, Some(slot)) = (at.inst, func[at].as_frame()) else { return Ok(()) };
    if func[inst].is_debug_value() {
        codegen::frame::debug::rebase(func, at, slot, func.frame_register());
        return Ok(());
    }
    let (site, base, offset) = (Site::before(func, inst), base_of(func, slot), func.frame[slot].offset);
    let how = Mention { func, spare, site, inst, at, slot, base, offset }.rewrite()?;
    func.did(&[inst], || {
        let (kind, number) = (if slot.is_fixed() { "fixed-stack" } else { "stack" }, func.frame.printed_number(slot));
        let place = match base.some() {
            _ if func.info().spills.in_other_bank.get(&slot).is_some_and(|spill| spill.is_complete) => {
                return format!("%{kind}.{number} is kept in unused registers of the other bank, not in memory");
            }
            Some(base) => format!("{offset} bytes above ${}", facts().reg_name(base)),
            None => format!("at address {offset}"),
        };
        format!("%{kind}.{number} is {place}: {how}")
    });
    Ok(())
}

impl Mention<'_> {
    fn rewrite(&mut self) -> Result<How> {
        let data = &self.func[self.inst];
        if data.is_sgpr_spill() && !data.is_lane_spill() {
            scalar_spills::through_memory(self.func, self.spare, self.inst, self.slot)?;
            self.func.erase(self.inst);
            return Ok("the SGPRs travel through the lanes of a borrowed VGPR");
        }
        if data.is_vgpr_spill() && !data.is_lane_spill() {
            return self.vector_spill();
        }
        let folded = match data.opcode() {
            op::V_ADD_U32_e32 | op::V_ADD_U32_e64 | op::V_ADD_CO_U32_e32 | op::V_ADD_CO_U32_e64 => self.vector_add()?,
            op::S_ADD_I32 | op::S_ADD_U32 => Some(self.scalar_add()),
            _ => None,
        };
        match folded {
            Some(how) => Ok(how),
            None if self.func.st().has_flat_scratch() => self.with_flat_scratch(),
            None => self.with_buffers(),
        }
    }

    fn vector_spill(&mut self) -> Result<How> {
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

    fn put<const N: usize>(&mut self, opcode: Opcode, result: Reg, inputs: [Operand; N]) -> Inst {
        self.site.put(self.func, opcode, result, inputs)
    }

    fn set(&mut self, operand: impl Into<Operand>) {
        self.func.set_operand(self.at, operand);
    }

    fn take(&mut self, class: RegClass) -> Result<Reg> {
        self.spare.take(self.func, class, self.inst)
    }

    fn free_sgpr(&self) -> Option<Reg> {
        self.spare.free(self.func, class::SReg_32_XM0, self.inst)
    }

    /// Whether new code ahead of the instruction must leave SCC alone.
    fn must_keep_scc(&self) -> bool {
        self.spare.is_scc_live(self.func) && !self.func[self.inst].defines_reg(reg::SCC)
    }

    fn takes_offset_as_constant(&self, offset: i64) -> bool {
        self.func.takes_constant(self.func[self.inst].opcode(), self.at.index, Operand::Imm(offset))
    }
}
