//! Branch folding: merges equal tails, removes needless branches and blocks, and hoists what two successors share.
//!
//! ```text
//! bb.0: S_CBRANCH_SCC1 %bb.1; S_BRANCH %bb.2    =>    bb.0: S_CBRANCH_SCC0 %bb.3
//! bb.1: ...    bb.2: S_BRANCH %bb.3                   bb.1: ...
//! ```

mod branches;
mod hoist;
mod tails;

use cranelift_entity::EntitySet;
use mir::{Block, Error, Flag, Function, Properties, Result, Symbol};

use crate::analysis::{Frequencies, Loops};
use crate::{Group, Pass};

const LEAST_TAIL: Flag<u32> =
    Flag::count("tail-merge-size", 3, "The fewest equal instructions that are worth merging.");
const MOST_CANDIDATES: Flag<u32> =
    Flag::count("tail-merge-threshold", 150, "The most predecessors whose ends are compared.");
pub const MERGE_TAILS: Flag<bool> = Flag::switch("enable-tail-merge", true, "Merges the equal ends of blocks.");

pub static PASS: Pass = Pass {
    name: "branch-folder",
    title: "Control Flow Optimizer",
    sentence: "Removes needless branches and blocks, and shares the code that blocks end or begin with.",
    group: Group::Late,
    optional: true,
    needs: Properties::NO_PHIS,
    flags: &[MERGE_TAILS.spec, MOST_CANDIDATES.spec, LEAST_TAIL.spec],
    run: |func, _| {
        let mut frequencies = Frequencies::new(func, &Loops::of_function(func));
        let least_tail = func.options.get(LEAST_TAIL) as usize;
        Folder::new(func, &mut frequencies, None, least_tail).run().map(drop)
    },
    ..Pass::BASE
};

pub(super) struct Folder<'a> {
    func: &'a mut Function,
    frequencies: &'a mut Frequencies,
    /// Given once blocks have been placed. Loops are then kept up to date, and kept apart.
    placed_loops: Option<&'a mut Loops>,
    /// The length from which a shared tail is worth a jump.
    least_tail: usize,
    /// Blocks of groups so large that they get one try only.
    tried: EntitySet<Block>,
    /// Rewrites can undo each other without end when branches and edges disagree.
    steps_left: u64,
}

impl<'a> Folder<'a> {
    pub(super) fn new(
        func: &'a mut Function,
        frequencies: &'a mut Frequencies,
        placed_loops: Option<&'a mut Loops>,
        least_tail: usize,
    ) -> Folder<'a> {
        let steps_left = 1000 + 100 * (func.num_blocks() + func.inst_capacity()) as u64;
        Folder { func, frequencies, placed_loops, least_tail, tried: EntitySet::new(), steps_left }
    }

    /// Returns whether anything changed.
    pub(super) fn run(mut self) -> Result<bool> {
        let (merges, is_placed) = (self.func.options.get(MERGE_TAILS), self.placed_loops.is_some());
        let mut has_changed = false;
        loop {
            self.spend_step()?;
            let mut changed = merges && self.merge_tails();
            if changed || !is_placed {
                changed |= self.simplify_branches()?;
            }
            if !is_placed {
                for block in self.func.block_list() {
                    changed |= hoist::hoist_from_successors(self.func, block).is_some();
                }
            }
            if !changed {
                return Ok(empty_unused_jump_tables(self.func) || has_changed);
            }
            has_changed = true;
        }
    }

    fn spend_step(&mut self) -> Result<()> {
        let left = self.steps_left.checked_sub(1);
        self.steps_left =
            left.ok_or_else(|| Error::crash("branch folding does not come to an end on this function"))?;
        Ok(())
    }
}

fn empty_unused_jump_tables(func: &mut Function) -> bool {
    let is_used = |table: usize| {
        let mut operands = func.body().flat_map(|inst| func[inst].operands());
        operands.any(|operand| operand.as_symbol().is_some_and(|it| it.symbol == Symbol::JumpTable(table as u32)))
    };
    let unused: Vec<usize> = (0..func.jump_tables.len()).filter(|&table| !is_used(table)).collect();
    unused.iter().for_each(|&table| func.jump_tables[table].clear());
    !unused.is_empty()
}
