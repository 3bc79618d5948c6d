//! Canonicalize natural loops.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "loop-simplify", title: "Canonicalize natural loops", run: Run::Lacking, ..Pass::BASE };
