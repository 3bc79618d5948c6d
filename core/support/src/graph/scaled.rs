//! Non-negative floating-point numbers with 64 significant bits and halves rounded up, in which llc counts frequencies.

use std::ops::{Div, Mul};

/// `digits` times two to the `exponent`. The top bit of `digits` is set, except in zero, so the derived order is right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Scaled {
    exponent: i64,
    digits: u64,
}

impl Scaled {
    pub(super) const ZERO: Scaled = Scaled { exponent: i64::MIN, digits: 0 };

    pub(super) fn new(digits: u128, exponent: i64) -> Scaled {
        if digits == 0 {
            return Scaled::ZERO;
        }
        let shift = digits.leading_zeros();
        let (exponent, top) = (exponent + 64 - i64::from(shift), digits << shift);
        match ((top >> 64) as u64).checked_add((top >> 63) as u64 & 1) {
            Some(digits) => Scaled { exponent, digits },
            None => Scaled { exponent: exponent + 1, digits: 1 << 63 },
        }
    }

    pub(super) fn power_of_two(exponent: i64) -> Scaled {
        Scaled::new(1, exponent)
    }

    /// Rounds down, and saturates.
    pub(super) fn to_integer(self) -> u64 {
        match self.exponent {
            1.. => u64::MAX,
            -63..=0 => self.digits >> -self.exponent,
            _ => 0,
        }
    }
}

impl Mul for Scaled {
    type Output = Scaled;
    fn mul(self, other: Scaled) -> Scaled {
        Scaled::new(u128::from(self.digits) * u128::from(other.digits), self.exponent.saturating_add(other.exponent))
    }
}

impl Div for Scaled {
    type Output = Scaled;
    /// Division by zero gives zero.
    fn div(self, other: Scaled) -> Scaled {
        if self.digits == 0 || other.digits == 0 {
            return Scaled::ZERO;
        }
        let (wide, divisor) = (u128::from(self.digits) << 64, u128::from(other.digits));
        // The quotient has 64 or 65 bits, and rounding needs one below the 64 that stay.
        let quotient = (wide / divisor) << 1 | u128::from(wide % divisor * 2 >= divisor);
        Scaled::new(quotient, self.exponent - other.exponent - 65)
    }
}

#[cfg(test)]
mod tests {
    use super::Scaled;

    #[test]
    fn a_third_rounds_its_last_bit_up() {
        let third = Scaled::new(1, 0) / Scaled::new(3, 0);
        assert_eq!(third, Scaled { exponent: -65, digits: 0xaaaa_aaaa_aaaa_aaab });
        assert_eq!((third * Scaled::new(3000, 0)).to_integer(), 1000);
    }
}
