//! The nearest earlier instruction that matters to a read, in its block or on each path to it.
//!
//! Answers are remembered as llc remembers them. A stale one is safe, but can hide a chance that a new search would find, and
//! that shows in the output.

mod block;
mod paths;

use ir_analysis::alias::Rules;

use crate::prelude::*;

pub(crate) const MAX_INSTRUCTIONS: Flag<u32> =
    Flag::count("memdep-block-scan-limit", 100, "How far up a block gvn looks for what a read depends on.");
pub(crate) const MAX_BLOCKS: Flag<u32> =
    Flag::count("memdep-block-number-limit", 200, "In how many blocks gvn looks for what a load depends on.");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dependence {
    /// It accesses the very place, or makes it. For a call, it is the same call.
    Exact(ValueId),
    /// It may write the place, or it reads a part of it.
    Loose(ValueId),
    /// Nothing in the block matters.
    Above,
    /// Nothing matters up to the start of the function.
    Entry,
    Unknown,
}

impl Dependence {
    pub fn inst(self) -> Option<ValueId> {
        if let Dependence::Exact(inst) | Dependence::Loose(inst) = self { Some(inst) } else { None }
    }
}

pub(crate) struct Dependences {
    pub rules: Rules,
    max_instructions: u32,
    max_blocks: usize,
    in_own_block: FxHashMap<ValueId, Dependence>,
    of_pointer: FxHashMap<ValueId, paths::Findings>,
    /// What followed each erased instruction. A search that had ended at one goes on from there.
    followers: FxHashMap<ValueId, ValueId>,
    /// For a load, the access in another block that `!invariant.group` ties it to. It serves for one search.
    tied: FxHashMap<ValueId, ValueId>,
    /// How far into each load that the last search met the wanted place starts.
    offsets: FxHashMap<ValueId, i64>,
}

impl Dependences {
    pub fn new(function: GlobalId, cx: &Context) -> Dependences {
        Dependences {
            rules: Rules::new(function, cx),
            max_instructions: cx.get(MAX_INSTRUCTIONS),
            max_blocks: cx.get(MAX_BLOCKS) as usize,
            in_own_block: FxHashMap::default(),
            of_pointer: FxHashMap::default(),
            followers: FxHashMap::default(),
            tied: FxHashMap::default(),
            offsets: FxHashMap::default(),
        }
    }

    /// For an unordered load, or a call that only reads.
    pub fn in_own_block(&mut self, ir: &Module, dominators: &Dominators, read: ValueId) -> Dependence {
        self.offsets.clear();
        let below = match self.in_own_block.get(&read) {
            Some(&known) => match self.resumption(ir, known) {
                Some(below) => below,
                None => return known,
            },
            None => read,
        };
        let found = match block::place_of(ir, read) {
            Some(location) => self.search_block(ir, dominators, read, location, ir[read].parent, ir.prev(below)),
            None => self.search_block_for_call(ir, dominators, read, ir[read].parent, ir.prev(below)),
        };
        self.in_own_block.insert(read, found);
        found
    }

    /// The blocks in which the paths to a call end, if nothing in its own block matters.
    pub fn above_call(&self, ir: &Module, dominators: &Dominators, call: ValueId) -> Vec<Dependence> {
        let (mut pending, mut seen, mut ends) =
            (ir.preds(ir[call].parent).collect::<Vec<_>>(), FxHashSet::default(), Vec::new());
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                match self.search_block_for_call(ir, dominators, call, block, ir[block].last) {
                    Dependence::Above => pending.extend(ir.preds(block)),
                    end => ends.push(end),
                }
            }
        }
        ends
    }

    pub fn offset_into(&self, load: ValueId) -> Option<u64> {
        u64::try_from(*self.offsets.get(&load)?).ok()
    }

    /// For a pointer that has gained users.
    pub fn forget_pointer(&mut self, pointer: ValueId) {
        self.of_pointer.remove(&pointer);
    }

    pub fn before_erasing(&mut self, ir: &Module, inst: ValueId) {
        self.followers.extend(ir.next(inst).map(|next| (inst, next)));
    }

    /// If the instruction of an answer is gone, the one above which the search goes on.
    fn resumption(&self, ir: &Module, known: Dependence) -> Option<ValueId> {
        let gone = known.inst().filter(|&inst| ir.is_erased(inst))?;
        std::iter::successors(Some(gone), |inst| self.followers.get(inst).copied()).last()
    }
}
