//! Drops blocks, labels and instructions, and mends what named them: branches, successors, PHIs and registers.
//!
//! ```text
//! %0:sreg_32 = S_MOV_B32 1      (dropped)
//! %1:sreg_32 = COPY %0          %1:sreg_32 = IMPLICIT_DEF
//! S_NOP 0, implicit %1          S_NOP 0, implicit %1
//! ```

use std::collections::{BTreeMap, BTreeSet};

use mir::Gather;

use super::instruction::{Instruction, Kind, indentation, kind, named_blocks};
use super::outline::{Line, Outline, Piece, edited, piece_of};
use super::values::{self, StandIn};

fn is_label(line: &Line) -> bool {
    matches!(kind(line.text), Kind::Label(_))
}

/// The entry stays, or the header of a loop could take its place.
pub(super) fn blocks(outline: &Outline) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for func in &outline.functions {
        let blocks = func.body().chunk_by(|_, next| !is_label(next)).filter(|lines| is_label(&lines[0]));
        pieces.extend(blocks.skip(1).map(piece_of));
    }
    pieces
}

/// Without its label, a block joins the one above.
pub(super) fn labels(outline: &Outline) -> Vec<Piece> {
    let labels = outline.functions.iter().flat_map(|func| func.body().iter().filter(|line| is_label(line)).skip(1));
    labels.map(Line::piece).collect()
}

/// The head of a bundle stands for all of it.
pub(super) fn instructions(outline: &Outline) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for body in outline.functions.iter().map(|func| func.body()) {
        for (at, line) in body.iter().enumerate().filter(|(_, line)| kind(line.text) == Kind::Instruction) {
            let mut last = 0;
            if Instruction::read(line.text).opens_bundle() {
                last = body[at..].iter().position(|line| kind(line.text) == Kind::BundleEnd).unwrap_or(0);
            }
            pieces.push(piece_of(&body[at..=at + last]));
        }
    }
    pieces
}

pub(super) fn drop_and_mend(outline: &Outline, pieces: &[Piece]) -> String {
    drop_with(outline, pieces, StandIn::ImplicitDef)
}

pub(super) fn drop_with(outline: &Outline, pieces: &[Piece], stand_in: StandIn) -> String {
    let lines_in = |piece: &Piece| {
        let first = outline.lines.partition_point(|line| line.start < piece.start);
        let end = piece.end;
        outline.lines[first..].iter().map(|line| line.start).take_while(move |&start| start < end)
    };
    let dropped: BTreeSet<usize> = pieces.iter().flat_map(lines_in).gather();
    let mut edits = Vec::new();
    for body in outline.functions.iter().map(|func| func.body()) {
        if body.iter().any(|line| dropped.contains(&line.start)) {
            let mut blocks = surviving_blocks(body, &dropped);
            mend_phis(&mut blocks);
            for block in &mut blocks {
                values::mend_physical(&mut block.lines, std::mem::take(&mut block.lost));
            }
            let lines = blocks.into_iter().flat_map(|block| block.lines).collect();
            edits.push((piece_of(body), values::mend_virtual(lines, body, stand_in).concat()));
        }
    }
    edited(outline.text, edits)
}

#[derive(Default)]
struct Block {
    /// `None` for the lines above the first label.
    number: Option<u32>,
    lines: Vec<String>,
    /// Whether its list of successors no longer holds. Without one, the parser works them out.
    has_new_edges: bool,
    /// The physical registers that its dropped instructions wrote.
    lost: BTreeSet<String>,
}

impl Block {
    fn instructions(&self) -> impl Iterator<Item = &String> {
        self.lines.iter().filter(|line| kind(line) == Kind::Instruction)
    }

    fn successors(&self, next: Option<u32>) -> BTreeSet<u32> {
        if let Some(list) = self.lines.iter().find(|line| kind(line) == Kind::Successors) {
            return named_blocks(list).gather();
        }
        let branches = self.instructions().filter(|line| !Instruction::read(line).is_phi());
        let mut successors: BTreeSet<u32> = branches.flat_map(|line| named_blocks(line)).gather();
        if !self.instructions().last().is_some_and(|line| Instruction::read(line).is_barrier()) {
            successors.extend(next);
        }
        successors
    }
}

