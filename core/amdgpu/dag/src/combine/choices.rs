//! The target's rules for comparisons and selects.

use amdgpu::subtarget::Generation;
use dag::combine::choices::Choice;
use ir::FpClass;

use super::integer::is_lane_mask;
use crate::dwords;
use crate::modifiers::{absorbs_negation, all_users_take_them, is_better_than_its_negative, is_inline, takes_them};
use crate::prelude::*;

pub(super) fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::Setcc => rules![test_of_flag, test_of_carry, test_of_infinity],
        Op::Select => {
            rules![reuse_compared, modifier_of_both, modifier_of_one, constant_last, legacy_extreme, first_bit]
        }
        _ => &[],
    }
}

/// A comparison with any integer constant on its right.
fn comparison(d: &Dag, node: Node) -> Option<(Value, Value, Cond)> {
    let (a, b, cond) = d.as_setcc(node)?;
    Some(if d.int(a).is_some() && d.int(b).is_none() { (b, a, cond.swapped()) } else { (a, b, cond) })
}

/// A test of one of two constants that a flag has chosen is that flag, or its inverse.
fn test_of_flag(c: &Combiner, node: Node) -> Option<Value> {
    let (d, (value, bound, cond)) = (c.d, comparison(c.d, node)?);
    let bound = d.int(bound)?;
    let (set, clear) = match d.op(value) {
        Op::SignExtend if d.ty(value) == Ty::I32 => (Int::all_ones(32), Int::zero(32)),
        Op::Select if cond.is_equality() => (d.int(d.arg(value, 1))?, d.int(d.arg(value, 2))?),
        _ => return None,
    };
    let (flag, when_set) = (d.arg(value, 0), cond.holds_for(&set, &bound));
    if bound != set && bound != clear || when_set == cond.holds_for(&clear, &bound) || !is_lane_mask(d, flag) {
        return None;
    }
    Some(if when_set { flag } else { d.at(node).not(flag) })
}

/// a + b < a, in 64 bits, is the carry that adding the dwords gives anyway.
fn test_of_carry(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, (result, other, cond)) = (c.d, c.d.at(node), comparison(c.d, node)?);
    let [a, b] = d.as_op(result, d.op(result)).filter(|_| d.ty(result) == Ty::I64)?;
    let (first, second) = match (d.op(result), cond) {
        (Op::Add, Cond::Ult) if other == a || other == b => (Op::Uaddo, Op::UaddoCarry),
        (Op::Add, Cond::Eq) if d.is_zero(other) && (d.is_one(a) || d.is_one(b)) => (Op::Uaddo, Op::UaddoCarry),
        (Op::Sub, Cond::Ugt) if other == a => (Op::Usubo, Op::UsuboCarry),
        _ => return None,
    };
    let (lows, [x, y]) = ([a, b].map(|it| at.truncate(Ty::I32, it)), [a, b].map(|it| dwords::high(d, it)));
    let low = at.multi(first, [Ty::I32, Ty::I1], lows);
    let high = at.multi(second, [Ty::I32, Ty::I1], [x, y, low.result(1)]);
    c.replace(result, [dwords::join(at, low, high)]);
    Some(high.result(1))
}

/// |x| == infinity => class x, infinite
fn test_of_infinity(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, (magnitude, bound, cond)) = (c.d, c.d.at(node), c.d.as_setcc(node)?);
    let [x] = d.as_op(magnitude, Op::Fabs).filter(|&[x]| d.ty(x) != Ty::BF16 && d.legal.is_legal(d.ty(x)))?;
    d.float(bound).filter(|it| it.is_infinite() && !it.is_negative())?;
    let classes = match cond {
        Cond::Oeq => FpClass::INF,
        Cond::One => FpClass::FINITE,
        _ => return None,
    };
    Some(at.node(node::FP_CLASS, Ty::I1, [x, at.int(Ty::I32, classes.bits())]))
}

/// x == k ? k : y => x == k ? x : y, which needs the literal once
fn reuse_compared(c: &Combiner, node: Node) -> Option<Value> {
    let (d, Choice { a, b, cond, .. }) = (c.d, Choice::of(c.d, node)?);
    let (x, k) = [(a, b), (b, a)].into_iter().find(|&(_, k)| d.is_number(k))?;
    let is_literal = match d.float(k) {
        // Two zeros are equal, and so may two denormal numbers be.
        Some(number) => number.is_finite() && !number.is_zero() && !number.is_denormal() && !is_inline(d, number),
        None => !d.i64(k).is_some_and(amdgpu::inst::constants::is_inline_int),
    };
    let slot = match (cond, d.ty(k).holds_floats()) {
        (Cond::Oeq, true) | (Cond::Eq, false) => 1,
        (Cond::One, true) | (Cond::Ne, false) => 2,
        _ => return None,
    };
    let mut args = d.args(node);
    (is_literal && std::mem::replace(&mut args[slot], x) == k).then(|| d.at(node).node(Op::Select, d.ty(node), args))
}

