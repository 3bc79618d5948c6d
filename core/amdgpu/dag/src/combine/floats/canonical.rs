//! Canonicalising constants.

use ir_analysis::values::Denormals;

use super::arithmetic::flushed;
use crate::prelude::*;

/// `None` for a denormal number whose fate is decided at run time.
fn canonical(at: At, ty: Ty, number: Float) -> Option<Value> {
    let number = match at.d.denormals(ty) {
        _ if number.is_nan() => Float::nan(number.kind),
        Denormals::FLUSHED => flushed(number),
        mode => (!number.is_denormal() || mode == Denormals::KEPT).then_some(number)?,
    };
    Some(at.float_constant(ty, number))
}

pub(super) fn of_constant(c: &Combiner, node: Node) -> Option<Value> {
    canonical(c.d.at(node), c.d.ty(node), c.d.float_or_splat(c.d.arg(node, 0))?)
}

/// A pair of halves of which one is constant or undefined is canonicalised lane by lane.
pub(super) fn of_pair(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty) = (c.d, c.d.at(node), c.d.ty(node));
    let lanes: [Value; 2] =
        d.as_op(d.arg(node, 0), Op::BuildVector).filter(|_| ty == Ty::F16.with_lanes(2) && d.legal.is_legal(ty))?;
    if !lanes.iter().any(|&lane| d.is_undef(lane) || d.float(lane).is_some()) {
        return None;
    }
    let [low, high] = lanes.map(|lane| match d.float(lane) {
        Some(number) => canonical(at, Ty::F16, number),
        None => Some(if d.is_undef(lane) { lane } else { at.unary(Op::Fcanonicalize, lane) }),
    });
    // An undefined lane repeats a constant, so that the pair may be inline.
    let (low, high) = (low?, high?);
    let low = if d.is_undef(low) && d.float(high).is_some() { high } else { low };
    let high = if !d.is_undef(high) {
        high
    } else if d.float(low).is_some() {
        low
    } else {
        at.float(Ty::F16, 0.0)
    };
    Some(at.build(ty, [low, high]))
}
