//! Lit tests with mirscope as their llc: running RUN lines, and writing checks.

use ::llc::{Command, Progress, Shortcut, Source, render_error};
pub use filecheck::Span;
pub use filecheck::check::Failure;
pub use filecheck::generate::{UpdateError, Updated};
pub use filecheck::lit::{LineReport, LlcCall, LlcResult, LlcStatus, RunLine, TestReport, Verdict, run_lines};
use mir::ErrorKind;

/// Runs every RUN line of a test. `name` stands for `%s`.
pub fn run_test(text: &str, name: &str) -> TestReport {
    filecheck::lit::run_test(text, name, &mut llc)
}

/// The test with its check lines written anew.
pub fn update_checks(text: &str, name: &str) -> Result<Updated, UpdateError> {
    filecheck::generate::update_checks(text, name, &mut llc)
}

/// A test of `mir` with one RUN line, `llc ARGS`, and its checks.
pub fn export_test(mir: &str, llc_args: &[String]) -> Result<Updated, UpdateError> {
    filecheck::generate::export_test(mir, llc_args, &mut llc)
}

/// Answers for one llc command of a RUN line as the real llc would, so it refuses even what is harmless.
pub fn llc(call: LlcCall<'_>) -> LlcResult {
    llc_with_progress(call, Progress { tell: &|_| {}, shortcut: Shortcut::None })
}

pub(crate) fn llc_with_progress(call: LlcCall<'_>, progress: Progress) -> LlcResult {
    let source = Source { text: call.input, name: call.input_name.unwrap_or("<stdin>"), is_lenient: false };
    let (mut stderr, error) = match Command::from_args(call.args) {
        Ok(command) => {
            let done = match cfg!(feature = "ir") {
                true => command.compile_any(source, progress),
                false => command.compile_mir(source, progress),
            };
            let Some(failure) = done.failure else {
                return LlcResult {
                    status: LlcStatus::Done,
                    output: done.output.text,
                    stderr: done.log,
                    own_words: false,
                };
            };
            (done.log, failure.error)
        }
        Err(error) => (String::new(), error),
    };
    let status = match error.kind {
        ErrorKind::Input | ErrorKind::Usage => LlcStatus::Refused,
        ErrorKind::Verifier => LlcStatus::Crashed,
        ErrorKind::Crash if error.llc_words.is_some() => LlcStatus::Crashed,
        ErrorKind::Crash => LlcStatus::Unsupported(format!("llc crashes or prints nonsense: {error}")),
        ErrorKind::Unsupported | ErrorKind::Bug => LlcStatus::Unsupported(error.message.clone()),
    };
    // The verifier's reports are llc's, word for word.
    let llc_words = error.llc_words.as_ref().or(error.detail.as_ref().filter(|_| error.kind == ErrorKind::Verifier));
    match llc_words {
        Some(words) => stderr.extend([words, "\n"]),
        None => stderr.push_str(&render_error(&error, source.text, source.name)),
    }
    LlcResult { status, output: String::new(), stderr, own_words: llc_words.is_none() }
}
