//! How likely each edge is, from `!prof`, from blocks that rarely run, or from the kind of test. How often each block runs
//! follows from that.

use std::ops::Deref;
use std::sync::Arc;

use ir::{BlockId, Draft, GlobalId, Int, Module, Op, Predicate, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};
use support::Probability;
use support::graph;

use crate::rarity::{NEVER, ORDINARY, Rarity};
use crate::{LoopValues, Loops};

pub type Frequencies = graph::Frequencies<BlockId>;

/// How often a loop is taken to go round.
const ROUNDS: u64 = 31;
const USUALLY: [u64; 2] = [20, 12];
const SELDOM: [u64; 2] = [12, 20];
const NEARLY_ALWAYS: [u64; 2] = [(1 << 20) - 1, 1];
const NEARLY_NEVER: [u64; 2] = [1, (1 << 20) - 1];

/// A module to which folded constants can be added. One that is shared is copied, in the rare case that needs it.
pub trait Foldable: Deref<Target = Module> {
    fn for_folding(&mut self) -> &mut Module;
}

impl Foldable for &mut Module {
    fn for_folding(&mut self) -> &mut Module {
        self
    }
}

impl Foldable for Arc<Module> {
    fn for_folding(&mut self) -> &mut Module {
        Arc::make_mut(self)
    }
}

pub fn estimate(ir: &mut Module, function: GlobalId, loops: &Loops) -> Frequencies {
    let chances = edge_probabilities(&mut *ir, function, loops);
    let even = |block| Probability::new(1, ir.succs(block).len() as u64);
    Frequencies::with(&ir.cfg(function), loops, |block, index| {
        chances.get(&block).map_or(even(block), |all| all[index])
    })
}

/// For each block of which something is known, one for each of its successors. Those of the others are equally likely.
pub fn edge_probabilities(
    mut ir: impl Foldable,
    function: GlobalId,
    loops: &Loops,
) -> FxHashMap<BlockId, Vec<Probability>> {
    let ir = &mut ir;
    let rarity = Rarity::new(ir, function, loops);
    let of_block = |block| {
        let chances = stated(ir, &rarity, block)
            .or_else(|| by_rarity(ir, &rarity, loops, block))
            .or_else(|| by_test(ir, block).map(|weights| in_proportion(&weights)))?;
        Some((block, chances))
    };
    let blocks = rarity.blocks().to_vec();
    blocks.into_iter().filter_map(of_block).collect()
}

fn in_proportion(weights: &[u64]) -> Vec<Probability> {
    let total = weights.iter().sum();
    weights.iter().map(|&weight| Probability::new(weight, total)).collect()
}

/// Scales weights down until their sum fits 32 bits. None that is scaled falls below `least`.
fn shrink(weights: &mut [u64], least: u64) {
    let (total, most) = (weights.iter().sum::<u64>(), u64::from(u32::MAX));
    if total > most {
        weights.iter_mut().for_each(|weight| *weight = (*weight / (total / most + 1)).max(least));
    }
}

/// What `!prof` says, except that an edge to `unreachable` gets next to nothing.
fn stated(ir: &Module, rarity: &Rarity<'_>, block: BlockId) -> Option<Vec<Probability>> {
    let (succs, node) = (ir.succs(block), ir.value_attachment(ir.end(block), "prof")?);
    let mut weights: Vec<u64> =
        ir.md_operands(node).iter().filter_map(|&it| ir.md_uint(it?)).map(|it| it & 0xffff_ffff).collect();
    if ir.md_string(ir.md_operand(node, 0)?)? != "branch_weights" || weights.len() != succs.len() || succs.len() < 2 {
        return None;
    }
    let (dead, live): (Vec<usize>, Vec<usize>) =
        (0..succs.len()).partition(|&at| rarity.of_edge(block, succs[at]) == Some(NEVER));
    shrink(&mut weights, 0);
    if live.is_empty() || weights.iter().all(|&weight| weight == 0) {
        weights.fill(1);
    }
    let mut chances = in_proportion(&weights);
    if dead.is_empty() || live.is_empty() {
        return Some(chances);
    }
    dead.iter().for_each(|&at| chances[at] = chances[at].min(Probability(1)));
    let sum = |edges: &[usize]| edges.iter().fold(Probability::ZERO, |sum, &at| sum + chances[at]);
    let (old, new) = (u64::from(sum(&live).0), sum(&dead).complement());
    for &at in &live {
        let share = (u64::from(new.0) * u64::from(chances[at].0) + old / 2).checked_div(old);
        chances[at] = share.map_or(new / live.len() as u32, |share| Probability(share as u32));
    }
    Some(chances)
}

