//! Live intervals: the ranges of all virtual registers and of register units, and how they are computed.
//!
//! Computing a range edits the code: its uses lose their kill flags, unread results become `dead`, and a partial result
//! that reads nothing becomes `undef`. So it matters when a range is computed, and those methods take `&mut Function`.

use std::cell::OnceCell;
use std::fmt;
use std::ops::{Index, IndexMut};

use cranelift_entity::SecondaryMap;
use mir::{Block, Function, Inst, LaneMask, OpRef, Reg, RegFlags, RegMask, RegSet, RegUnit, SubReg};
use smallvec::SmallVec;

use super::{Extender, Interval, LiveRange, Segment, Slot, SlotIndexes, tracks_lanes};
use crate::analysis::Dominators;

/// `live[reg]` is a register's interval as it stands, and empty if it has none; [`interval`](Self::interval) computes a
/// missing one. To edit one while reading the others, [`take`](Self::take) it and [`put`](Self::put) it back.
pub struct LiveIntervals {
    pub slots: SlotIndexes,
    intervals: SecondaryMap<Reg, Option<Interval>>,
    units: Vec<Option<Box<LiveRange>>>,
    /// Physical registers whose units are all known to have empty ranges.
    unnamed: RegSet,
    /// The register mask of each call, in slot order.
    pub(super) masks: Vec<(Slot, RegMask)>,
    dominators: OnceCell<Dominators>,
    empty: Interval,
    /// Whether the slot indexes are still valid as an analysis of their own.
    pub(super) lends_slots: bool,
}

impl Index<Reg> for LiveIntervals {
    type Output = Interval;
    fn index(&self, reg: Reg) -> &Interval {
        self.get(reg).unwrap_or(&self.empty)
    }
}

impl IndexMut<Reg> for LiveIntervals {
    fn index_mut(&mut self, reg: Reg) -> &mut Interval {
        self.intervals[reg].get_or_insert_with(|| Interval::new(reg))
    }
}

impl LiveIntervals {
    pub fn new(func: &mut Function, slots: SlotIndexes) -> LiveIntervals {
        let masks_of = |inst: Inst| func[inst].operands().iter().filter_map(move |it| Some((inst, it.as_reg_mask()?)));
        let mut live = LiveIntervals {
            masks: func.body().flat_map(masks_of).map(|(inst, mask)| (slots.of(func, inst).reg(), mask)).collect(),
            slots,
            intervals: SecondaryMap::with_capacity(func.num_virt_regs()),
            units: Vec::new(),
            unnamed: RegSet::new(),
            dominators: OnceCell::new(),
            empty: Interval::default(),
            lends_slots: true,
        };
        for reg in func.virt_regs() {
            if func.is_mentioned(reg) && live.recompute(func, reg) {
                live.split_components(func, reg);
            }
        }
        live.compute_entry_units(func);
        live
    }

