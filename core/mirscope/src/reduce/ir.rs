//! Drops functions and the parts of the IR module, and mends what named them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use mir::{Arrange, Gather};
use regex_lite::Regex;

use super::outline::{Line, Outline, Piece, edited, piece_of};
use super::pattern;
use crate::ir_text::extent;

/// What only a definition may have.
const LINKAGES: [&str; 7] =
    ["internal", "private", "linkonce", "linkonce_odr", "weak", "weak_odr", "available_externally"];

/// How MIR names the values and blocks of an IR function. Group 1 is what goes.
static LOCAL_NAMES: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    [
        r#"( (?:from|into|on) %ir\.(?:"[^"]*"|[\w.$-]+)(?: [+-] \d+)?)"#,
        r"(?:bb|%stack)\.\d+(\.[\w.$-]+)",
        r#"( \(%ir-block\.(?:"[^"]*"|[\w.$-]+)\))"#,
        r#"(%ir-block\.(?:"[^"]*"|[\w.$-]+), )"#,
        r"id: \d+(, name: [^,}]+)",
    ]
    .map(pattern)
});

/// How MIR names the module's metadata.
static METADATA: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(^\s*DBG_.*\n|,? debug-location (?:!\d+|!DILocation\([^)]*\))|, ![\w.]+ !\d+)"));

/// The functions, globals and other parts of the module, each as its lines.
pub(super) fn entities<'o, 'a>(outline: &'o Outline<'a>) -> Vec<&'o [Line<'a>]> {
    let mut entities = Vec::new();
    let mut rest = outline.ir_lines();
    while let Some(first) = rest.first() {
        let (entity, after) = rest.split_at(extent(rest.iter().map(|line| line.text)).lines);
        if !first.is_idle() {
            entities.push(entity);
        }
        rest = after;
    }
    entities
}

/// The number of the metadata node that `line` defines.
fn node_number<'a>(line: &Line<'a>) -> Option<&'a str> {
    let (number, _) = line.code().strip_prefix('!')?.split_once(" = ")?;
    number.bytes().all(|byte| byte.is_ascii_digit()).then_some(number)
}

fn nodes_in(text: &str) -> impl Iterator<Item = &str> {
    let numbers = text.split('!').skip(1).filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
    numbers.filter(|number| !number.is_empty())
}

/// The nodes that nothing leads to. They name each other in circles, so they can go only together.
pub(super) fn unused_metadata(outline: &Outline) -> Vec<Piece> {
    let mut unused: BTreeMap<&str, &Line> = BTreeMap::new();
    let mut used: Vec<&Line> = outline.body_lines().chain(outline.key_lines()).collect();
    for line in outline.ir_lines() {
        match node_number(line) {
            Some(number) => drop(unused.insert(number, line)),
            None => used.push(line),
        }
    }
    while let Some(line) = used.pop() {
        used.extend(nodes_in(line.text).filter_map(|number| unused.remove(number)));
    }
    let mut pieces: Vec<Piece> = unused.into_values().map(Line::piece).collect();
    pieces.arrange_by_key(|piece| piece.start);
    pieces
}

/// Functions, globals, types, groups of attributes, named metadata and the target's lines.
pub(super) fn declarations(outline: &Outline) -> Vec<Piece> {
    // llc refuses a compile unit that is in use and not listed.
    let has_debug_info = ["!dbg ", "debug-location ", "'!"].iter().any(|sign| outline.text.contains(sign));
    let may_go =
        |line: &Line| node_number(line).is_none() && !(has_debug_info && line.code().starts_with("!llvm.dbg.cu"));
    entities(outline).into_iter().filter(|entity| may_go(&entity[0])).map(piece_of).collect()
}

fn inner_lines<'o, 'a>(outline: &'o Outline<'a>) -> impl Iterator<Item = &'o [Line<'a>]> {
    entities(outline)
        .into_iter()
        .filter(|entity| entity.len() > 3 && entity[0].code().starts_with("define "))
        .map(|entity| &entity[1..entity.len() - 1])
}

pub(super) fn bodies(outline: &Outline) -> Vec<Piece> {
    inner_lines(outline).map(piece_of).collect()
}

