//! Rules for `build_vector` and `scalar_to_vector`.

use super::{as_lane, gathering, undef_of_undefs};
use crate::prelude::*;

pub(super) const RULES: &[Rule] = rules![
    undef_of_undefs,
    repeat_vector,
    lanes_in_a_row,
    extended_lanes_in_a_row,
    spell_out_zeros,
    build_from_unextended,
    pieces_of_one_scalar,
    gathering::shuffle_from_lanes,
];

/// build (bitcast v), (bitcast v) => bitcast (concat v, v)
fn repeat_vector(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty) = (c.d, c.d.at(node), c.d.ty(node));
    let lane = d
        .repeated_lane(node.into(), Allow::Undefs)
        .filter(|&lane| d.ty(lane) == ty.element() && !c.has_legal_operations())?;
    let part = d.without_bitcasts(lane);
    let whole = d.ty(part).with_lanes(d.ty(part).lane_count() * ty.lane_count());
    (d.ty(part).is_vector() && c.allows_type(whole))
        .then(|| at.bitcast(ty, at.concat(whole, vec![part; d.arg_count(node)])))
}

/// The vector of which these are an aligned row of lanes, and the index of the first.
fn row_of(d: &Dag, lanes: &[Value]) -> Option<[Value; 2]> {
    let (vector, first) = as_lane(d, lanes[0])?;
    let is_row = lanes.iter().zip(first..).all(|(&lane, number)| as_lane(d, lane) == Some((vector, number)));
    (is_row && first.is_multiple_of(lanes.len() as u32)).then(|| d.first_args(lanes[0]))
}

/// build v[2], v[3] => extract_subvector v, 2
fn lanes_in_a_row(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    if c.has_legal_types() || d.arg_count(node) == 1 {
        return None;
    }
    Some(d.at(node).node(Op::ExtractSubvector, d.ty(node), row_of(d, &d.args(node))?))
}

/// What `value` zero-extends or any-extends.
fn unextended(d: &Dag, value: Value) -> Option<Value> {
    matches!(d.op(value), Op::ZeroExtend | Op::AnyExtend).then(|| d.arg(value, 0))
}

fn extends_with_zeros(d: &Dag, node: Node) -> bool {
    d.args(node).iter().any(|&lane| d.op(lane) == Op::ZeroExtend)
}

/// build (zext v[0]), (zext v[1]) => zext (extract_subvector v, 0)
fn extended_lanes_in_a_row(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty) = (c.d, c.d.at(node), c.d.ty(node));
    let lanes = d.args(node).iter().map(|&lane| unextended(d, lane)).collect::<Option<Values>>()?;
    let row = row_of(d, &lanes)?;
    let narrow = ty.with_element(d.ty(row[0]));
    let extension = if extends_with_zeros(d, node) { Extension::Zero } else { Extension::Any };
    (!c.has_legal_operations() && c.allows_type(narrow))
        .then(|| at.extend(extension, ty, at.node(Op::ExtractSubvector, narrow, row)))
}

/// build (zext x), 0 => bitcast (build x, 0, 0, 0)
fn spell_out_zeros(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, lanes) = (c.d, c.d.at(node), c.d.ty(node), c.d.args(node));
    let ([narrow], held, width) = (d.as_op(lanes[0], Op::ZeroExtend)?, d.ty(lanes[0]), ty.scalar_bits());
    let are_zeros = lanes[1..].iter().all(|&lane| d.int(lane).is_some_and(|number| number.trunc(width).is_zero()));
    if c.is_final() || !are_zeros || !d.legal.is_legal(held) || !c.allows_custom(Op::Bitcast, held) {
        return None;
    }
    let factors = (2..=width / d.ty(narrow).width()).rev().filter(|&factor| width.is_multiple_of(factor));
    let finer = factors.map(|factor| Ty::int(width / factor).with_lanes(factor * ty.lane_count())).find(|&finer| {
        d.legal.is_legal(finer.element())
            && d.legal.is_legal(finer)
            && c.allows_custom(Op::Truncate, finer.element())
            && c.allows_custom(Op::BuildVector, finer)
    })?;
    let mut pieces = vec![at.zero(finer.element()); finer.lane_count() as usize];
    pieces[0] = at.truncate(finer.element(), lanes[0]);
    Some(at.bitcast(ty, at.build(finer, pieces)))
}

