//! Passes that merge, copy and order whole blocks.

pub mod duplication;
pub mod folding;
pub mod placement;

use mir::target::Exit;
use mir::{Block, Function};

/// Erases a block that nothing leads to.
fn remove_block(func: &mut Function, block: Block) {
    while let Some(&succ) = func[block].succs().last() {
        func.remove_edge(block, succ);
    }
    func.erase_block(block);
}

/// Replaces the branches of `block`, keeping their debug location.
fn rewrite_exit(func: &mut Function, block: Block, exit: &Exit) {
    let loc = func.branch_loc(block);
    func.set_exit(block, exit, loc);
}

fn remove_branches(func: &mut Function, block: Block) -> usize {
    let target = func.target;
    target.remove_branches(func, block)
}

/// The exit with the opposite condition and these targets.
fn reversed(func: &Function, exit: &Exit, taken: Option<Block>, otherwise: Option<Block>) -> Option<Exit> {
    let mut exit = Exit { taken, otherwise, ..exit.clone() };
    func.target.reverse_condition(&mut exit).then_some(exit)
}

/// Whether an exception or inline assembly can leave the block without a branch.
fn has_hidden_exit(func: &Function, block: Block) -> bool {
    func[block].succs().iter().any(|&succ| func[succ].is_landing_pad || func[succ].is_asm_branch_target)
}

/// Moves all instructions and edges of `block` to the end of `pred`, which leads nowhere else.
fn absorb(func: &mut Function, pred: Block, block: Block) {
    func.move_range(func.end(pred), func.start(block), func.end(block));
    func.remove_edge(pred, block);
    func.transfer_edges(block, pred);
}
