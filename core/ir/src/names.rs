//! Names of values, and how they are quoted.

use std::fmt::{self, Write};

/// The name of a value, block or type, without its sigil.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Name {
    /// Constants and instructions without a result have none.
    #[default]
    None,
    Text(Box<str>),
    /// The number that LLVM prints for an unnamed value.
    Number(u32),
}

impl Name {
    pub fn text(&self) -> Option<&str> {
        match self {
            Name::Text(text) => Some(text),
            _ => None,
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Name::None => f.write_str("<badref>"),
            Name::Text(text) => Quoted(text).fmt(f),
            Name::Number(number) => number.fmt(f),
        }
    }
}

/// Shows a name as LLVM does after a sigil: bare if it can be, or else in quotes.
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bare = self.0.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_'));
        if bare && self.0.starts_with(|c: char| !c.is_ascii_digit()) {
            f.write_str(self.0)
        } else {
            write!(f, "\"{}\"", Escaped(self.0))
        }
    }
}

/// Shows a string as LLVM does between quotes, with `\\` and `\XX` escapes.
pub struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_escaped(f, string_bytes(self.0))
    }
}

pub(super) fn write_escaped(out: &mut impl Write, bytes: impl Iterator<Item = u8>) -> fmt::Result {
    for byte in bytes {
        match byte {
            b'\\' => out.write_str("\\\\")?,
            b' '..=b'~' if byte != b'"' => out.write_char(char::from(byte))?,
            _ => write!(out, "\\{byte:02X}")?,
        }
    }
    Ok(())
}

/// LLVM's strings are bytes. A byte that is not UTF-8 is kept as this private-use character plus the byte.
const STRAY_BYTES: u32 = 0x10_FF00;

/// The bytes that a name or string of the module stands for.
pub fn string_bytes(text: &str) -> impl Iterator<Item = u8> {
    text.chars().flat_map(|c| {
        let mut bytes = [u32::from(c) as u8, 0, 0, 0];
        let len = if u32::from(c) >= STRAY_BYTES { 1 } else { c.encode_utf8(&mut bytes).len() };
        bytes.into_iter().take(len)
    })
}

/// The bytes that the text between two quotes stands for.
pub fn unescape_bytes(text: &str) -> Vec<u8> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text.as_bytes());
    while let [first, tail @ ..] = rest {
        let (byte, used) = match (first, tail.first().and_then(digit), tail.get(1).and_then(digit)) {
            (b'\\', Some(high), Some(low)) => ((high * 16 + low) as u8, 3),
            (b'\\', ..) if tail.first() == Some(&b'\\') => (b'\\', 2),
            _ => (*first, 1),
        };
        bytes.push(byte);
        rest = &rest[used..];
    }
    bytes
}

/// The name or string that the text between two quotes stands for.
pub fn unescape(text: &str) -> String {
    if !text.contains('\\') {
        return text.to_owned();
    }
    let mut string = String::with_capacity(text.len());
    for chunk in unescape_bytes(text).utf8_chunks() {
        string.push_str(chunk.valid());
        string.extend(chunk.invalid().iter().filter_map(|&byte| char::from_u32(STRAY_BYTES + u32::from(byte))));
    }
    string
}

/// Defines an enum whose variants are spelt as keywords.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($(#[$attr:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$attr])* $variant,)*
        }

        impl $name {
            pub const NAMES: &[&str] = &[$($text,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $($name::$variant => $text,)*
                }
            }

            pub fn from_name(name: &str) -> Option<$name> {
                match name {
                    $($text => Some($name::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
pub(super) use keywords;
