//! A live range: sorted stretches of slots, each with the value that the register holds there.

use std::fmt;
use std::ops::Range;

use mir::Arrange;
use smallvec::SmallVec;

use super::Slot;

/// One definition within a [`LiveRange`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub u32);

impl Value {
    /// What a use reads when no definition reaches it. Queries treat it as no value, but it takes up room.
    pub(crate) const MISSING: Value = Value(u32::MAX);

    pub fn index(self) -> usize {
        self.0 as usize
    }

    fn known(self) -> Option<Value> {
        (self != Value::MISSING).then_some(self)
    }
}

/// From `start` up to, and without, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    pub start: Slot,
    pub end: Slot,
    pub value: Value,
}

impl Segment {
    pub fn new(start: Slot, end: Slot, value: Value) -> Segment {
        Segment { start, end, value }
    }

    pub fn contains(&self, slot: Slot) -> bool {
        self.start <= slot && slot < self.end
    }

    /// Whether `next`, which starts no earlier, and this segment make one.
    fn runs_into(&self, next: &Segment) -> bool {
        self.end > next.start || (self.end == next.start && self.value == next.value)
    }
}

/// What one instruction does to a range.
#[derive(Clone, Copy, Debug, Default)]
pub struct Query {
    /// The value that is live before the instruction.
    pub value_in: Option<Value>,
    /// The value that is live after it, or that it defines in vain.
    pub value_out_or_dead: Option<Value>,
    /// The end of the last segment that touches the instruction.
    pub end: Option<Slot>,
    /// Whether `value_in` ends here.
    pub is_kill: bool,
}

impl Query {
    pub fn is_dead_def(&self) -> bool {
        self.end.is_some_and(Slot::is_dead)
    }

    pub fn value_out(&self) -> Option<Value> {
        self.value_out_or_dead.filter(|_| !self.is_dead_def())
    }

    pub(crate) fn value_defined(&self) -> Option<Value> {
        self.value_out_or_dead.filter(|_| self.value_in != self.value_out_or_dead)
    }
}

/// What a search backwards within one block found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Value(Value),
    /// A point where the lanes become undefined.
    Undefined,
    Nothing,
}

#[derive(Clone, Debug, Default)]
pub struct LiveRange {
    /// Sorted, and not overlapping.
    pub segments: Vec<Segment>,
    /// Where each value is defined; `None` once it is no longer used. One defined at a block's start merges others.
    pub defs: SmallVec<[Option<Slot>; 2]>,
}

