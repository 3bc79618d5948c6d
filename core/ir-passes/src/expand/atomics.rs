//! Expand Atomic instructions.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "atomic-expand", title: "Expand Atomic instructions", run: Run::Lacking, ..Pass::BASE };
