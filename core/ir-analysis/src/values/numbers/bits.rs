//! Integers of which some bits are known.

use std::ops::Not;

use ir::{Int, Predicate};

use super::Range;

/// A bit in both masks is a conflict: no number fits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownBits {
    pub zero: Int,
    pub one: Int,
}

impl From<Int> for KnownBits {
    fn from(number: Int) -> KnownBits {
        KnownBits { zero: !&number, one: number }
    }
}

impl Not for &KnownBits {
    type Output = KnownBits;
    fn not(self) -> KnownBits {
        KnownBits { zero: self.one.clone(), one: self.zero.clone() }
    }
}

impl KnownBits {
    pub fn unknown(bits: u32) -> KnownBits {
        KnownBits { zero: Int::zero(bits), one: Int::zero(bits) }
    }

    /// What is known of one of no numbers, from which [`either`](Self::either) can start.
    pub fn impossible(bits: u32) -> KnownBits {
        KnownBits { zero: Int::all_ones(bits), one: Int::all_ones(bits) }
    }

    pub fn bits(&self) -> u32 {
        self.zero.bits()
    }

    pub fn is_unknown(&self) -> bool {
        self.zero.is_zero() && self.one.is_zero()
    }

    pub fn has_conflict(&self) -> bool {
        self.zero.intersects(&self.one)
    }

    pub fn constant(&self) -> Option<&Int> {
        (&self.zero ^ &self.one).is_all_ones().then_some(&self.one)
    }

    pub fn is_zero(&self) -> bool {
        self.zero.is_all_ones()
    }

    pub fn is_non_zero(&self) -> bool {
        !self.one.is_zero()
    }

    pub fn is_negative(&self) -> bool {
        self.one.is_negative()
    }

    pub fn is_non_negative(&self) -> bool {
        self.zero.is_negative()
    }

    pub fn is_positive(&self) -> bool {
        self.is_non_negative() && self.is_non_zero()
    }

    pub fn min(&self, is_signed: bool) -> Int {
        if is_signed && !self.is_non_negative() { &self.one | Int::min_signed(self.bits()) } else { self.one.clone() }
    }

    pub fn max(&self, is_signed: bool) -> Int {
        if is_signed && !self.is_negative() { !&self.zero & Int::max_signed(self.bits()) } else { !&self.zero }
    }

    /// Like the other counts without `max_`, this is the least that it can be.
    pub fn leading_zeros(&self) -> u32 {
        self.zero.leading_ones()
    }

    pub fn leading_ones(&self) -> u32 {
        self.one.leading_ones()
    }

    pub fn trailing_zeros(&self) -> u32 {
        self.zero.trailing_ones()
    }

    pub fn sign_bits(&self) -> u32 {
        self.leading_zeros().max(self.leading_ones()).max(1)
    }

    pub fn max_leading_zeros(&self) -> u32 {
        self.one.leading_zeros()
    }

    pub fn max_trailing_zeros(&self) -> u32 {
        self.one.trailing_zeros()
    }

    /// A width that is sure to hold it without a sign.
    pub fn max_active_bits(&self) -> u32 {
        self.bits() - self.leading_zeros()
    }

    pub fn max_ones(&self) -> u32 {
        self.bits() - self.zero.count_ones()
    }

    /// What is known of a number that one of the two describes.
    pub fn either(&self, other: &KnownBits) -> KnownBits {
        KnownBits { zero: &self.zero & &other.zero, one: &self.one & &other.one }
    }

    /// What is known of a number that both describe.
    pub fn both(&self, other: &KnownBits) -> KnownBits {
        KnownBits { zero: &self.zero | &other.zero, one: &self.one | &other.one }
    }

    /// Also knows that the bits of `mask` have this value.
    pub fn with(self, mask: Int, value: bool) -> KnownBits {
        if value { KnownBits { one: self.one | mask, ..self } } else { KnownBits { zero: self.zero | mask, ..self } }
    }

    pub fn with_leading(self, count: u32, value: bool) -> KnownBits {
        let mask = Int::high_ones(self.bits(), count);
        self.with(mask, value)
    }

    pub fn with_trailing_zeros(self, count: u32) -> KnownBits {
        let mask = Int::low_ones(self.bits(), count);
        self.with(mask, false)
    }

    pub fn with_sign(self, is_negative: bool) -> KnownBits {
        self.with_leading(1, is_negative)
    }

    /// A conflict proves nothing.
    pub fn unless_conflicting(self) -> KnownBits {
        if self.has_conflict() { KnownBits::unknown(self.bits()) } else { self }
    }

    /// Moves the bits of both masks alike. Those that come in clear are unknown.
    pub fn map(&self, f: impl Fn(&Int) -> Int) -> KnownBits {
        KnownBits { zero: f(&self.zero), one: f(&self.one) }
    }

    /// Cuts, or extends with unknown bits.
    pub fn resize(&self, bits: u32) -> KnownBits {
        self.map(|mask| mask.zext(bits))
    }

    pub fn zext(&self, bits: u32) -> KnownBits {
        self.resize(bits).with_leading(bits.saturating_sub(self.bits()), false)
    }

    pub fn sext(&self, bits: u32) -> KnownBits {
        self.map(|mask| mask.sext(bits))
    }

    pub fn extract(&self, first: u32, count: u32) -> KnownBits {
        self.map(|mask| mask.extract(first, count))
    }

    /// With `part` in place of the bits from `first` on.
    pub fn inserted(&self, part: &KnownBits, first: u32) -> KnownBits {
        let kept = !Int::low_ones(self.bits(), part.bits()).shl(first);
        let insert = |mask: &Int, part: &Int| mask & &kept | part.zext(self.bits()).shl(first);
        KnownBits { zero: insert(&self.zero, &part.zero), one: insert(&self.one, &part.one) }
    }

    /// The outcome of a comparison, if it is always the same.
    pub fn compare(&self, predicate: Predicate, other: &KnownBits) -> Option<bool> {
        if predicate.is_equality() && self.both(other).has_conflict() {
            return Some(predicate == Predicate::Ne);
        }
        let [a, b] = [self, other].map(|known| Range::from_known_bits(known, predicate.is_signed()));
        a.compare(predicate, &b)
    }
}
