//! Which floats are canonical: no signalling NaN, and no denormal that the mode would flush.

use amdgpu::subtarget::Generation;
use amdgpu_dag::select::language::flushes;
use amdgpu_facts::op::*;
use ir_analysis::values::Denormals;

use crate::prelude::*;

const MOST_STEPS: u32 = 5;

/// These quiet a NaN, and flush a denormal if the mode says so.
#[rustfmt::skip]
const CANONICAL: &[Opcode] = &[
    G_FADD, G_FSUB, G_FMUL, G_FMA, G_FMAD, G_FDIV, G_FREM, G_FSQRT, G_FPOW, G_FLOG, G_FLOG2, G_FLOG10,
    G_FCEIL, G_FFLOOR, G_FRINT, G_FNEARBYINT, G_INTRINSIC_TRUNC, G_INTRINSIC_ROUNDEVEN,
    G_FPEXT, G_FPTRUNC, G_INTRINSIC_FPTRUNC_ROUND, G_AMDGPU_RCP_IFLAG,
    G_AMDGPU_CVT_F32_UBYTE0, G_AMDGPU_CVT_F32_UBYTE1, G_AMDGPU_CVT_F32_UBYTE2, G_AMDGPU_CVT_F32_UBYTE3,
];

#[rustfmt::skip]
const CANONICAL_CALLS: &[mir::Intrinsic] = {
    use intrinsic::*;
    &[
        FMUL_LEGACY, FMAD_FTZ, FMED3, FDOT2, FRACT, FREXP_MANT, CVT_PKRTZ, DIV_SCALE, DIV_FMAS, DIV_FIXUP,
        SQRT, RCP, RCP_LEGACY, RSQ, RSQ_CLAMP, RSQ_LEGACY, SIN, COS, TANH, TRIG_PREOP, LOG, LOG_CLAMP, EXP2,
        CUBEID, CUBEMA, CUBESC, CUBETC,
    ]
};

pub fn is_canonical(func: &Function, value: Reg) -> bool {
    is_canonical_within(func, value, MOST_STEPS)
}

fn is_canonical_within(func: &Function, value: Reg, steps: u32) -> bool {
    let Some((ty, def)) = func.type_of(value).and_then(|ty| Some((ty, func.def_of(value)?))) else { return false };
    if let Some((number, _)) = func.repeated_float(value, true) {
        let keeps_denormals = Denormals::of(func.ir_function(), number.kind) == Denormals::KEPT;
        return !number.is_signaling() && (!number.is_denormal() || keeps_denormals);
    }
    let is_canonical = |input: Reg| is_canonical_within(func, input, steps - 1);
    match func[def].opcode() {
        G_FCANONICALIZE => true,
        _ if steps == 0 => false,
        G_FNEG | G_FABS | G_FCOPYSIGN => is_canonical(func.reg(def, 1)),
        G_BUILD_VECTOR => func.inputs(def).into_iter().all(is_canonical),
        // Before gfx9 these pass a denormal on, whatever the mode.
        G_FMINNUM | G_FMAXNUM | G_FMINNUM_IEEE | G_FMAXNUM_IEEE | G_FMINIMUM | G_FMAXIMUM | G_FMINIMUMNUM
        | G_FMAXIMUMNUM => {
            func.st().generation() >= Generation::Gfx9
                || matches!(ty.element_bits, 16 | 32 | 64) && !flushes(func, ty.element_bits)
                || func.inputs(def).into_iter().all(is_canonical)
        }
        G_INTRINSIC | G_INTRINSIC_CONVERGENT => func.intrinsic(def).is_some_and(|it| CANONICAL_CALLS.contains(&it)),
        other => CANONICAL.contains(&other),
    }
}
