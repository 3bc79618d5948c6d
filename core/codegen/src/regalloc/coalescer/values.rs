//! Deciding whether two live ranges can become one, and what then happens to each of their values.

use mir::{Function, Inst, LaneMask, Reg, RegPart};

use crate::liveness::{CopyPair, LiveIntervals, LiveRange, Query, Slot, Value};

/// The two ranges are numbered: the register that stays, then the one that goes.
pub(super) const KEPT: usize = 0;
pub(super) const GONE: usize = 1;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Fate {
    /// It does not meet the other range.
    #[default]
    Stays,
    /// It is the other range's value, and its instruction goes.
    Erased,
    /// It is defined together with the other range's value.
    Merged,
    /// It takes over from the other range's value.
    Replaces,
    /// It overwrites lanes of the other range's value, which is fine if nothing reads them.
    Clobbers,
    Conflicts,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Verdict {
    pub fate: Fate,
    /// Its number in the joined range.
    pub joined: Option<Value>,
    /// The other range's value at its definition.
    pub other: Option<Value>,
    /// Whether it comes from an `IMPLICIT_DEF` that is not needed once another value takes over.
    pub is_placeholder: bool,
    /// Whether another value takes over from it somewhere.
    pub is_cut: bool,
    /// Whether it equals `other` because both are copies of one value.
    pub is_twin: bool,
    is_started: bool,
    written: LaneMask,
    /// The lanes that hold something meaningful afterwards.
    valid: LaneMask,
    /// The value whose other lanes a partial definition keeps.
    kept: Option<Value>,
}

impl Verdict {
    pub fn is_spare_placeholder(&self) -> bool {
        self.fate == Fate::Stays && self.is_placeholder && self.is_cut
    }
}

pub(super) struct Plan {
    pub verdicts: [Vec<Verdict>; 2],
    /// The side and value behind each value of the joined range.
    pub joined: Vec<(usize, Value)>,
}

pub(super) struct Judge<'a> {
    pub func: &'a Function,
    pub live: &'a LiveIntervals,
    pub pair: &'a CopyPair,
    pub ranges: [&'a LiveRange; 2],
    /// The lanes, when these are sub-ranges of registers whose main ranges are known to fit.
    pub lanes: Option<LaneMask>,
    pub tracks_lanes: bool,
}

impl Plan {
    fn of(&mut self, side: usize, value: Value) -> &mut Verdict {
        &mut self.verdicts[side][value.index()]
    }
}

impl Judge<'_> {
    /// `None` if the ranges conflict.
    pub fn plan(&self) -> Option<Plan> {
        let mut plan =
            Plan { verdicts: self.ranges.map(|range| vec![Verdict::default(); range.defs.len()]), joined: Vec::new() };
        let all = || {
            [KEPT, GONE]
                .into_iter()
                .flat_map(|side| (0..self.ranges[side].defs.len() as u32).map(move |it| (side, Value(it))))
        };
        for (side, value) in all() {
            self.judge(&mut plan, side, value);
            (plan.of(side, value).fate != Fate::Conflicts).then_some(())?;
        }
        for (side, value) in all() {
            if plan.of(side, value).fate == Fate::Clobbers {
                self.clobbers_unread_lanes(&plan, side, value)?;
                plan.of(side, value).fate = Fate::Replaces;
            }
        }
        Some(plan)
    }

    fn part(&self, side: usize) -> RegPart {
        [self.pair.kept, self.pair.gone][side]
    }

    /// Judges a value after those that it depends on: the one whose lanes it keeps, and the one that it meets.
    fn judge(&self, plan: &mut Plan, side: usize, value: Value) {
        let mut pending = smallvec::SmallVec::<[_; 8]>::from_slice(&[(side, value, 0)]);
        while let Some((side, value, stage)) = pending.pop() {
            let def = self.ranges[side].def(value);
            let query = def.map(|def| self.ranges[1 - side].query(def)).unwrap_or_default();
            match stage {
                0 if plan.of(side, value).is_started => {}
                0 => {
                    *plan.of(side, value) = Verdict { is_cut: plan.of(side, value).is_cut, ..self.describe(side, def) };
                    pending.push((side, value, 1));
                    pending.extend(plan.of(side, value).kept.map(|kept| (side, kept, 0)));
                }
                1 => {
                    let inherited = plan.of(side, value).kept.map(|kept| plan.of(side, kept).valid);
                    plan.of(side, value).valid |= inherited.unwrap_or_default();
                    let earlier = query
                        .value_defined()
                        .map_or(query.value_in, |it| Some(it).filter(|_| self.ranges[1 - side].def(it) < def));
                    pending.push((side, value, 2));
                    pending.extend(earlier.map(|other| (1 - side, other, 0)));
                }
                _ => {
                    let fate = def.map_or(Fate::Stays, |def| self.fate(plan, side, value, def, query));
                    let other = plan.of(side, value).other;
                    let joined = if let Some(other) = other.filter(|_| matches!(fate, Fate::Erased | Fate::Merged)) {
                        plan.of(1 - side, other).joined
                    } else {
                        other.into_iter().for_each(|other| {
                            plan.of(1 - side, other).is_cut |= matches!(fate, Fate::Replaces | Fate::Clobbers)
                        });
                        plan.joined.push((side, value));
                        Some(Value(plan.joined.len() as u32 - 1))
                    };
                    (plan.of(side, value).fate, plan.of(side, value).joined) = (fate, joined);
                }
            }
        }
    }

    /// What a definition writes. Within a sub-range all lanes count as one.
    fn describe(&self, side: usize, def: Option<Slot>) -> Verdict {
        let (facts, part) = (self.func.facts, self.part(side));
        let whole = if self.lanes.is_some() { LaneMask(1) } else { facts.lanes(part.sub) };
        let mut verdict = Verdict { is_started: true, written: whole, valid: whole, ..Verdict::default() };
        let Some((def, inst)) = def.filter(|def| !def.is_base()).and_then(|def| Some((def, def.inst()?))) else {
            return verdict;
        };
        verdict.is_placeholder = self.func[inst].is_implicit_def();
        if self.lanes.is_some() {
            return Verdict { valid: if verdict.is_placeholder { LaneMask::NONE } else { whole }, ..verdict };
        }
        let mut defs = self.func[inst].defs().filter(|operand| operand.reg() == part.reg);
        let written = defs.clone().fold(LaneMask::NONE, |all, it| all | facts.lanes(facts.compose(part.sub, it.sub())));
        let kept = defs.any(|operand| operand.reads()).then(|| self.ranges[side].query(def).value_in).flatten();
        Verdict { written, valid: written, kept, ..verdict }
    }

    /// `query` tells what the other range holds at `def`.
    fn fate(&self, plan: &mut Plan, side: usize, value: Value, def: Slot, query: Query) -> Fate {
        let (func, others) = (self.func, self.ranges[1 - side]);
        let (inst, own) = (def.inst().filter(|_| !def.is_base()), *plan.of(side, value));
        plan.of(side, value).other = query.value_defined().or(query.value_in);
        if let Some(twin) = query.value_defined() {
            let theirs = *plan.of(1 - side, twin);
            return match () {
                _ if Some(def) < others.def(twin) && query.value_in.is_some() => Fate::Conflicts,
                _ if theirs.joined.is_none() => Fate::Stays,
                _ if inst.is_some() && own.valid.overlaps(theirs.valid) => Fate::Conflicts,
                _ => Fate::Merged,
            };
        }
        let Some(met) = query.value_in else { return Fate::Stays };
        let theirs = plan.of(1 - side, met);
        if let Some(placeholder) = others.def(met).and_then(Slot::inst).filter(|_| theirs.is_placeholder) {
            // One that reaches beyond its block defines the register on some path, and must stay.
            let home = func.block_of(placeholder);
            let is_needed = (inst.is_some() && (def.block() != home || self.live.is_live_in(self.ranges[side], home)))
                || func[home].succs().iter().any(|&succ| func[succ].is_landing_pad);
            theirs.is_placeholder = !is_needed;
            theirs.valid = if is_needed {
                func.facts.lanes(func[placeholder].op(0).sub())
            } else {
                theirs.valid & !theirs.written
            };
        }
        let (their_valid, Some(inst)) = (theirs.valid, inst) else { return Fate::Replaces };
        if func[inst].is_implicit_def() {
            Fate::Erased
        } else if self.pair.absorbs(func, inst) {
            plan.of(side, value).valid &= !own.written | their_valid;
            Fate::Erased
        } else if query.is_kill && query.end <= Some(def) {
            Fate::Stays
        } else if func[inst].is_full_copy() && !self.pair.is_partial && self.are_twins(side, def, others.def(met)) {
            plan.of(side, value).is_twin = true;
            Fate::Erased
        } else if self.lanes.is_some() || !own.written.overlaps(their_valid) {
            Fate::Replaces
        } else {
            self.fate_of_overwrite(1 - side, own.written, def, query)
        }
    }

    /// A definition writes lanes that have a value in the `victim` range, which goes on past it.
    fn fate_of_overwrite(&self, victim: usize, written: LaneMask, def: Slot, query: Query) -> Fate {
        let (facts, part) = (self.func.facts, self.part(victim));
        if query.is_kill || written.covers(facts.lanes(part.sub)) {
            return Fate::Conflicts;
        } else if !self.tracks_lanes {
            return if query.end >= Some(self.live.slots.end(def.block())) { Fate::Conflicts } else { Fate::Clobbers };
        }
        let interval = &self.live[part.reg];
        let mut hit = interval.subs.iter().filter(|sub| facts.compose_lanes(part.sub, sub.lanes).overlaps(written));
        let is_needed = match interval.has_subs() {
            true => hit.any(|sub| sub.query(def).value_in.is_some() && sub.query(def).end > Some(def)),
            false => facts.lanes(part.sub).overlaps(written),
        };
        if is_needed { Fate::Conflicts } else { Fate::Replaces }
    }

    fn are_twins(&self, side: usize, def: Slot, other_def: Option<Slot>) -> bool {
        let origin = self.origin(side, def);
        origin == (self.part(1 - side).reg, other_def)
            || other_def.is_some_and(|def| self.origin(1 - side, def) == origin)
    }

    /// The register and definition at the start of the chain of whole copies that leads to `def`.
    fn origin(&self, side: usize, mut def: Slot) -> (Reg, Option<Slot>) {
        let (func, RegPart { mut reg, sub }) = (self.func, self.part(side));
        for _ in 0..func.inst_capacity() {
            let copy = def.inst().filter(|&inst| !def.is_base() && func[inst].is_full_copy());
            let Some(source) = copy.map(|copy| func[copy].op(1).reg()).filter(|source| source.is_virt()) else { break };
            let interval = &self.live[source];
            let read = |range: &LiveRange| range.def(range.query(def).value_in?);
            let earlier = match self.lanes.filter(|_| interval.has_subs()) {
                Some(lanes) => {
                    let subs =
                        interval.subs.iter().filter(|range| func.facts.compose_lanes(sub, range.lanes).overlaps(lanes));
                    let mut values = subs.filter_map(|range| read(range));
                    let (first, None) = (values.next(), values.next()) else { break };
                    first
                }
                None => read(interval),
            };
            let Some(earlier) = earlier else { return (source, None) };
            (reg, def) = (source, earlier);
        }
        (reg, Some(def))
    }

    /// Succeeds if the lanes that `value` overwrites in the other range end unread within the block.
    fn clobbers_unread_lanes(&self, plan: &Plan, side: usize, value: Value) -> Option<()> {
        let (func, victim, theirs) = (self.func, self.part(1 - side), &plan.verdicts[1 - side]);
        let (own, def) = (plan.verdicts[side][value.index()], self.ranges[side].def(value)?);
        let (others, block_end) = (self.ranges[1 - side], self.live.slots.end(def.block()));
        let mut lanes = own.written & theirs[own.other?.index()].valid;
        let mut pos = if def.is_early() { func.before(def.inst()?) } else { func.after(def.inst()?) };
        for (count, segment) in others.segments[others.find(def)..].iter().enumerate() {
            if count > 0 {
                let next = theirs.get(segment.value.index())?;
                lanes &= !next.written;
                if segment.start >= block_end || next.kept.is_none() || lanes.is_none() {
                    break;
                }
            }
            (segment.end < block_end).then_some(())?;
            let Some(last) = segment.end.inst().filter(|_| !segment.end.is_dead()) else { break };
            let reads_lanes = |inst: Inst| {
                let mut reads = func[inst].uses().filter(|it| it.reg() == victim.reg && it.reads());
                reads.any(|it| func.facts.lanes(func.facts.compose(victim.sub, it.sub())).overlaps(lanes))
            };
            (!func.insts_between(pos, func.after(last)).without_debug().any(reads_lanes)).then_some(())?;
            pos = func.after(last);
        }
        Some(())
    }
}
