//! Rebuilds what a loop computes from its counters, with the fewest registers and the most that addresses can do for nothing.
//!
//! ```text
//! %i = phi i32 [ 0, … ], [ %next, … ]               %lsr.iv = phi ptr [ %p, … ], [ %scevgep, … ]
//! %a = getelementptr float, ptr %p, i32 %i    =>    load float, ptr %lsr.iv
//! load float, ptr %a                                %scevgep = getelementptr i8, ptr %lsr.iv, i64 4
//! ```
//!
//! Each use of a counter becomes a demand, which several formulas could meet. A search picks one formula for each.

mod algebra;
mod chains;
mod demands;
mod exit_tests;
mod exit_values;
mod formula;
mod narrowing;
mod offsets;
mod records;
mod rewrite;
mod search;
mod twins;
mod users;
mod variants;

use std::rc::Rc;

pub(super) use exit_values::counting;
use ir_analysis::costs;

use crate::edit::dead::erase_dead_phis;
use crate::evolution::expand::Expansions;
use crate::evolution::{Evolution, Expr};
use crate::prelude::*;

/// A loop whose counters have more uses is left alone.
const MAX_USES: usize = 200;

const JOINS_TWINS: Flag<bool> =
    Flag::switch("enable-lsr-phielim", true, "Lets loop-reduce join counters that are always equal.");

pub static PASS: Pass = Pass {
    name: "loop-reduce",
    title: "Loop Strength Reduction",
    sentence: "Replaces what a loop computes from its counters by the cheapest set of new counters.",
    optional: true,
    requires: &[&super::simplify::PASS],
    keeps: &[&super::simplify::PASS],
    flags: &[JOINS_TWINS.spec, narrowing::LIMIT.spec, narrowing::BY_SCALED.spec, search::SETUP_DEPTH.spec],
    run: Run::Loop(run),
    ..Pass::BASE
};

/// The work on one loop.
struct Reduction<'a, 'm> {
    se: &'a mut Evolution<'m>,
    cx: &'a Context,
    target: Rc<dyn costs::Hooks>,
    id: Loop,
    latch: BlockId,
    users: users::Users,
    /// New increments go before this.
    increments: ValueId,
    /// The ratios between the steps of counters.
    factors: OrderedSet<i64>,
    /// The widths of the counters.
    widths: OrderedSet<u32>,
    chains: Vec<chains::Chain>,
    demands: Vec<demands::Demand>,
    /// For each register of any formula, the demands that have such a formula, in order.
    registers: OrderedMap<Expr, Vec<usize>>,
    expansions: Expansions,
}

fn run(ir: &mut Module, function: GlobalId, id: Loop, cx: &mut Context) -> Result<()> {
    let mut se = Evolution::new(ir, function, cx);
    se.shape.is_closed = false;
    let users = users::Users::of(&mut se, id);
    let variables = records::survey(&mut se, id);
    let mut counters = Vec::new();
    if let Some(latch) = simple_latch(&se, id) {
        let mut reduction = Reduction {
            increments: se.ir.end(latch),
            se: &mut se,
            cx,
            target: cx.hooks(),
            id,
            latch,
            users,
            factors: OrderedSet::default(),
            widths: OrderedSet::default(),
            chains: Vec::new(),
            demands: Vec::new(),
            registers: OrderedMap::default(),
            expansions: Expansions::literal("lsr"),
        };
        reduction.run();
        counters = reduction.expansions.counters;
    }
    let header = se.header(id);
    erase_dead_phis(se.ir, header);
    if cx.get(JOINS_TWINS) && simple_latch(&se, id).is_some() && twins::join(&mut se, id, cx) {
        erase_dead_phis(se.ir, header);
    }
    if exit_values::compute(&mut se, id, cx) {
        erase_dead_phis(se.ir, header);
    }
    records::recover(&mut se, &variables, &counters);
    se.hand_on(cx)
}

/// The latch of a loop that has a preheader, one latch, and exits of its own.
pub(super) fn simple_latch(se: &Evolution, id: Loop) -> Option<BlockId> {
    let loops = &se.shape.loops;
    let owns_exits = loops.exits(se.ir, id).all(|exit| se.ir.preds(exit).all(|pred| loops.contains(id, pred)));
    se.latch(id).filter(|_| owns_exits && se.preheader(id).is_some())
}

impl Reduction<'_, '_> {
    fn run(&mut self) {
        match self.users.uses.len() {
            0 => return,
            1..=MAX_USES => {}
            count => {
                return self
                    .cx
                    .declined(self.increments, || format!("its counters have {count} uses, over {MAX_USES}"));
            }
        }
        self.count_in_floats();
        self.test_after_increments();
        if self.users.uses.is_empty() || !self.se.shape.loops[self.id].children.is_empty() {
            return;
        }
        self.find_chains();
        self.find_factors();
        let latest = self.collect_demands();
        self.collect_invariant_demands(latest);
        if self.demands.is_empty() {
            return;
        }
        self.add_variants();
        self.narrow();
        match self.search() {
            Some(choice) => self.rewrite(&choice),
            None => self.cx.declined(self.increments, || "no set of counters meets all uses"),
        }
    }

    fn contains(&self, block: BlockId) -> bool {
        self.se.shape.loops.contains(self.id, block)
    }
}
