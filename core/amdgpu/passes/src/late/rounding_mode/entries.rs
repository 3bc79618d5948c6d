//! The mode in which each block is entered.
//!
//! A function starts by rounding to the nearest, and a block is entered in what its predecessors agree on. But the first answer
//! for a block is that of its last predecessor alone, and as in llc it stands unless the block is looked at again. So the order
//! of the visits decides the output.

use std::collections::VecDeque;

use cranelift_entity::SecondaryMap;

use super::mode::Mode;
use crate::prelude::*;

/// `None` until a path from a start has been followed to the block.
type Entries = SecondaryMap<Block, Option<Mode>>;

/// Otherwise llc may never finish, even if nothing needs a mode.
pub fn surely_settle(func: &Function) -> bool {
    func[func.entry()].preds().is_empty() && func.reverse_post_order().len() == func.blocks().count()
}

/// `leaves` gives what a block sets.
pub fn modes(func: &Function, leaves: impl Fn(Block) -> Mode) -> Result<Entries> {
    let mut entries = Entries::new();
    let mut queue: VecDeque<Block> = func.blocks().collect();
    let mut futile_visits = 0;
    while let Some(block) = queue.pop_front() {
        let (old, new) = (entries[block], next_answer(func, block, &entries, &leaves));
        entries[block] = new;
        let exit = |entry: Option<Mode>| entry.unwrap_or_default().then(leaves(block));
        let is_news = exit(new) != exit(old);
        if is_news {
            queue.extend(func[block].succs());
        }
        futile_visits = if is_news || new.is_some() != old.is_some() { 0 } else { futile_visits + 1 };
        if func[block].preds().iter().any(|&pred| pred != block && entries[pred].is_none()) {
            queue.push_back(block);
            if futile_visits > 2 * (queue.len() + func.num_blocks()) {
                return Err(endless(func, block));
            }
        }
    }
    Ok(entries)
}

fn next_answer(func: &Function, block: Block, entries: &Entries, leaves: impl Fn(Block) -> Mode) -> Option<Mode> {
    let preds = func[block].preds();
    if preds.is_empty() || preds == [block] {
        return Some(Mode::TO_NEAREST);
    }
    let exit = |&pred: &Block| Some(entries[pred]?.then(leaves(pred)));
    match entries[block] {
        None => preds.iter().rev().find_map(exit),
        // The earlier answer stands in for a first predecessor that has none.
        Some(earlier) => {
            Some(preds[1..].iter().filter_map(exit).fold(exit(&preds[0]).unwrap_or(earlier), Mode::common))
        }
    }
}

fn endless(func: &Function, block: Block) -> Error {
    let number = func[block].number();
    let error = Error::crash(format!("si-mode-register never finishes in llc: no start leads to bb.{number}"))
        .with_help("remove the unreachable loop, or give the entry block no predecessors");
    match func.first_inst(block) {
        Some(first) => error.on(first),
        None => error,
    }
}
