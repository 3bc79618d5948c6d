//! Joining the intervals of two virtual registers, as a [`Plan`] for their values says.

use mir::{Flag, LaneMask, Reg, RegFlags, RegPart};

use super::Coalescer;
use super::values::{self, Fate, GONE, KEPT, Plan, Ranges, Verdict};
use crate::liveness::{CopyPair, Interval, LiveRange, Slot, SubRange, Value, tracks_lanes_of_class};

/// An interval with this many values is large, and is tried only so often.
pub(super) const LARGE: Flag<u32> =
    Flag::count("large-interval-size-threshold", 100, "A live range with this many values counts as large.");
pub(super) const PATIENCE: Flag<u32> =
    Flag::count("large-interval-freq-threshold", 256, "How often a large live range is tried for joining.");

impl Coalescer<'_> {
    fn is_too_costly(&mut self, reg: Reg) -> bool {
        let options = &self.func.options;
        self.live[reg].defs.len() as u32 >= options.get(LARGE) && {
            let attempts = self.attempts.entry(reg).or_default();
            *attempts += 1;
            *attempts > options.get(PATIENCE)
        }
    }

    /// Leaves the joined interval with the kept register, and erases the copies between the two. With `false` nothing
    /// has changed.
    pub(super) fn join_virtual(&mut self, pair: &CopyPair) -> bool {
        let Some(class) =
            pair.class.filter(|_| !self.is_too_costly(pair.kept.reg) && !self.is_too_costly(pair.gone.reg))
        else {
            return false;
        };
        let (func, live, tracks_lanes) = (&*self.func, &*self.live, tracks_lanes_of_class(self.func, class));
        let sides = [pair.kept.reg, pair.gone.reg].map(|reg| &live[reg].main);
        let Some(mut plan) = values::plan(&Ranges { func, live, pair, sides, lanes: None, tracks_lanes }) else {
            return false;
        };
        let had_subs = live[pair.kept.reg].has_subs() || live[pair.gone.reg].has_subs();
        let gains_subs = tracks_lanes && pair.kept.sub.is_none() && pair.gone.sub.is_some();
        if had_subs || gains_subs {
            self.join_lanes(pair, func.facts.class_lanes(class));
        }
        let (mut kept, mut gone) = (self.live.take(self.func, pair.kept.reg), self.live.take(self.func, pair.gone.reg));
        if had_subs || gains_subs {
            self.note_unbacked_values(&mut plan, &kept);
            let main = kept.main.clone();
            self.trim_lanes(&plan, KEPT, [&main, &gone], &mut kept);
            if had_subs {
                self.trim_lanes(&plan, GONE, [&main, &gone], &mut kept);
            }
        }
        let ends = self.cut_replaced(&mut plan, [&mut kept, &mut gone], Some(pair));
        let mut sources = Vec::new();
        self.erase_redundant(&plan, KEPT, &mut kept.main, &kept.subs, &mut sources);
        self.erase_redundant(&plan, GONE, &mut gone.main, &[], &mut sources);
        for source in
            sources.into_iter().rev().filter(|&reg| reg.is_virt() && reg != pair.kept.reg && reg != pair.gone.reg)
        {
            self.shrink(source);
        }
        self.drop_changed_debug_values(&plan.verdicts[GONE], &gone, &kept);
        self.drop_changed_debug_values(&plan.verdicts[KEPT], &kept, &gone);
        plan.join(&mut kept, &gone);
        self.func.clear_kills(kept.reg);
        self.func.clear_kills(gone.reg);
        self.live.extend_to(self.func, &mut kept, &ends, &[]);
        self.live.put(kept);
        true
    }

    /// Moves the sub-ranges of both registers to their lanes in the joined one, and joins those that overlap.
    fn join_lanes(&mut self, pair: &CopyPair, all_lanes: LaneMask) {
        let facts = self.func.facts;
        let moved = |interval: &Interval, part: RegPart| -> Vec<SubRange> {
            let whole = || SubRange {
                lanes: if part.sub.is_some() { facts.lanes(part.sub) } else { all_lanes },
                range: interval.main.clone(),
            };
            let subs = interval
                .subs
                .iter()
                .map(|sub| SubRange { lanes: facts.compose_lanes(part.sub, sub.lanes), ..sub.clone() });
            subs.chain((!interval.has_subs()).then(whole)).collect()
        };
        let reg = pair.kept.reg;
        if pair.kept.sub.is_some() || !self.live[reg].has_subs() {
            self.live[reg].subs = moved(&self.live[reg], pair.kept);
        }
        for incoming in moved(&self.live[pair.gone.reg], pair.gone) {
            let mut targets = Vec::new();
            self.live[reg].refine(self.func, incoming.lanes, pair.kept.sub, |sub| targets.push(sub.lanes));
            for lanes in targets {
                let Some(at) = self.live[reg].subs.iter().position(|sub| sub.lanes == lanes) else { continue };
                self.live[reg].subs[at].range = self.join_sub(pair, at, incoming.range.clone());
            }
        }
    }

    /// The kept register's sub-range at this position, joined with `gone`.
    fn join_sub(&mut self, pair: &CopyPair, at: usize, mut gone: LiveRange) -> LiveRange {
        let (func, live) = (&*self.func, &*self.live);
        let sub = &live[pair.kept.reg].subs[at];
        let ranges = Ranges { func, live, pair, sides: [sub, &gone], lanes: Some(sub.lanes), tracks_lanes: true };
        let Some(mut plan) = (!sub.is_empty()).then(|| values::plan(&ranges)).flatten() else { return gone };
        let mut kept = std::mem::take(&mut self.live[pair.kept.reg].subs[at].range);
        let ends = self.cut_replaced(&mut plan, [&mut kept, &mut gone], None);
        for (side, range) in [(KEPT, &mut kept), (GONE, &mut gone)] {
            for (value, _) in plan.of_side(side).filter(|(_, verdict)| verdict.is_spare_placeholder()) {
                range.set_def(value, None);
                range.remove_value(value);
            }
        }
        plan.join(&mut kept, &gone);
        self.live.extend_to(self.func, &mut kept, &ends, &[]);
        kept
    }

    /// Removes each value from where another takes over, and returns the places that the joined range must still reach.
    /// With the `pair`, the instructions that take over learn that the register is now live around them.
    fn cut_replaced(&mut self, plan: &mut Plan, ranges: [&mut LiveRange; 2], pair: Option<&CopyPair>) -> Vec<Slot> {
        let mut ends = Vec::new();
        for side in [KEPT, GONE] {
            for (value, verdict) in plan.of_side(side).collect::<Vec<_>>() {
                let (Some(def), Some(other)) = (ranges[side].def(value), verdict.other) else { continue };
                if matches!(verdict.fate, Fate::Erased | Fate::Merged) && plan.is_cut(side, value) {
                    self.live.prune(self.func, ranges[side], def, &mut ends);
                } else if verdict.fate == Fate::Replaces {
                    self.live.prune(self.func, ranges[1 - side], def, &mut ends);
                    let theirs = plan.verdicts[1 - side][other.index()];
                    let reads_rest = !(def.is_base() || (theirs.is_placeholder && theirs.fate == Fate::Stays));
                    ends.extend(reads_rest.then_some(def));
                    if let Some((pair, inst)) = pair.zip(def.inst()) {
                        let is_own = |it: mir::Operand| it.is_def() && it.reg() == [pair.kept, pair.gone][side].reg;
                        self.func.set_flag_where(inst, RegFlags::DEAD, false, is_own);
                        self.func.set_flag_where(inst, RegFlags::UNDEF, false, |it| {
                            reads_rest && is_own(it) && it.sub().is_some()
                        });
                    }
                }
            }
        }
        ends
    }

    /// A value of the main range that no sub-range defines any more is as good as cut.
    fn note_unbacked_values(&mut self, plan: &mut Plan, kept: &Interval) {
        for (value, def) in kept.values().filter(|(_, def)| !def.is_base()) {
            let verdict = &mut plan.verdicts[KEPT][value.index()];
            let defines = |sub: &SubRange| {
                sub.defs.contains(&Some(def))
                    && sub.query(def).value_out_or_dead.is_some_and(|value| sub.def(value) == Some(def))
            };
            if verdict.fate == Fate::Stays && !kept.subs.iter().any(defines) {
                (verdict.is_cut, self.is_main_stale) = (true, true);
            }
        }
    }

    /// Takes out of the sub-ranges of `joined` what only the instructions that are about to go defined or read.
    fn trim_lanes(&mut self, plan: &Plan, side: usize, mains: [&LiveRange; 2], joined: &mut Interval) {
        let mut has_cut = false;
        for (value, verdict) in
            plan.of_side(side).filter(|(_, it)| it.fate == Fate::Erased || it.is_spare_placeholder())
        {
            let Some(def) = mains[side].def(value) else { continue };
            let twin_def = verdict.other.filter(|_| verdict.is_twin).and_then(|twin| mains[1 - side].def(twin));
            for sub in &mut joined.subs {
                let query = sub.query(def);
                let starts_here =
                    |&out: &Value| query.value_in.is_none() || (verdict.is_twin && sub.def(out) == Some(def));
                if let Some(out) = query.value_out_or_dead.filter(starts_here) {
                    let mut ends = Vec::new();
                    self.live.prune(self.func, sub, def, &mut ends);
                    sub.set_def(out, None);
                    if twin_def.is_some_and(|twin| sub.query(twin).value_out_or_dead.is_some()) {
                        self.live.extend_to(self.func, sub, &ends, &[]);
                    }
                    (has_cut, self.stale_lanes) = (true, self.stale_lanes | sub.lanes);
                } else if let Some(read) = query.value_in
                    && query
                        .value_out()
                        .is_none_or(|out| verdict.fate == Fate::Erased && out == read && sub.is_phi(read))
                {
                    self.stale_lanes |= sub.lanes;
                }
            }
        }
        if has_cut {
            joined.remove_empty_subs();
        }
    }

    /// Erases the copies and placeholders of one side. The registers that those copies read go to `sources`.
    fn erase_redundant(
        &mut self,
        plan: &Plan,
        side: usize,
        main: &mut LiveRange,
        subs: &[SubRange],
        sources: &mut Vec<Reg>,
    ) {
        for (value, verdict) in
            plan.of_side(side).filter(|(_, it)| it.fate == Fate::Erased || it.is_spare_placeholder())
        {
            let Some((def, inst)) = main.def(value).and_then(|def| Some((def, def.inst()?))) else { continue };
            if verdict.fate == Fate::Stays {
                remove_placeholder(main, subs, value, def);
            }
            sources.extend(self.func[inst].is_copy().then(|| self.func[inst].op(1).reg()));
            let why = if self.func[inst].is_implicit_def() {
                "the joined register has a value here"
            } else {
                "its two sides became one register"
            };
            self.erase_copy(inst, why);
        }
    }

    /// A debug value of `own` is wrong where the joined register holds the value of `other`.
    fn drop_changed_debug_values(&mut self, verdicts: &[Verdict], own: &Interval, other: &LiveRange) {
        for &(slot, inst) in self.debug_values.get(&own.reg).into_iter().flatten().filter(|it| other.is_live_at(it.0)) {
            let fate = own
                .segments
                .get(own.find(slot))
                .and_then(|segment| verdicts.get(segment.value.index()))
                .map(|it| it.fate);
            if !matches!(fate, Some(Fate::Stays | Fate::Erased)) && self.func[inst].describes_reg(own.reg) {
                self.func.undefine_debug_value(inst);
            }
        }
    }
}

/// Removes a value from the main range. The one before it goes on for as long as lanes that it did not write do.
fn remove_placeholder(main: &mut LiveRange, subs: &[SubRange], value: Value, def: Slot) {
    let old_end = main.segment_at(def).map(|segment| segment.end);
    main.remove_value(value);
    main.set_def(value, None);
    let nearest = subs.iter().filter_map(|sub| sub.segments.get(sub.find(def)));
    let Some(last_end) = nearest.clone().filter(|it| it.start <= def).map(|it| it.end).max() else { return };
    let end = nearest.map(|it| it.start).filter(|&start| start > def).chain(old_end).fold(last_end, Slot::min);
    if let Some(before) = main.find(def).checked_sub(1) {
        main.segments[before].end = end;
    }
}