/// What is left without the `dropped` lines, and without the branches to blocks that went with them.
fn surviving_blocks(body: &[Line], dropped: &BTreeSet<usize>) -> Vec<Block> {
    let number = |line: &Line| if let Kind::Label(number) = kind(line.text) { Some(number) } else { None };
    let gone: BTreeSet<u32> = body.iter().filter(|line| dropped.contains(&line.start)).filter_map(number).gather();
    let mut blocks = Vec::new();
    let mut block = Block::default();
    let mut has_joined = false;
    for line in body {
        let is_dropped = dropped.contains(&line.start);
        let names_gone = named_blocks(line.text).any(|number| gone.contains(&number));
        let inst = Instruction::read(line.text);
        match kind(line.text) {
            Kind::Label(_) if is_dropped => has_joined = true,
            Kind::Label(number) => {
                let next = Block { number: Some(number), lines: vec![line.text.to_owned()], ..Block::default() };
                blocks.push(std::mem::replace(&mut block, next));
                has_joined = false;
            }
            Kind::Successors if names_gone || has_joined => block.has_new_edges |= !is_dropped,
            Kind::LiveIns if has_joined => {}
            Kind::Instruction if is_dropped || names_gone && !inst.is_phi() => {
                let is_own = !has_joined || !is_dropped;
                block.has_new_edges |= is_own && !inst.is_phi() && named_blocks(line.text).next().is_some();
                let results = inst.mentions().into_iter().filter(|reg| reg.is_result && !reg.is_virtual());
                block.lost.extend(results.map(|reg| reg.name.to_owned()));
            }
            _ if is_dropped => {}
            Kind::Instruction if has_joined && inst.is_phi() => block.lines.extend(inst.as_implicit_def()),
            _ => block.lines.push(line.text.to_owned()),
        }
    }
    blocks.push(block);
    for block in blocks.iter_mut().filter(|block| block.has_new_edges) {
        block.lines.retain(|line| kind(line) != Kind::Successors);
    }
    blocks
}

/// Gives each PHI one value for each predecessor.
fn mend_phis(blocks: &mut [Block]) {
    let mut predecessors: BTreeMap<u32, BTreeSet<u32>> = BTreeMap::new();
    for (at, block) in blocks.iter().enumerate() {
        for successor in block.successors(blocks.get(at + 1).and_then(|next| next.number)) {
            predecessors.entry(successor).or_default().extend(block.number);
        }
    }
    for block in blocks {
        let sources = block.number.and_then(|number| predecessors.remove(&number)).unwrap_or_default();
        for line in block.lines.iter_mut().filter(|line| kind(line) == Kind::Instruction) {
            if let Some(mended) = mended_phi(line, &sources) {
                *line = mended;
            }
        }
    }
}

/// `None` if `line` is no PHI, or is right as it is.
fn mended_phi(line: &str, sources: &BTreeSet<u32>) -> Option<String> {
    let inst = Instruction::read(line);
    if !inst.is_phi() {
        return None;
    }
    let operands: Vec<&str> = inst.operands.split(',').map(str::trim).collect();
    let pairs = operands.chunks_exact(2).filter_map(|pair| Some((named_blocks(pair[1]).next()?, pair[0])));
    let values: BTreeMap<u32, &str> = pairs.gather();
    if values.keys().eq(sources) {
        return None;
    }
    if sources.is_empty() {
        return inst.as_implicit_def();
    }
    let any = values.values().next()?.rsplit(' ').next()?;
    let pair = |source: &u32| match values.get(source) {
        Some(value) => format!("{value}, %bb.{source}"),
        None => format!("undef {any}, %bb.{source}"),
    };
    let pairs: Vec<String> = sources.iter().map(pair).collect();
    Some(format!("{}{} = {} {}\n", indentation(line), inst.results?.trim(), inst.opcode, pairs.join(", ")))
}
