//! Lanes of vectors and members of aggregates.

use ir::{Operation, ValueId};

use super::Builder;
use super::operands::member;
use crate::prelude::*;

type Mask = [Option<u32>];

impl Builder<'_> {
    pub(super) fn lane_operation(&self, value: ValueId, operation: Operation) -> Value {
        let (at, mut args) = (self.at(), operation.operands.iter().map(|&it| self.value(it)).collect::<Values>());
        let last = args.len() - 1;
        args[last] = at.resize(Extension::Zero, Ty::I32, args[last]);
        at.node(if last == 1 { Op::ExtractVectorElt } else { Op::InsertVectorElt }, self.type_of(value), args)
    }

    /// A node takes as many lanes as it gives, so any other shuffle is fitted to that.
    pub(super) fn shuffle(&self, value: ValueId) -> Result<Value> {
        let inst = self.ir.instruction(value).ok_or_else(|| Error::unsupported("a constant `shufflevector`"))?;
        let (at, ty, mask) = (self.at(), self.type_of(value), inst.mask());
        let sources: [Value; 2] = self.values_of(&inst.operands);
        Ok(match self.d.ty(sources[0]).lane_count() {
            given if given == ty.lane_count() => at.shuffle(ty, sources[0], sources[1], mask),
            given if given < ty.lane_count() => {
                concatenation(at, ty, sources, mask).unwrap_or_else(|| shuffle_of_padded(at, ty, sources, mask))
            }
            _ if mask.iter().all(Option::is_none) => at.undef(ty),
            given => shuffle_of_parts(at, ty, sources, mask).unwrap_or_else(|| {
                let take = |lane: u32| at.lane(sources[(lane / given) as usize], lane % given);
                at.build(
                    ty,
                    mask.iter().map(|lane| lane.map_or_else(|| at.undef(ty.element()), take)).collect::<Values>(),
                )
            }),
        })
    }

    fn member_of(&self, whole: ValueId, node: Value, index: usize) -> Value {
        let found = member(node, index);
        if self.ir.is_undef(whole) { self.at().undef(self.d.ty(found)) } else { found }
    }

    pub(super) fn insert_member(&self, inst: ValueId) -> Value {
        let (data, count) = (&self.ir[inst], self.d.members(self.ir[inst].ty).len());
        if count == 0 {
            return self.at().undef(Ty::OTHER);
        }
        let (whole, part) = (data.operands[0], data.operands[1]);
        let (old, first) = (self.value(whole), self.d.source().members_before(data.ty, data.indices()));
        let mut members: Values = (0..first).map(|index| self.member_of(whole, old, index)).collect();
        if !self.is_empty(part) {
            let new = self.value(part);
            members.extend((0..self.d.members(self.ir.value_type(part)).len()).map(|it| self.member_of(part, new, it)));
        }
        members.extend((members.len()..count).map(|index| self.member_of(whole, old, index)));
        self.at().merge(members)
    }

    pub(super) fn extract_member(&self, inst: ValueId) -> Value {
        let (whole, count) = (self.ir[inst].operands[0], self.d.members(self.ir[inst].ty).len());
        if count == 0 {
            return self.at().undef(Ty::OTHER);
        }
        let (node, first) =
            (self.value(whole), self.d.source().members_before(self.ir.value_type(whole), self.ir[inst].indices()));
        self.at().merge((first..first + count).map(|index| self.member_of(whole, node, index)).collect::<Values>())
    }
}

/// The one value that all of these have. `None` if they differ.
fn common(mut values: impl Iterator<Item = u32>) -> Option<Option<u32>> {
    let first = values.next();
    values.all(|it| Some(it) == first).then_some(first)
}

fn concatenation(at: At, ty: Ty, sources: [Value; 2], mask: &Mask) -> Option<Value> {
    let given = at.d.ty(sources[0]).lane_count();
    let stays_in_place = (0..).zip(mask).all(|(place, lane)| lane.is_none_or(|lane| lane % given == place % given));
    if !stays_in_place || !ty.lane_count().is_multiple_of(given) {
        return None;
    }
    let source_of = |chunk: &Mask| common(chunk.iter().flatten().map(|lane| lane / given));
    let chosen: Vec<Option<u32>> = mask.chunks(given as usize).map(source_of).collect::<Option<_>>()?;
    let part = |source: Option<u32>| source.map_or_else(|| at.undef(at.d.ty(sources[0])), |it| sources[it as usize]);
    Some(at.concat(ty, chosen.into_iter().map(part).collect::<Values>()))
}

fn shuffle_of_padded(at: At, ty: Ty, sources: [Value; 2], mask: &Mask) -> Value {
    let given = at.d.ty(sources[0]).lane_count();
    let wide = ty.with_lanes(ty.lane_count().next_multiple_of(given));
    let mut parts = vec![at.undef(at.d.ty(sources[0])); (wide.lane_count() / given) as usize];
    let [a, b] = sources.map(|source| {
        parts[0] = source;
        at.concat(wide, &parts)
    });
    let mut moved: Vec<_> =
        mask.iter().map(|it| it.map(|lane| lane / given * wide.lane_count() + lane % given)).collect();
    moved.resize(wide.lane_count() as usize, None);
    let shuffled = at.shuffle(wide, a, b, &moved);
    if wide == ty { shuffled } else { at.subvector(ty, shuffled, 0) }
}

/// For a shuffle that reads one aligned part of each source.
fn shuffle_of_parts(at: At, ty: Ty, sources: [Value; 2], mask: &Mask) -> Option<Value> {
    let (given, taken) = (at.d.ty(sources[0]).lane_count(), ty.lane_count());
    let start = |source: u32| {
        let own = mask.iter().flatten().filter(|&lane| lane / given == source);
        common(own.map(|lane| lane % given / taken * taken)).filter(|it| it.is_none_or(|start| start + taken <= given))
    };
    let starts = [start(0)?, start(1)?];
    let [a, b] = [0, 1].map(|it| starts[it].map_or_else(|| at.undef(ty), |start| at.subvector(ty, sources[it], start)));
    let moved: Vec<_> = mask.iter().map(|it| it.map(|lane| lane / given * taken + lane % given % taken)).collect();
    Some(at.shuffle(ty, a, b, &moved))
}
