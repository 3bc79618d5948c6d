//! Classes of floating-point values.

use std::fmt;

bitflags::bitflags! {
    /// The bits are those of `nofpclass` and of the mask of `llvm.is.fpclass`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct FpClass: u16 {
        const SIGNALING_NAN = 1;
        const QUIET_NAN = 1 << 1;
        const NEG_INF = 1 << 2;
        const NEG_NORMAL = 1 << 3;
        const NEG_SUBNORMAL = 1 << 4;
        const NEG_ZERO = 1 << 5;
        const POS_ZERO = 1 << 6;
        const POS_SUBNORMAL = 1 << 7;
        const POS_NORMAL = 1 << 8;
        const POS_INF = 1 << 9;
    }
}

impl FpClass {
    pub const NAN: FpClass = Self::SIGNALING_NAN.union(Self::QUIET_NAN);
    pub const INF: FpClass = Self::NEG_INF.union(Self::POS_INF);
    pub const NORMAL: FpClass = Self::NEG_NORMAL.union(Self::POS_NORMAL);
    pub const SUBNORMAL: FpClass = Self::NEG_SUBNORMAL.union(Self::POS_SUBNORMAL);
    pub const ZERO: FpClass = Self::NEG_ZERO.union(Self::POS_ZERO);
    pub const POS_FINITE: FpClass = Self::POS_NORMAL.union(Self::POS_SUBNORMAL).union(Self::POS_ZERO);
    pub const NEG_FINITE: FpClass = Self::NEG_NORMAL.union(Self::NEG_SUBNORMAL).union(Self::NEG_ZERO);
    pub const FINITE: FpClass = Self::POS_FINITE.union(Self::NEG_FINITE);
    pub const POSITIVE: FpClass = Self::POS_FINITE.union(Self::POS_INF);
    pub const NEGATIVE: FpClass = Self::NEG_FINITE.union(Self::NEG_INF);

    /// In the order of printing: a word comes before those for its parts.
    pub(crate) const WORDS: [(&str, FpClass); 16] = [
        ("all", Self::all()),
        ("nan", Self::NAN),
        ("snan", Self::SIGNALING_NAN),
        ("qnan", Self::QUIET_NAN),
        ("inf", Self::INF),
        ("ninf", Self::NEG_INF),
        ("pinf", Self::POS_INF),
        ("zero", Self::ZERO),
        ("nzero", Self::NEG_ZERO),
        ("pzero", Self::POS_ZERO),
        ("sub", Self::SUBNORMAL),
        ("nsub", Self::NEG_SUBNORMAL),
        ("psub", Self::POS_SUBNORMAL),
        ("norm", Self::NORMAL),
        ("nnorm", Self::NEG_NORMAL),
        ("pnorm", Self::POS_NORMAL),
    ];

    /// The classes of the same values with the other sign.
    pub fn negated(self) -> FpClass {
        // The eight signed classes are in the order of their values.
        let signed = ((self.bits() >> 2) as u8).reverse_bits();
        (self & Self::NAN) | FpClass::from_bits_retain(u16::from(signed) << 2)
    }

    /// The classes of the values' magnitudes.
    pub fn absolute(self) -> FpClass {
        (self | self.negated()) - Self::NEGATIVE
    }
}

/// What stands between the parentheses of `nofpclass`.
impl fmt::Display for FpClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut left = *self;
        for (word, classes) in FpClass::WORDS {
            if left.contains(classes) {
                write!(f, "{}{word}", if left == *self { "" } else { " " })?;
                left -= classes;
            }
        }
        Ok(())
    }
}
