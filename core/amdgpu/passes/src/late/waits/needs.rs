//! What an instruction must wait for, and why.

use codegen::analysis::{PostDominators, may_alias};
use mir::{AliasInfo, MemOperand};

use super::Waits;
use super::counts::{Counter, Wait};
use super::issue::{is_only_vector_memory, is_vector_access};
use super::pending::{Held, Pending, Work, tracked_units};
use super::vccz;
use crate::prelude::*;
use amdgpu::address_space::{FLAT, LOCAL};

const GEOMETRY_DONE: i64 = 3;

#[derive(Clone, Copy)]
pub enum Why {
    Reads(Reg),
    Overwrites(Reg),
    /// Ends a sentence that begins with the waiting instruction's name.
    Rule(&'static str),
}

#[derive(Clone, Copy)]
pub struct Cause {
    pub why: Why,
    pub producer: Option<Inst>,
}

/// A wait, with the strictest reason for each counter.
#[derive(Clone, Copy)]
pub struct Needs {
    pub wait: Wait,
    pub causes: [Option<Cause>; Counter::COUNT],
}

impl Needs {
    pub const NONE: Needs = Needs { wait: Wait::NONE, causes: [None; Counter::COUNT] };

    fn add(&mut self, counter: Counter, limit: u32, producer: Option<Inst>, why: Why) {
        if limit < self.wait[counter] {
            (self.wait[counter], self.causes[counter as usize]) = (limit, Some(Cause { why, producer }));
        }
    }

    pub fn drain(&mut self, counter: Counter, pending: &Pending, rule: &'static str) {
        self.add(counter, 0, pending.newest(counter), Why::Rule(rule));
    }

    pub fn drain_each(&mut self, wait: Wait, pending: &Pending, rule: &'static str) {
        Counter::ALL.into_iter().filter(|&counter| wait.has(counter)).for_each(|it| self.drain(it, pending, rule));
    }

    pub fn release(&mut self, counter: Counter, held: Held, pending: &Pending, why: Why) {
        if let Some((producer, limit)) = pending.limit_for(counter, held) {
            self.add(counter, limit, Some(producer), why);
        }
    }
}

impl Waits<'_> {
    pub(super) fn needs_before(&mut self, inst: Inst, pending: &mut Pending) -> Needs {
        let mut needs = Needs::NONE;
        let (data, st) = (&self.func[inst], self.st);
        let opcode = data.opcode();
        match opcode {
            op::SI_RETURN_TO_EPILOG | op::SI_RETURN | op::SI_WHOLE_WAVE_FUNC_RETURN | op::S_SETPC_B64_return => {
                let mut wait = self.everything(false);
                // A cache invalidation alone leaves nothing that the caller could miss.
                if st.has_extended_wait_counts() && !pending.has_any(Work::VECTOR_MEMORY) {
                    wait[Counter::Load] = Wait::ANY;
                }
                needs.drain_each(wait, pending, "returns to a caller that expects only stores in flight");
                self.returns.insert(inst);
            }
            op::S_ENDPGM | op::S_ENDPGM_SAVED => {
                let lingers = st.can_release_vgprs()
                    && pending.count(Counter::Store) > 0
                    && !pending.has_any(Work::SCRATCH_STORE);
                if self.optimizes && (lingers || self.func.info().dynamic_vgpr_block != 0) {
                    self.lingering_ends.insert(inst);
                }
            }
            op::S_SENDMSG | op::S_SENDMSGHALT if st.has_legacy_geometry() && data.op(0).imm() & 15 == GEOMETRY_DONE => {
                needs.drain(Counter::Load, pending, "tells the hardware that the geometry shader is done");
            }
            _ if data.is_call() => {
                // The callee waits for everything else.
                let usual_place = if matches!(opcode, op::STATEPOINT | op::STACKMAP | op::PATCHPOINT) { 3 } else { 0 };
                if let Some(callee) = data.op(data.index_of(Name::Src0).unwrap_or(usual_place)).as_reg() {
                    let link = data.named_reg(Name::Dst);
                    self.free(Counter::of_scalar_loads(&st), callee, Why::Reads(callee), pending, &mut needs);
                    self.free(Counter::of_scalar_loads(&st), link, Why::Overwrites(link), pending, &mut needs);
                }
                self.calls.insert(inst);
            }
            _ => self.plain_needs(inst, pending, &mut needs),
        }
        if opcode == op::S_BARRIER && !st.has(Feature::AutoWaitcntBeforeBarrier) && !st.has(Feature::BackOffBarrier) {
            needs.drain_each(self.everything(true), pending, "needs all memory operations finished on this CPU");
        }
        if vccz::is_tested_by(&self.func[inst]) && vccz::may_be_corrupted(&st, pending) {
            needs.drain(Counter::Ds, pending, "tests VCCZ, which a scalar load may corrupt on this CPU");
        }
        needs.wait = pending.relaxed(needs.wait);
        // Vector accesses are translated in order.
        if is_vector_access(&self.func[inst]) {
            pending.retire(Counter::Translation, std::mem::replace(&mut needs.wait[Counter::Translation], Wait::ANY));
        }
        // The vector ALU keeps its own results in order.
        if self.func[inst].is_valu() {
            needs.wait[Counter::AluResult] = Wait::ANY;
        }
        if self.forces_zero && !self.func[inst].is_terminator() {
            needs = Needs::NONE;
            needs.drain_each(self.everything(false), pending, "is compiled with -amdgpu-waitcnt-forcezero");
        }
        needs
    }

