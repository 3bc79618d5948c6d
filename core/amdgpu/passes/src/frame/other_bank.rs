//! Spills of VGPRs into unused AGPRs, and the reverse, in the place of memory.
//!
//! ```text
//! SI_SPILL_V32_SAVE $vgpr0, %stack.0   =>   $agpr0 = V_ACCVGPR_WRITE_B32_e64 $vgpr0
//! ```

use super::site::add_live_in_everywhere;
use super::spare::Spare;
use super::{indices, stand_ins};
use crate::prelude::*;

pub const SPILL_TO_OTHER_BANK: Flag<bool> =
    Flag::switch("amdgpu-spill-vgpr-to-agpr", true, "Spills VGPRs to free AGPRs, and AGPRs to free VGPRs.");

/// Rewrites the spills that fit in the other bank whole, and drops their slots.
pub fn spill_there(func: &mut Function) -> Result<()> {
    let is_on = func.options.get(SPILL_TO_OTHER_BANK);
    if !func.st().has_agprs() || !func.info().spills.has_vgpr_spills || !is_on {
        return Ok(());
    }
    let (mut moved, mut in_memory) = (std::collections::BTreeSet::new(), Vec::new());
    let mut passed = [0; 2];
    for inst in func.body().collect::<Vec<_>>() {
        let data = &func[inst];
        let name = if data.is_sgpr_spill() { Name::Addr } else { Name::Vaddr };
        let Some((at, slot)) = func.named(inst, name).and_then(|at| Some((at, func[at].as_frame()?))) else { continue };
        if !data.is_vgpr_spill() {
            in_memory.extend((data.is_mubuf() || data.is_sgpr_spill()).then_some(slot));
            continue;
        }
        let needs_liveness = data.is_wwm_spill() || data.named_imm(Name::Offset) != 0 || func.frame[slot].offset != 0;
        let holds_agprs = func.is_agpr(func[inst].named_reg(Name::Vdata));
        if stand_ins::assign(func, slot, holds_agprs, &mut passed[usize::from(holds_agprs)]) {
            let mut spare = Spare::at_end(func, func.block_of(inst));
            while needs_liveness && spare.scavenger.cursor != func.after(inst) {
                spare.step_back(func);
            }
            indices::rewrite(func, &mut spare, at)?;
            moved.insert(slot);
        }
    }
    moved.iter().filter(|slot| !in_memory.contains(slot)).for_each(|&slot| func.frame.remove(slot));
    let spills = &func.info().spills;
    let holders = [&spills.agprs_holding_vgprs[..], &spills.vgprs_holding_agprs].concat();
    add_live_in_everywhere(func, &holders);
    codegen::frame::debug::forget_slots(func, |slot| moved.contains(&slot));
    Ok(())
}
