//! The dependence graph of a region.

use std::ops::{Index, IndexMut};

use mir::facts::SchedClass;
use smallvec::{SmallVec, smallvec};

use super::region::Region;
use crate::prelude::*;
use amdgpu::inst::latency::{latency, sched_class};

/// A node's place in the region's original order.
pub type NodeId = usize;

/// An end of the region. The schedule grows from both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Top,
    Bottom,
}

impl Side {
    pub fn other(self) -> Side {
        if self == Side::Top { Side::Bottom } else { Side::Top }
    }
}

/// One value for each side.
#[derive(Clone, Copy, Default)]
pub struct Sides<T>(pub [T; 2]);

impl<T> Index<Side> for Sides<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        &self.0[side as usize]
    }
}

impl<T> IndexMut<Side> for Sides<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        &mut self.0[side as usize]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    ReadAfterWrite(Reg),
    WriteAfterRead(Reg),
    WriteAfterWrite(Reg),
    /// One of the two keeps its order with all memory accesses.
    Barrier,
    Memory,
    /// Not needed for correctness, but binding.
    Tuning,
    /// A wish that the two be neighbours. It is not binding.
    Cluster,
    /// A wish for this order.
    Wish,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub from: NodeId,
    pub to: NodeId,
    pub reason: Reason,
    pub latency: u32,
}

impl Edge {
    pub fn end(self, side: Side) -> NodeId {
        if side == Side::Top { self.from } else { self.to }
    }

    pub fn is_wish(self) -> bool {
        matches!(self.reason, Reason::Cluster | Reason::Wish)
    }

    pub fn carries_data(self) -> bool {
        matches!(self.reason, Reason::ReadAfterWrite(_))
    }
}

#[derive(Default)]
pub struct Links {
    /// The edges that lead toward each side.
    toward: Sides<SmallVec<[u32; 4]>>,
    /// The longest path to each side, in cycles.
    pub distance: Sides<u32>,
    pub cluster: Option<u32>,
}

pub struct Node {
    pub inst: Inst,
    pub class: SchedClass,
    pub latency: u32,
    pub micro_ops: u32,
    /// Whether it uses a unit that makes it wait for its inputs.
    pub waits_for_inputs: bool,
    /// Whether it uses a unit that takes one instruction at a time.
    pub blocks_unit: bool,
    pub physical: Physical,
}

/// How an instruction moves a value to or from a physical register.
#[derive(Clone, Copy)]
pub enum Physical {
    No,
    /// A copy, with whether its source and its result are physical.
    Copy(Sides<bool>),
    Constant,
}

impl Physical {
    fn of(data: &InstData) -> Physical {
        if data.is_copy() && (data.op(0).is_phys() || data.op(1).is_phys()) {
            Physical::Copy(Sides([data.op(1).is_phys(), data.op(0).is_phys()]))
        } else if data.is_move_imm() && data.explicit_defs().iter().all(|result| result.is_phys()) {
            Physical::Constant
        } else {
            Physical::No
        }
    }
}

pub struct Graph {
    pub nodes: Vec<Node>,
    /// Has one more entry than `nodes`, for the exit: all that follows the region.
    pub links: Vec<Links>,
    edges: Vec<Edge>,
    /// A topological order, and each node's place in it.
    order: Vec<NodeId>,
    rank: Vec<usize>,
    /// The search that last saw each node.
    seen: Vec<u32>,
    searches: u32,
    /// The edges that searches have followed.
    effort: u64,
    clusters: u32,
}

impl Graph {
    /// The nodes of `region`, without edges.
    pub fn new(func: &Function, region: Region) -> Graph {
        let model = func.st().sched_model();
        let node = |inst| {
            let class = sched_class(func, inst);
            let uses_buffer = |size| class.resources().any(|unit| model.resource(unit.resource).buffer_size == size);
            Node {
                inst,
                class,
                latency: latency(func, inst),
                micro_ops: if class.is_valid() { class.micro_ops() } else { u32::from(!func[inst].is_transient()) },
                waits_for_inputs: uses_buffer(1),
                blocks_unit: uses_buffer(0),
                physical: Physical::of(&func[inst]),
            }
        };
        let nodes: Vec<Node> = region.code(func).map(node).collect();
        let order: Vec<NodeId> = (0..=nodes.len()).collect();
        Graph {
            nodes,
            links: order.iter().map(|_| Links::default()).collect(),
            edges: Vec::with_capacity(4 * order.len()),
            rank: order.clone(),
            seen: vec![0; order.len()],
            order,
            searches: 0,
            effort: 0,
            clusters: 0,
        }
    }

