//! AMDGPU Annotate Uniform Values.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "amdgpu-annotate-uniform", title: "AMDGPU Annotate Uniform Values", run: Run::Lacking, ..Pass::BASE };
