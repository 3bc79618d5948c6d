//! Whether a definition may write lanes that the other register has filled, because nothing will read them.

use mir::{Inst, LaneMask};

use super::plan::Plan;
use super::ranges::{Id, Ranges};
use crate::liveness::{Segment, Slot};

pub struct Overwrite {
    pub slot: Slot,
    pub written: LaneMask,
    pub victim: Id,
}

/// As far as the live ranges tell.
pub enum Harm {
    None,
    /// The instructions up to the end of the block decide.
    IfRead,
    Certain,
}

impl Overwrite {
    pub fn harm(&self, ranges: &Ranges) -> Harm {
        let (facts, part, slot) = (ranges.func.facts, ranges.part(self.victim), self.slot);
        let (life, interval) = (ranges.range(self.victim).query(slot), &ranges.live[part.reg]);
        let (is_needed, otherwise) = if life.is_kill || self.written.covers(facts.lanes(part.sub)) {
            return Harm::Certain;
        } else if !ranges.tracks_lanes {
            (life.end >= Some(ranges.live.slots.end(slot.block())), Harm::IfRead)
        } else if interval.has_subs() {
            let hit =
                interval.subs.iter().filter(|sub| facts.compose_lanes(part.sub, sub.lanes).overlaps(self.written));
            (hit.map(|sub| sub.query(slot)).any(|it| it.value_in.is_some() && it.end > Some(slot)), Harm::None)
        } else {
            (facts.lanes(part.sub).overlaps(self.written), Harm::None)
        };
        if is_needed { Harm::Certain } else { otherwise }
    }

    /// Whether the spoiled lanes end within the block, and nothing reads them until then.
    pub(crate) fn goes_unread(&self, ranges: &Ranges, plan: &Plan) -> bool {
        let (func, part, Some(writer)) = (ranges.func, ranges.part(self.victim), self.slot.inst()) else {
            return false;
        };
        let reads = |inst: Inst, lanes: LaneMask| {
            let mut inputs = func[inst].uses().filter(|it| it.reg() == part.reg && it.reads());
            inputs.any(|it| func.facts.lanes(func.facts.compose(part.sub, it.sub())).overlaps(lanes))
        };
        let mut from = if self.slot.is_early() { func.before(writer) } else { func.after(writer) };
        for (Segment { end, .. }, spoiled) in self.spoiled_stretches(ranges, plan) {
            if end >= ranges.live.slots.end(self.slot.block()) {
                return false;
            }
            let Some(last) = end.inst().filter(|_| !end.is_dead()) else { break };
            if func.insts_between(from, func.after(last)).without_debug().any(|inst| reads(inst, spoiled)) {
                return false;
            }
            from = func.after(last);
        }
        true
    }

    /// The victim's segment, and those after it in the block whose partial definitions keep some of the spoiled lanes.
    fn spoiled_stretches(&self, ranges: &Ranges, plan: &Plan) -> impl Iterator<Item = (Segment, LaneMask)> {
        let (range, block_end) = (ranges.range(self.victim), ranges.live.slots.end(self.slot.block()));
        let mut segments = range.segments[range.find(self.slot)..].iter().copied();
        let first = segments.next().map(|segment| (segment, self.written & plan[self.victim].filled));
        std::iter::successors(first, move |&(_, spoiled)| {
            let segment = segments.next().filter(|segment| segment.start < block_end)?;
            let next = plan.verdicts[self.victim.side].get(segment.value.index())?;
            let left = spoiled & !next.written;
            (next.is_partial && !left.is_none()).then_some((segment, left))
        })
    }
}
