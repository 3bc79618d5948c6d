//! `mirscope link`: makes a share link, or reads one.

use std::process::ExitCode;

use mirscope::link::{self, State};
use mirscope::{Options, Request};

use crate::files;
use crate::options::{self, Arguments};

const USAGE: &str = "usage: mirscope link FILE [OPTIONS] [--base URL]\n       mirscope link --decode LINK";
/// Where `cargo xtask serve` serves the page.
pub const DEFAULT_BASE: &str = "http://127.0.0.1:8080/";

pub fn main(args: &[String]) -> ExitCode {
    let arguments = match Arguments::parse(args, &["base", "decode"], &[]) {
        Ok(arguments) => arguments,
        Err(problem) => return options::refuse(problem, USAGE),
    };
    let unheld = link::cannot_hold(&arguments.options);
    if !unheld.is_empty() {
        let names = unheld.join(" and ");
        files::report(&format!(
            "error: not supported yet: {names} in a link\n  help: a RUN line in FILE can hold llc's flags\n"
        ));
        return ExitCode::from(3);
    }
    let text = match (arguments.value("decode"), &arguments.file) {
        (Some("-"), None) => options::read_text("-").and_then(|link| decode(&link)),
        (Some(link), None) => decode(link),
        (None, Some(file)) => options::read_text(file).map(|input| encode(input, &arguments)),
        _ => return options::refuse(Some("give either a FILE or --decode".into()), USAGE),
    };
    text.map_or_else(|message| files::fail(&message), |text| files::print(&text)).into()
}

fn encode(input: String, arguments: &Arguments) -> String {
    let mut state = State::default();
    state.input = input;
    state.options = arguments.options.clone();
    let base = arguments.value("base").unwrap_or(DEFAULT_BASE);
    let link = format!("{}#{}", base.split('#').next().unwrap_or(base), link::encode(&state));
    if let Some(warning) = link::length_warning(&link) {
        eprintln!("warning: {warning}");
    }
    link + "\n"
}

fn decode(link: &str) -> Result<String, String> {
    let state = link::decode(link).map_err(|error| error.to_string())?;
    let options = options::spell(&for_run(&state));
    if !options.is_empty() {
        eprintln!("note: the link also has {options}");
    }
    Ok(state.input)
}

/// The link's options, and whatever else makes `run` choose as the link does. `run` has no option for the RUN line or for
/// older defaults, and picks the mode itself unless it is given passes.
fn for_run(state: &State) -> Options {
    let setup = |options: &Options| {
        let mut request = Request::new(state.input.as_str());
        request.options = options.clone();
        mirscope::setup(&request)
    };
    let shown = setup(&state.options);
    let mut options = state.options.clone();
    options.first_defaults = false;
    options.run_line = None;
    options.auto_mode = !options.pipeline && options.passes.is_none();

    let chosen = setup(&options);
    if chosen.cpu != shown.cpu || chosen.is_llcs_default != shown.is_llcs_default {
        options.cpu = Some(if shown.is_llcs_default { String::new() } else { shown.cpu });
    }
    let chosen = setup(&options);
    if chosen.triple != shown.triple {
        options.triple = Some(shown.triple);
    }
    if chosen.mattr != shown.mattr {
        options.mattr = Some(shown.mattr);
    }
    if chosen.passes != shown.passes || chosen.pipeline != shown.pipeline {
        options.passes = Some(shown.passes);
    }
    options
}
