//! `mirscope reduce`: the smallest input that still shows the same thing.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use mirscope::{Goal, ReduceRequest, Reducer, Reduction, Request, Severity, make};

use crate::options::{self, Arguments};
use crate::{files, run};

const USAGE: &str = "usage: mirscope reduce FILE [OPTIONS] [--keep REGEX]";
const CLEAR_LINE: &str = "\r\x1b[K";

pub fn main(args: &[String]) -> ExitCode {
    let arguments = match Arguments::parse(args, &["keep"], &[]) {
        Ok(arguments) => arguments,
        Err(problem) => return options::refuse(problem, USAGE),
    };
    let Some(file) = arguments.file.as_deref() else { return options::refuse(Some("give one FILE".into()), USAGE) };
    let mut request = match options::read_text(file) {
        Ok(input) => Request::new(input),
        Err(message) => return files::fail(&message).into(),
    };
    request.file_name = (file != "-").then(|| file.to_owned());
    request.options = arguments.options.clone();
    let wish = make!(ReduceRequest { request, keep: arguments.value("keep").map(str::to_owned) });

    let mut reducer = match Reducer::new(&wish) {
        Ok(reducer) => reducer,
        Err(refusal) => {
            files::report(&run::render(&refusal, &wish.request.input, if file == "-" { "<stdin>" } else { file }));
            return ExitCode::from(match refusal.severity {
                Severity::Usage => 2,
                Severity::Unsupported => 3,
                _ => 1,
            });
        }
    };
    let is_watched = io::stderr().is_terminal();
    if is_watched {
        files::report(&heading(reducer.state()));
    }
    while !reducer.state().done {
        let state = reducer.step(1);
        if is_watched {
            files::report(&progress(state));
        }
    }
    files::print(&reducer.state().text).into()
}

fn heading(state: &Reduction) -> String {
    let what = match state.goal {
        Goal::Error => "the error",
        Goal::Warning => "the warning",
        Goal::After => "in After",
        _ => "in Assembly",
    };
    let text: String = state.goal_text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("keeping {what}: {text}\n")
}

fn progress(state: &Reduction) -> String {
    let Reduction { lines, lines_at_first, tried, trying, .. } = state;
    let end = if state.done { "\n".to_owned() } else { format!(", dropping {trying}") };
    format!("{CLEAR_LINE}{lines} of {lines_at_first} lines, {tried} tried{end}")
}
