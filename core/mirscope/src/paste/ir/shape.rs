//! Tells LLVM IR from other text by the look of single lines.

use mir::ir::Op;
use mir::suggest;

use crate::ir_text::{assignment, code, leading_name, opens_entity, opens_function};
use crate::paste::{Line, shape};

/// A part with a function beats one with any number of other lines that a paste is likely to have.
const FUNCTION_WEIGHT: usize = 1000;

pub(super) fn is_instruction(code: &str) -> bool {
    let (has_result, operation) = match assignment(code) {
        Some((name, operation)) => (name.starts_with('%'), operation),
        None => (false, code),
    };
    let mut words = operation.split([' ', '\t', ',', '<', '>', '[', ']']).filter(|word| !word.is_empty());
    let is_type = |word: &str| {
        let is_integer = word.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok());
        is_integer || ["ptr", "void", "label", "half", "bfloat", "float", "double"].contains(&word)
    };
    match words.next() {
        Some("ret") => words.any(is_type),
        Some(opcode) if opcode == "tail" || Op::from_name(opcode).is_some() => {
            (has_result || operation.contains(['%', '@'])) && words.any(is_type)
        }
        _ => false,
    }
}

/// How much the line counts as IR.
pub(in crate::paste) fn weight(text: &str) -> usize {
    let code = code(text);
    if opens_function(code) { FUNCTION_WEIGHT } else { usize::from(opens_entity(code) || is_instruction(code)) }
}

pub(super) fn is_run_line(text: &str) -> bool {
    text.trim_start()
        .strip_prefix(';')
        .is_some_and(|comment| comment.trim_start_matches([';', ' ']).starts_with("RUN:"))
}

/// Whether it is one of the comments that tests and compilers start a file with.
pub(super) fn opens_file(text: &str) -> bool {
    is_run_line(text) || text.trim_start().starts_with("; ModuleID")
}

/// Whether a file would have the line in its first column.
pub(in crate::paste) fn is_top_level(text: &str) -> bool {
    opens_file(text) || opens_entity(code(text))
}

/// The line above a dump, from llc or from opt.
pub(in crate::paste) fn is_banner(text: &str) -> bool {
    text.trim_start_matches([';', ' ']).starts_with("*** IR Dump ")
}

/// Whether the line is nearer to the start of a function than to a sentence.
pub(super) fn is_mistyped_header(code: &str) -> bool {
    let first = code.split([' ', '\t']).next().unwrap_or_default();
    let is_near = || !suggest::nearest(first, ["define"].into_iter()).is_empty();
    code == "define"
        || code.contains(['@', '(', '{']) && !code.ends_with(['.', ':', '?']) && is_near()
        || first == "define" && code.split_whitespace().any(|word| word == "void" || word.starts_with("amdgpu_"))
}

/// Whether the line is nearer to a mistyped line of a module than to a sentence.
pub(super) fn is_mistyped_code(code: &str) -> bool {
    const KEYWORDS: [&str; 6] = ["declare", "attributes", "target", "source_filename", "module", "uselistorder"];
    let first = code.split([' ', '\t']).next().unwrap_or_default();
    let has_word = |words: &[&str]| code.split_whitespace().any(|word| words.contains(&word));
    let is_near = || !suggest::nearest(first, KEYWORDS.into_iter()).is_empty();
    let defines_name = code.contains(" = ") || leading_name(code).is_some();
    let directive = code.trim_start_matches(['#', '/', ':', ' ']).split_once(':').map_or("", |(word, _)| word);
    is_mistyped_header(code)
        || is_instruction(code)
        || code.starts_with(['%', '{', '}'])
        || code.starts_with('!') && !code.starts_with("![")
        || defines_name && has_word(&["global", "constant", "type", "comdat", "alias"]) && !code.ends_with(['.', '?'])
        || code.contains("= !")
        || code.contains(['@', '#', '=', '"', '(', '{']) && !code.ends_with(['.', ':', '?']) && is_near()
        || directive == "RUN"
        || directive.starts_with("CHECK")
}

/// Whether the lines are a module with nothing in front of it or of each line.
pub(in crate::paste) fn is_whole_file(lines: &[Line]) -> bool {
    let first = lines.iter().find(|line| !code(&line.text).is_empty());
    first.is_none_or(|line| line.text.starts_with(|c: char| !c.is_whitespace()) && opens_entity(code(&line.text)))
        && !lines.iter().any(|line| shape::is_fence(&line.text) || super::hunk::is_header(&line.text))
}
