//! Integers of a fixed width. They have no sign: an operation that cares says how it reads them.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Sub};

use num_bigint::BigUint;

/// Arithmetic wraps around. Both operands must have the same width.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Int {
    bits: u32,
    digits: Digits,
}

/// The width alone chooses the variant. Bits above the width are clear.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Digits {
    Narrow(Word),
    Wide(Box<BigUint>),
}
use Digits::{Narrow, Wide};

/// The usual alignment would make an [`Int`] half as large again, and analyses do little but move them about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(Rust, packed(8))]
struct Word(u128);

const NARROW_BITS: u32 = 128;

/// Wasm calls a library to shift 128 bits, so the shifts here keep to 64 where they can.
#[inline]
fn narrow_ones(count: u32) -> u128 {
    let half = |count: u32| u128::from(!u64::MAX.unbounded_shl(count));
    half(count.saturating_sub(64)) << 64 | half(count)
}

fn wide_ones(count: u32) -> BigUint {
    (BigUint::from(1u8) << count) - 1u8
}

/// Making one.
impl Int {
    /// `value`, cut or sign-extended to `bits`.
    #[inline]
    pub fn new(bits: u32, value: impl Into<i128>) -> Int {
        let value = value.into();
        if bits > NARROW_BITS && value < 0 {
            return -Int::unsigned(bits, value.unsigned_abs());
        }
        Int::unsigned(bits, value as u128)
    }

    /// `value`, cut or zero-extended to `bits`.
    #[inline]
    pub fn unsigned(bits: u32, value: u128) -> Int {
        if bits > NARROW_BITS {
            return Int::widened(bits, value);
        }
        Int::narrow(bits, value & narrow_ones(bits))
    }

    /// `value` must fit.
    #[inline]
    fn narrow(bits: u32, value: u128) -> Int {
        Int { bits, digits: Narrow(Word(value)) }
    }

    #[cold]
    fn widened(bits: u32, value: u128) -> Int {
        Int { bits, digits: Wide(Box::new(value.into())) }
    }

    fn from_wide(bits: u32, mut value: BigUint) -> Int {
        if value.bits() > u64::from(bits) {
            value &= wide_ones(bits);
        }
        match u128::try_from(&value) {
            Ok(narrow) if bits <= NARROW_BITS => Int::narrow(bits, narrow),
            _ => Int { bits, digits: Wide(Box::new(value)) },
        }
    }

    /// The low `bits` bits of a number without a sign. `None` if it has no digit, or one outside the radix.
    pub fn parse(bits: u32, digits: &str, radix: u32) -> Option<Int> {
        if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
            return None;
        }
        match u128::from_str_radix(digits, radix) {
            Ok(narrow) => Some(Int::unsigned(bits, narrow)),
            Err(_) => Some(Int::from_wide(bits, BigUint::parse_bytes(digits.as_bytes(), radix)?)),
        }
    }

    #[inline]
    pub fn zero(bits: u32) -> Int {
        Int::unsigned(bits, 0)
    }

    pub fn one(bits: u32) -> Int {
        Int::unsigned(bits, 1)
    }

    #[inline]
    pub fn all_ones(bits: u32) -> Int {
        Int::low_ones(bits, bits)
    }

    /// Only bit `index` is set.
    pub fn one_bit(bits: u32, index: u32) -> Int {
        Int::one(bits).shl(index)
    }

    #[inline]
    pub fn low_ones(bits: u32, count: u32) -> Int {
        if bits > NARROW_BITS {
            return Int::from_wide(bits, wide_ones(count.min(bits)));
        }
        Int::narrow(bits, narrow_ones(count.min(bits)))
    }

    pub fn high_ones(bits: u32, count: u32) -> Int {
        !Int::low_ones(bits, bits.saturating_sub(count))
    }

    /// Only the sign bit is set.
    pub fn min_signed(bits: u32) -> Int {
        Int::high_ones(bits, 1)
    }

    pub fn max_signed(bits: u32) -> Int {
        !Int::min_signed(bits)
    }
}

