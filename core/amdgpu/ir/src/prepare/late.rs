//! AMDGPU IR late optimizations.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "amdgpu-late-codegenprepare", title: "AMDGPU IR late optimizations", run: Run::Lacking, ..Pass::BASE };
