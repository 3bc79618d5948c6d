//! One of the two ends from which a schedule grows: its clock, its use of the CPU's units, and the nodes that are ready.

use std::collections::BinaryHeap;
use std::ops::Deref;

use super::graph::{Graph, Node, NodeId, Side};
use crate::late::hazards::Hazards;
use crate::prelude::*;

pub const MOST_READY: Flag<u32> = Flag::count("misched-limit", 256, "The most instructions that compete for a place.");

/// Cycles of work by unit. Each unit exists once, and entry 0 stands for issuing, of which there is one per cycle.
#[derive(Clone)]
pub struct Load(Vec<u32>);

impl Load {
    pub fn of<'n>(func: &Function, nodes: impl IntoIterator<Item = &'n Node>) -> Load {
        let mut load = Load(vec![0; func.st().sched_model().num_resources().max(1)]);
        for node in nodes {
            load.0[0] += node.micro_ops;
            node.class.resources().for_each(|unit| load.0[unit.resource] += unit.release_at - unit.acquire_at);
        }
        load
    }

    pub fn issue(&self) -> u32 {
        self.0[0]
    }

    /// The unit with the most work, and that work, leaving out what `front` has placed.
    pub fn busiest_without(&self, front: &Front) -> (usize, u32) {
        let left = self.0.iter().zip(&front.done.0).map(|(all, done)| all - done).enumerate();
        left.min_by_key(|&(_, cycles)| std::cmp::Reverse(cycles)).unwrap_or_default()
    }
}

/// Nodes in llc's order: the last takes the place of one that leaves.
pub struct Queue {
    nodes: Vec<NodeId>,
    places: Vec<Option<u32>>,
}

impl Deref for Queue {
    type Target = [NodeId];

    fn deref(&self) -> &[NodeId] {
        &self.nodes
    }
}

impl Queue {
    fn new(graph: &Graph) -> Queue {
        Queue { nodes: Vec::new(), places: vec![None; graph.links.len()] }
    }

    fn holds(&self, node: NodeId) -> bool {
        self.places[node].is_some()
    }

    fn push(&mut self, node: NodeId) {
        self.places[node] = Some(self.nodes.len() as u32);
        self.nodes.push(node);
    }

    fn remove(&mut self, node: NodeId) {
        let Some(place) = self.places[node].take() else { return };
        self.nodes.swap_remove(place as usize);
        if let Some(&moved) = self.nodes.get(place as usize) {
            self.places[moved] = Some(place);
        }
    }
}

pub struct Front<'h> {
    side: Side,
    pub cycle: u32,
    /// Nodes that could be placed now, though perhaps after a stall for their inputs.
    pub ready: Queue,
    /// Nodes that a hazard or a busy unit holds back.
    pub held: Queue,
    /// The nodes of both queues by their paths to the other side. One that has left stays until it comes first.
    by_path: BinaryHeap<(u32, NodeId)>,
    most_ready: usize,
    /// Whether an instruction can issue before its inputs are there. If not, it is held back until they are.
    pub is_buffered: bool,
    /// The lowest `earliest` since `ready` was last empty. Without a buffer, the clock skips to it.
    soonest: u32,
    /// The cycle from which each node's neighbours on this side allow it.
    pub earliest: Vec<u32>,
    /// The cluster of the node placed last.
    pub cluster: Option<u32>,
    pub busiest_unit: usize,
    pub is_bound_by_unit: bool,
    /// Whether something has changed that may free a held node.
    is_stale: bool,
    /// The longest paths from a placed node back to this side, and on to the other.
    behind: u32,
    ahead: u32,
    done: Load,
    /// For a unit that takes one instruction at a time: when it is free from the top, or was last taken from the bottom.
    booked: Vec<Option<u32>>,
    hazards: Option<&'h mut Hazards>,
    issuing: Option<Inst>,
}

