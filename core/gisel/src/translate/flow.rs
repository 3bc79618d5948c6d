//! Branches, switches, returns and phis. A jump is dear on a GPU, so the `and` or `or` of two conditions stays one branch.

use dag::build::plan::{BitTest, BitTests, Condition, Edge, Fork, Plan, Step, Task};
use mir::{Arrange, Probability};

use super::prelude::*;

impl Translator<'_> {
    pub(super) fn leave(&mut self, inst: ValueId) -> Outcome {
        let result = match self.b.ir[inst].operands.first() {
            Some(&result) if self.has_size(result) => self.regs(result)?,
            _ => Vec::new(),
        };
        let target = self.target;
        target.leave(self, &result)
    }

    fn jump(&mut self, target: Block) {
        self.b.add(build(G_BR).block(target));
    }

    /// Jumps, unless `target` is the next block.
    fn go_on_to(&mut self, target: Block) {
        if self.b.next_block(self.here) != Some(target) {
            self.jump(target);
        }
    }

    fn jump_if(&mut self, condition: Reg, target: Block) {
        self.b.add(build(G_BRCOND).reg(condition).block(target));
    }

    fn link(&mut self, edges: &[Edge]) {
        for &(to, probability) in edges {
            self.b.add_edge_with(self.here, to, self.optimises.then_some(probability));
        }
        self.b[self.here].normalize_probabilities();
    }

    /// Both ways are written out, even to the next block.
    fn fork(&mut self, condition: Reg, edges: [Edge; 2]) {
        self.link(&edges[..if edges[0].0 == edges[1].0 { 1 } else { 2 }]);
        self.jump_if(condition, edges[0].0);
        self.jump(edges[1].0);
    }

    pub(super) fn branch(&mut self, inst: ValueId) -> Outcome {
        let (ir, data) = (&self.b.ir, &self.b.ir[inst]);
        if let Some((condition, targets)) = data.as_fork() {
            let edge = |to| (self.blocks[&to], self.odds.between(ir, data.parent, to).unwrap_or(Probability::UNKNOWN));
            let edges = targets.map(edge);
            let condition = self.reg(condition)?;
            self.fork(condition, edges);
            return Ok(());
        }
        let target = self.blocks[&data.blocks[0]];
        match self.b.options.level {
            0 => self.jump(target),
            _ => self.go_on_to(target),
        }
        self.b.add_edge(self.here, target);
        Ok(())
    }

    fn distinct_targets(&self, inst: ValueId) -> Vec<Block> {
        let mut seen = rustc_hash::FxHashSet::default();
        self.b.ir[inst].blocks.iter().map(|it| self.blocks[it]).filter(|&it| seen.insert(it)).collect()
    }

    pub(super) fn indirect_branch(&mut self, inst: ValueId) -> Outcome {
        let [address] = self.operands(inst);
        let address = self.reg(address)?;
        self.b.add(build(G_BRINDIRECT).reg(address));
        for target in self.distinct_targets(inst) {
            self.b.add_edge(self.here, target);
        }
        Ok(())
    }

    /// The other targets are taken never to be reached.
    pub(super) fn call_and_branch(&mut self, inst: ValueId) -> Outcome {
        let intrinsic = self.b.ir.intrinsic(inst).ok_or(Stop::Untranslatable)?;
        self.unknown_intrinsic(inst, intrinsic)?;
        let others: Vec<Block> = self.b.ir[inst].blocks[1..].iter().map(|it| self.blocks[it]).collect();
        for block in others {
            let target = &mut self.b[block];
            target.is_asm_branch_target = true;
            target.needs_label = true;
        }
        let mut edges: Vec<Edge> = self.distinct_targets(inst).into_iter().map(|it| (it, Probability::ZERO)).collect();
        edges[0].1 = Probability::ONE;
        self.link(&edges);
        self.jump(edges[0].0);
        Ok(())
    }

    /// llc writes some tests as it plans them, and the others afterwards. That order numbers the registers.
    pub(super) fn switch(&mut self, inst: ValueId) -> Outcome {
        let ([value], home) = (self.operands(inst), self.here);
        let Some(mut task) = Task::of(&self.b.ir, inst, &self.odds, |block| self.blocks[&block]) else {
            let default = self.blocks[&self.b.ir[inst].blocks[0]];
            self.b.add_edge(home, default);
            self.go_on_to(default);
            return Ok(());
        };
        if self.b.options.level > 0 {
            task.gather_bit_sets();
        }
        let mut plan = Plan::new(self.b.options.level > 0 && !self.b.has_attr("minsize"), self.optimises);
        plan.solve(&mut self.b, task);

        let (mut pivots, mut bit_tests) = (Vec::new(), Vec::new());
        for step in plan.steps {
            match step {
                Step::Fork(fork @ Fork { condition: Condition::Below(_), .. }) if fork.block != home => {
                    pivots.push(fork)
                }
                Step::Fork(fork) => self.test_cases(value, &fork)?,
                Step::Bits(tests) => {
                    let bit = if tests.block == home { Some(self.check_range(value, &tests)?) } else { None };
                    bit_tests.push((tests, bit));
                }
            }
        }
        bit_tests.arrange_by(|a, b| a.0.order(&b.0));
        for (tests, checked) in bit_tests {
            let bit = checked.map_or_else(|| self.check_range(value, &tests), Ok)?;
            self.test_bits(bit, &tests);
        }
        pivots.iter().try_for_each(|fork| self.test_cases(value, fork))
    }

    fn note_edge(&mut self, from: Block, to: Block) {
        if let Some(edge) = self.b[from].ir_block.zip(self.b[to].ir_block) {
            self.edge_starts.entry(edge).or_default().push(from);
        }
    }

    fn test_cases(&mut self, value: ValueId, &Fork { block, ref condition, edges }: &Fork) -> Outcome {
        self.move_to(block);
        self.note_edge(block, edges[0].0);
        let first = match condition {
            Condition::Certain(low, high) | Condition::Within(low, high) if low != high => self.shared_int(low)?,
            _ => self.reg(value)?,
        };
        let (predicate, a, b) = match condition {
            Condition::Certain(..) => {
                self.link(&edges[..1]);
                self.go_on_to(edges[0].0);
                return Ok(());
            }
            Condition::Within(low, high) if low == high && low.bits() == 1 && low.is_one() => {
                self.note_edge(block, edges[1].0);
                self.fork(first, edges);
                return Ok(());
            }
            Condition::Below(pivot) => ("slt", first, self.shared_int(pivot)?),
            Condition::Within(low, high) if low == high => ("eq", first, self.shared_int(low)?),
            Condition::Within(low, high) if low.is_min_signed() => ("sle", self.reg(value)?, self.shared_int(high)?),
            Condition::Within(low, high) => {
                let (value, ty) = (self.reg(value)?, Llt::scalar(low.bits()));
                ("ule", self.b.op(G_SUB, ty, [value, first]), self.b.wide_int(ty.into(), high - low))
            }
        };
        let test = self.b.compare(Llt::S1, predicate, a, b);
        self.note_edge(block, edges[1].0);
        self.fork(test, edges);
        Ok(())
    }

    /// Gives the number of the bit.
    fn check_range(&mut self, value: ValueId, tests: &BitTests) -> Outcome<Reg> {
        self.move_to(tests.block);
        let (value, word) = (self.reg(value)?, self.b.ir.layout().pointer_bits(0));
        let ty = self.b.ty(value);
        let base = self.b.wide_int(ty.into(), tests.sets.base.clone());
        let bit = self.b.op(G_SUB, ty, [value, base]);
        let holds_masks = ty.bits() <= word && ty.bits().is_power_of_two() && tests.masks_fit(ty.bits());
        let kept = if holds_masks { bit } else { self.fit(word, bit) };
        self.link(&tests.edges());
        if !tests.is_certain {
            let last = self.b.wide_int(ty.into(), tests.sets.last_bit.clone());
            let is_outside = self.b.compare(Llt::S1, "ugt", bit, last);
            self.jump_if(is_outside, tests.otherwise.0);
        }
        self.go_on_to(tests.blocks[0]);
        Ok(kept)
    }

    fn test_bits(&mut self, bit: Reg, tests: &BitTests) {
        let (ty, all) = (self.b.ty(bit), tests.tests());
        for &(block, ref test, edges) in &all {
            self.move_to(block);
            let (predicate, tested, number) = match *test {
                BitTest::Is(number) => ("eq", bit, number),
                BitTest::IsNot(number) => ("ne", bit, number),
                BitTest::InMask(mask) => {
                    let one = self.b.int(ty, 1);
                    let (shifted, mask) = (self.b.op(G_SHL, ty, [one, bit]), self.b.int(ty, mask));
                    ("ne", self.b.op(G_AND, ty, [shifted, mask]), 0)
                }
            };
            let number = self.b.int(ty, number);
            let holds = self.b.compare(Llt::S1, predicate, tested, number);
            self.link(&edges);
            self.note_edge(block, edges[0].0);
            self.jump_if(holds, edges[0].0);
            self.go_on_to(edges[1].0);
        }
        if let Some(untested) = tests.sets.sets.get(all.len()) {
            self.note_edge(self.here, untested.target);
        }
        self.note_edge(tests.block, tests.otherwise.0);
        if tests.sets.has_gaps {
            self.note_edge(self.here, tests.otherwise.0);
        }
    }

    pub(super) fn phi(&mut self, value: ValueId) -> Outcome {
        let made = self.regs(value)?.into_iter().map(|reg| self.b.add(build(G_PHI).def(reg))).collect();
        self.phis.push((value, made));
        Ok(())
    }

    pub(super) fn complete_phis(&mut self) -> Outcome {
        for (phi, made) in std::mem::take(&mut self.phis).into_iter().filter(|it| !it.1.is_empty()) {
            let data = &self.b.ir[phi];
            let (parent, incoming) = (data.parent, data.incoming().collect::<Vec<_>>());
            self.prelude_loc = data.loc();
            let mut open: rustc_hash::FxHashSet<Block> = self.b[self.blocks[&parent]].preds().iter().copied().collect();
            for (value, from) in incoming {
                let (regs, whole) = (self.regs(value)?, [self.blocks[&from]]);
                let starts = self.edge_starts.get(&(from, parent)).map_or(&whole[..], |starts| starts);
                for &start in starts.iter().filter(|&it| open.remove(it)) {
                    for (&inst, &reg) in made.iter().zip(&regs) {
                        self.b.add_operand(inst, reg);
                        self.b.add_operand(inst, start);
                    }
                }
            }
            self.marks = [None; 2];
            self.sign_new_instructions(phi);
        }
        Ok(())
    }
}
