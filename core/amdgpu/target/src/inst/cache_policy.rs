//! The `cpol` operand of a memory access. Before gfx12 it holds flags; from gfx12 on, a hint and a scope.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct CachePolicy: i64 {
        const GLC = 1;
        const SLC = 1 << 1;
        const DLC = 1 << 2;
        const SCC = 1 << 4;

        /// The names of three of those on gfx940.
        const SC0 = Self::GLC.bits();
        const SC1 = Self::SCC.bits();
        const NT = Self::SLC.bits();

        /// These two are from gfx12 on.
        const NON_VOLATILE = 1 << 5;
        const SCALE_OFFSET = 1 << 11;

        const _ = !0;
    }
}

/// How long the caches should keep the data, as a load or a store says it. An atomic has three flags in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CacheHint {
    Regular,
    NonTemporal,
    HighTemporal,
    /// For a store it means write-back, and at system scope, bypass.
    LastUse,
    /// These name a hint for the near caches, then one for the far ones.
    NonTemporalRegular,
    RegularNonTemporal,
    NonTemporalHighTemporal,
    NonTemporalWriteBack,
}

/// Among whom the access is coherent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CacheScope {
    ComputeUnit,
    ShaderEngine,
    Device,
    System,
}

const HINT_MASK: i64 = 7;
const SCOPE_SHIFT: u32 = 3;
const SCOPE_MASK: i64 = 3 << SCOPE_SHIFT;

impl CachePolicy {
    pub const fn decode(imm: i64) -> CachePolicy {
        CachePolicy::from_bits_retain(imm)
    }

    pub const fn encode(self) -> i64 {
        self.bits()
    }

    pub fn hint(self) -> CacheHint {
        use CacheHint::*;
        let hints = [
            Regular,
            NonTemporal,
            HighTemporal,
            LastUse,
            NonTemporalRegular,
            RegularNonTemporal,
            NonTemporalHighTemporal,
            NonTemporalWriteBack,
        ];
        hints[(self.bits() & HINT_MASK) as usize]
    }

    pub fn scope(self) -> CacheScope {
        use CacheScope::*;
        [ComputeUnit, ShaderEngine, Device, System][((self.bits() & SCOPE_MASK) >> SCOPE_SHIFT) as usize]
    }

    pub const fn with_hint(self, hint: CacheHint) -> CachePolicy {
        CachePolicy::decode(self.bits() & !HINT_MASK | hint as i64)
    }

    pub const fn with_scope(self, scope: CacheScope) -> CachePolicy {
        CachePolicy::decode(self.bits() & !SCOPE_MASK | (scope as i64) << SCOPE_SHIFT)
    }
}
