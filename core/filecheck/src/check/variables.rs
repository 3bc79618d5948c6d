//! The variables of a check file: what is declared while it is read, and their values while it is verified.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Malformed;
use super::numeric::{Block, Format};
use crate::regex::Regex;

#[derive(Default)]
pub struct Declarations {
    pub strings: FxHashSet<String>,
    /// Each numeric variable's format, and the line that defines it first.
    pub numbers: FxHashMap<String, (Format, Option<usize>)>,
}

#[derive(Default)]
pub struct Variables {
    pub strings: FxHashMap<String, Vec<u8>>,
    pub numbers: FxHashMap<String, i128>,
    /// What a variable with no value matches. In FileCheck, using one is an error.
    pub undefined: Option<Regex>,
    /// The variables for which that does not hold, since the input has nothing that they could stand for.
    pub absent: FxHashSet<String>,
}

impl Variables {
    /// Keeps only the variables whose names start with `$`.
    pub fn forget_locals(&mut self) {
        self.strings.retain(|name, _| name.starts_with('$'));
        self.numbers.retain(|name, _| name.starts_with('$'));
    }

    /// Applies `NAME=VALUE` or `#FORMAT,NAME=EXPRESSION` from the command line.
    pub fn define(&mut self, definition: &str, declarations: &mut Declarations) -> Result<(), String> {
        let (name, value) = definition.split_once('=').ok_or("missing equal sign")?;
        if let Some(name) = name.strip_prefix('#') {
            let text = format!("{name}:{value}");
            let block = Block::parse(&text, &text, false, None, declarations).map_err(|malformed| malformed.message)?;
            let value = block
                .expression
                .ok_or("missing value")?
                .evaluate(self, 0)
                .map_err(|mut faults| faults.remove(0).message)?;
            self.numbers.extend(block.defines.map(|name| (name, value)));
        } else if name.starts_with('@') || !split_name(name, name).is_ok_and(|(_, rest)| rest.is_empty()) {
            return Err(format!("invalid name in string variable definition '{name}'"));
        } else if declarations.numbers.contains_key(name) {
            return Err(format!("numeric variable with name '{name}' already exists"));
        } else {
            declarations.strings.insert(name.to_owned());
            self.strings.entry(name.to_owned()).or_insert_with(|| value.into());
        }
        Ok(())
    }
}

/// The variable's name at the start of `text`, with its `$` or `@`, and the rest.
pub fn split_name<'a>(whole: &str, text: &'a str) -> Result<(&'a str, &'a str), Malformed> {
    let bare = text.strip_prefix(['$', '@']).unwrap_or(text);
    if !bare.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
        return Err(Malformed::at(
            whole,
            text,
            if bare.is_empty() { "empty variable name" } else { "invalid variable name" },
        ));
    }
    let rest = bare.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    Ok(text.split_at(text.len() - rest.len()))
}
