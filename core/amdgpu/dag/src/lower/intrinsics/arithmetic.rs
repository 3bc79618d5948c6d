//! Arithmetic intrinsics. Most become the target's node of the same meaning, which the combiner knows.
//!
//! ```text
//! llvm.amdgcn.rcp x   =>   RCP x
//! ```

use amdgpu::subtarget::Generation;
use amdgpu_facts::intrinsic::*;

use super::Call;
use crate::prelude::*;

pub(super) fn lower(call: &Call) -> Option<Value> {
    let Call { d, at, ty, ref args, .. } = *call;
    let has_legacy_forms = call.st.generation() < Generation::Gfx8;
    Some(match call.id {
        RSQ_LEGACY | RCP_LEGACY | LOG_CLAMP if !has_legacy_forms => call.reject_on_this_cpu(),
        RSQ_CLAMP if !has_legacy_forms => {
            let largest = Float::largest(ty.float_kind()?);
            let capped = at.binary(Op::Fminnum, at.unary(node::RSQ, args[0]), at.float_constant(ty, largest));
            at.binary(Op::Fmaxnum, capped, at.float_constant(ty, -largest))
        }
        DIV_SCALE => {
            let (numerator, denominator) = (args[0], args[1]);
            let scaled = if d.is_all_ones(args[2]) { numerator } else { denominator };
            at.multi(node::DIV_SCALE, d.types(call.node), [scaled, denominator, numerator])
        }
        FDIV_FAST => divide_fast(at.like(call.node), args[0], args[1]),
        DEAD => at.merge(d.types(call.node).into_iter().map(|ty| at.poison(ty)).collect::<Values>()),
        _ if call.name.starts_with("swmmac.") => return widen_sparsity_index(call),
        id => match packing(id) {
            Some(op) if call.is_legal(ty) => at.node(op, ty, args),
            Some(op) => at.node(Op::Bitcast, ty, [at.node(op, Ty::I32, args)]),
            None => at.node(twin(id)?, ty, args),
        },
    })
}

/// The node with the same operands.
fn twin(intrinsic: Intrinsic) -> Option<Op> {
    Some(match intrinsic {
        RCP => node::RCP,
        RCP_LEGACY => node::RCP_LEGACY,
        RSQ => node::RSQ,
        RSQ_CLAMP => node::RSQ_CLAMP,
        SIN => node::SIN_HW,
        COS => node::COS_HW,
        FRACT => node::FRACT,
        CLASS => node::FP_CLASS,
        DIV_FMAS => node::DIV_FMAS,
        DIV_FIXUP => node::DIV_FIXUP,
        FMED3 => node::FMED3,
        FDOT2 => node::FDOT2,
        FMUL_LEGACY => node::FMUL_LEGACY,
        FMAD_FTZ => node::FMAD_FTZ,
        MUL_U24 => node::MUL_U24,
        MUL_I24 => node::MUL_I24,
        SFFBH => node::FFBH_I32,
        SBFE => node::BFE_I32,
        UBFE => node::BFE_U32,
        PERM => node::PERM,
        _ => return None,
    })
}

/// The same for those that convert two values into the halves of a dword.
pub(super) fn packing(intrinsic: Intrinsic) -> Option<Op> {
    Some(match intrinsic {
        CVT_PKRTZ => node::CVT_PKRTZ_F16_F32,
        CVT_PKNORM_I16 => node::CVT_PKNORM_I16_F32,
        CVT_PKNORM_U16 => node::CVT_PKNORM_U16_F32,
        CVT_PK_I16 => node::CVT_PK_I16_I32,
        CVT_PK_U16 => node::CVT_PK_U16_U32,
        _ => return None,
    })
}

/// The reciprocal of a huge divisor would be flushed to zero, so such a one is scaled down first.
fn divide_fast(at: At, dividend: Value, divisor: Value) -> Value {
    let size = if at.d.probe(divisor).is_float_sign_clear() { divisor } else { at.unary(Op::Fabs, divisor) };
    let [huge, small, one] = [2f64.powi(96), 2f64.powi(-32), 1.0].map(|it| at.float(Ty::F32, it));
    let scale = at.select(at.unflagged().compare(size, huge, Cond::Ogt), small, one);
    at.fmul(scale, at.fmul(dividend, at.unary(node::RCP, at.fmul(divisor, scale))))
}

/// The index of a sparse matrix product may have any type in the IR. The instruction reads whole registers.
fn widen_sparsity_index(call: &Call) -> Option<Value> {
    let has_modifiers_first = call.d.ty(call.args[0]) == Ty::I1;
    let slot = if has_modifiers_first { 5 } else { 3 };
    let ty = if call.name.contains("x128.") { Ty::I64 } else { Ty::I32 };
    if call.d.ty(call.args[slot]) == ty {
        return None;
    }
    let mut args = call.args.clone();
    args[slot] = call.at.resize(Extension::Any, ty, args[slot]);
    args.insert(0, call.d.arg(call.node, 0));
    Some(call.at.node(Op::IntrinsicWoChain, call.ty, args))
}
