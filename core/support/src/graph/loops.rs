//! Natural loops and how they nest, in llc's order.

use std::ops::Index;

use cranelift_entity::{PrimaryMap, entity_impl};

use super::{Dominators, Edges, Graph, Node, Walk};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Debug)]
pub struct LoopData<N> {
    pub header: N,
    pub parent: Option<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// In reverse post-order, so the header is first. Those of inner loops are included.
    pub blocks: Vec<N>,
    /// In reverse post-order of their headers.
    pub children: Vec<Loop>,
    /// The loops that hold it, from the outside in, and last itself.
    nest: Vec<Loop>,
}

#[derive(Clone)]
pub struct Loops<N: Node> {
    loops: PrimaryMap<Loop, LoopData<N>>,
    innermost: N::Table<Option<Loop>>,
    outermost: Vec<Loop>,
}

impl<N: Node> Default for Loops<N> {
    fn default() -> Self {
        Loops { loops: PrimaryMap::new(), innermost: Default::default(), outermost: Vec::new() }
    }
}

impl<N: Node> Index<Loop> for Loops<N> {
    type Output = LoopData<N>;
    fn index(&self, id: Loop) -> &LoopData<N> {
        &self.loops[id]
    }
}

impl<N: Node> Loops<N> {
    pub fn new(graph: &impl Graph<Node = N>, dominators: &Dominators<N>) -> Self {
        let mut loops = Self::default();
        for header in dominators.post_order() {
            loops.discover(graph, dominators, header);
        }
        if loops.loops.is_empty() {
            return loops;
        }
        for block in Walk::new(graph).reverse_post_order() {
            loops.enter(block);
            let Some(id) = loops.headed_by(block) else { continue };
            loops.nest(id);
            match loops[id].parent {
                Some(parent) => loops.loops[parent].children.push(id),
                None => loops.outermost.push(id),
            }
        }
        loops.outermost.reverse();
        loops
    }

    /// For a pass that has no other use for the dominators.
    pub fn of_function(graph: &impl Graph<Node = N>) -> Self {
        Loops::new(graph, &Dominators::new(graph))
    }

    /// Claims the blocks that lead back to `header`. Inner loops have been found already.
    fn discover(&mut self, graph: &impl Edges<Node = N>, dominators: &Dominators<N>, header: N) {
        let reachable_preds = |block: N| graph.preds(block).filter(|&pred| dominators.is_reachable(pred));
        let mut pending: Vec<N> = reachable_preds(header).filter(|&pred| dominators.dominates(header, pred)).collect();
        if pending.is_empty() {
            return;
        }
        let (blocks, children, nest) = Default::default();
        let id = self.loops.push(LoopData { header, parent: None, depth: 1, blocks, children, nest });
        self.innermost[header] = Some(id);
        while let Some(block) = pending.pop() {
            match self.enclosing(block).last() {
                None => {
                    self.innermost[block] = Some(id);
                    pending.extend(reachable_preds(block));
                }
                Some(inner) if inner != id => {
                    self.loops[inner].parent = Some(id);
                    pending.extend(reachable_preds(self[inner].header));
                }
                Some(_) => {}
            }
        }
    }

    /// Works out a loop's place from that of its parent.
    fn nest(&mut self, id: Loop) {
        let mut nest = self[id].parent.map_or(Vec::new(), |parent| self[parent].nest.clone());
        nest.push(id);
        self.loops[id].depth = nest.len() as u32;
        self.loops[id].nest = nest;
    }

    fn enter(&mut self, block: N) {
        let mut next = self.innermost[block];
        while let Some(id) = next {
            self.loops[id].blocks.push(block);
            next = self[id].parent;
        }
    }

    /// Adds a new block to a loop and to those around it.
    pub fn add_block(&mut self, id: Loop, block: N) {
        self.innermost[block] = Some(id);
        self.enter(block);
    }

    /// Adds a block that was put on the edge from `from` to `to`.
    pub fn add_block_on_edge(&mut self, from: N, to: N, block: N) {
        let shared = self.enclosing(from).find(|&id| self.contains(id, to));
        if let Some(id) = shared {
            self.add_block(id, block);
        }
    }

    /// Makes a block of the loop its header. The two swap places among its blocks.
    pub fn set_header(&mut self, id: Loop, header: N) {
        let data = &mut self.loops[id];
        data.header = header;
        if let Some(place) = data.blocks.iter().position(|&block| block == header) {
            data.blocks.swap(0, place);
        }
    }

