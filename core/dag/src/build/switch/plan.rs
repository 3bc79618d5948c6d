//! The tree of tests for a switch, with a block for each. Both selectors plan it alike. There are no jump tables.

use ir::{Op as IrOp, ValueId};
use mir::{Block, Function};
use support::{Arrange, Probability};

use super::cases::{self, BitSets, Cluster, Reach, balance, total};
use crate::build::Odds;
use crate::prelude::*;

pub type Edge = (Block, Probability);

pub enum Condition {
    /// Nothing else can happen, so this range is not tested.
    Certain(Int, Int),
    Within(Int, Int),
    Below(Int),
}

pub struct Fork {
    pub block: Block,
    pub condition: Condition,
    pub edges: [Edge; 2],
}

/// A check of the range, and then a block for each set.
pub struct BitTests {
    pub block: Block,
    pub sets: BitSets,
    pub blocks: Vec<Block>,
    pub probability: Probability,
    pub otherwise: Edge,
    pub is_certain: bool,
}

/// How the number of a bit is found to be in a set.
pub enum BitTest {
    Is(u32),
    IsNot(u32),
    InMask(u64),
}

impl BitTests {
    /// The edges from the check of the range.
    pub fn edges(&self) -> Vec<Edge> {
        [self.otherwise, (self.blocks[0], self.probability)][usize::from(self.is_certain)..].to_vec()
    }

    /// Each test with its block and its edges. If no value is left over, the last set needs none.
    pub fn tests(&self) -> Vec<(Block, BitTest, [Edge; 2])> {
        let (sets, mut left) = (&self.sets.sets, self.probability);
        let count = sets.len() - usize::from(sets.len() > 1 && (self.is_certain || !self.sets.has_gaps));
        let after_last = sets.get(count).map_or(self.otherwise.0, |it| it.target);
        let test = |place: usize| {
            let set = sets[place];
            left = left - set.probability;
            let test = match set.mask.count_ones() {
                1 => BitTest::Is(set.mask.trailing_zeros()),
                ones if self.sets.last_bit.to_u64() == Some(ones.into()) => BitTest::IsNot(set.mask.trailing_ones()),
                _ => BitTest::InMask(set.mask),
            };
            let next = if place + 1 < count { self.blocks[place + 1] } else { after_last };
            (self.blocks[place], test, [(set.target, set.probability), (next, left)])
        };
        (0..count).map(test).collect()
    }

    pub fn masks_fit(&self, bits: u32) -> bool {
        self.sets.sets.iter().all(|it| it.mask.ilog2() < bits)
    }

    /// By their cases, which is the order in which llc finishes them.
    pub fn order(&self, other: &BitTests) -> std::cmp::Ordering {
        (&self.sets.base + &self.sets.last_bit).scmp(&(&other.sets.base + &other.sets.last_bit))
    }
}

pub enum Step {
    Fork(Fork),
    Bits(BitTests),
}

/// Clusters that `block` must tell apart. The value is known to be at least `from` and below `below`.
pub struct Task {
    pub(super) block: Block,
    pub(super) clusters: Vec<Cluster>,
    from: Option<Int>,
    below: Option<Int>,
    pub(super) default: Edge,
}

impl Task {
    /// `None` if the switch has only a default.
    pub fn of(ir: &ir::Module, switch: ValueId, odds: &Odds, block: impl Fn(ir::BlockId) -> Block) -> Option<Task> {
        let data = &ir[switch];
        let even = Probability::new(1, data.blocks.len() as u64);
        let case = |edge: usize| {
            let (number, reach) = (ir.as_int(data.operands[edge])?, Reach::One(block(data.blocks[edge])));
            let probability = odds.of_edge(ir, data.parent, edge);
            Some(Cluster { low: number.clone(), high: number.clone(), probability, reach })
        };
        let clusters = cases::ranges((1..data.blocks.len()).filter_map(case).collect());
        let default = (block(data.blocks[0]), odds.between(ir, data.parent, data.blocks[0]).unwrap_or(even));
        (!clusters.is_empty()).then(|| Task { block: block(data.parent), clusters, from: None, below: None, default })
    }

    pub fn gather_bit_sets(&mut self) {
        self.clusters = cases::with_bit_sets(&self.clusters);
    }
}

