//! The greedy allocator. It takes the largest ranges first; one that finds no free register evicts a cheaper one, or is
//! split into pieces that try again, or is spilled. It only fills the [`Assignment`]: the rewriter changes the operands.
//!
//! ```text
//! %0 = V_MOV_B32 ...    SI_SPILL_V32_SAVE %1, %stack.0
//! ...                =>  ...
//! USE %0                %2 = SI_SPILL_V32_RESTORE %stack.0;  USE %2
//! ```

mod basic;
mod busy;
mod cut;
mod evict;
mod gaps;
mod growth;
mod hoist;
mod local;
mod placement;
mod queue;
mod recolor;
mod regions;
mod spill;
mod uses;
mod weights;

use mir::{Error, Flag, Function, Inst, Probability, Properties, Reg, Result};

pub use self::basic::{BASIC, BASIC_ALLOCATOR};
use self::hoist::EqualSpills;
use self::placement::Borders;
use self::queue::{Ledger, Stage};
use self::uses::Uses;
use super::Hooks;
use super::checker::{Unallocated, VERIFY};
use super::debug_vars::{DebugVariables, LIVE_DEBUG_VARIABLES};
use crate::analysis::{Frequencies, Loops};
use crate::liveness::{
    AllocationOrders, Interference, LIVE_INTERVALS, LIVE_REG_MATRIX, LIVE_STACKS, LiveIntervals, LiveStacks,
    MACHINE_LOOPS, SLOT_INDEXES, VIRT_REG_MAP,
};
use crate::{Context, Group, Keeps, Pass};

const EXHAUSTIVE: Flag<bool> = Flag::switch(
    "exhaustive-register-search",
    false,
    "Lifts the limits on the allocator's last attempt at recolouring.",
);
const FIRST_SAVE_COST: Flag<u32> =
    Flag::count("regalloc-csr-first-time-cost", 0, "The cost of the first use of a callee-saved register.");

const CLASS_FIRST: Flag<bool> = Flag::switch(
    "greedy-regclass-priority-trumps-globalness",
    false,
    "Orders ranges by their class before asking whether they span blocks.",
);
const FROM_BOTTOM: Flag<bool> =
    Flag::switch("greedy-reverse-local-assignment", false, "Assigns the ranges within a block from the bottom up.");

const ANALYSES: &[&Pass] = &[
    &SLOT_INDEXES,
    &LIVE_INTERVALS,
    &LIVE_DEBUG_VARIABLES,
    &LIVE_STACKS,
    &MACHINE_LOOPS,
    &VIRT_REG_MAP,
    &LIVE_REG_MATRIX,
];

/// The base of a target's own rounds.
pub const GREEDY_ALLOCATOR: Pass = Pass {
    name: "greedy",
    title: "Greedy Register Allocator",
    sentence: "Chooses a physical register for each virtual one, and splits or spills those that do not fit.",
    group: Group::RegAlloc,
    needs: Properties::NO_PHIS,
    clears: Properties::SSA,
    requires: ANALYSES,
    keeps: Keeps::Only(ANALYSES),
    flags: &[
        EXHAUSTIVE.spec,
        FIRST_SAVE_COST.spec,
        CLASS_FIRST.spec,
        FROM_BOTTOM.spec,
        VERIFY.spec,
        AllocationOrders::LIMIT.spec,
    ],
    run: |func, cx| allocate(func, cx, Method::Greedy, |_, _| true),
    ..Pass::BASE
};

pub static GREEDY: Pass = GREEDY_ALLOCATOR;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Greedy,
    /// It shares the weights and the spilling, and never splits a range.
    Basic,
}

