//! A node's operands as an instruction's.

use mir::{Inst, Operand, Reg, RegClass, RegFlags, build, op};

use super::Emitter;
use crate::prelude::*;

/// A register is copied rather than narrowed to a class with fewer members.
pub(super) const SMALLEST_CLASS: usize = 4;

impl Emitter<'_> {
    pub(super) fn is_undefined(&self, value: Value) -> bool {
        self.d.opcode(value) == Some(op::IMPLICIT_DEF)
    }

    pub(super) fn register(&self, value: Value) -> Reg {
        if let Some(&reg) = self.registers.get(&value) {
            return reg;
        }
        if !self.is_undefined(value) {
            self.d.fail(value, Error::bug(format!("{} is used as a register", self.d.op_name(value))));
        }
        let reg = self.new_reg(self.own_class(value));
        self.append(value.node, build(op::IMPLICIT_DEF).def(reg));
        reg
    }

    /// Adds `value` to the instruction for `user`. `class` is what the operand in that place allows.
    pub(super) fn add_operand(&self, user: Node, inst: Inst, value: Value, class: Option<RegClass>) {
        let d = self.d;
        let operand = match d.data(value) {
            _ if !d.is_passive(value) => self.computed(user, inst, value, class),
            Data::Int(number) | Data::OpaqueInt(number) if let Some(number) = number.to_i64() => Operand::Imm(number),
            Data::Reg(reg) => self.named(inst, value, reg, class),
            Data::RegMask(mask) => Operand::RegMask(mask),
            Data::Block(block) => Operand::Block(block),
            Data::Frame(index) => Operand::Frame(index),
            Data::Symbol(symbol) => Operand::Symbol(symbol),
            _ => return d.fail(user, Error::unsupported(format_args!("{} as an operand", d.op_name(value)))),
        };
        self.add(inst, operand);
    }

    fn computed(&self, user: Node, inst: Inst, value: Value, class: Option<RegClass>) -> Operand {
        let (d, mut reg) = (self.d, self.register(value));
        let least = if self.is_undefined(value) { 0 } else { SMALLEST_CLASS };
        if let Some(class) = class
            && (!reg.is_virt() || d.func_mut().constrain_leaving(reg, class, least).is_none())
        {
            reg = self.copy_to_new(user, self.facts.allocatable_class(class).unwrap_or(class), reg);
        }
        let data = &d.func()[inst];
        let is_tied = data.desc().operand(next_index(data)).is_some_and(|it| it.tied_to().is_some());
        let is_token = d
            .opcode(value)
            .is_some_and(|it| (op::CONVERGENCECTRL_ENTRY.0..=op::CONVERGENCECTRL_GLUE.0).contains(&it.0));
        let is_last = d.has_one_use(value) && d.op(value) != Op::CopyFromReg && !self.is_repeated;
        reg.with(RegFlags::KILL.when(is_last && !is_tied && !is_token))
    }

    fn named(&self, inst: Inst, value: Value, mut reg: Reg, class: Option<RegClass>) -> Operand {
        let (d, ty) = (self.d, self.d.ty(value));
        if let Some(class) = class.and_then(|it| self.facts.allocatable_class(it))
            && reg.is_virt()
            && d.legal.is_legal(ty)
            && self.class_for(ty, d.is_divergent(value) || self.hooks.is_divergent_class(class)) != class
        {
            reg = self.copy_to_new(value.node, class, reg);
        }
        let data = &d.func()[inst];
        reg.with(RegFlags::IMPLICIT.when(next_index(data) >= data.desc().num_operands() && !data.is_variadic()))
    }
}

fn next_index(inst: &mir::InstData) -> usize {
    inst.num_operands() - inst.operands().iter().rev().take_while(|it| it.is_implicit()).count()
}
