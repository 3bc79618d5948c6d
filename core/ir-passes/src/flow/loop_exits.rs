//! Fixup each natural loop to have a single exit block.

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "unify-loop-exits",
    title: "Fixup each natural loop to have a single exit block",
    run: Run::Lacking,
    ..Pass::BASE
};
