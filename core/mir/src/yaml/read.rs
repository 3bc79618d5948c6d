//! Reads YAML documents into trees whose nodes know their place.

use std::borrow::Cow;

use crate::{Error, Result, Span};

const MAX_DEPTH: usize = 128;

#[derive(Clone, Debug)]
pub struct Node<'a> {
    pub span: Span,
    pub value: Value<'a>,
}

#[derive(Clone, Debug)]
pub enum Value<'a> {
    Empty,
    Scalar(Cow<'a, str>),
    /// The lines after `|`, with their indentation, which is this many columns. The node's span covers them.
    Block(&'a str, usize),
    List(Vec<Node<'a>>),
    Map(Vec<(Node<'a>, Node<'a>)>),
}

/// The documents of a text, one at a time. Empty ones are left out.
pub struct Documents<'a> {
    text: &'a str,
    at: usize,
    line_start: usize,
    depth: usize,
}

impl<'a> Iterator for Documents<'a> {
    type Item = Result<Node<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            self.skip_blank();
            if self.at_marker() {
                self.at += 3;
            } else if self.column() == 0 && self.peek() == b'%' {
                self.skip_line();
            } else if self.at >= self.text.len() {
                return None;
            } else {
                let document = self.document();
                if document.is_err() {
                    self.at = self.text.len();
                }
                return Some(document);
            }
        }
    }
}

impl<'a> Documents<'a> {
    pub fn new(text: &'a str) -> Documents<'a> {
        let at = if text.starts_with('\u{feff}') { 3 } else { 0 };
        Documents { text, at, line_start: at, depth: 0 }
    }

    fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(b'\n')
    }

    fn peek(&self) -> u8 {
        self.byte(0)
    }

    fn column(&self) -> usize {
        self.at - self.line_start
    }

    fn is_blank(&self, ahead: usize) -> bool {
        matches!(self.byte(ahead), b' ' | b'\t' | b'\r' | b'\n')
    }

    fn at_marker(&self) -> bool {
        let rest = &self.text.as_bytes()[self.at..];
        self.column() == 0 && (rest.starts_with(b"---") || rest.starts_with(b"...")) && self.is_blank(3)
    }

    fn at_end(&self) -> bool {
        self.at >= self.text.len() || self.at_marker()
    }

    fn error(&self, message: &str) -> Error {
        let width = self.text[self.at..].chars().next().map_or(0, char::len_utf8);
        Error::input(message).at(Span::new(self.at, self.at + width))
    }

    fn skip_line(&mut self) {
        self.at += self.text[self.at..].find('\n').unwrap_or(self.text.len() - self.at);
    }

    /// Skips white space, line breaks and comments.
    fn skip_blank(&mut self) {
        while self.at < self.text.len() {
            match self.peek() {
                b'\n' => (self.at, self.line_start) = (self.at + 1, self.at + 1),
                b' ' | b'\t' | b'\r' => self.at += 1,
                b'#' => self.skip_line(),
                _ => break,
            }
        }
    }

    fn skip_spaces(&mut self) {
        while matches!(self.peek(), b' ' | b'\t') {
            self.at += 1;
        }
    }

