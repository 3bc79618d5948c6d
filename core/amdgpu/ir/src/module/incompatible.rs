//! AMDGPU Remove Incompatible Functions.

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-remove-incompatible-functions",
    title: "AMDGPU Remove Incompatible Functions",
    run: Run::Lacking,
    ..Pass::BASE
};
