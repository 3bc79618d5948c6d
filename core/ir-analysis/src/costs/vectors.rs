//! The costs of moving lanes.

use std::ops::Range;

use ir::ValueId;

use super::{Cost, Costs, FREE};
use crate::legality::ValueType;

/// The shape of a shuffle's mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    Broadcast,
    Reverse,
    /// A run of lanes of one source.
    Extract {
        first: u32,
    },
    /// The first lanes of one source replace a run of the other's.
    Insert {
        first: u32,
        count: u32,
    },
    /// A run of lanes that goes on from the first source into the second.
    Splice {
        first: u32,
    },
    Permute {
        has_one_source: bool,
    },
}

#[derive(Clone, Copy)]
struct Mask<'a> {
    picks: &'a [Option<u32>],
    /// The lanes of each source.
    width: u32,
}

impl Mask<'_> {
    fn len(self) -> u32 {
        self.picks.len() as u32
    }

    /// Each place with the lane that it picks.
    fn known(self) -> impl DoubleEndedIterator<Item = (u32, u32)> + Clone {
        (0..self.len()).filter_map(move |place| Some((place, self.picks[place as usize]?)))
    }

    fn has_one_source(self) -> bool {
        self.known().all(|(_, lane)| lane < self.width) || self.known().all(|(_, lane)| lane >= self.width)
    }

    fn follows(self, expected: impl Fn(u32) -> u32) -> bool {
        self.has_one_source() && self.known().all(|(place, lane)| lane % self.width == expected(place))
    }

    fn extraction(self) -> Option<Shuffle> {
        let (place, lane) = self.known().next()?;
        let first = (lane % self.width).checked_sub(place)?;
        let fits = self.len() < self.width && first + self.len() <= self.width;
        (fits && self.follows(|place| first + place)).then_some(Shuffle::Extract { first })
    }

    fn insertion(self) -> Option<Shuffle> {
        if self.len() < self.width || self.has_one_source() {
            return None;
        }
        [0, 1].into_iter().find_map(|kept| {
            let from = |is_kept: bool| self.known().filter(move |(_, lane)| (lane / self.width == kept) == is_kept);
            let run = from(false).next()?.0..from(false).next_back()?.0 + 1;
            let stays = from(true).all(|(place, lane)| lane % self.width == place && !run.contains(&place));
            let is_in_order = from(false).all(|(place, lane)| lane % self.width == place - run.start);
            (stays && is_in_order).then_some(Shuffle::Insert { first: run.start, count: run.end - run.start })
        })
    }

    fn splice(self) -> Option<Shuffle> {
        let (place, lane) = self.known().next()?;
        let first = lane.checked_sub(place)?;
        let is_run = self.known().all(|(place, lane)| lane == first + place);
        (first < self.width && is_run).then_some(Shuffle::Splice { first })
    }

    /// For a result that is as long as the sources.
    fn shape(self) -> Shuffle {
        let repeated = self.known().next().map_or(0, |(_, lane)| lane);
        if !self.has_one_source() {
            self.insertion().or(self.splice()).unwrap_or(Shuffle::Permute { has_one_source: false })
        } else if self.width > 1 && self.follows(|place| self.width - 1 - place) {
            Shuffle::Reverse
        } else if self.follows(|_| 0) || self.known().count() > 1 && self.known().all(|(_, lane)| lane == repeated) {
            Shuffle::Broadcast
        } else {
            Shuffle::Permute { has_one_source: true }
        }
    }

    /// Whether it repeats each lane of the first source equally often.
    fn replicates(self) -> bool {
        let times = self.len() / self.width;
        self.len().is_multiple_of(self.width) && self.known().all(|(place, lane)| lane == place / times)
    }
}

impl Costs<'_> {
    /// Of reading or writing one lane, which is `None` if it is not constant.
    pub fn lane(&self, vector: ValueType, lane: Option<u32>) -> Cost {
        self.target.lane_cost(vector, lane).unwrap_or_else(|| self.legality.registers(vector.element()).0.into())
    }

    fn lanes(&self, vector: ValueType, lanes: Range<u32>) -> Cost {
        lanes.map(|lane| self.lane(vector, Some(lane))).sum()
    }

    /// Of taking a vector apart, or of building one. A scalar costs nothing.
    pub(super) fn all_lanes(&self, ty: ValueType) -> Cost {
        if ty.is_vector() { self.lanes(ty, 0..ty.lane_count()) } else { FREE }
    }

    /// Of taking apart those of the values that are not constant.
    pub(super) fn unpacking(&self, values: &[ValueId]) -> Cost {
        let is_due = |&index: &usize| !self.ir.is_constant(values[index]) && !values[..index].contains(&values[index]);
        (0..values.len()).filter(is_due).map(|index| self.all_lanes(self.value_type(values[index]))).sum()
    }

    fn shuffle(&self, shape: Shuffle, source: ValueType, result: ValueType, picks: &[Option<u32>]) -> Cost {
        if let Some(cost) = self.target.shuffle_cost(shape, source, result.lane_count(), picks) {
            return cost;
        }
        let run = |first: u32, count: u32| self.lanes(source, first..first + count) + self.lanes(source, 0..count);
        match shape {
            Shuffle::Broadcast => self.lane(source, Some(0)) + self.all_lanes(source),
            Shuffle::Extract { first } => run(first, result.lane_count()),
            Shuffle::Insert { first, count } => run(first, count),
            _ => 2 * self.all_lanes(source),
        }
    }

    pub(super) fn shuffle_instruction(&self, inst: ValueId) -> Cost {
        let data = &self.ir[inst];
        let (source, result) = (self.value_type(data.operands[0]), self.value_type(inst));
        let mask = Mask { picks: data.mask(), width: source.lane_count() };
        if mask.known().next().is_none() || mask.len() >= mask.width && mask.follows(|place| place) {
            return FREE;
        }
        if mask.len() == mask.width {
            return self.shuffle(mask.shape(), source, result, mask.picks);
        }
        if let Some(shape) = mask.extraction().or(mask.insertion()) {
            return self.shuffle(shape, source, result, mask.picks);
        }
        if mask.replicates() {
            let read = (0..mask.width).filter(|&lane| mask.picks.contains(&Some(lane)));
            let written = mask.known().map(|(place, _)| place);
            return read.chain(written).map(|lane| self.lane(source, Some(lane))).sum();
        }
        // The shorter of the sources and the result is padded to the length of the other.
        let width = mask.width.max(mask.len());
        let moved = |lane: u32| if lane < mask.width { lane } else { lane + width - mask.width };
        let mut picks: Vec<Option<u32>> = mask.picks.iter().map(|pick| pick.map(moved)).collect();
        picks.resize(width as usize, None);
        let padded = source.with_lanes(width);
        let cutting =
            if mask.len() < width { self.shuffle(Shuffle::Extract { first: 0 }, source, result, &[]) } else { FREE };
        self.shuffle(Mask { picks: &picks, width }.shape(), padded, padded, &picks) + cutting
    }
}
