//! The CPUs, their features, and which features imply which.

use mir::HwMode;
use mir::facts::SchedModel;
use mir::facts::blob::{Names, U8Lists, U8s, U16Lists};

use crate::storage::{Table, blob, table};
use crate::{Cpu, Feature, facts};

static NAMES: Table<Names> = table!(blob().names("feature.name"));
static IMPLIES: Table<U16Lists> = table!(blob().lists("feature.implies"));
static OF_CPU: Table<U16Lists> = table!(blob().lists("cpu.features"));
static HW_MODES: Table<U8Lists> = table!(blob().lists("cpu.hw_modes"));
static CPU_NAMES: Table<Names> = table!(blob().names("cpu.name"));
static CANONICAL: Table<U8s> = table!(blob().column("cpu.canonical"));
static VERSIONS: Table<U8Lists> = table!(blob().lists("cpu.version"));
static SCHED_MODELS: Table<U8s> = table!(blob().column("cpu.sched_model"));

impl Cpu {
    pub fn named(name: &str) -> Option<Cpu> {
        CPU_NAMES.find(name).map(|row| Cpu::ALL[row])
    }

    pub fn name(self) -> &'static str {
        CPU_NAMES.at(self as usize)
    }

    /// What an alias stands for: gfx803 for fiji.
    pub fn canonical(self) -> Cpu {
        Cpu::ALL[usize::from(CANONICAL.at(self as usize))]
    }

    /// Major, minor and stepping.
    pub fn version(self) -> (u32, u32, u32) {
        let part = |index| VERSIONS.at(self as usize).at(index).into();
        (part(0), part(1), part(2))
    }

    pub fn features(self) -> FeatureSet {
        let mut set = FeatureSet::default();
        OF_CPU.at(self as usize).iter().for_each(|feature| set.enable(feature.into()));
        set
    }

    pub fn hw_mode(self, wave32: bool) -> HwMode {
        HwMode(HW_MODES.at(self as usize).at(wave32.into()))
    }

    /// The variants of `COPY`'s class are: to a narrow VGPR, to a wide one, other. A matrix instruction has the first of
    /// two if it reads a VGPR, or where it has a choice of formats, if one of them has 8 bits.
    pub fn sched_model(self) -> SchedModel {
        facts().sched_model(SCHED_MODELS.at(self as usize).into())
    }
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

    /// The one feature of this name, without those that it implies.
    pub fn only(name: &str) -> Option<FeatureSet> {
        let (feature, mut set) = (NAMES.find(name)?, FeatureSet::default());
        set.0[feature / 64] = 1 << (feature % 64);
        Some(set)
    }

    pub fn contains(&self, other: &FeatureSet) -> bool {
        self.0.iter().zip(other.0).all(|(own, wanted)| own & wanted == wanted)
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
