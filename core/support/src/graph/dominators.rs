//! Dominator and post-dominator trees. Children come in the order of a depth-first walk, as in llc.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::{Edges, Graph, Node};
use crate::Arrange;

#[derive(Clone)]
struct Place<N> {
    parent: Option<N>,
    children: SmallVec<[N; 2]>,
    depth: u32,
    /// The positions of this node and its descendants in a pre-order walk; empty outside the tree.
    first: u32,
    end: u32,
}

impl<N> Default for Place<N> {
    fn default() -> Self {
        Place { parent: None, children: SmallVec::new(), depth: 0, first: 0, end: 0 }
    }
}

/// A forest whose trees hang from one imaginary root.
#[derive(Clone)]
struct Tree<N: Node> {
    nodes: N::Table<Place<N>>,
    tops: Vec<N>,
    /// An edit has made the positions useless.
    is_edited: bool,
}

#[derive(Clone, Copy)]
enum Direction {
    Forward,
    Backward,
}

/// A depth-first numbering. Number 0 is the imaginary root.
struct Numbering<N: Node> {
    blocks: Vec<N>,
    parents: Vec<usize>,
    numbers: N::Table<usize>,
}

impl<N: Node> Numbering<N> {
    /// Any block can fill the place of the root.
    fn new(filler: Option<N>) -> Self {
        Numbering { blocks: filler.into_iter().collect(), parents: vec![0], numbers: Default::default() }
    }

    /// Successors are visited first to last, predecessors last to first.
    fn visit(&mut self, graph: &impl Edges<Node = N>, root: N, direction: Direction) {
        let mut pending = vec![(root, 0)];
        while let Some((block, parent)) = pending.pop() {
            if self.numbers[block] != 0 {
                continue;
            }
            let number = self.blocks.len();
            self.numbers[block] = number;
            self.blocks.push(block);
            self.parents.push(parent);
            match direction {
                Direction::Forward => pending.extend(graph.succs(block).iter().rev().map(|&next| (next, number))),
                Direction::Backward => pending.extend(graph.preds(block).map(|next| (next, number))),
            }
        }
    }

    /// The immediate dominator of each number, by way of semidominators.
    fn immediate_dominators(&self, graph: &impl Edges<Node = N>, roots: &[N], direction: Direction) -> Vec<usize> {
        let count = self.blocks.len();
        let mut semi: Vec<usize> = (0..count).collect();
        let (mut best, mut ancestor, mut path) = (semi.clone(), self.parents.clone(), Vec::new());
        let mut is_root = N::Table::<bool>::default();
        roots.iter().for_each(|&root| is_root[root] = true);
        let mut sources = Vec::new();
        for number in (1..count).rev() {
            let block = self.blocks[number];
            match direction {
                Direction::Forward => sources.extend(graph.preds(block)),
                Direction::Backward => sources.extend(graph.succs(block)),
            }
            let mut lowest = if is_root[block] { 0 } else { self.parents[number] };
            for source in sources.drain(..).map(|source| self.numbers[source]).filter(|&source| source != 0) {
                let mut top = source;
                while ancestor[top] > number {
                    path.push(top);
                    top = ancestor[top];
                }
                while let Some(below) = path.pop() {
                    if semi[best[top]] < semi[best[below]] {
                        best[below] = best[top];
                    }
                    (ancestor[below], top) = (ancestor[top], below);
                }
                lowest = lowest.min(semi[best[source]]);
            }
            semi[number] = lowest;
        }
        let mut dominators = self.parents.clone();
        for number in 1..count {
            while dominators[number] > semi[number] {
                dominators[number] = dominators[dominators[number]];
            }
        }
        dominators
    }
}

