//! Loop-Closed SSA Form Pass.

use crate::prelude::*;

pub static PASS: Pass = Pass { name: "lcssa", title: "Loop-Closed SSA Form Pass", run: Run::Lacking, ..Pass::BASE };