fn by_rarity(ir: &mut impl Foldable, rarity: &Rarity<'_>, loops: &Loops, block: BlockId) -> Option<Vec<Probability>> {
    let unlikely = self_defeating_targets(ir, loops, block).unwrap_or_default();
    let weigh = |&succ: &BlockId| {
        let mut weight = rarity.of_edge(block, succ);
        for (applies, divisor) in [(rarity.enters_loop(succ, block), ROUNDS), (unlikely.contains(&succ), 2)] {
            if applies && weight != Some(NEVER) {
                weight = Some((weight.unwrap_or(ORDINARY) / divisor).max(1));
            }
        }
        weight
    };
    let known: Vec<Option<u64>> = ir.succs(block).iter().map(weigh).collect();
    let mut weights: Vec<u64> = known.iter().map(|weight| weight.unwrap_or(ORDINARY)).collect();
    if known.iter().all(Option::is_none) || weights.iter().all(|&weight| weight == NEVER) {
        return None;
    }
    shrink(&mut weights, 1);
    Some(in_proportion(&weights))
}

/// The successors that set a loop's variable so that the next round takes the other way, as in `if (++n >= 8) n = 0`.
fn self_defeating_targets(ir: &mut impl Foldable, loops: &Loops, block: BlockId) -> Option<Vec<BlockId>> {
    let ((test, targets), id) = (ir[ir.end(block)].as_fork()?, loops.of(block)?);
    let has_constant = |inst: &Draft| ir.is_constant(inst.operands[1]);
    let mut steps = vec![ir.instruction(test).filter(|inst| inst.op.is_comparison() && has_constant(inst))?.draft()];
    let mut source = steps[0].operands[0];
    while loops.holds_value(ir, id, source) && ir[source].op.is_binary() && has_constant(&ir[source]) {
        steps.push(ir[source].draft());
        source = ir[source].operands[0];
    }
    if !loops.holds_value(ir, id, source) || ir[source].op != Op::Phi {
        return None;
    }
    let (mut pending, mut seen, mut found) = (vec![source], FxHashSet::from_iter([source]), Vec::new());
    while let Some(phi) = pending.pop() {
        for (value, from) in ir[phi].incoming().filter(|&(_, from)| loops.contains(id, from)).collect::<Vec<_>>() {
            if ir.op(value) == Some(Op::Phi) && seen.insert(value) {
                pending.push(value);
            } else if ir.is_constant(value) && targets.contains(&from) {
                let apply = |input, step: &Draft| {
                    ir.for_folding().fold(&Draft { operands: vec![input, step.operands[1]], ..step.clone() })
                };
                let outcome = steps.iter().rev().try_fold(value, apply);
                if outcome.is_some_and(|it| ir.is_zero(it) && from == targets[0] || ir.is_one(it) && from == targets[1])
                {
                    found.push(from);
                }
            }
        }
    }
    Some(found)
}

/// Pointers and floats are seldom equal, and integers are seldom zero or negative.
fn by_test(ir: &Module, block: BlockId) -> Option<[u64; 2]> {
    use Predicate::*;
    let test = ir.instruction(ir[ir.end(block)].as_fork()?.0)?;
    let (predicate, left) = (test.predicate()?, test.operands[0]);
    match predicate {
        FOrd => return Some(NEARLY_ALWAYS),
        FUno => return Some(NEARLY_NEVER),
        FUeq => return Some(SELDOM),
        // llc asks whether the test holds for equal operands, and for NaN this one does not.
        FOeq | FOne | FUne => return Some(USUALLY),
        Eq if ir.is_ptr(ir.value_type(left)) => return Some(SELDOM),
        Ne if ir.is_ptr(ir.value_type(left)) => return Some(USUALLY),
        _ => {}
    }
    let constant = |value: ValueId| ir.as_int(ir.as_op(value, Op::BitCast).map_or(value, |[source]| source));
    if ir.as_op(left, Op::And).and_then(|[_, mask]| constant(mask)).is_some_and(Int::is_power_of_two) {
        return None;
    }
    let bound = constant(test.operands[1])?;
    match predicate {
        Slt if bound.is_zero() || bound.is_one() => Some(SELDOM),
        _ if bound.is_one() || !(bound.is_zero() || bound.is_all_ones()) => None,
        Eq => Some(SELDOM),
        Ne | Sgt => Some(USUALLY),
        _ => None,
    }
}
