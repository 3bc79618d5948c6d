//! One llc command: read from arguments, changed by the playground, and written as arguments again.

use codegen::layout::folding::MERGE_TAILS;
use support::flags::{Flags, Value};
use support::{Error, Manager, Options, Result, suggest};

use crate::pipeline::{Boundary, Pipeline, Point, SELECTION};
use crate::{flags, pass_list, triple};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Ir,
    Mir,
}

/// `-run-pass` or `-passes`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PassList {
    pub manager: Manager,
    /// In that manager's words. Empty for `-run-pass=none`.
    pub names: Vec<String>,
}

/// One llc command.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Command {
    /// As written.
    pub triple: Option<String>,
    /// `-march=amdgcn`.
    pub names_arch: bool,
    pub cpu: Option<String>,
    /// Each with its sign.
    pub features: Vec<String>,
    pub level: Option<u8>,
    pub passes: Option<PassList>,
    pub start: Option<Point>,
    pub stop: Option<Point>,
    /// All other flags.
    pub flags: Flags,
    /// `-x`.
    pub language: Option<Language>,
    input: Option<String>,
    output: Option<String>,
}

/// Reading arguments.
impl Command {
    pub fn from_args(args: &[impl AsRef<str>]) -> Result<Command> {
        let (command, refused) = Command::from_valid_args(args);
        // An argument that llc refuses decides, whatever one that mirscope lacks would do.
        let first = refused.into_iter().map(|(_, error)| error).min_by_key(crate::exit_status);
        first.map_or(Ok(command), Err)
    }

    /// The command without the arguments that cannot be taken, and each of those with the reason.
    pub fn from_valid_args(args: &[impl AsRef<str>]) -> (Command, Vec<(String, Error)>) {
        let mut command = Command::default();
        let mut refused: Vec<(String, Error)> = Vec::new();
        let mut args = args.iter().map(AsRef::as_ref);
        while let Some(arg) = args.next() {
            if let Err(error) = command.take(arg, &mut args) {
                refused.push((arg.to_owned(), error));
            }
        }
        (command, refused)
    }

    fn take<'a>(&mut self, arg: &'a str, rest: &mut impl Iterator<Item = &'a str>) -> Result<()> {
        let Some(flag) = arg.strip_prefix("--").or(arg.strip_prefix('-')).filter(|flag| !flag.is_empty()) else {
            return match self.input.replace(arg.to_owned()) {
                Some(_) => Err(Error::usage("llc takes one input file")),
                None => Ok(()),
            };
        };
        let (name, attached) = match flag.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None if flag.len() == 2 && flag.starts_with('O') => ("O", Some(&flag[1..])),
            None => (flag, None),
        };
        let mut value =
            || attached.or_else(|| rest.next()).ok_or_else(|| Error::usage(format!("-{name} needs a value")));
        let filled = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        match name {
            "mtriple" => self.triple = filled(value()?),
            "march" => self.names_arch = triple::is_our_arch(value()?)?,
            "mcpu" => self.cpu = filled(value()?),
            "mattr" => self.add_features(value()?),
            "O" => self.level = Some(level(value()?)?),
            "run-pass" => self.add_passes(Manager::Legacy, value()?)?,
            "passes" | "p" => self.add_passes(Manager::New, value()?)?,
            "start-before" | "start-after" | "stop-before" | "stop-after" => self.set_point(name, value()?)?,
            "x" => self.language = language(value()?)?,
            "o" => self.output = filled(value()?),
            _ => {
                let spec = flags::named(name)?;
                let text = if spec.needs_value() { Some(value()?) } else { attached };
                let value = spec.parse(text)?;
                flags::check_supported(spec, &value)?;
                self.flags.set(spec, value);
            }
        }
        Ok(())
    }

    /// Adds the entries of a list such as `+xnack,-cumode`.
    pub fn add_features(&mut self, list: &str) {
        for entry in list.split(',').filter(|entry| !entry.is_empty()) {
            let sign = if entry.starts_with(['+', '-']) { "" } else { "+" };
            self.features.push(format!("{sign}{}", entry.to_ascii_lowercase()));
        }
    }

    fn add_passes(&mut self, manager: Manager, list: &str) -> Result<()> {
        if list.is_empty() {
            return Ok(());
        }
        if self.start.is_some() || self.stop.is_some() {
            return Err(mixed_with_pipeline());
        }
        let passes = self.passes.get_or_insert(PassList { manager, names: Vec::new() });
        if passes.manager != manager {
            return Err(Error::usage("-run-pass and -passes cannot be used together"));
        }
        match manager {
            Manager::Legacy => passes.names.extend(list.split(',').filter(|&name| name != "none").map(str::to_owned)),
            Manager::New => {
                let parsed = pass_list::parse(list)?;
                passes.names = parsed.names;
                if !parsed.merges_tails && self.flags.given(MERGE_TAILS).is_none() {
                    self.flags.set(MERGE_TAILS.spec, Value::Switch(false));
                }
            }
        }
        Ok(())
    }

    fn set_point(&mut self, flag: &str, value: &str) -> Result<()> {
        if self.passes.is_some() {
            return Err(mixed_with_pipeline());
        }
        let (name, instance) = value.split_once(',').unwrap_or((value, "0"));
        let instance = instance.parse().map_err(|_| Error::usage(format!("-{flag} takes NAME or NAME,NUMBER")))?;
        let boundary = if flag.ends_with("before") { Boundary::Before } else { Boundary::After };
        let point = if flag.starts_with("start") { &mut self.start } else { &mut self.stop };
        if point.as_ref().is_some_and(|earlier| earlier.boundary != boundary) {
            return Err(Error::usage(format!("-{flag} conflicts with its counterpart")));
        }
        *point = Some(Point { boundary, name: name.to_owned(), instance });
        Ok(())
    }
}

