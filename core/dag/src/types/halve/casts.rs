//! Wide integers to and from other types, and as lanes of vectors.

use Extension::{Any, Sign, Zero};

use super::Step;
use crate::prelude::*;
use crate::types::memory::Slot;

pub(super) fn result(s: &Step) -> Option<[Value; 2]> {
    let (d, at, half) = (s.d, s.at, s.next);
    let beyond_half = |ty: Ty| (ty.bits() > half.bits()).then(|| Ty::int(ty.width() - half.width()));
    Some(match s.op {
        Op::AnyExtend | Op::SignExtend | Op::ZeroExtend => {
            let (source, extension) = (s.arg(0), s.op.extension()?);
            let Some(rest) = beyond_half(d.ty(source)) else {
                return Some(s.extended(extension, s.redo(half, [source])));
            };
            let [low, high] = s.cut(s.one(source));
            match extension {
                Any => [low, high],
                Sign => [low, at.sign_extend_in_place(high, rest)],
                Zero => [low, at.zero_extend_in_place(high, rest)],
            }
        }
        Op::AssertSext | Op::AssertZext | Op::SignExtendInreg => {
            let [low, high] = s.halves(s.arg(0));
            match beyond_half(d.named_type(s.arg(1))?) {
                Some(rest) => [low, at.binary(s.op, high, at.type_name(rest))],
                None => s.extended(if s.op == Op::AssertZext { Zero } else { Sign }, at.binary(s.op, low, s.arg(1))),
            }
        }
        Op::Truncate => [at.truncate(half, s.arg(0)), at.truncate(half, at.shift_by(Op::Srl, s.arg(0), half.width()))],
        Op::Bitcast => cast_result(s),
        Op::ExtractVectorElt => {
            let [vector, index] = s.args();
            let vector = at.extend(Any, d.ty(vector).with_element(s.ty), vector);
            let pairs = s.cast(half.with_lanes(d.ty(vector).lane_count() * 2), vector);
            let first = at.add(index, index);
            [s.redo(half, [pairs, first]), s.redo(half, [pairs, at.add(first, at.int(d.ty(index), 1))])]
        }
        _ => return None,
    })
}

fn cast_result(s: &Step) -> [Value; 2] {
    let (at, half, source) = (s.at, s.next, s.arg(0));
    let halves = match s.action(source) {
        TypeAction::ExpandInteger | TypeAction::Split => s.halves(source),
        TypeAction::SoftenFloat | TypeAction::Scalarize => s.cut(s.as_integer(s.one(source))),
        TypeAction::Widen => {
            let part = s.d.ty(source).halved();
            [0, part.lane_count()].map(|first| at.subvector(part, s.one(source), first))
        }
        _ => return from_lanes(s).unwrap_or_else(|| from_stack(s)),
    };
    halves.map(|it| s.cast(half, it))
}

/// Takes the widest lanes that are legal, and pairs them up until two are left.
fn from_lanes(s: &Step) -> Option<[Value; 2]> {
    let narrower = |ty: &Ty| Some(Ty::int(ty.scalar_bits() / 2).with_lanes(ty.lane_count() * 2));
    let mut shapes = std::iter::successors(Some(s.next.with_lanes(2)), narrower).take_while(|ty| ty.scalar_bits() >= 8);
    let shape = shapes.find(|&ty| s.is_legal(ty)).filter(|_| s.d.ty(s.arg(0)).is_vector())?;
    let vector = s.cast(shape, s.arg(0));
    let mut parts: Vec<_> = (0..shape.lane_count()).map(|lane| s.at.lane(vector, lane)).collect();
    while parts.len() > 2 {
        parts =
            parts.chunks(2).map(|pair| s.at.node(Op::BuildPair, Ty::int(s.d.ty(pair[0]).width() * 2), pair)).collect();
    }
    parts.try_into().ok()
}

fn from_stack(s: &Step) -> [Value; 2] {
    let (d, half, from) = (s.d, s.next, s.d.ty(s.arg(0)));
    let (align, bytes) = (d.slot_align(half), half.store_size());
    let slot = Slot::new(s.at, from, align.max(d.slot_align(from))).holding(s.arg(0), d.natural_align(from));
    [slot.load(half, align), slot.further(s.at.offset(slot.address, bytes), bytes).load(half, align)]
}

pub(super) fn operand(s: &Step) -> Option<Value> {
    let (d, at, ty) = (s.d, s.at, s.ty);
    Some(match s.op {
        Op::Bitcast if ty.is_vector() => {
            let pair = d.next_type(d.ty(s.arg(0))).with_lanes(2);
            let shape = if s.is_legal(pair) { pair } else { ty };
            s.cast(ty, at.build(shape, cut_into(s, s.arg(0), shape.lane_count(), shape.element())))
        }
        Op::Bitcast => s.through_stack(s.arg(0), ty),
        Op::BuildVector => {
            let lanes: Vec<_> = d.args(s.node).into_iter().flat_map(|lane| s.halves(lane)).collect();
            s.cast(ty, at.build(d.ty(lanes[0]).with_lanes(ty.lane_count() * 2), lanes))
        }
        _ => return None,
    })
}

fn cut_into(s: &Step, value: Value, count: u32, lane: Ty) -> Vec<Value> {
    if count <= 1 {
        return vec![s.at.bitcast(lane, value)];
    }
    s.cut(value).into_iter().flat_map(|half| cut_into(s, half, count / 2, lane)).collect()
}
