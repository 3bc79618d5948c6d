//! A function's registers: the table of virtual ones, and which physical ones are reserved, saved or used.

use std::ops::{Index, IndexMut};

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use crate::{Function, Inst, LaneMask, Llt, OpRef, Reg, RegBank, RegClass, RegSet, RegUnit, Span, Str};

#[derive(Clone, Debug, Default)]
pub struct VirtReg {
    /// `None` for a generic register.
    pub class: Option<RegClass>,
    pub bank: Option<RegBank>,
    pub ty: Option<Llt>,
    /// The name of `%name`.
    pub name: Option<Str>,
    /// The target's own kind of hint, or 0 when `hints` are simply registers to prefer.
    pub hint_kind: u32,
    pub hints: SmallVec<[Reg; 2]>,
    /// Bits that [`Syntax::virt_reg_flags`](crate::target::Syntax::virt_reg_flags) names.
    pub flags: u8,
    /// Where the input first mentions it.
    pub span: Option<Span>,
}

impl VirtReg {
    /// The register that the allocator should prefer, or `$noreg`.
    pub fn simple_hint(&self) -> Reg {
        self.hints.first().copied().filter(|_| self.hint_kind == 0).unwrap_or(Reg::NONE)
    }

    pub fn set_hint(&mut self, kind: u32, reg: Reg) {
        (self.hint_kind, self.hints) = (kind, smallvec::smallvec![reg]);
    }
}

/// A register that holds a value on entry, with the virtual register that receives it, if any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FunctionLiveIn {
    pub phys: Reg,
    pub virt: Reg,
}

impl Index<Reg> for Function {
    type Output = VirtReg;
    /// Any register that is not a virtual one of this function has no class, bank or type.
    fn index(&self, reg: Reg) -> &VirtReg {
        static NONE: VirtReg = VirtReg {
            class: None,
            bank: None,
            ty: None,
            name: None,
            hint_kind: 0,
            hints: SmallVec::new_const(),
            flags: 0,
            span: None,
        };
        self.virt_regs.get(reg.index()).filter(|_| reg.is_virt()).unwrap_or(&NONE)
    }
}

impl IndexMut<Reg> for Function {
    /// What is written for a register that is not virtual is dropped.
    fn index_mut(&mut self, reg: Reg) -> &mut VirtReg {
        self.virt_regs.get_mut(reg.index()).filter(|_| reg.is_virt()).unwrap_or(&mut self.no_virt_reg)
    }
}

impl Function {
    pub fn num_virt_regs(&self) -> usize {
        self.virt_regs.len()
    }

    /// All virtual registers that exist now, in order of creation, unused ones too.
    pub fn virt_regs(&self) -> impl DoubleEndedIterator<Item = Reg> + use<> {
        (0..self.virt_regs.len() as u32).map(Reg::virt)
    }

    pub fn add_virt_reg(&mut self, data: VirtReg) -> Reg {
        self.virt_regs.push(data);
        Reg::virt(self.virt_regs.len() as u32 - 1)
    }

    pub fn new_reg(&mut self, class: RegClass) -> Reg {
        self.add_virt_reg(VirtReg { class: Some(class), ..VirtReg::default() })
    }

    /// A new register with the class or bank, type and flags of `model`.
    pub fn new_reg_like(&mut self, model: Reg) -> Reg {
        let VirtReg { class, bank, ty, flags, .. } = self[model];
        self.add_virt_reg(VirtReg { class, bank, ty, flags, ..VirtReg::default() })
    }

    /// Forgets all virtual registers, once no instruction names one.
    pub fn clear_virt_regs(&mut self) {
        self.virt_regs.clear();
        self.live_ins.iter_mut().for_each(|live| live.virt = Reg::NONE);
    }

    /// The class of a virtual register, or the base class of a physical one.
    pub fn class_of(&self, reg: Reg) -> Option<RegClass> {
        if reg.is_phys() { self.facts.base_class(reg) } else { self[reg].class }
    }

