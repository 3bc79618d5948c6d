//! Rules for `insert_subvector`.

use super::{index, insert_nothing, lane_set, lanes_are_never_poison, order_insertions, simplify_by_lanes};
use crate::prelude::*;

pub(super) const RULES: &[Rule] = rules![
    insert_nothing,
    put_back,
    insert_before_cast,
    skip_overwritten,
    insert_before_resizing_cast,
    order_insertions,
    replace_concatenated,
    simplify_by_lanes,
];

fn insert(d: &Dag, node: Node, vector: Value, part: Value) -> Value {
    d.at(node).node(Op::InsertSubvector, d.ty(vector), [vector, part, d.arg(node, 2)])
}

/// A part that goes back to its place, in its own vector or in an undefined one.
fn put_back(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, [vector, part, start]) = (c.d, c.d.at(node), c.d.ty(node), c.d.first_args(node));
    let uncast = d.as_op(part, Op::Bitcast).map_or(part, |[source]| source);
    let [source, _] = d.as_op(uncast, Op::ExtractSubvector).filter(|&[_, from]| from == start)?;
    if !d.is_undef(vector) {
        return (uncast == part && source == vector).then_some(vector);
    }
    if uncast != part {
        return (d.ty(source).as_ints() == ty.as_ints()).then(|| at.bitcast(ty, source));
    }
    let first = index(d, node, 2)?;
    let others = !lane_set(ty, first..first + d.ty(part).lane_count());
    match d.ty(source) {
        given if given == ty && (d.op(vector) == Op::Poison || lanes_are_never_poison(d, source, &others)) => {
            Some(source)
        }
        _ if first != 0 => None,
        given if given.bits() <= ty.bits() => Some(insert(d, node, vector, source)),
        _ => Some(at.node(Op::ExtractSubvector, ty, [source, start])),
    }
}

/// insert (bitcast v), (bitcast w), i => bitcast (insert v, w, i)
fn insert_before_cast(c: &Combiner, node: Node) -> Option<Value> {
    let (d, ty) = (c.d, c.d.ty(node));
    let ([vector], [part]) = (d.as_op(d.arg(node, 0), Op::Bitcast)?, d.as_op(d.arg(node, 1), Op::Bitcast)?);
    (d.ty(part).is_vector() && d.ty(vector) == ty.with_element(d.ty(part)))
        .then(|| d.at(node).bitcast(ty, insert(d, node, vector, part)))
}

/// An insertion at the same place, or into padding that is padded again, is not needed.
fn skip_overwritten(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [vector, part, start]) = (c.d, c.d.first_args(node));
    if let Some([rest, old, same]) = d.as_op(vector, Op::InsertSubvector) {
        return (d.ty(old) == d.ty(part) && same == start).then(|| insert(d, node, rest, part));
    }
    let [padding, core, inner_start] = d.as_op(part, Op::InsertSubvector)?;
    (d.is_undef(vector) && d.is_undef(padding) && d.is_zero(start) && d.is_zero(inner_start))
        .then(|| insert(d, node, vector, core))
}

/// Like [`insert_before_cast`], where the lanes have another size.
fn insert_before_resizing_cast(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, [vector, part]) = (c.d, c.d.at(node), c.d.ty(node), c.d.first_args(node));
    let [source, given] = [vector, part].map(|value| d.without_bitcasts(value));
    let (lane, own) = (d.ty(given).element(), ty.scalar_bits());
    let are_casts = given != part && (d.is_undef(vector) || source != vector && d.ty(source).element() == lane);
    let start = index(d, node, 2)? * own;
    let scales = own.is_multiple_of(lane.width()) || lane.width().is_multiple_of(own);
    let fits = scales && start.is_multiple_of(lane.width()) && ty.width().is_multiple_of(lane.width());
    if !are_casts || !d.ty(source).is_vector() || !d.ty(given).is_vector() || !fits {
        return None;
    }
    let (whole, start) = (lane.with_lanes(ty.width() / lane.width()), at.index(start / lane.width()));
    c.has(Op::InsertSubvector, whole)
        .then(|| at.bitcast(ty, at.node(Op::InsertSubvector, whole, [at.bitcast(whole, source), given, start])))
}

/// insert (concat a, b), x, high => concat a, x
fn replace_concatenated(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [vector, part]) = (c.d, c.d.first_args(node));
    d.as_op(vector, Op::ConcatVectors).filter(|&[head]| d.ty(head) == d.ty(part) && d.has_one_use(vector))?;
    let mut parts = d.args(vector);
    parts[(index(d, node, 2)? / d.ty(part).lane_count()) as usize] = part;
    Some(d.at(node).concat(d.ty(node), parts))
}
