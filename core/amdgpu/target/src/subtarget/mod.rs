//! A CPU with a choice of features and an operating system.

mod abilities;
mod budgets;

pub use abilities::{INDEX_MODE, ability};
pub use amdgpu_facts::{Cpu, Feature};
use amdgpu_facts::{FeatureSet, forms};
pub use budgets::Bounds;
use mir::facts::SchedModel;
use mir::{Error, HwMode, Opcode, Result, put, suggest};

use crate::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    Gfx6 = 6,
    Gfx7,
    Gfx8,
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

/// A generation, with those CPUs set apart whose caches, hazards or encodings are their own. A table that differs by
/// CPU matches on this, with no `_`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Series {
    Gfx6,
    Gfx7,
    Gfx8,
    /// Up to gfx90c, gfx908 included.
    Gfx9,
    Gfx90a,
    /// gfx942 and gfx950.
    Gfx940,
    Gfx10,
    Gfx11,
    Gfx12,
    Gfx1250,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Os {
    Unknown,
    Hsa,
    Pal,
    Mesa,
}

impl Os {
    /// Like llc, which puts the parts of a triple in order, this takes the system wherever it stands.
    pub fn of_triple(triple: &str) -> Os {
        let systems = [("amdhsa", Os::Hsa), ("amdpal", Os::Pal), ("mesa3d", Os::Mesa)];
        let named = |part: &str| systems.into_iter().find(|system| part.starts_with(system.0));
        triple.split('-').find_map(named).map_or(Os::Unknown, |system| system.1)
    }

    /// What llc takes without `-mcpu`.
    pub fn default_cpu(self) -> Cpu {
        if self == Os::Hsa { Cpu::GenericHsa } else { Cpu::Generic }
    }
}

/// What code may assume of XNACK or SRAM ECC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Setting {
    Unsupported,
    /// It must work either way.
    Any,
    Off,
    On,
}

