//! Moving a group to its stack slot. Each instruction that names a member gets the first [`Remedy`] that fits.

use mir::{FrameIndex, Inst, Operand, Pos, Reg, Result, build, op};
use rustc_hash::FxHashSet;

use super::{Group, Mention, Tie};
use crate::liveness::Slot;
use crate::regalloc::Spill;
use crate::regalloc::greedy::Greedy;

enum Remedy {
    /// It moves the member to or from the slot, where the member now is anyway.
    Erase,
    /// It copies one member to another, and goes with the group.
    Inner,
    /// It copies from a sibling the last of a value that began in the same block. The value is stored where it began.
    StoreAtBirth { sibling: Reg, birth: Slot },
    /// It copies all of the member, and becomes a load or a store of this, its other side.
    Transfer(Operand),
    /// It gets a register of its own, loaded before it and stored after it.
    Wrap,
}

impl Greedy<'_> {
    /// Stores `reg` at `pos` on account of `cause`, and numbers the store.
    pub(in crate::regalloc::greedy) fn store(
        &mut self,
        pos: Pos,
        reg: Reg,
        slot: FrameIndex,
        is_kill: bool,
        cause: Inst,
    ) -> Result<Inst> {
        let store = self.hooks.store_to_slot(self.func, pos, self.spill_of(reg, slot), is_kill)?;
        self.live.slots.insert(self.func, store);
        self.explain_access(store, reg, "spilled", cause);
        Ok(store)
    }

    /// Says why `access` moves `reg` to or from its slot.
    fn explain_access(&mut self, access: Inst, reg: Reg, verb: &str, cause: Inst) {
        self.func[access].origins.push(cause);
        if !self.func[access].is_meta() {
            self.func.did(&[access], || {
                let (class, count) = (self.func.facts.class_name(self.func.class(reg)), self.num_choices(reg));
                format!(
                    "{verb}: none of the {count} registers of class {class} is free for as long as this value lives"
                )
            });
        }
    }

    fn spill_of(&self, reg: Reg, slot: FrameIndex) -> Spill {
        Spill { reg, slot, class: self.func.class(reg), owner: Reg::NONE }
    }
}

impl Group<'_, '_> {
    pub(super) fn move_to_memory(&mut self) -> Result<()> {
        let slot = self.occupy_slot();
        for reg in self.members.clone() {
            for inst in self.mentioners(reg) {
                if !self.greedy.func[inst].is_erased() && !self.inner_copies.contains(&inst) {
                    self.treat(inst, reg, slot).map_err(|error| error.on(inst))?;
                }
            }
        }
        self.erase_dead();
        // Only the inner copies are left.
        let (func, live) = (&mut *self.greedy.func, &mut self.greedy.live);
        for &reg in &self.members {
            while let Some(copy) = { func.mentioners(reg).next() } {
                live.slots.remove_from_bundle(func, copy);
                func.remove(copy);
            }
        }
        self.retire_unused();
        Ok(())
    }

    fn occupy_slot(&mut self) -> FrameIndex {
        let Greedy { func, ledger, stacks, live, .. } = &mut *self.greedy;
        let known = ledger.assignment.stack_slot(self.original);
        let slot = known.unwrap_or_else(|| ledger.assignment.new_stack_slot(func, self.original));
        stacks.note_class(slot, func.class(self.original));
        for &reg in &self.members {
            ledger.assignment.set_stack_slot(reg, slot);
            stacks.occupy(slot, &live[reg], None);
        }
        slot
    }

    fn treat(&mut self, inst: Inst, reg: Reg, slot: FrameIndex) -> Result<()> {
        let mention = self.mention(inst, reg);
        if mention.operands.is_empty() {
            return Ok(());
        }
        let (tie, here) = (self.tie(inst, reg), self.greedy.live.slot(self.greedy.func, inst));
        if let Tie::Sibling(receiver) = tie
            && !mention.writes
            && !self.members.contains(&receiver)
        {
            self.note_stored(receiver, here.reg(), slot);
        }
        match self.remedy(inst, tie, &mention, here) {
            Remedy::Erase => {
                if tie == Tie::Store {
                    self.greedy.forget_spill(inst, slot);
                }
                self.greedy.live.erase(self.greedy.func, inst);
            }
            Remedy::Inner => _ = self.inner_copies.insert(inst),
            Remedy::StoreAtBirth { sibling, birth } => {
                let Greedy { live, stacks, .. } = &mut *self.greedy;
                if let Some(value) = live[self.original].value_at(here) {
                    stacks.occupy(slot, &live[self.original], Some(value));
                }
                self.note_stored(sibling, here, slot);
                let func = &mut *self.greedy.func;
                let pos = match birth.inst() {
                    Some(def) => func.after(def),
                    None => func.skip_prologue_and_debug(func.start(birth.block()), sibling),
                };
                func.set_dead(inst.op(0), true);
                self.dead.push(inst);
                let store = self.greedy.store(pos, sibling, slot, false, inst)?;
                self.greedy.note_spill(store, slot, self.original);
            }
            Remedy::Transfer(other) => self.transfer(inst, reg, other, slot)?,
            Remedy::Wrap => self.wrap(inst, reg, &mention, slot)?,
        }
        Ok(())
    }

