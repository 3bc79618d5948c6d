//! Rebuilds control flow from nested `if`s without an `else` and loops with one way back, which is all that an execution mask
//! can express. Each region becomes a chain: a piece runs or is skipped, as a new phi says.
//!
//! ```text
//! a: br %c, %then, %else         a:     br %not.c, %else, %Flow
//! then, else -> end        =>    else -> Flow
//!                                Flow:  %go = phi i1 [ false, %else ], [ true, %a ]
//!                                       br %go, %then, %end
//! ```

mod chain;
mod conditions;
mod order;
mod phis;
mod survey;
mod uniform;

use ir_analysis::regions::{self, Region, Regions};

use self::chain::Chain;
use self::survey::Survey;
use crate::edit::split::Shape;
use crate::edit::ssa::SsaUpdater;
use crate::manager::{ShowRegion, Side};
use crate::prelude::*;

pub use self::uniform::UNIFORM_MARK;

pub static PASS: Pass = Pass {
    name: "structurizecfg",
    title: "Structurize control flow",
    sentence: "Rebuilds control flow from nested ifs and loops with one way back.",
    flags: &[uniform::SKIPS.spec, uniform::IS_RELAXED.spec],
    run: Run::Regions(run),
    ..Pass::BASE
};

/// A block of the region, or a whole region within it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Piece {
    entry: BlockId,
    nested: Option<Region>,
}

/// The region that is being rebuilt, in its function.
struct Site<'a> {
    ir: &'a mut Module,
    dominators: &'a mut Dominators,
    regions: &'a mut Regions,
    region: Region,
}

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context, show: ShowRegion) -> Result<()> {
    let mut dominators =
        cx.inherit::<Shape>().map_or_else(|| Dominators::new(&ir.cfg(function)), |shape| shape.dominators);
    dominators.renumber();
    let mut regions = Regions::new(ir, function, &dominators);
    let uniformity = cx.get(uniform::SKIPS).then(|| Uniformity::new(ir, function, cx));
    for region in regions.pre_order().into_iter().rev() {
        show(Side::Before, ir, &|ir| regions.blocks(ir, region));
        let mut site = Site { ir, dominators: &mut dominators, regions: &mut regions, region };
        let is_left_alone = uniformity.as_ref().is_some_and(|uniformity| site.mark_if_uniform(uniformity, cx));
        if !is_left_alone && site.ir[site.ir.end(site.regions[region].entry)].op != Op::CallBr {
            site.rebuild(cx);
        }
        show(Side::After, ir, &|ir| regions.blocks(ir, region));
    }
    // The whole function is a region too, which is left as it is.
    for side in [Side::Before, Side::After] {
        show(side, ir, &|ir| regions::blocks_between(ir, ir.entry(function), None));
    }
    Ok(())
}

impl Site<'_> {
    fn rebuild(&mut self, cx: &Context) {
        let pieces = self.pieces_last_first();
        let survey = Survey::new(self, &pieces, cx);
        let mut chain = Chain::new(self, &survey, pieces);
        for &flow in &chain.flows {
            cx.did(self.ir.end(flow), || "gathers the lanes that ran the code above with those that skipped it");
        }
        conditions::fill_in(self, &survey, &chain);
        chain.moved.reconnect(self, &chain.flows);
        chain.moved.use_hoisted(self, &survey.hoisted);
        conditions::fold_negations(self.ir, &survey);
        chain.moved.drop_needless(self);
        self.restore_dominance();
    }

    fn exit(&self) -> BlockId {
        self.regions[self.region].exit
    }

    fn contains(&self, block: BlockId) -> bool {
        self.regions.contains(self.region, block, self.dominators)
    }

    fn function_entry(&self) -> BlockId {
        self.ir.entry(self.ir[self.exit()].function)
    }

    /// A definition can now be skipped on the way to its use. No lane does both, so such a way brings `poison`.
    fn restore_dominance(&mut self) {
        let start = self.function_entry();
        for block in self.regions.blocks(self.ir, self.region) {
            let mut next = self.ir[block].first;
            while let Some(value) = next {
                let ir = &*self.ir;
                let is_cut_off = |&at: &Use| {
                    ![ir.block_of(at.user), ir.block_of_use(at)].contains(&Some(block))
                        && !self.dominators.value_dominates(ir, value, at.user)
                };
                let cut_off: Vec<Use> = ir.uses(value).filter(is_cut_off).collect();
                if !cut_off.is_empty() {
                    let mut updater = SsaUpdater::new(ir[value].ty, "");
                    updater.define(start, self.ir.poison(self.ir[value].ty));
                    updater.define(block, value);
                    cut_off.into_iter().for_each(|at| updater.rewrite_after_definitions(self.ir, at));
                    updater.new_phis.into_iter().for_each(|phi| self.ir.set_origin(phi, value));
                }
                next = self.ir.next(value);
            }
        }
    }
}
