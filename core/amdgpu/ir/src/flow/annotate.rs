//! SI annotate control flow.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "si-annotate-control-flow", title: "SI annotate control flow", run: Run::Lacking, ..Pass::BASE };
