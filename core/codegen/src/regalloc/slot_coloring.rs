//! Lets spill slots that are never in use at the same time share their memory.
//!
//! ```text
//! SAVE %0, %stack.0 ... RESTORE %stack.0       SAVE %0, %stack.0 ... RESTORE %stack.0
//! SAVE %1, %stack.1 ... RESTORE %stack.1   =>  SAVE %1, %stack.0 ... RESTORE %stack.0
//! ```

use std::collections::BTreeMap;

use mir::{Arrange, Flag, FrameIndex, Function, Inst, MemBase, Operand, Result, Traits};

use super::Hooks;
use super::debug_vars::LIVE_DEBUG_VARIABLES;
use crate::analysis::{Frequencies, Loops};
use crate::liveness::{LIVE_INTERVALS, LIVE_STACKS, LiveStacks, MACHINE_LOOPS, SLOT_INDEXES, SlotIndexes};
use crate::{Context, Group, Keeps, Pass};

const NO_SHARING: Flag<bool> =
    Flag::switch("no-stack-slot-sharing", false, "Gives each spilled register a slot of its own.");

pub static STACK_SLOT_COLORING: Pass = Pass {
    name: "stack-slot-coloring",
    title: "Stack Slot Coloring",
    sentence: "Lets spill slots that are never in use at the same time share their memory.",
    group: Group::RegAlloc,
    optional: true,
    requires: &[&SLOT_INDEXES, &LIVE_STACKS],
    keeps: Keeps::Only(&[&SLOT_INDEXES, &LIVE_INTERVALS, &LIVE_DEBUG_VARIABLES, &MACHINE_LOOPS]),
    flags: &[NO_SHARING.spec],
    run,
    ..Pass::BASE
};

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    let stacks: LiveStacks = cx.take()?;
    let slots: Vec<FrameIndex> = stacks.slots().filter(|&slot| !func.frame[slot].is_dead).collect();
    if slots.is_empty() || func.traits.contains(Traits::RETURNS_TWICE) {
        return Ok(());
    }
    let homes = choose_homes(func, &stacks, &slots);
    if homes.iter().all(|(slot, home)| slot == home) {
        return Ok(());
    }
    for inst in func.body().collect::<Vec<_>>() {
        for index in 0..func[inst].num_operands() {
            let slot = func[inst].op(index).as_frame();
            if let Some(&home) = slot.and_then(|slot| homes.get(&slot)).filter(|&&home| Some(home) != slot) {
                func.set_operand(inst.op(index), Operand::Frame(home));
                func.did(&[inst], || "moved to a slot that is free for as long as this value is spilled".into());
            }
        }
        for mem in func[inst].mems.iter_mut() {
            if let MemBase::Frame(slot) = &mut mem.base {
                *slot = homes.get(slot).copied().unwrap_or(*slot);
            }
        }
    }
    for inst in idle_accesses(func, cx.hooks::<dyn Hooks>()?) {
        func.removed(&[inst], || "erased: the value goes back to the slot that it came from".into());
        SlotIndexes::in_context(cx).into_iter().for_each(|slots| slots.remove(inst));
        func.erase(inst);
    }
    slots.into_iter().filter(|slot| !homes.values().any(|home| home == slot)).for_each(|slot| func.frame.remove(slot));
    Ok(())
}

/// Gives each slot, the busiest first, the lowest one of its kind that is free, and makes that large enough.
fn choose_homes(func: &mut Function, stacks: &LiveStacks, slots: &[FrameIndex]) -> BTreeMap<FrameIndex, FrameIndex> {
    let (frequencies, mut weights) = (Frequencies::new(func, &Loops::of_function(func)), BTreeMap::new());
    for inst in func.body().filter(|&inst| !func[inst].is_debug()) {
        for slot in func[inst].operands().iter().filter_map(|operand| operand.as_frame()) {
            *weights.entry(slot).or_insert(0.0f32) += frequencies.relative(func.block_of(inst)) as f32;
        }
    }
    let mut guests: Vec<_> = slots.iter().map(|&slot| (slot, func.frame[slot].size, func.frame[slot].align)).collect();
    let weight = |slot| weights.get(&slot).copied().unwrap_or(0.0);
    guests.arrange_by(|a, b| weight(b.0).total_cmp(&weight(a.0)));
    let (mut taken, mut homes, may_share) = (LiveStacks::default(), BTreeMap::new(), !func.options.get(NO_SHARING));
    for (slot, size, align) in guests {
        let Some(range) = stacks.range(slot) else { continue };
        let mut alike = slots.iter().copied().filter(|&home| func.frame[home].stack_id == func.frame[slot].stack_id);
        let home =
            alike.find(|&home| taken.range(home).is_none_or(|busy| may_share && !busy.overlaps(range))).unwrap_or(slot);
        let object = &mut func.frame[home];
        (object.size, object.align) = match taken.range(home) {
            Some(_) => (object.size.max(size), object.align.max(align)),
            None => (size, align),
        };
        taken.occupy(home, range, None);
        homes.insert(slot, home);
    }
    homes
}

/// Each store that writes back what was just loaded, and the load too if nothing else reads its result.
fn idle_accesses(func: &Function, hooks: &dyn Hooks) -> Vec<Inst> {
    let mut idle = Vec::new();
    for load in func.body() {
        if let Some(from) =
            hooks.stack_access(func, load).filter(|from| !from.is_store && func.frame[from.slot].is_spill_slot)
            && let Some(store) = func.insts_from(func.after(load)).without_debug().next()
            && hooks
                .stack_access(func, store)
                .is_some_and(|to| to.is_store && (to.reg, to.slot) == (from.reg, from.slot))
        {
            idle.extend(func[store].uses().any(|it| it.reg() == from.reg && it.is_kill()).then_some(load));
            idle.push(store);
        }
    }
    idle
}
