//! What a target's description says about its opcodes, registers, classes and timing, as generated tables.

pub mod blob;
mod classes;
mod desc;
pub mod op;
mod regs;
mod sched;
mod toy;

use blob::{Blob, Names, U8s, U16Lists, U32Lists, U32s};
pub use desc::{Desc, DescFlags, OperandInfo};
pub use sched::{ProcResource, ReadAdvance, ResourceUse, SchedClass, SchedModel, WriteLatency};
pub use toy::{ToyOperand, ToyTarget};

use crate::{Intrinsic, IntrinsicFlags, Reg, RegBank, RegClass};

/// The tables of one target. Used as `&'static Facts`.
pub struct Facts {
    descs: desc::Tables,
    regs: regs::Tables,
    classes: classes::Tables,
    sched: sched::Tables,
    bank_names: Names,
    bank_llvm_names: Names,
    bank_classes: U32Lists,
    mask_names: Names,
    mask_words: U32Lists,
    mask_saved: U16Lists,
    intrinsic_names: Names,
    intrinsic_flags: U8s,
    direct_flags: NamedValues,
    bitmask_flags: NamedValues,
    memory_flags: NamedValues,
    target_indices: NamedValues,
}

/// One of the target's named sets of registers that a call preserves.
#[derive(Clone, Copy)]
pub struct RegMask {
    id: u8,
    words: U32s,
}

impl RegMask {
    const CUSTOM: u8 = u8::MAX;

    /// A mask that no calling convention names. Each distinct one is stored once, for the life of the process, so that
    /// operands can stay `Copy`.
    pub fn custom(facts: &Facts, preserved: impl IntoIterator<Item = Reg>) -> RegMask {
        static KNOWN: std::sync::Mutex<Vec<&[[u8; 4]]>> = std::sync::Mutex::new(Vec::new());
        let mut words = vec![[0; 4]; facts.num_regs().div_ceil(32)];
        for reg in preserved {
            if let Some(byte) = words.as_flattened_mut().get_mut(reg.index() / 8) {
                *byte |= 1 << (reg.index() % 8);
            }
        }
        let mut known = KNOWN.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let stored = known.iter().copied().find(|&stored| stored == words).unwrap_or_else(|| {
            let stored = &*words.leak();
            known.push(stored);
            stored
        });
        RegMask { id: RegMask::CUSTOM, words: U32s::new(stored) }
    }

    pub(crate) fn is_custom(self) -> bool {
        self.id == RegMask::CUSTOM
    }

    pub fn clobbers(self, reg: Reg) -> bool {
        !self.words.bit(reg.index())
    }

    /// The preserved registers, in rising order.
    pub fn preserved(self) -> impl Iterator<Item = Reg> + Clone {
        self.words.ones().map(|number| Reg::phys(number as u16))
    }

    /// One bit for each register, set if it is preserved.
    pub fn words(self) -> impl ExactSizeIterator<Item = u32> + Clone {
        self.words.iter()
    }

    /// The inverse of [`Facts::reg_mask`].
    pub fn index(self) -> usize {
        self.id as usize
    }
}

impl PartialEq for RegMask {
    fn eq(&self, other: &RegMask) -> bool {
        (self.id == other.id && !self.is_custom()) || self.words().eq(other.words())
    }
}

impl Eq for RegMask {}

impl std::hash::Hash for RegMask {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.words.len().hash(state);
    }
}

impl std::fmt::Debug for RegMask {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "mask{}", self.id)
    }
}

/// Numbers that MIR spells as words.
pub struct NamedValues {
    names: Names,
    values: U32s,
}

impl NamedValues {
    const fn read(blob: Blob, name: &str) -> NamedValues {
        NamedValues { names: blob.names(name), values: blob.column(name) }
    }

    pub fn value(&self, name: &str) -> Option<u32> {
        self.names.find(name).map(|row| self.values.at(row))
    }

    pub fn name(&self, value: u32) -> Option<&'static str> {
        self.iter().find(|entry| entry.0 == value).map(|entry| entry.1)
    }

    /// In the order in which they are printed.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &'static str)> {
        (0..self.names.len()).map(|row| (self.values.at(row), self.names.at(row)))
    }
}