#[derive(Default)]
pub struct Plan {
    /// The one for the block of the switch itself is the first.
    pub steps: Vec<Step>,
    /// Whether another block reads the value.
    pub(super) needs_value: bool,
    makes_tree: bool,
    tests_likeliest_first: bool,
}

impl Plan {
    pub fn new(makes_tree: bool, tests_likeliest_first: bool) -> Plan {
        Plan { makes_tree, tests_likeliest_first, ..Plan::default() }
    }

    pub fn solve(&mut self, func: &mut Function, task: Task) {
        let mut tasks = vec![task];
        while let Some(task) = tasks.pop() {
            if self.makes_tree && task.clusters.len() > 3 {
                self.halve(func, task, &mut tasks);
            } else {
                self.test_in_turn(func, task);
            }
        }
    }

    fn test_block(&mut self, func: &mut Function, after: Block) -> Block {
        self.needs_value = true;
        func.new_block_after(after, func[after].ir_block)
    }

    /// A case that is taken two times in three is tested before all others.
    pub(super) fn peel(&mut self, func: &mut Function, task: &mut Task) {
        let likeliest = task.clusters.iter().rposition(|it| it.probability >= Probability::new(66, 100));
        let Some(place) = likeliest.filter(|_| task.clusters.len() > 1) else { return };
        let peeled = task.clusters.remove(place);
        let (rest, left) = (self.test_block(func, task.block), peeled.probability.complement());
        self.test_in_turn(
            func,
            Task { block: task.block, clusters: vec![peeled], from: None, below: None, default: (rest, left) },
        );
        task.block = rest;
        for probability in task.clusters.iter_mut().map(|it| &mut it.probability).chain([&mut task.default.1]) {
            let (own, all) = (u64::from(probability.0), u64::from(left.0));
            *probability = if all == 0 { Probability::ZERO } else { Probability::new(own, own.max(all)) };
        }
    }

    fn halve(&mut self, func: &mut Function, task: Task, tasks: &mut Vec<Task>) {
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
            last = self.test_block(func, last);
            let default = (task.default.0, task.default.1 / 2);
            tasks.push(Task { block: last, clusters: clusters.to_vec(), from, below, default });
            last
        });
        let edges = [(low, probabilities[0]), (high, probabilities[1])];
        self.steps.push(Step::Fork(Fork { block: task.block, condition: Condition::Below(pivot), edges }));
    }

    fn test_in_turn(&mut self, func: &mut Function, Task { mut block, mut clusters, default, .. }: Task) {
        let (next, last) = (func.next_block(block), clusters.len() - 1);
        if self.tests_likeliest_first {
            clusters.arrange_by(Cluster::order);
            // Of the least likely, one that can fall through comes last.
            let least = clusters[last].probability;
            if let Some(place) =
                clusters[..last].iter().rposition(|it| it.probability <= least && next.is_some() && it.target() == next)
            {
                clusters.swap(place, last);
            }
        }
        let first_op = |block| func.ir.insts(block).map(|it| func.ir[it].op).find(|&op| op != IrOp::Phi);
        let has_no_default = func[default.0].ir_block.and_then(first_op) == Some(IrOp::Unreachable);
        let (mut left, mut end) = (default.1 + total(&clusters), block);
        for (place, Cluster { low, high, probability, reach }) in clusters.into_iter().enumerate() {
            if place < last {
                end = self.test_block(func, end);
            }
            let (otherwise, is_certain) = if place < last { (end, false) } else { (default.0, has_no_default) };
            left = left - probability;
            self.steps.push(match reach {
                Reach::One(target) => {
                    let condition =
                        if is_certain { Condition::Certain(low, high) } else { Condition::Within(low, high) };
                    Step::Fork(Fork { block, condition, edges: [(target, probability), (otherwise, left)] })
                }
                Reach::ByBits(sets) => {
                    let mut blocks = Vec::new();
                    for _ in &sets.sets {
                        end = func.new_block_after(end, func[end].ir_block);
                        blocks.push(end);
                    }
                    let in_gaps = if sets.has_gaps { default.1 / 2 } else { Probability::ZERO };
                    let (probability, otherwise) = (probability + in_gaps, (otherwise, left - in_gaps));
                    Step::Bits(BitTests { block, sets, blocks, probability, otherwise, is_certain })
                }
            });
            block = otherwise;
        }
    }
}
