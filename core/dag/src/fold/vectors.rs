//! Folds of the operations that put vectors together and take them apart.

use crate::prelude::*;

impl At<'_> {
    /// The vector whose parts these are, all in their places.
    fn reassembled(self, ty: Ty, parts: &[Value], extraction: Op) -> Option<Value> {
        let d = self.d;
        if parts.iter().all(|&part| d.is_undef(part)) {
            return Some(self.undef(ty));
        }
        let [source] = d.as_op(parts[0], extraction)?;
        let step = u64::from(d.ty(parts[0]).lane_count());
        let is_in_place = |(place, &part): (u64, &Value)| {
            d.as_op(part, extraction).is_some_and(|[from, index]| from == source && d.u64(index) == Some(place * step))
        };
        (d.ty(source) == ty && (0..).zip(parts).all(is_in_place)).then_some(source)
    }

    pub(super) fn fold_build(self, ty: Ty, lanes: &[Value]) -> Option<Value> {
        self.reassembled(ty, lanes, Op::ExtractVectorElt)
    }

    pub(super) fn fold_concat(self, ty: Ty, parts: &[Value]) -> Option<Value> {
        let d = self.d;
        if let Some(whole) = self.reassembled(ty, parts, Op::ExtractSubvector) {
            return Some(whole);
        }
        let mut lanes = Vec::new();
        for &part in parts {
            let count = d.ty(part).lane_count() as usize;
            match d.op(part) {
                Op::Undef | Op::Poison => lanes.extend(vec![self.undef(ty.element()); count]),
                Op::BuildVector => lanes.extend(d.args(part)),
                Op::InsertVectorElt if count == 1 && d.is_zero(d.arg(part, 2)) => lanes.push(d.arg(part, 1)),
                _ => return None,
            }
        }
        let widest = lanes.iter().map(|&lane| d.ty(lane)).max_by_key(|it| it.bits())?;
        if widest.bits() > ty.element().bits() {
            for lane in &mut lanes {
                let extension =
                    if d.is_zero_extension_free(d.ty(*lane), widest) { Extension::Zero } else { Extension::Sign };
                *lane = if d.is_undef(*lane) { self.undef(widest) } else { self.resize(extension, widest, *lane) };
            }
        }
        Some(self.build(ty, lanes))
    }

    pub(super) fn fold_extract_lane(self, ty: Ty, vector: Value, index: Value) -> Option<Value> {
        let (d, count) = (self.d, self.d.ty(vector).lane_count());
        let lane = d.int(index).map(|it| it.limited(count));
        if d.is_undef(vector) || d.is_undef(index) || lane == Some(count) {
            return Some(self.undef(ty));
        }
        match d.op(vector) {
            Op::ConcatVectors => {
                let size = d.ty(d.arg(vector, 0)).lane_count();
                Some(self.lane_as(ty, d.arg(vector, (lane? / size) as usize), lane? % size))
            }
            Op::BuildVector => Some(self.resize(Extension::Any, ty, d.arg(vector, lane? as usize))),
            Op::InsertVectorElt => {
                let [rest, inserted, place] = d.first_args(vector);
                Some(match d.u64(place)? == u64::from(lane?) {
                    false => self.node(Op::ExtractVectorElt, ty, [d.before_other_insertions(rest, lane?), index]),
                    true if d.ty(inserted) == ty => inserted,
                    true if ty.holds_floats() => self.resize_float(ty, inserted),
                    true => self.resize(Extension::Sign, ty, inserted),
                })
            }
            Op::ExtractSubvector if count == 1 => Some(self.node(Op::ExtractVectorElt, ty, d.args(vector))),
            _ => None,
        }
    }

    pub(super) fn fold_extract_subvector(self, ty: Ty, vector: Value, first: Value) -> Option<Value> {
        let d = self.d;
        match d.op(vector) {
            _ if d.ty(vector) == ty => Some(vector),
            Op::Undef | Op::Poison => Some(self.undef(ty)),
            Op::ConcatVectors if d.ty(d.arg(vector, 0)) == ty => {
                d.args(vector).get((d.u64(first)? / u64::from(ty.lane_count())) as usize).copied()
            }
            Op::InsertSubvector => {
                let [_, part, place] = d.first_args(vector);
                (place == first && d.ty(part) == ty).then_some(part)
            }
            _ => None,
        }
    }

    /// Inserting `undef` changes nothing, unless it replaces poison.
    fn fold_undefined_insertion(self, vector: Value, part: Value, covered: Int) -> Option<Value> {
        let d = self.d;
        match d.op(part) {
            Op::Poison => Some(vector),
            Op::Undef if d.is_undef(vector) => Some(self.undef(d.ty(vector))),
            Op::Undef if d.ty(part) == d.ty(vector) => Some(part),
            Op::Undef => d.probe(vector).in_lanes(covered).is_never(Taint::Poison).then_some(vector),
            _ => None,
        }
    }

    pub(super) fn fold_insert_lane(self, ty: Ty, vector: Value, scalar: Value, index: Value) -> Option<Value> {
        let (d, count) = (self.d, ty.lane_count());
        let lane = d.int(index).map(|it| it.limited(count));
        if d.is_undef(index) || lane == Some(count) {
            return Some(self.undef(ty));
        }
        self.fold_undefined_insertion(vector, scalar, lane.map_or(Int::all_ones(count), |it| Int::one_bit(count, it)))
    }

    pub(super) fn fold_insert_subvector(self, ty: Ty, vector: Value, part: Value, first: Value) -> Option<Value> {
        let d = self.d;
        let covered = Int::low_ones(ty.lane_count(), d.ty(part).lane_count()).shl(d.int(first)?.limited(u32::MAX));
        if d.is_undef(part) {
            return self.fold_undefined_insertion(vector, part, covered);
        }
        if d.ty(part) == ty {
            return Some(part);
        }
        let [source, place] = d.as_op(part, Op::ExtractSubvector)?;
        let is_put_back = d.is_undef(vector) && place == first && d.ty(source) == ty;
        (is_put_back && (d.op(vector) == Op::Poison || d.probe(source).in_lanes(!covered).is_never(Taint::Poison)))
            .then_some(source)
    }
}

impl Dag {
    /// Looks past insertions into other lanes. It is a loop, since there may be any number of them.
    fn before_other_insertions(&self, mut vector: Value, lane: u32) -> Value {
        while let Some([rest, _, place]) = self.as_op(vector, Op::InsertVectorElt)
            && self.u64(place).is_some_and(|it| it != u64::from(lane))
        {
            vector = rest;
        }
        vector
    }

    /// Whether widening with zeros costs no instruction of its own.
    pub(crate) fn is_zero_extension_free(&self, from: Ty, to: Ty) -> bool {
        matches!((from, to), (Ty::I16, Ty::I32 | Ty::I64) | (Ty::I32, Ty::I64))
    }

    /// Whether narrowing only leaves out whole registers.
    pub(crate) fn is_truncation_free(&self, from: Ty, to: Ty) -> bool {
        to.bits() < from.bits() && to.bits().is_multiple_of(32)
    }
}
