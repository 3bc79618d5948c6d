//! Where Before and After differ, and what the headings of the panes say.

use crate::{Body, Change, Mark, Pane, Report, growing};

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

impl Report {
    /// The changes to the functions on show, in order.
    pub fn hunks(&self) -> Vec<Hunk> {
        let (Some(before), Some(after)) = (&self.before, &self.after) else { return Vec::new() };
        let function = self.setup.function.as_deref();
        let mut hunks = Vec::new();
        for (old, new) in before.bodies_of(function).zip(after.bodies_of(function)) {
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
        let kinds = [
            (after, Change::Edited, "edited"),
            (after, Change::Added, "added"),
            (before, Change::Removed, "removed"),
            (after, Change::Moved, "moved"),
        ];
        let mut parts = Vec::new();
        for (pane, change, word) in kinds {
            match pane.count(self.setup.function.as_deref(), change) {
                0 => {}
                count => parts.push(format!("{count} {word}")),
            }
        }
        if parts.is_empty() { "no change".into() } else { parts.join(", ") }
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
        if !setup.mattr.is_empty() {
            summary += &format!(" with {}", setup.mattr);
        }
        summary
    }
}
