//! Turning the marks of an [`Editor`] into intervals, and the operands of the whole into those of its pieces.

use std::iter::successors;

use mir::{Arrange, Block, LaneMask, Operand, Reg};
use rustc_hash::FxHashSet;

use super::editor::{Editor, Holding, Mode};
use crate::liveness::{Extender, LiveRange, Segment, Slot, Value};

/// Where the copies of one value back into piece 0 could be merged.
#[derive(Clone, Copy)]
struct Meeting {
    block: Block,
    /// A definition there that comes before all the others.
    def: Option<Slot>,
    /// The frequency of the copies that it would replace.
    saving: u64,
}

impl Editor<'_, '_> {
    /// Returns the new registers, each with the piece that it is a connected part of.
    pub fn finish(mut self) -> Vec<(Reg, usize)> {
        for (value, def) in self.whole.values().collect::<Vec<_>>() {
            self.define(self.piece_at(def), value, def, true);
            if self.repeated.contains(&value) {
                self.recompute_everywhere(value);
            }
        }
        if self.mode != Mode::Partition {
            self.merge_copies_back();
        }
        let mut extenders = [Extender::default(), Extender::default()];
        let is_incomplete = self.deal_out_segments(&mut extenders);
        self.rename_operands(is_incomplete.then_some(&mut extenders));
        if is_incomplete {
            self.feed_merges(&mut extenders);
            self.erase_unread_defs();
        }
        let (greedy, mut all) = (self.greedy, self.regs.iter().copied().zip(0..).collect::<Vec<_>>());
        for &reg in &self.regs {
            greedy.live[reg].remove_empty_subs();
            greedy.live[reg].renumber_values();
        }
        for (piece, &reg) in self.regs.iter().enumerate() {
            for part in greedy.live.split_components(greedy.func, reg) {
                greedy.ledger.assignment.set_split_from(part, greedy.ledger.assignment.original(reg));
                all.push((part, piece));
            }
        }
        greedy.admit(&[self.whole.reg], &all.iter().map(|&(reg, _)| reg).collect::<Vec<_>>());
        all
    }

    /// Pieces that may overlap cannot share an extender.
    fn extender_of(&self, piece: usize) -> usize {
        usize::from(self.mode != Mode::Partition && piece != 0)
    }

    /// A value that is computed again may have lost its uses, and so may those that flow into it.
    fn recompute_everywhere(&mut self, value: Value) {
        let (mut pending, mut seen) = (vec![value], FxHashSet::from_iter([value]));
        while let Some(value) = pending.pop() {
            (0..self.regs.len()).for_each(|piece| self.recompute(piece, value));
            if let Some(def) = self.whole.def(value).filter(|def| def.is_base()) {
                let ends = self.greedy.func[def.block()].preds().iter().map(|&pred| self.greedy.live.slots.end(pred));
                pending.extend(ends.filter_map(|end| self.whole.value_before(end)).filter(|&value| seen.insert(value)));
            }
        }
    }

    /// The definitions of piece 0, each with the value of the whole that it holds.
    fn defs_of_rest(&self) -> Vec<(Value, Slot)> {
        self.greedy.live[self.regs[0]].values().filter_map(|(_, def)| Some((self.whole.value_at(def)?, def))).collect()
    }

    /// Piece 0 will be spilled, so one copy of a value into it is enough if it dominates the others.
    fn merge_copies_back(&mut self) {
        let mut meetings = self.meetings();
        let mut left_alone = Vec::new();
        for (value, def) in self.whole.values().collect::<Vec<_>>() {
            let Some(meeting) = meetings[value.index()].as_mut().filter(|meeting| meeting.def.is_none()) else {
                continue;
            };
            let block = self.shallowest_dominator(meeting.block, def.block());
            let last = self.greedy.last_split_point(block);
            if last <= def || (self.mode == Mode::Speed && self.greedy.frequencies.of(block) > meeting.saving) {
                left_alone.push(value);
            } else {
                meeting.def = Some(self.supply(0, value, last, self.greedy.func.before_terminators(block)));
            }
        }
        let defs = self.defs_of_rest();
        let is_replaced = |&(value, def): &(Value, Slot)| {
            meetings[value.index()].is_some_and(|meeting| meeting.def != Some(def)) && !left_alone.contains(&value)
        };
        let mut needless: Vec<_> = defs.iter().copied().filter(is_replaced).collect();
        let dominators = self.greedy.live.dominators(self.greedy.func);
        let dominates =
            |a: Slot, b: Slot| if a.block() == b.block() { a < b } else { dominators.dominates(a.block(), b.block()) };
        for &value in left_alone.iter().filter(|_| self.mode == Mode::Speed) {
            let copies = defs.iter().copied().filter(|copy| copy.0 == value);
            needless.extend(copies.clone().filter(|copy| copies.clone().any(|other| dominates(other.1, copy.1))));
        }
        needless.iter().for_each(|&(value, _)| self.recompute(0, value));
        needless.into_iter().for_each(|(value, def)| self.erase_copy_back(value, def));
    }

