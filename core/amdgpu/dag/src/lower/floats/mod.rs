//! Floating-point operations that take more than one instruction.
//!
//! The flags of the old node go only to some of the new ones, and which have them decides what later combines may fuse. So
//! these rules make nodes through both `at`, which gives no flags, and `marked`, which gives those of the old node.

mod conversions;
mod division;
mod exponentials;
mod logarithms;
mod narrowing;
mod roots;
mod rounding;

use amdgpu::subtarget::Generation;
use amdgpu_facts::intrinsic as amdgcn;
use ir::FloatKind;
use ir_analysis::values::Flush;

use super::vectors::in_halves;
use crate::dwords::PAIR;
use crate::prelude::*;
use crate::shared::floats::HIGH_PART;
pub(super) use crate::shared::floats::two_to;

pub(super) fn lower(st: &Subtarget, d: &Dag, node: Node) -> Option<Value> {
    Some(match d.op(node) {
        Op::Fdiv => division::divide(st, d, node),
        Op::Fsqrt => roots::square_root(d, node)?,
        Op::Flog2 | Op::Flog | Op::Flog10 => logarithms::logarithm(st, d, node),
        Op::Fexp2 | Op::Fexp | Op::Fexp10 => exponentials::power(st, d, node)?,
        Op::Fsin | Op::Fcos => sine(st, d, node),
        Op::Fceil | Op::Ffloor => rounding::towards_infinity(d, node),
        Op::Ftrunc => rounding::towards_zero(d, node),
        Op::Froundeven => rounding::to_even(d, node),
        Op::Frint | Op::Fnearbyint => d.at(node).unary(Op::Froundeven, d.arg(node, 0)),
        Op::Fround => rounding::halves_away(d, node),
        Op::SintToFp | Op::UintToFp => conversions::from_int(st, d, node),
        Op::FpToSint | Op::FpToUint => conversions::to_int(st, d, node)?,
        Op::FpExtend | Op::StrictFpExtend => conversions::widen(d, node),
        Op::FpRound | Op::StrictFpRound => narrowing::round(st, d, node)?,
        Op::FpToFp16 => narrowing::to_half_bits(d, node)?,
        Op::Fminnum | Op::Fmaxnum | Op::Fminimumnum | Op::Fmaximumnum => extreme_number(d, node)?,
        Op::Fminimum | Op::Fmaximum => extreme_as_pair(d, node),
        Op::Fldexp | Op::StrictFldexp => scale_half(d, node),
        Op::Ffrexp => take_apart(st, d, node),
        Op::Fcopysign => copy_signs(d, node),
        _ => super::refuse(d, node),
    })
}

#[easy_ext::ext(Shorthand)]
pub(super) impl At<'_> {
    /// A bitcast that comes from here.
    fn cast(self, ty: Ty, value: Value) -> Value {
        self.node(Op::Bitcast, ty, [value])
    }

    fn fneg(self, value: Value) -> Value {
        self.unary(Op::Fneg, value)
    }

    fn fabs(self, value: Value) -> Value {
        self.unary(Op::Fabs, value)
    }

    fn fma(self, a: Value, b: Value, addend: Value) -> Value {
        self.node(Op::Fma, self.d.ty(a), [a, b, addend])
    }

    /// Rounded twice.
    fn mad(self, a: Value, b: Value, addend: Value) -> Value {
        self.fadd(self.fmul(a, b), addend)
    }

    fn times(self, value: Value, factor: f64) -> Value {
        self.fmul(value, self.float(self.d.ty(value), factor))
    }

    fn compare_to(self, value: Value, bound: f64, cond: Cond) -> Value {
        self.compare(value, self.float(self.d.ty(value), bound), cond)
    }

    /// One of two `float` constants.
    fn either(self, condition: Value, yes: f64, no: f64) -> Value {
        self.select(condition, self.float(Ty::F32, yes), self.float(Ty::F32, no))
    }

    fn narrowed(self, ty: Ty, value: Value) -> Value {
        self.node(Op::FpRound, ty, [value, self.target_int(Ty::I32, 0)])
    }

    /// Does work on a half in single precision.
    fn in_single(self, half: Value, work: impl FnOnce(Value) -> Value) -> Value {
        self.narrowed(self.d.ty(half), work(self.node(Op::FpExtend, Ty::F32, [half])))
    }
}

/// The top 12 bits of a `float`'s significand, and the rest. Products of such parts are exact.
fn split_significand(marked: At, x: Value) -> [Value; 2] {
    let at = marked.unflagged();
    let head = at.cast(Ty::F32, at.and(at.cast(Ty::I32, x), at.int(Ty::I32, HIGH_PART)));
    [head, marked.fsub(x, head)]
}

