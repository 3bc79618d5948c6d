//! Lower SwitchInst's to branches.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "lowerswitch", title: "Lower SwitchInst's to branches", run: Run::Lacking, ..Pass::BASE };
