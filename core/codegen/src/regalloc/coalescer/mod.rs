//! `register-coalescer`: makes the two sides of a copy one register, where they never hold different values at once.
//!
//! ```text
//! %0 = V_MOV_B32_e32 1      =>   undef %1.sub0 = V_MOV_B32_e32 1
//! undef %1.sub0 = COPY %0
//! ```

mod copy;
mod join;
mod remat;
mod reshape;
mod values;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use mir::{Arrange, Block, Flag, Function, Inst, LaneMask, Properties, Reg, Result, Traits};
use rustc_hash::FxHashMap;

use crate::analysis::Loops;
use crate::liveness::{
    AllocationOrders, LIVE_INTERVALS, LiveIntervals, MACHINE_LOOPS, SLOT_INDEXES, Slot, copied_parts, tracks_lanes,
};
use crate::{Context, Group, Keeps, Pass};

const VERIFY: Flag<bool> = Flag::switch("verify-coalescing", false, "Runs the verifier before and after coalescing.");
const ENABLED: Flag<bool> = Flag::switch("join-liveintervals", true, "Joins the registers of a copy.");
const TERMINAL_RULE: Flag<bool> =
    Flag::switch("terminal-rule", true, "Puts off a copy whose joining would block a better one.");
const SPLIT_EDGES_FIRST: Flag<bool> = Flag::switch("join-splitedges", false, "Joins the copies on split edges first.");
const GLOBAL_FIRST: Flag<bool> =
    Flag::switch("join-globalcopies", true, "Joins copies that span blocks before those within one.");

pub static REGISTER_COALESCER: Pass = Pass {
    name: "register-coalescer",
    title: "Register Coalescer",
    sentence: "Removes copies by merging the registers on their two sides.",
    group: Group::RegAlloc,
    clears: Properties::SSA,
    requires: &[&LIVE_INTERVALS, &MACHINE_LOOPS],
    keeps: Keeps::Only(&[&SLOT_INDEXES, &LIVE_INTERVALS, &MACHINE_LOOPS]),
    flags: &[
        ENABLED.spec,
        TERMINAL_RULE.spec,
        SPLIT_EDGES_FIRST.spec,
        GLOBAL_FIRST.spec,
        remat::MANY_COPIES.spec,
        join::LARGE.spec,
        join::PATIENCE.spec,
        VERIFY.spec,
    ],
    run,
    ..Pass::BASE
};

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    if func.traits.contains(Traits::RETURNS_TWICE) {
        return Ok(());
    }
    let verify = |func: &Function, cx: &mut Context| match func.options.get(VERIFY) {
        true => crate::verifier::verify(func, cx),
        false => Ok(()),
    };
    verify(func, cx)?;
    if func.options.get(ENABLED) {
        coalesce(func, cx)?;
    }
    verify(func, cx)
}

fn coalesce(func: &mut Function, cx: &mut Context) -> Result<()> {
    let blocks = hottest_first(func, cx.require()?);
    let live = cx.require::<LiveIntervals>()?;
    let mut coalescer = Coalescer {
        orders: AllocationOrders::new(func),
        debug_values: debug_values(func, live),
        func,
        live,
        stale_lanes: LaneMask::NONE,
        is_main_stale: false,
        to_shrink_later: BTreeSet::new(),
        narrowed: BTreeSet::new(),
        attempts: FxHashMap::default(),
    };
    coalescer.join_all(&blocks);
    for reg in coalescer.narrowed {
        if func.is_mentioned(reg) && func.widen_class(reg) && !tracks_lanes(func, reg) {
            live.interval(func, reg).subs.clear();
        }
    }
    Ok(())
}

/// The blocks with their loop depths: the deepest first, then those with the most edges, whose copies are the hardest.
fn hottest_first(func: &Function, loops: &Loops) -> Vec<(Block, u32)> {
    let mut blocks: Vec<(Block, u32)> = func.blocks().map(|block| (block, loops.depth(block))).collect();
    let split_edges_first = func.options.get(SPLIT_EDGES_FIRST);
    blocks.arrange_by_costly_key(|&(block, depth)| {
        let (preds, succs) = (func[block].preds().len(), func[block].succs().len());
        let only_copies =
            || func.insts(block).all(|inst| func[inst].is_copy_like() || func[inst].is_unconditional_branch());
        (
            Reverse((depth, split_edges_first && (preds, succs) == (1, 1) && only_copies(), preds + succs)),
            func[block].number(),
        )
    });
    blocks
}

/// The debug values that name each virtual register, each with the next slot after it.
fn debug_values(func: &Function, live: &LiveIntervals) -> FxHashMap<Reg, Vec<(Slot, Inst)>> {
    let mut found = FxHashMap::<Reg, Vec<_>>::default();
    for inst in func.body().filter(|&inst| func[inst].is_debug_value()) {
        for reg in func[inst].uses().map(|operand| operand.reg()).filter(|reg| reg.is_virt()) {
            found.entry(reg).or_default().push((live.slots.after(func, inst), inst));
        }
    }
    found
}

