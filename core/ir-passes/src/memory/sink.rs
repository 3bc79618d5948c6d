//! Code sinking.

use crate::prelude::*;

pub static PASS: Pass = Pass { name: "sink", title: "Code sinking", run: Run::Lacking, ..Pass::BASE };
