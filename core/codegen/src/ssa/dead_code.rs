//! Removes instructions that have no effect and whose results nothing reads.
//!
//! ```text
//! %1 = S_MOV_B32 0
//! %2 = COPY %1      =>   S_ENDPGM 0
//! S_ENDPGM 0
//! ```

use mir::Function;

use crate::analysis::LiveUnits;
use crate::{Pass, WithoutBlocks};

pub static PASS: Pass = Pass {
    name: "dead-mi-elimination",
    title: "Remove dead machine instructions",
    sentence: "Removes instructions whose results nothing reads.",
    optional: true,
    without_blocks: WithoutBlocks::Crashes,
    run: |func, _| {
        while sweep(func) {}
        Ok(())
    },
    ..Pass::BASE
};

/// Returns whether it removed anything.
fn sweep(func: &mut Function) -> bool {
    // As in llc, what is live on entry to one block still counts as live at the end of the next one visited.
    let (mut live, mut changed) = (LiveUnits::new(func), false);
    for block in func.post_order() {
        live.add_live_outs(func, block);
        for inst in func.insts(block).to_vec().into_iter().rev() {
            if func.is_dead_inst(inst, |reg| live.is_available(reg)) {
                func.removed(&[inst], || "removed: it has no side effect, and nothing reads its result".into());
                func.erase(inst);
                changed = true;
            } else {
                live.step_backward(func, inst);
            }
        }
    }
    changed
}
