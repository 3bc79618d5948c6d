//! What the operations do to plain numbers.

use std::cmp::Ordering;

use ir::{FloatKind, Round};
use ir_analysis::values::saturating;

use crate::prelude::*;

/// `None` for a division by zero, and for what is no operation on two integers.
pub(crate) fn fold_ints(op: Op, a: &Int, b: &Int) -> Option<Int> {
    let bits = a.bits();
    let is_signed = matches!(op, Op::Mulhs | Op::Avgfloors | Op::Avgceils);
    let wide = |number: &Int| if is_signed { number.sext(2 * bits) } else { number.zext(2 * bits) };
    Some(match op {
        Op::Shl => a.shl(b.limited(bits)),
        Op::Srl => a.lshr(b.limited(bits)),
        Op::Sra => a.ashr(b.limited(bits)),
        Op::Rotl => a.rotate_left(modulo(b, bits)),
        Op::Rotr => a.rotate_left(bits - modulo(b, bits)),
        Op::Sshlsat | Op::Ushlsat => saturating(ir::Op::Shl, a, &Int::new(bits, b.limited(bits)), op == Op::Sshlsat),
        _ if b.bits() != bits => return None,
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Smin => a.smin(b),
        Op::Smax => a.smax(b),
        Op::Umin => a.umin(b),
        Op::Umax => a.umax(b),
        Op::Saddsat | Op::Uaddsat => saturating(ir::Op::Add, a, b, op == Op::Saddsat),
        Op::Ssubsat | Op::Usubsat => saturating(ir::Op::Sub, a, b, op == Op::Ssubsat),
        Op::Avgfloors | Op::Avgflooru => (wide(a) + wide(b)).extract(1, bits),
        Op::Avgceils | Op::Avgceilu => (wide(a) + wide(b) + 1).extract(1, bits),
        Op::Abds => a.smax(b) - a.smin(b),
        Op::Abdu => a.umax(b) - a.umin(b),
        Op::Mulhs | Op::Mulhu => (wide(a) * wide(b)).extract(bits, bits),
        Op::Clmul => carryless_product(a, b).trunc(bits),
        Op::Clmulr => carryless_product(a, b).extract(bits - 1, bits),
        Op::Clmulh => carryless_product(a, b).extract(bits, bits),
        _ if b.is_zero() => return None,
        Op::Udiv => a.udiv(b),
        Op::Urem => a.urem(b),
        Op::Sdiv => a.sdiv(b),
        Op::Srem => a.srem(b),
        _ => return None,
    })
}

/// An amount to rotate by, below `bits`.
pub(crate) fn modulo(amount: &Int, bits: u32) -> u32 {
    let room = amount.bits().max(32);
    amount.zext(room).urem(&Int::new(room, bits)).limited(bits)
}

fn carryless_product(a: &Int, b: &Int) -> Int {
    let wide = a.zext(2 * a.bits());
    (0..b.bits()).filter(|&bit| b.bit(bit)).fold(Int::zero(wide.bits()), |sum, bit| sum ^ wide.shl(bit))
}

pub(super) fn funnel_shift(op: Op, high: &Int, low: &Int, amount: &Int) -> Int {
    let bits = high.bits();
    let amount = modulo(amount, bits);
    let left = if op == Op::Fshl { amount } else { bits - amount };
    high.shl(left) | low.lshr(bits - left)
}

/// An operation from one integer to another of `bits` bits.
pub(super) fn map_int(op: Op, a: &Int, bits: u32) -> Option<Int> {
    Some(match op {
        Op::SignExtend => a.sext(bits),
        Op::Truncate | Op::ZeroExtend | Op::AnyExtend => a.zext(bits),
        Op::Abs => a.abs(),
        Op::Bitreverse => a.reversed(1),
        Op::Bswap => a.reversed(8),
        Op::Ctpop => Int::new(bits, a.count_ones()),
        Op::Ctlz | Op::CtlzZeroUndef => Int::new(bits, a.leading_zeros()),
        Op::Cttz | Op::CttzZeroUndef => Int::new(bits, a.trailing_zeros()),
        _ => return None,
    })
}