    /// [`class_of`](Self::class_of) for code that has ruled out generic registers, which get the first class.
    pub fn class(&self, reg: Reg) -> RegClass {
        self.class_of(reg).unwrap_or(RegClass(0))
    }

    pub fn set_class(&mut self, reg: Reg, class: RegClass) {
        (self[reg].class, self[reg].bank) = (Some(class), None);
    }

    /// Narrows the class of `reg` to what it has in common with `class`. With `None` nothing has changed.
    pub fn constrain(&mut self, reg: Reg, class: RegClass) -> Option<RegClass> {
        self.constrain_leaving(reg, class, 0)
    }

    /// [`constrain`](Self::constrain), unless that leaves fewer than `least` registers to choose from.
    pub fn constrain_leaving(&mut self, reg: Reg, class: RegClass, least: usize) -> Option<RegClass> {
        let old = self[reg].class?;
        let new = self.facts.common_sub_class(old, class)?;
        (new == old || self.facts.class_regs(new).len() >= least).then(|| {
            self.set_class(reg, new);
            new
        })
    }

    /// Narrows the class, bank and type of `reg` so that it can stand in for `other`. Returns whether it could.
    pub fn constrain_like(&mut self, reg: Reg, other: Reg) -> bool {
        let VirtReg { class, bank, ty, .. } = self[other];
        if self[reg].ty.zip(ty).is_some_and(|(own, ty)| own != ty) {
            return false;
        }
        match (class, bank) {
            (None, None) => {}
            _ if self[reg].class.is_none() && self[reg].bank.is_none() => {
                (self[reg].class, self[reg].bank) = (class, bank)
            }
            (Some(class), _) if self.constrain(reg, class).is_some() => {}
            (None, _) if self[reg].class.is_none() && self[reg].bank == bank => {}
            _ => return false,
        }
        self[reg].ty = ty.or(self[reg].ty);
        true
    }

    /// Widens the class of `reg` as far as its operands allow. Returns whether it changed.
    pub fn widen_class(&mut self, reg: Reg) -> bool {
        let Some(old) = self[reg].class else { return false };
        let widest = Some(self.target.largest_legal_super_class(self, old)).filter(|&class| class != old);
        let allowed = |class, at| self.class_allowed_at(at, class).filter(|&class| class != old);
        let new = widest.and_then(|widest| self.mentions(reg).try_fold(widest, allowed));
        new.map(|class| self.set_class(reg, class)).is_some()
    }

    /// All the lanes that a virtual register has.
    pub fn lanes_of(&self, reg: Reg) -> LaneMask {
        self[reg].class.map_or(LaneMask::ALL, |class| self.facts.class_lanes(class))
    }

    /// Makes every operand that names `from`, defs too, name `to`.
    pub fn replace_reg(&mut self, from: Reg, to: Reg) {
        for at in self.all_mentions(from).collect::<SmallVec<[OpRef; 8]>>() {
            self.substitute(at, to);
        }
    }

    /// Clears the kill flag of every use of `reg`.
    pub fn clear_kills(&mut self, reg: Reg) {
        if !self.use_lists.forget_kills(reg) {
            return;
        }
        for at in self.all_uses(reg).filter(|&at| self[at].is_kill()).collect::<SmallVec<[OpRef; 4]>>() {
            self.set_kill(at, false);
        }
    }

    /// Whether `reg`, physical or virtual, is among the function's live-ins.
    pub fn is_function_live_in(&self, reg: Reg) -> bool {
        self.live_ins.iter().any(|live| live.phys == reg || live.virt == reg)
    }

    pub fn add_function_live_in(&mut self, phys: Reg) {
        self.live_ins.push(FunctionLiveIn { phys, virt: Reg::NONE });
    }

    /// Asks the target anew which registers are reserved.
    pub fn freeze_reserved(&mut self) {
        self.reserved = self.target.reserved_regs(self);
    }