impl Command {
    /// The arguments that give this command, without its files and `-x`.
    pub fn to_args(&self) -> Vec<String> {
        let mut args = Vec::new();
        args.extend(self.triple.iter().map(|triple| format!("-mtriple={triple}")));
        if self.names_arch {
            args.push("-march=amdgcn".to_owned());
        }
        args.extend(self.cpu.iter().map(|cpu| format!("-mcpu={cpu}")));
        if !self.features.is_empty() {
            args.push(format!("-mattr={}", self.features.join(",")));
        }
        args.extend(self.level.map(|level| format!("-O{level}")));
        args.extend(self.passes.iter().map(|passes| match passes.manager {
            _ if passes.names.is_empty() => "-run-pass=none".to_owned(),
            Manager::Legacy => format!("-run-pass={}", passes.names.join(",")),
            Manager::New => format!("-passes={}", pass_list::spell(&passes.names)),
        }));
        args.extend(self.start.iter().map(|point| format!("-start-{point}")));
        args.extend(self.stop.iter().map(|point| format!("-stop-{point}")));
        args.extend(self.flags.iter().map(ToString::to_string));
        args
    }

    /// The file to read; `None` for standard input.
    pub fn input_path(&self) -> Option<&str> {
        self.input.as_deref().filter(|&path| path != "-")
    }

    /// The file that `-o` names; `None` if it names standard output or is not given.
    pub fn output_path(&self) -> Option<&str> {
        self.output.as_deref().filter(|&path| path != "-")
    }

    /// The file that llc writes; `None` for standard output. Without `-o`, the output of `FILE.mir` is `FILE.s`.
    pub fn destination(&self) -> Option<String> {
        if self.output.is_some() || self.flags.get(flags::FILE_TYPE) == "null" {
            return self.output_path().map(str::to_owned);
        }
        let path = self.input_path()?;
        let stem = [".mir", ".ll", ".bc"].iter().find_map(|suffix| path.strip_suffix(suffix));
        Some(format!("{}.s", stem.unwrap_or(path)))
    }

    pub fn prints_mir(&self) -> bool {
        self.passes.is_some() || self.stop.is_some()
    }

    /// The level in force.
    pub fn optimisation(&self) -> u8 {
        self.level.unwrap_or(2)
    }

