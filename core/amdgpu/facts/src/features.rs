//! The CPUs, their features, and which features imply which.

use mir::HwMode;
use mir::facts::SchedModel;
use mir::facts::blob::{Names, U8Lists, U16Lists};

use crate::storage::{Table, blob, table};
use crate::{Feature, facts};

static NAMES: Table<Names> = table!(blob().names("feature.name"));
static IMPLIES: Table<U16Lists> = table!(blob().lists("feature.implies"));
static OF_CPU: Table<U16Lists> = table!(blob().lists("cpu.features"));
static HW_MODES: Table<U8Lists> = table!(blob().lists("cpu.hw_modes"));
static LLVM_CPUS: Table<Names> = table!(blob().names("known_cpu"));

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cpu {
    Gfx942,
    Gfx1010,
    Gfx1200,
}

impl Cpu {
    pub const ALL: [Cpu; 3] = [Cpu::Gfx942, Cpu::Gfx1010, Cpu::Gfx1200];

    pub fn named(name: &str) -> Option<Cpu> {
        Cpu::ALL.into_iter().find(|cpu| cpu.name() == name)
    }

    pub fn name(self) -> &'static str {
        ["gfx942", "gfx1010", "gfx1200"][self as usize]
    }

    /// Major, minor and stepping.
    pub fn version(self) -> (u32, u32, u32) {
        [(9, 4, 2), (10, 1, 0), (12, 0, 0)][self as usize]
    }

    pub fn features(self) -> FeatureSet {
        let mut set = FeatureSet::default();
        OF_CPU.at(self as usize).iter().for_each(|feature| set.enable(feature.into()));
        set
    }

    pub fn hw_mode(self, wave32: bool) -> HwMode {
        HwMode(HW_MODES.at(self as usize).at(wave32.into()))
    }

    /// The one variant class is that of `COPY`. Its variants are: to a VGPR of at most 32 bits, to a wider one, other.
    pub fn sched_model(self) -> SchedModel {
        facts().sched_model(self as usize)
    }
}

/// Whether llc knows a CPU of this name.
pub fn is_llvm_cpu(name: &str) -> bool {
    LLVM_CPUS.find(name).is_some()
}

impl Feature {
    pub fn name(self) -> &'static str {
        NAMES.at(self as usize)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FeatureSet([u64; Feature::COUNT.div_ceil(64)]);

impl FeatureSet {
    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.0[feature as usize / 64] >> (feature as usize % 64) & 1 != 0
    }

    /// Turns on a feature with all that it implies, or turns it off with all that imply it.
    pub fn set(&mut self, feature: Feature, on: bool) {
        if on { self.enable(feature as usize) } else { self.disable(feature as usize) }
    }

    /// As [`FeatureSet::set`]. Returns whether llc knows the name.
    pub fn set_named(&mut self, name: &str, on: bool) -> bool {
        NAMES.find(name).map(|feature| if on { self.enable(feature) } else { self.disable(feature) }).is_some()
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        (0..Feature::COUNT).filter(|feature| self.0[feature / 64] >> (feature % 64) & 1 != 0).map(|row| NAMES.at(row))
    }

    fn enable(&mut self, feature: usize) {
        self.0[feature / 64] |= 1 << (feature % 64);
        IMPLIES.at(feature).iter().for_each(|implied| self.enable(implied.into()));
    }

    fn disable(&mut self, feature: usize) {
        self.0[feature / 64] &= !(1 << (feature % 64));
        let dependents = (0..Feature::COUNT).filter(|&other| IMPLIES.at(other).search(feature as u16).is_some());
        dependents.for_each(|other| self.disable(other));
    }
}
