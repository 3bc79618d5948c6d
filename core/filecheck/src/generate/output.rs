//! What a RUN line pipes to FileCheck, function by function.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use support::Gather;

use super::sites::CheckLine;
use super::{assembly, mir};

/// What is checked of one function, as patterns.
#[derive(Clone, PartialEq)]
pub struct Body {
    /// Its name, as the output spells it.
    pub label: String,
    pub lines: Vec<String>,
    pub fixed_stack: Vec<String>,
}

pub struct Output {
    pub is_assembly: bool,
    pub functions: BTreeMap<String, Body>,
    /// The words that occur only where written checks do not look: in frames, registers, metadata and so on.
    unchecked_words: FxHashSet<String>,
}

impl Output {
    pub fn new(text: &str, checks_fixed_stack: bool) -> Output {
        let is_assembly = !text.starts_with("---");
        let functions = if is_assembly { assembly::functions(text) } else { mir::functions(text) };
        let mut unchecked: FxHashSet<&str> = words(text).collect();
        let mut checked = vec!["name body liveins"];
        for (name, body) in &functions {
            checked.push(name);
            checked.extend(body.lines.iter().map(String::as_str));
            if checks_fixed_stack {
                checked.push("fixedStack");
                checked.extend(body.fixed_stack.iter().map(String::as_str));
            }
        }
        for word in checked.into_iter().flat_map(words) {
            unchecked.remove(word);
        }
        let unchecked_words = unchecked.into_iter().map(str::to_owned).collect();
        Output { is_assembly, functions: functions.into_iter().gather(), unchecked_words }
    }

    /// Whether `check` is about a part of the output that no written check would cover.
    pub fn is_beyond_functions(&self, check: &CheckLine<'_>) -> bool {
        let pattern = check.pattern.trim_start_matches("{{^}}");
        let literal = ["{{", "[["].iter().filter_map(|opening| pattern.find(opening)).min().unwrap_or(pattern.len());
        check.suffix != "-LABEL"
            && words(&pattern[..literal]).next().is_some_and(|word| self.unchecked_words.contains(word))
    }
}

/// Keys, opcodes and the like: no numbers, and no names of registers or slots.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_%$".contains(c));
    words.filter(|word| word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_'))
}

/// The pattern that matches `text` and defines nothing.
pub fn as_pattern(text: &str) -> String {
    text.replace("{{", "{{[{][{]}}").replace("[[", r"{{\[\[}}")
}
