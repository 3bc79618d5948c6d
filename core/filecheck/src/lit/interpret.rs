//! Carries out the commands of RUN lines, with temporary files kept in memory.

use std::collections::BTreeMap;

use super::run_line::LlcCommand;
use super::shell::{Command, Expectation, Stream};
use super::{LineReport, Llc, LlcCall, LlcResult, LlcStatus, RunLine, Verdict};
use crate::check::{File, Invocation, check};

/// Why a line does not pass.
enum Stop {
    Failed(String),
    Unsupported(String),
}

pub struct Interpreter<'a, 'llc> {
    text: &'a str,
    name: &'a str,
    llc: &'a mut Llc<'llc>,
    /// What `%t` and the like hold. `None` if a line that could not be run was to write it.
    files: BTreeMap<String, Option<String>>,
    /// Errors that are not in llc's words.
    paraphrases: Vec<String>,
}

pub fn report(line: &RunLine, verdict: Verdict, reason: Option<String>) -> LineReport {
    let (text, llc_args) = (line.text.clone(), line.llc_args());
    LineReport {
        line: line.line,
        span: line.span,
        text,
        verdict,
        reason,
        llc_args,
        output: String::new(),
        log: String::new(),
        failures: Vec::new(),
    }
}

impl<'a, 'llc> Interpreter<'a, 'llc> {
    pub fn new(text: &'a str, name: &'a str, llc: &'a mut Llc<'llc>) -> Self {
        Interpreter { text, name, llc, files: BTreeMap::new(), paraphrases: Vec::new() }
    }

    pub fn run(&mut self, line: &RunLine) -> LineReport {
        let mut report = report(line, Verdict::Pass, None);
        let result = match &line.pipelines {
            Ok(pipelines) => supported(line).and_then(|()| {
                pipelines.iter().try_for_each(|pipeline| self.pipeline(pipeline, &mut report).map(drop))
            }),
            Err(what) => Err(Stop::Unsupported(format!("the line has {what}"))),
        };
        (report.verdict, report.reason) = match result {
            Ok(()) => (Verdict::Pass, None),
            Err(Stop::Failed(reason)) => (Verdict::Fail, Some(reason)),
            Err(Stop::Unsupported(reason)) => {
                self.forget_files_of(line);
                (Verdict::Unsupported, Some(reason))
            }
        };
        report
    }

    /// What a line pipes to its last command. The error says whether the line is unsupported, and why it stopped.
    pub fn piped_output(&mut self, line: &RunLine) -> Result<String, (Verdict, String)> {
        let mut commands: Vec<Command> = line.commands().cloned().collect();
        commands.pop();
        let mut report = report(line, Verdict::Pass, None);
        supported(line).and_then(|()| self.pipeline(&commands, &mut report)).map_err(|stop| match stop {
            Stop::Failed(reason) => (Verdict::Fail, reason),
            Stop::Unsupported(reason) => (Verdict::Unsupported, reason),
        })
    }

    fn forget_files_of(&mut self, line: &RunLine) {
        for command in line.commands() {
            let redirected = [&command.stdout, &command.stderr]
                .map(|stream| if let Stream::File { name, .. } = stream { Some(name.clone()) } else { None });
            let named = command.args.iter().skip_while(|arg| *arg != "-o").nth(1).cloned();
            self.files.extend(redirected.into_iter().chain([named]).flatten().map(|name| (name, None)));
        }
    }

    /// The first command that goes wrong fails the line.
    fn pipeline(&mut self, commands: &[Command], report: &mut LineReport) -> Result<String, Stop> {
        let (mut piped, mut failure) = (String::new(), None);
        for command in commands {
            let stdin = match &command.stdin {
                Some(file) => self.read(file)?.to_owned(),
                None => std::mem::take(&mut piped),
            };
            let result = match command.as_llc() {
                Some(llc) => self.run_llc(llc, &stdin)?,
                // What went wrong before matters more than what FileCheck makes of it.
                None if failure.is_some() => break,
                None => self.run_filecheck(command, stdin, report)?,
            };
            failure = failure.or(disappointment(command, &result));
            piped.clear();
            for stream in [&command.stderr, &command.stdout] {
                if let Stream::File { name, append: false } = stream {
                    self.files.remove(name);
                }
            }
            // stdout is buffered and stderr is not, so when they are joined the errors come first.
            for (stream, text) in [(&command.stderr, &result.stderr), (&command.stdout, &result.output)] {
                match stream {
                    Stream::Stdout => piped.push_str(text),
                    Stream::Stderr => report.log.push_str(text),
                    Stream::File { name, .. } => self.append(name, text)?,
                }
            }
        }
        failure.map_or(Ok(piped), |reason| Err(Stop::Failed(reason)))
    }

    fn expand(&self, word: &str) -> String {
        let pieces = word.split("%%").map(|piece| piece.replace("%t", "%s.tmp").replace("%s", self.name));
        pieces.collect::<Vec<_>>().join("%")
    }

