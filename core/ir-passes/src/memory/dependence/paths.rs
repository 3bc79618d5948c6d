//! The search along all paths to a load. Its address changes on the way, where it is made from phis.

use ir_analysis::alias::{Location, Size, Tags};

use super::{Dependence, Dependences};
use crate::memory::translate::{Address, Edge};
use crate::prelude::*;

const MAX_SOURCES: usize = 100;
/// An address that changes this often has more sources than that.
const MAX_CHANGES: u32 = 400;

/// Where some paths to a load end.
#[derive(Clone, Copy)]
pub(crate) struct Source {
    pub block: BlockId,
    pub dependence: Dependence,
    /// The address there.
    pub pointer: Option<ValueId>,
}

/// What is known of one pointer, searching from the ends of blocks.
pub(super) struct Findings {
    size: Size,
    tags: Tags,
    in_block: OrderedMap<BlockId, Dependence>,
    /// If they are just the outcome of one search: its first block, and whether that was the load's own.
    whole_search: Option<(BlockId, bool)>,
}

struct Search<'a> {
    ir: &'a mut Module,
    dominators: &'a Dominators,
    known: &'a mut Dependences,
    load: ValueId,
    /// What holds for such a load does not for others, so it is not remembered.
    is_invariant: bool,
    /// The address with which each block was entered. One cannot be searched for two.
    entered: FxHashMap<BlockId, Option<ValueId>>,
    sources: Vec<Source>,
}

impl Dependences {
    /// For a load to which nothing in its own block matters. `None` if the search fails.
    pub fn above_load(&mut self, ir: &mut Module, dominators: &Dominators, load: ValueId) -> Option<Vec<Source>> {
        if let Some(member) = self.tied.remove(&load).filter(|&member| !ir.is_erased(member)) {
            return Some(vec![Source {
                block: ir[member].parent,
                dependence: Dependence::Exact(member),
                pointer: None,
            }]);
        }
        let (location, block) = (Location::of(ir, load)?, ir[load].parent);
        let is_invariant = ir.value_attachment(load, "invariant.load").is_some();
        let mut search = Search {
            ir,
            dominators,
            known: self,
            load,
            is_invariant,
            entered: FxHashMap::default(),
            sources: Vec::new(),
        };
        search.run(&Address::new(location.pointer), location, block, 0)?;
        Some(search.sources)
    }
}