/// Allocates the virtual registers that pass `filter`.
pub fn allocate(
    func: &mut Function,
    cx: &mut Context,
    method: Method,
    filter: fn(&Function, Reg) -> bool,
) -> Result<()> {
    func.freeze_reserved();
    let classless = func.virt_regs().filter(|&reg| func[reg].class.is_none()).find_map(|reg| func.mentions(reg).next());
    if let Some(at) = classless {
        return Err(Error::crash("a register without a class cannot be allocated").on(at.inst));
    }
    if !func.virt_regs().any(|reg| func.is_mentioned(reg) && filter(func, reg)) {
        return Ok(());
    }
    cx.put_if_present(func.options.get(VERIFY).then(|| Unallocated(func.clone())));
    let (hooks, loops) = (cx.hooks::<dyn Hooks>()?, Loops::of_function(func));
    let frequencies = Frequencies::new(func, &loops);
    let mut greedy = Greedy {
        live: cx.take()?,
        stacks: cx.take()?,
        variables: cx.take()?,
        ledger: Ledger::new(func, cx.take()?, cx.take()?, method, filter),
        borders: Borders::new(func),
        first_save_cost: first_save_cost(func, hooks, frequencies.of_entry()),
        equal_spills: EqualSpills::default(),
        waiting: Vec::new(),
        pinned: Vec::new(),
        moved: Vec::new(),
        hit_limit: false,
        hooks,
        loops,
        frequencies,
        func,
    };
    let result = greedy.run();
    cx.put(greedy.live);
    cx.put(greedy.stacks);
    cx.put(greedy.variables);
    cx.put(greedy.ledger.assignment);
    cx.put(greedy.ledger.matrix);
    result
}

/// The target states the cost for an entry frequency of 2^14.
fn first_save_cost(func: &Function, hooks: &dyn Hooks, entry: u64) -> u64 {
    const NOMINAL: u64 = 1 << 14;
    let cost = func.options.given(FIRST_SAVE_COST).map_or(hooks.first_save_cost(), u64::from);
    match entry {
        0..NOMINAL => Probability::new(entry, NOMINAL).scale(cost),
        NOMINAL..=0xffff_ffff => Probability::new(NOMINAL, entry).scale_by_inverse(cost),
        _ => cost.wrapping_mul(entry / NOMINAL),
    }
}

struct Greedy<'a> {
    func: &'a mut Function,
    live: LiveIntervals,
    stacks: LiveStacks,
    variables: DebugVariables,
    ledger: Ledger,
    hooks: &'static dyn Hooks,
    loops: Loops,
    frequencies: Frequencies,
    borders: Borders,
    /// What it costs to be the first user of a callee-saved register, as a block frequency.
    first_save_cost: u64,
    equal_spills: EqualSpills,
    /// The registers that the current decision has made or displaced. They join the queue after it.
    waiting: Vec<Reg>,
    /// While recoloring: the registers that must stay where they are, and where the displaced ones were.
    pinned: Vec<Reg>,
    moved: Vec<(Reg, Reg)>,
    /// Whether recoloring gave up at one of its limits.
    hit_limit: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Assign(Reg),
    /// The register, or what has replaced it, is waiting.
    Later,
    Failed,
}

/// The physical registers that one virtual register may get, with the hinted ones first.
struct Choices {
    regs: Vec<Reg>,
    num_hints: usize,
}

impl Choices {
    fn hints(&self) -> &[Reg] {
        &self.regs[..self.num_hints]
    }
}