pub(super) fn int_to_float(op: Op, a: &Int, kind: FloatKind) -> Option<Float> {
    let read_as = |kind: FloatKind| Some(Float { kind, bits: a.zext(kind.bits()).to_u128()? });
    match op {
        Op::SintToFp | Op::UintToFp => Some(Float::from_int(kind, a, op == Op::SintToFp)),
        Op::Fp16ToFp => Some(read_as(FloatKind::Half)?.convert(kind)),
        Op::Bf16ToFp => Some(read_as(FloatKind::BFloat)?.convert(kind)),
        // llc folds only the other direction for `bf16`.
        Op::Bitcast if kind != FloatKind::BFloat && kind.bits().is_power_of_two() => read_as(kind),
        _ => None,
    }
}

pub(super) fn float_to_int(op: Op, a: Float, bits: u32) -> Option<Int> {
    match op {
        Op::FpToSint | Op::FpToUint => a.to_int(bits, op == Op::FpToSint),
        Op::FpToFp16 => Some(a.convert(FloatKind::Half).to_bits().zext(bits)),
        Op::FpToBf16 => Some(a.convert(FloatKind::BFloat).to_bits().zext(bits)),
        Op::Bitcast if bits <= 64 => Some(a.to_bits()),
        _ => None,
    }
}

pub(super) fn map_float(op: Op, a: Float, kind: FloatKind) -> Option<Float> {
    Some(match op {
        Op::Fneg => -a,
        Op::Fabs => a.abs(),
        Op::FpExtend => a.convert(kind),
        _ if a.is_signaling() => return None,
        Op::Fceil => a.rounded(Round::TowardPositive),
        Op::Ftrunc => a.rounded(Round::TowardZero),
        Op::Ffloor => a.rounded(Round::TowardNegative),
        _ => return None,
    })
}

pub(super) fn fold_floats(op: Op, a: Float, b: Float) -> Option<Float> {
    Some(match op {
        Op::Fadd => a + b,
        Op::Fsub => a - b,
        Op::Fmul => a * b,
        Op::Fdiv => a / b,
        Op::Frem => a % b,
        Op::Fcopysign if a.is_negative() == b.is_negative() => a,
        Op::Fcopysign => -a,
        Op::Fminnum | Op::Fmaxnum if a.is_signaling() || b.is_signaling() => return None,
        Op::Fminimum | Op::Fmaximum if a.is_nan() => quieted(a),
        Op::Fminimum | Op::Fmaximum if b.is_nan() => quieted(b),
        Op::Fminnum | Op::Fminimum | Op::Fminimumnum => extremum(a, b, Ordering::Less),
        Op::Fmaxnum | Op::Fmaximum | Op::Fmaximumnum => extremum(a, b, Ordering::Greater),
        _ => return None,
    })
}

/// A number wins over a NaN, and -0 is below +0.
fn extremum(a: Float, b: Float, wanted: Ordering) -> Float {
    match b.compare(a) {
        None if a.is_nan() => quieted(b),
        Some(order) if order.then(a.is_negative().cmp(&b.is_negative())) == wanted => b,
        _ => a,
    }
}

fn quieted(a: Float) -> Float {
    if a.is_signaling() { Float { bits: a.bits | Float::nan(a.kind).bits, ..a } } else { a }
}

pub(super) fn fraction_and_exponent(a: Float) -> (Float, i32) {
    if a.is_zero() || !a.is_finite() {
        return (quieted(a), 0);
    }
    let exponent = a.exponent() + 1;
    (a.scaled(-exponent), exponent)
}

pub(super) fn neutral_int(op: Op, bits: u32) -> Option<Int> {
    Some(match op {
        Op::Add | Op::Or | Op::Xor | Op::Umax => Int::zero(bits),
        Op::Mul => Int::one(bits),
        Op::And | Op::Umin => Int::all_ones(bits),
        Op::Smax => Int::min_signed(bits),
        Op::Smin => Int::max_signed(bits),
        _ => return None,
    })
}

pub(super) fn neutral_float(op: Op, kind: FloatKind, flags: Flags) -> Option<Float> {
    let most = if flags.contains(Flags::NO_INFS) { Float::largest(kind) } else { Float::infinity(kind) };
    let ignored = if flags.contains(Flags::NO_NANS) { most } else { Float::nan(kind) };
    Some(match op {
        Op::Fadd if flags.contains(Flags::NO_SIGNED_ZEROS) => Float::zero(kind),
        Op::Fadd => -Float::zero(kind),
        Op::Fmul => Float::from_f64(kind, 1.0),
        Op::Fminnum => ignored,
        Op::Fmaxnum => -ignored,
        Op::Fminimum => most,
        Op::Fmaximum => -most,
        _ => return None,
    })
}
