//! The instruction that is being selected, and the ways to give registers their classes.

use std::ops::{Deref, DerefMut};

use mir::{
    Emitter, Error, Function, Inst, Llt, MemOperand, OpRef, Opcode, Operand, Reg, RegBank, RegClass, SubReg, VirtReg,
    build, op,
};
use smallvec::SmallVec;

use super::Target;
use crate::{Generic, Types};

/// It writes just before the root, and stands in for the function.
pub struct Site<'f> {
    out: Emitter<'f>,
    pub(super) target: &'f dyn Target,
    pub root: Inst,
    pub(super) error: Option<Error>,
}

impl<'f> Deref for Site<'f> {
    type Target = Emitter<'f>;
    fn deref(&self) -> &Emitter<'f> {
        &self.out
    }
}

impl<'f> DerefMut for Site<'f> {
    fn deref_mut(&mut self) -> &mut Emitter<'f> {
        &mut self.out
    }
}

/// Reading.
impl<'f> Site<'f> {
    pub(super) fn new(func: &'f mut Function, root: Inst, target: &'f dyn Target) -> Site<'f> {
        Site { out: func.emitter(root), target, root, error: None }
    }

    pub fn opcode(&self) -> Opcode {
        self[self.root].opcode()
    }

    /// The first operands of the root.
    pub fn operands<const N: usize>(&self) -> [Operand; N] {
        std::array::from_fn(|index| self.source(index))
    }

    /// The same as registers. An operand of another kind gives `$noreg`.
    pub fn regs<const N: usize>(&self) -> [Reg; N] {
        self.operands().map(|operand| operand.as_reg().unwrap_or(Reg::NONE))
    }

    /// What an intrinsic is called with, or the inputs of any other instruction.
    pub fn arguments_of(&self, inst: Inst) -> SmallVec<[Operand; 4]> {
        self[inst].explicit_inputs()[usize::from(self.intrinsic(inst).is_some())..].into()
    }

    pub fn arguments<const N: usize>(&self) -> Option<[Operand; N]> {
        self.arguments_of(self.root).first_chunk().copied()
    }

    pub fn access(&self) -> Option<MemOperand> {
        self[self.root].mems.first().copied()
    }

    pub fn bank(&self, reg: Reg) -> Option<RegBank> {
        self.target.bank_of(self, reg)
    }

    /// Those of its type, or else of its class.
    pub fn bits(&self, reg: Reg) -> u32 {
        self.type_of(reg).map_or_else(|| self.class_of(reg).map_or(0, |it| self.facts.class_bits(it)), Types::bits)
    }

    pub fn class_in(&self, bank: RegBank, bits: u32) -> Option<RegClass> {
        self.target.class_in(self, bank, bits)
    }

    /// The class for its bank and size, whichever it has.
    pub fn widest_class(&self, reg: Reg) -> Option<RegClass> {
        self.class_in(self.bank(reg)?, self.bits(reg))
    }

    /// The class that it gets if nothing asks for less.
    pub fn own_class(&self, reg: Reg) -> Option<RegClass> {
        match self[reg].class {
            Some(class) => self.facts.allocatable_class(class),
            None => self.class_in(self.own_bank(reg)?, self.bits(reg)),
        }
    }
}

