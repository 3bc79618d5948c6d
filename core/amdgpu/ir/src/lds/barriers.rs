//! AMDGPU lowering of execution synchronization.

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-lower-exec-sync",
    title: "AMDGPU lowering of execution synchronization",
    run: Run::Lacking,
    ..Pass::BASE
};
