//! Splits IR text into tokens.

use crate::{Name, unescape};
use support::Span;

/// A name as it is written after its sigil.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ident<'a> {
    Bare(&'a str),
    Quoted(&'a str),
    Number(u32),
}

impl Ident<'_> {
    pub fn name(self) -> Name {
        match self {
            Ident::Bare(text) => Name::Text(text.into()),
            Ident::Quoted(text) => Name::Text(unescape(text).into()),
            Ident::Number(number) => Name::Number(number),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// A keyword or a type such as `i32`.
    Word(&'a str),
    /// A block's label or a field's name, with its colon.
    Label(Ident<'a>),
    /// An integer or a float, in any notation.
    Number(&'a str),
    /// What stands between the quotes, still escaped.
    String(&'a str),
    Local(Ident<'a>),
    Global(Ident<'a>),
    Comdat(Ident<'a>),
    /// `!name`.
    MdName(&'a str),
    /// `!7`.
    MdNumber(u32),
    /// `#7`.
    Group(u32),
    /// What follows `#dbg_`.
    Record(&'a str),
    Ellipsis,
    Punct(u8),
    Invalid,
    End,
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_')
}

#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Lexer<'a> {
        Lexer { text, at: 0 }
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// `accept` must treat all bytes above ASCII alike, so that no character is split.
    fn take_while(&mut self, accept: impl Fn(u8) -> bool) -> &'a str {
        let start = self.at;
        while self.peek().is_some_and(&accept) {
            self.at += 1;
        }
        &self.text[start..self.at]
    }

    fn skip_blanks(&mut self) {
        loop {
            self.take_while(|byte| byte.is_ascii_whitespace());
            let rest = &self.text[self.at..];
            match rest.strip_prefix("/*").and_then(|inside| inside.find("*/")) {
                Some(len) => self.at += len + 4,
                None if rest.starts_with(';') => _ = self.take_while(|byte| byte != b'\n'),
                None => return,
            }
        }
    }

    fn quoted(&mut self) -> Option<&'a str> {
        self.at += 1;
        let inside = self.take_while(|byte| byte != b'"');
        self.peek().inspect(|_| self.at += 1).map(|_| inside)
    }

    fn number(&mut self) -> Option<u32> {
        self.take_while(|byte| byte.is_ascii_digit()).parse().ok()
    }

    fn ident(&mut self) -> Option<Ident<'a>> {
        match self.peek()? {
            b'"' => self.quoted().map(Ident::Quoted),
            b'0'..=b'9' => self.number().map(Ident::Number),
            byte => is_name_byte(byte).then(|| Ident::Bare(self.take_while(is_name_byte))),
        }
    }

    fn eat_colon(&mut self) -> bool {
        let found = self.peek() == Some(b':');
        self.at += usize::from(found);
        found
    }

    /// A label, word or number.
    fn bare(&mut self) -> Option<Token<'a>> {
        let start = self.at;
        let run = self.take_while(is_name_byte);
        if self.eat_colon() {
            let number = run.parse().ok().filter(|_| !run.starts_with('-'));
            return Some(Token::Label(number.map_or(Ident::Bare(run), Ident::Number)));
        }
        if run.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
            if run.ends_with(['e', 'E']) && !run.starts_with("0x") && self.peek() == Some(b'+') {
                self.at += 1;
                self.take_while(|byte| byte.is_ascii_digit());
            }
            return Some(Token::Number(&self.text[start..self.at]));
        }
        if run.starts_with('$') {
            self.at = start + 1;
            return self.ident().map(Token::Comdat);
        }
        Some(match run {
            "..." => Token::Ellipsis,
            _ if run.starts_with("u0x") || run.starts_with("s0x") => Token::Number(run),
            _ => Token::Word(run),
        })
    }

    fn token(&mut self) -> Option<Token<'a>> {
        let Some(first) = self.peek() else { return Some(Token::End) };
        if is_name_byte(first) {
            return self.bare();
        }
        if first == b'"' {
            let text = self.quoted()?;
            return Some(if self.eat_colon() { Token::Label(Ident::Quoted(text)) } else { Token::String(text) });
        }
        self.at = self.text.ceil_char_boundary(self.at + 1);
        let next = self.peek().unwrap_or(b' ');
        match first {
            b'%' => self.ident().map(Token::Local),
            b'@' => self.ident().map(Token::Global),
            b'!' if next.is_ascii_digit() => self.number().map(Token::MdNumber),
            b'!' if is_name_byte(next) || next == b'\\' => {
                Some(Token::MdName(self.take_while(|byte| is_name_byte(byte) || byte == b'\\')))
            }
            b'#' if next.is_ascii_digit() => self.number().map(Token::Group),
            b'#' => self.take_while(is_name_byte).strip_prefix("dbg_").map(Token::Record),
            b'+' if next.is_ascii_digit() => self.bare(),
            _ => first.is_ascii_punctuation().then_some(Token::Punct(first)),
        }
    }

    pub fn next(&mut self) -> (Token<'a>, Span) {
        self.skip_blanks();
        let start = self.at;
        let token = self.token().unwrap_or(Token::Invalid);
        (token, Span::new(start, self.at))
    }
}
