//! Simplifies the branches around one block at a time, and moves blocks so that they fall through.

use mir::target::Exit;
use mir::{Block, Function, Inst, Result, Sameness};

use super::Folder;
use crate::layout::{absorb, remove_block, remove_branches, reversed, rewrite_exit};

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Unchanged,
    /// Changed, and finished with this block.
    Done,
    /// Changed, so that the block is worth another look.
    Again,
}

impl Folder<'_> {
    pub(super) fn simplify_branches(&mut self) -> Result<bool> {
        self.func.renumber_blocks();
        let mut changed = false;
        let mut next = self.func.next_block(self.func.entry());
        while let Some(block) = next {
            next = self.func.next_block(block);
            loop {
                let step = simplify(self.func, block);
                if step != Step::Unchanged {
                    changed = true;
                    self.spend_step()?;
                }
                if step != Step::Again {
                    break;
                }
            }
            let data = &self.func[block];
            if data.preds().is_empty() && !data.machine_address_taken && !data.is_landing_pad {
                remove_block(self.func, block);
                self.placed_loops.iter_mut().for_each(|loops| loops.remove_block(block));
                changed = true;
            }
        }
        Ok(changed)
    }
}

fn is_ordinary(func: &Function, block: Block) -> bool {
    !func[block].is_landing_pad && !func[block].has_address_taken()
}

fn simplify(func: &mut Function, block: Block) -> Step {
    if func.first_non_debug(block).is_none() && is_ordinary(func, block) {
        return skip_empty(func, block);
    }
    let Some(prev) = func.prev_block(block) else { return Step::Unchanged };
    if let Some(step) = simplify_entry(func, prev, block) {
        return step;
    }
    let exit = func.analyze_exit(block);
    let mut step = Step::Unchanged;
    if let Some(exit @ Exit { taken: Some(taken), .. }) = &exit
        && *taken != block
    {
        // A loop of one block should take its conditional branch to repeat.
        if exit.otherwise == Some(block)
            && let Some(swapped) = reversed(func, exit, exit.otherwise, exit.taken)
        {
            rewrite_exit(func, block, &swapped);
            return Step::Again;
        }
        let only_jumps = func.first_non_debug(block).is_some_and(|first| func[first].is_branch());
        if !exit.is_conditional() && only_jumps && is_ordinary(func, block) && skip_jump(func, prev, block, *taken) {
            if func[block].preds().is_empty() {
                return Step::Done;
            }
            step = Step::Done;
        }
    }
    if func.can_fall_through(prev) { step } else { relocate(func, prev, block, exit).unwrap_or(step) }
}

fn skip_empty(func: &mut Function, block: Block) -> Step {
    let debug_values = func.all_insts(block).to_vec();
    let succs = func[block].succs().iter().filter(|&&succ| func[succ].preds().len() == 1);
    let preds = func[block].preds().iter().filter(|&&pred| func[pred].succs().len() == 1);
    let places: Vec<_> = (succs.map(|&succ| func.skip_prologue(func.start(succ))))
        .chain(preds.map(|&pred| func.before_terminators(pred)))
        .collect();
    for pos in places {
        for &debug_value in &debug_values {
            func.emit_duplicate(pos, debug_value);
        }
    }
    let next = func.next_block(block).filter(|&next| !func[next].is_landing_pad && func.has_edge(block, next));
    let Some(next) = next.filter(|_| !func[block].preds().is_empty()) else { return Step::Unchanged };
    while let Some(&pred) = func[block].preds().last() {
        func.retarget(pred, block, next);
    }
    stand_in(func, block, next);
    Step::Done
}

/// Gives `new` the jump table entries of `old`, and the edges of it that no branch names.
fn stand_in(func: &mut Function, old: Block, new: Block) {
    for succ in func[old].succs().to_vec() {
        if succ != new && !func.has_edge(new, succ) {
            func.add_edge_with(new, succ, func[old].has_probabilities().then(|| func[old].probability_of(succ)));
        }
    }
    func.jump_tables.iter_mut().flatten().filter(|entry| **entry == old).for_each(|entry| *entry = new);
}

/// Simplifies the branches of `prev`, knowing that `block` follows it.
fn simplify_entry(func: &mut Function, prev: Block, block: Block) -> Option<Step> {
    let exit = func.analyze_exit(prev)?;
    let here = Some(block);
    let simpler = match (exit.taken, exit.otherwise) {
        (None, _) => {
            let can_join = func[prev].succs() == [block] && func[block].preds().len() == 1 && is_ordinary(func, block);
            return can_join.then(|| join(func, prev, block));
        }
        (taken, otherwise) if taken == otherwise => Exit { taken: taken.filter(|_| taken != here), ..Exit::default() },
        (taken, None) if taken == here => Exit::default(),
        (_, otherwise) if otherwise == here => Exit { otherwise: None, ..exit },
        (taken, otherwise) if taken == here => reversed(func, &exit, otherwise, None)?,
        (Some(taken), None) if exit.is_conditional() && should_move_to_end(func, block, taken) => {
            let exit = reversed(func, &exit, here, None)?;
            rewrite_exit(func, prev, &exit);
            func.move_block_before(block, None);
            return Some(Step::Done);
        }
        _ => return None,
    };
    rewrite_exit(func, prev, &simpler);
    Some(Step::Again)
}

