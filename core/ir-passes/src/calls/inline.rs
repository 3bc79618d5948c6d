//! Inliner for always_inline functions.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "always-inline", title: "Inliner for always_inline functions", run: Run::Lacking, ..Pass::BASE };
