//! Runs a test as lit does. RUN lines are interpreted: no shell sees them, and the only file is the test itself.

mod features;
mod files;
mod interpret;
mod run_line;
mod script;
mod shell;
mod substitute;
mod tools;

use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) use self::interpret::{Interpreter, Stop};
pub use self::run_line::{RunLine, run_lines};
pub(crate) use self::script::{Script, is_directive};
use crate::Span;
use crate::check::{Failure, Parting};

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
    /// Only for a whole test: its directives make no sense, or it has no RUN line.
    Unresolved,
}

impl Verdict {
    /// Whether lit would exit with 1 because of it.
    pub fn is_failure(self) -> bool {
        matches!(self, Verdict::Fail | Verdict::UnexpectedPass | Verdict::Unresolved)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["PASS", "FAIL", "UNSUPPORTED", "XFAIL", "XPASS", "UNRESOLVED"][*self as usize])
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LineReport {
    /// Where the RUN line starts, counted from 1.
    pub line: u32,
    pub span: Span,
    /// The command, with its continuations joined, and definitions and `%if` applied.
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
    /// Every place where the test's own checks and `output` part. It counts only if there are `failures`.
    pub partings: Vec<Parting>,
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
    let script = Script::read(text);
    let not_run = |verdict, of_lines, reason: &String| {
        let lines = script.lines.iter().map(|line| interpret::report(line, of_lines, Some(reason.clone()))).collect();
        TestReport { verdict, reason: Some(reason.clone()), lines }
    };
    if let Some(fault) = &script.fault {
        return not_run(Verdict::Unresolved, Verdict::Fail, fault);
    }
    if let Some(unmet) = &script.unmet {
        return not_run(Verdict::Unsupported, Verdict::Unsupported, unmet);
    }
    let mut interpreter = Interpreter::new(text, name, llc);
    let lines: Vec<LineReport> = script.lines.iter().map(|line| interpreter.run(line)).collect();
    let has = |verdict| lines.iter().any(|line| line.verdict == verdict);
    let verdict = match (has(Verdict::Fail), script.is_expected_to_fail) {
        (true, false) => Verdict::Fail,
        (true, true) => Verdict::ExpectedFail,
        _ if has(Verdict::Unsupported) => Verdict::Unsupported,
        (false, false) => Verdict::Pass,
        (false, true) => Verdict::UnexpectedPass,
    };
    TestReport { verdict, reason: None, lines }
}
