//! Division is slow, so it becomes a product where the flags allow. Remainders and powers too.

use super::negation::cancel_signs;
use super::{fold, has, hooks, identity, ignores_sign_of_zero, into_select, is, lane_by_lane};
use crate::prelude::*;

pub(super) const QUOTIENT: &[Rule] = rules![
    identity,
    fold,
    lane_by_lane,
    into_select,
    share_reciprocal,
    by_constant,
    by_root,
    by_product_with_root,
    by_estimate,
    by_own_root,
    cancel_signs,
    by_converted_power,
];

fn is_by_own_root(d: &Dag, quotient: Node) -> bool {
    d.as_op(d.arg(quotient, 1), Op::Fsqrt) == Some([d.arg(quotient, 0)]) && has(d, quotient, Flags::REASSOCIATE)
}

/// a / x, b / x => a * r, b * r, with r = 1 / x
fn share_reciprocal(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, [dividend, divisor]) = (c.d, c.d.at(node), c.d.ty(node), c.d.first_args(node));
    if c.is_final() || !has(d, node, Flags::RECIPROCAL) || is(d, dividend, 1.0) || is(d, dividend, -1.0) {
        return None;
    }
    let mut quotients = Vec::new();
    for user in d.users(divisor) {
        let divides = d.as_op(user, Op::Fdiv).is_some_and(|[_, by]| by == divisor) && has(d, user, Flags::RECIPROCAL);
        if divides && !(is_by_own_root(d, user) && has(d, user, Flags::NO_SIGNED_ZEROS)) && !quotients.contains(&user) {
            quotients.push(user);
        }
    }
    let lanes = if ty.is_vector() && d.is_splat(divisor, Allow::Nothing) { ty.lane_count() } else { 1 };
    if quotients.len() * (lanes as usize) < 2 {
        return None;
    }
    let one = at.float(ty, 1.0);
    let reciprocal = at.binary(Op::Fdiv, one, divisor);
    for quotient in quotients.into_iter().filter(|&it| it != reciprocal.node) {
        let dividend = d.arg(quotient, 0);
        c.replace(quotient, [if dividend == one { reciprocal } else { d.at(quotient).fmul(dividend, reciprocal) }]);
    }
    Some(node.into())
}

/// x / k => x * (1 / k), if that is exact or allowed
fn by_constant(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, [x, k]) = (c.d, c.d.at(node), c.d.first_args(node));
    let divisor = d.float_or_splat_with(k, Allow::Undefs).filter(|it| !it.is_zero() && !it.is_signaling())?;
    let reciprocal = Float::from_f64(divisor.kind, 1.0) / divisor;
    let is_exact = !divisor.is_finite() || d.is_float_power_of_two(k) || divisor.exact_inverse().is_some();
    let is_in_range =
        !divisor.is_finite() || reciprocal.is_finite() && !reciprocal.is_zero() && !reciprocal.is_denormal();
    (is_in_range && (is_exact || has(d, node, Flags::RECIPROCAL)))
        .then(|| at.fmul(x, at.float_constant(d.ty(node), reciprocal)))
}

#[derive(Clone, Copy)]
enum Estimate {
    Reciprocal,
    ReciprocalRoot,
}

fn estimate(c: &Combiner, kind: Estimate, x: Value) -> Option<Value> {
    let d = c.d;
    let op = hooks(d).estimates(d.ty(x)).filter(|_| !c.is_final())?[kind as usize];
    if d.func().has_attr("reciprocal-estimates") {
        d.refuse(x, "the attribute \"reciprocal-estimates\"");
    }
    let new = d.at(x).unary(op, x);
    c.revisit(new);
    Some(new)
}

