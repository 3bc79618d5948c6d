//! What a function may do to memory: the `memory(...)` attribute.

use std::fmt;
use std::ops::{BitAnd, BitOr};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ModRef: u8 {
        const READ = 1;
        const WRITE = 1 << 1;
        const READ_WRITE = Self::READ.bits() | Self::WRITE.bits();
    }
}

impl ModRef {
    /// By the value of the bits.
    pub(crate) const WORDS: [&str; 4] = ["none", "read", "write", "readwrite"];

    pub fn reads(self) -> bool {
        self.contains(ModRef::READ)
    }

    pub fn writes(self) -> bool {
        self.contains(ModRef::WRITE)
    }
}

/// The parts of memory that `memory(...)` tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    /// What the pointer arguments point to.
    Argument,
    /// What no pointer in the module can reach.
    Inaccessible,
    Errno,
    Other,
    Target0,
    Target1,
}

impl MemoryKind {
    pub const ALL: [MemoryKind; 6] =
        [Self::Argument, Self::Inaccessible, Self::Errno, Self::Other, Self::Target0, Self::Target1];

    /// `Other` has none: it is what is left.
    pub(crate) fn word(self) -> &'static str {
        ["argmem", "inaccessiblemem", "errnomem", "", "target_mem0", "target_mem1"][self as usize]
    }
}

/// A [`ModRef`] for each [`MemoryKind`]. `|` is the union and `&` the intersection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryEffects([ModRef; 6]);

impl MemoryEffects {
    pub const NONE: MemoryEffects = MemoryEffects::everywhere(ModRef::empty());
    pub const ANY: MemoryEffects = MemoryEffects::everywhere(ModRef::READ_WRITE);

    pub const fn everywhere(access: ModRef) -> MemoryEffects {
        MemoryEffects([access; 6])
    }

    pub fn only(kind: MemoryKind, access: ModRef) -> MemoryEffects {
        MemoryEffects::NONE.with(kind, access)
    }

    pub fn with(mut self, kind: MemoryKind, access: ModRef) -> MemoryEffects {
        self.0[kind as usize] = access;
        self
    }

    pub fn without(self, kind: MemoryKind) -> MemoryEffects {
        self.with(kind, ModRef::empty())
    }

    pub fn on(self, kind: MemoryKind) -> ModRef {
        self.0[kind as usize]
    }

    /// What may happen to any memory.
    pub fn overall(self) -> ModRef {
        self.0.into_iter().collect()
    }

    pub fn is_none(self) -> bool {
        self == MemoryEffects::NONE
    }

    /// Also true if memory is not touched at all.
    pub fn only_reads(self) -> bool {
        !self.overall().writes()
    }

    /// Also true if memory is not touched at all.
    pub fn only_writes(self) -> bool {
        !self.overall().reads()
    }

    pub fn only_touches_arguments(self) -> bool {
        self.without(MemoryKind::Argument).is_none()
    }

    pub fn only_touches_inaccessible(self) -> bool {
        self.without(MemoryKind::Inaccessible).is_none()
    }
}

impl BitOr for MemoryEffects {
    type Output = MemoryEffects;

    fn bitor(self, other: MemoryEffects) -> MemoryEffects {
        MemoryEffects(MemoryKind::ALL.map(|kind| self.on(kind) | other.on(kind)))
    }
}

impl BitAnd for MemoryEffects {
    type Output = MemoryEffects;

    fn bitand(self, other: MemoryEffects) -> MemoryEffects {
        MemoryEffects(MemoryKind::ALL.map(|kind| self.on(kind) & other.on(kind)))
    }
}

/// What stands between the parentheses.
impl fmt::Display for MemoryEffects {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = |access: ModRef| ModRef::WORDS[usize::from(access.bits())];
        let usual = self.on(MemoryKind::Other);
        let mut separator = "";
        if !usual.is_empty() || self.is_none() {
            f.write_str(word(usual))?;
            separator = ", ";
        }
        for kind in MemoryKind::ALL.into_iter().filter(|&kind| self.on(kind) != usual) {
            write!(f, "{separator}{}: {}", kind.word(), word(self.on(kind)))?;
            separator = ", ";
        }
        Ok(())
    }
}
