//! Sparing a group the memory: a reader that can have its value computed anew no longer needs the group, and a value
//! that no reader needs loses its definition.

use mir::{Inst, Reg, RegFlags};
use rustc_hash::FxHashSet;

use super::{Group, Mention};
use crate::liveness::Value;

/// Where an instruction that reads a member can get its input.
enum Source {
    /// It reads nothing meaningful.
    Nowhere,
    /// From a repetition of this instruction.
    Repeat(Inst),
    /// Only from the member, which holds this value there.
    Member(Value),
    /// It is a copy within the group, and needs its input only if its result is needed.
    Deferred,
}

impl Group<'_, '_> {
    pub(super) fn repeat_defs(&mut self) {
        let (mut still_read, mut has_freed) = (Vec::new(), false);
        for reg in self.members.clone() {
            for user in self.mentioners(reg) {
                let mention = self.mention(user, reg);
                if !mention.reads {
                    continue;
                }
                let source = self.source(user, reg, &mention);
                has_freed |= matches!(source, Source::Nowhere | Source::Repeat(_));
                match source {
                    Source::Nowhere => {
                        self.greedy
                            .func
                            .set_flag_where(user, RegFlags::UNDEF, true, |it| it.is_use() && it.reg() == reg);
                    }
                    Source::Repeat(origin) => self.repeat_for(user, reg, &mention, origin),
                    Source::Member(value) => still_read.push((reg, value)),
                    Source::Deferred => {}
                }
            }
        }
        if has_freed {
            self.keep_only(&self.with_inputs(still_read));
        }
    }

    fn source(&mut self, user: Inst, reg: Reg, mention: &Mention) -> Source {
        let slot = self.greedy.live.slot(self.greedy.func, user);
        match self.greedy.live[reg].value_at(slot) {
            None => Source::Nowhere,
            Some(_) if self.inner_copies.contains(&user) => Source::Deferred,
            Some(value) => {
                let origin = self.greedy.repeatable_def(reg, slot.early(), |_, _| !mention.updates);
                origin.map_or(Source::Member(value), Source::Repeat)
            }
        }
    }

    fn repeat_for(&mut self, user: Inst, reg: Reg, mention: &Mention, origin: Inst) {
        let new = self.new_piece_like(self.original);
        self.greedy.func.constrain(new, self.greedy.func.class(reg));
        let repeated = self.greedy.repeat(origin, self.greedy.func.before(user), new);
        let func = &mut *self.greedy.func;
        self.greedy.live.slots.insert(func, repeated);
        func[repeated].loc = func[user].loc;
        for &at in &mention.operands {
            // The target may have narrowed the instruction, and changed the operand itself.
            if func[at].is_use() && func[at].reg() == reg {
                func.set_reg(at, new);
                func.set_kill(at, true);
            }
        }
    }

    /// These values and all that flow into them, through merges and through copies within the group.
    fn with_inputs(&self, mut pending: Vec<(Reg, Value)>) -> FxHashSet<(Reg, Value)> {
        let (live, mut all) = (&self.greedy.live, FxHashSet::default());
        while let Some((reg, value)) = pending.pop() {
            if !all.insert((reg, value)) {
                continue;
            }
            pending.extend(self.greedy.merged_into(&live[reg], value).map(|input| (reg, input)));
            if let Some(def) = live[reg].def(value)
                && let Some(copy) = def.inst().filter(|inst| self.inner_copies.contains(inst))
            {
                let from = self.greedy.func[copy].op(1).reg();
                pending.extend(live[from].value_at(def.early()).map(|input| (from, input)));
            }
        }
        all
    }

    /// Erases the definitions of all other values of the group, and the members that this leaves empty.
    fn keep_only(&mut self, needed: &FxHashSet<(Reg, Value)>) {
        let func = &mut *self.greedy.func;
        for &reg in &self.members {
            let unneeded = self.greedy.live[reg].values().filter(|&(value, _)| !needed.contains(&(reg, value)));
            for inst in unneeded.filter_map(|(_, def)| def.inst()) {
                func.mark_dead(inst, reg, false);
                if !func[inst].all_defs_dead() {
                    continue;
                }
                self.dead.push(inst);
                // A copy of several parts is a bundle, which dies as one.
                let others: Vec<Inst> = func.bundle(inst).skip(1).collect();
                if others.iter().all(|&it| func.target.copy_operands(func, it).is_some() && func[it].op(0).reg() == reg)
                {
                    others.into_iter().for_each(|part| _ = func.mark_dead(part, reg, false));
                }
            }
        }
        if !self.dead.is_empty() {
            self.erase_dead();
            self.retire_unused();
        }
    }
}
