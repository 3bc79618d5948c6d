//! Split GEPs to a variadic base and a constant offset for better CSE.

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "separate-const-offset-from-gep",
    title: "Split GEPs to a variadic base and a constant offset for better CSE",
    run: Run::Lacking,
    ..Pass::BASE
};
