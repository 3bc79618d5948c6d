//! For each gap between two uses of a range within one block, the weight of the heaviest range that holds a register in it.

use mir::{Reg, RegUnit};

use super::{Greedy, Uses};
use crate::liveness::Slot;

/// Tuples overlap, so what holds each unit is worked out once for a search.
pub struct GapWeights {
    reg: Reg,
    start: Slot,
    end: Slot,
    /// The number of the use that closes each gap.
    ends: Vec<u32>,
    /// A weight for each gap, for one unit after another.
    rows: Vec<f32>,
    row_of_unit: Vec<Row>,
}

#[derive(Clone, Copy, PartialEq)]
enum Row {
    Unknown,
    Clear,
    At(u32),
}

#[inline]
fn heavier(a: f32, b: f32) -> f32 {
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
        }
    }

    pub(super) fn fill(&mut self, greedy: &mut Greedy, phys: Reg, gaps: &mut [f32]) {
        gaps.fill(0.0);
        let mut last = Row::Unknown;
        for unit in greedy.func.facts.units(phys) {
            let index = unit.index();
            if self.row_of_unit[index] == Row::Unknown {
                self.row_of_unit[index] = self.find_row(greedy, unit);
            }
            let row = self.row_of_unit[index];
            if let Row::At(place) = row
                && std::mem::replace(&mut last, row) != row
            {
                for (gap, &weight) in gaps.iter_mut().zip(&self.rows[place as usize..]) {
                    *gap = heavier(*gap, weight);
                }
            }
        }
    }

    fn find_row(&mut self, greedy: &mut Greedy, unit: RegUnit) -> Row {
        greedy.live.unit(greedy.func, unit);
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
        if self.rows.len() == place { Row::Clear } else { Row::At(place as u32) }
    }

    /// Raises the gaps that some stretches touch, which come in order, in the last row.
    fn cover(&mut self, place: usize, stretches: impl Iterator<Item = (Slot, Slot, f32)>) {
        let mut first = 0;
        for (from, to, weight) in stretches {
            if self.rows.len() == place {
                self.rows.resize(place + self.ends.len(), 0.0);
            }
            let (from, to) = (from.base().number(), to.number());
            while self.ends.get(first).is_some_and(|&end| end < from) {
                first += 1;
            }
            for (gap, &end) in self.rows[place + first..].iter_mut().zip(&self.ends[first..]) {
                *gap = heavier(*gap, weight);
                if end >= to {
                    break;
                }
            }
        }
    }
}
