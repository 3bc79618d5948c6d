//! Cutting live ranges back: to the uses that remain, or from one point on.

use fixedbitset::FixedBitSet;
use mir::{Function, Inst, Reg};
use rustc_hash::FxHashSet;

use super::intervals::mark_unread;
use super::{LiveIntervals, LiveRange, Segment, Slot, SubRange, Value};

impl LiveIntervals {
    /// Cuts an interval back to the uses that remain. Returns whether it may have come apart.
    pub fn shrink(&mut self, func: &mut Function, reg: Reg) -> bool {
        self.shrink_noting_dead(func, reg, &mut Vec::new())
    }

    /// [`shrink`](Self::shrink), adding to `dead` each instruction whose results are now all unread.
    pub(crate) fn shrink_noting_dead(&mut self, func: &mut Function, reg: Reg, dead: &mut Vec<Inst>) -> bool {
        let mut interval = self.take(func, reg);
        interval.subs.iter_mut().for_each(|sub| self.shrink_sub(func, reg, sub));
        interval.remove_empty_subs();
        self.keep_for(func, &mut interval, func.mentioners(reg).filter(|&inst| func[inst].reads_virt(reg)));
        let may_split = mark_unread(func, &mut interval, dead);
        self.put(interval);
        may_split
    }

    /// Cuts one sub-range of `reg` back to the uses of its lanes.
    pub(crate) fn shrink_sub(&self, func: &Function, reg: Reg, sub: &mut SubRange) {
        let lanes = sub.lanes;
        let reads = func.uses(reg).filter(|&at| func[at].reads() && func.facts.lanes(func[at].sub()).overlaps(lanes));
        self.keep_for(func, sub, reads.map(|at| at.inst));
        let SubRange { range: LiveRange { segments, defs }, .. } = sub;
        segments.retain(|segment| {
            let Some(def) = defs.get_mut(segment.value.index()) else { return true };
            def.take_if(|def| def.is_base() && segment.start == *def && segment.end == def.dead()).is_none()
        });
    }

    /// Keeps of `range` the definitions, and what lies on the way from them to `readers`.
    fn keep_for(&self, func: &Function, range: &mut LiveRange, readers: impl Iterator<Item = Inst>) {
        // Most parts of a tuple have one value, within one block.
        if let ([only], &[Some(def)]) = (&mut range.segments[..], &range.defs[..])
            && (only.start, only.value) == (def, Value(0))
            && !def.is_base()
            && def.block() == only.end.prev_slot().block()
        {
            let slots = readers.map(|inst| self.slot(func, inst));
            let last = slots.filter(|&slot| def < slot && slot < only.end).max();
            only.end = last.map_or(def.dead(), Slot::reg);
            return;
        }
        let need = |inst| {
            let slot = self.slot(func, inst).reg();
            let query = range.query(slot);
            // A tied early-clobber result begins before the usual moment of reading.
            Some((query.value_defined().and_then(|value| range.def(value)).unwrap_or(slot), query.value_in?))
        };
        let mut needs: Vec<(Slot, Value)> = Vec::with_capacity(16);
        readers.filter_map(need).for_each(|need| needs.push(need));
        let mut kept = LiveRange { segments: Vec::with_capacity(range.defs.len()), ..LiveRange::default() };
        kept.add_all(range.values().map(|(value, def)| Segment::new(def, def.dead(), value)));
        let (mut live_in, mut live_out) = (Vec::new(), FixedBitSet::new());
        while let Some((slot, value)) = needs.pop() {
            let block = slot.prev_slot().block();
            let start = self.slots.start(block);
            let is_merged_here = range.def(value) == Some(start);
            let last_def = kept.started_by(slot.prev_slot()).checked_sub(1).map(|at| &mut kept.segments[at]);
            if let Some(segment) = last_def.filter(|segment| segment.start >= start) {
                segment.end = segment.end.max(slot);
                if !is_merged_here {
                    continue;
                }
            } else {
                live_in.push(Segment::new(start, slot, value));
            }
            live_out.grow(func.num_block_numbers());
            for &pred in func[block].preds().iter().filter(|&&pred| !live_out.put(func[pred].number() as usize)) {
                let end = self.slots.end(pred);
                if let Some(arriving) = range.value_before(end) {
                    needs.push((end, if is_merged_here { arriving } else { value }));
                }
            }
        }
        kept.add_all(live_in);
        range.segments = kept.segments;
    }

    /// Removes the value that is live at `from` wherever control can go from there. The places where it ended go to
    /// `ends`, so that [`extend_to`](Self::extend_to) can make the range live there again.
    pub fn prune(&self, func: &Function, range: &mut LiveRange, from: Slot, ends: &mut Vec<Slot>) {
        let query = range.query(from);
        let Some(value) = query.value_out_or_dead.or(query.value_in) else { return };
        let (mut seen, mut path) = (FxHashSet::default(), Vec::new());
        let mut cut = query.end.map(|end| (from, end));
        loop {
            if let Some((start, end)) = cut {
                let block_end = self.slots.end(start.block());
                range.remove(start, end.min(block_end));
                ends.push(end.min(block_end));
                if end >= block_end {
                    path.push(func[start.block()].succs().iter());
                }
            }
            let Some(succs) = path.last_mut() else { return };
            let Some(&block) = succs.find(|&&succ| seen.insert(succ)) else {
                (_, cut) = (path.pop(), None);
                continue;
            };
            let query = range.query(self.slots.start(block));
            cut = query.end.filter(|_| query.value_in == Some(value)).map(|end| (self.slots.start(block), end));
        }
    }
}