    fn plain_needs(&mut self, inst: Inst, pending: &mut Pending, needs: &mut Needs) {
        use op::*;
        let data = &self.func[inst];
        if let BUFFER_WBINVL1 | BUFFER_WBINVL1_SC | BUFFER_WBINVL1_VOL | BUFFER_GL0_INV | BUFFER_GL1_INV = data.opcode()
        {
            needs.drain(Counter::Load, pending, "invalidates a cache that the load could fill again");
        }
        let reads_exec_late = Work::EXPORT | Work::PARAMETER_EXPORT | Work::POSITION_EXPORT | Work::GDS_SOURCES;
        if pending.has_any(reads_exec_late) && data.modifies_reg(reg::EXEC) {
            needs.drain(Counter::Export, pending, "overwrites EXEC, which has yet to be read");
        }
        if let Some((producer, later)) = pending.holder(Counter::Ds, Held::Gds).filter(|_| data.is_always_gds()) {
            let limit = later.min(Counter::Ds.most(&self.st) - 1);
            needs.add(Counter::Ds, limit, Some(producer), Why::Rule("must not overlap another GDS operation"));
        }
        if data.opcode() == S_BARRIER_WAIT {
            let signal = pending.scc_writer.map(|writer| &self.func[writer]);
            if signal.is_some_and(|it| it.opcode() == S_BARRIER_SIGNAL_ISFIRST_IMM && it.op(0) == data.op(0)) {
                pending.finish_barrier_scc();
            }
            return;
        }
        for index in 0..data.mems.len() {
            self.memory_needs(inst, self.func[inst].mems[index], pending, needs);
        }
        let data = &self.func[inst];
        let ignores_tied = data.family().contains(Family::TIED_SOURCE_NOT_READ);
        for &operand in data.operands().iter().filter(|operand| operand.is_phys()) {
            if !(ignores_tied && operand.is_tied() && operand.is_use()) {
                self.operand_needs(data, operand, pending, needs);
            }
        }
    }

