//! The two ranges, and what can be told of one value without judging any other.

use mir::{Function, Inst, LaneMask, RegPart};

use crate::liveness::{CopyPair, LiveIntervals, LiveRange, Slot, Value};

/// The two sides are numbered: the register that stays, then the one that goes.
pub const KEPT: usize = 0;
pub const GONE: usize = 1;

pub struct Ranges<'a> {
    pub func: &'a Function,
    pub live: &'a LiveIntervals,
    pub pair: &'a CopyPair,
    pub sides: [&'a LiveRange; 2],
    /// The lanes, when these are sub-ranges of registers whose main ranges are known to fit.
    pub lanes: Option<LaneMask>,
    pub tracks_lanes: bool,
}

/// A value of either side.
#[derive(Clone, Copy)]
pub struct Id {
    pub side: usize,
    pub value: Value,
}

/// What the other side has where a value is defined.
#[derive(Clone, Copy)]
pub enum Meeting {
    Nothing,
    /// A value from earlier. It `has_ended` if its last reader is done before the definition.
    Live {
        other: Id,
        has_ended: bool,
    },
    /// A value that the same instruction defines, or that merges at the top of the same block.
    Alongside {
        other: Id,
        is_earlier: bool,
    },
    /// The same, where this one is written while the other side's old value is still to be read.
    EarlyClobber,
}

#[derive(Clone, Copy)]
pub struct Definition {
    pub id: Id,
    /// `None` for a value that is no longer used.
    pub slot: Option<Slot>,
    /// `None` also for a merge at the top of a block.
    pub inst: Option<Inst>,
    pub is_placeholder: bool,
    /// In the joined register. Within a sub-range all lanes count as one.
    pub written: LaneMask,
    /// Those of them that get something meaningful.
    pub filled: LaneMask,
    /// The value whose other lanes a partial definition keeps.
    pub keeps: Option<Id>,
    pub meeting: Meeting,
}

impl Ranges<'_> {
    pub fn range(&self, id: Id) -> &LiveRange {
        self.sides[id.side]
    }

    pub fn part(&self, id: Id) -> RegPart {
        [self.pair.kept, self.pair.gone][id.side]
    }

    pub fn def(&self, id: Id) -> Option<Slot> {
        self.range(id).def(id.value)
    }

    #[inline]
    pub fn definition(&self, id: Id) -> Definition {
        let (func, facts, part, slot) = (self.func, self.func.facts, self.part(id), self.def(id));
        let inst = slot.filter(|slot| !slot.is_base()).and_then(Slot::inst);
        let is_placeholder = inst.is_some_and(|inst| func[inst].is_implicit_def());
        let (written, keeps) = match slot.zip(inst) {
            _ if self.lanes.is_some() => (LaneMask(1), None),
            None => (facts.lanes(part.sub), None),
            Some((slot, inst)) => {
                let mut results = func[inst].defs().filter(|operand| operand.reg() == part.reg);
                let lanes = results.clone().map(|result| facts.lanes(facts.compose(part.sub, result.sub())));
                let written = lanes.fold(LaneMask::NONE, |all, lanes| all | lanes);
                let old = if results.any(|result| result.reads()) { self.range(id).query(slot).value_in } else { None };
                (written, old.map(|value| Id { value, ..id }))
            }
        };
        let filled = if is_placeholder && self.lanes.is_some() { LaneMask::NONE } else { written };
        let meeting = slot.map_or(Meeting::Nothing, |slot| self.meeting(1 - id.side, slot));
        Definition { id, slot, inst, is_placeholder, written, filled, keeps, meeting }
    }

    fn meeting(&self, side: usize, slot: Slot) -> Meeting {
        let there = self.sides[side].query(slot);
        match (there.value_in, there.value_defined()) {
            (None, None) => Meeting::Nothing,
            (Some(value), None) => {
                Meeting::Live { other: Id { side, value }, has_ended: there.is_kill && there.end <= Some(slot) }
            }
            (Some(_), Some(value)) if Some(slot) < self.sides[side].def(value) => Meeting::EarlyClobber,
            (_, Some(value)) => {
                Meeting::Alongside { other: Id { side, value }, is_earlier: self.sides[side].def(value) < Some(slot) }
            }
        }
    }
}
