//! A switch becomes a tree of branches, each in a block and a graph of its own. There are no jump tables.
//!
//! The IR passes leave no switch, so this serves a pipeline that starts after them.

mod cases;

use cases::{BitSets, Cluster, Reach, balance, total};
use ir::{Op as IrOp, ValueId};
use mir::{Block, Inst, Reg};
use support::{Arrange, Probability};

use super::Builder;
use crate::Loc;
use crate::prelude::*;

type Edge = (Block, Probability);

enum Condition {
    /// Nothing else can happen, so the cluster is not tested.
    Certain(Cluster),
    Within(Int, Int),
    Below(Int),
}

struct Fork {
    block: Block,
    condition: Condition,
    edges: [Edge; 2],
}

/// A check of the range, and then a block for each set.
struct BitTests {
    block: Block,
    sets: BitSets,
    blocks: Vec<Block>,
    probability: Probability,
    otherwise: Edge,
    is_certain: bool,
    /// The number of the bit, once the range is checked.
    bit: Option<(Reg, Ty)>,
}

/// The tests that wait for graphs of their own.
pub(super) struct Switch {
    value: ValueId,
    home: Block,
    loc: Loc,
    forks: Vec<Fork>,
    bit_tests: Vec<BitTests>,
}

/// Clusters that `block` must tell apart. The value is known to be at least `from` and below `below`.
struct Task {
    block: Block,
    clusters: Vec<Cluster>,
    from: Option<Int>,
    below: Option<Int>,
    default: Edge,
}

