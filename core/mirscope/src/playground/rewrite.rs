//! An edit of the text that llc reads, which can both apply itself and print the `sed` command that does the same.

use std::cell::OnceCell;

use mir::Span;
use regex_lite::{Captures, Regex};
use rustc_hash::FxHashMap;

use crate::shell;

/// A replacement for a stretch of text.
pub(super) type Edit = (Span, String);

/// What happens to some lines. Patterns keep to what POSIX's extended syntax and the regex library share.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rule {
    /// Text that every line which can match has. It spares the others the search.
    needle: String,
    /// Lines with this text are left alone.
    unless: Option<String>,
    pattern: String,
    /// `None` deletes the line.
    replacement: Option<Vec<Piece>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Piece {
    Text(String),
    /// What this group matched; 0 for the whole pattern.
    Group(usize),
}

impl Rule {
    pub fn substitute(needle: &str, pattern: &str, replacement: Vec<Piece>) -> Rule {
        Rule { needle: needle.to_owned(), unless: None, pattern: pattern.to_owned(), replacement: Some(replacement) }
    }

    pub fn replace(old: &str, new: &str) -> Rule {
        Rule::substitute(old, &literal(old), vec![Piece::Text(new.to_owned())])
    }

    /// Deletes the lines that begin with `start`, after any spaces.
    pub fn delete(start: &str) -> Rule {
        Rule { needle: start.to_owned(), unless: None, pattern: format!("^ *{}", literal(start)), replacement: None }
    }

    /// Puts `lines` below each line that begins with `start`.
    pub fn add_below(start: &str, lines: &str) -> Rule {
        let pattern = format!("^{}.*", literal(start));
        Rule::substitute(start, &pattern, vec![Piece::Group(0), Piece::Text(format!("\n{lines}"))])
    }

    pub fn add_above(start: &str, lines: &str) -> Rule {
        let pattern = format!("^{}", literal(start));
        Rule::substitute(start, &pattern, vec![Piece::Text(format!("{lines}\n")), Piece::Group(0)])
    }

    pub fn needle(&self) -> &str {
        &self.needle
    }

    pub fn unless(self, text: &str) -> Rule {
        Rule { unless: Some(text.to_owned()), ..self }
    }

    /// `None` for a line that is deleted.
    fn apply(&self, line: String, regex: &OnceCell<Regex>) -> Option<String> {
        if !line.contains(&self.needle) || self.unless.as_ref().is_some_and(|text| line.contains(text)) {
            return Some(line);
        }
        let regex = regex.get_or_init(|| Regex::new(&self.pattern).expect("patterns are ours, or escaped"));
        let Some(pieces) = &self.replacement else { return (!regex.is_match(&line)).then_some(line) };
        let expand = |groups: &Captures| -> String {
            let texts = pieces.iter().map(|piece| match piece {
                Piece::Text(text) => text.as_str(),
                Piece::Group(number) => groups.get(*number).map_or("", |group| group.as_str()),
            });
            texts.collect()
        };
        Some(regex.replace_all(&line, expand).into_owned())
    }

    fn to_sed(&self) -> String {
        let pattern = self.pattern.replace('/', r"\/");
        let piece = |piece: &Piece| match piece {
            Piece::Text(text) => escape(text, r"\/&").replace('\n', r"\n"),
            Piece::Group(0) => "&".to_owned(),
            Piece::Group(number) => format!(r"\{number}"),
        };
        let action = match &self.replacement {
            Some(pieces) => format!("s/{pattern}/{}/g", pieces.iter().map(piece).collect::<String>()),
            None => format!("/{pattern}/d"),
        };
        match &self.unless {
            Some(text) => format!("/{}/!{action}", address(text)),
            None => action,
        }
    }
}

/// The pattern that matches just `text`.
fn literal(text: &str) -> String {
    escape(text, r"\.+*?()|[{^$")
}

fn address(text: &str) -> String {
    literal(text).replace('/', r"\/")
}

