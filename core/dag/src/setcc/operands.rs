//! The order of the operands, terms that both sides share, and floating-point constants.

use ir::FpClass;

use super::Comparison;
use crate::prelude::*;

pub(super) fn known_result(s: &Comparison) -> Option<Value> {
    s.at.fold_setcc(s.ty, s.a, s.b, s.cond)
}

/// A constant goes to the right. Other operands take the order of a subtraction that exists.
pub(super) fn usual_order(s: &Comparison) -> Option<Value> {
    let is_constant = |it: Value| s.d.lane_int(it).is_some();
    let is_subtracted = |args: [Value; 2]| s.d.existing(Op::Sub, &[s.operand_ty()], &args).is_some();
    if !is_constant(s.b) && (is_constant(s.a) || is_subtracted([s.b, s.a]) && !is_subtracted([s.a, s.b])) {
        return s.compare(s.b, s.a, s.cond.swapped());
    }
    None
}

/// The constant is no NaN here, so it plays no part in a test for one. A negation moves onto it.
pub(super) fn against_float_constant(s: &Comparison) -> Option<Value> {
    let (d, number) = (s.d, s.d.float(s.b)?);
    if matches!(s.cond, Cond::O | Cond::Uo) {
        return s.compare(s.a, s.a, s.cond);
    }
    if let Some([negated]) = d.as_op(s.a, Op::Fneg) {
        return s.compare(negated, s.at.unary(Op::Fneg, s.b), s.cond.swapped());
    }
    // Only `bf16` has no immediates, which makes a test of the class the cheaper way to find an infinity.
    let tests_class = s.operand_ty() == Ty::BF16 && d.legal.is_native_or_custom(Op::IsFpclass, Ty::BF16);
    if !tests_class || !matches!(s.cond, Cond::Oeq | Cond::Ueq) || !number.is_infinite() {
        return None;
    }
    let (tested, infinities) = match (d.as_op(s.a, Op::Fabs), number.is_negative()) {
        (Some([source]), true) => (source, FpClass::empty()),
        (Some([source]), false) => (source, FpClass::INF),
        (None, true) => (s.a, FpClass::NEG_INF),
        (None, false) => (s.a, FpClass::POS_INF),
    };
    let classes = if s.cond == Cond::Ueq { infinities | FpClass::NAN } else { infinities };
    Some(s.at.node(Op::IsFpclass, s.ty, [tested, s.at.target_int(Ty::I32, classes.bits())]))
}

/// A floating-point value equals itself unless it is a NaN.
pub(super) fn against_itself(s: &Comparison) -> Option<Value> {
    if s.a != s.b {
        return None;
    }
    match (s.cond.is_true_when_equal(), s.cond.on_nan()) {
        (true, Some(false)) if s.cond != Cond::O => s.compare(s.a, s.b, Cond::O),
        (false, Some(true)) if s.cond != Cond::Uo => s.compare(s.a, s.b, Cond::Uo),
        _ if matches!(s.cond, Cond::O | Cond::Uo) => None,
        (result, _) => s.always(result),
    }
}

/// ~x < ~y => y < x, and ~x < c => ~c < x
pub(super) fn without_complements(s: &Comparison) -> Option<Value> {
    let (d, x) = (s.d, s.d.as_not(s.a)?);
    match d.as_not(s.b) {
        _ if !s.cond.is_signed() && !s.cond.is_unsigned() => None,
        Some(y) => s.compare(y, x, s.cond),
        None if d.is_int_constant(s.b) && !d.is_int_constant(x) => s.compare(s.at.not(s.b), x, s.cond),
        None => None,
    }
}

/// The terms of an operation that can be undone, where equality is tested.
fn terms(s: &Comparison, value: Value) -> Option<(Op, [Value; 2])> {
    let op = s.d.op(value);
    (s.is_int_equality() && matches!(op, Op::Add | Op::Sub | Op::Xor)).then(|| (op, s.d.first_args(value)))
}

/// x + y == x + z => y == z
pub(super) fn common_term(s: &Comparison) -> Option<Value> {
    let (op, left) = terms(s, s.a)?;
    let right: [Value; 2] = s.d.as_op(s.b, op)?;
    let places = [(0, 0), (1, 1), (0, 1), (1, 0)];
    let (i, j) = places.into_iter().find(|&(i, j)| left[i] == right[j] && (i == j || op.is_commutative()))?;
    s.compare(left[1 - i], right[1 - j], s.cond)
}

/// x + c == k => x == k - c
pub(super) fn constant_term(s: &Comparison) -> Option<Value> {
    let (d, (op, [x, y]), total) = (s.d, terms(s, s.a)?, s.equal_to()?);
    match op {
        _ if d.use_count(s.a) != 1 => None,
        Op::Add => s.compare_to(x, &(total - d.int(y)?), s.cond),
        Op::Xor => s.compare_to(x, &(total ^ d.int(y)?), s.cond),
        _ => s.compare_to(y, &(d.int(x)? - total), s.cond),
    }
}

/// x + y == x => y == 0, and x - y == y => x == y << 1
pub(super) fn own_term(s: &Comparison) -> Option<Value> {
    let cancel = |whole: Value, term: Value| match terms(s, whole)? {
        (_, [x, y]) if x == term => s.compare_to_zero(y, s.cond),
        (_, [_, y]) if y != term => None,
        (Op::Add | Op::Xor, [x, _]) => s.compare_to_zero(x, s.cond),
        _ if !s.d.has_one_use(whole) || s.width() == 1 => None,
        (_, [x, y]) => s.compare(x, s.revisited(s.at.shift_by(Op::Shl, y, 1)), s.cond),
    };
    // A sum that is needed anyway is as cheap to compare with an immediate.
    let keeps_sum = s.d.int(s.b).is_some() && s.width() <= 64 && !s.d.has_one_use(s.a);
    if keeps_sum { None } else { cancel(s.a, s.b).or_else(|| cancel(s.b, s.a)) }
}
