//! Putting vectors together and taking them apart.

use crate::prelude::*;

impl At<'_> {
    /// An integer may be wider than its lane.
    pub fn build(self, ty: Ty, lanes: impl AsRef<[Value]>) -> Value {
        self.node(Op::BuildVector, ty, lanes)
    }

    pub fn splat(self, ty: Ty, lane: Value) -> Value {
        if self.d.is_undef(lane) { self.undef(ty) } else { self.build(ty, vec![lane; ty.lane_count() as usize]) }
    }

    pub fn concat(self, ty: Ty, parts: impl AsRef<[Value]>) -> Value {
        self.node(Op::ConcatVectors, ty, parts)
    }

    pub fn lane(self, vector: Value, lane: u32) -> Value {
        self.lane_as(self.d.ty(vector).element(), vector, lane)
    }

    /// An integer may come out wider than its lane.
    pub fn lane_as(self, ty: Ty, vector: Value, lane: u32) -> Value {
        self.node(Op::ExtractVectorElt, ty, [vector, self.index(lane)])
    }

    pub fn subvector(self, ty: Ty, vector: Value, first: u32) -> Value {
        self.node(Op::ExtractSubvector, ty, [vector, self.index(first)])
    }

    pub fn insert_subvector(self, vector: Value, part: Value, first: u32) -> Value {
        self.node(Op::InsertSubvector, self.d.ty(vector), [vector, part, self.index(first)])
    }

    /// The two halves.
    pub fn split(self, vector: Value) -> [Value; 2] {
        let half = self.d.ty(vector).halved();
        [self.subvector(half, vector, 0), self.subvector(half, vector, half.lane_count())]
    }
}

impl Dag {
    /// Each lane, taken out where the vector comes from.
    pub fn lanes(&self, vector: Value) -> Vec<Value> {
        (0..self.ty(vector).lane_count()).map(|lane| self.at(vector).lane(vector, lane)).collect()
    }
}
