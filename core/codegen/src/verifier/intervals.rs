//! Rules that hold between the code and its live intervals, when there are any.

use mir::{Block, Function, LaneMask, OpRef, Properties, Reg, RegUnit};
use rustc_hash::FxHashSet;

use super::{Report, Verifier};
use crate::liveness::{Components, Interval, LiveIntervals, LiveRange, Segment, Slot, Value, tracks_lanes};

#[derive(Clone, Copy)]
enum Owner {
    /// With the lanes of a sub-range, or none for the main range.
    Virtual(Reg, LaneMask),
    Unit(RegUnit),
}

/// A range, and whose it is.
#[derive(Clone, Copy)]
struct Owned<'a> {
    range: &'a LiveRange,
    owner: Owner,
}

impl<'a> Owned<'a> {
    fn main(interval: &'a Interval) -> Owned<'a> {
        Owned { range: &interval.main, owner: Owner::Virtual(interval.reg, LaneMask::NONE) }
    }

    fn subs(interval: &'a Interval, lanes: LaneMask) -> impl Iterator<Item = Owned<'a>> {
        interval.subs_in(lanes).map(|sub| Owned { range: &sub.range, owner: Owner::Virtual(interval.reg, sub.lanes) })
    }

    fn lanes(self) -> LaneMask {
        if let Owner::Virtual(_, lanes) = self.owner { lanes } else { LaneMask::NONE }
    }

    fn describe<'r>(self, func: &Function, report: &'r mut Report) -> &'r mut Report {
        report.field("liverange", self.range);
        match self.owner {
            Owner::Virtual(reg, LaneMask::NONE) => report.field("v. register", func.show_reg(reg)),
            Owner::Virtual(reg, lanes) => report.field("v. register", func.show_reg(reg)).field("lanemask", lanes),
            Owner::Unit(unit) => {
                let roots: Vec<_> =
                    func.facts.unit_roots(unit).map(|root| func.facts.reg_name(root).to_ascii_uppercase()).collect();
                report.field("regunit", roots.join("~"))
            }
        }
    }
}

fn show_value(value: Value, def: Slot) -> String {
    format!("{} (def {def})", value.0)
}

fn show_interval(interval: &Interval) -> String {
    let weight = format!("{:.6e}", interval.weight);
    match weight.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) => format!("{interval}  weight:{digits}e{exponent:+03}"),
        None => format!("{interval}  weight:INF"),
    }
}

fn is_well_formed(range: &LiveRange) -> bool {
    range.segments.iter().all(|segment| segment.start < segment.end && segment.value.index() < range.defs.len())
        && range
            .segments
            .windows(2)
            .all(|pair| pair[0].end < pair[1].start || (pair[0].end == pair[1].start && pair[0].value != pair[1].value))
}

impl<'a> Verifier<'a> {
    pub(super) fn has_interval(&mut self, at: OpRef) {
        let (func, operand) = (self.func, self.func[at]);
        let Some(intervals) = self.intervals.filter(|_| operand.is_virt()) else { return };
        let touches_part = operand.sub().is_some() && (operand.is_def() || !operand.is_undef());
        match intervals.get(operand.reg()) {
            None => _ = self.at_operand(at, "Virtual register has no live interval"),
            Some(interval)
                if touches_part && !interval.is_empty() && !interval.has_subs() && tracks_lanes(func, interval.reg) =>
            {
                self.at_operand(at, "Live interval for subreg operand has no subranges");
            }
            Some(_) => {}
        }
    }

    fn lanes_at(&self, at: OpRef) -> LaneMask {
        let operand = self.func[at];
        if operand.sub().is_some() { self.func.facts.lanes(operand.sub()) } else { self.func.lanes_of(operand.reg()) }
    }

