//! Byte offsets as lines and columns.

use mir::Span;

/// Where each line of a text starts.
#[derive(Debug)]
pub(crate) struct LineIndex {
    starts: Vec<u32>,
}

impl LineIndex {
    pub fn new(text: &str) -> LineIndex {
        LineIndex { starts: std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect() }
    }

    /// The line that holds `offset`, counted from 1.
    pub fn line(&self, offset: u32) -> u32 {
        self.starts.partition_point(|&start| start <= offset) as u32
    }

    /// The line and the column in characters, both counted from 1.
    pub fn position(&self, text: &str, offset: u32) -> (u32, u32) {
        let line = self.line(offset);
        let before = self.starts[line as usize - 1] as usize..text.floor_char_boundary(offset as usize);
        (line, text[before].chars().count() as u32 + 1)
    }

    /// Line `line`, without its newline.
    pub fn line_span(&self, text: &str, line: u32) -> Option<Span> {
        let start = *self.starts.get((line as usize).checked_sub(1)?)?;
        Some(Span { start, end: self.starts.get(line as usize).map_or(text.len() as u32, |next| next - 1) })
    }
}
