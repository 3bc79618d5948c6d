//! AMDGPU Preload Kernel Arguments.

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-preload-kernel-arguments",
    title: "AMDGPU Preload Kernel Arguments",
    run: Run::Lacking,
    ..Pass::BASE
};
