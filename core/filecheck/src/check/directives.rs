//! Finds the directives of a check file.

use std::ops::Range;

use support::Arrange;

use super::pattern::{Context, Pattern};
use super::source::Source;
use super::variables::{Declarations, Variables};
use super::{Malformed, Options, offset_in};

const BLANKS: [char; 2] = [' ', '\t'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// `CHECK` or `CHECK-COUNT-N`, with the number of matches.
    Plain(u32),
    Next,
    Same,
    Empty,
    Not,
    Dag,
    Label,
    /// Matches the end of the input, so that the last `-NOT` and `-DAG` directives have something to stand before.
    End,
}

const SUFFIXES: [(&str, Kind); 6] = [
    ("NEXT", Kind::Next),
    ("SAME", Kind::Same),
    ("NOT", Kind::Not),
    ("DAG", Kind::Dag),
    ("LABEL", Kind::Label),
    ("EMPTY", Kind::Empty),
];

impl Kind {
    /// Empty for a plain check.
    pub fn suffix(self) -> &'static str {
        match self {
            Kind::Plain(2..) => "COUNT",
            _ => SUFFIXES.iter().find(|(_, kind)| *kind == self).map_or("", |(suffix, _)| suffix),
        }
    }
}

pub struct Directive {
    pub kind: Kind,
    /// As messages spell it: `GCN-NEXT{LITERAL}`.
    pub name: String,
    pub pattern: Pattern,
    /// Where the pattern is, in the check file or in its `-implicit-check-not` flag.
    pub range: Range<usize>,
    /// Which `-implicit-check-not` this is.
    pub implicit: Option<usize>,
}

/// A directive that matches in order, and the `-NOT` and `-DAG` directives between it and the one before.
pub struct Step {
    pub before: Vec<Directive>,
    pub directive: Directive,
}

pub struct Directives {
    pub steps: Vec<Step>,
    /// These count as the first directives before every step.
    pub implicit: Vec<Directive>,
}

/// The text that a message about `-implicit-check-not=PATTERN` quotes.
pub fn implicit_flag(pattern: &str) -> String {
    format!("-implicit-check-not='{pattern}'")
}

