//! What becomes of each value, and the values of the joined range.

use std::ops::{Index, IndexMut};

use mir::LaneMask;

use super::ranges::{Definition, GONE, Id, KEPT, Meeting, Ranges};
use crate::liveness::{LiveRange, Value};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fate {
    /// It does not meet the other range.
    #[default]
    Stays,
    /// It is the other range's value, and its instruction goes.
    Erased,
    /// It is defined together with the other range's value.
    Merged,
    /// It takes over from the other range's value.
    Replaces,
}

#[derive(Clone, Copy, Default)]
pub struct Verdict {
    pub fate: Fate,
    /// The other range's value at its definition.
    pub other: Option<Value>,
    /// Whether it comes from an `IMPLICIT_DEF` that is not needed once another value takes over.
    pub is_placeholder: bool,
    /// Whether another value takes over from it somewhere.
    pub is_cut: bool,
    /// Whether it equals `other` because both are copies of one value.
    pub is_twin: bool,
    /// Its number in the joined range.
    pub(super) joined: Option<Value>,
    pub(super) written: LaneMask,
    /// The lanes that hold something meaningful after its definition.
    pub(super) filled: LaneMask,
    pub(super) is_partial: bool,
}

impl Verdict {
    pub(crate) fn is_spare_placeholder(&self) -> bool {
        self.fate == Fate::Stays && self.is_placeholder && self.is_cut
    }
}

pub struct Plan {
    pub verdicts: [Vec<Verdict>; 2],
    /// What is behind each value of the joined range.
    joined: Vec<Id>,
}

impl Index<Id> for Plan {
    type Output = Verdict;
    fn index(&self, id: Id) -> &Verdict {
        &self.verdicts[id.side][id.value.index()]
    }
}

impl IndexMut<Id> for Plan {
    fn index_mut(&mut self, id: Id) -> &mut Verdict {
        &mut self.verdicts[id.side][id.value.index()]
    }
}

/// Making it.
impl Plan {
    pub(super) fn new(ranges: &Ranges) -> Plan {
        let joined = Vec::with_capacity(ranges.sides[KEPT].defs.len() + ranges.sides[GONE].defs.len());
        Plan { verdicts: ranges.sides.map(|range| vec![Verdict::default(); range.defs.len()]), joined }
    }

    pub(super) fn enter(&mut self, def: &Definition) {
        let &Definition { id, is_placeholder, written, filled, keeps, .. } = def;
        self[id] = Verdict { is_placeholder, written, filled, is_partial: keeps.is_some(), ..Verdict::default() };
    }

    pub(super) fn settle(&mut self, def: &Definition, fate: Fate) {
        let other = match def.meeting {
            Meeting::Live { other, .. } | Meeting::Alongside { other, .. } => Some(other),
            Meeting::Nothing | Meeting::EarlyClobber => None,
        };
        let joined = if let (Fate::Erased | Fate::Merged, Some(other)) = (fate, other) {
            self[other].joined
        } else {
            self.joined.push(def.id);
            Some(Value(self.joined.len() as u32 - 1))
        };
        if let (Fate::Replaces, Some(other)) = (fate, other) {
            self[other].is_cut = true;
        }
        self[def.id] = Verdict { fate, joined, other: other.map(|other| other.value), ..self[def.id] };
    }
}

/// Carrying it out.
impl Plan {
    pub(crate) fn of_side(&self, side: usize) -> impl Iterator<Item = (Value, Verdict)> {
        (0..).map(Value).zip(self.verdicts[side].iter().copied())
    }

    /// Whether a value, or the one that it is a copy of, is taken over from somewhere.
    pub(crate) fn is_cut(&mut self, side: usize, value: Value) -> bool {
        let (mut id, mut copies) = (Id { side, value }, Vec::new());
        while let Verdict { fate: Fate::Erased | Fate::Merged, is_cut: false, other: Some(value), .. } = self[id] {
            copies.push(id);
            id = Id { side: 1 - id.side, value };
        }
        let is_cut = self[id].is_cut;
        copies.into_iter().for_each(|copy| self[copy].is_cut = is_cut);
        is_cut
    }

    pub fn join(&self, kept: &mut LiveRange, gone: &LiveRange) {
        let defs = self.joined.iter().map(|&Id { side, value }| [&*kept, gone][side].def(value)).collect();
        let [own, others] = [KEPT, GONE]
            .map(|side| Vec::from_iter(self.of_side(side).map(|(_, it)| it.joined.unwrap_or(Value::MISSING))));
        kept.join(&own, gone, &others, defs);
    }
}
