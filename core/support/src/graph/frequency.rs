//! How often each block runs, to the last bit as llc estimates it.
//!
//! One unit of mass enters each loop's header and is shared out along the edges. What comes back to the header gives
//! the loop's trip count. The loop then stands as one node in the region around it. A cycle with several entries
//! becomes such a region too, once the sharing runs into it.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::scaled::Scaled;
use super::{Graph, Loops, Walk};
use crate::{Arrange, Probability};

/// A graph that knows how likely its edges are.
pub trait Weighted: Graph {
    /// Of the edge to the successor with this index.
    fn probability(&self, from: Self::Node, index: usize) -> Probability;

    fn probability_between(&self, from: Self::Node, to: Self::Node) -> Probability;
}

#[derive(Clone)]
pub struct Frequencies<Block: super::Node> {
    of_block: Block::Table<u64>,
    entry: u64,
}

impl<Block: super::Node> Frequencies<Block> {
    pub fn new(graph: &impl Weighted<Node = Block>, loops: &Loops<Block>) -> Self {
        Frequencies::with(graph, loops, |from, index| graph.probability(from, index))
    }

    /// `probability` gives that of the edge from a block to the successor with an index.
    pub fn with(
        graph: &impl Graph<Node = Block>,
        loops: &Loops<Block>,
        probability: impl Fn(Block, usize) -> Probability,
    ) -> Self {
        let blocks = Walk::new(graph).reverse_post_order();
        let mut flow = Flow::new(graph, &blocks, loops, probability);
        for region in (0..flow.regions.len()).rev() {
            if !flow.solve(region) {
                flow.wrap_cycles(region);
                flow.solve(region);
            }
        }
        let exact = flow.unwrap();
        let factor = Scaled::power_of_two(54) / exact.iter().copied().max().unwrap_or(Scaled::ZERO);
        let mut of_block = Block::Table::<u64>::default();
        for (&block, &frequency) in blocks.iter().zip(&exact) {
            of_block[block] = (frequency * factor).to_integer().max(1);
        }
        Frequencies { entry: blocks.first().map_or(0, |&entry| of_block[entry]), of_block }
    }

    /// The hottest block has about 2^54, an unreachable one 0.
    pub fn of(&self, block: Block) -> u64 {
        self.of_block[block]
    }

    pub fn of_entry(&self) -> u64 {
        self.entry
    }

    pub fn of_edge(&self, graph: &impl Weighted<Node = Block>, from: Block, to: Block) -> u64 {
        graph.probability_between(from, to).scale(self.of(from))
    }

    /// Runs of `block` for each run of the entry.
    pub fn relative(&self, block: Block) -> f64 {
        self.of(block) as f64 / self.entry as f64
    }

    pub fn set(&mut self, block: Block, frequency: u64) {
        self.of_block[block] = frequency;
    }

    /// Adds a block that was put on an edge from `from`.
    pub fn add_block_on_edge(&mut self, graph: &impl Weighted<Node = Block>, from: Block, block: Block) {
        self.set(block, self.of_edge(graph, from, block));
    }
}

/// A block's position in reverse post-order.
type Node = usize;
/// A fraction of [`WHOLE`].
type Mass = u64;
const WHOLE: Mass = u64::MAX;
/// The region of the whole function, which has no header.
const TOP: usize = 0;

#[derive(Default)]
struct Region {
    parent: usize,
    /// The headers, then the other members. A solved inner region is listed by its first header.
    nodes: Vec<Node>,
    headers: usize,
    exits: Vec<(Node, Mass)>,
    /// What enters from the region around it.
    mass: Mass,
    trips: Option<Scaled>,
}

struct Flow {
    /// Each node's successors, with their weights.
    succs: Vec<SmallVec<[(Node, u64); 4]>>,
    /// Each node's innermost region, and its mass there.
    homes: Vec<usize>,
    masses: Vec<Mass>,
    regions: Vec<Region>,
    solved: Vec<usize>,
}

