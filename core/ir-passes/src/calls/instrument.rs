//! Instrument function entry/exit with calls to e.g. mcount() (post inlining).

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "post-inline-ee-instrument",
    title: "Instrument function entry/exit with calls to e.g. mcount() (post inlining)",
    run: Run::Lacking,
    ..Pass::BASE
};
