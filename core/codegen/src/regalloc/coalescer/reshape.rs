//! Three ways to do without `b = COPY a` when the two registers cannot be joined.

use mir::{Block, Inst, LaneMask, Reg, SubReg, build, op};

use super::Coalescer;
use crate::liveness::{CopyPair, Interval, LiveRange, Segment, Slot, Value};

impl Coalescer<'_> {
    /// Returns whether the copy, which is of whole virtual registers, is gone.
    pub(super) fn reshape(&mut self, pair: &CopyPair, copy: Inst) -> bool {
        let (a, b, slot) = (pair.source().reg, pair.destination().reg, self.live.slot(self.func, copy).reg());
        self.bridge_round_trip(pair, copy, slot)
            .or_else(|| self.commute_def(a, b, copy, slot))
            .or_else(|| self.hoist(a, b, copy, slot))
            .is_some()
    }

    /// After `a = COPY b`, with `b` unchanged since, `b` can simply live on.
    fn bridge_round_trip(&mut self, pair: &CopyPair, copy: Inst, slot: Slot) -> Option<()> {
        let (a, b) = (&self.live[pair.source().reg], &self.live[pair.destination().reg]);
        let at = b.position_at(slot).filter(|&at| b.def(b.segments[at].value) == Some(slot))?;
        let (new, old, read) = (b.segments[at], b.segments[at.checked_sub(1)?], a.segment_at(slot.early())?);
        let first = a.def(read.value)?;
        first.inst().filter(|&inst| {
            pair.absorbs(self.func, inst) && self.func[inst].is_full_copy() && old.contains(first.prev_slot())
        })?;
        let last_use = old.end.prev_slot().inst().filter(|_| old.end.prev_slot().block() == slot.block())?;
        let ends_here = |range: &LiveRange| range.segment_at(slot.early()).is_some_and(|segment| segment.end == slot);
        let (a_ends_here, a, b) = (ends_here(a) || a.subs.iter().any(|sub| ends_here(sub)), a.reg, b.reg);

        let block_start = self.live.slots.start(slot.block());
        let interval = &mut self.live[b];
        interval.add(Segment::new(old.end, new.start, new.value));
        interval.merge_values(new.value, old.value);
        for sub in &mut interval.subs {
            if let Some(at) = sub.position_at(slot).filter(|&at| sub.segments[at].start.same_inst(sub.segments[at].end))
            {
                sub.remove_segment(at);
                continue;
            } else if sub.value_at(old.end).is_none() {
                sub.extend_in_block(block_start, old.end);
            }
            let Some(value) = sub.value_at(slot) else { continue };
            sub.add(Segment::new(old.end, new.start, value));
            sub.value_before(first).map(|before| sub.merge_values(value, before));
        }
        if let Some(index) = self.func[last_use].find(|operand| operand.is_kill() && operand.reg() == b) {
            self.func.set_kill(last_use.op(index), false);
        }
        self.func.substitute_in(copy, a, b);
        if a_ends_here {
            self.shrink(a);
        }
        self.erase_copy(copy, "its destination still holds the value that was copied from it");
        Some(())
    }

    /// After `a = op a(tied), killed b`, commuting makes the instruction write `b` in the first place.
    fn commute_def(&mut self, a: Reg, b: Reg, copy: Inst, slot: Slot) -> Option<()> {
        let (func, live) = (&*self.func, &*self.live);
        let (source, mut result) = (live[a].value_at(slot.early())?, live[b].value_at(slot)?);
        let def_slot = live[a].def(source).filter(|def| !def.is_base())?;
        let def = def_slot
            .inst()
            .filter(|&def| func[def].is_commutable() && func[def].defs().any(|it| it.part() == a.into()))?;
        let tied = func[def].tied_use(func[def].find_exact_def(a)?)?;
        let pair = func.target.commutable_pair(func, def, [Some(tied), None])?;
        let reads_source = |at: mir::OpRef| live[a].value_at(live.slot(func, at.inst)) == Some(source);
        let meets_other_value = |own: &Segment| {
            let overlapping =
                live[b].segments[live[b].find(own.start)..].iter().take_while(|other| other.start < own.end);
            own.value == source && overlapping.into_iter().any(|other| other.value != result)
        };
        let can = func[def].op(pair[1]).reg() == b
            && live[b].query(def_slot).is_kill
            && !live[a].feeds_phi(func, &live.slots, source)
            && !live[a].segments.iter().any(meets_other_value)
            && !func.uses(a).any(|at| func[at].is_tied() && reads_source(at));
        (can && func.target.commute(self.func, def, pair)).then_some(())?;
        self.func.constrain(b, self.func.class(a))?;
        self.func.did(&[def, copy], || "commuted, so that it writes the copy's destination itself".into());

        let (mut old, mut new) = (self.live.take(self.func, a), self.live.take(self.func, b));
        for at in self.func.all_uses(a).filter(|&at| !self.func[at].is_undef()).collect::<Vec<_>>() {
            let use_slot = self.live.slot(self.func, at.inst).reg();
            if !self.func[at.inst].is_debug() && old.value_at(use_slot.early()) != Some(source) {
                continue;
            }
            self.func.set_kill(at, false);
            self.func.set_reg(at, b);
            let is_other_copy =
                at.inst != copy && self.func[at.inst].is_copy() && self.func[at.inst].op(0).part() == b.into();
            if let Some(repeat) = new.value_at(use_slot).filter(|_| is_other_copy) {
                result = new.merge_values(repeat, result);
                for sub in &mut new.subs {
                    sub.value_at(use_slot)
                        .zip(sub.value_at(slot))
                        .map(|(repeat, first)| sub.merge_values(repeat, first));
                }
                self.erase_copy(at.inst, "its source is computed in its destination now");
            }
        }
        let mut ends_unread = self.hand_over_lanes(&mut old, &mut new, slot);
        ends_unread |= take_over(&mut new, result, &old, source);
        old.remove_def_at(def_slot);
        self.live.put(old);
        self.live.put(new);
        self.erase_copy(copy, "its source is computed in its destination now");
        if ends_unread {
            self.shrink(b);
        }
        Some(())
    }

    /// [`take_over`] for each sub-range, at the copy whose slot this is.
    fn hand_over_lanes(&self, old: &mut Interval, new: &mut Interval, slot: Slot) -> bool {
        if old.has_subs() != new.has_subs() {
            let plain = if old.has_subs() { &mut *new } else { &mut *old };
            plain.add_sub_from_main(self.func.lanes_of(plain.reg));
        }
        let (mut ends_unread, mut copied) = (false, LaneMask::NONE);
        for (sub, source) in old.subs.iter().filter_map(|sub| Some((sub, sub.value_at(slot.early())?))) {
            copied |= sub.lanes;
            new.refine(self.func, sub.lanes, SubReg::NONE, |target| {
                let value = if target.is_empty() { Some(target.new_value(slot)) } else { target.value_at(slot) };
                ends_unread |= value.is_some_and(|value| take_over(target, value, sub, source));
            });
        }
        for sub in new.subs.iter_mut().filter(|sub| !sub.lanes.overlaps(copied)) {
            sub.position_at(slot)
                .filter(|&at| sub.segments[at].start.same_inst(slot))
                .into_iter()
                .for_each(|at| sub.remove_segment(at));
        }
        ends_unread
    }

    /// Where two blocks meet and one ends with `a = COPY b`, only the other needs the copy.
    fn hoist(&mut self, a: Reg, b: Reg, copy: Inst, slot: Slot) -> Option<()> {
        let (func, live, block) = (&*self.func, &*self.live, slot.block());
        let is_plain_join =
            func[block].preds().len() == 2 && !func[block].is_landing_pad && !func[block].is_asm_branch_target;
        let is_first_mention = !live[b].overlaps_span(live.slots.start(block), slot.early());
        (func[copy].is_full_copy()
            && is_plain_join
            && live[a].is_phi(live[a].value_at(slot.early())?)
            && is_first_mention)
            .then_some(())?;
        let copies_back = |pred: Block| {
            let end = live.slots.end(pred);
            let def = live[a].value_before(end).and_then(|value| live[a].def(value)).filter(|def| def.block() == pred);
            let is_reverse =
                |inst: Inst| func[inst].is_full_copy() && [func[inst].op(0).reg(), func[inst].op(1).reg()] == [a, b];
            def.is_some_and(|def| {
                def.inst().is_some_and(is_reverse) && live[b].values().all(|(_, other)| other <= def || other >= end)
            })
        };
        let needy: Vec<Block> = func[block].preds().iter().copied().filter(|&pred| !copies_back(pred)).collect();
        if let [pred, ref more @ ..] = needy[..] {
            let pos = func.before_terminators(pred);
            let is_busy = pos
                .inst
                .is_some_and(|first| live[b].overlaps_span(live.slot(func, first).early(), live.slots.end(pred)));
            (more.is_empty() && func[pred].succs().len() == 1 && !is_busy).then_some(())?;
            let moved = self.func.emit(pos, build(op::COPY).def(b).reg(a).derived_from(copy));
            let def = self.live.slots.insert(self.func, moved).reg();
            self.live[b].ranges_mut().for_each(|range| _ = range.add_dead_def(def));
        }
        self.erase_copy(copy, "a predecessor has just copied the other way, so it is needed in the other one at most");

        let mut interval = self.live.take(self.func, b);
        let ends = self.cut_value(&mut interval, slot);
        for at in self.func.uses(b).filter(|_| self.func[copy].op(1).is_undef()).collect::<Vec<_>>() {
            if !interval.is_live_at(self.live.slot(self.func, at.inst)) {
                self.func.set_undef(at, true);
            }
        }
        self.live.extend_to(self.func, &mut interval, &ends, &[]);
        for at in 0..interval.subs.len() {
            let undefs = interval.undefs(self.func, &self.live.slots, interval.subs[at].lanes);
            let mut ends = self.cut_value(&mut interval.subs[at], slot);
            ends.retain(|end| !end.same_inst(slot));
            self.live.extend_to(self.func, &mut interval.subs[at], &ends, &undefs);
        }
        self.live.put(interval);
        self.shrink(b);
        self.shrink(a);
        Some(())
    }

    /// Removes the value that is defined at `slot`, and returns where it ended.
    fn cut_value(&self, range: &mut LiveRange, slot: Slot) -> Vec<Slot> {
        let (value, mut ends) = (range.query(slot).value_out_or_dead, Vec::new());
        self.live.prune(self.func, range, slot, &mut ends);
        value.into_iter().for_each(|value| range.set_def(value, None));
        ends
    }
}

/// Makes `value` begin where `source` of `old` does, and gives it those segments. Returns whether one ends unread.
fn take_over(new: &mut LiveRange, value: Value, old: &LiveRange, source: Value) -> bool {
    new.set_def(value, old.def(source));
    old.segments.iter().filter(|segment| segment.value == source).fold(false, |any, segment| {
        let at = new.add(Segment { value, ..*segment });
        any | new.segments[at].end.is_dead()
    })
}
