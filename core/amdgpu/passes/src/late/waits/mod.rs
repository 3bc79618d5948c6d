//! Makes each instruction wait for the memory operations whose registers it uses. The hardware does not: it only counts
//! unfinished operations, and code waits until a counter is low enough.
//!
//! ```text
//! $vgpr0 = GLOBAL_LOAD_DWORD ...          $vgpr0 = GLOBAL_LOAD_DWORD ...
//! $vgpr1 = GLOBAL_LOAD_DWORD ...    =>    $vgpr1 = GLOBAL_LOAD_DWORD ...; S_WAITCNT vmcnt(1)
//! $vgpr2 = V_MOV_B32 $vgpr0               $vgpr2 = V_MOV_B32 $vgpr0
//! ```

mod boundaries;
pub mod counts;
mod explain;
mod issue;
mod loops;
mod lost;
mod needs;
mod pending;
mod place;
mod vccz;

use std::collections::BTreeSet;

use codegen::analysis::{Aliasing, Loops, PostDominators};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use self::counts::{Counter, Wait};
use self::needs::Needs;
use self::pending::{Pending, Work};
use crate::prelude::*;
use amdgpu::inst::hard_form;

pub static PASS: Pass = Pass {
    name: "si-insert-waitcnts",
    title: "SI insert wait instructions",
    sentence: "Inserts the waits that keep an instruction from using a register before its load has finished.",
    group: Group::Late,
    flags: &[FORCE_ZERO.spec, FORCE_ZERO_LOADS.spec, EXPERT_MODE.spec],
    without_blocks: WithoutBlocks::Crashes,
    run,
    ..Pass::BASE
};

const FORCE_ZERO: Flag<bool> =
    Flag::switch("amdgpu-waitcnt-forcezero", false, "Waits for everything before every instruction.");
const FORCE_ZERO_LOADS: Flag<bool> =
    Flag::switch("amdgpu-waitcnt-load-forcezero", false, "Makes each wait for a load a wait for all loads.");
const EXPERT_MODE: Flag<bool> = Flag::switch(
    "amdgpu-expert-scheduling-mode",
    false,
    "Leaves the waits between vector arithmetic and memory to the compiler.",
);

struct Waits<'f> {
    func: &'f mut Function,
    st: Subtarget,
    /// As in llc, there is alias analysis here only if an earlier pass needed it.
    aliasing: Option<&'f Aliasing>,
    /// Whether soft waits may be relaxed.
    optimizes: bool,
    is_expert: bool,
    is_profiled: bool,
    forces_zero: bool,
    forces_zero_loads: bool,
    /// The first scalar load from each address that a store might change. All unknown addresses count as one.
    scalar_loads: FxHashMap<Option<mir::ir::ValueId>, Inst>,
    post_dominators: Option<PostDominators>,
    loops: Option<Loops>,
    hoisted: FxHashMap<Block, loops::Hoisted>,
    calls: BTreeSet<Inst>,
    returns: BTreeSet<Inst>,
    /// Ends of the program that may be reached with stores in flight.
    lingering_ends: BTreeSet<Inst>,
    /// At the instruction being visited.
    is_vccz_stale: bool,
    reasons: explain::Reasons,
    soft_waits: lost::SoftWaits,
}

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    let is_old_store_wait =
        |&inst: &Inst| matches!(func[inst].opcode(), op::S_WAITCNT_VSCNT | op::S_WAITCNT_VSCNT_soft);
    if func.st().has_extended_wait_counts()
        && let Some(wait) = func.whole_body().find(is_old_store_wait)
    {
        return Err(Error::crash("from gfx12 on, S_WAIT_STORECNT takes the place of this wait").on(wait));
    }
    let mut waits = Waits::new(func, cx.get());
    let on_entry = (!waits.func.info().is_entry).then(|| {
        waits.wait_on_entry();
        let mut pending = Pending::new(waits.st);
        pending.assume_stores();
        pending
    });
    waits.visit_until_settled(on_entry);
    waits.write_back_scalar_stores();
    if waits.is_expert {
        waits.switch_scheduling_modes();
    }
    waits.release_vgprs();
    waits.reasons.report(waits.func);
    waits.soft_waits.report(waits.func);
    Ok(())
}

