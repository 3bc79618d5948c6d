//! A report as a review comment.

use std::fmt::Write;

use crate::{Body, Change, LLVM_VERSION, Pane, Report};

/// Unchanged lines kept on each side of a change.
const CONTEXT: usize = 3;
/// GitHub refuses comments of more than 65,536 characters.
const MAX_DIFF_BYTES: usize = 30_000;

impl Report {
    /// A review comment with `link`, the diff from Before to After, and the llc commands.
    pub fn to_markdown(&self, link: &str) -> String {
        let setup = &self.setup;
        let step = setup.step.and_then(|step| self.timeline.get(step as usize));
        let passes = match step {
            Some(step) => step.pass.clone(),
            None if self.timeline.iter().any(|step| step.ticked) => setup.passes.join(", "),
            None => "llc".to_owned(),
        };
        let title = format!("{passes} on {}", setup.cpu);
        let title: String = title.chars().filter(|&c| c.is_ascii_alphanumeric() || " ,-.".contains(c)).collect();
        let mut out = format!("[{title}, in mirscope]({})\n", link_target(link));

        if let (Some(before), Some(after)) = (&self.before, &self.after) {
            match diff(before, after, setup.function.as_deref()) {
                diff if diff.is_empty() => out.push_str("\nThe code does not change.\n"),
                diff => fence(&mut out, "diff", &diff),
            }
        }
        if let Some(failure) = self.failure() {
            fence(&mut out, "text", &format!("error: {}\n", failure.text));
        }
        let mut commands = String::new();
        for (pane, command) in [("After", &self.after_command), ("Assembly", &self.assembly_command)] {
            if let Some(command) = command {
                let _ = writeln!(commands, "# {pane}, with llc {LLVM_VERSION}\n{}", command.line);
            }
        }
        if !commands.is_empty() {
            fence(&mut out, "sh", &commands);
        }
        out
    }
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

/// Appends `text` in a fence that is longer than any run of backticks in it.
fn fence(out: &mut String, language: &str, text: &str) {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    let _ = write!(out, "\n{fence}{language}\n{text}{fence}\n");
}

/// The lines of a pane, each with whether it changed.
fn flagged_lines(pane: &Pane) -> Vec<(&str, bool)> {
    let mut lines: Vec<_> = pane.text.lines().map(|line| (line, false)).collect();
    for mark in &pane.marks {
        if let Some(line) = lines.get_mut((mark.line as usize).wrapping_sub(1)) {
            line.1 = mark.change != Change::Same;
        }
    }
    lines
}

fn body_of<'a>(lines: &'a [(&'a str, bool)], body: &Body) -> &'a [(&'a str, bool)] {
    lines.get((body.first_line as usize).saturating_sub(1)..body.last_line as usize).unwrap_or_default()
}

fn diff(before: &Pane, after: &Pane, function: Option<&str>) -> String {
    let (old_lines, new_lines) = (flagged_lines(before), flagged_lines(after));
    let mut out = String::new();
    for (old, new) in before.bodies.iter().zip(&after.bodies) {
        if function.is_some_and(|name| name != new.function) {
            continue;
        }
        let rows = interleave(body_of(&old_lines, old), body_of(&new_lines, new));
        let mut in_hunk = false;
        for (at, (sign, text)) in rows.iter().enumerate() {
            let around = &rows[at.saturating_sub(CONTEXT)..rows.len().min(at + CONTEXT + 1)];
            let wanted = around.iter().any(|row| row.0 != ' ');
            if wanted && out.len() + text.len() > MAX_DIFF_BYTES {
                return out + "@@ the rest is behind the link @@\n";
            }
            if wanted && !in_hunk {
                let _ = writeln!(out, "@@ {} @@", new.function);
            }
            if wanted {
                let _ = writeln!(out, "{sign}{}", text.trim_end());
            }
            in_hunk = wanted;
        }
    }
    out
}

/// Unchanged lines pair up in order, so one walk gives the diff.
fn interleave<'a>(old: &[(&'a str, bool)], new: &[(&'a str, bool)]) -> Vec<(char, &'a str)> {
    let (mut old, mut new) = (old.iter().peekable(), new.iter().peekable());
    let mut rows = Vec::new();
    loop {
        rows.extend(std::iter::from_fn(|| old.next_if(|line| line.1)).map(|line| ('-', line.0)));
        rows.extend(std::iter::from_fn(|| new.next_if(|line| line.1)).map(|line| ('+', line.0)));
        let old_line = old.next();
        match new.next().or(old_line) {
            Some(line) => rows.push((' ', line.0)),
            None => return rows,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Mark;

    fn pane(text: &str, changed: u32, change: Change) -> Option<Pane> {
        let last_line = text.lines().count() as u32;
        Some(Pane {
            text: text.into(),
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
        assert!(report.to_markdown("x").contains("```diff\n@@ f @@\n 2\n 3\n 4\n-old\n+new\n 5\n```\n"));
    }

    #[test]
    fn input_cannot_leave_its_fence_or_link() {
        let mut report = Report {
            before: pane("a\n", 0, Change::Same),
            after: pane("a\n````\n", 2, Change::Added),
            ..Report::default()
        };
        report.setup.cpu = "](x) <b>".into();
        let text = report.to_markdown("https://example.org/a) b");
        assert!(text.starts_with("[llc on x b, in mirscope](https://example.org/a%29%20b)\n"), "{text}");
        assert!(text.contains("\n`````diff\n") && text.ends_with("+````\n`````\n"), "{text}");
    }
}
