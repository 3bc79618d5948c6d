//! AMDGPU Inline All Functions.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "amdgpu-always-inline", title: "AMDGPU Inline All Functions", run: Run::Lacking, ..Pass::BASE };
