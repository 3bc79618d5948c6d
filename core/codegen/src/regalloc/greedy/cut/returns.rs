//! A return is a birth in [`REST`]. When that piece is to be spilled, each return becomes a store, and a return is
//! needless where the same value has returned on every path already. So each value is left with one of these:
//!
//! | Its returns | What is kept |
//! | --- | --- |
//! | include its own definition, or one that dominates the others | that one |
//! | have a common dominator that is cheap enough | a new one there |
//! | otherwise | for [`Rest::ColdStores`], those that no other dominates; else all |

use std::iter::successors;

use mir::{Arrange, Block};

use super::handovers::Site;
use super::routes::{REST, Rest};
use super::{Birth, Cutter};
use crate::liveness::{Slot, Value};

enum Keep {
    Only(Slot),
    NewAtEndOf(Block),
    Undominated,
    All,
}

impl Cutter<'_, '_> {
    pub(super) fn thin_out_returns(&mut self) {
        let is_open = |birth: &Birth| birth.piece == REST && !self.repeated.contains(&birth.value);
        let mut returns: Vec<Birth> = self.births.iter().copied().filter(is_open).collect();
        returns.arrange_by_key(|birth| birth.value);
        let mut needless = Vec::new();
        for returns in returns.chunk_by(|a, b| a.value == b.value).filter(|returns| returns.len() > 1) {
            match self.what_to_keep(returns) {
                Keep::Only(def) => needless.extend(returns.iter().filter(|birth| birth.def != def)),
                Keep::NewAtEndOf(block) => {
                    let (probe, pos) =
                        (self.greedy.last_split_point(block), self.greedy.func.before_terminators(block));
                    self.supply(REST, returns[0].value, Site { probe, pos });
                    needless.extend(returns);
                }
                Keep::Undominated => needless
                    .extend(returns.iter().filter(|birth| returns.iter().any(|it| self.dominates(it.def, birth.def)))),
                Keep::All => {}
            }
        }
        needless.into_iter().for_each(|&Birth { value, def, .. }| self.undo_return(value, def));
    }

    fn dominates(&self, a: Slot, b: Slot) -> bool {
        let dominators = self.greedy.live.dominators(self.greedy.func);
        if a.block() == b.block() { a < b } else { dominators.dominates(a.block(), b.block()) }
    }

    /// For the returns of one value, in the order in which they were made.
    fn what_to_keep(&self, returns: &[Birth]) -> Keep {
        let (greedy, defs) = (&*self.greedy, returns.iter().map(|birth| birth.def));
        let Some(origin) = self.whole.def(returns[0].value) else { return Keep::All };
        if defs.clone().any(|def| def == origin) {
            return Keep::Only(origin);
        }
        let dominators = greedy.live.dominators(greedy.func);
        let (mut common, mut saving) = (returns[0].def.block(), 0u64);
        for block in defs.clone().map(Slot::block) {
            // llc counts no saving for the first return, nor for one in the dominator of those before it.
            if block != common {
                common = dominators.common(common, block).unwrap_or(common);
                saving = saving.saturating_add(greedy.frequencies.of(block));
            }
        }
        if let Some(first) = defs.filter(|def| def.block() == common).min() {
            return Keep::Only(first);
        }
        let block = self.out_of_loops(common, origin.block());
        let has_room = origin < greedy.last_split_point(block);
        match self.rest {
            Rest::ColdStores if !has_room || greedy.frequencies.of(block) > saving => Keep::Undominated,
            _ if has_room => Keep::NewAtEndOf(block),
            _ => Keep::All,
        }
    }

    /// Climbs from loop to loop towards `home`, up to a block that is in no loop or in that of `home`. If there is
    /// none, the first of the shallowest on the way will do.
    fn out_of_loops(&self, block: Block, home: Block) -> Block {
        let (loops, dominators) = (&self.greedy.loops, self.greedy.live.dominators(self.greedy.func));
        let above_loop = |&block: &Block| {
            dominators.parent(loops[loops.of(block)?].header).filter(|&above| dominators.dominates(home, above))
        };
        let mut way = successors(Some(block), above_loop);
        let shallowest = way.clone().min_by_key(|&block| loops.depth(block));
        way.find(|&block| [None, loops.of(home)].contains(&loops.of(block))).or(shallowest).unwrap_or(block)
    }

    fn undo_return(&mut self, value: Value, def: Slot) {
        self.leave_to_readers(REST, value);
        let (func, live) = (&mut *self.greedy.func, &mut self.greedy.live);
        let Some(copy) = def.inst() else { return };
        let above = func.insts_before(copy).without_debug().next_back();
        live[self.regs[REST]].remove_def_at(def);
        live.erase(func, copy);
        // The share that the copy ended now ends at its last reader, which is at hand only if it stands just above.
        let Some(share) = self.shares.ending_at(def) else { return };
        match above.filter(|&inst| func[inst].reads_virt(self.whole.reg)).map(|inst| live.slot(func, inst).reg()) {
            Some(last_read) if last_read > share.start => share.end = last_read,
            _ => {
                let piece = share.piece;
                self.leave_to_readers(piece, value);
            }
        }
    }
}