    fn document(&mut self) -> Result<Node<'a>> {
        let root = self.node(None, false)?;
        self.skip_blank();
        if self.at_end() { Ok(root) } else { Err(self.error("this line is not indented like the keys before it")) }
    }

    /// Reads a node that lies inside a collection at column `parent`, or inside brackets.
    fn node(&mut self, parent: Option<usize>, in_flow: bool) -> Result<Node<'a>> {
        if self.depth == MAX_DEPTH {
            return Err(self.error("YAML is nested more than 128 deep"));
        }
        self.depth += 1;
        let (start, column) = (self.at, self.column());
        let node = match self.peek() {
            b'[' => self.flow(b']'),
            b'{' => self.flow(b'}'),
            b'|' | b'>' if !in_flow => self.block_scalar(parent),
            b'-' if !in_flow && self.is_blank(1) => self.list(column),
            b'&' | b'*' | b'!' => {
                Err(Error::unsupported("YAML anchors, aliases and tags").at(Span::new(start, start + 1)))
            }
            _ => self.scalar(in_flow).and_then(|scalar| {
                self.skip_spaces();
                if !in_flow && self.peek() == b':' {
                    self.map(column, scalar)
                } else {
                    self.continued(scalar, parent, in_flow)
                }
            }),
        };
        self.depth -= 1;
        node
    }

    /// Joins the further lines of a plain scalar to it.
    fn continued(&mut self, mut scalar: Node<'a>, parent: Option<usize>, in_flow: bool) -> Result<Node<'a>> {
        let quoted = matches!(self.text.as_bytes()[scalar.span.start as usize], b'\'' | b'"');
        while !quoted && !in_flow && self.peek() != b'#' {
            self.skip_blank();
            if self.at_end() || Some(self.column()) <= parent {
                break;
            }
            let more = self.plain(false);
            if self.peek() == b':' {
                return Err(self.error("this key is indented more than the keys before it"));
            }
            if let Value::Scalar(text) = &mut scalar.value {
                text.to_mut().extend([" ", more]);
            }
        }
        Ok(scalar)
    }

    /// The value after `key:` or `-`, which is empty if the next line is not indented further.
    fn value(&mut self, column: usize, list_may_align: bool) -> Result<Node<'a>> {
        let (empty, line) = (Span::new(self.at, self.at), self.line_start);
        self.skip_blank();
        let aligned_list = list_may_align && self.column() == column && self.peek() == b'-' && self.is_blank(1);
        if self.at_end() || (self.line_start != line && self.column() <= column && !aligned_list) {
            return Ok(Node { span: empty, value: Value::Empty });
        }
        self.node(Some(column), false)
    }

    fn map(&mut self, column: usize, mut key: Node<'a>) -> Result<Node<'a>> {
        let (span, mut entries) = (key.span, Vec::new());
        loop {
            self.at += 1;
            entries.push((key, self.value(column, true)?));
            self.skip_blank();
            if self.at_end() || self.column() < column {
                return Ok(Node { span, value: Value::Map(entries) });
            } else if self.column() > column {
                return Err(self.error("this line is not indented like the keys before it"));
            }
            key = self.scalar(false)?;
            self.skip_spaces();
            if self.peek() != b':' {
                return Err(Error::input("expected a key and ':'")
                    .with_help("the lines of a function's body must be indented under 'body: |'")
                    .at(key.span));
            }
        }
    }

    fn list(&mut self, column: usize) -> Result<Node<'a>> {
        let (span, mut items) = (Span::new(self.at, self.at + 1), Vec::new());
        while !self.at_end() && self.column() == column && self.peek() == b'-' && self.is_blank(1) {
            self.at += 1;
            items.push(self.value(column, false)?);
            self.skip_blank();
        }
        Ok(Node { span, value: Value::List(items) })
    }

    fn flow(&mut self, close: u8) -> Result<Node<'a>> {
        let span = Span::new(self.at, self.at + 1);
        let (mut items, mut entries) = (Vec::new(), Vec::new());
        self.at += 1;
        let mut separated = true;
        loop {
            self.skip_blank();
            match self.peek() {
                _ if self.at_end() => return Err(self.error(&format!("expected '{}'", close as char))),
                b',' => (self.at, separated) = (self.at + 1, true),
                found if found == close => break,
                _ if !separated => return Err(self.error(&format!("expected ',' or '{}'", close as char))),
                _ => {
                    separated = false;
                    let item = self.node(None, true)?;
                    if close == b']' { items.push(item) } else { entries.push((item, self.flow_value()?)) }
                }
            }
        }
        self.at += 1;
        Ok(Node { span, value: if close == b']' { Value::List(items) } else { Value::Map(entries) } })
    }

    fn flow_value(&mut self) -> Result<Node<'a>> {
        self.skip_blank();
        if self.peek() == b':' {
            self.at += 1;
            self.skip_blank();
            if !matches!(self.peek(), b',' | b'}') && !self.at_end() {
                return self.node(None, true);
            }
        }
        Ok(Node { span: Span::new(self.at, self.at), value: Value::Empty })
    }

    fn block_scalar(&mut self, parent: Option<usize>) -> Result<Node<'a>> {
        self.at += 1;
        let mut indent = None;
        while matches!(self.peek(), b'+' | b'-' | b'1'..=b'9') {
            indent = indent.or((self.peek() as char).to_digit(10).map(|digit| digit as usize));
            self.at += 1;
        }
        self.skip_spaces();
        if !matches!(self.peek(), b'#' | b'\r' | b'\n') {
            return Err(self.error("expected a line break after '|'"));
        }
        self.skip_line();
        let start = self.text.len().min(self.at + 1);
        let mut end = start;
        for line in self.text[start..].split_inclusive('\n') {
            let content = line.trim_start_matches(' ');
            let column = line.len() - content.len();
            if !matches!(content, "" | "\n" | "\r\n") {
                if column <= parent.unwrap_or(0) || (content.starts_with('#') && Some(column) < indent) {
                    break;
                } else if column < *indent.get_or_insert(column) {
                    self.at = end + column;
                    return Err(self.error("this line is indented less than the first line of its block"));
                }
            }
            end += line.len();
        }
        (self.at, self.line_start) = (end, end);
        Ok(Node { span: Span::new(start, end), value: Value::Block(&self.text[start..end], indent.unwrap_or(0)) })
    }

    fn scalar(&mut self, in_flow: bool) -> Result<Node<'a>> {
        let start = self.at;
        let (text, end) = match self.peek() {
            quote @ (b'\'' | b'"') => (self.quoted(quote)?, self.at),
            b'%' | b'@' | b'`' => return Err(self.error("a value that starts with this character needs quotes")),
            _ => match self.plain(in_flow) {
                "" => return Err(self.error("expected a value")),
                text => (Cow::Borrowed(text), start + text.len()),
            },
        };
        Ok(Node { span: Span::new(start, end), value: Value::Scalar(text) })
    }

    fn plain(&mut self, in_flow: bool) -> &'a str {
        let start = self.at;
        let is_flow_mark = |byte: u8| in_flow && matches!(byte, b',' | b'[' | b']' | b'{' | b'}');
        loop {
            match self.peek() {
                b'\n' | b'\r' => break,
                b':' if self.is_blank(1) || is_flow_mark(self.byte(1)) => break,
                b' ' | b'\t' if self.byte(1) == b'#' => break,
                byte if is_flow_mark(byte) => break,
                _ => self.at += 1,
            }
        }
        self.text[start..self.at].trim_end()
    }

    fn quoted(&mut self, quote: u8) -> Result<Cow<'a, str>> {
        self.at += 1;
        let start = self.at;
        while self.peek() != quote || (quote == b'\'' && self.byte(1) == quote) {
            self.at += if self.peek() == quote || (quote == b'"' && self.peek() == b'\\') { 2 } else { 1 };
            if self.at >= self.text.len() {
                self.at = self.text.len();
                return Err(Error::input("this quote is never closed").at(Span::new(start - 1, start)));
            }
        }
        let raw = &self.text[start..self.at];
        self.at += 1;
        if let Some(last_break) = raw.rfind('\n') {
            self.line_start = start + last_break + 1;
        } else if !raw.contains(if quote == b'"' { '\\' } else { '\'' }) {
            return Ok(Cow::Borrowed(raw));
        }
        let folded =
            if raw.contains('\n') { raw.lines().map(str::trim).collect::<Vec<_>>().join(" ") } else { raw.to_owned() };
        Ok(Cow::Owned(if quote == b'"' { unescape(&folded) } else { folded.replace("''", "'") }))
    }
}

fn unescape(text: &str) -> String {
    let (mut out, mut chars) = (String::new(), text.chars());
    while let Some(next) = chars.next() {
        let escape = if next == '\\' { chars.next() } else { None };
        let mut hex = |digits| {
            u32::from_str_radix(&chars.by_ref().take(digits).collect::<String>(), 16).ok().and_then(char::from_u32)
        };
        out.extend(match escape {
            None => Some(next),
            Some('x') => hex(2),
            Some('u') => hex(4),
            Some('U') => hex(8),
            Some(letter) => {
                Some("0abtnvfre".find(letter).map_or(letter, |at| b"\0\x07\x08\t\n\x0b\x0c\r\x1b"[at] as char))
            }
        });
    }
    out
}