/// The directives, and the variables that the command line defines.
pub fn parse(options: &Options, checks: &Source<'_>) -> Result<(Directives, Variables), Malformed> {
    let (prefixes, comments) = (options.prefixes(), options.comments());
    validate_prefixes(&prefixes, &comments)?;
    let (mut declarations, mut variables) = (Declarations::default(), Variables::default());
    for definition in &options.defines {
        variables
            .define(definition, &mut declarations)
            .map_err(|why| Malformed::unplaced(format!("-D{definition}: {why}")))?;
    }
    let mut implicit = Vec::new();
    for (index, pattern) in options.implicit_check_not.iter().enumerate() {
        let flag = implicit_flag(pattern);
        let text = &flag[flag.len() - 1 - pattern.len()..flag.len() - 1];
        let mut context = Context { whole: &flag, options, declarations: &mut declarations, line: None };
        let head = Head { prefix: "IMPLICIT-CHECK", kind: Kind::Not, is_literal: false };
        let directive = directive(&head, text, &mut context)
            .map_err(|why| Malformed::unplaced(format!("{flag}: {}", why.message)))?;
        implicit.push(Directive { implicit: Some(index), ..directive });
    }

    let whole = checks.text.as_str();
    let (mut steps, mut before, mut unused) = (Vec::new(), Vec::new(), prefixes.clone());
    let mut scanner = Scanner::new(whole, &prefixes, &comments);
    while let Some((head, text)) = scanner.next()? {
        unused.retain(|&prefix| prefix != head.prefix);
        let line = Some(checks.line_and_column(offset_in(whole, head.prefix)).0);
        let directive = directive(&head, text, &mut Context { whole, options, declarations: &mut declarations, line })?;
        let misplaced = |why: String| Err(Malformed::at(whole, head.prefix, why));
        match head.kind {
            Kind::Label if directive.pattern.has_variables() => {
                return misplaced(format!("found '{}-LABEL:' with variable definition or use", head.prefix));
            }
            Kind::Next | Kind::Same | Kind::Empty if steps.is_empty() => {
                return misplaced(format!(
                    "found '{0}-{1}' without previous '{0}: line",
                    head.prefix,
                    head.kind.suffix()
                ));
            }
            Kind::Dag | Kind::Not => before.push(directive),
            _ => steps.push(Step { before: std::mem::take(&mut before), directive }),
        }
    }

    let needs_checks = implicit.is_empty() || !options.check_prefixes.is_empty();
    if needs_checks && (unused.len() == prefixes.len() || (!unused.is_empty() && !options.allow_unused_prefixes)) {
        unused.arrange();
        let plural = if unused.len() > 1 { "es" } else { "" };
        return Err(Malformed::unplaced(format!(
            "no check strings found with prefix{plural} '{}:'",
            unused.join(":', '")
        )));
    }
    if !before.is_empty() || !implicit.is_empty() {
        let (name, range) = ("implicit EOF".to_owned(), scanner.at..scanner.at);
        steps.push(Step {
            before,
            directive: Directive { kind: Kind::End, name, pattern: Pattern::default(), range, implicit: None },
        });
    }
    Ok((Directives { steps, implicit }, variables))
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

fn validate_prefixes(checks: &[&str], comments: &[&str]) -> Result<(), Malformed> {
    let all = [checks, comments].concat();
    for (index, prefix) in all.iter().enumerate() {
        let why = if prefix.is_empty() || !prefix.bytes().all(is_word_byte) {
            "must consist of letters, digits, hyphens and underscores"
        } else if all[..index].contains(prefix) {
            "must be unique among check and comment prefixes"
        } else {
            continue;
        };
        let kind = if index < checks.len() { "check" } else { "comment" };
        return Err(Malformed::unplaced(format!("supplied {kind} prefix {why}: '{prefix}'")));
    }
    Ok(())
}

/// What stands before a directive's colon.
struct Head<'a> {
    prefix: &'a str,
    kind: Kind,
    is_literal: bool,
}

fn directive(head: &Head<'_>, text: &str, context: &mut Context<'_>) -> Result<Directive, Malformed> {
    let Head { prefix, kind, is_literal } = *head;
    let options = context.options;
    let keeps_blanks = options.strict_whitespace && options.match_full_lines;
    let text = if keeps_blanks { text } else { text.trim_start_matches(BLANKS).trim_end_matches(BLANKS) };
    let refuse = |what: &str| Err(Malformed::at(context.whole, text, format!("found {what} with prefix '{prefix}:'")));
    let pattern = match (kind, text) {
        (Kind::Empty, "") => Pattern::empty_line(),
        (Kind::Empty, _) => return refuse("non-empty check string for empty check"),
        (_, "") => return refuse("empty check string"),
        _ if is_literal => Pattern::literal(text, options),
        _ => Pattern::parse(text, options.match_full_lines && kind != Kind::Not, context)?,
    };
    let suffix = kind.suffix();
    let name =
        [prefix, if suffix.is_empty() { "" } else { "-" }, suffix, if is_literal { "{LITERAL}" } else { "" }].concat();
    let start = offset_in(context.whole, text);
    Ok(Directive { kind, name, pattern, range: start..start + text.len(), implicit: None })
}

struct Scanner<'a> {
    text: &'a str,
    /// The end of the last directive or comment.
    at: usize,
    /// Longest first, each with whether it starts a comment.
    prefixes: Vec<(&'a str, bool)>,
}

