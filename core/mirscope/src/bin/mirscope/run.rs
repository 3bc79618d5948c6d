//! `mirscope run`: the page's result for a paste.

use std::fmt::Write;
use std::process::ExitCode;

use mirscope::{Against, LLVM_VERSION, Message, Options, Report, Request, Severity, Step, make};

use crate::against::Sides;
use crate::options::{self, Arguments};
use crate::{files, remarks, summary};

const USAGE: &str = "\
usage: mirscope run FILE [OPTIONS] [--step PASS[,N]] [--show PART] [--json] [--llc-binary PROGRAM]
       mirscope run FILE [OPTIONS] --against 'OPTIONS' | --against-output FILE  [--ignore-registers]
PART is before, after, assembly, command, remarks or pressure.";
const PANES: [&str; 4] = ["before", "after", "assembly", "command"];
/// What `--show` takes besides those.
const FINDINGS: [&str; 2] = ["remarks", "pressure"];
/// How much of a long line is quoted on each side of an error.
const CONTEXT: usize = 100;

/// What to print.
enum Wanted<'a> {
    Everything,
    Json,
    Part(&'a str),
    /// The changes that these options, written so, make.
    Against(Box<Options>, &'a str),
    /// The differences from the text in this file.
    AgainstOutput(&'a str),
}

impl Wanted<'_> {
    fn of(arguments: &Arguments) -> Result<Wanted<'_>, Option<String>> {
        let refuse = |problem: &str| Err(Some(problem.to_owned()));
        let [json, show, against, output] = ["json", "show", "against", "against-output"].map(|it| arguments.value(it));
        if show.is_some_and(|pane| !PANES.contains(&pane) && !FINDINGS.contains(&pane)) {
            return refuse("--show takes before, after, assembly, command, remarks or pressure");
        }
        match (json.or(show), against, output) {
            (_, None, None) if arguments.value("ignore-registers").is_some() => {
                refuse("--ignore-registers needs --against or --against-output")
            }
            (_, None, None) if json.is_some() => Ok(Wanted::Json),
            (_, None, None) => Ok(show.map_or(Wanted::Everything, Wanted::Part)),
            (None, Some(text), None) => Ok(Wanted::Against(Box::new(arguments.changed_by(text)?), text)),
            (None, None, Some("-")) if arguments.file.as_deref() == Some("-") => {
                refuse("only one of the two files can be standard input")
            }
            (None, None, Some(file)) => Ok(Wanted::AgainstOutput(file)),
            _ => refuse("--against and --against-output exclude each other, --show and --json"),
        }
    }
}

pub fn main(args: &[String]) -> ExitCode {
    let with_value = ["step", "show", "llc-binary", "against", "against-output"];
    let arguments = match Arguments::parse(args, &with_value, &["json", "ignore-registers"]) {
        Ok(arguments) => arguments,
        Err(problem) => return options::refuse(problem, USAGE),
    };
    let wanted = match Wanted::of(&arguments) {
        Ok(wanted) => wanted,
        Err(problem) => return options::refuse(problem, USAGE),
    };
    let Some(file) = arguments.file.as_deref() else { return options::refuse(Some("give one FILE".into()), USAGE) };
    match answer(file, &arguments, wanted) {
        Ok((text, status)) => files::print(&text).max(status).into(),
        Err(message) => files::fail(&message).into(),
    }
}

/// The text for standard output, and the exit code.
fn answer(file: &str, arguments: &Arguments, wanted: Wanted) -> Result<(String, u8), String> {
    let mut request = Request::new(options::read_text(file)?);
    request.file_name = (file != "-").then(|| file.to_owned());
    request.llc_program =
        arguments.value("llc-binary").map(str::to_owned).or_else(|| std::env::var("MIRSCOPE_LLC").ok());
    request.options = arguments.options.clone();
    request.extras.verdicts = matches!(wanted, Wanted::Everything | Wanted::Json);
    request.extras.baseline = request.extras.verdicts;
    if let Wanted::AgainstOutput(path) = wanted {
        request.extras.against = Some(make!(Against { output: Some(options::read_text(path)?) }));
    }

    if let Some(step) = arguments.value("step") {
        let plain = make!(Request { input: request.input.clone(), options: request.options.clone() });
        request.options.step = place_in(&mirscope::run(&plain).timeline, step)?;
    }

    let report = mirscope::run(&request);
    let name = if file == "-" { "<stdin>" } else { file };
    tell(&report, &request.input, name);
    let whole_or_failed = |text: Option<String>| text.map_or((String::new(), status(&report).max(1)), |text| (text, 0));
    let ignores_registers = arguments.value("ignore-registers").is_some();
    Ok(match wanted {
        Wanted::Everything => (everything(&report, name), status(&report)),
        Wanted::Json => (serde_json::to_string(&report).unwrap_or_default() + "\n", status(&report)),
        Wanted::Part(pane) => whole_or_failed(part(&report, pane)),
        Wanted::Against(options, written) => {
            if request.options.step.is_some() {
                return Err("--step and --against exclude each other".to_owned());
            }
            request.options = *options;
            let other = mirscope::run(&request);
            for message in other.messages.iter().filter(|message| !report.messages.contains(message)) {
                files::report(&format!("with {written}: {}", render(message, &request.input, name)));
            }
            let sides = Sides { old: name, new: written, ignores_registers };
            (sides.of_reports(&report, &other), status(&report).max(status(&other)))
        }
        Wanted::AgainstOutput(path) => {
            let sides = Sides { old: &format!("LLVM {LLVM_VERSION}"), new: path, ignores_registers };
            let contrast = report.contrast.clone().unwrap_or_default();
            if let Some(failure) = contrast.failure.as_ref().filter(|&failure| !report.messages.contains(failure)) {
                return Err(format!("{path}: {}", failure.text));
            }
            whole_or_failed(sides.of_output(&contrast))
        }
    })
}