impl Waits<'_> {
    fn new<'f>(func: &'f mut Function, aliasing: Option<&'f Aliasing>) -> Waits<'f> {
        let (st, options) = (func.st(), &func.options);
        Waits {
            st,
            aliasing,
            optimizes: options.level > 0 && !func.has_attr("optnone"),
            is_expert: st.has_expert_scheduling_mode()
                && options.given(EXPERT_MODE).unwrap_or(func.attr(EXPERT_MODE.name()) == Some("true")),
            is_profiled: func.has_attr("amdgpu-expand-waitcnt-profiling"),
            forces_zero: options.get(FORCE_ZERO),
            forces_zero_loads: options.get(FORCE_ZERO_LOADS),
            scalar_loads: FxHashMap::default(),
            post_dominators: None,
            loops: None,
            hoisted: FxHashMap::default(),
            calls: BTreeSet::new(),
            returns: BTreeSet::new(),
            lingering_ends: BTreeSet::new(),
            is_vccz_stale: false,
            reasons: explain::Reasons::new(func),
            soft_waits: lost::SoftWaits::default(),
            func,
        }
    }

    /// The wait that leaves nothing in flight, but perhaps stores.
    fn everything(&self, with_stores: bool) -> Wait {
        let exists = |counter: &Counter| match counter {
            Counter::Load | Counter::Ds | Counter::Export => true,
            Counter::Store => with_stores && self.st.has(Feature::Vscnt),
            Counter::Sample | Counter::Bvh | Counter::Scalar => self.st.has_extended_wait_counts(),
            Counter::Translation => false,
            Counter::AluResult | Counter::MemorySource => self.is_expert,
        };
        Counter::ALL.into_iter().filter(exists).fold(Wait::NONE, |wait, counter| wait.and(counter, 0))
    }

    /// Waits from an earlier visit stay and can only tighten, so the order of visits shows in the result.
    fn visit_until_settled(&mut self, on_entry: Option<Pending>) {
        let order = self.func.reverse_post_order();
        let mut incoming: SecondaryMap<Block, Option<Box<Pending>>> = SecondaryMap::new();
        let mut is_stale = SecondaryMap::with_default(true);
        incoming[self.func.entry()] = on_entry.map(Box::new);
        while order.iter().any(|&block| is_stale[block]) {
            for &block in &order {
                if !std::mem::take(&mut is_stale[block]) {
                    continue;
                }
                let mut pending = incoming[block].clone().unwrap_or_else(|| Box::new(Pending::new(self.st)));
                self.visit(block, &mut pending);
                for &succ in self.func[block].succs().iter().filter(|_| pending.has_any(Work::all())) {
                    is_stale[succ] |= match &mut incoming[succ] {
                        Some(known) => known.join(&pending),
                        unknown => unknown.replace(pending.clone()).is_none(),
                    };
                }
            }
        }
    }

    fn visit(&mut self, block: Block, pending: &mut Pending) {
        let mut present = Vec::new();
        self.is_vccz_stale = !self.st.partial_vcc_writes_update_vccz();
        let mut next = self.func.start(block).inst;
        while let Some(inst) = next {
            if self.is_adjustable_wait(&self.func[inst]) {
                present.push(inst);
            } else if !self.func[inst].is_meta() {
                self.step(inst, &present, pending);
                present.clear();
            }
            next = self.func.next_any(inst);
        }
        let mut needs = Needs::NONE;
        if self.func.before_terminators(block).inst.is_none() {
            self.hoist_into(block, pending, &mut needs);
        }
        self.soft_waits.note(self.func, &present, self.func.end(block));
        self.satisfy(needs, &present, self.func.end(block), None, pending);
        self.soft_waits.check(self.func, self.func.end(block), pending);
    }

    fn is_adjustable_wait(&self, data: &InstData) -> bool {
        match hard_form(data.opcode()) {
            op::S_WAITCNT | op::S_WAITCNT_lds_direct => true,
            op::S_WAITCNT_VSCNT => data.op(0).reg() == reg::SGPR_NULL,
            op::S_WAITCNT_DEPCTR => self.is_expert,
            opcode => Counter::OPCODES.iter().chain(&Counter::PAIRED).any(|row| row.1 == opcode),
        }
    }

    fn step(&mut self, inst: Inst, present: &[Inst], pending: &mut Pending) {
        let at = self.func.before(inst);
        let mut needs = self.needs_before(inst, pending);
        if self.func[inst].is_terminator() && self.func.before_terminators(at.block) == at {
            self.hoist_into(at.block, pending, &mut needs);
        }
        if self.forces_zero_loads && needs.wait.has(Counter::Load) {
            needs.wait[Counter::Load] = 0;
        }
        self.soft_waits.note(self.func, present, at);
        self.satisfy(needs, present, at, Some(inst), pending);
        self.soft_waits.check(self.func, at, pending);
        if !self.st.partial_vcc_writes_update_vccz() {
            self.keep_vccz_right(inst, pending);
        }

        let data = &self.func[inst];
        for mem in data.mems.iter().filter(|mem| data.is_smem() && !mem.is_invariant()) {
            self.scalar_loads.entry(mem.value()).or_insert(inst);
        }
        self.issue(inst, pending);

        let (needs, after) = (self.needs_after(inst, pending), self.func.just_after(inst));
        let has_waited = self.satisfy(needs, &[], after, Some(inst), pending);
        if has_waited && self.func[inst].is_always_gds() && self.ends_program(after) {
            let nop = self.func.emit(after, build(op::S_NOP).imm(0).derived_from(inst));
            self.func
                .did(&[nop, inst], || "The program must not end straight after the wait for a GDS operation.".into());
        }
    }

    /// Whether the next real instruction in the layout is `S_ENDPGM`.
    fn ends_program(&self, at: Pos) -> bool {
        let func = &*self.func;
        let later_blocks = std::iter::successors(func.next_block(at.block), |&block| func.next_block(block));
        let later =
            func.all_insts_between(at, func.end(at.block)).chain(later_blocks.flat_map(|it| func.all_insts(it)));
        later.map(|inst| &func[inst]).find(|data| !data.is_meta()).is_some_and(|data| data.opcode() == op::S_ENDPGM)
    }
}
