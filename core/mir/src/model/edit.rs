//! Changing an instruction's opcode and operands.

use smallvec::SmallVec;

use crate::{Function, Inst, OpRef, Opcode, Operand, Reg, RegFlags, RegOperand, RegPart, SubReg, inline_asm};

impl Function {
    /// Changes the opcode alone. The operands, implicit ones too, stay as they are.
    pub fn set_opcode(&mut self, inst: Inst, opcode: Opcode) {
        let desc = self.facts.desc(opcode);
        (self[inst].opcode, self[inst].desc) = (opcode, desc);
        self.refresh_bundle(inst);
    }

    fn reg_operand_mut(&mut self, at: OpRef) -> Option<&mut RegOperand> {
        match self[at.inst].operands.get_mut(at.index) {
            Some(Operand::Reg(operand)) => Some(operand),
            _ => None,
        }
    }

    /// Replaces an operand with another of any kind. A register goes to its place in the use list anew, and takes over
    /// the old one's tie.
    pub fn set_operand(&mut self, at: OpRef, operand: impl Into<Operand>) {
        let mut operand = operand.into();
        let data = &mut self.insts[at.inst];
        let (placed, in_debug) = (data.block.is_some(), data.is_debug());
        let Some(slot) = data.operands.get_mut(at.index) else { return };
        self.use_lists.unlink(slot);
        if let Operand::Reg(new) = &mut operand {
            (new.tie, new.node) = (if let Operand::Reg(old) = slot { old.tie } else { 0 }, 0);
            new.flags |= RegFlags::DEBUG.when(in_debug && !new.flags.contains(RegFlags::DEF));
        }
        *slot = operand;
        if placed {
            self.use_lists.link(at, slot);
        }
    }

    pub fn set_imm(&mut self, at: OpRef, value: i64) {
        self.set_operand(at, Operand::Imm(value));
    }

    /// Changes a register operand's register. Its flags stay, but for renamable.
    pub fn set_reg(&mut self, at: OpRef, reg: Reg) {
        if self[at].as_reg().is_some_and(|old| old != reg) {
            self.set_operand(at, self[at].with_reg(reg));
        }
    }

    pub fn set_sub(&mut self, at: OpRef, sub: SubReg) {
        if let Some(operand) = self.reg_operand_mut(at) {
            operand.sub = sub;
        }
    }

    /// Changes both register and sub-register index.
    pub fn set_part(&mut self, at: OpRef, part: RegPart) {
        self.set_reg(at, part.reg);
        self.set_sub(at, part.sub);
    }

    pub fn set_flag(&mut self, at: OpRef, flag: RegFlags, on: bool) {
        let old = self[at];
        let new = if on { old.with(flag) } else { old.without(flag) };
        if (old.flags() ^ new.flags()).intersects(RegFlags::DEF | RegFlags::DEBUG) {
            self.set_operand(at, new);
        } else if let Some(operand) = self.reg_operand_mut(at) {
            operand.flags = new.flags();
            self.use_lists.note_flags(new.reg(), new.flags());
        }
    }

    pub fn set_kill(&mut self, at: OpRef, on: bool) {
        self.set_flag(at, RegFlags::KILL, on);
    }

    pub fn set_dead(&mut self, at: OpRef, on: bool) {
        self.set_flag(at, RegFlags::DEAD, on);
    }

    pub fn set_undef(&mut self, at: OpRef, on: bool) {
        self.set_flag(at, RegFlags::UNDEF, on);
    }

    /// Sets or clears `flag` on each register operand of `inst` that passes `test`.
    pub fn set_flag_where(&mut self, inst: Inst, flag: RegFlags, on: bool, test: impl Fn(Operand) -> bool) {
        for index in 0..self[inst].num_operands() {
            if test(self[inst].op(index)) {
                self.set_flag(inst.op(index), flag, on);
            }
        }
    }

    /// Makes the operand name the same lanes within `part`. For a physical register that is a sub-register of it.
    pub fn substitute(&mut self, at: OpRef, part: impl Into<RegPart>) {
        let (RegPart { reg, sub }, old) = (part.into(), self[at]);
        if !reg.is_phys() {
            return self.set_part(at, reg.part(self.facts.compose(sub, old.sub())));
        }
        if old.sub().is_some() && old.is_def() {
            self.set_undef(at, false);
        }
        self.set_part(at, self.phys_part(self.phys_part(reg, sub), old.sub()).into());
    }

