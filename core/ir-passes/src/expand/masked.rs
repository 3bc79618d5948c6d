//! Scalarize Masked Memory Intrinsics.

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "scalarize-masked-mem-intrin",
    title: "Scalarize Masked Memory Intrinsics",
    run: Run::Lacking,
    ..Pass::BASE
};
