//! The parts of a MIR or IR file, found by the look of its lines.

use std::ops::Range;

use llc::Language;
use mir::Arrange;

/// A range of bytes that a cut can drop.
pub(super) type Piece = Range<usize>;

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub start: usize,
    /// With its newline.
    pub text: &'a str,
}

impl<'a> Line<'a> {
    pub fn piece(&self) -> Piece {
        self.start..self.start + self.text.len()
    }

    pub fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start_matches(' ').len()
    }

    pub fn code(&self) -> &'a str {
        self.text.trim()
    }

    /// Whether it is blank or a comment.
    pub fn is_idle(&self) -> bool {
        self.code().is_empty() || self.code().starts_with(['#', ';'])
    }
}

/// All of some lines, of which there is at least one.
pub(super) fn piece_of(lines: &[Line]) -> Piece {
    lines[0].start..lines[lines.len() - 1].piece().end
}

/// A YAML document: the IR module or a function. An IR file is all module.
pub(super) struct Document<'a> {
    /// With its markers.
    pub piece: Piece,
    /// Without them.
    pub lines: Vec<Line<'a>>,
}

impl<'a> Document<'a> {
    pub fn name(&self) -> Option<&'a str> {
        let name = self.lines.iter().find_map(|line| line.text.strip_prefix("name:"))?;
        Some(name.trim().trim_matches(['\'', '"']))
    }

    /// The key `body` and its lines.
    fn body_range(&self) -> Range<usize> {
        match self.lines.iter().position(|line| line.code().starts_with("body:")) {
            Some(at) => at..at + entry(&self.lines[at..]).len(),
            None => 0..0,
        }
    }

    pub fn body(&self) -> &[Line<'a>] {
        self.lines[self.body_range()].get(1..).unwrap_or_default()
    }

    /// The lines before the body, and those after it.
    pub fn keys(&self) -> [&[Line<'a>]; 2] {
        let body = self.body_range();
        [&self.lines[..body.start], &self.lines[body.end..]]
    }
}

/// The first of `lines`, with those that belong under it.
pub(super) fn entry<'l, 'a>(lines: &'l [Line<'a>]) -> &'l [Line<'a>] {
    let head = lines[0];
    let is_item = |line: &Line| line.code().starts_with("- ");
    let belongs = |line: &&Line| {
        line.is_idle()
            || line.indent() > head.indent()
            || line.indent() == head.indent() && is_item(line) && !is_item(&head)
    };
    &lines[..1 + lines[1..].iter().take_while(belongs).count()]
}

pub(super) struct Outline<'a> {
    pub text: &'a str,
    pub lines: Vec<Line<'a>>,
    pub ir: Option<Document<'a>>,
    pub functions: Vec<Document<'a>>,
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a str, language: Language) -> Outline<'a> {
        let mut lines: Vec<Line> = Vec::new();
        for text in text.split_inclusive('\n') {
            lines.push(Line { start: lines.last().map_or(0, |line| line.piece().end), text });
        }
        if language == Language::Ir {
            let ir = Some(Document { piece: 0..text.len(), lines: lines.clone() });
            return Outline { text, lines, ir, functions: Vec::new() };
        }
        let opens = |line: &Line| line.text.starts_with("---");
        let closes = |line: &Line| line.text.starts_with("...");
        let mut ir = None;
        let mut functions = Vec::new();
        for whole in lines.chunk_by(|line, next| !closes(line) && !opens(next)) {
            // Comments above a first document without `---` are not part of it.
            let Some(first) = whole.iter().position(|line| !line.is_idle()) else { continue };
            let whole = &whole[first..];
            let inner = whole.iter().filter(|line| !opens(line) && !closes(line));
            let document = Document { piece: piece_of(whole), lines: inner.copied().collect() };
            if opens(&whole[0]) && whole[0].text[3..].trim_start().starts_with('|') && ir.is_none() {
                ir = Some(document);
            } else {
                functions.push(document);
            }
        }
        Outline { text, lines, ir, functions }
    }

    pub fn ir_lines(&self) -> &[Line<'a>] {
        self.ir.as_ref().map_or(&[], |ir| &ir.lines)
    }

    pub fn body_lines(&self) -> impl Iterator<Item = &Line<'a>> {
        self.functions.iter().flat_map(Document::body)
    }

    pub fn key_lines(&self) -> impl Iterator<Item = &Line<'a>> {
        self.functions.iter().flat_map(Document::keys).flatten()
    }

    pub fn without(&self, pieces: &[Piece]) -> String {
        edited(self.text, pieces.iter().map(|piece| (piece.clone(), String::new())).collect())
    }
}

/// `text` with pieces replaced. They may come in any order, and overlap.
pub(super) fn edited(text: &str, mut edits: Vec<(Piece, String)>) -> String {
    edits.arrange_by_key(|(piece, _)| piece.start);
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for (piece, replacement) in edits {
        if piece.start >= done {
            result.push_str(&text[done..piece.start]);
            result.push_str(&replacement);
        }
        done = done.max(piece.end);
    }
    result + &text[done..]
}
