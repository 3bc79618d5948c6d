//! Bringing live ranges up to date after one instruction has moved within its block.

use mir::{Function, Inst, LaneMask, Operand, Reg, RegFlags, RegUnit};
use smallvec::SmallVec;

use super::{LiveIntervals, LiveRange, Segment, Slot, SlotIndexes};

/// Whose range is being edited.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Lanes(Reg, LaneMask),
    Unit(RegUnit),
}

impl LiveIntervals {
    /// Call after moving `inst`. With `all_units`, the unreserved units that it touches are computed if they were not,
    /// which clears the kill flags that the move may have made wrong.
    pub fn moved(&mut self, func: &mut Function, inst: Inst, all_units: bool) {
        let from = self.slot(func, inst);
        let to = self.slots.insert(func, inst);
        self.follow(func, inst, from, to, all_units);
    }

    fn follow(&mut self, func: &mut Function, inst: Inst, from: Slot, to: Slot, all_units: bool) {
        let mut done = SmallVec::<[Owner; 16]>::new();
        let mut update = |func: &mut Function, slots: &SlotIndexes, range: &mut LiveRange, owner: Owner| {
            if !done.contains(&owner) {
                done.push(owner);
                Move { func, slots, range, owner, from, to }.apply();
            }
        };
        for index in 0..func[inst].num_operands() {
            let operand = func[inst].op(index);
            let reg = operand.reg();
            if operand.is_use() && !operand.reads() {
                continue;
            }
            func.set_kill(inst.op(index), false);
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
        if func[inst].operands().iter().any(|operand| operand.as_reg_mask().is_some()) {
            let at = self.masks.partition_point(|call| call.0 < from);
            self.masks.get_mut(at).into_iter().for_each(|call| call.0 = to.reg());
        }
    }
}

struct Move<'a> {
    func: &'a mut Function,
    slots: &'a SlotIndexes,
    range: &'a mut LiveRange,
    owner: Owner,
    from: Slot,
    to: Slot,
}