impl Facts {
    pub const fn read(blob: Blob) -> Facts {
        Facts {
            descs: desc::Tables::read(blob),
            regs: regs::Tables::read(blob),
            classes: classes::Tables::read(blob),
            sched: sched::Tables::read(blob),
            bank_names: blob.names("bank.name"),
            bank_llvm_names: blob.names("bank.llvm_name"),
            bank_classes: blob.lists("bank.classes"),
            mask_names: blob.names("mask.name"),
            mask_words: blob.lists("mask.words"),
            mask_saved: blob.lists("mask.saved"),
            intrinsic_names: blob.names("intrinsic.name"),
            intrinsic_flags: blob.column("intrinsic.flags"),
            direct_flags: NamedValues::read(blob, "direct_flag"),
            bitmask_flags: NamedValues::read(blob, "bitmask_flag"),
            memory_flags: NamedValues::read(blob, "memory_flag"),
            target_indices: NamedValues::read(blob, "target_index"),
        }
    }

    pub(crate) fn bank_named(&self, name: &str) -> Option<RegBank> {
        self.bank_names.find(name).map(|row| RegBank(row as u8))
    }

    /// In lower case, as in MIR.
    pub fn bank_name(&self, bank: RegBank) -> &'static str {
        self.bank_names.at(bank.0 as usize)
    }

    pub fn bank_llvm_name(&self, bank: RegBank) -> &'static str {
        self.bank_llvm_names.at(bank.0 as usize)
    }

    pub fn bank_covers(&self, bank: RegBank, class: RegClass) -> bool {
        self.bank_classes.at(bank.0 as usize).bit(class.0 as usize)
    }

    pub fn reg_mask(&self, index: usize) -> RegMask {
        RegMask { id: index as u8, words: self.mask_words.at(index) }
    }

    pub fn reg_masks(&self) -> impl Iterator<Item = RegMask> {
        (0..self.mask_names.len()).map(|index| self.reg_mask(index))
    }

    pub(crate) fn reg_mask_named(&self, name: &str) -> Option<RegMask> {
        self.mask_names.find(name).map(|row| self.reg_mask(row))
    }

    /// In lower case, as in MIR.
    pub fn reg_mask_name(&self, mask: RegMask) -> &'static str {
        self.mask_names.at(mask.index())
    }

    /// The registers that a function saves, in order, if `mask` is that of a calling convention.
    pub fn callee_saved(&self, mask: RegMask) -> impl ExactSizeIterator<Item = Reg> + Clone + use<> {
        regs::walk(0, self.mask_saved.at(mask.index())).map(Reg::phys)
    }

    /// Takes the name with `llvm.` and, for an overloaded intrinsic, with or without type suffixes.
    pub fn intrinsic_named(&self, name: &str) -> Option<Intrinsic> {
        let mut stem = name;
        loop {
            if let Some(row) = self.intrinsic_names.find(stem) {
                let found = Intrinsic(row as u16);
                let fits = stem.len() == name.len() || self.intrinsic_flags(found).contains(IntrinsicFlags::OVERLOADED);
                return fits.then_some(found);
            }
            stem = stem.rsplit_once('.')?.0;
        }
    }

    pub fn intrinsic_name(&self, intrinsic: Intrinsic) -> &'static str {
        self.intrinsic_names.at(intrinsic.0 as usize)
    }

    pub fn intrinsic_flags(&self, intrinsic: Intrinsic) -> IntrinsicFlags {
        IntrinsicFlags::from_bits_retain(self.intrinsic_flags.at(intrinsic.0 as usize))
    }

    /// The operand target flags of which an operand has at most one.
    pub fn direct_operand_flags(&self) -> &NamedValues {
        &self.direct_flags
    }

    /// The operand target flags that combine.
    pub(crate) fn bitmask_operand_flags(&self) -> &NamedValues {
        &self.bitmask_flags
    }

    /// The target's flags on memory operands, with LLVM's values: the first is `1 << 6`.
    pub(crate) fn memory_operand_flags(&self) -> &NamedValues {
        &self.memory_flags
    }

    pub(crate) fn target_indices(&self) -> &NamedValues {
        &self.target_indices
    }
}

impl std::fmt::Debug for Facts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Facts")
    }
}
