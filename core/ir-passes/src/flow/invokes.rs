//! Lower invoke and unwind, for unwindless code generators.

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "lowerinvoke",
    title: "Lower invoke and unwind, for unwindless code generators",
    run: Run::Lacking,
    ..Pass::BASE
};
