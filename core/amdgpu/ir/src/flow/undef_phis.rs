//! AMDGPU Rewrite Undef for PHI.

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-rewrite-undef-for-phi",
    title: "AMDGPU Rewrite Undef for PHI",
    run: Run::Lacking,
    ..Pass::BASE
};
