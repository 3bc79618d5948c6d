//! llc's flags. Each is declared with its type beside the code that reads it, and takes its value as llc's does.
//!
//! ```
//! use mirscope_support::flags::{Flag, Flags};
//!
//! const LIMIT: Flag<u32> = Flag::count("chain-limit", 3, "The longest chain that is followed.");
//! let mut flags = Flags::default();
//! flags.set(LIMIT.spec, LIMIT.spec.parse(Some("0x10")).unwrap());
//! assert_eq!(flags.get(LIMIT), 16);
//! ```

use std::fmt;

use crate::{Error, Result, suggest};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Its value may be left out, and so never follows a space.
    Switch,
    Count,
    Integer,
    Real,
    /// One of these words. If the empty word is among them, the value may be left out.
    Choice(&'static [&'static str]),
    Text,
    /// Words with commas between them. Each use of the flag adds to them.
    List,
}

/// A flag without its default: all that parsing, help and completion need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spec {
    /// Without dashes.
    pub name: &'static str,
    pub kind: Kind,
    pub sentence: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub struct Flag<T> {
    pub spec: Spec,
    default: T,
}

/// The type of a flag whose value is free text or a list.
#[derive(Clone, Copy, Debug)]
pub struct Text;

impl<T> Flag<T> {
    const fn new(name: &'static str, kind: Kind, default: T, sentence: &'static str) -> Flag<T> {
        Flag { spec: Spec { name, kind, sentence }, default }
    }

    pub const fn name(&self) -> &'static str {
        self.spec.name
    }
}

impl Flag<bool> {
    pub const fn switch(name: &'static str, default: bool, sentence: &'static str) -> Self {
        Flag::new(name, Kind::Switch, default, sentence)
    }
}

impl Flag<u32> {
    pub const fn count(name: &'static str, default: u32, sentence: &'static str) -> Self {
        Flag::new(name, Kind::Count, default, sentence)
    }
}

impl Flag<i32> {
    pub const fn integer(name: &'static str, default: i32, sentence: &'static str) -> Self {
        Flag::new(name, Kind::Integer, default, sentence)
    }
}

impl Flag<f64> {
    pub const fn real(name: &'static str, default: f64, sentence: &'static str) -> Self {
        Flag::new(name, Kind::Real, default, sentence)
    }
}

impl Flag<&'static str> {
    /// The first of `words` is the default.
    pub const fn choice(name: &'static str, words: &'static [&'static str], sentence: &'static str) -> Self {
        Flag::new(name, Kind::Choice(words), words[0], sentence)
    }
}

impl Flag<Text> {
    pub const fn text(name: &'static str, sentence: &'static str) -> Self {
        Flag::new(name, Kind::Text, Text, sentence)
    }

    pub const fn list(name: &'static str, sentence: &'static str) -> Self {
        Flag::new(name, Kind::List, Text, sentence)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Switch(bool),
    Number(i64),
    Real(f64),
    Word(&'static str),
    Text(String),
}

/// What a flag can be read as.
pub trait FlagType: Copy {
    fn from_value(value: &Value) -> Option<Self>;
}

macro_rules! flag_types {
    ($($type:ty: $pattern:pat => $value:expr;)*) => {$(
        impl FlagType for $type {
            fn from_value(value: &Value) -> Option<$type> {
                if let $pattern = *value { Some($value) } else { None }
            }
        }
    )*};
}

flag_types! {
    bool: Value::Switch(is_on) => is_on;
    u32: Value::Number(number) => number as u32;
    i32: Value::Number(number) => number as i32;
    f64: Value::Real(number) => number;
    &'static str: Value::Word(word) => word;
}

impl Spec {
    /// Whether the next argument is its value, where no `=` gives one.
    pub fn needs_value(&self) -> bool {
        match self.kind {
            Kind::Switch => false,
            Kind::Choice(words) => !words.contains(&""),
            _ => true,
        }
    }

    pub fn parse(&self, text: Option<&str>) -> Result<Value> {
        if text.is_none() && self.needs_value() {
            return Err(self.refusal("needs a value", "requires a value!"));
        }
        let text = text.unwrap_or_default();
        let shown = suggest::clip(text);
        let not_a_number = |wanted: &str, llc_type: &str| {
            self.refusal(
                &format!("takes {wanted}, not '{shown}'"),
                &format!("'{shown}' value invalid for {llc_type} argument!"),
            )
        };
        match self.kind {
            Kind::Switch => match text {
                "" | "1" | "true" | "True" | "TRUE" => Ok(Value::Switch(true)),
                "0" | "false" | "False" | "FALSE" => Ok(Value::Switch(false)),
                _ => Err(self.refusal(
                    &format!("takes 0, 1, false or true, not '{shown}'"),
                    &format!("'{shown}' is invalid value for boolean argument! Try 0 or 1"),
                )),
            },
            Kind::Count => match whole_number(text) {
                Some(number) if u32::try_from(number).is_ok() => Ok(Value::Number(number)),
                _ => Err(not_a_number("a whole number from 0 on", "uint")),
            },
            Kind::Integer => match whole_number(text) {
                Some(number) if i32::try_from(number).is_ok() => Ok(Value::Number(number)),
                _ => Err(not_a_number("a whole number", "integer")),
            },
            Kind::Real => text.parse().map(Value::Real).map_err(|_| not_a_number("a number", "floating point")),
            Kind::Choice(words) => {
                words.iter().find(|&&word| word == text).map(|word| Value::Word(word)).ok_or_else(|| {
                    let words: Vec<&str> = words.iter().copied().filter(|word| !word.is_empty()).collect();
                    self.refusal(
                        &format!("takes one of {}, not '{shown}'", words.join(", ")),
                        &format!("Cannot find option named '{shown}'!"),
                    )
                })
            }
            Kind::Text | Kind::List => Ok(Value::Text(text.to_owned())),
        }
    }

    fn refusal(&self, ours: &str, llcs: &str) -> Error {
        let dashes = if self.name.len() == 1 { "-" } else { "--" };
        Error::usage(format!("-{} {ours}", self.name))
            .in_llc_words(format!("llc: for the {dashes}{} option: {llcs}", self.name))
    }
}

/// A prefix gives the base, as in C.
fn whole_number(text: &str) -> Option<i64> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let (base, digits) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
        [b'0', b'o', ..] => (8, &digits[2..]),
        [b'0', _, ..] => (8, &digits[1..]),
        _ => (10, digits),
    };
    if digits.starts_with(['+', '-']) {
        return None;
    }
    Some(sign * i64::from_str_radix(digits, base).ok()?)
}

