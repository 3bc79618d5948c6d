//! Brings a dominator tree up to date one edge at a time, as llc does. The tree is that of the new graph either way, but
//! the order of siblings is another, and passes that walk the tree show it.

use std::collections::VecDeque;

use super::{Dominators, Edges, Graph, Node, Walk};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdgeChange<N> {
    Added(N, N),
    Removed(N, N),
}
use EdgeChange::{Added, Removed};

/// The part of a graph that `root` reaches along some of its edges.
struct Part<N: Node> {
    nodes: Vec<N>,
    succs: N::Table<Vec<N>>,
    preds: N::Table<Vec<N>>,
}

impl<N: Node> Part<N> {
    fn new(root: N, succs_of: impl Fn(N) -> Vec<N>) -> Part<N> {
        let mut part = Part::<N> { nodes: vec![root], succs: Default::default(), preds: Default::default() };
        let mut done = 0;
        while let Some(&node) = part.nodes.get(done) {
            done += 1;
            let succs = succs_of(node);
            for &succ in &succs {
                if part.preds[succ].is_empty() && succ != root {
                    part.nodes.push(succ);
                }
                part.preds[succ].push(node);
            }
            part.succs[node] = succs;
        }
        part
    }
}

impl<N: Node> Edges for Part<N> {
    type Node = N;

    fn succs(&self, node: N) -> &[N] {
        &self.succs[node]
    }

    fn preds(&self, node: N) -> impl DoubleEndedIterator<Item = N> + Clone {
        self.preds[node].iter().copied()
    }

    fn takes_hoisted_code(&self, _: N, _: N) -> bool {
        false
    }
}

impl<N: Node> Graph for Part<N> {
    fn nodes(&self) -> impl Iterator<Item = N> {
        self.nodes.iter().copied()
    }
}

/// The successors of `node` before the `pending` changes.
fn earlier_succs<N: Node>(graph: &impl Edges<Node = N>, pending: &[EdgeChange<N>], node: N) -> Vec<N> {
    let removed = pending.iter().filter_map(|change| match *change {
        Removed(from, to) if from == node => Some(to),
        _ => None,
    });
    removed.chain(graph.succs(node).iter().copied().filter(|&succ| !pending.contains(&Added(node, succ)))).collect()
}

impl<N: Node> Dominators<N> {
    /// Takes in changes that `graph` has had already. No edge may be named twice.
    pub fn apply(&mut self, graph: &impl Graph<Node = N>, changes: &[EdgeChange<N>]) {
        let size = graph.nodes().count() + 1;
        let is_few = changes.len() <= if size <= 100 { size } else { size / 40 };
        let mut take_in = |(done, change): (usize, &EdgeChange<N>)| {
            let succs = |node| earlier_succs(graph, &changes[done + 1..], node);
            match *change {
                Added(from, to) => self.add_edge(from, to, &succs),
                Removed(from, to) => return self.remove_edge(from, to, &succs),
            }
            true
        };
        if !is_few || !changes.iter().enumerate().all(&mut take_in) {
            *self = Dominators::new(graph);
        }
    }

    /// Gives each block of `part` but its root the parent that it has within `part`.
    fn attach(&mut self, part: &Part<N>) {
        let local = Dominators::new(part);
        for block in Walk::new(part).pre_order {
            if let Some(parent) = local.parent(block) {
                self.set_parent(block, parent);
            }
        }
    }

    fn add_edge(&mut self, from: N, to: N, succs: &impl Fn(N) -> Vec<N>) {
        if !self.is_reachable(from) {
            return;
        }
        if self.is_reachable(to) {
            return self.add_shortcut(from, to, succs);
        }
        let part = Part::new(to, |node| succs(node).into_iter().filter(|&succ| !self.is_reachable(succ)).collect());
        let edges = Walk::new(&part)
            .pre_order
            .into_iter()
            .flat_map(|node| succs(node).into_iter().rev().map(move |succ| (node, succ)));
        let leaving: Vec<(N, N)> = edges.filter(|&(_, succ)| self.is_reachable(succ)).collect();
        self.set_parent(to, from);
        self.attach(&part);
        leaving.into_iter().for_each(|(from, to)| self.add_shortcut(from, to, succs));
    }

    /// A new edge between reachable blocks lifts each block that `to` reaches without passing a shallower one.
    fn add_shortcut(&mut self, from: N, to: N, succs: &impl Fn(N) -> Vec<N>) {
        let Some(top) = self.common(from, to) else { return };
        let floor = self.depth(top) + 1;
        let (mut seen, mut lifted) = (N::Table::<bool>::default(), Vec::new());
        let mut deepest_first = VecDeque::from_iter((self.depth(to) > floor).then_some(to));
        seen[to] = true;
        while let Some(block) = deepest_first.pop_front() {
            lifted.push(block);
            let mut pending = vec![block];
            while let Some(passed) = pending.pop() {
                for succ in succs(passed).into_iter().rev() {
                    let depth = self.depth(succ);
                    if depth <= floor || std::mem::replace(&mut seen[succ], true) {
                        continue;
                    }
                    if depth > self.depth(block) {
                        pending.push(succ);
                    } else {
                        deepest_first.insert(deepest_first.partition_point(|&other| self.depth(other) >= depth), succ);
                    }
                }
            }
        }
        lifted.into_iter().for_each(|block| self.set_parent(block, top));
    }

    /// False if the change reaches up to the entry, where llc starts afresh.
    fn remove_edge(&mut self, from: N, to: N, succs: &impl Fn(N) -> Vec<N>) -> bool {
        if !self.is_reachable(to) || self.dominates(to, from) {
            return true;
        }
        let below = |tree: &Self, top: N| {
            Part::new(top, |node| succs(node).into_iter().filter(|&succ| tree.depth(succ) > tree.depth(top)).collect())
        };
        let Some(mut top) = self.common(from, to) else { return true };
        if !below(self, top).nodes.contains(&to) {
            let leaving = below(self, to).nodes.into_iter().flat_map(succs).filter(|&succ| !self.dominates(succ, to));
            top = leaving
                .filter_map(|succ| self.common(succ, to))
                .chain([to])
                .min_by_key(|&block| self.depth(block))
                .unwrap_or(to);
            self.remove(to);
            if top == to {
                return true;
            }
        }
        self.attach(&below(self, top));
        self.parent(top).is_some()
    }
}