fn modified_select(c: &Combiner, node: Node, op: Op, yes: Value, no: Value) -> Value {
    let select = c.d.at(node).select(c.d.arg(node, 0), yes, no);
    c.revisit(select);
    c.d.at(node).unary(op, select)
}

/// c ? -a : -b => -(c ? a : b), where the users take the modifier
fn modifier_of_both(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [_, yes, no]) = (c.d, c.d.first_args(node));
    (matches!(d.op(yes), Op::Fneg | Op::Fabs) && d.op(yes) == d.op(no) && all_users_take_them(d, node))
        .then(|| modified_select(c, node, d.op(yes), d.arg(yes, 0), d.arg(no, 0)))
}

/// c ? -a : k => -(c ? a : -k), if the select cannot take the modifier and neither can `a`
fn modifier_of_one(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [_, yes, no]) = (c.d, c.d.first_args(node));
    let (modified, k) = [(yes, no), (no, yes)].into_iter().find(|&(it, _)| matches!(d.op(it), Op::Fneg | Op::Fabs))?;
    let (op, x, number) = (d.op(modified), d.arg(modified, 0), d.float(k)?);
    let is_absorbed = d.has_one_use(x) && if op == Op::Fneg { absorbs_negation(d, x) } else { d.op(x) == Op::Fmul };
    let spoils_constant =
        op == Op::Fabs && number.is_negative() || d.op(x) == Op::Fabs && !is_better_than_its_negative(d, -number);
    if takes_them(d, node) || is_absorbed || spoils_constant || !all_users_take_them(d, node) {
        return None;
    }
    let k = if op == Op::Fneg { d.at(node).unary(op, k) } else { k };
    Some(if modified == yes { modified_select(c, node, op, x, k) } else { modified_select(c, node, op, k, x) })
}

/// A select whose comparison has no other use.
fn own_choice(d: &Dag, node: Node) -> Option<Choice> {
    Choice::of(d, node).filter(|_| d.has_one_use(d.arg(node, 0)))
}

/// Only the operand for false can be a constant in the short encoding.
fn constant_last(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, Choice { a, b, cond, yes, no }) = (c.d, c.d.at(node), own_choice(c.d, node)?);
    (d.is_any_constant(yes) && !d.is_any_constant(no))
        .then(|| at.select(at.setcc(d.ty(d.arg(node, 0)), a, b, cond.inverse(d.ty(a).holds_ints())), no, yes))
}

/// a < b ? a : b => fmin_legacy a, b, which gives its second operand if either is a NaN
fn legacy_extreme(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, Choice { a, b, cond, yes, no }) = (c.d, c.d.at(node), own_choice(c.d, node)?);
    let holds_for_nans = cond.on_nan() == Some(true);
    let exists = d.ty(node) == Ty::F32 && d.hooks::<Gcn>().st.generation() < Generation::Gfx8;
    // An ordered comparison waits, since other rules may do more with it.
    if !exists || cond.is_true_when_less() == cond.is_true_when_greater() || !holds_for_nans && !c.is_final() {
        return None;
    }
    let extreme = |yes: Value, no: Value| {
        let op = if cond.is_true_when_less() == (yes == a) { node::FMIN_LEGACY } else { node::FMAX_LEGACY };
        if holds_for_nans { at.binary(op, no, yes) } else { at.binary(op, yes, no) }
    };
    if (yes, no) == (a, b) || (yes, no) == (b, a) {
        return Some(extreme(yes, no));
    }
    let bare = d.as_op(yes, Op::Fneg).map_or(yes, |[inner]| inner);
    (bare == a && (-d.float(b)?).compare(d.float(no)?).is_some_and(|order| order.is_eq()))
        .then(|| at.unary(Op::Fneg, extreme(a, b)))
}

/// x == 0 ? -1 : ctlz x => ffbh x
fn first_bit(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, Choice { a, b, cond, yes, no }) = (c.d, c.d.at(node), Choice::of(c.d, node)?);
    let (for_zero, count) = if cond == Cond::Eq { (yes, no) } else { (no, yes) };
    let op = match d.op(count) {
        Op::Ctlz | Op::CtlzZeroUndef => node::FFBH_U32,
        Op::Cttz | Op::CttzZeroUndef => node::FFBL_B32,
        _ => return None,
    };
    let fits = matches!(d.next_type(d.ty(a)), Ty::I32 | Ty::I16) || !d.legal.is_legal(Ty::I16);
    (cond.is_equality()
        && d.is_zero(b)
        && d.is_all_ones(for_zero)
        && d.arg(count, 0) == a
        && fits
        && d.ty(a).bits() <= 32)
        .then(|| at.truncate(d.ty(a), at.unary(op, at.extend(Extension::Zero, Ty::I32, a))))
}