/// Reading one.
impl Int {
    #[inline]
    pub fn bits(&self) -> u32 {
        self.bits
    }

    fn to_wide(&self) -> BigUint {
        match &self.digits {
            &Narrow(Word(value)) => value.into(),
            Wide(value) => BigUint::clone(value),
        }
    }

    pub fn to_u128(&self) -> Option<u128> {
        match &self.digits {
            &Narrow(Word(value)) => Some(value),
            Wide(value) => (&**value).try_into().ok(),
        }
    }

    pub fn to_i128(&self) -> Option<i128> {
        match self.digits {
            Narrow(Word(value)) => Some(sign_extend(value as i128, self.bits)),
            Wide(_) if self.signed_bits() <= NARROW_BITS => self.trunc(NARROW_BITS).to_i128(),
            Wide(_) => None,
        }
    }

    pub fn to_u64(&self) -> Option<u64> {
        self.to_u128()?.try_into().ok()
    }

    pub fn to_i64(&self) -> Option<i64> {
        self.to_i128()?.try_into().ok()
    }

    /// The value without a sign, or `most` if that is less.
    pub fn limited(&self, most: u32) -> u32 {
        self.to_u128().map_or(most, |value| value.min(most.into()) as u32)
    }

    #[inline]
    pub fn bit(&self, index: u32) -> bool {
        match &self.digits {
            Narrow(word) if index < 64 => word.0 as u64 >> index & 1 != 0,
            &Narrow(Word(value)) => value.unbounded_shr(index) & 1 != 0,
            Wide(value) => value.bit(index.into()),
        }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        if let Narrow(Word(value)) = self.digits { value == 0 } else { self.active_bits() == 0 }
    }

    pub fn is_one(&self) -> bool {
        self.to_u128() == Some(1)
    }

    pub fn is_all_ones(&self) -> bool {
        if let Narrow(Word(value)) = self.digits {
            value == narrow_ones(self.bits)
        } else {
            self.count_ones() == self.bits
        }
    }

    pub fn is_negative(&self) -> bool {
        self.bit(self.bits.saturating_sub(1))
    }

    /// Above zero, read with a sign.
    pub fn is_positive(&self) -> bool {
        !self.is_negative() && !self.is_zero()
    }

    pub fn is_min_signed(&self) -> bool {
        self.is_negative() && self.is_power_of_two()
    }

    pub fn is_max_signed(&self) -> bool {
        (!self).is_min_signed()
    }

    pub fn is_power_of_two(&self) -> bool {
        self.count_ones() == 1
    }

    /// One or more ones, with only zeros above them.
    pub fn is_mask(&self) -> bool {
        !self.is_zero() && self.count_ones() == self.active_bits()
    }

    /// One unbroken run of ones, anywhere.
    pub fn is_shifted_mask(&self) -> bool {
        self.lshr(self.trailing_zeros()).is_mask()
    }

    pub fn is_subset_of(&self, other: &Int) -> bool {
        match (&self.digits, &other.digits) {
            (&Narrow(Word(a)), &Narrow(Word(b))) => a & !b == 0,
            _ => self & other == *self,
        }
    }

    pub fn intersects(&self, other: &Int) -> bool {
        !(self & other).is_zero()
    }

    pub fn count_ones(&self) -> u32 {
        match &self.digits {
            &Narrow(Word(value)) => value.count_ones(),
            Wide(value) => value.count_ones() as u32,
        }
    }

    /// The least width that holds it without a sign.
    pub fn active_bits(&self) -> u32 {
        match &self.digits {
            &Narrow(Word(value)) => NARROW_BITS - value.leading_zeros(),
            Wide(value) => value.bits() as u32,
        }
    }

    /// The least width that holds it with a sign.
    pub fn signed_bits(&self) -> u32 {
        self.bits - self.sign_bits() + 1
    }

    /// How many of the top bits equal the sign bit, that one included.
    pub fn sign_bits(&self) -> u32 {
        if self.is_negative() { self.leading_ones() } else { self.leading_zeros() }
    }

    pub fn leading_zeros(&self) -> u32 {
        self.bits - self.active_bits()
    }

