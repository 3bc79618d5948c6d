//! Splits the text of a function body into tokens.

use crate::{Error, Result, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    End,
    Newline,
    /// One of `,.=:(){}+-<>!`.
    Mark(u8),
    DoubleColon,
    Word,
    Int,
    Hex,
    Float,
    String,
    /// An IR constant between backquotes.
    Backquoted,
    /// `bb.N`.
    Label,
    /// `%bb.N`.
    Block,
    Phys,
    Virt,
    Stack,
    FixedStack,
    Constant,
    JumpTable,
    SubRegIndex,
    IrBlock,
    IrValue,
    Global,
    External,
    McSymbol,
    /// `!tbaa`, `!DIExpression` and the like.
    MetadataWord,
}

/// Offsets count from the start of the text that was split.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    /// The length of a sigil or prefix such as `%stack.`.
    pub prefix: u8,
    pub start: u32,
    pub end: u32,
}

const METADATA_WORDS: [&str; 7] =
    ["!tbaa", "!alias.scope", "!noalias", "!noalias.addrspace", "!range", "!DIExpression", "!DILocation"];

/// What follows a `%` prefix.
#[derive(Clone, Copy)]
enum Tail {
    Number,
    NumberAndName,
    NumberOrName,
}

const PERCENT_FORMS: [(&str, Kind, Tail); 8] = [
    ("%bb.", Kind::Block, Tail::NumberAndName),
    ("%stack.", Kind::Stack, Tail::NumberAndName),
    ("%fixed-stack.", Kind::FixedStack, Tail::Number),
    ("%const.", Kind::Constant, Tail::Number),
    ("%jump-table.", Kind::JumpTable, Tail::Number),
    ("%subreg.", Kind::SubRegIndex, Tail::NumberOrName),
    ("%ir-block.", Kind::IrBlock, Tail::NumberOrName),
    ("%ir.", Kind::IrValue, Tail::NumberOrName),
];

fn is_register_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'$')
}

fn is_name_byte(byte: u8) -> bool {
    is_register_byte(byte) || byte == b'.'
}

struct Lexer<'t> {
    text: &'t str,
    /// Where `text` starts in the input, for errors.
    base: usize,
    at: usize,
}

/// The tokens of `text`, which starts at `base` in the input. The last is [`Kind::End`]. A line whose error
/// `errors` goes past gives none.
pub(super) fn tokenize(text: &str, base: usize, errors: &mut super::Errors) -> Result<Vec<Token>> {
    let mut lexer = Lexer { text, base, at: 0 };
    let mut tokens = Vec::with_capacity(text.len() / 6 + 1);
    loop {
        let blank = lexer.skip_blank();
        let start = lexer.at;
        let (kind, prefix) = match blank.and_then(|()| lexer.token()) {
            Ok(token) => token,
            Err(error) => {
                let line = tokens.iter().rposition(|token: &Token| token.kind == Kind::Newline).map_or(0, |at| at + 1);
                // Other lines depend on a label or a brace.
                let is_structure = |token: &Token| matches!(token.kind, Kind::Label | Kind::Mark(b'{' | b'}'));
                let rest = lexer.rest().lines().next().unwrap_or_default();
                if tokens[line..].iter().any(is_structure) || text[start..].starts_with("bb.") || rest.contains('{') {
                    return Err(error);
                }
                errors.pass(Err(error))?;
                tokens.truncate(line);
                lexer.skip(|byte| byte != b'\n');
                continue;
            }
        };
        tokens.push(Token { kind, prefix: prefix as u8, start: start as u32, end: lexer.at as u32 });
        if kind == Kind::End {
            return Ok(tokens);
        }
    }
}

