//! Straight line strength reduction.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "slsr", title: "Straight line strength reduction", run: Run::Lacking, ..Pass::BASE };
