//! The page's controls as command-line options, for `run` and `link`.

use std::process::ExitCode;

use mirscope::{Options, Selector};

use crate::files;

const HELP: &str = "\
OPTIONS, which default to the input's RUN line:
  --cpu C  --triple T  --mattr F    the target; `--cpu=` for no -mcpu
  --passes A,B                      the passes to run, in order; `none` for none
  --start NAME                      the first pass on the way to assembly
  --pipeline  --disable A,B         run the pipeline, without these passes
  -O0 to -O3  --flags 'LLC-FLAGS'   the level and further flags for llc
  --global-isel  --global-isel=0    the selector for LLVM IR: GlobalISel, or the DAG
  --function NAME                   the function that decides the start
FILE may be `-` for standard input.";

#[derive(Default)]
pub struct Arguments {
    pub file: Option<String>,
    pub options: Options,
    /// The subcommand's own flags.
    own: Vec<(String, String)>,
}

impl Arguments {
    /// Flags take one dash or two, and `=` or a space. The error is `None` if help was asked for.
    pub fn parse(args: &[String], with_value: &[&str], switches: &[&str]) -> Result<Arguments, Option<String>> {
        Arguments::default().read(args, with_value, switches)
    }

    /// These options with those in `text` on top, as `--against` gives them.
    pub fn changed_by(&self, text: &str) -> Result<Options, Option<String>> {
        let in_against = |problem: &str| Some(format!("in --against: {problem}"));
        let words = shlex::split(text).ok_or_else(|| in_against("it ends inside a quote or after a backslash"))?;
        let gives = |name| words.iter().any(|word| word.trim_start_matches('-').split('=').next() == Some(name));
        let mut options = self.options.clone();
        if gives("pipeline") {
            options.passes = None;
        }
        if gives("passes") {
            options.pipeline = false;
            options.disable.clear();
        }
        let changed = Arguments { options, ..Arguments::default() }.read(&words, &[], &[]);
        let changed = changed.map_err(|problem| in_against(&problem?))?;
        match changed.file {
            Some(word) => Err(in_against(&format!("{word} is no option; --against-output takes a file"))),
            None => Ok(changed.options),
        }
    }

    fn read(self, args: &[String], with_value: &[&str], switches: &[&str]) -> Result<Arguments, Option<String>> {
        let mut parsed = self;
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let Some(flag) = arg.strip_prefix("--").or(arg.strip_prefix('-')).filter(|flag| !flag.is_empty()) else {
                if parsed.file.replace(arg.clone()).is_some() {
                    return Err(Some("there is more than one FILE".into()));
                }
                continue;
            };
            let (name, attached) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
            let mut value = || {
                attached
                    .map(str::to_owned)
                    .or_else(|| args.next().cloned())
                    .ok_or(Some(format!("--{name} needs a value")))
            };
            let list = |text: String| {
                text.split(',').filter(|name| !matches!(*name, "" | "none")).map(str::to_owned).collect()
            };
            let options = &mut parsed.options;
            match name {
                "h" | "help" => return Err(None),
                "cpu" | "mcpu" => options.cpu = Some(value()?),
                "triple" | "mtriple" => options.triple = Some(value()?),
                "mattr" => options.mattr = Some(value()?),
                "passes" => options.passes = Some(list(value()?)),
                "start" => options.start = Some(value()?),
                "function" => options.function = Some(value()?),
                "flags" => {
                    let earlier = options.flags.take().map(|flags| flags + " ").unwrap_or_default();
                    options.flags = Some(earlier + &value()?);
                }
                "O0" | "O1" | "O2" | "O3" if attached.is_none() => options.level = name[1..].parse().ok(),
                _ if name.starts_with('O') => {
                    return Err(Some(format!("{arg} is no level: give -O0, -O1, -O2 or -O3")));
                }
                "global-isel" => {
                    options.selector = Some(match attached {
                        None | Some("1" | "true") => Selector::GlobalIsel,
                        Some("0" | "false") => Selector::Dag,
                        Some(_) => return Err(Some(format!("{arg} takes 0 or 1"))),
                    });
                }
                "disable" => options.disable = list(value()?),
                "pipeline" if attached.is_none() => options.pipeline = true,
                _ if with_value.contains(&name) => parsed.own.push((name.to_owned(), value()?)),
                _ if switches.contains(&name) && attached.is_none() => {
                    parsed.own.push((name.to_owned(), String::new()))
                }
                _ if llc::flags::all().iter().any(|spec| spec.name == name) => {
                    return Err(Some(format!("{arg} is a flag of llc: give it as --flags {}", quote(arg))));
                }
                _ => return Err(Some(format!("unknown option {arg}"))),
            }
        }
        parsed.options.auto_mode = !parsed.options.pipeline && parsed.options.passes.is_none();
        match &parsed.options {
            Options { pipeline: false, disable, .. } if !disable.is_empty() => {
                Err(Some("--disable needs --pipeline".into()))
            }
            Options { pipeline: true, passes: Some(_), .. } => {
                Err(Some("--passes and --pipeline exclude each other".into()))
            }
            _ => Ok(parsed),
        }
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.own.iter().rfind(|flag| flag.0 == name).map(|flag| flag.1.as_str())
    }
}

/// The inverse of parsing, for messages.
pub fn spell(options: &Options) -> String {
    let list = |names: &Vec<String>| if names.is_empty() { "none".to_owned() } else { names.join(",") };
    let values = [
        ("cpu", options.cpu.clone()),
        ("triple", options.triple.clone()),
        ("mattr", options.mattr.clone()),
        ("passes", options.passes.as_ref().filter(|_| !options.pipeline).map(list)),
        ("start", options.start.clone()),
        ("function", options.function.clone()),
        ("flags", options.flags.as_deref().map(quote)),
        ("disable", Some(&options.disable).filter(|names| options.pipeline && !names.is_empty()).map(list)),
    ];
    let flags = values.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?)));
    let flags = flags.chain(options.level.map(|level| format!("-O{level}")));
    let selector = |it| if it == Selector::Dag { "--global-isel=0" } else { "--global-isel" }.to_owned();
    let flags = flags.chain(options.selector.map(selector));
    flags.chain(options.pipeline.then(|| "--pipeline".to_owned())).collect::<Vec<_>>().join(" ")
}

fn quote(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into)
}

/// Prints the usage: as an error if there is a `problem`, and as help if not.
pub fn refuse(problem: Option<String>, usage: &str) -> ExitCode {
    let Some(problem) = problem else { return files::print(&format!("{usage}\n\n{HELP}\n")).into() };
    files::report(&format!("error: {problem}\n{usage}\n\n{HELP}\n"));
    ExitCode::from(2)
}

pub fn read_text(file: &str) -> Result<String, String> {
    let path = Some(file).filter(|&file| file != "-");
    mirscope::decode_text(files::read_bytes(path)?).map_err(|reason| format!("{}: {reason}", path.unwrap_or("<stdin>")))
}
