//! Lower uses of LDS variables from non-kernel functions.

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-lower-module-lds",
    title: "Lower uses of LDS variables from non-kernel functions",
    run: Run::Lacking,
    ..Pass::BASE
};
