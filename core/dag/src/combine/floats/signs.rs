//! Rules for `fneg`, `fabs` and `fcopysign`, and for minima and maxima.

use super::has;
use crate::prelude::*;

pub(super) fn negate_operand(c: &Combiner, node: Node) -> Option<Value> {
    c.negated_at_no_cost(c.d.arg(node, 0))
}

/// -(a - b) => b - a
pub(super) fn swap_difference(c: &Combiner, node: Node) -> Option<Value> {
    let (d, difference) = (c.d, c.d.arg(node, 0));
    let [a, b] = d.as_op(difference, Op::Fsub)?;
    (has(d, node, Flags::NO_SIGNED_ZEROS) && d.has_one_use(difference)).then(|| d.at(node).fsub(b, a))
}

pub(super) fn simplify_by_bits(c: &Combiner, node: Node) -> Option<Value> {
    c.demand_all_bits(node.into()).then_some(node.into())
}

/// fabs (bitcast x) => bitcast (and x, ~signs), where it is no modifier
pub(super) fn by_logic(c: &Combiner, node: Node) -> Option<Value> {
    let (d, op, ty, cast) = (c.d, c.d.op(node), c.d.ty(node), c.d.arg(node, 0));
    let [bits] = d.as_op(cast, Op::Bitcast).filter(|&[bits]| d.ty(bits).is_scalar_int() && d.has_one_use(cast))?;
    if d.sign_change_is_free(op, ty) {
        return None;
    }
    let (at, width) = (d.at(cast), ty.width());
    let signs =
        (1..=ty.lane_count()).fold(Int::zero(width), |all, end| all | Int::one_bit(width, end * ty.scalar_bits() - 1));
    let (logic, mask) = if op == Op::Fabs { (Op::And, !signs) } else { (Op::Xor, signs) };
    let new = at.binary(logic, bits, at.constant(d.ty(bits), &mask));
    c.revisit(new);
    Some(at.bitcast(ty, new))
}

/// Whether `fcopysign` may take its sign from a value of this type, whatever the magnitude's is.
pub(super) fn can_give_sign(ty: Ty) -> bool {
    !ty.is_vector() && ty.bits() != 128
}

/// Converting keeps the sign.
pub(super) fn sign_before_conversion(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [magnitude, signed]) = (c.d, c.d.first_args(node));
    let [source] = d.as_op(signed, Op::FpExtend).or_else(|| d.as_op(signed, Op::FpRound))?;
    can_give_sign(d.ty(source)).then(|| d.at(node).binary(Op::Fcopysign, magnitude, source))
}

/// If one operand has no sign and the other nothing else, an `or` joins them.
pub(super) fn set_sign_bit(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, [magnitude, signed]) = (c.d, c.d.at(node), c.d.ty(node), c.d.first_args(node));
    if d.ty(signed) != ty || !d.probe(magnitude).is_float_sign_clear() || !d.known_bits(signed).zero.is_max_signed() {
        return None;
    }
    let [a, b] = [magnitude, signed].map(|value| at.node(Op::Bitcast, ty.as_ints(), [value]));
    Some(at.node(Op::Bitcast, ty, [at.flagged(Flags::DISJOINT).or(a, b)]))
}

/// A minimum or a maximum with a NaN, or with a number beyond which there is none.
pub(super) fn extreme_of_limit(c: &Combiner, node: Node) -> Option<Value> {
    let (d, op, [x, limit]) = (c.d, c.d.op(node), c.d.first_args(node));
    let number = d.float_or_splat(limit)?;
    let gives_nans = matches!(op, Op::Fminimum | Op::Fmaximum);
    let drops_nans = matches!(op, Op::Fminimumnum | Op::Fmaximumnum);
    if number.is_nan() {
        let quiet = Float { bits: number.bits | Float::nan(number.kind).bits, ..number };
        return match number.is_signaling() {
            true if gives_nans => Some(d.at(node).float_constant(d.ty(node), quiet)),
            true => drops_nans.then_some(x),
            false => Some(if gives_nans { limit } else { x }),
        };
    }
    let is_largest_allowed = has(d, node, Flags::NO_INFS) && number.abs() == Float::largest(number.kind);
    if !number.is_infinite() && !is_largest_allowed {
        return None;
    }
    let limit_wins = matches!(op, Op::Fminnum | Op::Fminimum | Op::Fminimumnum) == number.is_negative();
    let nan_agrees = has(d, node, Flags::NO_NANS) || if limit_wins { drops_nans } else { gives_nans };
    nan_agrees.then_some(if limit_wins { limit } else { x })
}