impl Builder<'_> {
    pub(super) fn switch(&self, inst: ValueId) {
        let (d, ir, data) = (self.d, self.ir, &self.ir[inst]);
        let (home, even) = (self.blocks[&data.parent], Probability::new(1, data.blocks.len() as u64));
        let probability = |edge: usize| self.probabilities.get(&data.parent).map_or(even, |all| all[edge]);
        let case = |edge: usize| {
            let (number, reach) = (ir.as_int(data.operands[edge])?, Reach::One(self.blocks[&data.blocks[edge]]));
            Some(Cluster { low: number.clone(), high: number.clone(), probability: probability(edge), reach })
        };
        let clusters = cases::ranges((1..data.blocks.len()).filter_map(case).collect());
        let default =
            (self.blocks[&data.blocks[0]], self.edge_probability(data.parent, data.blocks[0]).unwrap_or(even));
        if clusters.is_empty() {
            d.func_mut().add_edge_with(home, default.0, Some(Probability::UNKNOWN));
            return self.go_on_to(home, default.0, || self.chain_for_leaving());
        }

        let mut switch =
            Switch { value: data.operands[0], home, loc: self.loc.get(), forks: Vec::new(), bit_tests: Vec::new() };
        let mut task = Task { block: home, clusters, from: None, below: None, default };
        let makes_tree = d.optimises && !d.func().has_attr("minsize");
        if makes_tree {
            self.peel(&mut switch, &mut task);
        }
        if d.optimises && d.legal.is_native(Op::Shl, d.pointer_type(0)) {
            task.clusters = cases::with_bit_sets(&task.clusters);
        }
        let mut tasks = vec![task];
        while let Some(task) = tasks.pop() {
            if makes_tree && task.clusters.len() > 3 {
                self.halve(&mut switch, task, &mut tasks);
            } else if task.block != home || !self.test_pair(&switch, &task, probability(0)) {
                self.test_in_turn(&mut switch, task);
            }
        }
        switch.bit_tests.arrange_by(|a, b| (&a.sets.base + &a.sets.last_bit).scmp(&(&b.sets.base + &b.sets.last_bit)));
        self.switch.replace(Some(switch));
    }

    /// A new block for tests, which needs the value in a register.
    fn test_block(&self, switch: &Switch, after: Block) -> Block {
        if !self.ir.is_constant(switch.value) && !self.registers.borrow().contains_key(&switch.value) {
            self.give_registers(switch.value);
            self.export(switch.value);
        }
        self.block_after(after)
    }

    fn block_after(&self, after: Block) -> Block {
        let mut func = self.d.func_mut();
        let ir_block = func[after].ir_block;
        func.new_block_after(after, ir_block)
    }

    /// A case that is taken two times in three is tested before all others.
    fn peel(&self, switch: &mut Switch, task: &mut Task) {
        let likeliest = task.clusters.iter().rposition(|it| it.probability >= Probability::new(66, 100));
        let Some(place) = likeliest.filter(|_| task.clusters.len() > 1) else { return };
        let peeled = task.clusters.remove(place);
        let (rest, left) = (self.test_block(switch, task.block), peeled.probability.complement());
        self.test_in_turn(
            switch,
            Task { block: task.block, clusters: vec![peeled], from: None, below: None, default: (rest, left) },
        );
        task.block = rest;
        for probability in task.clusters.iter_mut().map(|it| &mut it.probability).chain([&mut task.default.1]) {
            let (own, all) = (u64::from(probability.0), u64::from(left.0));
            *probability = if all == 0 { Probability::ZERO } else { Probability::new(own, own.max(all)) };
        }
    }

    fn halve(&self, switch: &mut Switch, task: Task, tasks: &mut Vec<Task>) {
        let (cut, probabilities) = balance(&task.clusters, task.default.1);
        let (pivot, mut last) = (task.clusters[cut].low.clone(), task.block);
        let sides = [
            (&task.clusters[..cut], task.from, Some(pivot.clone())),
            (&task.clusters[cut..], Some(pivot.clone()), task.below),
        ];
        let [low, high] = sides.map(|(clusters, from, below)| {
            if let [only] = clusters
                && let Some(target) = only.target()
                && from.as_ref() == Some(&only.low)
                && below.as_ref().is_some_and(|it| only.ends_before(it))
            {
                return target;
            }
            last = self.test_block(switch, last);
            tasks.push(Task {
                block: last,
                clusters: clusters.to_vec(),
                from,
                below,
                default: (task.default.0, task.default.1 / 2),
            });
            last
        });
        let edges = [(low, probabilities[0]), (high, probabilities[1])];
        self.add_fork(switch, Fork { block: task.block, condition: Condition::Below(pivot), edges });
    }

    /// Two cases with one target that differ in one bit take one comparison.
    fn test_pair(&self, switch: &Switch, task: &Task, default: Probability) -> bool {
        let [a, b] = &task.clusters[..] else { return false };
        let (at, bit) = (self.at(), &a.low ^ &b.low);
        let is_pair = a.low == a.high && b.low == b.high && a.target() == b.target() && bit.is_power_of_two();
        let Some(target) = a.target().filter(|_| is_pair) else { return false };
        let value = self.value(switch.value);
        let ty = self.d.ty(value);
        let test = at.compare(at.or(value, at.constant(ty, &bit)), at.constant(ty, &(&a.low | &b.low)), Cond::Eq);
        self.link(task.block, &[(target, total(&task.clusters)), (task.default.0, default)]);
        self.jump(at.node(Op::Brcond, Ty::OTHER, [self.chain_for_leaving(), test, at.block(target)]), task.default.0);
        true
    }

    fn test_in_turn(&self, switch: &mut Switch, Task { mut block, mut clusters, default, .. }: Task) {
        let (next, last) = (self.d.func().next_block(block), clusters.len() - 1);
        if self.d.optimises {
            clusters.arrange_by(Cluster::order);
            // Of the least likely, one that can fall through comes last.
            let least = clusters[last].probability;
            if let Some(place) =
                clusters[..last].iter().rposition(|it| it.probability <= least && next.is_some() && it.target() == next)
            {
                clusters.swap(place, last);
            }
        }
        let first_inst = self.d.func()[default.0].ir_block.and_then(|it| self.instructions_of(it).first().copied());
        let has_no_default = first_inst.is_some_and(|it| self.ir[it].op == IrOp::Unreachable);
        let (mut left, mut end) = (default.1 + total(&clusters), block);
        for (place, cluster) in clusters.into_iter().enumerate() {
            if place < last {
                end = self.test_block(switch, end);
            }
            let (otherwise, is_certain) = if place < last { (end, false) } else { (default.0, has_no_default) };
            left = left - cluster.probability;
            match cluster.reach.clone() {
                Reach::One(target) => {
                    let edges = [(target, cluster.probability), (otherwise, left)];
                    let condition = if is_certain {
                        Condition::Certain(cluster)
                    } else {
                        Condition::Within(cluster.low, cluster.high)
                    };
                    self.add_fork(switch, Fork { block, condition, edges });
                }
                Reach::ByBits(sets) => {
                    let mut blocks = Vec::new();
                    for _ in &sets.sets {
                        end = self.block_after(end);
                        blocks.push(end);
                    }
                    let in_gaps = if sets.has_gaps { default.1 / 2 } else { Probability::ZERO };
                    let (probability, otherwise) = (cluster.probability + in_gaps, (otherwise, left - in_gaps));
                    let mut tests = BitTests { block, sets, blocks, probability, otherwise, is_certain, bit: None };
                    if block == switch.home {
                        tests.bit = Some(self.check_range(switch.value, &tests));
                    }
                    switch.bit_tests.push(tests);
                }
            }
            block = otherwise;
        }
    }

    fn add_fork(&self, switch: &mut Switch, fork: Fork) {
        if fork.block == switch.home { self.build_fork(switch, &fork) } else { switch.forks.push(fork) }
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
            Condition::Certain(cluster) => {
                // llc makes the first operand of the comparison that it then leaves out.
                let _ = if cluster.low == cluster.high { value() } else { number(&cluster.low) };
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
        let holds_masks = d.legal.is_legal(own) && tests.sets.sets.iter().all(|it| it.mask.ilog2() < own.width());
        let ty = if holds_masks { own } else { d.pointer_type(0) };
        let (kept, class) = (at.resize(Extension::Zero, ty, bit), self.hooks.register_class(d, ty, false));
        let reg = d.func_mut().new_reg(class);
        let mut chain = at.copy_to(self.chain_for_leaving(), reg, kept);
        self.link_in_proportion(
            tests.block,
            &[tests.otherwise, (tests.blocks[0], tests.probability)][usize::from(tests.is_certain)..],
        );
        if !tests.is_certain {
            let is_outside = at.compare(bit, at.constant(own, &tests.sets.last_bit), Cond::Ugt);
            chain = at.node(Op::Brcond, Ty::OTHER, [chain, is_outside, at.block(tests.otherwise.0)]);
        }
        d.set_root(chain);
        self.go_on_to(tests.block, tests.blocks[0], || chain);
        (reg, ty)
    }

    fn test_bits(&self, tests: &BitTests, (reg, ty): (Reg, Ty), place: usize, otherwise: Edge) {
        let (at, set) = (self.at(), tests.sets.sets[place]);
        let bit = at.copy_from(Value::ENTRY, reg, ty);
        let test = match set.mask.count_ones() {
            1 => at.compare(bit, at.int(ty, set.mask.trailing_zeros()), Cond::Eq),
            ones if tests.sets.last_bit.to_u64() == Some(ones.into()) => {
                at.compare(bit, at.int(ty, set.mask.trailing_ones()), Cond::Ne)
            }
            _ => at.compare(at.and(at.shl(at.int(ty, 1), bit), at.int(ty, set.mask)), at.zero(ty), Cond::Ne),
        };
        self.link_in_proportion(tests.blocks[place], &[(set.target, set.probability), otherwise]);
        let chain = self.rooted(at.node(Op::Brcond, Ty::OTHER, [Value::ENTRY, test, at.block(set.target)]));
        self.go_on_to(tests.blocks[place], otherwise.0, || chain);
    }

    /// Takes the graphs of the tests that are left through all phases.
    pub(super) fn finish_switch(&mut self, switch: &Switch, incoming: &[(Inst, Reg)]) -> Result<()> {
        for tests in &switch.bit_tests {
            let bit = tests.bit.unwrap_or_else(|| self.check_range(switch.value, tests));
            if tests.bit.is_none() {
                self.finish_graph(tests.block)?;
            }
            // If no value is left over, the last set needs no test.
            let (sets, mut left) = (&tests.sets.sets, tests.probability);
            let count =
                if sets.len() > 1 && (tests.is_certain || !tests.sets.has_gaps) { sets.len() - 1 } else { sets.len() };
            for place in 0..count {
                left = left - sets[place].probability;
                let after_last = sets.get(count).map_or(tests.otherwise.0, |it| it.target);
                self.test_bits(
                    tests,
                    bit,
                    place,
                    (if place + 1 < count { tests.blocks[place + 1] } else { after_last }, left),
                );
                self.finish_graph(tests.blocks[place])?;
            }
            // llc gives the default's phis an operand for each way there, and then again for each test that leads there.
            for block in [tests.block].into_iter().chain(Some(tests.blocks[count - 1]).filter(|_| tests.sets.has_gaps))
            {
                self.complete_phis(block, &[tests.otherwise.0], incoming);
            }
            tests.blocks[..count].iter().for_each(|&block| self.complete_phis_after(block, incoming));
        }
        for fork in &switch.forks {
            self.build_fork(switch, fork);
            self.finish_graph(fork.block)?;
            self.complete_phis_after(fork.block, incoming);
        }
        Ok(())
    }
}
