//! AMDGPU atomic optimizations.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "amdgpu-atomic-optimizer", title: "AMDGPU atomic optimizations", run: Run::Lacking, ..Pass::BASE };

pub const STRATEGY: Flag<&str> = Flag::choice(
    "amdgpu-atomic-optimizer-strategy",
    &["Iterative", "DPP", "None"],
    "How the lanes of a wave combine their values before one of them does the atomic operation.",
);
