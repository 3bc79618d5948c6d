//! A long vector is held as two halves.

use TypeAction::Split;

use super::{Form, Step, is_conversion, is_lanewise, is_strict_conversion, low_lane_extension, shuffles};
use crate::expand::reduction_step;
use crate::prelude::*;
use crate::types::memory::Slot;

impl Step<'_> {
    /// The halves of any vector.
    fn split(&self, at: At, vector: Value) -> [Value; 2] {
        if self.action(vector) == Split { self.halves(vector) } else { at.split(vector) }
    }

    /// The side that has a fixed lane, with its half and the lane's index in there.
    pub(in crate::types) fn half_with_lane(&self, vector: Value, index: Value, lane: u64) -> (usize, [Value; 2]) {
        let [low, high] = self.halves(vector);
        match lane.checked_sub(self.d.ty(low).lane_count().into()) {
            None => (0, [low, index]),
            Some(lane) => (1, [high, self.at.int(self.d.ty(index), lane)]),
        }
    }

    /// The operation on the low halves of its vectors, and on the high ones.
    fn on_halves(&self, at: At, split: impl Fn(Value) -> [Value; 2]) -> [Value; 2] {
        let halve = |arg| if self.d.ty(arg).is_vector() { split(arg) } else { [arg; 2] };
        let args: Vec<_> = self.d.args(self.node).into_iter().map(halve).collect();
        [0, 1]
            .map(|side| self.on_lanes(at, self.ty.lane_count() / 2, args.iter().map(|it| it[side]).collect::<Values>()))
    }

    /// Two chains are joined, and two vectors put together.
    fn rejoin(&self, halves: [Value; 2], index: usize, ty: Ty) -> Value {
        let halves = halves.map(|half| half.result(index));
        if ty == Ty::OTHER { self.at.join(halves) } else { self.at.concat(ty, halves) }
    }
}

pub(in crate::types) fn result(s: &Step) -> Option<[Value; 2]> {
    let (d, at, half) = (s.d, s.at, s.next);
    Some(match s.op {
        Op::Undef | Op::Poison => [at.undef(half); 2],
        Op::Select => s.on_each_half(at, 1..3),
        Op::SelectCc => s.on_each_half(at, 2..4),
        Op::Vselect => s.on_halves(at, |vector| s.split(at, vector)),
        Op::Bitcast => match s.action(s.arg(0)) {
            Split | TypeAction::ExpandInteger => s.halves(s.arg(0)),
            _ => s.cut(s.as_integer(s.arg(0))),
        }
        .map(|part| s.cast(half, part)),
        Op::BuildVector | Op::ConcatVectors => {
            let args = d.args(s.node);
            let (low, high) = args.split_at(args.len() / 2);
            [low, high].map(|args| s.redo(half, args))
        }
        Op::ScalarToVector => [s.redo(half, [s.arg(0)]), at.poison(half)],
        Op::ExtractSubvector => {
            let first = u32::try_from(d.u64(s.arg(1))?).ok()?;
            [s.redo(half, s.args::<2>()), at.subvector(half, s.arg(0), first + half.lane_count())]
        }
        Op::InsertSubvector | Op::InsertVectorElt => insertion(s)?,
        Op::VectorShuffle => shuffles::split(s)?,
        Op::VectorCompress => at.split(d.expand_compression(s.node)),
        Op::VectorReverse => {
            let [low, high] = s.halves(s.arg(0));
            [high, low].map(|it| at.unary(s.op, it))
        }
        Op::Load => load(s)?,
        op if low_lane_extension(op).is_some() => extend_low_lanes(s),
        op if op.extension().is_some() && extends_in_two_steps(s) => {
            at.split(s.redo(doubled(d.ty(s.arg(0))), [s.arg(0)])).map(|part| s.redo(half, [part]))
        }
        op if is_lanewise(op) => {
            let second_is_local = matches!(op, Op::Fldexp | Op::Fcopysign | Op::IsFpclass);
            let split = |vector| s.split(if second_is_local { d.at(vector) } else { at }, vector);
            let halves = s.on_halves(if op == Op::Setcc { at } else { at.like(s.node) }, split);
            s.settle_other(
                |index| Form::Halves(halves.map(|it| it.result(index))),
                |index, ty| s.rejoin(halves, index, ty),
            );
            // llc gives a function with two results its first, whichever is illegal.
            if s.value.index == 0 || op == Op::Ffrexp { halves } else { halves.map(|it| it.result(1)) }
        }
        _ => return None,
    })
}

