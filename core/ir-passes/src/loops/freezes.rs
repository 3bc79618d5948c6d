//! Canonicalize Freeze Instructions in Loops.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "canon-freeze", title: "Canonicalize Freeze Instructions in Loops", run: Run::Lacking, ..Pass::BASE };
