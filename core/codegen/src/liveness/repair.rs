//! Mending live intervals after a run of instructions has been replaced by another.

use mir::{Function, LaneMask, Operand, Pos, Reg};

use super::{LiveIntervals, LiveRange, Segment, Slot, tracks_lanes};

impl LiveIntervals {
    /// Numbers the new instructions between two places in a block, computes the intervals of their new registers, and
    /// mends those of `old_regs`, which the replaced instructions named.
    pub fn repair(&mut self, func: &mut Function, mut from: Pos, mut to: Pos, old_regs: &[Reg]) {
        while let Some(prev) = func.inst_before(from).filter(|&prev| self.slots.get(prev).is_none()) {
            from = func.before(prev);
        }
        to = func.skip_while(to, |inst, _| self.slots.get(inst).is_none());
        let end = to.inst.map_or(self.slots.end(to.block).prev_slot(), |inst| self.slot(func, inst));
        self.slots.repair(func, from, to);
        let insts: Vec<_> = func.insts_between(from, to).without_debug().rev().collect();
        let mut old_regs: Vec<Reg> = old_regs.iter().copied().filter(|reg| reg.is_virt()).collect();
        for &inst in &insts {
            for index in 0..func[inst].num_operands() {
                let operand = func[inst].op(index);
                if operand.is_virt() && !self.can_mend(func, operand) {
                    self.recompute(func, operand.reg());
                    old_regs.retain(|&reg| reg != operand.reg());
                }
            }
        }
        for reg in old_regs {
            let mut interval = self.take(func, reg);
            let mentions = |lanes: LaneMask| {
                let operands = insts.iter().flat_map(|&inst| func[inst].operands().iter().map(move |&it| (inst, it)));
                let matching = operands.filter(|(_, it)| it.reg() == reg && func.facts.lanes(it.sub()).overlaps(lanes));
                matching.map(|(inst, operand)| (self.slot(func, inst).reg(), operand)).collect::<Vec<_>>()
            };
            if !interval.defs.is_empty() {
                interval.subs.iter_mut().for_each(|sub| mend(&mut sub.range, end, &mentions(sub.lanes)));
                interval.remove_empty_subs();
                mend(&mut interval, end, &mentions(LaneMask::ALL));
            }
            self.put(interval);
        }
    }

    /// Whether the operand's register has an interval whose lanes are divided finely enough for it.
    fn can_mend(&self, func: &Function, operand: Operand) -> bool {
        let Some(interval) = self.get(operand.reg()) else { return false };
        let lanes = func.facts.lanes(operand.sub());
        operand.sub().is_none()
            || !tracks_lanes(func, operand.reg())
            || interval.subs.iter().any(|sub| !operand.is_def() || sub.lanes == lanes)
    }
}

/// Walks upwards through `mentions`, moving segment ends from erased instructions to them and adding new values.
fn mend(range: &mut LiveRange, end: Slot, mentions: &[(Slot, Operand)]) {
    let mut at = range.find(end);
    let mut needed_until = range.segments.get(at).filter(|segment| segment.start < end).map(|segment| segment.end);
    if needed_until.is_none() {
        at = at.saturating_sub(1);
    }
    for of_inst in mentions.chunk_by(|a, b| a.0 == b.0) {
        let Some(current) = range.segments.get(at) else { return };
        let (has_lost_start, has_lost_end) = (current.start.inst().is_none(), current.end.inst().is_none());
        for &(slot, operand) in of_inst {
            let current = range.segments.get(at).copied();
            if operand.is_use() {
                if has_lost_end && current.is_some_and(|current| !current.end.is_base()) {
                    range.segments[at].end = slot;
                }
                needed_until.get_or_insert(slot);
                continue;
            }
            let until =
                std::mem::replace(&mut needed_until, (operand.sub().is_some() && !operand.is_undef()).then_some(slot));
            if let Some(current) = current.filter(|_| has_lost_start) {
                if !current.end.is_dead() {
                    range.segments[at].start = slot;
                    range.set_def(current.value, slot);
                    continue;
                }
                range.remove_segment(at);
                at = at.saturating_sub(1);
            }
            if until.is_none() || range.segments.get(at).is_none_or(|segment| segment.start != slot) {
                let value = range.new_value(slot);
                at = range.add(Segment::new(slot, until.unwrap_or(slot.dead()), value));
            }
        }
    }
    if range.segments.get(at).is_some_and(|segment| segment.start.inst().is_none() && segment.end.is_dead()) {
        range.remove_segment(at);
    }
}