    pub fn dominators(&self, func: &Function) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(func))
    }

    /// Call after changing edges.
    pub fn graph_changed(&mut self) {
        self.dominators.take();
    }

    /// See [`SlotIndexes::add_block`].
    pub fn add_block(&mut self, func: &Function, block: Block) {
        self.slots.add_block(func, block);
        self.graph_changed();
    }

    /// See [`SlotIndexes::of`].
    pub fn slot(&self, func: &Function, inst: Inst) -> Slot {
        self.slots.of(func, inst)
    }

    /// Erases an instruction and frees its slot. The ranges stay as they are.
    pub fn erase(&mut self, func: &mut Function, inst: Inst) {
        self.slots.remove(inst);
        func.erase(inst);
    }

    pub fn get(&self, reg: Reg) -> Option<&Interval> {
        self.intervals.get(reg).filter(|_| reg.is_virt())?.as_ref()
    }

    pub fn has(&self, reg: Reg) -> bool {
        self.get(reg).is_some()
    }

    /// The interval of a virtual register, computed if it has none.
    pub fn interval(&mut self, func: &mut Function, reg: Reg) -> &mut Interval {
        if !self.has(reg) {
            self.recompute(func, reg);
        }
        &mut self[reg]
    }

    /// Removes the interval and returns it, computed if there was none.
    pub fn take(&mut self, func: &mut Function, reg: Reg) -> Interval {
        let interval = std::mem::take(self.interval(func, reg));
        self.remove(reg);
        interval
    }

    pub fn put(&mut self, interval: Interval) {
        let reg = interval.reg;
        self.intervals[reg] = Some(interval);
    }

    pub fn remove(&mut self, reg: Reg) {
        if self.has(reg) {
            self.intervals[reg] = None;
        }
    }

    /// Computes an interval from the operands. Returns whether it may consist of unconnected parts.
    pub fn recompute(&mut self, func: &mut Function, reg: Reg) -> bool {
        let mut interval = Interval::new(reg);
        self.place_defs(func, &mut interval);
        if interval.has_subs() {
            let mut subs = std::mem::take(&mut interval.subs);
            for sub in &mut subs {
                let undefs = interval.undefs(func, &self.slots, sub.lanes);
                self.reach_uses(func, &mut Extender::default(), &mut sub.range, reg, sub.lanes, &undefs);
            }
            interval.subs = subs;
            self.rebuild_main(func, &mut interval);
        } else {
            self.reach_uses(func, &mut Extender::default(), &mut interval, reg, LaneMask::ALL, &[]);
            func.clear_kills(reg);
        }
        let may_split = mark_unread(func, &mut interval, &mut Vec::new());
        self.put(interval);
        may_split
    }

    /// Gives each definition a value, and divides the lanes as finely as the operands do.
    fn place_defs(&self, func: &Function, interval: &mut Interval) {
        let all_lanes = func.lanes_of(interval.reg);
        for at in func.mentions(interval.reg).filter(|&at| func[at].is_def() || func[at].reads()) {
            let operand = func[at];
            let def = operand.is_def().then(|| self.slot(func, at.inst).def(operand.is_early_clobber()));
            let define = |range: &mut LiveRange| _ = def.map(|def| range.add_dead_def(def));
            if !interval.has_subs() {
                if operand.sub().is_none() || !tracks_lanes(func, interval.reg) {
                    define(interval);
                    continue;
                } else if !interval.is_empty() {
                    interval.add_sub_from_main(all_lanes);
                }
            }
            let lanes = if operand.sub().is_some() { func.facts.lanes(operand.sub()) } else { all_lanes };
            interval.refine(func, lanes, SubReg::NONE, |sub| define(sub));
        }
        interval.remove_empty_subs();
    }

    /// Computes the main range anew from the definitions in the sub-ranges.
    pub fn rebuild_main(&self, func: &mut Function, interval: &mut Interval) {
        interval.main.clear();
        for (_, def) in interval.subs.iter().flat_map(|sub| sub.values()).filter(|(_, def)| !def.is_base()) {
            interval.main.add_dead_def(def);
        }
        let (reg, undefs) = (interval.reg, interval.undefs(func, &self.slots, LaneMask::ALL));
        self.reach_uses(func, &mut Extender::default(), interval, reg, LaneMask::ALL, &undefs);
        func.clear_kills(reg);
    }

    /// Extends `range` to each operand that reads some of these `lanes` of `reg`.
    fn reach_uses(
        &self,
        func: &Function,
        extender: &mut Extender,
        range: &mut LiveRange,
        reg: Reg,
        lanes: LaneMask,
        undefs: &[Slot],
    ) {
        for at in func.mentions(reg).filter(|&at| func[at].reads()) {
            // Writing a part keeps the whole register alive, but not the range of any one part.
            if if func[at].is_def() { lanes.is_all() } else { func.facts.lanes(func[at].sub()).overlaps(lanes) } {
                extender.extend(func, self, range, self.read_slot(func, at), undefs);
            }
        }
    }

    /// Where an operand's read takes place.
    fn read_slot(&self, func: &Function, at: OpRef) -> Slot {
        let data = &func[at.inst];
        match data.op(at.index + 1).as_block().filter(|_| data.is_phi()) {
            Some(source) => self.slots.end(source),
            None => {
                let result = if func[at].is_def() { Some(at.index) } else { data.tied_def(at.index) };
                self.slot(func, at.inst).def(result.is_some_and(|def| data.op(def).is_early_clobber()))
            }
        }
    }

    /// Makes `range` live up to each of `ends`, on paths that pass none of `undefs`.
    pub fn extend_to(&self, func: &Function, range: &mut LiveRange, ends: &[Slot], undefs: &[Slot]) {
        let mut extender = Extender::default();
        ends.iter().for_each(|&end| extender.extend(func, self, range, end, undefs));
    }

    /// Gives `reg` a new value that is live from `inst` to the end of its block.
    pub fn define_until_block_end(&mut self, func: &Function, reg: Reg, inst: Inst) {
        let (def, end) = (self.slot(func, inst).reg(), self.slots.end(func.block_of(inst)));
        let value = self[reg].new_value(def);
        self[reg].add(Segment::new(def, end, value));
    }

    pub fn is_live_in(&self, range: &LiveRange, block: Block) -> bool {
        range.is_live_at(self.slots.start(block))
    }

    pub fn is_live_out(&self, range: &LiveRange, block: Block) -> bool {
        range.is_live_at(self.slots.end(block).prev_slot())
    }

    /// The range of a register unit, computed if need be. A reserved unit's holds its definitions alone.
    pub fn unit(&mut self, func: &mut Function, unit: RegUnit) -> &LiveRange {
        if self.known_unit(unit).is_none() {
            let range = self.compute_unit(func, unit, LiveRange::default());
            *self.unit_place(unit) = Some(Box::new(range));
        }
        self.known_unit(unit).unwrap_or(&self.empty)
    }

    /// Whether each unit of `phys` is known to have an empty range.
    #[inline]
    pub(crate) fn is_unnamed(&mut self, func: &Function, phys: Reg) -> bool {
        self.unnamed.contains(phys)
            || func.facts.units(phys).all(|unit| self.known_unit(unit).is_some_and(LiveRange::is_empty))
                && self.unnamed.insert(phys)
    }

    /// The range of a register unit, if it has been computed.
    #[inline]
    pub fn known_unit(&self, unit: RegUnit) -> Option<&LiveRange> {
        self.units.get(usize::from(unit.0))?.as_deref()
    }

    pub fn known_unit_mut(&mut self, unit: RegUnit) -> Option<&mut LiveRange> {
        self.unnamed = RegSet::new();
        self.units.get_mut(unit.index())?.as_deref_mut()
    }

    pub(super) fn unit_place(&mut self, unit: RegUnit) -> &mut Option<Box<LiveRange>> {
        self.unnamed = RegSet::new();
        if self.units.len() <= unit.index() {
            self.units.resize_with(unit.index() + 1, || None);
        }
        &mut self.units[unit.index()]
    }

    /// Drops the ranges of a physical register's units, to be computed again on demand.
    pub fn forget_phys(&mut self, func: &Function, reg: Reg) {
        func.facts.units(reg).for_each(|unit| *self.unit_place(unit) = None);
    }

    /// Adds an unread definition to those units of a physical register that have a range.
    pub fn add_phys_def(&mut self, func: &Function, reg: Reg, def: Slot) {
        func.facts.units(reg).for_each(|unit| _ = self.known_unit_mut(unit).map(|range| range.add_dead_def(def)));
    }

    /// Removes the value that a physical register has at `def`.
    pub fn remove_phys_def(&mut self, func: &Function, reg: Reg, def: Slot) {
        for unit in func.facts.units(reg) {
            if let Some(range) = self.known_unit_mut(unit)
                && let Some(value) = range.value_at(def)
            {
                range.remove_value(value);
            }
        }
    }

    fn compute_unit(&self, func: &mut Function, unit: RegUnit, mut range: LiveRange) -> LiveRange {
        let facts = func.facts;
        let holders = facts.unit_roots(unit).flat_map(|root| facts.super_regs_and_self(root));
        let holders: SmallVec<[Reg; 8]> = holders.filter(|&reg| func.is_mentioned(reg)).collect();
        for at in holders.iter().flat_map(|&reg| func.defs(reg)) {
            range.add_dead_def(self.slot(func, at.inst).def(func[at].is_early_clobber()));
        }
        if !holders.is_empty() && !func.is_reserved_unit(unit) {
            let mut extender = Extender::default();
            for reg in holders {
                self.reach_uses(func, &mut extender, &mut range, reg, LaneMask::ALL, &[]);
                func.clear_kills(reg);
            }
        }
        range
    }

    /// Units that hold a value on entry get their ranges at once, since no instruction defines that value.
    fn compute_entry_units(&mut self, func: &mut Function) {
        let mut found = Vec::new();
        for block in func.blocks().filter(|&block| block == func.entry() || func[block].is_landing_pad) {
            let start = self.slots.start(block);
            for unit in func[block].live_ins.iter().flat_map(|live| func.facts.units(live.reg)) {
                found.extend(self.known_unit(unit).is_none().then_some(unit));
                self.unit_place(unit).get_or_insert_default().add_dead_def(start);
            }
        }
        for unit in found {
            let seeded = self.unit_place(unit).take().unwrap_or_default();
            *self.unit_place(unit) = Some(Box::new(self.compute_unit(func, unit, *seeded)));
        }
    }

    /// The register mask of each call, in slot order.
    pub fn call_masks(&self) -> &[(Slot, RegMask)] {
        &self.masks
    }

    /// The different masks of the calls that `range` is live across.
    pub fn masks_crossed(&self, range: &LiveRange) -> SmallVec<[RegMask; 2]> {
        let (mut crossed, mut rest) = (SmallVec::new(), &self.masks[..]);
        for segment in range.segments.iter().take_while(|_| !self.masks.is_empty()) {
            rest = &rest[rest.partition_point(|call| call.0 < segment.start)..];
            for &(_, mask) in rest.iter().take_while(|call| call.0 < segment.end) {
                if !crossed.contains(&mask) {
                    crossed.push(mask);
                }
            }
        }
        crossed
    }

    /// Whether everything that `inst` reads holds the same value at `slot`, so that it could be repeated there.
    pub fn inputs_available_at(&mut self, func: &mut Function, inst: Inst, slot: Slot) -> bool {
        let (origin, slot) = (self.slot(func, inst).early(), slot.max(slot.early()));
        (0..func[inst].num_operands()).all(|index| {
            let operand = func[inst].op(index);
            if operand.reg().is_none() || !operand.reads() {
                return true;
            } else if operand.is_phys() {
                return func.is_constant_phys(operand.reg()) || func.target.is_ignorable_use(func, inst, operand);
            }
            let interval = self.interval(func, operand.reg());
            interval.value_at(origin).is_none_or(|value| {
                !origin.same_inst(slot)
                    && interval.value_at(slot) == Some(value)
                    && interval.subs_in(func.facts.lanes(operand.sub())).all(|sub| sub.is_live_at(slot))
            })
        })
    }
}