impl LiveRange {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.segments.is_empty()
    }

    pub fn clear(&mut self) {
        self.segments.clear();
        self.defs.clear();
    }

    pub fn begin(&self) -> Option<Slot> {
        self.segments.first().map(|segment| segment.start)
    }

    pub fn end(&self) -> Option<Slot> {
        self.segments.last().map(|segment| segment.end)
    }

    /// The summed length of the segments.
    pub fn size(&self) -> u32 {
        self.segments.iter().map(|segment| segment.start.distance_to(segment.end) as u32).fold(0, u32::wrapping_add)
    }

    /// The values in use, with their definitions.
    pub fn values(&self) -> impl Iterator<Item = (Value, Slot)> + Clone {
        self.defs.iter().zip(0..).filter_map(|(&def, number)| Some((Value(number), def?)))
    }

    pub fn def(&self, value: Value) -> Option<Slot> {
        *self.defs.get(value.index())?
    }

    /// Whether `value` is made where blocks meet, and not by an instruction.
    pub fn is_phi(&self, value: Value) -> bool {
        self.def(value).is_some_and(Slot::is_base)
    }

    pub(crate) fn new_value(&mut self, def: Slot) -> Value {
        self.defs.push(Some(def));
        Value(self.defs.len() as u32 - 1)
    }

    /// `None` marks the value as unused, keeping its number.
    pub(crate) fn set_def(&mut self, value: Value, def: impl Into<Option<Slot>>) {
        if let Some(stored) = self.defs.get_mut(value.index()) {
            *stored = def.into();
        }
    }

    /// The position of the first segment that ends after `slot`.
    #[inline]
    pub fn find(&self, slot: Slot) -> usize {
        let number = slot.number();
        self.segments.partition_point(|segment| segment.end.number() <= number)
    }

    /// The number of segments that start at or before `slot`.
    pub fn started_by(&self, slot: Slot) -> usize {
        let number = slot.number();
        self.segments.partition_point(|segment| segment.start.number() <= number)
    }

    pub(crate) fn position_at(&self, slot: Slot) -> Option<usize> {
        Some(self.find(slot)).filter(|&at| self.segments.get(at).is_some_and(|segment| segment.start <= slot))
    }

    pub fn segment_at(&self, slot: Slot) -> Option<Segment> {
        self.position_at(slot).map(|at| self.segments[at])
    }

    pub fn is_live_at(&self, slot: Slot) -> bool {
        self.position_at(slot).is_some()
    }

    pub fn value_at(&self, slot: Slot) -> Option<Value> {
        self.segment_at(slot)?.value.known()
    }

    /// The value that is live up to `slot`, such as the end of a block.
    pub fn value_before(&self, slot: Slot) -> Option<Value> {
        self.value_at(slot.prev_slot())
    }

    pub fn query(&self, slot: Slot) -> Query {
        let (base, mut query) = (slot.base(), Query::default());
        if self.segments.first().is_none_or(|first| slot.precedes(first.start)) {
            return query;
        }
        let mut rest = self.segments[self.find(base)..].iter();
        let mut next = rest.next();
        if let Some(entering) = next.filter(|segment| segment.start <= base) {
            query.value_in = entering.value.known().filter(|&value| self.def(value) != Some(base));
            (query.end, query.is_kill) = (Some(entering.end), entering.end.same_inst(slot));
            next = if query.is_kill { rest.next() } else { next };
        }
        if let Some(leaving) = next.filter(|segment| !slot.precedes(segment.start)) {
            (query.value_out_or_dead, query.end) = (leaving.value.known(), Some(leaving.end));
        }
        query
    }

    pub fn overlaps(&self, other: &LiveRange) -> bool {
        self.overlaps_unless(other, |_| false)
    }

    /// Whether the two overlap anywhere but from a slot that `is_excused`.
    pub(crate) fn overlaps_unless(&self, other: &LiveRange, is_excused: impl Fn(Slot) -> bool) -> bool {
        let (short, long) = if self.segments.len() <= other.segments.len() { (self, other) } else { (other, self) };
        let mut rest = &long.segments[..];
        short.segments.iter().any(|segment| {
            rest = &rest[rest.partition_point(|other| other.end <= segment.start)..];
            let mut overlapping = rest.iter().take_while(|other| other.start < segment.end);
            overlapping.any(|other| !is_excused(other.start.max(segment.start)))
        })
    }

    pub(crate) fn overlaps_span(&self, start: Slot, end: Slot) -> bool {
        self.segments.get(self.find(start)).is_some_and(|segment| segment.start < end)
    }

    /// Whether this range is live wherever `other` is.
    pub fn covers(&self, other: &LiveRange) -> bool {
        let mut rest = &self.segments[..];
        other.segments.iter().all(|wanted| {
            let mut reached = wanted.start;
            while let [segment, later @ ..] = rest
                && segment.start <= reached
            {
                if segment.end >= wanted.end {
                    return true;
                }
                reached = reached.max(segment.end);
                rest = later;
            }
            reached >= wanted.end
        })
    }

    /// Whether no segment spans an instruction other than the two at its ends.
    pub(crate) fn is_zero_length(&self) -> bool {
        self.segments.iter().all(|segment| segment.start.next_inst().base() >= segment.end.base())
    }

    /// Whether the range lies strictly within the instructions from `start` to `end`.
    pub fn is_within(&self, start: Slot, end: Slot) -> bool {
        self.begin() > Some(start.base()) && self.end() < Some(end.dead())
    }

    /// Adds a value that nothing reads yet, unless that instruction defines one already.
    pub fn add_dead_def(&mut self, def: Slot) -> Value {
        let at = self.find(def);
        if let Some(segment) = self.segments.get_mut(at).filter(|segment| segment.start.same_inst(def)) {
            let value = segment.value;
            if def < segment.start {
                segment.start = def;
                self.set_def(value, def);
            }
            return value;
        }
        let value = self.new_value(def);
        self.segments.insert(at, Segment::new(def, def.dead(), value));
        value
    }

    /// Adds a segment, merged with the neighbours of the same value that it touches. Returns its position.
    pub fn add(&mut self, new: Segment) -> usize {
        let at = self.started_by(new.start);
        let joins =
            |segment: &Segment| segment.value == new.value && segment.start <= new.end && new.start <= segment.end;
        let at = match at.checked_sub(1).filter(|&prev| joins(&self.segments[prev])) {
            Some(prev) => prev,
            None if self.segments.get(at).is_some_and(joins) => {
                self.segments[at].start = new.start;
                at
            }
            None => {
                self.segments.insert(at, new);
                return at;
            }
        };
        self.stretch(at, new.end);
        at
    }

    /// Moves the end of a segment on to `end`, swallowing what lies in between.
    fn stretch(&mut self, at: usize, end: Slot) {
        let mut grown = Segment { end: end.max(self.segments[at].end), ..self.segments[at] };
        let mut next = at + 1 + self.segments[at + 1..].iter().take_while(|segment| segment.end <= end).count();
        if let Some(after) =
            self.segments.get(next).filter(|after| after.start <= grown.end && after.value == grown.value)
        {
            (grown.end, next) = (after.end, next + 1);
        }
        self.segments[at] = grown;
        if at + 1 < next {
            self.segments.drain(at + 1..next);
        }
    }

    /// Adds many segments, in any order.
    pub(crate) fn add_all(&mut self, new: impl IntoIterator<Item = Segment>) {
        let old = self.segments.len();
        for next in new {
            // Those of successive blocks mostly make one.
            match self.segments[old..].last_mut() {
                Some(last) if last.end == next.start && last.value == next.value => last.end = next.end,
                _ => self.segments.push(next),
            }
        }
        let (known, added) = self.segments.split_at(old);
        let Some(first) = added.iter().map(|segment| segment.start.number()).min() else { return };
        let last = added.iter().fold(first, |last, segment| last.max(segment.end.number()));
        let from = known.partition_point(|segment| segment.end.number() < first);
        let to = known.partition_point(|segment| segment.start.number() <= last).max(from);
        let count = added.len();
        self.segments[to..].rotate_right(count);
        self.segments[from..to + count].arrange_by_number(|segment| segment.start.number());
        self.fuse(from..to + count);
        // A range through many blocks fuses into few segments.
        if self.segments.capacity() > 4 * self.segments.len() + 8 {
            self.segments.shrink_to_fit();
        }
    }

    /// Makes one of each run of these segments that overlap, or that touch and have one value.
    fn fuse(&mut self, places: Range<usize>) {
        let mut kept = places.start;
        for place in places.clone().skip(1) {
            let next = self.segments[place];
            let last = &mut self.segments[kept];
            if last.runs_into(&next) {
                last.end = last.end.max(next.end);
            } else {
                kept += 1;
                if kept < place {
                    self.segments[kept] = next;
                }
            }
        }
        if kept + 1 < places.end {
            self.segments.drain(kept + 1..places.end);
        }
    }

    /// Makes the last value before `slot` live up to it, if that value is live after `block_start` and none of
    /// `undefs` lies in between.
    pub fn reach(&mut self, block_start: Slot, slot: Slot, undefs: &[Slot]) -> Reach {
        if self.is_empty() {
            return Reach::Nothing;
        }
        let before = slot.prev_slot();
        let last = self.started_by(before).checked_sub(1).filter(|&at| self.segments[at].end > block_start);
        let from = last.map_or(block_start, |at| self.segments[at].end);
        if undefs.iter().any(|undef| (from..before).contains(undef)) {
            return Reach::Undefined;
        }
        let Some(at) = last else { return Reach::Nothing };
        if from < slot {
            self.stretch(at, slot);
        }
        self.segments[at].value.known().map_or(Reach::Nothing, Reach::Value)
    }

    /// [`reach`](Self::reach) with nothing undefined.
    pub(crate) fn extend_in_block(&mut self, block_start: Slot, slot: Slot) -> Option<Value> {
        if let Reach::Value(value) = self.reach(block_start, slot, &[]) { Some(value) } else { None }
    }

    /// Removes a stretch that lies within one segment. Its value stays, even with no segment left.
    pub fn remove(&mut self, start: Slot, end: Slot) {
        let at = self.find(start);
        let Some(&old) = self.segments.get(at).filter(|old| old.start < end) else { return };
        let pieces = [Segment { end: start, ..old }, Segment { start: end, ..old }];
        self.segments.splice(at..=at, pieces.into_iter().filter(|piece| piece.start < piece.end));
    }

    /// Removes the segment at this position, and its value if no other has it.
    pub(crate) fn remove_segment(&mut self, at: usize) {
        let value = self.segments.remove(at).value;
        if self.segments.iter().all(|segment| segment.value != value) {
            self.retire(value);
        }
    }

    /// Removes a value with all its segments.
    pub(crate) fn remove_value(&mut self, value: Value) {
        if !self.is_empty() {
            self.segments.retain(|segment| segment.value != value);
            self.retire(value);
        }
    }

    /// The numbers of unused values at the end are given out again.
    fn retire(&mut self, value: Value) {
        self.set_def(value, None);
        if Some(value.index()) == self.defs.len().checked_sub(1) {
            while self.defs.last() == Some(&None) {
                self.defs.pop();
            }
        }
    }

    /// Makes two values one, defined where `into` is. It takes the lower number, which is returned.
    pub fn merge_values(&mut self, from: Value, into: Value) -> Value {
        let (kept, gone) = (from.min(into), from.max(into));
        if kept != gone {
            self.set_def(kept, self.def(into));
            self.segments.iter_mut().filter(|segment| segment.value == gone).for_each(|segment| segment.value = kept);
            self.fuse(0..self.segments.len());
            self.retire(gone);
        }
        kept
    }

    /// Numbers the values in the order of their first segments, dropping those that have none.
    pub(crate) fn renumber_values(&mut self) {
        let old = std::mem::take(&mut self.defs);
        let mut numbers = vec![None; old.len()];
        for segment in &mut self.segments {
            let Some(number) = numbers.get_mut(segment.value.index()) else { continue };
            segment.value = *number.get_or_insert_with(|| {
                self.defs.push(old[segment.value.index()]);
                Value(self.defs.len() as u32 - 1)
            });
        }
    }

    /// Takes in `other`. The values of both are renamed through their tables, and `defs` defines the new ones.
    pub fn join(&mut self, own: &[Value], other: &LiveRange, others: &[Value], defs: SmallVec<[Option<Slot>; 2]>) {
        let rename = |table: &[Value], segment: &Segment| Segment {
            value: table.get(segment.value.index()).copied().unwrap_or(Value::MISSING),
            ..*segment
        };
        self.segments.iter_mut().for_each(|segment| *segment = rename(own, segment));
        self.fuse(0..self.segments.len());
        self.add_all(other.segments.iter().map(|segment| rename(others, segment)));
        self.defs = defs;
    }
}

/// As llc prints it: `[16r,48r:0) 0@16r`.
impl fmt::Display for LiveRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            f.write_str("EMPTY")?;
        }
        for segment in &self.segments {
            write!(f, "[{},{}:{})", segment.start, segment.end, segment.value.0)?;
        }
        self.defs.iter().enumerate().try_for_each(|(number, def)| match def {
            Some(def) => write!(f, " {number}@{def}{}", if def.is_base() { "-phi" } else { "" }),
            None => write!(f, " {number}@x"),
        })
    }
}