    fn meetings(&self) -> Vec<Option<Meeting>> {
        let (dominators, mut meetings) =
            (self.greedy.live.dominators(self.greedy.func), vec![None; self.whole.defs.len()]);
        for (value, def) in self.defs_of_rest().into_iter().filter(|(value, _)| !self.repeated.contains(value)) {
            let (block, is_original) = (def.block(), self.whole.def(value) == Some(def));
            if !is_original && matches!(self.holdings.get(&(0, value)), Some(Holding::Single(_))) {
                continue;
            }
            let meeting: &mut Meeting =
                meetings[value.index()].get_or_insert(Meeting { block, def: Some(def), saving: 0 });
            if is_original {
                (meeting.block, meeting.def) = (block, Some(def));
            } else if meeting.block == block {
                meeting.def = Some(meeting.def.map_or(def, |earlier| earlier.min(def)));
            } else {
                let common = dominators.common(meeting.block, block).unwrap_or(meeting.block);
                if common != meeting.block {
                    (meeting.block, meeting.def) = (common, (common == block).then_some(def));
                }
                meeting.saving = meeting.saving.saturating_add(self.greedy.frequencies.of(block));
            }
        }
        meetings
    }

    /// The dominator of `block` that lies in the fewest loops, no higher than `home`.
    fn shallowest_dominator(&self, mut block: Block, home: Block) -> Block {
        let (loops, dominators) = (&self.greedy.loops, self.greedy.live.dominators(self.greedy.func));
        let mut best = block;
        while let Some(id) = loops.of(block).filter(|&id| Some(id) != loops.of(home)) {
            if loops.depth(block) < loops.depth(best) {
                best = block;
            }
            match dominators.parent(loops[id].header).filter(|&above| dominators.dominates(home, above)) {
                Some(above) => block = above,
                None => return best,
            }
        }
        block
    }

    fn erase_copy_back(&mut self, value: Value, def: Slot) {
        let (func, live) = (&mut *self.greedy.func, &mut self.greedy.live);
        let Some(copy) = def.inst() else { return };
        let before = func.insts_before(copy).without_debug().next_back();
        live[self.regs[0]].remove_def_at(def);
        live.erase(func, copy);
        // The piece that the copy ended can now end sooner.
        let Some(claim) = self.claims.iter_mut().find(|claim| claim.end == def) else { return };
        let last_use =
            before.filter(|&inst| func[inst].reads_virt(self.whole.reg)).map(|inst| live.slot(func, inst).reg());
        match (last_use.filter(|&slot| slot > claim.start), claim.piece) {
            (Some(slot), _) => claim.end = slot,
            (None, piece) => self.recompute(piece, value),
        }
    }

    /// Gives each piece what it has claimed of the whole. Returns whether some value was left to be recomputed.
    fn deal_out_segments(&mut self, extenders: &mut [Extender; 2]) -> bool {
        let mut is_incomplete = false;
        for Segment { mut start, end: segment_end, value } in self.whole.segments.clone() {
            while start < segment_end {
                let (piece, end) = match self.claims.get(self.claims.partition_point(|claim| claim.end <= start)) {
                    Some(claim) if claim.start <= start => (claim.piece, claim.end.min(segment_end)),
                    Some(claim) => (0, claim.start.min(segment_end)),
                    None => (0, segment_end),
                };
                match self.holdings.get(&(piece, value)) {
                    Some(&Holding::Single(own)) => {
                        _ = self.greedy.live[self.regs[piece]].add(Segment::new(start, end, own))
                    }
                    Some(Holding::Recomputed) => is_incomplete = true,
                    _ => self.deal_out_by_block(
                        &mut extenders[self.extender_of(piece)],
                        piece,
                        Segment::new(start, end, value),
                    ),
                }
                start = end;
            }
        }
        let live = &mut self.greedy.live;
        let mut ranges: Vec<LiveRange> = self.regs.iter().map(|&reg| std::mem::take(&mut live[reg].main)).collect();
        extenders
            .iter_mut()
            .for_each(|it| it.settle(self.greedy.func, live, &mut |piece, edit| edit(&mut ranges[piece])));
        self.regs.iter().zip(ranges).for_each(|(&reg, range)| live[reg].main = range);
        is_incomplete
    }

    /// Tells `extender` where a piece is live, so that it can find which of the piece's values that is.
    fn deal_out_by_block(&mut self, extender: &mut Extender, piece: usize, stretch: Segment) {
        let (func, live) = (&*self.greedy.func, &mut self.greedy.live);
        for block in successors(Some(stretch.start.block()), |&block| func.next_block(block)) {
            let (start, end) = (live.slots.start(block), live.slots.end(block));
            if start >= stretch.end {
                break;
            } else if start < stretch.start || self.whole.def(stretch.value) == Some(start) {
                let range = &mut live[self.regs[piece]].main;
                let own = range.extend_in_block(start, end.min(stretch.end));
                if end <= stretch.end {
                    extender.set_live_out(block, own.map(|own| (piece, &*range, own)));
                }
            } else {
                extender.add_live_in(piece, block, (stretch.end < end).then_some(stretch.end));
                if end <= stretch.end {
                    extender.set_live_out(block, None);
                }
            }
        }
    }

