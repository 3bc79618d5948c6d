//! Rules for `concat_vectors`.

use super::{index, undef_of_undefs};
use crate::prelude::*;

pub(super) const RULES: &[Rule] = rules![single_part, undef_of_undefs, pad_concatenation, concatenate];

fn single_part(c: &Combiner, node: Node) -> Option<Value> {
    (c.d.arg_count(node) == 1).then(|| c.d.arg(node, 0))
}

/// The first part, if all others are undefined and nothing else uses it.
fn padded_part(d: &Dag, node: Node) -> Option<Value> {
    let parts = d.args(node);
    (parts[1..].iter().all(|&part| d.is_undef(part)) && d.has_one_use(parts[0])).then_some(parts[0])
}

/// concat (concat a, b), undef => concat a, b, undef, undef
fn pad_concatenation(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at) = (c.d, c.d.at(node));
    let mut parts = d.args(padded_part(d, node).filter(|&part| d.op(part) == Op::ConcatVectors)?);
    parts.resize(parts.len() * d.arg_count(node), at.undef(d.ty(parts[0])));
    Some(at.concat(d.ty(node), parts))
}

/// A scalar with padding has one rule, and the others are not tried on it.
fn concatenate(c: &Combiner, node: Node) -> Option<Value> {
    match padded_scalar(c, node) {
        Some(scalar) => into_first_lane(c.d, node, scalar),
        None => {
            c.apply(rules![join_builds, join_scalars, join_concatenations, join_conversions, rejoin_subvectors], node)
        }
    }
}

fn padded_scalar(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    let mut value = d.without_sole_bitcasts(padded_part(d, node)?);
    if let Some([lane]) = d.as_op(value, Op::ScalarToVector)
        && !c.has_legal_operations()
        && d.has_one_use(value)
        && d.ty(lane) == d.ty(value).element()
    {
        value = lane;
    }
    (!d.ty(value).is_vector()).then_some(value)
}

/// concat (bitcast x), undef => bitcast (scalar_to_vector x)
fn into_first_lane(d: &Dag, node: Node, scalar: Value) -> Option<Value> {
    let (at, ty, is_legal) = (d.at(node), d.ty(node), |value| d.legal.is_legal(d.ty(value)));
    let wide = d.as_op(scalar, Op::Truncate).filter(|&[wide]| !is_legal(scalar) && is_legal(wide));
    let scalar = wide.map_or(scalar, |[wide]| wide);
    let vector = d.ty(scalar).with_lanes(ty.width().checked_div(d.ty(scalar).width())?);
    (vector.bits() == ty.bits() && vector.lane_count() > 1 && d.legal.is_legal(vector) && is_legal(scalar))
        .then(|| at.bitcast(ty, at.node(Op::ScalarToVector, vector, [scalar])))
}

/// The parts that are not undefined, if each is such an operation.
fn parts_that_are(d: &Dag, node: Node, op: Op) -> Option<Values> {
    let mut parts = d.args(node);
    parts.retain(|part| !d.is_undef(*part));
    parts.iter().all(|&part| d.op(part) == op).then_some(parts)
}

/// The operands of all parts in a row, each through `convert`. An undefined part has `count` of type `ty`.
fn flattened(d: &Dag, node: Node, count: usize, ty: Ty, convert: impl Fn(Value) -> Value) -> Vec<Value> {
    let open = |part: Value| match d.is_undef(part) {
        true => vec![d.at(node).undef(ty); count],
        false => d.args(part).into_iter().map(&convert).collect(),
    };
    d.args(node).into_iter().flat_map(open).collect()
}

/// concat (build a, b), (build c, d) => build a, b, c, d
fn join_builds(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, builds) = (c.d, c.d.at(node), parts_that_are(c.d, node, Op::BuildVector)?);
    let narrowest = builds.iter().map(|&build| d.ty(d.arg(build, 0))).min_by_key(|ty| ty.bits())?;
    let cut = |lane| if narrowest.holds_ints() { at.truncate(narrowest, lane) } else { lane };
    Some(at.build(d.ty(node), flattened(d, node, d.arg_count(builds[0]), narrowest, cut)))
}

/// concat (bitcast x), (bitcast y) => bitcast (build x, y), if the parts are not legal
fn join_scalars(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, part) = (c.d, c.d.at(node), c.d.ty(c.d.arg(node, 0)));
    let sources: Values = parts_that_are(d, node, Op::Bitcast)?.iter().map(|&cast| d.arg(cast, 0)).collect();
    if d.legal.is_legal(part) || sources.iter().any(|&source| d.ty(source).is_vector()) {
        return None;
    }
    let lane = sources.iter().map(|&source| d.ty(source)).rfind(|ty| ty.holds_floats()).unwrap_or(part.as_one_int());
    let scalar = |part: Value| {
        if d.is_undef(part) { at.leaf(d.op(part), lane, Data::None) } else { at.bitcast(lane, d.arg(part, 0)) }
    };
    let lanes: Values = d.args(node).into_iter().map(scalar).collect();
    Some(at.bitcast(d.ty(node), at.build(lane.with_lanes(lanes.len() as u32), lanes)))
}

/// concat (concat a, b), (concat c, d) => concat a, b, c, d
fn join_concatenations(c: &Combiner, node: Node) -> Option<Value> {
    let (d, ty, inner) = (c.d, c.d.ty(node), parts_that_are(c.d, node, Op::ConcatVectors)?);
    let part = d.ty(d.arg(*inner.first()?, 0));
    (!c.is_final()
        && d.legal.is_legal(ty)
        && d.legal.is_legal(part)
        && inner.iter().all(|&it| d.ty(d.arg(it, 0)) == part))
    .then(|| d.at(node).concat(ty, flattened(d, node, d.arg_count(inner[0]), part, |part| part)))
}

/// concat (convert a), (convert b) => convert (concat a, b)
fn join_conversions(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, parts) = (c.d, c.d.at(node), c.d.ty(node), c.d.args(node));
    let op = Some(d.op(parts[0])).filter(|op| [Op::SintToFp, Op::UintToFp, Op::FpToSint, Op::FpToUint].contains(op))?;
    let given = d.ty(d.arg(parts[0], 0));
    let source =
        |&part: &Value| d.as_op(part, op).filter(|&[it]| d.has_one_use(part) && d.ty(it) == given).map(|[it]| it);
    let (sources, whole) = (parts.iter().map(source).collect::<Option<Values>>()?, ty.with_element(given));
    let (ints, floats) = if ty.holds_ints() { (ty, whole) } else { (whole, ty) };
    (d.legal.is_native_or_custom(op, ints) && d.legal.is_legal(floats))
        .then(|| at.node(op, ty, [at.concat(whole, sources)]))
}

/// concat v[0..2], v[2..4] => v
fn rejoin_subvectors(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    let whole = d.arg(*parts_that_are(d, node, Op::ExtractSubvector)?.first()?, 0);
    let is_in_place = |(part, place): (Value, u32)| {
        d.is_undef(part) || d.arg(part, 0) == whole && index(d, part, 1) == Some(place * d.ty(part).lane_count())
    };
    (d.ty(whole) == d.ty(node) && d.args(node).into_iter().zip(0..).all(is_in_place)).then_some(whole)
}
