//! What the allocator has decided and what it still has to, and how that follows the removal of dead code.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexSet;
use mir::{Function, Inst, Reg};
use rustc_hash::FxBuildHasher;

use super::basic::ByWeight;
use super::{CLASS_FIRST, FROM_BOTTOM, Greedy, Method};
use crate::liveness::{AllocationOrders, Assignment, DeadDefWatcher, LiveIntervals, LiveRange, RegMatrix, Slot};

/// The next remedy for a register that does not fit. It only ever advances, which makes the allocator end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    #[default]
    New,
    Assign,
    Split,
    /// It may be split again only in ways that surely make it smaller.
    SplitAgain,
    Spill,
    /// It is as short as it can be.
    Done,
}

#[derive(Clone, Copy, Default)]
pub struct Record {
    pub stage: Stage,
    /// A register may only evict those of a lower generation, and hands its own to them. This rules out cycles.
    pub generation: u32,
}

/// Priorities, with the lowest register first among equals.
pub type Queue = BinaryHeap<(u32, Reverse<Reg>)>;

pub struct Ledger {
    pub assignment: Assignment,
    pub matrix: RegMatrix,
    pub orders: AllocationOrders,
    pub broken_hints: IndexSet<Reg, FxBuildHasher>,
    /// Dead instructions that stay until the end, since other pieces of their register may still repeat them.
    pub kept_originals: Vec<Inst>,
    pub next_generation: u32,
    records: Vec<Record>,
    pub method: Method,
    queue: Queue,
    /// The basic allocator's queue.
    by_weight: BinaryHeap<ByWeight>,
    filter: fn(&Function, Reg) -> bool,
}

impl Ledger {
    pub fn new(
        func: &Function,
        assignment: Assignment,
        matrix: RegMatrix,
        method: Method,
        filter: fn(&Function, Reg) -> bool,
    ) -> Ledger {
        Ledger {
            assignment,
            matrix,
            orders: AllocationOrders::new(func),
            broken_hints: IndexSet::default(),
            kept_originals: Vec::new(),
            next_generation: 1,
            records: Vec::new(),
            method,
            queue: Queue::new(),
            by_weight: BinaryHeap::new(),
            filter,
        }
    }

    pub fn record(&mut self, reg: Reg) -> &mut Record {
        self.records.resize(self.records.len().max(reg.index() + 1), Record::default());
        &mut self.records[reg.index()]
    }

    pub fn stage(&self, reg: Reg) -> Stage {
        self.records.get(reg.index()).map_or(Stage::New, |record| record.stage)
    }

    pub fn generation(&self, reg: Reg) -> u32 {
        self.records.get(reg.index()).map_or(0, |record| record.generation)
    }

    /// Gives a register its first stage, unless it has one.
    pub(crate) fn start_at(&mut self, reg: Reg, stage: Stage) {
        if self.record(reg).stage == Stage::New {
            self.record(reg).stage = stage;
        }
    }

    pub fn unassign(&mut self, func: &Function, reg: Reg) {
        self.matrix.unassign(func, &mut self.assignment, reg);
    }

    pub(crate) fn enqueue(&mut self, func: &Function, live: &LiveIntervals, reg: Reg) {
        if self.assignment.phys(reg).is_some() || !(self.filter)(func, reg) {
            return;
        }
        match self.method {
            Method::Greedy => {
                let entry = self.queue_entry(func, live, reg);
                self.queue.push(entry);
            }
            Method::Basic => self.by_weight.push(ByWeight { weight: live[reg].weight, reg }),
        }
    }

    pub(crate) fn dequeue(&mut self) -> Option<Reg> {
        match self.method {
            Method::Greedy => self.queue.pop().map(|(_, Reverse(reg))| reg),
            Method::Basic => self.by_weight.pop().map(|entry| entry.reg),
        }
    }

