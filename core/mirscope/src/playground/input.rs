//! The text that an llc command reads, with the way back to the paste and the way to make it in a shell.

use api::{Command, File, make};
use mir::{Arrange, Span};

use crate::shell;

/// Makes llc's wave32 output readable to llc.
const WAVE32_FILTER: &str = r"sed -E '/INLINEASM/!s/(implicit(-def)? ([a-z]+ )*\$vcc)_lo/\1/g'";

/// A replacement for a stretch of text.
pub(super) type Edit = (Span, String);

#[derive(Clone)]
pub(super) struct Input {
    pub text: String,
    /// The file that the shell starts from.
    file: File,
    /// Whether the user has that file already.
    is_users: bool,
    /// The commands between that file and `text`.
    filters: Vec<String>,
    /// Each round of edits, as the span that was replaced and the length of what replaced it.
    rounds: Vec<Vec<(Span, u32)>>,
}

impl Input {
    pub fn new(text: &str, name: &str, is_users: bool) -> Input {
        let file = make!(File { name: name.to_owned(), text: if is_users { String::new() } else { text.to_owned() } });
        // llc takes a last `...` without a newline for a key.
        let filters = if text.ends_with("\n...") { vec!["awk 1".to_owned()] } else { Vec::new() };
        Input { text: text.to_owned(), file, is_users, filters, rounds: Vec::new() }
    }

    /// The output of llc with `args` on this input.
    pub fn piped(&self, args: &[String], output: &str) -> Input {
        let mut filters = self.filters.clone();
        filters.push(llc(args, filters.is_empty() && self.file.name.ends_with(".mir")));
        Input { text: output.to_owned(), file: self.file.clone(), is_users: self.is_users, filters, rounds: Vec::new() }
    }

    /// What llc calls this input.
    pub fn name(&self) -> &str {
        if self.filters.is_empty() { &self.file.name } else { "<stdin>" }
    }

    /// mirscope reads `implicit $vcc_lo` as it is, but llc needs it rewritten. Gives whether it does here.
    pub fn allow_for_wave32(&mut self) -> bool {
        let needed = self.text.lines().any(|line| implicit_halves(line).next().is_some());
        self.filters.extend(needed.then(|| WAVE32_FILTER.to_owned()));
        needed
    }

    /// The text with the rewrites that only llc needs.
    pub fn for_llc(&self) -> String {
        let is_wave32 = self.filters.iter().any(|filter| filter == WAVE32_FILTER);
        let mut text = String::new();
        for line in self.text.lines() {
            let mut done = 0;
            for at in implicit_halves(line).filter(|_| is_wave32) {
                text.push_str(&line[done..at + "$vcc".len()]);
                done = at + "$vcc_lo".len();
            }
            text.extend([&line[done..], "\n"]);
        }
        text
    }

    /// Makes `edits`, which do not overlap. `filter` is a command that does the same. Without one, the result becomes
    /// a file of its own.
    pub fn edit(&mut self, mut edits: Vec<Edit>, filter: Option<String>) {
        edits.arrange_by_key(|edit| edit.0);
        let (mut text, mut done) = (String::with_capacity(self.text.len()), 0);
        for (span, replacement) in &edits {
            text.extend([&self.text[done..span.start as usize], replacement]);
            done = span.end as usize;
        }
        self.text = text + &self.text[done..];
        self.rounds.push(edits.iter().map(|(span, replacement)| (*span, replacement.len() as u32)).collect());
        if let Some(filter) = filter {
            return self.filters.push(filter);
        }
        let newline = if self.text.ends_with('\n') { "" } else { "\n" };
        self.file = make!(File { name: "repaired.mir".to_owned(), text: format!("{}{newline}", self.text) });
        self.is_users = false;
        self.filters.retain(|filter| filter == WAVE32_FILTER);
        self.filters.dedup();
    }

    /// Where `span` stood before any edit.
    pub fn original(&self, span: Span) -> Span {
        let undo = |offset: u32, round: &Vec<(Span, u32)>| {
            let mut offset = offset;
            for &(old, length) in round {
                if offset < old.start + length {
                    return offset.min(old.start);
                }
                offset = offset - length + (old.end - old.start);
            }
            offset
        };
        let back = |offset| self.rounds.iter().rev().fold(offset, undo);
        Span { start: back(span.start), end: back(span.end) }
    }

    /// The shell command that runs llc with `args` on this input.
    pub fn command(&self, args: &[String]) -> Command {
        let steps = self.piped(args, "").filters;
        let join = |source: &str| {
            let rest = steps[1..].iter().flat_map(|step| [" | ", step]);
            [&steps[0], " ", source].into_iter().chain(rest).collect::<String>()
        };
        let line = join(&shell::path(&self.file.name));
        if self.is_users {
            return make!(Command { script: line.clone(), line });
        }
        let (redirection, lines) = shell::here_document(&self.file.text);
        let language = if steps[0].starts_with("llc ") && !steps[0].contains(" -x mir ") { "-x mir " } else { "" };
        make!(Command {
            script: join(&format!("{language}{redirection}")) + &lines,
            line,
            file: Some(self.file.clone())
        })
    }
}

/// Where a line of code has an implicit `$vcc_lo`.
fn implicit_halves(line: &str) -> impl Iterator<Item = usize> {
    let is_code = !line.trim_start().starts_with([';', '#']) && !line.contains("INLINEASM");
    let is_implicit = |before: &str| before.rsplit(',').next().is_some_and(|flags| flags.contains("implicit"));
    line.match_indices("$vcc_lo").map(|found| found.0).filter(move |&at| is_code && is_implicit(&line[..at]))
}

/// llc tells MIR from IR by the name of its file, where it has one.
fn llc(args: &[String], reads_mir_file: bool) -> String {
    let word = |arg: &String| match arg.strip_prefix('-').and_then(|flag| flag.split_once('=')) {
        Some((name, value)) if shell::quote(name) == name => shell::flag(name, value),
        _ => shell::quote(arg).into_owned(),
    };
    let words: Vec<_> = args.iter().map(word).collect();
    format!("llc {}{} -o -", words.join(" "), if reads_mir_file { "" } else { " -x mir" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_find_their_way_back() {
        let mut input = Input::new("one two three", "t.mir", true);
        input.edit(vec![(Span::new(4, 7), "2".into()), (Span::new(0, 0), "zero ".into())], None);
        assert_eq!(input.text, "zero one 2 three");
        assert_eq!(input.original(Span::new(11, 16)), Span::new(8, 13));
    }

    #[test]
    fn a_command_reads_the_file_or_carries_it() {
        let args = ["-mattr=a b".to_owned()];
        let piped = Input::new("x\n...", "my.mir", true).piped(&args, "");
        assert_eq!(
            piped.command(&args).script,
            "awk 1 my.mir | llc -mattr='a b' -x mir -o - | llc -mattr='a b' -x mir -o -"
        );
        let carried = Input::new("x\n", "input.mir", false).command(&args);
        assert_eq!(carried.line, "llc -mattr='a b' -o - input.mir");
        assert_eq!(carried.script, "llc -mattr='a b' -o - -x mir <<'MIR'\nx\nMIR");
    }
}
