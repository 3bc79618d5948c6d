//! Integer division: multiply by a reciprocal that Newton's method has refined, and correct the quotient twice.

use amdgpu_dag::shared::floats::{ALMOST_TWO_TO_64, single, two_to};

use super::prelude::*;

/// Where the quotient and the remainder go, if they are wanted.
type Results = [Option<Reg>; 2];

pub(super) fn lower(m: Site) {
    let results = match m.opcode() {
        G_UDIV | G_SDIV => [Some(m.reg(0)), None],
        G_UREM | G_SREM => [None, Some(m.reg(0))],
        _ => m.regs().map(Some),
    };
    let (x, y) = (m.inputs()[0], m.last_reg());
    let unsigned = if m.ty(x) == S32 { in_32_bits } else { in_64_bits };
    if matches!(m.opcode(), G_UDIV | G_UREM | G_UDIVREM) {
        return unsigned(m, results, x, y);
    }
    let top = m.int(S32, m.bits(x) - 1);
    let (x_sign, y_sign) = (m.ashr(x, top), m.ashr(y, top));
    let (x, y) = (m.add(x, x_sign), m.add(y, y_sign));
    let (x, y) = (m.xor(x, x_sign), m.xor(y, y_sign));
    let sizes = results.map(|result| result.map(|_| m.fresh(m.ty(x))));
    unsigned(m, sizes, x, y);
    let give_sign = |result: Reg, size: Reg, sign: Reg| m.to(result).sub(m.xor(size, sign), sign);
    if let Some((result, size)) = results[0].zip(sizes[0]) {
        give_sign(result, size, m.xor(x_sign, y_sign));
    }
    if let Some((result, size)) = results[1].zip(sizes[1]) {
        give_sign(result, size, x_sign);
    }
}

fn in_32_bits(m: Site, [quotient, remainder]: Results, x: Reg, y: Reg) {
    // Just under 2^32, so that the estimate is never too large.
    let estimate = m.fptoui(S32, m.fmul(m.op(G_AMDGPU_RCP_IFLAG, &[m.uitofp(S32, y)]), single(0x4f7f_fffe)));
    let inverse = m.add(estimate, m.umulh(estimate, m.mul(m.neg(y), estimate)));
    let mut q = m.umulh(x, inverse);
    let r = m.sub(x, m.mul(q, y));
    let one = m.int(S32, 1);
    let is_short = m.icmp("uge", r, y);
    if quotient.is_some() {
        q = m.select(is_short, m.add(q, one), q);
    }
    let r = m.select(is_short, m.sub(r, y), r);
    let is_short = m.icmp("uge", r, y);
    if let Some(quotient) = quotient {
        m.to(quotient).select(is_short, m.add(q, one), q);
    }
    if let Some(remainder) = remainder {
        m.to(remainder).select(is_short, m.sub(r, y), r);
    }
}

/// The halves of a little less than 2^64 / `y`.
fn estimate_inverse(m: Site, y: Reg) -> [Reg; 2] {
    const WORD: f64 = two_to(32);
    let mad = |x: Reg, factor: f64, z: Reg| m.op(G_FMAD, &[x, m.float(S32, factor), z]);
    let [low, high] = m.halves(y).map(|half| m.uitofp(S32, half));
    let all = m.fmul(m.op(G_AMDGPU_RCP_IFLAG, &[mad(high, WORD, low)]), ALMOST_TWO_TO_64);
    let high = m.ftrunc(m.fmul(all, 1.0 / WORD));
    [mad(high, -WORD, all), high].map(|half| m.fptoui(S32, half))
}

/// A remainder, with its high half also as it was before the borrow out of the low one.
#[derive(Clone, Copy)]
struct Rest {
    low: Reg,
    high: Reg,
    borrow: Reg,
    unborrowed: Reg,
    whole: Reg,
}

fn in_64_bits(m: Site, [quotient, remainder]: Results, x: Reg, y: Reg) {
    let estimate = estimate_inverse(m, y);
    let whole = m.join(S64, &estimate);
    let minus_y = m.neg(y);
    let correction = |inverse: Reg| m.halves(m.umulh(inverse, m.mul(minus_y, inverse)));
    let add = |a: [Reg; 2], b: [Reg; 2]| {
        let [low, carry] = m.carrying(G_UADDO, &[a[0], b[0]]);
        [low, m.carrying(G_UADDE, &[a[1], b[1], carry])[0]]
    };
    let better = add(estimate, correction(whole));
    let last_correction = correction(m.join(S64, &better));
    let zero = m.int(S32, 0);
    let inverse = m.join(S64, &add(better, last_correction));

    let [x_low, x_high] = m.halves(x);
    let q = m.umulh(x, inverse);
    let [taken_low, taken_high] = m.halves(m.mul(y, q));
    let [low, borrow] = m.carrying(G_USUBO, &[x_low, taken_low]);
    let [high, _] = m.carrying(G_USUBE, &[x_high, taken_high, borrow]);
    let first = Rest { low, high, borrow, unborrowed: m.sub(x_high, taken_high), whole: m.join(S64, &[low, high]) };

    let [y_low, y_high] = m.halves(y);
    let holds_y = |rest: Rest| {
        let (by_high, by_low) =
            (m.sext(S32, m.icmp("uge", rest.high, y_high)), m.sext(S32, m.icmp("uge", rest.low, y_low)));
        m.select(m.icmp("eq", rest.high, y_high), by_low, by_high)
    };
    let less_y = |rest: Rest| {
        let [low, borrow] = m.carrying(G_USUBO, &[rest.low, y_low]);
        let [unborrowed, _] = m.carrying(G_USUBE, &[rest.unborrowed, y_high, rest.borrow]);
        let [high, _] = m.carrying(G_USUBE, &[unborrowed, zero, borrow]);
        Rest { low, high, borrow, unborrowed, whole: m.join(S64, &[low, high]) }
    };
    let (once, second, one) = (holds_y(first), less_y(first), m.int(S64, 1));
    let next_q = m.add(q, one);
    let (twice, last_q, third) = (holds_y(second), m.add(next_q, one), less_y(second));

    for (result, choices) in [(quotient, [q, next_q, last_q]), (remainder, [first.whole, second.whole, third.whole])] {
        if let Some(result) = result {
            let corrected = m.select(m.icmp("ne", twice, zero), choices[2], choices[1]);
            m.to(result).select(m.icmp("ne", once, zero), corrected, choices[0]);
        }
    }
}
