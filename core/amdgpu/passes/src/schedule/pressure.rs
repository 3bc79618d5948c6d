//! A running estimate of the registers in use at the two ends of a growing schedule. It counts a register whole while
//! any part of it is live, and leaves out those that the region does not mention.

use std::cell::RefCell;

use codegen::liveness::LiveIntervals;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::effect::{Counts, Effect, Holder, Parts};
use super::graph::{NodeId, Side, Sides};
use super::region::Region;
use crate::prelude::*;

#[derive(Default)]
struct Tracker {
    lanes: FxHashMap<Holder, LaneMask>,
    counts: Counts,
}

impl Tracker {
    fn get(&self, holder: Holder) -> LaneMask {
        self.lanes.get(&holder).copied().unwrap_or(LaneMask::NONE)
    }

    fn set(&mut self, func: &Function, holder: Holder, lanes: LaneMask) {
        let before = self.lanes.insert(holder, lanes).unwrap_or(LaneMask::NONE);
        if before.any() != lanes.any() {
            self.counts.change(holder.weight(func), before, lanes);
        }
    }

    fn add(&mut self, func: &Function, holder: Holder, lanes: LaneMask) {
        self.set(func, holder, self.get(holder) | lanes);
    }

    /// Steps up over an instruction. Returns what became live (`true`) or dead by that.
    fn step_up(&mut self, func: &Function, effect: &Effect) -> SmallVec<[(Holder, bool); 4]> {
        let mut changes = SmallVec::<[_; 4]>::new();
        for &(holder, lanes) in &effect.writes {
            let before = self.get(holder);
            self.set(func, holder, before & !lanes);
            if lanes.covers(before) {
                changes.push((holder, false));
            }
            // llc counts a register once more when a write to it was not known to be live.
            if before.any() && !before.covers(lanes) {
                self.counts.add(holder.weight(func), 1);
            }
        }
        for &(holder, lanes) in &effect.reads {
            if self.get(holder).is_none() && lanes.any() {
                match changes.iter().position(|change| change.0 == holder) {
                    Some(rewritten) => drop(changes.remove(rewritten)),
                    None => changes.push((holder, true)),
                }
            }
            self.add(func, holder, lanes);
        }
        changes
    }
}

/// What placing a node would add, once worked out. That holds until an instruction is placed that shares a register with it.
#[derive(Default)]
struct Forecasts {
    by_node: Vec<Sides<Option<Counts>>>,
    resting_on: FxHashMap<Reg, Vec<NodeId>>,
}

pub struct Pressure {
    ends: Sides<Tracker>,
    /// What placing each node at the bottom would add, kept up to date, and whether that can be relied on.
    changes: Vec<(Counts, bool)>,
    /// The most that each node can add.
    ceilings: Vec<Counts>,
    readers: FxHashMap<Reg, SmallVec<[NodeId; 2]>>,
    forecasts: RefCell<Forecasts>,
}