    pub fn leading_ones(&self) -> u32 {
        (!self).leading_zeros()
    }

    pub fn trailing_zeros(&self) -> u32 {
        match &self.digits {
            &Narrow(Word(value)) => value.trailing_zeros().min(self.bits),
            Wide(value) => value.trailing_zeros().map_or(self.bits, |count| count as u32),
        }
    }

    pub fn trailing_ones(&self) -> u32 {
        (!self).trailing_zeros()
    }

    /// The exponent of a power of two.
    pub fn exact_log2(&self) -> Option<u32> {
        self.is_power_of_two().then(|| self.trailing_zeros())
    }
}

/// Comparisons, with `u` for no sign and `s` for a sign.
impl Int {
    pub fn ucmp(&self, other: &Int) -> Ordering {
        self.digits.cmp(&other.digits)
    }

    pub fn scmp(&self, other: &Int) -> Ordering {
        other.is_negative().cmp(&self.is_negative()).then_with(|| self.ucmp(other))
    }
}

macro_rules! comparisons {
    ($($order:ident: $lt:ident $le:ident $gt:ident $ge:ident $min:ident $max:ident;)*) => {$(
        impl Int {
            pub fn $lt(&self, other: &Int) -> bool { self.$order(other).is_lt() }
            pub fn $le(&self, other: &Int) -> bool { self.$order(other).is_le() }
            pub fn $gt(&self, other: &Int) -> bool { self.$order(other).is_gt() }
            pub fn $ge(&self, other: &Int) -> bool { self.$order(other).is_ge() }
            pub fn $min(&self, other: &Int) -> Int { if self.$lt(other) { self } else { other }.clone() }
            pub fn $max(&self, other: &Int) -> Int { if self.$gt(other) { self } else { other }.clone() }
        }
    )*};
}

comparisons! {
    ucmp: ult ule ugt uge umin umax;
    scmp: slt sle sgt sge smin smax;
}

/// Widths, shifts and division.
impl Int {
    /// Cuts or zero-extends.
    pub fn zext(&self, bits: u32) -> Int {
        match &self.digits {
            &Narrow(Word(value)) => Int::unsigned(bits, value),
            Wide(_) => self.change_wide(bits, 0, |value, _| value.clone()),
        }
    }

    /// Cuts or sign-extends.
    pub fn sext(&self, bits: u32) -> Int {
        if self.is_negative() { !(!self).zext(bits) } else { self.zext(bits) }
    }

    pub fn trunc(&self, bits: u32) -> Int {
        self.zext(bits)
    }

    /// `count` bits from bit `first` on.
    pub fn extract(&self, first: u32, count: u32) -> Int {
        self.lshr(first).trunc(count)
    }

    /// Like the other shifts, this takes any amount.
    pub fn shl(&self, amount: u32) -> Int {
        match &self.digits {
            Narrow(word) if self.bits <= 64 => Int::unsigned(self.bits, (word.0 as u64).unbounded_shl(amount).into()),
            &Narrow(Word(value)) => Int::unsigned(self.bits, value.unbounded_shl(amount)),
            Wide(_) => self.change_wide(self.bits, amount.min(self.bits), |value, amount| value << amount),
        }
    }

    pub fn lshr(&self, amount: u32) -> Int {
        match &self.digits {
            Narrow(word) if self.bits <= 64 => Int::narrow(self.bits, (word.0 as u64).unbounded_shr(amount).into()),
            &Narrow(Word(value)) => Int::narrow(self.bits, value.unbounded_shr(amount)),
            Wide(_) => self.change_wide(self.bits, amount, |value, amount| value >> amount),
        }
    }

    pub fn ashr(&self, amount: u32) -> Int {
        if self.is_negative() { !(!self).lshr(amount) } else { self.lshr(amount) }
    }

    pub fn rotate_left(&self, amount: u32) -> Int {
        let amount = amount % self.bits;
        self.shl(amount) | self.lshr(self.bits - amount)
    }

