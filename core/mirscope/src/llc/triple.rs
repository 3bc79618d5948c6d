//! Target triples.

use mir::{Error, Result, suggest};

const SYSTEMS: [&str; 3] = ["amdhsa", "amdpal", "mesa3d"];

/// The CPU that a newer triple such as `amdgpu9.42` stands for.
pub(crate) fn cpu_of(triple: &str) -> Option<&'static str> {
    let newer = [("amdgpu9.42", "gfx942"), ("amdgpu10.10", "gfx1010"), ("amdgpu12.00", "gfx1200")];
    newer.iter().find(|(arch, _)| triple.split('-').next() == Some(arch)).map(|(_, cpu)| *cpu)
}

/// The triple as llc holds it: the system in third place, and `unknown` for an empty part.
pub(super) fn normalize(triple: &str) -> Result<String> {
    let mut parts: Vec<&str> = triple.split('-').collect();
    if parts[0] != "amdgcn" && cpu_of(triple).is_none() {
        let error = Error::unsupported(format_args!("the target {}", suggest::clip(parts[0])));
        return Err(error.with_help("mirscope has amdgcn, with gfx942, gfx1010 and gfx1200").with_code("other-target"));
    }
    parts[0] = "amdgcn";
    if parts.get(1).is_some_and(|part| SYSTEMS.contains(part)) {
        parts.insert(1, "");
    }
    Ok(parts.iter().map(|&part| if part.is_empty() { "unknown" } else { part }).collect::<Vec<_>>().join("-"))
}