    fn read(&self, file: &str) -> Result<&str, Stop> {
        match self.files.get(file) {
            _ if file == "%s" => Ok(self.text),
            _ if file == "/dev/null" => Ok(""),
            Some(Some(text)) => Ok(text),
            Some(None) => Err(Stop::Unsupported(format!("{file} comes from a line that is unsupported"))),
            None if file.starts_with("%t") => Err(Stop::Failed(format!("no line has written {file}"))),
            None => Err(Stop::Unsupported(format!("the line reads {file}, another file than the test"))),
        }
    }

    fn append(&mut self, file: &str, text: &str) -> Result<(), Stop> {
        if file.starts_with("%t") {
            self.files
                .entry(file.to_owned())
                .or_insert(Some(String::new()))
                .iter_mut()
                .for_each(|content| content.push_str(text));
        } else if file != "/dev/null" {
            return Err(Stop::Unsupported(format!("the line writes {file}, which is not a temporary file")));
        }
        Ok(())
    }

    fn run_llc(&mut self, llc: LlcCommand, stdin: &str) -> Result<LlcResult, Stop> {
        let input = llc.input.as_deref().map(|file| self.read(file).map(str::to_owned)).transpose()?;
        let input_name = llc.input.as_deref().map(|file| self.expand(file));
        let args: Vec<String> = llc.args.iter().map(|arg| self.expand(arg)).collect();
        let mut result = (self.llc)(LlcCall {
            args: &args,
            input: input.as_deref().unwrap_or(stdin),
            input_name: input_name.as_deref(),
        });
        if let LlcStatus::Unsupported(reason) = result.status {
            return Err(Stop::Unsupported(reason));
        }
        self.paraphrases.extend(result.own_words.then(|| result.stderr.clone()));
        match (llc.output.as_deref(), llc.input) {
            (Some("-"), _) | (None, None) => {}
            // Here llc would write a file beside its input.
            (None, Some(_)) => result.output.clear(),
            (Some(file), _) => {
                self.files.remove(file);
                self.append(file, &std::mem::take(&mut result.output))?;
            }
        }
        Ok(result)
    }

    fn run_filecheck(&mut self, command: &Command, stdin: String, report: &mut LineReport) -> Result<LlcResult, Stop> {
        let mut invocation = Invocation::parse(&command.args).map_err(Stop::Unsupported)?;
        invocation.options.defines.iter_mut().for_each(|definition| *definition = self.expand(definition));
        let (input_name, input) = match &invocation.input_file {
            Some(file) => (self.expand(file), self.read(file)?.to_owned()),
            None => ("<stdin>".to_owned(), stdin),
        };
        let checks = File { name: &self.expand(&invocation.check_file), text: self.read(&invocation.check_file)? };
        let mut outcome = check(&invocation.options, checks, File { name: &input_name, text: &input });
        if outcome.status == 1 && self.paraphrases.iter().any(|error| input.contains(error)) {
            return Err(Stop::Unsupported(
                "the input is refused, but the checks want llc's own words for that".to_owned(),
            ));
        }
        if invocation.check_file != "%s" {
            outcome.failures.iter_mut().for_each(|failure| failure.check = None);
        }
        let stderr = outcome.log;
        if report.failures.is_empty() {
            report.output = input;
            report.failures = if command.expects == Expectation::Success { outcome.failures } else { Vec::new() };
        }
        let status = if outcome.status == 0 { LlcStatus::Done } else { LlcStatus::Refused };
        Ok(LlcResult { status, output: String::new(), stderr, own_words: false })
    }
}

/// Refuses a line with another tool, or with a substitution that stands for something outside the test.
fn supported(line: &RunLine) -> Result<(), Stop> {
    for command in line.commands() {
        if !command.runs("llc") && !command.runs("FileCheck") {
            return Err(Stop::Unsupported(format!("the line runs {}", command.tool)));
        }
        let is_foreign = |arg: &&String| arg.starts_with('%') && !arg.starts_with("%t") && *arg != "%s";
        if let Some(arg) = command.args.iter().find(is_foreign) {
            return Err(Stop::Unsupported(format!("the line uses {arg}")));
        }
    }
    Ok(())
}

/// How a command's result is not what its line expects.
fn disappointment(command: &Command, result: &LlcResult) -> Option<String> {
    let tool = &command.tool;
    match (command.expects, &result.status) {
        (Expectation::Success, LlcStatus::Done)
        | (Expectation::Failure, LlcStatus::Refused | LlcStatus::Failed)
        | (Expectation::Crash, LlcStatus::Crashed | LlcStatus::Failed) => None,
        (Expectation::Success, _) => {
            let mut lines = result.stderr.lines();
            let cause =
                lines.clone().find(|line| line.contains("error: ") || line.contains("*** Bad")).or(lines.next());
            Some(cause.map_or_else(|| format!("{tool} failed"), |cause| format!("{tool}: {cause}")))
        }
        (Expectation::Failure, LlcStatus::Crashed) => {
            Some(format!("{tool} aborts, for which the line needs `not --crash`"))
        }
        (Expectation::Crash, LlcStatus::Refused) => {
            Some(format!("{tool} exits with an error, but the line expects a crash"))
        }
        _ => Some(format!("{tool} succeeds, but the line expects it to fail")),
    }
}
