//! AMDGPU Promote Alloca.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "amdgpu-promote-alloca", title: "AMDGPU Promote Alloca", run: Run::Lacking, ..Pass::BASE };
