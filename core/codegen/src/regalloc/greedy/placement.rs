//! Deciding on which edges a range should be in a register.
//!
//! All edges that leave one block, or enter one, must agree, so they form a border. Each border is pulled one way or
//! the other by the blocks at it, and by the borders across blocks that the range merely passes through. The borders
//! then follow the stronger pull until none changes.

use std::collections::BTreeSet;

use mir::{Arrange, Block, Function};
use rustc_hash::FxHashMap;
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

    pub fn blocks_at(&self, border: usize) -> &[Block] {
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
    to_register: u64,
    to_memory: u64,
    /// `None` while the pulls are about equal.
    in_register: Option<bool>,
    links: SmallVec<[(usize, u64); 4]>,
    is_pending: bool,
}

pub struct Placement<'a> {
    borders: &'a Borders,
    entry_frequency: u64,
    nodes: FxHashMap<usize, Node>,
    pending: Vec<usize>,
}

impl Placement<'_> {
    pub fn new(borders: &Borders, entry_frequency: u64) -> Placement<'_> {
        Placement { borders, entry_frequency, nodes: FxHashMap::default(), pending: Vec::new() }
    }

    /// A difference in pull below this is noise.
    fn margin(&self) -> u64 {
        ((self.entry_frequency >> 13) + ((self.entry_frequency >> 12) & 1)).max(1)
    }

    fn wake(&mut self, border: usize) -> &mut Node {
        // A huge border, as of a switch, is only worth crossing for many blocks.
        let to_memory = if self.borders.blocks_at(border).len() > 100 { self.entry_frequency >> 4 } else { 0 };
        let node = self.nodes.entry(border).or_insert_with(|| Node { to_memory, ..Node::default() });
        if !std::mem::replace(&mut node.is_pending, true) {
            self.pending.push(border);
        }
        node
    }

    pub fn pull(&mut self, borders: [usize; 2], wishes: [Wish; 2], strength: u64) {
        for (border, wish) in borders.into_iter().zip(wishes).filter(|(_, wish)| *wish != Wish::Indifferent) {
            let node = self.wake(border);
            let sum = if wish == Wish::Register { &mut node.to_register } else { &mut node.to_memory };
            *sum = sum.saturating_add(if wish == Wish::OnlyMemory { u64::MAX } else { strength });
        }
    }

    /// Makes two borders want to agree.
    pub fn link(&mut self, [a, b]: [usize; 2], strength: u64) {
        for (from, to) in [(a, b), (b, a)].into_iter().filter(|_| a != b) {
            let links = &mut self.wake(from).links;
            match links.iter_mut().find(|link| link.0 == to) {
                Some(link) => link.1 = link.1.saturating_add(strength),
                None => links.push((to, strength)),
            }
        }
    }

    /// Lets one border follow its pulls. Returns whether it has just turned to a register.
    fn update(&mut self, border: usize) -> bool {
        let (node, margin) = (&self.nodes[&border], self.margin());
        let total = |own: u64, side| {
            let agreeing = node.links.iter().filter(|link| self.nodes[&link.0].in_register == Some(side));
            agreeing.fold(own, |sum, link| sum.saturating_add(link.1))
        };
        let (register, memory) = (total(node.to_register, true), total(node.to_memory, false));
        let state = if memory >= register.saturating_add(margin) {
            Some(false)
        } else {
            (register >= memory.saturating_add(margin)).then_some(true)
        };
        let has_turned = (state == Some(true)) != (node.in_register == Some(true));
        let neighbors = node.links.iter().map(|link| link.0);
        let dissenters: SmallVec<[usize; 4]> =
            neighbors.filter(|it| has_turned && self.nodes[it].in_register != state).collect();
        self.nodes.entry(border).or_default().in_register = state;
        dissenters.into_iter().for_each(|other| _ = self.wake(other));
        has_turned && state == Some(true)
    }

    /// The first round, before there are links. Returns the borders that want a register.
    pub fn start(&mut self) -> Vec<usize> {
        let mut borders = self.pending.clone();
        borders.arrange();
        borders.retain(|&border| self.update(border));
        borders
    }

    /// Lets the changes spread. Returns the borders that have turned to a register.
    pub fn settle(&mut self) -> Vec<usize> {
        let mut turned = Vec::new();
        for _ in 0..10 * self.borders.blocks.len() {
            let Some(border) = self.pending.pop() else { break };
            self.nodes.entry(border).or_default().is_pending = false;
            turned.extend(self.update(border).then_some(border));
        }
        turned
    }

    pub fn in_register(self) -> BTreeSet<usize> {
        self.nodes.into_iter().filter(|(_, node)| node.in_register == Some(true)).map(|(border, _)| border).collect()
    }
}
