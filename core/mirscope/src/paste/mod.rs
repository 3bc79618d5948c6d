//! Finds the MIR or the LLVM IR in whatever was pasted, and remembers where each line of it came from.

mod bare;
mod dump;
mod foreign;
mod ir;
mod left_out;
mod shape;
#[cfg(test)]
mod tests;
mod wrappers;

use std::borrow::Cow;

use api::{Message, Range};
use llc::Language;
use mir::Span;

pub(crate) use dump::{Doubt, Dumps, Origin, Remedy, Resume};
pub(crate) use foreign::Foreign;

use crate::lines::LineIndex;

/// A line on its way from the paste to the compiler.
#[derive(Clone, Debug)]
struct Line<'a> {
    text: Cow<'a, str>,
    source: Option<Source>,
}

/// Where a line stands in the paste.
#[derive(Clone, Copy, Debug)]
struct Source {
    line: u32,
    /// Add this to a column to get the column in the paste.
    shift: i32,
}

impl<'a> Line<'a> {
    /// A line that the paste does not have.
    fn supplied(text: impl Into<Cow<'a, str>>) -> Line<'a> {
        Line { text: text.into(), source: None }
    }

    fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// Puts `indent` spaces in place of the first `length` bytes, which are ASCII.
    fn replace_prefix(&mut self, length: usize, indent: usize) {
        let length = length.min(self.text.len());
        self.text = match &self.text {
            Cow::Borrowed(text) if indent == 0 => Cow::Borrowed(&text[length..]),
            text => Cow::Owned(" ".repeat(indent) + &text[length..]),
        };
        if let Some(source) = &mut self.source {
            source.shift += length as i32 - indent as i32;
        }
    }

    fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start_matches(' ').len()
    }
}

/// The MIR or the IR of a paste.
#[derive(Debug)]
pub(crate) struct Paste {
    pub text: String,
    pub language: Language,
    /// What was done to get it. Empty if `text` is the paste.
    pub notes: Vec<Message>,
    /// Whether llc printed it, as far as the text shows.
    pub is_compilers_output: bool,
    /// The compilation, if the paste is a log of dumps.
    pub origin: Option<Origin>,
    index: LineIndex,
    sources: Vec<Option<Source>>,
}

impl Paste {
    pub fn read(input: &str) -> Result<Paste, Foreign> {
        if foreign::is_bitcode(input) {
            return Err(Foreign::Bitcode);
        }
        let mut notes = Vec::new();
        let mut lines = clean_characters(input, &mut notes);
        let is_whole_file = shape::is_whole_file(&lines);
        if !is_whole_file && ir::is_meant(&lines) {
            let lines = ir::find(lines, &mut notes)?;
            let text = text_of(input, &lines, &notes);
            return Ok(Paste { language: Language::Ir, ..Paste::new(text, &lines, notes, None) });
        }
        let mut origin = None;
        if !is_whole_file {
            if let Some(log) = foreign::failed_checks(&lines) {
                return Err(log);
            }
            let everything = lines.clone();
            let is_plain_log = dump::is_plain(&lines);
            if !is_plain_log {
                lines = wrappers::remove(lines, Language::Mir, &mut notes);
                expand_tabs(&mut lines, &mut notes);
            }
            if is_plain_log || lines.iter().any(|line| dump::is_header(&line.text)) {
                let (mir, compilation) =
                    dump::to_mir(lines, &everything, &mut notes).ok_or_else(|| foreign::recognise(&everything))?;
                lines = mir;
                origin = Some(compilation);
            } else if !lines.iter().any(|line| shape::is_document_key(&line.text)) {
                if shape::score(&lines) == 0 {
                    return Err(foreign::recognise(&everything));
                }
                lines = bare::to_mir(lines, &mut notes);
            }
        }
        expand_tabs(&mut lines, &mut notes);
        wrappers::trim_prose(&mut lines, &mut notes);
        bare::supply_name(&mut lines, &mut notes);
        empty_leading_blanks(&mut lines, &mut notes);

        Ok(Paste::new(text_of(input, &lines, &notes), &lines, notes, origin))
    }

    fn new(text: String, lines: &[Line], notes: Vec<Message>, origin: Option<Origin>) -> Paste {
        let sources = lines.iter().map(|line| line.source).collect();
        // Nobody writes these by hand. The second is what `-simplify-mir` keeps.
        let is_compilers_output =
            origin.is_some() || text.contains("\nexposesReturnsTwice:") || text.contains("\n  ; ModuleID = ");
        let (index, language) = (LineIndex::new(&text), Language::Mir);
        Paste { index, text, language, notes, is_compilers_output, origin, sources }
    }

