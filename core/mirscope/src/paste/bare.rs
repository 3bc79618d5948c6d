//! Builds a file around a bare body or a few bare instructions.

use std::borrow::Cow;
use std::collections::BTreeSet;

use api::Message;
use mir::Gather;
use regex_lite::Regex;

use super::{Line, shape};

const NAME: &str = "pasted";
/// More stack slots than this are a typing error, which the parser then reports.
const MAX_STACK_SLOTS: usize = 1024;
/// The lines at each end that are searched for mistyped code.
const MAX_MISTYPED: usize = 100;

pub(super) fn to_mir<'a>(lines: Vec<Line<'a>>, notes: &mut Vec<Message>) -> Vec<Line<'a>> {
    let (comments, mut body): (Vec<_>, Vec<_>) = lines.into_iter().partition(|line| line.text.starts_with('#'));
    let is_code = |line: &Line| {
        let text = line.text.trim_start();
        shape::is_mir(text)
            || text.starts_with(['%', '$', ';', '}'])
            || text.starts_with("liveins:")
            || text.starts_with("successors:")
            || text.split(' ').next().is_some_and(|word| word.contains('_') && !word.contains(['/', '.']))
    };
    let is_text = |line: &Line| !line.is_blank();
    let written = body.iter().filter(|line| is_text(line) && line.text.trim() != "...").count();
    // A mistyped line next to the code stays, so that it is an error on its line.
    let is_prose = |line: &Line| is_text(line) && !shape::is_mistyped_code(&line.text);
    let end = body.iter().rposition(is_code).map_or(0, |last| last + 1);
    body.truncate(end + body[end..].iter().take(MAX_MISTYPED).take_while(|line| !is_prose(line)).count());
    let start = body.iter().position(is_code).unwrap_or(0);
    body.drain(..start - body[..start].iter().rev().take(MAX_MISTYPED).take_while(|line| !is_prose(line)).count());
    body.truncate(body.iter().rposition(is_text).map_or(0, |last| last + 1));
    body.drain(..body.iter().position(is_text).unwrap_or(0));
    if body.iter().filter(|line| is_text(line)).count() < written {
        notes.push(Message::note("Left out the text around the MIR."));
    }
    indent_body(&mut body);
    drop_ir_names(&mut body, notes);

    let mut file = comments;
    file.extend(ir_module(&[NAME], &body));
    file.extend([Line::supplied("---"), Line::supplied(format!("name: {NAME}"))]);
    if body.iter().any(|line| line.text.trim_start().starts_with("liveins:")) {
        file.push(Line::supplied("tracksRegLiveness: true"));
    }
    let slots: BTreeSet<u32> = words_after(&body, "%stack.").filter_map(|id| id.parse::<u32>().ok()).gather();
    let mut extra = "";
    if (1..=MAX_STACK_SLOTS).contains(&slots.len()) {
        file.push(Line::supplied("stack:"));
        file.extend(slots.iter().map(|id| Line::supplied(format!("  - {{ id: {id}, size: 4, alignment: 4 }}"))));
        extra = ", with 4 bytes for each stack slot";
    }
    file.extend(implied_keys(&body));
    file.push(Line::supplied("body: |"));
    let first = body.iter().find(|line| !line.is_blank() && !line.text.trim_start().starts_with(';'));
    if !first.is_some_and(|line| shape::is_block_label(&line.text)) {
        file.push(Line::supplied("  bb.0:"));
    }
    file.extend(body);
    file.push(Line::supplied("..."));
    notes.push(Message::note(format!("Put the instructions in a function named `{NAME}`{extra}.")));
    file
}

