//! A report as a review comment that GitHub accepts, and whose commands run in an empty folder.

mod diff;

use std::fmt::Write;

use crate::{Command, LLVM_VERSION, Report, Request, growing};

/// The most characters that GitHub takes in a comment.
pub const MAX_COMMENT: usize = 65_536;

/// Kept free for the sentences on what was left out.
const NOTES_ROOM: usize = 400;
const MAX_TITLE: usize = 200;
const MAX_ERROR: usize = 2_000;
/// A longer diff is not read in a comment.
const MAX_DIFF: usize = 30_000;
/// This much of the diff matters more than the link and the commands.
const MIN_DIFF: usize = 4_000;

growing! {
    /// A review comment of at most [`MAX_COMMENT`] characters.
    pub struct Comment {
        pub markdown: String,
        /// A sentence on each part that did not fit. The comment ends with them.
        pub left_out: Vec<String>,
    }
}

impl Report {
    /// A review comment with `link`, the diff from Before to After, and the llc commands with the files that they read.
    /// `request` is what this report answers.
    pub fn to_comment(&self, request: &Request, link: &str) -> Comment {
        let mut left_out = Vec::new();
        let changes = self.changes();
        let error = self.error_block();
        let mut room = MAX_COMMENT - NOTES_ROOM - size(&error);
        let kept_for_diff = changes.as_deref().map_or(0, |diff| size(&diff_block(diff, MIN_DIFF).0));

        let mut heading = format!("[{}]({})\n", self.title(), link_target(link));
        if size(&heading) + kept_for_diff > room {
            heading = self.title() + "\n";
            left_out.push("The link is left out, since it is too long for a comment.");
        }
        room -= size(&heading);

        let commands = [("After", &self.after_command), ("Assembly", &self.assembly_command)];
        let commands: Vec<_> = commands.iter().filter_map(|(pane, command)| Some((*pane, command.as_ref()?))).collect();
        let pasted = (request.file_name.as_deref().unwrap_or(self.setup.notation.file_name()), request.input.as_str());
        let mut script = script_block(&commands, pasted);
        if size(&script) + kept_for_diff > room {
            script = script_block(&commands[..1], pasted);
            if size(&script) + kept_for_diff > room {
                script.clear();
                left_out.push("The llc commands are left out, since their input is too long for a comment.");
            } else {
                left_out.push("The command for Assembly is left out, since its input is too long for a comment.");
            }
        }
        room -= size(&script);

        let (diff, is_whole) = changes.map_or((String::new(), true), |diff| diff_block(&diff, room.min(MAX_DIFF)));
        if !is_whole {
            left_out.push("The end of the diff is left out.");
        }

        let mut markdown = [heading, diff, error, script].concat();
        if !left_out.is_empty() {
            let _ = writeln!(markdown, "\n{}", left_out.join(" "));
        }
        Comment { markdown, left_out: left_out.into_iter().map(str::to_owned).collect() }
    }

    /// What made the change, in characters that mean nothing to Markdown.
    fn title(&self) -> String {
        let setup = &self.setup;
        let passes = match setup.step.and_then(|step| self.timeline.get(step as usize)) {
            Some(step) => step.pass.clone(),
            None if setup.pipeline => format!("The -O{} pipeline", setup.level.unwrap_or(2)),
            None if self.timeline.iter().any(|step| step.ticked) => setup.passes.join(", "),
            None => "llc".to_owned(),
        };
        let plain = |text: &str| {
            let kept: String = text.chars().filter(|&c| c.is_ascii_alphanumeric() || " ,-.".contains(c)).collect();
            shorten(&kept, MAX_TITLE)
        };
        format!("{} on {}, in mirscope", plain(&passes), plain(&setup.cpu))
    }

    fn changes(&self) -> Option<String> {
        let (before, after, function) = (self.before.as_ref()?, self.after.as_ref()?, self.setup.function.as_deref());
        if before.notation == after.notation {
            return Some(diff::unified(before, after, function));
        }
        // Between two notations there is no diff, so the comment shows the result.
        let result = self.assembly.as_ref().filter(|_| self.setup.step.is_none());
        Some(diff::unmarked(result.unwrap_or(after), function))
    }

