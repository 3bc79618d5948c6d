//! Where a range that is about to be split is used, block by block, and where in a block a copy may go.

use std::iter::successors;

use mir::{Arrange, Block, Reg};

use super::Greedy;
use crate::liveness::{LiveRange, Slot, Value};

/// A block with uses. One in which the range has a hole appears twice.
#[derive(Clone, Copy)]
pub struct UseBlock {
    pub block: Block,
    pub first: Slot,
    pub last: Slot,
    pub has_def: bool,
    pub is_live_in: bool,
    pub is_live_out: bool,
}

pub struct Uses {
    pub reg: Reg,
    /// One for each instruction that reads or writes the register, in order.
    pub slots: Vec<Slot>,
    pub blocks: Vec<UseBlock>,
    /// The blocks that it lives through without a use.
    pub through: Vec<Block>,
}

impl Uses {
    pub(super) fn of(greedy: &Greedy, reg: Reg) -> Uses {
        let (func, live, range) = (&*greedy.func, &greedy.live, &greedy.live[reg]);
        let mut slots: Vec<Slot> = range.values().map(|(_, def)| def).filter(|def| !def.is_base()).collect();
        slots.extend(func.uses(reg).filter(|&at| !func[at].is_undef()).map(|at| live.slot(func, at.inst).reg()));
        slots.arrange();
        slots.dedup_by(|a, b| a.same_inst(*b));
        let (mut blocks, mut through) = (Vec::new(), Vec::new());
        for block in greedy.live_blocks(range) {
            let (start, end) = (live.slots.start(block), live.slots.end(block));
            let within = &slots[slots.partition_point(|&it| it < start)..slots.partition_point(|&it| it < end)];
            let (Some(&first), Some(&last)) = (within.first(), within.last()) else {
                through.push(block);
                continue;
            };
            let segments = &range.segments[range.find(start)..range.started_by(end.prev_slot())];
            for (index, run) in segments.chunk_by(|a, b| a.end == b.start).enumerate() {
                let (from, to) = (run[0].start, run[run.len() - 1].end);
                blocks.push(UseBlock {
                    block,
                    first: if index == 0 { first } else { from },
                    last: if to < end { to } else { last },
                    has_def: from > start || run.len() > 1,
                    is_live_in: from <= start,
                    is_live_out: to >= end,
                });
            }
        }
        Uses { reg, slots, blocks, through }
    }
}

impl Greedy<'_> {
    /// The blocks in which `range` is live at some point, in layout order.
    pub(super) fn live_blocks(&self, range: &LiveRange) -> Vec<Block> {
        let mut blocks = Vec::new();
        for segment in &range.segments {
            let onward = successors(Some(segment.start.block()), |&block| self.func.next_block(block));
            blocks.extend(onward.take_while(|&block| self.live.slots.start(block) < segment.end));
        }
        blocks.dedup();
        blocks
    }

    /// The values of `range` that arrive where `value` is made, if that is where blocks meet.
    pub(super) fn merged_into(&self, range: &LiveRange, value: Value) -> impl Iterator<Item = Value> {
        let preds = range.def(value).filter(|def| def.is_base()).map_or(&[][..], |def| self.func[def.block()].preds());
        preds.iter().filter_map(|&pred| range.value_before(self.live.slots.end(pred)))
    }

    /// A copy cannot go before this.
    pub(super) fn first_split_point(&self, block: Block) -> Slot {
        let first = self.func.skip_prologue_and_debug(self.func.start(block), Reg::NONE).inst;
        first.map_or(self.live.slots.start(block), |inst| self.live.slot(self.func, inst))
    }

    /// A copy must go before this.
    pub(super) fn last_split_point(&self, block: Block) -> Slot {
        self.live.slots.at(self.func, self.func.before_terminators(block))
    }

    /// How often a spilled register would be loaded or stored.
    pub(super) fn spill_cost(&self, uses: &Uses) -> u64 {
        uses.blocks.iter().fold(0, |sum, used| {
            let accesses = 1 + u64::from(used.is_live_in && used.is_live_out && used.has_def);
            sum.saturating_add(self.frequencies.of(used.block).saturating_mul(accesses))
        })
    }

    /// Whether a range of its own for the uses in one block would be progress.
    pub(super) fn is_worth_isolating(&self, reg: Reg, used: &UseBlock) -> bool {
        if !used.first.same_inst(used.last) {
            return true;
        } else if !self.ledger.orders.is_proper_sub_class(self.func, self.func.class(reg)) {
            return false;
        }
        // A single instruction is isolated to free the rest of the range from its class, and only once.
        let original = &self.live[self.ledger.assignment.original(reg)];
        let is_original_end = match original.segment_at(used.first) {
            Some(segment) => segment.start == used.first,
            None => original.segments[..original.find(used.first)].last().is_some_and(|it| it.end == used.first),
        };
        let is_copy = used.first.inst().is_some_and(|inst| self.is_copy(inst) || self.func[inst].is_subreg_to_reg());
        (used.is_live_in && used.is_live_out) || (!is_copy && is_original_end)
    }
}