impl Greedy<'_> {
    fn run(&mut self) -> Result<()> {
        let method = self.ledger.method;
        if method == Method::Greedy {
            self.live.slots.pack();
        }
        let regs: Vec<Reg> = self.func.virt_regs().filter(|&reg| self.func.is_mentioned(reg)).collect();
        regs.iter().for_each(|&reg| self.weigh(reg));
        regs.iter().for_each(|&reg| self.ledger.enqueue(self.func, &self.live, reg));
        // Each register passes through a few stages only, so this is far more than any sound input needs.
        let mut patience = 10_000 + 2_000 * self.func.inst_capacity();
        while let Some(reg) = self.ledger.dequeue() {
            if self.drop_if_unused(reg) || self.ledger.assignment.phys(reg).is_some() {
                continue;
            }
            self.live.interval(self.func, reg);
            self.ledger.matrix.intervals_changed();
            self.pinned.clear();
            self.moved.clear();
            self.hit_limit = false;
            patience -= 1;
            let outcome = match method {
                Method::Greedy => self.decide(reg, 0)?,
                Method::Basic => self.assign_or_spill(reg)?,
            };
            match outcome {
                outcome if outcome == Outcome::Failed || patience == 0 => return Err(self.exhausted(reg)),
                Outcome::Assign(phys) => self.assign(reg, phys),
                _ => {}
            }
            for reg in std::mem::take(&mut self.waiting) {
                if !self.drop_if_unused(reg) {
                    self.live.interval(self.func, reg);
                    self.ledger.enqueue(self.func, &self.live, reg);
                }
            }
        }
        self.mend_broken_hints();
        self.merge_spills()?;
        for inst in std::mem::take(&mut self.ledger.kept_originals) {
            self.func.removed(&[inst], || "erased: it is now repeated wherever its value is needed".into());
            self.live.erase(self.func, inst);
        }
        Ok(())
    }

    fn drop_if_unused(&mut self, reg: Reg) -> bool {
        let is_unused = !self.func.is_mentioned(reg);
        if is_unused {
            self.ledger.broken_hints.shift_remove(&reg);
            self.live.remove(reg);
        }
        is_unused
    }

    /// Tries one remedy after another. `depth` counts the recolorings under way.
    fn decide(&mut self, reg: Reg, depth: u32) -> Result<Outcome> {
        let (choices, mut cost_limit) = (self.choices(reg), None);
        if let Some(phys) = self.find_free(reg, &choices) {
            if self.first_save_cost == 0 || !self.waiting.is_empty() || !self.needs_first_save(phys) {
                return Ok(Outcome::Assign(phys));
            }
            let stage = self.ledger.stage(reg);
            if stage == Stage::Spill && self.live[reg].is_spillable() {
                if self.spill_cost(&Uses::of(self, reg)) >= self.first_save_cost {
                    return Ok(Outcome::Assign(phys));
                }
                cost_limit = Some(1);
            } else if stage >= Stage::Split || !self.split_to_avoid_save(reg, &choices) {
                return Ok(Outcome::Assign(phys));
            }
        }
        if !self.waiting.is_empty() {
            return Ok(Outcome::Later);
        }
        let stage = self.ledger.stage(reg);
        // One that has come back to be split has lost this contest before.
        if stage != Stage::Split
            && let Some(phys) = self.evict_cheapest(reg, &choices, cost_limit)
        {
            if self.func[reg].simple_hint().some().is_some_and(|hint| hint != phys) {
                self.ledger.broken_hints.insert(reg);
            }
            return Ok(Outcome::Assign(phys));
        }
        if stage < Stage::Split {
            // The smaller ranges go first, to show where the interference will be.
            self.ledger.record(reg).stage = Stage::Split;
            self.waiting.push(reg);
        } else if stage < Stage::Spill && !self.live[reg].is_empty() && self.split(reg, &choices) {
        } else if stage >= Stage::Done || !self.live[reg].is_spillable() {
            return self.recolor(reg, &choices, depth);
        } else {
            self.spill(reg)?;
            self.waiting.iter().for_each(|&reg| self.ledger.start_at(reg, Stage::Done));
        }
        Ok(Outcome::Later)
    }

    /// A register that is free, or a hinted one that can be cleared. May split `reg` around its hint instead.
    fn find_free(&mut self, reg: Reg, choices: &Choices) -> Option<Reg> {
        let position = self.ledger.matrix.first_free(self.func, &mut self.live, reg, &choices.regs)?;
        let (free, hint) = (choices.regs[position], self.func[reg].simple_hint());
        if position < choices.num_hints {
            return Some(free);
        } else if choices.hints().contains(&hint) {
            if self.can_clear_hint(reg, hint) {
                self.evict(reg, hint);
                return Some(hint);
            } else if self.split_around_hint(reg, hint) {
                return None;
            }
            self.ledger.broken_hints.insert(reg);
        }
        let cost = Some(self.func.facts.cost_per_use(free)).filter(|&cost| cost > 0);
        cost.and_then(|_| self.evict_cheapest(reg, choices, cost)).or(Some(free))
    }

    fn split(&mut self, reg: Reg, choices: &Choices) -> bool {
        let uses = Uses::of(self, reg);
        if self.live[reg].only_block().is_some() {
            self.split_locally(&uses, choices) || self.split_around_insts(&uses)
        } else {
            (self.ledger.stage(reg) < Stage::SplitAgain && self.split_into_regions(&uses, choices))
                || self.split_around_blocks(&uses)
        }
    }

    fn choices(&self, reg: Reg) -> Choices {
        let (func, assignment) = (&*self.func, &self.ledger.assignment);
        let order = self.ledger.orders.regs(func, func.class(reg));
        let known = |hint: Reg| if hint.is_virt() { assignment.phys(hint) } else { hint.some() };
        let mut regs = Vec::with_capacity(order.len());
        if func[reg].hint_kind != 0 {
            regs = self.hooks.own_hints(func, reg, func[reg].hints.first().and_then(|&hint| known(hint)), order);
        } else {
            for hint in func[reg].hints.iter().filter_map(|&hint| known(hint)) {
                regs.extend((order.contains(&hint) && !regs.contains(&hint)).then_some(hint));
            }
        }
        let num_hints = regs.len();
        regs.extend_from_slice(order);
        for hint in 0..num_hints {
            if let Some(again) = regs[num_hints..].iter().position(|&phys| phys == regs[hint]) {
                regs.remove(num_hints + again);
            }
        }
        Choices { regs, num_hints }
    }

    fn interference(&mut self, reg: Reg, phys: Reg) -> Interference {
        self.ledger.matrix.check(self.func, &mut self.live, reg, phys)
    }

    fn assign(&mut self, reg: Reg, phys: Reg) {
        self.ledger.matrix.assign(self.func, &mut self.ledger.assignment, &self.live[reg], phys);
    }

    fn unassign(&mut self, reg: Reg) {
        self.ledger.unassign(self.func, reg);
    }

    fn num_choices(&self, reg: Reg) -> usize {
        self.ledger.orders.regs(self.func, self.func.class(reg)).len()
    }

    /// Whether `phys` is callee-saved and so far unused.
    fn needs_first_save(&self, phys: Reg) -> bool {
        self.ledger.orders.callee_saved_alias(self.func, phys).is_some() && !self.ledger.matrix.is_used(self.func, phys)
    }

    fn frequency_of(&self, inst: Inst) -> u64 {
        self.frequencies.of(self.func.block_of(inst))
    }

    fn is_copy(&self, inst: Inst) -> bool {
        self.func.target.copy_operands(self.func, inst).is_some()
    }

    fn is_full_copy(&self, inst: Inst) -> bool {
        self.is_copy(inst) && self.func[inst].operands().iter().take(2).all(|operand| operand.sub().is_none())
    }

    /// Says why `reg` is being changed, on the instruction that defines it.
    fn explain(&self, reg: Reg, text: impl FnOnce() -> String) {
        self.func.did(self.func.mentioners(reg).next().as_slice(), text);
    }

    fn exhausted(&self, reg: Reg) -> Error {
        let func = &*self.func;
        let inst = func.mentioners(reg).find(|&inst| func[inst].is_inline_asm()).or(func.mentioners(reg).last());
        let error = super::out_of_registers(func, inst, func.class(reg), self.num_choices(reg));
        if self.hit_limit {
            error.with_help(format!("the search was cut short; -{} lifts its limits", EXHAUSTIVE.name()))
        } else {
            error
        }
    }
}
