//! A vector that is built from lanes of others, and from zeros, becomes a tree of shuffles.
//!
//! ```text
//! build a[1], b[0], 0, a[0]   =>   shuffle (shuffle a, b), zeros
//! ```

use support::Arrange;

use super::{Mask, as_lane, lanes_come_free};
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq)]
enum Lane {
    Undefined,
    Zero,
    Of(Value, u32),
}

/// A vector of the result's type, and the lanes of the result that it holds, each in its place.
struct Layer {
    value: Value,
    holds: Vec<bool>,
}

pub(super) fn shuffle_from_lanes(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty) = (c.d, c.d.at(node), c.d.ty(node));
    if !c.allows_type(ty) || !c.allows(Op::VectorShuffle, ty) {
        return None;
    }
    let lanes = d.args(node).iter().map(|&lane| classify(d, lane, ty)).collect::<Option<Vec<Lane>>>()?;
    let taken: Vec<(Value, u32)> = lanes
        .iter()
        .filter_map(|&lane| if let Lane::Of(vector, number) = lane { Some((vector, number)) } else { None })
        .collect();
    let mut sources: Vec<Value> = Vec::new();
    for &(vector, _) in &taken {
        if !sources.contains(&vector) {
            sources.push(vector);
        }
    }
    let is_cheap_as_it_is = taken.len() == 1
        && d.legal.is_native_or_custom(Op::ExtractVectorElt, ty)
        && d.legal.is_legal(ty.element())
        && lanes_come_free(ty);
    let highest = taken.iter().map(|&(_, number)| number).max()?;
    if is_cheap_as_it_is || sources.len() == 1 && try_halves(at, ty, sources[0], highest) {
        return None;
    }
    sources.arrange_by_key(|&vector| std::cmp::Reverse(d.ty(vector).lane_count()));
    let mut layers = sources.chunks(2).map(|pair| layer_of(at, ty, &lanes, pair)).collect::<Option<Vec<Layer>>>()?;
    if lanes.contains(&Lane::Zero) {
        let value = if ty.holds_ints() { at.zero(ty) } else { at.float(ty, 0.0) };
        layers.push(Layer { value, holds: lanes.iter().map(|&lane| lane == Lane::Zero).collect() });
    }
    while layers.len() > 1 {
        if layers.len() % 2 == 1 {
            layers.push(Layer { value: at.undef(ty), holds: vec![false; lanes.len()] });
        }
        layers = layers.chunks(2).map(|pair| blend(at, &pair[0], &pair[1])).collect();
    }
    Some(layers[0].value)
}

fn classify(d: &Dag, lane: Value, ty: Ty) -> Option<Lane> {
    if d.is_undef(lane) {
        return Some(Lane::Undefined);
    }
    if d.is_zero(lane) || d.float(lane).is_some_and(|number| number.to_bits().is_zero()) {
        return Some(Lane::Zero);
    }
    let (vector, number) = as_lane(d, lane)?;
    (number < d.ty(vector).lane_count() && d.ty(vector).element() == ty.element()).then_some(Lane::Of(vector, number))
}

/// llc cuts a long source in two, and then finds the halves too long. Their deletion has the source looked at again.
fn try_halves(at: At, ty: Ty, source: Value, highest: u32) -> bool {
    let (legal, reach, whole) = (at.d.legal, highest.next_power_of_two(), at.d.ty(source));
    let half = ty.with_lanes(reach / 2);
    let cuts = legal.is_listed(whole)
        && highest < reach
        && (2 * ty.lane_count() + 1..=whole.lane_count()).contains(&reach)
        && legal.is_legal(half);
    if cuts {
        at.subvector(half, source, reach / 2);
        at.subvector(half, source, 0);
    }
    cuts
}

/// The lanes that come from one or two sources, the longer first.
fn layer_of(at: At, ty: Ty, lanes: &[Lane], pair: &[Value]) -> Option<Layer> {
    let (first, second) = (at.d.ty(pair[0]), at.d.ty(pair[pair.len() - 1]));
    let padded = |parts: &[Value], part: Ty| {
        let mut all = vec![at.undef(part); (ty.lane_count() / part.lane_count()) as usize];
        all[..parts.len()].copy_from_slice(parts);
        at.concat(ty, all)
    };
    let [a, b] = match *pair {
        [a] if first == ty => [a, at.undef(ty)],
        [a, b] if first == ty && second == ty => [a, b],
        _ if first == second && ty.lane_count().is_multiple_of(first.lane_count()) => {
            [padded(pair, first), at.undef(ty)]
        }
        [a, b] if first == ty && second.lane_count() * 2 == ty.lane_count() => [a, padded(&[b], second)],
        _ => return None,
    };
    let place = |lane: &Lane| {
        let Lane::Of(vector, number) = *lane else { return None };
        Some(pair.iter().position(|&source| source == vector)? as u32 * first.lane_count() + number)
    };
    let mask: Mask = lanes.iter().map(place).collect();
    Some(Layer { value: at.shuffle(ty, a, b, &mask), holds: mask.iter().map(Option::is_some).collect() })
}

fn blend(at: At, left: &Layer, right: &Layer) -> Layer {
    let (d, ty) = (at.d, at.d.ty(left.value));
    // A new shuffle of one vector is looked through.
    let open = |layer: &Layer| match d.shuffle_mask(layer.value) {
        Some(mask) if !d.is_used(layer.value) && d.is_undef(d.arg(layer.value, 1)) => {
            (d.arg(layer.value, 0), mask.into_vec())
        }
        _ => (layer.value, (0..ty.lane_count()).map(Some).collect()),
    };
    let ((a, from_a), (b, from_b)) = (open(left), open(right));
    let lanes = 0..left.holds.len();
    let pick = |lane: usize| match (left.holds[lane], right.holds[lane]) {
        (true, _) => from_a[lane],
        (_, true) => Some(from_b[lane]? + ty.lane_count()),
        _ => None,
    };
    let mask: Mask = lanes.clone().map(pick).collect();
    Layer {
        value: at.shuffle(ty, a, b, &mask),
        holds: lanes.map(|lane| left.holds[lane] || right.holds[lane]).collect(),
    }
}
