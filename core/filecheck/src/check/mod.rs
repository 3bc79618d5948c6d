//! FileCheck: verifies that a text holds what the check lines of another ask for.

mod directives;
mod dump;
mod events;
mod numeric;
mod options;
mod partings;
mod pattern;
mod search;
mod source;
mod variables;
mod verify;

use serde::{Deserialize, Serialize};

pub use self::options::{DumpFilter, DumpInput, Invocation, Options};
pub use self::partings::{Parting, partings};
use self::source::{Severity, Source};
use crate::Span;

/// A text, and the name by which messages refer to it.
#[derive(Clone, Copy, Debug)]
pub struct File<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// FileCheck's exit code: 0 if all checks hold, 1 if one fails, 2 if the checks or the options make no sense.
    pub status: u8,
    /// What FileCheck writes to stderr.
    pub log: String,
    pub failures: Vec<Failure>,
}

/// One failed or malformed check. `check` is a span of the check file, the others are spans of the input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub message: String,
    /// The pattern. `None` if it comes from the command line, or if no one check is at fault.
    pub check: Option<Span>,
    /// Where a pattern was looked for in vain. Its start is the end of the previous match.
    pub searched: Option<Span>,
    /// A match that must not be there, or not on that line.
    pub found: Option<Span>,
    /// From the place that looks most like the pattern to the end of that line.
    pub nearest: Option<Span>,
    /// The values of the variables that the pattern uses.
    pub notes: Vec<String>,
}

/// Why a check file or an option cannot be used.
#[derive(Debug)]
struct Malformed {
    /// An offset in the text that was being parsed.
    at: Option<usize>,
    message: String,
}

impl Malformed {
    /// A fault at the start of `part`, which is a slice of `whole`.
    fn at(whole: &str, part: &str, message: impl Into<String>) -> Malformed {
        Malformed { at: Some(offset_in(whole, part)), message: message.into() }
    }

    fn unplaced(message: impl Into<String>) -> Malformed {
        Malformed { at: None, message: message.into() }
    }
}

fn offset_in(whole: &str, part: &str) -> usize {
    part.as_ptr().addr().saturating_sub(whole.as_ptr().addr()).min(whole.len())
}

pub fn check(options: &Options, checks: File<'_>, input: File<'_>) -> Outcome {
    let checks = Source::new(checks, options.strict_whitespace);
    let (directives, variables) = match directives::parse(options, &checks) {
        Ok(parsed) => parsed,
        Err(malformed) => return refusal(&checks, malformed),
    };
    if input.text.is_empty() && !options.allow_empty {
        return refusal(&checks, Malformed::unplaced(format!("'{}' is empty.", input.name)));
    }
    let input = Source::new(input, options.strict_whitespace);
    let mut reporter = events::Reporter::new(options, &checks, &input);
    verify::verify(options, &directives, variables, &mut reporter);
    reporter.finish()
}

fn refusal(checks: &Source<'_>, Malformed { at, message }: Malformed) -> Outcome {
    let log = match at {
        Some(at) => checks.message(at..at, Severity::Error, &message),
        None => format!("error: {message}\n"),
    };
    let check = at.map(|at| checks.original_span(at..checks.line_end(at)));
    Outcome { status: 2, log, failures: vec![Failure { message, check, ..Failure::default() }] }
}