    pub(super) fn read_in_intervals(&mut self, at: OpRef) {
        let (func, data, operand) = (self.func, &self.func[at.inst], self.func[at]);
        let Some((intervals, own_slot)) =
            self.intervals.and_then(|intervals| Some((intervals, intervals.slots.get(at.inst)?)))
        else {
            return;
        };
        let source = data.op(at.index + 1).as_block().filter(|_| data.is_phi());
        let slot = source.map_or(own_slot, |source| intervals.slots.end(source).prev_slot());
        if operand.is_phys() {
            for unit in func
                .facts
                .units(operand.reg())
                .filter(|&unit| !func.is_reserved(operand.reg()) && !func.is_reserved_unit(unit))
            {
                if let Some(range) = intervals.known_unit(unit) {
                    self.read_in_range(at, slot, Owned { range, owner: Owner::Unit(unit) });
                }
            }
        } else if let Some(interval) = intervals.get(operand.reg()) {
            self.read_in_range(at, slot, Owned::main(interval));
            if interval.has_subs() && !operand.is_def() {
                let read = self.lanes_at(at);
                let live = Owned::subs(interval, read)
                    .filter(|&sub| self.read_in_range(at, slot, sub))
                    .fold(LaneMask::NONE, |live, sub| live | sub.lanes());
                let rules = [
                    (!live.overlaps(read), "No live subrange at use"),
                    (data.is_phi() && live != read, "Not all lanes of PHI source live at use"),
                ];
                for (_, message) in rules.into_iter().filter(|rule| rule.0) {
                    self.at_operand(at, message).field("interval", show_interval(interval)).field("at", slot);
                }
            }
        }
    }

    /// Returns whether the range has a value there.
    fn read_in_range(&mut self, at: OpRef, slot: Slot, owned: Owned<'_>) -> bool {
        let (func, query) = (self.func, owned.range.query(slot));
        let has_value = query.value_in.is_some() || (func[at.inst].is_phi() && query.value_out().is_some());
        let rules = [
            (!has_value && owned.lanes().is_none(), "No live segment at use"),
            (func[at].is_kill() && !query.is_kill, "Live range continues after kill flag"),
        ];
        for (_, message) in rules.into_iter().filter(|rule| rule.0) {
            owned.describe(func, self.at_operand(at, message)).field("at", slot);
        }
        has_value
    }

    pub(super) fn def_in_intervals(&mut self, at: OpRef) {
        let (func, operand) = (self.func, self.func[at]);
        let Some(intervals) = self.intervals.filter(|_| operand.is_virt()) else { return };
        let (Some(slot), Some(interval)) = (intervals.slots.get(at.inst), intervals.get(operand.reg())) else { return };
        let slot = slot.def(operand.is_early_clobber());
        for owned in std::iter::once(Owned::main(interval)).chain(Owned::subs(interval, self.lanes_at(at))) {
            // The main range also answers to the instruction's defs of other parts.
            let is_exact = owned.lanes().any() || operand.sub().is_none();
            match owned.range.value_at(slot).and_then(|value| Some((value, owned.range.def(value)?))) {
                None => _ = owned.describe(func, self.at_operand(at, "No live segment at def")).field("at", slot),
                Some((_, def))
                    if def == slot || (!is_exact && def.same_inst(slot) && def.is_early() && slot.is_reg()) => {}
                Some((value, def)) => {
                    owned
                        .describe(func, self.at_operand(at, "Inconsistent valno->def"))
                        .field("ValNo", show_value(value, def))
                        .field("at", slot);
                }
            }
            if operand.is_dead() && is_exact && !owned.range.query(slot).is_dead_def() {
                owned.describe(func, self.at_operand(at, "Live range continues after dead def flag"));
            }
        }
    }

    pub(super) fn live_intervals(&mut self) {
        let (func, Some(intervals)) = (self.func, self.intervals) else { return };
        for reg in func.virt_regs().filter(|&reg| func.mentions(reg).next().is_some()) {
            match intervals.get(reg) {
                Some(interval) => self.interval(intervals, interval),
                None => {
                    _ = self
                        .in_function("Missing live interval for virtual register")
                        .explain(format_args!("{} still has defs or uses", func.show_reg(reg)))
                }
            }
        }
        for unit in (0..func.facts.num_units()).map(|unit| RegUnit(unit as u16)) {
            if let Some(range) = intervals.known_unit(unit) {
                self.range(intervals, Owned { range, owner: Owner::Unit(unit) });
            }
        }
    }

