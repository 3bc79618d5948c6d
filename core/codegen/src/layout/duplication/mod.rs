//! Tail duplication: a short block is copied into the predecessors that jump to it.
//!
//! ```text
//! bb.1: ...; S_BRANCH %bb.3    =>    bb.1: ...; S_ENDPGM 0
//! bb.3: S_ENDPGM 0
//! ```

mod renaming;

use mir::target::Exit;
use mir::{Block, Flag, Function, Inst, Operand, Properties, op};
use renaming::Renaming;

use super::{absorb, has_hidden_exit, remove_block, remove_branches, rewrite_exit};
use crate::{Group, Pass};

pub(super) const SIZE: Flag<u32> = Flag::count("tail-dup-size", 2, "The most instructions in a block that is copied.");
const INDIRECT_SIZE: Flag<u32> = Flag::count(
    "tail-dup-indirect-size",
    20,
    "The most instructions in a copied block that ends in an indirect branch.",
);
const MOST_PREDS: Flag<u32> =
    Flag::count("tail-dup-pred-size", 16, "A block with more predecessors, and too many successors, is not copied.");
const MOST_SUCCS: Flag<u32> =
    Flag::count("tail-dup-succ-size", 16, "A block with more successors, and too many predecessors, is not copied.");
const FLAGS: &[mir::flags::Spec] = &[SIZE.spec, INDIRECT_SIZE.spec, MOST_PREDS.spec, MOST_SUCCS.spec];

pub static EARLY: Pass = Pass {
    name: "early-tailduplication",
    title: "Early Tail Duplication",
    sentence: "Copies a short block into its predecessors while the code is in SSA form.",
    optional: true,
    clears: Properties::NO_PHIS,
    flags: FLAGS,
    run: |func, _| {
        run(func, Stage::Ssa);
        Ok(())
    },
    ..Pass::BASE
};

pub static LATE: Pass = Pass {
    name: "tailduplication",
    title: "Tail Duplication",
    sentence: "Copies a short block into the predecessors that jump to it.",
    group: Group::Late,
    optional: true,
    flags: FLAGS,
    run: |func, _| {
        run(func, Stage::Allocated);
        Ok(())
    },
    ..Pass::BASE
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Ssa,
    Allocated,
    /// While blocks are being placed, when their order says nothing yet.
    Placing,
}

#[derive(Clone, Copy)]
pub(super) struct Duplicator {
    pub stage: Stage,
    /// The most instructions that a copied block may have.
    pub size: usize,
}

fn run(func: &mut Function, stage: Stage) {
    let duplicator = Duplicator { stage, size: func.options.get(SIZE) as usize };
    // A cycle of blocks that only jump could be passed round without end.
    for _ in 0..func.num_blocks() + 8 {
        let mut changed = false;
        for block in func.block_list().into_iter().skip(1) {
            if !duplicator.is_worthwhile(func, block, only_jumps(func, block)) {
                continue;
            }
            let succs = distinct(func[block].succs());
            let mut renaming = (stage == Stage::Ssa).then(|| Renaming::new(func, block));
            let Some(receivers) = duplicator.copy_into_preds(func, block, None, renaming.as_mut()) else { continue };
            changed = true;
            renaming.iter().for_each(|renaming| renaming.extend_phis(func, &succs, &receivers));
            if is_unused(func, block) {
                remove_block(func, block);
            }
            renaming.into_iter().for_each(|renaming| renaming.finish(func));
        }
        if !changed {
            return;
        }
    }
}

fn distinct(blocks: &[Block]) -> Vec<Block> {
    let mut seen = rustc_hash::FxHashSet::default();
    blocks.iter().copied().filter(|&block| seen.insert(block)).collect()
}

pub(super) fn is_unused(func: &Function, block: Block) -> bool {
    func[block].preds().is_empty() && !func[block].has_address_taken()
}

/// Whether the block does nothing but pass control on.
pub(super) fn only_jumps(func: &Function, block: Block) -> bool {
    func[block].succs().len() == 1
        && !func[block].preds().is_empty()
        && func.first_non_debug(block).is_none_or(|first| func[first].is_unconditional_branch())
}

fn has_one_way_out(func: &Function, block: Block) -> bool {
    func[block].succs().len() <= 1 && func.analyze_exit(block).is_some_and(|exit| !exit.is_conditional())
}

pub(super) fn can_receive(func: &Function, pred: Block, block: Block) -> bool {
    has_one_way_out(func, pred) && !func[block].is_asm_branch_target
}

fn has_phis(func: &Function, block: Block) -> bool {
    func.phis(block).next().is_some()
}

/// The index of the value that `phi` takes from `pred`.
fn phi_input(func: &Function, phi: Inst, pred: Block) -> Option<(usize, Operand)> {
    func[phi].phi_inputs().find(|input| input.2 == pred).map(|(index, value, _)| (index, value))
}

