//! For each gap between two uses of a range within one block, the weight of the heaviest range that holds a register in it.

use mir::{Reg, RegUnit};
use smallvec::SmallVec;

use super::{Greedy, Uses};
use crate::liveness::Slot;

/// Tuples overlap, so what holds each unit is worked out once for a search. The units must have their ranges.
pub struct GapWeights {
    reg: Reg,
    start: Slot,
    end: Slot,
    /// The number of the use that closes each gap.
    ends: Vec<u32>,
    /// A weight for each gap, for one unit after another.
    rows: Vec<f32>,
    row_of_unit: Vec<Row>,
    call_gaps: Vec<usize>,
    /// The weights for the last register, what they were made of, and room for the next.
    gaps: Vec<f32>,
    sources: Option<Sources>,
    next: Vec<f32>,
}

#[derive(PartialEq)]
struct Sources {
    places: SmallVec<[u32; 8]>,
    is_clobbered: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Row {
    Unknown,
    Clear,
    At(u32),
}

#[inline]
pub fn heavier(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

impl GapWeights {
    pub(super) fn new(greedy: &Greedy, uses: &Uses) -> GapWeights {
        let used = uses.blocks[0];
        GapWeights {
            reg: uses.reg,
            start: if used.is_live_in { used.first.base() } else { used.first },
            end: if used.is_live_out { used.last.dead() } else { used.last },
            ends: uses.slots[1..].iter().map(|slot| slot.base().number()).collect(),
            rows: Vec::new(),
            row_of_unit: vec![Row::Unknown; greedy.func.facts.num_units()],
            call_gaps: greedy.gaps_with_calls(uses),
            gaps: Vec::new(),
            sources: None,
            next: Vec::new(),
        }
    }

    /// The weights for `phys`, unless they are those of the register before.
    pub(super) fn if_new(&mut self, greedy: &mut Greedy, phys: Reg) -> Option<&[f32]> {
        let (mut places, mut last) = (SmallVec::new(), Row::Clear);
        for unit in greedy.func.facts.units(phys) {
            if self.row_of_unit[unit.index()] == last {
                continue;
            }
            last = self.row(greedy, unit);
            if let Row::At(place) = last
                && places.last() != Some(&place)
            {
                places.push(place);
            }
        }
        let is_clobbered =
            greedy.ledger.matrix.masks_crossed(&greedy.live, self.reg).iter().any(|it| it.clobbers(phys));
        let sources = Sources { places, is_clobbered };
        if self.sources.as_ref() == Some(&sources) {
            return None;
        }
        self.next.clear();
        self.next.resize(self.ends.len(), 0.0);
        for &place in &sources.places {
            for (gap, &weight) in self.next.iter_mut().zip(&self.rows[place as usize..]) {
                *gap = heavier(*gap, weight);
            }
        }
        if is_clobbered {
            self.call_gaps.iter().for_each(|&gap| self.next[gap] = f32::INFINITY);
        }
        self.sources = Some(sources);
        std::mem::swap(&mut self.gaps, &mut self.next);
        (self.gaps != self.next).then_some(&self.gaps)
    }

    /// The most by which weights of `ceilings` exceed those of `unit` in one gap.
    pub(super) fn widest_margin(&mut self, greedy: &Greedy, unit: RegUnit, ceilings: &[f32]) -> f32 {
        let Row::At(place) = self.row(greedy, unit) else { return f32::INFINITY };
        ceilings.iter().zip(&self.rows[place as usize..]).map(|(ceiling, weight)| ceiling - weight).fold(0.0, heavier)
    }

    fn row(&mut self, greedy: &Greedy, unit: RegUnit) -> Row {
        if self.row_of_unit[unit.index()] == Row::Unknown {
            self.row_of_unit[unit.index()] = self.find_row(greedy, unit);
        }
        self.row_of_unit[unit.index()]
    }

    fn find_row(&mut self, greedy: &Greedy, unit: RegUnit) -> Row {
        let (live, matrix, place) = (&greedy.live, &greedy.ledger.matrix, self.rows.len());
        let (start, end) = (self.start, self.end);
        let fixed = |unit| live.known_unit(unit).map_or(&[][..], |range| &range.segments[range.find(start)..]);
        if let Some(previous) = unit.0.checked_sub(1).map(RegUnit)
            && matrix.repeats_previous(unit)
            && self.row_of_unit[previous.index()] != Row::Unknown
            && fixed(unit).is_empty()
            && fixed(previous).is_empty()
        {
            return self.row_of_unit[previous.index()];
        }
        if matrix.has_conflict(&live[self.reg], unit) {
            self.cover(
                place,
                matrix.tenancies_in(unit, start, end).iter().map(|it| (it.start, it.end, live[it.reg].weight)),
            );
        }
        self.cover(
            place,
            fixed(unit).iter().take_while(|it| it.start < end).map(|it| (it.start, it.end, f32::INFINITY)),
        );
        let (earlier, row) = self.rows.split_at(place);
        if row.is_empty() {
            return Row::Clear;
        }
        // The parts of one tuple mostly weigh the same.
        if earlier.ends_with(row) {
            self.rows.truncate(place);
        }
        Row::At((self.rows.len() - self.ends.len()) as u32)
    }

    /// Raises the gaps that some stretches touch, which come in order, in the last row.
    fn cover(&mut self, place: usize, stretches: impl Iterator<Item = (Slot, Slot, f32)>) {
        let mut stretches = stretches.peekable();
        if stretches.peek().is_none() {
            return;
        }
        self.rows.resize(place + self.ends.len(), 0.0);
        let (ends, mut first) = (&self.ends[..], 0);
        let row = &mut self.rows[place..][..ends.len()];
        stretches.for_each(|(from, to, weight)| {
            let (from, to) = (from.base().number(), to.number());
            while first < ends.len() && ends[first] < from {
                first += 1;
            }
            for gap in first..ends.len() {
                row[gap] = heavier(row[gap], weight);
                if ends[gap] >= to {
                    break;
                }
            }
        });
    }
}

impl Greedy<'_> {
    /// The gaps between uses that hold a call. One that is itself a use counts on both sides.
    fn gaps_with_calls(&self, uses: &Uses) -> Vec<usize> {
        let (calls, num_gaps) = (self.live.call_masks(), uses.slots.len() - 1);
        let has_call = |&gap: &usize| {
            let (from, to) = (uses.slots[gap], uses.slots[gap + 1]);
            let next = calls.get(calls.partition_point(|call| call.0.precedes(from)));
            next.is_some_and(|call| call.0.precedes(to) || (call.0.same_inst(to) && gap + 1 < num_gaps))
        };
        (0..num_gaps).filter(has_call).collect()
    }
}