/// build (zext x), (zext y) => bitcast (build x, 0, y, 0)
fn build_from_unextended(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, lanes) = (c.d, c.d.at(node), c.d.ty(node), c.d.args(node));
    if !c.has_legal_types() || c.is_final() {
        return None;
    }
    let sources = lanes.iter().filter(|&&lane| !d.is_undef(lane)).map(|&lane| unextended(d, lane));
    let sources = sources.collect::<Option<Values>>()?;
    let (narrow, has_zeros) = (d.ty(*sources.first()?), extends_with_zeros(d, node));
    let are_alike = sources.iter().all(|&source| d.ty(source) == narrow);
    let divides =
        ty.scalar_bits().is_power_of_two() && narrow.width().is_power_of_two() && narrow.width() < ty.scalar_bits();
    if !are_alike || !divides || has_zeros && d.is_splat(node.into(), Allow::Undefs) {
        return None;
    }
    let ratio = ty.scalar_bits() / narrow.width();
    let finer = narrow.with_lanes(ratio * ty.lane_count());
    let mut pieces = vec![if has_zeros { at.zero(narrow) } else { at.undef(narrow) }; finer.lane_count() as usize];
    for (pieces, lane) in pieces.chunks_mut(ratio as usize).zip(lanes) {
        pieces[0] = unextended(d, lane).unwrap_or_else(|| at.undef(narrow));
    }
    if !c.allows_type(finer) || !d.legal.is_native(Op::BuildVector, finer) && d.legal.is_native(Op::BuildVector, ty) {
        return None;
    }
    let new = at.build(finer, pieces);
    c.revisit(new);
    Some(at.bitcast(ty, new))
}

/// build (truncate x), (truncate (srl x, 16)) => bitcast x
fn pieces_of_one_scalar(c: &Combiner, node: Node) -> Option<Value> {
    let (d, ty) = (c.d, c.d.ty(node));
    if !c.has_legal_types() && d.legal.is_legal(ty) || !ty.scalar_bits().is_power_of_two() {
        return None;
    }
    let uncast = |value: Value| d.as_op(value, Op::Bitcast).map_or(value, |[source]| source);
    let mut whole = None;
    for (lane, number) in d.args(node).into_iter().map(uncast).zip(0..).filter(|&(lane, _)| !d.is_undef(lane)) {
        let [wide] = d.as_op(lane, Op::Truncate)?.map(uncast);
        let (source, amount) = match d.as_op(wide, Op::Srl) {
            Some([source, amount]) => (uncast(source), d.u64(amount)?),
            None => (wide, 0),
        };
        if amount != number * u64::from(ty.scalar_bits()) || *whole.get_or_insert(source) != source {
            return None;
        }
    }
    whole.filter(|&whole| d.ty(whole).bits() == ty.bits()).map(|whole| d.at(node).bitcast(ty, whole))
}

/// An extracted lane that came out wider is cut before it goes into another vector.
pub(super) fn truncate_first_lane(c: &Combiner, node: Node) -> Option<Value> {
    let (d, ty, lane) = (c.d, c.d.ty(node), c.d.arg(node, 0));
    let is_wider = d.op(lane) == Op::ExtractVectorElt && d.ty(lane) != ty.element() && d.ty(lane).holds_ints();
    (is_wider && c.allows_type(ty.element()))
        .then(|| d.at(node).node(Op::ScalarToVector, ty, [d.at(lane).truncate(ty.element(), lane)]))
}