/// x / sqrt y => x * rsq y, also through a conversion
fn by_root(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [x, divisor]) = (c.d, c.d.first_args(node));
    let is_converted =
        d.op(divisor) == Op::FpRound || d.op(divisor) == Op::FpExtend && has(d, divisor, Flags::RECIPROCAL);
    let [y] = d
        .as_op(if is_converted { d.arg(divisor, 0) } else { divisor }, Op::Fsqrt)
        .filter(|_| has(d, node, Flags::RECIPROCAL))?;
    let mut factor = estimate(c, Estimate::ReciprocalRoot, y)?;
    if is_converted {
        let mut args = d.args(divisor);
        args[0] = factor;
        factor = d.at(divisor).node(d.op(divisor), d.ty(node), args);
        c.revisit(factor);
    }
    Some(d.at(node).fmul(x, factor))
}

/// x / (y * sqrt z) => x * (rsq z / y), or x * rsq (y * y * z) if y cannot be negative
fn by_product_with_root(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, [x, divisor]) = (c.d, c.d.at(node), c.d.first_args(node));
    let [a, b] = d.as_op(divisor, Op::Fmul).filter(|_| has(d, node, Flags::RECIPROCAL))?;
    let (root, y) = [(a, b), (b, a)].into_iter().find(|&(root, _)| d.op(root) == Op::Fsqrt)?;
    let z = d.arg(root, 0);
    let may_regroup = has(d, node, Flags::REASSOCIATE)
        && has(d, divisor, Flags::REASSOCIATE)
        && d.has_one_use(divisor)
        && d.has_one_use(root);
    let magnitude = d.as_op(y, Op::Fabs).filter(|_| d.has_one_use(y)).or((y == z).then_some([y]));
    if let Some([y]) = magnitude.filter(|_| may_regroup) {
        let square = at.fmul(at.fmul(y, y), z);
        if let Some(factor) = estimate(c, Estimate::ReciprocalRoot, square) {
            return Some(at.fmul(x, factor));
        }
        c.delete_if_unused(square);
    }
    let factor = d.at(divisor).binary(Op::Fdiv, estimate(c, Estimate::ReciprocalRoot, z)?, y);
    c.revisit(factor);
    Some(at.fmul(x, factor))
}

/// x / y => rcp y * x
fn by_estimate(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [x, y]) = (c.d, c.d.first_args(node));
    if !has(d, node, Flags::RECIPROCAL | Flags::NO_INFS) {
        return None;
    }
    let product = d.at(y).fmul(estimate(c, Estimate::Reciprocal, y)?, x);
    c.revisit(product);
    Some(product)
}

/// x / sqrt x => sqrt x
fn by_own_root(c: &Combiner, node: Node) -> Option<Value> {
    (is_by_own_root(c.d, node) && ignores_sign_of_zero(c.d, node)).then(|| c.d.arg(node, 1))
}

/// k / (uint_to_fp (1 << n)) => k with n taken from its exponent
fn by_converted_power(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, [dividend, divisor]) = (c.d, c.d.at(node), c.d.ty(node), c.d.first_args(node));
    let [power] = d
        .as_op(divisor, Op::UintToFp)
        .or_else(|| d.as_op(divisor, Op::SintToFp).filter(|_| d.is_sign_bit_zero(divisor)))?;
    let (constant, kind, reach) = (d.without_bitcasts(dividend), ty.float_kind()?, d.ty(power).scalar_bits() as i32);
    let stays_normal = |&lane: &Value| {
        let number = d.float(lane).filter(|it| it.kind == kind && it.is_finite() && !it.is_zero() && !it.is_denormal());
        number.is_some_and(|it| it.exponent() - reach > 1 - kind.max_exponent() && it.exponent() < kind.max_exponent())
    };
    let lanes = if d.op(constant) == Op::BuildVector { d.args(constant) } else { Values::from_elem(constant, 1) };
    if !lanes.iter().all(stays_normal) {
        return None;
    }
    let exponent =
        at.shift_by(Op::Shl, logarithm(at, ty.as_ints(), power, d.is_never_zero(power), 0)?, kind.precision() - 1);
    Some(at.bitcast(ty, at.sub(at.bitcast(ty.as_ints(), constant), exponent)))
}

