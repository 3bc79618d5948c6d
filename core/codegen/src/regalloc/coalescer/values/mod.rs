//! Deciding whether two live ranges can become one, and what then happens to each of their values.
//!
//! Two ranges can only clash where a value of one is defined, so each value is judged by what it meets there.
//!
//! | The other range | The definition | Its [`Fate`] |
//! | --- | --- | --- |
//! | holds nothing, or is read there for the last time | | `Stays` |
//! | gets a value at the same place | is a merge, or fills other lanes | `Merged`; the first of the two `Stays` |
//! | holds a value | is undefined, or a copy of that value or of its source | `Erased` |
//! | holds a value | is a merge, or writes only lanes that are empty or never read again | `Replaces` |
//!
//! All else is a conflict.

mod copies;
mod order;
mod overwrites;
mod plan;
mod ranges;

use self::order::Step;
use self::overwrites::{Harm, Overwrite};
pub(super) use self::plan::{Fate, Plan, Verdict};
use self::ranges::{Definition, Id, Meeting};
pub(super) use self::ranges::{GONE, KEPT, Ranges};

/// `None` if the ranges conflict.
pub(super) fn plan(ranges: &Ranges) -> Option<Plan> {
    let mut judge = Judge { ranges, plan: Plan::new(ranges), doubts: Vec::new() };
    order::walk(ranges, |step| {
        match step {
            Step::Enter(def) => judge.plan.enter(def),
            Step::Inherit { heir, from } => judge.plan[heir].filled = judge.plan[heir].filled | judge.plan[from].filled,
            Step::Judge(def) => {
                let fate = judge.fate(def)?;
                judge.plan.settle(def, fate);
            }
        }
        Some(())
    })?;
    let Judge { plan, doubts, .. } = judge;
    doubts.iter().all(|overwrite| overwrite.goes_unread(ranges, &plan)).then_some(plan)
}

struct Judge<'a> {
    ranges: &'a Ranges<'a>,
    plan: Plan,
    /// What can be checked only when it is known what every value writes.
    doubts: Vec<Overwrite>,
}

impl Judge<'_> {
    fn fate(&mut self, def: &Definition) -> Option<Fate> {
        match def.meeting {
            Meeting::Nothing => Some(Fate::Stays),
            Meeting::EarlyClobber => None,
            Meeting::Alongside { other, .. } if self.plan[other].joined.is_none() => Some(Fate::Stays),
            Meeting::Alongside { other, .. } => {
                let collides = def.inst.is_some() && self.plan[def.id].filled.overlaps(self.plan[other].filled);
                (!collides).then_some(Fate::Merged)
            }
            Meeting::Live { other, has_ended } => {
                self.weigh_placeholder(other, def);
                if self.is_redundant(def, other, has_ended) {
                    Some(Fate::Erased)
                } else if has_ended && def.inst.is_some() {
                    Some(Fate::Stays)
                } else {
                    self.may_replace(def, other).then_some(Fate::Replaces)
                }
            }
        }
    }

    /// An `IMPLICIT_DEF` that another value meets fills no lanes. But one that reaches beyond its block defines the register on
    /// some path, and counts as a real value from then on.
    fn weigh_placeholder(&mut self, placeholder: Id, met_by: &Definition) {
        let (Ranges { func, live, .. }, verdict) = (self.ranges, &mut self.plan[placeholder]);
        let Some(inst) = self.ranges.def(placeholder).and_then(|def| def.inst()) else { return };
        if !verdict.is_placeholder {
            return;
        }
        let home = func.block_of(inst);
        let leaves_home = met_by.inst.is_some()
            && (met_by.slot.is_some_and(|slot| slot.block() != home)
                || live.is_live_in(self.ranges.range(met_by.id), home));
        if leaves_home || func[home].succs().iter().any(|&succ| func[succ].is_landing_pad) {
            verdict.is_placeholder = false;
            verdict.filled = func.facts.lanes(func[inst].op(0).sub());
        } else {
            verdict.filled &= !verdict.written;
        }
    }

    /// Whether `other` can stand for what `def` makes. A copy then fills no more lanes than `other` does.
    fn is_redundant(&mut self, def: &Definition, other: Id, has_ended: bool) -> bool {
        let (Some(inst), Ranges { func, pair, .. }) = (def.inst, self.ranges) else { return false };
        if def.is_placeholder {
            return true;
        }
        if pair.absorbs(func, inst) {
            let available = self.plan[other].filled;
            self.plan[def.id].filled &= !def.written | available;
            return true;
        }
        let is_twin = !has_ended
            && func[inst].is_full_copy()
            && !pair.is_partial
            && copies::have_one_source(self.ranges, def.id, other);
        self.plan[def.id].is_twin = is_twin;
        is_twin
    }

    /// Sub-ranges always may, since their main ranges have been found to fit.
    fn may_replace(&mut self, def: &Definition, victim: Id) -> bool {
        let (Some(slot), Some(_)) = (def.slot, def.inst) else { return true };
        if self.ranges.lanes.is_some() || !def.written.overlaps(self.plan[victim].filled) {
            return true;
        }
        let overwrite = Overwrite { slot, written: def.written, victim };
        match overwrite.harm(self.ranges) {
            Harm::None => {}
            Harm::IfRead => self.doubts.push(overwrite),
            Harm::Certain => return false,
        }
        true
    }
}
