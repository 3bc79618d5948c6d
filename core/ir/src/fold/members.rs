//! Folds what picks, replaces or addresses the parts of vectors and aggregates.

use crate::{Constant, Draft, Module, Op, Type, TypeId, ValueId};

/// Larger constants are not rebuilt member by member, so that a short input cannot ask for a huge one.
const MAX_REBUILT: u64 = 1 << 20;

impl Module {
    fn is_past_the_end(&self, vector: ValueId, index: ValueId) -> bool {
        let count = self.lanes(self.value_type(vector)).unwrap_or(0);
        self.is_undef(index) || self.as_int(index).is_some_and(|index| index.limited(count) == count)
    }

    pub(super) fn fold_extract(&mut self, vector: ValueId, index: ValueId, ty: TypeId) -> Option<ValueId> {
        if self.is_poison(vector) || self.is_undef(index) {
            return Some(self.poison(ty));
        }
        if self.is_undef(vector) {
            return Some(self.undef(ty));
        }
        if self.is_past_the_end(vector, index) {
            return Some(self.poison(ty));
        }
        let number = self.as_uint(index)?;
        if let Some([older, lane, place]) = self.as_op(vector, Op::InsertElement) {
            let is_that_lane = self.as_uint(place)? == number;
            return if is_that_lane { Some(lane) } else { self.fold_plain(Op::ExtractElement, ty, &[older, index]) };
        }
        let Some(mut gep) = self.draft_of(vector).filter(|gep| gep.op == Op::GetElementPtr) else {
            return self.member(vector, number);
        };
        for operand in &mut gep.operands {
            if self.is_vector(self.value_type(*operand)) {
                *operand = self.fold_plain(
                    Op::ExtractElement,
                    self.scalar_type(self.value_type(*operand)),
                    &[*operand, index],
                )?;
            }
        }
        self.fold(&Draft { ty, ..gep })
    }

    pub(super) fn fold_insert(&mut self, vector: ValueId, lane: ValueId, index: ValueId) -> Option<ValueId> {
        let ty = self.value_type(vector);
        if !self.is_undef(index) && self.is_zero(vector) && self.is_zero(lane) {
            return Some(vector);
        }
        if self.is_past_the_end(vector, index) {
            return Some(self.poison(ty));
        }
        let number = self.as_uint(index)?;
        let mut lanes = self.all_lanes(vector)?;
        lanes[number as usize] = lane;
        Some(self.aggregate(ty, &lanes))
    }

    /// Those of an expression come as expressions.
    fn all_lanes(&mut self, vector: ValueId) -> Option<Vec<ValueId>> {
        let ty = self.value_type(vector);
        let count = self.lanes(ty).filter(|&count| u64::from(count) <= MAX_REBUILT)?;
        let mut lane = |index: u32| {
            let index = self.i32(index);
            self.fold_plain(Op::ExtractElement, self.scalar_type(ty), &[vector, index])
        };
        (0..count).map(&mut lane).collect()
    }

    pub(super) fn fold_shuffle(&mut self, a: ValueId, b: ValueId, mask: &[Option<u32>], ty: TypeId) -> Option<ValueId> {
        if mask.iter().all(Option::is_none) {
            return Some(self.poison(ty));
        }
        let sources = [self.all_lanes(a)?, self.all_lanes(b)?].concat();
        let unknown = self.undef(self.scalar_type(ty));
        let picked =
            |index: &Option<u32>| index.and_then(|index| sources.get(index as usize).copied()).unwrap_or(unknown);
        Some(self.aggregate(ty, &mask.iter().map(picked).collect::<Vec<_>>()))
    }

    pub(super) fn with_member(&mut self, whole: ValueId, member: ValueId, path: &[u32]) -> Option<ValueId> {
        let Some((&index, deeper)) = path.split_first() else { return Some(member) };
        self.member_count(self.value_type(whole)).filter(|&count| count <= MAX_REBUILT)?;
        let mut members = self.members(whole)?;
        let slot = members.get_mut(index as usize)?;
        *slot = self.with_member(*slot, member, deeper)?;
        Some(self.aggregate(self.value_type(whole), &members))
    }

    pub(super) fn fold_address(&mut self, base: ValueId, indices: &[ValueId], ty: TypeId) -> Option<ValueId> {
        if let Some(unknown @ (Constant::Undef | Constant::Poison)) = self.as_constant(base) {
            return Some(self.constant(ty, unknown.clone()));
        }
        if !indices.iter().all(|&index| self.is_zero(index) || self.is_undef(index)) {
            return None;
        }
        Some(if self.value_type(base) == ty { base } else { self.splat(ty, base) })
    }

    /// The operands of a constant `getelementptr`: a field's index is a scalar, and any other has the result's shape.
    pub(super) fn shaped_indices(&mut self, gep: &Draft) -> Vec<ValueId> {
        let mut operands = gep.operands.clone();
        let mut current = None;
        for index in operands.iter_mut().skip(1) {
            let index_type = self.value_type(*index);
            if current.is_some_and(|ty| matches!(self.ty(ty), Type::Struct { .. })) {
                *index = self.splat_lane(*index).unwrap_or(*index);
            } else if !self.is_vector(index_type) {
                let shaped = self.shaped_like(gep.ty, index_type);
                *index = self.splat(shaped, *index);
            }
            current = match current {
                None => gep.source_type(),
                Some(ty) => self.member_type(ty, self.as_uint(*index).unwrap_or(0)),
            };
        }
        operands
    }
}
