//! Erases the blocks that the entry cannot reach.
//!
//! ```text
//! entry: br label %end                                   entry: br label %end
//! lost:  br label %end                              =>
//! end:   %x = phi i32 [ 1, %entry ], [ 2, %lost ]        end:   ret i32 1
//!        ret i32 %x
//! ```

use crate::edit::dead::erase_blocks;
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "unreachableblockelim",
    title: "Remove unreachable blocks from the CFG",
    sentence: "Erases the blocks that the entry cannot reach.",
    keeps_shape: true,
    run: Run::Function(run),
    ..Pass::BASE
};

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let reached: FxHashSet<BlockId> = Walk::new(&ir.cfg(function)).pre_order.into_iter().collect();
    let lost: Vec<BlockId> = ir.blocks(function).iter().copied().filter(|block| !reached.contains(block)).collect();
    for &block in &lost {
        cx.did(ir.end(block), || format!("erased %{}, which nothing reaches", ir[block].name));
    }
    erase_blocks(ir, &lost, false);
    Ok(())
}
