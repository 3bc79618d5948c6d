//! Conversions between floats and integers of 64 bits, by way of those for 32.

use amdgpu_dag::shared::floats::two_to;

use super::prelude::*;

pub(super) fn from_64_bits(m: Site) {
    let ([result, x], opcode) = (m.regs(), m.opcode());
    let ([low, high], word) = (m.halves(x), m.int(S32, 32));
    if m.ty(result) == S64 {
        let (high, low) = (m.cast(opcode, S64, high), m.uitofp(S64, low));
        m.to(result).fadd(m.ldexp(high, word), low);
        return;
    }
    // The significant bits move to the high half. Of the low one it only matters, for rounding, whether it is 0.
    let one = m.int(S32, 1);
    let room = if opcode == G_SITOFP {
        let top = m.int(S32, 31);
        let most = m.add(word, m.ashr(m.xor(low, high), top));
        m.umin(m.sub(m.call(intrinsic::SFFBH, &[high]), one), most)
    } else {
        m.op(G_CTLZ, &[high])
    };
    let [low, high] = m.halves(m.shl(x, room));
    m.to(result).ldexp(m.cast(opcode, S32, m.or(high, m.umin(one, low))), m.sub(word, room));
}

/// high = floor(x / 2^32), and low = x - high * 2^32.
pub(super) fn to_64_bits(m: Site) {
    const WORD: f64 = two_to(32);
    let ([result, x], f, ty) = (m.regs(), m.flagged(), m.ty(m.reg(1)));
    let mut whole = f.ftrunc(x);
    // A float has too few bits for the low half of a negative number, so its size is converted.
    let sign = (m.opcode() == G_FPTOSI && ty == S32).then(|| m.ashr(x, 31));
    if sign.is_some() {
        whole = f.fabs(whole);
    }
    let (down, back) = (m.float(ty, 1.0 / WORD), m.float(ty, -WORD));
    let high = f.op(G_FFLOOR, &[f.fmul(whole, down)]);
    let low = f.fma(high, back, whole);
    let high = m.cast(if ty == S64 { m.opcode() } else { G_FPTOUI }, S32, high);
    let halves = [m.fptoui(S32, low), high];
    match sign.map(|sign| m.join(S64, &[sign, sign])) {
        Some(sign) => m.to(result).sub(m.xor(m.join(S64, &halves), sign), sign),
        None => m.join(result, &halves),
    };
}
