//! Tries a test with its new checks, before anyone keeps it.

use super::UpdateError;
use super::sites::check_line;
use crate::lit::{Interpreter, Llc, RunLine, Script, Verdict};

/// Each line of `new` that can be run must pass, and each other line must read the checks that it read in `old`.
pub fn confirm(old: &str, old_lines: &[RunLine], new: &str, name: &str, llc: &mut Llc<'_>) -> Result<(), UpdateError> {
    let script = Script::read(new);
    if script.fault.is_some() || script.lines.len() != old_lines.len() {
        return Err(UpdateError::fault("lit would take a part of the new checks for a directive"));
    }
    let mut interpreter = Interpreter::new(new, name, llc);
    for (line, old_line) in script.lines.iter().zip(old_lines) {
        let report = interpreter.run(line);
        let number = old_line.line;
        match report.verdict {
            Verdict::Fail => {
                let why = match report.failures.first() {
                    Some(failure) => match failure.check {
                        Some(check) => format!("{}: `{}`", failure.message, &new[check.range()]),
                        None => failure.message.clone(),
                    },
                    None => report.reason.unwrap_or_default(),
                };
                return Err(UpdateError::fault(format!(
                    "the RUN line on line {number} would fail with the checks that can be written: {why}"
                )));
            }
            Verdict::Unsupported if old != new && !reads_the_same(old, new, &line.prefixes()) => {
                let message = format!("the RUN line on line {number} cannot be run, and its checks would move");
                return Err(UpdateError { message, is_unsupported: true });
            }
            _ => {}
        }
    }
    Ok(())
}

fn reads_the_same(old: &str, new: &str, prefixes: &[String]) -> bool {
    // A check that uses `@LINE` depends on where it stands.
    let checks = |text| {
        let checks = str::lines(text).enumerate().filter_map(|(index, line)| Some((index, check_line(line)?)));
        checks
            .filter(|(_, check)| prefixes.iter().any(|prefix| prefix == check.prefix))
            .map(|(index, check)| (check.pattern.contains("@LINE").then_some(index), check.suffix, check.pattern))
    };
    checks(old).eq(checks(new))
}
