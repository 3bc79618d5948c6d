//! Stands in for the values of dropped instructions, and cuts the chains that compute the values that stay.

use std::collections::{BTreeMap, BTreeSet};

use mir::Gather;

use super::body;
use super::instruction::{Instruction, Kind, Mention, indentation, kind};
use super::outline::{Line, Outline, Piece, edited};

/// What a generic register has in the place of a class.
const BANKS: [&str; 5] = ["_", "sgpr", "vgpr", "agpr", "vcc"];

/// What becomes of a virtual register that is still read, and no longer written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum StandIn {
    ImplicitDef,
    /// Its reads are marked. The verifier allows this, but llc's SSA passes crash on a register with no definition.
    Undef,
}

fn mentions(line: &str) -> Vec<Mention<'_>> {
    if kind(line) == Kind::Instruction { Instruction::read(line).mentions() } else { Vec::new() }
}

fn virtuals(line: &str) -> impl Iterator<Item = Mention<'_>> {
    mentions(line).into_iter().filter(Mention::is_virtual)
}

fn mark_undef(reg: &Mention) -> (Piece, String) {
    (reg.place.start..reg.place.start, "undef ".to_owned())
}

/// In the lines of a block, marks the reads of the `lost` registers that nothing else has given a value.
pub(super) fn mend_physical(lines: &mut [String], mut lost: BTreeSet<String>) {
    lost.retain(|name| !name.starts_with("$exec"));
    for line in lines {
        if lost.is_empty() {
            return;
        }
        if kind(line) == Kind::LiveIns {
            for reg in Instruction::read(line).mentions() {
                lost.remove(reg.name);
            }
        }
        let regs = mentions(line);
        let edits = regs.iter().filter(|reg| !reg.is_def && !reg.is_undef && lost.contains(reg.name)).map(mark_undef);
        let mended = edited(line, edits.collect());
        for reg in regs.iter().filter(|reg| reg.is_def) {
            lost.remove(reg.name);
        }
        *line = mended;
    }
}

/// Gives the `lines` that are left of `body` the definitions and the classes that went with the others.
pub(super) fn mend_virtual(mut lines: Vec<String>, body: &[Line], stand_in: StandIn) -> Vec<String> {
    let mut unstated: BTreeMap<&str, (&str, &str)> = BTreeMap::new();
    let mut unwritten: BTreeSet<&str> = BTreeSet::new();
    for reg in body.iter().flat_map(|line| virtuals(line.text)) {
        unstated.extend(reg.class.map(|class| (reg.name, (class, reg.ty))));
        unwritten.extend(reg.is_def.then_some(reg.name));
    }
    let classes = unstated.clone();
    let mut read = BTreeSet::new();
    for reg in lines.iter().flat_map(|line| virtuals(line)) {
        if reg.class.is_some() {
            unstated.remove(reg.name);
        }
        if reg.is_def {
            unwritten.remove(reg.name);
        } else {
            read.extend(unwritten.get(reg.name).copied());
        }
    }
    unwritten.retain(|name| read.contains(name));

    if stand_in == StandIn::ImplicitDef {
        let is_heading = |line: &String| matches!(kind(line), Kind::Idle | Kind::Successors | Kind::LiveIns);
        let label = lines.iter().position(|line| matches!(kind(line), Kind::Label(_))).map_or(0, |at| at + 1);
        let top = label + lines[label..].iter().take_while(|line| is_heading(line)).count();
        let first = body.iter().find(|line| kind(line.text) == Kind::Instruction);
        let indent = first.map_or("", |line| indentation(line.text));
        let definition = |name: &str| match classes.get(name) {
            Some((class, ty)) if BANKS.contains(class) => format!("{indent}{name}:{class}{ty} = G_IMPLICIT_DEF\n"),
            Some((class, ty)) => format!("{indent}{name}:{class}{ty} = IMPLICIT_DEF\n"),
            None => format!("{indent}{name} = IMPLICIT_DEF\n"),
        };
        unstated.retain(|name, _| !unwritten.contains(name));
        // They join those that are there, in one order, so that dropping one that is needed changes nothing.
        let known = lines[top..].iter().take_while(|line| is_stand_in(line)).count();
        let mut all: BTreeSet<String> = lines[top..top + known].iter().cloned().gather();
        all.extend(std::mem::take(&mut unwritten).into_iter().map(definition));
        lines.splice(top..top + known, all);
    }

    for line in &mut lines {
        let mut edits = Vec::new();
        for reg in virtuals(line) {
            if !reg.is_def && !reg.is_undef && unwritten.contains(reg.name) {
                edits.push(mark_undef(&reg));
            }
            if let Some((class, _)) = unstated.remove(reg.name) {
                edits.push((reg.place.end..reg.place.end, format!(":{class}")));
            }
        }
        *line = edited(line, edits);
    }
    lines
}