fn doubled(ty: Ty) -> Ty {
    ty.with_element(Ty::int(ty.scalar_bits() * 2))
}

/// Halves of the source would be illegal, but with lanes twice as wide they are not.
fn extends_in_two_steps(s: &Step) -> bool {
    let from = s.d.ty(s.arg(0));
    from.scalar_bits() * 2 < s.ty.scalar_bits()
        && !s.is_legal(from.halved())
        && [from, doubled(from), doubled(from).halved()].into_iter().all(|ty| s.is_legal(ty))
}

fn extend_low_lanes(s: &Step) -> [Value; 2] {
    let ([low, _], half) = (s.split(s.at, s.arg(0)), s.ty.halved());
    let (from, count) = (s.d.ty(low), half.lane_count());
    let mask: Vec<_> = (0..from.lane_count()).map(|lane| (lane < count).then_some(lane + count)).collect();
    [low, s.at.shuffle(from, low, s.at.undef(from), mask)].map(|part| s.redo(half, [part]))
}

fn load(s: &Step) -> Option<[Value; 2]> {
    let load = s.d.as_load(s.node)?;
    let stored = load.memory_ty.halved();
    s.at.undef(s.d.ty(load.address));
    if stored.is_whole_bytes() {
        return Some(s.load_halves(&load, [stored; 2], |bytes| s.at.offset_within(load.address, bytes)));
    }
    let [value, chain] = s.d.load_lanes(&load);
    let halves = s.at.split(value);
    s.replace(1, chain);
    Some(halves)
}

/// Of a lane or of several.
fn insertion(s: &Step) -> Option<[Value; 2]> {
    let (d, at, half, [vector, new, index]) = (s.d, s.at, s.next, s.args());
    let Some(first) = d.u64(index) else { return Some(insert_through_stack(s)) };
    let middle = u64::from(half.lane_count());
    if first < middle && first + u64::from(d.ty(new).lane_count()) > middle {
        if s.action(new) == TypeAction::Widen
            && d.is_undef(vector)
            && s.ty.element() == Ty::I1
            && d.ty(s.one(new)) == s.ty
        {
            return Some(d.at(s.one(new)).split(s.one(new)));
        }
        let align = d.slot_align(s.ty);
        let slot = Slot::new(at, s.ty, align).holding(vector, align);
        let (near, pointer) = (d.at(index), d.ty(slot.address));
        let last = near.int(pointer, s.ty.lane_count() - d.ty(new).lane_count());
        let offset = near.mul(near.binary(Op::Umin, index, last), near.int(pointer, s.ty.scalar_bits() / 8));
        let changed = slot.somewhere(near.pointer_sum(slot.address, offset)).holding(new, d.natural_align(d.ty(new)));
        return Some(slot.after(&changed).load_halves(half, align));
    }
    let mut halves = s.halves(vector);
    let (side, [part, index]) = s.half_with_lane(vector, index, first);
    halves[side] = s.redo(half, [part, new, index]);
    Some(halves)
}

/// Lanes in memory must be whole bytes.
fn with_byte_lanes(s: &Step, vector: Value) -> Value {
    let ty = s.d.ty(vector);
    if ty.element().is_whole_bytes() {
        return vector;
    }
    s.at.extend(Extension::Any, ty.with_element(Ty::int(ty.scalar_bits().next_power_of_two().max(8))), vector)
}

