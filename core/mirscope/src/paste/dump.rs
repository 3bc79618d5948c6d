//! Turns llc's `-print-after` and `-print-changed` dumps into MIR.

use std::borrow::Cow;

use api::Message;

use super::{Line, bare, shape};

const HEADER: &str = "# Machine code for function ";

pub(super) fn is_header(text: &str) -> bool {
    text.starts_with(HEADER)
}

struct Dump<'a> {
    name: String,
    tracks_liveness: bool,
    /// The pass named in the banner above it.
    banner: Option<String>,
    lines: Vec<Line<'a>>,
}

pub(super) fn to_mir<'a>(lines: Vec<Line<'a>>, notes: &mut Vec<Message>) -> Vec<Line<'a>> {
    let (dumps, total) = last_dumps(lines);
    let mut documents = Vec::new();
    for dump in &dumps {
        documents.extend(document(dump));
    }
    let names: Vec<&str> = dumps.iter().map(|dump| dump.name.as_str()).collect();
    let mut file = bare::ir_module(&names, &documents);
    file.extend(documents);

    let which = if total > dumps.len() { "the last dump of each function" } else { "llc's dump" };
    let banner = dumps.last().and_then(|dump| dump.banner.as_ref()).map(|pass| format!(" ({pass})"));
    notes.push(Message::note(format!("Turned {which}{} into MIR.", banner.unwrap_or_default())).with_help(
        "A dump has no IR, debug info, call masks or machineFunctionInfo, so these are inferred or take their defaults. \
         `llc -stop-after=PASS` prints them all.",
    ));
    file
}

/// The last dump of each function, and how many dumps there were.
fn last_dumps(lines: Vec<Line>) -> (Vec<Dump>, usize) {
    let mut dumps: Vec<Dump> = Vec::new();
    let mut positions = std::collections::BTreeMap::new();
    let (mut total, mut banner, mut open) = (0, None, None);
    for line in lines {
        if let Some((_, title)) = line.text.split_once("*** IR Dump ") {
            let pass = title.rsplit_once('(').and_then(|(_, rest)| rest.split_once(')'));
            let when = if title.starts_with("Before") { "before" } else { "after" };
            banner = pass.map(|(pass, _)| format!("{when} {pass}"));
            open = None;
        } else if let Some(rest) = line.text.strip_prefix(HEADER) {
            let (name, properties) = rest.rsplit_once(':').unwrap_or((rest, ""));
            let tracks_liveness = properties.contains("TracksLiveness");
            let dump = Dump { name: name.to_owned(), tracks_liveness, banner: banner.take(), lines: Vec::new() };
            let at = *positions.entry(dump.name.clone()).or_insert(dumps.len());
            match dumps.get_mut(at) {
                Some(earlier) => *earlier = dump,
                None => dumps.push(dump),
            }
            open = Some(at);
            total += 1;
        } else if line.text.starts_with("# End machine code") {
            open = None;
        } else if let Some(at) = open {
            dumps[at].lines.push(line);
        }
    }
    (dumps, total)
}

fn document<'a>(dump: &Dump<'a>) -> Vec<Line<'a>> {
    let mut lines = dump.lines.clone();
    lines.iter_mut().for_each(remove_slot_index);
    let first_block = lines.iter().position(|line| shape::is_block_label(&line.text)).unwrap_or(lines.len());
    let mut body = lines.split_off(first_block);

    let mut out = vec![Line::supplied("---"), Line::supplied(format!("name: '{}'", dump.name.replace('\'', "''")))];
    if dump.tracks_liveness {
        out.push(Line::supplied("tracksRegLiveness: true"));
    }
    out.extend(live_ins(&lines, &body));
    out.extend(frame_objects(&lines));
    out.extend(bare::implied_keys(&body));
    out.push(Line::supplied("body: |"));
    body.retain(|line| !["; predecessors:", "DBG_"].iter().any(|start| line.text.trim_start().starts_with(start)));
    bare::indent_body(&mut body);
    for line in &mut body {
        line.text = Cow::Owned(match shape::is_block_label(&line.text) {
            true => block_label(&line.text),
            false => without_ir(&line.text),
        });
    }
    out.extend(body);
    out.push(Line::supplied("..."));
    out
}

/// Dumps with slot indexes start their lines with `16B`.
fn remove_slot_index(line: &mut Line) {
    let digits = line.text.bytes().take_while(u8::is_ascii_digit).count();
    if digits > 0 && line.text[digits..].starts_with('B') {
        let rest = line.text[digits + 1..].trim_start_matches([' ', '\t']).len();
        line.replace_prefix(line.text.len() - rest, 0);
    }
}

