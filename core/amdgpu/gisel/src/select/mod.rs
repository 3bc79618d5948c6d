//! Selection.

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "instruction-select",
    is_legacy_only: true,
    title: "InstructionSelect",
    sentence: "Replaces each generic operation with instructions of the CPU.",
    group: Group::Selection,
    run: linked(|_, _| Err(Error::unsupported("the pass instruction-select"))),
    ..Pass::BASE
};
