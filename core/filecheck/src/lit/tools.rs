//! The programs that a RUN line can run.

use super::files::{Content, Files};
use super::interpret::Stop;
use super::run_line::LlcCommand;
use super::shell::{Command, Expectation};
use super::{LineReport, Llc, LlcCall, LlcStatus};
use crate::check::{File, Invocation, check};

pub(super) enum Tool {
    Llc(LlcCommand),
    FileCheck,
    Cat,
    /// Expects this many lines.
    Count(usize),
    True,
    False,
}

pub(super) struct Finished {
    pub status: LlcStatus,
    pub stdout: Content,
    pub stderr: Content,
}

impl Finished {
    fn done(stdout: Content) -> Finished {
        Finished { status: LlcStatus::Done, stdout, stderr: Content::default() }
    }

    pub fn refused(why: &str) -> Finished {
        let stderr = Content { text: format!("error: {why}\n"), is_paraphrase: true };
        Finished { status: LlcStatus::Refused, stdout: Content::default(), stderr }
    }
}

impl Tool {
    pub fn of(command: &Command) -> Result<Tool, Stop> {
        if let Some(llc) = command.as_llc() {
            return Ok(Tool::Llc(llc));
        }
        let has_flag = |names: &[&str]| {
            let mut flags = command.args.iter().filter_map(|arg| arg.strip_prefix('-'));
            flags.any(|flag| names.iter().any(|name| flag.trim_start_matches('-').starts_with(name)))
        };
        Ok(match (command.tool.as_str(), &command.args[..]) {
            _ if command.runs("FileCheck") && !has_flag(&["h", "version", "dump-input=help"]) => Tool::FileCheck,
            ("cat", [_, ..]) if !has_flag(&[""]) => Tool::Cat,
            ("count", [lines]) if let Ok(lines) = lines.parse() => Tool::Count(lines),
            ("true" | ":", _) => Tool::True,
            ("false", _) => Tool::False,
            (tool, _) => return Err(Stop::Unsupported(format!("the line runs {tool}"))),
        })
    }

    /// `stdin` is `None` if nothing is connected to it.
    pub fn run(
        self,
        command: &Command,
        stdin: Option<Content>,
        files: &mut Files<'_>,
        llc: &mut Llc<'_>,
        report: &mut LineReport,
    ) -> Result<Finished, Stop> {
        match self {
            Tool::Llc(command) => run_llc(&command, stdin, files, llc),
            Tool::FileCheck => run_filecheck(command, stdin.unwrap_or_default(), files, report),
            Tool::Cat => {
                let mut all = Content::default();
                command.args.iter().try_for_each(|file| all.push(&files.read(file)?))?;
                Ok(Finished::done(all))
            }
            Tool::Count(expected) => match stdin.unwrap_or_default().into_exact()?.matches('\n').count() {
                lines if lines == expected => Ok(Finished::done(Content::default())),
                lines => Ok(Finished::refused(&format!("expected {expected} lines, got {lines}"))),
            },
            Tool::True => Ok(Finished::done(Content::default())),
            Tool::False => Ok(Finished { status: LlcStatus::Refused, ..Finished::done(Content::default()) }),
        }
    }
}

/// The words that may name a file which the command writes, besides its redirections.
pub(super) fn may_write(command: &Command) -> Vec<String> {
    match Tool::of(command) {
        Ok(Tool::Llc(llc)) => {
            let beside = llc.inputs.first().and_then(|input| default_output(&llc, input));
            llc.output.or(beside).into_iter().chain(llc.args).collect()
        }
        Ok(_) => Vec::new(),
        Err(_) => command.args.clone(),
    }
}

/// The file beside `input` that llc writes when it has no `-o`. `None` for stdout.
fn default_output(command: &LlcCommand, input: &str) -> Option<String> {
    let extension = match command.options("filetype").pop().as_deref() {
        _ if input == "-" => return None,
        Some("null") => return None,
        Some("obj") => "o",
        _ => "s",
    };
    let stem = [".mir", ".ll", ".bc"].iter().find_map(|suffix| input.strip_suffix(suffix)).unwrap_or(input);
    Some(format!("{stem}.{extension}"))
}

