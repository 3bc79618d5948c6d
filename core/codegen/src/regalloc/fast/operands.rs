//! Allocating the operands of one instruction: its results, then what a call clobbers, then its inputs.

use std::cmp::Reverse;

use mir::{Arrange, Function, Inst, OpRef, Operand, Reg, RegClass, RegFlags, Result, build, op};
use smallvec::SmallVec;

use super::{Allocator, Holder, Live};

fn is_tied_to_value(func: &Function, at: OpRef) -> bool {
    func[at].tied_to().is_some_and(|other| !func[at.inst].op(other).is_undef())
}

/// Whether a result's register is busy while the instruction reads its inputs.
fn lives_through(func: &Function, at: OpRef) -> bool {
    func[at].is_early_clobber() || is_tied_to_value(func, at) || (func[at].sub().is_some() && !func[at].is_undef())
}

impl Allocator<'_> {
    fn operands_where(&self, inst: Inst, test: impl Fn(Operand) -> bool) -> SmallVec<[OpRef; 4]> {
        self.func[inst].indexed().filter(|&(_, operand)| test(operand)).map(|(index, _)| inst.op(index)).collect()
    }

    fn is_unreserved_phys(&self, operand: Operand) -> bool {
        operand.is_phys() && !self.func.is_reserved(operand.reg())
    }

    pub(super) fn allocate_inst(&mut self, inst: Inst) -> Result<()> {
        self.mark += 2;
        self.masks = self.func[inst].operands().iter().filter_map(|operand| operand.as_reg_mask()).collect();
        self.in_bundle.clear();
        let reads_phys = self.func[inst].operands().iter().any(|&it| it.reads() && self.is_unreserved_phys(it));
        for at in self.operands_where(inst, |it| it.is_def() && self.is_unreserved_phys(it)) {
            if !self.claim(at)? {
                self.func.set_dead(at, true);
            }
        }
        self.allocate_defs(inst)?;
        self.release_defs(inst);
        self.vacate_clobbered(inst)?;
        for at in self.operands_where(inst, |it| reads_phys && it.reads() && self.is_unreserved_phys(it)) {
            if !self.claim(at)? {
                self.func.set_kill(at, true);
            }
            self.set_mark(self.func[at].reg(), self.mark + 1);
        }
        self.allocate_uses(inst)?;
        for at in self.operands_where(inst, |it| it.is_def() && it.is_early_clobber() && it.is_phys()).into_iter().rev()
        {
            if !self.func[inst].reads_reg(self.func[at].reg()) {
                self.release(self.func[at].reg());
            }
        }
        if self.func[inst].is_bundle() {
            for (at, operand) in self.func.bundle_operands(inst).filter(|(at, _)| at.inst != inst).collect::<Vec<_>>() {
                self.in_bundle.get(&operand.reg()).copied().map(|phys| self.rewrite(inst, at, phys));
            }
        }
        Ok(())
    }

    /// Takes a register that an operand names. Returns whether it was in use below.
    fn claim(&mut self, at: OpRef) -> Result<bool> {
        let phys = self.func[at].reg();
        let was_used = self.vacate(at.inst, phys)?;
        self.set_holder(phys, Holder::Fixed);
        Ok(was_used)
    }

    fn allocate_defs(&mut self, inst: Inst) -> Result<()> {
        let open_defs = |this: &Self| this.operands_where(inst, |it| it.is_def() && this.is_wanted(it.reg()));
        let any_through = open_defs(self).into_iter().any(|at| lives_through(self.func, at));
        // Rewriting an operand may add and remove others, and then the list is made again.
        'anew: loop {
            let mut defs = open_defs(self);
            if any_through {
                for at in self.operands_where(inst, |it| it.is_phys() && it.reads()) {
                    self.set_mark(self.func[at].reg(), self.mark);
                }
                self.sort_hardest_first(inst, &mut defs);
            }
            for at in defs {
                let through = lives_through(self.func, at);
                if through {
                    self.prepare_live_through(at)?;
                }
                if self.define(at, through)? {
                    continue 'anew;
                }
            }
            return Ok(());
        }
    }

    /// First the results whose class this instruction could use up, then those that are written whole or live through.
    fn sort_hardest_first(&self, inst: Inst, defs: &mut [OpRef]) {
        let (func, facts) = (&*self.func, self.func.facts);
        let competes = |reg: Reg, class: RegClass| match reg {
            _ if reg.is_virt() => self.is_wanted(reg) && facts.has_sub_class_or_same(func.class(reg), class),
            _ => facts.class_regs(class).any(|member| facts.overlap(member, reg)),
        };
        defs.arrange_by_costly_key(|&at| {
            let (def, class) = (func[at], func.class(func[at].reg()));
            let size = self.orders.regs(func, class).len();
            let is_scarce = size < func[inst].num_operands()
                && size < func[inst].defs().filter(|it| competes(it.reg(), class)).count();
            Reverse((is_scarce, def.is_early_clobber() || def.is_tied() || (def.sub().is_none() && !def.is_undef())))
        });
    }

    /// Moves a result to another register, with a copy back afterwards, if the instruction needs the one that it has.
    fn prepare_live_through(&mut self, at: OpRef) -> Result<()> {
        let (inst, def) = (at.inst, self.func[at]);
        let Some(&Live { phys, .. }) = self.live.get(&def.reg()) else { return Ok(()) };
        if let Some(old) = phys.filter(|&old| self.is_taken(old, true)) {
            self.release(old);
            let new = self.assign(inst, def.reg(), None, true)?;
            self.func.emit(self.func.after(inst), build(op::COPY).def(old).killed(new).derived_from(inst));
        }
        self.live[&def.reg()].is_read |= def.sub().is_some() && !def.is_undef();
        Ok(())
    }

    /// The state of an operand's register. At its last mention in the block the operand gets `last`, a kill or dead
    /// flag, unless another block may read the value.
    fn meet(&mut self, at: OpRef, last: RegFlags) -> Live {
        let reg = self.func[at].reg();
        if let Some(&live) = self.live.get(&reg) {
            return live;
        }
        let live = Live {
            leaves_block: !self.func[at].flags().contains(last) && self.may_leave_block(reg),
            ..Live::default()
        };
        self.func.set_flag(at, last, !live.leaves_block);
        self.live.insert(reg, live);
        live
    }

    /// Returns whether the instruction's operands may have been rearranged, here and below.
    fn define(&mut self, at: OpRef, through: bool) -> Result<bool> {
        let (inst, reg, live) = (at.inst, self.func[at].reg(), self.meet(at, RegFlags::DEAD));
        let phys = live.phys.map_or_else(|| self.assign(inst, reg, None, through), Ok)?;
        if live.is_reloaded || live.leaves_block {
            let is_stored = !self.func[inst].is_implicit_def();
            if is_stored {
                self.store(inst, reg, phys, live)?;
            }
            self.live[&reg] = Live { phys: Some(phys), is_read: live.is_read && !is_stored, ..Live::default() };
        }
        Ok(self.settle(at, phys))
    }

    fn release_defs(&mut self, inst: Inst) {
        for at in self.operands_where(inst, |it| it.is_def() && it.is_phys()).into_iter().rev() {
            let def = self.func[at];
            // An index is left on a rewritten partial result until here, to show that the rest stays live.
            if def.sub().is_some() {
                self.func.set_sub(at, mir::SubReg::NONE);
            } else if !is_tied_to_value(self.func, at) && !def.is_early_clobber() && !self.func.is_reserved(def.reg()) {
                self.release(def.reg());
                self.set_mark(def.reg(), 0);
            }
        }
    }

    fn vacate_clobbered(&mut self, inst: Inst) -> Result<()> {
        for &mask in &self.masks {
            if !self.func.call_masks.contains(&mask) {
                self.func.call_masks.push(mask);
            }
        }
        for at in (0..self.live.len()).take(if self.masks.is_empty() { 0 } else { usize::MAX }) {
            if let Some(phys) = self.live[at].phys.filter(|&phys| self.masks.iter().any(|mask| mask.clobbers(phys))) {
                self.vacate(inst, phys)?;
            }
        }
        Ok(())
    }

    fn allocate_uses(&mut self, inst: Inst) -> Result<()> {
        let mut index = 0;
        while index < self.func[inst].num_operands() {
            let operand = self.func[inst].op(index);
            let is_open = operand.is_use() && !operand.is_undef() && self.is_wanted(operand.reg());
            index = if is_open && self.read(inst.op(index))? { 0 } else { index + 1 };
        }
        // These come last, so that one which shares its register with a real use gets the same.
        for at in self.operands_where(inst, |it| it.is_use() && self.is_wanted(it.reg())) {
            let (reg, sub) = (self.func[at].reg(), self.func[at].sub());
            let any = || self.orders.regs(self.func, self.func.class(reg)).first().copied();
            let phys =
                self.live.get(&reg).and_then(|live| live.phys).or_else(any).ok_or_else(|| self.exhausted(inst, reg))?;
            self.func.set_part(at, self.func.phys_part(phys, sub).into());
            self.func.set_flag(at, RegFlags::RENAMABLE, true);
        }
        Ok(())
    }

    fn read(&mut self, at: OpRef) -> Result<bool> {
        let (inst, reg) = (at.inst, self.func[at].reg());
        self.note_outside_defs(reg);
        let (live, data) = (self.meet(at, RegFlags::KILL), &self.func[inst]);
        let hint = Some(data.op(0).reg()).filter(|to| data.is_copy() && data.op(1).sub().is_none() && to.is_phys());
        let phys = live.phys.map_or_else(|| self.assign(inst, reg, hint, false), Ok)?;
        self.live[&reg].is_read = true;
        Ok(self.settle(at, phys))
    }

    fn settle(&mut self, at: OpRef, phys: Reg) -> bool {
        if self.func[at.inst].is_bundle() {
            self.in_bundle.insert(self.func[at].reg(), phys);
        }
        self.set_mark(phys, self.mark + 1);
        self.rewrite(at.inst, at, phys)
    }

    /// Puts `phys` in an operand. What a flag said of the whole virtual register goes to an implicit operand of `owner`.
    pub(super) fn rewrite(&mut self, owner: Inst, at: OpRef, phys: Reg) -> bool {
        let (old, func) = (self.func[at], &mut *self.func);
        func.set_reg(at, func.phys_part(phys, old.sub()));
        func.set_flag(at, RegFlags::RENAMABLE, true);
        if old.sub().is_none() {
            return false;
        } else if old.is_use() {
            func.set_sub(at, mir::SubReg::NONE);
        }
        let starts_value = old.is_def() && old.is_undef();
        if old.is_kill() {
            func.mark_killed(owner, phys, true);
        } else if starts_value && old.is_dead() {
            func.mark_dead(owner, phys, true);
        } else if starts_value {
            func.mark_defined(owner, phys);
        }
        old.is_kill() || starts_value
    }
}
