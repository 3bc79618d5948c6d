//! Convert irreducible control-flow into natural loops.

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "fix-irreducible",
    title: "Convert irreducible control-flow into natural loops",
    run: Run::Lacking,
    ..Pass::BASE
};
