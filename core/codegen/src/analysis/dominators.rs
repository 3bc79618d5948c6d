//! Dominator and post-dominator trees. Children come in the order of a depth-first walk, as in llc.

use cranelift_entity::{EntitySet, SecondaryMap};
use mir::{Arrange, Block, Function, Inst};
use smallvec::SmallVec;

#[derive(Clone, Default)]
struct Node {
    parent: Option<Block>,
    children: SmallVec<[Block; 2]>,
    depth: u32,
    /// The positions of this node and its descendants in a pre-order walk; empty outside the tree.
    first: u32,
    end: u32,
}

/// A forest whose trees hang from one imaginary root.
#[derive(Clone)]
struct Tree {
    nodes: SecondaryMap<Block, Node>,
    tops: Vec<Block>,
}

#[derive(Clone, Copy)]
enum Direction {
    Forward,
    Backward,
}

/// A depth-first numbering. Number 0 is the imaginary root.
struct Numbering {
    blocks: Vec<Block>,
    parents: Vec<usize>,
    numbers: SecondaryMap<Block, usize>,
}

impl Numbering {
    fn new(func: &Function) -> Numbering {
        Numbering { blocks: vec![func.entry()], parents: vec![0], numbers: SecondaryMap::new() }
    }

    /// Successors are visited first to last, predecessors last to first.
    fn visit(&mut self, func: &Function, root: Block, direction: Direction) {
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
                Direction::Forward => pending.extend(func[block].succs().iter().rev().map(|&next| (next, number))),
                Direction::Backward => pending.extend(func[block].preds().iter().map(|&next| (next, number))),
            }
        }
    }

    /// The immediate dominator of each number, by way of semidominators.
    fn immediate_dominators(&self, func: &Function, roots: &[Block], direction: Direction) -> Vec<usize> {
        let count = self.blocks.len();
        let mut semi: Vec<usize> = (0..count).collect();
        let (mut best, mut ancestor, mut path) = (semi.clone(), self.parents.clone(), Vec::new());
        let mut is_root = EntitySet::new();
        is_root.extend(roots.iter().copied());
        for number in (1..count).rev() {
            let data = &func[self.blocks[number]];
            let sources = if let Direction::Forward = direction { data.preds() } else { data.succs() };
            let mut lowest = if is_root.contains(self.blocks[number]) { 0 } else { self.parents[number] };
            for source in sources.iter().map(|&source| self.numbers[source]).filter(|&source| source != 0) {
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

impl Tree {
    fn new(func: &Function, roots: &[Block], direction: Direction) -> Tree {
        let mut numbering = Numbering::new(func);
        roots.iter().for_each(|&root| numbering.visit(func, root, direction));
        let dominators = numbering.immediate_dominators(func, roots, direction);
        let mut sizes = vec![1; dominators.len()];
        for number in (1..dominators.len()).rev() {
            sizes[dominators[number]] += sizes[number];
        }
        let mut tree = Tree { nodes: SecondaryMap::with_capacity(func.block_capacity()), tops: Vec::new() };
        let mut next_free = vec![0; dominators.len()];
        for (number, &block) in numbering.blocks.iter().enumerate().skip(1) {
            let above = dominators[number];
            let parent = (above != 0).then(|| numbering.blocks[above]);
            let first = next_free[above];
            next_free[above] += sizes[number];
            next_free[number] = first + 1;
            let depth = parent.map_or(0, |parent| tree.nodes[parent].depth + 1);
            tree.nodes[block] = Node { parent, children: SmallVec::new(), depth, first, end: first + sizes[number] };
            match parent {
                Some(parent) => tree.nodes[parent].children.push(block),
                None => tree.tops.push(block),
            }
        }
        tree
    }

    fn contains(&self, block: Block) -> bool {
        self.nodes[block].end != 0
    }

    fn is_above(&self, a: Block, b: Block) -> bool {
        !self.contains(b) || (self.nodes[a].first..self.nodes[a].end).contains(&self.nodes[b].first)
    }

    fn common(&self, a: Block, b: Block) -> Option<Block> {
        let mut upwards = std::iter::successors(Some(a), |&block| self.nodes[block].parent);
        upwards.find(|&block| self.is_above(block, b)).filter(|_| self.contains(a) && self.contains(b))
    }
}

/// Which blocks lie on every path from the entry to which others.
#[derive(Clone)]
pub struct Dominators(Tree);

impl Dominators {
    pub fn new(func: &Function) -> Dominators {
        let entry: SmallVec<[Block; 1]> = func.blocks().take(1).collect();
        Dominators(Tree::new(func, &entry, Direction::Forward))
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.0.contains(block)
    }

    /// The immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.0.nodes[block].parent
    }

    pub fn children(&self, block: Block) -> &[Block] {
        &self.0.nodes[block].children
    }

    /// The entry's is 0.
    pub fn depth(&self, block: Block) -> u32 {
        self.0.nodes[block].depth
    }

    /// Every block dominates itself and the unreachable ones.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.0.is_above(a, b)
    }

    pub fn strictly_dominates(&self, a: Block, b: Block) -> bool {
        a != b && self.dominates(a, b)
    }

    /// An instruction dominates itself.
    pub fn inst_dominates(&self, func: &Function, a: Inst, b: Inst) -> bool {
        let (block_a, block_b) = (func.block_of(a), func.block_of(b));
        if block_a != block_b {
            return self.dominates(block_a, block_b);
        }
        // Walking on from both ends the search after as many steps as lie between them.
        let (mut from_a, mut from_b) = (Some(a), Some(b));
        while let (Some(after_a), Some(after_b)) = (from_a, from_b) {
            if after_a == b || after_b == a {
                return after_a == b;
            }
            (from_a, from_b) = (func.next_any(after_a), func.next_any(after_b));
        }
        from_a.is_some()
    }

    /// The nearest block that dominates both. `None` if one is unreachable.
    pub fn common(&self, a: Block, b: Block) -> Option<Block> {
        self.0.common(a, b).or_else(|| self.0.tops.first().copied().filter(|&entry| entry == a || entry == b))
    }

    /// The reachable blocks, each before those that it dominates.
    pub fn pre_order(&self) -> Vec<Block> {
        let (mut order, mut pending) = (Vec::new(), self.0.tops.clone());
        while let Some(block) = pending.pop() {
            order.push(block);
            pending.extend(self.children(block).iter().rev());
        }
        order
    }

    /// The reachable blocks, each after those that it dominates.
    pub fn post_order(&self) -> Vec<Block> {
        let (mut order, mut pending) = (Vec::new(), self.0.tops.clone());
        while let Some(block) = pending.pop() {
            order.push(block);
            pending.extend(self.children(block));
        }
        order.reverse();
        order
    }
}

/// Which blocks lie on every path from which others to the end. One block of each endless loop counts as an end.
#[derive(Clone)]
pub struct PostDominators {
    tree: Tree,
    ends: Vec<Block>,
}

impl PostDominators {
    pub fn new(func: &Function) -> PostDominators {
        let ends = ends_of(func);
        PostDominators { tree: Tree::new(func, &ends, Direction::Backward), ends }
    }

    /// The blocks without successors, then one for each endless loop.
    pub fn ends(&self) -> &[Block] {
        &self.ends
    }

    /// The immediate post-dominator. `None` if the paths from `block` never meet again.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.tree.nodes[block].parent
    }

    pub fn children(&self, block: Block) -> &[Block] {
        &self.tree.nodes[block].children
    }

    /// Whether every path from `b` passes through `a`.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.tree.is_above(a, b)
    }

    pub fn strictly_dominates(&self, a: Block, b: Block) -> bool {
        a != b && self.dominates(a, b)
    }

    /// The nearest block that post-dominates both.
    pub fn common(&self, a: Block, b: Block) -> Option<Block> {
        self.tree.common(a, b)
    }

    pub fn common_of(&self, blocks: impl IntoIterator<Item = Block>) -> Option<Block> {
        let mut blocks = blocks.into_iter();
        let first = blocks.next()?;
        blocks.try_fold(first, |common, block| self.common(common, block))
    }
}