    fn remedy(&mut self, inst: Inst, tie: Tie, mention: &Mention, here: Slot) -> Remedy {
        match tie {
            Tie::Load | Tie::Store => return Remedy::Erase,
            Tie::Sibling(other) if self.members.contains(&other) => return Remedy::Inner,
            Tie::Sibling(sibling) if mention.writes => {
                let range = self.greedy.live.interval(self.greedy.func, sibling);
                if let Some(birth) = range.value_at(here).and_then(|value| range.def(value))
                    && birth.block() == here.block()
                    && range.query(here).is_kill
                {
                    return Remedy::StoreAtBirth { sibling, birth };
                }
            }
            _ => {}
        }
        self.other_side(inst, mention).map_or(Remedy::Wrap, Remedy::Transfer)
    }

    /// The other side of a full copy, if the instructions that load and store the member can take it. The target may
    /// narrow a class first, and that stands whatever the answer.
    fn other_side(&mut self, copy: Inst, mention: &Mention) -> Option<Operand> {
        if !self.greedy.is_full_copy(copy) || self.greedy.func[copy].is_bundled() {
            return None;
        }
        let func = &mut *self.greedy.func;
        let counts = |operand: Operand| !operand.is_implicit() && (operand.is_def() || operand.reads());
        let mut named = mention.operands.iter().filter(|&&at| counts(func[at]));
        let (Some(&own), None) = (named.next(), named.next()) else { return None };
        self.greedy.hooks.before_folding_copy(func, copy);
        let (class, other) = (func.class(func[own].reg()), func[copy].op(usize::from(own.index == 0)));
        let fits = match other.is_virt() {
            true => func.facts.has_sub_class_or_same(class, func.class(other.reg())),
            false => other.is_phys() && func.facts.class_contains(class, other.reg()),
        };
        (fits && func[copy].num_operands() == 2).then_some(other)
    }

    fn transfer(&mut self, copy: Inst, reg: Reg, other: Operand, slot: FrameIndex) -> Result<()> {
        let greedy = &mut *self.greedy;
        let (spill, pos) = (Spill { reg: other.reg(), ..greedy.spill_of(reg, slot) }, greedy.func.before(copy));
        let new = if other.is_def() {
            greedy.hooks.load_from_slot(greedy.func, pos, spill)?
        } else if other.is_undef() {
            greedy.func.emit(pos, build(op::KILL).op(other).loc(greedy.func[copy].loc))
        } else {
            greedy.hooks.store_to_slot(greedy.func, pos, spill, other.is_kill())?
        };
        greedy.live.slots.replace(copy, new);
        greedy.func.erase(copy);
        greedy.explain_access(new, reg, if other.is_def() { "reloaded" } else { "spilled" }, copy);
        if other.is_use() {
            greedy.note_spill(new, slot, self.original);
        }
        Ok(())
    }

    fn wrap(&mut self, inst: Inst, reg: Reg, mention: &Mention, slot: FrameIndex) -> Result<()> {
        let new = self.new_piece_like(reg);
        let greedy = &mut *self.greedy;
        if mention.reads {
            let load =
                greedy.hooks.load_from_slot(greedy.func, greedy.func.before(inst), greedy.spill_of(new, slot))?;
            greedy.live.slots.insert(greedy.func, load);
            greedy.explain_access(load, reg, "reloaded", inst);
        }
        for &at in &mention.operands {
            greedy.func.set_reg(at, new);
            if greedy.func[at].is_use() && !greedy.func[at].is_tied() {
                greedy.func.set_kill(at, true);
            }
        }
        let (data, after) = (&greedy.func[inst], greedy.func.after(inst));
        if mention.has_result && data.is_implicit_def() && data.op(0).sub().is_none() {
            // Whatever the slot holds will do for an undefined value.
            let kill = greedy.func.emit(after, build(op::KILL).killed(new).because_of(inst).loc(data.loc));
            greedy.live.slots.insert(greedy.func, kill);
        } else if mention.has_result {
            let store = greedy.store(after, new, slot, true, inst)?;
            greedy.note_spill(store, slot, self.original);
        }
        Ok(())
    }

    /// The value that `sibling` has at `at` is in the slot. So the slot is taken for as long as that value or a copy of
    /// it lives, and their stores do nothing.
    fn note_stored(&mut self, sibling: Reg, at: Slot, slot: FrameIndex) {
        let (mut pending, mut seen) = (vec![(sibling, at)], FxHashSet::default());
        while let Some((reg, at)) = pending.pop() {
            let value = self.greedy.live.interval(self.greedy.func, reg).value_at(at);
            if value.is_none() || self.members.contains(&reg) || !seen.insert((reg, value)) {
                continue;
            }
            self.greedy.stacks.occupy(slot, &self.greedy.live[reg], value);
            for user in self.greedy.func.users(reg).collect::<Vec<_>>() {
                let (tie, here) = (self.tie(user, reg), self.greedy.live.slot(self.greedy.func, user));
                match tie {
                    Tie::Load | Tie::None => {}
                    _ if self.greedy.live[reg].value_at(here) != value => {}
                    Tie::Sibling(copy) => pending.push((copy, here.reg())),
                    Tie::Store => {
                        self.greedy.func.set_opcode(user, op::KILL);
                        self.dead.push(user);
                        self.greedy.forget_spill(user, slot);
                    }
                }
            }
        }
    }
}
