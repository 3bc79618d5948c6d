//! Dominators, loops and cycles of machine code.

use easy_ext::ext;
pub use mir::graph::{Cycle, Loop};
use mir::{Block, Function, Inst, graph};

pub type Dominators = graph::Dominators<Block>;
pub type PostDominators = graph::PostDominators<Block>;
pub type Loops = graph::Loops<Block>;
pub type LoopData = graph::LoopData<Block>;
pub type Cycles = graph::Cycles<Block>;
pub type Frequencies = graph::Frequencies<Block>;

#[ext(InstDominance)]
pub impl Dominators {
    /// An instruction dominates itself.
    fn inst_dominates(&self, func: &Function, a: Inst, b: Inst) -> bool {
        let (block_a, block_b) = (func.block_of(a), func.block_of(b));
        if block_a != block_b {
            return self.dominates(block_a, block_b);
        }
        // Walking on from both ends the search after as many steps as lie between them.
        let (mut from_a, mut from_b) = (Some(a), Some(b));
        while let (Some(after_a), Some(after_b)) = (from_a, from_b) {
            if after_a == b || after_b == a {
                return after_a == b;
            }
            (from_a, from_b) = (func.next_any(after_a), func.next_any(after_b));
        }
        from_a.is_some()
    }
}
