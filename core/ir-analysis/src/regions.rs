//! The parts of a function that are entered at one block and left for one block, and how they nest.

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};
use ir::{BlockId, GlobalId, Module};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Dominators, PostDominators};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Region(u32);
entity_impl!(Region, "region");

pub struct RegionData {
    pub entry: BlockId,
    /// The block after it.
    pub exit: BlockId,
    pub parent: Option<Region>,
    pub children: Vec<Region>,
}

/// Only the smallest such parts count, so two in a row are not a third. Nor is the function as a whole one.
pub struct Regions {
    regions: PrimaryMap<Region, RegionData>,
    innermost: FxHashMap<BlockId, Region>,
    outermost: Vec<Region>,
}

impl Index<Region> for Regions {
    type Output = RegionData;
    fn index(&self, region: Region) -> &RegionData {
        &self.regions[region]
    }
}

impl IndexMut<Region> for Regions {
    fn index_mut(&mut self, region: Region) -> &mut RegionData {
        &mut self.regions[region]
    }
}

impl Regions {
    pub fn new(ir: &Module, function: GlobalId, dominators: &Dominators) -> Regions {
        let mut found = Regions { regions: PrimaryMap::new(), innermost: FxHashMap::default(), outermost: Vec::new() };
        let (after, frontiers) = (PostDominators::new(&ir.cfg(function)), Frontiers::new(ir, dominators));
        // For an entry, the end of the run of regions that starts there.
        let mut far_ends: FxHashMap<BlockId, BlockId> = FxHashMap::default();
        for entry in dominators.post_order() {
            let (mut inner, mut exit, mut last_exit) = (None, entry, None);
            while let Some(next) = after.parent(far_ends.get(&exit).copied().unwrap_or(exit)) {
                exit = next;
                if frontiers.enclose(entry, exit) {
                    last_exit = Some(exit);
                    if ir.succs(entry) != [exit] {
                        inner = Some(found.add(entry, exit, inner));
                    }
                }
                if !dominators.dominates(entry, exit) {
                    break;
                }
            }
            if let Some(exit) = last_exit {
                far_ends.insert(entry, far_ends.get(&exit).copied().unwrap_or(exit));
            }
        }
        found.nest(ir.entry(function), dominators);
        found
    }

    fn add(&mut self, entry: BlockId, exit: BlockId, inner: Option<Region>) -> Region {
        let region = self.regions.push(RegionData { entry, exit, parent: None, children: Vec::from_iter(inner) });
        match inner {
            Some(inner) => self[inner].parent = Some(region),
            None => _ = self.innermost.insert(entry, region),
        }
        region
    }

    fn nest(&mut self, entry: BlockId, dominators: &Dominators) {
        let mut pending: Vec<(BlockId, Option<Region>)> = vec![(entry, None)];
        while let Some((block, mut around)) = pending.pop() {
            while let Some(ended) = around.filter(|&region| self[region].exit == block) {
                around = self[ended].parent;
            }
            if let Some(widest) = self.enclosing(block).last() {
                self[widest].parent = around;
                match around {
                    Some(around) => self[around].children.push(widest),
                    None => self.outermost.push(widest),
                }
            } else if let Some(around) = around {
                self.innermost.insert(block, around);
            }
            pending.extend(dominators.children(block).iter().rev().map(|&child| (child, self.of(block))));
        }
    }

    pub fn of(&self, block: BlockId) -> Option<Region> {
        self.innermost.get(&block).copied()
    }

    /// From the inside out.
    pub fn enclosing(&self, block: BlockId) -> impl Iterator<Item = Region> {
        std::iter::successors(self.of(block), |&region| self[region].parent)
    }

    /// The child of `region` that holds `block`.
    pub fn child_with(&self, region: Region, block: BlockId) -> Option<Region> {
        self.enclosing(block).find(|&inner| self[inner].parent == Some(region))
    }

    pub fn contains(&self, region: Region, block: BlockId, dominators: &Dominators) -> bool {
        let RegionData { entry, exit, .. } = self[region];
        let is_past_the_exit = dominators.dominates(exit, block) && dominators.dominates(entry, exit);
        dominators.is_reachable(block) && dominators.dominates(entry, block) && !is_past_the_exit
    }

    pub fn add_block(&mut self, region: Region, block: BlockId) {
        self.innermost.insert(block, region);
    }

    /// Each before those within it.
    pub fn pre_order(&self) -> Vec<Region> {
        let (mut order, mut pending) = (Vec::new(), self.outermost.iter().rev().copied().collect::<Vec<_>>());
        while let Some(region) = pending.pop() {
            order.push(region);
            pending.extend(self[region].children.iter().rev());
        }
        order
    }

    /// In depth-first order, with those of the regions within it.
    pub fn blocks(&self, ir: &Module, region: Region) -> Vec<BlockId> {
        blocks_between(ir, self[region].entry, Some(self[region].exit))
    }
}

/// Those that `entry` reaches without passing `exit`, in depth-first order.
pub fn blocks_between(ir: &Module, entry: BlockId, exit: Option<BlockId>) -> Vec<BlockId> {
    let mut seen = FxHashSet::from_iter(exit);
    let (mut order, mut pending) = (Vec::new(), vec![entry]);
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            order.push(block);
            pending.extend(ir.succs(block).iter().rev());
        }
    }
    order
}

/// For each block, the first blocks beyond what it dominates.
struct Frontiers<'a> {
    ir: &'a Module,
    dominators: &'a Dominators,
    sets: FxHashMap<BlockId, Vec<BlockId>>,
}

impl<'a> Frontiers<'a> {
    fn new(ir: &'a Module, dominators: &'a Dominators) -> Frontiers<'a> {
        let mut sets: FxHashMap<BlockId, Vec<BlockId>> = FxHashMap::default();
        for join in dominators.pre_order() {
            for pred in ir.preds(join).filter(|&pred| dominators.is_reachable(pred)) {
                let upwards = std::iter::successors(Some(pred), |&block| dominators.parent(block));
                for block in upwards.take_while(|&block| Some(block) != dominators.parent(join)) {
                    let set = sets.entry(block).or_default();
                    if set.last() == Some(&join) {
                        break;
                    }
                    set.push(join);
                }
            }
        }
        Frontiers { ir, dominators, sets }
    }

    fn of(&self, block: BlockId) -> &[BlockId] {
        self.sets.get(&block).map_or(&[], Vec::as_slice)
    }

    /// Whether no edge leaves what lies between the two but for `exit`, and none enters it but at `entry`.
    fn enclose(&self, entry: BlockId, exit: BlockId) -> bool {
        let dominates = |a, b| self.dominators.dominates(a, b);
        let mut escapes = self.of(entry).iter().filter(|&&block| block != entry && block != exit);
        if !dominates(entry, exit) {
            return escapes.next().is_none();
        }
        let passes_exit = |block: &BlockId| {
            self.of(exit).contains(block)
                && self.ir.preds(*block).all(|pred| !dominates(entry, pred) || dominates(exit, pred))
        };
        escapes.all(passes_exit)
            && self.of(exit).iter().all(|&block| block == exit || block == entry || !dominates(entry, block))
    }
}
