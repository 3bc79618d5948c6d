//! Lit tests with mirscope as their llc: running RUN lines, and writing checks.

pub use filecheck::Span;
pub use filecheck::check::Failure;
pub use filecheck::generate::{UpdateError, Updated};
pub use filecheck::lit::{LineReport, LlcCall, LlcResult, LlcStatus, RunLine, TestReport, Verdict, run_lines};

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

/// Answers for one llc command of a RUN line.
pub fn llc(call: LlcCall<'_>) -> LlcResult {
    let output = crate::llc::run(call.args, call.input, call.input_name.unwrap_or("<stdin>"));
    let status = match output.status {
        0 => LlcStatus::Done,
        3 => LlcStatus::Unsupported(
            output
                .stderr
                .find("not supported yet")
                .and_then(|at| output.stderr[at..].lines().next())
                .unwrap_or(&output.stderr)
                .to_owned(),
        ),
        _ if output.stderr.contains("*** Bad machine code") => LlcStatus::Crashed,
        _ => LlcStatus::Failed,
    };
    LlcResult { own_words: status == LlcStatus::Failed, status, output: output.stdout, stderr: output.stderr }
}
