//! Whether control may get from one place to another. Past a limit, the search gives up and says that it may.

use easy_ext::ext;
use ir::{BlockId, Module, ValueId};
use rustc_hash::FxHashSet;

use crate::Dominators;

const MAX_BLOCKS: usize = 32;

#[ext(Reach)]
pub impl Module {
    /// From any of these blocks, which may hold `to` itself.
    fn may_reach(&self, from: &[BlockId], to: BlockId) -> bool {
        let (mut seen, mut pending) = (FxHashSet::default(), from.to_vec());
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                if block == to || seen.len() == MAX_BLOCKS {
                    return true;
                }
                pending.extend(self.succs(block));
            }
        }
        false
    }

    fn may_run_again(&self, block: BlockId) -> bool {
        !self.is_entry(block) && self.may_reach(self.succs(block), block)
    }

    /// Whether the instruction `to` may run after `from`, or is the same.
    fn may_lead_to(&self, from: ValueId, to: ValueId, dominators: Option<&Dominators>) -> bool {
        let (start, end) = (self[from].parent, self[to].parent);
        if start == end {
            return !self.comes_before(to, from) || self.may_run_again(start);
        }
        let is_shut_off =
            |tree: &Dominators| tree.is_reachable(start) && (!tree.is_reachable(end) || self.is_entry(end));
        !dominators.is_some_and(is_shut_off) && self.may_reach(&[start], end)
    }
}