/// The logarithm of a power of two, in type `ty`, if it follows from how that is made.
fn logarithm(at: At, ty: Ty, power: Value, is_non_zero: bool, depth: u32) -> Option<Value> {
    let d = at.d;
    let unresized = |mut value: Value| {
        while matches!(d.op(value), Op::ZeroExtend | Op::Truncate) {
            value = d.arg(value, 0);
        }
        value
    };
    let power = if is_non_zero { unresized(power) } else { d.without(Op::ZeroExtend, power) };
    if let Some(lanes) = d.scalars(power) {
        let logs = lanes
            .iter()
            .map(|&lane| d.int(lane).filter(|_| !d.is_opaque(lane))?.exact_log2())
            .collect::<Option<Vec<u32>>>()?;
        let logs: Values = logs.into_iter().map(|log| at.int(ty.element(), log)).collect();
        return Some(if ty.is_vector() { at.build(ty, logs) } else { logs[0] });
    }
    let of = |slot: usize, is_non_zero| logarithm(at, ty, d.arg(power, slot), is_non_zero, depth + 1);
    let cannot_wrap =
        || d.flags(power).intersects(Flags::NO_UNSIGNED_WRAP | Flags::NO_SIGNED_WRAP) || d.is_one(d.arg(power, 0));
    match d.op(power) {
        _ if depth >= crate::known::MAX_DEPTH => None,
        Op::Shl if is_non_zero || cannot_wrap() => Some(
            at.add(of(0, is_non_zero)?, at.resize(Extension::Zero, ty, d.without(Op::ZeroExtend, d.arg(power, 1)))),
        ),
        Op::Select | Op::Vselect if d.has_one_use(power) => {
            Some(at.select(d.arg(power, 0), of(1, is_non_zero)?, of(2, is_non_zero)?))
        }
        op @ (Op::Umin | Op::Umax) if d.has_one_use(power) => Some(at.binary(op, of(0, false)?, of(1, false)?)),
        _ => None,
    }
}

/// x % y => x - trunc (x / y) * y, which is exact if y is a power of two
pub(super) fn by_power_of_two(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, [x, y]) = (c.d, c.d.at(node), c.d.ty(node), c.d.first_args(node));
    let has_parts = [Op::Fmul, Op::Fdiv, Op::Ftrunc].iter().all(|&op| d.legal.is_native_or_custom(op, ty));
    if d.legal.is_native(Op::Frem, ty) || !has_parts || !d.is_float_power_of_two(y) {
        return None;
    }
    let needs_sign = !ignores_sign_of_zero(d, node) && !d.is_float_never_negative(x);
    let whole = at.unary(Op::Ftrunc, at.binary(Op::Fdiv, x, y));
    let rest = match hooks(d).is_fma_fast(d, ty) {
        true => at.node(Op::Fma, ty, [at.unary(Op::Fneg, whole), y, x]),
        false => at.fsub(x, at.fmul(whole, y)),
    };
    Some(if needs_sign { at.binary(Op::Fcopysign, rest, x) } else { rest })
}

/// pow x, 0.25 => sqrt (sqrt x), and pow x, 0.75 => sqrt x * sqrt (sqrt x)
pub(super) fn power_by_roots(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, [x, exponent]) = (c.d, c.d.at(node).like(node), c.d.first_args(node));
    let exponent =
        d.float_or_splat(exponent).filter(|it| it.is(0.75) || it.is(0.25) && has(d, node, Flags::NO_SIGNED_ZEROS))?;
    let is_allowed = has(d, node, Flags::NO_INFS | Flags::APPROXIMATE) && !d.func().optimizes_for_size();
    let root = (is_allowed && d.legal.is_native_or_custom(Op::Fsqrt, d.ty(node))).then(|| at.unary(Op::Fsqrt, x))?;
    let fourth = at.unary(Op::Fsqrt, root);
    Some(if exponent.is(0.25) { fourth } else { at.fmul(root, fourth) })
}
