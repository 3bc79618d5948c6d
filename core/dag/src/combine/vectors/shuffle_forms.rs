//! Shuffles that are another operation in disguise.

use super::shuffles::Shuffle;
use super::{index, lane_set, lanes_are_zero};
use crate::prelude::*;

/// A shuffle that takes one lane, which was just inserted, into the other vector inserts it there.
pub(super) fn one_insertion(c: &Combiner, node: Node) -> Option<Value> {
    let (d, given) = (c.d, Shuffle::of(c.d, node)?);
    let count = given.ty.lane_count();
    let (it, from, to) = [given.commuted(), given].into_iter().rev().find_map(|it| {
        let mut moved = it.mask.iter().zip(0..).filter(|&(&from, to)| from != Some(to + count));
        let (from, to) = moved.next().filter(|_| moved.next().is_none())?;
        let from = from.filter(|&from| from < count)?;
        Some((it, from, to))
    })?;
    let lane = match d.op(it.a) {
        Op::InsertVectorElt if index(d, it.a, 2) == Some(from) => d.arg(it.a, 1),
        Op::ScalarToVector if from == 0 && c.has(Op::InsertVectorElt, it.ty) => d.arg(it.a, 0),
        _ => return None,
    };
    Some(it.at.node(Op::InsertVectorElt, it.ty, [it.b, lane, it.at.index(to)]))
}

/// The legal type with fewer and wider lanes to which `op` might extend `ty`, at the first scale that `fits`.
fn extended_type(c: &Combiner, op: Op, ty: Ty, fits: impl Fn(u32) -> bool) -> Option<Ty> {
    let count = ty.lane_count();
    let scales = (1..).map(|power| 1 << power).take_while(|&scale| scale < count && count.is_multiple_of(scale));
    let types =
        scales.filter(|&scale| fits(scale)).map(|scale| Ty::int(ty.scalar_bits() * scale).with_lanes(count / scale));
    types.filter(|_| ty.holds_ints()).find(|&wide| c.d.legal.is_legal(wide) && c.allows_custom(op, wide))
}

/// <0, u, 1, u> => any_extend_vector_inreg
pub(super) fn any_extension(c: &Combiner, node: Node) -> Option<Value> {
    let (it, op) = (Shuffle::of(c.d, node)?, Op::AnyExtendVectorInreg);
    let wide = extended_type(c, op, it.ty, |scale| it.fits(|to| to.is_multiple_of(scale).then_some(to / scale)))?;
    Some(it.at.bitcast(it.ty, it.at.node(op, wide, [it.a])))
}

#[derive(Clone, Copy, PartialEq)]
enum Lane {
    Undefined,
    Zero,
    From(u32),
}

/// The same mask on lanes `scale` times as wide, if it moves such lanes whole.
fn coarsened(lanes: &[Lane], scale: u32) -> Option<Vec<Lane>> {
    let coarse = |group: &[Lane]| match group[0] {
        Lane::From(first) => (first.is_multiple_of(scale)
            && group.iter().zip(first..).all(|(&it, from)| it == Lane::From(from)))
        .then_some(Lane::From(first / scale)),
        other => group.iter().all(|&it| it == other).then_some(other),
    };
    if (lanes.len() as u32).is_multiple_of(scale) { lanes.chunks(scale as usize).map(coarse).collect() } else { None }
}

