//! Reads llc's arguments.

use amdgpu::pipeline::{self, Boundary, Point};
use mir::{Error, Options, Result, suggest};

use super::triple;

/// Wrappers in `-passes` that change nothing for a list of machine passes.
const WRAPPERS: [&str; 3] = ["module(", "function(", "machine-function("];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum PrintChanged {
    #[default]
    No,
    Quiet,
    /// Also names the passes that changed nothing.
    Verbose,
}

/// One llc command.
#[derive(Clone, Debug, Default)]
pub struct Command {
    pub(crate) options: Options,
    /// `-run-pass` or `-passes`. Empty for `none`.
    pub(crate) passes: Option<Vec<String>>,
    pub(crate) start: Option<Point>,
    pub(crate) stop: Option<Point>,
    pub(crate) disabled: Vec<String>,
    pub(crate) verify: bool,
    pub(crate) simplify: bool,
    pub(crate) print_changed: PrintChanged,
    /// `-filetype=null`.
    pub(crate) discard_output: bool,
    input: Option<String>,
    output: Option<String>,
}

impl Command {
    /// The file to read; `None` for standard input.
    pub fn input_path(&self) -> Option<&str> {
        self.input.as_deref().filter(|&path| path != "-")
    }

    /// The file that `-o` names; `None` for standard output.
    pub fn output_path(&self) -> Option<&str> {
        self.output.as_deref().filter(|&path| path != "-")
    }

    pub(crate) fn from_args(args: &[impl AsRef<str>]) -> Result<Command> {
        let mut command = Command::default();
        let mut args = args.iter().map(AsRef::as_ref);
        while let Some(arg) = args.next() {
            let Some(flag) = arg.strip_prefix("--").or(arg.strip_prefix('-')).filter(|flag| !flag.is_empty()) else {
                if command.input.replace(arg.to_owned()).is_some() {
                    return Err(Error::usage("llc takes one input file"));
                }
                continue;
            };
            let (name, attached) = match flag.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None if flag.len() == 2 && flag.starts_with('O') => ("O", Some(&flag[1..])),
                None => (flag, None),
            };
            command.apply(name, attached, &mut args)?;
        }
        if command.passes.is_some() && (command.start.is_some() || command.stop.is_some()) {
            return Err(Error::usage(
                "-run-pass cannot be used with -start-before, -start-after, -stop-before or -stop-after",
            ));
        }
        if !command.options.triple.is_empty() {
            if let Some(cpu) = triple::cpu_of(&command.options.triple).filter(|_| command.options.cpu.is_empty()) {
                command.options.cpu = cpu.to_owned();
            }
            command.options.triple = triple::normalize(&command.options.triple)?;
        }
        Ok(command)
    }

    fn apply<'a>(
        &mut self,
        name: &str,
        attached: Option<&'a str>,
        rest: &mut impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        let mut value =
            || attached.or_else(|| rest.next()).ok_or_else(|| Error::usage(format!("-{name} needs a value")));
        let is_on = !matches!(attached, Some("0" | "false" | "False" | "FALSE"));
        let other = |value: &str| Error::unsupported(format_args!("-{name}={}", suggest::clip(value)));
        let list =
            |value: &str| value.split(',').filter(|item| !item.is_empty()).map(str::to_owned).collect::<Vec<_>>();
        match name {
            "mtriple" => self.options.triple = value()?.to_owned(),
            "march" if self.options.triple.is_empty() => self.options.triple = format!("{}-pc-linux-gnu", value()?),
            "march" => _ = triple::normalize(value()?)?,
            "mcpu" => self.options.cpu = value()?.to_owned(),
            "mattr" => self.options.features = list(&format!("{},{}", self.options.features, value()?)).join(","),
            "O" => {
                self.options.level = value()?
                    .parse()
                    .ok()
                    .filter(|&level| level <= 3)
                    .ok_or_else(|| Error::usage("-O takes 0, 1, 2 or 3"))?
            }
            "run-pass" => {
                self.passes.get_or_insert_default().extend(list(value()?).into_iter().filter(|pass| pass != "none"))
            }
            "passes" => self.passes = Some(list(value()?).iter().map(|pass| new_style_pass(pass)).collect()),
            "start-before" | "start-after" => set_point(&mut self.start, name, value()?)?,
            "stop-before" | "stop-after" => set_point(&mut self.stop, name, value()?)?,
            "opt-disable" => self.disabled.extend(list(value()?)),
            "verify-machineinstrs" | "verify-each" => self.verify = is_on,
            // Dominators are computed afresh by each pass that wants them, so there is nothing to verify.
            "verify-machine-dom-info" => {}
            "simplify-mir" => self.simplify = is_on,
            "print-changed" => {
                self.print_changed = match attached {
                    None => PrintChanged::Verbose,
                    Some("quiet") => PrintChanged::Quiet,
                    Some(form) => return Err(other(form)),
                }
            }
            "filetype" => match value()? {
                kind @ ("asm" | "null") => self.discard_output = kind == "null",
                kind => return Err(other(kind)),
            },
            "x" => match value()? {
                "mir" => {}
                language => return Err(other(language)),
            },
            "o" => self.output = Some(value()?.to_owned()),
            _ if pipeline::knows_flag(name) => {
                self.options.flags.insert(name.to_owned(), attached.unwrap_or("").to_owned());
            }
            _ => {
                return Err(Error::unsupported(format_args!("the llc option -{}", suggest::clip(name)))
                    .with_code("unknown-option"));
            }
        }
        Ok(())
    }
}

/// One entry of `-passes`, without what only the new pass manager needs said.
fn new_style_pass(mut entry: &str) -> String {
    while let Some(inner) = WRAPPERS.iter().find_map(|wrapper| entry.strip_prefix(wrapper)) {
        entry = inner;
    }
    let entry = entry.trim_end_matches(')');
    entry.strip_prefix("require<").and_then(|name| name.strip_suffix('>')).unwrap_or(entry).to_owned()
}

fn set_point(point: &mut Option<Point>, flag: &str, value: &str) -> Result<()> {
    let (name, instance) = value.split_once(',').unwrap_or((value, "0"));
    let instance = instance.parse().map_err(|_| Error::usage(format!("-{flag} takes NAME or NAME,NUMBER")))?;
    let boundary = if flag.ends_with("before") { Boundary::Before } else { Boundary::After };
    match point.replace(Point { boundary, name: name.to_owned(), instance }) {
        Some(earlier) if earlier.boundary != boundary => {
            Err(Error::usage(format!("-{flag} conflicts with its counterpart")))
        }
        _ => Ok(()),
    }
}
