//! Merging blocks, and phis.

use crate::prelude::*;

/// Replaces the phis of a block with one predecessor by their values.
pub(crate) fn fold_single_entry_phis(ir: &mut Module, block: BlockId) -> bool {
    let phis: Vec<ValueId> = ir.phis(block).collect();
    for &phi in &phis {
        let value = if ir[phi].operands[0] == phi { ir.poison(ir[phi].ty) } else { ir[phi].operands[0] };
        ir.replace(phi, value);
    }
    !phis.is_empty()
}

/// Appends a block to its only predecessor, if that leads nowhere else, and returns that one.
pub(crate) fn merge_into_predecessor(ir: &mut Module, block: BlockId) -> Option<BlockId> {
    let pred = ir.unique_pred(block).filter(|&pred| pred != block && ir.unique_succ(pred) == Some(block))?;
    let has_token = |block| {
        use intrinsic::{EXPERIMENTAL_CONVERGENCE_ENTRY as ENTRY, EXPERIMENTAL_CONVERGENCE_LOOP as LOOP};
        ir.insts(block).any(|inst| matches!(ir.intrinsic(inst), Some(ENTRY | LOOP)))
    };
    let feeds_itself = ir.phis(block).any(|phi| ir[phi].operands.contains(&phi));
    if ir.is_address_taken(block)
        || ir[ir.end(pred)].op.is_call()
        || feeds_itself
        || (has_token(block) && has_token(pred))
    {
        return None;
    }
    fold_single_entry_phis(ir, block);
    ir.erase(ir.end(pred));
    ir.replace_block(block, pred);
    ir.splice(&ir.insts(block).collect::<Vec<_>>(), Pos::End(pred));
    if ir.block_name(pred).is_empty() {
        ir.take_block_name(pred, block);
    }
    ir.erase_block(block);
    Some(pred)
}

/// Replaces each phi of a block that is the same as an earlier one.
pub(crate) fn merge_equal_phis(ir: &mut Module, block: BlockId) -> bool {
    let mut has_merged = false;
    loop {
        let mut seen: FxHashMap<&Draft, ValueId> = FxHashMap::default();
        let twin =
            ir.phis(block).map(|phi| (phi, *seen.entry(&ir[phi]).or_insert(phi))).find(|(phi, first)| phi != first);
        // Replacing one can make two others equal.
        let Some((phi, first)) = twin else { return has_merged };
        ir.replace(phi, first);
        has_merged = true;
    }
}