    /// Reverses the order of its groups of `size` bits: 1 for bits, 8 for bytes.
    pub fn reversed(&self, size: u32) -> Int {
        let groups = (0..self.bits / size).map(|group| self.extract(group * size, size).zext(self.bits));
        groups.fold(Int::zero(self.bits), |done, group| done.shl(size) | group)
    }

    pub fn abs(&self) -> Int {
        if self.is_negative() { -self } else { self.clone() }
    }

    /// Like the other divisions, this needs a divisor that is not zero.
    pub fn udiv(&self, divisor: &Int) -> Int {
        self.combine(divisor, |a, b| a / b, |a, b| a / b)
    }

    pub fn urem(&self, divisor: &Int) -> Int {
        self.combine(divisor, |a, b| a % b, |a, b| a % b)
    }

    pub fn sdiv(&self, divisor: &Int) -> Int {
        let quotient = self.abs().udiv(&divisor.abs());
        if self.is_negative() == divisor.is_negative() { quotient } else { -quotient }
    }

    pub fn srem(&self, divisor: &Int) -> Int {
        let remainder = self.abs().urem(&divisor.abs());
        if self.is_negative() { -remainder } else { remainder }
    }

    /// The result of `operation` (`+`, `-` or `*`) on the two read without a sign, unless it wraps.
    pub fn checked_unsigned(&self, other: &Int, operation: impl FnOnce(Int, Int) -> Int) -> Option<Int> {
        let exact = operation(self.zext(2 * self.bits), other.zext(2 * self.bits));
        (exact.active_bits() <= self.bits).then(|| exact.trunc(self.bits))
    }

    /// The same for the two read with a sign.
    pub fn checked_signed(&self, other: &Int, operation: impl FnOnce(Int, Int) -> Int) -> Option<Int> {
        let exact = operation(self.sext(2 * self.bits), other.sext(2 * self.bits));
        (exact.signed_bits() <= self.bits).then(|| exact.trunc(self.bits))
    }

    #[inline]
    fn combine(&self, other: &Int, narrow: impl Fn(u128, u128) -> u128, wide: fn(BigUint, BigUint) -> BigUint) -> Int {
        debug_assert_eq!(self.bits, other.bits, "the operands differ in width");
        match (&self.digits, &other.digits) {
            (&Narrow(Word(a)), &Narrow(Word(b))) => Int::narrow(self.bits, narrow(a, b) & narrow_ones(self.bits)),
            _ => self.combine_wide(other, wide),
        }
    }

    #[cold]
    fn combine_wide(&self, other: &Int, wide: fn(BigUint, BigUint) -> BigUint) -> Int {
        Int::from_wide(self.bits, wide(self.to_wide(), other.to_wide()))
    }

    #[cold]
    fn change_wide(&self, bits: u32, amount: u32, change: fn(&BigUint, u32) -> BigUint) -> Int {
        match &self.digits {
            Narrow(_) => Int::from_wide(bits, change(&self.to_wide(), amount)),
            Wide(value) => Int::from_wide(bits, change(value, amount)),
        }
    }
}

/// Each operator, for values and references, and with a small number on the right.
macro_rules! operators {
    ($($trait:ident $method:ident |$a:ident, $b:ident| $body:expr;)*) => {$(
        impl $trait<&Int> for &Int {
            type Output = Int;
            fn $method(self, $b: &Int) -> Int { let $a = self; $body }
        }
        impl $trait<Int> for &Int {
            type Output = Int;
            #[inline]
            fn $method(self, other: Int) -> Int { self.$method(&other) }
        }
        impl $trait<&Int> for Int {
            type Output = Int;
            #[inline]
            fn $method(self, other: &Int) -> Int { (&self).$method(other) }
        }
        impl $trait<Int> for Int {
            type Output = Int;
            #[inline]
            fn $method(self, other: Int) -> Int { (&self).$method(&other) }
        }
        impl $trait<i64> for &Int {
            type Output = Int;
            fn $method(self, other: i64) -> Int { self.$method(&Int::new(self.bits, other)) }
        }
        impl $trait<i64> for Int {
            type Output = Int;
            fn $method(self, other: i64) -> Int { (&self).$method(other) }
        }
    )*};
}

