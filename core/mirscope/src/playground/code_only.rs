//! Cuts assembly down to each function's code, and gives the `sed` command that does the same.
//!
//! Descriptors, metadata and register counts follow from state that no dump holds, so they would be guesses.

use mir::Span;
use mir::print::Printed;

use super::rewrite::{self, Piece, Rewrite, Rule};

const SED: &str = "sed -n -E '/^[^[:space:]].*: +; @/,/^\\.Lfunc_end/{/^.\\.section.\\.rodata,\"a\",@progbits/,\
                              /^\\.Lfunc_end/{/^\\.Lfunc_end/!d;};p;}'";

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Between,
    Code,
    Descriptor,
}

/// The rules that give blocks the labels that they had in the log. `numbers` has those of each function, in order.
fn relabelling(numbers: &[Vec<u32>]) -> Option<Rewrite> {
    let mut rules = Vec::new();
    for (function, blocks) in numbers.iter().enumerate() {
        for (logged, place) in blocks.iter().zip(0..).filter(|(logged, place)| *logged != place) {
            let label = format!("BB{function}_{place}");
            // The mark keeps the other rules away from a label that is done.
            let marked = vec![Piece::Text(format!("BB={function}_{logged}")), Piece::Group(1)];
            rules.push(Rule::substitute(&label, &format!("{label}([^0-9]|$)"), marked));
        }
    }
    (!rules.is_empty()).then(|| Rewrite::everywhere(rules.into_iter().chain([Rule::replace("BB=", "BB")])))
}

/// The commands that do to llc's output what [`apply`] does.
pub(super) fn commands(block_numbers: &[Vec<u32>]) -> Vec<String> {
    std::iter::once(SED.to_owned()).chain(relabelling(block_numbers).map(|rewrite| rewrite.to_sed())).collect()
}

pub(super) fn apply(printed: &mut Printed, block_numbers: &[Vec<u32>]) {
    cut(printed);
    let Some(edits) = relabelling(block_numbers).map(|rewrite| rewrite.edits(&printed.text)) else { return };
    move_spans(printed, |offset| {
        let earlier = edits.iter().take_while(|(span, _)| span.end <= offset);
        earlier.fold(offset, |moved, (span, text)| moved + text.len() as u32 - (span.end - span.start))
    });
    printed.text = rewrite::apply(&printed.text, &edits);
}

fn cut(printed: &mut Printed) {
    let mut text = String::new();
    // The start of each line in the old text and in the new, and whether it is kept.
    let mut lines: Vec<(u32, u32, bool)> = Vec::new();
    let (mut part, mut offset) = (Part::Between, 0);
    for line in printed.text.split_inclusive('\n') {
        let is_end = part != Part::Between && line.starts_with(".Lfunc_end");
        part = match part {
            _ if is_end => Part::Between,
            Part::Between if is_function_label(line) => Part::Code,
            Part::Code if line.starts_with("\t.section\t.rodata,\"a\",@progbits") => Part::Descriptor,
            same => same,
        };
        let is_kept = is_end || part == Part::Code;
        lines.push((offset, text.len() as u32, is_kept));
        text.push_str(if is_kept { line } else { "" });
        offset += line.len() as u32;
    }
    lines.push((offset, text.len() as u32, false));

    let moved = |offset: u32| {
        let (old, new, is_kept) = lines[lines.partition_point(|line| line.0 <= offset) - 1];
        if is_kept { new + offset - old } else { new }
    };
    move_spans(printed, moved);
    printed.text = text;
}

fn move_spans(printed: &mut Printed, moved: impl Fn(u32) -> u32) {
    for function in &mut printed.functions {
        let blocks = function.blocks.iter_mut().map(|(_, span)| span);
        let insts = function.insts.iter_mut().map(|(_, span)| span);
        for span in blocks.chain(insts).chain([&mut function.whole, &mut function.body]) {
            *span = Span { start: moved(span.start), end: moved(span.end) };
        }
    }
}

fn is_function_label(line: &str) -> bool {
    !line.starts_with(char::is_whitespace)
        && line.split_once(" ; @").is_some_and(|(label, _)| label.trim_end().ends_with(':'))
}
