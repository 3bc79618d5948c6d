//! Spilling a register: its value is computed again where that is possible, and otherwise stored after each definition
//! and loaded before each use. All the pieces of one original register share a stack slot.

use mir::{FrameIndex, Inst, OpRef, Pos, Reg, RegFlags, Result, build, op};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Greedy;
use crate::liveness::{Slot, Value};
use crate::regalloc::{Spill, StackAccess};

struct Spiller<'a, 'f> {
    greedy: &'a mut Greedy<'f>,
    original: Reg,
    /// The register, and the tiny pieces next to it that go to memory with it.
    regs: Vec<Reg>,
    /// The copies among those, which become needless.
    inner_copies: FxHashSet<Inst>,
    /// The values that some use still needs.
    needed: FxHashSet<(Reg, Value)>,
    dead: Vec<Inst>,
    new_regs: Vec<Reg>,
}

impl Greedy<'_> {
    pub(super) fn spill(&mut self, reg: Reg) -> Result<()> {
        let original = self.ledger.assignment.original(reg);
        let (inner_copies, needed, dead, new_regs) = Default::default();
        let mut spiller = Spiller { greedy: self, original, regs: vec![reg], inner_copies, needed, dead, new_regs };
        if reg != original {
            spiller.take_in_neighbors(reg);
        }
        let old_regs = spiller.regs.clone();
        spiller.repeat_defs();
        spiller.move_to_memory()?;
        let new_regs = spiller.new_regs;
        self.admit(&old_regs, &new_regs);
        Ok(())
    }

    /// Stores `reg` at `pos` on account of `cause`, and numbers the store.
    pub(super) fn store(&mut self, pos: Pos, reg: Reg, slot: FrameIndex, is_kill: bool, cause: Inst) -> Result<Inst> {
        let store = self.hooks.store_to_slot(self.func, pos, self.spill_of(reg, slot), is_kill)?;
        self.func[store].origins.push(cause);
        self.live.slots.insert(self.func, store);
        self.explain_access(store, reg, "spilled");
        Ok(store)
    }

    /// Says why `access` moves `reg` to or from its slot.
    fn explain_access(&self, access: Inst, reg: Reg, verb: &str) {
        self.func.did(&[access], || {
            let (class, count) = (self.func.facts.class_name(self.func.class(reg)), self.num_choices(reg));
            format!("{verb}: none of the {count} registers of class {class} is free for as long as this value lives")
        });
    }

    fn spill_of(&self, reg: Reg, slot: FrameIndex) -> Spill {
        Spill { reg, slot, class: self.func.class(reg), owner: Reg::NONE }
    }
}

impl Spiller<'_, '_> {
    /// The instructions that name `reg`, a bundle by its first.
    fn mentioners(&self, reg: Reg) -> Vec<Inst> {
        let mut insts: Vec<Inst> =
            self.greedy.func.mentioners(reg).map(|inst| self.greedy.func.bundle_first(inst)).collect();
        insts.dedup();
        insts
    }

    fn operands(&self, inst: Inst, reg: Reg) -> SmallVec<[OpRef; 4]> {
        self.greedy.func.bundle_operands(inst).filter(|(_, operand)| operand.reg() == reg).map(|(at, _)| at).collect()
    }

    fn slot_of(&self, inst: Inst) -> Slot {
        self.greedy.live.slot(self.greedy.func, inst)
    }

    /// The other side, if `inst` copies like parts to or from `reg`.
    fn copy_partner(&self, inst: Inst, reg: Reg) -> Option<Reg> {
        let data = &self.greedy.func[inst];
        let is_plain = !data.is_bundled() && self.greedy.is_copy(inst) && data.op(0).sub() == data.op(1).sub();
        (0..2).find(|&side| is_plain && data.op(side).reg() == reg).and_then(|side| data.op(1 - side).reg().some())
    }

    /// The same, if it is a piece of the same original.
    fn sibling_in(&self, inst: Inst, reg: Reg) -> Option<Reg> {
        self.copy_partner(inst, reg)
            .filter(|&other| other.is_virt() && self.greedy.ledger.assignment.original(other) == self.original)
    }

