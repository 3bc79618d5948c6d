//! Branch probabilities: fractions of 2^31, rounded as llc rounds them.

use std::ops::{Add, Div, Mul, Sub};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Probability(pub u32);

const WHOLE: u64 = 1 << 31;

impl Probability {
    pub const ZERO: Probability = Probability(0);
    pub const ONE: Probability = Probability(WHOLE as u32);
    /// Stands for an equal share of what the known probabilities leave over.
    pub const UNKNOWN: Probability = Probability(u32::MAX);

    pub fn new(numerator: u64, denominator: u64) -> Probability {
        let excess = 32_u32.saturating_sub(denominator.leading_zeros());
        let (numerator, denominator) = (numerator >> excess, (denominator >> excess).max(1));
        Probability((numerator.wrapping_mul(WHOLE).wrapping_add(denominator / 2) / denominator) as u32)
    }

    pub fn is_unknown(self) -> bool {
        self == Probability::UNKNOWN
    }

    pub fn complement(self) -> Probability {
        Probability((WHOLE as u32).wrapping_sub(self.0))
    }

    /// `value` times this probability, rounded down.
    pub fn scale(self, value: u64) -> u64 {
        u64::try_from(u128::from(value) * u128::from(self.0) / u128::from(WHOLE)).unwrap_or(u64::MAX)
    }

    /// `value` divided by this probability, rounded down and saturating.
    pub fn scale_by_inverse(self, value: u64) -> u64 {
        let exact = (u128::from(value) * u128::from(WHOLE)).checked_div(u128::from(self.0));
        if value == 0 { 0 } else { exact.and_then(|exact| u64::try_from(exact).ok()).unwrap_or(u64::MAX) }
    }

    /// Makes the probabilities add up to one, first sharing out among the unknown ones what is left.
    pub fn normalize(all: &mut [Probability]) {
        let known: u64 = all.iter().filter(|it| !it.is_unknown()).map(|it| u64::from(it.0)).sum();
        let unknown = all.iter().filter(|it| it.is_unknown()).count() as u64;
        if let Some(share) = WHOLE.saturating_sub(known).checked_div(unknown) {
            all.iter_mut().filter(|it| it.is_unknown()).for_each(|it| it.0 = share as u32);
            if known <= WHOLE {
                return;
            }
        }
        let even = Probability::new(1, all.len() as u64);
        for it in all {
            *it = (u64::from(it.0) * WHOLE + known / 2).checked_div(known).map_or(even, |raw| Probability(raw as u32));
        }
    }
}

impl Add for Probability {
    type Output = Probability;
    fn add(self, other: Probability) -> Probability {
        Probability((u64::from(self.0) + u64::from(other.0)).min(WHOLE) as u32)
    }
}

impl Sub for Probability {
    type Output = Probability;
    fn sub(self, other: Probability) -> Probability {
        Probability(self.0.saturating_sub(other.0))
    }
}

impl Mul for Probability {
    type Output = Probability;
    fn mul(self, other: Probability) -> Probability {
        Probability(((u64::from(self.0) * u64::from(other.0) + WHOLE / 2) / WHOLE) as u32)
    }
}

impl Div<u32> for Probability {
    type Output = Probability;
    fn div(self, parts: u32) -> Probability {
        Probability(self.0 / parts.max(1))
    }
}
