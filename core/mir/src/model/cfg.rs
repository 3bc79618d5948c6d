//! The control-flow graph: the order and numbers of blocks, and the edges between them.

use cranelift_entity::SecondaryMap;
use support::graph::{self, Edges, Graph, Walk};

use smallvec::SmallVec;

use crate::{Block, BlockData, Function, Inst, Operand, Pos, Probability, ir};

impl Function {
    /// The first block. Passes run only on functions that have one.
    pub fn entry(&self) -> Block {
        self.first_block.unwrap_or(Block::from_u32(0))
    }

    pub fn last_block(&self) -> Option<Block> {
        self.last_block
    }

    /// The blocks in layout order.
    pub fn blocks(&self) -> impl Iterator<Item = Block> + Clone {
        std::iter::successors(self.first_block, |&block| self[block].next)
    }

    /// The blocks as they are now, for a loop that changes the function.
    pub fn block_list(&self) -> Vec<Block> {
        self.blocks().collect()
    }

    pub fn num_blocks(&self) -> usize {
        self.num_placed
    }

    /// One more than the largest index of any [`Block`] handle, for sizing tables.
    pub fn block_capacity(&self) -> usize {
        self.blocks.len()
    }

    /// One more than the largest `N` of `bb.N` that has been given out.
    pub fn num_block_numbers(&self) -> usize {
        self.numbered.len()
    }

    pub fn block_numbered(&self, number: u32) -> Option<Block> {
        *self.numbered.get(number as usize)?
    }

    pub fn next_block(&self, block: Block) -> Option<Block> {
        self[block].next
    }

    pub fn prev_block(&self, block: Block) -> Option<Block> {
        self[block].prev
    }

    /// Makes a block with the next free number, before `before` or at the end.
    pub fn new_block_before(&mut self, before: Option<Block>, ir_block: Option<ir::BlockId>) -> Block {
        let block =
            self.blocks.push(BlockData { ir_block, number: Some(self.numbered.len() as u32), ..BlockData::default() });
        self.numbered.push(Some(block));
        self.num_placed += 1;
        self.attach_block(block, before);
        block
    }

    pub fn new_block_after(&mut self, after: Block, ir_block: Option<ir::BlockId>) -> Block {
        self.new_block_before(self[after].next, ir_block)
    }

    /// Moves a block in the layout. It keeps its number, and no branch is changed.
    pub fn move_block_before(&mut self, block: Block, before: Option<Block>) {
        if before != Some(block) {
            self.detach_block(block);
            self.attach_block(block, before);
        }
    }

    pub fn move_block_after(&mut self, block: Block, after: Block) {
        if after != block {
            self.move_block_before(block, self[after].next);
        }
    }

    /// Erases a block and its instructions. Remove its edges first.
    pub fn erase_block(&mut self, block: Block) {
        let Some(number) = self[block].number.take() else { return };
        while let Some(inst) = self[block].first {
            self.erase(inst);
        }
        self.detach_block(block);
        self.numbered[number as usize] = None;
        self.num_placed -= 1;
        self.jump_tables.iter_mut().for_each(|table| table.retain(|&entry| entry != block));
    }

    /// Numbers the blocks from 0 in layout order.
    pub fn renumber_blocks(&mut self) {
        self.numbered = self.blocks().map(Some).collect();
        for (number, &block) in self.numbered.iter().flatten().enumerate() {
            self.blocks[block].number = Some(number as u32);
        }
    }

    fn attach_block(&mut self, block: Block, before: Option<Block>) {
        let prev = before.map_or(self.last_block, |before| self[before].prev);
        self.link_blocks(prev, Some(block));
        self.link_blocks(Some(block), before);
    }

    fn detach_block(&mut self, block: Block) {
        let (prev, next) = (self[block].prev.take(), self[block].next.take());
        self.link_blocks(prev, next);
    }

    fn link_blocks(&mut self, prev: Option<Block>, next: Option<Block>) {
        *prev.map_or(&mut self.first_block, |prev| &mut self.blocks[prev].next) = next;
        *next.map_or(&mut self.last_block, |next| &mut self.blocks[next].prev) = prev;
    }

    pub fn has_edge(&self, from: Block, to: Block) -> bool {
        self[from].succs.contains(&to)
    }

    /// Adds an edge of unknown probability.
    pub fn add_edge(&mut self, from: Block, to: Block) {
        self.add_edge_with(from, to, Some(Probability::UNKNOWN));
    }

    /// Adds an edge. `None` drops the probabilities of all the block's edges, and such a block gets none again.
    pub fn add_edge_with(&mut self, from: Block, to: Block, probability: Option<Probability>) {
        let data = &mut self[from];
        match probability {
            Some(probability) if data.probabilities.len() == data.succs.len() => data.probabilities.push(probability),
            _ => data.probabilities.clear(),
        }
        data.succs.push(to);
        self[to].preds.push(from);
    }

    /// Removes the first edge to `to`. The other probabilities stay as they are.
    pub fn remove_edge(&mut self, from: Block, to: Block) {
        let data = &mut self[from];
        let Some(index) = data.succs.iter().position(|&succ| succ == to) else { return };
        data.succs.remove(index);
        if data.has_probabilities() {
            data.probabilities.remove(index);
        }
        self.remove_pred(to, from);
    }

    fn remove_pred(&mut self, block: Block, pred: Block) {
        if let Some(index) = self[block].preds.iter().position(|&it| it == pred) {
            self[block].preds.remove(index);
        }
    }

