//! The constants of the expansions of logarithms, powers and division.

use std::f64::consts::{LN_2, LN_10, LOG2_E};

/// The `float` with these bits.
pub const fn single(bits: u32) -> f64 {
    f32::from_bits(bits) as f64
}

pub const fn two_to(power: i64) -> f64 {
    f64::from_bits(((1023 + power) as u64) << 52)
}

/// The bits of a `float` that can be multiplied by as many others without rounding.
pub const HIGH_PART: u32 = 0xffff_f000;
/// An estimate of a reciprocal is scaled by this, and so is never too large.
pub const ALMOST_TWO_TO_64: f64 = single(0x5f7f_fffc);

pub struct Base {
    /// Its logarithm to base 2.
    pub log: f64,
    /// That as a `float` and what it lacks.
    pub parts: [f64; 2],
    /// Likewise, with a head of 12 bits.
    pub short_parts: [f64; 2],
    /// The exponents below which the power is zero, and above which it is infinite.
    pub range: [f64; 2],
    /// Below this exponent the power is denormal.
    pub least_normal: f64,
    /// What is then added to the exponent, and the factor that undoes it.
    pub shift: (f64, f64),
}

pub const E: Base = Base {
    log: LOG2_E,
    parts: [LOG2_E, single(0x32a5_705f)],
    short_parts: [single(0x3fb8_a000), single(0x39a3_b295)],
    range: [single(0xc2ce_8ed0), single(0x42b1_7218)],
    least_normal: single(0xc2ae_ac50),
    shift: (64.0, single(0x114b_4ea4)),
};

pub const TEN: Base = Base {
    log: single(0x4054_9a78),
    parts: [single(0x4054_9a78), single(0x3397_9a37)],
    short_parts: [single(0x4054_9000), single(0x3a27_84bc)],
    range: [single(0xc233_69f4), single(0x421a_209b)],
    least_normal: single(0xc217_b818),
    shift: (32.0, single(0x0a4f_b11f)),
};

/// The logarithm of 2 to some base, in several forms.
pub struct OfTwo {
    pub whole: f64,
    /// A `float` and what it lacks.
    pub parts: [f64; 2],
    /// Likewise, with a head of 12 bits.
    pub short_parts: [f64; 2],
    pub times_32: f64,
}

pub const NATURAL: OfTwo = OfTwo {
    whole: LN_2,
    parts: [single(0x3f31_7217), single(0x3377_d1cf)],
    short_parts: [single(0x3f31_7000), single(0x3805_fdf4)],
    times_32: single(0x41b1_7218),
};

pub const DECIMAL: OfTwo = OfTwo {
    whole: LN_2 / LN_10,
    parts: [single(0x3e9a_209a), single(0x3284_fbcf)],
    short_parts: [single(0x3e9a_2000), single(0x369a_84fb)],
    times_32: single(0x411a_209b),
};
