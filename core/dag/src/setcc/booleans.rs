//! Comparisons of values that are 0 or 1.

use super::Comparison;
use crate::prelude::*;

pub(super) fn boolean_against_constant(s: &Comparison) -> Option<Value> {
    let d = s.d;
    let number = s.equal_to()?;
    if number.active_bits() > 1 || d.op(s.a) == Op::ZeroExtend {
        return None;
    }
    itself_or_inverse(s, number.is_one()).or_else(|| match flipped_low_bit(s) {
        Some(_) if !is_boolean(s) => None,
        Some(x) if d.op(s.a) == Op::Xor => s.compare(x, s.b, s.opposite()),
        Some(x) => s.compare(s.at.and(x, d.arg(s.a, 1)), s.b, s.opposite()),
        None if number.is_one() => against_zero_instead(s),
        None => None,
    })
}

fn is_boolean(s: &Comparison) -> bool {
    s.d.known_bits(s.a).max_active_bits() <= 1
}

/// x != 0 => x, and (y < z) == 0 => y >= z
fn itself_or_inverse(s: &Comparison, is_one: bool) -> Option<Value> {
    let (d, inner) = (s.d, s.d.as_setcc(s.a));
    let fits = d.legal.is_legal(s.ty) && s.ty.width() <= s.width();
    if inner.is_none() && s.ty == Ty::I1 || !fits || !is_boolean(s) {
        return None;
    }
    if (s.cond == Cond::Eq) == is_one {
        return Some(s.at.truncate(s.ty, s.a));
    }
    let (y, z, cond) = inner?;
    s.compare(y, z, cond.inverse(d.ty(y).holds_ints()))
}

/// The `x` of `x ^ 1` or of `(x ^ 1) & 1`.
fn flipped_low_bit(s: &Comparison) -> Option<Value> {
    let (flipped, mask) = s.d.as_op(s.a, Op::And).map_or((s.a, None), |[flipped, mask]| (flipped, Some(mask)));
    let [x, one] = s.d.as_op(flipped, Op::Xor)?;
    (s.d.is_one(one) && mask.is_none_or(|it| it == one)).then_some(x)
}

/// For a value that is plainly one bit: x == 1 => x != 0
fn against_zero_instead(s: &Comparison) -> Option<Value> {
    let (d, at) = (s.d, s.at);
    let bit = d.as_op(s.a, Op::Truncate).map_or(s.a, |[wide]| wide);
    let [x, y] = d.args(bit)[..] else { return None };
    match d.op(bit) {
        Op::Xor if d.op(x) == Op::Setcc && d.op(y) == Op::Setcc => s.compare(x, y, s.opposite()),
        Op::And if d.is_one(y) && d.ty(bit) == s.ty => s.compare_to_zero(bit, s.opposite()),
        Op::And if d.is_one(y) => {
            s.compare_to_zero(at.and(at.resize(Extension::Any, s.ty, x), at.int(s.ty, 1)), s.opposite())
        }
        Op::AssertZext if d.named_type(y) == Some(Ty::I1) => s.compare_to_zero(bit, s.opposite()),
        _ => None,
    }
}

/// Each comparison of two `i1` is one logic operation and at most one `not`.
pub(super) fn as_logic(s: &Comparison) -> Option<Value> {
    let at = s.at;
    if s.operand_ty().element() != Ty::I1 || !s.folds_booleans {
        return None;
    }
    let inverted = |value: Value| s.revisited(at.not(value));
    let result = match s.cond {
        Cond::Eq => at.not(s.revisited(at.xor(s.a, s.b))),
        Cond::Ne => at.xor(s.a, s.b),
        Cond::Gt | Cond::Ult => at.and(s.b, inverted(s.a)),
        Cond::Lt | Cond::Ugt => at.and(s.a, inverted(s.b)),
        Cond::Ge | Cond::Ule => at.or(s.b, inverted(s.a)),
        Cond::Le | Cond::Uge => at.or(s.a, at.not(s.b)),
        _ => return None,
    };
    Some(if s.ty.element() == Ty::I1 { result } else { at.extend(Extension::Zero, s.ty, s.revisited(result)) })
}
