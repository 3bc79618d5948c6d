//! The IR translator. `amdgpu_dag::prepare` gives the IR analyses.

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "irtranslator",
    is_legacy_only: true,
    title: "IRTranslator",
    sentence: "Turns the function's LLVM IR into generic machine instructions.",
    group: Group::Selection,
    without_blocks: WithoutBlocks::Runs,
    run: linked(|_, _| Err(Error::unsupported("the pass irtranslator"))),
    ..Pass::BASE
};
