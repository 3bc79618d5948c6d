//! A running estimate of the registers in use at the two ends of a growing schedule. It counts a register whole while
//! any part of it is live, and leaves out those that the region does not mention.

use codegen::liveness::{LiveIntervals, LiveRange, Slot};
use mir::RegUnit;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::dependences::lanes_named;
use super::graph::{NodeId, Side, Sides};
use super::region::Region;
use crate::prelude::*;

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub sgprs: i32,
    pub vgprs: i32,
}

impl Counts {
    fn add(&mut self, other: Counts, times: i32) {
        self.sgprs += other.sgprs * times;
        self.vgprs += other.vgprs * times;
    }

    /// Accounts for a register of this `weight` whose live lanes change.
    fn change(&mut self, weight: Counts, from: LaneMask, to: LaneMask) {
        self.add(weight, i32::from(to.any()) - i32::from(from.any()));
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Virt(Reg),
    Unit(RegUnit),
}

impl Holder {
    fn weight(self, func: &Function) -> Counts {
        let facts = func.facts;
        let mut counts = Counts::default();
        let mut count = |set, weight: u32| match facts.pressure_set_name(set) {
            "SReg_32" => counts.sgprs = weight as i32,
            "VGPR_32" => counts.vgprs = weight as i32,
            _ => {}
        };
        match self {
            Holder::Virt(reg) => {
                let Some(class) = func.class_of(reg) else { return Counts::default() };
                facts.class_pressure_sets(class).for_each(|set| count(set, facts.class_weight(class)));
            }
            Holder::Unit(unit) => {
                let is_ignored = |root: Reg| root == reg::M0_LO16 || (root.is_hi16() && func.is_vgpr(root));
                if !facts.unit_roots(unit).any(is_ignored) {
                    facts.unit_pressure_sets(unit).for_each(|set| count(set, facts.unit_weight(unit)));
                }
            }
        }
        counts
    }

    /// The lanes whose range passes `test`. `None` for a unit whose range has not been computed.
    fn lanes_where(self, func: &Function, live: &LiveIntervals, test: impl Fn(&LiveRange) -> bool) -> Option<LaneMask> {
        let if_passes = |range, lanes| if test(range) { lanes } else { LaneMask::NONE };
        Some(match self {
            Holder::Unit(unit) => if_passes(live.known_unit(unit)?, LaneMask::ALL),
            Holder::Virt(reg) if live[reg].has_subs() => {
                live[reg].subs.iter().fold(LaneMask::NONE, |all, sub| all | if_passes(&sub.range, sub.lanes))
            }
            Holder::Virt(reg) => if_passes(&live[reg].main, func.lanes_of(reg)),
        })
    }

    fn lanes_at(self, func: &Function, live: &LiveIntervals, slot: Slot) -> LaneMask {
        self.lanes_where(func, live, |range| range.is_live_at(slot)).unwrap_or(LaneMask::ALL)
    }

    fn lanes_ending_at(self, func: &Function, live: &LiveIntervals, slot: Slot) -> LaneMask {
        let ends = |range: &LiveRange| range.segment_at(slot.base()).is_some_and(|segment| segment.end == slot.reg());
        self.lanes_where(func, live, ends).unwrap_or(LaneMask::NONE)
    }

    fn lanes_passing(self, func: &Function, live: &LiveIntervals, slot: Slot) -> LaneMask {
        let passes = |range: &LiveRange| {
            range
                .segment_at(slot.reg())
                .is_some_and(|segment| segment.start < slot.early() && segment.end != slot.dead())
        };
        self.lanes_where(func, live, passes).unwrap_or(LaneMask::NONE)
    }
}

type Parts = SmallVec<[(Holder, LaneMask); 4]>;

/// The live lanes of what an instruction reads and writes, where it stands now.
struct Effect {
    slot: Slot,
    reads: Parts,
    writes: Parts,
    /// The registers of which no other part than the one written is live afterwards.
    begun: SmallVec<[Reg; 2]>,
}

impl Effect {
    fn of(func: &Function, live: &LiveIntervals, inst: Inst) -> Effect {
        let slot = live.slot(func, inst);
        let [mut reads, mut writes, mut dead] = <[Parts; 3]>::default();
        for (_, operand) in func.bundle_operands(inst).filter(|(_, it)| it.is_def() || (it.is_use() && it.reads())) {
            let list = if operand.is_use() {
                &mut reads
            } else if operand.is_dead() {
                &mut dead
            } else {
                &mut writes
            };
            let mut add = |holder, lanes| match list.iter_mut().find(|part| part.0 == holder) {
                Some(part) => part.1 |= lanes,
                None => list.push((holder, lanes)),
            };
            let reg = operand.reg();
            if reg.is_virt() {
                add(
                    Holder::Virt(reg),
                    if operand.is_undef() { func.lanes_of(reg) } else { lanes_named(func, operand) },
                );
            } else if reg.is_phys() && func.is_allocatable(reg) {
                func.facts.units(reg).for_each(|unit| add(Holder::Unit(unit), LaneMask::ALL));
            }
        }
        reads.iter_mut().for_each(|(holder, lanes)| *lanes = holder.lanes_at(func, live, slot.base()));
        writes.extend(dead.into_iter().map(|(holder, _)| (holder, LaneMask::NONE)));
        let mut begun = SmallVec::new();
        writes.retain(|(holder, lanes)| {
            let after = holder.lanes_at(func, live, slot.dead());
            if let Holder::Virt(reg) = *holder
                && lanes.covers(after)
            {
                begun.push(reg);
            }
            *lanes &= after;
            lanes.any()
        });
        Effect { slot, reads, writes, begun }
    }

