//! Target triples, and those of newer LLVM releases, which name a CPU too.

use amdgpu::subtarget::Cpu;
use support::{Error, Result, suggest};

const ARCH: &str = "amdgcn";
/// What follows it is a CPU's version.
const NEWER_ARCH: &str = "amdgpu";
const SYSTEMS: [&str; 3] = ["amdhsa", "amdpal", "mesa3d"];
const VENDORS: [&str; 2] = ["amd", "mesa"];

fn arch(triple: &str) -> &str {
    triple.split('-').next().unwrap_or_default()
}

/// Whether this is a triple that llc 22 lacks and a newer one has.
pub fn is_newer(triple: &str) -> bool {
    arch(triple) == NEWER_ARCH || cpu_of(triple).is_some()
}

/// The CPU that a newer triple stands for: gfx942 for `amdgpu9.42`, gfx10-3-generic for `amdgpu10.3`.
pub fn cpu_of(triple: &str) -> Option<String> {
    let version = arch(triple).strip_prefix(NEWER_ARCH)?;
    let name = match version.split_once('.') {
        Some((major, minor)) if minor.len() == 1 => format!("gfx{major}-{minor}-generic"),
        Some((major, minor)) => format!("gfx{major}{minor}"),
        None => format!("gfx{version}-generic"),
    };
    Cpu::named(&name).map(|_| name)
}

/// The triple as llc 22 would write it.
pub fn without_cpu(triple: &str) -> String {
    if is_newer(triple) { format!("{ARCH}{}", &triple[arch(triple).len()..]) } else { triple.to_owned() }
}

/// The triple as llc holds it: the vendor in second place, the system in third, and `unknown` for an empty part.
pub(crate) fn normalize(triple: &str) -> String {
    if triple.is_empty() {
        return String::new();
    }
    let triple = without_cpu(triple);
    let mut parts: Vec<&str> = triple.split('-').collect();
    match parts[1..] {
        [system, vendor, ..] if SYSTEMS.contains(&system) && VENDORS.contains(&vendor) => parts.swap(1, 2),
        [system, ..] if SYSTEMS.contains(&system) => parts.insert(1, ""),
        _ => {}
    }
    parts.iter().map(|&part| if part.is_empty() { "unknown" } else { part }).collect::<Vec<_>>().join("-")
}

/// Reads `-march`, which may be empty.
pub(crate) fn is_our_arch(name: &str) -> Result<bool> {
    if name.is_empty() || name == ARCH { Ok(name == ARCH) } else { Err(other_target(name)) }
}

/// Refuses a triple for another target, and one that llc 22 lacks.
pub(crate) fn check(triple: &str, is_lenient: bool) -> Result<()> {
    match arch(triple) {
        ARCH => Ok(()),
        _ if is_newer(triple) && is_lenient => Ok(()),
        name if is_newer(triple) => Err(Error::input(format!("llc 22 does not know the newer triple {name}"))),
        "" => Err(Error::input("without a triple, llc compiles for the machine that it runs on")
            .with_help("add -mtriple=amdgcn")),
        name => Err(other_target(name)),
    }
}

fn other_target(name: &str) -> Error {
    Error::unsupported(format_args!("the target {}", suggest::clip(name))).with_help("mirscope has amdgcn")
}