    /// The access, if `inst` moves `reg` to or from the shared slot.
    fn access(&self, inst: Inst, reg: Reg) -> Option<StackAccess> {
        let slot = self.greedy.ledger.assignment.stack_slot(self.original);
        self.greedy
            .hooks
            .stack_access(self.greedy.func, inst)
            .filter(|access| access.reg == reg && Some(access.slot) == slot)
    }

    /// Adds the pieces that only carry the value of `reg` to or from one instruction.
    fn take_in_neighbors(&mut self, reg: Reg) {
        for copy in self.mentioners(reg) {
            let Some(other) = self.sibling_in(copy, reg) else { continue };
            let mut users = self.mentioners(other);
            users.retain(|&inst| self.copy_partner(inst, reg).is_none() && self.access(inst, other).is_none());
            let interval = self.greedy.live.interval(self.greedy.func, other);
            if interval.only_block().is_some() && interval.defs.len() <= 2 && users.iter().all(|&inst| inst == users[0])
            {
                self.inner_copies.insert(copy);
                self.regs.extend((!self.regs.contains(&other)).then_some(other));
            }
        }
    }

    fn repeat_defs(&mut self) {
        let mut has_changed = false;
        for reg in self.regs.clone() {
            self.mentioners(reg).into_iter().for_each(|inst| has_changed |= self.repeat_for(reg, inst));
        }
        let func = &mut *self.greedy.func;
        for &reg in self.regs.iter().filter(|_| has_changed) {
            let unneeded = self.greedy.live[reg].values().filter(|&(value, _)| !self.needed.contains(&(reg, value)));
            for inst in unneeded.filter_map(|(_, def)| def.inst()) {
                func.mark_dead(inst, reg, false);
                if func[inst].all_defs_dead() {
                    self.dead.push(inst);
                    let rest: Vec<Inst> = func.bundle(inst).skip(1).collect();
                    if rest
                        .iter()
                        .all(|&it| func.target.copy_operands(func, it).is_some() && func[it].op(0).reg() == reg)
                    {
                        rest.into_iter().for_each(|member| _ = func.mark_dead(member, reg, false));
                    }
                }
            }
        }
        if !self.dead.is_empty() {
            self.erase_dead();
            let (left, gone) = self.regs.iter().partition(|&&reg| self.greedy.func.is_mentioned(reg));
            self.regs = left;
            self.retire(gone);
        }
    }

    fn erase_dead(&mut self) {
        let parts = self.greedy.erase_dead(std::mem::take(&mut self.dead), &self.regs);
        self.new_regs.extend(parts);
    }

    fn retire(&mut self, regs: Vec<Reg>) {
        for reg in regs {
            if self.greedy.ledger.retire(self.greedy.func, &mut self.greedy.live, reg) {
                self.greedy.live.remove(reg);
            }
        }
    }

    /// Makes `user` independent of `reg` if it can, and returns whether it did.
    fn repeat_for(&mut self, reg: Reg, user: Inst) -> bool {
        let (operands, slot, func) = (self.operands(user, reg), self.slot_of(user), &mut *self.greedy.func);
        if !operands.iter().any(|&at| func[at].reads()) {
            return false;
        }
        let Some(value) = self.greedy.live[reg].value_at(slot) else {
            func.set_flag_where(user, RegFlags::UNDEF, true, |operand| operand.is_use() && operand.reg() == reg);
            return true;
        };
        if self.inner_copies.contains(&user) {
            return false;
        }
        let is_tied = operands.iter().any(|&at| if func[at].is_def() { func[at].reads() } else { func[at].is_tied() });
        let Some(origin) = self.greedy.repeatable_def(reg, slot.early(), |_, _| !is_tied) else {
            self.mark_needed(reg, value);
            return false;
        };
        let new = self.greedy.ledger.new_piece(self.greedy.func, self.original);
        self.new_regs.push(new);
        self.greedy.func.constrain(new, self.greedy.func.class(reg));
        let repeated = self.greedy.repeat(origin, self.greedy.func.before(user), new);
        let func = &mut *self.greedy.func;
        self.greedy.live.slots.insert(func, repeated);
        func[repeated].loc = func[user].loc;
        for at in operands {
            if func[at].is_use() && func[at].reg() == reg {
                func.set_reg(at, new);
                func.set_kill(at, true);
            }
        }
        true
    }