    fn interval(&mut self, intervals: &LiveIntervals, interval: &Interval) {
        let (func, mut seen) = (self.func, LaneMask::NONE);
        let mut is_sound = self.range(intervals, Owned::main(interval));
        for sub in &interval.subs {
            let rules = [
                (seen.overlaps(sub.lanes), "Lane masks of sub ranges overlap in live interval"),
                (!func.lanes_of(interval.reg).covers(sub.lanes), "Subrange lanemask is invalid"),
                (sub.is_empty(), "Subrange must not be empty"),
            ];
            for (_, message) in rules.into_iter().filter(|rule| rule.0) {
                self.in_function(message).field("interval", show_interval(interval));
            }
            seen |= sub.lanes;
            is_sound &=
                self.range(intervals, Owned { range: &sub.range, owner: Owner::Virtual(interval.reg, sub.lanes) });
            if !interval.covers(&sub.range) {
                self.in_function("A Subrange is not covered by the main range")
                    .field("interval", show_interval(interval));
            }
        }
        let Some(components) =
            is_sound.then(|| Components::of_range(func, &intervals.slots, interval)).filter(|found| found.count > 1)
        else {
            return;
        };
        let report = self.in_function("Multiple connected components in live interval");
        report.field("interval", show_interval(interval)).shown_by(func.definers(interval.reg).next());
        for component in 0..components.count {
            let members = components.numbers.iter().enumerate().filter(|(_, number)| **number == component);
            report.line(format_args!(
                "{component}: valnos{}",
                members.map(|(value, _)| format!(" {value}")).collect::<String>()
            ));
        }
    }

    /// Returns whether the range is sorted and can be looked into.
    fn range(&mut self, intervals: &LiveIntervals, owned: Owned<'_>) -> bool {
        let func = self.func;
        if !is_well_formed(owned.range) {
            owned.describe(func, self.in_function("invalid live range"));
            return false;
        }
        for (value, def) in owned.range.values() {
            self.value(intervals, owned, value, def);
        }
        for (index, segment) in owned.range.segments.iter().enumerate() {
            let before = self.reports.len();
            let def = owned.range.def(segment.value);
            let goes_on = self.segment_ends(intervals, owned, index, def);
            for report in &mut self.reports[before..] {
                owned
                    .describe(func, report)
                    .field("segment", format_args!("[{},{}:{})", segment.start, segment.end, segment.value.0));
            }
            if let Some(def) = def.filter(|_| goes_on) {
                self.segment_entries(intervals, owned, segment, def);
            }
        }
        true
    }

    fn value(&mut self, intervals: &LiveIntervals, owned: Owned<'_>, value: Value, def: Slot) {
        let (func, block, before) = (self.func, def.block(), self.reports.len());
        match (owned.range.value_at(def), def.inst()) {
            (None, _) => _ = self.in_function("Value not live at VNInfo def and not marked unused"),
            (Some(other), _) if other != value => _ = self.in_function("Live segment at def has different VNInfo"),
            _ if def == intervals.slots.start(block) => {}
            _ if def.is_base() => _ = self.in_block(block, "PHIDef VNInfo is not defined at MBB start"),
            (_, None) => _ = self.in_block(block, "No instruction at VNInfo def index"),
            (_, Some(inst)) => {
                let defs = func.bundle_operands(inst).map(|(_, operand)| operand).filter(|operand| match owned.owner {
                    _ if !operand.is_def() => false,
                    Owner::Virtual(reg, lanes) => {
                        operand.reg() == reg && (lanes.is_none() || func.facts.lanes(operand.sub()).overlaps(lanes))
                    }
                    Owner::Unit(unit) => {
                        operand.is_phys() && func.facts.units(operand.reg()).any(|theirs| theirs == unit)
                    }
                });
                self.report_first(
                    inst,
                    [(defs.clone().next().is_none(), "Defining instruction does not modify register")],
                );
                match defs.clone().any(|operand| operand.is_early_clobber()) {
                    true if !def.is_early() => {
                        _ = self.in_block(block, "Early clobber def must be at an early-clobber slot")
                    }
                    false if !def.is_reg() => {
                        _ = self.in_block(block, "Non-PHI, non-early clobber def must be at a register slot")
                    }
                    _ => {}
                }
            }
        }
        for report in &mut self.reports[before..] {
            owned.describe(func, report).field("ValNo", show_value(value, def)).shown_by(def.inst());
        }
    }

