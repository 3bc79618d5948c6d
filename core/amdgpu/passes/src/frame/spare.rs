//! Temporary registers for frame code, freed through an emergency slot if need be.

use codegen::frame::scavenger::{Candidate, Scavenger};
use codegen::regalloc::Spill;

use crate::prelude::*;
use crate::regalloc::stack_slots;

/// Turns the frame index of a spill into a real address. That may need a spare register in its turn.
pub type Rewrite = fn(&mut Function, &mut Spare, OpRef) -> Result<()>;

struct EmergencySlot {
    slot: FrameIndex,
    rewrite: Rewrite,
    is_taken: bool,
    /// The walk frees the slot when it passes this instruction.
    taken_at: Option<Inst>,
}

pub struct Spare {
    pub scavenger: Scavenger,
    slots: Vec<EmergencySlot>,
}

impl Spare {
    /// It gives only registers that are free.
    pub fn at_end(func: &Function, block: Block) -> Spare {
        Spare { scavenger: Scavenger::at_end(func, block), slots: Vec::new() }
    }

    /// Lets it free a register by a spill to one of `slots`.
    pub fn spilling_to(self, slots: &[FrameIndex], rewrite: Rewrite) -> Spare {
        let empty = |&slot: &FrameIndex| EmergencySlot { slot, rewrite, is_taken: false, taken_at: None };
        Spare { slots: slots.iter().map(empty).collect(), ..self }
    }

    pub fn step_back(&mut self, func: &Function) {
        let passed = self.scavenger.step_back(func);
        for slot in self.slots.iter_mut().filter(|slot| slot.taken_at == passed) {
            (slot.is_taken, slot.taken_at) = (false, None);
        }
    }

    pub fn is_scc_live(&self, func: &Function) -> bool {
        self.scavenger.is_used(func, reg::SCC)
    }

    /// Marks `slot` as holding something from `taken_at` on, or until further notice.
    pub fn occupy(&mut self, slot: FrameIndex, taken_at: Option<Inst>) {
        for entry in self.slots.iter_mut().filter(|entry| entry.slot == slot) {
            (entry.is_taken, entry.taken_at) = (true, taken_at);
        }
    }

    /// A register that holds nothing from `first` to the cursor.
    pub fn free(&self, func: &Function, class: RegClass, first: Inst) -> Option<Reg> {
        match self.scavenger.search(func, class, first)? {
            Candidate::Free(reg) => Some(reg),
            Candidate::Occupied(..) => None,
        }
    }

    /// A register for use from `first` to the cursor. If none is free, one is saved before and reloaded after.
    pub fn take(&mut self, func: &mut Function, class: RegClass, first: Inst) -> Result<Reg> {
        let none_left = |what: &str| {
            let class = facts().class_name(class);
            Error::crash(format!("no register of class {class} is free to address the stack here, and {what}"))
                .on(first)
        };
        let (reg, save_before) = match self.scavenger.search(func, class, first) {
            Some(Candidate::Free(reg)) => return Ok(reg),
            Some(Candidate::Occupied(reg, save_before)) => (reg, save_before),
            None => return Err(none_left("none can be spilled")),
        };
        let (size, align) = (u64::from(facts().spill_size(class)), u64::from(facts().spill_align(class)));
        let waste = |slot: FrameIndex| {
            Some(func.frame[slot].size.checked_sub(size)? + func.frame[slot].align.checked_sub(align)?)
        };
        let open = self.slots.iter().filter(|entry| !entry.is_taken);
        let best = open.filter_map(|entry| Some((waste(entry.slot)?, entry))).min_by_key(|fit| fit.0);
        let (_, &EmergencySlot { slot, rewrite, .. }) =
            best.ok_or_else(|| none_left("no emergency spill slot is left"))?;
        self.occupy(slot, None);

        let spill = Spill { reg, slot, class, owner: Reg::NONE };
        func.did(&[first], || format!("no register is free, so ${} is spilled around it", facts().reg_name(reg)));
        let store = stack_slots::store(func, func.before(save_before), spill, true)?;
        func[store].origins.push(first);
        func.did(&[store, first], || "spilled: an instruction below needs a register, and none is free".into());
        rewrite(func, self, store.op(1))?;
        let load = stack_slots::load(func, self.scavenger.cursor, spill)?;
        func[load].origins.push(first);
        func.did(&[load, first], || "reloaded: an instruction above borrowed this register".into());
        rewrite(func, self, load.op(1))?;
        self.occupy(slot, func.prev(save_before));
        self.scavenger.live.remove(reg);
        Ok(reg)
    }
}
