//! From when to when a physical register is taken in a block: by other ranges, by instructions that name it, or by calls.

use mir::{Block, Reg, RegUnit};
use smallvec::SmallVec;

use super::{Greedy, Uses};
use crate::liveness::Slot;

/// The ends may lie outside the block.
type Span = (Slot, Slot);

fn hull(spans: impl Iterator<Item = Span>) -> Option<Span> {
    spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

impl Greedy<'_> {
    pub(super) fn busy_span(&self, phys: Reg, block: Block) -> Option<Span> {
        let of_units = self.telling_units(phys).filter_map(|unit| self.busy_span_of_unit(unit, block));
        hull(of_units.chain(self.clobbers_in(phys, block)))
    }

    /// The units of `phys`, without those that are sure to be taken only where the one before is.
    pub(super) fn telling_units(&self, phys: Reg) -> impl Iterator<Item = RegUnit> {
        let mut next = usize::MAX;
        self.func.facts.units(phys).filter(move |&unit| {
            std::mem::replace(&mut next, unit.index() + 1) != unit.index()
                || !self.ledger.matrix.repeats_previous(unit)
                || self.live.known_unit(unit).is_some_and(|fixed| !fixed.is_empty())
        })
    }

    fn busy_span_of_unit(&self, unit: RegUnit, block: Block) -> Option<Span> {
        let (start, end) = (self.live.slots.start(block), self.live.slots.end(block));
        let within = self.ledger.matrix.tenancies_in(unit, start, end);
        let by_ranges = within.first().zip(within.last()).map(|(first, last)| (first.start, last.end));
        let by_name = self.live.known_unit(unit).and_then(|fixed| {
            let within = fixed.segments.get(fixed.find(start)..fixed.started_by(end.prev_slot()))?;
            Some((within.first()?.start, within.last()?.end))
        });
        hull(by_ranges.into_iter().chain(by_name))
    }

    fn clobbers_in(&self, phys: Reg, block: Block) -> impl Iterator<Item = Span> {
        let (start, end) = (self.live.slots.start(block), self.live.slots.end(block));
        let calls = if phys.is_some() { self.live.call_masks() } else { &[] };
        let calls = calls[calls.partition_point(|call| call.0 < start)..].iter().take_while(move |call| call.0 < end);
        calls.filter(move |call| call.1.clobbers(phys)).map(|call| (call.0, call.0.dead()))
    }
}

/// [`Greedy::busy_span`] for the blocks that use one range. Tuples overlap, so each unit's part is worked out once.
pub struct BusySpans<'a> {
    greedy: &'a Greedy<'a>,
    uses: &'a Uses,
    /// For each unit, its place in `spans` plus one.
    rows: Vec<u16>,
    /// For as many blocks as have been asked about.
    spans: Vec<SmallVec<[Option<Span>; 1]>>,
}

impl<'a> BusySpans<'a> {
    pub(super) fn new(greedy: &'a Greedy<'a>, uses: &'a Uses) -> BusySpans<'a> {
        BusySpans { greedy, uses, rows: vec![0; greedy.func.facts.num_units()], spans: Vec::new() }
    }

    /// For one block after another.
    pub fn of(&mut self, phys: Reg) -> impl Iterator<Item = Option<Span>> {
        let BusySpans { greedy, uses, rows, spans } = self;
        let row_of = |unit: RegUnit| {
            if rows[unit.index()] == 0 {
                spans.push(SmallVec::new());
                rows[unit.index()] = spans.len() as u16;
            }
            (unit, usize::from(rows[unit.index()]) - 1)
        };
        let units: SmallVec<[_; 16]> = greedy.telling_units(phys).map(row_of).collect();
        uses.blocks.iter().enumerate().map(move |(place, used)| {
            let of_unit = |&(unit, row): &(RegUnit, usize)| {
                if spans[row].len() == place {
                    spans[row].push(greedy.busy_span_of_unit(unit, used.block));
                }
                spans[row][place]
            };
            hull(units.iter().filter_map(of_unit).chain(greedy.clobbers_in(phys, used.block)))
        })
    }
}
