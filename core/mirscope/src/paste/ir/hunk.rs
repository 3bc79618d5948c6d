//! Keeps what a diff shows whole of a module.

use api::{Message, Severity};

use super::shape;
use crate::ir_text::{code, extent, leading_name, opens_entity, opens_function};
use crate::paste::Line;

/// A note names no more functions than this.
const MAX_NAMED: usize = 3;

/// The new side of a part of a diff.
pub(in crate::paste) struct Hunk<'a> {
    /// Its `@@` line, which a web page leaves out.
    pub header: Option<String>,
    pub lines: Vec<Line<'a>>,
}

pub(in crate::paste) fn is_header(text: &str) -> bool {
    text.starts_with("@@ ")
}

impl Hunk<'_> {
    /// Whether it adds a file, and no mailer has cut it short.
    fn is_whole_file(&self) -> bool {
        let Some(header) = &self.header else { return false };
        let length = header.strip_prefix("@@ -0,0 +1,").and_then(|rest| rest.split(' ').next()?.parse().ok());
        length.is_some_and(|length: usize| length <= self.lines.len())
    }

    /// The function that git names as the one in which the hunk starts.
    fn context(&self) -> Option<&str> {
        function_name(self.header.as_ref()?.rsplit_once("@@ ")?.1)
    }
}

fn function_name(header: &str) -> Option<&str> {
    leading_name(&header[header.find('@')?..])
}

/// The whole entities of one file's hunks, and what to say of the rest. It has no lines if only pieces of functions show.
pub(in crate::paste) fn whole_parts<'a>(hunks: &[Hunk<'a>]) -> (Vec<Line<'a>>, Option<Message>) {
    let mut kept = Vec::new();
    // Not every function that is cut shows its name.
    let mut cut: Vec<Option<&str>> = Vec::new();
    for hunk in hunks {
        let mut lines = &hunk.lines[..];
        if !hunk.is_whole_file() {
            let head = head_length(lines);
            let tail = head + tail_start(&lines[head..]);
            if head > 0 {
                cut.push(hunk.context());
            }
            if let Some(line) = lines.get(tail) {
                cut.push(function_name(&line.text));
            }
            kept.extend(lines[..head].iter().filter(|line| shape::is_run_line(&line.text)).cloned());
            lines = &lines[head..tail];
        }
        kept.extend_from_slice(lines);
    }
    if cut.is_empty() {
        let is_excerpt = hunks.iter().any(|hunk| hunk.header.is_some() && !hunk.is_whole_file());
        return (
            kept,
            is_excerpt.then(|| with_caveat(Severity::Note, "The diff may show only a part of the file.".into())),
        );
    }
    if !kept.iter().any(|line| opens_function(code(&line.text))) {
        return (Vec::new(), None);
    }
    let mut names: Vec<&str> = cut.into_iter().flatten().map(mir::suggest::clip).collect();
    names.dedup();
    let more = if names.len() > MAX_NAMED { ", …" } else { "" };
    names.truncate(MAX_NAMED);
    let such_as = if names.is_empty() { String::new() } else { format!(" ({}{more})", names.join(", ")) };
    (kept, Some(with_caveat(Severity::Warning, format!("Left out the IR that the diff shows only in part{such_as}."))))
}

fn with_caveat(severity: Severity, text: String) -> Message {
    Message::new(severity, text)
        .with_help("Attributes and declarations outside its hunks are missing, which can change the code.")
}

/// How many lines at the start belong to a function that began above them.
fn head_length(lines: &[Line]) -> usize {
    let opens = |line: &Line| opens_entity(code(&line.text)) || shape::is_mistyped_header(code(&line.text));
    match lines.iter().position(opens) {
        Some(first) => lines[..first].iter().rposition(|line| !code(&line.text).is_empty()).map_or(0, |last| last + 1),
        None if lines.iter().any(|line| shape::is_run_line(&line.text)) && has_no_code(lines) => 0,
        // Comments alone are the checks of some function.
        None => lines.len(),
    }
}

fn has_no_code(lines: &[Line]) -> bool {
    lines.iter().all(|line| code(&line.text).is_empty())
}

/// Where the last entity starts if it goes on below the lines, or else their number.
fn tail_start(lines: &[Line]) -> usize {
    let is_open = |&last: &usize| !extent(lines[last..].iter().map(|line| &*line.text)).is_closed;
    lines.iter().rposition(|line| opens_entity(code(&line.text))).filter(is_open).unwrap_or(lines.len())
}