impl Pressure {
    /// To be made before the region's graph, which clears flags that this needs.
    pub fn new(func: &Function, live: &LiveIntervals, region: Region) -> Pressure {
        let insts: Vec<Inst> = region.code(func).collect();
        let effects: Vec<Effect> =
            insts.iter().chain(&region.below).map(|&inst| Effect::of(func, live, inst)).collect();
        let mut pressure = Pressure {
            ends: Sides::default(),
            changes: Vec::new(),
            ceilings: Vec::new(),
            readers: FxHashMap::default(),
            forecasts: RefCell::default(),
        };
        insts.iter().zip(&effects).for_each(|(&inst, effect)| pressure.add_node(func, inst, effect));
        for effect in effects.iter().rev() {
            let top = &pressure.ends[Side::Top];
            let unread = effect.writes.iter().map(|&(holder, lanes)| (holder, lanes & !top.get(holder)));
            let mut live_out: Parts = unread.collect();
            for &(holder, lanes) in effect.reads.iter().filter(|read| read.1.any()) {
                let written =
                    effect.writes.iter().find(|write| write.0 == holder).map_or(LaneMask::NONE, |write| write.1);
                if lanes.any() && written.covers(top.get(holder)) {
                    live_out.push((holder, holder.lanes_passing(func, live, effect.slot)));
                }
            }
            for (holder, lanes) in live_out.into_iter().filter(|part| part.1.any()) {
                if pressure.ends[Side::Bottom].get(holder).is_none() {
                    pressure.tell_readers(func, holder, true);
                }
                pressure.ends[Side::Bottom].add(func, holder, lanes);
            }
            for &(holder, lanes) in &effect.writes {
                let top = &mut pressure.ends[Side::Top];
                top.set(func, holder, top.get(holder) & !lanes);
            }
            effect.reads.iter().for_each(|&(holder, lanes)| pressure.ends[Side::Top].add(func, holder, lanes));
        }
        if let Some(wall) = effects.get(insts.len()) {
            pressure.step_up(func, wall);
        }
        pressure
    }

    fn add_node(&mut self, func: &Function, inst: Inst, effect: &Effect) {
        let (data, node) = (&func[inst], self.changes.len());
        let (mut change, mut ceiling) = (Counts::default(), Counts::default());
        for (parts, sign) in [(&effect.reads, 1), (&effect.writes, -1)] {
            for weight in parts.iter().map(|part| part.0.weight(func)) {
                change.add(weight, sign);
                ceiling.add(weight, 1);
            }
        }
        let is_plain = |operand: &Operand| {
            !operand.is_reg()
                || operand.is_implicit()
                || !(operand.is_phys() || (operand.is_def() && operand.sub().is_some()))
        };
        self.changes.push((change, data.operands().iter().all(is_plain)));
        self.ceilings.push(ceiling);
        for reg in data.uses().filter(|input| input.is_virt() && input.reads()).map(Operand::reg) {
            if !data.defs().any(|result| result.reg() == reg && !result.is_dead()) {
                let readers = self.readers.entry(reg).or_default();
                if readers.last() != Some(&node) {
                    readers.push(node);
                }
            }
        }
    }

    /// Reading a register that is live anyway adds nothing.
    fn tell_readers(&mut self, func: &Function, holder: Holder, is_live: bool) {
        let Holder::Virt(reg) = holder else { return };
        let weight = holder.weight(func);
        for &node in self.readers.get(&reg).into_iter().flatten() {
            self.changes[node].0.add(weight, if is_live { -1 } else { 1 });
        }
    }

    fn step_up(&mut self, func: &Function, effect: &Effect) {
        for (holder, is_live) in self.ends[Side::Bottom].step_up(func, effect) {
            self.tell_readers(func, holder, is_live);
        }
    }

    /// The nodes that read `reg` without writing it.
    pub fn readers_of(&self, reg: Reg) -> &[NodeId] {
        self.readers.get(&reg).map_or(&[], |readers| readers)
    }

    pub fn now(&self, side: Side) -> Counts {
        self.ends[side].counts
    }

    /// Takes in an instruction that has just been moved to one end.
    pub fn place(&mut self, func: &mut Function, live: &LiveIntervals, inst: Inst, side: Side) {
        let Forecasts { by_node, resting_on } = self.forecasts.get_mut();
        if !by_node.is_empty() {
            for (_, operand) in func.bundle_operands(inst) {
                for node in resting_on.get_mut(&operand.reg()).into_iter().flat_map(|nodes| nodes.drain(..)) {
                    by_node[node] = Sides::default();
                }
            }
        }
        let effect = Effect::of(func, live, inst);
        effect.mark_undef(func, inst);
        if side == Side::Bottom {
            return self.step_up(func, &effect);
        }
        let top = &mut self.ends[Side::Top];
        for &(holder, lanes) in &effect.reads {
            let (before, ending) = (top.get(holder), holder.lanes_ending_at(func, live, effect.slot));
            let after = (before | lanes) & !ending;
            top.lanes.insert(holder, after);
            let is_new = before.is_none() && lanes.any();
            let is_over = before.any() && ending.covers(before);
            top.counts.add(holder.weight(func), i32::from(is_new) - i32::from(is_over));
        }
        effect.writes.iter().for_each(|&(holder, lanes)| top.add(func, holder, lanes));
    }

