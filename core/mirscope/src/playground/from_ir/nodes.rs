//! The DAGs on one side of a phase, as text and as a graph.

use api::{Change, Graph, GraphBlock, Notation, Remark, RemarkKind, make};
use llc::Phase;
use llc::film::{Frame, Still};
use rustc_hash::{FxHashMap, FxHashSet};

use super::outline::{Line, Outline, Role, family_of};
use crate::playground::input::Input;

/// Further blocks are drawn only while the picture has no more nodes than this.
const MAX_DRAWN: usize = 120;

pub(super) fn before(frame: &Frame) -> &[Still] {
    &frame.before
}

pub(super) fn after(frame: &Frame) -> &[Still] {
    frame.after.as_deref().unwrap_or_default()
}

/// Selection may come to one block twice, for the tests of a `switch`, so parts are named by their place.
fn part_name(at: usize) -> String {
    at.to_string()
}

pub(super) fn outline(frames: &[Frame], side: fn(&Frame) -> &[Still], input: &Input) -> Outline {
    let mut outline = Outline { notation: Notation::Dag, ..Outline::default() };
    let mut places = 0..;
    for blocks in frames.chunk_by(|a, b| a.function == b.function) {
        let first = outline.lines.len();
        outline.push(&format!("; @{}", blocks[0].function), Line::default());
        for (frame, at) in blocks.iter().zip(&mut places) {
            outline.push(&format!("{}:", frame.block), Line::default());
            let start = outline.lines.len();
            for still in side(frame) {
                let mut line = Line { role: Role::Instruction(still.number), ..Line::default() };
                line.mark.family.extend(still.origin.and_then(|span| family_of(input, span)));
                outline.push(&format!("  {}", still.text), line);
            }
            outline.parts.insert(part_name(at), start..outline.lines.len());
        }
        outline.add_body(&blocks[0].function, first..outline.lines.len());
        outline.push("", Line::default());
    }
    outline
}

impl Outline {
    /// A name may hold any character.
    fn push(&mut self, text: &str, line: Line) {
        self.text.extend(text.chars().map(|c| if c.is_control() { ' ' } else { c }).chain(['\n']));
        self.lines.push(line);
    }
}

/// Says beside each node which rule has made, changed or replaced it.
pub(super) fn name_rules(frames: &[Frame], phase: Phase, old: &mut Outline, new: &mut Outline) {
    let say = |line: &mut Line, verb: &str, still: &Still| {
        if !still.rules.is_empty() && line.mark.change != Change::Same {
            let text = format!("{verb} by the rule {}", still.rules.join(", then "));
            line.add_remark(&make!(Remark { pass: phase.name().to_owned(), text, kind: RemarkKind::Done }));
        }
    };
    for (at, frame) in frames.iter().enumerate() {
        let numbers = |stills: &[Still]| stills.iter().map(|still| still.number).collect::<FxHashSet<u32>>();
        let (was_there, is_there) = (numbers(before(frame)), numbers(after(frame)));
        for (line, still) in old.lines[old.parts[&part_name(at)].clone()].iter_mut().zip(before(frame)) {
            if !is_there.contains(&still.number) {
                say(line, "replaced", still);
            }
        }
        for (line, still) in new.lines[new.parts[&part_name(at)].clone()].iter_mut().zip(after(frame)) {
            let verb = match phase {
                Phase::Select => "selected",
                _ if was_there.contains(&still.number) => "changed",
                _ => "made",
            };
            say(line, verb, still);
        }
    }
}

/// The first block that the phase changed, and those after it in its function that there is room for.
/// `shown` is the outline of their state after the phase.
pub(super) fn graph(frames: &[Frame], shown: &Outline) -> Option<Graph> {
    let lines = |at: usize| shown.parts[&part_name(at)].clone();
    let is_changed = |line: &Line| matches!(line.mark.change, Change::Added | Change::Edited);
    let first = (0..frames.len()).find(|&at| shown.lines[lines(at)].iter().any(is_changed)).unwrap_or(0);
    let function = &frames.get(first)?.function;
    let mut nodes: Vec<GraphBlock> = Vec::new();
    let mut last = first;
    for (at, frame) in frames.iter().enumerate().skip(first).take_while(|(_, frame)| frame.function == *function) {
        if at > first && nodes.len() + after(frame).len() > MAX_DRAWN {
            break;
        }
        last = at;
        let mut positions = FxHashMap::default();
        for (still, line) in after(frame).iter().zip(lines(at)) {
            let position = nodes.len();
            positions.insert(still.number, position);
            for operand in still.operands.iter().filter_map(|number| positions.get(number)) {
                nodes[*operand].successors.push(position as u32);
            }
            for earlier in still.follows.iter().filter_map(|number| positions.get(number)) {
                nodes[*earlier].followers.push(position as u32);
            }
            let changed = is_changed(&shown.lines[line]);
            let detail = still.rules.last().filter(|_| changed).unwrap_or(&still.types).clone();
            let name = format!("t{} {}", still.number, still.operation);
            nodes.push(make!(GraphBlock { name, detail: Some(detail), changed, line: line as u32 + 1 }));
        }
    }
    let extent = match last - first {
        0 => frames[first].block.clone(),
        more => format!("{} and {more} more", frames[first].block),
    };
    Some(make!(Graph { function: function.clone(), extent: Some(extent), blocks: nodes }))
}
