//! The sub-ranges of a joined register. Those of both sides move to the lanes that they will have, and any two that
//! share lanes are joined as main ranges are. They then lose what only the removed instructions wrote or read.

use mir::{LaneMask, RegPart};
use smallvec::SmallVec;

use super::edits::{Edits, Reason, Removal};
use crate::liveness::{CopyPair, Interval, LiveRange, SubRange, Value};
use crate::regalloc::coalescer::Coalescer;
use crate::regalloc::coalescer::values::{self, Fate, KEPT, Plan, Ranges};

/// What the removal of an instruction means for one sub-range.
enum Loss {
    /// This value began there.
    Value(Value),
    /// A value may have lost its last reader.
    Reader,
    Nothing,
}

impl Loss {
    fn of(sub: &SubRange, &Removal { def, reason, .. }: &Removal) -> Loss {
        let query = sub.query(def);
        let is_twin = matches!(reason, Reason::Twin(_));
        match (query.value_in, query.value_out_or_dead) {
            (None, None) => Loss::Nothing,
            (None, Some(out)) => Loss::Value(out),
            (Some(_), Some(out)) if is_twin && sub.def(out) == Some(def) => Loss::Value(out),
            (Some(_), _) if query.value_out().is_none() => Loss::Reader,
            // A merged value that passes by may be all that keeps a loop of itself alive.
            (Some(read), Some(out)) if read == out && reason != Reason::Placeholder && sub.is_phi(read) => Loss::Reader,
            _ => Loss::Nothing,
        }
    }
}

impl Coalescer<'_> {
    pub(super) fn join_lanes(&mut self, pair: &CopyPair, all_lanes: LaneMask) {
        let reg = pair.kept.reg;
        if pair.kept.sub.is_some() || !self.live[reg].has_subs() {
            self.live[reg].subs = self.subs_as_part(pair.kept, all_lanes);
        }
        for incoming in self.subs_as_part(pair.gone, all_lanes) {
            let mut hosts = SmallVec::<[LaneMask; 4]>::new();
            self.live[reg].refine(self.func, incoming.lanes, pair.kept.sub, |host| hosts.push(host.lanes));
            for (&lanes, guest) in hosts.iter().zip(std::iter::repeat_n(incoming.range, hosts.len())) {
                if let Some(at) = self.live[reg].subs.iter().position(|sub| sub.lanes == lanes) {
                    self.live[reg].subs[at].range = self.joined_sub(pair, at, guest);
                }
            }
        }
    }

    /// The sub-ranges of a register, in the lanes of the joined one.
    fn subs_as_part(&self, RegPart { reg, sub: part }: RegPart, all_lanes: LaneMask) -> Vec<SubRange> {
        let (facts, interval) = (self.func.facts, &self.live[reg]);
        if !interval.has_subs() {
            let lanes = if part.is_some() { facts.lanes(part) } else { all_lanes };
            return vec![SubRange { lanes, range: interval.main.clone() }];
        }
        interval
            .subs
            .iter()
            .map(|sub| SubRange { lanes: facts.compose_lanes(part, sub.lanes), ..sub.clone() })
            .collect()
    }

    /// The kept register's sub-range at this position, joined with `guest`.
    fn joined_sub(&mut self, pair: &CopyPair, at: usize, mut guest: LiveRange) -> LiveRange {
        let (func, live) = (&*self.func, &*self.live);
        let host = &live[pair.kept.reg].subs[at];
        if host.is_empty() {
            return guest;
        }
        let ranges = Ranges { func, live, pair, sides: [host, &guest], lanes: Some(host.lanes), tracks_lanes: true };
        let Some(mut plan) = values::plan(&ranges) else { return guest };
        let mut host = std::mem::take(&mut self.live[pair.kept.reg].subs[at].range);
        let ends = Edits::new(&mut plan, [&host, &guest]).make_room(func, self.live, [&mut host, &mut guest], &[]);
        plan.join(&mut host, &guest);
        self.live.extend_to(func, &mut host, &ends, &[]);
        host
    }

    /// Notes as stale each sub-range that `removals` may leave too long.
    pub(super) fn trim_lanes<'r>(&mut self, removals: impl Iterator<Item = &'r Removal>, subs: &mut Vec<SubRange>) {
        let mut has_cut = false;
        for removal in removals {
            for sub in subs.iter_mut() {
                match Loss::of(sub, removal) {
                    Loss::Nothing => continue,
                    Loss::Reader => {}
                    Loss::Value(value) => {
                        let mut readers = Vec::new();
                        self.live.prune(self.func, sub, removal.def, &mut readers);
                        sub.set_def(value, None);
                        if matches!(removal.reason, Reason::Twin(twin) if sub.query(twin).value_out_or_dead.is_some()) {
                            self.live.extend_to(self.func, sub, &readers, &[]);
                        }
                        has_cut = true;
                    }
                }
                self.stale_lanes |= sub.lanes;
            }
        }
        if has_cut {
            subs.retain(|sub| !sub.is_empty());
        }
    }
}

/// A value of the main range that no sub-range defines any more is as good as cut. Returns whether there is one.
pub(super) fn cut_unbacked_values(plan: &mut Plan, kept: &Interval) -> bool {
    let mut found = false;
    for (value, def) in kept.values().filter(|(_, def)| !def.is_base()) {
        let verdict = &mut plan.verdicts[KEPT][value.index()];
        let defines = |sub: &SubRange| {
            sub.defs.contains(&Some(def)) && sub.query(def).value_out_or_dead.and_then(|out| sub.def(out)) == Some(def)
        };
        if verdict.fate == Fate::Stays && !kept.subs.iter().any(defines) {
            verdict.is_cut = true;
            found = true;
        }
    }
    found
}