fn ends_of(func: &Function) -> Vec<Block> {
    let mut ends: Vec<Block> = func.blocks().filter(|&block| func[block].succs().is_empty()).collect();
    let mut reached = Numbering::new(func);
    ends.iter().for_each(|&end| reached.visit(func, end, Direction::Backward));
    if reached.blocks.len() > func.num_blocks() {
        return ends;
    }
    let mut places = SecondaryMap::<Block, usize>::new();
    func.blocks().enumerate().for_each(|(place, block)| places[block] = place);
    for block in func.blocks() {
        if reached.numbers[block] != 0 {
            continue;
        }
        // The end of an endless loop is the last block that a walk meets which prefers the later blocks of the layout.
        let (mut seen, mut pending, mut last) = (EntitySet::new(), vec![block], block);
        while let Some(next) = pending.pop() {
            if reached.numbers[next] == 0 && seen.insert(next) {
                last = next;
                let from = pending.len();
                pending.extend(func[next].succs());
                pending[from..].arrange_by_key(|&succ| places[succ]);
            }
        }
        ends.push(last);
        reached.visit(func, last, Direction::Backward);
    }
    let mut at = 0;
    while let Some(&end) = ends.get(at) {
        let mut onward = Numbering::new(func);
        onward.visit(func, end, Direction::Forward);
        if ends.iter().any(|&other| onward.numbers[other] > 1) {
            ends.swap_remove(at);
        } else {
            at += 1;
        }
    }
    ends
}