operators! {
    Add add |a, b| a.combine(b, u128::wrapping_add, BigUint::add);
    Sub sub |a, b| match b.digits { Narrow(_) => a.combine(b, u128::wrapping_sub, BigUint::sub), Wide(_) => a.add(b.neg()) };
    Mul mul |a, b| a.combine(b, u128::wrapping_mul, BigUint::mul);
    BitAnd bitand |a, b| a.combine(b, u128::bitand, BigUint::bitand);
    BitOr bitor |a, b| a.combine(b, u128::bitor, BigUint::bitor);
    BitXor bitxor |a, b| a.combine(b, u128::bitxor, BigUint::bitxor);
}

impl Not for &Int {
    type Output = Int;
    fn not(self) -> Int {
        match &self.digits {
            &Narrow(Word(value)) => Int::narrow(self.bits, value ^ narrow_ones(self.bits)),
            Wide(_) => self.change_wide(self.bits, self.bits, |value, bits| wide_ones(bits) - value),
        }
    }
}

impl Not for Int {
    type Output = Int;
    fn not(self) -> Int {
        !&self
    }
}

impl Neg for &Int {
    type Output = Int;
    fn neg(self) -> Int {
        !self + Int::one(self.bits)
    }
}

impl Neg for Int {
    type Output = Int;
    fn neg(self) -> Int {
        -&self
    }
}

/// In decimal, with a sign.
impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_i128() {
            Some(narrow) => narrow.fmt(f),
            None => write!(f, "{}{}", if self.is_negative() { "-" } else { "" }, self.abs().to_wide()),
        }
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {self}", self.bits)
    }
}

/// The low `bits` bits of `value`, sign-extended.
pub fn sign_extend(value: i128, bits: u32) -> i128 {
    let unused = 128u32.saturating_sub(bits.max(1));
    (value << unused) >> unused
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_and_narrow_integers_agree_with_the_machine() {
        let samples = [0, 1, -1, 7, -300, i32::MAX.into(), i32::MIN.into()];
        for bits in [64, 128, 129, 300] {
            for (a, b) in samples.into_iter().flat_map(|a| samples.map(|b: i64| (a, b))) {
                let (x, y) = (Int::new(bits, a), Int::new(bits, b));
                let results = [&x + &y, &x - &y, &x * &y, &x ^ &y, x.ashr(3), x.trunc(8).sext(bits)];
                let expected = [a + b, a - b, a * b, a ^ b, a >> 3, (a as i8).into()];
                assert_eq!(results.map(|result| result.to_i64()), expected.map(Some), "i{bits} {a}, {b}");
                assert_eq!(x.scmp(&y), a.cmp(&b));
                assert_eq!(x.ucmp(&y), (a as u64).cmp(&(b as u64)));
                if b != 0 {
                    assert_eq!((x.sdiv(&y).to_i64(), x.srem(&y).to_i64()), (Some(a / b), Some(a % b)));
                }
            }
        }
    }

    #[test]
    fn masks_and_shifts_agree_on_both_sides_of_each_word() {
        for bits in [1, 63, 64, 65, 127, 128, 129] {
            for count in [0, 1, 63, 64, 65, 128, 200] {
                let (low, high, kept) = (Int::low_ones(bits, count), Int::high_ones(bits, count), count.min(bits));
                assert_eq!((low.count_ones(), low.trailing_ones()), (kept, kept), "i{bits} {count}");
                assert_eq!((high.count_ones(), high.leading_ones()), (kept, kept), "i{bits} {count}");
                assert_eq!((low.shl(bits - kept), high.lshr(bits - kept)), (high.clone(), low.clone()));
                assert_eq!((low.is_all_ones(), low.bit(64)), (kept == bits, kept > 64));
            }
        }
    }

    #[test]
    fn a_wide_integer_reads_back() {
        let least = Int::min_signed(200);
        assert_eq!(least.to_string(), "-803469022129495137770981046170581301261101496891396417650688");
        assert_eq!(Int::parse(200, &least.to_string()[1..], 10), Some(least));
    }
}
