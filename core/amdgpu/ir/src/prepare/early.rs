//! AMDGPU IR optimizations.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "amdgpu-codegenprepare", title: "AMDGPU IR optimizations", run: Run::Lacking, ..Pass::BASE };
