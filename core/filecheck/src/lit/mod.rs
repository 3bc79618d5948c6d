//! Runs a test as lit does. RUN lines are interpreted: no shell sees them, and the only file is the test itself.

mod features;
mod interpret;
mod run_line;
mod shell;

use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) use self::interpret::Interpreter;
pub use self::run_line::{RunLine, run_lines};
use crate::Span;
use crate::check::Failure;

/// One run of llc that a RUN line asks for.
#[derive(Clone, Copy, Debug)]
pub struct LlcCall<'a> {
    /// Without the input and without `-o`.
    pub args: &'a [String],
    pub input: &'a str,
    /// The name under which llc sees the input: the test's, a temporary one, or `None` for stdin.
    pub input_name: Option<&'a str>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LlcStatus {
    Done,
    /// llc exits with an error.
    Refused,
    /// llc aborts or crashes.
    Crashed,
    /// llc does one or the other, and which is unknown.
    Failed,
    /// What llc does is unknown, for this reason.
    Unsupported(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct LlcResult {
    pub status: LlcStatus,
    /// What llc writes where `-o` says.
    pub output: String,
    pub stderr: String,
    /// Whether `stderr` tells of a failure in mirscope's words, which are not llc's.
    pub own_words: bool,
}

pub type Llc<'a> = dyn FnMut(LlcCall<'_>) -> LlcResult + 'a;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Pass,
    Fail,
    Unsupported,
    /// Only for a whole test: it says `XFAIL` and fails.
    ExpectedFail,
    /// Only for a whole test: it says `XFAIL` and passes.
    UnexpectedPass,
}

impl Verdict {
    /// Whether lit would exit with 1 because of it.
    pub fn is_failure(self) -> bool {
        matches!(self, Verdict::Fail | Verdict::UnexpectedPass)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["PASS", "FAIL", "UNSUPPORTED", "XFAIL", "XPASS"][*self as usize])
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LineReport {
    /// Where the RUN line starts, counted from 1.
    pub line: u32,
    pub span: Span,
    /// The command, with its continuations joined.
    pub text: String,
    pub verdict: Verdict,
    /// Why it failed or is unsupported, in one line.
    pub reason: Option<String>,
    /// The arguments of its first llc, without the input and without `-o`.
    pub llc_args: Option<Vec<String>>,
    /// What FileCheck was given. The spans of `failures` are in this text, but for `check`, which is in the test.
    pub output: String,
    /// What the commands wrote to stderr.
    pub log: String,
    pub failures: Vec<Failure>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestReport {
    /// A failure if any line fails, a pass if all pass, and else unsupported.
    pub verdict: Verdict,
    /// Why no line was run, if none was.
    pub reason: Option<String>,
    pub lines: Vec<LineReport>,
}

impl TestReport {
    pub fn count(&self, verdict: Verdict) -> usize {
        self.lines.iter().filter(|line| line.verdict == verdict).count()
    }
}

/// Runs every RUN line of `text`, even after one has failed. `name` stands for `%s`.
pub fn run_test(text: &str, name: &str, llc: &mut Llc<'_>) -> TestReport {
    let run_lines = run_lines(text);
    let reason = if run_lines.is_empty() { Some("the test has no RUN line".to_owned()) } else { features::unmet(text) };
    let mut interpreter = Interpreter::new(text, name, llc);
    let lines: Vec<LineReport> = (run_lines.iter())
        .map(|line| match &reason {
            Some(reason) => interpret::report(line, Verdict::Unsupported, Some(reason.clone())),
            None => interpreter.run(line),
        })
        .collect();
    let has = |verdict| lines.iter().any(|line| line.verdict == verdict);
    let verdict = match (has(Verdict::Fail), features::is_expected_to_fail(text)) {
        (true, false) => Verdict::Fail,
        (true, true) => Verdict::ExpectedFail,
        _ if lines.is_empty() || has(Verdict::Unsupported) => Verdict::Unsupported,
        (false, false) => Verdict::Pass,
        (false, true) => Verdict::UnexpectedPass,
    };
    TestReport { verdict, reason, lines }
}

/// For each line with `keyword`: its number, its span and what follows the keyword. As in lit, the first keyword of a
/// line counts, wherever it stands, and `END.` ends the search.
fn keyword_lines<'a>(text: &'a str, keyword: &'a str) -> impl Iterator<Item = (u32, Span, &'a str)> {
    const KEYWORDS: [&str; 5] = ["RUN:", "XFAIL:", "REQUIRES:", "UNSUPPORTED:", "END."];
    let finder = KEYWORDS.map(|keyword| memchr::memmem::Finder::new(keyword.as_bytes()));
    let mut start = 0;
    let lines = (1..).zip(text.split_inclusive('\n')).filter_map(move |(number, line)| {
        let span = Span::new(start, start + line.trim_end().len());
        start += line.len();
        let (at, found) = finder
            .iter()
            .zip(KEYWORDS)
            .filter_map(|(finder, found)| Some((finder.find(line.as_bytes())?, found)))
            .min()?;
        Some((number, span, found, line[at + found.len()..].trim()))
    });
    lines
        .take_while(|line| (line.2, line.3) != ("END.", ""))
        .filter(move |line| line.2 == keyword)
        .map(|(number, span, _, rest)| (number, span, rest))
}
