//! Marks the differences between two texts, for panes that stand side by side.

use api::{Body, Change, Diff, Mark, Pane, make};
use similar::{Algorithm, DiffTag};

use super::diff::edits_of_text;
use super::difference::{Sameness, align};

/// Families from here on join the two sides. Neither instructions nor failed checks get so far.
const FIRST_FAMILY: u32 = 1 << 31;

/// The texts and bodies of two panes, with new marks.
pub(super) fn of(old: &Pane, new: &Pane, sameness: Sameness) -> Diff {
    let [old_lines, new_lines] = [old, new].map(|pane| pane.text.lines().collect::<Vec<_>>());
    let unmarked = |count: usize, change| (1..=count as u32).map(|line| make!(Mark { line, change })).collect();
    let mut old_marks: Vec<Mark> = unmarked(old_lines.len(), Change::Removed);
    let mut new_marks: Vec<Mark> = unmarked(new_lines.len(), Change::Added);
    let mut join = |from: usize, to: usize, change: Change| {
        let (old_mark, new_mark) = (&mut old_marks[from], &mut new_marks[to]);
        if change == Change::Edited {
            let Some(edits) = edits_of_text(old_lines[from], new_lines[to]) else { return };
            (old_mark.edits, new_mark.edits) = edits;
        }
        for mark in [old_mark, new_mark] {
            mark.change = change;
            mark.family = vec![FIRST_FAMILY + from as u32];
        }
    };
    for step in align(&old_lines, &new_lines, sameness) {
        let (from, to) = (step.old_range(), step.new_range());
        if step.tag() == DiffTag::Equal {
            from.zip(to).for_each(|(from, to)| join(from, to, Change::Same));
            continue;
        }
        // Among changed lines, those with the same opcode answer to each other first.
        let [old_opcodes, new_opcodes] = [&old_lines[from.clone()], &new_lines[to.clone()]]
            .map(|lines| lines.iter().map(|line| opcode(line)).collect::<Vec<_>>());
        for inner in similar::capture_diff_slices(Algorithm::Myers, &old_opcodes, &new_opcodes) {
            for (old_at, new_at) in inner.old_range().zip(inner.new_range()) {
                join(from.start + old_at, to.start + new_at, Change::Edited);
            }
        }
    }
    let marked = |pane: &Pane, marks| {
        make!(Pane { text: pane.text.clone(), notation: pane.notation, bodies: pane.bodies.clone(), marks })
    };
    make!(Diff { old: marked(old, old_marks), new: marked(new, new_marks) })
}

/// The first word after the results and their flags, in MIR and in assembly.
fn opcode(line: &str) -> &str {
    let mut words = line.split_once(" = ").map_or(line, |(_, rest)| rest).split_whitespace();
    words.clone().find(|word| word.starts_with(char::is_uppercase)).or(words.next()).unwrap_or_default()
}

/// A pane whose text is all one function's code.
pub(super) fn bare(function: &str, text: String) -> Pane {
    let last_line = text.lines().count() as u32;
    let body = make!(Body { function: function.to_owned(), title_line: 1, first_line: 1, last_line });
    make!(Pane { text, bodies: vec![body] })
}

/// From `ours` to what another compiler printed. That may be a part of its output.
pub(super) fn with_foreign(ours: &Pane, text: &str, is_mir: bool, sameness: Sameness) -> Diff {
    let lines: Vec<&str> = text.lines().collect();
    let bodies = if is_mir { mir_bodies(&lines) } else { assembly_bodies(&lines) };
    if !bodies.is_empty() {
        return of(ours, &make!(Pane { text: text.to_owned(), notation: ours.notation, bodies }), sameness);
    }
    // A few lines with no name above them are of the function that has most of them.
    let our_lines: Vec<&str> = ours.text.lines().collect();
    let shared = |body: &&Body| {
        let own = our_lines.get(body.first_line as usize - 1..body.last_line as usize).unwrap_or_default();
        let steps = align(own, &lines, sameness);
        steps.iter().filter(|step| step.tag() == DiffTag::Equal).map(|step| step.old_range().len()).sum::<usize>()
    };
    let function = ours.bodies.iter().rev().max_by_key(shared).map_or("", |body| &body.function);
    of(ours, &bare(function, text.to_owned()), sameness)
}

/// From each `body:` to the end of its document.
fn mir_bodies(lines: &[&str]) -> Vec<Body> {
    let mut bodies = Vec::new();
    let mut title = None;
    for (at, line) in lines.iter().enumerate() {
        if let Some(name) = line.strip_prefix("name:") {
            title = Some((name.trim().trim_matches(['\'', '"']), at as u32 + 1));
        } else if line.starts_with("body:")
            && let Some((name, title_line)) = title.take()
        {
            let length = lines[at + 1..].iter().take_while(|line| line.is_empty() || line.starts_with(' ')).count();
            let (first_line, last_line) = (at as u32 + 2, (at + 1 + length) as u32);
            bodies.push(make!(Body { function: name.to_owned(), title_line, first_line, last_line }));
        }
    }
    bodies
}

/// From each function's label to its descriptor or its end.
fn assembly_bodies(lines: &[&str]) -> Vec<Body> {
    let is_descriptor = |line: &str| line.trim_start().starts_with(".section");
    let mut bodies = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let Some((label, comment)) = line.split_once(':') else { continue };
        if comment.trim_start().starts_with("; @") {
            let code = lines[at..].iter().take_while(|line| !is_descriptor(line));
            let end = code.clone().position(|line| line.starts_with(".Lfunc_end"));
            let length = end.map_or_else(|| code.count(), |end| end + 1);
            let (first_line, last_line) = (at as u32 + 1, (at + length) as u32);
            let function = label.trim_matches('"').to_owned();
            bodies.push(make!(Body { function, title_line: first_line, first_line, last_line }));
        }
    }
    bodies
}