/// What became of one copy.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Removed,
    /// It may go once other copies have.
    Retry,
    Settled,
}

struct Coalescer<'a> {
    func: &'a mut Function,
    live: &'a mut LiveIntervals,
    orders: AllocationOrders,
    debug_values: FxHashMap<Reg, Vec<(Slot, Inst)>>,
    /// The ranges of the joined register that the current join has left longer than they need be.
    stale_lanes: LaneMask,
    is_main_stale: bool,
    /// Registers with so many rematerialized copies that shrinking them each time would be slow.
    to_shrink_later: BTreeSet<Reg>,
    /// Registers whose class may be narrower than their remaining operands need.
    narrowed: BTreeSet<Reg>,
    /// How often each large interval has been tried.
    attempts: FxHashMap<Reg, u32>,
}

impl Coalescer<'_> {
    /// Copies within one block wait until the others of their loop depth are done.
    fn join_all(&mut self, blocks: &[(Block, u32)]) {
        let defers_local = self.func.options.get(GLOBAL_FIRST);
        let (mut retry, mut local, mut depth) = (Vec::new(), Vec::new(), u32::MAX);
        for &(block, block_depth) in blocks {
            if std::mem::replace(&mut depth, block_depth) != block_depth {
                self.try_each(std::mem::take(&mut local), &mut retry);
            }
            let mut copies: Vec<Inst> = self.func.insts(block).filter(|&inst| self.func[inst].is_copy_like()).collect();
            if self.func.options.get(TERMINAL_RULE) {
                copies.arrange_by_costly_key(|&copy| self.should_yield(copy));
            }
            local.extend(copies.extract_if(.., |copy| defers_local && self.is_local(*copy)));
            self.try_each(copies, &mut retry);
        }
        self.shrink_postponed();
        self.try_each(local, &mut retry);
        while self.try_each(std::mem::take(&mut retry), &mut retry) {}
        self.shrink_postponed();
        for copy in retry.into_iter().filter(|&copy| self.func.remarks.enabled && !self.func[copy].is_erased()) {
            self.func.declined(&[copy], || {
                match self.func[copy].operands().iter().any(|operand| operand.is_phys() && !operand.is_implicit()) {
                    true => "kept: only a reserved physical register can be merged with a virtual one".into(),
                    false => "kept: its two sides hold different values at the same time".into(),
                }
            });
        }
    }

    /// Returns whether any copy went.
    fn try_each(&mut self, copies: Vec<Inst>, retry: &mut Vec<Inst>) -> bool {
        let mut any = false;
        for copy in copies {
            let outcome = if self.func[copy].is_erased() { Outcome::Settled } else { self.try_copy(copy) };
            any |= outcome == Outcome::Removed;
            retry.extend((outcome == Outcome::Retry).then_some(copy));
        }
        any
    }

    fn is_local(&self, copy: Inst) -> bool {
        let (to, from) = (self.func[copy].op(0), self.func[copy].op(1));
        let is_plain = self.func[copy].is_copy() && !from.is_undef() && from.is_virt() && to.is_virt();
        is_plain && [from, to].iter().any(|side| self.live[side.reg()].only_block().is_some())
    }

    /// Whether `copy` ends a chain, and joining it first could block a copy of the same source that does not.
    fn should_yield(&self, copy: Inst) -> bool {
        let func = &*self.func;
        let ends_chain =
            |reg: Reg, copy: Inst| func.mentioners(reg).all(|inst| inst == copy || !func[inst].is_copy_like());
        let Some((to, from)) = copied_parts(func, copy).map(|(to, from)| (to.reg, from.reg)) else { return false };
        let rivals = func.mentioners(from).filter(|&inst| inst != copy && func.block_of(inst) == func.block_of(copy));
        let mut rivals = rivals.filter_map(|inst| {
            copied_parts(func, inst).map(|(a, b)| (inst, if a.reg == from { b.reg } else { a.reg }))
        });
        to.is_virt()
            && from.is_virt()
            && ends_chain(to, copy)
            && rivals.any(|(inst, other)| {
                other.is_virt() && !ends_chain(other, inst) && self.live[other].overlaps(&self.live[to])
            })
    }

    /// Shrinks an interval and splits what has come apart. Returns the instructions that are now dead.
    fn shrink(&mut self, reg: Reg) -> Vec<Inst> {
        let mut dead = Vec::new();
        if self.live.shrink_noting_dead(self.func, reg, &mut dead) {
            self.live.split_components(self.func, reg);
        }
        dead
    }

    fn shrink_and_sweep(&mut self, reg: Reg) {
        let dead = self.shrink(reg);
        self.live.erase_dead_defs(self.func, dead, &mut ());
    }

    fn shrink_postponed(&mut self) {
        for reg in std::mem::take(&mut self.to_shrink_later) {
            if self.live.has(reg) {
                self.shrink_and_sweep(reg);
            }
        }
    }

    fn erase_copy(&mut self, copy: Inst, why: &str) {
        self.func.removed(&[copy], || format!("erased: {why}"));
        self.live.erase(self.func, copy);
    }
}
