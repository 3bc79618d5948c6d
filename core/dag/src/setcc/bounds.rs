//! Comparisons of order with a constant.

use ir_analysis::values::limits;

use super::Comparison;
use crate::prelude::*;

/// A bound, seen so that the test holds on one side of it.
struct Bound {
    number: Int,
    /// The limit of the type on the side where the test holds.
    inner: Int,
    /// The other limit.
    outer: Int,
    /// One step from the inner limit towards the outer.
    step: i64,
}

fn bound(s: &Comparison) -> Option<Bound> {
    let number = s.d.int_or_splat(s.b)?;
    let (least, most) = limits(number.bits(), s.cond.is_signed());
    if !s.cond.is_signed() && !s.cond.is_unsigned() {
        None
    } else if s.cond.is_true_when_less() {
        Some(Bound { number, inner: least, outer: most, step: 1 })
    } else {
        Some(Bound { number, inner: most, outer: least, step: -1 })
    }
}

/// x <= c => x < c + 1
pub(super) fn strict_bound(s: &Comparison) -> Option<Value> {
    let Bound { number, outer, step, .. } = bound(s)?;
    if !s.cond.is_true_when_equal() {
        None
    } else if number == outer {
        s.always(true)
    } else if s.ty.is_vector() || s.d.is_opaque(s.b) && s.width() > 64 {
        None
    } else {
        s.compare_to(s.a, &(number + step), s.opposite().swapped())
    }
}

/// x < max => x != max, and x < min + 1 => x == min
pub(super) fn bound_near_limit(s: &Comparison) -> Option<Value> {
    let Bound { number, inner, outer, step } = bound(s)?;
    if s.cond.is_true_when_equal() {
        None
    } else if number == inner {
        s.always(false)
    } else if s.ty.is_vector() && s.is_late() {
        None
    } else if number == outer {
        s.compare(s.a, s.b, Cond::Ne)
    } else if number == &inner + step {
        s.compare_to(s.a, &inner, Cond::Eq)
    } else {
        None
    }
}

/// An unsigned bound in the middle of the range tests the sign bit.
pub(super) fn sign_test(s: &Comparison) -> Option<Value> {
    let number = s.d.int_or_splat(s.b)?;
    let is_middle = match s.cond {
        _ if s.ty.is_vector() && s.is_late() => false,
        Cond::Ugt | Cond::Ule => number.is_max_signed(),
        Cond::Uge | Cond::Ult => number.is_min_signed(),
        _ => false,
    };
    match is_middle {
        true if s.cond.is_true_when_greater() => s.compare_to_zero(s.a, Cond::Lt),
        true => s.compare_to(s.a, &Int::all_ones(s.width()), Cond::Gt),
        false => None,
    }
}
