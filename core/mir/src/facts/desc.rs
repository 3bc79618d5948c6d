//! Instruction descriptors: what every instruction of an opcode has in common.

use super::Facts;
use super::blob::{Blob, Names, U8s, U16Lists, U16s, U64s};
use crate::{HwMode, Opcode, Reg, RegClass};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct DescFlags: u64 {
        const PRE_ISEL = 1;
        const VARIADIC = 1 << 1;
        const HAS_OPTIONAL_DEF = 1 << 2;
        const PSEUDO = 1 << 3;
        const META = 1 << 4;
        const RETURN = 1 << 5;
        const EH_SCOPE_RETURN = 1 << 6;
        const CALL = 1 << 7;
        const BARRIER = 1 << 8;
        const TERMINATOR = 1 << 9;
        const BRANCH = 1 << 10;
        const INDIRECT_BRANCH = 1 << 11;
        const COMPARE = 1 << 12;
        const MOVE_IMM = 1 << 13;
        const MOVE_REG = 1 << 14;
        const BITCAST = 1 << 15;
        const SELECT = 1 << 16;
        const DELAY_SLOT = 1 << 17;
        const FOLDABLE_AS_LOAD = 1 << 18;
        const MAY_LOAD = 1 << 19;
        const MAY_STORE = 1 << 20;
        const MAY_RAISE_FP_EXCEPTION = 1 << 21;
        const PREDICABLE = 1 << 22;
        const NOT_DUPLICABLE = 1 << 23;
        const SIDE_EFFECTS = 1 << 24;
        const COMMUTABLE = 1 << 25;
        const CONVERTIBLE_TO_3_ADDR = 1 << 26;
        const CUSTOM_INSERTER = 1 << 27;
        const POST_ISEL_HOOK = 1 << 28;
        const REMATERIALIZABLE = 1 << 29;
        const CHEAP_AS_MOVE = 1 << 30;
        const EXTRA_SRC_ALLOC_REQ = 1 << 31;
        const EXTRA_DEF_ALLOC_REQ = 1 << 32;
        const REG_SEQUENCE = 1 << 33;
        const EXTRACT_SUBREG = 1 << 34;
        const INSERT_SUBREG = 1 << 35;
        const CONVERGENT = 1 << 36;
        const ADD = 1 << 37;
        const TRAP = 1 << 38;
        const VARIADIC_OPS_ARE_DEFS = 1 << 39;
        const AUTHENTICATED = 1 << 40;
    }
}

/// Opcodes that differ only in name share a shape.
pub(super) struct Tables {
    names: Names,
    shapes: U16s,
    flags: U64s,
    target_flags: U64s,
    sched_classes: U16s,
    num_defs: U8s,
    sizes: U8s,
    implicit_defs: U16Lists,
    implicit_uses: U16Lists,
    /// Rows of the four tables below.
    operands: U16Lists,
    /// The class plus one in each hardware mode; a single entry serves every mode.
    operand_classes: U16Lists,
    operand_kinds: U8s,
    operand_flags: U8s,
    /// The tied operand plus one.
    operand_ties: U8s,
}

impl Tables {
    pub(super) const fn read(blob: Blob) -> Tables {
        Tables {
            names: blob.names("op.name"),
            shapes: blob.column("op.shape"),
            flags: blob.column("shape.flags"),
            target_flags: blob.column("shape.target_flags"),
            sched_classes: blob.column("shape.sched_class"),
            num_defs: blob.column("shape.num_defs"),
            sizes: blob.column("shape.size"),
            implicit_defs: blob.lists("shape.implicit_defs"),
            implicit_uses: blob.lists("shape.implicit_uses"),
            operands: blob.lists("shape.operands"),
            operand_classes: blob.lists("operand.classes"),
            operand_kinds: blob.column("operand.kind"),
            operand_flags: blob.column("operand.flags"),
            operand_ties: blob.column("operand.tie"),
        }
    }
}

impl Facts {
    #[inline]
    pub fn desc(&'static self, opcode: Opcode) -> Desc {
        Desc { tables: &self.descs, opcode, shape: self.descs.shapes.at(opcode.0 as usize) }
    }

    pub fn num_opcodes(&self) -> usize {
        self.descs.names.len()
    }

    pub fn opcode_named(&self, name: &str) -> Option<Opcode> {
        self.descs.names.find(name).map(|row| Opcode(row as u16))
    }

    pub fn opcode_name(&self, opcode: Opcode) -> &'static str {
        self.descs.names.at(opcode.0 as usize)
    }
}

