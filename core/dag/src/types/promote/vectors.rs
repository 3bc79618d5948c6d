//! Vectors whose lanes are promoted, which are those of odd widths, and promoted lanes of any vector.

use Extension::{Any, Zero};
use TypeAction::PromoteInteger;

use super::Step;
use crate::prelude::*;

pub(super) fn result(s: &Step) -> Option<Value> {
    let (d, at, next, lane) = (s.d, s.at, s.next, s.next.element());
    Some(match s.op {
        Op::ExtractVectorElt => {
            let wide = s.one_if(PromoteInteger, s.arg(0));
            match wide != s.arg(0) && d.ty(wide).scalar_bits() >= next.width() {
                true => at.resize(Any, next, s.redo(d.ty(wide).element(), [wide, s.arg(1)])),
                false => s.redo(next, s.args::<2>()),
            }
        }
        Op::BuildVector => {
            let widen = |arg| if d.ty(arg).bits() < lane.bits() { at.extend(Any, lane, arg) } else { arg };
            at.build(next, d.args(s.node).into_iter().map(widen).collect::<Values>())
        }
        Op::ScalarToVector => s.redo(next, [at.extend(Any, lane, s.arg(0))]),
        Op::InsertVectorElt => s.redo(next, [s.one(s.arg(0)), at.resize(Any, lane, s.arg(1)), s.arg(2)]),
        Op::InsertSubvector => {
            let part = at.extend(Any, d.ty(s.arg(1)).with_element(lane), s.arg(1));
            s.redo(next, [s.one(s.arg(0)), part, s.arg(2)])
        }
        Op::VectorShuffle => at.shuffle(next, s.one(s.arg(0)), s.one(s.arg(1)), d.shuffle_mask(s.node)?),
        Op::ExtractSubvector => {
            let [vector, first] = s.args();
            let taken = d.ty(s.one_if(PromoteInteger, vector)).element();
            let take = |step| {
                let index = at.add(first, at.int(d.ty(first), step));
                at.resize(Any, lane, at.node(Op::ExtractVectorElt, taken, [vector, index]))
            };
            at.build(next, (0..next.lane_count()).map(take).collect::<Values>())
        }
        Op::ConcatVectors => concatenation(s),
        _ => return None,
    })
}

fn concatenation(s: &Step) -> Value {
    let mut lanes = Vec::new();
    for part in s.d.args(s.node).into_iter().map(|part| s.one_if(PromoteInteger, part)) {
        lanes.extend(
            (0..s.d.ty(part).lane_count()).map(|lane| s.at.resize(Any, s.next.element(), s.at.lane(part, lane))),
        );
    }
    s.at.build(s.next, lanes)
}

pub(super) fn truncation(s: &Step) -> Value {
    let (at, next, source) = (s.at, s.next, s.arg(0));
    match s.action(source) {
        TypeAction::Split => at.concat(next, s.halves(source).map(|half| at.truncate(next.halved(), half))),
        TypeAction::Widen => {
            let long = s.d.ty(s.one(source));
            let narrow = at.truncate(long.with_element(s.ty), s.one(source));
            at.subvector(next, at.extend(Zero, long.with_element(next), narrow), 0)
        }
        _ => at.truncate(next, s.one_if(PromoteInteger, source)),
    }
}

pub(super) fn cast_of_widened(s: &Step) -> Option<Value> {
    let bits = s.d.next_type(s.d.ty(s.arg(0))).width();
    let long = s.ty.with_lanes(bits / s.ty.width() * s.ty.lane_count());
    (s.action(s.arg(0)) == TypeAction::Widen && long.width() == bits && long.is_vector() && s.is_legal(long))
        .then(|| s.at.extend(Any, s.next, s.at.subvector(s.ty, s.at.bitcast(long, s.one(s.arg(0))), 0)))
}

pub(super) fn operand(s: &Step) -> Option<Value> {
    let (d, at, ty) = (s.d, s.at, s.ty);
    Some(match s.op {
        Op::ExtractVectorElt => {
            let (vector, index) = (s.one(s.arg(0)), at.resize(Zero, Ty::I32, s.arg(1)));
            at.resize(Any, ty, s.redo(d.ty(vector).element(), [vector, index]))
        }
        Op::ExtractSubvector => {
            let vector = s.one(s.arg(0));
            at.truncate(ty, s.redo(ty.with_element(d.ty(vector)), [vector, s.arg(1)]))
        }
        Op::ConcatVectors => concatenation(s),
        _ => return None,
    })
}
