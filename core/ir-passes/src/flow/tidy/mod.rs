//! Tidies one block that ends in a jump: it may merge with its predecessor, lose its phis to selects, or be bypassed.

mod bypass;
mod selects;
mod undefined;

use crate::edit::dead::erase_blocks;
use crate::edit::merge::{merge_equal_phis, merge_into_predecessor};
use crate::prelude::*;

/// Does the first thing that applies, and no more.
pub fn tidy_jump_block(ir: &mut Module, block: BlockId, cx: &Context) {
    loop {
        if !ir.is_entry(block) && ir.preds(block).next().is_none() {
            return erase_blocks(ir, &[block], false);
        }
        merge_equal_phis(ir, block);
        if !undefined::cut_edge(ir, block) {
            break;
        }
    }
    if merge_into_predecessor(ir, block).is_none() && !selects::replace_phis(ir, block, cx) {
        bypass::if_empty(ir, block);
    }
}

/// An `if`, with or without an `else`.
pub(super) struct Diamond {
    pub branch: ValueId,
    /// The predecessors of the join if the condition holds and if it does not. One may be the block of the branch.
    pub ways: [BlockId; 2],
}

impl Diamond {
    pub fn ending_at(ir: &Module, join: BlockId) -> Option<Diamond> {
        let preds: [BlockId; 2] = ir.preds(join).collect::<Vec<_>>().try_into().ok()?;
        let head_of =
            |pred: BlockId| if ir[ir.end(pred)].as_jump().is_some() { ir.single_pred(pred) } else { Some(pred) };
        let head = head_of(preds[0]).filter(|&head| preds[0] != preds[1] && head_of(preds[1]) == Some(head))?;
        let (_, targets) = ir[ir.end(head)].as_fork()?;
        Some(Diamond { branch: ir.end(head), ways: targets.map(|target| if target == join { head } else { target }) })
    }
}
