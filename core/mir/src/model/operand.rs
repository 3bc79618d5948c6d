//! Operands. Accessors never panic: asking an operand for what it is not gives `$noreg`, 0 or `false`.

use std::hash::{Hash, Hasher};

use crate::{Block, FrameIndex, Inst, Intrinsic, LaneMask, Reg, RegMask, Str, SubReg, ir};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct RegFlags: u16 {
        const DEF = 1;
        const IMPLICIT = 1 << 1;
        const KILL = 1 << 2;
        const DEAD = 1 << 3;
        const UNDEF = 1 << 4;
        /// Reads a value that was written earlier in the same bundle.
        const INTERNAL = 1 << 5;
        const EARLY_CLOBBER = 1 << 6;
        const RENAMABLE = 1 << 7;
        /// A use by a debug instruction.
        const DEBUG = 1 << 8;
        const IMPLICIT_DEF = Self::DEF.bits() | Self::IMPLICIT.bits();
    }
}

impl RegFlags {
    pub const NONE: RegFlags = RegFlags::empty();

    /// These flags if `condition` holds, else none.
    pub const fn when(self, condition: bool) -> RegFlags {
        if condition { self } else { RegFlags::NONE }
    }
}

/// Two register operands are equal when register, sub-register and direction are: other flags do not count.
#[derive(Clone, Copy, Debug)]
pub struct RegOperand {
    pub reg: Reg,
    pub sub: SubReg,
    pub flags: RegFlags,
    /// One more than the index of the operand that this one is tied to, or 0.
    pub(crate) tie: u16,
    /// This operand's node in its register's use list, or 0 while it is in none.
    pub(crate) node: u32,
}

impl PartialEq for RegOperand {
    fn eq(&self, other: &RegOperand) -> bool {
        (self.reg, self.sub) == (other.reg, other.sub) && !(self.flags ^ other.flags).contains(RegFlags::DEF)
    }
}

impl Eq for RegOperand {}

impl Hash for RegOperand {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.reg, self.sub, self.flags.contains(RegFlags::DEF)).hash(state);
    }
}

/// What a symbolic operand is relative to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Global(ir::GlobalId),
    /// `&name`, which also holds the text of inline assembly.
    External(Str),
    /// `<mcsymbol name>`.
    Label(Str),
    ConstantPool(u32),
    JumpTable(u32),
    TargetIndex(i32),
    /// An index into [`Function::block_addresses`](crate::Function::block_addresses).
    BlockAddress(u32),
    /// Nothing: an immediate that carries target flags.
    Absolute,
}

/// A value that the linker or assembler works out. Only these carry target flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolOperand {
    pub symbol: Symbol,
    pub offset: i64,
    pub target_flags: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Reg(RegOperand),
    Imm(i64),
    /// `i32 5`.
    TypedImm(ir::ValueId),
    /// `float 1.0`.
    FloatImm(ir::ValueId),
    Block(Block),
    Frame(FrameIndex),
    Symbol(SymbolOperand),
    /// The registers that a call preserves.
    RegMask(RegMask),
    LiveOut(RegMask),
    Metadata(ir::MdId),
    /// An index into [`Function::cfi`](crate::Function::cfi).
    Cfi(u32),
    Intrinsic(Intrinsic),
    Predicate(Predicate),
    /// An index into [`Function::shuffle_masks`](crate::Function::shuffle_masks).
    ShuffleMask(u32),
    DebugInstRef {
        inst: u32,
        operand: u32,
    },
    Lanes(LaneMask),
}

/// The condition of a generic comparison, numbered as in LLVM IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Predicate(pub u8);

