//! Rules for `extract_vector_elt`.

use super::{index, lane_loads, lane_set, undef_of_undefs};
use crate::prelude::*;

pub(super) const RULES: &[Rule] = rules![
    undef_of_undefs,
    lane_that_was_put_in,
    beyond_the_end,
    lane_of_build,
    known_float,
    low_bits_of_scalar,
    lane_of_shuffle,
    demand_extracted,
    extract_pieces_directly,
    lane_loads::load_one_lane,
];

fn lane_that_was_put_in(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, [vector, index]) = (c.d, c.d.at(node), c.d.ty(node), c.d.first_args(node));
    let lane = match d.op(vector) {
        Op::InsertVectorElt if d.arg(vector, 2) == index => {
            c.revisit_users(vector);
            d.arg(vector, 1)
        }
        Op::ScalarToVector if d.is_never_zero(index) => return Some(at.undef(ty)),
        Op::ScalarToVector => d.arg(vector, 0),
        _ => return None,
    };
    Some(if ty.holds_ints() { at.resize(Extension::Any, ty, lane) } else { lane })
}

fn beyond_the_end(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    (index(d, node, 1)? >= d.ty(d.arg(node, 0)).lane_count()).then(|| d.at(node).undef(d.ty(node)))
}

fn lane_of_build(c: &Combiner, node: Node) -> Option<Value> {
    let (d, vector, place) = (c.d, c.d.arg(node, 0), index(c.d, node, 1)?);
    if d.op(vector) != Op::BuildVector || !d.legal.is_legal(d.ty(vector)) {
        return None;
    }
    Some(d.arg(vector, place as usize)).filter(|&lane| d.ty(lane) == d.ty(node))
}

fn known_float(c: &Combiner, node: Node) -> Option<Value> {
    let (d, ty, vector) = (c.d, c.d.ty(node), c.d.arg(node, 0));
    let kind = ty.float_kind().filter(|_| ty != Ty::BF16 && d.legal.is_legal(ty))?;
    let known = d.probe(vector).in_lanes(lane_set(d.ty(vector), [index(d, node, 1)?])).bits();
    Some(d.at(node).float_constant(ty, Float { kind, bits: known.constant()?.to_u128()? }))
}

/// (bitcast x)[0] => truncate x
fn low_bits_of_scalar(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, vector, place) = (c.d, c.d.at(node), c.d.ty(node), c.d.arg(node, 0), index(c.d, node, 1)?);
    let [source] = d.as_op(vector, Op::Bitcast).filter(|_| ty.holds_ints() && d.has_one_use(vector))?;
    if place == 0 && d.ty(source).is_scalar_int() {
        return Some(at.resize(Extension::Any, ty, source));
    }
    let [scalar] = d.as_op(source, Op::ScalarToVector).filter(|_| c.has_legal_types())?;
    let (wide, narrow) = (d.ty(scalar), d.ty(vector).scalar_bits());
    if !wide.holds_ints() || wide != d.ty(source).element() || wide.width() <= narrow || place >= wide.width() / narrow
    {
        return None;
    }
    Some(at.resize(Extension::Any, ty, if place == 0 { scalar } else { at.shift_by(Op::Srl, scalar, place * narrow) }))
}

fn lane_of_shuffle(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, shuffle) = (c.d, c.d.at(node), c.d.ty(node), c.d.arg(node, 0));
    let Some(place) = d.shuffle_mask(shuffle)?[index(d, node, 1)? as usize] else { return Some(at.undef(ty)) };
    let vector = d.ty(shuffle);
    let (source, place) = (d.arg(shuffle, (place / vector.lane_count()) as usize), place % vector.lane_count());
    if d.op(source) == Op::BuildVector {
        // A shuffle that is one instruction is made anyway, if it has other users.
        need!(!(c.has_legal_operations() && d.legal.is_native(Op::VectorShuffle, vector)) || d.use_count(shuffle) == 1);
        let lane = d.arg(source, place as usize);
        return Some(if d.ty(lane) == ty { lane } else { at.resize(Extension::Sign, ty, lane) });
    }
    (c.allows(Op::ExtractVectorElt, vector) || d.legal.is_expanded(Op::VectorShuffle, vector))
        .then(|| at.lane_as(ty, source, place))
}

/// A vector that is only taken apart needs only those lanes.
fn demand_extracted(c: &Combiner, node: Node) -> Option<Value> {
    let (d, vector) = (c.d, c.d.arg(node, 0));
    // Each extraction would make the same search, and they are often visited in a row.
    let search = Some((vector, d.edition()));
    if c.barren_vector.replace(search) == search {
        return None;
    }
    let place =
        |user: Node| super::as_lane(d, user.into()).filter(|&(source, _)| source == vector).map(|(_, place)| place);
    let lanes = lane_set(d.ty(vector), d.users(vector).into_iter().map(place).collect::<Option<Vec<u32>>>()?);
    let bits = Int::all_ones(d.ty(vector).scalar_bits());
    if !c.demand_lanes_for_all_users(vector, &lanes) && !c.demand_bits_for_all_users(vector, &bits, &lanes) {
        return None;
    }
    c.revisit(node);
    Some(node.into())
}

/// Bits of a vector that a node holds.
struct Piece {
    node: Node,
    start: u32,
    width: u32,
}

/// A lane that is only cut into pieces, for other vectors, is extracted as those pieces.
fn extract_pieces_directly(c: &Combiner, node: Node) -> Option<Value> {
    let (d, ty, vector) = (c.d, c.d.ty(node), c.d.arg(node, 0));
    if !c.has_legal_types() || c.is_final() || !ty.holds_ints() || ty != d.ty(vector).element() {
        return None;
    }
    let mut pending = vec![Piece { node, start: ty.width() * index(d, node, 1)?, width: ty.width() }];
    let mut ends = Vec::new();
    while let Some(piece) = pending.pop() {
        if piece.width == 0 || piece.start + piece.width > d.ty(vector).width() {
            return None;
        }
        let mut is_end = false;
        for user in d.users(piece.node) {
            match d.op(user) {
                Op::Truncate => pending.push(Piece { node: user, start: piece.start, width: d.ty(user).width() }),
                Op::Srl if d.arg(user, 0).node == piece.node => {
                    let amount = index(d, user, 1)?;
                    pending.push(Piece {
                        node: user,
                        width: piece.width.checked_sub(amount)?,
                        start: piece.start + amount,
                    });
                }
                Op::BuildVector => is_end = true,
                _ => return None,
            }
        }
        ends.extend(is_end.then_some(piece));
    }
    let width = ends.first()?.width;
    let finer = Ty::int(width).with_lanes(d.ty(vector).width() / width);
    let is_lane =
        |end: &Piece| end.width == width && d.ty(end.node).width() == width && end.start.is_multiple_of(width);
    let is_allowed = d.legal.is_legal(finer)
        && d.legal.is_legal(finer.element())
        && c.allows_custom(Op::Bitcast, finer)
        && c.allows_custom(Op::ExtractVectorElt, finer);
    if width == ty.width() || finer.bits() != d.ty(vector).bits() || !ends.iter().all(is_lane) || !is_allowed {
        return None;
    }
    let cast = d.at(node).bitcast(finer, vector);
    for end in ends {
        c.replace(end.node, [d.at(end.node).lane(cast, end.start / width)]);
    }
    Some(node.into())
}
