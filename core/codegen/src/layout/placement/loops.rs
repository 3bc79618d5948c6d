//! Lays out one loop: which block is its top, and which exit ends it.

use cranelift_entity::EntitySet;
use mir::{Arrange, Block};

use super::{Choice, Placer};
use crate::analysis::Loop;

struct Body {
    id: Loop,
    header: Block,
    members: EntitySet<Block>,
}

impl Body {
    fn has(&self, block: Block) -> bool {
        self.members.contains(block)
    }
}

impl Placer<'_> {
    pub(super) fn place_loop(&mut self, id: Loop) {
        let mut blocks = self.loops[id].blocks.clone();
        let Some(&header) = blocks.first() else { return };
        let mut body = Body { id, header, members: EntitySet::new() };
        blocks.iter().for_each(|&block| _ = body.members.insert(block));
        blocks.arrange_by_key(|&block| self.func[block].number());
        let mut top = header;
        for _ in blocks.iter().filter(|_| !self.func.optimizes_for_size()) {
            let Some(higher) = self.better_top(&body, top).filter(|&higher| higher != top) else { break };
            self.planned.insert(higher, Choice { block: top, needs_copies: false });
            top = higher;
        }
        let exit = (top == header).then(|| self.best_exit(&body)).flatten();
        let chain = self.chain_of[top];
        self.grow(top, &blocks, false);
        if let Some(cut) = exit.and_then(|(exiting, flow)| self.rotation(&body, chain, exiting, flow)) {
            self.chains[chain].blocks.rotate_left(cut);
        }
    }

    /// The other successor of a block that has two.
    fn other_way(&self, block: Block, succ: Block) -> Option<Block> {
        let &[first, second] = self.func[block].succs() else { return None };
        Some(if first == succ { second } else { first })
    }

    /// A block that branches back to `top`, and would do better to fall into it.
    fn better_top(&self, body: &Body, top: Block) -> Option<Block> {
        let func = &*self.func;
        let only_pred = |block: Block| <[Block; 1]>::try_from(func[block].preds()).ok().map(|[pred]| pred);
        let (mut best, mut best_gain) = (None, 0);
        for &latch in func[top].preds().iter().filter(|_| self.is_head(top)) {
            let is_beside_top = only_pred(latch).and_then(|pred| self.other_way(pred, latch)) == Some(top);
            if body.has(latch) && latch != body.header && func[latch].succs().len() <= 2 && !is_beside_top {
                let gain = self.gain_from_raising(body, latch, top);
                if gain > best_gain || gain > 0 && gain == best_gain && func.next_block(latch) == Some(top) {
                    (best, best_gain) = (Some(latch), gain);
                }
            }
        }
        let leads_only_here = |&pred: &Block| func[pred].succs().len() == 1 && pred != body.header;
        std::iter::successors(best, |&block| only_pred(block).filter(leads_only_here)).take(func.num_blocks()).last()
    }

    /// How much more would fall through with `latch` above `top`.
    fn gain_from_raising(&self, body: &Body, latch: Block, top: Block) -> u64 {
        let preds = self.func[latch].preds().iter().copied().filter(|&pred| body.has(pred) && self.is_end(pred));
        let feeder = preds.rev().max_by_key(|&pred| self.flow(pred, latch)).filter(|&pred| self.flow(pred, latch) > 0);
        // The block that fell into the latch can fall into another, unless it would have done so anyway.
        let (into_latch, instead) = feeder.map_or((0, 0), |feeder| {
            let is_free = |&&succ: &&Block| {
                succ != latch
                    && body.has(succ)
                    && !self.planned.contains_key(&succ)
                    && self.is_head(succ)
                    && !self.are_chained(succ, feeder)
            };
            let instead = self.func[feeder].succs().iter().filter(is_free).map(|&succ| self.flow(feeder, succ)).max();
            Some((self.flow(feeder, latch), instead.unwrap_or(0))).filter(|(old, new)| new <= old).unwrap_or_default()
        });
        let out_of_latch = self.other_way(latch, top).map_or(0, |exit| self.flow(latch, exit));
        let lost = self.flow_from_above(body, top).saturating_add(out_of_latch).saturating_add(into_latch);
        self.flow(latch, top).saturating_add(instead).saturating_sub(lost)
    }

    /// The blocks outside the loop that could fall into `top`, having no likelier successor among those that `compete`.
    fn feeders(&self, body: &Body, top: Block, compete: impl Fn(Block) -> bool) -> impl Iterator<Item = Block> {
        self.func[top].preds().iter().copied().filter(move |&pred| {
            let wins =
                |&succ: &Block| compete(succ) && self.is_head(succ) && self.chance(pred, succ) > self.chance(pred, top);
            !body.has(pred) && self.is_end(pred) && !self.func[pred].succs().iter().any(wins)
        })
    }

    fn flow_from_above(&self, body: &Body, top: Block) -> u64 {
        self.feeders(body, top, |succ| !body.has(succ)).map(|pred| self.flow(pred, top)).max().unwrap_or(0)
    }

    /// The block that should be the loop's last, and the flow that leaves from it.
    fn best_exit(&self, body: &Body) -> Option<(Block, u64)> {
        let (func, blocks) = (&*self.func, &self.loops[body.id].blocks);
        let (mut best, mut into_outer_loop) = (None::<(Block, u64)>, Vec::new());
        for &block in blocks.iter().filter(|&&block| self.is_end(block)) {
            let succs = func[block].succs().iter().copied();
            let succs = succs.filter(|&succ| !func[succ].is_landing_pad && !self.are_chained(block, succ));
            let also_loops = succs.clone().any(|succ| body.has(succ));
            for exit in succs.filter(|&succ| !body.has(succ)) {
                let (around, flow) = (self.loops.of(exit), self.flow(block, exit));
                into_outer_loop.extend(around.filter(|&it| self.loops.contains_loop(it, body.id)).map(|_| block));
                let beats = |(_, old): (Block, u64)| flow > old || flow == old && func.next_block(block) == Some(exit);
                if also_loops && (around.is_some() || best.is_none_or(beats)) {
                    best = Some((block, flow));
                }
            }
        }
        let can_rotate = blocks.len() > 1 && body.has(self.head_of(body.header));
        best.filter(|(block, _)| can_rotate && (into_outer_loop.is_empty() || into_outer_loop.contains(block)))
    }

    /// How far to rotate the loop's chain so that `exiting` is last, if that loses less at the top than it gains.
    fn rotation(&self, body: &Body, chain: usize, exiting: Block, exit_flow: u64) -> Option<usize> {
        let (func, blocks) = (&*self.func, &self.chains[chain].blocks);
        let cut = blocks.iter().position(|&block| block == exiting)? + 1;
        let (top, bottom, new_top) = (*blocks.first()?, *blocks.last()?, *blocks.get(cut)?);
        let loses = self.feeders(body, top, |_| true).next().is_some()
            && (func[bottom].succs().iter().any(|&succ| !body.has(succ) && self.is_head(succ))
                || self.flow_from_above(body, top) >= exit_flow
                || func.has_edge(exiting, new_top) && !func.has_edge(bottom, top));
        (top != func.entry() && !loses).then_some(cut)
    }
}
