//! Natural loops and how they nest, in llc's order.

use std::ops::Index;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use mir::{Block, Function};

use super::Dominators;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Debug)]
pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// In reverse post-order, so the header is first. Those of inner loops are included.
    pub blocks: Vec<Block>,
    /// In reverse post-order of their headers.
    pub children: Vec<Loop>,
}

#[derive(Clone, Default)]
pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, Option<Loop>>,
    outermost: Vec<Loop>,
}

impl Index<Loop> for Loops {
    type Output = LoopData;
    fn index(&self, id: Loop) -> &LoopData {
        &self.loops[id]
    }
}

impl Loops {
    pub fn new(func: &Function, dominators: &Dominators) -> Loops {
        let mut loops = Loops::default();
        for header in dominators.post_order() {
            loops.discover(func, dominators, header);
        }
        if loops.loops.is_empty() {
            return loops;
        }
        for block in func.reverse_post_order() {
            loops.enter(block);
            let Some(id) = loops.headed_by(block) else { continue };
            match loops[id].parent {
                Some(parent) => {
                    loops.loops[id].depth = loops[parent].depth + 1;
                    loops.loops[parent].children.push(id);
                }
                None => loops.outermost.push(id),
            }
        }
        loops.outermost.reverse();
        loops
    }

    /// For a pass that has no other use for the dominators.
    pub fn of_function(func: &Function) -> Loops {
        Loops::new(func, &Dominators::new(func))
    }

    /// Claims the blocks that lead back to `header`. Inner loops have been found already.
    fn discover(&mut self, func: &Function, dominators: &Dominators, header: Block) {
        let reachable_preds = |block: Block| func[block].preds().iter().filter(|&&pred| dominators.is_reachable(pred));
        let mut pending: Vec<Block> =
            reachable_preds(header).copied().filter(|&pred| dominators.dominates(header, pred)).collect();
        if pending.is_empty() {
            return;
        }
        let id = self.loops.push(LoopData { header, parent: None, depth: 1, blocks: Vec::new(), children: Vec::new() });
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

    fn enter(&mut self, block: Block) {
        let mut next = self.innermost[block];
        while let Some(id) = next {
            self.loops[id].blocks.push(block);
            next = self[id].parent;
        }
    }

    /// Adds a new block to a loop and to those around it.
    pub fn add_block(&mut self, id: Loop, block: Block) {
        self.innermost[block] = Some(id);
        self.enter(block);
    }

    /// Adds a block that was put on the edge from `from` to `to`.
    pub fn add_block_on_edge(&mut self, from: Block, to: Block, block: Block) {
        let shared = self.enclosing(from).find(|&id| self.contains(id, to));
        if let Some(id) = shared {
            self.add_block(id, block);
        }
    }

    pub fn remove_block(&mut self, block: Block) {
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
    pub fn of(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loops that hold `block`, from the inside out.
    pub fn enclosing(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.of(block), |&id| self[id].parent)
    }

    /// 0 outside all loops.
    pub fn depth(&self, block: Block) -> u32 {
        self.of(block).map_or(0, |id| self[id].depth)
    }

    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.of(block).filter(|&id| self[id].header == block)
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.headed_by(block).is_some()
    }

    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.enclosing(block).any(|around| around == id)
    }

    /// A loop contains itself.
    pub fn contains_loop(&self, outer: Loop, inner: Loop) -> bool {
        self.contains(outer, self[inner].header)
    }

    /// The blocks that branch back to the header.
    pub fn latches(&self, func: &Function, id: Loop) -> impl Iterator<Item = Block> {
        func[self[id].header].preds().iter().copied().filter(move |&pred| self.contains(id, pred))
    }

    /// The latch, if there is just one.
    pub fn latch(&self, func: &Function, id: Loop) -> Option<Block> {
        let mut latches = self.latches(func, id);
        latches.next().filter(|_| latches.next().is_none())
    }

    /// The block from which the loop is entered, if there is just one.
    pub fn predecessor(&self, func: &Function, id: Loop) -> Option<Block> {
        let mut outside = func[self[id].header].preds().iter().copied().filter(|&pred| !self.contains(id, pred));
        outside.next().filter(|&first| outside.all(|other| other == first))
    }

    /// The [`predecessor`](Self::predecessor), if it leads nowhere else and can take hoisted instructions.
    pub fn preheader(&self, func: &Function, id: Loop) -> Option<Block> {
        let header = &func[self[id].header];
        let is_plain_edge = !header.is_landing_pad && !header.is_asm_branch_target;
        self.predecessor(func, id)
            .filter(|&block| func[block].succs().len() == 1 && is_plain_edge && !func.is_return_block(block))
    }

    /// The edges that leave the loop, in the order of its blocks.
    pub fn exit_edges(&self, func: &Function, id: Loop) -> impl Iterator<Item = (Block, Block)> {
        let edges = self[id].blocks.iter().flat_map(|&from| func[from].succs().iter().map(move |&to| (from, to)));
        edges.filter(move |&(_, to)| !self.contains(id, to))
    }

    /// The target of each edge that leaves the loop. One may come twice.
    pub fn exits(&self, func: &Function, id: Loop) -> impl Iterator<Item = Block> {
        self.exit_edges(func, id).map(|(_, to)| to)
    }

    /// Whether `block` has a successor outside the loop.
    pub fn is_exiting(&self, func: &Function, id: Loop, block: Block) -> bool {
        func[block].succs().iter().any(|&succ| !self.contains(id, succ))
    }

    pub fn exiting_blocks(&self, func: &Function, id: Loop) -> impl Iterator<Item = Block> {
        self[id].blocks.iter().copied().filter(move |&block| self.is_exiting(func, id, block))
    }

    /// The first block of the unbroken run in the layout that holds the header.
    pub fn top(&self, func: &Function, id: Loop) -> Block {
        self.end_of_run(id, |block| func.prev_block(block))
    }

    /// The last block of that run.
    pub fn bottom(&self, func: &Function, id: Loop) -> Block {
        self.end_of_run(id, |block| func.next_block(block))
    }

    fn end_of_run(&self, id: Loop, step: impl Fn(Block) -> Option<Block>) -> Block {
        let mut end = self[id].header;
        while let Some(further) = step(end).filter(|&block| self.contains(id, block)) {
            end = further;
        }
        end
    }
}