/// <0, zero, 1, zero> => zero_extend_vector_inreg
pub(super) fn zero_extension(c: &Combiner, node: Node) -> Option<Value> {
    let (d, it, op) = (c.d, Shuffle::of(c.d, node)?, Op::ZeroExtendVectorInreg);
    let (at, count) = (it.at, it.ty.lane_count());
    if c.has_legal_types() || !it.ty.holds_ints() {
        return None;
    }
    let classify = |from: &Option<u32>| match *from {
        Some(from) if lanes_are_zero(d, if from < count { it.a } else { it.b }, &lane_set(it.ty, [from % count])) => {
            Lane::Zero
        }
        from => from.map_or(Lane::Undefined, Lane::From),
    };
    let mut lanes: Vec<Lane> = it.mask.iter().map(classify).collect();
    for scale in 2..=count {
        while let Some(coarse) = coarsened(&lanes, scale) {
            lanes = coarse;
        }
    }
    let count = lanes.len() as u32;
    let ty = Ty::int(it.ty.width() / count).with_lanes(count);
    if !d.legal.is_legal(ty) && d.legal.is_legal(it.ty) {
        return None;
    }
    [(it.a, 0), (it.b, count)].into_iter().find_map(|(source, start)| {
        let wanted =
            |to: u32, scale: u32| if to.is_multiple_of(scale) { Lane::From(start + to / scale) } else { Lane::Zero };
        let wide =
            extended_type(c, op, ty, |scale| lanes.iter().zip(0..).all(|(&lane, to)| lane == wanted(to, scale)))?;
        Some(at.bitcast(it.ty, at.node(op, wide, [at.bitcast(ty, source)])))
    })
}

/// <0, 2, u, u> of an extension in the register => what was extended
pub(super) fn truncation(c: &Combiner, node: Node) -> Option<Value> {
    let (d, it) = (c.d, Shuffle::of(c.d, node)?);
    let extended = d.without_bitcasts(it.a);
    if !matches!(d.op(extended), Op::AnyExtendVectorInreg | Op::SignExtendVectorInreg | Op::ZeroExtendVectorInreg) {
        return None;
    }
    let (source, wide, narrow) = (d.arg(extended, 0), d.ty(extended).scalar_bits(), it.ty.scalar_bits());
    let undoes = it.fits(|to| Some(to * (wide / narrow)).filter(|&from| from < it.ty.lane_count()));
    (d.ty(source) == it.ty && wide.is_multiple_of(narrow) && undoes).then_some(source)
}

/// A shuffle that moves whole parts of concatenations is a concatenation.
pub(super) fn whole_parts(c: &Combiner, node: Node) -> Option<Value> {
    let (d, Shuffle { at, ty, a, b, mask }) = (c.d, Shuffle::of(c.d, node)?);
    let part_type = |value: Value| d.as_op(value, Op::ConcatVectors).map(|[head]| d.ty(head));
    let part =
        part_type(a).filter(|&part| !c.has_legal_operations() && (d.is_undef(b) || part_type(b) == Some(part)))?;
    let size = part.lane_count();
    let groups: Vec<&[Option<u32>]> = mask.chunks(size as usize).collect();
    if let [low, high] = groups[..]
        && d.is_undef(b)
        && high.iter().all(Option::is_none)
    {
        return Some(at.concat(ty, [at.shuffle(part, d.arg(a, 0), d.arg(a, 1), low), at.undef(part)]));
    }
    let parts = [d.args(a), d.args(b)].concat();
    let moved = |group: &&[Option<u32>]| {
        let Some(number) = group.iter().flatten().next().map(|from| from / size) else { return Some(at.undef(part)) };
        let is_whole = group.iter().zip(number * size..).all(|(from, wanted)| from.is_none_or(|from| from == wanted));
        is_whole.then(|| parts[number as usize])
    };
    Some(at.concat(ty, groups.iter().map(moved).collect::<Option<Values>>()?))
}

/// A shuffle that puts one part of a concatenation into the other vector is an `insert_subvector`.
pub(super) fn one_subvector(c: &Combiner, node: Node) -> Option<Value> {
    let (d, given) = (c.d, Shuffle::of(c.d, node)?);
    let count = given.ty.lane_count();
    if c.has_legal_operations() || !d.legal.is_native_or_custom(Op::InsertSubvector, given.ty) {
        return None;
    }
    [given.commuted(), given].into_iter().rev().find_map(|it| {
        let [head] = d.as_op(it.b, Op::ConcatVectors).filter(|&[head]| d.legal.is_legal(d.ty(head)))?;
        let size = d.ty(head).lane_count();
        let (from, to) =
            it.mask.iter().zip(0u32..).find_map(|(from, to)| Some((from.filter(|&from| from >= count)?, to)))?;
        let (number, start) = ((from - count) / size, to - to % size);
        it.fits(|to| Some(if to / size == start / size { count + number * size + to % size } else { to }))
            .then(|| it.at.insert_subvector(it.a, d.arg(it.b, number as usize), start))
    })
}

