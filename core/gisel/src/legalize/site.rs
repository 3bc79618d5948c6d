//! An instruction that is being rewritten.

use std::cell::RefCell;

use mir::ir::Float;
use mir::{Function, Inst, MemOperand};

use super::prelude::*;
use super::{Query, Target};
use crate::Builder;
use crate::known::Known;
use crate::nans::{Nan, Nans};

/// Calls nest, as in `m.to(result).sub(x, m.mul(q, y))`. A result has the type of the first operand unless [`Site::to`] says
/// otherwise, and a plain number stands for a constant of that type.
#[derive(Clone, Copy)]
pub struct Site<'a, 'f> {
    pub(super) builder: &'a RefCell<Builder<'f>>,
    pub target: &'a dyn Target,
    pub inst: Inst,
    pub(super) dest: Option<Dest>,
    pub(super) flags: InstFlags,
}

impl<'a, 'f> Site<'a, 'f> {
    pub(crate) fn new(builder: &'a RefCell<Builder<'f>>, target: &'a dyn Target, inst: Inst) -> Self {
        builder.borrow_mut().origin = Some(inst);
        Site { builder, target, inst, dest: None, flags: InstFlags::empty() }
    }

    /// The same builder, for reading another instruction.
    pub fn at(self, inst: Inst) -> Self {
        Site { inst, ..self }
    }

    pub fn read<T>(self, read: impl FnOnce(&Function) -> T) -> T {
        read(&self.builder.borrow())
    }

    pub fn edit<T>(self, edit: impl FnOnce(&mut Builder) -> T) -> T {
        edit(&mut self.builder.borrow_mut())
    }

    pub fn opcode(self) -> Opcode {
        self.read(|func| func[self.inst].opcode())
    }

    pub fn own_flags(self) -> InstFlags {
        self.read(|func| func[self.inst].flags)
    }

    pub fn has(self, flags: InstFlags) -> bool {
        self.own_flags().contains(flags)
    }

    pub fn operand(self, index: usize) -> Operand {
        self.read(|func| func[self.inst].op(index))
    }

    pub fn num_operands(self) -> usize {
        self.read(|func| func[self.inst].num_explicit())
    }

    pub fn reg(self, index: usize) -> Reg {
        self.operand(index).reg()
    }

    pub fn imm(self, index: usize) -> u32 {
        self.operand(index).imm() as u32
    }

    /// The first operands.
    pub fn regs<const N: usize>(self) -> [Reg; N] {
        std::array::from_fn(|index| self.reg(index))
    }

    pub fn results(self) -> Vec<Reg> {
        self.read(|func| func.results(self.inst))
    }

    pub fn inputs(self) -> Vec<Reg> {
        self.read(|func| func.inputs(self.inst))
    }

    /// Whether it has just so many results and then, after an intrinsic's name, at least so many inputs, all with types.
    /// The verifier does not ask that of an intrinsic.
    pub fn has_shape(self, results: usize, inputs: usize) -> bool {
        self.read(|func| {
            let (data, has_type) =
                (&func[self.inst], |it: &Operand| it.as_reg().and_then(|reg| func.type_of(reg)).is_some());
            let given = data.explicit_inputs().get(1..=inputs);
            data.explicit_defs().len() == results
                && given.is_some_and(|given| given.iter().chain(data.explicit_defs()).all(has_type))
        })
    }

    pub fn last_reg(self) -> Reg {
        self.reg(self.num_operands() - 1)
    }

    pub fn mem(self, index: usize) -> Option<MemOperand> {
        self.read(|func| func[self.inst].mems.get(index).copied())
    }

    pub fn ty(self, reg: Reg) -> Llt {
        self.read(|func| func.ty(reg))
    }

    pub fn bits(self, reg: Reg) -> u32 {
        self.ty(reg).bits()
    }

    pub fn def(self, reg: Reg) -> Option<Self> {
        self.read(|func| func.def_of(reg)).map(|def| self.at(def))
    }

    /// Beyond copies.
    pub fn source(self, reg: Reg) -> Option<Self> {
        self.read(|func| func.source_of(reg)).map(|def| self.at(def))
    }

    /// Beyond copies and changes of width.
    pub fn constant(self, reg: Reg) -> Option<Int> {
        self.read(|func| func.constant(reg))
    }

    pub fn is_never_nan(self, reg: Reg) -> bool {
        self.read(|func| func.worst_nan(reg) == Nan::None)
    }

    pub fn is_never_signaling(self, reg: Reg) -> bool {
        self.read(|func| func.worst_nan(reg) != Nan::Signaling)
    }

    /// The number of a `G_CONSTANT` that writes `reg` itself.
    pub fn plain_int(self, reg: Reg) -> Option<Int> {
        self.read(|func| func.made_by(reg, G_CONSTANT).and(func.plain_bits(reg)))
    }

    pub fn plain_float(self, reg: Reg) -> Option<Float> {
        self.read(|func| func.plain_float(reg))
    }

    pub fn known<T>(self, ask: impl FnOnce(&Known) -> T) -> T {
        self.read(|func| ask(&Known::new(func, self.target)))
    }

    pub fn is_integral(self, ty: Llt) -> bool {
        !ty.address_space.is_some_and(|space| self.read(|func| func.ir.layout().is_non_integral(space)))
    }

    /// What the target would do with another instruction.
    pub fn action(self, opcode: Opcode, types: &[Llt]) -> Action {
        self.target.action(&Query { opcode, types: types.into(), mem: None })
    }

    pub(crate) fn can_do(self, opcode: Opcode, types: &[Llt]) -> bool {
        matches!(self.action(opcode, types), Action::Legal | Action::Custom)
    }
}