/// The transcendental instructions flush denormals of single precision, whatever the mode.
fn must_mind_denormals(d: &Dag, x: Value) -> bool {
    let is_never_denormal = match (d.op(x), d.intrinsic(x)) {
        (Op::FpExtend, _) => d.ty(d.arg(x, 0)) == Ty::F16,
        (Op::Fp16ToFp | Op::Ffrexp | Op::Fsqrt | node::LOG | node::EXP, _) => true,
        (_, Some(amdgcn::FREXP_MANT | amdgcn::LOG | amdgcn::LOG_CLAMP | amdgcn::EXP2 | amdgcn::SQRT)) => true,
        _ => false,
    };
    d.ty(x) == Ty::F32 && !is_never_denormal && d.denormals(Ty::F32).input != Flush::KeepingSign
}

/// The hardware takes an angle in turns.
fn sine(st: &Subtarget, d: &Dag, node: Node) -> Value {
    let marked = d.at(node).like(node);
    let mut turns = marked.times(d.arg(node, 0), 0.5 * std::f64::consts::FRAC_1_PI);
    if st.has(Feature::TrigReducedRange) {
        turns = marked.unary(node::FRACT, turns);
    }
    marked.unary(if d.op(node) == Op::Fsin { node::SIN_HW } else { node::COS_HW }, turns)
}

/// In IEEE mode the instructions pass a signalling NaN on, so their operands must be quieted.
fn extreme_number(d: &Dag, node: Node) -> Option<Value> {
    let is_ieee = d.func().info().mode.ieee;
    Some(match (d.op(node), d.ty(node).float_kind()?, d.ty(node).lane_count()) {
        (Op::Fminnum | Op::Fmaxnum, ..) if is_ieee => d.expand_minnum(node)?,
        _ if is_ieee => d.expand_minimumnum(node),
        (_, FloatKind::Half, 4 | 8 | 16) | (_, FloatKind::BFloat, 16) => in_halves(d.at(node).like(node), node),
        _ => node.into(),
    })
}

/// There is an instruction for two halves, and none for one.
fn extreme_as_pair(d: &Dag, node: Node) -> Value {
    let (at, pair) = (d.at(node), Ty::F16.with_lanes(2));
    at.lane(at.node(d.op(node), pair, d.first_args::<2>(node).map(|it| at.node(Op::ScalarToVector, pair, [it]))), 0)
}

/// The instruction's exponent has 16 bits.
fn scale_half(d: &Dag, node: Node) -> Value {
    let (at, mut args, slot) = (d.at(node), d.args(node), d.arg_count(node) - 1);
    let ty = d.ty(args[slot]);
    if ty == Ty::I16 {
        return node.into();
    }
    let raised = at.binary(Op::Smax, args[slot], at.int(ty, i16::MIN));
    args[slot] = at.truncate(Ty::I16, at.binary(Op::Smin, raised, at.int(ty, i16::MAX)));
    at.multi(d.op(node), d.types(node), args)
}

fn take_apart(st: &Subtarget, d: &Dag, node: Node) -> Value {
    let (at, ty, x) = (d.at(node), d.ty(node), d.arg(node, 0));
    let exponent_ty = if ty == Ty::F16 { Ty::I16 } else { Ty::I32 };
    let mut fraction = at.intrinsic(amdgcn::FREXP_MANT, ty, [x]);
    let mut exponent = at.intrinsic(amdgcn::FREXP_EXP, exponent_ty, [x]);
    // These instructions get infinities and NaNs wrong on GFX6.
    if st.generation() == Generation::Gfx6 {
        let is_finite = at.compare_to(at.fabs(x), f64::INFINITY, Cond::Olt);
        exponent = at.select(is_finite, exponent, at.zero(exponent_ty));
        fraction = at.select(is_finite, fraction, x);
    }
    at.merge([fraction, at.resize(Extension::Sign, d.ty(node.result(1)), exponent)])
}

fn copy_signs(d: &Dag, node: Node) -> Value {
    let (at, ty, [magnitudes, signs]) = (d.at(node), d.ty(node), d.first_args(node));
    if ty.lane_count() > 2 {
        return in_halves(at.like(node), node);
    }
    if d.ty(signs) == ty {
        return node.into();
    }
    at.binary(Op::Fcopysign, magnitudes, at.cast(ty, at.truncate(ty.as_ints(), at.cast(PAIR, signs))))
}
