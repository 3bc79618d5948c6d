//! Floats of each kind, with exact IEEE arithmetic that rounds to nearest.

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

pub use rustc_apfloat::Round;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float as _, FloatConvert, Status};

use crate::{FloatKind, Int};

/// Equality is that of the bits. Arithmetic on `ppc_fp128` is not defined here, and is never folded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Float {
    pub kind: FloatKind,
    pub bits: u128,
}

/// Evaluates `$body` with `$format` naming the library's type for `$kind`.
macro_rules! in_format {
    ($kind:expr, $format:ident => $body:expr) => {
        match $kind {
            FloatKind::Half => {
                type $format = Half;
                $body
            }
            FloatKind::BFloat => {
                type $format = BFloat;
                $body
            }
            FloatKind::Float => {
                type $format = Single;
                $body
            }
            FloatKind::Double => {
                type $format = Double;
                $body
            }
            FloatKind::X86Fp80 => {
                type $format = X87DoubleExtended;
                $body
            }
            FloatKind::Fp128 | FloatKind::PpcFp128 => {
                type $format = Quad;
                $body
            }
        }
    };
}

impl Float {
    pub fn zero(kind: FloatKind) -> Float {
        Float { kind, bits: 0 }
    }

    pub fn infinity(kind: FloatKind) -> Float {
        Float { kind, bits: in_format!(kind, F => F::INFINITY.to_bits()) }
    }

    /// The quiet one without a payload.
    pub fn nan(kind: FloatKind) -> Float {
        Float { kind, bits: in_format!(kind, F => F::NAN.to_bits()) }
    }

    pub fn largest(kind: FloatKind) -> Float {
        Float { kind, bits: in_format!(kind, F => F::largest().to_bits()) }
    }

    pub fn smallest_normal(kind: FloatKind) -> Float {
        Float { kind, bits: in_format!(kind, F => F::smallest_normalized().to_bits()) }
    }

    pub fn from_f64(kind: FloatKind, value: f64) -> Float {
        Float { kind: FloatKind::Double, bits: value.to_bits().into() }.convert(kind)
    }

    pub fn from_int(kind: FloatKind, int: &Int, is_signed: bool) -> Float {
        if is_signed && int.is_negative() {
            return -Float::from_int(kind, &-int, false);
        }
        // Of the bits that no format can hold, it matters only whether one is set.
        let dropped = int.active_bits().saturating_sub(u128::BITS);
        let kept = int.lshr(dropped).to_u128().unwrap_or_default() | u128::from(int.trailing_zeros() < dropped);
        Float { kind, bits: in_format!(kind, F => F::from_u128(kept).value.to_bits()) }.scaled(dropped as i32)
    }

    /// Rounds towards zero. `None` if the result does not fit.
    pub fn to_int(self, bits: u32, is_signed: bool) -> Option<Int> {
        if !self.is_finite() {
            return None;
        }
        let scale = self.exponent().saturating_sub(120).max(0);
        let small = self.abs().scaled(-scale);
        let whole =
            in_format!(self.kind, F => F::from_bits(small.bits).to_u128_r(128, Round::TowardZero, &mut false).value);
        let room = bits.max(130 + scale as u32) + 1;
        let magnitude = Int::unsigned(room, whole).shl(scale as u32);
        let value = if self.is_negative() { -magnitude } else { magnitude };
        let needed = if is_signed { value.signed_bits() } else { value.active_bits() };
        (needed <= bits).then(|| value.trunc(bits))
    }

    pub fn to_f64(self) -> f64 {
        f64::from_bits(self.convert(FloatKind::Double).bits as u64)
    }

    /// Its bits as an integer of its width.
    pub fn to_bits(self) -> Int {
        Int::unsigned(self.kind.bits(), self.bits)
    }

    pub fn convert(self, kind: FloatKind) -> Float {
        self.convert_rounding(kind, Round::NearestTiesToEven).0
    }

    /// The converted value, and whether it is exact.
    pub fn convert_rounding(self, kind: FloatKind, round: Round) -> (Float, bool) {
        if kind == self.kind {
            return (self, true);
        }
        let mut loses = false;
        // The widest format holds every value of the others.
        let widest: Quad = in_format!(self.kind, F => F::from_bits(self.bits).convert(&mut loses).value);
        let bits = in_format!(kind, F => FloatConvert::<F>::convert_r(widest, round, &mut loses).value.to_bits());
        (Float { kind, bits }, !loses)
    }

    fn sign_bit(self) -> u128 {
        1 << (self.kind.bits() - 1)
    }

    pub fn is_negative(self) -> bool {
        self.bits & self.sign_bit() != 0
    }

    pub fn abs(self) -> Float {
        Float { bits: self.bits & !self.sign_bit(), ..self }
    }

    /// Of either sign.
    pub fn is_zero(self) -> bool {
        self.abs().bits == 0
    }

    pub fn is_nan(self) -> bool {
        in_format!(self.kind, F => F::from_bits(self.bits).is_nan())
    }

    pub fn is_signaling(self) -> bool {
        in_format!(self.kind, F => F::from_bits(self.bits).is_signaling())
    }

    pub fn is_infinite(self) -> bool {
        self.abs() == Float::infinity(self.kind)
    }

    pub fn is_finite(self) -> bool {
        !self.is_nan() && !self.is_infinite()
    }

    pub fn is_denormal(self) -> bool {
        in_format!(self.kind, F => F::from_bits(self.bits).is_denormal())
    }

