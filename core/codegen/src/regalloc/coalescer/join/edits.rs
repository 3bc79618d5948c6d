//! What has to happen to two ranges before they can be laid over each other.
//!
//! | A value that | asks for |
//! | --- | --- |
//! | `Replaces` another | a [`Takeover`], and a cut of the other range from there on |
//! | is `Erased` or `Merged` into one that is replaced somewhere | a cut of its own range |
//! | is `Erased`, or is a placeholder that is replaced | a [`Removal`] |

use mir::Function;
use smallvec::SmallVec;

use crate::liveness::{LiveIntervals, LiveRange, Slot, SubRange, Value};
use crate::regalloc::coalescer::values::{Fate, GONE, KEPT, Plan};

/// From `def` on, the range of this side gives up the value that it has there.
struct Cut {
    side: usize,
    def: Slot,
    /// Whether the joined range has to reach `def` itself.
    is_read: bool,
}

/// A definition of this side, around which the joined register is live.
pub struct Takeover {
    pub side: usize,
    pub def: Slot,
    pub keeps_other_lanes: bool,
}

/// A definition that goes.
pub struct Removal {
    pub side: usize,
    value: Value,
    pub def: Slot,
    pub reason: Reason,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    /// The other side has the value already.
    Redundant,
    /// The other side got the same value, by a copy of its own at this slot.
    Twin(Slot),
    /// It defines nothing, and the value is not needed.
    Placeholder,
}

#[derive(Default)]
pub struct Edits {
    cuts: SmallVec<[Cut; 4]>,
    pub takeovers: SmallVec<[Takeover; 2]>,
    pub removals: SmallVec<[Removal; 2]>,
}

impl Edits {
    pub fn new(plan: &mut Plan, ranges: [&LiveRange; 2]) -> Edits {
        let mut edits = Edits::default();
        for (side, other_side) in [(KEPT, GONE), (GONE, KEPT)] {
            for (value, def) in ranges[side].values() {
                let verdict = plan.verdicts[side][value.index()];
                let mut remove = |reason| edits.removals.push(Removal { side, value, def, reason });
                match (verdict.fate, verdict.other) {
                    _ if verdict.is_spare_placeholder() => remove(Reason::Placeholder),
                    (Fate::Stays, _) | (_, None) => {}
                    (Fate::Replaces, Some(victim)) => {
                        let victim = plan.verdicts[other_side][victim.index()];
                        let is_read = !(def.is_base() || (victim.is_placeholder && victim.fate == Fate::Stays));
                        edits.cuts.push(Cut { side: other_side, def, is_read });
                        edits.takeovers.push(Takeover { side, def, keeps_other_lanes: is_read });
                    }
                    (fate, Some(other)) => {
                        match (fate, ranges[other_side].def(other)) {
                            (Fate::Merged, _) => {}
                            (_, Some(twin)) if verdict.is_twin => remove(Reason::Twin(twin)),
                            _ => remove(Reason::Redundant),
                        }
                        if plan.is_cut(side, value) {
                            edits.cuts.push(Cut { side, def, is_read: false });
                        }
                    }
                }
            }
        }
        edits
    }

    /// Leaves no place at which the ranges hold different values. Returns the places that the joined range must be
    /// extended to. `subs` are those of the kept side.
    pub fn make_room(
        &self,
        func: &Function,
        live: &LiveIntervals,
        ranges: [&mut LiveRange; 2],
        subs: &[SubRange],
    ) -> Vec<Slot> {
        let mut ends = Vec::new();
        for &Cut { side, def, is_read } in &self.cuts {
            live.prune(func, ranges[side], def, &mut ends);
            if is_read {
                ends.push(def);
            }
        }
        for &Removal { side, value, def, .. } in self.removals.iter().filter(|it| it.reason == Reason::Placeholder) {
            let range = &mut *ranges[side];
            let lasts_until = if side == KEPT { other_lanes_end(range, subs, def) } else { None };
            range.set_def(value, None);
            range.remove_value(value);
            if let Some((before, end)) = range.find(def).checked_sub(1).zip(lasts_until) {
                range.segments[before].end = end;
            }
        }
        ends
    }
}

/// The value before a placeholder goes on for as long as the lanes that the placeholder did not write, but not beyond
/// the placeholder's own stretch or the next write.
fn other_lanes_end(main: &LiveRange, subs: &[SubRange], def: Slot) -> Option<Slot> {
    let nearest = subs.iter().filter_map(|sub| sub.segments.get(sub.find(def)));
    let last_end = nearest.clone().filter(|it| it.start <= def).map(|it| it.end).max()?;
    let next_writes = nearest.map(|it| it.start).filter(|&start| start > def);
    next_writes.chain(main.segment_at(def).map(|own| own.end)).chain([last_end]).min()
}
