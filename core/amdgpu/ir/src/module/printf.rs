//! AMDGPU Printf lowering.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "amdgpu-printf-runtime-binding", title: "AMDGPU Printf lowering", run: Run::Lacking, ..Pass::BASE };
