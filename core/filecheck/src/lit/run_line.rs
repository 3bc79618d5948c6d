//! The RUN lines of a test, and what their commands ask of llc and FileCheck.

use super::keyword_lines;
use super::shell::{self, Command, Pipeline};
use crate::Span;
use crate::check::Invocation;

#[derive(Clone, Debug, PartialEq)]
pub struct RunLine {
    /// Where it starts, counted from 1.
    pub line: u32,
    /// Its lines, whole.
    pub span: Span,
    /// The command, with its continuations joined.
    pub text: String,
    pub(super) pipelines: Result<Vec<Pipeline>, String>,
}

pub fn run_lines(text: &str) -> Vec<RunLine> {
    let mut lines: Vec<RunLine> = Vec::new();
    for (line, span, command) in keyword_lines(text, "RUN:") {
        match lines.last_mut().filter(|last| last.text.ends_with('\\')) {
            Some(last) => {
                last.text.pop();
                last.text.push_str(command);
                last.span.end = span.end;
            }
            None => lines.push(RunLine { line, span, text: command.to_owned(), pipelines: Ok(Vec::new()) }),
        }
    }
    for line in &mut lines {
        line.pipelines = shell::parse(&line.text);
    }
    lines
}

/// llc's arguments, with the files taken out.
pub(super) struct LlcCommand {
    pub args: Vec<String>,
    /// `None` for stdin.
    pub input: Option<String>,
    pub output: Option<String>,
}

impl Command {
    /// Whether this runs `tool`, under that name or one such as `llc-22`.
    pub(super) fn runs(&self, tool: &str) -> bool {
        self.tool.strip_prefix(tool).is_some_and(|rest| rest.is_empty() || rest == "-22")
    }

    pub(super) fn as_llc(&self) -> Option<LlcCommand> {
        let mut llc = LlcCommand { args: Vec::new(), input: None, output: None };
        let mut args = self.args.iter();
        while let Some(arg) = args.next() {
            if let "-o" | "--o" = arg.as_str() {
                llc.output = args.next().cloned();
            } else if let Some(output) = arg.strip_prefix("-o=").or(arg.strip_prefix("--o=")) {
                llc.output = Some(output.to_owned());
            } else if arg.starts_with('%') {
                llc.input = Some(arg.clone());
            } else if arg != "-" {
                llc.args.push(arg.clone());
            }
        }
        self.runs("llc").then_some(llc)
    }
}

impl RunLine {
    pub(super) fn commands(&self) -> impl Iterator<Item = &Command> {
        self.pipelines.iter().flatten().flatten()
    }

    /// The arguments of its first llc, without the input and without `-o`.
    pub fn llc_args(&self) -> Option<Vec<String>> {
        self.commands().find_map(Command::as_llc).map(|llc| llc.args)
    }

    /// Every value that its first llc gets for a flag, which is named without dashes.
    pub fn options(&self, name: &str) -> Vec<String> {
        let args = self.llc_args().unwrap_or_default();
        let value =
            |(index, arg): (usize, &String)| match arg.strip_prefix('-')?.trim_start_matches('-').strip_prefix(name)? {
                "" => args.get(index + 1).cloned(),
                rest => rest.strip_prefix('=').map(str::to_owned),
            };
        args.iter().enumerate().filter_map(value).collect()
    }

    /// The last value of a flag such as `mcpu`.
    pub fn option(&self, name: &str) -> Option<String> {
        self.options(name).pop()
    }

    /// The names after `-run-pass` or `-passes`, as they are written. Of the latter, the wrappers such as
    /// `machine-function(...)` are dropped.
    pub fn passes(&self) -> Vec<String> {
        let lists = [self.options("run-pass"), self.options("passes")].concat();
        let names = lists.iter().flat_map(|list| list.split(',')).filter_map(|name| name.rsplit('(').next());
        names.map(|name| name.trim_end_matches(')').to_owned()).filter(|name| !name.is_empty()).collect()
    }

    /// The check prefixes of all its FileCheck commands.
    pub fn prefixes(&self) -> Vec<String> {
        let invocations = self
            .commands()
            .filter(|command| command.runs("FileCheck"))
            .filter_map(|command| Invocation::parse(&command.args).ok());
        invocations
            .flat_map(|invocation| invocation.options.prefixes().into_iter().map(str::to_owned).collect::<Vec<_>>())
            .collect()
    }

    /// Whether it is llc's output piped to FileCheck, with no `not`: the kind of line that checks are written for.
    pub(crate) fn checks_llc_output(&self) -> bool {
        let is_plain = |command: &Command| command.expects == shell::Expectation::Success;
        match self.pipelines.as_deref() {
            Ok([pipeline]) => {
                pipeline.iter().all(is_plain)
                    && matches!(&pipeline[..], [.., llc, last] if llc.runs("llc") && last.runs("FileCheck"))
            }
            _ => false,
        }
    }
}
