//! Which floats are canonical: no signalling NaN, and no denormal that the mode would flush.

use amdgpu::subtarget::Generation;
use ir_analysis::values::Denormals;

use super::st;
use crate::prelude::*;

const MOST_STEPS: u32 = 5;

#[rustfmt::skip]
const CANONICALISING: &[Op] = &[
    Op::Fadd, Op::Fsub, Op::Fmul, Op::Fdiv, Op::Frem, Op::Fma, Op::Fmad, Op::Fsqrt, Op::Fldexp, Op::Fceil, Op::Ffloor,
    Op::FpRound, Op::FpExtend, Op::Fp16ToFp, Op::FpToFp16, Op::Bf16ToFp, Op::FpToBf16,
    node::FMUL_LEGACY, node::FMAD_FTZ, node::FRACT, node::DIV_SCALE, node::DIV_FMAS, node::DIV_FIXUP,
    node::RCP, node::RCP_LEGACY, node::RCP_IFLAG, node::RSQ, node::RSQ_CLAMP, node::LOG, node::EXP, node::SIN_HW, node::COS_HW,
    node::FP_TO_FP16, node::CVT_PKRTZ_F16_F32,
    node::CVT_F32_UBYTE0, node::CVT_F32_UBYTE1, node::CVT_F32_UBYTE2, node::CVT_F32_UBYTE3,
];

/// These give one of their operands. They quiet it, but flush it only from gfx9 on.
#[rustfmt::skip]
const EXTREMES: &[Op] = &[
    Op::Fminnum, Op::Fmaxnum, Op::FminnumIeee, Op::FmaxnumIeee, Op::Fminimum, Op::Fmaximum, Op::Fminimumnum, Op::Fmaximumnum,
    node::CLAMP, node::FMED3, node::FMIN3, node::FMAX3, node::FMINIMUM3, node::FMAXIMUM3,
];

fn flushes_all(d: &Dag, ty: Ty) -> bool {
    d.denormals(ty) == Denormals::FLUSHED
}

fn may_keep_denormals(d: &Dag, ty: Ty) -> bool {
    matches!(ty.element(), Ty::F16 | Ty::F32 | Ty::F64) && !flushes_all(d, ty.element())
}

pub(super) fn is_canonical(d: &Dag, value: Value) -> bool {
    is_canonical_within(d, value, MOST_STEPS)
}

fn is_canonical_within(d: &Dag, value: Value, steps: u32) -> bool {
    let (op, ty) = (d.op(value), d.ty(value));
    if let Some(number) = d.float(value) {
        return !number.is_signaling() && (!number.is_denormal() || d.denormals(ty) == Denormals::KEPT);
    }
    if op == Op::Fcanonicalize || steps == 0 {
        return op == Op::Fcanonicalize;
    }
    let args = d.args(value);
    let sources = match op {
        _ if CANONICALISING.contains(&op) || is_canonicalising_intrinsic(d, value) => return true,
        _ if EXTREMES.contains(&op) && (st(d).generation() >= Generation::Gfx9 || may_keep_denormals(d, ty)) => {
            return true;
        }
        _ if EXTREMES.contains(&op) || op == Op::BuildVector => &args[..],
        Op::Fneg | Op::Fabs | Op::Fcopysign | Op::Bitcast | Op::ExtractVectorElt | Op::ExtractSubvector => &args[..1],
        // This is how a single is cut down to a `bfloat`.
        Op::And if ty == Ty::I32 && d.u64(args[1]) == Some(0xffff_0000) => &args[..1],
        Op::Truncate if ty == Ty::I16 && is_pair_of_halves(d, args[0]) => &args[..1],
        Op::InsertVectorElt => &args[..2],
        Op::Select => &args[1..],
        Op::Undef => return false,
        _ => return may_keep_denormals(d, ty) && d.is_never_signaling(value),
    };
    sources.iter().all(|&source| is_canonical_within(d, source, steps - 1))
}

fn is_pair_of_halves(d: &Dag, dword: Value) -> bool {
    d.ty(dword) == Ty::I32 && d.as_op(dword, Op::Bitcast).is_some_and(|[pair]| d.ty(pair) == Ty::F16.with_lanes(2))
}

#[rustfmt::skip]
fn is_canonicalising_intrinsic(d: &Dag, value: Value) -> bool {
    use amdgpu_facts::intrinsic::*;
    matches!(d.intrinsic(value), Some(
        RCP | RCP_LEGACY | RSQ | RSQ_LEGACY | RSQ_CLAMP | SQRT | LOG | EXP2 | TANH | TRIG_PREOP | FREXP_MANT | FDOT2 | CUBEID | CVT_PKRTZ
    ))
}
