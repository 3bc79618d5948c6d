//! The lanes of vectors and the members of aggregates.

use ir_analysis::fits;
use ir_analysis::values::{Query, Shapes};

use super::{Poisoned, Simplifier, Undefined};
use crate::prelude::*;

/// Unreachable code can hold a cycle.
const MAX_STEPS: usize = 1 << 16;

impl Simplifier<'_> {
    pub(super) fn of_members(&mut self, draft: &Draft) -> Option<ValueId> {
        let (ty, path) = (draft.ty, draft.indices());
        match (draft.op, &draft.operands[..]) {
            (Op::ExtractValue, &[whole]) => self.fold(draft).or_else(|| self.extract_value(whole, path, ty)),
            (Op::InsertValue, &[whole, member]) => self.fold(draft).or_else(|| self.insert_value(whole, member, path)),
            (Op::ExtractElement, &[vector, index]) => self.fold(draft).or_else(|| self.extract_lane(vector, index, ty)),
            (Op::InsertElement, &[vector, lane, index]) => {
                self.fold(draft).or_else(|| self.insert_lane(vector, lane, index))
            }
            (Op::ShuffleVector, &[a, b]) => self.shuffle(draft, [a, b]),
            _ => None,
        }
    }

    /// Whether `other` may stand in place of `open`.
    fn may_fill(&self, open: ValueId, other: ValueId) -> bool {
        self.is_poison(open) || (self.is_free(open) && Query::new(self).is_never_poison(other))
    }

    fn extract_value(&mut self, whole: ValueId, path: &[u32], ty: TypeId) -> Option<ValueId> {
        let earlier =
            std::iter::successors(Some(whole), |&at| self.as_op(at, Op::InsertValue).map(|[before, _]| before));
        let mut insertions = earlier.take(MAX_STEPS).filter(|&at| self.op(at) == Some(Op::InsertValue));
        if let Some(last) = insertions.find(|&at| self[at].indices().iter().zip(path).all(|(a, b)| a == b)) {
            return (self[last].indices() == path).then(|| self[last].operands[1]);
        }
        let it = fits!(self, [whole], "@umul.with.overflow[X, 1]")?;
        Some(if path == [0] { it['X'] } else { self.zero(ty) })
    }

    fn insert_value(&self, whole: ValueId, member: ValueId, path: &[u32]) -> Option<ValueId> {
        if self.may_fill(member, whole) {
            return Some(whole);
        }
        let [source] = self.as_op(member, Op::ExtractValue).filter(|_| self[member].indices() == path)?;
        (self.value_type(source) == self.value_type(whole) && (source == whole || self.may_fill(whole, source)))
            .then_some(source)
    }

    fn is_out_of(&self, vector: ValueId, index: ValueId) -> bool {
        let count = self.lanes(self.value_type(vector)).unwrap_or(u32::MAX);
        self.is_free(index) || self.as_int(index).is_some_and(|it| it.limited(count) == count)
    }

    fn extract_lane(&mut self, vector: ValueId, index: ValueId, ty: TypeId) -> Option<ValueId> {
        rules! { self, ty, it in [[vector, index]];
            "undef" if self.chooses_undef => Undefined,
            "_" if self.is_out_of(vector, index) => Poisoned,
            "insertelement(_, X, N), N" => 'X',
        }
        attempt!(self.splat_lane(vector).or(self.broadcast_of(vector)));
        let (mut at, mut lane) = (vector, self.as_uint(index)?);
        for _ in 0..MAX_STEPS {
            if self.is_constant(at) {
                return self.member(at, lane);
            }
            let operands = self.operands(at).to_vec();
            match self.op(at)? {
                Op::InsertElement if self.as_uint(operands[2])? == lane => return Some(operands[1]),
                Op::InsertElement => at = operands[0],
                Op::ShuffleVector => match self.picked(&self[at], lane as usize) {
                    Some((source, index)) => (at, lane) = (source, index.into()),
                    None => return Some(self.poison(ty)),
                },
                Op::Add if self.member(operands[1], lane).is_some_and(|it| self.is_zero(it)) => at = operands[0],
                _ => break,
            }
        }
        None
    }

    fn insert_lane(&mut self, vector: ValueId, lane: ValueId, index: ValueId) -> Option<ValueId> {
        rules! { self, self.value_type(vector), it in [[vector, index, lane]];
            "_" if self.is_out_of(vector, index) => Poisoned,
            "_" if self.may_fill(lane, vector) || self.splat_lane(vector) == Some(lane) => vector,
            "V, N, extractelement(V, N)" => vector,
        }
        None
    }

    /// The operand of a shuffle that a lane comes from, and its index there.
    fn picked(&self, shuffle: &Draft, lane: usize) -> Option<(ValueId, u32)> {
        let (index, count) = (shuffle.mask()[lane]?, self.lanes(self.value_type(shuffle.operands[0]))?);
        Some((shuffle.operands[usize::from(index >= count)], index % count))
    }

    fn shuffle(&mut self, draft: &Draft, operands: [ValueId; 2]) -> Option<ValueId> {
        let (ty, source_type) = (draft.ty, self.value_type(operands[0]));
        let (count, poison) = (self.lanes(source_type)?, self.poison(source_type));
        let is_used = |side: usize| draft.mask().iter().flatten().any(|&index| usize::from(index >= count) == side);
        let used = [0, 1].map(|side| if is_used(side) { operands[side] } else { poison });
        attempt!(self.fold(&Draft { operands: used.into(), ..draft.clone() }));
        let [main, other] = if self.is_constant(used[0]) { [used[1], used[0]] } else { used };
        let picks: Vec<_> = (0..draft.mask().len()).map(|lane| self.picked(draft, lane)).collect();
        if let Some(it) = fits!(self, [main], "insertelement(_, C=const, #N)")
            && picks
                .iter()
                .flatten()
                .all(|&(source, index)| source == main && self.as_uint(it['N']) == Some(index.into()))
        {
            let missing = self.ir.poison(self.ir.scalar_type(ty));
            return Some(
                self.aggregate(ty, &picks.iter().map(|pick| pick.map_or(missing, |_| it['C'])).collect::<Vec<_>>()),
            );
        }
        if self.op(main) == Some(Op::ShuffleVector)
            && self.is_free(other)
            && ty == source_type
            && self[main].mask().windows(2).all(|it| it[0] == it[1])
        {
            return Some(main);
        }
        // Every lane may come, through further shuffles, from its own place in one vector.
        let origin = |pick: Option<(ValueId, u32)>| {
            let earlier = |&(source, index): &(ValueId, u32)| self.picked(&self[source], index as usize);
            let is_shuffle = |pick: &(ValueId, u32)| self.op(pick.0) == Some(Op::ShuffleVector);
            let steps = std::iter::successors(pick, |pick| if is_shuffle(pick) { earlier(pick) } else { None });
            steps.take(self.fuel as usize).find(|pick| !is_shuffle(pick))
        };
        let (root, _) = origin(picks[0])?;
        (self.value_type(root) == ty && picks.iter().zip(0..).all(|(&pick, lane)| origin(pick) == Some((root, lane))))
            .then_some(root)
    }
}
