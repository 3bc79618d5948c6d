//! Takes off what mail and Markdown put around a file: quotes, fences, diff signs, indentation and prose.

use api::Message;
use llc::Language;

use super::ir::hunk::{self, Hunk};
use super::{Line, ir, shape};

/// Replies to replies go no deeper than this.
const MAX_LAYERS: usize = 16;

/// What is left inside one layer, and what to say of it.
type Peeled<'a> = Option<(Vec<Line<'a>>, Vec<Message>)>;

pub(super) fn remove<'a>(mut lines: Vec<Line<'a>>, sought: Language, notes: &mut Vec<Message>) -> Vec<Line<'a>> {
    for _ in 0..MAX_LAYERS {
        let is_whole_file = match sought {
            Language::Mir => shape::is_whole_file(&lines),
            Language::Ir => ir::shape::is_whole_file(&lines),
        };
        if is_whole_file {
            break;
        }
        let layers = [unquote, unfence, undiff, dedent];
        let Some((inner, said)) = layers.iter().find_map(|peel| peel(&lines, sought)) else { break };
        lines = inner;
        for note in said {
            if notes.iter().all(|earlier| earlier.text != note.text) {
                notes.push(note);
            }
        }
    }
    lines
}

/// The line under any number of layers.
pub(super) fn buried(text: &str) -> &str {
    text.trim_start_matches(['>', '+', ' ', '\t'])
}

/// How much the line counts as code in the language that is sought.
fn weight(text: &str, sought: Language) -> usize {
    match sought {
        Language::Mir => usize::from(shape::is_mir(text)),
        Language::Ir => ir::shape::weight(text),
    }
}

fn buried_score<'a, 'text: 'a>(lines: impl IntoIterator<Item = &'a Line<'text>>, sought: Language) -> usize {
    lines.into_iter().map(|line| weight(buried(&line.text), sought)).sum()
}

fn unquote<'a>(lines: &[Line<'a>], sought: Language) -> Peeled<'a> {
    let is_quoted = |line: &&Line| line.text.trim_start_matches(' ').starts_with('>');
    let unquoted = lines.iter().filter(|line| !is_quoted(line));
    if buried_score(lines.iter().filter(is_quoted), sought) <= buried_score(unquoted, sought) {
        return None;
    }
    let mut inner: Vec<Line> = lines.iter().filter(is_quoted).cloned().collect();
    for line in &mut inner {
        let marker = line.indent() + 1;
        line.replace_prefix(marker + usize::from(line.text[marker..].starts_with(' ')), 0);
    }
    Some((inner, vec![Message::note("Removed the `>` quoting.")]))
}

fn unfence<'a>(lines: &[Line<'a>], sought: Language) -> Peeled<'a> {
    let mut parts = lines.split(|line| shape::is_fence(&line.text)).map(|part| (buried_score(part, sought), part));
    let before_any_fence = parts.next()?;
    let rest: Vec<_> = parts.collect();
    if rest.is_empty() {
        return None;
    }
    // A paste may lack its opening fence, so the text outside the fences is a candidate too.
    let (inner, others) = best(std::iter::once(before_any_fence).chain(rest))?;
    let name = match sought {
        Language::Mir => "MIR",
        Language::Ir => "IR",
    };
    Some((inner.to_vec(), vec![Message::note(format!("Took the {name} out of its Markdown fence{others}."))]))
}

/// The first part with the highest score, and a clause on the others that hold code.
fn best<T>(parts: impl Iterator<Item = (usize, T)>) -> Option<(T, String)> {
    let parts: Vec<_> = parts.filter(|part| part.0 > 0).collect();
    let others = if parts.len() > 1 { format!(" (the longest of {})", parts.len()) } else { String::new() };
    Some((parts.into_iter().rev().max_by_key(|part| part.0)?.1, others))
}

fn undiff<'a>(lines: &[Line<'a>], sought: Language) -> Peeled<'a> {
    let is_signed = |line: &Line| line.text.strip_prefix(['+', '-']).is_some_and(|rest| weight(rest, sought) > 0);
    if !lines.iter().any(|line| hunk::is_header(&line.text)) {
        // In a diff, no line of IR starts in the first column.
        let is_plain_ir = |line: &Line| !line.text.starts_with(' ') && ir::shape::is_top_level(&line.text);
        if !lines.iter().any(is_signed) || sought == Language::Ir && lines.iter().any(is_plain_ir) {
            return None;
        }
    }
    let ends_file = |line: &Line| {
        let text = &*line.text;
        let in_diff = text.is_empty() || text.starts_with([' ', '+', '-', '@', '\\']);
        !in_diff || text.starts_with("+++ ") || text.starts_with("-----") || text == "-- "
    };
    let files = lines.split(ends_file).map(|file| {
        let (kept, caveat) = match sought {
            Language::Mir => (new_side(file), None),
            Language::Ir => hunk::whole_parts(&hunks(file)),
        };
        (kept.iter().map(|line| weight(&line.text, sought)).sum(), (kept, caveat))
    });
    let ((inner, caveat), others) = best(files)?;
    let note = Message::note(format!("Took the new side of the diff{others}."));
    Some((inner, [note].into_iter().chain(caveat).collect()))
}

fn hunks<'a>(file: &[Line<'a>]) -> Vec<Hunk<'a>> {
    let parts = file.chunk_by(|_, next| !hunk::is_header(&next.text));
    let header = |first: &Line| hunk::is_header(&first.text).then(|| first.text.to_string());
    parts.map(|part| Hunk { header: header(&part[0]), lines: new_side(part) }).collect()
}

fn new_side<'a>(diff: &[Line<'a>]) -> Vec<Line<'a>> {
    let mut kept: Vec<Line> = diff.iter().filter(|line| !line.text.starts_with(['-', '@', '\\'])).cloned().collect();
    // Mail strips the space of an empty context line, so an empty line may be in the diff or around it.
    let end = kept.iter().rposition(|line| !line.text.is_empty()).map_or(0, |last| last + 1);
    kept.truncate(end);
    kept.drain(..kept.iter().take_while(|line| line.text.is_empty()).count());
    kept.iter_mut().for_each(|line| line.replace_prefix(1, 0));
    kept
}

/// The indentation of a whole file is that of its keys or its entities. A bare body is indented afresh later.
fn dedent<'a>(lines: &[Line<'a>], sought: Language) -> Peeled<'a> {
    let mut texts = lines.iter().map(|line| &*line.text);
    let prefix = match sought {
        Language::Mir => indentation(
            texts.find(|text| text.trim_start().starts_with("body:") || super::dump::is_header(text.trim_start()))?,
        ),
        Language::Ir => {
            texts.filter(|text| ir::shape::is_top_level(text)).map(indentation).min_by_key(|prefix| prefix.len())?
        }
    };
    if prefix.is_empty() {
        return None;
    }
    let mut inner = lines.to_vec();
    for line in &mut inner {
        line.replace_prefix(line.text.bytes().zip(prefix.bytes()).take_while(|(a, b)| a == b).count(), 0);
    }
    Some((inner, vec![Message::note("Removed the extra indentation.")]))
}

fn indentation(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches([' ', '\t']).len()]
}

/// Drops prose before the first MIR document and after the last.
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
