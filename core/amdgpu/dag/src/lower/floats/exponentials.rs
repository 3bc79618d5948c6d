//! Powers of 2, e and 10, from the hardware's powers of 2. It flushes denormal results, so those are reached by scaling.
//!
//! ```text
//! fexp x   =>   p = x * log2 e, in two parts;  n = round p;  ldexp (EXP (p - n)), n
//! ```

use super::{Shorthand, must_mind_denormals, split_significand, two_to};
use crate::prelude::*;
use crate::shared::floats::{Base, E, TEN};

pub(super) fn power(st: &Subtarget, d: &Dag, node: Node) -> Option<Value> {
    let (marked, ty, x) = (d.at(node).like(node), d.ty(node), d.arg(node, 0));
    let (at, is_rough) = (marked.unflagged(), d.flags(node).contains(Flags::APPROXIMATE));
    let base = if d.op(node) == Op::Fexp10 { &TEN } else { &E };
    let of_product = |x| of_two(marked, marked.times(x, base.log));
    let in_two_factors = |last: At, x| {
        let parts = base.short_parts.map(|it| at.float(ty, it));
        last.node(Op::Fmul, ty, parts.map(|part| of_two(marked, marked.fmul(x, part))))
    };
    Some(match d.op(node) {
        Op::Fexp2 if ty == Ty::F16 => marked.in_single(x, |x| of_two(marked, x)),
        Op::Fexp2 if must_mind_denormals(d, x) => {
            let is_tiny = at.compare_to(x, -126.0, Cond::Olt);
            let power = of_two(marked, marked.fadd(x, at.either(is_tiny, 64.0, 0.0)));
            marked.fmul(power, at.either(is_tiny, two_to(-64), 1.0))
        }
        Op::Fexp2 => marked.unary(node::EXP, x),
        Op::Fexp if is_rough && must_mind_denormals(d, x) => shifted(marked, x, base, of_product),
        Op::Fexp if is_rough => of_product(x),
        _ if is_rough && must_mind_denormals(d, x) => shifted(marked, x, base, |x| in_two_factors(marked, x)),
        _ if is_rough => in_two_factors(at, x),
        _ if ty.is_vector() => return None,
        _ if ty == Ty::F16 => marked.in_single(x, of_product),
        _ => precise(st, marked, x, base),
    })
}

fn of_two(marked: At, exponent: Value) -> Value {
    marked.unary(if marked.d.ty(exponent) == Ty::F32 { node::EXP } else { Op::Fexp2 }, exponent)
}

/// Keeps the result of `power` out of the denormals.
fn shifted(marked: At, x: Value, base: &Base, power: impl FnOnce(Value) -> Value) -> Value {
    let (at, (addend, factor)) = (marked.unflagged(), base.shift);
    let is_tiny = at.compare_to(x, base.least_normal, Cond::Olt);
    let result = power(at.select(is_tiny, marked.fadd(x, at.float(Ty::F32, addend)), x));
    marked.select(is_tiny, marked.times(result, factor), result)
}

fn precise(st: &Subtarget, marked: At, x: Value, base: &Base) -> Value {
    let (at, [least, most]) = (marked.unflagged(), base.range);
    let [high, low] = binary_exponent(st, marked, x, base);
    let whole = marked.unary(Op::Froundeven, high);
    let fraction = marked.fadd(marked.flagged(marked.flags() - Flags::CONTRACT).fsub(high, whole), low);
    let whole = at.node(Op::FpToSint, Ty::I32, [whole]);
    let power = marked.binary(Op::Fldexp, of_two(marked, fraction), whole);
    let [least, zero] = [least, 0.0].map(|it| at.float(Ty::F32, it));
    let power = at.select(at.compare(x, least, Cond::Olt), zero, power);
    if marked.flags().contains(Flags::NO_INFS) {
        return power;
    }
    at.select(at.compare_to(x, most, Cond::Ogt), at.float(Ty::F32, f64::INFINITY), power)
}

/// The power of 2 that is wanted, as the sum of two `float`s.
fn binary_exponent(st: &Subtarget, marked: At, x: Value, base: &Base) -> [Value; 2] {
    if st.has(Feature::FastFmaf) {
        let [head, tail] = base.parts.map(|it| marked.float(Ty::F32, it));
        let product = marked.fmul(x, head);
        return [product, marked.fma(x, tail, marked.fma(x, head, marked.fneg(product)))];
    }
    let [head, tail] = base.short_parts.map(|it| marked.float(Ty::F32, it));
    let [high, low] = split_significand(marked, x);
    [marked.fmul(high, head), marked.mad(high, tail, marked.mad(low, head, marked.fmul(low, tail)))]
}
