//! AMDGPU Software lowering of LDS.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "amdgpu-sw-lower-lds", title: "AMDGPU Software lowering of LDS", run: Run::Lacking, ..Pass::BASE };
