//! The CPUs as people know them: by family and product, and in short lists.

use amdgpu_facts::{Cpu, Feature, forms};
use mir::{Arrange, Opcode};

/// The CPUs that come first in lists, and that are tried without being asked for.
pub const FEATURED: [Cpu; 3] = [Cpu::Gfx942, Cpu::Gfx1010, Cpu::Gfx1200];

/// A heading for a list of CPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    Cdna,
    Gfx125,
    Gfx12,
    Gfx115,
    Gfx11,
    Gfx103,
    Gfx101,
    Gfx9,
    Gfx8,
    Gfx7,
    Gfx6,
    Unspecified,
}

impl Family {
    pub fn of(cpu: Cpu) -> Family {
        match cpu.version() {
            _ if matches!(cpu, Cpu::Generic | Cpu::GenericHsa) => Family::Unspecified,
            (..=6, _, _) => Family::Gfx6,
            (7, _, _) => Family::Gfx7,
            (8, _, _) => Family::Gfx8,
            (9, _, _) if cpu.features().has(Feature::MaiInsts) => Family::Cdna,
            (9, _, _) => Family::Gfx9,
            (10, ..3, _) => Family::Gfx101,
            (10, _, _) => Family::Gfx103,
            (11, ..5, _) => Family::Gfx11,
            (11, _, _) => Family::Gfx115,
            (_, ..5, _) => Family::Gfx12,
            (_, _, _) => Family::Gfx125,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Family::Cdna => "gfx9 with matrix cores: CDNA",
            Family::Gfx125 => "gfx12.5",
            Family::Gfx12 => "gfx12: RDNA 4",
            Family::Gfx115 => "gfx11.5: RDNA 3.5",
            Family::Gfx11 => "gfx11: RDNA 3",
            Family::Gfx103 => "gfx10.3: RDNA 2",
            Family::Gfx101 => "gfx10.1: RDNA 1",
            Family::Gfx9 => "gfx9: Vega",
            Family::Gfx8 => "gfx8: Volcanic Islands",
            Family::Gfx7 => "gfx7: Sea Islands",
            Family::Gfx6 => "gfx6: Southern Islands",
            Family::Unspecified => "No particular CPU",
        }
    }
}

/// Whether the name is a chip's own, and not an alias or a generic target.
pub fn is_chip(cpu: Cpu) -> bool {
    cpu.canonical() == cpu && !cpu.name().contains("generic")
}

/// What the name stands for, or some products with that chip. It is empty where LLVM's manual names none.
pub fn description(cpu: Cpu) -> String {
    if cpu.canonical() != cpu && Family::of(cpu) != Family::Unspecified {
        return format!("another name for {}", cpu.canonical().name());
    }
    let text = match cpu {
        Cpu::Generic => "the default outside amdhsa",
        Cpu::GenericHsa => "the default for amdhsa",
        Cpu::Gfx700 => "A6-7000, A10-7300, FX-7500",
        Cpu::Gfx701 => "FirePro W9100, S9150",
        Cpu::Gfx702 => "Radeon R9 290",
        Cpu::Gfx703 => "E1-2100, A4-5000",
        Cpu::Gfx704 => "Radeon HD 7790, R7 260",
        Cpu::Gfx801 => "A10-8700P, FX-9800P",
        Cpu::Gfx802 => "Radeon R9 285, 380",
        Cpu::Gfx803 => "Radeon R9 Fury, RX 480, Instinct MI8",
        Cpu::Gfx805 => "FirePro S7150, W7100",
        Cpu::Gfx900 => "Radeon RX Vega, Instinct MI25",
        Cpu::Gfx902 => "Ryzen 2200G, 2400G",
        Cpu::Gfx906 => "Instinct MI50, MI60, Radeon VII",
        Cpu::Gfx908 => "Instinct MI100",
        Cpu::Gfx90a => "Instinct MI210, MI250",
        Cpu::Gfx90c => "Ryzen 4300G to 4700G",
        Cpu::Gfx942 => "Instinct MI300A, MI300X",
        Cpu::Gfx1010 => "Radeon RX 5600M, 5700",
        Cpu::Gfx1011 => "Radeon Pro V520, 5600M",
        Cpu::Gfx1012 => "Radeon RX 5500",
        Cpu::Gfx1030 => "Radeon RX 6800, 6900 XT, PRO W6800",
        Cpu::Gfx1031 => "Radeon RX 6700 XT",
        Cpu::Gfx1100 => "Radeon RX 7900, PRO W7800, W7900",
        Cpu::Gfx1101 => "Radeon RX 7700, 7800 XT",
        Cpu::Gfx1102 => "Radeon RX 7600",
        Cpu::Gfx1150 => "Radeon 890M",
        Cpu::Gfx1151 => "Radeon 8060S",
        Cpu::Gfx1152 => "Radeon 860M",
        Cpu::Gfx1200 => "Radeon RX 9060",
        Cpu::Gfx1201 => "Radeon RX 9070",
        Cpu::Gfx9Generic => "runs on all of Vega",
        Cpu::Gfx9_4Generic => "runs on gfx942 and gfx950",
        Cpu::Gfx10_1Generic => "runs on all of RDNA 1",
        Cpu::Gfx10_3Generic => "runs on all of RDNA 2",
        Cpu::Gfx11Generic => "runs on all of RDNA 3 and 3.5",
        Cpu::Gfx12Generic => "runs on all of RDNA 4",
        _ => "",
    };
    text.to_owned()
}

