//! The annotated input that `-dump-input` shows.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::directives::{Directive, Kind};
use super::source::Source;
use super::{DumpFilter, DumpInput, Options};

const DEFAULT_CONTEXT: usize = 5;
const ELLIPSIS_LINES: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Matched,
    Discarded,
    RightlyMissing,
    Excluded,
    WrongLine,
    Missing,
    Unusable,
    Nearest,
}

impl Meaning {
    /// The first character of the mark, and the words after it.
    fn style(self) -> (char, &'static str) {
        match self {
            Meaning::Matched => ('^', ""),
            Meaning::Discarded => ('!', "discard: overlaps earlier match"),
            Meaning::RightlyMissing => ('X', ""),
            Meaning::Excluded => ('!', "error: no match expected"),
            Meaning::WrongLine => ('!', "error: match on wrong line"),
            Meaning::Missing => ('X', "error: no match found"),
            Meaning::Unusable => ('X', "error: match failed for invalid pattern"),
            Meaning::Nearest => ('?', "possible intended match"),
        }
    }

    fn is_error(self) -> bool {
        !matches!(self, Meaning::Matched | Meaning::Discarded | Meaning::RightlyMissing)
    }
}

pub struct Mark<'a> {
    pub directive: &'a Directive,
    pub meaning: Meaning,
    pub range: Range<usize>,
    /// In place of the meaning's own words.
    pub note: Option<String>,
}

/// The part of a mark that is on one line. Columns count from 1.
struct Underline {
    mark: usize,
    is_first: bool,
    columns: Range<usize>,
}

pub fn dump(options: &Options, checks: &Source<'_>, input: &Source<'_>, marks: &[Mark<'_>]) -> String {
    let lines: Vec<&str> = input.text.split_inclusive('\n').collect();
    let mut underlines = underlines(input, marks, lines.len() + 1);
    underlines.pop_if(|last| last.is_empty());
    let labels = labels(checks, marks);
    let width = labels.iter().map(String::len).max().unwrap_or(0).max(lines.len().to_string().len()) + 3;

    let is_always = options.dump_input == Some(DumpInput::Always);
    let filter = options.dump_input_filter.unwrap_or(if is_always { DumpFilter::All } else { DumpFilter::Error });
    let passes = |underline: &Underline| match filter {
        DumpFilter::Error => underline.is_first && marks[underline.mark].meaning.is_error(),
        DumpFilter::Annotation => underline.is_first,
        _ => true,
    };
    let wanted: Vec<usize> = (0..underlines.len())
        .filter(|&line| filter == DumpFilter::All || underlines[line].iter().any(passes))
        .collect();
    let context = options.dump_input_context.unwrap_or(DEFAULT_CONTEXT);
    let is_shown = |line: usize| {
        let first_near = wanted.partition_point(|&other| other < line.saturating_sub(context));
        wanted.get(first_near).is_some_and(|&other| other <= line.saturating_add(context))
    };

    let mut out = format!(
        "\nInput file: {}\nCheck file: {}\n\n-dump-input=help explains the following input dump.\n\nInput was:\n<<<<<<\n",
        input.name, checks.name
    );
    let numbers: Vec<usize> = (0..underlines.len()).collect();
    for run in numbers.chunk_by(|&a, &b| is_shown(a) == is_shown(b)) {
        if !is_shown(run[0]) && run.iter().map(|&line| 1 + underlines[line].len()).sum::<usize>() > ELLIPSIS_LINES {
            out.push_str(&format!("{}.\n", " ".repeat(width - 1)).repeat(ELLIPSIS_LINES));
            continue;
        }
        for &line in run {
            let text = lines.get(line).copied().unwrap_or_default();
            out.push_str(&format!("{:width$}: {}\n", line + 1, text.replace('\n', " ")));
            for underline in &underlines[line] {
                out.push_str(&format!(
                    "{:width$}  {}\n",
                    labels[underline.mark],
                    draw(underline, &marks[underline.mark], text.len())
                ));
            }
        }
    }
    out + ">>>>>>\n"
}

/// For each line of the input, the parts of marks that are on it.
fn underlines(input: &Source<'_>, marks: &[Mark<'_>], lines: usize) -> Vec<Vec<Underline>> {
    let mut by_line: Vec<Vec<Underline>> = std::iter::repeat_with(Vec::new).take(lines).collect();
    for (index, mark) in marks.iter().enumerate() {
        let ((first, from), (last, to)) =
            (input.line_and_column(mark.range.start), input.line_and_column(mark.range.end));
        for line in (first..=last).filter(|&line| line == first || line < last || to > 1) {
            let columns = if line == first { from } else { 1 }..if line == last { to } else { usize::MAX };
            by_line[line - 1].push(Underline { mark: index, is_first: line == first, columns });
        }
    }
    by_line
}

/// `check:12`, or `check:12'1` if that directive has several marks.
fn labels(checks: &Source<'_>, marks: &[Mark<'_>]) -> Vec<String> {
    let key = |mark: &Mark<'_>| (mark.directive.implicit, mark.directive.range.start);
    let mut counts = FxHashMap::<_, (usize, usize)>::default();
    for mark in marks {
        counts.entry(key(mark)).or_default().0 += 1;
    }
    let label = |mark: &Mark<'_>| {
        let kind = match mark.directive.kind {
            Kind::Plain(1) => "check".to_owned(),
            Kind::End => "eof".to_owned(),
            kind => kind.suffix().to_ascii_lowercase(),
        };
        let place = match mark.directive.implicit {
            Some(index) => format!("imp{}", index + 1),
            None => checks.line_and_column(mark.directive.range.start).0.to_string(),
        };
        let (total, seen) = counts.entry(key(mark)).or_default();
        *seen += 1;
        if *total > 1 { format!("{kind}:{place}'{}", *seen - 1) } else { format!("{kind}:{place}") }
    };
    marks.iter().map(label).collect()
}

fn draw(underline: &Underline, mark: &Mark<'_>, line_len: usize) -> String {
    let (lead, words) = match (&mark.note, mark.meaning.style()) {
        _ if !underline.is_first => ('~', ""),
        (Some(note), (lead, _)) => (if mark.range.is_empty() { ' ' } else { lead }, note.as_str()),
        (None, style) => style,
    };
    let Range { start, end } = underline.columns;
    let mut drawn = " ".repeat(start - 1);
    drawn.push(lead);
    drawn.push_str(&"~".repeat(end.min(line_len + 1).saturating_sub(start + 1)));
    if !words.is_empty() {
        drawn.push_str(&" ".repeat(line_len.saturating_sub(drawn.len()) + 1));
        drawn.push_str(words);
    }
    drawn
}