    pub fn exit(&self) -> NodeId {
        self.nodes.len()
    }

    pub fn ids(&self) -> std::ops::Range<NodeId> {
        0..self.nodes.len()
    }

    pub fn edges(&self, node: NodeId, toward: Side) -> impl ExactSizeIterator<Item = Edge> + Clone {
        self.links[node].toward[toward].iter().map(|&edge| self.edges[edge as usize])
    }

    /// The edges that are binding.
    pub fn bonds(&self, node: NodeId, toward: Side) -> impl Iterator<Item = Edge> + Clone {
        self.edges(node, toward).filter(|edge| !edge.is_wish())
    }

    pub fn inputs(&self, node: NodeId) -> Vec<Edge> {
        self.edges(node, Side::Top).collect()
    }

    pub fn outputs(&self, node: NodeId) -> Vec<Edge> {
        self.edges(node, Side::Bottom).collect()
    }

    fn find(&self, from: NodeId, to: NodeId, test: impl Fn(Edge) -> bool) -> Option<usize> {
        let (out, into) = (&self.links[from].toward[Side::Bottom], &self.links[to].toward[Side::Top]);
        let shorter = if out.len() < into.len() { out } else { into };
        shorter.iter().map(|&id| id as usize).find(|&id| {
            let edge = self.edges[id];
            (edge.from, edge.to) == (from, to) && test(edge)
        })
    }

    pub fn has_edge(&self, from: NodeId, to: NodeId) -> bool {
        self.find(from, to, |_| true).is_some()
    }

    /// Adds an edge that agrees with the order so far, or lengthens the one with the same reason.
    pub fn connect(&mut self, from: NodeId, to: NodeId, reason: Reason, latency: u32) {
        if let Some(known) = self.find(from, to, |edge| edge.reason == reason) {
            self.edges[known].latency = self.edges[known].latency.max(latency);
        } else {
            self.connect_anew(from, to, reason, latency);
        }
    }

    /// [`connect`](Self::connect) for an edge that is sure to be new.
    pub fn connect_anew(&mut self, from: NodeId, to: NodeId, reason: Reason, latency: u32) {
        self.links[from].toward[Side::Bottom].push(self.edges.len() as u32);
        self.links[to].toward[Side::Top].push(self.edges.len() as u32);
        self.edges.push(Edge { from, to, reason, latency });
    }

    /// Adds an edge in any direction, unless it would close a cycle.
    pub fn try_connect(&mut self, from: NodeId, to: NodeId, reason: Reason) -> bool {
        if from == to || self.reaches(to, from) {
            return false;
        }
        if self.rank[from] > self.rank[to] {
            // The search has just marked what follows `to` in that stretch: it all moves behind `from`.
            let first = self.rank[to];
            let stretch = &mut self.order[first..=self.rank[from]];
            stretch.arrange_by_key(|&node| self.seen[node] == self.searches);
            stretch.iter().enumerate().for_each(|(offset, &node)| self.rank[node] = first + offset);
        }
        if reason != Reason::Tuning || !self.has_edge(from, to) {
            self.connect(from, to, reason, 0);
        }
        true
    }

    pub fn disconnect(&mut self, from: NodeId, to: NodeId, reason: Reason) {
        if let Some(id) = self.find(from, to, |edge| edge.reason == reason) {
            self.links[from].toward[Side::Bottom].retain(|edge| *edge as usize != id);
            self.links[to].toward[Side::Top].retain(|edge| *edge as usize != id);
            if id + 1 == self.edges.len() {
                self.edges.pop();
            }
        }
    }

    pub fn change_inputs(&mut self, node: NodeId, mut latency: impl FnMut(&[Node], Edge) -> u32) {
        for &id in &self.links[node].toward[Side::Top] {
            let edge = &mut self.edges[id as usize];
            edge.latency = latency(&self.nodes, *edge);
        }
    }