    /// Shrinks a loop to the blocks that are `inner`, under `header`. A new loop takes its place around it.
    pub fn wrap(&mut self, id: Loop, header: N, inner: impl Fn(N) -> bool) -> Loop {
        let outer = self.loops.push(LoopData { children: vec![id], ..self[id].clone() });
        let siblings = match self[id].parent {
            Some(parent) => &mut self.loops[parent].children,
            None => &mut self.outermost,
        };
        siblings.iter_mut().filter(|sibling| **sibling == id).for_each(|sibling| *sibling = outer);
        self.set_header(id, header);
        let (kept, moved): (Vec<Loop>, _) = self[id].children.iter().partition(|&&child| inner(self[child].header));
        self.loops[id].children = kept;
        self.loops[outer].children.extend(moved);
        self.loops[id].blocks.retain(|&block| inner(block));
        for block in self[outer].blocks.clone() {
            if !inner(block) && self.of(block) == Some(id) {
                self.innermost[block] = Some(outer);
            }
        }
        self.nest(outer);
        let mut pending = vec![outer];
        while let Some(parent) = pending.pop() {
            for child in self[parent].children.clone() {
                self.loops[child].parent = Some(parent);
                self.nest(child);
                pending.push(child);
            }
        }
        outer
    }

    pub fn remove_block(&mut self, block: N) {
        let mut next = self.innermost[block].take();
        while let Some(id) = next {
            self.loops[id].blocks.retain(|&member| member != block);
            self.loops[id].header = self[id].blocks.first().copied().unwrap_or(block);
            next = self[id].parent;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// In post-order of their headers, which is last to first.
    pub fn outermost(&self) -> &[Loop] {
        &self.outermost
    }

    /// All loops in program order, each before those within it.
    pub fn pre_order(&self) -> Vec<Loop> {
        let (mut order, mut pending) = (Vec::new(), self.outermost.clone());
        while let Some(id) = pending.pop() {
            order.push(id);
            pending.extend(self[id].children.iter().rev());
        }
        order
    }

    /// The innermost loop that holds `block`.
    pub fn of(&self, block: N) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loops that hold `block`, from the inside out.
    pub fn enclosing(&self, block: N) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.of(block), |&id| self[id].parent)
    }

    /// 0 outside all loops.
    pub fn depth(&self, block: N) -> u32 {
        self.of(block).map_or(0, |id| self[id].depth)
    }

    pub fn headed_by(&self, block: N) -> Option<Loop> {
        self.of(block).filter(|&id| self[id].header == block)
    }

    pub fn is_header(&self, block: N) -> bool {
        self.headed_by(block).is_some()
    }

    pub fn contains(&self, id: Loop, block: N) -> bool {
        self.of(block).is_some_and(|inner| self[inner].nest.get(self[id].depth as usize - 1) == Some(&id))
    }

    /// A loop contains itself.
    pub fn contains_loop(&self, outer: Loop, inner: Loop) -> bool {
        self.contains(outer, self[inner].header)
    }

    /// The blocks that branch back to the header.
    pub fn latches(&self, graph: &impl Edges<Node = N>, id: Loop) -> impl Iterator<Item = N> {
        graph.preds(self[id].header).filter(move |&pred| self.contains(id, pred))
    }

    /// The latch, if there is just one.
    pub fn latch(&self, graph: &impl Edges<Node = N>, id: Loop) -> Option<N> {
        let mut latches = self.latches(graph, id);
        latches.next().filter(|_| latches.next().is_none())
    }

    /// The block from which the loop is entered, if there is just one.
    pub fn predecessor(&self, graph: &impl Edges<Node = N>, id: Loop) -> Option<N> {
        let mut outside = graph.preds(self[id].header).filter(|&pred| !self.contains(id, pred));
        outside.next().filter(|&first| outside.all(|other| other == first))
    }

    /// The [`predecessor`](Self::predecessor), if it leads nowhere else and can take hoisted instructions.
    pub fn preheader(&self, graph: &impl Edges<Node = N>, id: Loop) -> Option<N> {
        self.predecessor(graph, id)
            .filter(|&block| graph.succs(block).len() == 1 && graph.takes_hoisted_code(block, self[id].header))
    }

    /// The edges that leave the loop, in the order of its blocks.
    pub fn exit_edges(&self, graph: &impl Edges<Node = N>, id: Loop) -> impl Iterator<Item = (N, N)> {
        let edges = self[id].blocks.iter().flat_map(|&from| graph.succs(from).iter().map(move |&to| (from, to)));
        edges.filter(move |&(_, to)| !self.contains(id, to))
    }

    /// The target of each edge that leaves the loop. One may come twice.
    pub fn exits(&self, graph: &impl Edges<Node = N>, id: Loop) -> impl Iterator<Item = N> {
        self.exit_edges(graph, id).map(|(_, to)| to)
    }

    /// Whether `block` has a successor outside the loop.
    pub fn is_exiting(&self, graph: &impl Edges<Node = N>, id: Loop, block: N) -> bool {
        graph.succs(block).iter().any(|&succ| !self.contains(id, succ))
    }

    pub fn exiting_blocks(&self, graph: &impl Edges<Node = N>, id: Loop) -> impl Iterator<Item = N> {
        self[id].blocks.iter().copied().filter(move |&block| self.is_exiting(graph, id, block))
    }
}