fn is_stand_in(line: &str) -> bool {
    line.trim_start().starts_with('%') && Instruction::read(line).is_implicit_def()
}

pub(super) fn computed(outline: &Outline) -> Vec<Piece> {
    let computes = |line: &&Line| {
        let inst = Instruction::read(line.text);
        let has_one_result = inst.results.is_some_and(|results| !results.contains(','));
        kind(line.text) == Kind::Instruction && has_one_result && !inst.is_implicit_def()
    };
    outline.body_lines().filter(computes).map(Line::piece).collect()
}

pub(super) fn make_implicit_defs(outline: &Outline, pieces: &[Piece]) -> String {
    let edit =
        |piece: &Piece| Some((piece.clone(), Instruction::read(&outline.text[piece.clone()]).as_implicit_def()?));
    edited(outline.text, pieces.iter().filter_map(edit).collect())
}

pub(super) fn undefined(outline: &Outline) -> Vec<Piece> {
    outline.body_lines().filter(|line| is_stand_in(line.text)).map(Line::piece).collect()
}

pub(super) fn make_undef(outline: &Outline, pieces: &[Piece]) -> String {
    body::drop_with(outline, pieces, StandIn::Undef)
}

/// The lines of `body` whose result another register could stand for, each with the two names: a copy of a whole
/// virtual register, and an `IMPLICIT_DEF` of the same class as one above it.
fn aliases<'a>(body: &[Line<'a>]) -> Vec<(Piece, &'a str, &'a str)> {
    let mut first_of_class = BTreeMap::new();
    let mut aliases = Vec::new();
    for line in body {
        let regs: Vec<Mention> = virtuals(line.text).collect();
        if regs.iter().any(|reg| reg.place.len() != reg.name.len()) {
            continue;
        }
        let (result, source) = match &regs[..] {
            [result] if is_stand_in(line.text) => {
                (result.name, *first_of_class.entry((result.class, result.ty)).or_insert(result.name))
            }
            [result, source] if Instruction::read(line.text).opcode == "COPY" => (result.name, source.name),
            _ => continue,
        };
        if result != source {
            aliases.push((line.piece(), result, source));
        }
    }
    aliases
}

pub(super) fn copies(outline: &Outline) -> Vec<Piece> {
    outline.functions.iter().flat_map(|func| aliases(func.body())).map(|(piece, ..)| piece).collect()
}

pub(super) fn forward_copies(outline: &Outline, pieces: &[Piece]) -> String {
    let chosen: BTreeSet<usize> = pieces.iter().map(|piece| piece.start).gather();
    let mut edits = Vec::new();
    for body in outline.functions.iter().map(|func| func.body()) {
        let mut names: BTreeMap<&str, &str> = BTreeMap::new();
        for (piece, result, source) in aliases(body).into_iter().filter(|(piece, ..)| chosen.contains(&piece.start)) {
            names.insert(result, names.get(source).copied().unwrap_or(source));
            edits.push((piece, String::new()));
        }
        for line in body.iter().filter(|line| !chosen.contains(&line.start)) {
            for reg in virtuals(line.text) {
                let start = line.start + reg.place.start;
                edits.extend(names.get(reg.name).map(|&name| (start..start + reg.name.len(), name.to_owned())));
            }
        }
    }
    edited(outline.text, edits)
}