/// The flags that a command gives, in its order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flags(Vec<Setting>);

/// It displays as the argument that gives it.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub spec: Spec,
    pub value: Value,
}

impl Flags {
    pub fn set(&mut self, spec: Spec, value: Value) {
        let Some(earlier) = self.0.iter_mut().find(|setting| setting.spec.name == spec.name) else {
            return self.0.push(Setting { spec, value });
        };
        match (&mut earlier.value, value) {
            (Value::Text(list), Value::Text(more)) if spec.kind == Kind::List => list.extend([",", &more]),
            (old, new) => *old = new,
        }
    }

    pub fn turn_on(&mut self, flag: Flag<bool>) {
        self.set(flag.spec, Value::Switch(true));
    }

    pub fn remove(&mut self, specs: &[Spec]) {
        self.0.retain(|setting| specs.iter().all(|spec| spec.name != setting.spec.name));
    }

    pub fn iter(&self) -> impl Iterator<Item = &Setting> {
        self.0.iter()
    }

    pub fn get<T: FlagType>(&self, flag: Flag<T>) -> T {
        self.given(flag).unwrap_or(flag.default)
    }

    pub fn given<T: FlagType>(&self, flag: Flag<T>) -> Option<T> {
        T::from_value(self.value(flag.spec.name)?)
    }

    pub fn text(&self, flag: Flag<Text>) -> Option<&str> {
        match self.value(flag.spec.name)? {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The words of a list.
    pub fn words(&self, flag: Flag<Text>) -> impl Iterator<Item = &str> {
        self.text(flag).unwrap_or_default().split(',').filter(|word| !word.is_empty())
    }

    fn value(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|setting| setting.spec.name == name).map(|setting| &setting.value)
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "-{}", self.spec.name)?;
        match &self.value {
            Value::Switch(true) | Value::Word("") => Ok(()),
            Value::Switch(false) => f.write_str("=0"),
            Value::Number(number) => write!(f, "={number}"),
            Value::Real(number) => write!(f, "={number}"),
            Value::Word(word) => write!(f, "={word}"),
            Value::Text(text) => write!(f, "={text}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_in_c() {
        let spec = Flag::count("n", 0, "").spec;
        let read = |text| spec.parse(Some(text)).ok();
        assert_eq!(["0", "010", "0x1f", "0b11"].map(read), [0, 8, 31, 3].map(|number| Some(Value::Number(number))));
        for bad in ["", "-1", "+1", "1.5", "08", "4294967296", "0x-1"] {
            assert_eq!(read(bad), None, "{bad}");
        }
    }

    #[test]
    fn the_last_value_counts_but_a_list_grows() {
        let (switch, list) = (Flag::switch("s", true, ""), Flag::list("l", ""));
        let mut flags = Flags::default();
        for (spec, text) in [(switch.spec, "1"), (list.spec, "a"), (switch.spec, "False"), (list.spec, "b,c")] {
            flags.set(spec, spec.parse(Some(text)).unwrap());
        }
        assert_eq!(flags.iter().map(Setting::to_string).collect::<Vec<_>>(), ["-s=0", "-l=a,b,c"]);
        assert!(switch.spec.parse(Some("maybe")).is_err());
    }
}