impl Flow {
    fn new<Block: super::Node>(
        graph: &impl Graph<Node = Block>,
        blocks: &[Block],
        loops: &Loops<Block>,
        probability: impl Fn(Block, usize) -> Probability,
    ) -> Flow {
        let (mut nodes, mut homes, mut regions) =
            (Block::Table::<Node>::default(), Vec::new(), vec![Region::default()]);
        let mut region_of = SecondaryMap::<_, usize>::new();
        for (node, &block) in blocks.iter().enumerate() {
            nodes[block] = node;
            if let Some(id) = loops.headed_by(block) {
                let parent = loops[id].parent.map_or(TOP, |parent| region_of[parent]);
                regions[parent].nodes.push(node);
                region_of[id] = regions.len();
                regions.push(Region { parent, headers: 1, ..Region::default() });
            }
            homes.push(loops.of(block).map_or(TOP, |id| region_of[id]));
            regions[homes[node]].nodes.push(node);
        }
        let edges = |&from: &Block| {
            graph.succs(from).iter().enumerate().map(|(at, &to)| (nodes[to], probability(from, at).0.into())).collect()
        };
        Flow {
            succs: blocks.iter().map(edges).collect(),
            masses: vec![0; blocks.len()],
            homes,
            regions,
            solved: Vec::new(),
        }
    }

    /// The outermost solved region that holds `node`.
    fn wrapper(&self, node: Node) -> Option<usize> {
        let outwards = std::iter::successors(Some(self.homes[node]), |&region| Some(self.regions[region].parent));
        outwards.take_while(|&region| self.regions[region].trips.is_some()).last()
    }

    /// The node that stands for `node`, and the unsolved region of which that is a member.
    fn resolve(&self, node: Node) -> (Node, usize) {
        let wrapper = self.wrapper(node).map(|region| &self.regions[region]);
        wrapper.map_or((node, self.homes[node]), |region| (region.nodes[0], region.parent))
    }

    fn mass(&mut self, node: Node) -> &mut Mass {
        match self.wrapper(node) {
            Some(region) => &mut self.regions[region].mass,
            None => &mut self.masses[node],
        }
    }

    fn edges(&self, node: Node) -> SmallVec<[(Node, u64); 4]> {
        if let Some(region) = self.wrapper(node) {
            return self.regions[region].exits.iter().copied().collect();
        }
        self.succs[node].clone()
    }

    /// Shares out one unit of mass in a region. Fails on meeting a cycle that is no region yet.
    fn solve(&mut self, region: usize) -> bool {
        let members = self.regions[region].nodes.clone();
        let headers = &members[..self.regions[region].headers];
        self.fill_headers(members.iter().take(headers.len().max(1)).map(|&header| (header, 1)).collect());
        let (mut returned, mut exits) = (vec![0_u64; headers.len()], Vec::new());
        for (place, &node) in members.iter().enumerate() {
            let edges = self.edges(node).into_iter().map(|(to, weight)| (self.resolve(to).0, weight.max(1))).collect();
            for (to, share) in share_out(*self.mass(node), edges) {
                if let Ok(header) = headers.binary_search(&to) {
                    returned[header] = returned[header].saturating_add(share);
                } else if self.resolve(to).1 != region {
                    exits.push((to, share));
                } else if to < node && place >= headers.len() {
                    return false;
                } else {
                    *self.mass(to) = self.mass(to).saturating_add(share);
                }
            }
        }
        if headers.len() > 1 {
            self.fill_headers(headers.iter().copied().zip(returned.iter().copied()).filter(|it| it.1 > 0).collect());
        }
        if region != TOP {
            let leaving = returned.iter().fold(WHOLE, |left, &mass| left.saturating_sub(mass));
            let trips =
                if leaving == 0 { Scaled::power_of_two(12) } else { Scaled::power_of_two(0) / fraction(leaving) };
            (self.regions[region].exits, self.regions[region].trips) = (exits, Some(trips));
            self.solved.push(region);
        }
        true
    }

    fn fill_headers(&mut self, weights: SmallVec<[(Node, u64); 4]>) {
        for (header, share) in share_out(WHOLE, weights) {
            *self.mass(header) = share;
        }
    }

