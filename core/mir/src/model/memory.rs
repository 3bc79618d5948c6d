//! Memory operands: what an instruction is known to load or store.

use crate::{Frame, FrameIndex, Function, Inst, Llt, Str, ir};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct MemFlags: u16 {
        const LOAD = 1;
        const STORE = 1 << 1;
        const VOLATILE = 1 << 2;
        const NON_TEMPORAL = 1 << 3;
        const DEREFERENCEABLE = 1 << 4;
        const INVARIANT = 1 << 5;
        const TARGET_1 = 1 << 6;
        const TARGET_2 = 1 << 7;
        const TARGET_3 = 1 << 8;
        const TARGET_4 = 1 << 9;
    }
}

impl MemFlags {
    pub(crate) const WORDS: [(MemFlags, &str); 4] = [
        (MemFlags::VOLATILE, "volatile"),
        (MemFlags::NON_TEMPORAL, "non-temporal"),
        (MemFlags::DEREFERENCEABLE, "dereferenceable"),
        (MemFlags::INVARIANT, "invariant"),
    ];
}

/// Atomic orderings. `Acquire` and `Release` are not comparable, so use the methods and not the order of the variants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Atomicity {
    #[default]
    NotAtomic,
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcquireRelease,
    SequentiallyConsistent,
}

impl Atomicity {
    pub(crate) const WORDS: [(Atomicity, &str); 6] = [
        (Atomicity::Unordered, "unordered"),
        (Atomicity::Monotonic, "monotonic"),
        (Atomicity::Acquire, "acquire"),
        (Atomicity::Release, "release"),
        (Atomicity::AcquireRelease, "acq_rel"),
        (Atomicity::SequentiallyConsistent, "seq_cst"),
    ];

    pub fn word(self) -> Option<&'static str> {
        Self::WORDS.iter().find(|(ordering, _)| *ordering == self).map(|(_, word)| *word)
    }

    /// The weakest ordering that implies this one and `other`.
    pub fn join(self, other: Atomicity) -> Atomicity {
        match (self, other) {
            (Atomicity::Acquire, Atomicity::Release) | (Atomicity::Release, Atomicity::Acquire) => {
                Atomicity::AcquireRelease
            }
            _ if self as u8 >= other as u8 => self,
            _ => other,
        }
    }
}

/// What an address is relative to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum MemBase {
    #[default]
    Unknown,
    Value(ir::ValueId),
    Frame(FrameIndex),
    /// The outgoing arguments, relative to the stack pointer.
    Stack,
    Got,
    JumpTable,
    ConstantPool,
    GlobalCallEntry(ir::GlobalId),
    ExternalCallEntry(Str),
    /// A resource of the target that no IR value can reach.
    Custom(&'static str),
}

impl MemBase {
    pub(crate) const WORDS: [(MemBase, &str); 5] = [
        (MemBase::Unknown, "unknown-address"),
        (MemBase::Stack, "stack"),
        (MemBase::Got, "got"),
        (MemBase::JumpTable, "jump-table"),
        (MemBase::ConstantPool, "constant-pool"),
    ];

    /// Whether this is memory that the IR has no value for.
    pub fn is_pseudo(self) -> bool {
        !matches!(self, MemBase::Unknown | MemBase::Value(_))
    }

    /// Whether this is pseudo memory that never changes.
    pub fn is_constant(self, frame: &Frame) -> bool {
        match self {
            MemBase::Got | MemBase::JumpTable | MemBase::ConstantPool => true,
            MemBase::Frame(index) => frame.is_immutable(index),
            _ => false,
        }
    }

    /// Whether an IR value might point to this pseudo memory.
    pub fn is_aliased(self, frame: &Frame) -> bool {
        matches!(self, MemBase::Frame(index) if frame[index].is_aliased)
    }

    /// Whether an access through an IR value might touch this memory.
    pub fn may_alias_values(self, frame: &Frame) -> bool {
        match self {
            MemBase::Frame(index) => !frame[index].is_spill_slot,
            MemBase::Stack | MemBase::Unknown | MemBase::Value(_) => true,
            _ => false,
        }
    }
}

/// The metadata that alias analysis reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AliasInfo {
    pub tbaa: Option<ir::MdId>,
    pub scope: Option<ir::MdId>,
    pub no_alias: Option<ir::MdId>,
    pub no_alias_address_space: Option<ir::MdId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemOperand {
    pub flags: MemFlags,
    /// `None` when the size is unknown.
    pub ty: Option<Llt>,
    pub base: MemBase,
    pub offset: i64,
    pub address_space: u32,
    /// The alignment of `base`, in bytes.
    pub base_align: u64,
    pub scope: ir::SyncScope,
    pub ordering: Atomicity,
    pub failure_ordering: Atomicity,
    pub alias: AliasInfo,
    pub range: Option<ir::MdId>,
}

