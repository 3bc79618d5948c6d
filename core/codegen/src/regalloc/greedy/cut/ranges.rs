//! Growing the ranges of the pieces from their births, each value as its [`Extent`] says.

use std::iter::{once, successors};

use mir::{Arrange, LaneMask, Reg};

use super::routes::{Piece, REST, Rest};
use super::{Cutter, Extent};
use crate::liveness::{Extender, LiveRange, Segment, Slot};

/// An operand that needs a piece to be live up to it.
#[derive(Clone, Copy)]
struct Read {
    piece: Piece,
    slot: Slot,
    /// `None` for a definition that keeps the old value in other lanes.
    lanes: Option<LaneMask>,
}

/// One extender serves all ranges that never overlap.
struct Extenders {
    shared: Extender,
    /// A rest that will be spilled may overlap the other pieces.
    of_rest: Option<Extender>,
}

impl Extenders {
    fn of(&mut self, piece: Piece) -> &mut Extender {
        match &mut self.of_rest {
            Some(own) if piece == REST => own,
            _ => &mut self.shared,
        }
    }
}

impl Cutter<'_, '_> {
    /// Returns the registers of the pieces, then those of any ranges that came apart when dead code went.
    pub(super) fn grow_ranges(mut self) -> Vec<Reg> {
        let of_rest = (self.rest != Rest::Assigned).then(Extender::default);
        let mut extenders = Extenders { shared: Extender::default(), of_rest };
        let is_complete = self.fill_shares(&mut extenders);
        let reads = self.rename_operands();
        if !is_complete {
            self.reach(reads, &mut extenders);
        }
        for &reg in &self.regs {
            if self.greedy.live[reg].has_subs() {
                let mut interval = self.greedy.live.take(self.greedy.func, reg);
                interval.remove_empty_subs();
                self.greedy.live.rebuild_main(self.greedy.func, &mut interval);
                self.greedy.live.put(interval);
            }
        }
        if !is_complete {
            self.feed_merges(&mut extenders);
            self.erase_unread_defs();
        }
        self.regs
    }

    /// Makes each piece live in its shares of the whole. Returns whether no value has been left to its readers.
    fn fill_shares(&mut self, extenders: &mut Extenders) -> bool {
        let (func, live) = (&*self.greedy.func, &mut self.greedy.live);
        let mut ranges: Vec<LiveRange> = self.regs.iter().map(|&reg| std::mem::take(&mut live[reg].main)).collect();
        let mut is_complete = true;
        for (piece, part) in self.whole.segments.iter().flat_map(|&segment| self.shares.divide(segment)) {
            match self.extents.get(&(piece, part.value)) {
                Some(&Extent::Sole(own)) => _ = ranges[piece].add(Segment { value: own, ..part }),
                Some(Extent::Readers) => is_complete = false,
                Some(Extent::Shares) | None => self.fill_blocks(piece, &mut ranges[piece], part, extenders.of(piece)),
            }
        }
        for extender in extenders.of_rest.iter_mut().chain([&mut extenders.shared]) {
            extender.settle(func, &self.greedy.live, &mut |piece, edit| edit(&mut ranges[piece]));
        }
        self.regs.iter().zip(ranges).for_each(|(&reg, range)| self.greedy.live[reg].main = range);
        is_complete
    }

    /// In each block, `part` either goes on from a birth there, or takes whichever value `extender` finds to arrive.
    fn fill_blocks(&self, piece: Piece, range: &mut LiveRange, part: Segment, extender: &mut Extender) {
        let (func, slots) = (&*self.greedy.func, &self.greedy.live.slots);
        let onwards = successors(Some(part.start.block()), |&block| func.next_block(block));
        for block in onwards.take_while(|&block| slots.start(block) < part.end) {
            let (top, bottom) = (slots.start(block), slots.end(block));
            let mut own = None;
            if top < part.start || self.whole.def(part.value) == Some(top) {
                own = range.extend_in_block(top, bottom.min(part.end));
            } else {
                extender.add_live_in(piece, block, (part.end < bottom).then_some(part.end));
            }
            if bottom <= part.end {
                extender.set_live_out(block, own.map(|own| (piece, &*range, own)));
            }
        }
    }

