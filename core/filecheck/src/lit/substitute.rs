//! lit's substitutions. Those that stand for paths are applied last, word by word, so that any file name is one word.

use super::features;
use crate::MAX_NESTING;

/// Stands for `%%` while other substitutions are applied.
const HIDDEN_PERCENT: &str = "\0";
/// Definitions can double a command's length at each step.
const MAX_COMMAND: usize = 1 << 20;
const MAX_DEFINITIONS: usize = 1000;

/// Replaces `%(line)`, `%(line+N)` and `%(line-N)`.
pub(super) fn with_line_numbers(text: &str, line: u32) -> String {
    let mut pieces = text.split("%(line");
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once(')').and_then(|(offset, rest)| Some((line_offset(offset)?, rest))) {
            Some((offset, rest)) => result.extend([&(i64::from(line) + offset).to_string(), rest]),
            None => result.extend(["%(line", piece]),
        }
    }
    result
}

fn line_offset(text: &str) -> Option<i64> {
    if text.is_empty() {
        return Some(0);
    }
    let (sign, digits) = text.trim_start().split_at_checked(1)?;
    let distance = i64::from(digits.trim_start().parse::<u32>().ok()?);
    match sign {
        "+" => Some(distance),
        "-" => Some(-distance),
        _ => None,
    }
}

/// What `DEFINE` and `REDEFINE` have set so far, oldest first.
#[derive(Default)]
pub(super) struct Definitions(Vec<(String, String)>);

impl Definitions {
    /// The two sides of `%{name} = value`.
    pub fn parse(text: &str) -> Result<(&str, &str), String> {
        let (name, value) = text.split_once('=').ok_or("a definition needs `=`")?;
        let name = name.trim();
        let is_name = |inside: &str| {
            inside.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                && inside.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
        };
        if !name.strip_prefix("%{").and_then(|rest| rest.strip_suffix('}')).is_some_and(is_name) {
            return Err(format!("`{name}` is not a name such as %{{cpu}}"));
        }
        Ok((name, value.trim()))
    }

    pub fn set(&mut self, name: &str, value: &str, is_new: bool) -> Result<(), String> {
        let value = value.replace("%%", HIDDEN_PERCENT);
        match self.0.iter().position(|(defined, _)| defined == name) {
            Some(_) if is_new => return Err(format!("{name} is defined already; use REDEFINE")),
            Some(index) => self.0[index].1 = value,
            None if !is_new => return Err(format!("{name} is not defined yet; use DEFINE")),
            None if self.0.len() == MAX_DEFINITIONS => {
                return Err(format!("there are more than {MAX_DEFINITIONS} definitions"));
            }
            None => self.0.push((name.to_owned(), value)),
        }
        Ok(())
    }

    /// Applies `%if`, and then each definition once, newest first: a value can use the names defined before it.
    pub fn expand(&self, command: &str) -> Result<String, String> {
        let mut command = branches(&mut command.replace("%%", HIDDEN_PERCENT).as_str(), 0)?;
        for (name, value) in self.0.iter().rev() {
            let uses = command.matches(name).count();
            if command.len().saturating_add(uses.saturating_mul(value.len())) > MAX_COMMAND {
                return Err("the command is longer than 1 MiB".to_owned());
            }
            command = command.replace(name, value);
        }
        if command.contains("%T") {
            return Err("lit has no %T; use a name that starts with %t".to_owned());
        }
        Ok(command.replace(HIDDEN_PERCENT, "%%"))
    }
}

/// The text with each `%if CONDITION %{ ... %} %else %{ ... %}` decided. Inside a branch, it reads through its `%}`.
fn branches(rest: &mut &str, depth: u32) -> Result<String, String> {
    if depth > MAX_NESTING {
        return Err("%if is nested too deeply".to_owned());
    }
    let mut result = String::new();
    while let Some((before, after)) = rest.split_once('%') {
        result.push_str(before);
        *rest = after;
        if depth > 0 && after.starts_with('}') {
            *rest = &after[1..];
            return Ok(result);
        }
        let Some(after) = after.strip_prefix("if ") else {
            result.push('%');
            continue;
        };
        let condition;
        (condition, *rest) = after.split_once("%{").ok_or("%if needs `%{`")?;
        let then = branches(rest, depth + 1)?;
        let mut otherwise = String::new();
        if let Some(after) = rest.trim_start().strip_prefix("%else") {
            *rest = after.trim_start().strip_prefix("%{").ok_or("%else needs `%{`")?;
            otherwise = branches(rest, depth + 1)?;
        }
        result.push_str(if features::holds(condition)? { &then } else { &otherwise });
    }
    if depth > 0 {
        return Err("a branch of %if lacks its `%}`".to_owned());
    }
    Ok(result + *rest)
}

/// What `%s` and `%t` stand for.
pub(super) struct Paths {
    pub test: String,
    pub temporary: String,
    base_name: String,
}

impl Paths {
    pub fn new(test: &str) -> Paths {
        let (folder, base_name) = test.split_at(test.rfind('/').map_or(0, |slash| slash + 1));
        Paths {
            test: test.to_owned(),
            temporary: format!("{folder}Output/{base_name}.tmp"),
            base_name: base_name.into(),
        }
    }

    /// `None` if the word has a substitution that stands for something outside the test.
    pub fn expand(&self, word: &str) -> Option<String> {
        let known = [
            ("%", "%"),
            ("s", &self.test),
            ("/s", &self.test),
            ("t", &self.temporary),
            ("/t", &self.temporary),
            ("basename_t", &self.base_name),
            ("{s:basename}", &self.base_name),
            ("{t:stem}", &self.base_name),
        ];
        let mut result = String::new();
        let mut rest = word;
        while let Some((before, after)) = rest.split_once('%') {
            let (name, value) = match known.iter().find(|(name, _)| after.starts_with(name)) {
                Some(&found) => found,
                None if after.starts_with(['S', 'p', '/', ':', '{']) => return None,
                None => ("", "%"),
            };
            result.extend([before, value]);
            rest = &after[name.len()..];
        }
        Some(result + rest)
    }
}
