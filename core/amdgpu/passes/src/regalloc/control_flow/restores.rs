//! Restoring EXEC once where nested branches end together.
//!
//! A restore is needless if the next thing to depend on EXEC is a restore of a whole mask, which turns on the same
//! lanes and more. The last are judged first, so that a run of restores leaves one.

use codegen::liveness::Liveness;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::prelude::*;

#[derive(Default)]
pub struct Restores {
    /// What each `SI_END_CF` has become.
    pub insts: IndexSet<Inst, FxBuildHasher>,
    /// The registers that hold all of EXEC as it was before an `SI_IF`.
    pub whole_masks: FxHashSet<Reg>,
}

impl Restores {
    pub fn merge(&self, func: &mut Function, liveness: &mut Liveness) {
        for &inner in self.insts.iter().rev() {
            let Some(outer) = self.covering(func, inner) else { continue };
            let (block, mask) = (func.block_of(inner), func[inner].op(2));
            func.did(&[outer, inner], || {
                "also restores the lanes of the inner branch, whose own restore is erased".into()
            });
            liveness.erase(func, inner);
            if let Some(variables) = &mut liveness.variables
                && mask.is_virt()
            {
                variables.recompute(func, mask.reg());
            }
            if func.all_insts(block).all(|inst| func[inst].is_debug() || func[inst].is_unconditional_branch()) {
                bypass(func, liveness, block);
            }
        }
    }

    /// The restore that makes `inner` needless. The search goes on for as long as control has one way to go.
    fn covering(&self, func: &Function, inner: Inst) -> Option<Inst> {
        if func[inner].is_erased() {
            return None;
        }
        let mut seen = FxHashSet::from_iter([func.block_of(inner)]);
        let stretches = std::iter::successors(Some(func.after(inner)), |pos| match func[pos.block].succs() {
            &[only] if seen.insert(only) => Some(func.start(only)),
            _ => None,
        });
        let next = stretches.flat_map(|pos| func.insts_from(pos)).find(|&inst| func.may_read_exec(inst))?;
        let is_whole = |mask: Reg| self.whole_masks.contains(&mask) && func.only_definer(mask).is_some();
        (self.insts.contains(&next) && is_whole(func[next].op(2).reg())).then_some(next)
    }
}

/// Erases a block that only leads on.
fn bypass(func: &mut Function, liveness: &mut Liveness, block: Block) {
    let Some(&succ) = func[block].succs().first().filter(|&&succ| succ != block) else { return };
    let falls_in = func.prev_block(block).filter(|&prev| func.fall_through(prev, false).is_some());
    while let Some(&pred) = func[block].preds().first() {
        func.retarget(pred, block, succ);
    }
    func.remove_edge(block, succ);
    func.insts(block).to_vec().into_iter().for_each(|inst| liveness.erase(func, inst));
    func.erase_block(block);
    if let Some(live) = &mut liveness.intervals {
        live.graph_changed();
    }
    if let Some(pred) = falls_in.filter(|&pred| func.next_block(pred) != Some(succ)) {
        let loc = func.branch_loc(pred);
        let jump = func.emit(func.end(pred), build(op::S_BRANCH).block(succ).loc(loc));
        liveness.index(func, jump);
    }
}
