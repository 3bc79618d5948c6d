//! Logarithms, from the hardware's to base 2. A denormal operand is scaled by 2^32 first.
//!
//! ```text
//! flog x   =>   y = LOG x;  y * head + y * tail, where head + tail = ln 2
//! ```

use super::{Shorthand, must_mind_denormals, split_significand, two_to};
use crate::prelude::*;
use crate::shared::floats::{DECIMAL, NATURAL, OfTwo};

pub(super) fn logarithm(st: &Subtarget, d: &Dag, node: Node) -> Value {
    let (marked, x, is_half) = (d.at(node).like(node), d.arg(node, 0), d.ty(node) == Ty::F16);
    let of_two = if d.op(node) == Op::Flog10 { &DECIMAL } else { &NATURAL };
    match d.op(node) {
        Op::Flog2 if is_half => marked.in_single(x, |x| marked.unary(node::LOG, x)),
        Op::Flog2 => match binary(marked, x) {
            (log, Some(is_scaled)) => marked.fsub(log, marked.unflagged().either(is_scaled, 32.0, 0.0)),
            (log, None) => log,
        },
        _ if is_half && !st.has(Feature::Has16BitInsts) => marked.in_single(x, |x| rough(st, marked, x, of_two.whole)),
        _ if is_half || d.flags(node).contains(Flags::APPROXIMATE) => rough(st, marked, x, of_two.whole),
        _ => precise(st, marked, x, of_two),
    }
}

/// The logarithm to base 2, and the condition under which it is 32 too large.
fn binary(marked: At, x: Value) -> (Value, Option<Value>) {
    if !must_mind_denormals(marked.d, x) {
        return (marked.unary(if marked.d.ty(x) == Ty::F32 { node::LOG } else { Op::Flog2 }, x), None);
    }
    let is_scaled = marked.unflagged().compare_to(x, f32::MIN_POSITIVE.into(), Cond::Olt);
    (marked.unary(node::LOG, marked.fmul(x, marked.either(is_scaled, two_to(32), 1.0))), Some(is_scaled))
}

fn rough(st: &Subtarget, marked: At, x: Value, of_two: f64) -> Value {
    let (log, is_scaled) = binary(marked, x);
    let Some(is_scaled) = is_scaled else { return marked.times(log, of_two) };
    let (offset, factor) = (marked.either(is_scaled, -32.0 * of_two, 0.0), marked.float(Ty::F32, of_two));
    match st.has(Feature::FastFmaf) {
        true => marked.fma(log, factor, offset),
        false => marked.unflagged().fadd(marked.fmul(log, factor), offset),
    }
}

fn precise(st: &Subtarget, marked: At, x: Value, of_two: &OfTwo) -> Value {
    let (d, at, strict) = (marked.d, marked.unflagged(), marked.flagged(marked.flags() - Flags::CONTRACT));
    let (log, is_scaled) = binary(marked, x);
    let mut result = if st.has(Feature::FastFmaf) {
        let [head, tail] = of_two.parts.map(|it| at.float(Ty::F32, it));
        let product = strict.fmul(log, head);
        strict.fadd(product, strict.fma(log, tail, strict.fma(log, head, strict.fneg(product))))
    } else {
        let [head, tail] = of_two.short_parts.map(|it| at.float(Ty::F32, it));
        let [high, low] = split_significand(marked, log);
        at.mad(high, head, strict.mad(low, head, strict.mad(high, tail, strict.fmul(low, tail))))
    };
    let has_no_nans = marked.flags().contains(Flags::NO_NANS) || d.func().attr("no-nans-fp-math") == Some("true");
    if !has_no_nans || !marked.flags().contains(Flags::NO_INFS) {
        let (here, infinity) = (d.at(log), at.float(Ty::F32, f64::INFINITY));
        result = strict.select(here.compare(here.flagged(strict.flags()).fabs(log), infinity, Cond::Olt), result, log);
    }
    let Some(is_scaled) = is_scaled else { return result };
    let [none, excess] = [0.0, of_two.times_32].map(|it| at.float(Ty::F32, it));
    strict.fsub(result, strict.select(is_scaled, excess, none))
}
