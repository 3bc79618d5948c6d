//! Carries out RUN lines: their sequences, pipes and redirections.

use super::files::{Content, Files};
use super::shell::{Command, Expectation, Link, Pipeline, Stream};
use super::tools::{self, Finished, Tool};
use super::{LineReport, Llc, LlcStatus, RunLine, Verdict};

/// Why a line does not pass.
pub(crate) enum Stop {
    Failed(String),
    Unsupported(String),
}

pub(crate) struct Interpreter<'a, 'llc> {
    files: Files<'a>,
    llc: &'a mut Llc<'llc>,
    /// Whether an earlier line has set variables, such as `FILECHECK_OPTS`.
    has_environment: bool,
}

pub(super) fn report(line: &RunLine, verdict: Verdict, reason: Option<String>) -> LineReport {
    LineReport {
        line: line.line,
        span: line.span,
        text: line.text.clone(),
        verdict,
        reason,
        llc_args: line.llc_args(),
        output: String::new(),
        log: String::new(),
        failures: Vec::new(),
        partings: Vec::new(),
    }
}

impl<'a, 'llc> Interpreter<'a, 'llc> {
    pub fn new(text: &'a str, name: &str, llc: &'a mut Llc<'llc>) -> Self {
        Interpreter { files: Files::new(text, name), llc, has_environment: false }
    }

    pub fn run(&mut self, line: &RunLine) -> LineReport {
        let mut report = report(line, Verdict::Pass, None);
        let result = self.sequence(&line.sequence, &mut report);
        (report.verdict, report.reason) = match result {
            Ok(()) => (Verdict::Pass, None),
            Err(Stop::Failed(reason)) => (Verdict::Fail, Some(reason)),
            Err(Stop::Unsupported(reason)) => {
                self.skip(line);
                (Verdict::Unsupported, Some(reason))
            }
        };
        if report.verdict != Verdict::Fail {
            report.failures.clear();
        }
        report
    }

    /// What a line of one pipeline sends to its last command, and what went to stderr on the way.
    pub fn piped_output(&mut self, line: &RunLine) -> Result<(String, String), Stop> {
        let mut commands: Vec<Command> = line.commands().cloned().collect();
        commands.pop();
        for command in commands.iter_mut() {
            if command.stderr == Stream::Log {
                command.stderr = Stream::File { name: "/dev/null".to_owned(), append: false };
            } else if command.stderr == Stream::Pipe {
                command.stderr = Stream::Log;
            }
        }
        let mut report = report(line, Verdict::Pass, None);
        let output = self.pipeline(&commands, &mut report).and_then(Content::into_exact);
        if let Err(Stop::Unsupported(_)) = output {
            self.skip(line);
        }
        Ok((output?, report.log))
    }

    /// Takes note that what `line` does to files and to the environment is unknown.
    fn skip(&mut self, line: &RunLine) {
        for command in line.commands() {
            self.has_environment |= command.tool == "export";
            let written = tools::may_write(command);
            let redirected = command.redirected_files().map(|(name, _)| name);
            self.files.forget(written.iter().map(String::as_str).chain(redirected));
        }
    }

    /// The last pipeline that is run decides.
    fn sequence(&mut self, sequence: &[Pipeline], report: &mut LineReport) -> Result<(), Stop> {
        let mut result = Ok(());
        for Pipeline { link, commands } in sequence {
            match (link, &result) {
                (_, Err(Stop::Unsupported(_))) => break,
                (Link::Background, _) => return Err(Stop::Failed("lit's shell has no `&`".to_owned())),
                (Link::And, Err(_)) | (Link::Or, Ok(())) => continue,
                _ => {}
            }
            if let Some(redirection) = commands.iter().find_map(|command| command.refused.as_ref()) {
                return Err(Stop::Failed(format!("lit's shell has no `{redirection}`")));
            }
            // A redirection that cannot be opened ends the script, whatever follows.
            for file in commands.iter().filter_map(|command| command.stdin.as_ref()) {
                self.files.read(file)?;
            }
            report.failures.clear();
            result = self.pipeline(commands, report).map(drop);
        }
        result
    }

    /// The first command that goes wrong fails the pipeline.
    fn pipeline(&mut self, commands: &[Command], report: &mut LineReport) -> Result<Content, Stop> {
        if self.has_environment {
            return Err(Stop::Unsupported("an earlier line changes the environment".to_owned()));
        }
        let tools = commands.iter().map(Tool::of).collect::<Result<Vec<_>, _>>()?;
        let mut piped = None;
        let mut failure = None;
        for (command, tool) in commands.iter().zip(tools) {
            let mut output = Content::default();
            let had_failed = failure.is_some();
            match self.command(command, tool, piped, &mut output, report) {
                Ok(()) => {}
                // What went wrong before matters more than what later commands make of it.
                Err(_) if had_failed => report.failures.clear(),
                Err(Stop::Failed(reason)) => failure = Some(reason),
                Err(unsupported) => return Err(unsupported),
            }
            piped = Some(output);
        }
        match failure {
            Some(reason) => Err(Stop::Failed(reason)),
            None => Ok(piped.unwrap_or_default()),
        }
    }

    fn command(
        &mut self,
        command: &Command,
        tool: Tool,
        piped: Option<Content>,
        output: &mut Content,
        report: &mut LineReport,
    ) -> Result<(), Stop> {
        let stdin = match &command.stdin {
            Some(file) => Some(self.files.read(file)?),
            None => piped,
        };
        for (name, append) in command.redirected_files() {
            self.files.open(name, append)?;
        }
        let finished = match tool.run(command, stdin, &mut self.files, self.llc, report) {
            // A file that is missing is the tool's error, which `not` can expect.
            Err(Stop::Failed(why)) => Finished::refused(&why),
            other => other?,
        };
        // stdout is buffered and stderr is not, so when they are joined the errors come first.
        for (stream, content) in [(&command.stderr, &finished.stderr), (&command.stdout, &finished.stdout)] {
            match stream {
                Stream::Pipe => output.push(content)?,
                Stream::Log => report.log.push_str(&content.text),
                Stream::File { name, .. } => self.files.append(name, content)?,
            }
        }
        judge(command, &finished)
    }
}

/// Whether a command has ended as its line expects.
fn judge(command: &Command, finished: &Finished) -> Result<(), Stop> {
    let tool = &command.tool;
    let reason = match (command.expects, &finished.status) {
        (_, LlcStatus::Unsupported(reason)) => return Err(Stop::Unsupported(reason.clone())),
        (Expectation::Success, LlcStatus::Done)
        | (Expectation::Failure, LlcStatus::Refused)
        | (Expectation::Crash, LlcStatus::Crashed) => return Ok(()),
        (Expectation::Success, _) => {
            let mut lines = finished.stderr.text.lines();
            let cause =
                lines.clone().find(|line| line.contains("error: ") || line.contains("*** Bad")).or(lines.next());
            cause.map_or_else(|| format!("{tool} failed"), |cause| format!("{tool}: {cause}"))
        }
        (_, LlcStatus::Failed) => {
            return Err(Stop::Unsupported(format!("{tool} fails here, but whether it exits or aborts is unknown")));
        }
        (_, LlcStatus::Crashed) => format!("{tool} aborts, for which the line needs `not --crash`"),
        (_, LlcStatus::Refused) => format!("{tool} exits with an error, but the line expects a crash"),
        (_, LlcStatus::Done) => format!("{tool} succeeds, but the line expects it to fail"),
    };
    Err(Stop::Failed(reason))
}
