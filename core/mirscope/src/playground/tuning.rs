//! The level and the llc flags that the user adds to every command.

use api::{Message, Options, Severity};
use llc::{Command, flags};
use mir::flags::Flags;
use mir::{Error, Result, suggest};

const MAX_LEVEL: u8 = 3;

/// Flags that would undo what another option or the playground itself decides, and what to use.
const TAKEN: [(&[&str], &str); 7] = [
    (&["mcpu"], "use --cpu"),
    (&["mtriple", "march"], "use --triple"),
    (&["mattr"], "use --mattr"),
    (&["run-pass", "passes", "p"], "use --passes"),
    (&["start-before", "start-after"], "use --start"),
    (&["stop-before", "stop-after"], "use --passes, or `mirscope llc`"),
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
    pub fn of(options: &Options, is_pipeline: bool) -> Tuning {
        Tuning::read(options, is_pipeline).unwrap_or_else(|error| Tuning { error: Some(error), ..Tuning::default() })
    }

    fn read(options: &Options, is_pipeline: bool) -> Result<Tuning> {
        if let Some(level) = options.level.filter(|&level| level > MAX_LEVEL) {
            return Err(Error::usage(format!("-O{level} is no level: give 0, 1, 2 or 3")));
        }
        let text = options.flags.as_deref().unwrap_or_default();
        let words =
            shlex::split(text).ok_or_else(|| Error::usage("the flags end inside a quote or after a backslash"))?;
        for word in &words {
            check_place(word, is_pipeline).map_err(|error| point_at(error, word, text))?;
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

/// Refuses a flag of llc that has no place among these.
fn check_place(word: &str, is_pipeline: bool) -> Result<()> {
    let Some(flag) = word.strip_prefix("--").or(word.strip_prefix('-')) else { return Ok(()) };
    let name = flag.split_once('=').map_or(flag, |(name, _)| name);
    let refusal = |help| Err(Error::usage(format!("-{name} cannot be among the flags")).with_help(help));
    if let Some((_, help)) = TAKEN.iter().find(|(names, _)| names.contains(&name)) {
        return refusal(*help);
    }
    if name.is_empty() || llc::dumps::FLAGS.iter().any(|spec| spec.name == name) {
        return refusal("use `mirscope llc`");
    }
    if is_pipeline && name == flags::SIMPLIFY.name() {
        return Err(Error::unsupported("-simplify-mir in Pipeline mode").with_help("use `mirscope llc -stop-after`"));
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
