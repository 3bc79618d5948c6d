//! The tree that HSA and PAL metadata form, and its YAML text.

use std::collections::BTreeMap;

use crate::expr::Expr;
use mir::put;

/// Keys are printed in this order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Number(u64),
    Name(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Node {
    #[default]
    Nil,
    Bool(bool),
    Signed(i64),
    Number(u64),
    Float(f64),
    Text(String),
    List(Vec<Node>),
    Map(BTreeMap<Key, Node>),
}

macro_rules! conversions {
    ($($from:ty => $to:ident::$variant:ident,)*) => {$(
        impl From<$from> for $to {
            fn from(value: $from) -> $to {
                $to::$variant(value.into())
            }
        }
    )*};
}
conversions!(bool => Node::Bool, u32 => Node::Number, u64 => Node::Number, &str => Node::Text, String => Node::Text,
    u32 => Key::Number, &str => Key::Name,);

impl Node {
    pub fn list<T: Into<Node>>(items: impl IntoIterator<Item = T>) -> Node {
        Node::List(items.into_iter().map(Into::into).collect())
    }

    /// The entries, once this has been made a map.
    pub fn map(&mut self) -> &mut BTreeMap<Key, Node> {
        match self {
            Node::Map(map) => map,
            _ => {
                *self = Node::Map(BTreeMap::new());
                self.map()
            }
        }
    }

    /// The items, once this has been made a list.
    pub fn items(&mut self) -> &mut Vec<Node> {
        match self {
            Node::List(items) => items,
            _ => {
                *self = Node::List(Vec::new());
                self.items()
            }
        }
    }

    /// The entry under `key`, which is added if need be.
    pub fn entry(&mut self, key: impl Into<Key>) -> &mut Node {
        self.map().entry(key.into()).or_default()
    }

    pub fn set(&mut self, key: &str, value: impl Into<Node>) {
        *self.entry(key) = value.into();
    }

    pub fn number(&self) -> u64 {
        if let Node::Number(number) = self { *number } else { 0 }
    }

    pub fn to_yaml(&self, in_hex: bool) -> String {
        let mut out = String::from("---\n");
        self.write(&mut out, 0, in_hex);
        out + "...\n"
    }

    fn has_children(&self) -> bool {
        matches!(self, Node::List(items) if !items.is_empty()) || matches!(self, Node::Map(map) if !map.is_empty())
    }

    /// The first line has been indented already.
    fn write(&self, out: &mut String, indent: usize, in_hex: bool) {
        let number = |number: u64| if in_hex && number != 0 { format!("{number:#x}") } else { number.to_string() };
        let margin = |place: usize| if place == 0 { 0 } else { indent };
        match self {
            Node::List(items) if self.has_children() => {
                for (place, item) in items.iter().enumerate() {
                    put!(out, "{:1$}- ", "", margin(place));
                    item.write(out, indent + 2, in_hex);
                }
                return;
            }
            Node::Map(map) if self.has_children() => {
                for (place, (key, value)) in map.iter().enumerate() {
                    put!(out, "{:1$}", "", margin(place));
                    let name = match key {
                        Key::Number(key) => &number(*key),
                        Key::Name(name) => name,
                    };
                    match key {
                        Key::Number(_) => out.push_str(name),
                        Key::Name(_) => mir::yaml::quote(out, name),
                    }
                    match value.has_children() {
                        true => put!(out, ":\n{:1$}", "", indent + 2),
                        false => put!(out, ":{:1$}", "", 16usize.saturating_sub(name.len()).max(1)),
                    }
                    value.write(out, indent + 2, in_hex);
                }
                return;
            }
            Node::List(_) => out.push_str("[]"),
            Node::Map(_) => out.push_str("{}"),
            Node::Nil => out.push_str("!nil ''"),
            Node::Bool(value) => put!(out, "{value}"),
            Node::Signed(value) => put!(out, "{value}"),
            Node::Number(value) => out.push_str(&number(*value)),
            Node::Float(value) => out.push_str(&crate::data::scientific(*value)),
            Node::Text(text) => {
                if reads_as_other_type(text) {
                    out.push_str("!str ");
                }
                mir::yaml::quote(out, text);
            }
        }
        out.push('\n');
    }
}

fn reads_as_other_type(text: &str) -> bool {
    let is_hex = text.strip_prefix("0x").is_some_and(|digits| u64::from_str_radix(digits, 16).is_ok());
    is_hex || matches!(text, "" | "true" | "false") || text.parse::<f64>().is_ok()
}

/// An entry whose value may be known only at the end of the module.
pub struct Pending {
    pub key: &'static str,
    pub value: Expr,
    pub is_bool: bool,
}

impl Pending {
    pub fn number(key: &'static str, value: &Expr) -> Pending {
        Pending { key, value: value.clone(), is_bool: false }
    }

    pub fn flag(key: &'static str, value: &Expr) -> Pending {
        Pending { key, value: value.clone(), is_bool: true }
    }

    /// Returns whether the value was known.
    pub fn write_to(&self, map: &mut Node) -> bool {
        let Some(value) = self.value.value() else { return false };
        map.set(self.key, if self.is_bool { Node::Bool(value != 0) } else { Node::Number(value as u64) });
        true
    }
}