    pub fn is_reserved(&self, reg: Reg) -> bool {
        self.reserved.contains(reg)
    }

    /// Reserves `reg` and everything that overlaps it.
    pub fn reserve(&mut self, reg: Reg) {
        self.reserved.extend(self.facts.aliases_and_self(reg));
    }

    pub fn is_reserved_unit(&self, unit: RegUnit) -> bool {
        let all_reserved =
            |root: Reg| self.is_reserved(root) && self.facts.super_regs(root).all(|reg| self.is_reserved(reg));
        self.facts.unit_roots(unit).any(all_reserved)
    }

    pub fn is_allocatable(&self, reg: Reg) -> bool {
        reg.is_phys() && self.facts.in_allocatable_class(reg) && !self.is_reserved(reg)
    }

    /// Whether the physical register holds one value throughout the function.
    pub fn is_constant_phys(&self, reg: Reg) -> bool {
        self.facts.is_constant(reg)
            || self.facts.overlapping(reg).all(|alias| !self.has_defs(alias) && !self.is_allocatable(alias))
    }

    /// Whether anything that overlaps `reg` is named by an instruction.
    pub fn is_phys_mentioned(&self, reg: Reg) -> bool {
        self.facts.overlapping(reg).any(|alias| self.is_mentioned(alias))
    }

    /// Whether anything that overlaps `reg` is named by an instruction, or a call clobbers it.
    pub fn is_phys_used(&self, reg: Reg) -> bool {
        self.is_clobbered_by_calls(reg) || self.is_phys_mentioned(reg)
    }

    /// Whether the function changes `reg`. What a call writes counts only if it can return.
    pub fn is_phys_modified(&self, reg: Reg) -> bool {
        self.is_clobbered_by_calls(reg)
            || self.facts.overlapping(reg).any(|alias| self.defs(alias).any(|at| !self.is_final_call(at.inst)))
    }

    /// The callee-saved registers that it [changes](Self::is_phys_modified). Each has hundreds of aliases, so this reads the code.
    pub fn modified_callee_saved_regs(&self) -> Vec<Reg> {
        let mut regs = self.callee_saved_regs();
        if regs.is_empty() {
            return regs;
        }
        let mut written = FixedBitSet::with_capacity(self.facts.num_units());
        for inst in self.whole_body().filter(|&inst| !self.is_final_call(inst)) {
            written.extend(self[inst].defs().flat_map(|def| self.facts.units(def.reg())).map(RegUnit::index));
        }
        regs.retain(|&reg| {
            self.is_clobbered_by_calls(reg) || self.facts.units(reg).any(|unit| written.contains(unit.index()))
        });
        regs
    }

    pub fn is_clobbered_by_calls(&self, reg: Reg) -> bool {
        self.call_masks.iter().any(|mask| mask.clobbers(reg))
    }

    fn is_final_call(&self, inst: Inst) -> bool {
        let data = &self[inst];
        data.is_call() && self[self.block_of(inst)].succs.is_empty() && !self.has_attr("uwtable") && {
            let callee = data.operands.iter().find_map(|operand| self.ir.function(operand.as_global()?));
            callee.is_some_and(|callee| callee.has_attr("noreturn") && callee.has_attr("nounwind"))
        }
    }

    /// The registers that this function must preserve.
    pub fn callee_saved_regs(&self) -> Vec<Reg> {
        self.own_callee_saved.clone().unwrap_or_else(|| self.target.callee_saved_regs(self))
    }

    /// The callee-saved registers that are not saved because the function leaves them alone.
    pub fn pristine_regs(&self) -> RegSet {
        if !self.frame.callee_saves_valid {
            return RegSet::new();
        }
        let mut pristine: RegSet = self.callee_saved_regs().into_iter().collect();
        for save in &self.frame.callee_saves {
            for reg in self.facts.sub_regs_and_self(save.reg) {
                pristine.remove(reg);
            }
        }
        pristine
    }
}
