//! Rules for `extract_subvector`.

use super::{Mask, index, is_plain_binary, is_supported, lane_set, subvector_comes_free, undef_of_undefs};
use crate::prelude::*;

pub(super) const RULES: &[Rule] = rules![
    undef_of_undefs,
    load_part,
    part_of_part,
    part_before_cast,
    part_of_concatenation,
    part_of_shuffle,
    operate_on_given_parts,
    operate_on_parts,
    part_of_build,
    part_of_insertion,
    demand_parts,
];

struct Part<'d> {
    at: At<'d>,
    ty: Ty,
    whole: Value,
    first: u32,
}

fn part<'d>(c: &Combiner<'d>, node: Node) -> Option<Part<'d>> {
    Some(Part { at: c.d.at(node), ty: c.d.ty(node), whole: c.d.arg(node, 0), first: index(c.d, node, 1)? })
}

fn load_part(c: &Combiner, node: Node) -> Option<Value> {
    let (d, Part { at, ty, whole, first }) = (c.d, part(c, node)?);
    let load = d.as_plain_load(whole).filter(|load| load.mem.is_simple())?;
    if !ty.is_whole_bytes()
        || ty == d.ty(whole)
        || !is_supported(d, Op::Load, ty)
        || !c.gains_from_narrower_load(&load, ty)
    {
        return None;
    }
    let offset = ty.store_size() * u64::from(first / ty.lane_count());
    let new = at.load(ty, load.chain, at.offset(load.address, offset), load.mem.slice(offset as i64, ty.store_size()));
    d.order_like(&load, new);
    Some(new)
}

/// The start of a subvector that was extracted or inserted is taken from that one's source.
fn part_of_part(c: &Combiner, node: Node) -> Option<Value> {
    let (d, Part { at, ty, whole, first }) = (c.d, part(c, node)?);
    if let Some([source, start]) = d.as_op(whole, Op::ExtractSubvector) {
        return (first == 0 && d.has_one_use(whole) && subvector_comes_free(d, ty, index(d, whole, 1)?))
            .then(|| at.node(Op::ExtractSubvector, ty, [source, start]));
    }
    let [_, inserted] = d.as_op(whole, Op::InsertSubvector)?;
    (ty.lane_count() <= d.ty(inserted).lane_count()
        && subvector_comes_free(d, ty, first.checked_sub(index(d, whole, 2)?)?))
    .then(|| at.subvector(ty, inserted, 0))
}

/// (bitcast v)[i..] => bitcast v[j..]
fn part_before_cast(c: &Combiner, node: Node) -> Option<Value> {
    let (d, Part { at, ty, whole, first }) = (c.d, part(c, node)?);
    let [source] =
        d.as_op(whole, Op::Bitcast).filter(|&[source]| d.ty(source).is_vector() && c.allows(Op::Bitcast, ty))?;
    let (lane, own) = (d.ty(source).element(), ty.scalar_bits());
    let start = first * own;
    let scales = own.is_multiple_of(lane.width()) || lane.width().is_multiple_of(own);
    if !scales || !start.is_multiple_of(lane.width()) || !ty.width().is_multiple_of(lane.width()) {
        return None;
    }
    let narrow = lane.with_lanes(ty.width() / lane.width());
    if d.legal.is_native_or_custom(Op::ExtractSubvector, narrow) {
        return Some(at.bitcast(ty, at.subvector(narrow, source, start / lane.width())));
    }
    (narrow.lane_count() == 1 && d.legal.is_native_or_custom(Op::ExtractVectorElt, lane))
        .then(|| at.bitcast(ty, at.lane(source, start / lane.width())))
}

fn part_of_concatenation(c: &Combiner, node: Node) -> Option<Value> {
    let (d, Part { at, ty, whole, first }) = (c.d, part(c, node)?);
    let [head] = d.as_op(whole, Op::ConcatVectors)?;
    let size = d.ty(head).lane_count();
    let holder = d.arg(whole, (first / size) as usize);
    if size == ty.lane_count() {
        return Some(holder);
    }
    size.is_multiple_of(ty.lane_count()).then(|| at.subvector(ty, holder, first % size))
}

/// A part of a shuffle that takes only from the starts of its operands is a shuffle of those.
fn part_of_shuffle(c: &Combiner, node: Node) -> Option<Value> {
    let (d, Part { at, ty, whole, first }) = (c.d, part(c, node)?);
    let (wide, count, wide_count) = (d.shuffle_mask(whole)?, ty.lane_count(), d.ty(whole).lane_count());
    if d.use_count(whole) != 1 || !c.allows_custom(Op::VectorShuffle, ty) {
        return None;
    }
    let mut sources = Values::new();
    let mut mask = Mask::new();
    for &from in &wide[first as usize..][..count as usize] {
        let from = from.map(|from| (d.arg(whole, (from / wide_count) as usize), from % wide_count));
        let Some((source, lane)) = from.filter(|&(source, _)| !d.is_undef(source)) else {
            mask.push(None);
            continue;
        };
        if !subvector_comes_free(d, ty, lane / count) {
            return None;
        }
        if !sources.contains(&source) {
            sources.push(source);
        }
        mask.push(Some(if source == sources[0] { lane } else { lane + count }));
    }
    let [a, b] =
        [0, 1].map(|slot| sources.get(slot).map_or_else(|| at.undef(ty), |&source| at.subvector(ty, source, 0)));
    Some(if sources.is_empty() { a } else { at.shuffle(ty, a, b, &mask) })
}