/// A shuffle whose lanes stay or are zeros from elsewhere is an `and`.
pub(super) fn clearing(c: &Combiner, node: Node) -> Option<Value> {
    let (d, it) = (c.d, Shuffle::of(c.d, node)?);
    let (at, ints, count) = (it.at, it.ty.as_ints(), it.ty.lane_count());
    let moved: Vec<(u32, u32)> =
        it.mask.iter().zip(0..).filter_map(|(from, to)| Some((from.filter(|&it| it != to)?, to))).collect();
    let brings_zeros = |source: Value, start: u32| {
        let lanes = lane_set(it.ty, moved.iter().filter_map(|&(from, _)| from.checked_sub(start)));
        lanes.is_zero() || lanes_are_zero(d, source, &lanes)
    };
    let crosses = moved.iter().any(|&(from, to)| from != to + count);
    if c.is_final() || !d.legal.is_legal(it.ty) || !crosses || !brings_zeros(it.a, 0) || !brings_zeros(it.b, count) {
        return None;
    }
    let lane = if c.allows_type(ints.element()) { ints.element() } else { d.next_type(ints.element()) };
    let [zero, ones, undefined] = [at.zero(lane), at.all_ones(lane), at.undef(lane)];
    let mask: Values = it
        .mask
        .iter()
        .zip(0..)
        .map(|(from, to)| from.map_or(undefined, |from| if from == to { ones } else { zero }))
        .collect();
    d.legal
        .is_native_or_custom(Op::And, ints)
        .then(|| at.bitcast(it.ty, at.and(at.bitcast(ints, it.a), at.build(ints, mask))))
}

/// A shuffle of vectors that were just built is built from their scalars, unless that repeats one.
pub(super) fn from_scalars(c: &Combiner, node: Node) -> Option<Value> {
    let (d, Shuffle { at, ty, a, b, mask }) = (c.d, Shuffle::of(c.d, node)?);
    let spoils_constant =
        |constant, other| d.is_constant_vector(constant) && !d.is_constant_vector(other) && !d.is_zero_vector(constant);
    let keeps_both = !d.is_undef(b) && (d.use_count(b) != 1 || spoils_constant(a, b) || spoils_constant(b, a));
    if c.is_final() || !d.legal.is_legal(ty) || d.use_count(a) != 1 || keeps_both {
        return None;
    }
    let is_one_splat =
        d.repeated_lane(a, Allow::Undefs).is_some_and(|lane| d.repeated_lane(b, Allow::Undefs) == Some(lane));
    let undefined = at.undef(ty.element());
    let mut lanes = Values::new();
    for from in mask {
        let from = from.map(|from| (if from < ty.lane_count() { a } else { b }, from % ty.lane_count()));
        let lane = match from.map(|(source, place)| (d.op(source), source, place)) {
            None => undefined,
            Some((Op::BuildVector, source, place) | (Op::ScalarToVector, source, place @ 0)) => {
                d.arg(source, place as usize)
            }
            Some((Op::ScalarToVector, source, _)) => at.undef(d.ty(d.arg(source, 0))),
            Some(_) => return None,
        };
        let is_free = d.is_undef(lane) || d.is_number(lane) || is_one_splat;
        if !is_free && lanes.contains(&lane) {
            return None;
        }
        lanes.push(lane);
    }
    let widest = lanes.iter().map(|&lane| d.ty(lane)).max_by_key(|ty| ty.bits())?;
    let widen = |lane: Value| match d.ty(lane) {
        _ if widest == ty.element() => lane,
        _ if d.is_undef(lane) => at.undef(widest),
        own => at.resize(
            if d.is_zero_extension_free(own, widest) { Extension::Zero } else { Extension::Sign },
            widest,
            lane,
        ),
    };
    Some(at.build(ty, lanes.into_iter().map(widen).collect::<Values>()))
}
