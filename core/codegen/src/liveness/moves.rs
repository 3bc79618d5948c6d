//! Bringing live ranges up to date after one instruction has moved within its block.
//!
//! In a range, the instruction may end a stretch by reading and begin one by writing. Both borders go with it. Mostly
//! they just slide. But a write can cross the write of other lanes, and a dead write can cross anything; its stretch is
//! then taken out, and the value that this frees is put in at the new place:
//!
//! | The write | Its old stretch | Where it lands, it lasts |
//! | --- | --- | --- |
//! | is dead | vanishes | no time; but going up into a live stretch, it takes over all down to its old place |
//! | goes down past its last reader | falls to a neighbour | to the end of the stretch that it splits, or to the next |
//! | goes up past another write | falls to that write | to the next stretch |
//!
//! Which of two values keeps which number follows llc, since the order of values shows in later passes.

use std::cell::OnceCell;
use std::iter::successors;

use mir::{Function, Inst, LaneMask, Operand, Reg, RegFlags, RegUnit};
use smallvec::SmallVec;

use super::{LiveIntervals, LiveRange, Segment, Slot, SlotIndexes, Value};

#[derive(Clone, Copy)]
struct Move {
    from: Slot,
    to: Slot,
}

/// Whose range is being edited.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Lanes(Reg, LaneMask),
    Unit(RegUnit),
}

/// The reads of one virtual register that the instruction has passed on its way up, found once for all its ranges.
type PassedReads = OnceCell<SmallVec<[(Slot, LaneMask); 4]>>;

impl LiveIntervals {
    /// Call after moving `inst`. With `all_units`, the unreserved units that it touches are computed if they were not,
    /// which clears the kill flags that the move may have made wrong.
    pub fn moved(&mut self, func: &mut Function, inst: Inst, all_units: bool) {
        let from = self.slot(func, inst);
        let step = Move { from, to: self.slots.insert(func, inst) };
        let mut done = SmallVec::<[Owner; 16]>::new();
        for index in 0..func[inst].num_operands() {
            let operand = func[inst].op(index);
            if operand.as_reg_mask().is_some()
                && let Ok(call) = self.masks.binary_search_by_key(&from.reg(), |call| call.0)
            {
                self.masks[call].0 = step.to.reg();
            }
            if !operand.is_reg() || (operand.is_use() && !operand.reads()) {
                continue;
            }
            func.set_kill(inst.op(index), false);
            let (reg, passed) = (operand.reg(), PassedReads::new());
            let mut update = |func: &mut Function, slots: &SlotIndexes, range: &mut LiveRange, owner: Owner| {
                if !done.contains(&owner) {
                    done.push(owner);
                    step.apply(func, range, |func, floor| step.last_read(func, slots, owner, &passed, floor));
                }
            };
            if reg.is_virt() {
                let (mut interval, lanes) = (self.take(func, reg), func.facts.lanes(operand.sub()));
                for sub in interval.subs.iter_mut().filter(|sub| sub.lanes.overlaps(lanes)) {
                    update(func, &self.slots, &mut sub.range, Owner::Lanes(reg, sub.lanes));
                }
                update(func, &self.slots, &mut interval, Owner::Lanes(reg, LaneMask::ALL));
                // The main range alone cannot tell that a use of one part has crossed a hole.
                if !interval.subs_in(lanes).all(|sub| interval.covers(sub)) {
                    self.rebuild_main(func, &mut interval);
                }
                self.put(interval);
            }
            for unit in func.facts.units(reg) {
                if all_units && self.known_unit(unit).is_none() && !func.is_reserved_unit(unit) {
                    self.unit(func, unit);
                }
                if let Some(mut range) = self.unit_place(unit).take() {
                    update(func, &self.slots, &mut range, Owner::Unit(unit));
                    *self.unit_place(unit) = Some(range);
                }
            }
        }
    }
}

/// What a move does to a stretch that the instruction begins. The rows of the table above, after the plain case.
enum Write {
    Slides,
    Dead,
    PastReaders,
    PastWriter,
}

impl Move {
    fn is_downward(self) -> bool {
        self.from.precedes(self.to)
    }

    /// `last_read` finds the last reader between a slot and the old place.
    fn apply(
        self,
        func: &mut Function,
        range: &mut LiveRange,
        last_read: impl FnOnce(&Function, Slot) -> Option<Slot>,
    ) {
        let mut at = range.find(self.from.base());
        if let Some(&read) = range.segments.get(at).filter(|segment| segment.start.precedes(self.from)) {
            let ended_here = read.end.same_inst(self.from);
            if self.is_downward() && read.end.precedes(self.to) {
                clear_flag_at(func, read.end, RegFlags::KILL);
                self.stay_live(range, at);
            } else if ended_here {
                let floor = read.start.dead().max(self.to.def(read.end.is_early()));
                range.segments[at].end = last_read(func, floor).map_or(floor, Slot::reg);
            }
            if !ended_here {
                return;
            }
            at += 1;
        }
        if range.segments.get(at).is_some_and(|segment| segment.start.same_inst(self.from)) {
            self.carry_write(func, range, at);
        }
    }

