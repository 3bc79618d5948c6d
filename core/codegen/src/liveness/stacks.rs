//! When each spill slot holds a value.

use std::collections::BTreeMap;

use mir::{FrameIndex, RegClass};

use super::{LiveRange, Segment, Value};

#[derive(Default)]
pub struct LiveStacks {
    /// The segments all have the same value, which has no definition.
    ranges: BTreeMap<FrameIndex, LiveRange>,
    classes: BTreeMap<FrameIndex, RegClass>,
}

impl LiveStacks {
    pub fn slots(&self) -> impl Iterator<Item = FrameIndex> {
        self.ranges.keys().copied()
    }

    pub fn range(&self, slot: FrameIndex) -> Option<&LiveRange> {
        self.ranges.get(&slot)
    }

    /// Makes `slot` live wherever `range` is, or only one value of it.
    pub fn occupy(&mut self, slot: FrameIndex, range: &LiveRange, only: Option<Value>) {
        let segments = range.segments.iter().filter(|segment| only.is_none_or(|value| segment.value == value));
        self.ranges.entry(slot).or_default().add_all(segments.map(|it| Segment::new(it.start, it.end, Value(0))));
    }

    /// The class of the register that the slot was made for.
    pub fn class(&self, slot: FrameIndex) -> Option<RegClass> {
        self.classes.get(&slot).copied()
    }

    pub(crate) fn note_class(&mut self, slot: FrameIndex, class: RegClass) {
        self.classes.entry(slot).or_insert(class);
    }
}
