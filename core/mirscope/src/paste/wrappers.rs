//! Takes off what mail and Markdown put around a file: quotes, fences, diff signs, indentation and prose.

use api::Message;

use super::{Line, shape};

/// Replies to replies go no deeper than this.
const MAX_LAYERS: usize = 16;

/// What is left inside one layer, and a sentence on it.
type Peeled<'a> = Option<(Vec<Line<'a>>, String)>;

pub(super) fn remove<'a>(mut lines: Vec<Line<'a>>, notes: &mut Vec<Message>) -> Vec<Line<'a>> {
    for _ in 0..MAX_LAYERS {
        if shape::is_whole_file(&lines) {
            break;
        }
        let peeled = unquote(&lines).or_else(|| unfence(&lines)).or_else(|| undiff(&lines));
        let Some((inner, note)) = peeled.or_else(|| dedent(&lines)) else { break };
        lines = inner;
        if notes.iter().all(|earlier| earlier.text != note) {
            notes.push(Message::note(note));
        }
    }
    lines
}

/// How much MIR the lines hold, under any number of layers.
fn buried_score<'a, 'text: 'a>(lines: impl IntoIterator<Item = &'a Line<'text>>) -> usize {
    lines.into_iter().filter(|line| shape::is_mir(line.text.trim_start_matches(['>', '+', ' ', '\t']))).count()
}

fn unquote<'a>(lines: &[Line<'a>]) -> Peeled<'a> {
    let is_quoted = |line: &&Line| line.text.trim_start_matches(' ').starts_with('>');
    if buried_score(lines.iter().filter(is_quoted)) <= buried_score(lines.iter().filter(|line| !is_quoted(line))) {
        return None;
    }
    let mut inner: Vec<Line> = lines.iter().filter(is_quoted).cloned().collect();
    for line in &mut inner {
        let marker = line.indent() + 1;
        line.replace_prefix(marker + usize::from(line.text[marker..].starts_with(' ')), 0);
    }
    Some((inner, "Removed the `>` quoting.".into()))
}

fn unfence<'a>(lines: &[Line<'a>]) -> Peeled<'a> {
    let mut parts = lines.split(|line| shape::is_fence(&line.text)).map(|part| (buried_score(part), part));
    let before_any_fence = parts.next()?;
    let rest: Vec<_> = parts.collect();
    if rest.is_empty() {
        return None;
    }
    // A paste may lack its opening fence, so the text outside the fences is a candidate too.
    let (inner, others) = best(std::iter::once(before_any_fence).chain(rest))?;
    Some((inner.to_vec(), format!("Took the MIR out of its Markdown fence{others}.")))
}

/// The first part with the highest score, and a clause on the others that hold MIR.
fn best<T>(parts: impl Iterator<Item = (usize, T)>) -> Option<(T, String)> {
    let parts: Vec<_> = parts.filter(|part| part.0 > 0).collect();
    let others = if parts.len() > 1 { format!(" (the longest of {})", parts.len()) } else { String::new() };
    Some((parts.into_iter().rev().max_by_key(|part| part.0)?.1, others))
}

fn undiff<'a>(lines: &[Line<'a>]) -> Peeled<'a> {
    let is_signed = |line: &Line| line.text.strip_prefix(['+', '-']).is_some_and(shape::is_mir);
    let has_hunks = lines.iter().any(|line| line.text.starts_with("@@ "));
    if !has_hunks && !lines.iter().any(is_signed) {
        return None;
    }
    let ends_file = |line: &Line| {
        let text = &*line.text;
        let in_diff = text.is_empty() || text.starts_with([' ', '+', '-', '@', '\\']);
        !in_diff || text.starts_with("+++ ") || text.starts_with("-----") || text == "-- "
    };
    let new_side = |file: &[Line<'a>]| {
        let mut kept: Vec<Line> =
            file.iter().filter(|line| !line.text.starts_with(['-', '@', '\\'])).cloned().collect();
        // Mail strips the space of an empty context line, so an empty line may be in the diff or around it.
        let end = kept.iter().rposition(|line| !line.text.is_empty()).map_or(0, |last| last + 1);
        kept.truncate(end);
        kept.drain(..kept.iter().take_while(|line| line.text.is_empty()).count());
        kept.iter_mut().for_each(|line| line.replace_prefix(1, 0));
        (shape::score(&kept), kept)
    };
    let (inner, others) = best(lines.split(ends_file).map(new_side))?;
    Some((inner, format!("Took the new side of the diff{others}.")))
}

/// The indentation of a whole file is that of its keys. A bare body is indented afresh later.
fn dedent<'a>(lines: &[Line<'a>]) -> Peeled<'a> {
    let key = lines.iter().find(|line| {
        let text = line.text.trim_start();
        text.starts_with("body:") || super::dump::is_header(text)
    })?;
    let prefix = &key.text[..key.text.len() - key.text.trim_start_matches([' ', '\t']).len()];
    if prefix.is_empty() {
        return None;
    }
    let mut inner = lines.to_vec();
    for line in &mut inner {
        line.replace_prefix(line.text.bytes().zip(prefix.bytes()).take_while(|(a, b)| a == b).count(), 0);
    }
    Some((inner, "Removed the extra indentation.".into()))
}

/// Drops prose before the first document and after the last.
pub(super) fn trim_prose(lines: &mut Vec<Line>, notes: &mut Vec<Message>) {
    let is_prose = |line: &Line| !line.is_blank() && !line.text.trim_start().starts_with('#');
    let is_structure = |line: &Line| shape::is_document_start(&line.text) || shape::is_document_key(&line.text);
    let length = lines.len();

    let last_body = lines.iter().rposition(|line| shape::is_document_key(&line.text));
    let tail = last_body.map_or(length, |body| body + 1);
    // Without a closing `...`, the file ends where a sentence starts in the first column.
    let is_end = |line: &Line| line.text.trim_end() == "..." || is_sentence(&line.text);
    if let Some(end) = lines[tail..].iter().position(is_end).map(|at| tail + at) {
        let end = end + usize::from(lines[end].text.starts_with("..."));
        let is_marker = |line: &Line| matches!(line.text.trim_end(), "..." | "---");
        if lines[end..].iter().any(|line| is_prose(line) && !is_marker(line)) && shape::score(&lines[end..]) == 0 {
            lines.truncate(end);
        }
    }
    if let Some(first) = lines.iter().position(is_structure)
        && let Some(prose) = lines[..first]
            .iter()
            .rposition(|line| is_prose(line) && !is_key(&line.text) && !shape::is_mistyped_key(&line.text))
    {
        // RUN lines count wherever they stand.
        let mut position = 0..;
        lines.retain(|line| position.next() > Some(prose) || line.text.starts_with("# RUN:"));
    }
    if lines.len() != length {
        notes.push(Message::note("Left out the text around the MIR."));
    }
}

/// `key: value` with a key as MIR spells them, or an indented line below one.
fn is_key(text: &str) -> bool {
    let key = text.split_once(':').map_or("", |(key, _)| key);
    text.starts_with("  ")
        || (key.starts_with(|c: char| c.is_ascii_lowercase())
            && key.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && !key.starts_with("http"))
}

fn is_sentence(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic())
        && !is_key(text)
        && !shape::is_mir(text)
        && !shape::is_mistyped_code(text)
        && !shape::is_mistyped_key(text)
}
