//! Reads the directives of a test: its commands, with substitutions applied, and its conditions.

use super::run_line::RunLine;
use super::substitute::{Definitions, with_line_numbers};
use super::{features, shell};
use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Keyword {
    Run,
    Define,
    Redefine,
    Requires,
    Unsupported,
    Xfail,
    AllowRetries,
    End,
}

const KEYWORDS: [(&str, Keyword); 8] = [
    ("RUN:", Keyword::Run),
    ("DEFINE:", Keyword::Define),
    ("REDEFINE:", Keyword::Redefine),
    ("REQUIRES:", Keyword::Requires),
    ("UNSUPPORTED:", Keyword::Unsupported),
    ("XFAIL:", Keyword::Xfail),
    ("ALLOW_RETRIES:", Keyword::AllowRetries),
    ("END.", Keyword::End),
];

struct Directive {
    keyword: Keyword,
    line: u32,
    span: Span,
    /// What follows the keyword, with continuations joined.
    text: String,
}

#[derive(Default)]
pub(crate) struct Script {
    pub lines: Vec<RunLine>,
    /// Why lit cannot make sense of the test, and calls it unresolved.
    pub fault: Option<String>,
    /// Why lit would skip the test.
    pub unmet: Option<String>,
    pub is_expected_to_fail: bool,
}

impl Script {
    pub fn read(text: &str) -> Script {
        let mut script = Script::default();
        let mut definitions = Definitions::default();
        // lit finds these faults only in a test that it does not skip.
        let mut late_fault = None;
        let mut has_retries = false;
        for Directive { keyword, line, span, text } in directives(text) {
            let located = |why: String| format!("line {line}: {why}");
            let mut result = Ok(());
            let mut late_result = Ok(());
            match keyword {
                Keyword::Run => {
                    let expanded = definitions.expand(&text);
                    let sequence = expanded.clone().and_then(|command| shell::parse(&command));
                    late_result = sequence.clone().map(drop);
                    let text = expanded.as_deref().unwrap_or(&text).trim().to_owned();
                    script.lines.push(RunLine { line, span, text, sequence: sequence.unwrap_or_default() });
                }
                Keyword::Define | Keyword::Redefine => match Definitions::parse(&text) {
                    Ok((name, value)) => late_result = definitions.set(name, value, keyword == Keyword::Define),
                    Err(why) => result = Err(why),
                },
                Keyword::Requires | Keyword::Unsupported | Keyword::Xfail => {
                    result = script.add_conditions(keyword, &text);
                }
                Keyword::AllowRetries => {
                    if has_retries || text.trim().parse::<i64>().is_err() {
                        result = Err("a test can have one ALLOW_RETRIES, with a number".to_owned());
                    }
                    has_retries = true;
                }
                Keyword::End => {}
            }
            if keyword != Keyword::End && text.ends_with('\\') {
                result = Err("it ends in `\\`, but no line of its kind follows".to_owned());
            }
            script.fault = script.fault.or(result.err().map(located));
            late_fault = late_fault.or(late_result.err().map(located));
        }
        if script.fault.is_none() && script.lines.is_empty() {
            script.fault = Some("the test has no RUN line".to_owned());
        }
        if script.unmet.is_none() {
            script.fault = script.fault.or(late_fault);
        }
        script
    }

    fn add_conditions(&mut self, keyword: Keyword, list: &str) -> Result<(), String> {
        for condition in list.split(',').map(str::trim).filter(|condition| !condition.is_empty()) {
            let holds = (keyword == Keyword::Xfail && condition == "*") || features::holds(condition)?;
            match (keyword, holds) {
                (Keyword::Xfail, true) => self.is_expected_to_fail = true,
                (Keyword::Requires, false) => _ = self.unmet.get_or_insert(format!("the test requires {condition}")),
                (Keyword::Unsupported, true) => {
                    self.unmet.get_or_insert(format!("the test is unsupported with {condition}"));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Whether lit reads `line` as a directive.
pub(crate) fn is_directive(line: &str) -> bool {
    KEYWORDS.iter().any(|&(spelling, keyword)| keyword != Keyword::End && line.contains(spelling))
}

/// The first keyword of a line counts, wherever it stands, and a bare `END.` ends the search.
fn directives(text: &str) -> Vec<Directive> {
    let finders = KEYWORDS.map(|(spelling, keyword)| (memchr::memmem::Finder::new(spelling), keyword));
    let mut found: Vec<Directive> = Vec::new();
    // The latest directive of each list that lit keeps. Commands and definitions share one.
    let mut latest = [None::<usize>; KEYWORDS.len()];
    let mut start = 0;
    for (line, whole) in (1..).zip(text.split_inclusive('\n')) {
        let span = Span::new(start, start + whole.trim_end().len());
        start += whole.len();
        let first = finders
            .iter()
            .filter_map(|(finder, keyword)| Some((finder.find(whole.as_bytes())?, finder.needle().len(), *keyword)))
            .min();
        let Some((at, length, keyword)) = first else { continue };
        let rest = with_line_numbers(whole[at + length..].trim_end(), line);
        if keyword == Keyword::End && rest.is_empty() {
            break;
        }
        let is_definition = matches!(keyword, Keyword::Define | Keyword::Redefine);
        let latest = &mut latest[if is_definition { Keyword::Run } else { keyword } as usize];
        match latest.map(|index| &mut found[index]) {
            Some(open) if open.keyword == keyword && open.text.ends_with('\\') => {
                open.text.pop();
                if is_definition {
                    open.text.truncate(open.text.trim_end().len());
                    open.text.push(' ');
                }
                open.text.push_str(if keyword == Keyword::Run { &rest } else { rest.trim_start() });
                open.span.end = span.end;
            }
            _ => {
                *latest = Some(found.len());
                found.push(Directive { keyword, line, span, text: rest });
            }
        }
    }
    found
}
