//! A switch becomes a tree of branches, each in a block and a graph of its own.
//!
//! The IR passes leave no switch, so this serves a pipeline that starts after them.

mod cases;
pub mod plan;

use cases::total;
use ir::ValueId;
use mir::{Block, Inst, Reg};
use plan::{BitTest, BitTests, Condition, Edge, Fork, Plan, Step, Task};
use support::{Arrange, Probability};

use super::Builder;
use crate::Loc;
use crate::prelude::*;

/// The tests that wait for graphs of their own.
pub(super) struct Switch {
    value: ValueId,
    loc: Loc,
    forks: Vec<Fork>,
    /// Each with the number of the bit, once the range is checked.
    bit_tests: Vec<(BitTests, Option<(Reg, Ty)>)>,
}

impl Builder<'_> {
    pub(super) fn switch(&self, inst: ValueId) {
        let (d, data) = (self.d, &self.ir[inst]);
        let (home, value) = (self.blocks[&data.parent], data.operands[0]);
        let Some(mut task) = Task::of(self.ir, inst, &self.odds, |block| self.blocks[&block]) else {
            let default = self.blocks[&data.blocks[0]];
            d.func_mut().add_edge_with(home, default, Some(Probability::UNKNOWN));
            return self.go_on_to(home, default, || self.chain_for_leaving());
        };
        let makes_tree = d.optimises && !d.func().has_attr("minsize");
        let mut plan = Plan::new(makes_tree, d.optimises);
        if makes_tree {
            plan.peel(&mut d.func_mut(), &mut task);
        }
        if d.optimises && d.legal.is_native(Op::Shl, d.pointer_type(0)) {
            task.gather_bit_sets();
        }
        let default = self.odds.of_edge(self.ir, data.parent, 0);
        if task.block == home && self.test_pair(value, &task, default) {
            return;
        }
        plan.solve(&mut d.func_mut(), task);
        if plan.needs_value && !self.ir.is_constant(value) && !self.registers.borrow().contains_key(&value) {
            self.give_registers(value);
            self.export(value);
        }

        let mut switch = Switch { value, loc: self.loc.get(), forks: Vec::new(), bit_tests: Vec::new() };
        for step in plan.steps {
            match step {
                Step::Fork(fork) if fork.block == home => self.build_fork(&switch, &fork),
                Step::Fork(fork) => switch.forks.push(fork),
                Step::Bits(tests) => {
                    let bit = (tests.block == home).then(|| self.check_range(value, &tests));
                    switch.bit_tests.push((tests, bit));
                }
            }
        }
        switch.bit_tests.arrange_by(|a, b| a.0.order(&b.0));
        self.switch.replace(Some(switch));
    }

    /// Two cases with one target that differ in one bit take one comparison.
    fn test_pair(&self, value: ValueId, task: &Task, default: Probability) -> bool {
        let [a, b] = &task.clusters[..] else { return false };
        let (at, bit) = (self.at(), &a.low ^ &b.low);
        let is_pair = a.low == a.high && b.low == b.high && a.target() == b.target() && bit.is_power_of_two();
        let Some(target) = a.target().filter(|_| is_pair) else { return false };
        let value = self.value(value);
        let ty = self.d.ty(value);
        let test = at.compare(at.or(value, at.constant(ty, &bit)), at.constant(ty, &(&a.low | &b.low)), Cond::Eq);
        self.link(task.block, &[(target, total(&task.clusters)), (task.default.0, default)]);
        self.jump(at.node(Op::Brcond, Ty::OTHER, [self.chain_for_leaving(), test, at.block(target)]), task.default.0);
        true
    }

    fn link(&self, from: Block, edges: &[Edge]) {
        let mut func = self.d.func_mut();
        for &(to, probability) in edges {
            func.add_edge_with(from, to, self.d.optimises.then_some(probability));
        }
    }

    fn link_in_proportion(&self, from: Block, edges: &[Edge]) {
        self.link(from, edges);
        self.d.func_mut()[from].normalize_probabilities();
    }

    /// Jumps, unless `target` is the next block.
    fn go_on_to(&self, from: Block, target: Block, chain: impl FnOnce() -> Value) {
        if self.d.func().next_block(from) != Some(target) {
            self.jump(chain(), target);
        }
    }

    fn build_fork(&self, switch: &Switch, Fork { block, condition, edges }: &Fork) {
        let (at, ty) = (self.d.at_loc(switch.loc), self.type_of(switch.value));
        let (number, value) = (|number: &Int| at.constant(ty, number), || self.value(switch.value));
        let test = match condition {
            Condition::Certain(low, high) => {
                // llc makes the first operand of the comparison that it then leaves out.
                let _ = if low == high { value() } else { number(low) };
                self.link_in_proportion(*block, &edges[..1]);
                self.loc.set(switch.loc);
                return self.go_on_to(*block, edges[0].0, || self.chain_for_leaving());
            }
            Condition::Below(pivot) => at.compare(value(), number(pivot), Cond::Lt),
            Condition::Within(low, high) if low == high => match ty {
                Ty::I1 if low.is_one() => value(),
                Ty::I1 => at.not(value()),
                _ => at.compare(value(), number(low), Cond::Eq),
            },
            Condition::Within(low, high) => match (number(low), value()) {
                (_, value) if low.is_min_signed() => at.compare(value, number(high), Cond::Le),
                (start, value) => at.compare(at.sub(value, start), number(&(high - low)), Cond::Ule),
            },
        };
        self.link_in_proportion(*block, &edges[..if edges[0].0 == edges[1].0 { 1 } else { 2 }]);
        self.loc.set(switch.loc);
        self.fork(*block, test, edges.map(|it| it.0), Flags::empty());
    }

    /// Gives the register with the number of the bit.
    fn check_range(&self, value: ValueId, tests: &BitTests) -> (Reg, Ty) {
        let (d, at, own) = (self.d, self.at(), self.type_of(value));
        let bit = at.sub(self.value(value), at.constant(own, &tests.sets.base));
        let holds_masks = d.legal.is_legal(own) && tests.masks_fit(own.width());
        let ty = if holds_masks { own } else { d.pointer_type(0) };
        let (kept, class) = (at.resize(Extension::Zero, ty, bit), self.hooks.register_class(d, ty, false));
        let reg = d.func_mut().new_reg(class);
        let mut chain = at.copy_to(self.chain_for_leaving(), reg, kept);
        self.link_in_proportion(tests.block, &tests.edges());
        if !tests.is_certain {
            let is_outside = at.compare(bit, at.constant(own, &tests.sets.last_bit), Cond::Ugt);
            chain = at.node(Op::Brcond, Ty::OTHER, [chain, is_outside, at.block(tests.otherwise.0)]);
        }
        d.set_root(chain);
        self.go_on_to(tests.block, tests.blocks[0], || chain);
        (reg, ty)
    }

    fn test_bits(&self, block: Block, (reg, ty): (Reg, Ty), test: &BitTest, edges: &[Edge; 2]) {
        let at = self.at();
        let bit = at.copy_from(Value::ENTRY, reg, ty);
        let test = match *test {
            BitTest::Is(number) => at.compare(bit, at.int(ty, number), Cond::Eq),
            BitTest::IsNot(number) => at.compare(bit, at.int(ty, number), Cond::Ne),
            BitTest::InMask(mask) => {
                at.compare(at.and(at.shl(at.int(ty, 1), bit), at.int(ty, mask)), at.zero(ty), Cond::Ne)
            }
        };
        self.link_in_proportion(block, edges);
        let chain = self.rooted(at.node(Op::Brcond, Ty::OTHER, [Value::ENTRY, test, at.block(edges[0].0)]));
        self.go_on_to(block, edges[1].0, || chain);
    }

    /// Takes the graphs of the tests that are left through all phases.
    pub(super) fn finish_switch(&mut self, switch: &Switch, incoming: &[(Inst, Reg)]) -> Result<()> {
        for (tests, checked) in &switch.bit_tests {
            let bit = checked.unwrap_or_else(|| self.check_range(switch.value, tests));
            if checked.is_none() {
                self.finish_graph(tests.block)?;
            }
            let all = tests.tests();
            for (block, test, edges) in &all {
                self.test_bits(*block, bit, test, edges);
                self.finish_graph(*block)?;
            }
            // llc gives the default's phis an operand for each way there, and then again for each test that leads there.
            for block in [tests.block].into_iter().chain(Some(all[all.len() - 1].0).filter(|_| tests.sets.has_gaps)) {
                self.complete_phis(block, &[tests.otherwise.0], incoming);
            }
            all.iter().for_each(|it| self.complete_phis_after(it.0, incoming));
        }
        for fork in &switch.forks {
            self.build_fork(switch, fork);
            self.finish_graph(fork.block)?;
            self.complete_phis_after(fork.block, incoming);
        }
        Ok(())
    }
}
