//! `mirscope html`: an embed that already holds its result.

use std::process::ExitCode;

use mirscope::Request;

use crate::options::{self, Arguments};
use crate::{files, link, run};

const USAGE: &str = "usage: mirscope html FILE [OPTIONS] [--base URL]\n\
                     It takes --against, --against-output, --ignore-registers and --dump as `mirscope link` does.";

pub fn main(args: &[String]) -> ExitCode {
    let arguments = match Arguments::parse(args, &["base", "against", "against-output", "dump"], &["ignore-registers"])
    {
        Ok(arguments) => arguments,
        Err(problem) => return options::refuse(problem, USAGE),
    };
    let Some(file) = arguments.file.as_deref() else { return options::refuse(Some("give one FILE".into()), USAGE) };
    let state = match link::state_of(&arguments).map(|state| link::with_files(state, file, &arguments)) {
        Ok(Ok(state)) => state,
        Ok(Err(message)) => return files::fail(&message).into(),
        Err(problem) => return options::refuse(problem, USAGE),
    };

    let mut request = Request::new(state.input.as_str());
    request.options = state.options.clone();
    // As in the page, a failed check is then a remark on the output.
    request.extras.verdicts = true;
    request.extras.against.clone_from(&state.against);
    let report = mirscope::run(&request);
    run::tell(&report, &state.input, if file == "-" { "<stdin>" } else { file });
    let base = folder_of(arguments.value("base").unwrap_or(link::DEFAULT_BASE));
    files::print(&report.to_embed(&state, &mirscope::catalog(), &base)).max(run::status(&report)).into()
}

/// The address that `embed.js` is added to, from any spelling of the page's.
fn folder_of(page: &str) -> String {
    let path = page.split(['?', '#']).next().unwrap_or(page).trim_end_matches("index.html");
    if path.is_empty() || path.ends_with('/') { path.to_owned() } else { format!("{path}/") }
}
