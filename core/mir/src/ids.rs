//! Typed handles for the things that a target or a function numbers.

use std::fmt;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, Not};

use cranelift_entity::{EntityRef, entity_impl};

/// An instruction. The handle stays the same for the instruction's life and is never reused.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inst(u32);
entity_impl!(Inst, "inst");

/// A basic block. This is not the `N` of `bb.N`, which changes when blocks are renumbered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "block");

/// An opcode, numbered as in LLVM. The target-independent ones come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Opcode(pub u16);

/// A register class, numbered as in LLVM: a class comes before its subclasses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RegClass(pub u16);

/// A register bank, which a generic virtual register has in place of a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RegBank(pub u8);

/// The smallest piece of a physical register. Two registers overlap when they share a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RegUnit(pub u16);

impl RegUnit {
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// Selects among the classes that an operand has on different subtargets. 0 is the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct HwMode(pub u8);

/// A sub-register index such as `sub1`, or [`SubReg::NONE`] for the whole register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SubReg(pub u16);

impl SubReg {
    pub const NONE: SubReg = SubReg(0);

    pub const fn is_none(self) -> bool {
        self.0 == 0
    }

    pub const fn is_some(self) -> bool {
        self.0 != 0
    }
}

/// A physical register, a virtual register or `$noreg`. Physical ones sort first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(u32);

impl Reg {
    const VIRTUAL: u32 = 1 << 31;

    /// `$noreg`.
    pub const NONE: Reg = Reg(0);

    /// The physical register with this number in the target's tables.
    pub const fn phys(number: u16) -> Reg {
        Reg(number as u32)
    }

    /// The virtual register `%number`.
    pub const fn virt(number: u32) -> Reg {
        Reg(number | Self::VIRTUAL)
    }

    pub const fn is_none(self) -> bool {
        self.0 == 0
    }

    pub const fn is_some(self) -> bool {
        self.0 != 0
    }

    pub const fn is_virt(self) -> bool {
        self.0 & Self::VIRTUAL != 0
    }

    pub const fn is_phys(self) -> bool {
        self.0 != 0 && !self.is_virt()
    }

    /// The number of this register among those of its kind, virtual or physical.
    pub const fn index(self) -> usize {
        (self.0 & !Self::VIRTUAL) as usize
    }

    /// The number that LLVM gives this register, which tells the two kinds apart.
    pub const fn bits(self) -> u32 {
        self.0
    }

    /// The register `by` places further on in the numbering.
    pub const fn offset(self, by: i32) -> Reg {
        Reg(self.0.wrapping_add_signed(by))
    }

    /// `None` for `$noreg`.
    pub const fn some(self) -> Option<Reg> {
        if self.is_some() { Some(self) } else { None }
    }
}

/// As the key of a dense table a register is a virtual one.
impl EntityRef for Reg {
    fn new(index: usize) -> Reg {
        Reg::virt(index as u32)
    }

    fn index(self) -> usize {
        Reg::index(self)
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_virt() { "%" } else { "$" }, self.index())
    }
}

/// The parts of a register that a sub-register index covers, one bit each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LaneMask(pub u64);

impl LaneMask {
    pub const NONE: LaneMask = LaneMask(0);
    pub const ALL: LaneMask = LaneMask(u64::MAX);

    pub const fn any(self) -> bool {
        self.0 != 0
    }

    pub const fn is_none(self) -> bool {
        self.0 == 0
    }

    pub const fn is_all(self) -> bool {
        self.0 == u64::MAX
    }

    pub const fn count(self) -> u32 {
        self.0.count_ones()
    }

    pub const fn overlaps(self, other: LaneMask) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether every lane of `other` is in this mask.
    pub const fn covers(self, other: LaneMask) -> bool {
        other.0 & !self.0 == 0
    }
}

macro_rules! lane_operator {
    ($trait:ident, $method:ident $(, $assign_trait:ident, $assign:ident)?) => {
        impl $trait for LaneMask {
            type Output = LaneMask;
            fn $method(self, other: LaneMask) -> LaneMask {
                LaneMask(self.0.$method(other.0))
            }
        }
        $(impl $assign_trait for LaneMask {
            fn $assign(&mut self, other: LaneMask) {
                self.0.$assign(other.0);
            }
        })?
    };
}
lane_operator!(BitAnd, bitand, BitAndAssign, bitand_assign);
lane_operator!(BitOr, bitor, BitOrAssign, bitor_assign);
lane_operator!(BitXor, bitxor);

impl Not for LaneMask {
    type Output = LaneMask;
    fn not(self) -> LaneMask {
        LaneMask(!self.0)
    }
}

impl fmt::Display for LaneMask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016X}", self.0)
    }
}