impl Search<'_> {
    fn findings(&mut self, location: Location) -> &mut Findings {
        let Location { pointer, size, tags } = location;
        let new = || Findings { size, tags, in_block: OrderedMap::default(), whole_search: None };
        self.known.of_pointer.entry(pointer).or_insert_with(new)
    }

    /// Follows the paths on which the address stays the same. It starts above `start` if it has had no `changes`.
    fn run(&mut self, address: &Address, mut location: Location, start: BlockId, changes: u32) -> Option<()> {
        let mut is_at_load = changes == 0;
        if !self.is_invariant && self.fit_findings(&mut location, (start, is_at_load)) {
            return self.repeat(location);
        }
        let (mut pending, mut budget) = (vec![start], self.known.max_blocks);
        while let Some(block) = pending.pop() {
            if self.sources.len() > MAX_SOURCES || changes > MAX_CHANGES {
                self.findings(location).whole_search = None;
                return None;
            }
            let is_first = std::mem::take(&mut is_at_load);
            let dependence = if is_first { Dependence::Above } else { self.search_block(location, block) };
            if dependence != Dependence::Above && self.dominators.is_reachable(block) {
                self.sources.push(Source { block, dependence, pointer: Some(location.pointer) });
                continue;
            }
            let stays = !address.depends_on(self.ir, block);
            if stays && let Some(preds) = self.enter_preds(block, budget, |_, _| Some(address.clone())) {
                budget -= preds.len();
                pending.extend(preds.into_iter().map(|(pred, _)| pred));
                continue;
            }
            let has_crossed = !stays && self.cross(address, location, block, changes).is_some();
            self.findings(location).whole_search = None;
            if !has_crossed {
                if is_first && !stays {
                    return None;
                }
                if !self.is_invariant
                    && let Some(known) = self.findings(location).in_block.get_mut(&block)
                {
                    *known = Dependence::Unknown;
                }
                self.sources.push(Source { block, dependence: Dependence::Unknown, pointer: Some(location.pointer) });
            }
        }
        Some(())
    }

    /// Drops what was found for another size or other tags. Says whether this very search was done before.
    fn fit_findings(&mut self, location: &mut Location, search: (BlockId, bool)) -> bool {
        let findings = self.findings(*location);
        // Once two loads disagree on tags, all later ones do without.
        let tags = if findings.tags == location.tags { location.tags } else { Tags::default() };
        let is_void = findings.size != location.size || findings.tags != tags;
        location.tags = tags;
        if is_void {
            *findings = Findings { size: location.size, tags, in_block: OrderedMap::default(), whole_search: None };
            return false;
        }
        let findings = &self.known.of_pointer[&location.pointer];
        let is_stale = |known: &Dependence| known.inst().is_some_and(|inst| self.ir.is_erased(inst));
        if findings.whole_search == Some(search) && !findings.in_block.values().any(is_stale) {
            return true;
        }
        self.findings(*location).whole_search = findings.in_block.is_empty().then_some(search);
        false
    }

    fn repeat(&mut self, location: Location) -> Option<()> {
        let (pointer, found) = (Some(location.pointer), &self.known.of_pointer[&location.pointer].in_block);
        if found.keys().any(|block| self.entered.get(block).is_some_and(|&other| other != pointer)) {
            return None;
        }
        for (&block, &dependence) in found {
            self.entered.insert(block, pointer);
            if dependence != Dependence::Above && self.dominators.is_reachable(block) {
                self.sources.push(Source { block, dependence, pointer });
            }
        }
        Some(())
    }

    fn search_block(&mut self, location: Location, block: BlockId) -> Dependence {
        let known = self.findings(location).in_block.get(&block).copied();
        let last = match known {
            Some(known) if !self.is_invariant => match self.known.resumption(self.ir, known) {
                Some(below) => self.ir.prev(below),
                None => return known,
            },
            Some(Dependence::Entry) => return Dependence::Entry,
            _ => self.ir[block].last,
        };
        let found = self.known.search_block(self.ir, self.dominators, self.load, location, block, last);
        if !self.is_invariant {
            self.findings(location).in_block.insert(block, found);
        }
        found
    }

    /// Gives the predecessors that are new, each with the address there. It enters none if one was entered with another
    /// address, or if they are more than `most`.
    fn enter_preds(
        &mut self,
        block: BlockId,
        most: usize,
        address_in: impl Fn(&mut Module, BlockId) -> Option<Address>,
    ) -> Option<Vec<(BlockId, Option<Address>)>> {
        let mut new = OrderedMap::default();
        for pred in self.ir.preds(block).collect::<Vec<_>>() {
            let address = address_in(self.ir, pred);
            match self.entered.get(&pred) {
                Some(&other) if other != address.as_ref().map(|it| it.value) => return None,
                Some(_) => {}
                None => drop(new.insert(pred, address)),
            }
        }
        if new.len() > most {
            return None;
        }
        self.entered.extend(new.iter().map(|(&pred, address)| (pred, address.as_ref().map(|it| it.value))));
        Some(new.into_iter().collect())
    }

    /// Goes on above a block in which a part of the address is made.
    fn cross(&mut self, address: &Address, location: Location, block: BlockId, changes: u32) -> Option<()> {
        if !address.can_cross(self.ir) {
            return None;
        }
        let dominators = self.dominators;
        for (pred, there) in
            self.enter_preds(block, usize::MAX, |ir, pred| address.across(ir, Edge { block, pred, dominators }))?
        {
            let pointer = there.as_ref().map(|it| it.value);
            if there.and_then(|there| self.run(&there, location.at(there.value), pred, changes + 1)).is_none() {
                self.sources.push(Source { block: pred, dependence: Dependence::Unknown, pointer });
            }
        }
        Some(())
    }
}
