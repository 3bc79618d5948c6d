//! Global Value Numbering.

use crate::prelude::*;

pub static PASS: Pass = Pass { name: "gvn", title: "Global Value Numbering", run: Run::Lacking, ..Pass::BASE };
