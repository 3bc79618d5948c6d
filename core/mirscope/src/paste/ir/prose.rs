//! Drops the sentences around a module, and in a mail those between its parts.

use std::ops::Range;

use api::Message;

use super::shape;
use crate::ir_text::{code, extent, opens_entity};
use crate::paste::Line;

/// Which lines are no entity, no comment and nothing like either. They come in stretches, which entities separate.
struct Stretch {
    /// From its first sentence to its last.
    prose: Range<usize>,
    is_before_all: bool,
    is_after_all: bool,
}

pub(super) fn trim(lines: &mut Vec<Line>, notes: &mut Vec<Message>) {
    let stretches = stretches(lines);
    let opens_as_file = |end: usize| lines[..end].iter().any(|line| shape::opens_file(&line.text));
    let is_mail = stretches.first().is_some_and(|first| first.is_before_all && !opens_as_file(first.prose.start));
    let mut is_kept = vec![true; lines.len()];
    for Stretch { prose, is_before_all, is_after_all } in stretches {
        // In a file, a stray line is a slip for the parser to report, unless it is set off below the code.
        let is_postscript = is_after_all && lines[..prose.start].last().is_some_and(Line::is_blank);
        if !is_mail && !is_postscript {
            continue;
        }
        let start = if is_before_all { 0 } else { prose.start };
        let end = if is_after_all { lines.len() } else { prose.end };
        for at in start..end {
            // RUN lines count wherever they stand.
            is_kept[at] = shape::is_run_line(&lines[at].text);
        }
    }
    if is_kept.contains(&false) {
        let mut is_kept = is_kept.into_iter();
        lines.retain(|_| is_kept.next() == Some(true));
        notes.push(Message::note("Left out the text around the IR."));
    }
}

fn stretches(lines: &[Line]) -> Vec<Stretch> {
    let mut stretches: Vec<Stretch> = Vec::new();
    let mut has_entity = false;
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        let code = code(&line.text);
        let rest = lines[at..].iter().map(|line| &*line.text);
        let mut length = 1;
        if code.starts_with("/*") {
            length = rest.take_while(|text| !text.contains("*/")).count() + 1;
        } else if opens_entity(code) || shape::is_mistyped_header(code) {
            length = match opens_entity(code) {
                true => extent(rest).lines,
                false => broken_function_length(rest),
            };
            has_entity = true;
            if let Some(last) = stretches.last_mut() {
                last.is_after_all = false;
            }
        } else if !code.is_empty() && !shape::is_mistyped_code(code) {
            match stretches.last_mut().filter(|last| last.is_after_all) {
                Some(last) => last.prose.end = at + 1,
                None => stretches.push(Stretch { prose: at..at + 1, is_before_all: !has_entity, is_after_all: true }),
            }
        }
        at += length;
    }
    stretches
}

/// The lines of a function whose header is mistyped, or goes on in the next line.
fn broken_function_length<'t>(lines: impl Iterator<Item = &'t str>) -> usize {
    let mut length = 1;
    for code in lines.skip(1).map(code).take_while(|code| !opens_entity(code)) {
        length += 1;
        if code == "}" {
            break;
        }
    }
    length
}