impl<N: Node> Tree<N> {
    fn new(graph: &impl Graph<Node = N>, roots: &[N], direction: Direction) -> Self {
        let mut numbering = Numbering::new(roots.first().copied());
        roots.iter().for_each(|&root| numbering.visit(graph, root, direction));
        let dominators = numbering.immediate_dominators(graph, roots, direction);
        let mut sizes = vec![1; dominators.len()];
        for number in (1..dominators.len()).rev() {
            sizes[dominators[number]] += sizes[number];
        }
        let mut tree = Tree::<N> { nodes: N::Table::<Place<N>>::default(), tops: Vec::new(), is_edited: false };
        let mut next_free = vec![0; dominators.len()];
        for (number, &block) in numbering.blocks.iter().enumerate().skip(1) {
            let above = dominators[number];
            let parent = (above != 0).then(|| numbering.blocks[above]);
            let first = next_free[above];
            next_free[above] += sizes[number];
            next_free[number] = first + 1;
            let depth = parent.map_or(0, |parent| tree.nodes[parent].depth + 1);
            tree.nodes[block] = Place { parent, children: SmallVec::new(), depth, first, end: first + sizes[number] };
            match parent {
                Some(parent) => tree.nodes[parent].children.push(block),
                None => tree.tops.push(block),
            }
        }
        tree
    }

    fn contains(&self, block: N) -> bool {
        self.nodes[block].end != 0
    }

    fn is_above(&self, a: N, b: N) -> bool {
        let (upper, mut lower) = (&self.nodes[a], &self.nodes[b]);
        if lower.end == 0 || !self.is_edited {
            return lower.end == 0 || (upper.first..upper.end).contains(&lower.first);
        }
        let mut block = b;
        while lower.depth > upper.depth
            && let Some(parent) = lower.parent
        {
            block = parent;
            lower = &self.nodes[parent];
        }
        block == a
    }

    fn common(&self, mut a: N, mut b: N) -> Option<N> {
        if !self.is_edited && self.contains(a) && self.contains(b) {
            // Whichever is nearer to the answer gets there first.
            let mut climbers = [(a, b), (b, a)];
            while !self.is_above(climbers[0].0, climbers[0].1) {
                climbers = [climbers[1], (self.nodes[climbers[0].0].parent?, climbers[0].1)];
            }
            return Some(climbers[0].0);
        }
        while a != b {
            let deeper = if self.nodes[a].depth > self.nodes[b].depth { &mut a } else { &mut b };
            *deeper = self.nodes[*deeper].parent?;
        }
        self.contains(a).then_some(a)
    }
}

/// Which blocks lie on every path from the entry to which others.
#[derive(Clone)]
pub struct Dominators<N: Node>(Tree<N>);

impl<N: Node> Dominators<N> {
    pub fn new(graph: &impl Graph<Node = N>) -> Self {
        let entry: SmallVec<[N; 1]> = graph.nodes().take(1).collect();
        Dominators(Tree::new(graph, &entry, Direction::Forward))
    }

    pub fn is_reachable(&self, block: N) -> bool {
        self.0.contains(block)
    }

    /// The immediate dominator.
    pub fn parent(&self, block: N) -> Option<N> {
        self.0.nodes[block].parent
    }

    pub fn children(&self, block: N) -> &[N] {
        &self.0.nodes[block].children
    }

    /// The entry's is 0.
    pub fn depth(&self, block: N) -> u32 {
        self.0.nodes[block].depth
    }

    /// Every block dominates itself and the unreachable ones.
    pub fn dominates(&self, a: N, b: N) -> bool {
        self.0.is_above(a, b)
    }

    pub fn strictly_dominates(&self, a: N, b: N) -> bool {
        a != b && self.dominates(a, b)
    }

    /// The nearest block that dominates both. `None` if one is unreachable.
    pub fn common(&self, a: N, b: N) -> Option<N> {
        self.0.common(a, b).or_else(|| self.0.tops.first().copied().filter(|&entry| entry == a || entry == b))
    }

    /// The reachable blocks, each before those that it dominates.
    pub fn pre_order(&self) -> Vec<N> {
        let (mut order, mut pending) = (Vec::new(), self.0.tops.clone());
        while let Some(block) = pending.pop() {
            order.push(block);
            pending.extend(self.children(block).iter().rev());
        }
        order
    }

