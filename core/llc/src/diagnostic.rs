//! Errors as the command line prints them.

use mir::{Error, ErrorKind, Span, put};

/// How much of a long line is quoted on each side of the error.
const CONTEXT: usize = 100;

pub fn exit_status(error: &Error) -> u8 {
    match error.kind {
        ErrorKind::Input | ErrorKind::Crash | ErrorKind::Verifier | ErrorKind::Bug => 1,
        ErrorKind::Usage => 2,
        ErrorKind::Unsupported => 3,
    }
}

/// `error: NAME:LINE:COLUMN: message`, the line with the place marked, and any help.
pub fn render_error(error: &Error, input: &str, name: &str) -> String {
    let mut text = String::from("error: ");
    if let Some((line, column)) = error.span.map(|span| span.line_and_column(input)) {
        put!(text, "{name}:{line}:{column}: ");
    }
    put!(text, "{}\n", error.message);
    text.extend(error.span.map(|span| quote(input, span)));
    if let Some(help) = &error.help {
        put!(text, "  help: {help}\n");
    }
    if let Some(detail) = &error.detail {
        put!(text, "{}\n", detail.trim_end());
    }
    text
}

fn quote(input: &str, span: Span) -> String {
    let (before, after) = input.split_at(input.floor_char_boundary(span.start as usize));
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(CONTEXT))..];
    let before = before.rsplit('\n').next().unwrap_or("");
    let after = after[..after.floor_char_boundary(CONTEXT)].lines().next().unwrap_or("");
    let marked = after[..after.floor_char_boundary(span.range().len())].chars().count();
    let line: String = before.chars().chain(after.chars()).map(|it| if it.is_control() { ' ' } else { it }).collect();
    format!("{line}\n{}^{}\n", " ".repeat(before.chars().count()), "~".repeat(marked.saturating_sub(1)))
}
