//! Keeping a block's branches in step with the layout.

use crate::target::Exit;
use crate::{Block, DebugLoc, Function};

impl Function {
    pub fn analyze_exit(&self, block: Block) -> Option<Exit> {
        self.target.analyze_exit(self, block)
    }

    /// Replaces the block's branches with those for `exit`: none if it has no `taken`.
    pub fn set_exit(&mut self, block: Block, exit: &Exit, loc: DebugLoc) {
        let target = self.target;
        target.remove_branches(self, block);
        if exit.taken.is_some() {
            target.insert_branches(self, block, exit, loc);
        }
    }

    /// Appends an unconditional branch. The edge is the caller's business.
    pub fn append_jump(&mut self, block: Block, to: Block, loc: DebugLoc) {
        let target = self.target;
        target.insert_branches(self, block, &Exit::jump(to), loc);
    }

    /// One debug location for all the branches of a block.
    pub fn branch_loc(&mut self, block: Block) -> DebugLoc {
        let branches = self.terminators(block).filter(|&inst| self[inst].is_branch());
        let locs: Vec<DebugLoc> = branches.map(|inst| self[inst].loc).collect();
        locs.into_iter().reduce(|a, b| self.merge_locs(a, b))?
    }

    /// The next block, if control can pass into it. With `count_branches`, a branch to it counts too.
    pub fn fall_through(&self, block: Block, count_branches: bool) -> Option<Block> {
        let next = self.next_block(block).filter(|&next| self.has_edge(block, next))?;
        let falls = match self.analyze_exit(block) {
            None => !self.last_inst(block).is_some_and(|last| self[last].is_barrier()),
            Some(Exit { taken: None, .. }) => true,
            Some(exit) if count_branches && [exit.taken, exit.otherwise].contains(&Some(next)) => true,
            Some(exit) => exit.is_conditional() && exit.otherwise.is_none(),
        };
        falls.then_some(next)
    }

    pub fn can_fall_through(&self, block: Block) -> bool {
        self.fall_through(block, true).is_some()
    }

    /// Rewrites the branches of `block` after the layout has changed. `old_next` is the block that used to follow it.
    pub fn update_branches(&mut self, block: Block, old_next: Option<Block>) {
        if self[block].succs.is_empty() {
            return;
        }
        let loc = self.branch_loc(block);
        let Some(mut exit) = self.analyze_exit(block) else { return };
        let next = self.next_block(block);
        let jump_unless_next = |to: Option<Block>| Exit { taken: to.filter(|_| to != next), ..Exit::default() };
        if !exit.is_conditional() {
            let lost =
                old_next.filter(|&old| self.has_edge(block, old) && !self[old].is_landing_pad && old_next != next);
            match (exit.taken, lost) {
                (Some(_), _) if exit.taken == next => self.set_exit(block, &Exit::default(), loc),
                (None, Some(lost)) => self.append_jump(block, lost, loc),
                _ => {}
            }
            return;
        }
        let (explicit, other) = (exit.otherwise.is_some(), exit.otherwise.or(old_next));
        if !explicit && exit.taken == other {
            self.set_exit(block, &jump_unless_next(other), loc);
        } else if exit.taken == next {
            if self.target.reverse_condition(&mut exit) {
                self.set_exit(block, &Exit { taken: other, otherwise: None, ..exit }, loc);
            } else if let Some(other) = other.filter(|_| !explicit) {
                self.append_jump(block, other, loc);
            }
        } else if explicit == (other == next) {
            self.set_exit(block, &Exit { otherwise: other.filter(|_| other != next), ..exit }, loc);
        }
    }

    /// Whether code may be hoisted to the end of this block.
    pub fn can_hoist_into(&self, block: Block) -> bool {
        let is_special = |&succ: &Block| self[succ].is_landing_pad || self[succ].is_asm_branch_target;
        !self.is_return_block(block) && !self[block].succs.iter().any(is_special)
    }
}
