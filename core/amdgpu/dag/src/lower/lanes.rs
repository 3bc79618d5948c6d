//! Lanes that are smaller than a register are reached by shifting the bits of the whole vector.

use crate::combine::vectors::{lane_by_selects, modified_lane};
use crate::dwords::PAIR;
use crate::prelude::*;

pub(super) fn insert(d: &Dag, node: Node) -> Option<Value> {
    let (at, ty, [vector, new, index]) = (d.at(node), d.ty(node), d.first_args(node));
    let cast = |ty, value| at.node(Op::Bitcast, ty, [value]);
    if let Some(lane) = d.u64(index) {
        if ty.as_ints() != Ty::I16.with_lanes(4) {
            return None;
        }
        let (pair, halves, side) = (cast(PAIR, vector), Ty::I16.with_lanes(2), usize::from(lane >= 2));
        let mut dwords = [0, 1].map(|lane| at.lane(pair, lane));
        let old = dwords.map(|dword| cast(halves, dword))[side];
        let args = [old, cast(Ty::I16, new), at.int(Ty::I32, lane - 2 * side as u64)];
        dwords[side] = cast(Ty::I32, at.node(Op::InsertVectorElt, halves, args));
        return Some(cast(ty, at.build(PAIR, dwords)));
    }
    let bits = ty.as_one_int();
    let first = first_bit(at, ty, index);
    let mask = at.shl(at.constant(bits, &Int::low_ones(bits.width(), ty.scalar_bits())), first);
    let inserted = at.and(mask, cast(bits, at.splat(ty, new)));
    let old = cast(bits, vector);
    Some(cast(ty, at.flagged(Flags::DISJOINT).or(inserted, at.and(at.not(mask), old))))
}

fn first_bit(at: At, vector: Ty, index: Value) -> Value {
    at.shl(index, at.int(Ty::I32, vector.scalar_bits().ilog2()))
}

pub(super) fn extract(d: &Dag, node: Node) -> Value {
    if let Some(simpler) = modified_lane(d, node).or_else(|| lane_by_selects(d, node)) {
        return simpler;
    }
    let (at, ty, [mut vector, index]) = (d.at(node), d.ty(node), d.first_args(node));
    let (whole, bits) = (d.ty(vector), d.ty(vector).as_one_int());
    if matches!(whole.bits(), 128 | 256 | 512) {
        return extract_from_half(at, vector, index);
    }
    if let Some([scalar]) = d.as_op(d.without_bitcasts(vector), Op::ScalarToVector) {
        vector = at.resize(Extension::Any, bits, at.bitcast(d.ty(scalar).as_ints(), scalar));
    }
    let first = first_bit(at, whole, index);
    let lane = at.srl(at.node(Op::Bitcast, bits, [vector]), first);
    if ty.holds_floats() {
        at.node(Op::Bitcast, ty, [at.truncate(Ty::I16, lane)])
    } else {
        at.resize(Extension::Any, ty, lane)
    }
}

/// No shift is that wide, so a select first chooses a half.
fn extract_from_half(at: At, vector: Value, index: Value) -> Value {
    let ty = at.d.ty(vector);
    let count = ty.width() / 64;
    let wide = at.bitcast(Ty::I64.with_lanes(count), vector);
    let [low, high] = if count == 2 {
        [0, 1].map(|lane| at.bitcast(ty.halved(), at.lane(wide, lane)))
    } else {
        let parts: Vec<_> = (0..count).map(|lane| at.lane(wide, lane)).collect();
        let (low, high) = parts.split_at(parts.len() / 2);
        [low, high].map(|parts| at.bitcast(ty.halved(), at.build(Ty::I64.with_lanes(count / 2), parts)))
    };
    let last = at.int(at.d.ty(index), ty.lane_count() / 2 - 1);
    let within = at.and(index, last);
    let half = at.flagged(Flags::empty()).select_cc(index, last, high, low, Cond::Ugt);
    at.node(Op::ExtractVectorElt, ty.element(), [half, within])
}
