//! `post-RA-sched`: the older scheduler for allocated code, which llc's pipeline replaces with `postmisched`. In each
//! cycle it issues, of the instructions whose inputs are there and that meet no hazard, the one with the longest path
//! ahead.
//!
//! ```text
//! $vgpr2 = V_MOV_B32 0                $vgpr3 = GLOBAL_LOAD_DWORD …
//! $vgpr3 = GLOBAL_LOAD_DWORD …    =>  $vgpr2 = V_MOV_B32 0
//! $vgpr4 = V_ADD_U32 $vgpr3, …        $vgpr4 = V_ADD_U32 $vgpr3, …
//! ```

use std::cmp::Reverse;

use codegen::analysis::Aliasing;
use codegen::liveness::MACHINE_LOOPS;

use super::dependences::{Phase, graph_of};
use super::graph::{Graph, NodeId, Side};
use super::mark_kills;
use super::region::Region;
use super::waiting::Waiting;
use crate::late::hazards::Hazards;
use crate::prelude::*;

const ENABLED: Flag<bool> =
    Flag::switch("post-RA-scheduler", false, "Whether post-RA-sched acts, whatever the CPU and the level.");

pub static PASS: Pass = Pass {
    name: "post-RA-sched",
    title: "Post RA top-down list latency scheduler",
    sentence: "Reorders allocated instructions from the top, longest path first, around hazards.",
    group: Group::Late,
    optional: true,
    needs: Properties::NO_VREGS,
    requires: &[&MACHINE_LOOPS],
    keeps: Keeps::Only(&[&MACHINE_LOOPS]),
    flags: &[ENABLED.spec],
    run,
    ..Pass::BASE
};

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    let is_usual = func.st().sched_model().has_classes() && func.options.level >= 2;
    if !func.options.given(ENABLED).unwrap_or(is_usual) {
        return Ok(());
    }
    let aliasing: &Aliasing = cx.get_or_default();
    let mut hazards = Hazards::new(func);
    for block in func.block_list() {
        for region in Region::split(func, block, |inst| func[inst].is_call() || func.is_scheduling_boundary(inst)) {
            let original: Vec<Inst> = region.insts(func).collect();
            let mut graph = graph_of(func, region, Phase::WholeRegisters, aliasing);
            graph.finish();
            hazards.reset();
            for inst in order_of(func, &graph, &mut hazards) {
                func.move_to(region.end(), inst);
            }
            region.restore_debug_values(func, &original);
        }
        mark_kills(func, block);
    }
    Ok(())
}

fn order_of(func: &Function, graph: &Graph, hazards: &mut Hazards) -> Vec<Inst> {
    let mut waiting = Waiting::new(graph);
    let mut free = waiting.roots();
    let mut earliest = vec![0; graph.links.len()];
    let mut order = Vec::new();
    let mut cycle = 0;
    while !free.is_empty() {
        let mut ready: Vec<NodeId> = free.iter().copied().filter(|&node| earliest[node] <= cycle).collect();
        ready.arrange_by_costly_key(|&node| {
            (Reverse((graph.links[node].distance[Side::Bottom], waiting.edges_to_those_awaiting(node, 1))), node)
        });
        let mut safe = ready.into_iter().filter(|&node| hazards.stall(func, graph.nodes[node].inst).is_none());
        let unhindered = safe.clone().find(|&node| !hazards.finds_matrix_unit_busy(func, graph.nodes[node].inst));
        if let Some(node) = unhindered.or_else(|| safe.next()) {
            free.retain(|&other| other != node);
            waiting.place(node, &mut free);
            for edge in graph.edges(node, Side::Bottom) {
                earliest[edge.to] = earliest[edge.to].max(cycle + edge.latency);
            }
            order.push(graph.nodes[node].inst);
            hazards.issue(func, graph.nodes[node].inst);
        } else {
            hazards.idle();
        }
        cycle += 1;
    }
    order
}
