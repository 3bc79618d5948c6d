//! Expand reduction intrinsics.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "expand-reductions", title: "Expand reduction intrinsics", run: Run::Lacking, ..Pass::BASE };
