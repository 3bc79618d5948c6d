//! The change from Before to After, as a unified diff.

use std::fmt::Write;

use crate::{Body, Change, Pane};

/// Unchanged lines kept on each side of a change.
const CONTEXT: usize = 3;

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

/// The hunks of `function`, or of all functions. Empty if the code does not change.
pub(super) fn unified(before: &Pane, after: &Pane, function: Option<&str>) -> String {
    let (old_lines, new_lines) = (flagged_lines(before), flagged_lines(after));
    let mut out = String::new();
    for (old, new) in before.bodies_with(after, function) {
        let rows = interleave(body_of(&old_lines, old), body_of(&new_lines, new));
        let mut in_hunk = false;
        for (at, (sign, text)) in rows.iter().enumerate() {
            let around = &rows[at.saturating_sub(CONTEXT)..rows.len().min(at + CONTEXT + 1)];
            let wanted = around.iter().any(|row| row.0 != ' ');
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

/// The code of `function`, or of all functions, as hunks in which nothing is marked.
pub(super) fn unmarked(pane: &Pane, function: Option<&str>) -> String {
    let lines = flagged_lines(pane);
    let mut out = String::new();
    for body in pane.bodies_of(function) {
        let _ = writeln!(out, "@@ {} @@", body.function);
        out.extend(body_of(&lines, body).iter().map(|(text, _)| format!(" {}\n", text.trim_end())));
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
