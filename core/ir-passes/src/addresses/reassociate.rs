//! Nary reassociation.

use crate::prelude::*;

pub static PASS: Pass = Pass { name: "nary-reassociate", title: "Nary reassociation", run: Run::Lacking, ..Pass::BASE };
