//! Runs the RUN lines of a test, and decides for which of them checks can be written.

use super::UpdateError;
use super::output::Output;
use super::sites::{check_line, sites};
use crate::lit::{Interpreter, Llc, RunLine, Stop};

/// A RUN line that has check prefixes.
pub struct Run {
    pub line: u32,
    pub prefixes: Vec<String>,
    pub allows_unused_prefixes: bool,
    /// Or why its checks are left alone.
    pub output: Result<Output, String>,
}

impl Run {
    pub fn is_assembly(&self) -> bool {
        self.output.as_ref().is_ok_and(|output| output.is_assembly)
    }

    pub fn uses(&self, prefix: &str) -> bool {
        self.prefixes.iter().any(|used| used == prefix)
    }

    pub fn note(&self) -> Option<String> {
        let reason = self.output.as_ref().err()?;
        Some(format!("left {} alone, for the RUN line on line {}: {reason}", self.prefixes.join(", "), self.line))
    }
}

pub struct Test<'a> {
    pub text: &'a str,
    pub name: &'a str,
    pub lines: &'a [RunLine],
    /// Whether its first line says that its checks were generated.
    pub is_generated: bool,
    pub checks_fixed_stack: bool,
}

pub fn collect(test: &Test<'_>, llc: &mut Llc<'_>) -> Result<Vec<Run>, UpdateError> {
    let mut interpreter = Interpreter::new(test.text, test.name, llc);
    let mut runs = Vec::new();
    let mut has_unsupported = false;
    for line in test.lines {
        let prefixes = line.prefixes();
        let output = if prefixes.is_empty() || !line.checks_llc_output() {
            // It may write a file that a later line reads.
            interpreter.run(line);
            Err("it is not `llc | FileCheck`".to_owned())
        } else {
            match interpreter.piped_output(line) {
                Ok((_, stderr)) if !stderr.is_empty() => Err("it checks llc's messages".to_owned()),
                Ok((text, _)) => usable_output(test, &prefixes, &text),
                Err(Stop::Failed(reason)) => {
                    return Err(UpdateError::fault(format!("the RUN line on line {} fails: {reason}", line.line)));
                }
                Err(Stop::Unsupported(reason)) => {
                    has_unsupported = true;
                    Err(reason)
                }
            }
        };
        if !prefixes.is_empty() {
            let allows_unused_prefixes = line.filechecks().all(|invocation| invocation.options.allow_unused_prefixes);
            runs.push(Run { line: line.line, prefixes, allows_unused_prefixes, output });
        }
    }
    let is_left_alone = |prefix: &String| runs.iter().any(|run| run.output.is_err() && run.uses(prefix));
    if runs.iter().all(|run| run.prefixes.iter().all(is_left_alone)) {
        let message = match runs.iter().find_map(Run::note) {
            Some(note) => format!("no prefix can be rewritten; {note}"),
            None => "the test has no RUN line that uses FileCheck".to_owned(),
        };
        return Err(UpdateError { message, is_unsupported: has_unsupported });
    }
    Ok(runs)
}

/// The output, if checks of its functions can stand in for those that the test has under `prefixes`.
fn usable_output(test: &Test<'_>, prefixes: &[String], text: &str) -> Result<Output, String> {
    let output = Output::new(text, test.checks_fixed_stack);
    if output.functions.is_empty() {
        return Err("it prints no function".to_owned());
    }
    let lines: Vec<&str> = test.text.lines().collect();
    // A generated test keeps the checks between its functions, and its `-NEXT` lines go on from generated ones.
    let at_stake: Vec<usize> = if test.is_generated {
        sites(&lines).into_iter().flat_map(|site| site.lines).collect()
    } else {
        (0..lines.len()).collect()
    };
    for index in at_stake {
        let Some(check) = check_line(lines[index]) else { continue };
        let is_generated = test.is_generated && check.suffix == "-NEXT";
        if !is_generated && prefixes.iter().any(|prefix| prefix == check.prefix) && output.is_beyond_functions(&check) {
            return Err(format!("the check on line {} is about more than a function's code", index + 1));
        }
    }
    Ok(output)
}