/// Classes.
impl Site<'_> {
    /// Fails if the register's bank or class has nothing in common with `class`.
    pub fn narrow(&mut self, reg: Reg, class: RegClass) -> Option<()> {
        if self[reg].class.is_some() {
            return self.constrain(reg, class).map(drop);
        }
        if self[reg].bank.is_some_and(|bank| !self.facts.bank_covers(bank, class)) {
            return None;
        }
        self.set_class(reg, class);
        Some(())
    }

    pub fn narrow_all(&mut self, regs: &[Reg], class: RegClass) -> Option<()> {
        regs.iter().try_for_each(|&reg| self.narrow(reg, class))
    }

    /// Gives it its [own class](Self::own_class), if it has one.
    pub fn settle(&mut self, reg: Reg) -> Option<()> {
        self.own_class(reg).map_or(Some(()), |class| self.narrow(reg, class))
    }

    /// Narrows it to the [class of its bank](Self::widest_class).
    pub fn narrow_to_bank(&mut self, reg: Reg) -> Option<()> {
        self.narrow(reg, self.widest_class(reg)?)
    }

    /// Sets a class where there is none yet, whatever the bank.
    pub fn assume(&mut self, reg: Reg, class: RegClass) {
        if self[reg].class.is_none() {
            self.set_class(reg, class);
        }
    }

    /// Brings an operand into `class`, through a copy if its register cannot be narrowed.
    pub fn fit(&mut self, at: OpRef, class: RegClass) {
        let operand = self[at];
        if !operand.is_virt() || self.narrow(operand.reg(), class).is_some() {
            return;
        }
        let (old, new) = (operand.reg(), self.new_reg(class));
        let (place, copy) = match operand.is_def() {
            true => (self.after(at.inst), build(op::COPY).def(old).reg(new)),
            false => (self.before(at.inst), build(op::COPY).def(new).reg(old)),
        };
        self.emit(place, copy.derived_from(at.inst));
        self.set_reg(at, new);
    }

    /// Fits each operand to what the opcode asks for.
    pub fn fit_all(&mut self, inst: Inst) {
        for index in 0..self[inst].num_explicit() {
            let (operand, Some(info)) = (self[inst].op(index), self[inst].desc().operand(index)) else { continue };
            if !operand.is_virt() {
                continue;
            }
            if let Some(wanted) = info.class(self.hw_mode) {
                let common = self.own_class(operand.reg()).and_then(|own| self.facts.common_sub_class(wanted, own));
                if let Some(class) = self.facts.allocatable_class(common.unwrap_or(wanted)) {
                    self.fit(inst.op(index), class);
                }
            }
            if let Some(def) = info.tied_to().filter(|&def| operand.is_use() && !self[inst].op(def).is_tied()) {
                self.tie(inst, def, index);
            }
        }
    }

    /// Fits the result and the parts of a `REG_SEQUENCE` to `class`.
    pub fn fit_sequence(&mut self, inst: Inst, class: RegClass) {
        self.fit(inst.op(0), class);
        for index in (1..self[inst].num_operands()).step_by(2) {
            if let Some(part) = self.facts.sub_reg_class(class, self[inst].op(index + 1).imm_sub()) {
                self.fit(inst.op(index), part);
            }
        }
    }
}

/// Writing.
impl Site<'_> {
    /// `result = opcode inputs`, with all operands fitted.
    pub fn fitted(&mut self, opcode: Opcode, result: Reg, inputs: impl IntoIterator<Item = Operand>) -> Inst {
        let inst = self.put(opcode, result, inputs);
        self.fit_all(inst);
        inst
    }

    /// The root itself gets the opcode and these operands, and keeps its flags.
    pub fn turn_into(&mut self, opcode: Opcode, operands: impl IntoIterator<Item = Operand>) {
        let root = self.root;
        self.truncate_operands(root, 0);
        self.set_opcode(root, opcode);
        for operand in operands {
            self.add_operand(root, operand);
        }
        self.add_descriptor_implicits(root);
    }

    pub fn copy(&mut self, result: Reg, source: impl Into<Operand>) -> Inst {
        self.put(op::COPY, result, [source.into()])
    }

    /// A part of `whole`, in a new register.
    pub fn part(&mut self, class: RegClass, whole: Reg, index: SubReg) -> Reg {
        self.value(class, op::COPY, [whole.part(index).into()])
    }

    /// Marks the fixed registers that an instruction writes as unread.
    pub fn ignore_implicit_results(&mut self, inst: Inst) {
        self.set_flag_where(inst, mir::RegFlags::DEAD, true, |operand| operand.is_def() && operand.is_implicit());
    }

    /// One that has neither a bank nor a class yet.
    pub fn register_of(&mut self, ty: Llt) -> Reg {
        self.add_virt_reg(VirtReg { ty: Some(ty), ..VirtReg::default() })
    }

    /// Ends the pass with an error that no fall back to the DAG takes away.
    pub fn give_up(&mut self, error: Error) -> Option<()> {
        self.error = Some(error);
        Some(())
    }

    /// Says how the root was selected.
    pub fn tell(&self, rule: &str) {
        self.did(&[self.root], || format!("selected by the rule {rule}"));
    }
}
