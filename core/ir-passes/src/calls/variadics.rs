//! Expand variadic functions.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "expand-variadics", title: "Expand variadic functions", run: Run::Lacking, ..Pass::BASE };
