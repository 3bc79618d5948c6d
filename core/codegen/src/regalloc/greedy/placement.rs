//! Deciding on which edges a range should be in a register.
//!
//! All edges that leave one block, or enter one, must agree, so they form a border. Each border is pulled one way or
//! the other by the blocks at it, and by the borders across blocks that the range merely passes through. The borders
//! then follow the stronger pull until none changes.

use fixedbitset::FixedBitSet;
use mir::{Arrange, Block, Function};
use smallvec::SmallVec;

use crate::liveness::{Components, Partition};

pub struct Borders {
    sides: Components,
    blocks: Vec<Vec<Block>>,
}

impl Borders {
    pub fn new(func: &Function) -> Borders {
        let (mut sides, top) =
            (Partition::new(2 * func.num_block_numbers()), |block: Block| 2 * func[block].number() as usize);
        for block in func.blocks() {
            func[block].succs().iter().for_each(|&succ| sides.join(top(block) + 1, top(succ)));
        }
        let sides = sides.finish();
        let mut borders = Borders { blocks: vec![Vec::new(); sides.count], sides };
        for block in (0..func.num_block_numbers()).filter_map(|number| func.block_numbered(number as u32)) {
            let [above, below] = borders.around(func, block);
            borders.blocks[above].push(block);
            borders.blocks[below].extend((below != above).then_some(block));
        }
        borders
    }

    /// The borders at the top and at the bottom of a block.
    pub fn around(&self, func: &Function, block: Block) -> [usize; 2] {
        [0, 1].map(|side| self.sides.numbers[2 * func[block].number() as usize + side])
    }

    pub(crate) fn blocks_at(&self, border: usize) -> &[Block] {
        &self.blocks[border]
    }
}

/// Where a block would have the value at one of its ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Wish {
    Indifferent,
    Register,
    Memory,
    OnlyMemory,
}

#[derive(Default)]
struct Node {
    border: usize,
    to_register: u64,
    to_memory: u64,
    /// `None` while the pulls are about equal.
    in_register: Option<bool>,
    /// Other nodes, each with the strength of the link.
    links: SmallVec<[(usize, u64); 4]>,
    is_pending: bool,
}

pub struct Placement<'a> {
    borders: &'a Borders,
    entry_frequency: u64,
    /// For the borders that have been pulled at.
    nodes: Vec<Node>,
    node_of_border: Vec<Option<u32>>,
    pending: Vec<usize>,
}

impl Placement<'_> {
    pub fn new(borders: &Borders, entry_frequency: u64) -> Placement<'_> {
        let node_of_border = vec![None; borders.blocks.len()];
        Placement { borders, entry_frequency, nodes: Vec::new(), node_of_border, pending: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.nodes.drain(..).for_each(|node| self.node_of_border[node.border] = None);
        self.pending.clear();
    }

    /// A difference in pull below this is noise.
    fn margin(&self) -> u64 {
        ((self.entry_frequency >> 13) + ((self.entry_frequency >> 12) & 1)).max(1)
    }

    fn wake(&mut self, node: usize) {
        if !std::mem::replace(&mut self.nodes[node].is_pending, true) {
            self.pending.push(node);
        }
    }

    fn wake_border(&mut self, border: usize) -> usize {
        let node = *self.node_of_border[border].get_or_insert_with(|| {
            // A huge border, as of a switch, is only worth crossing for many blocks.
            let to_memory = if self.borders.blocks_at(border).len() > 100 { self.entry_frequency >> 4 } else { 0 };
            self.nodes.push(Node { border, to_memory, ..Node::default() });
            self.nodes.len() as u32 - 1
        });
        self.wake(node as usize);
        node as usize
    }

    pub fn pull(&mut self, borders: [usize; 2], wishes: [Wish; 2], strength: u64) {
        for side in 0..2 {
            let wish = wishes[side];
            if wish != Wish::Indifferent {
                let node = self.wake_border(borders[side]);
                let node = &mut self.nodes[node];
                let sum = if wish == Wish::Register { &mut node.to_register } else { &mut node.to_memory };
                *sum = sum.saturating_add(if wish == Wish::OnlyMemory { u64::MAX } else { strength });
            }
        }
    }

    /// Makes two borders want to agree.
    pub fn link(&mut self, [a, b]: [usize; 2], strength: u64) {
        if a == b {
            return;
        }
        let (a, b) = (self.wake_border(a), self.wake_border(b));
        for (from, to) in [(a, b), (b, a)] {
            let links = &mut self.nodes[from].links;
            match links.iter_mut().find(|link| link.0 == to) {
                Some(link) => link.1 = link.1.saturating_add(strength),
                None => links.push((to, strength)),
            }
        }
    }

    /// Lets one node follow its pulls. Returns whether it has just turned to a register.
    fn update(&mut self, id: usize) -> bool {
        let (node, margin) = (&self.nodes[id], self.margin());
        let (mut register, mut memory) = (node.to_register, node.to_memory);
        for &(other, strength) in &node.links {
            match self.nodes[other].in_register {
                Some(true) => register = register.saturating_add(strength),
                Some(false) => memory = memory.saturating_add(strength),
                None => {}
            }
        }
        let state = if memory >= register.saturating_add(margin) {
            Some(false)
        } else {
            (register >= memory.saturating_add(margin)).then_some(true)
        };
        let before = std::mem::replace(&mut self.nodes[id].in_register, state);
        if (state == Some(true)) == (before == Some(true)) {
            return false;
        }
        for link in 0..self.nodes[id].links.len() {
            let other = self.nodes[id].links[link].0;
            if self.nodes[other].in_register != state {
                self.wake(other);
            }
        }
        state == Some(true)
    }

    /// The first round, before there are links. Returns the borders that want a register.
    pub fn start(&mut self) -> Vec<usize> {
        let mut borders = Vec::new();
        for node in 0..self.nodes.len() {
            if self.update(node) {
                borders.push(self.nodes[node].border);
            }
        }
        borders.arrange();
        borders
    }

    /// Lets the changes spread, and lists in `turned` the borders that have turned to a register.
    pub fn settle(&mut self, turned: &mut Vec<usize>) {
        turned.clear();
        for _ in 0..10 * self.borders.blocks.len() {
            let Some(node) = self.pending.pop() else { break };
            self.nodes[node].is_pending = false;
            if self.update(node) {
                turned.push(self.nodes[node].border);
            }
        }
    }

    pub fn in_register(&self) -> FixedBitSet {
        let mut borders = FixedBitSet::with_capacity(self.node_of_border.len());
        self.nodes.iter().filter(|node| node.in_register == Some(true)).for_each(|node| borders.insert(node.border));
        borders
    }
}
