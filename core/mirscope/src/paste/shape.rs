//! Tells MIR from other text by the look of single lines.

use super::Line;

/// Opcodes without an underscore, which would otherwise read as prose in capitals.
const PLAIN_OPCODES: [&str; 7] = ["BUNDLE", "COPY", "EXP", "INLINEASM", "KILL", "PHI", "WQM"];

/// `---` or `--- |`, and not the `--- a/file` of a diff.
pub(super) fn is_document_start(text: &str) -> bool {
    text.strip_prefix("---").is_some_and(|rest| {
        rest.trim().is_empty() || (rest.starts_with(' ') && rest.trim_start().starts_with(['|', '#', '{']))
    })
}

/// A key that every function's document has, or the start of the IR module.
pub(super) fn is_document_key(text: &str) -> bool {
    text.starts_with("body:") || text.starts_with("name:") || (is_document_start(text) && text.contains('|'))
}

pub(super) fn is_block_label(text: &str) -> bool {
    text.trim_start().strip_prefix("bb.").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

pub(super) fn is_instruction(text: &str) -> bool {
    let text = text.trim();
    let is_register = |word: &str| word.starts_with(['%', '$']);
    let is_flag = |word: &str| word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    let (has_defs, rest) = match text.split_once(" = ") {
        Some((defs, rest)) if defs.split(' ').find(|word| !is_flag(word)).is_some_and(is_register) => (true, rest),
        _ => (false, text),
    };
    let mut words = rest.split_whitespace().skip_while(|word| is_flag(word) && (has_defs || word.contains('-')));
    let Some(opcode) = words.next() else { return false };
    let stem = opcode.split('_').next().unwrap_or_default();
    let well_formed = stem.starts_with(|c: char| c.is_ascii_uppercase())
        && stem.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
        && opcode.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_operand = |word: &str| {
        word.starts_with(|c: char| "%$@&;{-".contains(c) || c.is_ascii_digit())
            || ["implicit", "killed", "undef", "renamable", "intrinsic("].iter().any(|flag| word.starts_with(flag))
    };
    well_formed
        && (has_defs
            || ((opcode.contains('_') || PLAIN_OPCODES.contains(&opcode)) && words.next().is_none_or(is_operand)))
}

pub(super) fn is_mir(text: &str) -> bool {
    let trimmed = text.trim_start();
    is_instruction(text)
        || is_block_label(text)
        || super::dump::is_header(trimmed)
        || trimmed.strip_prefix("body:").is_some_and(|rest| rest.trim() == "|")
}

/// How many lines look like MIR.
pub(super) fn score(lines: &[Line]) -> usize {
    lines.iter().filter(|line| is_mir(&line.text)).count()
}

pub(super) fn is_fence(text: &str) -> bool {
    text.trim_start().starts_with("```") || text.trim_start().starts_with("~~~")
}

/// Whether the lines are a MIR file with nothing around it.
pub(super) fn is_whole_file(lines: &[Line]) -> bool {
    let first = lines.iter().find(|line| !line.is_blank() && !line.text.trim_start().starts_with('#'));
    first.is_some_and(|line| is_document_start(&line.text) || is_document_key(&line.text))
        && lines.iter().any(|line| is_document_key(&line.text))
        && !lines.iter().any(|line| line.text.starts_with("```") || line.text.starts_with("@@ "))
}
