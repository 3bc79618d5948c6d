//! Loop Strength Reduction.

use crate::prelude::*;

pub static PASS: Pass = Pass { name: "loop-reduce", title: "Loop Strength Reduction", run: Run::Lacking, ..Pass::BASE };