    /// Gives each operand of the whole to the piece that has its place, and returns those that read.
    fn rename_operands(&mut self) -> Vec<Read> {
        let (func, mut reads) = (&mut *self.greedy.func, Vec::new());
        for at in func.all_mentions(self.whole.reg).collect::<Vec<_>>() {
            let (operand, data, base) = (func[at], &func[at.inst], self.greedy.live.slot(func, at.inst));
            let is_input = operand.is_use() && !operand.is_undef();
            let own_slot = base.def(operand.is_early_clobber());
            let piece = self.shares.piece_at(if is_input { base } else { own_slot });
            if is_input {
                let slot = base.def(data.tied_def(at.index).is_some_and(|def| data.op(def).is_early_clobber()));
                reads.push(Read { piece, slot, lanes: Some(func.facts.lanes(operand.sub())) });
            } else if !operand.is_undef()
                && (operand.sub().is_some() || operand.is_early_clobber())
                && self.whole.is_live_at(own_slot.prev_slot())
            {
                reads.push(Read { piece, slot: own_slot, lanes: None });
            }
            func.set_reg(at, self.regs[piece]);
        }
        reads
    }

    /// Makes the pieces live up to `reads`: their sub-ranges where they have any, and otherwise their main ranges.
    fn reach(&mut self, mut reads: Vec<Read>, extenders: &mut Extenders) {
        let (func, live) = (&*self.greedy.func, &mut self.greedy.live);
        reads.retain(|&Read { piece, slot, lanes }| {
            let reg = self.regs[piece];
            if live[reg].has_subs() {
                return lanes.is_some();
            }
            let mut range = std::mem::take(&mut live[reg].main);
            extenders.of(piece).extend_keyed(func, live, (piece, &mut range), slot, &[]);
            live[reg].main = range;
            false
        });
        reads.arrange_by_key(|read| read.piece);
        for reads in reads.chunk_by(|a, b| a.piece == b.piece) {
            let reg = self.regs[reads[0].piece];
            let mut subs = std::mem::take(&mut live[reg].subs);
            for sub in subs.iter_mut().filter(|sub| !sub.is_empty()) {
                let (lanes, mut undefs) = (sub.lanes, None);
                for read in reads.iter().filter(|read| read.lanes.is_some_and(|read| read.overlaps(lanes))) {
                    let undefs = undefs.get_or_insert_with(|| live[reg].undefs(func, &live.slots, lanes));
                    live.extend_to(func, sub, &[read.slot], undefs);
                }
            }
            live[reg].subs = subs;
        }
    }

    /// A value that merges others reads them at the ends of the blocks before it, unless it is itself unread and goes.
    fn feed_merges(&mut self, extenders: &mut Extenders) {
        let (func, live) = (&mut *self.greedy.func, &mut self.greedy.live);
        let subs = self.whole.subs.iter().map(|sub| (Some(sub.lanes), &sub.range));
        for (lanes, source) in once((None, &self.whole.main)).chain(subs) {
            for (_, def) in source.values().filter(|(_, def)| def.is_base()) {
                let piece = self.shares.piece_at(def);
                let mut interval = live.take(func, self.regs[piece]);
                let undefs = lanes.map(|lanes| interval.undefs(func, &live.slots, lanes)).unwrap_or_default();
                let (range, extender) = match lanes {
                    None => (Some(&mut interval.main), extenders.of(piece)),
                    Some(lanes) => {
                        let sub = interval.subs.iter_mut().find(|sub| sub.lanes == lanes);
                        (sub.map(|sub| &mut sub.range), &mut Extender::default())
                    }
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
