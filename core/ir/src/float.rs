//! Exact conversions between a double and the narrower float formats.

use super::FloatKind;

const DOUBLE_MANTISSA: u32 = 52;

impl FloatKind {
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
