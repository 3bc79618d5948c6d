//! Rounding doubles on GFX6, which has no instructions for it, and other short floating-point recipes.

use amdgpu::subtarget::Generation;
use mir::ir::Float;

use super::prelude::*;

const FRACTION_BITS: u32 = 52;

/// As the mode register has them: bit 0 lets denormals in, and bit 1 out.
pub(super) fn denormal_bits(m: Site, ty: Llt) -> i64 {
    let mode = mode(m);
    match ty {
        S32 => i64::from(mode.fp32_input_denormals) | i64::from(mode.fp32_output_denormals) << 1,
        _ => i64::from(mode.fp64_fp16_input_denormals) | i64::from(mode.fp64_fp16_output_denormals) << 1,
    }
}

/// The minimum and the maximum that need no further lowering in the function's mode.
fn min_max(m: Site) -> [Opcode; 2] {
    if mode(m).ieee { [G_FMINNUM_IEEE, G_FMAXNUM_IEEE] } else { [G_FMINNUM, G_FMAXNUM] }
}

/// Adding 2^52 leaves no room for a fraction.
pub(super) fn round_to_even(m: Site) {
    let ([result, x], whole) = (m.regs(), (1_u64 << FRACTION_BITS) as f64);
    let large = m.copysign(m.float(S64, whole), x);
    let rounded = m.fsub(m.fadd(x, large), large);
    let last_fraction = m.float(S64, whole - 0.5);
    m.to(result).select(m.fcmp("ogt", m.fabs(x), last_fraction), x, rounded);
}

/// The bits below the point are cleared.
pub(super) fn truncate(m: Site) {
    let [result, x] = m.regs();
    let [_, high] = m.halves(x);
    let exponent = m.sub(m.call(intrinsic::UBFE, &[high, m.int(S32, FRACTION_BITS - 32), m.int(S32, 11)]), 1023);
    let sign = m.and(high, i32::MIN);
    let (fraction, zero) = (m.int(S64, (1_u64 << FRACTION_BITS) - 1), m.int(S32, 0));
    let signed_zero = m.join(S64, &[zero, sign]);
    let cleared = m.and(x, m.not(m.ashr(fraction, exponent)));
    let last = m.int(S32, FRACTION_BITS - 1);
    let (is_small, is_whole) = (m.icmp("slt", exponent, zero), m.icmp("sgt", exponent, last));
    m.to(result).select(is_whole, x, m.select(is_small, signed_zero, cleared));
}

pub(super) fn ceiling(m: Site) {
    let [result, x] = m.regs();
    let (whole, zero, one) = (m.ftrunc(x), m.float(S64, 0.0), m.float(S64, 1.0));
    let goes_up = m.and(m.fcmp("ogt", x, zero), m.fcmp("one", x, whole));
    m.to(result).fadd(whole, m.select(goes_up, one, zero));
}

/// x - fract(x), where the faulty instruction's result is kept below 1.
pub(super) fn floor(m: Site) {
    let ([result, x], f) = (m.regs(), m.flagged());
    let raw = f.call(intrinsic::FRACT, &[x]);
    let without = |x: Reg, opcode: Opcode| m.source(x).filter(|def| def.opcode() == opcode).map_or(x, |def| def.reg(1));
    let bare = without(without(x, G_FNEG), G_FABS);
    let almost_one = m.float(S64, 1.0_f64.next_down());
    let mut fraction = f.to(m.fresh(S64)).op(min_max(m)[0], &[raw, almost_one]);
    if !m.has(InstFlags::NO_NANS) {
        fraction = f.select(f.fcmp("ord", bare, bare), bare, fraction);
    }
    f.to(result).fadd(x, f.fneg(fraction));
}

pub(super) fn remainder(m: Site) {
    let ([result, x, y], f) = (m.regs(), m.flagged());
    f.to(result).fma(f.fneg(f.ftrunc(f.op(G_FDIV, &[x, y]))), y, x);
}

pub(super) fn split_exponent(m: Site) {
    let ([mantissa_result, exponent_result, x], f) = (m.regs(), m.flagged());
    let counter = if m.ty(x) == S16 { S16 } else { S32 };
    let mut mantissa = f.call(intrinsic::FREXP_MANT, &[x]);
    let mut exponent = f.to(counter).call(intrinsic::FREXP_EXP, &[x]);
    if st(m).generation() == Generation::Gfx6 {
        let is_finite = f.fcmp("olt", m.fabs(x), f64::INFINITY);
        exponent = m.select(is_finite, exponent, m.int(counter, 0));
        mantissa = m.select(is_finite, mantissa, x);
    }
    m.copy(mantissa_result, mantissa);
    m.resize(G_SEXT, exponent_result, exponent);
}

/// The instructions count in turns.
pub(super) fn sine_or_cosine(m: Site) {
    let ([result, x], f) = (m.regs(), m.flagged());
    let mut turns = f.fmul(x, 0.5 * std::f64::consts::FRAC_1_PI);
    if st(m).has(Feature::TrigReducedRange) {
        turns = f.call(intrinsic::FRACT, &[turns]);
    }
    f.to(result).call(if m.opcode() == G_FSIN { intrinsic::SIN } else { intrinsic::COS }, &[turns]);
}

pub(super) fn clamped_inverse_root(m: Site) -> Option<Reg> {
    let (f, ty, [min, max]) = (m.flagged(), m.ty(m.reg(0)), min_max(m));
    if !matches!(ty, S32 | S64) {
        return None;
    }
    let largest = Float::largest(ty.float_kind());
    let capped = f.op(min, &[f.call(intrinsic::RSQ, &[m.reg(2)]), m.exact_float(ty, largest)]);
    Some(f.to(m.reg(0)).op(max, &[capped, m.exact_float(ty, -largest)]))
}
