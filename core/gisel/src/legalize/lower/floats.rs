//! Floating-point operations in terms of simpler ones.

use mir::ir::Float;

use super::super::prelude::*;

/// The IEEE forms give a NaN for a signalling one, so the inputs are made quiet.
pub fn min_max_number(m: Site) {
    let ([result, x, y], f) = (m.regs(), m.flagged());
    let opcode = match m.opcode() {
        G_FMINNUM => G_FMINNUM_IEEE,
        G_FMAXNUM => G_FMAXNUM_IEEE,
        G_FMINIMUMNUM => G_FMINNUM,
        _ => G_FMAXNUM,
    };
    let is_quiet = |x: Reg| m.has(InstFlags::NO_NANS) || m.is_never_signaling(x);
    f.to(result).op(opcode, &[x, y].map(|x| if is_quiet(x) { x } else { f.op(G_FCANONICALIZE, &[x]) }));
}

pub(super) fn min_max_or_nan(m: Site) -> Done {
    let ([result, x, y], ty) = (m.regs(), m.ty(m.reg(0)));
    let opcode = if m.opcode() == G_FMAXIMUM { G_FMAXNUM_IEEE } else { G_FMINNUM_IEEE };
    if !m.can_do(opcode, &[ty]) {
        return Refused("a type without minimum and maximum");
    }
    let mut chosen = m.op(opcode, &[x, y]);
    // The test of `y` is the wrong way round in llc too.
    if !m.has(InstFlags::NO_NANS) && (!m.is_never_nan(x) || m.is_never_nan(y)) {
        chosen = m.select(m.fcmp("ord", x, y), chosen, m.exact_float(ty, Float::nan(ty.float_kind())));
    }
    m.copy(result, chosen);
    Replaced
}

pub fn multiply_add(m: Site) {
    let ([result, x, y, z], f) = (m.regs(), m.flagged());
    f.to(result).fadd(f.fmul(x, y), z);
}

/// Halves go away from zero.
pub(super) fn round(m: Site) {
    let ([result, x], f, ty) = (m.regs(), m.flagged(), m.ty(m.reg(0)));
    let whole = f.ftrunc(x);
    let goes_on = f.fcmp("oge", f.fabs(f.fsub(x, whole)), 0.5);
    f.to(result).fadd(whole, m.copysign(m.select(goes_on, m.float(ty, 1.0), m.float(ty, 0.0)), x));
}

pub(super) fn copy_sign(m: Site) {
    let [result, x, y] = m.regs();
    let (ty, bits, other_bits) = (m.ty(x), m.ty(x).element_bits, m.ty(y).element_bits);
    let sign = m.wide_int(ty, Int::min_signed(bits));
    let magnitude = m.and(x, Int::max_signed(bits));
    let aligned = if ty == m.ty(y) {
        y
    } else if bits > other_bits {
        let gap = m.int(ty, bits - other_bits);
        m.shl(m.zext(ty, y), gap)
    } else {
        m.trunc(ty, m.lshr(y, other_bits - bits))
    };
    m.to(result).with(m.own_flags() | InstFlags::DISJOINT).or(magnitude, m.and(aligned, sign));
}

/// Going through a float would round twice, so it is done in integers, with two bits to round by.
pub(super) fn double_to_half(m: Site) {
    const INFINITY: u32 = 0x7c00;
    const BIAS_CHANGE: i32 = 15 - 1023;
    let [result, x] = m.regs();
    if m.has(InstFlags::APPROXIMATE) {
        m.flagged().fptrunc(result, m.flagged().fptrunc(S32, x));
        return;
    }
    let bit = |condition: Reg| m.zext(S32, condition);
    let [low, high] = m.halves(x);
    let exponent = m.add(m.and(m.lshr(high, 20), 0x7ff), BIAS_CHANGE);
    let kept = m.and(m.lshr(high, 8), 0xffe);
    let lost = m.or(m.and(high, 0x1ff), low);
    let zero = m.int(S32, 0);
    let mantissa = m.or(kept, bit(m.icmp("ne", lost, zero)));

    let quiet = m.int(S32, 0x200);
    let not_finite = m.or(m.select(m.icmp("ne", mantissa, zero), quiet, zero), INFINITY);
    let normal = m.or(mantissa, m.shl(exponent, 12));
    let one = m.int(S32, 1);
    let gap = m.smin(m.smax(m.sub(one, exponent), zero), 13);
    let significand = m.or(mantissa, 0x1000);
    let shifted = m.lshr(significand, gap);
    let denormal = m.or(shifted, bit(m.icmp("ne", m.shl(shifted, gap), significand)));

    let exact = m.select(m.icmp("slt", exponent, one), denormal, normal);
    let (tail, cut) = (m.and(exact, 7), m.lshr(exact, 2));
    let rounded = m.add(cut, m.or(bit(m.icmp("eq", tail, 3)), bit(m.icmp("sgt", tail, 5))));
    let limited = m.select(m.icmp("sgt", exponent, 30), m.int(S32, INFINITY), rounded);
    let magnitude = m.select(m.icmp("eq", exponent, 0x7ff + BIAS_CHANGE), not_finite, limited);
    m.trunc(result, m.or(m.and(m.lshr(high, 16), 0x8000), magnitude));
}
