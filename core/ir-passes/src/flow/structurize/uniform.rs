//! Regions in which all lanes take the same way need no new shape.

use super::Site;
use crate::prelude::*;

pub(super) const SKIPS: Flag<bool> = Flag::switch(
    "structurizecfg-skip-uniform-regions",
    false,
    "Leaves a region as it is if all its branches are uniform.",
);
pub(super) const IS_RELAXED: Flag<bool> = Flag::switch(
    "structurizecfg-relaxed-uniform-regions",
    true,
    "A region with one uniform branch counts as uniform, whatever the regions within it are.",
);

/// The attachment that says that a branch was uniform, and must be treated so even if it no longer looks it.
pub const UNIFORM_MARK: &str = "structurizecfg.uniform";

impl Site<'_> {
    pub(super) fn mark_if_uniform(&mut self, uniformity: &Uniformity, cx: &Context) -> bool {
        let blocks = self.regions.blocks(self.ir, self.region);
        let (own, nested): (Vec<BlockId>, Vec<BlockId>) =
            blocks.into_iter().partition(|&block| self.piece_at(block).nested.is_none());
        let ir = &mut *self.ir;
        let forks = |blocks: &[BlockId]| {
            blocks.iter().map(|&block| ir.end(block)).filter(|&end| ir[end].as_fork().is_some()).collect::<Vec<_>>()
        };
        let is_uniform_within = forks(&nested).iter().all(|&fork| ir.value_attachment(fork, UNIFORM_MARK).is_some());
        let is_uniform = forks(&own).iter().all(|&fork| !uniformity.has_divergent_branch(ir[fork].parent))
            && (is_uniform_within || (cx.get(IS_RELAXED) && forks(&own).len() <= 1));
        if is_uniform {
            let mark = ir.tuple_of(&[]);
            own.iter().for_each(|&block| ir.set_attachment(ir.end(block), UNIFORM_MARK, Some(mark)));
            cx.declined(
                ir.end(self.regions[self.region].entry),
                || "left this region as it is, since its branches are uniform",
            );
        }
        is_uniform
    }
}