    fn mark_undef(&self, func: &mut Function, inst: Inst) {
        for at in (0..func[inst].num_operands()).map(|index| inst.op(index)) {
            if func[at].is_def() && func[at].sub().is_some() && self.begun.contains(&func[at].reg()) {
                func.set_undef(at, true);
            }
        }
    }
}

pub fn clear_undef(func: &mut Function, inst: Inst) {
    for at in (0..func[inst].num_operands()).map(|index| inst.op(index)) {
        if func[at].is_def() {
            func.set_undef(at, false);
        }
    }
}

/// Sets `undef` on the partial results that begin a register, where `inst` now stands.
pub fn update_undef(func: &mut Function, live: &LiveIntervals, inst: Inst) {
    Effect::of(func, live, inst).mark_undef(func, inst);
}

/// Calls `visit` with the lanes that would end, and then with those that would begin, if `inst` came before
/// `first_open`. It leaves out physical registers.
pub fn changes_from_top(
    func: &Function,
    live: &LiveIntervals,
    inst: Inst,
    first_open: Inst,
    mut visit: impl FnMut(Reg, LaneMask, LaneMask),
) {
    let effect = Effect::of(func, live, inst);
    for &(holder, _) in &effect.reads {
        if let Holder::Virt(reg) = holder {
            visit(reg, last_read_lanes(func, live, holder, live.slot(func, first_open), effect.slot), LaneMask::NONE);
        }
    }
    for &(holder, lanes) in &effect.writes {
        if let Holder::Virt(reg) = holder {
            visit(reg, LaneMask::NONE, lanes);
        }
    }
}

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

pub struct Pressure {
    ends: Sides<Tracker>,
    /// What placing each node at the bottom would add, kept up to date, and whether that can be relied on.
    changes: Vec<(Counts, bool)>,
    /// The most that each node can add.
    ceilings: Vec<Counts>,
    readers: FxHashMap<Reg, SmallVec<[NodeId; 2]>>,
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
        let (end, (change, is_reliable)) = (&self.ends[side], self.changes[node]);
        let mut counts = end.counts;
        if side == Side::Bottom && is_reliable {
            counts.add(change, 1);
            return Some(counts);
        }
        let ceiling = self.ceilings[node];
        if counts.sgprs + ceiling.sgprs < limits.sgprs && counts.vgprs + ceiling.vgprs < limits.vgprs {
            return None;
        }
        let effect = Effect::of(func, live, inst);
        for &(holder, lanes) in &effect.reads {
            let before = end.get(holder);
            let after = match side {
                Side::Bottom => before | lanes,
                Side::Top => before & !last_read_lanes(func, live, holder, live.slot(func, first_open), effect.slot),
            };
            counts.change(holder.weight(func), before, after);
        }
        for &(holder, lanes) in &effect.writes {
            let before = end.get(holder);
            let read = effect.reads.iter().find(|read| read.0 == holder).map_or(LaneMask::NONE, |read| read.1);
            let after = if side == Side::Top { before | lanes } else { before & (!lanes | read) };
            counts.change(holder.weight(func), before, after);
        }
        Some(counts)
    }
}

/// The lanes that are read for the last time at `slot`, and by nothing from `from` up to there.
fn last_read_lanes(func: &Function, live: &LiveIntervals, holder: Holder, from: Slot, slot: Slot) -> LaneMask {
    let mut lanes = holder.lanes_ending_at(func, live, slot);
    let Holder::Virt(reg) = holder else { return lanes };
    let mut reads = func.uses(reg).filter(|&at| !func[at].is_undef());
    while lanes.any()
        && let Some(at) = reads.next()
    {
        if (from.base()..slot.base()).contains(&live.slot(func, at.inst).base()) {
            lanes &= !lanes_named(func, func[at]);
        }
    }
    lanes
}
