//! Rules for `select` and `select_cc`.

use super::{Choice, operands};
use crate::prelude::*;

pub(super) const RULES: &[Rule] = rules![
    needs_no_choice,
    as_logic,
    of_inverse,
    of_flags,
    operands::root_of_negative,
    operands::of_loads,
    reuse_inner_select,
    merge_inner_select,
    difference_by_borrow,
    float_extreme,
    saturate_by_carry,
    as_select_cc,
    absolute_difference,
    as_choice,
    wrapping_minimum,
    operands::of_alike_operations,
    of_low_bit,
];

pub(super) fn needs_no_choice(c: &Combiner, node: Node) -> Option<Value> {
    let [condition, yes, no] = c.d.first_args(node);
    c.d.at(node).simplify_select(condition, yes, no)
}

/// c ? 1 : b => c | freeze b, and so for the other constants
pub(super) fn as_logic(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, [condition, yes, no]) = (c.d, c.d.at(node), c.d.ty(node), c.d.first_args(node));
    if ty != d.ty(condition) || ty.scalar_bits() != 1 {
        return None;
    }
    let is_true = |value| d.is_one_or_splat_with(value, Allow::Undefs);
    let is_false = |value| d.is_zero_or_splat_with(value, Allow::Undefs);
    let (op, flag, other) = match () {
        () if condition == yes || is_true(yes) => (Op::Or, condition, no),
        () if condition == no || is_false(no) => (Op::And, condition, yes),
        () if is_true(no) => (Op::Or, at.not(condition), yes),
        () if is_false(yes) => (Op::And, at.not(condition), no),
        () => return None,
    };
    Some(at.binary(op, flag, at.freeze(other)))
}

/// !c ? a : b => c ? b : a
pub(super) fn of_inverse(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [condition, yes, no]) = (c.d, c.d.first_args(node));
    let [inverse, _] =
        d.as_op(condition, Op::Xor).filter(|&[_, one]| d.int_or_splat(one).is_some_and(|it| it.is_one()))?;
    let at = if d.op(node) == Op::Select { d.at(node).like(node) } else { d.at(node) };
    Some(at.select(inverse, no, yes))
}

/// c ? 1 : 0 => zext c, and so for -1 and for the other order
fn of_flags(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, [condition, yes, no]) = (c.d, c.d.at(node), c.d.ty(node), c.d.first_args(node));
    let is_inverted = d.is_zero(yes);
    let (set, clear) = if is_inverted { (no, yes) } else { (yes, no) };
    let is_late = d.ty(condition) != Ty::I1 || c.has_legal_operations();
    let extension = match d.int(set).filter(|_| d.is_zero(clear))? {
        number if number.is_one() && (is_inverted || !is_late) => Extension::Zero,
        number if number.is_all_ones() && !is_late => Extension::Sign,
        _ => return None,
    };
    Some(at.resize(extension, ty, if is_inverted { at.xor(condition, at.int(d.ty(condition), 1)) } else { condition }))
}

/// p & q ? a : b => p ? (q ? a : b) : b, if the inner select exists anyway; so for `or`
fn reuse_inner_select(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, [condition, yes, no]) = (c.d, c.d.at(node).like(node), c.d.first_args(node));
    let [p, q] = d.as_op(condition, Op::And).or_else(|| d.as_op(condition, Op::Or))?;
    if d.ty(condition) != Ty::I1 || d.use_count(condition) != 1 {
        return None;
    }
    let inner = at.select(q, yes, no);
    if c.delete_if_unused(inner) {
        return None;
    }
    Some(if d.op(condition) == Op::And { at.select(p, inner, no) } else { at.select(p, yes, inner) })
}

/// p ? (q ? a : b) : b => p & q ? a : b, and p ? a : (q ? a : b) => p | q ? a : b
fn merge_inner_select(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, [p, yes, no]) = (c.d, c.d.at(node), c.d.first_args(node));
    let inner = |value: Value| {
        d.as_op(value, Op::Select)
            .filter(|&[q, _, _]| d.use_count(value) == 1 && d.ty(q) == Ty::I1 && d.ty(p) == Ty::I1)
    };
    let (op, [q, yes, no]) = match (inner(yes), inner(no)) {
        (Some(args @ [_, _, other]), _) if other == no => (Op::And, args),
        (_, Some(args @ [_, other, _])) if other == yes => (Op::Or, args),
        _ => return None,
    };
    Some(at.like(node).select(at.binary(op, p, q), yes, no))
}