/// Takes out what names the blocks and values of the IR, which a bare body comes without.
fn drop_ir_names(body: &mut [Line], notes: &mut Vec<Message>) {
    const NAME: &str = r#"(?:[-\w.$]+|"[^"]*")"#;
    let rules = [
        (r"^( *bb\.\d+)\.[-\w.$]+".to_owned(), "$1"),
        (r"(%bb\.\d+)\.[-\w.$]+".to_owned(), "$1"),
        (format!(r" \(%ir-block\.{NAME}\)|(\()%ir-block\.{NAME}, "), "$1"),
        (format!(r" (?:from|into|on) %ir\.{NAME}(?: [-+] \d+)?"), ""),
    ];
    let rules = rules.map(|(pattern, new)| (Regex::new(&pattern).expect("the patterns are ours"), new));
    let mut any = false;
    for line in body.iter_mut().filter(|line| line.text.contains("bb.") || line.text.contains("%ir")) {
        for (pattern, new) in &rules {
            if let Cow::Owned(text) = pattern.replace_all(&line.text, *new) {
                line.text = Cow::Owned(text);
                any = true;
            }
        }
    }
    if any {
        notes.push(Message::note("Left out the names of IR blocks and values, since the paste has no IR."));
    }
}

/// Names a document that has a body and no name.
pub(super) fn supply_name(lines: &mut Vec<Line>, notes: &mut Vec<Message>) {
    if !lines.iter().any(|line| line.text.starts_with("name") || shape::is_document_start(&line.text))
        && let Some(body) = lines.iter().position(|line| line.text.starts_with("body:"))
    {
        lines.insert(body, Line::supplied(format!("name: {NAME}")));
        notes.push(Message::note(format!("Named the function `{NAME}`.")));
    }
}

pub(super) fn indent_body(body: &mut [Line]) {
    for line in body.iter_mut().filter(|line| !line.is_blank()) {
        let indent = if shape::is_block_label(&line.text) { 2 } else { 4 };
        line.replace_prefix(line.indent(), indent);
    }
}

/// What the header of a function must say, given how its body uses the stack.
pub(super) fn implied_keys(body: &[Line]) -> Vec<Line<'static>> {
    let has = |words: &[&str]| body.iter().any(|line| words.iter().all(|word| line.text.contains(word)));
    let names = |register: &str| words_after(body, "$").any(|word| word == register);
    let mut keys = Vec::new();
    if has(&["ADJCALLSTACK"]) {
        keys.extend(["frameInfo:", "  adjustsStack: true"]);
    }
    if names("sgpr32") && !has(&["liveins:", "$sgpr32"]) {
        keys.extend(["machineFunctionInfo:", "  stackPtrOffsetReg: '$sgpr32'"]);
        keys.extend(names("sgpr33").then_some("  frameOffsetReg: '$sgpr33'"));
        let has_buffer = has(&["BUFFER_", "$sgpr0_sgpr1_sgpr2_sgpr3", "addrspace 5"]);
        keys.extend(has_buffer.then_some("  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'"));
    }
    keys.into_iter().map(Line::supplied).collect()
}

/// The names that follow `sigil` in the code of `body`.
fn words_after<'a>(body: &'a [Line], sigil: &'a str) -> impl Iterator<Item = &'a str> {
    let word = |rest: &'a str| rest.split(|c: char| !c.is_ascii_alphanumeric() && !"_.$".contains(c)).next();
    let code = body.iter().filter_map(|line| line.text.split(';').next());
    code.flat_map(move |text| text.split(sigil).skip(1)).filter_map(word).filter(|word| !word.is_empty())
}

/// An IR module that declares the globals which `body` names, if it names any.
pub(super) fn ir_module(functions: &[&str], body: &[Line]) -> Vec<Line<'static>> {
    let is_global = |name: &&str| !name.starts_with("llvm.");
    let globals: BTreeSet<&str> = words_after(body, "@").filter(is_global).gather();
    if globals.is_empty() {
        return Vec::new();
    }
    let mut module = vec![Line::supplied("--- |")];
    module
        .extend(functions.iter().map(|name| Line::supplied(format!("  define void @\"{name}\"() {{ unreachable }}"))));
    let declared = globals.iter().filter(|name| !functions.contains(name));
    module.extend(declared.map(|name| Line::supplied(format!("  declare void @{name}()"))));
    module.push(Line::supplied("..."));
    module
}
