//! Puts vectors together from whole registers, and does wide work in halves.
//!
//! ```text
//! v4i16 = concat_vectors a, b   =>   bitcast (build_vector (i32 bitcast a), (i32 bitcast b))
//! ```

use crate::dwords::PAIR;
use crate::prelude::*;

/// The dwords that hold a type. One alone is a scalar.
fn dwords_for(ty: Ty) -> Ty {
    if ty.bits() == 32 { Ty::I32 } else { Ty::I32.with_lanes(ty.width() / 32) }
}

/// The bits of a vector, in dwords.
fn to_dwords(at: At, vector: Value) -> Value {
    at.node(Op::Bitcast, dwords_for(at.d.ty(vector)), [vector])
}

pub(super) fn concat(d: &Dag, node: Node) -> Value {
    let (at, ty, parts) = (d.at(node), d.ty(node), d.args(node));
    if ty.scalar_bits() >= 32 || !d.ty(parts[0]).bits().is_multiple_of(32) {
        return at.build(ty, parts.into_iter().flat_map(|part| d.lanes(part)).collect::<Values>());
    }
    let each = |part| {
        let dwords = to_dwords(at, part);
        if d.ty(dwords).is_vector() { d.lanes(dwords) } else { vec![dwords] }
    };
    at.node(Op::Bitcast, ty, [at.build(dwords_for(ty), parts.into_iter().flat_map(each).collect::<Values>())])
}

pub(super) fn extract_part(d: &Dag, node: Node) -> Option<Value> {
    let (at, ty, [whole, first]) = (d.at(node), d.ty(node), d.first_args(node));
    let first = d.u64(first)? as u32;
    let take = |ty: Ty, vector: Value, first: u32| {
        let lanes: Values = (first..first + ty.lane_count()).map(|lane| d.at(vector).lane(vector, lane)).collect();
        if ty.is_vector() { at.build(ty, lanes) } else { lanes[0] }
    };
    if ty.scalar_bits() != 16 || !first.is_multiple_of(2) {
        return Some(take(ty, whole, first));
    }
    let dwords = at.node(Op::Bitcast, Ty::I32.with_lanes(d.ty(whole).lane_count() / 2), [whole]);
    Some(at.node(Op::Bitcast, ty, [take(dwords_for(ty), dwords, first / 2)]))
}

pub(super) fn insert_part(d: &Dag, node: Node) -> Option<Value> {
    let (at, ty, [whole, part, first]) = (d.at(node), d.ty(node), d.first_args(node));
    let first = d.u64(first)? as u32;
    let put = |whole: Value, part: Value, first: u32| {
        (0..d.ty(part).lane_count()).fold(whole, |whole, lane| {
            let new = if d.ty(part).is_vector() { at.lane(part, lane) } else { part };
            at.node(Op::InsertVectorElt, d.ty(whole), [whole, new, at.index(first + lane)])
        })
    };
    if ty.scalar_bits() != 16 || !first.is_multiple_of(2) {
        return Some(put(whole, part, first));
    }
    let whole = at.node(Op::Bitcast, Ty::I32.with_lanes(ty.lane_count() / 2), [whole]);
    Some(at.node(Op::Bitcast, ty, [put(whole, to_dwords(at, part), first / 2)]))
}

pub(super) fn from_scalar(d: &Dag, node: Node) -> Value {
    let (at, ty, scalar) = (d.at(node), d.ty(node), d.arg(node, 0));
    let mut lanes = vec![at.poison(d.ty(scalar)); ty.lane_count() as usize];
    lanes[0] = scalar;
    at.build(ty, lanes)
}

/// Lanes of 16 bits go into their registers in pairs.
pub(super) fn build(d: &Dag, node: Node) -> Value {
    let (at, ty, lanes) = (d.at(node), d.ty(node), d.args(node));
    let pair = ty.with_lanes(2);
    let bits = match *lanes {
        [low, high] if ty.scalar_bits() == 16 => pack(at, low, high),
        _ => {
            let part = |lanes| at.node(Op::Bitcast, pair.as_one_int(), [at.build(pair, lanes)]);
            let parts: Values = lanes.chunks_exact(2).map(part).collect();
            at.build(pair.as_one_int().with_lanes(parts.len() as u32), parts)
        }
    };
    at.node(Op::Bitcast, ty, [bits])
}

