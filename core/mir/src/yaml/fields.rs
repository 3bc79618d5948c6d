//! Typed access to YAML nodes. Every key of a mapping must be asked for, so that a mistyped one is an error.

use smallvec::SmallVec;

use super::{Node, Value};
use crate::{Error, Result, Span, suggest};

const FEW_KEYS: usize = 4;

/// An integer with an optional sign and a `0x`, `0b`, `0o` or `0` prefix.
pub fn parse_integer(text: &str) -> Option<i128> {
    let (negative, digits) = text.strip_prefix('-').map_or((false, text), |digits| (true, digits));
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
        [b'0', b'o', ..] => (8, &digits[2..]),
        [b'0', b'0'..=b'9', ..] => (8, &digits[1..]),
        _ => (10, digits),
    };
    let value = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    Some(if negative { -value } else { value })
}

impl<'a> Node<'a> {
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::input(message).at(self.span)
    }

    pub fn text(&self) -> Result<&str> {
        match &self.value {
            Value::Scalar(text) => Ok(text),
            Value::Block(text, _) => Ok(text),
            _ => Err(self.error("expected a single value")),
        }
    }

    fn is(&self, text: &str) -> bool {
        match &self.value {
            Value::Scalar(own) => own == text,
            Value::Block(own, _) => *own == text,
            _ => false,
        }
    }

    pub fn boolean(&self) -> Result<bool> {
        match self.text()? {
            "true" | "True" | "TRUE" | "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Ok(true),
            "false" | "False" | "FALSE" | "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Ok(false),
            _ => Err(self.error("expected 'true' or 'false'")),
        }
    }

    pub fn number<T: TryFrom<i128>>(&self) -> Result<T> {
        let value = parse_integer(self.text()?).ok_or_else(|| self.error("expected a number"))?;
        T::try_from(value).map_err(|_| self.error("this number is out of range"))
    }

    pub fn list(&self) -> Result<&[Node<'a>]> {
        match &self.value {
            Value::List(items) => Ok(items),
            Value::Empty => Ok(&[]),
            Value::Scalar(text) if matches!(&**text, "null" | "Null" | "NULL" | "~") => Ok(&[]),
            _ => Err(self.error("expected a list")),
        }
    }

    pub fn fields(&self) -> Result<Fields<'_, 'a>> {
        let entries = match &self.value {
            Value::Map(entries) => &entries[..],
            Value::Empty => &[],
            _ => return Err(self.error("expected keys with values")),
        };
        // Most mappings are a register's or a stack object's few keys, for which a set is too costly.
        let (mut seen, is_small) = (rustc_hash::FxHashSet::default(), entries.len() <= FEW_KEYS);
        for (at, (key, _)) in entries.iter().enumerate() {
            let name = key.text()?;
            let is_repeat =
                if is_small { entries[..at].iter().any(|(other, _)| other.is(name)) } else { !seen.insert(name) };
            if is_repeat {
                return Err(key.error(format!("the key '{}' is given twice", suggest::clip(name))));
            }
        }
        Ok(Fields { span: self.span, entries, asked: SmallVec::new() })
    }
}

/// The entries of a mapping. Call [`finish`](Self::finish) after reading them.
#[derive(Default)]
pub struct Fields<'n, 'a> {
    pub span: Span,
    entries: &'n [(Node<'a>, Node<'a>)],
    asked: SmallVec<[&'static str; FEW_KEYS]>,
}

impl<'n, 'a> Fields<'n, 'a> {
    pub fn get(&mut self, key: &'static str) -> Option<&'n Node<'a>> {
        self.asked.push(key);
        self.entries.iter().find(|(found, _)| found.is(key)).map(|(_, value)| value)
    }

    pub fn required(&mut self, key: &'static str) -> Result<&'n Node<'a>> {
        self.get(key).ok_or_else(|| Error::input(format!("missing required key '{key}'")).at(self.span))
    }

    /// The value of `key`, unless it is absent or the empty string.
    pub fn filled(&mut self, key: &'static str) -> Option<&'n Node<'a>> {
        self.get(key).filter(|node| !node.is(""))
    }

    pub(crate) fn maybe_flag(&mut self, key: &'static str) -> Result<Option<bool>> {
        self.get(key).map(Node::boolean).transpose()
    }

    pub fn flag(&mut self, key: &'static str, default: bool) -> Result<bool> {
        Ok(self.maybe_flag(key)?.unwrap_or(default))
    }

    pub(crate) fn maybe_number<T: TryFrom<i128>>(&mut self, key: &'static str) -> Result<Option<T>> {
        self.get(key).map(Node::number).transpose()
    }

    pub fn number<T: TryFrom<i128>>(&mut self, key: &'static str, default: T) -> Result<T> {
        Ok(self.maybe_number(key)?.unwrap_or(default))
    }

    /// A power of two. 0 is the same as none.
    pub fn alignment(&mut self, key: &'static str) -> Result<Option<u64>> {
        let Some(node) = self.get(key) else { return Ok(None) };
        match node.number::<u64>()? {
            0 => Ok(None),
            align if align.is_power_of_two() => Ok(Some(align)),
            _ => Err(node.error("an alignment must be a power of two")),
        }
    }

    pub fn list(&mut self, key: &'static str) -> Result<&'n [Node<'a>]> {
        self.get(key).map_or(Ok(&[]), Node::list)
    }

    pub fn map(&mut self, key: &'static str) -> Result<Fields<'n, 'a>> {
        let span = self.span;
        self.get(key).map_or(Ok(Fields { span, ..Fields::default() }), Node::fields)
    }

    /// Refuses a key that nobody asked for.
    pub fn finish(&self) -> Result<()> {
        for (key, _) in self.entries {
            let name = key.text()?;
            if !self.asked.contains(&name) {
                return Err(suggest::unknown("key", name, self.asked.iter().copied()).at(key.span));
            }
        }
        Ok(())
    }
}
