//! The conditions of `setcc`.

use ir::Predicate;

/// Each is a set of outcomes that make it true: equal, greater, less and unordered, in its low four bits. Those from
/// `False2` on do not care about NaNs. On integers they are signed, and `Ugt` to `Ule` are unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub enum Cond {
    False, Oeq, Ogt, Oge, Olt, Ole, One, O, Uo, Ueq, Ugt, Uge, Ult, Ule, Une, True,
    False2, Eq, Gt, Ge, Lt, Le, Ne, True2,
}

use Cond::*;

#[rustfmt::skip]
const ALL: [Cond; 24] = [
    False, Oeq, Ogt, Oge, Olt, Ole, One, O, Uo, Ueq, Ugt, Uge, Ult, Ule, Une, True,
    False2, Eq, Gt, Ge, Lt, Le, Ne, True2,
];

const EQUAL: usize = 1;
const GREATER: usize = 2;
const LESS: usize = 4;
const UNORDERED: usize = 8;
const NO_NANS: usize = 16;

impl Cond {
    fn from_bits(bits: usize) -> Cond {
        ALL[if bits & NO_NANS != 0 { bits & !UNORDERED } else { bits }]
    }

    fn has(self, outcome: usize) -> bool {
        self as usize & outcome != 0
    }

    pub fn of(predicate: Predicate) -> Cond {
        match predicate {
            Predicate::Eq => Eq,
            Predicate::Ne => Ne,
            Predicate::Ugt => Ugt,
            Predicate::Uge => Uge,
            Predicate::Ult => Ult,
            Predicate::Ule => Ule,
            Predicate::Sgt => Gt,
            Predicate::Sge => Ge,
            Predicate::Slt => Lt,
            Predicate::Sle => Le,
            float => ALL[usize::from(float.code())],
        }
    }

    /// As dumps spell it.
    pub fn named(name: &str) -> Option<Cond> {
        ALL.into_iter().find(|cond| cond.name() == name)
    }

    pub fn name(self) -> String {
        format!("set{self:?}").to_lowercase()
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Eq | Ne)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Gt | Ge | Lt | Le)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Ugt | Uge | Ult | Ule)
    }

    pub fn is_true_when_equal(self) -> bool {
        self.has(EQUAL)
    }

    pub fn is_true_when_greater(self) -> bool {
        self.has(GREATER)
    }

    pub fn is_true_when_less(self) -> bool {
        self.has(LESS)
    }

    /// The result if an operand is a NaN, or `None` if it may be either.
    pub fn on_nan(self) -> Option<bool> {
        (!self.has(NO_NANS)).then_some(self.has(UNORDERED))
    }

    /// The same test for operands that are never NaNs. On integers, it makes an unsigned test signed.
    pub fn without_nans(self) -> Cond {
        if matches!(self, False | O | Uo | True) { self } else { Cond::from_bits(self as usize | NO_NANS) }
    }

    /// The same order on unsigned integers.
    pub fn unsigned(self) -> Cond {
        if self.is_signed() { Cond::from_bits(self as usize & !NO_NANS | UNORDERED) } else { self }
    }

    /// For the operands in the other order.
    pub fn swapped(self) -> Cond {
        if self.has(GREATER) == self.has(LESS) { self } else { Cond::from_bits(self as usize ^ (GREATER | LESS)) }
    }

    pub fn inverse(self, on_ints: bool) -> Cond {
        Cond::from_bits(self as usize ^ (EQUAL | GREATER | LESS | if on_ints { 0 } else { UNORDERED }))
    }

    fn mixes_signs(self, other: Cond) -> bool {
        self.is_signed() && other.is_unsigned() || self.is_unsigned() && other.is_signed()
    }

    /// The one condition that holds when either does.
    pub fn or(self, other: Cond, on_ints: bool) -> Option<Cond> {
        let bits = self as usize | other as usize;
        match ALL[if bits & UNORDERED != 0 { bits & !NO_NANS } else { bits }] {
            _ if on_ints && self.mixes_signs(other) => None,
            Une if on_ints => Some(Ne),
            either => Some(either),
        }
    }

    /// The one condition that holds when both do.
    pub fn and(self, other: Cond, on_ints: bool) -> Option<Cond> {
        match ALL[self as usize & other as usize] {
            both if !on_ints => Some(both),
            _ if self.mixes_signs(other) => None,
            Uo => Some(False),
            Oeq | Ueq => Some(Eq),
            Olt => Some(Ult),
            Ogt => Some(Ugt),
            both => Some(both),
        }
    }
}
