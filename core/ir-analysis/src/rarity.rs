//! Blocks that are known to run rarely, because they call something cold or can only end in `unreachable`.

use ir::{BlockId, GlobalId, Module, Op, intrinsic};
use rustc_hash::FxHashMap;

use crate::{Cycle, Cycles, Dominators, Loop, Loops, PostDominators, Walk};

// Weights of blocks.
pub(crate) const NEVER: u64 = 0;
const ONCE: u64 = 1;
const COLD: u64 = 0xffff;
pub(crate) const ORDINARY: u64 = 0xf_ffff;

/// The innermost loop of a block, or else the cycle with several entries that holds it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Round {
    Loop(Loop),
    Tangle(Cycle),
}

pub(crate) struct Rarity<'a> {
    loops: &'a Loops,
    /// Those that are reached, in reverse post-order.
    blocks: Vec<BlockId>,
    rounds: FxHashMap<BlockId, Round>,
    of_block: FxHashMap<BlockId, u64>,
    of_round: FxHashMap<Round, u64>,
}

/// Carries weights backwards from the blocks that have one of their own.
struct Spread<'a, 'r> {
    ir: &'r Module,
    rarity: &'r mut Rarity<'a>,
    dominators: Dominators,
    post_dominators: PostDominators,
    cycles: Cycles,
    due_blocks: Vec<BlockId>,
    /// Each stands for its round.
    due_rounds: Vec<BlockId>,
}

impl<'a> Rarity<'a> {
    pub fn new(ir: &Module, function: GlobalId, loops: &'a Loops) -> Rarity<'a> {
        let cfg = ir.cfg(function);
        let (blocks, cycles) = (Walk::new(&cfg).reverse_post_order(), Cycles::new(&cfg));
        let round_of =
            |block| loops.of(block).map(Round::Loop).or_else(|| cycles.enclosing(block).last().map(Round::Tangle));
        let rounds = blocks.iter().filter_map(|&block| Some((block, round_of(block)?))).collect();
        let seeds: Vec<_> = blocks.iter().filter_map(|&block| Some((block, own_weight(ir, block)?))).collect();
        let mut rarity =
            Rarity { loops, blocks, rounds, of_block: FxHashMap::default(), of_round: FxHashMap::default() };
        let (dominators, post_dominators) = (Dominators::new(&cfg), PostDominators::new(&cfg));
        let mut spread = Spread {
            ir,
            rarity: &mut rarity,
            dominators,
            post_dominators,
            cycles,
            due_blocks: Vec::new(),
            due_rounds: Vec::new(),
        };
        for (block, weight) in seeds {
            spread.weigh(block, weight);
        }
        spread.finish();
        rarity
    }

    pub fn blocks(&self) -> &[BlockId] {
        &self.blocks
    }

    /// With its ends swapped, this tells whether an edge leaves a loop.
    pub fn enters_loop(&self, from: BlockId, to: BlockId) -> bool {
        match self.rounds.get(&to) {
            Some(&Round::Loop(id)) => !self.loops.contains(id, from),
            round => round.is_some() && self.rounds.get(&from) != round,
        }
    }

    pub fn of_edge(&self, from: BlockId, to: BlockId) -> Option<u64> {
        if self.enters_loop(from, to) { self.of_round.get(&self.rounds[&to]) } else { self.of_block.get(&to) }.copied()
    }

    /// `None` unless all have a weight.
    fn heaviest(&self, from: BlockId, targets: &[BlockId]) -> Option<u64> {
        targets.iter().map(|&to| self.of_edge(from, to)).collect::<Option<Vec<u64>>>()?.into_iter().max()
    }
}

fn own_weight(ir: &Module, block: BlockId) -> Option<u64> {
    let calls = |attr| ir.insts(block).any(|inst| ir[inst].op == Op::Call && ir.call_has(inst, attr));
    let end = ir.end(block);
    let deoptimises = ir.prev(end).is_some_and(|last| ir.intrinsic(last) == Some(intrinsic::EXPERIMENTAL_DEOPTIMIZE));
    if ir[end].op == Op::Unreachable || deoptimises {
        return Some(if calls("noreturn") { ONCE } else { NEVER });
    }
    if ir.first_non_phi(block).is_some_and(|first| ir[first].op == Op::LandingPad) {
        return Some(ONCE);
    }
    calls("cold").then_some(COLD)
}

impl Spread<'_, '_> {
    /// Gives the weight to `block`, and to each block above it that always leads there.
    fn weigh(&mut self, block: BlockId, weight: u64) {
        let mut next = Some(block);
        while let Some(above) = next.filter(|&above| self.post_dominators.dominates(block, above)) {
            next = self.dominators.parent(above);
            if self.rarity.enters_loop(block, above) {
                self.due_rounds.push(above);
            } else if !self.rarity.enters_loop(above, block) {
                if self.rarity.of_block.contains_key(&above) {
                    return;
                }
                self.rarity.of_block.insert(above, weight);
                for pred in self.ir.preds(above) {
                    if self.rarity.enters_loop(above, pred) { &mut self.due_rounds } else { &mut self.due_blocks }
                        .push(pred);
                }
            }
        }
    }

    /// A block weighs as much as its heaviest successor, and a loop as its heaviest exit.
    fn finish(&mut self) {
        while !self.due_blocks.is_empty() || !self.due_rounds.is_empty() {
            while let Some(member) = self.due_rounds.pop() {
                self.weigh_round(member);
            }
            while let Some(block) = self.due_blocks.pop() {
                if !self.rarity.of_block.contains_key(&block)
                    && self.dominators.is_reachable(block)
                    && let Some(weight) = self.rarity.heaviest(block, self.ir.succs(block))
                {
                    self.weigh(block, weight);
                }
            }
        }
    }

    fn weigh_round(&mut self, member: BlockId) {
        let (ir, loops, round) = (self.ir, self.rarity.loops, self.rarity.rounds[&member]);
        if self.rarity.of_round.contains_key(&round) {
            return;
        }
        let (exits, entries): (Vec<_>, Vec<_>) = match round {
            Round::Loop(id) => (loops.exits(ir, id).collect(), ir.preds(loops[id].header).collect()),
            Round::Tangle(cycle) => (self.cycles.exits(ir, cycle), self.cycles.entries(cycle).to_vec()),
        };
        if let Some(weight) = self.rarity.heaviest(member, &exits) {
            self.rarity.of_round.insert(round, weight.max(ONCE));
            self.due_blocks.extend(entries);
        }
    }
}