/// The entries of `-mattr` that people commonly give, as far as `cpu` has the choice.
pub fn common_features(cpu: Cpu) -> Vec<&'static str> {
    let has = |feature| cpu.features().has(feature);
    let is_rdna = has(Feature::Gfx10Insts) && !has(Feature::Gfx1250Insts);
    let choices: [(bool, &[&str]); 6] = [
        (is_rdna, &["+wavefrontsize32", "+wavefrontsize64", "+cumode"]),
        (has(Feature::True16), &["+real-true16", "-real-true16"]),
        (has(Feature::FlatScratchInsts) && !has(Feature::ArchitectedFlatScratch), &["+enable-flat-scratch"]),
        (has(Feature::XnackSupport), &["+xnack", "-xnack"]),
        (has(Feature::SrameccSupport), &["+sramecc", "-sramecc"]),
        (has(Feature::Gfx90aInsts) && !has(Feature::Gfx1250Insts), &["+tgsplit"]),
    ];
    choices.into_iter().filter(|choice| choice.0).flat_map(|choice| choice.1).copied().collect()
}

/// The chips that have `opcode`, oldest first. See [`forms::cpus_with`].
pub fn chips_with(opcode: Opcode) -> Vec<Cpu> {
    let mut chips: Vec<Cpu> = forms::cpus_with(opcode).filter(|&cpu| is_chip(cpu)).collect();
    chips.arrange_by_key(|cpu| cpu.version());
    chips
}

/// Names exactly these chips, which are in order, in few words: `gfx90a, gfx942, gfx10.3 and gfx11`.
pub fn short_list(chips: &[Cpu]) -> String {
    let all = || Cpu::ALL.into_iter().filter(|&cpu| is_chip(cpu));
    let missing: Vec<Cpu> = all().filter(|cpu| !chips.contains(cpu)).collect();
    let is_whole = |cpu: Cpu| missing.iter().all(|other| other.version().0 != cpu.version().0);
    let mut parts = Vec::new();
    let follows = |a: &Cpu, b: &Cpu| match b.version().0 - a.version().0 {
        0 => true,
        1 => is_whole(*a) && is_whole(*b),
        _ => false,
    };
    for run in chips.chunk_by(follows) {
        let (first, last) = (run[0].version().0, run[run.len() - 1].version().0);
        if !is_whole(run[0]) {
            let others: Vec<Cpu> = missing.iter().copied().filter(|cpu| cpu.version().0 == first).collect();
            parts.extend(part_of_generation(run, &others));
        } else if last - first >= 2 {
            parts.push(format!("gfx{first} to gfx{last}"));
        } else {
            parts.extend((first..=last).map(|major| format!("gfx{major}")));
        }
    }
    match parts.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => parts.concat(),
    }
}

/// Names `chips`, whose generation also has the `others`.
fn part_of_generation(chips: &[Cpu], others: &[Cpu]) -> Vec<String> {
    let mut parts = Vec::new();
    for group in chips.chunk_by(|a, b| a.version().1 == b.version().1) {
        let (major, minor, _) = group[0].version();
        if major >= 10 && group.len() > 2 && others.iter().all(|other| other.version().1 != minor) {
            parts.push(format!("gfx{major}.{minor}"));
        } else {
            parts.extend(group.iter().map(|cpu| cpu.name().to_owned()));
        }
    }
    if parts.len() > others.len() + 1 {
        let names: Vec<&str> = others.iter().map(|cpu| cpu.name()).collect();
        return vec![format!("gfx{} (not {})", chips[0].version().0, names.join(", "))];
    }
    parts
}

#[cfg(test)]
mod tests {
    use amdgpu_facts::op;

    use super::*;

    #[test]
    fn lists_follow_the_assembler_and_not_the_encodings() {
        let list = |opcode| short_list(&chips_with(opcode));
        assert_eq!(list(op::V_MFMA_F32_4X4X1F32_e64), "gfx908, gfx90a, gfx942 and gfx950");
        assert_eq!(list(op::S_MOV_B32), "gfx6 to gfx12");
        assert_eq!(list(op::S_DELAY_ALU), "gfx11 and gfx12");
        assert_eq!(list(op::S_ADD_F32), "gfx11.5 and gfx12");
        assert_eq!(list(op::V_MAC_F32_e32), "gfx6 to gfx8, gfx9 (not gfx942, gfx950) and gfx10.1");
        assert_eq!(list(op::SI_SPILL_V32_SAVE), "");
    }
}