    /// Whether a path of one or more edges leads from `from` to `to`.
    pub fn reaches(&mut self, from: NodeId, to: NodeId) -> bool {
        let limit = self.rank[to];
        if self.rank[from] >= limit {
            return false;
        }
        self.searches += 1;
        self.seen[from] = self.searches;
        let mut work: SmallVec<[NodeId; 16]> = smallvec![from];
        while let Some(node) = work.pop() {
            for &id in &self.links[node].toward[Side::Bottom] {
                let next = self.edges[id as usize].to;
                if next == to {
                    return true;
                }
                if self.rank[next] < limit && std::mem::replace(&mut self.seen[next], self.searches) != self.searches {
                    work.push(next);
                }
            }
        }
        false
    }

    /// Whether a path leads from one to the other. It is sought from both, since one mostly has few relatives in between.
    fn are_related(&mut self, a: NodeId, b: NodeId) -> bool {
        if a == b {
            return false;
        }
        let (upper, lower) = if self.rank[a] < self.rank[b] { (a, b) } else { (b, a) };
        let between = self.rank[upper]..=self.rank[lower];
        self.searches += 2;
        // By the side that each search heads for.
        let marks = Sides([self.searches - 1, self.searches]);
        let mut work: Sides<SmallVec<[NodeId; 16]>> = Sides([smallvec![lower], smallvec![upper]]);
        self.seen[lower] = marks[Side::Top];
        self.seen[upper] = marks[Side::Bottom];
        let mut costs = Sides([0; 2]);
        loop {
            let side = if costs[Side::Top] <= costs[Side::Bottom] { Side::Top } else { Side::Bottom };
            let Some(node) = work[side].pop() else { return false };
            let edges = &self.links[node].toward[side];
            costs[side] += 1 + edges.len();
            self.effort += 1 + edges.len() as u64;
            for next in edges.iter().map(|&id| self.edges[id as usize].end(side)) {
                if self.seen[next] == marks[side.other()] {
                    return true;
                }
                if between.contains(&self.rank[next])
                    && std::mem::replace(&mut self.seen[next], marks[side]) != marks[side]
                {
                    work[side].push(next);
                }
            }
        }
    }

    /// The place of the first of `others` that no path leads to from `node`, or back.
    pub fn first_unrelated(
        &mut self,
        node: NodeId,
        mut others: impl Iterator<Item = (usize, NodeId)>,
    ) -> Option<usize> {
        // Single searches are mostly short. Once they have cost a good part of one of the whole graph, that is made.
        let enough = self.effort + (self.nodes.len() + self.edges.len()) as u64 / 4;
        while self.effort < enough {
            let (place, other) = others.next()?;
            if !self.are_related(node, other) {
                return Some(place);
            }
        }
        let related = self.relatives(node);
        others.find(|&(_, other)| !related[other]).map(|(place, _)| place)
    }

    fn relatives(&self, node: NodeId) -> Vec<bool> {
        let mut related = vec![false; self.links.len()];
        for side in [Side::Top, Side::Bottom] {
            let mut work = vec![node];
            while let Some(node) = work.pop() {
                for next in self.edges(node, side).map(|edge| edge.end(side)) {
                    if !std::mem::replace(&mut related[next], true) {
                        work.push(next);
                    }
                }
            }
        }
        related
    }

    pub fn new_cluster(&mut self) -> u32 {
        self.clusters += 1;
        self.clusters
    }

    /// Works out the distances, and lists first each node's input with the longest path.
    pub fn finish(&mut self) {
        let count = self.order.len();
        for step in 0..count {
            for (side, node) in [(Side::Top, self.order[step]), (Side::Bottom, self.order[count - 1 - step])] {
                let paths = self.edges(node, side).map(|edge| self.links[edge.end(side)].distance[side] + edge.latency);
                self.links[node].distance[side] = paths.max().unwrap_or(0);
            }
        }
        for node in 0..count {
            let inputs = self.edges(node, Side::Top);
            if inputs.clone().filter(|edge| edge.carries_data()).count() >= 2 {
                let rivals = inputs.enumerate().filter(|(index, edge)| *index == 0 || edge.carries_data());
                let deepest =
                    rivals.min_by_key(|(_, edge)| std::cmp::Reverse(self.links[edge.from].distance[Side::Top]));
                let index = deepest.map_or(0, |(index, _)| index);
                self.links[node].toward[Side::Top].swap(0, index);
            }
        }
    }
}
