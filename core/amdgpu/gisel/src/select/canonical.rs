//! Which floats are canonical: no signalling NaN, and no denormal that the mode would flush.

use amdgpu::subtarget::Generation;
use amdgpu_dag::select::language::flushes;

use super::matrices::repeated_element;
use super::prelude::*;

const MOST_STEPS: u32 = 5;

#[rustfmt::skip]
const CANONICALISING: &[Opcode] = &[
    G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FREM, G_FMA, G_FMAD, G_FSQRT, G_FPOW, G_FLOG, G_FLOG2, G_FLOG10, G_FPEXT, G_FPTRUNC,
    G_FCEIL, G_FFLOOR, G_FRINT, G_FNEARBYINT, G_INTRINSIC_FPTRUNC_ROUND, G_INTRINSIC_TRUNC, G_INTRINSIC_ROUNDEVEN,
    G_AMDGPU_RCP_IFLAG, G_AMDGPU_CVT_F32_UBYTE0, G_AMDGPU_CVT_F32_UBYTE1, G_AMDGPU_CVT_F32_UBYTE2, G_AMDGPU_CVT_F32_UBYTE3,
];

#[rustfmt::skip]
const CANONICALISING_CALLS: &[mir::Intrinsic] = {
    use intrinsic::*;
    &[
        FMUL_LEGACY, FMAD_FTZ, FMED3, FDOT2, SQRT, SIN, COS, TANH, LOG, LOG_CLAMP, EXP2, RCP, RCP_LEGACY, RSQ, RSQ_CLAMP,
        RSQ_LEGACY, DIV_SCALE, DIV_FMAS, DIV_FIXUP, FRACT, FREXP_MANT, TRIG_PREOP, CVT_PKRTZ, CUBEID, CUBEMA, CUBESC, CUBETC,
    ]
};

/// These give one of their operands. They quiet it, but flush it only from gfx9 on.
const EXTREMES: &[Opcode] =
    &[G_FMINNUM, G_FMAXNUM, G_FMINNUM_IEEE, G_FMAXNUM_IEEE, G_FMINIMUM, G_FMAXIMUM, G_FMINIMUMNUM, G_FMAXIMUMNUM];

pub(super) fn is_canonical(s: &Site, value: Reg) -> bool {
    is_canonical_within(s, value, MOST_STEPS)
}

fn is_canonical_within(s: &Site, value: Reg, steps: u32) -> bool {
    let Some((def, ty)) = s.def_of(value).zip(s.type_of(value)) else { return false };
    let keeps_denormals = !flushes(s, ty.element_bits);
    if let Some(number) = repeated_element(s, value).and_then(|it| s.plain_float(it)) {
        return !number.is_signaling() && (!number.is_denormal() || keeps_denormals);
    }
    let inputs = s.inputs(def);
    let sources = match s[def].opcode() {
        G_FCANONICALIZE => return true,
        _ if steps == 0 => return false,
        G_FNEG | G_FABS | G_FCOPYSIGN => &inputs[..1],
        opcode if EXTREMES.contains(&opcode) && (s.st().generation() >= Generation::Gfx9 || keeps_denormals) => {
            return true;
        }
        opcode if EXTREMES.contains(&opcode) || opcode == G_BUILD_VECTOR => &inputs[..],
        opcode => {
            return CANONICALISING.contains(&opcode)
                || s.intrinsic(def).is_some_and(|it| CANONICALISING_CALLS.contains(&it));
        }
    };
    sources.iter().all(|&source| is_canonical_within(s, source, steps - 1))
}