    /// Hinted registers go first, then those that span blocks, by size, then those within a block, from the top.
    pub(crate) fn queue_entry(&mut self, func: &Function, live: &LiveIntervals, reg: Reg) -> (u32, Reverse<Reg>) {
        self.start_at(reg, Stage::Assign);
        let (interval, class, stage) = (&live[reg], func.class(reg), self.stage(reg));
        let size = interval.size();
        if stage == Stage::Split {
            return (size, Reverse(reg));
        }
        let from_bottom = func.options.get(FROM_BOTTOM);
        let is_long = !from_bottom && (size / Slot::SPACING) as usize > 2 * self.orders.regs(func, class).len();
        let is_local = stage == Stage::Assign
            && !is_long
            && !func.facts.has_global_priority(class)
            && interval.only_block().is_some();
        let rank = match interval.begin().zip(interval.end()).filter(|_| is_local) {
            None => size,
            Some((_, end)) if from_bottom => live.slots.first().steps_to(end) as u32,
            Some((begin, _)) => begin.steps_to(live.slots.last()) as u32,
        };
        let (spans_blocks, of_class) = (u32::from(!is_local), u32::from(func.facts.allocation_priority(class)));
        let tier =
            if func.options.get(CLASS_FIRST) { of_class << 1 | spans_blocks } else { spans_blocks << 5 | of_class };
        let priority = (1 << 31)
            | (u32::from(self.assignment.has_known_hint(func, reg)) << 30)
            | (tier << 24)
            | rank.min(0xff_ffff);
        (priority, Reverse(reg))
    }

    /// A new register for a part of the life of `reg`.
    pub(crate) fn new_piece(&mut self, func: &mut Function, reg: Reg) -> Reg {
        let piece = func.new_reg_like(reg);
        self.assignment.set_split_from(piece, self.assignment.original(reg));
        piece
    }

    /// Gives up a register that nothing names any more. Returns whether its interval may go: the queue may hold it yet.
    pub fn retire(&mut self, func: &Function, live: &mut LiveIntervals, reg: Reg) -> bool {
        let was_assigned = self.assignment.phys(reg).is_some();
        if was_assigned {
            self.unassign(func, reg);
            self.broken_hints.shift_remove(&reg);
        } else {
            live[reg].main.clear();
        }
        was_assigned
    }
}

struct Cleanup<'a> {
    ledger: &'a mut Ledger,
    being_spilled: &'a [Reg],
    new_regs: Vec<Reg>,
}

impl DeadDefWatcher for Cleanup<'_> {
    fn is_original(&mut self, func: &mut Function, live: &mut LiveIntervals, inst: Inst) -> bool {
        let (result, slot) = (func[inst].op(0), live.slot(func, inst).reg());
        result.is_def() && result.is_virt() && func[inst].desc().num_defs() == 1 && {
            let original = live.interval(func, self.ledger.assignment.original(result.reg()));
            original.value_at(slot).and_then(|value| original.def(value)).is_some_and(|def| def.same_inst(slot))
        }
    }

    fn keep_original(&mut self, func: &mut Function, live: &mut LiveIntervals, inst: Inst) -> bool {
        if !func.target.is_rematerializable(func, inst) {
            return false;
        }
        let (result, mut range) = (func[inst].op(0), LiveRange::default());
        let unused = self.ledger.new_piece(func, result.reg());
        range.add_dead_def(live.slot(func, inst).reg());
        live[unused].main = range;
        if result.sub().is_some() {
            live[unused].add_sub_from_main(func.facts.lanes(result.sub()));
        }
        func.substitute_in(inst, result.reg(), unused);
        self.ledger.kept_originals.push(inst);
        true
    }

    fn will_shrink(&mut self, func: &mut Function, live: &mut LiveIntervals, reg: Reg) {
        if self.ledger.assignment.phys(reg).is_some() {
            self.ledger.unassign(func, reg);
            self.ledger.enqueue(func, live, reg);
        }
    }

    fn may_remove(&mut self, func: &mut Function, live: &mut LiveIntervals, reg: Reg) -> bool {
        self.ledger.retire(func, live, reg)
    }

    fn may_split(&mut self, reg: Reg) -> bool {
        !self.being_spilled.contains(&reg)
    }

    fn did_split(&mut self, _: &mut Function, _: &mut LiveIntervals, old: Reg, new: &[Reg]) {
        let ledger = &mut *self.ledger;
        self.new_regs.extend(new);
        for &reg in new {
            ledger.assignment.set_split_from(reg, ledger.assignment.split_from(old).unwrap_or_default());
            if old.index() < ledger.records.len() {
                // The parts are much smaller, so they get a fresh chance.
                ledger.record(old).stage = Stage::Assign;
                *ledger.record(reg) = *ledger.record(old);
            }
        }
    }
}

impl Greedy<'_> {
    /// Erases `dead` and whatever only fed it. Returns the registers made for intervals that came apart.
    pub(super) fn erase_dead(&mut self, dead: Vec<Inst>, being_spilled: &[Reg]) -> Vec<Reg> {
        let mut cleanup = Cleanup { ledger: &mut self.ledger, being_spilled, new_regs: Vec::new() };
        self.live.erase_dead_defs(self.func, dead, &mut cleanup);
        cleanup.new_regs
    }
}
