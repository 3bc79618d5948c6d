//! The text that an llc command reads, with the way back to the paste and the way to make it in a shell.

use api::{File, make};
use llc::{Command, Language};
use mir::Span;
use mir::ir::NODE_ADDRESS;

use super::rewrite::{self, Piece, Rewrite, Rule};
use crate::shell;

#[derive(Clone)]
pub(crate) struct Input {
    pub text: String,
    /// The shell commands that assembly goes through.
    pub assembly_filters: Vec<String>,
    /// The file that the shell starts from. Its text is empty if the user has it already.
    file: File,
    is_users: bool,
    /// What stands between that file and `text`.
    filters: Vec<Filter>,
    /// Each round of edits, as the span that was replaced and the length of what replaced it.
    rounds: Vec<Vec<(Span, u32)>>,
}

const DROP_BLOCK_COMMENTS: &str = concat!(
    r"sed -E '/; transferring at most/{N;s/.*(; [0-9]+-byte Folded [A-Za-z]+)\n(.*)/\2        \1/;s/.*\n//;",
    r"s/^(.{40}[^;]*[^ ;]|.{40}) +;/\1 ;/;}'"
);

#[derive(Clone)]
enum Filter {
    /// llc takes a last `...` without a newline for a key.
    EndLine,
    Rewrite(Rewrite),
    /// Drops each "transferring at most" line, and hands any spill comment on it to the instruction below.
    BlockComments,
    Llc(Box<Command>),
}

impl Input {
    pub fn new(text: &str, name: &str, is_users: bool) -> Input {
        let file = make!(File { name: name.to_owned(), text: if is_users { String::new() } else { text.to_owned() } });
        let mut input = Input {
            text: text.to_owned(),
            assembly_filters: Vec::new(),
            file,
            is_users,
            filters: Vec::new(),
            rounds: Vec::new(),
        };
        if text.ends_with("\n...") {
            input.text.push('\n');
            input.filters.push(Filter::EndLine);
        }
        input
    }

    /// The `output` of `command` on this input.
    pub fn piped(&self, command: &Command, output: &str) -> Input {
        let mut filters = self.filters.clone();
        filters.push(Filter::Llc(Box::new(command.clone())));
        Input {
            text: output.to_owned(),
            assembly_filters: Vec::new(),
            file: self.file.clone(),
            is_users: self.is_users,
            filters,
            rounds: Vec::new(),
        }
    }

    /// What llc calls this input, and prints as the module's name. All but the user's own file is on standard input.
    pub fn name(&self) -> &str {
        if self.is_users && self.filters.is_empty() { &self.file.name } else { "<stdin>" }
    }

    /// This input after `rewrite`, if that changes anything.
    pub fn rewritten(&self, rewrite: Rewrite) -> Option<Input> {
        let edits = rewrite.edits(&self.text);
        if edits.is_empty() {
            return None;
        }
        let mut filters = self.filters.clone();
        filters.push(Filter::Rewrite(rewrite));
        let mut rounds = self.rounds.clone();
        rounds.push(edits.iter().map(|(span, replacement)| (*span, replacement.len() as u32)).collect());
        let text = rewrite::apply(&self.text, &edits);
        Some(Input {
            text,
            file: self.file.clone(),
            filters,
            rounds,
            assembly_filters: self.assembly_filters.clone(),
            ..*self
        })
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

    /// The shell command that runs `command` on this input, with `program` as llc, and prints `output`.
    pub fn shell_command(&self, command: &Command, program: &str, output: &str) -> api::Command {
        let mut filters = self.piped(command, "").filters;
        filters.extend(steadying_filter(command, output));
        let step = |(place, filter): (usize, &Filter)| match filter {
            Filter::EndLine => "awk 1".to_owned(),
            Filter::Rewrite(rewrite) => rewrite.to_sed(),
            Filter::BlockComments => DROP_BLOCK_COMMENTS.to_owned(),
            Filter::Llc(command) => {
                llc(program, command, place == 0 && self.is_users && self.file.name.ends_with(".mir"))
            }
        };
        let mut steps: Vec<String> = filters.iter().enumerate().map(step).collect();
        if !command.prints_mir() {
            steps.extend(self.assembly_filters.iter().cloned());
        }
        let join = |source: &str| {
            let rest = steps[1..].iter().flat_map(|step| [" | ", step]);
            [&steps[0], " ", source].into_iter().chain(rest).collect::<String>()
        };
        let path = shell::path(&self.file.name);
        if self.is_users {
            return make!(api::Command { script: join(&path), line: join(&path) });
        }
        let (redirection, lines) = shell::here_document(&self.file.text);
        let file = Some(self.file.clone());
        make!(api::Command { script: join(&redirection) + &lines, line: join(&format!("< {path}")), file })
    }
}

/// Where llc prints other text on each run, the filter that makes `output` of it.
fn steadying_filter(command: &Command, output: &str) -> Option<Filter> {
    const BLOCK_COMMENT: &str = "\t; transferring at most";
    if command.prints_mir() {
        let rule = Rule::substitute("<0x", "<0x[0-9a-f]+>", vec![Piece::Text(NODE_ADDRESS.to_owned())]);
        return output.contains(NODE_ADDRESS).then(|| Filter::Rewrite(Rewrite::everywhere([rule])));
    }
    // Unless prologepilog has just made a block transfer, llc takes its comment from memory that it never set.
    let has_transfer = ["\tscratch_load_block ", "\tscratch_store_block "].iter().any(|name| output.contains(name));
    (has_transfer && !output.contains(BLOCK_COMMENT)).then_some(Filter::BlockComments)
}

/// llc tells MIR from IR by the name of its file, where it has one.
fn llc(program: &str, command: &Command, reads_mir_file: bool) -> String {
    let word = |arg: &String| match arg.strip_prefix('-').and_then(|flag| flag.split_once('=')) {
        Some((name, value)) => shell::flag(name, value),
        None => shell::quote(arg).into_owned(),
    };
    let words: Vec<_> = command.to_args().iter().map(word).collect();
    let language = match (command.language == Some(Language::Ir), reads_mir_file) {
        (true, true) => " -x ir",
        (false, false) => " -x mir",
        _ => "",
    };
    format!("{} {}{language} -o -", shell::program(program), words.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_find_their_way_back() {
        let rewrite = Rewrite::everywhere([Rule::replace("two", "2"), Rule::add_above("one", "zero")]);
        let input = Input::new("one\ntwo\nthree", "t.mir", true).rewritten(rewrite).unwrap();
        assert_eq!(input.text, "zero\none\n2\nthree");
        assert_eq!(input.original(Span::new(11, 16)), Span::new(8, 13));
    }

    #[test]
    fn a_command_reads_the_file_or_carries_it() {
        let command = Command::from_args(&["-mattr=+a b"]).unwrap();
        let piped = Input::new("x\n...", "my.mir", true).piped(&command, "");
        assert_eq!(
            piped.shell_command(&command, "llc", "").script,
            "awk 1 my.mir | llc -mattr='+a b' -x mir -o - | llc -mattr='+a b' -x mir -o -"
        );
        let carried = Input::new("x\n", "input.mir", false).shell_command(&command, "~/my llvm/llc", "");
        assert_eq!(carried.line, "~/'my llvm/llc' -mattr='+a b' -x mir -o - < input.mir");
        assert_eq!(carried.script, "~/'my llvm/llc' -mattr='+a b' -x mir -o - <<'MIR'\nx\nMIR");
    }
}
