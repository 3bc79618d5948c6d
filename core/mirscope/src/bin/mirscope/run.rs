//! `mirscope run`: the page's result for a paste.

use std::fmt::Write;
use std::process::ExitCode;

use mirscope::{Message, Report, Request, Severity};

use crate::options::{self, Arguments};
use crate::{files, summary};

const USAGE: &str =
    "usage: mirscope run FILE [OPTIONS] [--show before|after|assembly|command] [--json] [--llc-binary PROGRAM]";
const PANES: [&str; 4] = ["before", "after", "assembly", "command"];
/// How much of a long line is quoted on each side of an error.
const CONTEXT: usize = 100;

pub fn main(args: &[String]) -> ExitCode {
    let arguments = match Arguments::parse(args, &["show", "llc-binary"], &["json"]) {
        Ok(arguments) => arguments,
        Err(problem) => return options::refuse(problem, USAGE),
    };
    let show = arguments.value("show");
    let Some(file) = arguments.file.as_deref().filter(|_| show.is_none_or(|pane| PANES.contains(&pane))) else {
        return options::refuse(Some("give one FILE, and to --show one of its four words".into()), USAGE);
    };
    let mut request = match options::read_text(file) {
        Ok(input) => Request::new(input),
        Err(message) => return files::fail(&message).into(),
    };
    let json = arguments.value("json").is_some();
    request.file_name = (file != "-").then(|| file.to_owned());
    request.llc_program =
        arguments.value("llc-binary").map(str::to_owned).or_else(|| std::env::var("MIRSCOPE_LLC").ok());
    request.options = arguments.options.clone();
    request.extras.verdicts = json || show.is_none();
    request.extras.baseline = json || show.is_none();

    let report = mirscope::run(&request);
    let name = if file == "-" { "<stdin>" } else { file };
    for message in &report.messages {
        files::report(&render(message, &request.input, name));
    }
    for failure in &report.logged_failures {
        files::report(&format!("{}\n  check:   {}\n", failure.message, failure.check));
        if let Some(line) = &failure.nearest {
            files::report(&format!("  nearest: {}\n", line.text));
        }
    }
    let (text, is_whole) = match show {
        _ if json => (serde_json::to_string(&report).unwrap_or_default() + "\n", report.failure().is_none()),
        Some(pane) => (part(&report, pane).unwrap_or_default(), part(&report, pane).is_some()),
        None => {
            let panes = PANES.map(|pane| (pane, part(&report, pane).unwrap_or_default()));
            let findings = [
                ("remarks", summary::remarks(&report)),
                ("verdicts", summary::verdicts(&report, name)),
                ("counts", summary::counts(&report)),
            ];
            (summary::sections(panes.into_iter().chain(findings)), report.failure().is_none())
        }
    };
    let status = match report.failure().map(|failure| failure.severity) {
        _ if is_whole => 0,
        Some(Severity::Usage) => 2,
        Some(Severity::Unsupported) => 3,
        _ => 1,
    };
    files::print(&text).max(status).into()
}

fn part(report: &Report, name: &str) -> Option<String> {
    let pane = match name {
        "before" => &report.before,
        "after" => &report.after,
        "assembly" => &report.assembly,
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
    for options in message.fixes.iter().filter_map(|fix| Some((fix, fix.options.as_ref()?))) {
        let _ = writeln!(text, "  help: {}: {}", options.0.label, options::spell(options.1));
    }
    text.extend(message.detail.iter().map(|detail| format!("{detail}\n")));
    text
}
