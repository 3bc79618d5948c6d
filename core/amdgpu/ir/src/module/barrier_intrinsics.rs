//! AMDGPU lower intrinsics.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "amdgpu-lower-intrinsics", title: "AMDGPU lower intrinsics", run: Run::Lacking, ..Pass::BASE };
