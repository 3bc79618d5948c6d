//! What happens when a pass has no way for an instruction: an error, or a mark that sends the function to the DAG.

pub use amdgpu_ir::selector::ABORT;
use ir_passes::llc_remarks::{MISSED, selects};
use mir::DebugLoc;

use crate::prelude::*;

/// How llc tells of a failure.
pub(crate) struct Complaint<'a> {
    /// The name that `-pass-remarks-missed` must match.
    pub author: &'a str,
    pub text: String,
    /// A location, or the subprogram.
    pub place: DebugLoc,
}

/// The function stays as it is, half done. Later passes leave it alone.
pub(crate) fn fail(func: &mut Function, error: Error, complaint: Complaint) -> Result<()> {
    let Complaint { author, text, place } = complaint;
    let with_name = format!("{text} (in function: {})", func.name);
    if func.options.get(ABORT) == "1" {
        return Err(error.in_llc_words(format!("LLVM ERROR: {with_name}")));
    }
    if let Some(inst) = error.inst() {
        func.declined(&[inst], || error.message.clone());
    }
    if selects(&func.options.flags, MISSED, author)? {
        match place.and_then(|node| func.ir.location(node)) {
            Some(at) => {
                let file = func.ir.di_file(at.scope).map_or("", |file| file.name);
                func.warn(format_args!("remark: {file}:{}:{}: {text}", at.line, at.column));
            }
            None if place.is_some() => func.warn(format_args!("remark: {}: {text}", func.definition_place())),
            None => func.warn(format_args!("remark: <unknown>:0:0: {with_name}")),
        }
    }
    func.properties |= Properties::FAILED_ISEL;
    Ok(())
}

/// For an instruction of the MIR, which llc quotes after `words`.
pub(crate) fn fail_on(func: &mut Function, inst: Inst, error: Error, author: &str, words: &str) -> Result<()> {
    let place = func[inst].loc.take();
    let text = format!("{words}: {}", func.dump_inst(inst));
    func[inst].loc = place;
    fail(func, error.on(inst), Complaint { author, text, place })
}

pub static RESET: Pass = Pass {
    name: "reset-machine-function",
    is_legacy_only: true,
    is_unregistered: true,
    title: "ResetMachineFunction",
    sentence: "Drops the types of registers, or all the code if GlobalISel has failed on the function.",
    without_blocks: WithoutBlocks::Runs,
    run: reset,
    ..Pass::BASE
};

fn reset(func: &mut Function, _: &mut Context) -> Result<()> {
    if !func.properties.contains(Properties::FAILED_ISEL) {
        func.drop_types();
        return Ok(());
    }
    match func.options.get(ABORT) {
        "1" => return Err(Error::fatal("Instruction selection failed")),
        "2" => func.warn(format_args!("warning: Instruction selection used fallback path for {}", func.name)),
        _ => {}
    }
    func.drop_code()
}

/// The DAG, for a function that has been reset.
pub static FALL_BACK: Pass = Pass {
    name: "amdgpu-isel",
    is_legacy_only: true,
    is_unregistered: true,
    title: "AMDGPU DAG->DAG Pattern Instruction Selection",
    sentence: "Selects instructions through the DAG, if GlobalISel has failed on the function.",
    without_blocks: WithoutBlocks::Runs,
    run: linked(|func, cx| match func.properties.contains(Properties::SELECTED) {
        true => Ok(()),
        false => amdgpu_dag::select(func, cx),
    }),
    ..Pass::BASE
};
