//! A vector of odd length is held in a longer one, whose extra lanes are undefined.

use TypeAction::{Split, Widen};

use super::{Form, Step, extending_low_lanes, low_lane_extension, split, widen_arithmetic, widen_memory};
use crate::expand::reduction_step;
use crate::prelude::*;

impl Step<'_> {
    /// `op` is `build_vector` or `concat_vectors`. What is missing is of the kind `gap`, which is made even if nothing is.
    pub(super) fn padded(&self, at: At, op: Op, ty: Ty, mut parts: Vec<Value>, gap: Op) -> Value {
        let part = self.d.ty(parts[0]);
        parts.resize((ty.lane_count() / part.lane_count()) as usize, at.leaf(gap, part, Data::None));
        at.node(op, ty, parts)
    }

    /// A vector with another number of lanes. New ones are undefined, or else zero.
    pub(super) fn lengthened(&self, vector: Value, ty: Ty, is_zeroed: bool) -> Value {
        let (at, from, count) = (self.d.at(vector), self.d.ty(vector), ty.lane_count());
        if from == ty {
            return vector;
        }
        if count.is_multiple_of(from.lane_count()) {
            let mut parts =
                vec![if is_zeroed { at.zero(from) } else { at.undef(from) }; (count / from.lane_count()) as usize];
            parts[0] = vector;
            return at.concat(ty, parts);
        }
        if from.lane_count().is_multiple_of(count) {
            return at.subvector(ty, vector, 0);
        }
        let kept = count.min(from.lane_count());
        let long =
            self.padded(at, Op::BuildVector, ty, (0..kept).map(|lane| at.lane(vector, lane)).collect(), Op::Undef);
        if !is_zeroed {
            return long;
        }
        let [on, off] = [at.all_ones(ty.element()), at.zero(ty.element())];
        at.and(long, at.build(ty, (0..count).map(|lane| if lane < kept { on } else { off }).collect::<Values>()))
    }
}

pub(in crate::types) fn result(s: &Step) -> Option<Form> {
    let (d, at, long) = (s.d, s.at, s.next);
    let (count, long_count) = (s.ty.lane_count(), long.lane_count());
    Some(Form::One(match s.op {
        Op::Undef | Op::Poison => at.undef(long),
        Op::BuildVector => s.padded(at, s.op, long, d.args(s.node).to_vec(), Op::Poison),
        Op::ScalarToVector => s.redo(long, [s.arg(0)]),
        Op::InsertVectorElt | Op::InsertSubvector => s.redo(long, [s.one(s.arg(0)), s.arg(1), s.arg(2)]),
        Op::ConcatVectors => concatenation(s),
        Op::ExtractSubvector => {
            let (vector, first) = (s.one_if(Widen, s.arg(0)), u32::try_from(d.u64(s.arg(1))?).ok()?);
            if first == 0 && d.ty(vector) == long {
                vector
            } else if first.is_multiple_of(long_count) && first + long_count < d.ty(vector).lane_count() {
                s.redo(long, [vector, s.arg(1)])
            } else {
                s.padded(
                    at,
                    Op::BuildVector,
                    long,
                    (first..first + count).map(|lane| at.lane(vector, lane)).collect(),
                    Op::Poison,
                )
            }
        }
        Op::VectorShuffle => {
            let moved = |lane: u32| if lane < count { lane } else { lane - count + long_count };
            let mut mask: Vec<_> = d.shuffle_mask(s.node)?.iter().map(|lane| lane.map(moved)).collect();
            mask.resize(long_count as usize, None);
            at.shuffle(long, s.one(s.arg(0)), s.one(s.arg(1)), mask)
        }
        Op::Bitcast => cast_result(s),
        Op::Load => return widen_memory::load(s),
        Op::AssertZext => s.redo(long, [s.lengthened(s.arg(0), long, true), s.arg(1)]),
        Op::Vselect if s.action(s.arg(0)) == Split => s.lengthened(split::select_by_halves(s), long, false),
        Op::Vselect => {
            let mask = s.one_if(Widen, s.arg(0));
            s.redo(long, [s.lengthened(mask, long.with_element(d.ty(mask)), false), s.one(s.arg(1)), s.one(s.arg(2))])
        }
        Op::VectorCompress => {
            let [vector, mask, rest] = s.args();
            let vector = s.lengthened(vector, long, false);
            s.redo(
                long,
                [vector, s.lengthened(mask, long.with_element(d.ty(mask)), true), s.lengthened(rest, long, false)],
            )
        }
        Op::Select => s.redo_on_forms(Widen, long),
        Op::SelectCc => s.redo(long, [s.arg(0), s.arg(1), s.one(s.arg(2)), s.one(s.arg(3)), s.arg(4)]),
        op if let Some(extension) = low_lane_extension(op) => {
            let source = s.one_if(Widen, s.arg(0));
            if source != s.arg(0) && d.ty(source).bits() == long.bits() {
                return Some(Form::One(s.redo(long, [source])));
            }
            let lanes = 0..long_count.min(d.ty(s.arg(0)).lane_count());
            let mut lanes: Vec<_> =
                lanes.map(|lane| at.extend(extension, long.element(), at.lane(source, lane))).collect();
            lanes.resize_with(long_count as usize, || at.poison(long.element()));
            at.build(long, lanes)
        }
        _ => widen_arithmetic::result(s)?,
    }))
}

