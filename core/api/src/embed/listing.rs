//! A pane's code as HTML. Long unchanged stretches are folded, so that it opens at the first change with no script.

use std::fmt::Write;

use super::escape::escape;
use crate::{Change, Mark, Notation, Pane, RemarkKind};

/// A pane of up to this many lines is in view as a whole.
const SHORT: usize = 16;
/// Lines that stay open on each side of a change.
const CONTEXT: usize = 3;
const LONGEST_FOLD: usize = 200;
const MAX_ROWS: usize = 1000;

struct Row<'a> {
    number: u32,
    text: &'a str,
    mark: Option<&'a Mark>,
    is_open: bool,
}

/// `places` are the lines at which hunks start. With none, nothing is folded.
pub(super) fn listing(pane: &Pane, function: Option<&str>, places: &[u32]) -> String {
    let mut rows = rows(pane, function);
    let digits = rows.last().map_or(1, |row| row.number.to_string().len());
    if rows.len() > SHORT && !places.is_empty() {
        fold(&mut rows, places);
    }
    let notation = match pane.notation {
        Notation::Ir => " ir",
        Notation::Dag => " dag",
        _ => "",
    };
    let mut out = format!("<div class=\"code digits-{}{notation}\" tabindex=\"0\">\n", digits.clamp(3, 5));
    let mut room = MAX_ROWS;
    let mut left = rows.len();
    for stretch in rows.chunk_by(|a, b| a.is_open == b.is_open) {
        let count = stretch.len();
        if stretch[0].is_open || count <= CONTEXT {
            let fitting = &stretch[..count.min(room)];
            out.extend(fitting.iter().map(row));
            room -= fitting.len();
            left -= fitting.len();
        } else if count <= LONGEST_FOLD.min(room / 2) {
            let hidden: String = stretch.iter().map(row).collect();
            let _ = writeln!(out, "<details><summary>{count} unchanged lines</summary>\n{hidden}</details>");
            room -= count;
            left -= count;
        } else {
            let _ = writeln!(out, "<aside>{count} unchanged lines</aside>");
            left -= count;
        }
        if room == 0 && left > 0 {
            let _ = writeln!(out, "<aside>Open in mirscope for the other {left} lines.</aside>");
            break;
        }
    }
    out + "</div>"
}

fn rows<'a>(pane: &'a Pane, function: Option<&'a str>) -> Vec<Row<'a>> {
    let lines: Vec<&str> = pane.text.lines().collect();
    let mut rows = Vec::new();
    for body in pane.bodies_of(function) {
        let title = (body.title_line < body.first_line).then_some(body.title_line);
        for number in title.into_iter().chain(body.first_line..=body.last_line) {
            let text = lines.get((number as usize).wrapping_sub(1)).copied().unwrap_or_default();
            rows.push(Row { number, text, mark: pane.mark_at(number), is_open: true });
        }
    }
    rows
}

/// Leaves open what is near a change or a remark, and the name of its function.
fn fold(rows: &mut [Row], places: &[u32]) {
    let stands_out = |row: &Row| {
        places.binary_search(&row.number).is_ok()
            || row.mark.is_some_and(|mark| mark.change != Change::Same || !mark.remarks.is_empty())
    };
    let notable: Vec<bool> = rows.iter().map(stands_out).collect();
    let mut wants_name = false;
    for (at, row) in rows.iter_mut().enumerate().rev() {
        row.is_open = notable[at.saturating_sub(CONTEXT)..notable.len().min(at + CONTEXT + 1)].contains(&true);
        wants_name |= notable[at];
        if ["name:", "  define ", "; @"].iter().any(|title| row.text.starts_with(title)) {
            row.is_open |= std::mem::take(&mut wants_name);
        }
    }
}

fn row(row: &Row) -> String {
    let Some(mark) = row.mark else { return format!("<p data-n=\"{}\">{}</p>\n", row.number, escape(row.text)) };
    let class = match mark.change {
        Change::Same => "",
        Change::Added => " class=\"added\"",
        Change::Removed => " class=\"removed\"",
        Change::Edited => " class=\"edited\"",
        Change::Moved => " class=\"moved\"",
    };
    let mut out = format!("<p data-n=\"{}\"{class}>{}</p>\n", row.number, underlined(row.text, &mark.edits));
    for remark in &mark.remarks {
        let (class, sign) = match remark.kind {
            RemarkKind::Done => ("done", "↳"),
            RemarkKind::Declined => ("declined", "∅"),
            RemarkKind::Warning => ("warning", "⚠"),
            RemarkKind::Error => ("error", "✗"),
        };
        let (text, pass) = (escape(&format!("{sign} {}", remark.text)), escape(&remark.pass));
        let _ = writeln!(out, "<div class=\"remark {class}\">{text} <small>{pass}</small></div>");
    }
    out
}

fn underlined(text: &str, edits: &[(u32, u32)]) -> String {
    let mut characters = text.chars();
    let mut column = 1;
    let mut up_to = |end: u32| {
        let piece: String = characters.by_ref().take(end.saturating_sub(column) as usize).collect();
        column = column.max(end);
        escape(&piece)
    };
    let mut out = String::new();
    for &(from, to) in edits.iter().filter(|edit| edit.0 < edit.1) {
        let _ = write!(out, "{}<mark>{}</mark>", up_to(from), up_to(to));
    }
    out + &up_to(u32::MAX)
}