    fn error_block(&self) -> String {
        let Some(failure) = self.failure() else { return String::new() };
        fenced("text", &format!("error: {}\n", shorten(&failure.text, MAX_ERROR)))
    }
}

/// No less than GitHub counts. A browser sends each line's end as two characters.
fn size(text: &str) -> usize {
    text.len() + text.matches('\n').count()
}

fn shorten(text: &str, bytes: usize) -> String {
    if text.len() <= bytes { text.to_owned() } else { format!("{}...", &text[..text.floor_char_boundary(bytes)]) }
}

/// The lines of `diff` that fit in `room`, and whether those are all.
fn diff_block(diff: &str, room: usize) -> (String, bool) {
    if diff.is_empty() {
        return ("\nThe code does not change.\n".to_owned(), true);
    }
    let mut end = diff.floor_char_boundary(room);
    while let Some(newline) = diff[..end].rfind('\n') {
        let block = fenced("diff", &diff[..=newline]);
        let excess = size(&block).saturating_sub(room);
        if excess == 0 {
            return (block, newline + 1 == diff.len());
        }
        // No byte counts for more than three, so this does not cut too much.
        end = diff.floor_char_boundary(newline.saturating_sub(excess / 3));
    }
    (String::new(), false)
}

/// The commands, each after the lines that write its file. The reader of a comment has none of those files.
fn script_block(commands: &[(&str, &Command)], pasted: (&str, &str)) -> String {
    if commands.is_empty() {
        return String::new();
    }
    let mut script = String::new();
    let mut written = None;
    for (pane, command) in commands {
        let file = command.file.as_ref().map_or(pasted, |file| (file.name.as_str(), file.text.as_str()));
        if written != Some(file) {
            script += &write_file(file.0, file.1);
            written = Some(file);
        }
        let _ = writeln!(script, "# {pane}\n{}", command.line);
    }
    let summary = format!("The same with llc {LLVM_VERSION}, in an empty folder");
    format!("\n<details><summary>{summary}</summary>\n{}\n</details>\n", fenced("sh", &script))
}

/// A shell command that writes `text` to the file `name`.
fn write_file(name: &str, text: &str) -> String {
    // Markdown takes a carriage return for a line's end, too.
    let taken = text.split(['\n', '\r']).filter(|line| line.starts_with("MIR")).map(str::len).max();
    let end = format!("MIR{}", "_".repeat(taken.unwrap_or(0)));
    let newline = if text.ends_with('\n') { "" } else { "\n" };
    format!("cat > '{}' <<'{end}'\n{text}{newline}{end}\n", name.replace('\'', r"'\''"))
}

fn link_target(link: &str) -> String {
    let mut out = String::new();
    for byte in link.bytes() {
        if byte.is_ascii_graphic() && !b"()<>\\`".contains(&byte) {
            out.push(char::from(byte));
        } else {
            let _ = write!(out, "%{byte:02X}");
        }
    }
    out
}

