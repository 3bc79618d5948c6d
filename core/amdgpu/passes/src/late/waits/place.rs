//! Turning a needed wait into instructions: by tightening those that are there, or else with new ones.

use smallvec::SmallVec;

use super::Waits;
use super::counts::{Counter, Wait, store_wait};
use super::needs::{Needs, Why};
use super::pending::{Held, Pending};
use crate::prelude::*;
use amdgpu::inst::{DepCtr, hard_form};

impl Waits<'_> {
    /// Makes `needs` hold at `at`, which `present` stand just before. Says whether it added an instruction.
    pub(super) fn satisfy(
        &mut self,
        mut needs: Needs,
        present: &[Inst],
        at: Pos,
        waiter: Option<Inst>,
        pending: &mut Pending,
    ) -> bool {
        if needs.wait == Wait::NONE && present.is_empty() {
            return false;
        }
        let newest = Counter::ALL.map(|counter| pending.newest(counter));
        if !present.is_empty() {
            match self.st.has_extended_wait_counts() {
                true => self.reuse_split(&mut needs.wait, present, pending),
                false => self.reuse_packed(&mut needs, present, pending),
            }
        }
        let mut rest = needs.wait;
        // An interpolation has a field for this counter.
        if let Some(inst) = at.inst.filter(|&inst| self.func[inst].is_vinterp())
            && let Some(field) = self.func.named(inst, Name::Waitexp)
        {
            let limit = std::mem::replace(&mut rest[Counter::Export], Wait::ANY);
            self.func.set_imm(field, self.func[field].imm().min(limit.into()));
        }
        let mut placed: SmallVec<[Inst; 4]> = SmallVec::new();
        let loc = self.func.loc_at(at);
        for new in self.instructions_for(rest, pending) {
            placed.push(self.func.emit(at, waiter.into_iter().fold(new.loc(loc), NewInst::because_of)));
        }
        pending.retire_all(needs.wait);
        for &inst in present.iter().chain(&placed) {
            self.reasons.record(self.func, inst, &needs, newest, waiter);
        }
        !placed.is_empty()
    }

    fn is_soft(&self, inst: Inst) -> bool {
        self.optimizes && hard_form(self.func[inst].opcode()) != self.func[inst].opcode()
    }

    fn rewrite(&mut self, inst: Inst, operand: i64) {
        if let Some(at) = self.func.named(inst, Name::Simm16) {
            self.func.set_imm(at, operand);
        }
        self.func.set_opcode(inst, hard_form(self.func[inst].opcode()));
    }

    /// Before gfx12: the first `S_WAITCNT` and the first `S_WAITCNT_VSCNT` that are needed take all.
    fn reuse_packed(&mut self, needs: &mut Needs, present: &[Inst], pending: &mut Pending) {
        let (mut packed, mut stores) = (None, None);
        for &inst in present {
            let opcode = hard_form(self.func[inst].opcode());
            if opcode == op::S_WAITCNT_lds_direct {
                needs.release(Counter::Load, Held::Lds, pending, Why::Rule("follows a release of LDS"));
                self.func.remove(inst);
                continue;
            }
            // llc takes any other wait for one on stores, even those of later CPUs.
            let bits = self.func[inst].named_imm(Name::Simm16);
            let asked = if opcode == op::S_WAITCNT {
                Wait::unpack(bits, &self.st)
            } else {
                Wait::of(Counter::Store, bits as u32)
            };
            let is_soft = self.is_soft(inst);
            needs.wait = needs.wait.join(if is_soft { pending.relaxed(asked) } else { asked });
            let (keeper, is_needed) = match opcode {
                op::S_WAITCNT => (&mut packed, needs.wait.has_packed()),
                _ => (&mut stores, needs.wait.has(Counter::Store)),
            };
            if keeper.is_some() || (is_soft && !is_needed) {
                self.drop_wait(inst, is_needed);
            } else {
                *keeper = Some(inst);
            }
        }
        let wait = &mut needs.wait;
        if let Some(inst) = packed {
            self.rewrite(inst, wait.packed(&self.st));
            settle(wait, &Counter::PACKED, pending);
        }
        if let Some(inst) = stores {
            self.rewrite(inst, wait[Counter::Store].into());
            settle(wait, &[Counter::Store], pending);
        }
    }

    /// From gfx12: the first instruction of each opcode stays, unless a pair would do the work of two.
    fn reuse_split(&mut self, wait: &mut Wait, present: &[Inst], pending: &mut Pending) {
        let mut firsts: SmallVec<[(Opcode, Inst); 8]> = SmallVec::new();
        let mut fixed = Wait::NONE;
        for &inst in present {
            let (opcode, asked) = (hard_form(self.func[inst].opcode()), Wait::asked_by(&self.func[inst], &self.st));
            match opcode {
                op::S_WAITCNT | op::S_WAITCNT_VSCNT => continue,
                op::S_WAITCNT_lds_direct => {
                    self.func.remove(inst);
                    continue;
                }
                _ if opcode == op::S_WAITCNT_DEPCTR || self.is_soft(inst) => *wait = wait.join(asked),
                _ => fixed = fixed.join(asked),
            }
            if firsts.iter().all(|first| first.0 != opcode) {
                firsts.push((opcode, inst));
            } else if opcode == op::S_WAITCNT_DEPCTR {
                self.set_dependencies(inst, Wait::NONE);
            } else {
                self.drop_wait(inst, true);
            }
        }
        *wait = pending.without_implied(pending.without_met(*wait), wait.join(fixed)).join(fixed);
        let first_of = |opcode| firsts.iter().find(|first| first.0 == opcode).map(|first| first.1);
        for (counter, opcode) in Counter::PAIRED {
            let Some(inst) = first_of(opcode) else { continue };
            if wait.has(counter) && wait.has(Counter::Ds) {
                self.rewrite(inst, wait.paired(counter));
                settle(wait, &[counter, Counter::Ds], pending);
            } else {
                self.drop_wait(inst, wait.has(counter) || wait.has(Counter::Ds));
            }
        }
        let partner = pairing(wait).map(|(counter, _)| counter);
        for (counter, opcode) in Counter::OPCODES {
            let Some(inst) = first_of(opcode) else { continue };
            if wait.has(counter) && !partner.is_some_and(|partner| counter == partner || counter == Counter::Ds) {
                self.rewrite(inst, wait[counter].into());
                settle(wait, &[counter], pending);
            } else {
                self.drop_wait(inst, wait.has(counter));
            }
        }
        if let Some(inst) = first_of(op::S_WAITCNT_DEPCTR) {
            self.set_dependencies(inst, *wait);
            settle(wait, &[Counter::AluResult, Counter::MemorySource], pending);
        }
    }

    fn set_dependencies(&mut self, inst: Inst, wait: Wait) {
        match wait.with_dependencies(DepCtr::decode(self.func[inst].op(0).imm())) {
            bits if bits == DepCtr::none(&self.st) => self.drop_wait(inst, false),
            bits => self.rewrite(inst, bits.encode()),
        }
    }

    fn drop_wait(&mut self, inst: Inst, is_merged: bool) {
        if self.reasons.was_in_input(inst) {
            let fate = if is_merged { "merged into a neighbouring wait" } else { "nothing it waits for is in flight" };
            self.func.removed(&[inst], || format!("Removed this wait: {fate}."));
        }
        self.func.remove(inst);
    }

    fn instructions_for(&self, mut wait: Wait, pending: &Pending) -> Vec<NewInst> {
        let st = &self.st;
        // For a profiler, one wait per operation shows which of them is slow.
        let steps = |counter: Counter, wait: Wait| {
            let is_stepped = self.is_profiled && !pending.is_unordered(counter);
            let in_flight = if is_stepped { pending.count(counter).min(counter.most(st).saturating_sub(1)) } else { 0 };
            let least = wait[counter];
            (least..in_flight.max(least.saturating_add(1))).rev()
        };
        let mut new = Vec::new();
        if !st.has_extended_wait_counts() {
            let packed = |wait: Wait| build(op::S_WAITCNT).imm(wait.packed(st));
            if self.is_profiled && !Counter::PACKED.into_iter().any(|it| wait.has(it) && pending.is_unordered(it)) {
                for counter in Counter::PACKED {
                    new.extend(steps(counter, wait).map(|count| packed(Wait::of(counter, count))));
                }
            } else if wait.has_packed() {
                new.push(packed(wait));
            }
            new.extend(steps(Counter::Store, wait).map(|count| store_wait(op::S_WAITCNT_VSCNT, count)));
            return new;
        }
        if let Some((counter, opcode)) = pairing(&wait).filter(|_| !self.is_profiled) {
            new.push(build(opcode).imm(wait.paired(counter)));
            (wait[counter], wait[Counter::Ds]) = (Wait::ANY, Wait::ANY);
        }
        for (counter, opcode) in Counter::OPCODES {
            new.extend(steps(counter, wait).map(|count| build(opcode).imm(count.into())));
        }
        if !self.is_profiled && (wait.has(Counter::AluResult) || wait.has(Counter::MemorySource)) {
            new.push(build(op::S_WAITCNT_DEPCTR).imm(wait.with_dependencies(DepCtr::none(st)).encode()));
        }
        new
    }
}

/// The counter that can share an instruction with LDS.
fn pairing(wait: &Wait) -> Option<(Counter, Opcode)> {
    Counter::PAIRED.into_iter().find(|&(counter, _)| wait.has(counter) && wait.has(Counter::Ds))
}

/// An instruction now covers these counters.
fn settle(wait: &mut Wait, counters: &[Counter], pending: &mut Pending) {
    for &counter in counters {
        pending.retire(counter, std::mem::replace(&mut wait[counter], Wait::ANY));
    }
}