/// `step` is a pass, and as in llc's `-stop-after` may say which of its runs. With no timeline the report has an error.
fn place_in(timeline: &[Step], step: &str) -> Result<Option<u32>, String> {
    let (pass, run) = step.split_once(',').unwrap_or((step, "0"));
    let mut places = timeline.iter().zip(0..).filter(|(known, _)| known.pass == pass).map(|(_, place)| place);
    match run.parse().ok().and_then(|run| places.nth(run)) {
        None if !timeline.is_empty() => Err(format!("the timeline has no step {step}; --json lists its steps")),
        place => Ok(place),
    }
}

/// Writes the messages to standard error.
pub fn tell(report: &Report, input: &str, name: &str) {
    for message in &report.messages {
        files::report(&render(message, input, name));
    }
    for failure in &report.logged_failures {
        files::report(&format!("{}\n  check:   {}\n", failure.message, failure.check));
        if let Some(line) = &failure.nearest {
            files::report(&format!("  nearest: {}\n", line.text));
        }
    }
}

pub fn status(report: &Report) -> u8 {
    match report.failure().map(|failure| failure.severity) {
        None => 0,
        Some(Severity::Usage) => 2,
        Some(Severity::Unsupported) => 3,
        Some(_) => 1,
    }
}

fn everything(report: &Report, name: &str) -> String {
    let panes = PANES.map(|pane| (pane, part(report, pane).unwrap_or_default()));
    let findings = [
        ("remarks", remarks::selected(report)),
        ("verdicts", summary::verdicts(report, name)),
        ("counts", summary::counts(report)),
    ];
    summary::sections(panes.into_iter().chain(findings))
}

fn part(report: &Report, name: &str) -> Option<String> {
    let pane = match name {
        "before" => &report.before,
        "after" => &report.after,
        "assembly" => &report.assembly,
        "remarks" => return report.before.as_ref().map(|_| remarks::all(report)),
        "pressure" => return report.pressure.as_ref().map(summary::pressure),
        _ => return Some(format!("{}\n", report.command()?.script)),
    };
    pane.as_ref().map(|pane| pane.text.clone())
}

pub fn render(message: &Message, input: &str, name: &str) -> String {
    let word = match message.severity {
        Severity::Note => "note",
        Severity::Warning => "warning",
        _ => "error",
    };
    let place = message.range.map(|range| format!("{name}:{}:{}: ", range.line, range.column)).unwrap_or_default();
    let pass = message.pass.as_ref().map(|pass| format!(" ({pass})")).unwrap_or_default();
    let mut text = format!("{word}: {place}{}{pass}\n", message.text);
    if let Some((range, line)) =
        message.range.and_then(|range| Some((range, input.lines().nth(range.line as usize - 1)?)))
    {
        let column = range.column as usize - 1;
        let quoted = line.chars().skip(column.saturating_sub(CONTEXT)).take(2 * CONTEXT);
        let quoted: String = quoted.map(|c| if c.is_control() { ' ' } else { c }).collect();
        let _ = writeln!(text, "{quoted}\n{}^", " ".repeat(column.min(CONTEXT)));
    }
    for help in message.help.iter().chain(&message.url) {
        let _ = writeln!(text, "  help: {help}");
    }
    for (fix, spelled) in message.fixes.iter().filter_map(|fix| Some((fix, options::spell(fix.options.as_ref()?)))) {
        let spelled = if spelled.is_empty() { "give no options" } else { &spelled };
        let _ = writeln!(text, "  help: {}: {spelled}", fix.label);
    }
    text.extend(message.detail.iter().map(|detail| format!("{detail}\n")));
    text
}