impl<'h> Front<'h> {
    pub fn new(func: &Function, graph: &Graph, side: Side, hazards: Option<&'h mut Hazards>) -> Front<'h> {
        let done = Load::of(func, []);
        Front {
            side,
            cycle: 0,
            ready: Queue::new(graph),
            held: Queue::new(graph),
            by_path: BinaryHeap::new(),
            most_ready: func.options.get(MOST_READY) as usize,
            is_buffered: func.st().sched_model().micro_op_buffer_size() > 0,
            soonest: u32::MAX,
            earliest: vec![0; graph.links.len()],
            cluster: None,
            busiest_unit: 0,
            is_bound_by_unit: false,
            is_stale: false,
            behind: 0,
            ahead: 0,
            booked: vec![None; done.0.len()],
            done,
            hazards,
            issuing: None,
        }
    }

    /// How long the part that is placed takes.
    pub fn elapsed(&self) -> u32 {
        self.behind.max(self.cycle)
    }

    /// The longest path that is still to be covered.
    pub fn remaining(&self) -> u32 {
        self.by_path.peek().map_or(self.ahead, |&(path, _)| path.max(self.ahead))
    }

    pub fn stall(&self, graph: &Graph, node: NodeId) -> u32 {
        if graph.nodes[node].waits_for_inputs { self.earliest[node].saturating_sub(self.cycle) } else { 0 }
    }

    fn unit_free_at(&self, unit: usize, cycles: u32) -> u32 {
        self.booked[unit].map_or(self.cycle, |booked| if self.side == Side::Top { booked } else { booked + cycles })
    }

    fn must_hold(&self, func: &Function, node: &Node) -> bool {
        let is_busy =
            || node.class.resources().any(|unit| self.unit_free_at(unit.resource, unit.release_at) > self.cycle);
        let has_hazard = |hazards: &Hazards| !func[node.inst].is_bundle() && hazards.stall(func, node.inst).is_some();
        (node.blocks_unit && is_busy()) || self.hazards.as_deref().is_some_and(has_hazard)
    }

    /// Takes in a node whose neighbours on this side are all placed.
    pub fn admit(&mut self, func: &Function, graph: &Graph, node: NodeId) {
        self.soonest = self.soonest.min(self.earliest[node]);
        let is_ready = self.ready.len() < self.most_ready && self.can_issue(func, graph, node);
        if is_ready { &mut self.ready } else { &mut self.held }.push(node);
        self.by_path.push((graph.links[node].distance[self.side.other()], node));
    }

    fn can_issue(&self, func: &Function, graph: &Graph, node: NodeId) -> bool {
        (self.is_buffered || self.earliest[node] <= self.cycle) && !self.must_hold(func, &graph.nodes[node])
    }

    pub fn withdraw(&mut self, node: NodeId) {
        self.ready.remove(node);
        self.held.remove(node);
        while self.by_path.peek().is_some_and(|&(_, first)| !self.ready.holds(first) && !self.held.holds(first)) {
            self.by_path.pop();
        }
    }

    fn free_held(&mut self, func: &Function, graph: &Graph) {
        if self.ready.is_empty() {
            self.soonest = u32::MAX;
        }
        let mut index = 0;
        while let Some(&node) = self.held.get(index) {
            self.soonest = self.soonest.min(self.earliest[node]);
            if self.ready.len() >= self.most_ready {
                break;
            }
            if self.can_issue(func, graph, node) {
                self.held.remove(node);
                self.ready.push(node);
            } else {
                index += 1;
            }
        }
        self.is_stale = false;
    }

    /// Sorts the nodes anew into ready and held ones, and lets time pass until one is ready.
    pub fn refresh(&mut self, func: &Function, graph: &Graph) {
        if self.is_stale {
            self.free_held(func, graph);
        }
        let mut index = 0;
        while let Some(&node) = self.ready.get(index) {
            if self.must_hold(func, &graph.nodes[node]) {
                self.ready.remove(node);
                self.held.push(node);
            } else {
                index += 1;
            }
        }
        while self.ready.is_empty() && !self.held.is_empty() {
            self.pass_until(func, self.cycle + 1);
            self.free_held(func, graph);
        }
    }

    /// Lets time pass until nothing holds `node` back.
    pub fn wait_for(&mut self, func: &Function, graph: &Graph, node: NodeId) {
        if self.earliest[node] > self.cycle {
            self.pass_until(func, self.earliest[node]);
        }
        while self.must_hold(func, &graph.nodes[node]) {
            self.pass_until(func, self.cycle + 1);
        }
        self.free_held(func, graph);
    }

    fn pass_until(&mut self, func: &Function, cycle: u32) {
        let cycle = if self.is_buffered { cycle } else { cycle.max(self.soonest) };
        let passed = cycle - self.cycle;
        self.ahead = self.ahead.saturating_sub(passed);
        if let Some(hazards) = &mut self.hazards {
            for _ in 0..passed.min(hazards.depth() as u32 + 1) {
                match self.issuing.take() {
                    Some(inst) => hazards.issue(func, inst),
                    None => hazards.idle(),
                }
            }
        }
        self.cycle = cycle;
        self.is_stale = true;
        self.update_bound();
    }

    fn update_bound(&mut self) {
        self.is_bound_by_unit = self.done.0[self.busiest_unit] > self.elapsed();
    }

    pub fn place(&mut self, func: &Function, graph: &Graph, id: NodeId) {
        let (node, links) = (&graph.nodes[id], &graph.links[id]);
        self.earliest[id] = self.earliest[id].max(self.cycle);
        self.cluster = links.cluster;
        self.issuing = Some(node.inst);
        self.is_stale |= self.hazards.is_some();
        self.done.0[0] += node.micro_ops;
        if self.done.0[0] > self.done.0[self.busiest_unit] {
            self.busiest_unit = 0;
        }
        let mut cycle = self.earliest[id];
        for unit in node.class.resources() {
            self.done.0[unit.resource] += unit.release_at - unit.acquire_at;
            if self.done.0[unit.resource] > self.done.0[self.busiest_unit] {
                self.busiest_unit = unit.resource;
            }
            cycle = cycle.max(self.unit_free_at(unit.resource, unit.release_at));
        }
        let model = func.st().sched_model();
        for unit in node.class.resources().filter(|unit| model.resource(unit.resource).buffer_size == 0) {
            self.booked[unit.resource] = Some(cycle + if self.side == Side::Top { unit.release_at } else { 0 });
        }
        self.behind = self.behind.max(links.distance[self.side]);
        self.ahead = self.ahead.max(links.distance[self.side.other()]);
        if cycle > self.cycle {
            self.pass_until(func, cycle);
        }
        self.update_bound();
        if node.micro_ops > 0 {
            self.pass_until(func, self.cycle + node.micro_ops);
        }
    }
}