fn escape(text: &str, special: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if special.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Rewrite {
    /// Each rule, with the `name:` lines of the functions that it is for. With none, it is for the whole text.
    rules: Vec<(Rule, Vec<String>)>,
}

impl Rewrite {
    pub fn everywhere(rules: impl IntoIterator<Item = Rule>) -> Rewrite {
        Rewrite { rules: rules.into_iter().map(|rule| (rule, Vec::new())).collect() }
    }

    /// Adds a rule for the lines from `name_line` to the next `---`.
    pub fn add(&mut self, rule: Rule, name_line: &str) {
        // Functions that need the same come one after another, so the last few rules are worth a look.
        const LOOK_BACK: usize = 8;
        match self.rules.iter_mut().rev().take(LOOK_BACK).find(|known| known.0 == rule) {
            Some((_, functions)) => functions.push(name_line.to_owned()),
            None => self.rules.push((rule, vec![name_line.to_owned()])),
        }
    }

    /// What it changes in `text`, in order.
    pub fn edits(&self, text: &str) -> Vec<Edit> {
        let regexes: Vec<OnceCell<Regex>> = self.rules.iter().map(|_| OnceCell::new()).collect();
        let general: Vec<usize> = (0..self.rules.len()).filter(|&at| self.rules[at].1.is_empty()).collect();
        let mut by_function: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (at, (_, functions)) in self.rules.iter().enumerate() {
            for name_line in functions {
                by_function.entry(name_line).or_default().push(at);
            }
        }

        let mut edits = Vec::new();
        let mut own: &[usize] = &[];
        let mut start = 0;
        for whole in text.split_inclusive('\n') {
            let line = whole.strip_suffix('\n').unwrap_or(whole);
            own = by_function.get(line).map_or(own, Vec::as_slice);
            let mut active = general.iter().chain(own);
            if active.clone().any(|&at| line.contains(&self.rules[at].0.needle)) {
                match active.try_fold(line.to_owned(), |line, &at| self.rules[at].0.apply(line, &regexes[at])) {
                    Some(new) => edits.extend(difference(line, &new, start)),
                    None => edits.push((Span::new(start, start + whole.len()), String::new())),
                }
            }
            if line.starts_with("---") {
                own = &[];
            }
            start += whole.len();
        }
        edits
    }

    pub fn to_sed(&self) -> String {
        let command = |(rule, functions): &(Rule, Vec<String>)| {
            if functions.is_empty() {
                return rule.to_sed();
            }
            let names: Vec<String> = functions.iter().map(|line| address(line)).collect();
            format!("/^({})$/,/^---/{{{};}}", names.join("|"), rule.to_sed())
        };
        let script: Vec<String> = self.rules.iter().map(command).collect();
        format!("sed -E {}", shell::quote(&script.join("; ")))
    }
}

/// The edit that makes `new` of `old`, which stands at `offset`.
fn difference(old: &str, new: &str, offset: usize) -> Option<Edit> {
    if old == new {
        return None;
    }
    let same_bytes = |(a, b): (char, char)| (a == b).then_some(a.len_utf8());
    let head: usize = old.chars().zip(new.chars()).map_while(same_bytes).sum();
    let tail: usize = old[head..].chars().rev().zip(new[head..].chars().rev()).map_while(same_bytes).sum();
    Some((Span::new(offset + head, offset + old.len() - tail), new[head..new.len() - tail].to_owned()))
}

/// `text` after `edits`, which are in order.
pub(super) fn apply(text: &str, edits: &[Edit]) -> String {
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for (span, replacement) in edits {
        result.extend([&text[done..span.start as usize], replacement]);
        done = span.end as usize;
    }
    result + &text[done..]
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn sed_makes_the_same_text() {
        let text = "---\nname: 'a/b.$[x]{2}'\nkey: $old & $old\nbody: |\n  GONE 1\n  bb.1:\n---\nname: c\nkey: $old\nbody: |\n";
        let mut rewrite = Rewrite::everywhere([Rule::delete("GONE"), Rule::replace("key", "k/y").unless("&")]);
        rewrite.add(Rule::replace("$old", r"'$new&\1'"), "name: 'a/b.$[x]{2}'");
        rewrite.add(Rule::add_below("  bb.1:", "    liveins: $v"), "name: 'a/b.$[x]{2}'");
        rewrite.add(Rule::add_above("body:", "info:\n  x: 1"), "name: c");
        let expected = "---\nname: 'a/b.$[x]{2}'\nkey: '$new&\\1' & '$new&\\1'\nbody: |\n  bb.1:\n    liveins: $v\n\
                        ---\nname: c\nk/y: $old\ninfo:\n  x: 1\nbody: |\n";
        assert_eq!(apply(text, &rewrite.edits(text)), expected);

        let script = format!("printf %s {} | {}", shell::quote(text), rewrite.to_sed());
        let printed = Command::new("sh").args(["-c", &script]).output().unwrap().stdout;
        assert_eq!(String::from_utf8(printed).unwrap(), expected);
    }
}
