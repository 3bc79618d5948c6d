//! Loop Data Prefetch.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "loop-data-prefetch", title: "Loop Data Prefetch", run: Run::Lacking, ..Pass::BASE };
