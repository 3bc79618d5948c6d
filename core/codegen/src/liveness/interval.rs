//! The liveness of one virtual register: a main range, and finer ones for sets of its lanes.

use std::fmt;
use std::ops::{Deref, DerefMut};

use mir::{Block, Function, LaneMask, Reg, RegClass, SubReg};

use super::{LiveRange, Slot, SlotIndexes, Value};

/// Whether the parts of registers of this class get ranges of their own.
pub(crate) fn tracks_lanes_of_class(func: &Function, class: RegClass) -> bool {
    func.facts.has_disjoint_sub_regs(class) && func.options.get(crate::liveness::TRACK_LANES)
}

pub(crate) fn tracks_lanes(func: &Function, reg: Reg) -> bool {
    func[reg].class.is_some_and(|class| tracks_lanes_of_class(func, class))
}

#[derive(Clone, Debug)]
pub struct SubRange {
    pub lanes: LaneMask,
    pub range: LiveRange,
}

/// Dereferences to its main range, which covers all the others.
#[derive(Clone, Debug, Default)]
pub struct Interval {
    pub reg: Reg,
    pub main: LiveRange,
    /// With disjoint lanes, the newest first. Empty while the register is only handled whole.
    pub subs: Vec<SubRange>,
    /// The cost of spilling it; infinite if it must not be spilled.
    pub weight: f32,
}

macro_rules! derefs_to_range {
    ($type:ty, $field:ident) => {
        impl Deref for $type {
            type Target = LiveRange;
            fn deref(&self) -> &LiveRange {
                &self.$field
            }
        }

        impl DerefMut for $type {
            fn deref_mut(&mut self) -> &mut LiveRange {
                &mut self.$field
            }
        }
    };
}
derefs_to_range!(SubRange, range);
derefs_to_range!(Interval, main);

impl Interval {
    pub fn new(reg: Reg) -> Interval {
        Interval { reg, ..Interval::default() }
    }

    pub fn has_subs(&self) -> bool {
        !self.subs.is_empty()
    }

    pub(crate) fn is_spillable(&self) -> bool {
        self.weight != f32::INFINITY
    }

    /// The main range, then the others.
    pub fn ranges_mut(&mut self) -> impl Iterator<Item = &mut LiveRange> {
        std::iter::once(&mut self.main).chain(self.subs.iter_mut().map(|sub| &mut sub.range))
    }

    pub(crate) fn subs_in(&self, lanes: LaneMask) -> impl Iterator<Item = &SubRange> + Clone {
        self.subs.iter().filter(move |sub| sub.lanes.overlaps(lanes))
    }

    /// The lanes that are live at `slot`; all or none if there are no sub-ranges.
    pub fn lanes_at(&self, slot: Slot) -> LaneMask {
        if !self.has_subs() && self.is_live_at(slot) {
            return LaneMask::ALL;
        }
        self.subs.iter().filter(|sub| sub.is_live_at(slot)).fold(LaneMask::NONE, |all, sub| all | sub.lanes)
    }

    pub fn add_sub(&mut self, lanes: LaneMask, range: LiveRange) -> &mut SubRange {
        self.subs.insert(0, SubRange { lanes, range });
        &mut self.subs[0]
    }

    /// Adds a sub-range that is a copy of the main range.
    pub(crate) fn add_sub_from_main(&mut self, lanes: LaneMask) {
        self.add_sub(lanes, self.main.clone());
    }

    pub(crate) fn remove_empty_subs(&mut self) {
        self.subs.retain(|sub| !sub.is_empty());
    }

    /// Splits and adds sub-ranges until some cover exactly `lanes`, and calls `visit` on each of those. `within` is the
    /// part of the register that its operands will become, if the lanes have been moved there already.
    pub fn refine(&mut self, func: &Function, lanes: LaneMask, within: SubReg, mut visit: impl FnMut(&mut SubRange)) {
        let (mut left, mut new) = (lanes, Vec::new());
        for sub in self.subs.iter_mut().filter(|sub| sub.lanes.overlaps(lanes)) {
            left &= !sub.lanes;
            if lanes.covers(sub.lanes) {
                visit(sub);
                continue;
            }
            let mut inside = SubRange { lanes: sub.lanes & lanes, range: sub.range.clone() };
            sub.lanes &= !lanes;
            inside.drop_foreign_values(func, self.reg, within);
            sub.drop_foreign_values(func, self.reg, within);
            visit(&mut inside);
            new.push(inside);
        }
        if left.any() {
            let mut rest = SubRange { lanes: left, range: LiveRange::default() };
            visit(&mut rest);
            new.push(rest);
        }
        self.subs.splice(..0, new.into_iter().rev());
    }

    /// The slots at which an `undef` definition of other lanes leaves some of `lanes` without a value.
    pub fn undefs(&self, func: &Function, slots: &SlotIndexes, lanes: LaneMask) -> Vec<Slot> {
        let lanes = lanes & func.lanes_of(self.reg);
        let partial =
            func.defs(self.reg).filter(|&at| func[at].is_undef() && !func.facts.lanes(func[at].sub()).covers(lanes));
        partial.map(|at| slots.of(func, at.inst).def(func[at].is_early_clobber())).collect()
    }

    /// Removes the value that the instruction at `def` defines, from every range.
    pub fn remove_def_at(&mut self, def: Slot) {
        if let Some(value) = self.value_at(def) {
            self.remove_value(value);
        }
        for sub in &mut self.subs {
            if let Some(value) = sub.value_at(def).filter(|&value| sub.def(value).is_some_and(|at| at.same_inst(def))) {
                sub.remove_value(value);
            }
        }
        self.remove_empty_subs();
    }

    /// The block that holds the whole interval, if it is neither live into nor out of it.
    pub fn only_block(&self) -> Option<Block> {
        let (begin, end) = (self.begin()?, self.end()?);
        (!begin.is_base() && !end.is_base() && begin.block() == end.block()).then(|| begin.block())
    }

    /// Whether `value` may flow into a value made where blocks meet.
    pub(crate) fn feeds_phi(&self, func: &Function, slots: &SlotIndexes, value: Value) -> bool {
        self.values().filter(|(_, def)| def.is_base()).any(|(_, def)| {
            let preds = func[def.block()].preds();
            preds.len() > 100 || preds.iter().any(|&pred| self.value_before(slots.end(pred)) == Some(value))
        })
    }
}

impl SubRange {
    /// Removes the values whose instruction writes none of this range's lanes.
    fn drop_foreign_values(&mut self, func: &Function, reg: Reg, within: SubReg) {
        let writes_lanes = |inst| {
            let mut defs = func.bundle_operands(inst).filter(|(_, operand)| operand.is_def() && operand.reg() == reg);
            defs.any(|(_, def)| func.facts.compose_lanes(within, func.facts.lanes(def.sub())).overlaps(self.lanes))
        };
        let is_foreign = |(_, def): &(Value, Slot)| !def.is_base() && !def.inst().is_some_and(writes_lanes);
        for (value, _) in self.values().filter(is_foreign).collect::<Vec<_>>() {
            self.remove_value(value);
        }
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {}", self.reg, self.main)?;
        self.subs.iter().try_for_each(|sub| write!(f, "  L{} {}", sub.lanes, sub.range))
    }
}
