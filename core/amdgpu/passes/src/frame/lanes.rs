//! Hands out lanes of VGPRs to the slots of spilled SGPRs.

use super::site::add_live_in_everywhere;
use crate::prelude::*;
use crate::regalloc::wwm::reserve_wwm_slot;
use amdgpu::info::{LaneSpills, SpillLane};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    /// A new virtual register, for the next round of allocation.
    Virtual,
    /// The highest unused VGPR, which stays out of the allocator's way and is moved down later.
    High,
    /// The lowest unused VGPR, once allocation is over.
    Low,
}

fn book(func: &mut Function, holder: Holder) -> &mut LaneSpills {
    let spills = &mut func.info_mut().spills;
    if holder == Holder::Virtual { &mut spills.virtual_lanes } else { &mut spills.physical_lanes }
}

fn new_holder(func: &mut Function, holder: Holder) -> Option<Reg> {
    if holder == Holder::Virtual {
        return Some(func.new_reg(class::VGPR_32));
    }
    let vgpr = func.unused_reg(class::VGPR_32, holder == Holder::High)?;
    if holder == Holder::Low {
        reserve_wwm_slot(func, vgpr, 4, 4);
    }
    func.info_mut().reserve_wwm_reg(vgpr);
    add_live_in_everywhere(func, &[vgpr]);
    Some(vgpr)
}

/// The lanes of `slot`, one for each dword, or `None` if no VGPR is left.
pub fn assign(func: &mut Function, slot: FrameIndex, holder: Holder) -> Option<Vec<SpillLane>> {
    if let Some(known) = book(func, holder).lanes.get(&slot) {
        return Some(known.clone());
    }
    let wave = func.st().wave_size();
    let wanted = u32::try_from(func.frame[slot].size / 4).ok().filter(|&wanted| wanted <= wave)?;
    let first = book(func, holder).count;
    let mut lanes = Vec::new();
    for lane in (first..first + wanted).map(|number| number % wave) {
        if lane == 0 {
            let vgpr = new_holder(func, holder)?;
            book(func, holder).vgprs.push(vgpr);
        }
        lanes.push(SpillLane { vgpr: *book(func, holder).vgprs.last()?, lane });
    }
    let book = book(func, holder);
    book.count += wanted;
    book.lanes.insert(slot, lanes.clone());
    Some(lanes)
}

/// Removes the slots that have lanes in VGPRs of this kind from the frame.
pub fn drop_slots(func: &mut Function, holder: Holder) {
    std::mem::take(&mut book(func, holder).lanes).into_keys().for_each(|slot| func.frame.remove(slot));
}