/// Whether `block` is a dead end that a branch to `after` only jumps over.
fn should_move_to_end(func: &Function, block: Block, after: Block) -> bool {
    if !func[block].succs().is_empty() || func.next_block(block) != Some(after) {
        return false;
    }
    // Of the last two blocks one must be clearly better, or they would change places for ever.
    func.next_block(after).is_some()
        || func.last_non_debug(after).zip(func.last_non_debug(block)).is_some_and(|(theirs, ours)| {
            func.has_edge(after, block) || func[ours].is_call() && !func[theirs].is_call()
        })
}

fn join(func: &mut Function, prev: Block, block: Block) -> Step {
    let first = func.first_inst(prev);
    let is_repeat = |&(above, below): &(Inst, Inst)| {
        Some(above) != first && func[above].is_debug() && func.same_insts(above, below, Sameness::Operands)
    };
    let repeats: Vec<_> = func.insts(prev).rev().zip(func.insts(block)).take_while(is_repeat).collect();
    repeats.into_iter().for_each(|(_, below)| func.erase(below));
    absorb(func, prev, block);
    Step::Done
}

/// Sends the predecessors of a block that only jumps straight to `target`. Returns whether it had any.
fn skip_jump(func: &mut Function, prev: Block, block: Block, target: Block) -> bool {
    let loc = func.branch_loc(block);
    remove_branches(func, block);
    if func.first_non_debug(block).is_none() {
        func.insts(block).to_vec().into_iter().for_each(|inst| func.erase(inst));
    }
    let falls_in = func.can_fall_through(prev) && func.has_edge(prev, block);
    let entry = func.analyze_exit(prev);
    let mut changed = false;
    if func[block].is_empty() && (!falls_in || entry.is_some()) {
        if let Some(mut exit) = entry.filter(|exit| falls_in && ![exit.taken, exit.otherwise].contains(&Some(block))) {
            *if exit.taken.is_none() { &mut exit.taken } else { &mut exit.otherwise } = Some(block);
            rewrite_exit(func, prev, &exit);
        }
        while let Some(&pred) = func[block].preds().iter().find(|&&pred| pred != block) {
            changed = true;
            func.retarget(pred, block, target);
            if let Some(Exit { taken: Some(taken), otherwise, .. }) = func.analyze_exit(pred)
                && otherwise == Some(taken)
            {
                rewrite_exit(func, pred, &Exit::jump(taken));
            }
        }
        stand_in(func, block, target);
    }
    if !changed || !func[block].preds().is_empty() {
        func.append_jump(block, target, loc);
    }
    changed
}

/// Finds a better place for a block that nothing falls into.
fn relocate(func: &mut Function, prev: Block, block: Block, exit: Option<Exit>) -> Option<Step> {
    let (next, falls) = (func.next_block(block), func.can_fall_through(block));
    let targets = exit.map_or([None; 2], |exit| [exit.otherwise, exit.taken]);
    let could_fall_in = |&pred: &Block| {
        pred != block
            && !func.can_fall_through(pred)
            && func.analyze_exit(pred).is_some_and(|exit| [exit.taken, exit.otherwise].contains(&Some(block)))
            && (!falls || targets.contains(&None) && func[block].number() >= func[pred].number())
    };
    if let Some(pred) = func[block].preds().iter().copied().find(could_fall_in).filter(|_| !func[block].is_landing_pad)
    {
        if let Some(next) = next.filter(|_| falls) {
            func.append_jump(block, next, None);
        }
        func.move_block_after(block, pred);
        return Some(Step::Again);
    } else if falls {
        return None;
    }
    let has_room_above = |&succ: &Block| {
        succ != block && func.prev_block(succ).is_some_and(|above| above != block && !func.can_fall_through(above))
    };
    if let Some(succ) = targets.into_iter().flatten().find(has_room_above) {
        func.move_block_before(block, Some(succ));
        return Some(Step::Again);
    }
    let next = next.filter(|&next| !func[next].is_landing_pad && !func[next].is_asm_branch_target)?;
    let is_in_the_way = func.analyze_exit(prev).is_some() && func.has_edge(prev, next);
    is_in_the_way.then(|| func.move_block_before(block, None)).map(|()| Step::Done)
}
