//! Lower buffer fat pointer operations to buffer resources.

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-lower-buffer-fat-pointers",
    title: "Lower buffer fat pointer operations to buffer resources",
    run: Run::Lacking,
    ..Pass::BASE
};
