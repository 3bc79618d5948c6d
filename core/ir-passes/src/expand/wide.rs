//! Expand IR instructions.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "expand-ir-insts", title: "Expand IR instructions", run: Run::Lacking, ..Pass::BASE };
