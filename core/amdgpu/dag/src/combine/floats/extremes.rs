//! Minima and maxima of three, medians and clamps.

use std::cmp::Ordering;

use amdgpu::subtarget::Generation;

use super::has;
use crate::modifiers::{is_inline, opposite_extreme};
use crate::prelude::*;

const HALVES: Ty = Ty::F16.with_lanes(2);

fn has_three_halves(d: &Dag) -> bool {
    d.hooks::<Gcn>().st.generation() >= Generation::Gfx9
}

/// The clamp modifier turns a NaN into 0.
fn clamps_nans(d: &Dag) -> bool {
    d.func().info().mode.dx10_clamp
}

/// min (min a, b), c => min3 a, b, c
pub(super) fn of_three(c: &Combiner, node: Node) -> Option<Value> {
    let (d, op, ty, [a, b]) = (c.d, c.d.op(node), c.d.ty(node), c.d.first_args(node));
    let three = match op {
        Op::Fminimum => node::FMINIMUM3,
        Op::Fmaximum => node::FMAXIMUM3,
        Op::Fminnum | Op::FminnumIeee | Op::Fminimumnum => node::FMIN3,
        Op::Fmaxnum | Op::FmaxnumIeee | Op::Fmaximumnum => node::FMAX3,
        _ => return None,
    };
    let exists = match (matches!(op, Op::Fminimum | Op::Fmaximum), ty) {
        (true, Ty::F32) => has(d, Feature::Minimum3Maximum3F32),
        (true, Ty::F16) => has(d, Feature::Minimum3Maximum3F16),
        (true, HALVES) => has(d, Feature::Minimum3Maximum3Pkf16),
        (false, Ty::F16) => has_three_halves(d),
        (false, HALVES) => has(d, Feature::Min3Max3Pkf16),
        _ => ty == Ty::F32,
    };
    let inner = |value: Value| d.as_op(value, op).filter(|_| exists && d.has_one_use(value));
    let args = inner(a).map(|[x, y]| [x, y, b]).or_else(|| inner(b).map(|[y, z]| [a, y, z]))?;
    Some(d.at(node).node(three, ty, args))
}

/// min (max x, j), k => med3 x, j, k, or a clamp if those are 0 and 1
pub(super) fn between_constants(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, op, ty, [inner, high]) = (c.d, c.d.at(node), c.d.op(node), c.d.ty(node), c.d.first_args(node));
    let is_minimum = matches!(op, Op::Fminnum | Op::FminnumIeee | Op::Fminimumnum | node::FMIN_LEGACY);
    let [x, low] = d.as_op(inner, opposite_extreme(op)?).filter(|_| is_minimum && d.has_one_use(inner))?;
    let exists = match ty {
        Ty::F16 => d.legal.is_legal(ty),
        HALVES => has(d, Feature::Vop3p),
        _ if ty.element() == Ty::BF16 => ty.lane_count() <= 2 && has(d, Feature::Bf16PkInsts),
        _ => matches!(ty, Ty::F32 | Ty::F64),
    };
    let [j, k] = [low, high].map(|bound| d.float_or_splat_with(bound, Allow::Undefs));
    let (j, k) = j.zip(k).filter(|(j, k)| exists && j.compare(*k) != Some(Ordering::Greater))?;
    if clamps_nans(d) && j.is(0.0) && k.is(1.0) {
        return Some(at.unary(node::CLAMP, x));
    }
    // A literal would need a register, unless it has one already.
    let is_at_hand = |bound: Value, number: Float| d.use_count(bound) != 1 || is_inline(d, number);
    let has_median = ty == Ty::F32 || ty == Ty::F16 && has_three_halves(d);
    (has_median && d.is_never_signaling(x) && is_at_hand(low, j) && is_at_hand(high, k))
        .then(|| at.node(node::FMED3, ty, [x, low, high]))
}

/// Without NaNs, the older minimum does for the newer.
pub(super) fn without_nans(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    let op = match d.op(node) {
        Op::Fminimum => Op::FminnumIeee,
        Op::Fmaximum => Op::FmaxnumIeee,
        _ => return None,
    };
    (!has(d, Feature::IeeeMinimumMaximumInsts) && d.flags(node).contains(Flags::NO_NANS))
        .then(|| d.at(node).like(node).node(op, d.ty(node), d.args(node)))
}

/// med3 0, 1, x => clamp x. In any other order, a NaN must be clamped too.
pub(super) fn median_as_clamp(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [a, b, last]) = (c.d, c.d.first_args(node));
    let are_bounds = |j: Value, k: Value| {
        d.float(j).zip(d.float(k)).is_some_and(|(j, k)| j.is(0.0) && k.is(1.0) || j.is(1.0) && k.is(0.0))
    };
    let others = [(a, b, last), (b, a, last)];
    let x = match are_bounds(a, b) {
        true => last,
        false => others.into_iter().find(|&(x, j, k)| clamps_nans(d) && d.float(x).is_none() && are_bounds(j, k))?.0,
    };
    Some(d.at(node).unary(node::CLAMP, x))
}

pub(super) fn clamp_constant(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, x) = (c.d, c.d.at(node), c.d.ty(node), c.d.arg(node, 0));
    Some(match d.float(x)?.to_f64() {
        number if number < 0.0 || number.is_nan() && clamps_nans(d) => at.float(ty, 0.0),
        number if number > 1.0 => at.float(ty, 1.0),
        _ => x,
    })
}

/// A median of extended halves that is rounded again is four steps on the halves.
pub(super) fn median_of_halves(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, median) = (c.d, c.d.at(node), c.d.arg(node, 0));
    let [a, b, last] = d
        .as_op(median, node::FMED3)
        .filter(|_| d.ty(node) == Ty::F16 && d.ty(median) == Ty::F32 && d.has_one_use(median))?;
    let half = |value: Value| match d.float(value).map(|it| (it, it.convert(ir::FloatKind::Half))) {
        Some((number, half)) => (half.convert(number.kind) == number).then(|| at.float_constant(Ty::F16, half)),
        None => d.as_op(value, Op::FpExtend).map(|[narrow]| narrow).filter(|&narrow| d.ty(narrow) == Ty::F16),
    };
    let (a, b, last) = (half(a)?, half(b)?, half(last)?);
    let [low, high] = [Op::FminnumIeee, Op::FmaxnumIeee].map(|op| at.binary(op, a, b));
    Some(at.binary(Op::FminnumIeee, high, at.binary(Op::FmaxnumIeee, low, last)))
}