fn run_llc(
    command: &LlcCommand,
    stdin: Option<Content>,
    files: &mut Files<'_>,
    llc: &mut Llc<'_>,
) -> Result<Finished, Stop> {
    let unsupported = |why: String| Err(Stop::Unsupported(why));
    if let Some(arg) = command.args.iter().find(|arg| arg.contains("%t")) {
        return unsupported(format!("the line gives llc a file in {arg}"));
    }
    let (input, input_name) = match (&command.inputs[..], stdin) {
        ([file], _) if file != "-" => (files.read(file)?, Some(files.expand(file)?)),
        ([] | [_], Some(stdin)) => (stdin, None),
        ([] | [_], None) => return unsupported("the line gives llc no input".to_owned()),
        (inputs, _) if inputs.iter().all(|input| input == "%s" || input == "-") => {
            return Ok(Finished::refused("llc takes one input"));
        }
        (inputs, _) => return unsupported(format!("the line gives llc {}", inputs.join(" and "))),
    };
    let args = command.args.iter().map(|arg| files.expand(arg)).collect::<Result<Vec<_>, _>>()?;
    let result = llc(LlcCall { args: &args, input: &input.into_exact()?, input_name: input_name.as_deref() });
    if let LlcStatus::Unsupported(reason) = result.status {
        return unsupported(reason);
    }

    let destination = match command.output.as_deref() {
        Some("-" | "/dev/stdout") => None,
        Some(file) => {
            files.open(file, false)?;
            Some(files.expand(file)?)
        }
        None => input_name.and_then(|input| default_output(command, &input)),
    };
    // How far llc gets before a failure that it words otherwise is unknown too.
    let mut stdout = Content { text: result.output, is_paraphrase: result.own_words };
    if let Some(path) = destination {
        let output = std::mem::take(&mut stdout);
        if result.status != LlcStatus::Done {
            files.remove(&path);
        } else if path != "/dev/null" {
            files.create(path, output);
        }
    }
    let stderr = Content { text: result.stderr, is_paraphrase: result.own_words };
    Ok(Finished { status: result.status, stdout, stderr })
}

fn run_filecheck(
    command: &Command,
    stdin: Content,
    files: &Files<'_>,
    report: &mut LineReport,
) -> Result<Finished, Stop> {
    let expanded = command.args.iter().map(|arg| files.expand(arg)).collect::<Result<Vec<_>, _>>()?;
    // Files are named as the line has them.
    let (named, Invocation { options, check_file, input_file }) =
        match (Invocation::parse(&command.args), Invocation::parse(&expanded)) {
            (Ok(named), Ok(expanded)) => (named, expanded),
            (Err(why), _) | (_, Err(why)) => return Ok(Finished::refused(&why)),
        };
    let input = match &named.input_file {
        Some(file) => files.read(file)?.into_exact()?,
        None => stdin.into_exact()?,
    };
    let checks = files.read(&named.check_file)?.into_exact()?;
    let checks = File { name: &check_file, text: &checks };
    let checked = File { name: input_file.as_deref().unwrap_or("<stdin>"), text: &input };
    let mut outcome = check(&options, checks, checked);
    if named.check_file != "%s" {
        outcome.failures.iter_mut().for_each(|failure| failure.check = None);
    }
    if report.failures.is_empty() {
        let has_parted = outcome.status == 1 && named.check_file == "%s" && command.expects == Expectation::Success;
        report.partings = if has_parted { crate::check::partings(&options, checks, checked) } else { Vec::new() };
        report.output = input;
        if command.expects == Expectation::Success {
            report.failures = outcome.failures;
        }
    }
    let status = if outcome.status == 0 { LlcStatus::Done } else { LlcStatus::Refused };
    Ok(Finished { status, stdout: Content::default(), stderr: Content::exact(outcome.log) })
}