    /// The name of the pass that first makes MIR.
    pub fn selector(&self) -> &'static str {
        if self.flags.get(flags::GLOBAL_ISEL) { amdgpu_gisel::translate::PASS.name } else { SELECTION }
    }

    /// All passes of this command's level and flags, wherever it starts and stops.
    pub fn pipeline(&self) -> Pipeline {
        Pipeline::new(self.optimisation(), &self.flags)
    }

    /// What the parser and the passes see of this command.
    pub fn options(&self, is_lenient: bool) -> Options {
        let triple = self.triple.as_deref().unwrap_or_default();
        Options {
            triple: triple::normalize(triple),
            names_arch: self.names_arch,
            cpu: self.cpu.clone().or_else(|| triple::cpu_of(triple)).unwrap_or_default(),
            features: self.features.join(","),
            level: self.optimisation(),
            manager: self.passes.as_ref().map_or(Manager::Legacy, |passes| passes.manager),
            flags: self.flags.clone(),
            attributes: flags::function_attributes(&self.flags),
            is_lenient,
        }
    }
}

fn mixed_with_pipeline() -> Error {
    Error::usage("-run-pass and -passes cannot be used with -start-before, -start-after, -stop-before or -stop-after")
}

fn level(text: &str) -> Result<u8> {
    match text.as_bytes() {
        [digit @ b'0'..=b'3', ..] => Ok(digit - b'0'),
        _ => Err(Error::usage("-O takes 0, 1, 2 or 3")),
    }
}

fn language(text: &str) -> Result<Option<Language>> {
    match text {
        "" => Ok(None),
        "ir" => Ok(Some(Language::Ir)),
        "mir" => Ok(Some(Language::Mir)),
        _ => Err(Error::usage(format!("-x takes ir or mir, not '{}'", suggest::clip(text)))),
    }
}

#[cfg(test)]
mod tests {
    use support::ErrorKind;

    use super::*;

    fn parse(line: &str) -> Result<Command> {
        Command::from_args(&line.split(' ').collect::<Vec<_>>())
    }

    #[test]
    fn the_shown_arguments_give_the_same_command() {
        let command = parse(
            "--mtriple amdgcn -mcpu gfx942 -mattr xnack -mattr=-sramecc -O 1 -stress-regalloc 0x4 \
             -start-after greedy,1 -stop-before=prologepilog -amdgpu-enable-vopd=false -verify-machineinstrs",
        )
        .unwrap();
        assert_eq!(
            command.to_args().join(" "),
            "-mtriple=amdgcn -mcpu=gfx942 -mattr=+xnack,-sramecc -O1 -start-after=greedy,1 -stop-before=prologepilog \
             -stress-regalloc=4 -amdgpu-enable-vopd=0 -verify-machineinstrs"
        );
        assert_eq!(Command::from_args(&command.to_args()), Ok(command));
    }

    #[test]
    fn a_switch_takes_no_value_after_a_space() {
        assert_eq!(parse("-verify-machineinstrs 0").unwrap().input_path(), Some("0"));
    }

    #[test]
    fn refuses_what_llc_refuses() {
        for line in [
            "-run-pass=machine-cse -passes=machine-cse",
            "-passes=machine-cse -stop-after=greedy",
            "-start-before=greedy -start-after=greedy",
            "-no-such-flag -csuses-threshold=abc",
            "-misched-prera-direction=sideways",
            "-stress-regalloc",
            "-O4",
        ] {
            assert_eq!(parse(line).unwrap_err().kind, ErrorKind::Usage, "{line}");
        }
    }

    #[test]
    fn the_output_is_named_after_the_input() {
        let destination = |line| parse(line).unwrap().destination();
        assert_eq!(destination("dir/a.mir").as_deref(), Some("dir/a.s"));
        assert_eq!(destination("a.txt").as_deref(), Some("a.txt.s"));
        assert_eq!(destination("a.mir -o b").as_deref(), Some("b"));
        assert_eq!(["a.mir -o -", "-", "a.mir -filetype=null"].map(destination), [None, None, None]);
    }
}
