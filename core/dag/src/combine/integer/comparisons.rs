//! `and` and `or` of two comparisons.

use super::common::*;
use super::ranges::{opposite, picked_by};

/// A `setcc`, or a `select_cc` of 1 and 0.
pub(super) fn as_comparison(d: &Dag, value: Value) -> Option<(Value, Value, Cond)> {
    d.as_setcc(value).or_else(|| {
        take!(d, value, (SelectCc a b 1 0 (Cond cond)));
        Some((a, b, cond))
    })
}

/// Two tests of the same kind against 0 or -1, or two tests of the same operands => one
pub(super) fn one_comparison(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, [first, second]) = (c.d, c.d.at(node), c.d.ty(node), c.d.first_args(node));
    let ((x, j, cond), (y, k, other)) = (as_comparison(d, first)?, as_comparison(d, second)?);
    let (compared, is_and) = (d.ty(x), d.op(node) == Op::And);
    need!(ty == compared.as_conditions() && compared == d.ty(y));
    if cond == other && compared.holds_ints() {
        if let Some(op) = joining_logic(d, is_and, cond, j).filter(|_| j == k) {
            return Some(at.setcc(ty, c.queued(d.at(first).binary(op, x, y)), j, cond));
        }
        let are_ends = d.is_zero(j) && d.is_all_ones(k) || d.is_all_ones(j) && d.is_zero(k);
        if is_and && x == y && cond == Cond::Ne && compared.scalar_bits() > 1 && are_ends {
            let (one, two) = (at.int(compared, 1), at.int(compared, 2));
            return Some(at.setcc(ty, c.queued(d.at(first).add(x, one)), two, Cond::Uge));
        }
    }
    let other = if (x, j) == (k, y) { other.swapped() } else { other };
    need!((x, j) == (k, y) || (x, j) == (y, k));
    let cond = if is_and { cond.and(other, compared.holds_ints()) } else { cond.or(other, compared.holds_ints()) }?;
    c.allows(Op::Setcc, compared).then(|| at.setcc(ty, x, j, cond))
}

/// The operation that joins two values so that one comparison with `k` tests both.
fn joining_logic(d: &Dag, is_and: bool, cond: Cond, k: Value) -> Option<Op> {
    let (is_zero, is_ones) = (d.is_zero_or_splat(k), d.is_all_ones_or_splat(k));
    match (is_and, cond) {
        (true, Cond::Eq) | (false, Cond::Ne | Cond::Lt) if is_zero => Some(Op::Or),
        (true, Cond::Gt) if is_ones => Some(Op::Or),
        (true, Cond::Eq) | (false, Cond::Ne | Cond::Gt) if is_ones => Some(Op::And),
        (true, Cond::Lt) if is_zero => Some(Op::And),
        _ => None,
    }
}

/// x < z || y < z => min(x, y) < z, and two tests for NaN => one
pub(super) fn compare_extreme(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, is_or) = (c.d, c.d.at(node), c.d.ty(node), c.d.op(node) == Op::Or);
    take!(d, node, (() [Setcc a b (Cond left)] [Setcc p q (Cond right)]));
    let against_one_bound = || {
        let (x, y, bound, cond) = match () {
            () if left == right && a == p => (b, q, a, left.swapped()),
            () if left == right && b == q => (a, p, b, left),
            () if left == right || left != right.swapped() => return None,
            () if a == q => (b, p, a, right),
            () if b == p => (a, q, b, left),
            () => return None,
        };
        // Tests of the sign are better joined by logic.
        need!(!(cond == Cond::Lt && d.is_zero_or_splat(bound) || cond == Cond::Gt && d.is_all_ones_or_splat(bound)));
        let op =
            if d.ty(x).holds_ints() { int_extreme(d, x, cond, is_or) } else { float_extreme(d, x, y, cond, is_or) };
        Some(at.setcc(ty, at.binary(op?, x, y), bound, cond))
    };
    against_one_bound().or_else(|| {
        need!(
            a == b && p == q && left == right && d.ty(a) == d.ty(p) && left == if is_or { Cond::Uo } else { Cond::O }
        );
        Some(at.setcc(ty, a, p, left))
    })
}

fn int_extreme(d: &Dag, x: Value, cond: Cond, is_or: bool) -> Option<Op> {
    need!([Op::Smin, Op::Smax, Op::Umin, Op::Umax].into_iter().all(|op| d.legal.is_native(op, d.ty(x))));
    picked_by(cond).map(|op| if is_or { op } else { opposite(op) })
}

/// A minimum passes over a NaN, so a NaN must not be able to decide the result.
fn float_extreme(d: &Dag, x: Value, y: Value, cond: Cond, is_or: bool) -> Option<Op> {
    need!(cond.is_true_when_less() != cond.is_true_when_greater());
    let (ty, place) = (d.ty(x), usize::from(cond.is_true_when_less() != is_or));
    let (plain, ieee) = ([Op::Fminnum, Op::Fmaxnum], [Op::FminnumIeee, Op::FmaxnumIeee]);
    let has_ieee = ieee.iter().all(|&op| d.legal.is_native(op, ty));
    match cond.on_nan() {
        None => (has_ieee && d.is_never_nan(x) && d.is_never_nan(y)).then_some(ieee[place]),
        Some(outcome) if outcome == is_or => None,
        Some(_) if plain.iter().all(|&op| d.legal.is_native_or_custom(op, ty)) => Some(plain[place]),
        Some(_) => (has_ieee && d.is_never_signaling(x) && d.is_never_signaling(y)).then_some(ieee[place]),
    }
}
