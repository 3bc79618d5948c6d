//! A position in a list of tokens, with the small parsers that need no function.

use std::borrow::Cow;

use super::Errors;
use super::lexer::{Kind, Token, tokenize};
use crate::yaml::Node;
use crate::{Error, Result, Span, ir, suggest};

pub(super) struct Cursor<'t> {
    text: &'t str,
    base: usize,
    tokens: Vec<Token>,
    pub at: usize,
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t str, base: usize) -> Result<Cursor<'t>> {
        Cursor::of_lines(text, base, &mut Errors { passed: Vec::new(), limit: 0 })
    }

    /// For a body, whose lines can be read apart.
    pub fn of_lines(text: &'t str, base: usize, errors: &mut Errors) -> Result<Cursor<'t>> {
        Ok(Cursor { text, base, tokens: tokenize(text, base, errors)?, at: 0 })
    }

    pub fn next_is(&self, mark: u8) -> bool {
        self.tokens.get(self.at + 1).is_some_and(|token| token.kind == Kind::Mark(mark))
    }

    /// Moves to the end of the line that token `first` is on.
    pub fn skip_line(&mut self, first: usize) {
        self.at = first;
        while !self.at_line_end() {
            self.bump();
        }
    }

    /// Reads all of a YAML string with `read`.
    pub fn in_node<T>(node: &'t Node, read: impl FnOnce(&mut Cursor<'t>) -> Result<T>) -> Result<T> {
        let text = node.text()?;
        let is_quoted = node.span.range().len() > text.len();
        let mut cursor = Cursor::new(text, node.span.start as usize + usize::from(is_quoted))?;
        let value = read(&mut cursor)?;
        if cursor.kind() == Kind::End { Ok(value) } else { Err(cursor.expected("the end of the string")) }
    }

    fn token(&self) -> Token {
        self.tokens[self.at]
    }

    pub fn kind(&self) -> Kind {
        self.token().kind
    }

    pub fn bump(&mut self) {
        self.at = (self.at + 1).min(self.tokens.len() - 1);
    }

    pub fn text(&self) -> &'t str {
        &self.text[self.token().start as usize..self.token().end as usize]
    }

    /// The token without its sigil or prefix.
    pub fn content(&self) -> &'t str {
        let content = &self.text()[usize::from(self.token().prefix)..];
        if self.kind() == Kind::McSymbol { &content[..content.len() - 1] } else { content }
    }

    /// The content between its quotes, if it has any.
    pub fn quoted(&self) -> Option<&'t str> {
        self.content().strip_prefix('"')?.strip_suffix('"')
    }

    pub fn name(&self) -> Cow<'t, str> {
        self.quoted().map_or(Cow::Borrowed(self.content()), |quoted| Cow::Owned(ir::unescape(quoted)))
    }

    /// The keyword or identifier here; empty for any other token.
    pub fn word(&self) -> &'t str {
        if self.kind() == Kind::Word { self.text() } else { "" }
    }

    pub fn span(&self) -> Span {
        Span::new(self.base + self.token().start as usize, self.base + self.token().end as usize)
    }

    /// From the start of token `first` to the end of the last token that was consumed.
    pub fn span_from(&self, first: usize) -> Span {
        let (start, end) = (self.tokens[first].start, self.tokens[self.at.saturating_sub(1).max(first)].end);
        Span::new(self.base + start as usize, self.base + end as usize)
    }

    pub fn text_from(&self, first: usize) -> &'t str {
        let span = self.span_from(first).range();
        &self.text[span.start - self.base..span.end - self.base]
    }

    /// The text from here on, for another parser. Follow it with [`skip_bytes`](Self::skip_bytes).
    pub fn rest(&self) -> &'t str {
        &self.text[self.token().start as usize..]
    }

    pub fn skip_bytes(&mut self, count: usize) {
        let end = self.token().start + count as u32;
        while self.kind() != Kind::End && self.token().start < end {
            self.bump();
        }
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::input(message).at(self.span())
    }

    pub fn expected(&self, what: &str) -> Error {
        match self.kind() {
            Kind::End | Kind::Newline => self.error(format!("expected {what} before the end of the line")),
            _ => self.error(format!("expected {what}, not '{}'", suggest::clip(self.text()))),
        }
    }

    pub fn undefined(&self, what: &str) -> Error {
        self.error(format!("the {what} '{}' is not defined", suggest::clip(self.text())))
    }

    pub fn is(&self, mark: u8) -> bool {
        self.kind() == Kind::Mark(mark)
    }

    pub fn at_line_end(&self) -> bool {
        matches!(self.kind(), Kind::End | Kind::Newline)
    }

    pub fn eat_kind(&mut self, kind: Kind) -> bool {
        let found = self.kind() == kind;
        if found {
            self.bump();
        }
        found
    }

    pub fn eat(&mut self, mark: u8) -> bool {
        self.eat_kind(Kind::Mark(mark))
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.word() == word && self.eat_kind(Kind::Word)
    }

    pub fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("'{}'", mark as char))) }
    }

    /// Passes on `value` and moves past the token that it came from.
    pub fn consumed<T>(&mut self, value: T) -> T {
        self.bump();
        value
    }

    /// `read` between parentheses.
    pub fn in_parens<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(b'(')?;
        let value = read(self)?;
        self.expect(b')').map(|()| value)
    }

    /// One or more of `read`, with commas between.
    pub fn separated<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![read(self)?];
        while self.eat(b',') {
            items.push(read(self)?);
        }
        Ok(items)
    }

    /// A decimal or hexadecimal literal that fits `T`.
    pub fn number<T: TryFrom<i128>>(&mut self) -> Result<T> {
        let value = match self.kind() {
            Kind::Int => self.text().parse::<i128>(),
            Kind::Hex => i128::from_str_radix(&self.text()[2..], 16),
            _ => return Err(self.expected("an integer")),
        };
        let value = value.ok().and_then(|value| T::try_from(value).ok());
        let value = value.ok_or_else(|| self.error("this integer is out of range"))?;
        Ok(self.consumed(value))
    }

    pub fn alignment(&mut self) -> Result<u64> {
        let span = self.span();
        let align: u64 = self.number()?;
        if align.is_power_of_two() {
            Ok(align)
        } else {
            Err(Error::input("an alignment must be a power of two").at(span))
        }
    }

    /// `+ N` or `- N`, or 0 if there is neither.
    pub fn offset(&mut self) -> Result<i64> {
        if self.eat(b'-') {
            return Ok((self.number::<u64>()? as i64).wrapping_neg());
        }
        if self.eat(b'+') { self.number() } else { Ok(0) }
    }

    pub fn has_number(&self) -> bool {
        self.content().starts_with(|first: char| first.is_ascii_digit())
    }

    /// The `N` and the name of a token such as `%stack.N.name`. The name may be empty.
    pub fn number_and_name(&self) -> Result<(u32, &'t str)> {
        let (number, name) = self.content().split_once('.').unwrap_or((self.content(), ""));
        Ok((number.parse().map_err(|_| self.error("this number does not fit in 32 bits"))?, name))
    }
}