    /// Whether it is exactly this number, with the same sign.
    pub fn is(self, value: f64) -> bool {
        self == Float::from_f64(self.kind, value)
    }

    /// `None` if either is a NaN.
    pub fn compare(self, other: Float) -> Option<Ordering> {
        in_format!(self.kind, F => F::from_bits(self.bits).partial_cmp(&F::from_bits(other.bits)))
    }

    /// The power of two just at or below a finite value that is not zero.
    pub fn exponent(self) -> i32 {
        in_format!(self.kind, F => F::from_bits(self.bits).ilogb())
    }

    /// Times two to the `power`.
    pub fn scaled(self, power: i32) -> Float {
        Float { bits: in_format!(self.kind, F => F::from_bits(self.bits).scalbn(power).to_bits()), ..self }
    }

    pub fn rounded(self, round: Round) -> Float {
        let bits = in_format!(self.kind, F => F::from_bits(self.bits).round_to_integral(round).value.to_bits());
        Float { bits, ..self }
    }

    /// The next value towards infinity.
    pub fn next_up(self) -> Float {
        Float { bits: in_format!(self.kind, F => F::from_bits(self.bits).next_up().value.to_bits()), ..self }
    }

    /// `self * factor + addend`, rounded once.
    pub fn mul_add(self, factor: Float, addend: Float) -> Float {
        let bits = in_format!(self.kind, F => {
            F::from_bits(self.bits).mul_add(F::from_bits(factor.bits), F::from_bits(addend.bits)).value.to_bits()
        });
        Float { bits, ..self }
    }

    /// `1 / self`, if that is exact and normal.
    pub fn exact_inverse(self) -> Option<Float> {
        let (status, bits) = in_format!(self.kind, F => {
            let quotient = F::from_u128(1).value / F::from_bits(self.bits);
            (quotient.status, quotient.value.to_bits())
        });
        let inverse = Float { bits, ..self };
        (status == Status::OK && self.is_finite() && !inverse.is_denormal()).then_some(inverse)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident;)*) => {$(
        impl $trait for Float {
            type Output = Float;
            fn $method(self, other: Float) -> Float {
                let bits = in_format!(self.kind, F => F::from_bits(self.bits).$method(F::from_bits(other.bits)).value.to_bits());
                Float { bits, ..self }
            }
        }
    )*};
}

operators! { Add add; Sub sub; Mul mul; Div div; Rem rem; }

impl Neg for Float {
    type Output = Float;
    fn neg(self) -> Float {
        Float { bits: self.bits ^ self.sign_bit(), ..self }
    }
}

const DOUBLE_MANTISSA: u32 = 52;

/// The text of IR writes narrow floats as doubles, and keeps even a signaling NaN as it is.
impl FloatKind {
    /// The bits of the significand, the hidden one included.
    pub fn precision(self) -> u32 {
        in_format!(self, F => F::PRECISION as u32)
    }

    /// The exponent of the largest value.
    pub fn max_exponent(self) -> i32 {
        in_format!(self, F => F::MAX_EXP)
    }

    /// The widths of the exponent and of the stored mantissa, for formats narrower than a double.
    fn narrow_format(self) -> Option<(u32, u32)> {
        match self {
            FloatKind::Half => Some((5, 10)),
            FloatKind::BFloat => Some((8, 7)),
            FloatKind::Float => Some((8, 23)),
            _ => None,
        }
    }

    /// The bits of the double that has the value, or the NaN payload, of these bits.
    pub fn to_double_bits(self, bits: u64) -> u64 {
        let Some((exponent_bits, mantissa_bits)) = self.narrow_format() else { return bits };
        let all_ones = (1u64 << exponent_bits) - 1;
        let (exponent, mantissa) = ((bits >> mantissa_bits) & all_ones, bits & ((1 << mantissa_bits) - 1));
        let rebias = 1023 - all_ones / 2;
        let magnitude = match exponent {
            0 => {
                (mantissa as f64 * f64::from_bits((rebias + 1 - u64::from(mantissa_bits)) << DOUBLE_MANTISSA)).to_bits()
            }
            _ => {
                let exponent = if exponent == all_ones { 0x7ff } else { exponent + rebias };
                exponent << DOUBLE_MANTISSA | mantissa << (DOUBLE_MANTISSA - mantissa_bits)
            }
        };
        (bits >> (exponent_bits + mantissa_bits)) << 63 | magnitude
    }

    /// The bits of this format for a double's, if nothing is lost.
    pub fn narrow_exactly(self, double: u64) -> Option<u64> {
        let Some((exponent_bits, mantissa_bits)) = self.narrow_format() else {
            return (self == FloatKind::Double).then_some(double);
        };
        let all_ones = (1u64 << exponent_bits) - 1;
        let rebias = 1023 - all_ones / 2;
        let (exponent, mantissa) = ((double >> DOUBLE_MANTISSA) & 0x7ff, double & ((1 << DOUBLE_MANTISSA) - 1));
        let dropped = DOUBLE_MANTISSA - mantissa_bits;
        let magnitude = if exponent > rebias {
            (exponent - rebias).min(all_ones) << mantissa_bits | mantissa >> dropped
        } else {
            (mantissa | 1 << DOUBLE_MANTISSA).checked_shr(dropped + (rebias + 1 - exponent) as u32).unwrap_or(0)
        };
        let bits = (double >> 63) << (exponent_bits + mantissa_bits) | magnitude;
        (self.to_double_bits(bits) == double).then_some(bits)
    }
}
