//! Rounding to whole numbers. GFX6 has no instruction that rounds a double.
//!
//! ```text
//! ffloor x   =>   t = ftrunc x;  t + (x < 0 && x != t ? -1 : 0)
//! ```

use super::{Shorthand, two_to};
use crate::dwords;
use crate::prelude::*;

const FRACTION_BITS: u32 = 52;

pub(super) fn towards_infinity(d: &Dag, node: Node) -> Value {
    let (at, x) = (d.at(node), d.arg(node, 0));
    let (step, side) = if d.op(node) == Op::Fceil { (1.0, Cond::Ogt) } else { (-1.0, Cond::Olt) };
    let (whole, [zero, step]) = (at.unary(Op::Ftrunc, x), [0.0, step].map(|it| at.float(Ty::F64, it)));
    at.fadd(whole, at.select(at.and(at.compare(x, zero, side), at.compare(x, whole, Cond::One)), step, zero))
}

/// Clears the bits after the point.
pub(super) fn towards_zero(d: &Dag, node: Node) -> Value {
    let (at, x) = (d.at(node), d.arg(node, 0));
    let int = |number: u32| at.int(Ty::I32, number);
    let (zero, high) = (int(0), dwords::high(d, x));
    let exponent = at.sub(at.node(node::BFE_U32, Ty::I32, [high, int(FRACTION_BITS - 32), int(11)]), int(1023));
    let signed_zero = dwords::join(at, zero, at.and(high, int(1 << 31)));
    let bits = at.cast(Ty::I64, x);
    let cleared = at.and(bits, at.not(at.sra(at.constant(Ty::I64, &Int::low_ones(64, FRACTION_BITS)), exponent)));
    let last = int(FRACTION_BITS - 1);
    let (is_small, is_whole) = (at.compare(exponent, zero, Cond::Lt), at.compare(exponent, last, Cond::Gt));
    at.cast(Ty::F64, at.select(is_whole, bits, at.select(is_small, signed_zero, cleared)))
}

/// Adding 2^52 leaves no room for a fraction.
pub(super) fn to_even(d: &Dag, node: Node) -> Value {
    let (at, x, large) = (d.at(node), d.arg(node, 0), two_to(FRACTION_BITS.into()));
    let addend = at.binary(Op::Fcopysign, at.float(Ty::F64, large), x);
    let rounded = at.fsub(at.fadd(x, addend), addend);
    at.select(at.compare_to(at.fabs(x), large.next_down(), Cond::Ogt), x, rounded)
}

pub(super) fn halves_away(d: &Dag, node: Node) -> Value {
    let (at, x) = (d.at(node), d.arg(node, 0));
    let whole = at.unary(Op::Ftrunc, x);
    let fraction = at.fabs(at.fsub(x, whole));
    let [zero, one] = [0.0, 1.0].map(|it| at.float(d.ty(x), it));
    let step = at.node(Op::Select, d.ty(x), [at.compare_to(fraction, 0.5, Cond::Oge), one, zero]);
    at.fadd(whole, at.binary(Op::Fcopysign, step, x))
}
