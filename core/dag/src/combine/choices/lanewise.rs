//! Rules for `vselect`.

use super::{Choice, operands, selects};
use crate::prelude::*;

pub(super) const RULES: &[Rule] = rules![
    selects::needs_no_choice,
    selects::as_logic,
    selects::of_inverse,
    magnitude,
    float_extreme,
    selects::absolute_difference,
    saturating_sum,
    saturating_difference,
    selects::wrapping_minimum,
    operands::root_of_negative,
    by_constant_halves,
    mask_by_sign,
    simplify_by_lanes,
    zero_either_way,
];

/// x < 0 ? 0 - x : x => abs x
fn magnitude(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, Choice { a, b, cond, yes, no }) = (c.d, c.d.at(node), c.d.ty(node), Choice::of(c.d, node)?);
    let (kept, negated) = match cond {
        Cond::Gt | Cond::Ge if d.is_zero_vector(b) => (yes, no),
        Cond::Gt if d.is_all_ones_vector(b) => (yes, no),
        Cond::Lt | Cond::Le if d.is_zero_vector(b) => (no, yes),
        _ => return None,
    };
    d.as_op(negated, Op::Sub).filter(|&[zero, x]| x == a && kept == a && d.is_zero_vector(zero))?;
    if d.legal.is_native_or_custom(Op::Abs, ty) {
        return Some(at.unary(Op::Abs, a));
    }
    let signs = at.shift_by(Op::Sra, a, ty.scalar_bits() - 1);
    let sum = at.add(a, signs);
    c.revisit(signs);
    c.revisit(sum);
    Some(at.xor(sum, signs))
}

fn float_extreme(c: &Combiner, node: Node) -> Option<Value> {
    let choice = Choice::of(c.d, node)?;
    choice.float_extreme(c, node, [choice.a, choice.b])
}

/// The choice with the limit of a saturating operation as its `no`.
fn towards_limit(c: &Combiner, node: Node, op: Op, is_limit: fn(&Dag, Value) -> bool) -> Option<Choice> {
    let choice = Choice::of(c.d, node).filter(|_| c.has(op, c.d.ty(node)))?;
    [choice.inverted(), choice].into_iter().find(|choice| is_limit(c.d, choice.no))
}

/// x <= x + y ? x + y : -1 => uaddsat x, y
fn saturating_sum(c: &Combiner, node: Node) -> Option<Value> {
    let (d, Choice { a, b, cond, yes, .. }) = (c.d, towards_limit(c, node, Op::Uaddsat, Dag::is_all_ones_vector)?);
    let [x, y] = d.as_op(yes, Op::Add)?;
    let (low, high) = match cond {
        Cond::Ule => (a, b),
        Cond::Uge => (b, a),
        _ => return None,
    };
    (high == yes && (low == x || low == y) || low == x && d.all_lane_pairs(y, high, |y, bound| *bound == !y))
        .then(|| d.at(node).binary(Op::Uaddsat, x, y))
}

/// x > y ? x - y : 0 => usubsat x, y
fn saturating_difference(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty) = (c.d, c.d.at(node), c.d.ty(node));
    let Choice { a, b, cond, yes, .. } = towards_limit(c, node, Op::Usubsat, Dag::is_zero_vector)?;
    let is_above = matches!(cond, Cond::Ugt | Cond::Uge);
    if let Some([wide]) = d.as_op(yes, Op::Truncate) {
        let fits = is_above && d.as_op(wide, Op::Sub) == Some([a, b]) && d.op(a) == Op::ZeroExtend;
        return if fits { c.narrow_saturating_difference(at, ty, a, b) } else { None };
    }
    let [_, y] = d.as_op(yes, d.op(yes)).filter(|&[x, _]| x == a)?;
    let are_complements = |y: Option<&Int>, bound: Option<&Int>| y.map(|y| !y).as_ref() == bound;
    let subtracted = match d.op(yes) {
        Op::Sub if is_above && y == b => y,
        Op::Add if cond == Cond::Ugt && d.all_lane_pairs_with(y, b, Allow::Undefs, are_complements) => at.negate(y),
        Op::Xor if cond == Cond::Lt && d.is_zero_vector(b) => {
            at.constant(ty, &d.splat_bits(y).filter(Int::is_min_signed)?)
        }
        _ => return None,
    };
    Some(at.binary(Op::Usubsat, a, subtracted))
}

/// Constants that take each half whole from one side.
fn by_constant_halves(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [condition, yes, no]) = (c.d, c.d.first_args(node));
    if d.is_all_ones_vector(condition) || d.is_zero_vector(condition) {
        return Some(if d.is_zero_vector(condition) { no } else { yes });
    }
    let is_pair = |value| d.op(value) == Op::ConcatVectors && d.arg_count(value) == 2;
    if !is_pair(yes) || !is_pair(no) || !d.is_int_vector(condition) {
        return None;
    }
    let (flags, size) = (d.args(condition), d.arg_count(condition) / 2);
    let [low, high] = [0, 1].map(|half| {
        let mut defined = flags[half * size..][..size].iter().filter(|&&flag| !d.is_undef(flag));
        let first = *defined.next()?;
        defined.all(|&flag| flag == first).then(|| d.arg(if d.is_zero(first) { no } else { yes }, half))
    });
    Some(d.at(node).concat(d.ty(node), [low?, high?]))
}

/// x < 0 ? y : 0 => (x >> 31) & freeze y, and x < 0 ? -1 : y with an `or`
fn mask_by_sign(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, choice) = (c.d, c.d.at(node), c.d.ty(node), Choice::of(c.d, node)?);
    let Choice { a, yes, no, .. } = match choice.cond {
        _ if !c.has(Op::Sra, ty) || !d.has_one_use(d.arg(node, 0)) || d.ty(choice.a) != ty => return None,
        Cond::Lt if d.is_zero_or_splat(choice.b) => choice,
        Cond::Gt if d.is_all_ones_or_splat(choice.b) => choice.inverted(),
        _ => return None,
    };
    let (op, other) =
        if d.is_zero_or_splat(no) { (Op::And, yes) } else { d.is_all_ones_or_splat(yes).then_some((Op::Or, no))? };
    Some(at.binary(op, at.shift_by(Op::Sra, a, ty.scalar_bits() - 1), at.freeze(other)))
}

fn simplify_by_lanes(c: &Combiner, node: Node) -> Option<Value> {
    c.demand_all_lanes(node.into()).then_some(node.into())
}

fn zero_either_way(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, [_, yes, no]) = (c.d, c.d.at(node), c.d.ty(node), c.d.first_args(node));
    (d.legal.is_legal(ty) && d.is_zero_vector(yes) && d.is_zero_vector(no))
        .then(|| if ty.holds_floats() { at.float(ty, 0.0) } else { at.zero(ty) })
}
