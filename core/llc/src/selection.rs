//! Instruction selection as the first machine pass of a command that starts from LLVM IR.

use amdgpu_passes::ssa::select_nothing;
use codegen::Pass;
use codegen::manager::WithoutBlocks;
use mir::{Error, Result};
use support::flags::Flags;

use crate::flags_before_mir::UNREAD_BY_SELECTION;

pub(crate) static PASS: Pass = Pass {
    sentence: "Turns the function's LLVM IR into machine instructions.",
    without_blocks: WithoutBlocks::Runs,
    run: amdgpu_dag::select,
    ..select_nothing::PASS
};

pub(crate) fn check(flags: &Flags) -> Result<()> {
    let is_unread = |name: &str| UNREAD_BY_SELECTION.iter().any(|row| row.0 == name);
    match flags.iter().find(|setting| is_unread(setting.spec.name)) {
        Some(setting) => Err(Error::unsupported(format_args!("{setting} in instruction selection"))),
        None => Ok(()),
    }
}