/// `Function Live Ins: $sgpr0 in %1, $vgpr0`
fn live_ins(header: &[Line], body: &[Line]) -> Vec<Line<'static>> {
    let Some(list) = header.iter().find_map(|line| line.text.strip_prefix("Function Live Ins:")) else {
        return Vec::new();
    };
    let entry = |entry: &str| match entry.trim().split_once(" in ") {
        // The list outlives the virtual registers in it.
        Some((physical, copy)) if body.iter().any(|line| line.text.contains(&format!("{copy}:"))) => {
            Line::supplied(format!("  - {{ reg: '{physical}', virtual-reg: '{copy}' }}"))
        }
        parts => Line::supplied(format!("  - {{ reg: '{}' }}", parts.map_or(entry.trim(), |parts| parts.0))),
    };
    std::iter::once(Line::supplied("liveins:")).chain(list.split(',').map(entry)).collect()
}

/// `fi#0: id=1 size=4, align=4, at location [SP+4]`. Fixed objects have negative numbers.
fn frame_objects(header: &[Line]) -> Vec<Line<'static>> {
    let objects = header.iter().filter_map(|line| {
        let (index, rest) = line.text.trim_start().strip_prefix("fi#")?.split_once(':')?;
        Some((index.parse::<i32>().ok()?, rest))
    });
    let objects: Vec<_> = objects.collect();
    let fixed_count = objects.iter().filter(|object| object.0 < 0).count() as i64;
    let (mut fixed, mut plain) = (vec![Line::supplied("fixedStack:")], vec![Line::supplied("stack:")]);
    for (index, text) in objects.into_iter().filter(|object| object.1.trim() != "dead") {
        let number = |key: &str| {
            let rest = text.split_once(key)?.1.trim_start_matches('+');
            rest.split(|c: char| !c.is_ascii_digit() && c != '-').next()?.parse::<i64>().ok()
        };
        let kind = match (number("size="), number("id=")) {
            (None, _) => "type: variable-sized".to_owned(),
            (Some(size), Some(1)) => format!("type: spill-slot, stack-id: sgpr-spill, size: {size}"),
            (Some(size), _) => format!("size: {size}"),
        };
        let (offset, alignment) = (number("[SP").unwrap_or(0), number("align=").unwrap_or(1));
        let (list, id) =
            if index < 0 { (&mut fixed, i64::from(index) + fixed_count) } else { (&mut plain, index.into()) };
        list.push(Line::supplied(format!("  - {{ id: {id}, {kind}, offset: {offset}, alignment: {alignment} }}")));
    }
    [fixed, plain].into_iter().filter(|list| list.len() > 1).flatten().collect()
}

/// `bb.1.loop (%ir-block.3, align 16):` without its ties to the IR.
fn block_label(text: &str) -> String {
    let rest = text.trim_start().trim_start_matches("bb.");
    let number = &rest[..rest.bytes().take_while(u8::is_ascii_digit).count()];
    let attributes = rest.split_once(" (").and_then(|(_, rest)| rest.split_once(')')).map_or("", |(list, _)| list);
    let kept: Vec<_> = attributes.split(", ").filter(|item| !item.is_empty() && !item.contains("%ir")).collect();
    if kept.is_empty() { format!("  bb.{number}:") } else { format!("  bb.{number} ({}):", kept.join(", ")) }
}

/// An instruction or successor list without what only the IR could resolve.
fn without_ir(text: &str) -> String {
    let mut text = text.to_owned();
    if text.trim_start().starts_with("successors:") || text.contains("debug-location") {
        text.truncate(text.rfind(';').unwrap_or(text.len()));
    }
    let until = |ends: &'static str| move |rest: &str| rest.find(|c| ends.contains(c)).unwrap_or(rest.len());
    for preposition in [" from %ir.", " into %ir.", " on %ir."] {
        text = rewrite(&text, preposition, until(",)"), |_| String::new());
    }
    for metadata in [", !", ", debug-location !"] {
        text = rewrite(&text, metadata, until(",):"), |_| String::new());
    }
    text = rewrite(&text, " debug-location !", until(" "), |_| String::new());
    text = rewrite(&text, "<regmask", |rest| rest.find('>').map_or(0, |end| end + 1), |_| "csr_amdgpu".to_owned());
    rewrite(&text, "%stack.", until(" ,)"), |slot| format!("%stack.{}", slot.split('.').next().unwrap_or_default()))
}

/// Replaces each `start`, and the `length` bytes after it, with what `with` makes of those bytes.
fn rewrite(text: &str, start: &str, length: impl Fn(&str) -> usize, with: impl Fn(&str) -> String) -> String {
    let mut out = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(start) {
        let (taken, remaining) = after.split_at(length(after));
        out.extend([before, &with(taken)]);
        rest = remaining;
    }
    out + rest
}