    fn mark_needed(&mut self, reg: Reg, value: Value) {
        let (func, live, mut pending) = (&*self.greedy.func, &self.greedy.live, vec![(reg, value)]);
        while let Some((reg, value)) = pending.pop() {
            let Some(def) = live[reg].def(value).filter(|_| self.needed.insert((reg, value))) else { continue };
            if def.is_base() {
                let inputs =
                    func[def.block()].preds().iter().filter_map(|&pred| live[reg].value_before(live.slots.end(pred)));
                pending.extend(inputs.map(|input| (reg, input)));
            } else if let Some(copy) = def.inst().filter(|inst| self.inner_copies.contains(inst)) {
                let source = func[copy].op(1).reg();
                pending.extend(live[source].value_at(def.early()).map(|input| (source, input)));
            }
        }
    }

    fn move_to_memory(&mut self) -> Result<()> {
        if self.regs.is_empty() {
            return Ok(());
        }
        let greedy = &mut *self.greedy;
        let assignment = &mut greedy.ledger.assignment;
        let slot = assignment
            .stack_slot(self.original)
            .unwrap_or_else(|| assignment.new_stack_slot(greedy.func, self.original));
        greedy.stacks.note_class(slot, greedy.func.class(self.original));
        for &reg in &self.regs {
            assignment.set_stack_slot(reg, slot);
            greedy.stacks.occupy(slot, &greedy.live[reg], None);
        }
        for reg in self.regs.clone() {
            for inst in self.mentioners(reg) {
                if !self.greedy.func[inst].is_erased() && !self.inner_copies.contains(&inst) {
                    self.spill_around(inst, reg, slot).map_err(|error| error.on(inst))?;
                }
            }
        }
        self.erase_dead();
        let (func, live) = (&mut *self.greedy.func, &mut self.greedy.live);
        for &reg in &self.regs {
            while let Some(copy) = { func.mentioners(reg).next() } {
                live.slots.remove_from_bundle(func, copy);
                func.remove(copy);
            }
        }
        self.retire(self.regs.clone());
        Ok(())
    }

    fn spill_around(&mut self, inst: Inst, reg: Reg, slot: FrameIndex) -> Result<()> {
        let (operands, func) = (self.operands(inst, reg), &*self.greedy.func);
        let reads = operands.iter().any(|&at| func[at].reads());
        let writes = operands.iter().any(|&at| func[at].is_def());
        let has_result = operands.iter().any(|&at| func[at].is_def() && !func[at].is_dead());
        if operands.is_empty() {
            return Ok(());
        } else if let Some(access) = self.access(inst, reg) {
            if access.is_store {
                self.greedy.forget_spill(inst, slot);
            }
            self.greedy.live.erase(self.greedy.func, inst);
            return Ok(());
        }
        match self.sibling_in(inst, reg) {
            Some(other) if self.regs.contains(&other) => {
                self.inner_copies.insert(inst);
                return Ok(());
            }
            Some(other) if writes && self.store_at_source(inst, other, slot)? => return Ok(()),
            Some(other) if !writes => self.drop_stores_of(other, self.slot_of(inst).reg(), slot),
            _ => {}
        }
        if self.replace_copy(inst, &operands, slot)? {
            return Ok(());
        }
        let greedy = &mut *self.greedy;
        let new = greedy.ledger.new_piece(greedy.func, reg);
        self.new_regs.push(new);
        if reads {
            let load =
                greedy.hooks.load_from_slot(greedy.func, greedy.func.before(inst), greedy.spill_of(new, slot))?;
            greedy.func[load].origins.push(inst);
            greedy.live.slots.insert(greedy.func, load);
            greedy.explain_access(load, reg, "reloaded");
        }
        for at in operands {
            greedy.func.set_reg(at, new);
            if greedy.func[at].is_use() && !greedy.func[at].is_tied() {
                greedy.func.set_kill(at, true);
            }
        }
        let (data, after) = (&greedy.func[inst], greedy.func.after(inst));
        if has_result && data.is_implicit_def() && data.op(0).sub().is_none() {
            // Whatever the slot holds will do for an undefined value.
            let kill = greedy.func.emit(after, build(op::KILL).killed(new).because_of(inst).loc(data.loc));
            greedy.live.slots.insert(greedy.func, kill);
        } else if has_result {
            let store = greedy.store(after, new, slot, true, inst)?;
            greedy.note_spill(store, slot, self.original);
        }
        Ok(())
    }

