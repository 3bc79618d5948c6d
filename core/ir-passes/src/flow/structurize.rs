//! Structurize control flow.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "structurizecfg", title: "Structurize control flow", run: Run::Lacking, ..Pass::BASE };