    /// The reachable blocks, each after those that it dominates.
    pub fn post_order(&self) -> Vec<N> {
        let (mut order, mut pending) = (Vec::new(), self.0.tops.clone());
        while let Some(block) = pending.pop() {
            order.push(block);
            pending.extend(self.children(block));
        }
        order.reverse();
        order
    }
}

/// Edits in place. As in llc, a block that gets a new parent becomes its last child.
impl<N: Node> Dominators<N> {
    /// Moves a block with all that it dominates, or adds a new one.
    pub fn set_parent(&mut self, block: N, parent: N) {
        let nodes = &mut self.0.nodes;
        match nodes[block].parent.replace(parent) {
            Some(old) if old == parent => return,
            Some(old) => nodes[old].children.retain(|child| *child != block),
            None => nodes[block].end = 1,
        }
        nodes[parent].children.push(block);
        let mut pending = vec![(block, nodes[parent].depth + 1)];
        while let Some((block, depth)) = pending.pop() {
            nodes[block].depth = depth;
            pending.extend(nodes[block].children.iter().map(|&child| (child, depth + 1)));
        }
        self.0.is_edited = true;
    }

    /// Removes a block with all that it dominates. Its parent's last child takes its place.
    pub fn remove(&mut self, block: N) {
        if let Some(parent) = self.parent(block) {
            let siblings = &mut self.0.nodes[parent].children;
            if let Some(place) = siblings.iter().position(|&sibling| sibling == block) {
                siblings.swap_remove(place);
            }
        }
        let mut pending = vec![block];
        while let Some(block) = pending.pop() {
            pending.extend(std::mem::take(&mut self.0.nodes[block]).children);
        }
    }

    /// Adds a block that has taken over some predecessors of its only successor.
    pub fn add_split(&mut self, graph: &impl Edges<Node = N>, block: N) {
        let reached = graph.preds(block).filter(|&pred| self.is_reachable(pred));
        let Some(parent) = reached.reduce(|a, b| self.common(a, b).unwrap_or(a)) else { return };
        let succ = graph.succs(block)[0];
        let is_only_way = graph.preds(succ).all(|pred| pred == block || self.dominates(succ, pred));
        self.set_parent(block, parent);
        if is_only_way {
            self.set_parent(succ, block);
        }
    }

    /// Adds a block that has taken over the end of `first`, with all its successors.
    pub fn add_tail(&mut self, first: N, tail: N) {
        if self.is_reachable(first) {
            let children = self.children(first).to_vec();
            self.set_parent(tail, first);
            children.into_iter().for_each(|child| self.set_parent(child, tail));
        }
    }

    /// Makes questions take constant time again after edits.
    pub fn renumber(&mut self) {
        let order = self.pre_order();
        for (first, &block) in (0..).zip(&order) {
            self.0.nodes[block].first = first;
        }
        for &block in order.iter().rev() {
            let last = self.children(block).last().map(|&child| self.0.nodes[child].end);
            self.0.nodes[block].end = last.unwrap_or(self.0.nodes[block].first + 1);
        }
        self.0.is_edited = false;
    }

