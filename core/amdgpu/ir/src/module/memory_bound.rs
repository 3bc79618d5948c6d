//! Analysis if a function is memory bound.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "amdgpu-perf-hint", title: "Analysis if a function is memory bound", run: Run::Lacking, ..Pass::BASE };
