//! Floating-point operations and conversions.

use super::prelude::*;

pub(super) fn decide(cpu: &Cpu, query: &Query) -> Option<Action> {
    let (st, t, u, least) = (&cpu.st, query.slot(0), query.slot(1), cpu.least_bits());
    let is_float = |ty: Llt| cpu.is_word(ty) || ty == S64;
    let (is_native, is_pair) = (is_float(t.ty), cpu.is_pair(t.ty));
    let any_size = t.is(&[S16, S32, S64, V2S16]);
    let pairs = || when(cpu.has_pairs(), t.in_pairs(S16));
    let native = || rule![t.no_vector(), t.within(least, 64)];
    let rounds_doubles = st.generation() >= Gfx7;
    match query.opcode {
        G_FCONSTANT => rule![legal(any_size), t.within(16, 64)],
        G_FADD | G_FMUL | G_FMA | G_FCANONICALIZE | G_STRICT_FADD | G_STRICT_FMUL | G_STRICT_FMA => rule![
            legal(is_native || is_pair),
            when(st.has(Feature::PackedFp32Ops), rule![legal(t.ty == V2S32), t.in_pairs(S32)]),
            pairs(),
            native(),
        ],
        G_FSUB | G_STRICT_FSUB => rule![legal(cpu.is_word(t.ty)), lower(any_size), t.no_vector(), t.within(32, 64)],
        G_FNEG | G_FABS => rule![legal(any_size), t.in_pairs(S16), t.no_vector(), t.within(16, 64)],
        G_FCOPYSIGN => LOWER,
        G_FMAD => rule![
            custom(t.ty == S32 && st.has(Feature::MadMacF32Insts)),
            custom(t.ty == S16 && st.has_encoding(V_MAD_F16_e64)),
            t.no_vector(),
            LOWER,
        ],
        G_FDIV | G_FSIN | G_FCOS => rule![custom(is_native), native()],
        G_FREM => rule![custom(is_native), when(least == 32, t.at_least(32)), t.no_vector()],
        G_FSQRT => rule![legal(t.ty == S16 && is_native), t.no_vector(), custom(any_size)],

        G_FMINNUM | G_FMAXNUM | G_FMINIMUMNUM | G_FMAXIMUMNUM | G_FMINNUM_IEEE | G_FMAXNUM_IEEE => rule![
            when(is_native || is_pair, legal(matches!(query.opcode, G_FMINNUM_IEEE | G_FMAXNUM_IEEE)).or(custom(true))),
            when(cpu.has_pairs(), rule![no_lone_element(t), t.lanes_at_most(S16, 2)]),
            native(),
        ],
        G_FMINIMUM | G_FMAXIMUM if st.has(Feature::IeeeMinimumMaximumInsts) => {
            rule![legal(any_size), t.lanes_at_most(S16, 2), t.no_vector()]
        }
        G_FMINIMUM | G_FMAXIMUM => {
            rule![lower(is_pair), pairs(), t.no_vector(), when(!cpu.has_pairs(), t.within(32, 64)), LOWER]
        }

        G_FFLOOR | G_FCEIL | G_INTRINSIC_TRUNC | G_INTRINSIC_ROUNDEVEN => {
            rule![custom(t.ty == S64 && !rounds_doubles), legal(is_native), native()]
        }
        G_INTRINSIC_ROUND | G_FRINT | G_FNEARBYINT => rule![t.no_vector(), LOWER],
        G_LROUND | G_LLROUND | G_INTRINSIC_LRINT | G_INTRINSIC_LLRINT => rule![t.within(16, 64), t.no_vector(), LOWER],

        G_FLOG2 | G_FEXP2 => rule![legal(t.ty == S16 && is_native), custom(t.is(&[S16, S32])), t.no_vector()],
        G_FLOG | G_FLOG10 | G_FEXP | G_FEXP10 => rule![custom(t.is(&[S16, S32])), t.within(least, 32), t.no_vector()],
        G_FPOW => rule![custom(cpu.is_word(t.ty)), t.within(least, 32), t.no_vector()],
        G_FPOWI => rule![t.within(least, 32), LOWER],
        G_FLDEXP | G_STRICT_FLDEXP => rule![
            legal(is_native && u.ty == if t.ty == S16 { S16 } else { S32 }),
            t.no_vector(),
            if least == 16 { when(t.ty == S16, u.at_most(16)) } else { t.within(32, 64) },
            u.within(32, 32),
        ],
        G_FFREXP => rule![
            custom(is_native && (u.ty == S32 || (t.ty, u.ty) == (S16, S16))),
            t.no_vector(),
            when(least == 32, rule![t.at_least(32), u.within(32, 32)]),
        ],

        G_FCMP => rule![
            legal(t.ty == S1 && is_float(u.ty)),
            legal(t.ty == S32 && u.is(&[S16, S32]) && st.has(Feature::SaluFloat)),
            u.power_of_two(0),
            u.within(32, 64),
            t.no_vector(),
        ],
        G_IS_FPCLASS => rule![
            legal(t.ty == S1 && is_float(u.ty)),
            lower(least == 32 && t.is(&[S1, S16])),
            u.power_of_two(0),
            t.no_vector(),
            LOWER,
        ],

        G_FPTRUNC => rule![
            legal(matches!((t.ty, u.ty), (S32, S64) | (S16, S32))),
            when(
                st.has(Feature::CvtPkF16F32Inst),
                rule![legal((t.ty, u.ty) == (V2S16, V2S32)), t.lanes_at_most(S16, 2)]
            ),
            t.no_vector(),
            LOWER,
        ],
        G_INTRINSIC_FPTRUNC_ROUND => rule![legal(t.is(&[S16, S32])), t.no_vector()],
        G_FPEXT => match (t.ty, u.ty) {
            (S64, S32) | (S32, S16) => legal(true),
            (S64, S16) => t.narrow(32),
            _ => t.no_vector(),
        },
        G_SITOFP | G_UITOFP => match (t.ty, u.ty) {
            (S16 | S32 | S64, S32) => legal(true),
            (S16, S16) if is_native => legal(true),
            (S32 | S64, S64) => custom(true),
            (_, S1) => LOWER,
            _ => rule![u.within(32, 64), t.at_least(32), t.no_vector(), u.power_of_two(0)],
        },
        G_FPTOSI | G_FPTOUI => match (t.ty, u.ty) {
            (S32, S16 | S32 | S64) => legal(true),
            (S16, S16) if is_native => legal(true),
            (S64, S32 | S64) => custom(true),
            (S64, S16) => t.narrow(32),
            _ => rule![when(least == 32, u.at_least(32)), t.at_least(32), t.power_of_two(32), t.no_vector()],
        },
        _ => None,
    }
}
