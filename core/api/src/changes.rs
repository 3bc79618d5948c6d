//! Where Before and After differ, and what the headings of the panes say.

use std::collections::BTreeMap;

use crate::{Body, Change, Diff, Mark, Notation, Pane, Report, Selector, growing};

growing! {
    /// A run of changed lines. A side that has none gives the line before which they would stand.
    #[derive(Copy)]
    pub struct Hunk {
        pub before_line: u32,
        pub after_line: u32,
    }
}

impl Pane {
    /// The bodies of `function`, or all of them.
    pub fn bodies_of<'a>(&'a self, function: Option<&'a str>) -> impl Iterator<Item = &'a Body> {
        self.bodies.iter().filter(move |body| function.is_none_or(|name| name == body.function))
    }

    /// The same, each with the body that `later` has for its function. A pass on IR may add and remove functions.
    pub(crate) fn bodies_with<'a>(&'a self, later: &'a Pane, function: Option<&'a str>) -> Vec<(&'a Body, &'a Body)> {
        let named: BTreeMap<&str, &Body> = later.bodies.iter().map(|body| (&*body.function, body)).collect();
        self.bodies_of(function).filter_map(|body| Some((body, *named.get(&*body.function)?))).collect()
    }

    pub fn mark_at(&self, line: u32) -> Option<&Mark> {
        self.marks.get(self.marks.binary_search_by_key(&line, |mark| mark.line).ok()?)
    }

    fn is_changed(&self, line: u32) -> bool {
        self.mark_at(line).is_some_and(|mark| mark.change != Change::Same)
    }

    /// The first line of `body`, from `line` on, that is not changed. It may be one past the last.
    fn skip_changes(&self, body: &Body, line: u32) -> u32 {
        (line..=body.last_line).find(|&line| !self.is_changed(line)).unwrap_or(line.max(body.last_line + 1))
    }

    fn count(&self, function: Option<&str>, change: Change) -> usize {
        let marks = self.bodies_of(function).flat_map(|body| {
            let from = self.marks.partition_point(|mark| mark.line < body.first_line);
            self.marks[from..].iter().take_while(|mark| mark.line <= body.last_line)
        });
        marks.filter(|mark| mark.change == change).count()
    }
}

/// Such as "1 edited, 2 removed".
fn summary(old: &Pane, new: &Pane, function: Option<&str>) -> String {
    let kinds = [
        (new, Change::Edited, "edited"),
        (new, Change::Added, "added"),
        (old, Change::Removed, "removed"),
        (new, Change::Moved, "moved"),
    ];
    let mut parts = Vec::new();
    for (pane, change, word) in kinds {
        match pane.count(function, change) {
            0 => {}
            count => parts.push(format!("{count} {word}")),
        }
    }
    if parts.is_empty() { "no change".into() } else { parts.join(", ") }
}

impl Diff {
    /// The changes to the code of `function` or of all, and whether anything else differs.
    pub fn summary(&self, function: Option<&str>) -> String {
        let differs_elsewhere = self.hunks(None, true).len() > self.hunks(function, false).len();
        summary(&self.old, &self.new, function) + if differs_elsewhere { "; more in Whole output" } else { "" }
    }

    /// The changes to the code of `function` or of all, or with `is_whole` to all the text. The two sides need not have the
    /// same functions.
    pub fn hunks(&self, function: Option<&str>, is_whole: bool) -> Vec<Hunk> {
        let whole = |pane: &Pane| Body { first_line: 1, last_line: pane.marks.len() as u32, ..Body::default() };
        let (old, new) = (whole(&self.old), whole(&self.new));
        let on_show = |pane: &Pane, all: &Body| match is_whole {
            true => vec![all.clone()],
            false => pane.bodies_of(function).cloned().collect(),
        };
        let (old_shown, new_shown) = (on_show(&self.old, &old), on_show(&self.new, &new));
        let overlaps = |shown: &[Body], from: u32, to: u32| {
            from < to && shown.iter().any(|body| from <= body.last_line && body.first_line < to)
        };
        let nearest = |shown: &[Body], line: u32| {
            let within = shown.iter().map(|body| line.min(body.last_line).max(body.first_line));
            within.min_by_key(|within| within.abs_diff(line)).unwrap_or(1)
        };
        let mut hunks = Vec::new();
        let (mut old_line, mut new_line) = (1, 1);
        while old_line <= old.last_line || new_line <= new.last_line {
            let (old_end, new_end) = (self.old.skip_changes(&old, old_line), self.new.skip_changes(&new, new_line));
            if overlaps(&old_shown, old_line, old_end) || overlaps(&new_shown, new_line, new_end) {
                hunks.push(Hunk {
                    before_line: nearest(&old_shown, old_line),
                    after_line: nearest(&new_shown, new_line),
                });
            }
            old_line = old_end + 1;
            new_line = new_end + 1;
        }
        hunks
    }
}

impl Report {
    /// The changes to the functions on show, in order.
    pub fn hunks(&self) -> Vec<Hunk> {
        let (Some(before), Some(after)) = (&self.before, &self.after) else { return Vec::new() };
        let function = self.setup.function.as_deref();
        let mut hunks = Vec::new();
        for (old, new) in before.bodies_with(after, function) {
            // Unchanged lines pair up in order, so one walk finds what lies between them.
            let (mut old_line, mut new_line) = (old.first_line, new.first_line);
            while old_line <= old.last_line || new_line <= new.last_line {
                let next = (before.skip_changes(old, old_line), after.skip_changes(new, new_line));
                if next != (old_line, new_line) {
                    hunks.push(Hunk {
                        before_line: old_line.min(old.last_line),
                        after_line: new_line.min(new.last_line),
                    });
                }
                old_line = next.0 + 1;
                new_line = next.1 + 1;
            }
        }
        hunks
    }

    /// Such as "1 edited, 2 removed".
    pub fn after_summary(&self) -> String {
        let (Some(before), Some(after)) = (&self.before, &self.after) else { return String::new() };
        match after.notation {
            notation if notation == before.notation => summary(before, after, self.setup.function.as_deref()),
            Notation::Dag => "DAG".to_owned(),
            _ => "MIR".to_owned(),
        }
    }

    /// Such as "gfx1200 at -O2 with +wavefrontsize64".
    pub fn assembly_summary(&self) -> String {
        if self.before.is_none() {
            return String::new();
        }
        let setup = &self.setup;
        let mut summary = if setup.is_llcs_default { "no -mcpu".to_owned() } else { setup.cpu.clone() };
        if let Some(level) = setup.level {
            summary += &format!(" at -O{level}");
        }
        if setup.selector == Some(Selector::GlobalIsel) {
            summary += " by GlobalISel";
        }
        if !setup.mattr.is_empty() {
            summary += &format!(" with {}", setup.mattr);
        }
        summary
    }
}
