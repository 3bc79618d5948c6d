//! Block placement: orders blocks so that the likeliest edges fall through and each loop lies in one piece.
//!
//! ```text
//! bb.0: S_CBRANCH_SCC1 %bb.2 (likely)    =>    bb.0: S_CBRANCH_SCC0 %bb.1
//! bb.1: ...    bb.2: ...                       bb.2: ...    bb.1: ...
//! ```
//!
//! Blocks are joined into chains, inner loops first, until the entry's chain holds them all.

mod chains;
mod loops;
mod successors;

use cranelift_entity::{EntitySet, SecondaryMap};
use mir::{Block, Error, Flag, Function, Probability, Result};
use rustc_hash::FxHashMap;

use super::duplication::{Duplicator, Stage};
use super::folding::Folder;
use super::{reversed, rewrite_exit};
use crate::analysis::{Frequencies, Loops, PostDominators};
use crate::{Context, Group, Pass};

const ALIGN_JUMP_TARGETS: Flag<u32> =
    Flag::count("align-all-nofallthru-blocks", 0, "Aligns every block that nothing falls into to 2 to this power.");
const ALIGN_ALL: Flag<u32> = Flag::count("align-all-blocks", 0, "Aligns every block to 2 to this power.");
const FOLD_AFTERWARDS: Flag<bool> =
    Flag::switch("branch-fold-placement", true, "Folds branches again once blocks are placed.");
const COPY_LIMIT: Flag<u32> =
    Flag::count("tail-dup-placement-threshold", 2, "The most instructions in a block that is copied while placing.");
const COPY_BLOCKS: Flag<bool> =
    Flag::switch("tail-dup-placement", true, "Copies short blocks into their predecessors while placing them.");

pub static PASS: Pass = Pass {
    name: "block-placement",
    title: "Branch Probability Basic Block Placement",
    sentence: "Orders the blocks so that likely branches fall through, copying short blocks where that helps.",
    group: Group::Late,
    optional: true,
    flags: &[COPY_BLOCKS.spec, COPY_LIMIT.spec, FOLD_AFTERWARDS.spec, ALIGN_ALL.spec, ALIGN_JUMP_TARGETS.spec],
    run,
    ..Pass::BASE
};

/// Searches over a block's predecessors give up beyond this many.
const MOST_PREDS: usize = 1000;

#[derive(Default)]
struct Chain {
    blocks: Vec<Block>,
    /// How many edges still come in from chains that have not been placed.
    waiting: u32,
}

/// A chain that is being extended, and the blocks that it may take: those of one loop, or all.
struct Growth {
    chain: usize,
    top: Block,
    members: EntitySet<Block>,
}

/// A block to place next.
#[derive(Clone, Copy)]
struct Choice {
    block: Block,
    /// It is a good choice only if its other predecessors get copies of it.
    needs_copies: bool,
}

struct Placer<'a> {
    func: &'a mut Function,
    loops: Loops,
    frequencies: Frequencies,
    post_dominators: PostDominators,
    duplicator: Option<Duplicator>,
    chains: Vec<Chain>,
    chain_of: SecondaryMap<Block, usize>,
    /// The first blocks of chains that wait for nothing.
    ready: Vec<Block>,
    /// Successors that were chosen while looking at another block.
    planned: FxHashMap<Block, Choice>,
}

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    run_with(func, |_| {})
}

/// The pass, for a target that aligns loops once the order is final.
pub fn run_with(func: &mut Function, align_loops: fn(&mut Function)) -> Result<()> {
    if func.num_blocks() < 2 {
        return Ok(());
    } else if func.ir.global_attachment(func.id, "prof").is_some() {
        return Err(Error::unsupported("block placement with profile counts"));
    }
    let copies = func.options.get(COPY_BLOCKS);
    let size = match func.options.given(COPY_LIMIT).map(|size| size as usize) {
        _ if copies && func.optimizes_for_size() => 1,
        given => given.unwrap_or(if func.options.level >= 3 { 4 } else { 2 }),
    };
    let copied_size = if size == 0 { func.options.get(super::duplication::SIZE) as usize } else { size };
    let loops = Loops::of_function(func);
    let mut placer = Placer {
        frequencies: Frequencies::new(func, &loops),
        post_dominators: PostDominators::new(func),
        duplicator: copies.then_some(Duplicator { stage: Stage::Placing, size: copied_size }),
        chains: Vec::new(),
        chain_of: SecondaryMap::new(),
        ready: Vec::new(),
        planned: FxHashMap::default(),
        loops,
        func,
    };
    placer.plan_triangles();
    placer.place_all();
    // Only tails that are too long to be copied again are merged.
    if placer.func.num_blocks() > 3
        && placer.func.options.get(FOLD_AFTERWARDS)
        && Folder::new(placer.func, &mut placer.frequencies, Some(&mut placer.loops), size + 1).run()?
    {
        placer.post_dominators = PostDominators::new(placer.func);
        placer.planned.clear();
        placer.place_all();
    }
    take_likely_branch_first(func);
    align_loops(func);
    align_as_asked(func);
    Ok(())
}