    /// Makes a solved region of each cycle among the members of `region` that avoids its header.
    fn wrap_cycles(&mut self, region: usize) {
        let members = self.regions[region].nodes.clone();
        let headers = self.regions[region].headers;
        let mut succs = vec![Vec::new(); members.len()];
        let mut preds = succs.clone();
        for (from, &node) in members.iter().enumerate() {
            *self.mass(node) = 0;
            for to in self.edges(node).iter().filter_map(|edge| members.binary_search(&edge.0).ok()) {
                if to >= headers {
                    succs[from].push(to);
                    preds[to].push(from);
                }
            }
        }
        let first_new = self.regions.len();
        for cycle in components(&succs, &preds).iter().rev().filter(|cycle| cycle.len() > 1) {
            let is_entry = |at: usize| preds[at].iter().any(|pred| cycle.binary_search(pred).is_err());
            let is_header = |at: usize| is_entry(at) || preds[at].iter().any(|&pred| pred >= at && !is_entry(pred));
            let (headers, others): (Vec<usize>, Vec<usize>) = cycle.iter().partition(|&&at| is_header(at));
            let nodes: Vec<Node> = headers.iter().chain(&others).map(|&at| members[at]).collect();
            let new = self.regions.len();
            for &node in &nodes {
                match self.wrapper(node) {
                    Some(inner) => self.regions[inner].parent = new,
                    None => self.homes[node] = new,
                }
            }
            self.regions.push(Region { parent: region, nodes, headers: headers.len(), ..Region::default() });
        }
        for new in first_new..self.regions.len() {
            self.solve(new);
        }
        self.regions[region].nodes = members.into_iter().filter(|&node| self.resolve(node).0 == node).collect();
    }

    /// Each node's frequency: its mass, times the trips and the mass of every region around it.
    fn unwrap(&self) -> Vec<Scaled> {
        let mut scales = vec![Scaled::power_of_two(0); self.regions.len()];
        for &region in self.solved.iter().rev() {
            let Region { parent, mass, trips, .. } = self.regions[region];
            scales[region] = scales[parent] * trips.unwrap_or(Scaled::ZERO) * fraction(mass);
        }
        self.homes.iter().zip(&self.masses).map(|(&home, &mass)| scales[home] * fraction(mass)).collect()
    }
}

fn fraction(mass: Mass) -> Scaled {
    Scaled::new(u128::from(mass) + 1, -64)
}

/// Splits `mass` by weight, in node order. Each share is taken from what is left, so that none is lost to rounding.
fn share_out(mut mass: Mass, mut weights: SmallVec<[(Node, u64); 4]>) -> SmallVec<[(Node, Mass); 4]> {
    let total: u128 = weights.iter().map(|&(_, weight)| u128::from(weight)).sum();
    weights.arrange_by_key(|&(node, _)| node);
    weights.dedup_by(|repeat, kept| {
        if repeat.0 == kept.0 {
            kept.1 = kept.1.saturating_add(repeat.1);
        }
        repeat.0 == kept.0
    });
    if total > u128::from(u32::MAX) {
        let shift = (97 - total.leading_zeros()).min(33);
        weights.iter_mut().for_each(|(_, weight)| *weight = ((*weight >> shift) + (*weight >> (shift - 1) & 1)).max(1));
    }
    let mut left: u64 = weights.iter().map(|&(_, weight)| weight).sum();
    for (_, weight) in &mut weights {
        let share = Probability::new(*weight, left).scale(mass);
        (left, mass, *weight) = (left - *weight, mass.saturating_sub(share), share);
    }
    weights
}

/// The strongly connected components that node 0 reaches, each sorted, and each before those that it leads to.
fn components(succs: &[Vec<usize>], preds: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let (mut open, mut finished, mut path) = (vec![false; succs.len()], Vec::new(), vec![(0, succs[0].iter())]);
    open[0] = true;
    while let Some((node, rest)) = path.last_mut() {
        match rest.find(|&&next| !open[next]) {
            Some(&next) => {
                open[next] = true;
                path.push((next, succs[next].iter()));
            }
            None => {
                finished.push(*node);
                path.pop();
            }
        }
    }
    let mut all = Vec::new();
    for &root in finished.iter().rev() {
        let (mut component, mut pending) = (Vec::new(), vec![root]);
        while let Some(node) = pending.pop() {
            if std::mem::take(&mut open[node]) {
                component.push(node);
                pending.extend(&preds[node]);
            }
        }
        component.arrange();
        all.push(component);
    }
    all
}