/// `text` in a fence that is longer than any run of backticks in it.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("\n{fence}{language}\n{text}{fence}\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Body, Change, File, Mark, Message, Pane};

    fn pane(text: &str, changed: u32, change: Change) -> Option<Pane> {
        let last_line = text.lines().count() as u32;
        Some(Pane {
            text: text.into(),
            notation: crate::Notation::Mir,
            bodies: vec![Body { function: "f".into(), title_line: 1, first_line: 1, last_line }],
            marks: vec![Mark { line: changed, change, ..Mark::default() }],
        })
    }

    #[test]
    fn keeps_three_lines_of_context() {
        let report = Report {
            before: pane("1\n2\n3\n4\nold\n5\n", 5, Change::Edited),
            after: pane("1\n2\n3\n4\nnew\n5\n", 5, Change::Edited),
            ..Report::default()
        };
        assert!(
            report
                .to_comment(&Request::default(), "x")
                .markdown
                .contains("```diff\n@@ f @@\n 2\n 3\n 4\n-old\n+new\n 5\n```\n")
        );
    }

    #[test]
    fn input_cannot_leave_its_fence_or_link() {
        let mut report = Report {
            before: pane("a\n", 0, Change::Same),
            after: pane("a\n````\n", 2, Change::Added),
            ..Report::default()
        };
        report.setup.cpu = "](x) <b>".into();
        let text = report.to_comment(&Request::default(), "https://example.org/a) b").markdown;
        assert!(text.starts_with("[llc on x b, in mirscope](https://example.org/a%29%20b)\n"), "{text}");
        assert!(text.contains("\n`````diff\n") && text.ends_with("+````\n`````\n"), "{text}");
    }

    fn command(line: &str, file: Option<&str>) -> Option<Command> {
        let file = file.map(|text| File { name: "other.mir".into(), text: text.into() });
        Some(Command { line: line.into(), file, ..Command::default() })
    }

    /// A report in which `count` copies of `line` were added.
    fn adding(line: &str, count: u32) -> Report {
        let mut after = pane(&line.repeat(count as usize), 0, Change::Same).unwrap();
        after.marks = (1..=count).map(|line| Mark { line, change: Change::Added, ..Mark::default() }).collect();
        Report { before: pane("", 0, Change::Same), after: Some(after), ..Report::default() }
    }

    #[test]
    fn each_command_follows_its_file() {
        let mut report =
            Report { after_command: command("one", None), assembly_command: command("two", None), ..Report::default() };
        let markdown = report.to_comment(&Request::new("MIR\n$x"), "x").markdown;
        let script = "cat > 'input.mir' <<'MIR___'\nMIR\n$x\nMIR___\n# After\none\n# Assembly\ntwo\n```";
        assert!(markdown.contains(script), "{markdown}");

        report.after_command = command("one", Some("a\n"));
        report.assembly_command = command("two", Some("b\n"));
        let markdown = report.to_comment(&Request::new("mail"), "x").markdown;
        let script = "<<'MIR'\na\nMIR\n# After\none\ncat > 'other.mir' <<'MIR'\nb\nMIR\n# Assembly\ntwo\n```";
        assert!(markdown.contains(script) && !markdown.contains("\nmail"), "{markdown}");
    }

    #[test]
    fn says_what_does_not_fit() {
        let left_out = |link: usize, input: usize, repaired: usize, added| {
            let mut report = adding("S_NOP 0\n", added);
            report.after_command = command("one", None);
            report.assembly_command = command("two", Some(&"r".repeat(repaired)));
            let comment = report.to_comment(&Request::new("i".repeat(input)), &"l".repeat(link));
            assert!(comment.markdown.trim_end().ends_with(&comment.left_out.join(" ")));
            let subject = |sentence: &String| sentence.split(" left out").next().unwrap().to_owned();
            comment.left_out.iter().map(subject).collect::<Vec<_>>().join("; ")
        };
        assert_eq!(left_out(10_000, 20_000, 20_000, 100), "");
        assert_eq!(left_out(10_000, 20_000, 20_000, 2_000), "The end of the diff is");
        assert_eq!(left_out(10_000, 30_000, 30_000, 100), "The command for Assembly is");
        assert_eq!(left_out(10_000, 60_000, 10, 100), "The llc commands are");
        assert_eq!(left_out(70_000, 70_000, 10, 100), "The link is; The llc commands are");
    }

    #[test]
    fn the_whole_stays_within_the_limit() {
        for line in ["\n", "é😀\n", &format!("{}\n", "`".repeat(9_000)), &format!("{}\n", "x".repeat(70_000))] {
            let mut report = adding(line, (200_000 / line.len()).min(15_000) as u32);
            report.after_command = command("one", None);
            report.messages.push(Message::error("`".repeat(70_000)));
            report.setup.cpu = "x".repeat(70_000);
            for link in [0, 30_000, 54_000, 58_000, 70_000] {
                for input in [0, 24_000] {
                    let comment = report.to_comment(&Request::new("i".repeat(input)), &"l".repeat(link));
                    assert!(size(&comment.markdown) <= MAX_COMMENT, "{link} {input}");
                }
            }
        }
    }
}
