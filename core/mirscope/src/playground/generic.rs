//! Where generic MIR goes on to assembly.

use amdgpu::prelude::Function;
use amdgpu_facts::facts;
use codegen::Group;
use llc::pipeline::{self, Pipeline};
use llc::{Command, flags};
use mir::facts::DescFlags;
use mir::{Manager, Properties};

use super::search::lines_with;

const ASSIGNING_BANKS: &str = "amdgpu-regbankselect";
const FITTING_BANKS: &str = "amdgpu-regbanklegalize";

pub(super) fn is_generic(func: &Function) -> bool {
    let is_typed = |reg: mir::Reg| func[reg].ty.is_some() && func[reg].class.is_none() && func.is_mentioned(reg);
    !func.properties.contains(Properties::SELECTED)
        && (func.whole_body().any(|inst| func[inst].is_generic()) || func.virt_regs().any(is_typed))
}

/// The same for text that has not been parsed. It may say so of more.
pub(super) fn looks_generic(text: &str) -> bool {
    let is_opcode = |word: &str| {
        word.starts_with("G_") && facts().opcode_named(word).is_some_and(|it| facts().desc(it).has(DescFlags::PRE_ISEL))
    };
    let code_with = |needle| {
        let code = |line: &str| line.bytes().position(|byte| byte == b';' || byte == b'#').unwrap_or(line.len());
        lines_with(text, needle).map(move |(_, line)| &line[..code(line)])
    };
    code_with("G_").any(|code| code.split_ascii_whitespace().any(is_opcode))
        || [":_(", "gpr("].into_iter().any(|type_mark| code_with(type_mark).any(|code| code.contains(type_mark)))
}

pub(super) fn is_global_pass(name: &str) -> bool {
    pipeline::find(Manager::Legacy, name).is_some_and(|pass| pass.group == Group::Selection)
}

/// Gives `command` the pipeline that has the `named` passes. MIR has no IR to fall back to, so a failure is an error.
pub(super) fn switch_on<'a>(command: &mut Command, mut named: impl Iterator<Item = &'a str>) {
    command.flags.turn_on(flags::GLOBAL_ISEL);
    command.flags.remove(&[flags::ABORT.spec]);
    if named.any(|name| name == ASSIGNING_BANKS || name == FITTING_BANKS) {
        command.flags.turn_on(flags::NEW_BANKS);
    }
}

/// The row after the last step that `func` is marked with. `ticked` have run, and `wished` are those of the RUN line.
pub(super) fn next_row(func: &Function, pipeline: &Pipeline, ticked: &[String], wished: &[String]) -> usize {
    let has = |names: &[String], name: &str| names.iter().any(|it| it == name);
    // The second pass of the new way leaves no mark.
    let awaits_fitting = !has(ticked, FITTING_BANKS) && (has(ticked, ASSIGNING_BANKS) || has(wished, FITTING_BANKS));
    let done: &[&str] = match func.properties {
        marks if marks.contains(Properties::BANKS_SELECTED) && awaits_fitting => &[ASSIGNING_BANKS],
        marks if marks.contains(Properties::BANKS_SELECTED) => &["regbankselect", FITTING_BANKS],
        marks if marks.contains(Properties::LEGALIZED) => &["legalizer"],
        _ => &["irtranslator"],
    };
    pipeline.passes().position(|pass| done.contains(&pass.name)).map_or(0, |row| row + 1)
}

/// The `-O2` pipeline with the selector of `command`, if that is GlobalISel.
pub(super) fn pipeline_names(command: &Command) -> Vec<String> {
    let mut own = Command::default();
    for setting in command.flags.iter().filter(|setting| flags::SELECTOR.contains(&setting.spec)) {
        own.flags.set(setting.spec, setting.value.clone());
    }
    if !own.flags.get(flags::GLOBAL_ISEL) {
        return Vec::new();
    }
    // The IR translator stands with the passes on IR.
    Pipeline::new(2, &own.flags).passes().skip(1).map(|pass| pass.name.to_owned()).collect()
}