    fn memory_needs(&mut self, inst: Inst, mem: MemOperand, pending: &Pending, needs: &mut Needs) {
        if let Some(&load) = self.scalar_loads.get(&mem.value()).filter(|_| mem.is_store()) {
            let why = Why::Rule("stores to the address that a scalar load reads");
            needs.add(Counter::of_scalar_loads(&self.st), 0, Some(load), why);
            let post_dominators = self.post_dominators.get_or_insert_with(|| PostDominators::new(self.func));
            if post_dominators.dominates(self.func.block_of(inst), self.func.block_of(load)) {
                self.scalar_loads.remove(&mem.value());
            }
        }
        if !matches!(mem.address_space, LOCAL | FLAT) || self.func[inst].loads_to_lds() {
            return;
        }
        let why = Why::Rule("may use the LDS that is being filled");
        if mem.value().is_none() || mem.alias == AliasInfo::default() {
            return needs.release(Counter::Load, Held::Lds, pending, why);
        }
        for (part, &writer) in pending.lds_writers.iter().enumerate() {
            if may_alias(self.func, inst, writer, self.aliasing) {
                needs.release(Counter::Load, Held::LdsPart(part as u32), pending, why);
            }
        }
    }

    fn operand_needs(&self, data: &InstData, operand: Operand, pending: &mut Pending, needs: &mut Needs) {
        let reg = operand.reg();
        let why = if operand.is_def() { Why::Overwrites(reg) } else { Why::Reads(reg) };
        let is_vector = self.func.is_vector(reg);
        if is_vector && operand.is_implicit() && data.may_load_or_store() {
            // Such operands only keep liveness right around the parts of a spill.
            return;
        }
        if reg == reg::SCC {
            if operand.is_def()
                && let Some(limit) = pending.translation_limit_for_scc()
            {
                needs.add(Counter::Translation, limit, None, why);
            }
            return needs.release(Counter::Scalar, Held::Scc, pending, why);
        }
        // An access whose translation fails is repeated, and reads its operands again.
        if operand.is_def() {
            self.free(Counter::Translation, reg, why, pending, needs);
        }
        if !is_vector {
            return self.free(Counter::of_scalar_loads(&self.st), reg, why, pending, needs);
        }
        let units = tracked_units(reg, &self.st);
        let follows_in_order =
            operand.is_def() && is_only_vector_memory(data) && self.st.has(Feature::VmemWriteVgprInOrder) && {
                let own = self.load_kinds(data);
                let earlier: Work = units.clone().map(|unit| pending.load_kinds(unit)).collect();
                earlier.is_empty() || (earlier == own && own.bits().is_power_of_two())
            };
        for counter in Counter::ALL {
            let matters = match counter {
                Counter::Load | Counter::Sample | Counter::Bvh => !follows_in_order,
                Counter::Export => operand.is_def() || pending.has_any(Work::DIRECT_LDS),
                Counter::MemorySource => operand.is_def(),
                Counter::Ds | Counter::AluResult => true,
                Counter::Store | Counter::Scalar | Counter::Translation => false,
            };
            if matters {
                self.free(counter, reg, why, pending, needs);
            }
        }
        if !follows_in_order {
            units.for_each(|unit| pending.forget_load_kinds(unit));
        }
    }

    fn free(&self, counter: Counter, reg: Reg, why: Why, pending: &Pending, needs: &mut Needs) {
        if pending.count(counter) > 0 {
            tracked_units(reg, &self.st).for_each(|unit| needs.release(counter, Held::Unit(unit), pending, why));
        }
    }

    /// Some instructions must finish before any other starts.
    pub(super) fn needs_after(&self, inst: Inst, pending: &Pending) -> Needs {
        let (data, mut needs) = (&self.func[inst], Needs::NONE);
        if self.st.has(Feature::PreciseMemory) && data.may_load_or_store() {
            let wait = self.everything(data.may_store() && !data.is_atomic_with_return());
            needs.drain_each(wait, pending, "is compiled for precise memory exceptions");
        }
        if data.is_always_gds() {
            needs.drain(Counter::Ds, pending, "must finish before the next instruction");
        }
        needs.wait = pending.relaxed(needs.wait);
        needs
    }
}
