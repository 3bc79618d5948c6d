//! The lanes of vectors, and the members of aggregates. An index that is given as a number is an `i64`.

use super::{Builder, Operand};
use crate::{Detail, Draft, Op, TypeId, ValueId};

impl Builder<'_> {
    pub fn extract_element(&mut self, vector: ValueId, index: impl Operand) -> ValueId {
        let index = index.of_type(self.ir, TypeId::I64);
        self.plain(Op::ExtractElement, self.scalar_type(self.value_type(vector)), &[vector, index])
    }

    pub fn insert_element(&mut self, vector: ValueId, lane: ValueId, index: impl Operand) -> ValueId {
        let index = index.of_type(self.ir, TypeId::I64);
        self.plain(Op::InsertElement, self.value_type(vector), &[vector, lane, index])
    }

    pub fn shuffle(&mut self, a: ValueId, b: ValueId, mask: impl IntoIterator<Item: Into<Option<u32>>>) -> ValueId {
        let mask: Vec<Option<u32>> = mask.into_iter().map(Into::into).collect();
        let ty = self.ir.vector_type(self.ir.scalar_type(self.ir.value_type(a)), mask.len() as u32);
        self.make(Draft::new(Op::ShuffleVector, ty, &[a, b]).with(Detail::Mask(mask)))
    }

    /// A shuffle of one vector.
    pub fn pick_lanes(&mut self, vector: ValueId, mask: impl IntoIterator<Item: Into<Option<u32>>>) -> ValueId {
        let other = self.ir.poison(self.ir.value_type(vector));
        self.shuffle(vector, other, mask)
    }

    /// A vector with `lane` in each of `count` lanes. Its two instructions add `.splatinsert` and `.splat` to the name.
    pub fn broadcast(&mut self, lane: ValueId, count: u32) -> ValueId {
        let name = std::mem::take(&mut self.next_name);
        let ty = self.ir.vector_type(self.ir.value_type(lane), count);
        let empty = self.poison(ty);
        let first = self.named(format!("{name}.splatinsert")).insert_element(empty, lane, 0);
        self.named(format!("{name}.splat")).pick_lanes(first, (0..count).map(|_| 0))
    }

    pub fn extract_value(&mut self, whole: ValueId, path: &[u32]) -> ValueId {
        let member = path.iter().try_fold(self.value_type(whole), |ty, &index| self.member_type(ty, index.into()));
        let ty = member.expect("the aggregate has such a member");
        self.make(Draft::new(Op::ExtractValue, ty, &[whole]).with(Detail::Indices(path.into())))
    }

    pub fn insert_value(&mut self, whole: ValueId, member: ValueId, path: &[u32]) -> ValueId {
        self.make(
            Draft::new(Op::InsertValue, self.value_type(whole), &[whole, member]).with(Detail::Indices(path.into())),
        )
    }
}
