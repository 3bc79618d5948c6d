//! Pre-ISel Intrinsic Lowering.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "pre-isel-intrinsic-lowering", title: "Pre-ISel Intrinsic Lowering", run: Run::Lacking, ..Pass::BASE };
