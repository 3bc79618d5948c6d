//! The instructions that exist only to tell the compiler something, and so cost nothing.

use crate::prelude::*;

/// The calls of `llvm.assume` in these blocks, and what is computed for them alone.
pub(super) fn only_assumed(ir: &Module, blocks: &[BlockId]) -> FxHashSet<ValueId> {
    let body = blocks.iter().flat_map(|&block| ir.insts(block));
    let mut found: FxHashSet<ValueId> = FxHashSet::default();
    let mut queue: OrderedSet<ValueId> = body.filter(|&inst| ir.intrinsic(inst) == Some(intrinsic::ASSUME)).collect();
    let mut done = 0;
    while let Some(&inst) = queue.get_index(done) {
        if ir.users(inst).all(|user| found.contains(&user)) {
            found.insert(inst);
            let is_idle = |&&operand: &&ValueId| ir.block_of(operand).is_some() && !ir.has_side_effects(operand);
            queue.extend(ir[inst].operands.iter().filter(is_idle));
        }
        done += 1;
    }
    found
}
