//! An order that finishes one expression before it starts the next, whatever the latencies.

use std::cmp::Reverse;

use super::super::graph::{Graph, NodeId, Side};
use super::super::waiting::Waiting;

pub fn order(graph: &Graph) -> Vec<NodeId> {
    let mut waiting = Waiting::new(graph);
    let mut free = waiting.roots();
    let mut is_placed = vec![false; graph.links.len()];
    // The last step that freed each node, or made a value that cannot be used without it.
    let mut wanted_at = vec![0; graph.links.len()];
    let mut order = Vec::new();
    loop {
        let merit = |&node: &NodeId| {
            let served = waiting.edges_to_those_awaiting(node, 1);
            (wanted_at[node], Reverse(graph.edges(node, Side::Bottom).len() - served), served, Reverse(node))
        };
        let Some(node) = free.iter().copied().max_by_key(merit) else { return order };
        free.retain(|&other| other != node);
        let known = free.len();
        waiting.place(node, &mut free);
        is_placed[node] = true;
        for &freed in &free[known..] {
            wanted_at[freed] = order.len();
        }
        if waiting.edges_to_those_awaiting(node, 0) == 0 {
            for missing in missing_for_readers(graph, node, &is_placed) {
                wanted_at[missing] = order.len();
            }
        }
        order.push(node);
    }
}

/// All that must still be placed before the readers of `node`'s results can be.
fn missing_for_readers(graph: &Graph, node: NodeId, is_placed: &[bool]) -> Vec<NodeId> {
    let readers = graph.edges(node, Side::Bottom).filter(|edge| edge.carries_data()).map(|edge| edge.to);
    let mut work: Vec<NodeId> = readers.filter(|&reader| reader != graph.exit() && !is_placed[reader]).collect();
    let mut is_seen = is_placed.to_vec();
    let mut missing = Vec::new();
    while let Some(later) = work.pop() {
        for edge in graph.edges(later, Side::Top) {
            if !std::mem::replace(&mut is_seen[edge.from], true) {
                missing.push(edge.from);
                work.push(edge.from);
            }
        }
    }
    missing
}