    /// Checks both ends of a segment, and returns whether the blocks that it enters are worth checking too.
    fn segment_ends(&mut self, intervals: &LiveIntervals, owned: Owned<'_>, index: usize, def: Option<Slot>) -> bool {
        let (func, Segment { start, end, .. }) = (self.func, owned.range.segments[index]);
        if def.is_none() {
            self.in_function("Live segment valno is marked unused");
        }
        if start != intervals.slots.start(start.block()) && Some(start) != def {
            self.in_block(start.block(), "Live segment must begin at MBB entry or valno def");
        }
        let last_block = end.prev_slot().block();
        if end == intervals.slots.end(last_block) {
            return true;
        }
        // A unit may be live into a block and never read.
        if matches!(owned.owner, Owner::Unit(_)) && Some(start) == def && start.is_base() && end == start.dead() {
            return false;
        }
        let Some(inst) = end.prev_slot().inst() else {
            self.in_block(last_block, "Live segment doesn't end at a valid instruction");
            return false;
        };
        let is_redefined = owned.range.segments.get(index + 1).is_some_and(|next| next.start == end);
        let rules = [
            (end.is_base(), "Live segment ends at B slot of an instruction"),
            (end.is_dead() && !start.same_inst(end), "Live segment ending at dead slot spans instructions"),
            (
                end.is_early() && self.has(Properties::TIES_REWRITTEN) && !is_redefined,
                "Live segment ending at early clobber slot must be redefined by an EC def in the same instruction",
            ),
        ];
        for (_, message) in rules.into_iter().filter(|rule| rule.0) {
            self.in_block(last_block, message).shown_by(Some(inst));
        }
        let Owner::Virtual(reg, lanes) = owned.owner else { return true };
        let mut operands =
            func.bundle_operands(inst).map(|(_, operand)| operand).filter(|operand| operand.as_reg() == Some(reg));
        if end.is_dead() {
            if lanes.is_none() && !operands.any(|operand| operand.is_dead()) {
                self.at_inst(inst, "Instruction ending live segment on dead slot has no dead flag");
            }
            return true;
        }
        let can_end_it = operands.any(|operand| {
            // A def of one part reads the others.
            let named = func.facts.lanes(operand.sub());
            let read = if operand.is_def() { !named } else { named };
            (operand.reads() && (lanes.is_none() || read.overlaps(lanes)))
                || (lanes.is_none() && operand.is_def() && operand.sub().is_some() && tracks_lanes(func, reg))
        });
        self.report_first(inst, [(!can_end_it, "Instruction ending live segment doesn't read the register")]);
        true
    }

    /// What is live into a block is live out of each predecessor, with the same value unless it is merged there.
    fn segment_entries(&mut self, intervals: &LiveIntervals, owned: Owned<'_>, segment: &Segment, def: Slot) {
        let (func, slots, last) = (self.func, &intervals.slots, segment.end.prev_slot().block());
        let blocks = std::iter::successors(Some(segment.start.block()), |&block| {
            func.next_block(block).filter(|_| block != last)
        });
        let starts_inside = segment.start == def && !def.is_base();
        for block in blocks.skip(usize::from(starts_inside)).filter(|&block| !func[block].is_landing_pad) {
            let (start, value) = (slots.start(block), segment.value);
            let entered = format_args!("live into {}@{start}", func.show_block(block));
            for &pred in func[block].preds() {
                let end = slots.end(pred);
                match owned.range.value_before(end) {
                    None if (def == start && owned.lanes().any())
                        || self.is_undefined_at_end(intervals, owned, pred) => {}
                    None => {
                        owned
                            .describe(func, self.in_block(pred, "Register not marked live out of predecessor"))
                            .field("ValNo", show_value(value, def))
                            .line(format_args!(" {entered}, not live before {end}"));
                    }
                    Some(other) if other != value && def != start => {
                        owned.describe(func, self.in_block(pred, "Different value live out of predecessor")).line(
                            format_args!(
                                "Valno #{} live out of {}@{end}\nValno #{} {entered}",
                                other.0,
                                func.show_block(pred),
                                value.0
                            ),
                        );
                    }
                    Some(_) => {}
                }
            }
        }
    }

    /// Whether every path from the entry to the end of `block` has a def that leaves the range's lanes undefined.
    fn is_undefined_at_end(&self, intervals: &LiveIntervals, owned: Owned<'_>, block: Block) -> bool {
        let undefs = match owned.owner {
            Owner::Virtual(reg, lanes) if lanes.any() => intervals[reg].undefs(self.func, &intervals.slots, lanes),
            _ => Vec::new(),
        };
        let (mut settled, mut pending): (FxHashSet<Block>, _) =
            (undefs.iter().map(|slot| slot.block()).collect(), vec![block]);
        while let Some(block) = pending.pop() {
            if settled.insert(block) {
                if block == self.func.entry() {
                    return false;
                }
                pending.extend(self.func[block].preds());
            }
        }
        true
    }
}