    /// The counts at one end if `node` were placed there, or `None` if they are sure to stay below `limits`.
    /// `first_open` is the first instruction that has not been placed.
    pub fn with(
        &self,
        func: &Function,
        live: &LiveIntervals,
        (node, inst): (NodeId, Inst),
        side: Side,
        first_open: Inst,
        limits: Counts,
    ) -> Option<Counts> {
        let (mut counts, (change, is_reliable)) = (self.now(side), self.changes[node]);
        if side == Side::Bottom && is_reliable {
            counts.add(change, 1);
            return Some(counts);
        }
        let ceiling = self.ceilings[node];
        if counts.sgprs + ceiling.sgprs < limits.sgprs && counts.vgprs + ceiling.vgprs < limits.vgprs {
            return None;
        }
        let after = || self.after(func, live, inst, side, first_open);
        let Forecasts { by_node, resting_on } = &mut *self.forecasts.borrow_mut();
        if let Some(change) = by_node.get(node).and_then(|known| known[side]) {
            counts.add(change, 1);
            debug_assert!(counts == after(), "a stale forecast");
            return Some(counts);
        }
        let (after, regs) = (after(), func.bundle_operands(inst).map(|(_, operand)| operand.reg()));
        // Physical registers overlap, so those are not followed.
        if !regs.clone().any(|reg| func.is_allocatable(reg)) {
            let mut change = after;
            change.add(counts, -1);
            by_node.resize(self.changes.len(), Sides::default());
            by_node[node][side] = Some(change);
            regs.filter(|reg| reg.is_virt()).for_each(|reg| resting_on.entry(reg).or_default().push(node));
        }
        Some(after)
    }

    /// The counts at one end after `inst`. A register counts whole, so which of its lanes are live where `inst` stands
    /// is looked up only if that can make it begin or end.
    pub fn after(&self, func: &Function, live: &LiveIntervals, inst: Inst, side: Side, first_open: Inst) -> Counts {
        let (end, Effect { slot, reads, writes, .. }) = (&self.ends[side], &Effect::at_most(func, live, inst));
        let mut counts = end.counts;
        for &(holder, _) in reads {
            let before = end.get(holder);
            let after = match side {
                Side::Bottom if before.is_none() => holder.lanes_at(func, live, slot.base()),
                Side::Top if before.any() => {
                    before & !holder.last_read_lanes(func, live, live.slot(func, first_open), *slot)
                }
                _ => continue,
            };
            counts.change(holder.weight(func), before, after);
        }
        for &(holder, named) in writes {
            let before = end.get(holder);
            let written = || named & holder.lanes_at(func, live, slot.dead());
            let after = match side {
                Side::Top if before.is_none() => written(),
                Side::Bottom if before.any() && named.covers(before) => {
                    let is_read = reads.iter().any(|read| read.0 == holder);
                    before
                        & (!written() | if is_read { holder.lanes_at(func, live, slot.base()) } else { LaneMask::NONE })
                }
                _ => continue,
            };
            counts.change(holder.weight(func), before, after);
        }
        counts
    }

    /// What placing `node` at the bottom is expected to add.
    pub fn change(&self, node: NodeId) -> Counts {
        self.changes[node].0
    }

    /// What an instruction's dead results add at one end, for a moment.
    pub fn wasted(&self, func: &Function, effect: &Effect, side: Side) -> Counts {
        effect.wasted(func, |holder| self.ends[side].get(holder).any())
    }
}
