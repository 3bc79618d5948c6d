//! From doubles to floats of 16 bits. Going through single precision would round twice.
//!
//! ```text
//! f16 = fp_round f64 x   =>   the sign, exponent and significand, worked out with integers
//! ```

use super::Shorthand;
use crate::prelude::*;

pub(super) fn round(st: &Subtarget, d: &Dag, node: Node) -> Option<Value> {
    let (at, ty) = (d.at(node), d.ty(node));
    let makes_halves = ty.is_vector() && ty.element() == Ty::F16;
    if d.op(node).is_strict() {
        return (!makes_halves).then_some(node.into());
    }
    let [x, is_exact] = d.first_args(node);
    let from_bits = |bits| at.cast(Ty::F16, at.truncate(Ty::I16, bits));
    Some(match d.ty(x).element() {
        Ty::F32 if makes_halves && ty.lane_count() > 2 => super::in_halves(at, node),
        Ty::F64 if makes_halves => return None,
        Ty::F64 if ty != Ty::F16 => at.narrowed(ty, at.round_to_odd(ty.with_element(Ty::F32), x)),
        Ty::F64 if !st.has(Feature::Has16BitInsts) => from_bits(at.node(Op::FpToFp16, Ty::I32, [x])),
        Ty::F64 if d.flags(node).contains(Flags::APPROXIMATE) => {
            [Ty::F32, Ty::F16].into_iter().fold(x, |x, ty| at.node(Op::FpRound, ty, [x, is_exact]))
        }
        Ty::F64 => from_bits(half_bits(at, x)),
        _ => node.into(),
    })
}

pub(super) fn to_half_bits(d: &Dag, node: Node) -> Option<Value> {
    let (at, x) = (d.at(node), d.arg(node, 0));
    if d.ty(x) == Ty::F32 {
        return Some(at.node(node::FP_TO_FP16, d.ty(node), [x]));
    }
    (!d.flags(node).contains(Flags::APPROXIMATE)).then(|| half_bits(at, x))
}

const INFINITY: i32 = 0x7c00;
const REBIAS: i32 = 15 - 1023;

/// The work is done with two more bits than a half has: one for a half of the last place, and one for anything below.
fn half_bits(at: At, double: Value) -> Value {
    let int = |number: i32| at.int(Ty::I32, number);
    let (zero, one, bits) = (int(0), int(1), at.cast(Ty::I64, double));
    let [high, low] = [at.srl(bits, at.int(Ty::I64, 32)), bits].map(|it| at.truncate(Ty::I32, it));
    let exponent = at.add(at.and(at.srl(high, at.int(Ty::I64, 20)), int(0x7ff)), int(REBIAS));
    let kept = at.and(at.srl(high, int(8)), int(0xffe));
    let significand = at.or(kept, at.select_cc(at.or(at.and(high, int(0x1ff)), low), zero, zero, one, Cond::Eq));

    let not_finite = at.or(at.select_cc(significand, zero, int(0x200), zero, Cond::Ne), int(INFINITY));
    let normal = at.or(significand, at.shl(exponent, int(12)));
    let denormal = {
        let shift = at.binary(Op::Smin, at.binary(Op::Smax, at.sub(one, exponent), zero), int(13));
        let full = at.or(significand, int(0x1000));
        let shifted = at.srl(full, shift);
        at.or(shifted, at.select_cc(at.shl(shifted, shift), full, one, zero, Cond::Ne))
    };

    let long = at.select_cc(exponent, one, denormal, normal, Cond::Lt);
    let (tail, cut) = (at.and(long, int(7)), at.srl(long, int(2)));
    let goes_up =
        [(0b011, Cond::Eq), (0b101, Cond::Gt)].map(|(bound, cond)| at.select_cc(tail, int(bound), one, zero, cond));
    let rounded = at.add(cut, at.node(Op::Or, Ty::I32, goes_up));
    let in_range = at.select_cc(exponent, int(30), int(INFINITY), rounded, Cond::Gt);
    let magnitude = at.select_cc(exponent, int(0x7ff + REBIAS), not_finite, in_range, Cond::Eq);
    at.or(at.and(at.srl(high, int(16)), int(0x8000)), magnitude)
}
