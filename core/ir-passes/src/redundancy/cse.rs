//! Early CSE.

use crate::prelude::*;

pub static PASS: Pass = Pass { name: "early-cse", title: "Early CSE", run: Run::Lacking, ..Pass::BASE };