pub(super) fn instructions(outline: &Outline) -> Vec<Piece> {
    inner_lines(outline).flatten().map(Line::piece).collect()
}

/// Group 1 of each match of `regex` in `lines`.
pub(super) fn matches<'a>(lines: impl IntoIterator<Item = &'a Line<'a>>, regex: &Regex) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for line in lines {
        let found = regex.captures_iter(line.text).filter_map(|groups| groups.get(1));
        pieces.extend(found.map(|found| line.start + found.start()..line.start + found.end()));
    }
    pieces
}

fn local_names(outline: &Outline) -> Vec<Piece> {
    let may_have_one = |line: &&Line| ["%ir", "bb.", "%stack.", " name: "].iter().any(|sign| line.text.contains(sign));
    let lines: Vec<&Line> = outline.body_lines().chain(outline.key_lines()).filter(may_have_one).collect();
    LOCAL_NAMES.iter().flat_map(|regex| matches(lines.iter().copied(), regex)).collect()
}

pub(super) fn drop_module(outline: &Outline, module: &[Piece]) -> String {
    let with_metadata = outline.body_lines().filter(|line| line.text.contains('!'));
    let debug_info = pattern(r"(?:debug-info-\w+): *'([^']*)'");
    let mut pieces = [module, &local_names(outline), &matches(with_metadata, &METADATA)].concat();
    pieces.extend(matches(outline.key_lines().filter(|line| line.text.contains("debug-info-")), &debug_info));
    outline.without(&pieces)
}

pub(super) fn empty_bodies(outline: &Outline, bodies: &[Piece]) -> String {
    let indent = outline.ir_lines().iter().find(|line| !line.code().is_empty()).map_or(2, Line::indent);
    let stub = |body: &Piece| (body.clone(), format!("{:indent$}  unreachable\n", ""));
    let mut edits: Vec<(Piece, String)> = bodies.iter().map(stub).collect();
    edits.extend(local_names(outline).into_iter().map(|name| (name, String::new())));

    // llc prints a node that only MIR names as an address, which it cannot read back.
    let nodes: BTreeSet<&str> =
        outline.body_lines().chain(outline.key_lines()).flat_map(|line| nodes_in(line.text)).gather();
    if let Some(last) = outline.ir_lines().last()
        && !nodes.is_empty()
    {
        let list: Vec<String> = nodes.iter().map(|number| format!("!{number}")).collect();
        let end = last.piece().end;
        edits.push((end..end, format!("{:indent$}!used.by.mir = !{{{}}}\n", "", list.join(", "))));
    }
    edited(outline.text, edits)
}

/// llc would make an empty machine function for a definition that has lost its own, so that becomes a declaration.
pub(super) fn drop_functions(outline: &Outline, documents: &[Piece]) -> String {
    let dropped = outline.functions.iter().filter(|func| documents.contains(&func.piece));
    let names: BTreeSet<&str> = dropped.filter_map(|func| func.name()).gather();
    let mut edits: Vec<(Piece, String)> = documents.iter().map(|piece| (piece.clone(), String::new())).collect();
    for entity in entities(outline) {
        if let Some((name, declaration)) = as_declaration(entity[0])
            && names.contains(name)
        {
            edits.push((piece_of(entity), declaration));
        }
    }
    edited(outline.text, edits)
}

/// The name of the function whose definition opens with `head`, and a line that only declares it.
pub(super) fn as_declaration(head: Line<'_>) -> Option<(&str, String)> {
    let (kind, rest) = head.code().strip_prefix("define ")?.split_once('@')?;
    let (name, _) = rest.split_once('(')?;
    let mut depth = 0;
    let end = rest.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ')' && depth == 0
    })?;
    let kind: Vec<&str> = kind.split_whitespace().filter(|word| !LINKAGES.contains(word)).collect();
    let tail = rest[end..].lines().next().unwrap_or_default();
    let groups: String = tail.split(' ').filter(|word| word.starts_with('#')).flat_map(|it| [" ", it]).collect();
    let indent = head.indent();
    Some((name.trim_matches('"'), format!("{:indent$}declare {} @{}{groups}\n", "", kind.join(" "), &rest[..=end])))
}
