//! Rewrites frame indices as a register, an offset, or both.
//!
//! ```text
//! SCRATCH_STORE_DWORD_SADDR $vgpr0, %stack.1, 4   =>   SCRATCH_STORE_DWORD_SADDR $vgpr0, $sgpr32, 20
//! ```

mod adds;
mod buffer;
mod flat;
mod mention;
mod spills;

use self::mention::{How, Mention};
use super::shape::base_of;
use super::site::Site;
use super::spare::Spare;
use crate::prelude::*;

pub fn rewrite_block(func: &mut Function, block: Block, emergency: &[FrameIndex]) -> Result<()> {
    let index_in = |func: &Function, inst: Inst| {
        func[inst].find(Operand::is_frame).filter(|_| func[inst].opcode() != op::DBG_PHI).map(|index| inst.op(index))
    };
    if func.insts(block).all(|inst| index_in(func, inst).is_none()) {
        return Ok(());
    }
    let mut spare = Spare::at_end(func, block).spilling_to(emergency, rewrite);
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
    let how = rewrite_by_kind(Mention { func, spare, site, inst, at, slot, base, offset })?;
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

fn rewrite_by_kind(mut mention: Mention) -> Result<How> {
    let data = &mention.func[mention.inst];
    if data.is_sgpr_spill() && !data.is_lane_spill() {
        return mention.scalar_spill();
    }
    if data.is_vgpr_spill() && !data.is_lane_spill() {
        return mention.vector_spill();
    }
    let folded = match data.opcode() {
        op::V_ADD_U32_e32 | op::V_ADD_U32_e64 | op::V_ADD_CO_U32_e32 | op::V_ADD_CO_U32_e64 => mention.vector_add()?,
        op::S_ADD_I32 | op::S_ADD_U32 => Some(mention.scalar_add()),
        _ => None,
    };
    match folded {
        Some(how) => Ok(how),
        None if mention.func.st().has_flat_scratch() => mention.with_flat_scratch(),
        None => mention.with_buffers(),
    }
}