    pub fn is_verbatim(&self) -> bool {
        self.notes.is_empty()
    }

    /// Where `span` of the text stands in the paste.
    pub fn range(&self, span: Span) -> Option<Range> {
        let place = |offset: u32| {
            let (line, column) = self.index.position(&self.text, offset);
            let source = self.source(line)?;
            Some((source.line, column.saturating_add_signed(source.shift).max(1)))
        };
        let (line, column) = place(span.start)?;
        let (end_line, end_column) = place(span.end).unwrap_or((line, column)).max((line, column));
        Some(api::make!(Range { line, column, end_line, end_column }))
    }

    /// Where the whole of line `line` of the text stands in the paste, without its indentation.
    pub fn line_range(&self, line: u32) -> Option<Range> {
        let span = self.index.line_span(&self.text, line)?;
        let text = &self.text[span.range()];
        self.range(Span { start: span.end - text.trim_start().len() as u32, end: span.end })
    }

    fn source(&self, line: u32) -> Option<Source> {
        // The end of the text lies one past the last line.
        *self.sources.get((line as usize).min(self.sources.len()).checked_sub(1)?)?
    }
}

/// With nothing to note, `lines` are those of `input`.
fn text_of(input: &str, lines: &[Line], notes: &[Message]) -> String {
    if notes.is_empty() { input.to_owned() } else { lines.iter().flat_map(|line| [&line.text, "\n"]).collect() }
}

/// Splits the input into lines, without the characters that mail programs and editors put in.
fn clean_characters<'a>(input: &'a str, notes: &mut Vec<Message>) -> Vec<Line<'a>> {
    let body = input.trim_start_matches('\u{feff}');
    if body.len() != input.len() {
        notes.push(Message::note("Removed a byte-order mark."));
    }
    if body.contains("\r\n") || (body.contains('\r') && !body.contains('\n')) {
        notes.push(Message::note("Changed the line endings to LF."));
    }
    let separator = if body.contains('\n') { '\n' } else { '\r' };
    let mut odd_spaces = false;
    let mut lines = Vec::new();
    for (text, line) in body.split_terminator(separator).zip(1..) {
        let mut text = Cow::Borrowed(text.trim_end_matches('\r'));
        if !text.is_ascii() {
            let plain = plain_spaces(&text);
            odd_spaces |= plain != text;
            text = Cow::Owned(plain);
        }
        lines.push(Line { text, source: Some(Source { line, shift: 0 }) });
    }
    if odd_spaces {
        notes.push(Message::note("Replaced no-break and invisible spaces with plain ones."));
    }
    lines
}

/// A quoted name keeps its characters.
fn plain_spaces(text: &str) -> String {
    let mut quoted = false;
    let plain = |c: char| {
        quoted ^= c == '"';
        match c {
            _ if quoted || c.is_ascii() => Some(c),
            '\u{200b}' | '\u{2060}' | '\u{feff}' => None,
            _ if c.is_whitespace() => Some(' '),
            _ => Some(c),
        }
    };
    text.chars().filter_map(plain).collect()
}

fn expand_tabs(lines: &mut [Line], notes: &mut Vec<Message>) {
    let mut any = false;
    for line in lines {
        let indent = &line.text[..line.text.len() - line.text.trim_start_matches([' ', '\t']).len()];
        if indent.contains('\t') {
            let width = indent.bytes().fold(0, |width, byte| if byte == b'\t' { width / 8 * 8 + 8 } else { width + 1 });
            line.replace_prefix(indent.len(), width);
            any = true;
        }
    }
    if any {
        notes.push(Message::note("Replaced tabs in the indentation with spaces."));
    }
}

/// YAML refuses a block that opens with a line of more spaces than its text has.
fn empty_leading_blanks(lines: &mut [Line], notes: &mut Vec<Message>) {
    let mut opening = false;
    let mut any = false;
    for line in lines {
        if !line.is_blank() {
            opening = line.text.trim_end().ends_with(" |");
        } else if opening && line.text.len() > 2 {
            line.text = Cow::Borrowed("");
            any = true;
        }
    }
    if any {
        notes.push(Message::note("Removed trailing spaces."));
    }
}
