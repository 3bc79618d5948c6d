//! The level and the llc flags that the user adds to every command.

use api::{FlagInfo, Message, Options, Severity, make};
use llc::{Command, flags};
use mir::flags::{Flags, Kind, Spec};
use mir::{Error, Result, suggest};

const MAX_LEVEL: u8 = 3;

/// Flags that would undo what another option or the playground itself decides, and what to use.
const TAKEN: [(&[&str], &str); 7] = [
    (&["mcpu"], "use --cpu, or CPU in the page"),
    (&["mtriple", "march"], "use --triple, or Triple in the page"),
    (&["mattr"], "use --mattr, or Features in the page"),
    (&["run-pass", "passes", "p"], "use --passes, or tick them in the page"),
    (&["start-before", "start-after"], "use --start, or Start in the page"),
    (&["stop-before", "stop-after"], "use --passes, a step of the page's timeline, or `mirscope llc`"),
    (&["o", "x", "filetype"], "use --show, or `mirscope llc`"),
];

/// If there is an `error`, it changes no command.
#[derive(Default)]
pub(super) struct Tuning {
    level: Option<u8>,
    flags: Flags,
    pub error: Option<Error>,
}

impl Tuning {
    pub fn of(options: &Options) -> Tuning {
        Tuning::read(options).unwrap_or_else(|error| Tuning { error: Some(error), ..Tuning::default() })
    }

    fn read(options: &Options) -> Result<Tuning> {
        if let Some(level) = options.level.filter(|&level| level > MAX_LEVEL) {
            return Err(Error::usage(format!("-O{level} is no level: give 0, 1, 2 or 3")));
        }
        let text = options.flags.as_deref().unwrap_or_default();
        let words =
            shlex::split(text).ok_or_else(|| Error::usage("the flags end inside a quote or after a backslash"))?;
        for word in &words {
            check_place(word).map_err(|error| point_at(error, word, text))?;
        }
        let (command, refused) = Command::from_valid_args(&words);
        if let Some((word, error)) = refused.into_iter().next() {
            return Err(point_at(error, &word, text));
        }
        if let Some(word) = command.input_path() {
            let error = Error::usage(format!("{} is no flag", suggest::clip(word)));
            return Err(point_at(
                error.with_help("a flag starts with `-`, and a switch takes its value after `=`"),
                word,
                text,
            ));
        }
        if let (Some(own), Some(in_flags)) = (options.level, command.level)
            && own != in_flags
        {
            return Err(point_at(Error::usage(format!("the level is both -O{own} and -O{in_flags}")), "-O", text));
        }
        Ok(Tuning { level: options.level.or(command.level), flags: command.flags, error: None })
    }

    pub fn apply(&self, command: &mut Command) {
        command.level = self.level.or(command.level);
        for setting in self.flags.iter() {
            command.flags.set(setting.spec, setting.value.clone());
        }
    }

    pub fn notes(&self) -> impl Iterator<Item = Message> {
        let idle = self.flags.iter().map(|setting| setting.spec.name).filter(|name| flags::acts_before_mir(name));
        idle.map(|name| {
            Message::new(Severity::Warning, format!("-{name} changes nothing here: it acts before there is MIR."))
        })
    }
}

/// The flags that are worth offering.
pub(super) fn offered_flags() -> Vec<FlagInfo> {
    let is_offered =
        |spec: &Spec| !flags::acts_before_mir(spec.name) && check_place(&format!("-{}", spec.name)).is_ok();
    let describe = |spec: Spec| {
        let values = match spec.kind {
            Kind::Switch => &["0", "1"],
            Kind::Choice(words) => words,
            _ => &[],
        };
        make!(FlagInfo {
            name: spec.name.to_owned(),
            sentence: spec.sentence.to_owned(),
            values: values.iter().filter(|word| !word.is_empty()).map(|&word| word.to_owned()).collect(),
            needs_value: spec.needs_value(),
        })
    };
    flags::all().into_iter().filter(is_offered).map(describe).collect()
}

/// Refuses a flag of llc that has no place among these.
fn check_place(word: &str) -> Result<()> {
    let Some(flag) = word.strip_prefix("--").or(word.strip_prefix('-')) else { return Ok(()) };
    let name = flag.split_once('=').map_or(flag, |(name, _)| name);
    let refusal = |help| Err(Error::usage(format!("-{name} cannot be among the flags")).with_help(help));
    if let Some((_, help)) = TAKEN.iter().find(|(names, _)| names.contains(&name)) {
        return refusal(*help);
    }
    if name.is_empty() || llc::dumps::FLAGS.iter().any(|spec| spec.name == name) {
        return refusal("use `mirscope llc`");
    }
    Ok(())
}

/// Quotes the flags, with a caret under `word`.
fn point_at(error: Error, word: &str, text: &str) -> Error {
    let line: String = text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
    let starts = || line.match_indices(word).map(|(at, _)| at).filter(|&at| at == 0 || line[..at].ends_with(' '));
    let is_whole = |&at: &usize| line[at + word.len()..].chars().next().is_none_or(|next| next == ' ');
    let mut detail = format!("  flags: {line}");
    if let Some(at) = starts().find(is_whole).or(starts().next()) {
        detail += &format!("\n         {}^", " ".repeat(line[..at].chars().count()));
    }
    error.with_detail(detail)
}
