//! Which registers an instruction reads and writes, and whether it can be moved, removed or merged.

use crate::{Function, Inst, InstData, OpRef, Operand, Reg, RegClass, inline_asm, op};

impl InstData {
    fn overlap(&self, a: Reg, b: Reg) -> bool {
        a.is_some() && (a == b || (a.is_phys() && b.is_phys() && self.facts.overlap(a, b)))
    }

    fn covers(&self, outer: Reg, inner: Reg) -> bool {
        outer == inner || (outer.is_phys() && inner.is_phys() && self.facts.is_sub_reg_or_same(outer, inner))
    }

    /// The index of the first operand that passes `test`.
    pub fn find(&self, test: impl Fn(Operand) -> bool) -> Option<usize> {
        self.operands.iter().position(|&operand| test(operand))
    }

    /// The first use of `reg` or of a register that overlaps it.
    pub fn find_use(&self, reg: Reg) -> Option<usize> {
        self.find(|operand| operand.is_use() && self.overlap(operand.reg(), reg))
    }

    /// The first use of `reg` itself.
    pub fn find_exact_use(&self, reg: Reg) -> Option<usize> {
        self.find(|operand| operand.is_use() && operand.reg() == reg && reg.is_some())
    }

    /// The first def of `reg` or of a register that contains it.
    pub fn find_def(&self, reg: Reg) -> Option<usize> {
        self.find(|operand| operand.is_def() && self.covers(operand.reg(), reg))
    }

    /// The first def of `reg` itself.
    pub fn find_exact_def(&self, reg: Reg) -> Option<usize> {
        self.find(|operand| operand.is_def() && operand.reg() == reg)
    }

    /// The first def or register mask that changes any part of `reg`.
    pub fn find_clobber(&self, reg: Reg) -> Option<usize> {
        self.find(|operand| operand.clobbers(reg) || (operand.is_def() && self.overlap(operand.reg(), reg)))
    }

    /// Whether some use overlaps `reg`. Undefined uses count, partial defs do not.
    pub fn reads_reg(&self, reg: Reg) -> bool {
        self.find_use(reg).is_some()
    }

    pub fn kills_reg(&self, reg: Reg) -> bool {
        self.uses().any(|operand| operand.is_kill() && self.overlap(operand.reg(), reg))
    }

    /// Whether all of `reg` is written.
    pub fn defines_reg(&self, reg: Reg) -> bool {
        self.find_def(reg).is_some()
    }

    /// Whether any part of `reg` is written or clobbered.
    pub fn modifies_reg(&self, reg: Reg) -> bool {
        self.find_clobber(reg).is_some()
    }

    pub fn has_dead_def(&self, reg: Reg) -> bool {
        self.defs().any(|operand| operand.is_dead() && self.covers(operand.reg(), reg))
    }

    pub fn has_implicit_use(&self, reg: Reg) -> bool {
        self.implicit().iter().any(|operand| operand.is_use() && operand.reg() == reg)
    }

    pub fn all_defs_dead(&self) -> bool {
        self.defs().all(Operand::is_dead)
    }

    /// Whether the virtual register `reg` is read, counting a def that keeps its other parts, and whether it is written.
    pub fn reads_writes_virt(&self, reg: Reg) -> (bool, bool) {
        let (mut used, mut partly, mut wholly) = (false, false, false);
        for operand in self.operands.iter().filter(|operand| operand.as_reg() == Some(reg)) {
            if operand.is_use() {
                used |= !operand.is_undef();
            } else if operand.sub().is_some() && !operand.is_undef() {
                partly = true;
            } else {
                wholly = true;
            }
        }
        (used || (partly && !wholly), partly || wholly)
    }

    pub fn reads_virt(&self, reg: Reg) -> bool {
        self.reads_writes_virt(reg).0
    }
}

/// How closely [`Function::same_insts`] compares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sameness {
    Operands,
    /// Kill and dead flags too.
    Liveness,
    IgnoringDefs,
    IgnoringVirtualDefs,
}

impl Function {
    /// Whether two instructions, or two bundles, do the same.
    pub fn same_insts(&self, a: Inst, b: Inst, how: Sameness) -> bool {
        let same = |a: Inst, b: Inst| same_data(&self[a], &self[b], how);
        if !self[a].is_bundle() {
            return same(a, b);
        }
        self.bundle(a).count() == self.bundle(b).count() && self.bundle(a).zip(self.bundle(b)).all(|(a, b)| same(a, b))
    }

    /// Whether `inst` loads only memory that is always there and never changes.
    pub fn is_invariant_load(&self, inst: Inst) -> bool {
        let data = &self[inst];
        data.may_load()
            && !data.mems.is_empty()
            && data.mems.iter().all(|mem| {
                mem.is_unordered()
                    && !mem.is_store()
                    && ((mem.is_invariant() && mem.is_dereferenceable()) || mem.base.is_constant(&self.frame))
            })
    }

