//! Loading and storing just the real lanes of a widened vector, in the largest pieces that the target has.

use super::{Form, Step};
use crate::Load;
use crate::prelude::*;

/// The best type for the next piece of `long`, when `left` bits remain. It may be as large as `reach` too.
fn piece_type(s: &Step, long: Ty, left: u64, reach: u64) -> Ty {
    let (legal, element) = (s.d.legal, long.element());
    if left == element.bits() {
        return element;
    }
    let fits = |ty: &Ty| {
        matches!(legal.type_action(*ty), TypeAction::Legal | TypeAction::PromoteInteger)
            && long.bits().is_multiple_of(ty.bits())
            && (long.bits() / ty.bits()).is_power_of_two()
            && ty.bits() <= left.max(reach)
    };
    let widest_first = || legal.listed_types().iter().rev().copied();
    let scalar =
        widest_first().filter(|ty| ty.is_scalar_int() && ty.bits() > element.bits()).find(fits).unwrap_or(element);
    if scalar.bits() == long.bits() {
        return scalar;
    }
    let mut vectors = widest_first().filter(|ty| ty.is_vector() && ty.element() == element).filter(fits);
    vectors.find(|&ty| ty.bits() > scalar.bits() || ty == long).unwrap_or(scalar)
}

/// Types that cover so many bits, each no larger than the last.
fn piece_types(s: &Step, long: Ty, mut left: u64, reach: impl Fn(u64) -> u64) -> Vec<Ty> {
    let mut types: Vec<Ty> = Vec::new();
    while left > 0 {
        let ty = types
            .last()
            .copied()
            .filter(|ty| ty.bits() <= left)
            .unwrap_or_else(|| piece_type(s, long, left, reach(left)));
        types.push(ty);
        left = left.saturating_sub(ty.bits());
    }
    types
}

pub(super) fn load(s: &Step) -> Option<Form> {
    let (at, long, load) = (s.at, s.next, s.d.as_load(s.node)?);
    if !load.memory_ty.is_whole_bytes() {
        s.d.load_lanes(&load).into_iter().enumerate().for_each(|(index, new)| s.replace(index, new));
        return Some(Form::Replaced);
    }
    let pieces = if load.extension.is_some() { load_each_lane(s, &load) } else { load_pieces(s, &load) };
    let chains: Values = pieces.iter().map(|piece| piece.result(1)).collect();
    let value = if load.extension.is_some() {
        s.padded(at, Op::BuildVector, long, pieces, Op::Undef)
    } else {
        assemble(s, pieces)
    };
    s.replace(1, at.join(chains));
    Some(Form::One(value))
}

fn load_each_lane(s: &Step, load: &Load) -> Vec<Value> {
    let stored = load.memory_ty.element();
    let lane = |lane| {
        let offset = u64::from(lane) * (stored.bits() / 8);
        let address = if lane == 0 { load.address } else { s.at.offset_within(load.address, offset) };
        s.load_part(load, s.ty.element(), stored, address, offset)
    };
    (0..s.ty.lane_count()).map(lane).collect()
}

/// A piece may run past the end, if the alignment shows that this is safe.
fn load_pieces(s: &Step, load: &Load) -> Vec<Value> {
    let aligned = if load.mem.is_volatile() || load.mem.is_atomic() { 0 } else { load.mem.align() * 8 };
    let types = piece_types(s, s.next, s.ty.bits(), |left| aligned.min(left + s.next.bits() - s.ty.bits()));
    let (mut address, mut offset) = (load.address, 0);
    let piece = |&ty: &Ty| {
        let piece = s.load_part(load, ty, ty, address, offset);
        if types.len() > 1 {
            address = s.at.offset_within(address, ty.bits() / 8);
            offset += ty.bits() / 8;
        }
        piece
    };
    types.iter().map(piece).collect()
}

/// From the end, shorter pieces are put together into one as long as the piece before them.
fn assemble(s: &Step, mut pieces: Vec<Value>) -> Value {
    let (d, long) = (s.d, s.next);
    let scalars = pieces.split_off(pieces.iter().take_while(|&&piece| d.ty(piece).is_vector()).count());
    let Some(&last) = pieces.last() else { return from_scalars(s, long, &scalars) };
    if !scalars.is_empty() {
        pieces.push(from_scalars(s, d.ty(last), &scalars));
    }
    while let Some(longer) = pieces.iter().rposition(|&piece| d.ty(piece) != d.ty(pieces[pieces.len() - 1])) {
        let tail = pieces.split_off(longer + 1);
        pieces.push(concatenate(s, d.ty(pieces[longer]), tail));
    }
    if pieces.len() == 1 && d.ty(pieces[0]) == long { pieces[0] } else { concatenate(s, long, pieces) }
}

fn concatenate(s: &Step, ty: Ty, mut parts: Vec<Value>) -> Value {
    let part = s.d.ty(parts[0]);
    parts.resize_with((ty.bits() / part.bits()) as usize, || s.at.undef(part));
    s.at.concat(ty, parts)
}

fn from_scalars(s: &Step, ty: Ty, scalars: &[Value]) -> Value {
    let (d, at) = (s.d, s.d.at(scalars[0]));
    let shape = |scalar| d.ty(scalar).with_lanes(ty.width() / d.ty(scalar).width());
    let mut vector = at.node(Op::ScalarToVector, shape(scalars[0]), [scalars[0]]);
    let mut filled = d.ty(scalars[0]).width();
    for &scalar in &scalars[1..] {
        vector =
            s.insert_lane(at, at.node(Op::Bitcast, shape(scalar), [vector]), scalar, filled / d.ty(scalar).width());
        filled += d.ty(scalar).width();
    }
    at.node(Op::Bitcast, ty, [vector])
}

pub(super) fn store(s: &Step) -> Option<Value> {
    let (d, at, store) = (s.d, s.at, s.d.as_store(s.node)?);
    if store.truncates || !store.memory_ty.element().is_whole_bytes() {
        return Some(d.store_lanes(&store));
    }
    let value = s.one(store.value);
    let long = d.ty(value);
    let (mut address, mut bits) = (store.address, 0);
    let piece = |ty: Ty| {
        let part = match ty.is_vector() {
            true => at.subvector(ty, value, bits / long.scalar_bits()),
            false => at.lane(s.cast(ty.with_lanes(long.width() / ty.width()), value), bits / ty.width()),
        };
        let chain = s.store_part(&store, part, ty, address, (bits / 8).into());
        address = at.offset_within(address, ty.bits() / 8);
        bits += ty.width();
        chain
    };
    Some(at.join(piece_types(s, long, store.memory_ty.bits(), |_| 0).into_iter().map(piece).collect::<Values>()))
}