    /// With `extenders`, also makes each piece live up to its uses.
    fn rename_operands(&mut self, mut extenders: Option<&mut [Extender; 2]>) {
        let mut lane_reads = Vec::new();
        for at in self.greedy.func.all_mentions(self.whole.reg).collect::<Vec<_>>() {
            let (operand, data) = (self.greedy.func[at], &self.greedy.func[at.inst]);
            let base = self.greedy.live.slot(self.greedy.func, at.inst);
            let result = if operand.is_def() { Some(operand) } else { data.tied_def(at.index).map(|def| data.op(def)) };
            let slot = base.def(result.is_some_and(Operand::is_early_clobber));
            let piece = self.piece_at(if operand.is_def() || operand.is_undef() {
                base.def(operand.is_early_clobber())
            } else {
                base
            });
            let (reg, which) = (self.regs[piece], self.extender_of(piece));
            let (func, live) = (&mut *self.greedy.func, &mut self.greedy.live);
            func.set_reg(at, reg);
            let keeps_old_value =
                (operand.sub().is_some() || operand.is_early_clobber()) && self.whole.is_live_at(slot.prev_slot());
            let Some(extenders) =
                extenders.as_mut().filter(|_| !operand.is_undef() && (operand.is_use() || keeps_old_value))
            else {
                continue;
            };
            if !live[reg].has_subs() {
                let mut range = std::mem::take(&mut live[reg].main);
                extenders[which].extend_keyed(func, live, (piece, &mut range), slot, &[]);
                live[reg].main = range;
            } else if operand.is_use() {
                // This has to wait until the `undef` definitions have been renamed too.
                lane_reads.push((reg, func.facts.lanes(operand.sub()), slot));
            }
        }
        let (func, live) = (&mut *self.greedy.func, &mut self.greedy.live);
        lane_reads.arrange_by_key(|read| read.0);
        for reads in lane_reads.chunk_by(|a, b| a.0 == b.0) {
            let reg = reads[0].0;
            let mut subs = std::mem::take(&mut live[reg].subs);
            for sub in subs.iter_mut().filter(|sub| !sub.is_empty()) {
                let (lanes, mut undefs) = (sub.lanes, None);
                for &(.., slot) in reads.iter().filter(|read| read.1.overlaps(lanes)) {
                    let undefs = undefs.get_or_insert_with(|| live[reg].undefs(func, &live.slots, lanes));
                    live.extend_to(func, sub, &[slot], undefs);
                }
            }
            live[reg].subs = subs;
        }
        for &reg in &self.regs {
            if live[reg].has_subs() {
                let mut interval = live.take(func, reg);
                interval.remove_empty_subs();
                live.rebuild_main(func, &mut interval);
                live.put(interval);
            }
        }
    }

    /// Makes the pieces live out of the blocks that feed a merged value, or drops that value if nothing reads it.
    fn feed_merges(&mut self, extenders: &mut [Extender; 2]) {
        let subs = self.whole.subs.iter().map(|sub| (Some(sub.lanes), &sub.range));
        for (lanes, source) in std::iter::once((None::<LaneMask>, &self.whole.main)).chain(subs) {
            for (_, def) in source.values().filter(|(_, def)| def.is_base()) {
                let piece = self.piece_at(def);
                let (shared, mut own) = (&mut extenders[self.extender_of(piece)], Extender::default());
                let (func, live) = (&mut *self.greedy.func, &mut self.greedy.live);
                let mut interval = live.take(func, self.regs[piece]);
                let undefs = lanes.map(|lanes| interval.undefs(func, &live.slots, lanes)).unwrap_or_default();
                let (range, extender) = match lanes {
                    Some(lanes) => {
                        (interval.subs.iter_mut().find(|sub| sub.lanes == lanes).map(|sub| &mut sub.range), &mut own)
                    }
                    None => (Some(&mut interval.main), shared),
                };
                if let Some(range) = range
                    && let Some(at) = range.position_at(def)
                {
                    let ends = func[def.block()].preds().iter().map(|&pred| live.slots.end(pred));
                    if range.segments[at].end == def.dead() {
                        range.remove_segment(at);
                    } else {
                        for end in ends.filter(|end| source.is_live_at(end.prev_slot())) {
                            extender.extend_keyed(func, live, (piece, range), end, &undefs);
                        }
                    }
                }
                live.put(interval);
            }
        }
    }

    fn erase_unread_defs(&mut self) {
        let (func, mut dead) = (&mut *self.greedy.func, Vec::new());
        for &reg in &self.regs {
            let range = &self.greedy.live[reg];
            let unread = range.segments.iter().filter_map(|it| range.def(it.value).filter(|def| it.end == def.dead()));
            for inst in unread.filter_map(Slot::inst) {
                func.mark_dead(inst, reg, false);
                dead.extend(func[inst].all_defs_dead().then_some(inst));
            }
        }
        let parts = self.greedy.erase_dead(dead, &[]);
        self.regs.extend(parts);
    }
}
