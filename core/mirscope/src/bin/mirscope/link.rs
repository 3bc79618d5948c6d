//! `mirscope link`: makes a share link, or reads one.

use std::process::ExitCode;

use mirscope::link::{self, State, View};
use mirscope::{Against, Options, Request, make};

use crate::files;
use crate::options::{self, Arguments};

const USAGE: &str = "\
usage: mirscope link FILE [OPTIONS] [--base URL]
       mirscope link FILE [OPTIONS] --against 'OPTIONS' | --against-output FILE  [--ignore-registers]
       mirscope link LOG [OPTIONS] --dump N
       mirscope link --decode LINK";
/// Where `cargo xtask serve` serves the page.
pub const DEFAULT_BASE: &str = "http://127.0.0.1:8080/";

pub fn main(args: &[String]) -> ExitCode {
    let arguments =
        match Arguments::parse(args, &["base", "decode", "against", "against-output", "dump"], &["ignore-registers"]) {
            Ok(arguments) => arguments,
            Err(problem) => return options::refuse(problem, USAGE),
        };
    let state = match state_of(&arguments) {
        Ok(state) => state,
        Err(problem) => return options::refuse(problem, USAGE),
    };
    let text = match (arguments.value("decode"), &arguments.file) {
        (Some("-"), None) => options::read_text("-").and_then(|link| decode(&link)),
        (Some(link), None) => decode(link),
        (None, Some(file)) => with_files(state, file, &arguments).map(|state| encode(state, &arguments)),
        _ => return options::refuse(Some("give either a FILE or --decode".into()), USAGE),
    };
    text.map_or_else(|message| files::fail(&message), |text| files::print(&text)).into()
}

/// All that the link holds but for its texts.
pub fn state_of(arguments: &Arguments) -> Result<State, Option<String>> {
    let refuse = |problem: &str| Err(Some(problem.to_owned()));
    let mut state = make!(State { options: arguments.options.clone() });
    let ignores_registers = arguments.value("ignore-registers").is_some();
    match ["against", "against-output", "dump"].map(|name| arguments.value(name)) {
        [None, None, _] if ignores_registers => {
            return refuse("--ignore-registers needs --against or --against-output");
        }
        [None, None, None] => {}
        [Some(text), None, None] => {
            state.against = Some(make!(Against { options: arguments.options.clone(), ignores_registers }));
            state.options = arguments.changed_by(text)?;
            state.view = View::Difference;
        }
        [None, Some("-"), None] if arguments.file.as_deref() == Some("-") => {
            return refuse("only one of the two files can be standard input");
        }
        [None, Some(_), None] => {
            state.against = Some(make!(Against { ignores_registers }));
            state.view = View::Difference;
        }
        [None, None, Some(dump)] => {
            let Ok(dump) = dump.parse() else { return refuse("--dump takes the number of a dump") };
            state.dump = Some(dump);
            state.view = View::Log;
        }
        _ => return refuse("--against, --against-output and --dump exclude each other"),
    }
    Ok(state)
}

/// Gives `state` its texts.
pub fn with_files(mut state: State, file: &str, arguments: &Arguments) -> Result<State, String> {
    state.input = options::read_text(file)?;
    if let (Some(against), Some(path)) = (&mut state.against, arguments.value("against-output")) {
        against.output = Some(options::read_text(path)?);
    }
    Ok(state)
}

fn encode(state: State, arguments: &Arguments) -> String {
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
    match &state.against {
        Some(Against { output: Some(_), .. }) => eprintln!("note: it compares that with another compiler's output"),
        Some(Against { options, input, .. }) => {
            let base =
                make!(State { input: input.clone().unwrap_or_else(|| state.input.clone()), options: options.clone() });
            let text = if input.is_some() { "another" } else { "the same" };
            eprintln!("{}", format!("note: its base is {text} input {}", options::spell(&for_run(&base))).trim_end());
        }
        None => {}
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