impl Predicate {
    const FLOAT: [&str; 16] = [
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une",
        "true",
    ];
    const INT: [&str; 10] = ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];
    const FIRST_INT: u8 = 32;

    pub fn named(name: &str, is_int: bool) -> Option<Predicate> {
        let (names, first) = if is_int { (&Self::INT[..], Self::FIRST_INT) } else { (&Self::FLOAT[..], 0) };
        names.iter().position(|&known| known == name).map(|at| Predicate(first + at as u8))
    }

    pub fn is_int(self) -> bool {
        self.0 >= Self::FIRST_INT
    }

    pub fn name(self) -> &'static str {
        let (names, first) = if self.is_int() { (&Self::INT[..], Self::FIRST_INT) } else { (&Self::FLOAT[..], 0) };
        names.get(usize::from(self.0 - first)).unwrap_or(&"unknown")
    }
}

/// Names one operand of one instruction. Make it with [`Inst::op`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OpRef {
    pub inst: Inst,
    pub index: usize,
}

impl Inst {
    pub const fn op(self, index: usize) -> OpRef {
        OpRef { inst: self, index }
    }
}

/// A register with a sub-register index: the value that a register operand names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RegPart {
    pub reg: Reg,
    pub sub: SubReg,
}

impl Reg {
    pub const fn part(self, sub: SubReg) -> RegPart {
        RegPart { reg: self, sub }
    }

    /// An operand that names this register with these flags.
    pub const fn with(self, flags: RegFlags) -> Operand {
        Operand::new_reg(self, flags)
    }

    pub const fn killed(self) -> Operand {
        self.with(RegFlags::KILL)
    }
}

impl From<Reg> for RegPart {
    fn from(reg: Reg) -> RegPart {
        reg.part(SubReg::NONE)
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Operand {
        Operand::new_reg(reg, RegFlags::NONE)
    }
}

impl From<RegPart> for Operand {
    fn from(part: RegPart) -> Operand {
        Operand::from(part.reg).with_sub(part.sub)
    }
}

impl Operand {
    /// A use of `$noreg`, which also stands for an operand past the last.
    pub const NONE: Operand = Operand::new_reg(Reg::NONE, RegFlags::NONE);

    pub const fn new_reg(reg: Reg, flags: RegFlags) -> Operand {
        Operand::Reg(RegOperand { reg, sub: SubReg::NONE, flags, tie: 0, node: 0 })
    }

    pub const fn new_symbol(symbol: Symbol, offset: i64, target_flags: u16) -> Operand {
        Operand::Symbol(SymbolOperand { symbol, offset, target_flags })
    }

    fn map_reg(mut self, change: impl FnOnce(&mut RegOperand)) -> Operand {
        if let Operand::Reg(operand) = &mut self {
            change(operand);
        }
        self
    }

    /// A copy that names another register, and so is no longer renamable.
    pub fn with_reg(self, reg: Reg) -> Operand {
        self.map_reg(|operand| {
            if operand.reg != reg {
                operand.reg = reg;
                operand.flags -= RegFlags::RENAMABLE;
            }
        })
    }

    pub fn with_sub(self, sub: SubReg) -> Operand {
        self.map_reg(|operand| operand.sub = sub)
    }

    pub fn with(self, flags: RegFlags) -> Operand {
        self.map_reg(|operand| operand.flags |= flags)
    }

    pub fn without(self, flags: RegFlags) -> Operand {
        self.map_reg(|operand| operand.flags -= flags)
    }

    pub const fn is_reg(self) -> bool {
        matches!(self, Operand::Reg(_))
    }

    pub const fn as_reg(self) -> Option<Reg> {
        if let Operand::Reg(operand) = self { Some(operand.reg) } else { None }
    }

    pub const fn reg(self) -> Reg {
        if let Operand::Reg(operand) = self { operand.reg } else { Reg::NONE }
    }

    pub const fn sub(self) -> SubReg {
        if let Operand::Reg(operand) = self { operand.sub } else { SubReg::NONE }
    }

    pub const fn part(self) -> RegPart {
        self.reg().part(self.sub())
    }

    pub const fn flags(self) -> RegFlags {
        if let Operand::Reg(operand) = self { operand.flags } else { RegFlags::NONE }
    }