    /// The sub-register `sub` of a physical register: itself for no index, `$noreg` if it has no such part.
    pub fn phys_part(&self, reg: Reg, sub: SubReg) -> Reg {
        if sub.is_none() { reg } else { self.facts.sub_reg(reg, sub).unwrap_or(Reg::NONE) }
    }

    /// [`substitute`](Self::substitute) for each operand of `inst` that names `from`.
    pub fn substitute_in(&mut self, inst: Inst, from: Reg, to: impl Into<RegPart>) {
        let to = to.into();
        for index in 0..self[inst].num_operands() {
            if self[inst].op(index).as_reg() == Some(from) {
                self.substitute(inst.op(index), to);
            }
        }
    }

    /// Adds an operand: an explicit one before the implicit ones, an implicit one at the end. Ties and early clobbers
    /// that the descriptor asks for are set. Returns where it went.
    pub fn add_operand(&mut self, inst: Inst, operand: impl Into<Operand>) -> OpRef {
        let operand = operand.into();
        let data = &self[inst];
        let goes_last = operand.is_implicit() || data.is_inline_asm();
        let implicit = data.operands.iter().rev().take_while(|other| !goes_last && other.is_implicit()).count();
        let at = inst.op(data.operands.len() - implicit);
        self.insert_operand(at, operand);
        if operand.is_reg()
            && !operand.is_implicit()
            && let Some(info) = self[inst].desc.operand(at.index)
        {
            if let Some(def) = info.tied_to().filter(|_| operand.is_use()) {
                self.tie(inst, def, at.index);
            }
            if info.is_early_clobber() {
                self.set_flag(at, RegFlags::EARLY_CLOBBER, true);
            }
        }
        at
    }

    pub fn add_implicit_use(&mut self, inst: Inst, reg: Reg) -> OpRef {
        self.add_operand(inst, Operand::new_reg(reg, RegFlags::IMPLICIT))
    }

    pub fn add_implicit_def(&mut self, inst: Inst, reg: Reg) -> OpRef {
        self.add_operand(inst, Operand::new_reg(reg, RegFlags::IMPLICIT_DEF))
    }

    /// Adds the implicit defs and uses that the descriptor lists.
    pub fn add_descriptor_implicits(&mut self, inst: Inst) {
        let desc = self[inst].desc;
        for reg in desc.implicit_defs() {
            self.add_implicit_def(inst, reg);
        }
        for reg in desc.implicit_uses() {
            self.add_implicit_use(inst, reg);
        }
    }

    /// Adds to `to` the implicit registers and register masks of `from`.
    pub fn copy_implicit_operands(&mut self, to: Inst, from: Inst) {
        for index in self[from].desc.num_operands()..self[from].num_operands() {
            let operand = self[from].op(index);
            if operand.is_implicit() || operand.as_reg_mask().is_some() {
                self.add_operand(to, operand);
            }
        }
    }

    /// Puts an untied operand at exactly this index.
    pub fn insert_operand(&mut self, at: OpRef, operand: impl Into<Operand>) {
        let at = at.inst.op(at.index.min(self[at.inst].num_operands()));
        self[at.inst].operands.insert(at.index, Operand::Imm(0));
        self.after_shift(at.inst.op(at.index + 1), 1);
        self.set_operand(at, operand);
    }

    pub fn remove_operand(&mut self, at: OpRef) {
        if at.index < self[at.inst].num_operands() {
            self.untie(at);
            let mut operand = self[at.inst].operands.remove(at.index);
            self.use_lists.unlink(&mut operand);
            self.after_shift(at, -1);
        }
    }

    /// Removes every operand from `count` on.
    pub fn truncate_operands(&mut self, inst: Inst, count: usize) {
        for index in (count..self[inst].num_operands()).rev() {
            self.remove_operand(inst.op(index));
        }
    }

    /// Mends use lists and ties after the operands from `first` on have moved `by` places.
    fn after_shift(&mut self, first: OpRef, by: i16) {
        let operands = &mut self.insts[first.inst].operands;
        if first.index >= operands.len() {
            return;
        }
        let old_first = first.index.wrapping_add_signed(-isize::from(by));
        for (index, operand) in operands.iter_mut().enumerate() {
            self.use_lists.reindex(*operand, index);
            if let Operand::Reg(operand) = operand
                && usize::from(operand.tie) > old_first
            {
                operand.tie = operand.tie.wrapping_add_signed(by);
            }
        }
    }