    /// A read that goes down needs the last value before its new place. That is another than it used to read if it has
    /// crossed a write of other lanes, and the old one then has to last until that write.
    fn stay_live(self, range: &mut LiveRange, at: usize) {
        let [read, later @ ..] = &mut range.segments[at..] else { return };
        let writes_too = later.first().is_some_and(|next| next.start.same_inst(self.from));
        let num_crossed = later.iter().take_while(|next| !writes_too && next.start.precedes(self.to)).count();
        if let Some(last) = later[..num_crossed].last_mut() {
            last.end = last.end.max(self.to.reg());
            read.end = later[0].start;
        } else {
            read.end = self.to.def(read.end.is_early());
        }
    }

    fn carry_write(self, func: &mut Function, range: &mut LiveRange, at: usize) {
        let old = range.segments[at];
        let def = self.to.def(old.start.is_early());
        let above = range.segments[..at].last().copied();
        let write = match self.is_downward() {
            true if def.precedes(old.end) => Write::Slides,
            _ if old.end.is_dead() => Write::Dead,
            true => Write::PastReaders,
            false if above.is_some_and(|above| def.precedes(above.start)) => Write::PastWriter,
            false => Write::Slides,
        };
        if let Write::Slides = write {
            begin_at(range, at, def);
            if !self.is_downward() && above.is_some_and(|above| def.precedes(above.end)) {
                range.segments[at - 1].end = def;
            }
            return;
        }
        // The first of the other stretches that end after the new place, as they will stand without this one.
        let place = match self.is_downward() {
            true => at + range.segments[at + 1..].iter().take_while(|segment| segment.end <= def.reg()).count(),
            false => range.find(def.reg()).min(at),
        };
        let freed = take_out(range, at, &write);
        let there = range.segments.get(place).copied();
        match (write, there, there.is_some_and(|there| there.start.precedes(def))) {
            (Write::Dead, Some(there), true) if !self.is_downward() && def.precedes(there.end) => {
                range.segments[place].end = def.reg();
                range.segments.insert(place + 1, Segment { start: def.reg(), ..there });
                range.segments[place + 1..=at].iter_mut().for_each(|segment| segment.value = freed);
                range.set_def(freed, def);
                clear_flag_at(func, def, RegFlags::DEAD);
            }
            (Write::Dead, ..) => put_in(range, place, def, def.dead(), freed),
            (_, None, _) => {
                if let Some(last) = range.segments.last_mut() {
                    last.end = def;
                }
                put_in(range, place, def, def.dead(), freed);
            }
            (_, Some(next), false) => put_in(range, place, def, next.start, freed),
            (Write::PastWriter, Some(around), true) => {
                let end = range.segments.get(place + 1).map_or(around.end, |next| next.start);
                range.segments[place].end = def;
                put_in(range, place + 1, def, end, freed);
            }
            (_, Some(around), true) => {
                begin_at(range, place, def);
                put_in(range, place, around.start, def, freed);
            }
        }
    }

    /// The last instruction between `floor` and the old place that needs the range of `owner`.
    fn last_read(
        self,
        func: &Function,
        slots: &SlotIndexes,
        owner: Owner,
        passed: &PassedReads,
        floor: Slot,
    ) -> Option<Slot> {
        match owner {
            Owner::Lanes(reg, lanes) => {
                let passed = passed.get_or_init(|| {
                    let reads =
                        func.uses(reg).filter(|&at| !func[at].is_undef()).map(|at| (slots.of(func, at.inst), at));
                    let between = reads.filter(|&(slot, _)| self.to < slot && slot < self.from);
                    between.map(|(slot, at)| (slot, func.facts.lanes(func[at].sub()))).collect()
                });
                passed.iter().filter(|&&(slot, read)| floor < slot && read.overlaps(lanes)).map(|read| read.0).max()
            }
            // A unit has no list of uses.
            Owner::Unit(unit) => {
                let holds_unit = |it: Operand| !it.is_undef() && func.facts.units(it.reg()).any(|held| held == unit);
                let names_unit = |inst| func.bundle_operands(inst).any(|(_, operand)| holds_unit(operand));
                let upwards = successors(Some(self.from.prev_entry()), |slot| Some(slot.prev_entry()));
                upwards.take_while(|&slot| floor.precedes(slot)).find(|slot| slot.inst().is_some_and(names_unit))
            }
        }
    }
}

/// Leaves the range with one stretch fewer, and returns the value that has none now.
fn take_out(range: &mut LiveRange, at: usize, write: &Write) -> Value {
    let gone = range.segments.remove(if let Write::PastWriter = write { at - 1 } else { at });
    let follows_on = at > 0 && !range.segments[at - 1].end.precedes(gone.start);
    match write {
        Write::PastWriter => begin_at(range, at - 1, gone.start),
        Write::PastReaders if follows_on => range.segments[at - 1].end = gone.end,
        Write::PastReaders if at < range.segments.len() => begin_at(range, at, gone.end),
        _ => {}
    }
    gone.value
}

fn put_in(range: &mut LiveRange, at: usize, def: Slot, end: Slot, value: Value) {
    range.segments.insert(at, Segment::new(def, end, value));
    range.set_def(value, def);
}

/// Moves the start of a stretch, and the definition of its value with it.
fn begin_at(range: &mut LiveRange, at: usize, def: Slot) {
    range.segments[at].start = def;
    range.set_def(range.segments[at].value, def);
}

fn clear_flag_at(func: &mut Function, slot: Slot, flag: RegFlags) {
    for member in slot.inst().into_iter().flat_map(|inst| func.bundle(inst)).collect::<SmallVec<[Inst; 2]>>() {
        func.set_flag_where(member, flag, false, Operand::is_reg);
    }
}