    pub const fn is_virt(self) -> bool {
        self.reg().is_virt()
    }

    pub const fn is_phys(self) -> bool {
        self.reg().is_phys()
    }

    pub const fn is_def(self) -> bool {
        self.flags().contains(RegFlags::DEF)
    }

    pub const fn is_use(self) -> bool {
        self.is_reg() && !self.is_def()
    }

    pub const fn is_implicit(self) -> bool {
        self.flags().contains(RegFlags::IMPLICIT)
    }

    pub const fn is_kill(self) -> bool {
        self.flags().contains(RegFlags::KILL)
    }

    pub const fn is_dead(self) -> bool {
        self.flags().contains(RegFlags::DEAD)
    }

    pub const fn is_undef(self) -> bool {
        self.flags().contains(RegFlags::UNDEF)
    }

    pub const fn is_internal(self) -> bool {
        self.flags().contains(RegFlags::INTERNAL)
    }

    pub const fn is_early_clobber(self) -> bool {
        self.flags().contains(RegFlags::EARLY_CLOBBER)
    }

    pub const fn is_debug(self) -> bool {
        self.flags().contains(RegFlags::DEBUG)
    }

    pub const fn is_tied(self) -> bool {
        self.tied_to().is_some()
    }

    /// The index of the def that this use is tied to, or of the use that this def is tied to.
    pub const fn tied_to(self) -> Option<usize> {
        match self {
            Operand::Reg(RegOperand { tie: tie @ 1.., .. }) => Some(tie as usize - 1),
            _ => None,
        }
    }

    /// Whether the register's earlier value matters: a use, or a def of a part that keeps the rest.
    pub const fn reads(self) -> bool {
        self.is_reg() && !self.is_undef() && !self.is_internal() && (!self.is_def() || self.sub().is_some())
    }

    pub const fn is_imm(self) -> bool {
        self.as_imm().is_some()
    }

    pub const fn as_imm(self) -> Option<i64> {
        match self {
            Operand::Imm(value) | Operand::Symbol(SymbolOperand { symbol: Symbol::Absolute, offset: value, .. }) => {
                Some(value)
            }
            _ => None,
        }
    }

    pub const fn imm(self) -> i64 {
        if let Some(value) = self.as_imm() { value } else { 0 }
    }

    /// An immediate read as a sub-register index, as in `REG_SEQUENCE`.
    pub const fn imm_sub(self) -> SubReg {
        SubReg(self.imm() as u16)
    }

    pub const fn as_block(self) -> Option<Block> {
        if let Operand::Block(block) = self { Some(block) } else { None }
    }

    pub const fn is_frame(self) -> bool {
        matches!(self, Operand::Frame(_))
    }

    pub const fn as_frame(self) -> Option<FrameIndex> {
        if let Operand::Frame(index) = self { Some(index) } else { None }
    }

    pub const fn as_symbol(self) -> Option<SymbolOperand> {
        if let Operand::Symbol(operand) = self { Some(operand) } else { None }
    }

    pub const fn is_global(self) -> bool {
        self.as_global().is_some()
    }

    pub const fn as_global(self) -> Option<ir::GlobalId> {
        if let Operand::Symbol(SymbolOperand { symbol: Symbol::Global(global), .. }) = self {
            Some(global)
        } else {
            None
        }
    }

    pub const fn as_reg_mask(self) -> Option<RegMask> {
        if let Operand::RegMask(mask) = self { Some(mask) } else { None }
    }

    pub const fn as_metadata(self) -> Option<ir::MdId> {
        if let Operand::Metadata(node) = self { Some(node) } else { None }
    }

    /// Whether this is a register mask that does not preserve the physical register `reg`.
    pub fn clobbers(self, reg: Reg) -> bool {
        self.as_reg_mask().is_some_and(|mask| reg.is_phys() && mask.clobbers(reg))
    }
}