    /// Requires a def and a use to get the same register.
    pub fn tie(&mut self, inst: Inst, def: usize, used: usize) {
        for (from, to) in [(def, used), (used, def)] {
            if let Some(operand) = self.reg_operand_mut(inst.op(from)) {
                operand.tie = (to + 1) as u16;
            }
        }
    }

    pub fn untie(&mut self, at: OpRef) {
        for index in self[at].tied_to().into_iter().chain([at.index]) {
            if let Some(operand) = self.reg_operand_mut(at.inst.op(index)) {
                operand.tie = 0;
            }
        }
    }

    /// Clears the kill flag of each use in `inst` that overlaps `reg`.
    pub fn clear_kills_of(&mut self, inst: Inst, reg: Reg) {
        let facts = self.facts;
        let overlaps = |other: Reg| other == reg || (other.is_phys() && reg.is_phys() && facts.overlap(other, reg));
        self.set_flag_where(inst, RegFlags::KILL, false, |operand| operand.is_kill() && overlaps(operand.reg()));
    }

    /// Marks `inst` as the last reader of `reg`, with a new implicit operand if it has none and `add` is set. Kills of
    /// sub-registers become redundant and go. Returns whether the register is now killed.
    pub fn mark_killed(&mut self, inst: Inst, reg: Reg, add: bool) -> bool {
        let (mut found, mut redundant) = (false, SmallVec::<[usize; 4]>::new());
        for index in 0..self[inst].num_operands() {
            let operand = self[inst].op(index);
            if !operand.is_use() || operand.is_undef() || operand.is_debug() || operand.reg().is_none() {
                continue;
            }
            if operand.reg() == reg {
                // A tied physical register lives on in the result.
                if !found && (operand.is_kill() || (reg.is_phys() && operand.is_tied())) {
                    return true;
                }
                if !std::mem::replace(&mut found, true) {
                    self.set_kill(inst.op(index), true);
                }
            } else if operand.is_kill() && self.is_phys_within(operand.reg(), reg) {
                return true;
            } else if operand.is_kill() && self.is_phys_within(reg, operand.reg()) {
                redundant.push(index);
            }
        }
        self.drop_redundant(inst, &redundant, RegFlags::KILL);
        if !found && add {
            self.add_operand(inst, Operand::new_reg(reg, RegFlags::IMPLICIT | RegFlags::KILL));
        }
        found || add
    }

    /// Marks the defs of `reg` in `inst` as unread, in the manner of [`mark_killed`](Self::mark_killed).
    pub fn mark_dead(&mut self, inst: Inst, reg: Reg, add: bool) -> bool {
        let (mut found, mut redundant) = (false, SmallVec::<[usize; 4]>::new());
        for index in 0..self[inst].num_operands() {
            let operand = self[inst].op(index);
            if operand.is_def() && operand.reg() == reg && reg.is_some() {
                self.set_dead(inst.op(index), true);
                found = true;
            } else if operand.is_dead() && self.is_phys_within(operand.reg(), reg) {
                return true;
            } else if operand.is_dead() && self.is_phys_within(reg, operand.reg()) {
                redundant.push(index);
            }
        }
        self.drop_redundant(inst, &redundant, RegFlags::DEAD);
        if !found && add {
            self.add_operand(inst, Operand::new_reg(reg, RegFlags::IMPLICIT_DEF | RegFlags::DEAD));
        }
        found || add
    }

    /// Adds an implicit def of `reg` unless `inst` already writes all of it.
    pub fn mark_defined(&mut self, inst: Inst, reg: Reg) {
        let data = &self[inst];
        let defined =
            if reg.is_phys() { data.defines_reg(reg) } else { data.defs().any(|def| def.part() == reg.into()) };
        if !defined {
            self.add_implicit_def(inst, reg);
        }
    }

    fn is_phys_within(&self, outer: Reg, inner: Reg) -> bool {
        outer.is_phys() && inner.is_phys() && self.facts.is_sub_reg_or_same(outer, inner)
    }

    fn drop_redundant(&mut self, inst: Inst, indices: &[usize], flag: RegFlags) {
        for &index in indices.iter().rev() {
            let data = &self[inst];
            if data.op(index).is_implicit() && !(data.is_inline_asm() && inline_asm::group_of(data, index).is_some()) {
                self.remove_operand(inst.op(index));
            } else {
                self.set_flag(inst.op(index), flag, false);
            }
        }
    }
}
