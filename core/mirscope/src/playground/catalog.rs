//! What the page's controls can be set to, from the pipeline table.

use amdgpu::families::{self, FEATURED, Family};
use amdgpu_facts::Cpu;
use api::{Catalog, CpuGroup, CpuInfo, PassInfo, make};
use codegen::{Group, Pass};
use llc::pipeline::{self, Pipeline};
use mir::{Arrange, Manager};

use super::{start, tuning};

/// The CPUs, the passes in llc's order within each group, and the places where the way to assembly can start.
pub fn catalog() -> Catalog {
    let optimising: Vec<&str> = Pipeline::of_level(2).passes().map(|pass| pass.name).collect();
    // A pass of -O0 alone sorts with the pass that follows it there.
    let plain: Vec<&str> = Pipeline::of_level(0).passes().map(|pass| pass.name).collect();
    let position = |name: &str| optimising.iter().position(|&other| other == name);
    let rank = |name| {
        position(name).or_else(|| plain.iter().skip_while(|&&other| other != name).find_map(|other| position(other)))
    };

    let mut passes: Vec<&Pass> = pipeline::passes().filter(|pass| pass.name_in(Manager::Legacy).is_some()).collect();
    passes.arrange_by_key(|pass| {
        (pass.group != Group::Selection, pass.group as u8, rank(pass.name).unwrap_or(usize::MAX))
    });
    let passes: Vec<PassInfo> = passes.into_iter().map(describe).collect();
    let owned = |names: Vec<&str>| names.into_iter().map(str::to_owned).collect();
    let cpu_groups = cpu_groups();
    let cpus = cpu_groups.iter().flat_map(|group| &group.cpus).map(|cpu| cpu.name.as_str());
    make!(Catalog {
        cpus: owned(cpus.filter(|name| !name.is_empty()).collect()),
        cpu_groups,
        passes,
        pipeline: owned(optimising),
        starts: owned(start::choices(0)),
        pipeline_starts: owned(start::choices(2)),
        flags: tuning::offered_flags(),
    })
}

/// The featured CPUs, and then each family: its chips, its generic targets and its aliases.
fn cpu_groups() -> Vec<CpuGroup> {
    let info = |&cpu: &Cpu| {
        let features = families::common_features(cpu).into_iter().map(str::to_owned).collect();
        make!(CpuInfo { name: cpu.name().to_owned(), description: families::description(cpu), features })
    };
    let group =
        |title: &str, cpus: &[Cpu]| make!(CpuGroup { title: title.to_owned(), cpus: cpus.iter().map(info).collect() });
    let mut others: Vec<Cpu> = Cpu::ALL.into_iter().filter(|cpu| !FEATURED.contains(cpu)).collect();
    others.arrange_by_key(|&cpu| (Family::of(cpu), cpu.canonical() != cpu, !families::is_chip(cpu), cpu.version()));

    let mut groups = vec![group("Featured", &FEATURED)];
    for cpus in others.chunk_by(|&a, &b| Family::of(a) == Family::of(b)) {
        let family = Family::of(cpus[0]);
        let mut group = group(family.title(), cpus);
        if family == Family::Unspecified {
            group.cpus.push(CpuInfo::default());
        }
        groups.push(group);
    }
    groups
}

fn describe(pass: &Pass) -> PassInfo {
    let group = match pass.group {
        Group::Selection => "On generic MIR",
        Group::Ssa => "On SSA",
        Group::RegAlloc => "Around register allocation",
        Group::Frame => "Frames and spills",
        Group::Late => "After allocation",
        Group::Analysis => "Analyses",
    };
    let (name, mut sentence) = (pass.name.to_owned(), pass.sentence.to_owned());
    if let Some(percent) = super::agreement(pass.name).filter(|&percent| percent < 100.0) {
        sentence = with_agreement(&sentence, percent);
    }
    make!(PassInfo { name, sentence, group: group.to_owned(), optional: pass.optional, supported: true })
}

pub(super) fn with_agreement(sentence: &str, percent: f32) -> String {
    format!("{sentence} Agrees with llc on {percent:.1} % of the functions measured.")
}
