//! `-misched=si`, or `+si-scheduler`: cuts a region into chunks at its slow loads, orders the instructions of each chunk,
//! and then orders the chunks so that there is work between a load and its readers.

mod cut;
mod inside;
mod sequence;

use self::cut::Cut;
use self::sequence::Priority;
use super::dependences::{Phase, graph_of};
use super::early::Early;
use super::effect::update_undef;
use super::graph::{Graph, NodeId, Side};
use super::region::Region;
use super::survey::Survey;
use crate::prelude::*;

/// Each row is tried while the best order so far needs more than so many VGPRs.
const TRIALS: [(i32, &[(Cut, Priority)]); 3] = {
    use {Cut::*, Priority::*};
    [
        (-1, &[(EachLoad, Latency)]),
        (180, &[(EachLoad, Registers), (GroupsOfLoads, Latency), (Runs, Latency)]),
        (
            200,
            &[
                (EachLoad, RegistersOnly),
                (GroupsOfLoads, Registers),
                (GroupsOfLoads, RegistersOnly),
                (Runs, Registers),
                (Runs, RegistersOnly),
            ],
        ),
    ]
};

#[derive(Default)]
struct Chunk {
    nodes: Vec<NodeId>,
    preds: Vec<usize>,
    /// Each with whether it reads a result of this one.
    succs: Vec<(usize, bool)>,
    has_slow_load: bool,
    /// The virtual registers that it needs, and those that it leaves for others.
    inputs: Vec<Reg>,
    results: Vec<Reg>,
}

/// The chunks of a region, and an order in which they could run.
struct Chunks {
    all: Vec<Chunk>,
    order: Vec<usize>,
}

pub fn run(mut early: Early, regions: &[Region]) -> Result<()> {
    let phase = if early.func.st().has(Feature::SiScheduler) { Phase::WholeRegisters } else { Phase::BeforeAllocation };
    for &region in regions {
        if !region.has_choice(early.func) {
            continue;
        }
        let original: Vec<Inst> = region.insts(early.func).collect();
        let survey = Survey::of(early.func, early.live, region, phase);
        let mut graph = graph_of(early.func, region, phase, early.aliasing);
        let inputs = |node| graph.edges(node, Side::Top).map(|edge| edge.from).collect();
        let mut nodes = sorted_from_end(graph.exit() + 1, inputs, Some(graph.exit()));
        nodes.retain(|&node| node != graph.exit());
        graph.finish();

        let mut order = best_order(&mut early, region, &graph, &nodes, &survey)?;
        hoist_scalar_loads(early.func, &graph, &mut order);
        lay_out(&mut early, region, order.iter().map(|&node| graph.nodes[node].inst), phase == Phase::BeforeAllocation);
        region.restore_debug_values(early.func, &original);
    }
    Ok(())
}

fn best_order(
    early: &mut Early,
    region: Region,
    graph: &Graph,
    nodes: &[NodeId],
    survey: &Survey,
) -> Result<Vec<NodeId>> {
    let mut known: [Option<Chunks>; 3] = Default::default();
    let (mut best, mut least) = (Vec::new(), i32::MAX);
    for (tolerable, trials) in TRIALS {
        if least <= tolerable {
            break;
        }
        for &(cut, priority) in trials {
            let chunks = match &mut known[cut as usize] {
                Some(chunks) => chunks,
                unknown => {
                    let chunks = unknown.insert(cut.apply(early.func, graph, nodes)?);
                    inside::schedule(early, region, graph, chunks);
                    chunks
                }
            };
            let Some((order, vgprs)) = sequence::order(early.func, chunks, survey, priority) else {
                let error = Error::crash("llc's SI scheduler loses track of a live register in this region");
                return Err(error.on(graph.nodes[0].inst).with_help("-misched=si needs -mattr=+si-scheduler"));
            };
            if vgprs < least {
                least = vgprs;
                best = order.into_iter().flat_map(|chunk| &chunks.all[chunk].nodes).copied().collect();
            }
        }
    }
    Ok(best)
}

/// The topological order that llc finds, from the end, taking `last_resort` only when nothing else is free.
/// What lies on a cycle is left out.
fn sorted_from_end(count: usize, preds: impl Fn(usize) -> Vec<usize>, last_resort: Option<usize>) -> Vec<usize> {
    let mut awaited = vec![0; count];
    (0..count).flat_map(&preds).for_each(|pred| awaited[pred] += 1);
    let ends = (0..count).filter(|&item| awaited[item] == 0 && Some(item) != last_resort);
    let mut free: Vec<usize> = last_resort.into_iter().chain(ends).collect();
    let mut order = Vec::new();
    while let Some(item) = free.pop() {
        order.push(item);
        for pred in preds(item) {
            awaited[pred] -= 1;
            if awaited[pred] == 0 {
                free.push(pred);
            }
        }
    }
    order.reverse();
    order
}

/// Gives the region this `order`. Returns each instruction that has moved, with the one that it was put before.
fn lay_out(
    early: &mut Early,
    region: Region,
    order: impl Iterator<Item = Inst>,
    marks_undef: bool,
) -> Vec<(Inst, Inst)> {
    let mut moves = Vec::new();
    let mut open = region.code(early.func).next();
    for inst in order {
        match open {
            Some(first) if first != inst => {
                early.func.move_to(early.func.before(first), inst);
                early.live.moved(early.func, inst, true);
                moves.push((inst, first));
            }
            _ => open = early.func.insts_between(early.func.after(inst), region.end()).without_debug().next(),
        }
        if marks_undef {
            update_undef(early.func, early.live, inst);
        }
    }
    moves
}

fn is_scalar_load(func: &Function, graph: &Graph, node: NodeId) -> bool {
    graph.nodes.get(node).is_some_and(|node| func[node.inst].is_smem())
}

/// Moves each scalar load, and the copies that feed one, up to the last wait for such a load.
fn hoist_scalar_loads(func: &Function, graph: &Graph, order: &mut [NodeId]) {
    let is_load = |node| is_scalar_load(func, graph, node);
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &node)| places[node] = place);
    let (mut after_reader, mut after_load) = (0, 0);
    for place in 0..order.len() {
        let node = order[place];
        let mut inputs = graph.edges(node, Side::Top).map(|edge| edge.from);
        let after_inputs = inputs.clone().map(|input| places[input] + 1).max().unwrap_or(0);
        let is_reader = inputs.any(is_load);
        let feeds_load = || graph.edges(node, Side::Bottom).any(|edge| is_load(edge.to));
        let mut target = place;
        if is_load(node) {
            target = after_inputs.max(after_reader).max(after_load);
            after_load = target + 1;
        } else if !is_reader && func[graph.nodes[node].inst].opcode() == op::COPY && feeds_load() {
            target = after_inputs;
        }
        if is_reader {
            after_reader = target + 1;
        }
        if target < place {
            order[target..=place].rotate_right(1);
            (target..=place).for_each(|place| places[order[place]] = place);
        }
    }
}
