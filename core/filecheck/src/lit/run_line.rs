//! The RUN lines of a test, and what their commands ask of llc and FileCheck.

use super::Script;
use super::shell::{Command, Expectation, Pipeline, Stream};
use crate::Span;
use crate::check::Invocation;

#[derive(Clone, Debug, PartialEq)]
pub struct RunLine {
    /// Where it starts, counted from 1.
    pub line: u32,
    /// Its lines, whole.
    pub span: Span,
    /// The command, with its continuations joined, and definitions and `%if` applied.
    pub text: String,
    /// Empty if the line cannot be read.
    pub(super) sequence: Vec<Pipeline>,
}

pub fn run_lines(text: &str) -> Vec<RunLine> {
    Script::read(text).lines
}

/// llc's arguments, with the files taken out.
pub(super) struct LlcCommand {
    pub args: Vec<String>,
    /// llc takes one at most. None, or `-`, is stdin.
    pub inputs: Vec<String>,
    pub output: Option<String>,
}

impl LlcCommand {
    /// Every value of a flag, which is named without dashes.
    pub fn options(&self, name: &str) -> Vec<String> {
        let value =
            |(index, arg): (usize, &String)| match arg.strip_prefix('-')?.trim_start_matches('-').strip_prefix(name)? {
                "" => self.args.get(index + 1).cloned(),
                rest => rest.strip_prefix('=').map(str::to_owned),
            };
        self.args.iter().enumerate().filter_map(value).collect()
    }
}

impl Command {
    pub(super) fn runs(&self, tool: &str) -> bool {
        is_name_of(&self.tool, tool)
    }

    pub(super) fn as_llc(&self) -> Option<LlcCommand> {
        if !self.runs("llc") {
            return None;
        }
        let mut llc = LlcCommand { args: Vec::new(), inputs: Vec::new(), output: None };
        let mut may_be_value = false;
        let mut args = self.args.iter();
        while let Some(arg) = args.next() {
            let is_flag = arg.starts_with('-') && arg != "-";
            // Only llc knows which flags take a value, so after a flag a file is told by its name.
            let is_file = arg == "-" || arg.starts_with('%') || arg.ends_with(".mir") || arg.ends_with(".ll");
            let is_output = arg == "-o" || arg == "--o";
            if is_output && let Some(output) = args.next() {
                llc.output = Some(output.clone());
            } else if let Some(output) = arg.strip_prefix("-o=").or(arg.strip_prefix("--o=")) {
                llc.output = Some(output.to_owned());
            } else if is_flag || (may_be_value && !is_file) {
                llc.args.push(arg.clone());
            } else {
                llc.inputs.push(arg.clone());
            }
            may_be_value = is_flag && !is_output && !arg.contains('=');
        }
        Some(llc)
    }
}

impl RunLine {
    pub(super) fn commands(&self) -> impl Iterator<Item = &Command> {
        self.sequence.iter().flat_map(|pipeline| &pipeline.commands)
    }

    /// The arguments of its first llc, without the input and without `-o`.
    pub fn llc_args(&self) -> Option<Vec<String>> {
        self.commands().find_map(Command::as_llc).map(|llc| llc.args)
    }

    /// Every value that its first llc gets for a flag, which is named without dashes.
    pub fn options(&self, name: &str) -> Vec<String> {
        self.commands().find_map(Command::as_llc).map(|llc| llc.options(name)).unwrap_or_default()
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

    /// Its FileCheck commands, also those that another program starts, as `env` does.
    pub(crate) fn filechecks(&self) -> impl Iterator<Item = Invocation> {
        self.commands().filter_map(|command| {
            let words = || std::iter::once(&command.tool).chain(&command.args);
            let tool = words().position(|word| is_name_of(word, "FileCheck"))?;
            Invocation::parse(&command.args[tool..]).ok()
        })
    }

    /// The check prefixes of all its FileCheck commands.
    pub fn prefixes(&self) -> Vec<String> {
        let mut prefixes = Vec::new();
        for invocation in self.filechecks() {
            prefixes.extend(invocation.options.prefixes().into_iter().map(str::to_owned));
        }
        prefixes
    }

    /// Whether it pipes llc's output to the test's own checks, with no `not`: the kind that checks are written for.
    pub(crate) fn checks_llc_output(&self) -> bool {
        let [Pipeline { commands, .. }] = &self.sequence[..] else { return false };
        let [.., llc, last] = &commands[..] else { return false };
        let reads_pipe = |invocation: Invocation| invocation.check_file == "%s" && invocation.input_file.is_none();
        commands.iter().all(|command| command.expects == Expectation::Success)
            && llc.runs("llc")
            && llc.stdout == Stream::Pipe
            && last.runs("FileCheck")
            && last.stdin.is_none()
            && self.filechecks().all(reads_pipe)
    }
}

/// Whether `word` is `tool`, or a name such as `llc-22`.
fn is_name_of(word: &str, tool: &str) -> bool {
    word.strip_prefix(tool).is_some_and(|rest| rest.is_empty() || rest == "-22")
}