/// The largest power of two that divides both an alignment and an offset from an address so aligned.
pub fn align_at_offset(align: u64, offset: i64) -> u64 {
    1 << (align | offset as u64).trailing_zeros().min(63)
}

impl MemOperand {
    /// A plain access of `bytes` bytes.
    pub fn new(flags: MemFlags, base: MemBase, address_space: u32, bytes: u64, base_align: u64) -> MemOperand {
        MemOperand {
            flags,
            ty: Some(Llt::bytes(bytes)),
            base,
            offset: 0,
            address_space,
            base_align,
            scope: ir::SyncScope::SYSTEM,
            ordering: Atomicity::NotAtomic,
            failure_ordering: Atomicity::NotAtomic,
            alias: AliasInfo::default(),
            range: None,
        }
    }

    /// The part of this access that has `bytes` bytes and starts `offset` bytes in.
    pub fn slice(&self, offset: i64, bytes: u64) -> MemOperand {
        // With no base to add the offset to, the alignment has to absorb it.
        let base_align =
            if self.base == MemBase::Unknown { align_at_offset(self.base_align, offset) } else { self.base_align };
        MemOperand {
            ty: Some(Llt::bytes(bytes)),
            offset: self.offset.wrapping_add(offset),
            base_align,
            range: None,
            ..*self
        }
    }

    pub fn size(&self) -> Option<u64> {
        self.ty.map(Llt::size_in_bytes)
    }

    pub fn align(&self) -> u64 {
        align_at_offset(self.base_align, self.offset)
    }

    pub fn value(&self) -> Option<ir::ValueId> {
        if let MemBase::Value(value) = self.base { Some(value) } else { None }
    }

    /// The word between the access and its address in text.
    pub(crate) fn preposition(&self) -> &'static str {
        match (self.is_load(), self.is_store()) {
            (true, true) => "on",
            (true, false) => "from",
            _ => "into",
        }
    }

    pub fn is_load(&self) -> bool {
        self.flags.contains(MemFlags::LOAD)
    }

    pub fn is_store(&self) -> bool {
        self.flags.contains(MemFlags::STORE)
    }

    pub fn is_volatile(&self) -> bool {
        self.flags.contains(MemFlags::VOLATILE)
    }

    pub fn is_invariant(&self) -> bool {
        self.flags.contains(MemFlags::INVARIANT)
    }

    pub fn is_dereferenceable(&self) -> bool {
        self.flags.contains(MemFlags::DEREFERENCEABLE)
    }

    pub fn is_atomic(&self) -> bool {
        self.ordering != Atomicity::NotAtomic
    }

    /// Neither volatile nor ordered against other accesses.
    pub fn is_unordered(&self) -> bool {
        matches!(self.ordering, Atomicity::NotAtomic | Atomicity::Unordered) && !self.is_volatile()
    }

    /// Whether both describe the same bytes in the same way. Atomicity does not count.
    pub(crate) fn same_access(&self, other: &MemOperand) -> bool {
        let key = |mem: &MemOperand| {
            (mem.base, mem.size(), mem.offset, mem.flags, mem.alias, mem.range, mem.align(), mem.address_space)
        };
        key(self) == key(other)
    }
}

impl Function {
    /// An access of `bytes` bytes at the start of a stack object.
    pub fn frame_access(&self, flags: MemFlags, index: FrameIndex, bytes: u64) -> MemOperand {
        let base = MemBase::Frame(index);
        MemOperand::new(flags, base, self.target.address_space_of(base), bytes, self.frame[index].align)
    }

    /// The memory operands for one instruction that does the work of `insts`: none if any of them has none.
    pub fn merged_mems(&self, insts: &[Inst]) -> Vec<MemOperand> {
        let Some((&first, rest)) = insts.split_first() else { return Vec::new() };
        if insts.iter().any(|&inst| self[inst].mems.is_empty()) {
            return Vec::new();
        }
        let first = &self[first].mems;
        let repeats =
            |mems: &[MemOperand]| mems.len() == first.len() && mems.iter().zip(first).all(|(a, b)| a.same_access(b));
        let others = rest.iter().map(|&inst| &self[inst].mems).filter(|mems| !repeats(mems));
        first.iter().chain(others.flatten()).copied().collect()
    }
}