impl Duplicator {
    pub(super) fn is_worthwhile(self, func: &Function, block: Block, only_jumps: bool) -> bool {
        let (is_ssa, succs) = (self.stage == Stage::Ssa, func[block].succs());
        if func.has_edge(block, block)
            || func.can_fall_through(block) && (self.stage != Stage::Placing || func.analyze_exit(block).is_none())
        {
            return false;
        }
        let is_indirect = func.last_inst(block).is_some_and(|last| func[last].is_indirect_branch());
        let is_computed_goto = !succs.is_empty() && succs.iter().all(|&succ| func[succ].ir_address_taken.is_some());
        let mut room = match if func.optimizes_for_size() { 1 } else { self.size } {
            _ if is_indirect && is_ssa => func.options.get(INDIRECT_SIZE) as usize,
            size if is_indirect && is_computed_goto => size.max(10),
            size => size,
        };
        for inst in func.insts(block) {
            let data = &func[inst];
            let is_unique = data.is_not_duplicable() && data.opcode() != op::CFI_INSTRUCTION
                || data.is_convergent()
                || data.opcode() == op::INLINEASM_BR
                || is_ssa && (data.is_return() || data.is_call());
            let size = match data.opcode() {
                op::BUNDLE => func.bundle(inst).count() - 1,
                _ => usize::from(!data.is_phi() && !data.is_meta()),
            };
            let Some(left) = room.checked_sub(size).filter(|_| !is_unique) else { return false };
            room = left;
        }
        let exceeds = |count: usize, flag: Flag<u32>| count > func.options.get(flag) as usize;
        let multiplies_phis = is_ssa
            && exceeds(func[block].preds().len(), MOST_PREDS)
            && exceeds(succs.len(), MOST_SUCCS)
            && succs.iter().chain([&block]).any(|&it| has_phis(func, it));
        let mut passed_on =
            succs.iter().flat_map(|&succ| func.phis(succ)).filter_map(|phi| phi_input(func, phi, block));
        !multiplies_phis
            && passed_on.all(|(_, value)| value.sub().is_none())
            && (!is_ssa || is_indirect || only_jumps || func[block].preds().iter().all(|&it| has_one_way_out(func, it)))
    }

    /// Returns the blocks that got a copy, or `None` if nothing changed. `above` will be placed just before `block`.
    pub(super) fn copy_into_preds(
        self,
        func: &mut Function,
        block: Block,
        above: Option<Block>,
        mut renaming: Option<&mut Renaming>,
    ) -> Option<Vec<Block>> {
        let preds = distinct(func[block].preds());
        if only_jumps(func, block) {
            let receivers: Vec<Block> = preds.into_iter().filter(|&pred| bypass(func, pred, block)).collect();
            return (!receivers.is_empty()).then_some(receivers);
        }
        let (falls, next) = (func.can_fall_through(block), func.next_block(block));
        let mut receivers = Vec::new();
        for &pred in &preds {
            let falls_in = || func.next_block(pred) == Some(block) && func.can_fall_through(pred);
            if !can_receive(func, pred, block) || above.map_or_else(falls_in, |above| above == pred) {
                continue;
            }
            remove_branches(func, pred);
            append_copy(func, block, pred, renaming.as_deref_mut());
            func.remove_edge(pred, block);
            for succ in func[block].succs().to_vec() {
                func.add_edge_with(pred, succ, Some(func[block].probability_of(succ)));
            }
            if falls {
                func.update_branches(pred, next);
            }
            receivers.push(pred);
        }
        let mut changed = !receivers.is_empty();
        if let Some(prev) = above.or(func.prev_block(block)).filter(|&prev| is_only_way_in(func, prev, block)) {
            changed |= remove_branches(func, prev) > 0;
            if func.terminators(prev).next().is_none() {
                if let Some(renaming) = renaming.as_deref_mut() {
                    append_copy(func, block, prev, Some(renaming));
                    func.insts(block).to_vec().into_iter().for_each(|inst| func.erase(inst));
                }
                absorb(func, prev, block);
                if falls {
                    func.update_branches(prev, next);
                }
                receivers.push(prev);
                changed = true;
            }
        }
        if let Some(renaming) = renaming.filter(|_| changed) {
            for pred in preds.into_iter().filter(|pred| !receivers.contains(pred)) {
                if func[pred].succs().len() == 1 {
                    renaming.pass_phi_values(func, pred);
                }
            }
        }
        changed.then_some(receivers)
    }
}

fn is_only_way_in(func: &Function, prev: Block, block: Block) -> bool {
    func[prev].succs() == [block]
        && func[block].preds().len() == 1
        && !func[block].has_address_taken()
        && func.analyze_exit(prev).is_some_and(|exit| !exit.is_conditional() && exit.taken.is_none_or(|it| it == block))
}

fn append_copy(func: &mut Function, block: Block, pred: Block, renaming: Option<&mut Renaming>) {
    if let Some(renaming) = renaming {
        return renaming.append_copy(func, pred);
    }
    for inst in func.insts(block).to_vec() {
        append_inst(func, inst, pred);
    }
}

fn append_inst(func: &mut Function, inst: Inst, pred: Block) -> Inst {
    let first_loc = func.loc_at(func.start(pred));
    let copy = func.emit_duplicate(func.end(pred), inst);
    if func[inst].opcode() == op::CFI_INSTRUCTION {
        func[copy].loc = first_loc;
    }
    copy
}

/// Sends `pred` straight to where `block` jumps. Returns whether it could.
fn bypass(func: &mut Function, pred: Block, block: Block) -> bool {
    let (target, next) = (func[block].succs()[0], func.next_block(pred));
    let is_ambiguous = func.has_edge(pred, target) && has_phis(func, target);
    let Some(exit) = func.analyze_exit(pred).filter(|_| !is_ambiguous && !has_hidden_exit(func, pred)) else {
        return false;
    };
    let otherwise = if exit.is_conditional() { exit.otherwise } else { exit.taken };
    let [taken, otherwise] =
        [exit.taken, otherwise].map(|to| to.or(next).map(|to| if to == block { target } else { to }));
    let mut exit =
        if taken == otherwise { Exit { taken, ..Exit::default() } } else { Exit { taken, otherwise, ..exit } };
    exit.otherwise = exit.otherwise.filter(|_| otherwise != next);
    exit.taken = taken.filter(|_| taken != next || exit.otherwise.is_some());
    rewrite_exit(func, pred, &exit);
    if func.has_edge(pred, target) {
        func.remove_edge(pred, block);
        func[pred].normalize_probabilities();
    } else {
        func.replace_edge(pred, block, target);
    }
    true
}
