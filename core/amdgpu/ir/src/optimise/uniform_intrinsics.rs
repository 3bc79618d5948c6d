//! AMDGPU Uniform Intrinsic Combine.

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-uniform-intrinsic-combine",
    title: "AMDGPU Uniform Intrinsic Combine",
    run: Run::Lacking,
    ..Pass::BASE
};