    /// The blocks where definitions in `defining` meet, in llc's order. Only those that are `wanted` count.
    pub fn meeting_points(
        &mut self,
        graph: &impl Edges<Node = N>,
        defining: &[N],
        wanted: impl Fn(N) -> bool,
    ) -> Vec<N> {
        if self.0.is_edited {
            self.renumber();
        }
        let rank = |block: N| (self.depth(block), self.0.nodes[block].first);
        let (mut is_defining, mut is_met, mut is_walked) =
            <(N::Table<bool>, N::Table<bool>, N::Table<bool>)>::default();
        let mut roots = BTreeMap::new();
        for &block in defining.iter().filter(|&&block| self.is_reachable(block)) {
            is_defining[block] = true;
            is_walked[block] = true;
            roots.insert(rank(block), block);
        }
        let mut found = Vec::new();
        while let Some(((depth, _), root)) = roots.pop_last() {
            let mut pending = vec![root];
            while let Some(block) = pending.pop() {
                for &succ in graph.succs(block) {
                    if self.depth(succ) <= depth && !std::mem::replace(&mut is_met[succ], true) && wanted(succ) {
                        found.push(succ);
                        if !is_defining[succ] {
                            roots.insert(rank(succ), succ);
                        }
                    }
                }
                pending.extend(
                    self.children(block).iter().filter(|&&child| !std::mem::replace(&mut is_walked[child], true)),
                );
            }
        }
        found
    }
}

/// Which blocks lie on every path from which others to the end. One block of each endless loop counts as an end.
#[derive(Clone)]
pub struct PostDominators<N: Node> {
    tree: Tree<N>,
    ends: Vec<N>,
}

impl<N: Node> PostDominators<N> {
    pub fn new(graph: &impl Graph<Node = N>) -> Self {
        let ends = ends_of(graph);
        PostDominators { tree: Tree::new(graph, &ends, Direction::Backward), ends }
    }

    /// The blocks without successors, then one for each endless loop.
    pub fn ends(&self) -> &[N] {
        &self.ends
    }

    /// The immediate post-dominator. `None` if the paths from `block` never meet again.
    pub fn parent(&self, block: N) -> Option<N> {
        self.tree.nodes[block].parent
    }

    pub fn children(&self, block: N) -> &[N] {
        &self.tree.nodes[block].children
    }

    /// Whether every path from `b` passes through `a`.
    pub fn dominates(&self, a: N, b: N) -> bool {
        self.tree.is_above(a, b)
    }

    pub fn strictly_dominates(&self, a: N, b: N) -> bool {
        a != b && self.dominates(a, b)
    }

    /// The nearest block that post-dominates both.
    pub fn common(&self, a: N, b: N) -> Option<N> {
        self.tree.common(a, b)
    }

    pub fn common_of(&self, blocks: impl IntoIterator<Item = N>) -> Option<N> {
        let mut blocks = blocks.into_iter();
        let first = blocks.next()?;
        blocks.try_fold(first, |common, block| self.common(common, block))
    }
}

fn ends_of<N: Node>(graph: &impl Graph<Node = N>) -> Vec<N> {
    let mut ends: Vec<N> = graph.nodes().filter(|&block| graph.succs(block).is_empty()).collect();
    let mut reached = Numbering::new(graph.nodes().next());
    ends.iter().for_each(|&end| reached.visit(graph, end, Direction::Backward));
    if reached.blocks.len() > graph.nodes().count() {
        return ends;
    }
    let mut places = N::Table::<usize>::default();
    graph.nodes().enumerate().for_each(|(place, block)| places[block] = place);
    for block in graph.nodes() {
        if reached.numbers[block] != 0 {
            continue;
        }
        // The end of an endless loop is the last block that a walk meets which prefers the later blocks of the layout.
        let (mut seen, mut pending, mut last) = (N::Table::<bool>::default(), vec![block], block);
        while let Some(next) = pending.pop() {
            if reached.numbers[next] == 0 && !std::mem::replace(&mut seen[next], true) {
                last = next;
                let from = pending.len();
                pending.extend(graph.succs(next));
                pending[from..].arrange_by_key(|&succ| places[succ]);
            }
        }
        ends.push(last);
        reached.visit(graph, last, Direction::Backward);
    }
    let mut at = 0;
    while let Some(&end) = ends.get(at) {
        let mut onward = Numbering::new(graph.nodes().next());
        onward.visit(graph, end, Direction::Forward);
        if ends.iter().any(|&other| onward.numbers[other] > 1) {
            ends.swap_remove(at);
        } else {
            at += 1;
        }
    }
    ends
}
