//! CodeGen Prepare.

use crate::prelude::*;

pub static PASS: Pass = Pass { name: "codegenprepare", title: "CodeGen Prepare", run: Run::Lacking, ..Pass::BASE };