    /// Whether `inst` may be moved. `saw_store` says whether it would cross a store, and is set if it is one itself.
    pub fn is_safe_to_move(&self, inst: Inst, saw_store: &mut bool) -> bool {
        let data = &self[inst];
        if data.may_store() || data.is_call() || data.is_phi() || (data.may_load() && data.has_ordered_access()) {
            *saw_store = true;
            return false;
        }
        let pinned = data.is_position() || data.is_debug() || data.is_terminator() || data.is_inline_asm();
        if pinned
            || data.opcode == op::JUMP_TABLE_DEBUG_INFO
            || data.may_raise_fp_exception()
            || data.has_side_effects()
        {
            return false;
        }
        !(*saw_store && data.may_load() && !self.is_invariant_load(inst))
    }

    /// Whether `inst` is marked as repeatable, has one result, and depends on nothing but virtual registers.
    pub fn is_plainly_repeatable(&self, inst: Inst) -> bool {
        let (data, result) = (&self[inst], self[inst].op(0));
        if data.is_implicit_def() && data.num_operands() == 1 {
            return true;
        }
        let has_effects =
            data.is_not_duplicable() || data.may_store() || data.may_raise_fp_exception() || data.has_side_effects();
        let is_harmless = |operand: &Operand| match operand.reg() {
            reg if reg.is_phys() => operand.is_use() && self.is_constant_phys(reg),
            reg => !operand.is_def() || reg == result.reg(),
        };
        data.is_rematerializable()
            && result.reg().is_some()
            && !(has_effects || (result.sub().is_some() && data.reads_virt(result.reg())))
            && (!data.may_load() || self.is_invariant_load(inst))
            && data.operands.iter().all(is_harmless)
    }

    /// Inserts a copy of `origin` that has `result` in place of its first operand's register.
    pub fn repeat_as(&mut self, pos: crate::Pos, origin: Inst, result: crate::RegPart) -> Inst {
        let copy = self.duplicate(origin);
        self.substitute_in(copy, self[origin].op(0).reg(), result);
        self.insert(pos, copy);
        copy
    }

    /// Whether `inst` could go if nothing read its results.
    pub fn is_removable(&self, inst: Inst) -> bool {
        let data = &self[inst];
        let kept = data.opcode == op::LOCAL_ESCAPE || data.is_fake_use() || data.is_lifetime_marker();
        !kept && (data.is_phi() || self.is_safe_to_move(inst, &mut false))
    }

    /// Whether `inst` has no effect and no reader. `is_free` tells whether a physical register is dead after it.
    pub fn is_dead_inst(&self, inst: Inst, is_free: impl Fn(Reg) -> bool) -> bool {
        let data = &self[inst];
        let unread = |def: Operand| match def.reg() {
            reg if reg.is_phys() => is_free(reg) && !self.is_reserved(reg),
            reg => def.is_dead() || self.uses(reg).all(|at| at.inst == inst),
        };
        data.defs().all(unread) && !data.is_inline_asm() && (data.is_lifetime_marker() || self.is_removable(inst))
    }

    /// The class that the instruction's descriptor, or its inline assembly constraint, asks of this operand.
    pub fn required_class(&self, at: OpRef) -> Option<RegClass> {
        let data = &self[at.inst];
        if !data.is_inline_asm() {
            return data.desc.operand(at.index)?.class(self.hw_mode);
        }
        data.op(at.index).as_reg()?;
        let (_, group) = inline_asm::group_of(data, data.tied_def(at.index).unwrap_or(at.index))?;
        group.class().filter(|class| group.holds_registers() && usize::from(class.0) < self.facts.num_classes())
    }

    /// The largest subclass of `class` whose registers could stand in this operand.
    pub fn class_allowed_at(&self, at: OpRef, class: RegClass) -> Option<RegClass> {
        match (self[at].sub(), self.required_class(at)) {
            (sub, Some(required)) if sub.is_some() => self.facts.matching_super_class(class, required, sub),
            (sub, None) if sub.is_some() => self.facts.sub_class_with_sub_reg(class, sub),
            (_, Some(required)) => self.facts.common_sub_class(class, required),
            (_, None) => Some(class),
        }
    }
}

fn same_data(a: &InstData, b: &InstData, how: Sameness) -> bool {
    let same_operand = |(&x, &y): (&Operand, &Operand)| match how {
        Sameness::IgnoringDefs if x.is_def() => true,
        Sameness::IgnoringVirtualDefs if x.is_def() && x.is_virt() && y.is_virt() => true,
        Sameness::Liveness => x == y && x.is_kill() == y.is_kill() && x.is_dead() == y.is_dead(),
        _ => x == y,
    };
    let labels = |data: &InstData| {
        data.extras.as_ref().map_or((None, None, None), |it| (it.label_before, it.label_after, it.deactivation_symbol))
    };
    a.opcode == b.opcode
        && a.operands.len() == b.operands.len()
        && a.operands.iter().zip(&b.operands).all(same_operand)
        && !(a.is_debug() && a.loc.is_some() && b.loc.is_some() && a.loc != b.loc)
        && labels(a) == labels(b)
}
