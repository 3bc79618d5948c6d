//! What each node still waits for, in a schedule that grows from the top.

use super::graph::{Graph, NodeId, Side};
use crate::prelude::*;

pub struct Waiting<'g> {
    graph: &'g Graph,
    /// For each node, the binding edges from nodes that have not been placed.
    bonds: Vec<usize>,
    /// For each node, the different nodes with any edge to it that have not been placed.
    sources: Vec<usize>,
}

fn distinct_neighbours(graph: &Graph, node: NodeId, toward: Side) -> Vec<NodeId> {
    let mut ends: Vec<NodeId> = graph.edges(node, toward).map(|edge| edge.end(toward)).collect();
    ends.arrange();
    ends.dedup();
    ends
}

impl<'g> Waiting<'g> {
    pub fn new(graph: &'g Graph) -> Waiting<'g> {
        let all = 0..=graph.exit();
        let bonds = all.clone().map(|node| graph.bonds(node, Side::Top).count()).collect();
        let sources = all.map(|node| distinct_neighbours(graph, node, Side::Top).len()).collect();
        Waiting { graph, bonds, sources }
    }

    pub fn roots(&self) -> Vec<NodeId> {
        self.graph.ids().filter(|&node| self.bonds[node] == 0).collect()
    }

    /// The edges from `node` whose ends wait for just so many nodes.
    pub fn edges_to_those_awaiting(&self, node: NodeId, count: usize) -> usize {
        self.graph.edges(node, Side::Bottom).filter(|edge| self.sources[edge.to] == count).count()
    }

    /// Adds to `freed` the nodes that were waiting for `node` alone.
    pub fn place(&mut self, node: NodeId, freed: &mut Vec<NodeId>) {
        for later in distinct_neighbours(self.graph, node, Side::Bottom) {
            self.sources[later] -= 1;
        }
        for edge in self.graph.bonds(node, Side::Bottom) {
            self.bonds[edge.to] -= 1;
            if self.bonds[edge.to] == 0 && edge.to != self.graph.exit() {
                freed.push(edge.to);
            }
        }
    }
}