fn take_likely_branch_first(func: &mut Function) {
    for block in func.block_list() {
        if let Some(exit) = func.analyze_exit(block).filter(|_| !func.optimizes_for_size())
            && let Some((taken, otherwise)) = exit.taken.zip(exit.otherwise)
            && func[block].probability_of(taken) < func[block].probability_of(otherwise)
            && let Some(swapped) = reversed(func, &exit, exit.otherwise, exit.taken)
        {
            rewrite_exit(func, block, &swapped);
        }
    }
}

fn align_as_asked(func: &mut Function) {
    let asked = |flag: Flag<u32>| func.options.given(flag).filter(|&log| log > 0).map(|log| log.min(32) as u8);
    let (all, jump_targets) = (asked(ALIGN_ALL), asked(ALIGN_JUMP_TARGETS));
    for block in func.block_list() {
        let is_jumped_to = func.prev_block(block).is_some_and(|prev| !func.has_edge(prev, block));
        if let Some(log) = all.or(jump_targets.filter(|_| is_jumped_to)) {
            func[block].log_align = log;
        }
    }
}

impl Placer<'_> {
    fn chance(&self, from: Block, to: Block) -> Probability {
        self.func[from].probability_of(to)
    }

    fn flow(&self, from: Block, to: Block) -> u64 {
        self.frequencies.of_edge(self.func, from, to)
    }

    fn chain(&self, block: Block) -> &Chain {
        &self.chains[self.chain_of[block]]
    }

    fn head_of(&self, block: Block) -> Block {
        self.chain(block).blocks.first().copied().unwrap_or(block)
    }

    fn is_head(&self, block: Block) -> bool {
        self.head_of(block) == block
    }

    fn is_end(&self, block: Block) -> bool {
        self.chain(block).blocks.last() == Some(&block)
    }

    fn are_chained(&self, a: Block, b: Block) -> bool {
        self.chain_of[a] == self.chain_of[b]
    }

    /// Whether `block` is still to be added to the growing chain.
    fn is_pending(&self, growth: &Growth, block: Block) -> bool {
        growth.members.contains(block) && self.chain_of[block] != growth.chain
    }

    fn place_all(&mut self) {
        self.chains.clear();
        let blocks = self.func.block_list();
        for &block in &blocks {
            // A block whose branches cannot be rewritten must keep the block that it falls into.
            let is_bound = |&prev: &Block| self.func.analyze_exit(prev).is_none() && self.func.can_fall_through(prev);
            if self.func.prev_block(block).filter(is_bound).is_none() {
                self.chains.push(Chain::default());
            }
            let last = self.chains.len() - 1;
            self.chain_of[block] = last;
            self.chains[last].blocks.push(block);
        }
        let mut nest = Vec::new();
        let mut pending = self.loops.outermost().to_vec();
        while let Some(id) = pending.pop() {
            nest.push(id);
            pending.extend(&self.loops[id].children);
        }
        nest.into_iter().rev().for_each(|id| self.place_loop(id));
        let entry = self.func.entry();
        self.grow(entry, &self.func.block_list(), true);
        let order: Vec<_> = self.chain(entry).blocks.iter().map(|&it| (it, self.func.next_block(it))).collect();
        order.iter().for_each(|&(block, _)| self.func.move_block_before(block, None));
        for (block, old_next) in order {
            self.func.update_branches(block, old_next);
        }
    }
}
