//! Finds a module of LLVM IR in a paste.

pub(super) mod hunk;
mod prose;
pub(super) mod shape;
#[cfg(test)]
mod tests;

use api::Message;
use llc::Language;

use super::{Foreign, Line, dump, foreign, wrappers};
use crate::ir_text::{code, opens_entity, opens_function};

/// Whether the paste has IR and no MIR. With both, the IR is the MIR's module, or what the MIR was made from.
pub(super) fn is_meant(lines: &[Line]) -> bool {
    let mut has_ir = false;
    // In a function that is closed, a line that looks like a machine instruction is a slip.
    let mut is_in_function = false;
    let mut has_machine_code = false;
    for text in lines.iter().map(|line| wrappers::buried(&line.text)) {
        if super::shape::is_sure_structure(text) {
            return false;
        }
        let code = code(text);
        if super::shape::is_sure_instruction(text) {
            if !is_in_function {
                return false;
            }
            has_machine_code = true;
        } else if code == "}" {
            is_in_function = false;
            has_machine_code = false;
        } else if !has_machine_code && opens_function(code) {
            is_in_function = !code.ends_with('}');
        }
        has_ir = has_ir || opens_entity(code) || shape::is_instruction(code);
    }
    (has_ir || is_empty_module(lines)) && !has_machine_code && !dump::is_plain(lines)
}

/// A test of llc's options may have nothing but comments.
fn is_empty_module(lines: &[Line]) -> bool {
    lines.iter().all(|line| code(&line.text).is_empty()) && lines.iter().any(|line| shape::opens_file(&line.text))
}

pub(super) fn find<'a>(lines: Vec<Line<'a>>, notes: &mut Vec<Message>) -> Result<Vec<Line<'a>>, Foreign> {
    if !shape::is_whole_file(&lines)
        && let Some(log) = foreign::failed_checks(&lines)
    {
        return Err(log);
    }
    let mut lines = wrappers::remove(lines, Language::Ir, notes);
    if lines.iter().any(|line| hunk::is_header(&line.text)) {
        return Err(Foreign::IrHunk);
    }
    if lines.iter().filter(|line| shape::is_banner(&line.text)).count() > 1 {
        return Err(Foreign::IrDumps);
    }
    let codes = || lines.iter().map(|line| code(&line.text));
    let has_header = codes().any(|code| opens_function(code) || shape::is_mistyped_header(code));
    let is_module = codes().any(opens_entity) && !codes().any(shape::is_instruction);
    if !has_header && !is_module && !is_empty_module(&lines) {
        return Err(Foreign::IrInstructions);
    }
    prose::trim(&mut lines, notes);
    Ok(lines)
}