impl Move<'_> {
    /// Deals with the value that the instruction reads, then with the one that it defines.
    fn apply(&mut self) {
        let mut at = self.range.find(self.from.base());
        let Some(first) = self.segment(at).filter(|first| !self.from.precedes(first.start)) else { return };
        let is_downward = self.from.precedes(self.to);
        if first.start.precedes(self.from) {
            let ended_here = if is_downward { self.lower_use(at) } else { self.raise_use(at) };
            at += 1;
            if !ended_here || !self.segment(at).is_some_and(|next| next.start.same_inst(self.from)) {
                return;
            }
        }
        if is_downward { self.lower_def(at) } else { self.raise_def(at) }
    }

    fn segment(&self, at: usize) -> Option<Segment> {
        self.range.segments.get(at).copied()
    }

    /// Inserts a segment at whose start its value is defined.
    fn insert_def(&mut self, at: usize, segment: Segment) {
        self.range.set_def(segment.value, segment.start);
        self.range.segments.insert(at, segment);
    }

    fn move_def(&mut self, at: usize, def: Slot) {
        self.range.segments[at].start = def;
        self.range.set_def(self.range.segments[at].value, def);
    }

    fn clear_flag_at(&mut self, slot: Slot, flag: RegFlags) {
        for member in slot.inst().into_iter().flat_map(|inst| self.func.bundle(inst)).collect::<SmallVec<[Inst; 2]>>() {
            self.func.set_flag_where(member, flag, false, Operand::is_reg);
        }
    }

    /// Returns whether the value used to end at the instruction, and now ends at its new place.
    fn lower_use(&mut self, at: usize) -> bool {
        let (read, to) = (self.range.segments[at], self.to);
        if !read.end.precedes(to) {
            return false;
        }
        self.clear_flag_at(read.end, RegFlags::KILL);
        let Some(crossed) =
            self.segment(at + 1).filter(|next| !next.start.same_inst(self.from) && next.start.precedes(to))
        else {
            self.range.segments[at].end = to.def(read.end.is_early());
            return read.end.same_inst(self.from);
        };
        // The use has crossed a definition of other lanes, so the later value must reach it.
        let there = self.range.find(to.base());
        if !self.segment(there).is_some_and(|segment| segment.start.precedes(to)) {
            self.range.segments[there - 1].end = to.reg();
        }
        self.range.segments[at].end = crossed.start;
        false
    }

    fn lower_def(&mut self, at: usize) {
        let old = self.range.segments[at];
        let def = self.to.def(old.start.is_early());
        if def.precedes(old.end) {
            return self.move_def(at, def);
        }
        let passed = self.range.segments[at..].iter().take_while(|segment| segment.end <= self.to.reg()).count();
        let there = self.segment(at + passed);
        if old.end.is_dead() || !old.end.precedes(def) {
            if there.is_some_and(|segment| segment.start.same_inst(def)) {
                return self.range.remove_value(old.value);
            }
            self.range.segments.remove(at);
            return self.insert_def((at + passed).saturating_sub(1), Segment::new(def, def.dead(), old.value));
        }
        // The definition has crossed others, of other lanes. A neighbour takes over its old stretch.
        self.range.segments.remove(at);
        if at > 0 && !self.range.segments[at - 1].end.precedes(old.start) {
            self.range.segments[at - 1].end = old.end;
        } else if self.segment(at).is_some() {
            self.move_def(at, old.end);
        }
        let place = at + passed - 1;
        match self.segment(place) {
            None => {
                self.range.segments.last_mut().into_iter().for_each(|last| last.end = def);
                self.insert_def(place, Segment::new(def, def.dead(), old.value));
            }
            Some(around) if around.start.precedes(def) => {
                self.move_def(place, def);
                self.insert_def(place, Segment::new(around.start, def, old.value));
            }
            Some(after) => self.insert_def(place, Segment::new(def, after.start, old.value)),
        }
    }

    /// Returns whether the value used to end at the instruction.
    fn raise_use(&mut self, at: usize) -> bool {
        let read = self.range.segments[at];
        let ended_here = read.end.same_inst(self.from);
        if ended_here {
            self.range.segments[at].end = self.last_use_since(read.start.dead().max(self.to.def(read.end.is_early())));
        }
        ended_here
    }

    /// The last use between `floor` and the instruction's old place, or else `floor`.
    fn last_use_since(&self, floor: Slot) -> Slot {
        let func = &*self.func;
        let touches = |operand: Operand| match self.owner {
            _ if operand.is_undef() => false,
            Owner::Lanes(reg, lanes) => {
                operand.is_use() && operand.reg() == reg && func.facts.lanes(operand.sub()).overlaps(lanes)
            }
            Owner::Unit(unit) => func.facts.units(operand.reg()).any(|held| held == unit),
        };
        if let Owner::Lanes(reg, _) = self.owner {
            let uses = func.uses(reg).filter(|&at| touches(func[at])).map(|at| self.slots.of(func, at.inst));
            return uses.filter(|&slot| floor < slot && slot < self.from).max().map_or(floor, Slot::reg);
        }
        let upwards = std::iter::successors(Some(self.from.prev_entry()), |slot| Some(slot.prev_entry()));
        let is_use =
            |slot: &Slot| slot.inst().is_some_and(|inst| func.bundle_operands(inst).any(|(_, it)| touches(it)));
        upwards.take_while(|&slot| floor.precedes(slot)).find(is_use).map_or(floor, Slot::reg)
    }

    fn raise_def(&mut self, at: usize) {
        let (old, to) = (self.range.segments[at], self.to);
        let def = to.def(old.start.is_early());
        let place = self.range.find(to.reg()).min(at);
        let there = self.range.segments[place];
        let before = at.checked_sub(1).map(|prev| self.range.segments[prev]);
        if there.start.same_inst(to) {
            if !old.end.is_dead() {
                self.move_def(at, def);
            }
            self.range.remove_value(if old.end.is_dead() { old.value } else { there.value });
        } else if old.end.is_dead() {
            self.range.segments.remove(at);
            if before.is_none() || !there.start.precedes(to) || !to.precedes(there.end) {
                return self.insert_def(place, Segment::new(def, def.dead(), old.value));
            }
            // An unread part now lands within the life of the others, and the rest of that life becomes its value.
            self.range.segments[place].end = def.reg();
            self.range.segments.insert(place + 1, Segment::new(def.reg(), there.end, old.value));
            self.range.set_def(old.value, def);
            self.range.segments[place + 1..=at].iter_mut().for_each(|segment| segment.value = old.value);
            self.clear_flag_at(to, RegFlags::DEAD);
        } else if let Some(before) = before.filter(|before| def.precedes(before.start)) {
            // The definition has crossed others. The last of those takes over its stretch, and gives up its value.
            let next = self.range.segments[(place + 1).min(at)];
            let reads_on = at >= 2 && to.precedes(self.range.segments[at - 2].end);
            let end = if reads_on { before.start.min(next.start) } else { next.end };
            self.range.segments.remove(at - 1);
            self.move_def(at - 1, before.start);
            if there.start.precedes(to) {
                self.range.segments[place].end = def;
                self.insert_def(place + 1, Segment::new(def, end, before.value));
            } else {
                self.insert_def(place, Segment::new(def, there.start, before.value));
            }
        } else {
            self.move_def(at, def);
            if before.is_some_and(|before| to.precedes(before.end)) {
                self.range.segments[at - 1].end = def;
            }
        }
    }
}
