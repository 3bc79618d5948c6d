//! The parts of frame lowering that need no target, beyond a stack that grows upwards.

pub mod debug;
pub mod layout;
pub mod scavenger;
pub mod sharing;

use mir::{Block, Function};

/// The block that gets the prologue, and those that get an epilogue.
pub fn frame_blocks(func: &Function) -> (Block, Vec<Block>) {
    let Some(&(first, _)) = func.frame.save_points.first() else {
        return (func.entry(), func.blocks().filter(|&block| func.is_return_block(block)).collect());
    };
    let goes_on = |&block: &Block| !func[block].succs().is_empty() || func.is_return_block(block);
    (first, func.frame.restore_points.first().map(|point| point.0).into_iter().filter(goes_on).collect())
}

/// The blocks in which callee-saved registers still, or again, hold the caller's values on entry.
pub fn blocks_outside_frame(func: &Function) -> Vec<Block> {
    let save = func.frame.save_points.first().map_or(func.entry(), |point| point.0);
    let restore = func.frame.restore_points.first().map(|point| point.0);
    let mut outside = vec![save];
    let mut work: Vec<Block> = (save != func.entry()).then(|| func.entry()).into_iter().collect();
    outside.extend(&work);
    work.extend(restore);
    while let Some(block) = work.pop() {
        for &succ in func[block].succs().iter().filter(|_| block != save || Some(save) == restore) {
            if !outside.contains(&succ) {
                outside.push(succ);
                work.push(succ);
            }
        }
    }
    outside
}