    /// Points the edge to `old` at `new`. If there is an edge to `new` already, the two become one.
    pub fn replace_edge(&mut self, from: Block, old: Block, new: Block) {
        let data = &mut self[from];
        let index_of = |block| data.succs.iter().position(|&succ| succ == block);
        let (Some(old_index), new_index) = (index_of(old).filter(|_| old != new), index_of(new)) else { return };
        let Some(new_index) = new_index else {
            data.succs[old_index] = new;
            self.remove_pred(old, from);
            return self[new].preds.push(from);
        };
        if data.has_probabilities() && !data.probabilities[new_index].is_unknown() {
            data.probabilities[new_index] = data.probabilities[new_index] + data.probabilities[old_index];
        }
        self.remove_edge(from, old);
    }

    /// Moves all of `from`'s outgoing edges to `to`.
    pub fn transfer_edges(&mut self, from: Block, to: Block) {
        while let Some(&succ) = self[from].succs.first().filter(|_| from != to) {
            self.add_edge_with(to, succ, self[from].probabilities.first().copied());
            self.remove_edge(from, succ);
        }
    }

    /// [`transfer_edges`](Self::transfer_edges), and makes the successors' PHIs name `to`.
    pub fn transfer_edges_and_phis(&mut self, from: Block, to: Block) {
        if from != to {
            for succ in self[from].succs.clone() {
                self.rename_phi_source(succ, from, to);
            }
            self.transfer_edges(from, to);
            self[to].normalize_probabilities();
        }
    }

    /// Makes the PHIs of `block` take from `new` what they took from `old`.
    pub fn rename_phi_source(&mut self, block: Block, old: Block, new: Block) {
        for phi in self.phis(block).to_vec() {
            self.rename_block_in(phi, old, new);
        }
    }

    /// Removes from the PHIs of `block` what they take from `pred`.
    pub fn remove_phi_source(&mut self, block: Block, pred: Block) {
        for phi in self.phis(block).to_vec() {
            while let Some(index) = self[phi].find(|operand| operand == Operand::Block(pred)).filter(|&index| index > 1)
            {
                self.remove_operand(phi.op(index));
                self.remove_operand(phi.op(index - 1));
            }
        }
    }

    fn rename_block_in(&mut self, inst: Inst, old: Block, new: Block) {
        for operand in self[inst].operands.iter_mut().filter(|operand| **operand == Operand::Block(old)) {
            *operand = Operand::Block(new);
        }
    }

    /// Makes the branches of `block`, and its edge, go to `new` in place of `old`.
    pub fn retarget(&mut self, block: Block, old: Block, new: Block) {
        let branches: Vec<Inst> = self.all_insts(block).rev().take_while(|&inst| self[inst].is_terminator()).collect();
        for branch in branches {
            self.rename_block_in(branch, old, new);
        }
        self.replace_edge(block, old, new);
    }

    /// Moves everything from `pos` on into a new block that follows in the layout and takes over the outgoing edges.
    /// The new block has no live-ins yet.
    pub fn split_block(&mut self, pos: Pos) -> Block {
        let tail = self.new_block_after(pos.block, self[pos.block].ir_block);
        self.move_range(self.end(tail), pos, self.end(pos.block));
        self.transfer_edges_and_phis(pos.block, tail);
        self.add_edge(pos.block, tail);
        tail
    }

    /// The successors that the block's text implies: those it names, then the next block unless it ends in a barrier.
    pub(crate) fn implied_successors(&self, block: Block) -> SmallVec<[Block; 4]> {
        let branches = self.insts(block).filter(|&inst| !self[inst].is_phi());
        let named = branches.flat_map(|inst| self[inst].operands.iter().filter_map(|operand| operand.as_block()));
        let falls_through = !self.last_non_debug(block).is_some_and(|last| self[last].is_barrier());
        let mut succs = SmallVec::new();
        for succ in named.chain(self[block].next.filter(|_| falls_through)) {
            if !succs.contains(&succ) {
                succs.push(succ);
            }
        }
        succs
    }

    /// The blocks that the entry reaches, each after all that a depth-first walk first meets through it.
    pub fn post_order(&self) -> Vec<Block> {
        Walk::new(self).post_order
    }

    pub fn reverse_post_order(&self) -> Vec<Block> {
        let mut order = self.post_order();
        order.reverse();
        order
    }

    /// The blocks that the entry reaches, in the order in which a depth-first walk meets them.
    pub fn pre_order(&self) -> Vec<Block> {
        Walk::new(self).pre_order
    }
}

impl graph::Node for Block {
    type Table<V: Clone + Default> = SecondaryMap<Block, V>;
}

impl Edges for Function {
    type Node = Block;

    fn succs(&self, block: Block) -> &[Block] {
        self[block].succs()
    }

    fn preds(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + Clone {
        self[block].preds().iter().copied()
    }

    fn takes_hoisted_code(&self, block: Block, header: Block) -> bool {
        !self[header].is_landing_pad && !self[header].is_asm_branch_target && !self.is_return_block(block)
    }
}

impl graph::Weighted for Function {
    fn probability(&self, from: Block, index: usize) -> Probability {
        self[from].probability(index)
    }

    fn probability_between(&self, from: Block, to: Block) -> Probability {
        self[from].probability_of(to)
    }
}

impl Graph for Function {
    fn nodes(&self) -> impl Iterator<Item = Block> {
        self.blocks()
    }
}
