//! Following the lanes that a question is about through the instructions that move lanes.

use ir::{Constant, Op, ValueId};
use smallvec::{SmallVec, smallvec};

use super::{Query, Shapes};

/// In a vector too long for the mask, all lanes count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Lanes(u128);

impl Lanes {
    pub const ALL: Lanes = Lanes(u128::MAX);

    pub fn of(indices: impl IntoIterator<Item = u32>) -> Lanes {
        Lanes(indices.into_iter().fold(0, |mask, index| mask | 1u128.checked_shl(index).unwrap_or(u128::MAX)))
    }

    pub fn has(self, index: u32) -> bool {
        index >= u128::BITS || self.0 >> index & 1 != 0
    }
}

impl<'a> Query<'a> {
    /// The indices of the lanes in question. A scalar has one.
    pub(super) fn asked_lanes(self, value: ValueId) -> impl Iterator<Item = u32> + Clone {
        let lanes = self.lanes;
        (0..self.ir.lanes(self.ir.value_type(value)).unwrap_or(1)).filter(move |&index| lanes.has(index))
    }

    /// The lanes in question of a constant vector whose lanes differ.
    pub(super) fn constant_lanes(self, value: ValueId) -> Option<impl Iterator<Item = ValueId> + Clone> {
        let Some(Constant::Aggregate(lanes)) = self.ir.as_constant(value) else { return None };
        self.ir.is_vector(self.ir.value_type(value)).then(|| self.asked_lanes(value).map(|index| lanes[index as usize]))
    }

    /// The values from which a shuffle, an insertion or an extraction takes the lanes in question, each with the question
    /// to ask of it. `None` if one of those lanes is poison.
    pub(super) fn lane_sources(self, value: ValueId) -> Option<SmallVec<[(Query<'a>, ValueId); 2]>> {
        let (ir, operation) = (self.ir, self.ir.operation(value)?);
        let count = ir.lanes(ir.value_type(*operation.operands.first()?))?;
        let position = |index| ir.as_int(index).map(|index| index.limited(count)).filter(|&index| index < count);
        let mut sources: SmallVec<[(Lanes, ValueId); 2]> = match (operation.op, operation.operands) {
            (Op::ExtractElement, &[vector, index]) => {
                smallvec![(position(index).map_or(Lanes::ALL, |it| Lanes::of([it])), vector)]
            }
            (Op::InsertElement, &[vector, lane, index]) => {
                let is_asked = position(index).is_none_or(|index| self.lanes.has(index));
                let others = self.asked_lanes(value).filter(|&other| Some(other) != position(index));
                smallvec![(if is_asked { Lanes::ALL } else { Lanes(0) }, lane), (Lanes::of(others), vector)]
            }
            (Op::ShuffleVector, &[a, b]) => {
                let picked: Vec<u32> =
                    self.asked_lanes(value).map(|it| ir[value].mask()[it as usize]).collect::<Option<_>>()?;
                let of_first = Lanes::of(picked.iter().copied().filter(|&index| index < count));
                smallvec![(of_first, a), (Lanes::of(picked.iter().filter_map(|index| index.checked_sub(count))), b)]
            }
            _ => return None,
        };
        sources.retain(|(lanes, _)| lanes.0 != 0);
        Some(sources.into_iter().map(|(lanes, source)| (self.in_lanes(lanes), source)).collect())
    }

    /// The same, but a broadcast leads straight to its scalar.
    pub(super) fn lane_origins(self, value: ValueId) -> Option<SmallVec<[(Query<'a>, ValueId); 2]>> {
        match self.ir.broadcast_of(value) {
            Some(scalar) => Some(smallvec![(self.in_all_lanes(), scalar)]),
            None => self.lane_sources(value),
        }
    }

    pub(super) fn in_reversed_lanes(self, vector: ValueId) -> Query<'a> {
        let count = self.ir.lanes(self.ir.value_type(vector)).unwrap_or(1);
        self.in_lanes(Lanes::of(self.asked_lanes(vector).map(|index| count - 1 - index)))
    }
}