fn pack(at: At, low: Value, high: Value) -> Value {
    let widen = |extension, lane| at.extend(extension, Ty::I32, at.node(Op::Bitcast, Ty::I16, [lane]));
    if at.d.is_undef(high) {
        return widen(Extension::Any, low);
    }
    let high = at.shift_by(Op::Shl, widen(Extension::Zero, high), 16);
    if at.d.is_undef(low) { high } else { at.flagged(Flags::DISJOINT).or(widen(Extension::Zero, low), high) }
}

/// A shuffle is done two lanes at a time.
pub(super) fn shuffle(d: &Dag, node: Node) -> Option<Value> {
    let (at, ty, sources, mask) = (d.at(node), d.ty(node), d.first_args::<2>(node), d.shuffle_mask(node)?);
    let (pair, count) = (ty.with_lanes(2), ty.lane_count());
    let source = |lane: u32| sources[(lane / count) as usize];
    let pair_around = |lane: u32| at.subvector(pair, source(lane), (lane % count) & !1);
    let alone = |lane: Option<u32>| match lane {
        Some(lane) => at.lane(source(lane), lane % count),
        None => at.lane(sources[0], u32::MAX),
    };
    let piece = |lanes: &[Option<u32>]| match *lanes {
        [Some(a), Some(b)] if ty.scalar_bits() == 16 && a % 2 == 0 && b == a + 1 => pair_around(a),
        [Some(a), Some(b)] if a % 2 == 1 && b % 2 == 0 && d.legal.is_native(Op::VectorShuffle, pair) => {
            match [a, b].map(pair_around) {
                [a, b] if a == b => at.shuffle(pair, a, at.poison(pair), [Some(1), Some(0)]),
                [a, b] => at.shuffle(pair, a, b, [Some(1), Some(2)]),
            }
        }
        _ => at.build(pair, [lanes[0], lanes[1]].map(alone)),
    };
    Some(at.concat(ty, mask.chunks_exact(2).map(piece).collect::<Values>()))
}

/// The same operation on each half of the operands that are vectors.
pub(super) fn in_halves(at: At, node: Node) -> Value {
    let (d, plain) = (at.d, at.unflagged());
    let split = |arg| if d.ty(arg).is_vector() { plain.split(arg) } else { [arg; 2] };
    let args: Vec<_> = d.args(node).into_iter().map(split).collect();
    let half =
        |side: usize| at.node(d.op(node), d.ty(node).halved(), args.iter().map(|it| it[side]).collect::<Values>());
    plain.concat(d.ty(node), [0, 1].map(half))
}

pub(super) fn sign_extend_lanes(d: &Dag, node: Node) -> Option<Value> {
    let (at, [vector, narrow]) = (d.at(node), d.first_args(node));
    let (lanes, narrow) = (d.lanes(vector), at.type_name(d.named_type(narrow)?.element()));
    Some(
        at.build(
            d.ty(node),
            lanes.into_iter().map(|it| at.binary(Op::SignExtendInreg, it, narrow)).collect::<Values>(),
        ),
    )
}

/// A select moves one dword. All of them must see the same condition, even if it is undefined.
pub(super) fn select(d: &Dag, node: Node) -> Value {
    let (at, ty, [condition, yes, no]) = (d.at(node), d.ty(node), d.first_args(node));
    if ty.bits() > 64 {
        return in_halves(at.like(node), node);
    }
    let (condition, indices) = (at.freeze(condition), [0, 1].map(|lane| at.index(lane)));
    let pairs = [yes, no].map(|it| at.node(Op::Bitcast, PAIR, [it]));
    let dwords = indices.map(|index| {
        let [yes, no] = pairs.map(|pair| at.node(Op::ExtractVectorElt, Ty::I32, [pair, index]));
        at.flagged(Flags::empty()).select(condition, yes, no)
    });
    at.node(Op::Bitcast, ty, [at.build(PAIR, dwords)])
}
