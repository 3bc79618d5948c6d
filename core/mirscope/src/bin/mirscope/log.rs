//! `mirscope log`: a log of `-print-changed`, `-print-after` or `-print-before` as a timeline.

use std::fmt::Write;
use std::process::ExitCode;

use mirscope::{LogTimeline, ReplayOutcome, Request, difference};

use crate::options::{self, Arguments};
use crate::{files, summary};

const USAGE: &str = "usage: mirscope log FILE [OPTIONS] [--dump N [--as-input]]";

pub fn main(args: &[String]) -> ExitCode {
    let arguments = match Arguments::parse(args, &["dump"], &["as-input"]) {
        Ok(arguments) => arguments,
        Err(problem) => return options::refuse(problem, USAGE),
    };
    let refuse = |problem: &str| options::refuse(Some(problem.to_owned()), USAGE);
    let Some(file) = arguments.file.as_deref() else { return refuse("give one FILE") };
    let Ok(dump) = arguments.value("dump").map(str::parse::<u32>).transpose() else {
        return refuse("--dump takes the number of a dump");
    };
    let as_input = arguments.value("as-input").is_some();
    if as_input && dump.is_none() {
        return refuse("--as-input needs --dump");
    }
    let text = options::read_text(file).and_then(|input| {
        let mut request = Request::new(input);
        request.options = arguments.options.clone();
        match dump {
            Some(dump) => one_dump(&request, dump, as_input),
            None => list(&mirscope::log_timeline(&request, &|_| {})),
        }
    });
    text.map_or_else(|message| files::fail(&message), |text| files::print(&text)).into()
}

fn list(timeline: &LogTimeline) -> Result<String, String> {
    if timeline.dumps.is_empty() {
        return Err(
            "the input has no dump of machine code; llc writes them for -print-changed or -print-after-all".into()
        );
    }
    let mut dumps = String::new();
    for (dump, at) in timeline.dumps.iter().zip(0..) {
        let idle = if dump.changed { "" } else { " (no change)" };
        let mark = match timeline.replays.iter().find(|replay| replay.dump == Some(at)).map(|replay| replay.outcome) {
            Some(ReplayOutcome::Parts) => "  <- parts from mirscope",
            Some(_) => "  <- may part from mirscope",
            None => "",
        };
        let _ = writeln!(dumps, "{at:>4}  line {:<7} {} {}{idle}{mark}", dump.line, dump.function, dump.moment);
    }
    let mut replays = String::new();
    for replay in &timeline.replays {
        let _ = writeln!(replays, "{}", replay.sentence);
        replays.extend(replay.caveat.iter().map(|caveat| format!("  {caveat}\n")));
        if let Some(diff) = &replay.diff {
            let _ = write!(replays, "--- mirscope\n+++ the log\n{}", mirscope::hunks(diff));
        }
    }
    Ok(summary::sections([("dumps", dumps), ("against mirscope", replays)]))
}

fn one_dump(request: &Request, dump: u32, as_input: bool) -> Result<String, String> {
    let opened = mirscope::open_dump(request, dump).ok_or(format!("the log has no dump {dump}"))?;
    if as_input {
        let fix = opened.as_input.unwrap_or_default();
        files::report(&format!("note: go on with {}\n", options::spell(&fix.options.unwrap_or_default())));
        return Ok(fix.text.unwrap_or_default());
    }
    let Some(previous) = opened.previous else { return Ok(opened.diff.new.text) };
    let hunks = difference(&opened.diff.old.text, &opened.diff.new.text, false);
    Ok(if hunks.is_empty() {
        "No difference.\n".to_owned()
    } else {
        format!("--- dump {previous}\n+++ dump {dump}\n{hunks}")
    })
}
