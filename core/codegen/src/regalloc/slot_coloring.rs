//! Lets spill slots that are never in use at the same time share their memory.
//!
//! ```text
//! SAVE %0, %stack.0 ... RESTORE %stack.0       SAVE %0, %stack.0 ... RESTORE %stack.0
//! SAVE %1, %stack.1 ... RESTORE %stack.1   =>  SAVE %1, %stack.0 ... RESTORE %stack.0
//! ```

use std::collections::{BTreeMap, BTreeSet};

use mir::{Arrange, Flag, FrameIndex, Function, Inst, MemBase, Operand, Result, Traits};

use super::Hooks;
use super::debug_vars::LIVE_DEBUG_VARIABLES;
use crate::analysis::{Frequencies, Loops};
use crate::liveness::{
    LIVE_INTERVALS, LIVE_STACKS, LiveRange, LiveStacks, MACHINE_LOOPS, SLOT_INDEXES, Slot, SlotIndexes,
};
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
    let mut kept = BTreeSet::new();
    kept.extend(homes.into_values());
    slots.into_iter().filter(|slot| !kept.contains(slot)).for_each(|slot| func.frame.remove(slot));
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
    let (mut kinds, mut homes, may_share) = (Vec::<Homes>::new(), BTreeMap::new(), !func.options.get(NO_SHARING));
    for (slot, size, align) in guests {
        let Some(range) = stacks.range(slot) else { continue };
        let is_alike = |&other: &FrameIndex| func.frame[other].stack_id == func.frame[slot].stack_id;
        let kind = kinds.iter().position(|kind| is_alike(&kind.slots[0])).unwrap_or_else(|| {
            kinds.push(Homes { slots: slots.iter().copied().filter(is_alike).collect(), ..Homes::default() });
            kinds.len() - 1
        });
        let (home, is_shared) = kinds[kind].house(range, may_share);
        let object = &mut func.frame[home];
        (object.size, object.align) =
            if is_shared { (object.size.max(size), object.align.max(align)) } else { (size, align) };
        homes.insert(slot, home);
    }
    homes
}

/// The slots of one kind.
#[derive(Default)]
struct Homes {
    slots: Vec<FrameIndex>,
    /// When each is busy, as far as they have guests.
    busy: Vec<LiveRange>,
    /// The first `crowded` are all busy throughout `rush`, so a range that overlaps it need not try them.
    crowded: usize,
    rush: Option<(Slot, Slot)>,
}

impl Homes {
    /// Returns the lowest slot that is free throughout `range`, and whether it had a guest already.
    fn house(&mut self, range: &LiveRange, may_share: bool) -> (FrameIndex, bool) {
        let in_rush = match self.rush {
            Some((start, end)) => {
                let next = range.segments.get(range.find(start));
                next.filter(|it| it.start < end).map(|it| (it.start.max(start), it.end.min(end)))
            }
            None => range.segments.first().map(|it| (it.start, it.end)),
        };
        let mut open = if in_rush.is_some() { self.crowded } else { 0 }..self.busy.len();
        let free = if may_share { open.find(|&home| !self.busy[home].overlaps(range)) } else { None };
        let home = free.unwrap_or_else(|| {
            self.busy.push(LiveRange::default());
            self.busy.len() - 1
        });
        self.busy[home].add_all(range.segments.iter().copied());
        if home == self.crowded && in_rush.is_some() {
            self.crowded += 1;
            self.rush = in_rush;
        }
        (self.slots[home], free.is_some())
    }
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