/// The slot that holds a vector, the place of one lane in it, and the alignments of the two.
fn spill<'a>(s: &Step<'a>, vector: Value, index: Value) -> ([Slot<'a>; 2], [u64; 2]) {
    let ty = s.d.ty(vector);
    let align = s.d.slot_align(ty);
    let slot = Slot::new(s.at, ty, align).holding(vector, align);
    let lane = slot.somewhere(s.d.lane_address(slot.address, ty, index, Flags::empty()));
    ([slot, lane], [align, 1 << (align | ty.element().store_size()).trailing_zeros()])
}

fn insert_through_stack(s: &Step) -> [Value; 2] {
    let (at, [vector, new, index]) = (s.at, s.args());
    let vector = with_byte_lanes(s, vector);
    let ty = s.d.ty(vector);
    let new = if ty.element().bits() > s.d.ty(new).bits() { at.extend(Extension::Any, ty.element(), new) } else { new };
    let ([slot, lane], [align, lane_align]) = spill(s, vector, index);
    let halves = slot.after(&lane.holding_as(new, ty.element(), lane_align)).load_halves(ty.halved(), align);
    if ty == s.ty { halves } else { halves.map(|half| at.truncate(s.next, half)) }
}

pub(in crate::types) fn operand(s: &Step) -> Option<Value> {
    let (d, at, ty) = (s.d, s.at, s.ty);
    Some(match s.op {
        Op::Bitcast => s.cast(ty, s.paste(s.halves(s.arg(0)).map(|half| s.as_integer(half)))),
        Op::ExtractVectorElt => extract_lane(s),
        Op::ExtractSubvector => extract_part(s)?,
        Op::InsertSubvector => {
            let ([low, high], first) = (s.halves(s.arg(1)), u32::try_from(d.u64(s.arg(2))?).ok()?);
            at.insert_subvector(s.redo(ty, [s.arg(0), low, s.arg(2)]), high, first + d.ty(low).lane_count())
        }
        Op::ConcatVectors => at.build(ty, s.lanes_of_parts(|part| part)),
        Op::Store => {
            let store = d.as_store(s.node)?;
            let stored = store.memory_ty.halved();
            if stored.is_whole_bytes() { s.store_halves(&store, [stored; 2]) } else { d.store_lanes(&store) }
        }
        Op::Vselect => select_by_halves(s),
        Op::VectorCompress => at.concat(ty, at.split(d.expand_compression(s.node))),
        Op::Fcopysign | Op::Fldexp if !s.is_legal(ty.halved()) => d.unroll(s.node),
        Op::Fcopysign | Op::Fldexp => at.concat(ty, s.on_halves(at, |vector| at.split(vector))),
        Op::FakeUse => {
            let fake_use = |chain, half| d.at(Node::ENTRY).node(s.op, ty, [chain, half]);
            s.halves(s.arg(1)).into_iter().fold(s.arg(0), fake_use)
        }
        Op::VecreduceSeqFadd | Op::VecreduceSeqFmul => {
            s.halves(s.arg(1)).into_iter().fold(s.arg(0), |sum, half| at.like(s.node).binary(s.op, sum, half))
        }
        op if op.is_reduction() => {
            let (at, [low, high]) = (at.like(s.node), s.halves(s.arg(0)));
            at.node(op, ty, [at.binary(reduction_step(op), low, high)])
        }
        op if low_lane_extension(op).is_some() => at.concat(ty, extend_low_lanes(s)),
        Op::Truncate | Op::SintToFp | Op::UintToFp if narrows_in_two_steps(s) => {
            let bits = d.ty(s.arg(0)).scalar_bits() / 2;
            let lane = if ty.holds_ints() {
                Ty::int(bits)
            } else {
                [Ty::F32, Ty::F64].into_iter().find(|it| it.width() == bits)?
            };
            let between = ty.with_element(lane);
            let whole = at.concat(between, s.halves(s.arg(0)).map(|half| s.redo(between.halved(), [half])));
            if ty.holds_ints() { at.truncate(ty, whole) } else { at.round(ty, whole, false) }
        }
        op if is_conversion(op) || is_strict_conversion(op) || (Op::Lround..=Op::Llrint).contains(&op) => by_halves(s),
        Op::Setcc | Op::Scmp | Op::Ucmp | Op::FpToSintSat | Op::FpToUintSat => by_halves(s),
        _ => return None,
    })
}

/// The whole result of an operation on split operands.
pub(super) fn by_halves(s: &Step) -> Value {
    let halves = s.on_halves(s.at, |vector| s.halves(vector));
    if s.op.is_strict() {
        s.replace(1, s.rejoin(halves, 1, Ty::OTHER));
    }
    s.at.concat(s.ty, halves)
}

pub(super) fn select_by_halves(s: &Step) -> Value {
    let [yes, no, mask] = [1, 2, 0].map(|slot| s.at.split(s.arg(slot)));
    s.at.concat(s.ty, [0, 1].map(|side| s.redo(s.ty.halved(), [mask[side], yes[side], no[side]])))
}

/// Halves of the result would be illegal, while the source does not end up in scalars.
fn narrows_in_two_steps(s: &Step) -> bool {
    let mut from = s.d.ty(s.arg(0));
    while s.d.legal.type_action(from) == Split {
        from = from.halved();
    }
    !s.is_legal(s.ty.halved())
        && from.scalar_bits() > s.ty.scalar_bits() * 2
        && s.d.legal.type_action(from) != TypeAction::Scalarize
}

fn extract_lane(s: &Step) -> Value {
    let (d, [vector, index]) = (s.d, s.args());
    if let Some(lane) = d.u64(index) {
        return s.update(s.half_with_lane(vector, index, lane).1.into_iter().enumerate());
    }
    let bytes = with_byte_lanes(s, vector);
    let element = d.ty(bytes).element();
    if bytes != vector {
        return s.at.resize(Extension::Any, s.ty, s.redo(element, [bytes, index]));
    }
    let ([_, lane], [_, align]) = spill(s, vector, index);
    lane.load_as(s.ty, element, align)
}

fn extract_part(s: &Step) -> Option<Value> {
    let (d, at, ty, [low, high]) = (s.d, s.at, s.ty, s.halves(s.arg(0)));
    let (first, count, half) = (u32::try_from(d.u64(s.arg(1))?).ok()?, ty.lane_count(), d.ty(low));
    let middle = half.lane_count();
    Some(match first.checked_sub(middle) {
        None if first + count <= middle => s.redo(ty, [low, s.arg(1)]),
        None => {
            let take =
                |lane| if lane < middle { d.at(low).lane(low, lane) } else { d.at(high).lane(high, lane - middle) };
            at.build(ty, (first..first + count).map(take).collect::<Values>())
        }
        Some(first) if first.is_multiple_of(count) => at.subvector(ty, high, first),
        Some(first) => {
            let mask: Vec<_> = (0..middle).map(|lane| (lane < count).then_some(first + lane)).collect();
            at.subvector(ty, at.shuffle(half, high, at.poison(half), mask), 0)
        }
    })
}

impl Step<'_> {
    /// All lanes of a concatenation, each taken from the `source` of its part.
    pub(super) fn lanes_of_parts(&self, source: impl Fn(Value) -> Value) -> Vec<Value> {
        let (count, source) = (self.d.ty(self.arg(0)).lane_count(), &source);
        let lanes = |part| (0..count).map(move |lane| self.at.lane_as(self.ty.element(), source(part), lane));
        self.d.args(self.node).into_iter().flat_map(lanes).collect()
    }
}
