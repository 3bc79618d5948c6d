//! What one instruction does to the registers that are live, and what each of them weighs.

use codegen::liveness::{LiveIntervals, LiveRange, Slot};
use mir::RegUnit;
use smallvec::SmallVec;

use super::dependences::lanes_named;
use crate::prelude::*;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Counts {
    pub sgprs: i32,
    pub agprs: i32,
    pub vgprs: i32,
}

impl Counts {
    pub fn add(&mut self, other: Counts, times: i32) {
        self.sgprs += other.sgprs * times;
        self.agprs += other.agprs * times;
        self.vgprs += other.vgprs * times;
    }

    pub fn max(self, other: Counts) -> Counts {
        Counts {
            sgprs: self.sgprs.max(other.sgprs),
            agprs: self.agprs.max(other.agprs),
            vgprs: self.vgprs.max(other.vgprs),
        }
    }

    /// In the order of the pressure sets.
    pub fn by_set(self) -> [i32; 3] {
        [self.sgprs, self.agprs, self.vgprs]
    }

    /// Accounts for a register of this `weight` whose live lanes change.
    pub fn change(&mut self, weight: Counts, from: LaneMask, to: LaneMask) {
        self.add(weight, i32::from(to.any()) - i32::from(from.any()));
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Holder {
    Virt(Reg),
    Unit(RegUnit),
}

impl Holder {
    pub fn reg(self) -> Option<Reg> {
        if let Holder::Virt(reg) = self { Some(reg) } else { None }
    }

    pub fn weight(self, func: &Function) -> Counts {
        let facts = func.facts;
        let mut counts = Counts::default();
        // In the order of `by_set`.
        let mut count = |set: usize, weight: u32| match set {
            0 => counts.sgprs = weight as i32,
            1 => counts.agprs = weight as i32,
            _ => counts.vgprs = weight as i32,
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

    pub fn lanes_at(self, func: &Function, live: &LiveIntervals, slot: Slot) -> LaneMask {
        self.lanes_where(func, live, |range| range.is_live_at(slot)).unwrap_or(LaneMask::ALL)
    }

    pub fn lanes_ending_at(self, func: &Function, live: &LiveIntervals, slot: Slot) -> LaneMask {
        self.lanes_where(func, live, |range| ends_at(range, slot)).unwrap_or(LaneMask::NONE)
    }

    pub fn lanes_passing(self, func: &Function, live: &LiveIntervals, slot: Slot) -> LaneMask {
        self.lanes_where(func, live, |range| passes(range, slot)).unwrap_or(LaneMask::NONE)
    }

    /// The lanes that are read for the last time at `slot`, and by nothing from `from` up to there.
    pub fn last_read_lanes(self, func: &Function, live: &LiveIntervals, from: Slot, slot: Slot) -> LaneMask {
        let ending = self.lanes_ending_at(func, live, slot);
        if ending.any() { ending & !self.lanes_read_between(func, live, from, slot) } else { ending }
    }

    /// None for a physical register.
    pub fn lanes_read_between(self, func: &Function, live: &LiveIntervals, from: Slot, to: Slot) -> LaneMask {
        let Holder::Virt(reg) = self else { return LaneMask::NONE };
        let mut lanes = LaneMask::NONE;
        for at in func.uses(reg).filter(|&at| !func[at].is_undef()) {
            if (from.base()..to.base()).contains(&live.slot(func, at.inst).base()) {
                lanes |= lanes_named(func, func[at]);
                if lanes.covers(func.lanes_of(reg)) {
                    break;
                }
            }
        }
        lanes
    }

    fn whole_range(self, live: &LiveIntervals) -> Option<&LiveRange> {
        match self {
            Holder::Virt(reg) => Some(&live[reg].main),
            Holder::Unit(unit) => live.known_unit(unit),
        }
    }

    pub fn ends_at(self, live: &LiveIntervals, slot: Slot) -> bool {
        self.whole_range(live).is_some_and(|range| ends_at(range, slot))
    }

    pub fn passes(self, live: &LiveIntervals, slot: Slot) -> bool {
        self.whole_range(live).is_some_and(|range| passes(range, slot))
    }
}

fn ends_at(range: &LiveRange, slot: Slot) -> bool {
    range.segment_at(slot.base()).is_some_and(|segment| segment.end == slot.reg())
}

fn passes(range: &LiveRange, slot: Slot) -> bool {
    range.segment_at(slot.reg()).is_some_and(|segment| segment.start < slot.early() && segment.end != slot.dead())
}

pub type Parts = SmallVec<[(Holder, LaneMask); 4]>;

fn add_part(parts: &mut Parts, holder: Holder, lanes: LaneMask) {
    match parts.iter_mut().find(|part| part.0 == holder) {
        Some(part) => part.1 |= lanes,
        None => parts.push((holder, lanes)),
    }
}

/// The live lanes of what an instruction reads and writes, where it stands now.
pub struct Effect {
    pub slot: Slot,
    pub reads: Parts,
    pub writes: Parts,
    dead: Parts,
    /// The registers of which no other part than the one written is live afterwards.
    begun: SmallVec<[Reg; 2]>,
}

impl Effect {
    pub fn of(func: &Function, live: &LiveIntervals, inst: Inst) -> Effect {
        let Effect { slot, mut reads, mut writes, dead, mut begun } = Effect::at_most(func, live, inst);
        reads.iter_mut().for_each(|(holder, lanes)| *lanes = holder.lanes_at(func, live, slot.base()));
        writes.extend(dead.iter().map(|&(holder, _)| (holder, LaneMask::NONE)));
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
        Effect { slot, reads, writes, dead, begun }
    }

    /// The lanes that the operands name, live or not. It is much cheaper to find.
    pub fn at_most(func: &Function, live: &LiveIntervals, inst: Inst) -> Effect {
        let lanes = |it: Operand| if it.is_undef() { func.lanes_of(it.reg()) } else { lanes_named(func, it) };
        Effect::named(func, live, inst, lanes)
    }

    /// By the operands' flags alone. To write a part of a register is to read all of it.
    pub fn whole(func: &Function, live: &LiveIntervals, inst: Inst) -> Effect {
        let mut effect = Effect::named(func, live, inst, |_| LaneMask::ALL);
        for (_, operand) in func.bundle_operands(inst).filter(|(_, it)| it.is_virt() && it.is_def() && it.reads()) {
            add_part(&mut effect.reads, Holder::Virt(operand.reg()), LaneMask::ALL);
        }
        effect
    }

    fn named(func: &Function, live: &LiveIntervals, inst: Inst, lanes: impl Fn(Operand) -> LaneMask) -> Effect {
        let [mut reads, mut writes, mut dead] = <[Parts; 3]>::default();
        for (_, operand) in func.bundle_operands(inst).filter(|(_, it)| it.is_def() || (it.is_use() && it.reads())) {
            let list = if operand.is_use() {
                &mut reads
            } else if operand.is_dead() {
                &mut dead
            } else {
                &mut writes
            };
            let reg = operand.reg();
            if reg.is_virt() {
                add_part(list, Holder::Virt(reg), lanes(operand));
            } else if reg.is_phys() && func.is_allocatable(reg) {
                func.facts.units(reg).for_each(|unit| add_part(list, Holder::Unit(unit), LaneMask::ALL));
            }
        }
        Effect { slot: live.slot(func, inst), reads, writes, dead, begun: SmallVec::new() }
    }

    /// What the results that nothing reads take up for a moment.
    pub fn wasted(&self, func: &Function, is_live: impl Fn(Holder) -> bool) -> Counts {
        let mut counts = Counts::default();
        for &(holder, _) in &self.dead {
            if !is_live(holder) && self.writes.iter().all(|write| write.0 != holder) {
                counts.add(holder.weight(func), 1);
            }
        }
        counts
    }

    pub fn mark_undef(&self, func: &mut Function, inst: Inst) {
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
            visit(reg, holder.last_read_lanes(func, live, live.slot(func, first_open), effect.slot), LaneMask::NONE);
        }
    }
    for &(holder, lanes) in &effect.writes {
        if let Holder::Virt(reg) = holder {
            visit(reg, LaneMask::NONE, lanes);
        }
    }
}