#[derive(Clone, Copy)]
pub struct Desc {
    tables: &'static Tables,
    opcode: Opcode,
    shape: u16,
}

impl Desc {
    #[inline]
    pub fn opcode(self) -> Opcode {
        self.opcode
    }

    pub fn name(self) -> &'static str {
        self.tables.names.at(self.opcode.0 as usize)
    }

    /// A number shared by the opcodes that agree in all but name, so that a target can keep its own tables by it.
    #[inline]
    pub fn shape(self) -> usize {
        self.shape as usize
    }

    /// The declared operands, without variadic and implicit ones.
    #[inline]
    pub fn num_operands(self) -> usize {
        self.tables.operands.at(self.shape()).len()
    }

    #[inline]
    pub fn num_defs(self) -> usize {
        self.tables.num_defs.at(self.shape()) as usize
    }

    /// In bytes, without a literal.
    pub fn size(self) -> u32 {
        self.tables.sizes.at(self.shape()).into()
    }

    pub fn sched_class(self) -> u16 {
        self.tables.sched_classes.at(self.shape())
    }

    #[inline]
    pub fn target_flags(self) -> u64 {
        self.tables.target_flags.at(self.shape())
    }

    #[inline]
    pub fn flags(self) -> DescFlags {
        DescFlags::from_bits_retain(self.tables.flags.at(self.shape()))
    }

    /// Whether it has any of `flags`.
    #[inline]
    pub fn has(self, flags: DescFlags) -> bool {
        self.tables.flags.at(self.shape()) & flags.bits() != 0
    }

    pub fn implicit_defs(self) -> impl ExactSizeIterator<Item = Reg> + Clone {
        self.tables.implicit_defs.at(self.shape()).iter().map(Reg::phys)
    }

    pub fn implicit_uses(self) -> impl ExactSizeIterator<Item = Reg> + Clone {
        self.tables.implicit_uses.at(self.shape()).iter().map(Reg::phys)
    }

    #[inline]
    pub fn operand(self, index: usize) -> Option<OperandInfo> {
        let operands = self.tables.operands.at(self.shape());
        (index < operands.len()).then(|| OperandInfo { tables: self.tables, row: operands.at(index) })
    }

    pub fn operands(self) -> impl ExactSizeIterator<Item = OperandInfo> + Clone {
        self.tables.operands.at(self.shape()).iter().map(move |row| OperandInfo { tables: self.tables, row })
    }
}

impl std::fmt::Debug for Desc {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

/// What a descriptor declares about one operand.
#[derive(Clone, Copy)]
pub struct OperandInfo {
    tables: &'static Tables,
    row: u16,
}

impl OperandInfo {
    pub const UNKNOWN: u8 = 0;
    pub const IMMEDIATE: u8 = 1;
    pub const REGISTER: u8 = 2;
    pub const MEMORY: u8 = 3;
    pub const PC_RELATIVE: u8 = 4;
    const FIRST_GENERIC: u8 = 6;
    const GENERIC_IMM: u8 = 12;
    pub const FIRST_TARGET: u8 = 13;

    pub(super) const EARLY_CLOBBER: u8 = 1;
    const OPTIONAL_DEF: u8 = 1 << 2;

    pub fn class(self, mode: HwMode) -> Option<RegClass> {
        let classes = self.tables.operand_classes.at(self.row as usize);
        classes.at(if classes.len() > 1 { mode.0 as usize } else { 0 }).checked_sub(1).map(RegClass)
    }

    /// LLVM's operand type: one of the constants above, or the target's own.
    pub fn kind(self) -> u8 {
        self.tables.operand_kinds.at(self.row as usize)
    }

    /// For a use, the def that must get the same register.
    pub fn tied_to(self) -> Option<usize> {
        (self.tables.operand_ties.at(self.row as usize) as usize).checked_sub(1)
    }

    fn has(self, flag: u8) -> bool {
        self.tables.operand_flags.at(self.row as usize) & flag != 0
    }

    pub fn is_early_clobber(self) -> bool {
        self.has(Self::EARLY_CLOBBER)
    }

    pub fn is_optional_def(self) -> bool {
        self.has(Self::OPTIONAL_DEF)
    }

    /// Operands of a generic opcode with the same index have the same type.
    pub fn generic_type_index(self) -> Option<usize> {
        let kind = self.kind();
        (Self::FIRST_GENERIC..Self::GENERIC_IMM).contains(&kind).then(|| (kind - Self::FIRST_GENERIC) as usize)
    }
}