impl Lexer<'_> {
    fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    fn rest(&self) -> &str {
        &self.text[self.at..]
    }

    fn skip(&mut self, test: impl Fn(u8) -> bool) {
        let rest = &self.text.as_bytes()[self.at..];
        self.at += rest.iter().position(|&byte| !test(byte)).unwrap_or(rest.len());
    }

    fn error(&self, message: impl Into<String>) -> Error {
        let width = self.rest().chars().next().map_or(0, char::len_utf8);
        Error::input(message).at(Span::new(self.base + self.at, self.base + self.at + width))
    }

    fn skip_blank(&mut self) -> Result<()> {
        loop {
            self.skip(|byte| byte == b' ' || byte == b'\t');
            match (self.byte(0), self.byte(1)) {
                (b';', _) => self.at += self.rest().find('\n').unwrap_or(self.rest().len()),
                (b'/', b'*') => {
                    self.at += self.rest().find("*/").ok_or_else(|| self.error("this comment is never closed"))? + 2
                }
                _ => return Ok(()),
            }
        }
    }

    /// Reads one token, and returns its kind and the length of its prefix.
    fn token(&mut self) -> Result<(Kind, usize)> {
        let first = self.byte(0);
        let kind = match first {
            _ if self.at == self.text.len() => Kind::End,
            b'\n' | b'\r' => self.take(1, Kind::Newline),
            b'b' if self.rest().starts_with("bb.") => return self.prefixed("bb.", Kind::Label, Tail::NumberAndName),
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
                self.skip(is_name_byte);
                Kind::Word
            }
            b'0'..=b'9' => self.number(),
            b'-' if self.byte(1).is_ascii_digit() => self.number(),
            b'%' => return self.percent(),
            b'$' => {
                self.skip(is_register_byte);
                return Ok((Kind::Phys, 1));
            }
            b'@' => return self.prefixed("@", Kind::Global, Tail::NumberOrName),
            b'&' => {
                self.at += 1;
                return self.name().map(|()| (Kind::External, 1));
            }
            b'<' if self.rest().starts_with("<mcsymbol ") => return self.mc_symbol(),
            b'!' if is_name_byte(self.byte(1)) && !self.byte(1).is_ascii_digit() => self.metadata_word()?,
            b'"' => self.quoted(b'"').map(|()| Kind::String)?,
            b'`' => self.quoted(b'`').map(|()| Kind::Backquoted)?,
            b':' if self.byte(1) == b':' => self.take(2, Kind::DoubleColon),
            b',' | b'.' | b'=' | b':' | b'(' | b')' | b'{' | b'}' | b'+' | b'-' | b'<' | b'>' | b'!' => {
                self.take(1, Kind::Mark(first))
            }
            _ => return Err(self.unexpected()),
        };
        Ok((kind, 0))
    }

    fn unexpected(&self) -> Error {
        let found = self.rest().chars().next().unwrap_or_default();
        let error = self.error(format!("unexpected character {found:?}"));
        if found == '#' { error.with_help("inside a body, comments start with ';'") } else { error }
    }

    fn take(&mut self, length: usize, kind: Kind) -> Kind {
        self.at += length;
        kind
    }

    fn percent(&mut self) -> Result<(Kind, usize)> {
        if self.byte(1).is_ascii_digit() {
            return self.prefixed("%", Kind::Virt, Tail::Number);
        }
        for (prefix, kind, tail) in PERCENT_FORMS {
            let complete =
                matches!(tail, Tail::NumberOrName) || kind == Kind::Block || self.byte(prefix.len()).is_ascii_digit();
            if complete && self.rest().starts_with(prefix) {
                return self.prefixed(prefix, kind, tail);
            }
        }
        if !is_register_byte(self.byte(1)) {
            return Err(self.unexpected());
        }
        self.at += 1;
        self.skip(is_register_byte);
        Ok((Kind::Virt, 1))
    }

    fn prefixed(&mut self, prefix: &str, kind: Kind, tail: Tail) -> Result<(Kind, usize)> {
        self.at += prefix.len();
        match tail {
            _ if self.byte(0).is_ascii_digit() => self.skip(|byte| byte.is_ascii_digit()),
            Tail::NumberOrName => self.name()?,
            _ => return Err(self.error(format!("expected a number after '{prefix}'"))),
        }
        if matches!(tail, Tail::NumberAndName) && self.byte(0) == b'.' {
            self.skip(is_name_byte);
        }
        Ok((kind, prefix.len()))
    }

    fn name(&mut self) -> Result<()> {
        if self.byte(0) == b'"' {
            return self.quoted(b'"');
        }
        self.skip(is_name_byte);
        Ok(())
    }

    fn quoted(&mut self, quote: u8) -> Result<()> {
        self.at += 1;
        self.skip(|byte| byte != quote && byte != b'\n' && byte != b'\r');
        if self.byte(0) != quote {
            return Err(self.error(format!("the line ends before the closing {}", quote as char)));
        }
        self.at += 1;
        Ok(())
    }

    fn mc_symbol(&mut self) -> Result<(Kind, usize)> {
        let prefix = "<mcsymbol ".len();
        self.at += prefix;
        self.name()?;
        if self.byte(0) != b'>' {
            return Err(self.error("expected '>' after the symbol's name"));
        }
        Ok((self.take(1, Kind::McSymbol), prefix))
    }

    fn metadata_word(&mut self) -> Result<Kind> {
        let length = 1 + self.rest().bytes().skip(1).take_while(|&byte| is_name_byte(byte)).count();
        let word = &self.rest()[..length];
        if !METADATA_WORDS.contains(&word) {
            let span = Span::new(self.base + self.at, self.base + self.at + length);
            return Err(crate::suggest::unknown("metadata keyword", word, METADATA_WORDS.into_iter()).at(span));
        }
        Ok(self.take(length, Kind::MetadataWord))
    }

    fn number(&mut self) -> Kind {
        if self.byte(0) == b'0' && matches!(self.byte(1), b'x' | b'X') {
            let is_float = matches!(self.byte(2), b'H' | b'K' | b'L' | b'M' | b'R');
            let digits = 2 + usize::from(is_float);
            if self.byte(digits).is_ascii_hexdigit() {
                self.at += digits;
                self.skip(|byte| byte.is_ascii_hexdigit());
                return if is_float { Kind::Float } else { Kind::Hex };
            }
        }
        self.at += 1;
        self.skip(|byte| byte.is_ascii_digit());
        if self.byte(0) != b'.' {
            return Kind::Int;
        }
        self.at += 1;
        self.skip(|byte| byte.is_ascii_digit());
        let sign = usize::from(matches!(self.byte(1), b'+' | b'-'));
        if matches!(self.byte(0), b'e' | b'E') && self.byte(1 + sign).is_ascii_digit() {
            self.at += 1 + sign;
            self.skip(|byte| byte.is_ascii_digit());
        }
        Kind::Float
    }
}