/// (op (concat a, b), (concat c, d))[high] => op b, d
fn operate_on_given_parts(c: &Combiner, node: Node) -> Option<Value> {
    let (d, Part { at, ty, whole, first }) = (c.d, part(c, node)?);
    if !is_plain_binary(d, whole) || !c.has(d.op(whole), ty) {
        return None;
    }
    let [a, b] = d.first_args(whole).map(|operand| {
        let given = match d.op(operand) {
            Op::InsertSubvector if index(d, operand, 2) == Some(first) => d.arg(operand, 1),
            Op::ConcatVectors if first.is_multiple_of(ty.lane_count()) => {
                *d.args(operand).get((first / ty.lane_count()) as usize)?
            }
            _ => return None,
        };
        (d.ty(given) == ty).then_some(given)
    });
    Some(at.like(whole).binary(d.op(whole), a?, b?))
}

/// (op a, b)[low] => op a[low], b[low]
fn operate_on_parts(c: &Combiner, node: Node) -> Option<Value> {
    let (d, Part { at, ty, whole, first }) = (c.d, part(c, node)?);
    let operation = d.without_bitcasts(whole);
    let (op, wide, ratio) = (d.op(operation), d.ty(operation), d.ty(operation).width() / ty.width());
    let divides = wide.is_vector() && ratio * ty.width() == wide.width() && wide.lane_count().is_multiple_of(ratio);
    if !is_plain_binary(d, operation) || !divides {
        return None;
    }
    let ([a, b], narrow, number) =
        (d.first_args(operation), wide.with_lanes(wide.lane_count() / ratio), first / ty.lane_count());
    let is_negation =
        op == Op::Fsub && d.float_or_splat_with(a, Allow::Undefs).is_some_and(|it| it.is_zero() && it.is_negative());
    if is_negation || !is_supported(d, op, narrow) || !c.allows(op, narrow) {
        return None;
    }
    let start = number * narrow.lane_count();
    if subvector_comes_free(d, narrow, start) && d.has_one_use(operation) && d.use_count(whole) == 1 {
        let [a, b] = [a, b].map(|operand| at.subvector(narrow, operand, start));
        return Some(at.bitcast(ty, at.like(operation).binary(op, a, b)));
    }
    let half = |operand: Value| {
        let operand = d.without_bitcasts(operand);
        (d.op(operand) == Op::ConcatVectors && d.arg_count(operand) == 2).then(|| d.arg(operand, number as usize))
    };
    if ratio != 2 || !op.is_logic() || half(a).or(half(b)).is_none() {
        return None;
    }
    at.index(start);
    let [a, b] =
        [a, b].map(|it| half(it).map_or_else(|| at.subvector(narrow, it, start), |half| at.bitcast(narrow, half)));
    Some(at.bitcast(ty, at.binary(op, a, b)))
}

fn part_of_build(c: &Combiner, node: Node) -> Option<Value> {
    let (d, Part { at, ty, whole, first }) = (c.d, part(c, node)?);
    let build = d.without_bitcasts(whole);
    let lane = d.ty(build).element();
    if d.op(build) != Op::BuildVector || !ty.width().is_multiple_of(lane.width()) {
        return None;
    }
    let (start, count) = (first * ty.scalar_bits() / lane.width(), ty.width() / lane.width());
    let new = match d.args(build)[start as usize..][..count as usize] {
        [_] if !c.allows_type(lane) => return None,
        [only] if d.ty(only) == lane => only,
        [only] => at.truncate(lane, only),
        ref lanes => {
            let narrow = lane.with_lanes(count);
            if !c.allows_type(narrow) || c.is_final() && !d.legal.is_native(Op::BuildVector, narrow) {
                return None;
            }
            at.build(narrow, lanes)
        }
    };
    Some(at.bitcast(ty, new))
}

/// A part of the size of one that was inserted is that one, or lies beside it.
fn part_of_insertion(c: &Combiner, node: Node) -> Option<Value> {
    let (d, Part { at, ty, whole, first }) = (c.d, part(c, node)?);
    let insertion = d.without_bitcasts(whole);
    let [rest, inserted] = d.as_op(insertion, Op::InsertSubvector).filter(|&[_, it]| d.ty(it).bits() == ty.bits())?;
    if index(d, insertion, 2)? * d.ty(inserted).scalar_bits() == first * ty.scalar_bits() {
        return c.allows(Op::Bitcast, ty).then(|| at.bitcast(ty, inserted));
    }
    Some(at.node(Op::ExtractSubvector, ty, [at.bitcast(d.ty(whole), rest), d.arg(node, 1)]))
}

/// A vector of which only parts are taken needs only their lanes.
fn demand_parts(c: &Combiner, node: Node) -> Option<Value> {
    let (d, whole) = (c.d, c.d.without_bitcasts(c.d.arg(node, 0)));
    let taken = |user: Node| {
        d.as_op(user, Op::ExtractSubvector).filter(|&[source]| source == whole)?;
        index(d, user, 1).map(|first| first..first + d.ty(user).lane_count())
    };
    let Some(parts) = d.users(whole).into_iter().map(taken).collect::<Option<Vec<_>>>() else {
        return super::simplify_by_lanes(c, node);
    };
    if !c.demand_lanes_for_all_users(whole, &lane_set(d.ty(whole), parts.into_iter().flatten())) {
        return None;
    }
    c.revisit(node);
    Some(node.into())
}