/// borrow of a - b ? b - a : a - b => abdu a, b
fn difference_by_borrow(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, [borrow, yes, no]) = (c.d, c.d.at(node), c.d.first_args(node));
    let [a, b] = d.as_op(borrow, Op::Usubo).filter(|_| borrow.index == 1 && c.allows(Op::Abdu, d.ty(node)))?;
    let fits = |own: Value, other: Value| own == borrow.result(0) && d.as_op(other, Op::Sub) == Some([b, a]);
    let distance = (fits(no, yes) || fits(yes, no)).then(|| at.binary(Op::Abdu, a, b))?;
    Some(if fits(no, yes) { distance } else { at.negate(distance) })
}

fn float_extreme(c: &Combiner, node: Node) -> Option<Value> {
    let choice = Choice::of(c.d, node)?;
    choice.float_extreme(c, node, [choice.yes, choice.no])
}

/// x > ~k ? -1 : x + k => carry of x + k ? -1 : x + k
fn saturate_by_carry(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, Choice { a, b, cond, yes, no }) = (c.d, c.d.at(node), c.d.ty(node), Choice::of(c.d, node)?);
    let ([x, k], condition) = (d.as_op(no, Op::Add)?, d.arg(node, 0));
    let is_allowed = !c.has_legal_operations() && d.legal.is_native_or_custom(Op::Uaddo, ty);
    if !is_allowed
        || cond != Cond::Ugt
        || x != a
        || !d.is_all_ones(yes)
        || !d.has_one_use(condition)
        || d.int(k)? != !d.int(b)?
    {
        return None;
    }
    let sum = at.multi(Op::Uaddo, [ty, d.ty(condition)], [x, k]);
    Some(at.select(sum.result(1), yes, sum))
}

fn as_select_cc(c: &Combiner, node: Node) -> Option<Value> {
    let (d, Choice { a, b, cond, yes, no }) = (c.d, Choice::of(c.d, node)?);
    c.has(Op::SelectCc, d.ty(node)).then(|| d.at(node).like(d.arg(node, 0)).select_cc(a, b, yes, no, cond))
}

pub(super) fn absolute_difference(c: &Combiner, node: Node) -> Option<Value> {
    Choice::of(c.d, node)?.absolute_difference(c, c.d.at(node))
}

pub(super) fn as_choice(c: &Combiner, node: Node) -> Option<Value> {
    Choice::of(c.d, node)?.simplify(c, c.d.at(node), false)
}

pub(super) fn wrapping_minimum(c: &Combiner, node: Node) -> Option<Value> {
    Choice::of(c.d, node)?.wrapping_minimum(c.d.at(node))
}

/// c ? x & 1 : 0 => (zext c) & x
fn of_low_bit(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, [condition, yes, no]) = (c.d, c.d.at(node), c.d.first_args(node));
    let [x, _] = d.as_op(yes, Op::And).filter(|&[_, one]| d.is_one(one) && d.is_zero(no))?;
    Some(at.and(at.resize(Extension::Zero, d.ty(x), condition), x))
}

/// For `select_cc`.
pub(super) fn simplify_own_comparison(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, Choice { a, b, cond, yes, no }) = (c.d, c.d.at(node), Choice::of(c.d, node)?);
    if yes == no {
        return Some(yes);
    }
    if cond == Cond::Eq && !c.has_legal_types() && d.ty(a) == Ty::I1 && d.is_zero(b) {
        return Some(at.select(a, no, yes));
    }
    let simpler = c.simplify_setcc(at, d.ty(a).as_conditions(), a, b, cond, false)?;
    c.revisit(simpler);
    match d.as_setcc(simpler) {
        Some((a, b, cond)) => Some(at.like(simpler).select_cc(a, b, yes, no, cond)),
        None if d.is_zero(simpler) => Some(no),
        None => (d.int(simpler).is_some() || d.is_undef(simpler)).then_some(yes),
    }
}
