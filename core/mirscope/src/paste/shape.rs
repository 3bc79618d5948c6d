//! Tells MIR from other text by the look of single lines.

use amdgpu_facts::facts;
use mir::{Opcode, suggest};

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

/// Whether the line frames MIR, and can be nothing in IR. There, `body:` and `name:` are labels.
pub(super) fn is_sure_structure(text: &str) -> bool {
    let is_name = |value: &str| {
        let is_one_word = value.starts_with(['\'', '"']) || !value.contains([' ', '\t']);
        !value.is_empty()
            && is_one_word
            && !value.starts_with(';')
            && !value.ends_with([',', ')'])
            && value != "unreachable"
    };
    super::dump::is_header(text)
        || is_document_start(text) && is_document_key(text)
        || text.strip_prefix("body:").is_some_and(|value| value.trim_start().starts_with(['|', '>']))
        || text.strip_prefix("name:").is_some_and(|value| is_name(value.trim()))
}

/// Whether the line is an instruction, and not just a name in capitals, as prose and C++ have.
pub(super) fn is_sure_instruction(text: &str) -> bool {
    let is_opcode = |word| facts().opcode_named(word).is_some();
    is_instruction(text) && (text.contains(['%', '$']) || text.split_whitespace().any(is_opcode))
}

/// Whether the line is nearer to a mistyped line of a body than to a sentence. It may search all opcodes.
pub(super) fn is_mistyped_code(text: &str) -> bool {
    let code = text.split(';').next().unwrap_or_default().trim();
    let (first, rest) = code.split_once([' ', '\t']).unwrap_or((code, ""));
    let is_flag = |word: &str| {
        ["implicit", "killed", "undef", "renamable", "dead", "nofpexcept", "frame-"]
            .iter()
            .any(|it| word.starts_with(it))
    };
    let is_operand =
        |word: &str| word.starts_with(|c: char| "%$@&-".contains(c) || c.is_ascii_digit()) || is_flag(word);
    let is_near = |word: &str, known: &[&str]| !suggest::nearest(word, known.iter().copied()).is_empty();

    if let Some((results, value)) = code.split_once('=') {
        let names_one = |result: &str| result.split_whitespace().filter(|word| !is_flag(word)).count() <= 1;
        let is_opcode = |word: &str| word.contains('_') || PLAIN_OPCODES.contains(&word);
        if results.split(',').all(names_one)
            && value.split_whitespace().any(|word| is_opcode(word) || word.contains(['%', '$']))
        {
            return !results.contains(['/', '-']) || results.split_whitespace().any(is_flag);
        }
    }
    let stem = first.split(|c: char| c.is_ascii_digit()).next().unwrap_or_default();
    if stem.len() < first.len() && (stem.eq_ignore_ascii_case("bb") || (stem.ends_with('.') && is_near(stem, &["bb."])))
    {
        return true;
    }
    let (word, next) = (first.split(':').next().unwrap_or_default(), rest.split_whitespace().next());
    if is_near(word, &["liveins", "successors"]) {
        return code.contains(['$', '%']) && next.is_none_or(|next| is_operand(next) || next == ":");
    }
    if is_flag(first) {
        return code.contains(['_', '$', '%']);
    }
    let has_operands = next.is_some_and(is_operand);
    let stands_alone = next.is_none() && first.len() > 2 && !first.contains(|c: char| c.is_lowercase());
    let opcodes = (0..facts().num_opcodes()).map(|number| facts().opcode_name(Opcode(number as u16)));
    (has_operands
        && (code.contains("implicit")
            || !word.contains(|c: char| !c.is_ascii_uppercase()) && rest.contains(['$', '%'])))
        || ((has_operands || stands_alone) && !suggest::nearest(first, opcodes).is_empty())
}

/// Whether the line is a key of a function's document but for a slip, such as `Name: f` or `name f`, or a RUN line without its `#`.
pub(super) fn is_mistyped_key(text: &str) -> bool {
    const KEYS: [&str; 8] =
        ["name", "alignment", "tracksRegLiveness", "registers", "stack", "frameInfo", "machineFunctionInfo", "body"];
    let mut words = text.split([' ', ':']).filter(|word| !word.is_empty());
    let Some(key) = words.next() else { return false };
    let is_spelled_as_key = text.contains(':') || key.starts_with(|c: char| c.is_lowercase());
    let is_near = !suggest::nearest(key, KEYS.into_iter()).is_empty();
    text.starts_with("RUN: ") || (is_spelled_as_key && is_near && words.count() <= 1)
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
