//! The parts of the control-flow graph through which a lane mask must be carried.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::phis::Trees;
use crate::prelude::*;

pub(super) struct Region {
    /// The blocks outside from which it is entered, where the mask is undefined.
    pub entered_from: Vec<Block>,
    /// The blocks inside that no other inside can run before, so that there is nothing to merge with.
    pub first_arrivals: Vec<Block>,
}

impl Region {
    /// The blocks that the wave may run between leaving one of `sources` and reaching `join`.
    pub fn before_join(func: &Function, trees: &Trees, join: Block, sources: &[Block]) -> Region {
        let diverges = |block| {
            func.terminators(block).any(|inst| matches!(func[inst].opcode(), op::SI_IF | op::SI_ELSE | op::SI_LOOP))
        };
        let mut inside: IndexSet<Block, FxBuildHasher> = std::iter::once(join).chain(sources.iter().copied()).collect();
        let splitting = sources
            .iter()
            .filter(|&&from| from != join && diverges(from) && trees.post_dominators.dominates(join, from));
        let mut pending: Vec<Block> = splitting.flat_map(|&from| func[from].succs()).copied().collect();
        while let Some(block) = pending.pop() {
            if inside.insert(block) {
                pending.extend(func[block].succs());
            }
        }
        let mut entered_from = IndexSet::<Block, FxBuildHasher>::default();
        let mut first_arrivals = Vec::from_iter(sources.contains(&join).then_some(join));
        for &block in &inside {
            let preds = func[block].preds().iter();
            if preds.clone().any(|pred| inside.contains(pred)) {
                entered_from.extend(preds.filter(|&pred| !inside.contains(pred)));
            } else {
                first_arrivals.push(block);
            }
        }
        Region { entered_from: entered_from.into_iter().collect(), first_arrivals }
    }
}

/// Finds whether a block can run again before the wave reaches one of its post-dominators.
///
/// Level 0 is the block, and level n all that it reaches without passing its nth post-dominator. Levels are explored
/// only as far as a question needs.
pub(super) struct Cycles {
    start: Block,
    /// The level of each block that has been met; `usize::MAX` for one that waits for a later level.
    levels: FxHashMap<Block, usize>,
    waiting: Vec<Block>,
    /// For each level so far, the post-dominator that bounds it and the common dominator of it and those below.
    bounds: Vec<(Option<Block>, Block)>,
    /// The lowest level that has an edge back to the start.
    cyclic_level: usize,
}

impl Cycles {
    pub fn new(start: Block) -> Cycles {
        Cycles {
            start,
            levels: FxHashMap::default(),
            waiting: Vec::new(),
            bounds: Vec::new(),
            cyclic_level: usize::MAX,
        }
    }

    /// The level of the cycle through the start that does not pass `end`, if there is one. `None` is the function's end.
    pub fn level_within(&mut self, func: &Function, trees: &Trees, end: Option<Block>) -> Option<usize> {
        for level in 0.. {
            if level == self.bounds.len() {
                self.explore(func, trees);
            }
            let (bound, _) = self.bounds[level];
            if level > 0 && self.cyclic_level == level {
                return Some(level);
            } else if bound == end || bound.is_none() {
                break;
            }
        }
        None
    }

    fn explore(&mut self, func: &Function, trees: &Trees) {
        let level = self.bounds.len();
        let (bound, mut top) = match self.bounds.last() {
            Some(&(last, top)) => (last.and_then(|last| trees.post_dominators.parent(last)), top),
            None => (Some(self.start), self.start),
        };
        let is_within = |block| bound.is_none_or(|bound| trees.post_dominators.dominates(bound, block));
        let mut pending: Vec<Block> = self.waiting.extract_if(.., |&mut block| is_within(block)).collect();
        pending.extend((level == 0).then_some(self.start));
        while let Some(block) = pending.pop() {
            self.waiting.extend((!is_within(block)).then_some(block));
            self.levels.insert(block, level);
            top = trees.dominators.common(top, block).unwrap_or(top);
            let is_bound = Some(block) == bound;
            for &succ in func[block].succs() {
                if succ == self.start {
                    self.cyclic_level = self.cyclic_level.min(level + usize::from(is_bound));
                } else if let std::collections::hash_map::Entry::Vacant(level) = self.levels.entry(succ) {
                    level.insert(usize::MAX);
                    if is_bound { &mut self.waiting } else { &mut pending }.push(succ);
                }
            }
        }
        self.bounds.push((bound, top));
    }

    /// The blocks above the cycle of this level, taken together with `sources`.
    pub fn entered_from(&self, func: &Function, trees: &Trees, level: usize, sources: &[Block]) -> Vec<Block> {
        let is_inside =
            |block: &Block| self.levels.get(block).is_some_and(|&own| own <= level) || sources.contains(block);
        let top =
            sources.iter().fold(self.bounds[level].1, |top, &from| trees.dominators.common(top, from).unwrap_or(top));
        if is_inside(&top) {
            func[top].preds().iter().copied().filter(|pred| !is_inside(pred)).collect()
        } else {
            vec![top]
        }
    }
}
