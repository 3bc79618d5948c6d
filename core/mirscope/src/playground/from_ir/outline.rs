//! A pane of IR or of a DAG in the making: its text, and what each line stands for.

use std::collections::BTreeMap;
use std::ops::Range;

use api::{Body, Change, Mark, Notation, Pane, Remark, make};
use mir::Span;
use rustc_hash::FxHashMap;

use crate::playground::diff::{self, Listing, Row, What};
use crate::playground::input::Input;

/// All that comes from one IR instruction is of one family, whose number is that instruction's offset in the paste.
pub(crate) fn family_of(input: &Input, span: Span) -> Option<u32> {
    (span.start < span.end).then(|| input.original(span).start)
}

/// The numbers tell which lines of two outlines are the same thing.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Role {
    Instruction(u32),
    Label(u32),
    #[default]
    Other,
}

#[derive(Clone, Default)]
pub(super) struct Line {
    pub role: Role,
    pub mark: Mark,
}

#[derive(Default)]
pub(super) struct Outline {
    pub text: String,
    pub notation: Notation,
    /// One for each line of `text`.
    pub lines: Vec<Line>,
    /// The stretches of `lines` that are compared, by names that the other side has too.
    pub parts: BTreeMap<String, Range<usize>>,
    pub bodies: Vec<Body>,
}

impl Line {
    pub fn add_remark(&mut self, remark: &Remark) {
        if !self.mark.remarks.contains(remark) {
            self.mark.remarks.push(remark.clone());
        }
    }
}

impl Outline {
    /// Notes that these places of `lines` hold the code of `function`.
    pub fn add_body(&mut self, function: &str, lines: Range<usize>) {
        let (first_line, last_line) = (lines.start as u32 + 1, lines.end as u32);
        self.bodies.push(make!(Body { function: function.to_owned(), title_line: first_line, first_line, last_line }));
    }

    /// Marks how `later` differs from this one, on both.
    pub fn compare(&mut self, later: &mut Outline) {
        for (outline, change) in [(&mut *self, Change::Removed), (&mut *later, Change::Added)] {
            for part in outline.parts.values() {
                outline.lines[part.clone()].iter_mut().for_each(|line| line.mark.change = change);
            }
        }
        let (old_texts, new_texts): (Vec<&str>, Vec<&str>) =
            (self.text.lines().collect(), later.text.lines().collect());
        for (name, old) in &self.parts {
            let Some(new) = later.parts.get(name) else { continue };
            let (old_outcomes, new_outcomes) = diff::compare(
                &listing(&old_texts[old.clone()], &self.lines[old.clone()]),
                &listing(&new_texts[new.clone()], &later.lines[new.clone()]),
            );
            let old_lines = self.lines[old.clone()].iter_mut().zip(old_outcomes);
            for (line, (change, edits)) in old_lines.chain(later.lines[new.clone()].iter_mut().zip(new_outcomes)) {
                line.mark.change = change;
                line.mark.edits = edits;
            }
        }
    }

    pub fn finish(self) -> Pane {
        let marks = self.lines.into_iter().zip(1..).filter(|(line, _)| line.mark != Mark::default());
        let numbered = |(Line { mut mark, .. }, number)| {
            mark.line = number;
            mark
        };
        make!(Pane {
            text: self.text,
            notation: self.notation,
            bodies: self.bodies,
            marks: marks.map(numbered).collect()
        })
    }
}

fn listing<'a>(texts: &[&'a str], lines: &'a [Line]) -> Listing<'a> {
    let row = |(&text, line): (&&'a str, &'a Line)| match line.role {
        Role::Instruction(id) => Row { text, what: What::Instruction { id, family: &line.mark.family } },
        Role::Label(block) => Row { text, what: What::Label { block } },
        Role::Other => Row { text, what: What::Other },
    };
    Listing { rows: texts.iter().zip(lines).map(row).collect(), blocks: FxHashMap::default() }
}
