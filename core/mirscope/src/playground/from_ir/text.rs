//! Finds the instructions of a module in its printed text, be that the module alone or the top of a MIR file.

use api::{Graph, GraphBlock, Notation, make};
use mir::Span;
use mir::ir::{BlockId, GlobalId, Module, ValueId};
use rustc_hash::FxHashMap;

use super::outline::{Line, Outline, Role, family_of};
use crate::playground::input::Input;

/// No instruction has these numbers.
const HEADER: u32 = u32::MAX;
const END: u32 = u32::MAX - 1;

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub inst: ValueId,
    pub block: BlockId,
    /// Where it, or what it was made from, stands in the input.
    pub span: Span,
}

/// A function's instructions in order.
pub(super) type Places = Vec<Place>;

pub(super) fn places(ir: &Module, function: GlobalId) -> Places {
    ir.instructions(function).map(|(inst, data)| Place { inst, block: data.parent, span: data.span }).collect()
}

/// Those of each function, in the order in which they are printed.
pub(super) fn places_in(ir: &Module) -> Vec<(String, Places)> {
    ir.definitions().into_iter().map(|function| (ir[function].name().to_owned(), places(ir, function))).collect()
}

/// `text` prints `functions`, which were read from `input`.
pub(super) fn outline(text: &str, functions: &[(String, Places)], input: &Input) -> Outline {
    let texts: Vec<&str> = text.lines().collect();
    let lines = vec![Line::default(); texts.len()];
    let mut outline = Outline { text: text.to_owned(), notation: Notation::Ir, lines, ..Outline::default() };
    let margin = if text.starts_with("--- |") { 2 } else { 0 };
    let code = |at: usize| texts[at].get(margin..).unwrap_or_default();
    let mut headers = (0..texts.len()).filter(|&at| code(at).starts_with("define "));
    for ((name, places), first) in functions.iter().zip(&mut headers) {
        let last = (first..texts.len()).find(|&at| code(at) == "}").unwrap_or(first);
        outline.lines[first].role = Role::Instruction(HEADER);
        outline.lines[last].role = Role::Instruction(END);
        let mut places = places.iter().peekable();
        for at in first + 1..last {
            // Debug records, and the further lines of one instruction, are indented deeper or close a bracket.
            let is_instruction = code(at).strip_prefix("  ").is_some_and(|rest| !rest.starts_with([' ', ']']));
            let line = &mut outline.lines[at];
            if is_instruction && let Some(place) = places.next() {
                line.role = Role::Instruction(place.inst.as_u32());
                line.mark.family.extend(family_of(input, place.span));
            } else if code(at).starts_with(|first| first != ' ')
                && let Some(place) = places.peek()
            {
                line.role = Role::Label(place.block.as_u32());
            }
        }
        outline.parts.insert(name.clone(), first..last + 1);
        outline.add_body(name, first..last + 1);
    }
    outline
}

/// The control flow of the picked function, or else the first. `shown` is the outline of `ir`.
pub(super) fn graph(ir: &Module, shown: &Outline, picked: Option<&str>) -> Option<Graph> {
    let function = ir.definitions().into_iter().find(|&id| picked.is_none_or(|name| name == ir[id].name()))?;
    let part = shown.parts.get(ir[function].name())?;
    let blocks = &ir.func(function).blocks;
    let positions: FxHashMap<BlockId, u32> = blocks.iter().copied().zip(0..).collect();
    let label = |at: usize| if let Role::Label(block) = shown.lines[at].role { Some((block, at)) } else { None };
    let labels: FxHashMap<u32, usize> = part.clone().filter_map(label).collect();
    let node = |&block: &BlockId| {
        let targets = ir.insts_backwards(block).next().map_or(&[][..], |last| &ir[last].blocks);
        make!(GraphBlock {
            name: format!("%{}", ir[block].name),
            line: *labels.get(&block.as_u32()).unwrap_or(&part.start) as u32 + 1,
            instructions: ir.insts(block).count() as u32,
            successors: targets.iter().filter_map(|next| positions.get(next).copied()).collect(),
        })
    };
    Some(make!(Graph { function: ir[function].name().to_owned(), blocks: blocks.iter().map(node).collect() }))
}
