//! Which values are the same in all lanes of a wave. A value diverges if the target says so, if an operand does, if it
//! merges paths that lanes took apart, or if it leaves a cycle that lanes leave at different times.

mod joins;

use ir::{BlockId, GlobalId, Module, Op, Use, ValueId};
use rustc_hash::FxHashSet;

use self::joins::Joins;
use crate::{Context, Cycle, Cycles, Dominators};

/// What the target knows of a value by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nature {
    Uniform,
    Divergent,
    /// As its operands are.
    Inherited,
}

pub trait Hooks {
    /// Whether more than one lane can run the function.
    fn has_lanes(&self) -> bool;

    /// Of an argument or an instruction.
    fn nature(&self, ir: &Module, value: ValueId) -> Nature;
}

/// Values and blocks that are made later count as uniform.
pub struct Uniformity {
    values: FxHashSet<ValueId>,
    branches: FxHashSet<BlockId>,
    cycles: Cycles,
    /// The cycles that lanes may leave in different rounds.
    ragged: FxHashSet<Cycle>,
}

impl Uniformity {
    pub fn new(ir: &Module, function: GlobalId, cx: &Context) -> Uniformity {
        let (target, cfg) = (cx.hooks::<dyn Hooks>(), ir.cfg(function));
        let mut found = Uniformity {
            values: FxHashSet::default(),
            branches: FxHashSet::default(),
            cycles: Cycles::new(&cfg),
            ragged: FxHashSet::default(),
        };
        if !target.has_lanes() {
            return found;
        }
        let mut spread = Spread {
            ir,
            dominators: Dominators::new(&cfg),
            joins: Joins::new(ir, function, &found.cycles),
            found: &mut found,
            immune: FxHashSet::default(),
            tainted: Vec::new(),
            pending: Vec::new(),
        };
        for value in ir.args(function).chain(ir.body(function)) {
            match target.nature(ir, value) {
                _ if ir.call_has(value, "nodivergencesource") => _ = spread.immune.insert(value),
                Nature::Uniform => _ = spread.immune.insert(value),
                Nature::Divergent => spread.mark(value),
                Nature::Inherited => {}
            }
        }
        spread.run();
        found
    }

    pub fn is_divergent(&self, value: ValueId) -> bool {
        self.values.contains(&value)
    }

    pub fn is_uniform(&self, value: ValueId) -> bool {
        !self.is_divergent(value)
    }

    /// Whether lanes may leave `block` by different edges.
    pub fn has_divergent_branch(&self, block: BlockId) -> bool {
        self.branches.contains(&block)
    }

    /// A value that is uniform in its cycle can still differ between lanes where it is used outside.
    pub fn is_divergent_use(&self, ir: &Module, at: Use) -> bool {
        let value = ir[at.user].operands[at.index];
        let around = ir.block_of(value).into_iter().flat_map(|home| self.cycles.enclosing(home));
        let mut left = around.take_while(|&cycle| !self.cycles.contains(cycle, ir[at.user].parent));
        self.is_divergent(value) || left.any(|cycle| self.ragged.contains(&cycle))
    }
}

struct Spread<'a> {
    ir: &'a Module,
    found: &'a mut Uniformity,
    dominators: Dominators,
    joins: Joins,
    immune: FxHashSet<ValueId>,
    /// Cycles with several entries in which lanes may be anywhere, so that all their values diverge.
    tainted: Vec<Cycle>,
    pending: Vec<ValueId>,
}

impl Spread<'_> {
    fn mark(&mut self, value: ValueId) {
        let is_new = match self.ir.instruction(value).filter(|inst| inst.op.is_terminator()) {
            _ if self.immune.contains(&value) => false,
            Some(end) => self.found.branches.insert(end.parent),
            None => self.found.values.insert(value),
        };
        if is_new {
            self.pending.push(value);
        }
    }

    fn run(&mut self) {
        let ir = self.ir;
        while let Some(value) = self.pending.pop() {
            match ir.instruction(value).filter(|inst| inst.op.is_terminator()) {
                Some(end) if self.dominators.is_reachable(end.parent) => self.follow_branch(end.parent),
                Some(_) => {}
                None => ir.users(value).for_each(|user| self.mark(user)),
            }
        }
    }

    fn follow_branch(&mut self, branch: BlockId) {
        let ir = self.ir;
        let outcome = self.joins.of(ir, &self.found.cycles, branch);
        for join in outcome.joins {
            match self.tainted_cycle(branch, join) {
                Some(cycle) => self.taint(cycle),
                None => ir.phis(join).filter(|&phi| has_several_values(ir, phi)).for_each(|phi| self.mark(phi)),
            }
        }
        for exit in outcome.exits {
            let cycles = &self.found.cycles;
            let left = cycles.depth(branch).saturating_sub(cycles.depth(exit)).max(1);
            let outermost = cycles.enclosing(branch).nth(left - 1);
            if let Some(cycle) = outermost {
                self.leave_raggedly(cycle);
            }
        }
    }

    /// The cycle with several entries that lanes from `branch` may go round apart, given that they meet at `join`.
    fn tainted_cycle(&self, branch: BlockId, join: BlockId) -> Option<Cycle> {
        let cycles = &self.found.cycles;
        let has_side_entry = |cycle: &Cycle| cycles.sole_entry(*cycle).is_none();
        let can_bypass_header = |cycle: &Cycle| !self.dominators.strictly_dominates(cycles.entries(*cycle)[0], join);
        let (entered, shared): (Vec<Cycle>, Vec<Cycle>) =
            cycles.enclosing(join).partition(|&cycle| !cycles.contains(cycle, branch));
        let is_inside = shared.first().is_some_and(has_side_entry) && !self.dominators.strictly_dominates(branch, join);
        let from_inside = if is_inside { shared.into_iter().take_while(can_bypass_header).last() } else { None };
        from_inside.or(entered.last().copied().filter(has_side_entry))
    }

    fn is_tainted(&self, cycle: Cycle) -> bool {
        std::iter::successors(Some(cycle), |&inner| self.found.cycles.parent(inner))
            .any(|it| self.tainted.contains(&it))
    }

    fn taint(&mut self, cycle: Cycle) {
        if self.is_tainted(cycle) {
            return;
        }
        self.tainted.push(cycle);
        let ir = self.ir;
        for block in self.found.cycles.blocks(cycle).to_vec() {
            ir.insts(block).filter(|&inst| !ir[inst].op.is_terminator()).for_each(|inst| self.mark(inst));
        }
    }

    /// Each lane takes along the values of the round in which it leaves.
    fn leave_raggedly(&mut self, cycle: Cycle) {
        if !self.found.ragged.insert(cycle) || self.is_tainted(cycle) {
            return;
        }
        let (ir, cycles) = (self.ir, &self.found.cycles);
        let users = cycles.blocks(cycle).iter().flat_map(|&block| ir.insts(block)).flat_map(|inst| ir.users(inst));
        let outside: Vec<ValueId> = users.filter(|&user| !cycles.contains(cycle, ir[user].parent)).collect();
        outside.into_iter().for_each(|user| self.mark(user));
    }
}

/// Not counting itself and `undef`.
fn has_several_values(ir: &Module, phi: ValueId) -> bool {
    debug_assert_eq!(ir[phi].op, Op::Phi);
    let mut values = ir[phi].operands.iter().filter(|&&value| value != phi && !ir.is_undef(value));
    values.next().is_some_and(|first| values.any(|other| other != first))
}