    /// If `copy` ends a value of `source` that began in the same block, stores that value where it began.
    fn store_at_source(&mut self, copy: Inst, source: Reg, slot: FrameIndex) -> Result<bool> {
        self.greedy.live.interval(self.greedy.func, source);
        let (at, live) = (self.slot_of(copy), &self.greedy.live);
        let def = live[source].value_at(at).and_then(|value| live[source].def(value));
        let Some(def) = def.filter(|def| def.block() == at.block() && live[source].query(at).is_kill) else {
            return Ok(false);
        };
        if let Some(value) = live[self.original].value_at(at) {
            self.greedy.stacks.occupy(slot, &live[self.original], Some(value));
        }
        self.drop_stores_of(source, at, slot);
        let func = &*self.greedy.func;
        let pos = def
            .inst()
            .map_or_else(|| func.skip_prologue_and_debug(func.start(def.block()), source), |inst| func.after(inst));
        let store = self.greedy.store(pos, source, slot, false, copy)?;
        self.greedy.note_spill(store, slot, self.original);
        self.greedy.func.set_dead(copy.op(0), true);
        self.dead.push(copy);
        Ok(true)
    }

    /// The value that `reg` has at `at` is in the slot already, so neither it nor a copy of it needs to be stored.
    fn drop_stores_of(&mut self, reg: Reg, at: Slot, slot: FrameIndex) {
        let (mut pending, mut seen) = (vec![(reg, at)], FxHashSet::default());
        while let Some((reg, at)) = pending.pop() {
            let value = self.greedy.live.interval(self.greedy.func, reg).value_at(at);
            if value.is_none() || self.regs.contains(&reg) || !seen.insert((reg, value)) {
                continue;
            }
            self.greedy.stacks.occupy(slot, &self.greedy.live[reg], value);
            for user in self.greedy.func.users(reg).collect::<Vec<_>>() {
                let here = self.slot_of(user);
                if self.greedy.live[reg].value_at(here) != value {
                    continue;
                } else if let Some(other) = self.sibling_in(user, reg) {
                    pending.push((other, here.reg()));
                } else if self.access(user, reg).is_some_and(|access| access.is_store) {
                    self.greedy.func.set_opcode(user, op::KILL);
                    self.dead.push(user);
                    self.greedy.forget_spill(user, slot);
                }
            }
        }
    }

    /// Turns a copy to or from the spilled register into a store or a load of its other side.
    fn replace_copy(&mut self, copy: Inst, operands: &[OpRef], slot: FrameIndex) -> Result<bool> {
        let (is_full, greedy) = (self.greedy.is_full_copy(copy), &mut *self.greedy);
        let func = &mut *greedy.func;
        let mut named =
            operands.iter().filter(|&&at| !func[at].is_implicit() && (func[at].is_def() || func[at].reads()));
        let (Some(&own), None) = (named.next(), named.next()) else { return Ok(false) };
        if !is_full || func[copy].is_bundled() {
            return Ok(false);
        }
        greedy.hooks.before_folding_copy(func, copy);
        let (class, other) = (func.class(func[own].reg()), func[copy].op(usize::from(own.index == 0)));
        let fits = match other.is_virt() {
            true => func.facts.has_sub_class_or_same(class, func.class(other.reg())),
            false => other.is_phys() && func.facts.class_contains(class, other.reg()),
        };
        if !fits || func[copy].num_operands() != 2 {
            return Ok(false);
        }
        let (spill, pos, is_store) =
            (Spill { reg: other.reg(), slot, class, owner: Reg::NONE }, func.before(copy), other.is_use());
        let new = match is_store {
            true if other.is_undef() => func.emit(pos, build(op::KILL).op(other).loc(func[copy].loc)),
            true => greedy.hooks.store_to_slot(func, pos, spill, other.is_kill())?,
            false => greedy.hooks.load_from_slot(func, pos, spill)?,
        };
        func[new].origins.push(copy);
        greedy.live.slots.replace(copy, new);
        let spilled = func[own].reg();
        func.erase(copy);
        if !func[new].is_meta() {
            greedy.explain_access(new, spilled, if is_store { "spilled" } else { "reloaded" });
        }
        if is_store {
            greedy.note_spill(new, slot, self.original);
        }
        Ok(true)
    }
}
