//! Cuts a pane down to what is on show: function bodies, or all of it.

use api::{Mark, Notation, Pane};
use serde::Serialize;

/// What `Listing.show` in the glue takes.
#[derive(Default, Serialize)]
pub struct Content {
    text: String,
    notation: Notation,
    /// The number that each line has in the whole output, or 0 for a gap.
    numbers: Vec<u32>,
    /// Marks, by lines of `text`.
    marks: Vec<Mark>,
    cpu: String,
    wrap: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Style {
    pub whole_output: bool,
    pub wrap: bool,
    pub remarks: bool,
    pub pressure: bool,
}

impl Content {
    pub fn new(pane: &Pane, function: Option<&str>, cpu: &str, style: Style) -> Content {
        let lines: Vec<&str> = pane.text.lines().collect();
        let numbers = match style.whole_output {
            true => (1..=lines.len() as u32).collect(),
            false => body_lines(pane, function),
        };
        let line = |number: &u32| number.checked_sub(1).and_then(|at| lines.get(at as usize)).copied().unwrap_or("");
        let text = numbers.iter().map(line).collect::<Vec<_>>().join("\n");

        let mut marks = Vec::new();
        for (&number, line) in numbers.iter().zip(1..) {
            if let Some(mut mark) = pane.mark_at(number).cloned() {
                mark.line = line;
                mark.remarks.retain(|remark| style.remarks || remark.kind == api::RemarkKind::Error);
                mark.pressure = mark.pressure.filter(|_| style.pressure);
                marks.push(mark);
            }
        }
        Content { text, notation: pane.notation, numbers, marks, cpu: cpu.to_owned(), wrap: style.wrap }
    }
}

fn body_lines(pane: &Pane, function: Option<&str>) -> Vec<u32> {
    let mut numbers = Vec::new();
    for body in pane.bodies_of(function) {
        if !numbers.is_empty() {
            numbers.push(0);
        }
        if body.title_line < body.first_line {
            numbers.push(body.title_line);
        }
        numbers.extend(body.first_line..=body.last_line);
    }
    numbers
}