impl<'a> Scanner<'a> {
    fn new(text: &'a str, checks: &[&'a str], comments: &[&'a str]) -> Scanner<'a> {
        let mut prefixes: Vec<_> =
            checks.iter().map(|&prefix| (prefix, false)).chain(comments.iter().map(|&prefix| (prefix, true))).collect();
        prefixes.arrange_by_key(|(prefix, _)| std::cmp::Reverse(prefix.len()));
        Scanner { text, at: 0, prefixes }
    }

    /// The next directive, and the rest of its line.
    fn next(&mut self) -> Result<Option<(Head<'a>, &'a str)>, Malformed> {
        let bytes = self.text.as_bytes();
        let mut at = self.at;
        while let Some(skipped) = bytes[at..].iter().position(|&byte| is_word_byte(byte)) {
            let word = &self.text[at + skipped..];
            at += skipped + word.bytes().take_while(|&byte| is_word_byte(byte)).count();
            let Some(&(prefix, is_comment)) = self.prefixes.iter().find(|(prefix, _)| word.starts_with(prefix)) else {
                continue;
            };
            let (prefix, after) = word.split_at(prefix.len());
            let found = if is_comment {
                after.strip_prefix(':').map(|rest| (None, rest))
            } else {
                self.head(prefix, after)?.map(|(head, rest)| (Some(head), rest))
            };
            let Some((head, rest)) = found else { continue };
            let line = &rest[..rest.find(['\n', '\r']).unwrap_or(rest.len())];
            at = offset_in(self.text, line) + line.len();
            self.at = at;
            if let Some(head) = head {
                return Ok(Some((head, line)));
            }
        }
        Ok(None)
    }

    /// Reads what follows a prefix, up to the colon. `None` if this is no directive after all.
    fn head(&self, prefix: &'a str, after: &'a str) -> Result<Option<(Head<'a>, &'a str)>, Malformed> {
        const NEGATED: [&str; 8] =
            ["DAG-NOT:", "NOT-DAG:", "NEXT-NOT:", "NOT-NEXT:", "SAME-NOT:", "NOT-SAME:", "EMPTY-NOT:", "NOT-EMPTY:"];
        let (kind, rest) = match after.strip_prefix(['-', '_']) {
            None => (Kind::Plain(1), after),
            Some(suffix) if NEGATED.iter().any(|negated| suffix.starts_with(negated)) => {
                return Err(Malformed::at(self.text, suffix, format!("unsupported -NOT combo on prefix '{prefix}'")));
            }
            Some(suffix) => match suffix.strip_prefix("COUNT-") {
                Some(count) => {
                    let rest = count.trim_start_matches(|c: char| c.is_ascii_digit());
                    match count[..count.len() - rest.len()].parse::<i32>() {
                        Ok(count @ 1..) if rest.starts_with([':', '{']) => (Kind::Plain(count as u32), rest),
                        _ => {
                            return Err(Malformed::at(
                                self.text,
                                rest,
                                format!("invalid count in -COUNT specification on prefix '{prefix}'"),
                            ));
                        }
                    }
                }
                None => match SUFFIXES.iter().find_map(|&(name, kind)| Some((kind, suffix.strip_prefix(name)?))) {
                    Some(found) => found,
                    None => return Ok(None),
                },
            },
        };
        let Some((is_literal, rest)) =
            rest.strip_prefix(':').map(|rest| (false, rest)).or_else(|| Some((true, after_modifiers(rest)?)))
        else {
            return Ok(None);
        };
        if after.starts_with('_') {
            let written = &after[..after.len() - rest.len()];
            return Err(Malformed::at(self.text, prefix, format!("misspelled directive '{prefix}{written}'")));
        }
        Ok(Some((Head { prefix, kind, is_literal }, rest)))
    }
}

/// What follows `{LITERAL}:`.
fn after_modifiers(text: &str) -> Option<&str> {
    let mut rest = text.strip_prefix('{')?;
    loop {
        rest = rest.trim_start().strip_prefix("LITERAL")?.trim_start();
        match rest.strip_prefix(',') {
            Some(more) => rest = more,
            None => return rest.strip_prefix("}:"),
        }
    }
}
