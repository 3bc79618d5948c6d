//! Dominators, loops and cycles of IR, and dominance between values, uses and edges.

use easy_ext::ext;
use ir::{BlockId, Module, Op, Use, ValueId};
use support::graph;
pub use support::graph::{Cycle, Loop, Walk};

/// Like the others, it is made from [`Module::cfg`].
pub type Dominators = graph::Dominators<BlockId>;
pub type PostDominators = graph::PostDominators<BlockId>;
pub type Loops = graph::Loops<BlockId>;
pub type Cycles = graph::Cycles<BlockId>;

#[ext(ValueDominance)]
pub impl Dominators {
    /// Whether `value` is there just before the instruction `user`. For a phi, that is at the start of its block.
    fn value_dominates(&self, ir: &Module, value: ValueId, user: ValueId) -> bool {
        let (Some(home), block) = (ir.block_of(value), ir[user].parent) else { return true };
        if !self.is_reachable(block) {
            return true;
        }
        if ir[user].op == Op::Phi || home != block {
            return self.value_dominates_block(ir, value, block);
        }
        ir.comes_before(value, user)
    }

    /// Whether `value` is there at the start of `block`.
    fn value_dominates_block(&self, ir: &Module, value: ValueId, block: BlockId) -> bool {
        match ir.block_of(value) {
            Some(home) if ir[value].op == Op::Invoke => self.edge_dominates(ir, (home, ir[value].blocks[0]), block),
            Some(home) => !self.is_reachable(block) || self.strictly_dominates(home, block),
            None => true,
        }
    }

    /// A phi uses a value at the end of the block that it comes from.
    fn value_dominates_use(&self, ir: &Module, value: ValueId, at: Use) -> bool {
        let (Some(home), Some(block)) = (ir.block_of(value), ir.block_of_use(at)) else { return true };
        match ir[at.user].op {
            _ if ir[value].op == Op::Invoke => self.edge_dominates_use(ir, (home, ir[value].blocks[0]), at),
            Op::Phi => self.dominates(home, block),
            _ => self.value_dominates(ir, value, at.user),
        }
    }

    /// Whether every path to `block` takes this edge, which must be the only one between its two blocks.
    fn edge_dominates(&self, ir: &Module, (from, to): (BlockId, BlockId), block: BlockId) -> bool {
        self.dominates(to, block)
            && ir.preds(to).filter(|&pred| pred == from).count() == 1
            && ir.preds(to).all(|pred| pred == from || self.dominates(to, pred))
    }

    fn edge_dominates_use(&self, ir: &Module, edge: (BlockId, BlockId), at: Use) -> bool {
        let Some(block) = ir.block_of_use(at) else { return false };
        (ir[at.user].op == Op::Phi && edge == (block, ir[at.user].parent)) || self.edge_dominates(ir, edge, block)
    }

    /// The last instruction that comes before both, or is one of them.
    fn common_inst(&self, ir: &Module, a: ValueId, b: ValueId) -> ValueId {
        let (block_a, block_b) = (ir[a].parent, ir[b].parent);
        match self.common(block_a, block_b) {
            _ if block_a == block_b => {
                if ir.comes_before(a, b) {
                    a
                } else {
                    b
                }
            }
            _ if !self.is_reachable(block_b) => a,
            Some(common) if common == block_a => a,
            Some(common) if common != block_b => ir.end(common),
            _ => b,
        }
    }
}

#[ext(LoopValues)]
pub impl Loops {
    /// Whether `value` is an instruction in the loop.
    fn holds_value(&self, ir: &Module, id: Loop, value: ValueId) -> bool {
        ir.block_of(value).is_some_and(|block| self.contains(id, block))
    }
}
