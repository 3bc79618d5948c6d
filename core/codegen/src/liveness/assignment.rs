//! What an allocator has decided for each virtual register, before the operands are rewritten.

use cranelift_entity::SecondaryMap;
use mir::{FrameIndex, Function, Inst, LaneMask, Reg};

use super::{Interval, LiveIntervals, Slot};

#[derive(Clone, Default)]
pub struct Assignment {
    phys: SecondaryMap<Reg, Reg>,
    slots: SecondaryMap<Reg, Option<FrameIndex>>,
    split_from: SecondaryMap<Reg, Reg>,
}

impl Assignment {
    pub fn phys(&self, reg: Reg) -> Option<Reg> {
        self.phys[reg].some()
    }

    /// `$noreg` takes the assignment back.
    pub(crate) fn set_phys(&mut self, reg: Reg, phys: Reg) {
        self.phys[reg] = phys;
    }

    pub fn stack_slot(&self, reg: Reg) -> Option<FrameIndex> {
        self.slots[reg]
    }

    pub(crate) fn set_stack_slot(&mut self, reg: Reg, slot: FrameIndex) {
        self.slots[reg] = Some(slot);
    }

    /// Makes a spill slot that fits the class of `reg`, and gives it to `reg`.
    pub(crate) fn new_stack_slot(&mut self, func: &mut Function, reg: Reg) -> FrameIndex {
        let slot = new_spill_slot(func, reg);
        self.set_stack_slot(reg, slot);
        slot
    }

    pub(crate) fn set_split_from(&mut self, reg: Reg, original: Reg) {
        self.split_from[reg] = original;
    }

    pub fn split_from(&self, reg: Reg) -> Option<Reg> {
        self.split_from[reg].some()
    }

    /// The register that `reg` was split from, or else itself.
    pub fn original(&self, reg: Reg) -> Reg {
        self.split_from(reg).unwrap_or(reg)
    }

    /// Whether `reg` has a hint and got what it names.
    pub(crate) fn has_got_hint(&self, func: &Function, reg: Reg) -> bool {
        let hint = func[reg].simple_hint();
        hint.is_some() && self.phys[reg] == if hint.is_virt() { self.phys[hint] } else { hint }
    }

    /// Whether the first hint of `reg` is a physical register, or has one.
    pub(crate) fn has_known_hint(&self, func: &Function, reg: Reg) -> bool {
        func[reg].hints.first().is_some_and(|&hint| hint.is_phys() || (hint.is_virt() && self.phys(hint).is_some()))
    }

    /// Marks the last use of each assigned register as a kill, where that will hold of its physical register too.
    pub(crate) fn add_kill_flags(&self, func: &mut Function, live: &mut LiveIntervals) {
        let facts = func.facts;
        for reg in func.virt_regs() {
            if !func.is_mentioned(reg) || live.interval(func, reg).is_empty() {
                continue;
            }
            let Some(phys) = self.phys(reg) else { continue };
            let mut artificial = LaneMask::NONE;
            for (unit, lanes) in facts.units_with_lanes(phys) {
                live.unit(func, unit);
                if facts.unit_roots(unit).any(|root| facts.is_artificial(root)) {
                    artificial |= lanes;
                }
            }
            for end in live[reg].segments.iter().map(|segment| segment.end).filter(|end| !end.is_base()) {
                let Some(inst) = end.inst() else { continue };
                let mut units = facts.units(phys).filter_map(|unit| live.known_unit(unit));
                let lives_on = units.any(|range| range.segment_at(end).is_some_and(|segment| segment.start < end));
                if !lives_on && ends_wholly(func, &live[reg], inst, end, artificial) {
                    func.mark_killed(inst, reg, false);
                } else {
                    func.clear_kills_of(inst, reg);
                }
            }
        }
    }
}

/// Makes a spill slot that fits the class of `reg`.
pub(crate) fn new_spill_slot(func: &mut Function, reg: Reg) -> FrameIndex {
    let class = func.class(reg);
    let align = u64::from(func.facts.spill_align(class));
    let align = if func.target.can_realign_stack(func) { align } else { align.min(func.frame.stack_align) };
    func.frame.add_spill_slot(func.facts.spill_size(class).into(), align)
}

/// An undefined lane may hold another register's value, and a partial write keeps the other lanes alive.
fn ends_wholly(func: &Function, interval: &Interval, inst: Inst, end: Slot, artificial: LaneMask) -> bool {
    if !func.options.get(crate::liveness::TRACK_LANES) {
        return true;
    }
    let ending = interval.subs.iter().filter(|sub| sub.segment_at(end.prev_slot()).is_some_and(|it| it.end == end));
    let defined = if interval.has_subs() { ending.fold(artificial, |all, sub| all | sub.lanes) } else { LaneMask::ALL };
    let mut uses = func[inst].uses().filter(|operand| operand.reg() == interval.reg);
    uses.all(|operand| defined.covers(func.facts.lanes(operand.sub()) & func.lanes_of(interval.reg)))
        && (!interval.is_live_at(end) || func[inst].defs().any(|def| def.part() == interval.reg.into()))
}
