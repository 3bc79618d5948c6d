//! Deciding on which edges a range should be in a register.
//!
//! All edges that leave one block, or enter one, must agree, so they form a border. Each border is pulled one way or
//! the other by the blocks at it, and by the borders across blocks that the range merely passes through. The borders
//! then follow the stronger pull until none changes.

use mir::{Arrange, Block, Function};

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

    pub fn count(&self) -> usize {
        self.blocks.len()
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

#[derive(Clone, Copy, Default)]
struct Node {
    to_register: u64,
    to_memory: u64,
    /// `None` while the pulls are about equal.
    in_register: Option<bool>,
    is_pending: bool,
    /// Whether it has been pulled at.
    is_active: bool,
    /// Its stretch of [`Placement::links`].
    first_link: u32,
    num_links: u32,
}

/// It has a node for each border that the range touches. Those are numbered in the order of their borders.
pub struct Placement {
    /// A difference in pull below this is noise.
    margin: u64,
    most_updates: usize,
    /// The nodes before any pull.
    blank: Vec<Node>,
    nodes: Vec<Node>,
    /// The other node, and the strength.
    links: Vec<(u32, u64)>,
    active: Vec<u32>,
    pending: Vec<u32>,
}

impl Placement {
    /// `touched` has the border of each node, and the most links that it will get.
    pub fn new(borders: &Borders, touched: impl Iterator<Item = (usize, usize)>, entry_frequency: u64) -> Placement {
        let mut num_links = 0;
        let node = |(border, most_links): (usize, usize)| {
            // A huge border, as of a switch, is only worth crossing for many blocks.
            let to_memory = if borders.blocks_at(border).len() > 100 { entry_frequency >> 4 } else { 0 };
            num_links += most_links;
            Node { to_memory, first_link: (num_links - most_links) as u32, ..Node::default() }
        };
        let blank: Vec<Node> = touched.map(node).collect();
        Placement {
            margin: ((entry_frequency >> 13) + ((entry_frequency >> 12) & 1)).max(1),
            most_updates: 10 * borders.blocks.len(),
            nodes: blank.clone(),
            blank,
            links: vec![(0, 0); num_links],
            active: Vec::new(),
            pending: Vec::new(),
        }
    }

    pub fn clear(&mut self) {
        self.active.drain(..).for_each(|id| self.nodes[id as usize] = self.blank[id as usize]);
        self.pending.clear();
    }

    #[inline]
    fn wake(&mut self, id: u32) -> &mut Node {
        let node = &mut self.nodes[id as usize];
        if !std::mem::replace(&mut node.is_pending, true) {
            self.pending.push(id);
            if !std::mem::replace(&mut node.is_active, true) {
                self.active.push(id);
            }
        }
        node
    }

    #[inline]
    pub fn pull(&mut self, ids: [u32; 2], wishes: [Wish; 2], strength: u64) {
        for side in 0..2 {
            let wish = wishes[side];
            if wish != Wish::Indifferent {
                let node = self.wake(ids[side]);
                let sum = if wish == Wish::Register { &mut node.to_register } else { &mut node.to_memory };
                *sum = sum.saturating_add(if wish == Wish::OnlyMemory { u64::MAX } else { strength });
            }
        }
    }

    /// Makes two borders want to agree. Several links between the same two add up.
    #[inline]
    pub fn link(&mut self, [a, b]: [u32; 2], strength: u64) {
        if a == b {
            return;
        }
        for (from, to) in [(a, b), (b, a)] {
            let node = self.wake(from);
            let place = node.first_link + node.num_links;
            node.num_links += 1;
            self.links[place as usize] = (to, strength);
        }
    }

    /// Lets one node follow its pulls. Returns whether it has just turned to a register.
    #[inline]
    fn update(&mut self, id: u32) -> bool {
        let node = self.nodes[id as usize];
        if node.to_memory == u64::MAX && node.in_register != Some(true) {
            self.nodes[id as usize].in_register = Some(false);
            return false;
        }
        let links = node.first_link as usize..(node.first_link + node.num_links) as usize;
        let (mut register, mut memory) = (node.to_register, node.to_memory);
        for &(other, strength) in &self.links[links.clone()] {
            match self.nodes[other as usize].in_register {
                Some(true) => register = register.saturating_add(strength),
                Some(false) => memory = memory.saturating_add(strength),
                None => {}
            }
        }
        let state = if memory >= register.saturating_add(self.margin) {
            Some(false)
        } else {
            (register >= memory.saturating_add(self.margin)).then_some(true)
        };
        self.nodes[id as usize].in_register = state;
        if (state == Some(true)) == (node.in_register == Some(true)) {
            return false;
        }
        for link in links {
            let other = self.links[link].0;
            if self.nodes[other as usize].in_register != state {
                self.wake(other);
            }
        }
        state == Some(true)
    }

    /// The first round, before there are links. Lists in `turned` the nodes that want a register.
    pub fn start(&mut self, turned: &mut Vec<u32>) {
        turned.clear();
        for place in 0..self.active.len() {
            if self.update(self.active[place]) {
                turned.push(self.active[place]);
            }
        }
        turned.arrange_by_number(|&id| id);
    }

    /// Lets the changes spread, and lists in `turned` the nodes that have turned to a register.
    pub fn settle(&mut self, turned: &mut Vec<u32>) {
        turned.clear();
        for _ in 0..self.most_updates {
            let Some(id) = self.pending.pop() else { break };
            self.nodes[id as usize].is_pending = false;
            if self.update(id) {
                turned.push(id);
            }
        }
    }

    pub fn is_in_register(&self, id: u32) -> bool {
        self.nodes[id as usize].in_register == Some(true)
    }

    pub fn in_register(&self) -> impl Iterator<Item = u32> {
        self.active.iter().copied().filter(|&id| self.is_in_register(id))
    }
}