/// Flags the definitions that nothing reads, and those that read nothing; drops merged values that nothing reads.
/// Instructions whose results are now all dead go to `dead`. Returns whether the interval may have come apart.
pub(super) fn mark_unread(func: &mut Function, interval: &mut Interval, dead: &mut Vec<Inst>) -> bool {
    let (reg, mut may_split) = (interval.reg, false);
    for (value, def) in interval.values().collect::<SmallVec<[_; 4]>>() {
        let Some(at) = interval.position_at(def) else { continue };
        let inst = def.inst().filter(|_| !def.is_base());
        if let Some(inst) = inst.filter(|_| at == 0 || interval.segments[at - 1].end < def)
            && func[inst].defs().any(|def| def.sub().is_some())
            && tracks_lanes(func, reg)
        {
            func.set_flag_where(inst, RegFlags::UNDEF, true, |it| it.is_def() && it.reg() == reg && it.sub().is_some());
        }
        if interval.segments[at].end != def.dead() {
            continue;
        }
        may_split = true;
        if def.is_base() {
            interval.set_def(value, None);
            interval.segments.remove(at);
        } else if let Some(inst) = inst {
            func.mark_dead(inst, reg, false);
            dead.extend(func[inst].all_defs_dead().then_some(inst));
        }
    }
    may_split
}

/// The intervals of the virtual registers, one to a line.
impl fmt::Display for LiveIntervals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.intervals.values().flatten().try_for_each(|interval| writeln!(f, "{interval}"))
    }
}
