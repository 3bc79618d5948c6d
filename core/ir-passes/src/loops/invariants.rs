//! Loop Invariant Code Motion.

use crate::prelude::*;

pub static PASS: Pass = Pass { name: "licm", title: "Loop Invariant Code Motion", run: Run::Lacking, ..Pass::BASE };
