//! An order, built from the bottom, that puts off each instruction until its readers' latency is covered.

use std::cmp::Reverse;

use super::super::graph::{Edge, Graph, NodeId, Side};

/// Paths whose lengths differ by no more than this leave the choice to the need for registers.
const SLACK: u32 = 6;

struct Rating {
    /// The longest paths to the top and to the bottom.
    depth: u32,
    height: u32,
    /// The registers that it takes to compute its value.
    registers: u32,
    /// The greatest height among the readers of its results.
    nearest_reader: u32,
    inputs: usize,
    latency: u32,
}

impl Rating {
    /// Whether it should come later in the code than `other`. This is no total order.
    fn beats(&self, other: &Rating) -> bool {
        let key = |it: &Rating| {
            (it.registers, Reverse(it.nearest_reader), it.inputs, it.height, Reverse(it.depth), it.latency)
        };
        if self.depth.abs_diff(other.depth) > SLACK {
            self.depth > other.depth
        } else if self.height.abs_diff(other.height) > SLACK {
            self.height < other.height
        } else {
            key(self) < key(other)
        }
    }
}

fn ratings(graph: &Graph) -> Vec<Rating> {
    let data = |node, toward| graph.edges(node, toward).filter(|edge: &Edge| edge.carries_data());
    // Sethi and Ullman's numbers.
    let mut needs: Vec<u32> = Vec::new();
    for node in graph.ids() {
        let of_inputs = data(node, Side::Top).map(|edge| needs[edge.from]);
        let most = of_inputs.clone().max();
        needs.push(most.map_or(1, |most| most + of_inputs.filter(|&need| need == most).count() as u32 - 1));
    }
    let rate = |node: NodeId| {
        let inputs = data(node, Side::Top).count();
        let nearest_reader = data(node, Side::Bottom).map(|edge| graph.links[edge.to].distance[Side::Bottom]).max();
        Rating {
            depth: graph.links[node].distance[Side::Top],
            height: graph.links[node].distance[Side::Bottom],
            registers: match (inputs, nearest_reader) {
                (1.., None) => 0xffff,
                (0, Some(_)) => 0,
                _ => needs[node],
            },
            nearest_reader: nearest_reader.unwrap_or(0),
            inputs,
            latency: graph.nodes[node].latency,
        }
    };
    graph.ids().map(rate).collect()
}

pub fn order(graph: &Graph) -> Vec<NodeId> {
    let ratings = ratings(graph);
    let mut bonds: Vec<usize> = graph.ids().map(|node| graph.bonds(node, Side::Bottom).count()).collect();
    let mut ready: Vec<NodeId> = graph.ids().filter(|&node| bonds[node] == 0).collect();
    // Those that are free, and wait for the clock to move. The newest is the last.
    let mut held: Vec<NodeId> = Vec::new();
    let admit = |ready: &mut Vec<NodeId>, held: &mut Vec<NodeId>, cycle: u32| {
        ready.extend(held.iter().rev().filter(|&&node| ratings[node].height <= cycle));
        held.retain(|&node| ratings[node].height > cycle);
    };
    let mut order = Vec::new();
    let mut last = graph.exit();
    let mut cycle = 0;
    loop {
        for edge in graph.bonds(last, Side::Top) {
            bonds[edge.from] -= 1;
            if bonds[edge.from] == 0 {
                held.push(edge.from);
            }
        }
        if ready.is_empty() {
            let Some(soonest) = held.iter().map(|&node| ratings[node].height).min() else { break };
            cycle = soonest.max(cycle + 1);
            admit(&mut ready, &mut held, cycle);
        }
        let better =
            |best: usize, rival: usize| if ratings[ready[rival]].beats(&ratings[ready[best]]) { rival } else { best };
        let best = (1..ready.len()).fold(0, better);
        last = ready.remove(best);
        if ratings[last].height > cycle {
            cycle = ratings[last].height;
            admit(&mut ready, &mut held, cycle);
        }
        order.push(last);
    }
    order.reverse();
    order
}
