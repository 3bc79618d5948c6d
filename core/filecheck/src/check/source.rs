//! A text with its white space made canonical, and messages that point into it.

use std::ops::Range;

use super::File;
use crate::Span;

/// A message quotes no more of a line than this on either side of its place.
const MAX_QUOTED: usize = 2000;
const TAB_STOP: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Severity {
    Error,
    Remark,
    Note,
}

pub struct Source<'a> {
    pub name: &'a str,
    pub text: String,
    /// From each of these offsets of `text` on, this many bytes of the original have been left out.
    left_out: Vec<(usize, usize)>,
    line_starts: Vec<usize>,
}

impl<'a> Source<'a> {
    /// Turns CRLF into LF and, unless `strict`, each run of spaces and tabs into one space.
    pub fn new(file: File<'a>, strict: bool) -> Source<'a> {
        let bytes = file.text.as_bytes();
        let is_blank = |byte: u8| !strict && matches!(byte, b' ' | b'\t');
        let (mut text, mut left_out) = (Vec::with_capacity(bytes.len()), Vec::<(usize, usize)>::new());
        for (at, &byte) in bytes.iter().enumerate() {
            if (byte == b'\r' && bytes.get(at + 1) == Some(&b'\n')) || (is_blank(byte) && text.last() == Some(&b' ')) {
                left_out.pop_if(|last| last.0 == text.len());
                left_out.push((text.len(), at + 1 - text.len()));
            } else {
                text.push(if is_blank(byte) { b' ' } else { byte });
            }
        }
        let line_starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', &text).map(|at| at + 1)).collect();
        // Only ASCII was left out or replaced.
        Source { name: file.name, text: String::from_utf8(text).unwrap_or_default(), left_out, line_starts }
    }

    /// Where a range of `text` was in the file, widened to whole characters.
    pub fn original_span(&self, range: Range<usize>) -> Span {
        let original = |at: usize, is_end: bool| {
            let passed = self.left_out.partition_point(|&(from, _)| from < at || (from == at && !is_end));
            at + passed.checked_sub(1).map_or(0, |last| self.left_out[last].1)
        };
        let start = original(self.text.floor_char_boundary(range.start), false);
        Span::new(start, original(self.text.ceil_char_boundary(range.end), true).max(start))
    }

    /// Both counted from 1.
    pub fn line_and_column(&self, at: usize) -> (usize, usize) {
        let line = self.line_starts.partition_point(|&start| start <= at);
        (line, at - self.line_starts[line - 1] + 1)
    }

    pub fn line_end(&self, at: usize) -> usize {
        let rest = &self.text.as_bytes()[at..];
        at + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())
    }

    /// A heading, the line where `range` starts, and a line that marks the range.
    pub fn message(&self, range: Range<usize>, severity: Severity, message: &str) -> String {
        let (line, column) = self.line_and_column(range.start);
        let severity = ["error", "remark", "note"][severity as usize];
        let start = range.start - (column - 1).min(MAX_QUOTED);
        let quoted = &self.text.as_bytes()[start..self.line_end(range.start).min(range.start + MAX_QUOTED)];
        let (mut shown, mut marks) = (Vec::new(), String::new());
        for (at, byte) in (start..).zip(quoted.iter().copied().map(Some).chain([None])) {
            let width = if byte == Some(b'\t') { TAB_STOP - shown.len() % TAB_STOP } else { 1 };
            shown.extend(
                byte.iter().flat_map(|&byte| std::iter::repeat_n(if byte == b'\t' { b' ' } else { byte }, width)),
            );
            let is_inside = range.contains(&at) && byte.is_some();
            let mark = if at == range.start {
                '^'
            } else if is_inside {
                '~'
            } else {
                ' '
            };
            marks.extend(std::iter::repeat_n(mark, width));
        }
        // Columns count bytes, so a mark would stand in the wrong place under other characters.
        let marks = if quoted.is_ascii() { format!("{}\n", marks.trim_end()) } else { String::new() };
        format!("{}:{line}:{column}: {severity}: {message}\n{}\n{marks}", self.name, String::from_utf8_lossy(&shown))
    }
}