impl Setting {
    pub fn may_be_on(self) -> bool {
        matches!(self, Setting::Any | Setting::On)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subtarget {
    features: FeatureSet,
    cpu: Cpu,
    generation: Generation,
    os: Os,
    hw_mode: HwMode,
    xnack: Setting,
    sram_ecc: Setting,
}

/// Changing one of these makes another machine, for which the generated tables do not hold.
const DEFINING_FEATURES: [Feature; 19] = [
    Feature::SouthernIslands,
    Feature::SeaIslands,
    Feature::VolcanicIslands,
    Feature::Gfx9,
    Feature::Gfx10,
    Feature::Gfx11,
    Feature::Gfx12,
    Feature::Gfx90aInsts,
    Feature::Gfx940Insts,
    Feature::Gfx950Insts,
    Feature::Gfx10Insts,
    Feature::Gfx11Insts,
    Feature::Gfx12Insts,
    Feature::Gfx1250Insts,
    Feature::VgprAlign2,
    Feature::UnpackedD16Vmem,
    Feature::WaitXcnt,
    Feature::Has64BitLiterals,
    Feature::Has1024AddressableVgprs,
];

/// llc removes a function that asks for one of these on a CPU without it.
#[rustfmt::skip]
const HARDWARE_FEATURES: [Feature; 18] = {
    use Feature::*;
    [
        Gfx11Insts, Gfx10Insts, Gfx9Insts, Gfx8Insts, Dpp, Has16BitInsts, Dot1Insts, Dot2Insts, Dot3Insts, Dot4Insts,
        Dot5Insts, Dot6Insts, Dot7Insts, Dot8Insts, ExtendedImageInsts, SMemrealtime, SMemtimeInst, Gws,
    ]
};

/// The entries of a feature string such as `+xnack,-cumode`.
fn requests(features: &str) -> impl Iterator<Item = (&str, bool)> {
    features.split(',').filter(|entry| !entry.is_empty()).map(|entry| match entry.strip_prefix('-') {
        Some(name) => (name, false),
        None => (entry.strip_prefix('+').unwrap_or(entry), true),
    })
}

impl Subtarget {
    /// `cpu` and `features` are the function's `target-cpu` and `target-features`, or else `-mcpu` and `-mattr`.
    /// As in llc, unknown features are passed over: [`Subtarget::unknown_features`] names them.
    pub fn new(triple: &str, cpu: &str, features: &str) -> Result<Subtarget> {
        let os = Os::of_triple(triple);
        let cpu = match cpu {
            "" => os.default_cpu(),
            name => Cpu::named(name).ok_or_else(|| refuse_cpu(name))?,
        };
        Subtarget::of(os, cpu, features)
    }

    pub fn of(os: Os, cpu: Cpu, features: &str) -> Result<Subtarget> {
        let own = cpu.features();
        let generation = generation_of(own, os);
        let set = resolve(own, generation, os, features);
        if set.has(Feature::Wavefrontsize32) && set.has(Feature::Wavefrontsize64) && !own.has(Feature::Wavefrontsize64)
        {
            return Err(Error::input("must specify exactly one of wavefrontsize32 and wavefrontsize64"));
        }
        if set.has(Feature::Wavefrontsize16) || set.has(Feature::Wavefrontsize32) && generation < Generation::Gfx10 {
            let error = Error::unsupported(format_args!("this wavefront size on {}", cpu.name()));
            return Err(error.because(Fault::WaveSize));
        }
        if let Some(changed) = DEFINING_FEATURES.into_iter().find(|&feature| set.has(feature) != own.has(feature)) {
            let verb = if set.has(changed) { "with" } else { "without" };
            return Err(Error::unsupported(format_args!("{} {verb} the feature {}", cpu.name(), changed.name())));
        }
        let setting = |support: Feature, name: &str| match requests(features).filter(|entry| entry.0 == name).last() {
            _ if !set.has(support) => Setting::Unsupported,
            None => Setting::Any,
            Some((_, true)) => Setting::On,
            Some((_, false)) => Setting::Off,
        };
        Ok(Subtarget {
            features: set,
            cpu,
            generation,
            os,
            hw_mode: cpu.hw_mode(set.has(Feature::Wavefrontsize32)),
            xnack: setting(Feature::XnackSupport, "xnack"),
            sram_ecc: setting(Feature::SrameccSupport, "sramecc"),
        })
    }

    /// A feature that `features` asks for and that the CPU cannot have. The generic CPUs can have all.
    pub fn foreign_feature(cpu: &str, features: &str) -> Option<Feature> {
        let own = Cpu::named(cpu).filter(|_| !cpu.starts_with("generic"))?.features();
        let generation = generation_of(own, Os::Hsa);
        let set = resolve(own, generation, Os::Hsa, features);
        let lacked_sizes = [
            (generation < Generation::Gfx10).then_some(Feature::Wavefrontsize32),
            set.has(Feature::Gfx1250Insts).then_some(Feature::Wavefrontsize64),
        ];
        let lacked = HARDWARE_FEATURES.into_iter().filter(|&feature| !own.has(feature));
        lacked.chain(lacked_sizes.into_iter().flatten()).find(|&feature| set.has(feature))
    }

    /// What llc says on standard error about the names in `features` that it does not know.
    pub fn unknown_features(features: &str) -> String {
        let unknown = requests(features).filter(|(name, _)| !FeatureSet::default().set_named(name, true));
        let warning = |(name, on): (&str, bool)| {
            let sign = if on { '+' } else { '-' };
            format!("'{sign}{name}' is not a recognized feature for this target (ignoring feature)\n")
        };
        unknown.map(warning).collect()
    }

    /// What it says about a wish for XNACK or SRAM ECC that this CPU cannot grant.
    pub fn refused_settings(&self, features: &str) -> String {
        let mut text = String::new();
        for (name, setting) in [("xnack", self.xnack), ("sramecc", self.sram_ecc)] {
            let wish = requests(features).filter(|entry| entry.0 == name).last();
            if let (Setting::Unsupported, Some((_, on))) = (setting, wish) {
                let state = if on { "On" } else { "Off" };
                put!(text, "warning: {name} '{state}' was requested for a processor that does not support it!\n");
            }
        }
        text
    }

    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.features.has(feature)
    }

    /// For tables and for output. Rules ask for features instead.
    pub fn has_all(&self, features: &FeatureSet) -> bool {
        self.features.contains(features)
    }

    pub fn cpu(&self) -> Cpu {
        self.cpu
    }

    #[inline]
    pub fn generation(&self) -> Generation {
        self.generation
    }

    pub fn series(&self) -> Series {
        match self.generation {
            Generation::Gfx6 => Series::Gfx6,
            Generation::Gfx7 => Series::Gfx7,
            Generation::Gfx8 => Series::Gfx8,
            Generation::Gfx9 if self.has(Feature::Gfx940Insts) => Series::Gfx940,
            Generation::Gfx9 if self.has(Feature::Gfx90aInsts) => Series::Gfx90a,
            Generation::Gfx9 => Series::Gfx9,
            Generation::Gfx10 => Series::Gfx10,
            Generation::Gfx11 => Series::Gfx11,
            Generation::Gfx12 if self.has(Feature::Gfx1250Insts) => Series::Gfx1250,
            Generation::Gfx12 => Series::Gfx12,
        }
    }

    #[inline]
    pub fn hw_mode(&self) -> HwMode {
        self.hw_mode
    }

    pub fn xnack(&self) -> Setting {
        self.xnack
    }

    pub fn sram_ecc(&self) -> Setting {
        self.sram_ecc
    }

    pub fn sched_model(&self) -> SchedModel {
        self.cpu.sched_model()
    }

    /// The pairs that dual issue takes: as VOPD, or if `is_long`, as VOPD3.
    pub fn dual_forms(&self, is_long: bool) -> forms::DualForms {
        forms::DualForms::of(self.cpu, is_long)
    }

    /// See [`forms::encoded`].
    pub fn encoded(&self, opcode: Opcode) -> Option<Opcode> {
        forms::encoded(opcode, self.cpu)
    }

    pub fn has_encoding(&self, opcode: Opcode) -> bool {
        self.encoded(opcode).is_some()
    }

    #[inline]
    pub fn is_wave32(&self) -> bool {
        self.has(Feature::Wavefrontsize32)
    }

    pub fn is_wave64(&self) -> bool {
        !self.is_wave32()
    }

    pub fn wave_size(&self) -> u32 {
        1 << self.wave_size_log2()
    }

    pub fn wave_size_log2(&self) -> u32 {
        if self.is_wave32() { 5 } else { 6 }
    }
}

fn generation_of(features: FeatureSet, os: Os) -> Generation {
    let marks = [
        (Feature::SouthernIslands, Generation::Gfx6),
        (Feature::SeaIslands, Generation::Gfx7),
        (Feature::VolcanicIslands, Generation::Gfx8),
        (Feature::Gfx9, Generation::Gfx9),
        (Feature::Gfx10, Generation::Gfx10),
        (Feature::Gfx11, Generation::Gfx11),
        (Feature::Gfx12, Generation::Gfx12),
    ];
    // Code for no particular CPU is for the oldest one, and HSA needs flat addresses.
    let oldest = if os == Os::Hsa { Generation::Gfx7 } else { Generation::Gfx6 };
    marks.into_iter().find(|mark| features.has(mark.0)).map_or(oldest, |mark| mark.1)
}

/// The CPU's features, then llc's defaults, then the user's wishes.
fn resolve(mut set: FeatureSet, generation: Generation, os: Os, features: &str) -> FeatureSet {
    for feature in [Feature::PromoteAlloca, Feature::LoadStoreOpt, Feature::EnableDs128, Feature::EnablePrtStrictNull] {
        set.set(feature, true);
    }
    if os == Os::Hsa {
        set.set(Feature::UnalignedAccessMode, true);
        set.set(Feature::TrapHandler, true);
    }
    set.set(Feature::FlatForGlobal, generation >= Generation::Gfx8 || generation == Generation::Gfx7 && os == Os::Hsa);
    if features.contains("+wavefrontsize") {
        set.set(Feature::Wavefrontsize32, false);
        set.set(Feature::Wavefrontsize64, set.has(Feature::Wavefrontsize64) && features.contains("wavefrontsize64"));
    }
    for (name, on) in requests(features) {
        set.set_named(name, on);
    }
    if generation >= Generation::Gfx10 && !set.has(Feature::Wavefrontsize64) {
        set.set(Feature::Wavefrontsize32, true);
    }
    set
}

/// llc warns of such a name, and then compiles for a CPU with no features at all.
fn refuse_cpu(name: &str) -> Error {
    if name == "help" {
        let all: Vec<&str> = Cpu::ALL.into_iter().map(Cpu::name).collect();
        return Error::unsupported("-mcpu=help").with_help(format!("the CPUs are {}", all.join(", ")));
    }
    let error = Error::unsupported(format_args!(
        "the CPU {}, which llc 22 does not know for amdgcn either",
        suggest::clip(name)
    ));
    let close = suggest::nearest(name, Cpu::ALL.into_iter().map(Cpu::name));
    let error = error.because(Fault::UnknownCpu);
    if close.is_empty() {
        return error;
    }
    error.with_help(format!("did you mean {}?", close.join(" or "))).with_suggestions(close)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hsa(cpu: &str, features: &str) -> Result<Subtarget> {
        Subtarget::new("amdgcn-amd-amdhsa", cpu, features)
    }

    #[test]
    fn the_wave_size_follows_the_cpu_unless_asked() {
        let sizes = [("gfx942", ""), ("gfx1010", ""), ("gfx1200", "-wavefrontsize32,+wavefrontsize64")];
        assert_eq!(sizes.map(|(cpu, features)| hsa(cpu, features).unwrap().wave_size()), [64, 32, 64]);
        assert!(hsa("gfx942", "+wavefrontsize32").is_err());
        assert!(hsa("gfx1010", "+wavefrontsize32,+wavefrontsize64").is_err());
    }

    #[test]
    fn the_last_request_for_a_setting_counts() {
        let st = hsa("gfx942", "+xnack,-xnack").unwrap();
        assert_eq!((st.xnack(), st.sram_ecc()), (Setting::Off, Setting::Any));
        let st = hsa("gfx1200", "+xnack,+nonsense").unwrap();
        assert_eq!(st.xnack(), Setting::Unsupported);
        assert_eq!(hsa("gfx1200", "+xnack-support").unwrap().xnack(), Setting::Any);
    }

    #[test]
    fn an_unknown_cpu_is_refused_with_the_nearest() {
        assert_eq!(hsa("gfx94", "").unwrap_err().suggestions, ["gfx904", "gfx942"]);
    }

    #[test]
    fn no_cpu_is_the_oldest_that_the_system_allows() {
        let series = ["amdgcn", "amdgcn-amd-amdhsa"].map(|triple| Subtarget::new(triple, "", "").unwrap().series());
        assert_eq!(series, [Series::Gfx6, Series::Gfx7]);
    }
}
