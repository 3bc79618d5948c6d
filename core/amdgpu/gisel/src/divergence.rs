//! Divergence lowering.

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-global-isel-divergence-lowering",
    is_legacy_only: true,
    title: "AMDGPU GlobalISel divergence lowering",
    sentence: "Turns divergent booleans that cross blocks into lane masks.",
    group: Group::Selection,
    run: linked(|_, _| Err(Error::unsupported("the pass amdgpu-global-isel-divergence-lowering"))),
    ..Pass::BASE
};
