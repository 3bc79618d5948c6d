//! AMDGPU Lower Kernel Arguments.

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-lower-kernel-arguments",
    title: "AMDGPU Lower Kernel Arguments",
    run: Run::Lacking,
    ..Pass::BASE
};
