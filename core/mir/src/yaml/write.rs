//! Writes YAML with llc's padding, quoting and line wrapping.

use std::fmt::{Display, Write};

const KEY_WIDTH: usize = 17;
const WRAP_COLUMN: usize = 70;

pub struct Writer<'o> {
    out: &'o mut String,
    /// Leaves out each value that equals its default, as `-simplify-mir` does.
    simplify: bool,
    indent: usize,
    /// The next key opens a list item.
    dash: bool,
    /// Inside braces: the column of the opening one, and whether a key has been written.
    flow: Option<(usize, bool)>,
}

impl<'o> Writer<'o> {
    pub fn new(out: &'o mut String, simplify: bool) -> Writer<'o> {
        Writer { out, simplify, indent: 0, dash: false, flow: None }
    }

    fn column(&self) -> usize {
        self.out.len() - self.out.rfind('\n').map_or(0, |at| at + 1)
    }

    fn spaces(&mut self, count: usize) {
        self.out.extend(std::iter::repeat_n(' ', count));
    }

    fn new_line(&mut self) {
        self.out.push('\n');
        let dash = std::mem::take(&mut self.dash);
        self.spaces(self.indent - if dash { 2 } else { 0 });
        self.out.push_str(if dash { "- " } else { "" });
    }

    fn separate(&mut self, is_first: bool, open_column: usize) {
        self.out.push_str(if is_first { "" } else { ", " });
        if self.column() > WRAP_COLUMN {
            self.out.push('\n');
            self.spaces(open_column + 2);
        }
    }

    fn bare_key(&mut self, key: &str) {
        self.new_line();
        self.out.extend([key, ":"]);
    }

    fn pad(&mut self, key: &str) {
        self.spaces((KEY_WIDTH - 1).saturating_sub(key.len()).max(1));
    }

    /// Writes a key and the space after it.
    pub fn key(&mut self, key: &str) {
        if let Some((column, has_keys)) = self.flow {
            self.separate(!has_keys, column);
            self.flow = Some((column, true));
            self.out.extend([key, ": "]);
        } else {
            self.bare_key(key);
            self.pad(key);
        }
    }

    /// A number, boolean or keyword that is always written.
    pub fn always(&mut self, key: &str, value: impl Display) {
        self.key(key);
        let _ = write!(self.out, "{value}");
    }

    pub fn value<T: Display + PartialEq>(&mut self, key: &str, value: T, default: T) {
        if !self.simplify || value != default {
            self.always(key, value);
        }
    }

    /// A boolean whose default is false.
    pub fn flag(&mut self, key: &str, value: bool) {
        self.value(key, value, false);
    }

    pub fn text(&mut self, key: &str, text: &str, default: &str) {
        if !self.simplify || text != default {
            self.key(key);
            quote(self.out, text);
        }
    }

    /// `key: [ a, b ]`.
    pub(crate) fn flow_list(&mut self, key: &str, items: &[String], always: bool) {
        if always || !self.simplify || !items.is_empty() {
            self.key(key);
            let column = self.column();
            self.out.push_str("[ ");
            for (index, item) in items.iter().enumerate() {
                self.separate(index == 0, column);
                quote(self.out, item);
            }
            self.out.push_str(" ]");
        }
    }

    /// A list with an item on each line. Write an item as keys, with [`braces`](Self::braces) or with
    /// [`item_text`](Self::item_text).
    pub fn list<T>(&mut self, key: &str, items: impl IntoIterator<Item = T>, mut item: impl FnMut(&mut Self, T)) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_none() {
            return self.value(key, "[]", "[]");
        }
        self.bare_key(key);
        self.indent += 4;
        for next in items {
            self.dash = true;
            item(self, next);
        }
        self.indent -= 4;
    }

    /// A list of strings that is left out when it is empty.
    pub fn text_list(&mut self, key: &str, items: &[String]) {
        if !items.is_empty() {
            self.list(key, items, |out, item| out.item_text(item));
        }
    }

    pub fn item_text(&mut self, text: &str) {
        self.new_line();
        quote(self.out, text);
    }

    /// `{ key: value }`, as a list item or after [`key`](Self::key).
    pub fn braces(&mut self, entries: impl FnOnce(&mut Self)) {
        if self.dash {
            self.new_line();
        }
        self.flow = Some((self.column(), false));
        self.out.push_str("{ ");
        entries(self);
        self.out.push_str(" }");
        self.flow = None;
    }

    /// A mapping with an entry on each line. If nothing is written into it, it is left out unless `always`.
    pub fn map(&mut self, key: &str, always: bool, entries: impl FnOnce(&mut Self)) {
        let before = self.out.len();
        self.bare_key(key);
        let opened = self.out.len();
        self.indent += 2;
        entries(self);
        self.indent -= 2;
        if self.out.len() == opened {
            self.out.truncate(before);
            if always {
                self.always(key, "{}");
            }
        }
    }
}

fn looks_numeric(text: &str) -> bool {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let in_radix = |prefix, radix| {
        text.strip_prefix(prefix)
            .is_some_and(|digits: &str| !digits.is_empty() && digits.chars().all(|it| it.is_digit(radix)))
    };
    matches!(text, ".nan" | ".NaN" | ".NAN")
        || matches!(unsigned, ".inf" | ".Inf" | ".INF")
        || in_radix("0x", 16)
        || in_radix("0o", 8)
        || (unsigned.starts_with(|first: char| first == '.' || first.is_ascii_digit())
            && unsigned.parse::<f32>().is_ok())
}

/// Writes a string bare if YAML would read it back as the same string, and else in quotes.
pub fn quote(out: &mut String, text: &str) {
    let is_keyword =
        matches!(text, "" | "null" | "Null" | "NULL" | "true" | "True" | "TRUE" | "false" | "False" | "FALSE");
    if text.chars().any(|it| !it.is_ascii() || (it.is_control() && it != '\t')) {
        out.push('"');
        for it in text.chars() {
            let _ = match "\\\"\0\x07\x08\t\n\x0b\x0c\r\x1b".find(it) {
                Some(at) => write!(out, "\\{}", b"\\\"0abtnvfre"[at] as char),
                None if it < ' ' => write!(out, "\\x{:02X}", it as u32),
                None => write!(out, "{it}"),
            };
        }
        out.push('"');
    } else if is_keyword
        || text.starts_with(['-', ','])
        || text.trim() != text
        || !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-^., \t".contains(&byte))
        || looks_numeric(text)
    {
        out.extend(["'", &text.replace('\'', "''"), "'"]);
    } else {
        out.push_str(text);
    }
}
