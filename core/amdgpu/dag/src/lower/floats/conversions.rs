//! Between integers and floats. The instructions take integers of 32 bits, or of 16 together with a half.
//!
//! ```text
//! f64 = uint_to_fp i64 x   =>   ldexp (uint_to_fp high), 32 + uint_to_fp low
//! ```

use amdgpu::subtarget::Generation;

use super::{Shorthand, two_to};
use crate::dwords;
use crate::prelude::*;

fn extension(op: Op) -> Extension {
    if matches!(op, Op::SintToFp | Op::FpToSint) { Extension::Sign } else { Extension::Zero }
}

pub(super) fn from_int(st: &Subtarget, d: &Dag, node: Node) -> Value {
    let (at, op, ty, x) = (d.at(node), d.op(node), d.ty(node), d.arg(node, 0));
    let through_single = || at.round(ty, at.node(op, Ty::F32, [x]), false);
    match (d.ty(x), ty) {
        (Ty::I16, Ty::F16) => node.into(),
        (Ty::I16, _) => at.node(op, ty, [at.extend(extension(op), Ty::I32, x)]),
        (_, Ty::BF16) => through_single(),
        (Ty::I64, Ty::F16) if st.has(Feature::Has16BitInsts) => through_single(),
        (Ty::I64, Ty::F32) => long_to_single(at, op, x),
        (Ty::I64, _) => {
            let [low, high] = dwords::split(d, x);
            let (high, low) = (at.node(op, Ty::F64, [high]), at.node(Op::UintToFp, Ty::F64, [low]));
            at.fadd(at.binary(Op::Fldexp, high, at.int(Ty::I32, 32)), low)
        }
        _ => node.into(),
    }
}

/// The significant bits move to the high dword. For rounding it matters only whether any is left in the low one.
fn long_to_single(at: At, op: Op, x: Value) -> Value {
    let (int, [low, high]) = (|number| at.int(Ty::I32, number), dwords::split(at.d, x));
    let spare = if op == Op::SintToFp {
        // A sign bit must remain, even if the high dword is all sign.
        let signs_differ = at.shift_by(Op::Sra, at.xor(low, high), 31);
        let most = at.add(int(32), signs_differ);
        at.binary(Op::Umin, at.sub(at.unary(node::FFBH_I32, high), int(1)), most)
    } else {
        at.unary(Op::Ctlz, high)
    };
    let [low, high] = dwords::split(at.d, at.shl(x, spare));
    let rounded = at.node(op, Ty::F32, [at.or(high, at.binary(Op::Umin, int(1), low))]);
    at.binary(Op::Fldexp, rounded, at.sub(int(32), spare))
}

pub(super) fn to_int(st: &Subtarget, d: &Dag, node: Node) -> Option<Value> {
    let (at, op, ty, x) = (d.at(node), d.op(node), d.ty(node), d.arg(node, 0));
    let through_dword = || at.resize(extension(op), ty, at.node(op, Ty::I32, [x]));
    Some(match (d.ty(x), ty) {
        (Ty::F32, Ty::I16) if st.generation() >= Generation::Gfx11 => node.into(),
        (Ty::BF16, _) => at.node(op, ty, [at.node(Op::FpExtend, Ty::F32, [x])]),
        (Ty::F32 | Ty::F64, Ty::I16) | (Ty::F16, Ty::I64) => through_dword(),
        (Ty::F32, Ty::I64) if d.op(x) == Op::Fp16ToFp => through_dword(),
        (Ty::F32, Ty::I64) if op == Op::FpToSint => {
            // The low dword of a negative number would need more bits than a `float` has.
            let whole = at.unary(Op::Ftrunc, x);
            let sign = at.shift_by(Op::Sra, at.cast(Ty::I32, whole), 31);
            let magnitude = whole_to_long(at, Op::FpToUint, at.fabs(whole));
            let sign = dwords::join(at, sign, sign);
            at.sub(at.xor(magnitude, sign), sign)
        }
        (Ty::F32 | Ty::F64, Ty::I64) => whole_to_long(at, op, at.unary(Op::Ftrunc, x)),
        (_, Ty::I64) => return None,
        _ => node.into(),
    })
}

fn whole_to_long(at: At, op: Op, whole: Value) -> Value {
    let [down, back] = [two_to(-32), -two_to(32)].map(|it| at.float(at.d.ty(whole), it));
    let high = at.unary(Op::Ffloor, at.fmul(whole, down));
    let low = at.fma(high, back, whole);
    let high = at.node(op, Ty::I32, [high]);
    dwords::join(at, at.node(Op::FpToUint, Ty::I32, [low]), high)
}

pub(super) fn widen(d: &Dag, node: Node) -> Value {
    let (at, x) = (d.at(node), d.arg(node, d.arg_count(node) - 1));
    if d.ty(x).element() != Ty::BF16 {
        return node.into();
    }
    if d.op(node).is_strict() {
        d.fail(node, Error::crash("a constrained extension of bfloat cannot be lowered"));
        return node.into();
    }
    at.node(Op::Bf16ToFp, d.ty(node), [at.cast(d.ty(x).as_ints(), x)])
}
