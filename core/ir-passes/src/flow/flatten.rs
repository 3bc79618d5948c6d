//! Flatten the CFG.

use crate::prelude::*;

pub static PASS: Pass = Pass { name: "flattencfg", title: "Flatten the CFG", run: Run::Lacking, ..Pass::BASE };
