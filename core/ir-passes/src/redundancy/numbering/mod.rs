//! Gives equal values one number, and replaces each by an earlier one with its number. A load takes its value from the stores
//! and loads before it. What is known on all paths but one is computed on that one too, and met in a phi.
//!
//! ```text
//! a:    store i32 1, ptr %p                a:    store i32 1, ptr %p
//! b:    br label %join              =>     b:    %v.pre = load i32, ptr %p
//! join: %v = load i32, ptr %p              join: %v = phi i32 [ %v.pre, %b ], [ 1, %a ]
//! ```

mod branches;
mod forwarding;
mod loads;
mod partial;
mod partial_loads;
mod table;

use ir_analysis::values::Scope;
use table::Table;

use crate::edit::combine::stand_in;
use crate::edit::merge::{merge_equal_phis, merge_into_predecessor};
use crate::edit::salvage::salvage;
use crate::edit::split::{Shape, is_critical, split_critical_edge};
use crate::memory::dependence::{self, Dependences};
use crate::prelude::*;
use crate::simplify::simplify;

const PARTIAL: Flag<bool> = Flag::switch("enable-pre", true, "gvn completes what is known on all paths but one.");
const USES_MEMORY: Flag<bool> = Flag::switch("enable-gvn-memdep", true, "gvn looks at loads, and at calls that read.");

pub static PASS: Pass = Pass {
    name: "gvn",
    title: "Global Value Numbering",
    sentence: "Replaces values and loads that are known already, on all paths or on all but one.",
    optional: true,
    flags: &[
        PARTIAL.spec,
        USES_MEMORY.spec,
        dependence::MAX_INSTRUCTIONS.spec,
        dependence::MAX_BLOCKS.spec,
        forwarding::MAX_STEPS.spec,
        loads::MAX_SOURCES.spec,
        partial_loads::ENABLED.spec,
        partial_loads::IN_LOOPS.spec,
        partial_loads::ON_BACK_EDGES.spec,
        partial_loads::MAX_GUESSES.spec,
        partial_loads::MAX_STEPS.spec,
    ],
    run: Run::Function(run),
    ..Pass::BASE
};

struct Numbering<'a> {
    ir: &'a mut Module,
    function: GlobalId,
    cx: &'a Context,
    shape: Shape,
    table: Table,
    dependences: Dependences,
    /// Those that only a branch on a constant leads to. They stay for a later pass to erase.
    dead_blocks: OrderedSet<BlockId>,
    /// Each block's place in reverse post-order. Empty when that is not known.
    ranks: FxHashMap<BlockId, usize>,
    /// Critical edges on which a value is missing, by terminator and successor.
    wanted_edges: Vec<(ValueId, usize)>,
}

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let mut has_merged = false;
    for block in ir.blocks(function).to_vec() {
        has_merged |= merge_into_predecessor(ir, block).is_some();
    }
    let shape = if has_merged { Shape::new(ir, function) } else { Shape::inherited(ir, function, cx) };
    let mut numbering = Numbering {
        ir,
        function,
        cx,
        shape: Shape { is_closed: false, ..shape },
        table: Table::default(),
        dependences: Dependences::new(function, cx),
        dead_blocks: OrderedSet::default(),
        ranks: FxHashMap::default(),
        wanted_edges: Vec::new(),
    };
    while numbering.sweep() {}
    if cx.get(PARTIAL) {
        numbering.complete_all();
    }
    let shape = numbering.shape;
    cx.keep(shape);
    Ok(())
}

/// The steps say whether they have changed anything.
impl Numbering<'_> {
    fn sweep(&mut self) -> bool {
        self.table = Table::default();
        let mut has_changed = false;
        for block in Walk::new(&self.ir.cfg(self.function)).reverse_post_order() {
            if self.dead_blocks.contains(&block) {
                continue;
            }
            has_changed |= merge_equal_phis(self.ir, block);
            let mut next = self.ir[block].first;
            while let Some(inst) = next.filter(|&inst| !self.ir.is_erased(inst)) {
                next = self.ir.next(inst);
                has_changed |= self.simplify(inst) || self.visit(inst);
            }
        }
        has_changed
    }

    fn simplify(&mut self, inst: ValueId) -> bool {
        let scope = Scope::new(self.cx).assuming().dominated(&self.shape.dominators);
        let Some(value) = simplify(self.ir, scope, inst) else { return false };
        let (was_used, can_go) = (self.ir.is_used(inst), self.ir.is_dead_if_unused(inst));
        if !was_used && !can_go {
            return false;
        }
        self.cx.did(inst, || "replaced: it has a simpler form");
        if was_used {
            self.ir.replace_uses(inst, value);
        }
        if can_go {
            self.erase(inst);
        }
        self.dependences.forget_pointer(value);
        true
    }

    fn visit(&mut self, inst: ValueId) -> bool {
        let (op, block) = (self.ir[inst].op, self.ir[inst].parent);
        match (op, self.ir.intrinsic(inst)) {
            (Op::Br, _) => return self.learn_from_branch(inst),
            (Op::Switch, _) => return self.learn_from_switch(inst),
            (_, Some(intrinsic::ASSUME)) => return self.learn_from_assumption(inst),
            (Op::Load, _) if self.cx.get(USES_MEMORY) && self.replace_load(inst) => return true,
            (_, Some(intrinsic::MASKED_LOAD)) if self.cx.get(USES_MEMORY) && self.replace_masked_load(inst) => {
                return true;
            }
            _ if self.ir[inst].ty == TypeId::VOID => return false,
            _ => {}
        }
        let number = self.number(inst);
        let is_unique = matches!(op, Op::Load | Op::Alloca | Op::Phi) || op.is_terminator();
        match self.table.leader(&self.shape.dominators, self.ir, number, block) {
            Some(leader) if leader == inst => false,
            Some(leader) if !is_unique => {
                self.cx.did(inst, || "replaced: an equal value is known here");
                stand_in(self.ir, leader, inst);
                self.replace(inst, leader);
                true
            }
            _ => {
                self.table.add_leader(number, inst, block);
                false
            }
        }
    }

    fn replace(&mut self, inst: ValueId, value: ValueId) {
        self.ir.replace_uses(inst, value);
        self.dependences.forget_pointer(value);
        self.erase(inst);
    }

    fn erase(&mut self, inst: ValueId) {
        salvage(self.ir, inst);
        self.table.forget(self.ir, inst);
        self.dependences.before_erasing(self.ir, inst);
        self.ir.erase(inst);
    }

    /// `None` unless the edge is critical, and can be split.
    fn split_edge(&mut self, end: ValueId, index: usize) -> Option<BlockId> {
        if !is_critical(self.ir, self.ir[end].parent, self.ir[end].blocks[index]) {
            return None;
        }
        self.ranks.clear();
        split_critical_edge(self.ir, end, index, "", false, Some(&mut self.shape))
    }

    fn split_edge_between(&mut self, from: BlockId, to: BlockId) -> Option<BlockId> {
        self.split_edge(self.ir.end(from), self.ir.succs(from).iter().position(|&succ| succ == to)?)
    }

    /// Whether its block may be entered without `inst` being reached.
    fn may_be_skipped(&self, inst: ValueId) -> bool {
        self.ir
            .insts(self.ir[inst].parent)
            .take_while(|&other| other != inst)
            .any(|other| !self.ir.always_goes_on(other))
    }
}
