//! The conditions of `icmp` and `fcmp`.

use std::cmp::Ordering;

use crate::{Float, Int};

/// Those of `fcmp` begin with `F`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[rustfmt::skip]
pub enum Predicate {
    FFalse, FOeq, FOgt, FOge, FOlt, FOle, FOne, FOrd, FUno, FUeq, FUgt, FUge, FUlt, FUle, FUne, FTrue,
    Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle,
}
use Predicate::*;

// The outcomes of a comparison. A predicate is the set of those for which it holds.
const EQUAL: u8 = 1;
const GREATER: u8 = 2;
const LESS: u8 = 4;
const UNORDERED: u8 = 8;

/// In the order of the variants.
#[rustfmt::skip]
const ALL: [(Predicate, &str); 26] = [
    (FFalse, "false"), (FOeq, "oeq"), (FOgt, "ogt"), (FOge, "oge"), (FOlt, "olt"), (FOle, "ole"), (FOne, "one"),
    (FOrd, "ord"), (FUno, "uno"), (FUeq, "ueq"), (FUgt, "ugt"), (FUge, "uge"), (FUlt, "ult"), (FUle, "ule"),
    (FUne, "une"), (FTrue, "true"), (Eq, "eq"), (Ne, "ne"), (Ugt, "ugt"), (Uge, "uge"), (Ult, "ult"), (Ule, "ule"),
    (Sgt, "sgt"), (Sge, "sge"), (Slt, "slt"), (Sle, "sle"),
];

/// LLVM's number for `eq`. Those of the float predicates start at 0.
const FIRST_INT_CODE: u8 = 32;

impl Predicate {
    pub fn name(self) -> &'static str {
        ALL[self as usize].1
    }

    pub fn from_name(name: &str, is_float: bool) -> Option<Predicate> {
        ALL.iter().find(|(known, text)| *text == name && known.is_float() == is_float).map(|&(known, _)| known)
    }

    /// LLVM's number for it, which some intrinsics take as an argument.
    pub fn code(self) -> u8 {
        if self.is_float() { self as u8 } else { self as u8 - Eq as u8 + FIRST_INT_CODE }
    }

    pub fn from_code(code: u64) -> Option<Predicate> {
        ALL.iter().map(|&(known, _)| known).find(|known| u64::from(known.code()) == code)
    }

    pub fn is_float(self) -> bool {
        self <= FTrue
    }

    pub fn is_signed(self) -> bool {
        self >= Sgt
    }

    pub fn is_unsigned(self) -> bool {
        (Ugt..=Ule).contains(&self)
    }

    /// Whether it asks only if the two are equal.
    pub fn is_equality(self) -> bool {
        matches!(self, Eq | Ne | FOeq | FOne | FUeq | FUne)
    }

    /// A float predicate other than `false` that fails on a NaN.
    pub fn is_ordered(self) -> bool {
        (FOeq..=FOrd).contains(&self)
    }

    /// A float predicate other than `true` that holds on a NaN.
    pub fn is_unordered(self) -> bool {
        (FUno..=FUne).contains(&self)
    }

    /// `<` or `<=`.
    pub fn is_less(self) -> bool {
        self.outcomes() & (LESS | GREATER) == LESS
    }

    /// `>` or `>=`.
    pub fn is_greater(self) -> bool {
        self.outcomes() & (LESS | GREATER) == GREATER
    }

    /// `<` or `>`.
    pub fn is_strict(self) -> bool {
        (self.is_less() || self.is_greater()) && self.outcomes() & EQUAL == 0
    }

    /// Whether it holds between any value and itself, a NaN included.
    pub fn is_true_when_equal(self) -> bool {
        self.outcomes() & EQUAL != 0 && (!self.is_float() || self.outcomes() & UNORDERED != 0)
    }

    pub fn is_false_when_equal(self) -> bool {
        self.inverse().is_true_when_equal()
    }

    fn outcomes(self) -> u8 {
        match self {
            Eq => EQUAL,
            Ne => LESS | GREATER,
            Ugt | Sgt => GREATER,
            Uge | Sge => GREATER | EQUAL,
            Ult | Slt => LESS,
            Ule | Sle => LESS | EQUAL,
            float => float as u8,
        }
    }

    /// The predicate of the same family that holds for these outcomes.
    fn with_outcomes(self, outcomes: u8) -> Predicate {
        let is_kin = |other: Predicate| other.is_float() == self.is_float() && other.is_signed() == self.is_signed();
        let mut all = ALL.iter().map(|&(other, _)| other);
        all.find(|&other| is_kin(other) && other.outcomes() == outcomes).unwrap_or(self)
    }

    /// The one that holds when this one does not.
    pub fn inverse(self) -> Predicate {
        self.with_outcomes(self.outcomes() ^ (EQUAL | GREATER | LESS | if self.is_float() { UNORDERED } else { 0 }))
    }

    /// The one that says the same of swapped operands.
    pub fn swapped(self) -> Predicate {
        if self.is_less() || self.is_greater() { self.with_outcomes(self.outcomes() ^ (LESS | GREATER)) } else { self }
    }

    /// `<` for `<=`, and `>` for `>=`.
    pub fn strict(self) -> Predicate {
        if self.is_less() || self.is_greater() { self.with_outcomes(self.outcomes() & !EQUAL) } else { self }
    }

    pub fn non_strict(self) -> Predicate {
        if self.is_strict() { self.with_outcomes(self.outcomes() | EQUAL) } else { self }
    }

    pub fn signed(self) -> Predicate {
        if self.is_unsigned() { Sgt.with_outcomes(self.outcomes()) } else { self }
    }

    pub fn unsigned(self) -> Predicate {
        if self.is_signed() { Ugt.with_outcomes(self.outcomes()) } else { self }
    }

    pub fn ordered(self) -> Predicate {
        self.with_outcomes(self.outcomes() & !UNORDERED)
    }

    /// What `other` must say of two values for which this one holds, if that follows.
    pub fn implies(self, other: Predicate) -> Option<bool> {
        let mixes_signs = (self.is_signed() && other.is_unsigned()) || (self.is_unsigned() && other.is_signed());
        match self.outcomes() & other.outcomes() {
            _ if mixes_signs => None,
            0 => Some(false),
            shared => (shared == self.outcomes()).then_some(true),
        }
    }

    /// Whether it holds for this outcome. `None` is that of a NaN.
    pub fn holds(self, order: Option<Ordering>) -> bool {
        let outcome = match order {
            Some(Ordering::Less) => LESS,
            Some(Ordering::Equal) => EQUAL,
            Some(Ordering::Greater) => GREATER,
            None => UNORDERED,
        };
        self.outcomes() & outcome != 0
    }

    pub fn holds_for_ints(self, a: &Int, b: &Int) -> bool {
        self.holds(Some(if self.is_signed() { a.scmp(b) } else { a.ucmp(b) }))
    }

    pub fn holds_for_floats(self, a: Float, b: Float) -> bool {
        self.holds(a.compare(b))
    }
}