fn concatenation(s: &Step) -> Value {
    let (d, long, parts) = (s.d, s.next, s.d.args(s.node));
    let (count, long_count) = (d.ty(parts[0]).lane_count(), long.lane_count());
    if s.action(parts[0]) != Widen {
        if long_count.is_multiple_of(count) {
            return s.padded(s.at, s.op, long, parts.to_vec(), Op::Poison);
        }
    } else if let Some(first) = sole_part(s, long) {
        return first;
    } else if parts.len() == 2 && d.next_type(d.ty(parts[0])) == long {
        let mut mask: Vec<_> = (0..count).chain(long_count..long_count + count).map(Some).collect();
        mask.resize(long_count as usize, None);
        return s.at.shuffle(long, s.one(parts[0]), s.one(parts[1]), mask);
    }
    s.padded(s.at, Op::BuildVector, long, s.lanes_of_parts(|part| s.one_if(Widen, part)), Op::Poison)
}

/// The form of a concatenation's first part, if it has this type and the rest is undefined.
fn sole_part(s: &Step, ty: Ty) -> Option<Value> {
    let parts = s.d.args(s.node);
    (s.d.next_type(s.d.ty(parts[0])) == ty && parts[1..].iter().all(|&part| s.d.is_undef(part)))
        .then(|| s.one(parts[0]))
}

fn cast_result(s: &Step) -> Value {
    let (d, at, long, original) = (s.d, s.at, s.next, s.d.ty(s.arg(0)));
    let has_form = s.action(s.arg(0)) == if original.is_vector() { Widen } else { TypeAction::PromoteInteger };
    let source = if has_form { s.one(s.arg(0)) } else { s.arg(0) };
    let from = d.ty(source);
    if has_form && from.bits() == long.bits() {
        return s.cast(long, source);
    }
    let shape = original.with_lanes(long.width() / original.scalar_bits());
    if !long.width().is_multiple_of(from.scalar_bits()) || !s.is_legal(shape) {
        return s.through_stack(source, long);
    }
    let padded = if !from.is_vector() {
        at.node(Op::ScalarToVector, shape, [source])
    } else if long.bits().is_multiple_of(from.bits()) {
        at.poison(from);
        s.padded(at, Op::ConcatVectors, shape, vec![source], Op::Poison)
    } else {
        s.padded(at, Op::BuildVector, shape, d.lanes(source), Op::Poison)
    };
    s.cast(long, padded)
}

pub(in crate::types) fn operand(s: &Step) -> Option<Value> {
    let (d, at, ty) = (s.d, s.at, s.ty);
    Some(match s.op {
        Op::ExtractSubvector | Op::ExtractVectorElt => s.redo_on_forms(Widen, ty),
        op if low_lane_extension(op).is_some() => s.redo_on_forms(Widen, ty),
        Op::FakeUse => d.at(Node::ENTRY).node(s.op, ty, [s.arg(0), s.one(s.arg(1))]),
        Op::Store => widen_memory::store(s)?,
        Op::Bitcast => {
            let source = s.one(s.arg(0));
            let shape = ty.with_lanes(d.ty(source).width() / ty.scalar_bits());
            match shape.bits() == d.ty(source).bits() && s.is_legal(shape) {
                true if ty.is_vector() => at.subvector(ty, s.cast(shape, source), 0),
                true => at.lane(s.cast(shape, source), 0),
                false => s.through_stack(source, ty),
            }
        }
        Op::ConcatVectors => sole_part(s, ty).unwrap_or_else(|| at.build(ty, s.lanes_of_parts(|part| s.one(part)))),
        Op::InsertSubvector => {
            let (part, first) = (s.one(s.arg(1)), u32::try_from(d.u64(s.arg(2))?).ok()?);
            if d.ty(part).bits() > ty.bits() {
                return None;
            }
            if d.is_undef(s.arg(0)) && first == 0 {
                return Some(s.redo(ty, [s.arg(0), part, s.arg(2)]));
            }
            let insert = |vector, lane| s.insert_lane(at, vector, at.lane(part, lane), first + lane);
            (0..d.ty(s.arg(1)).lane_count()).fold(s.arg(0), insert)
        }
        Op::Vselect => {
            let long = ty.with_lanes((ty.lane_count() + 1).next_power_of_two());
            let [yes, no] = [1, 2].map(|slot| at.insert_subvector(at.undef(long), s.arg(slot), 0));
            at.subvector(ty, s.redo(long, [s.one(s.arg(0)), yes, no]), 0)
        }
        op if op.is_reduction() => {
            let mut args = d.args(s.node);
            let short = args.pop()?;
            let neutral = at.like(s.node).neutral(reduction_step(op), d.ty(short).element())?;
            let extra = d.ty(short).lane_count()..d.ty(s.one(short)).lane_count();
            args.push(extra.fold(s.one(short), |vector, lane| s.insert_lane(at, vector, neutral, lane)));
            at.like(s.node).node(op, ty, args)
        }
        op if let Some(extension) = op.extension()
            && let Some(source) = of_same_size(s) =>
        {
            at.node(extending_low_lanes(extension), ty, [source])
        }
        _ => widen_arithmetic::operand(s)?,
    })
}

/// The operand's form, with as many lanes as give it the size of the result.
fn of_same_size(s: &Step) -> Option<Value> {
    let source = s.one(s.arg(0));
    let from = s.d.ty(source);
    let shape = from.with_lanes(s.ty.width() / from.scalar_bits());
    if shape.bits() != s.ty.bits() || shape != from && !s.is_legal(shape) {
        return None;
    }
    Some(match shape.lane_count().cmp(&from.lane_count()) {
        std::cmp::Ordering::Equal => source,
        std::cmp::Ordering::Greater => s.at.insert_subvector(s.at.undef(shape), source, 0),
        std::cmp::Ordering::Less => s.at.subvector(shape, source, 0),
    })
}
