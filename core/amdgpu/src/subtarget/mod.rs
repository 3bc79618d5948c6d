//! A CPU with a choice of features and an operating system.

mod abilities;
mod budgets;

pub use amdgpu_facts::{Cpu, Feature};
use amdgpu_facts::{FeatureSet, forms, is_llvm_cpu};
pub use budgets::{Bounds, MAX_PRELOADED_SGPRS, MAX_WORK_GROUP_SIZE};
use mir::facts::SchedModel;
use mir::{Error, HwMode, Opcode, Result, put};

use crate::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    Gfx9 = 9,
    Gfx10,
    Gfx11,
    Gfx12,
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
const DEFINING_FEATURES: [Feature; 15] = [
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
    Feature::Has64BitLiterals,
    Feature::Has1024AddressableVgprs,
];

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
        Subtarget::of(Os::of_triple(triple), Cpu::named(cpu).ok_or_else(|| refuse_cpu(cpu))?, features)
    }

    pub fn of(os: Os, cpu: Cpu, features: &str) -> Result<Subtarget> {
        let own = cpu.features();
        let set = resolve(own, os, features);
        if set.has(Feature::Wavefrontsize32) && set.has(Feature::Wavefrontsize64) && !own.has(Feature::Wavefrontsize64)
        {
            return Err(Error::input("must specify exactly one of wavefrontsize32 and wavefrontsize64"));
        }
        if set.has(Feature::Wavefrontsize16) || set.has(Feature::Wavefrontsize32) && own.has(Feature::Wavefrontsize64) {
            return Err(
                Error::unsupported(format_args!("this wavefront size on {}", cpu.name())).because(Fault::WaveSize)
            );
        }
        if let Some(changed) = DEFINING_FEATURES.into_iter().find(|&feature| set.has(feature) != own.has(feature)) {
            let verb = if set.has(changed) { "with" } else { "without" };
            return Err(Error::unsupported(format_args!("{} {verb} the feature {}", cpu.name(), changed.name())));
        }
        let setting = |support: Feature, name: &str| match requests(features).filter(|entry| entry.0 == name).last() {
            _ if !own.has(support) => Setting::Unsupported,
            None => Setting::Any,
            Some((_, true)) => Setting::On,
            Some((_, false)) => Setting::Off,
        };
        Ok(Subtarget {
            features: set,
            cpu,
            generation: match cpu.version().0 {
                ..=9 => Generation::Gfx9,
                10 => Generation::Gfx10,
                11 => Generation::Gfx11,
                _ => Generation::Gfx12,
            },
            os,
            hw_mode: cpu.hw_mode(set.has(Feature::Wavefrontsize32)),
            xnack: setting(Feature::XnackSupport, "xnack"),
            sram_ecc: setting(Feature::SrameccSupport, "sramecc"),
        })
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
    pub fn cpu(&self) -> Cpu {
        self.cpu
    }

    #[inline]
    pub fn generation(&self) -> Generation {
        self.generation
    }

    pub fn os(&self) -> Os {
        self.os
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

/// The CPU's features, then llc's defaults, then the user's wishes.
fn resolve(mut set: FeatureSet, os: Os, features: &str) -> FeatureSet {
    let always = [Feature::PromoteAlloca, Feature::LoadStoreOpt, Feature::EnableDs128, Feature::EnablePrtStrictNull];
    always.into_iter().chain([Feature::FlatForGlobal]).for_each(|feature| set.set(feature, true));
    if os == Os::Hsa {
        set.set(Feature::UnalignedAccessMode, true);
        set.set(Feature::TrapHandler, true);
    }
    for (name, on) in requests(features) {
        set.set_named(name, on);
    }
    if !set.has(Feature::Wavefrontsize64) {
        set.set(Feature::Wavefrontsize32, true);
    }
    set
}

fn refuse_cpu(name: &str) -> Error {
    let digits = name.strip_prefix("gfx").unwrap_or_default();
    let family =
        if digits.contains('-') { digits.split('-').next() } else { digits.get(..digits.len().saturating_sub(2)) };
    let nearest = match family.and_then(|major| major.parse::<u32>().ok()) {
        Some(10) => Cpu::Gfx1010,
        Some(11..) => Cpu::Gfx1200,
        _ => Cpu::Gfx942,
    };
    let error = match name {
        "" => Error::unsupported("code for no particular CPU"),
        _ if is_llvm_cpu(name) => Error::unsupported(format_args!("the CPU {name}")),
        _ => Error::unsupported(format_args!("the CPU {name}, which llc 22 does not know either")),
    };
    let ours = Cpu::ALL.map(Cpu::name).join(", ");
    error
        .with_help(format!("the nearest of {ours} is {}", nearest.name()))
        .because(Fault::UnknownCpu)
        .with_suggestions(vec![nearest.name().into()])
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
    }

    #[test]
    fn another_cpu_is_refused_with_the_nearest() {
        let nearest = ["gfx90a", "gfx1030", "gfx1100", "gfx10-3-generic", "tonga"];
        let nearest = nearest.map(|cpu| hsa(cpu, "").unwrap_err().suggestions[0].clone());
        assert_eq!(nearest, ["gfx942", "gfx1010", "gfx1200", "gfx1010", "gfx942"]);
    }
}
