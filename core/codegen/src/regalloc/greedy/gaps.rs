//! For each gap between two uses of a range within one block, the weight of the heaviest range that holds a register in it.

use mir::{Reg, RegUnit};
use smallvec::SmallVec;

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
    /// For each gap, the weight above which no piece that spans it could evict what is there.
    ceilings: Vec<f32>,
}

#[derive(Clone, Copy, PartialEq)]
enum Row {
    Unknown,
    Clear,
    /// Every gap is above its ceiling.
    Hopeless,
    At(u32),
}

#[inline]
fn heavier(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

impl GapWeights {
    pub(super) fn new(greedy: &Greedy, uses: &Uses, ceilings: Vec<f32>) -> GapWeights {
        let used = uses.blocks[0];
        GapWeights {
            reg: uses.reg,
            start: if used.is_live_in { used.first.base() } else { used.first },
            end: if used.is_live_out { used.last.dead() } else { used.last },
            ends: uses.slots[1..].iter().map(|slot| slot.base().number()).collect(),
            ceilings,
            rows: Vec::new(),
            row_of_unit: vec![Row::Unknown; greedy.func.facts.num_units()],
        }
    }

    /// Returns `false`, and leaves `gaps` unfinished, if all of them are above their ceilings.
    pub(super) fn fill(&mut self, greedy: &Greedy, phys: Reg, gaps: &mut [f32]) -> bool {
        let units = greedy.func.facts.units(phys);
        if units.clone().any(|unit| self.row_of_unit[usize::from(unit.0)] == Row::Hopeless) {
            return false;
        }
        gaps.fill(0.0);
        let mut last = Row::Unknown;
        // From the last unit, since the next registers to be tried hold that too.
        for unit in units.collect::<SmallVec<[RegUnit; 32]>>().into_iter().rev() {
            let index = usize::from(unit.0);
            if self.row_of_unit[index] == Row::Unknown {
                self.row_of_unit[index] = self.find_row(greedy, unit);
            }
            match self.row_of_unit[index] {
                Row::Hopeless => return false,
                row @ Row::At(place) if row != last => {
                    last = row;
                    for (gap, &weight) in gaps.iter_mut().zip(&self.rows[place as usize..]) {
                        *gap = heavier(*gap, weight);
                    }
                    if self.is_hopeless(gaps) {
                        return false;
                    }
                }
                _ => {}
            }
        }
        true
    }

    fn is_hopeless(&self, gaps: &[f32]) -> bool {
        gaps.iter().zip(&self.ceilings).all(|(gap, ceiling)| gap > ceiling)
    }

    fn find_row(&mut self, greedy: &Greedy, unit: RegUnit) -> Row {
        let (live, matrix, place) = (&greedy.live, &greedy.ledger.matrix, self.rows.len());
        let (start, end) = (self.start, self.end);
        let fixed = |unit| live.known_unit(unit).map_or(&[][..], |range| &range.segments[range.find(start)..]);
        let next = RegUnit(unit.0 + 1);
        if let Some(&row) = self.row_of_unit.get(next.index())
            && row != Row::Unknown
            && matrix.repeats_previous(next)
            && fixed(unit).is_empty()
            && fixed(next).is_empty()
        {
            return row;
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
        if self.rows.len() == place {
            Row::Clear
        } else if self.is_hopeless(&self.rows[place..]) {
            Row::Hopeless
        } else {
            Row::At(place as u32)
        }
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
