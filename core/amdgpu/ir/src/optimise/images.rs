//! AMDGPU Image Intrinsic Optimizer.

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-image-intrinsic-opt",
    title: "AMDGPU Image Intrinsic Optimizer",
    run: Run::Lacking,
    ..Pass::BASE
};
