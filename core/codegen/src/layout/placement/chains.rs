//! Extends one chain until it holds all the blocks of a loop, or of the function.

use cranelift_entity::EntitySet;
use mir::Block;
use rustc_hash::FxHashSet;

use super::{Growth, Placer};
use crate::layout::duplication::is_unused;
use crate::layout::remove_block;

impl Placer<'_> {
    pub(super) fn grow(&mut self, top: Block, blocks: &[Block], is_function: bool) {
        let mut growth = Growth { chain: self.chain_of[top], top, members: EntitySet::new() };
        blocks.iter().for_each(|&block| _ = growth.members.insert(block));
        let mut counted: FxHashSet<usize> = (!is_function).then_some(growth.chain).into_iter().collect();
        for &block in blocks {
            if counted.insert(self.chain_of[block]) {
                self.count_waiting(&growth, block);
            }
        }
        self.release_chain(&growth, growth.chain);
        let mut unplaced = blocks.iter().copied().peekable();
        while let Some(&last) = self.chains[growth.chain].blocks.last() {
            let choice = self.best_successor(&growth, last);
            let next = choice.map(|choice| choice.block).or_else(|| self.hottest_ready(&growth)).or_else(|| {
                while unplaced.next_if(|&it| self.func[it].is_erased() || !self.is_pending(&growth, it)).is_some() {}
                unplaced.peek().map(|&block| self.head_of(block))
            });
            let Some(next) = next else { break };
            if choice.is_some_and(|choice| choice.needs_copies || self.can_copy_into_others(&growth, last, next)) {
                let last = self.copy_repeatedly(&growth, last, next);
                if !self.func.has_edge(last, next) {
                    continue;
                }
            }
            let joining = self.chain_of[next];
            self.chains[joining].waiting = 0;
            self.release_chain(&growth, joining);
            let joined = std::mem::take(&mut self.chains[joining].blocks);
            joined.iter().for_each(|&block| self.chain_of[block] = growth.chain);
            self.chains[growth.chain].blocks.extend(joined);
        }
        self.ready.clear();
    }

    fn count_waiting(&mut self, growth: &Growth, block: Block) {
        let preds = self.chain(block).blocks.iter().flat_map(|&member| self.func[member].preds());
        let outside = preds.filter(|&&pred| growth.members.contains(pred) && !self.are_chained(pred, block)).count();
        self.chains[self.chain_of[block]].waiting += outside as u32;
        if self.chain(block).waiting == 0 {
            self.ready.push(self.head_of(block));
        }
    }

    fn release_chain(&mut self, growth: &Growth, chain: usize) {
        self.chains[chain].blocks.clone().into_iter().for_each(|block| self.release(growth, block));
    }

    /// Tells the chains that `block` leads to that it has been placed.
    fn release(&mut self, growth: &Growth, block: Block) {
        for &succ in self.func[block].succs() {
            if growth.members.contains(succ) && !self.are_chained(block, succ) && succ != growth.top {
                let chain = &mut self.chains[self.chain_of[succ]];
                self.ready.extend(chain.blocks.first().filter(|_| chain.waiting == 1));
                chain.waiting = chain.waiting.saturating_sub(1);
            }
        }
    }

    /// Landing pads come after all else, coldest first.
    fn hottest_ready(&mut self, growth: &Growth) -> Option<Block> {
        self.ready.retain(|&block| self.chain_of[block] != growth.chain && !self.func[block].is_erased());
        let ready = self.ready.iter().rev().copied();
        let frequency = |&block: &Block| self.frequencies.of(block);
        let ordinary = ready.clone().filter(|&block| !self.func[block].is_landing_pad);
        ordinary.max_by_key(frequency).or_else(|| ready.min_by_key(frequency))
    }

    /// Copies `block` into its predecessors, and then the chain's end into its own as long as blocks vanish that way.
    /// Returns the chain's new end.
    fn copy_repeatedly(&mut self, growth: &Growth, last: Block, block: Block) -> Block {
        if !self.dissolve(growth, last, block) {
            return last;
        }
        while let [.., above, end] = self.chains[growth.chain].blocks[..]
            && self.dissolve(growth, above, end)
        {}
        let last = self.chains[growth.chain].blocks.last().copied().unwrap_or(last);
        self.release(growth, last);
        last
    }

    /// Copies `block` into its predecessors. Returns whether it vanished into `above`.
    fn dissolve(&mut self, growth: &Growth, above: Block, block: Block) -> bool {
        let duplicator = self.duplicator.filter(|_| self.is_copyable(block));
        let Some(receivers) = duplicator.and_then(|it| it.copy_into_preds(self.func, block, Some(above), None)) else {
            return false;
        };
        let vanishes = is_unused(self.func, block);
        if vanishes {
            self.chains[self.chain_of[block]].blocks.retain(|&member| member != block);
            self.loops.remove_block(block);
            remove_block(self.func, block);
        }
        for &pred in &receivers {
            for &succ in self.func[pred].succs() {
                if self.is_pending(growth, pred) && self.is_pending(growth, succ) && !self.are_chained(pred, succ) {
                    self.chains[self.chain_of[succ]].waiting += 1;
                }
            }
        }
        vanishes && receivers.contains(&above)
    }
}
