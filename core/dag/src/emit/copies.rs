//! Copies to and from registers, between classes, and of the parts of registers.

use mir::{Opcode, Reg, RegClass, SubReg, build, op};

use super::Emitter;
use super::operands::SMALLEST_CLASS;
use crate::prelude::*;

impl Emitter<'_> {
    pub(super) fn copy_to(&self, node: Node) {
        let Some((to, value)) = self.d.as_copy_to(node) else { return };
        if to.is_virt() && self.is_undefined(value) {
            return self.append(node, build(op::IMPLICIT_DEF).def(to));
        }
        let from = self.d.reg(value).unwrap_or_else(|| self.register(value));
        if from != to {
            self.copy(node, to, from);
        }
    }

    /// `value` is in `reg` now.
    pub(super) fn copy_from(&mut self, value: Value, reg: Reg) {
        let d = self.d;
        let only_goes_back = || d.uses_of(value).iter().all(|at| d.as_copy_to(at.user) == Some((reg, value)));
        let home = if reg.is_virt() { None } else { self.facts.minimal_class(reg) };
        let reg = match home {
            Some(home) if self.facts.copy_cost(home).is_some() || !only_goes_back() => {
                self.copy_to_new(value.node, self.class_for_users(value).unwrap_or(home), reg)
            }
            _ => reg,
        };
        self.registers.insert(value, reg);
    }

    fn class_for_users(&self, value: Value) -> Option<RegClass> {
        let (d, facts) = (self.d, self.facts);
        if let Some(&reg) = self.destinations(value).first() {
            return Some(d.func().class(reg));
        }
        let asked = d.uses_of(value).into_iter().filter_map(|at| {
            let desc = d.desc(at.user)?;
            facts.allocatable_class(self.operand_class(desc, desc.num_defs() + at.slot)?)
        });
        let own = d.legal.is_legal(d.ty(value)).then(|| self.own_class(value));
        own.into_iter().chain(asked).reduce(|class, next| facts.common_sub_class(class, next).unwrap_or(class))
    }

    fn number(&self, node: Node, slot: usize) -> u16 {
        self.d.u64(self.d.arg(node, slot)).unwrap_or(0) as u16
    }

    pub(super) fn read_part(&mut self, node: Node) {
        let (d, whole, part) = (self.d, self.d.arg(node, 0), SubReg(self.number(node, 1)));
        let reg = d.reg(whole).unwrap_or_else(|| self.register(whole));
        let source = match reg.is_virt() {
            true => self.with_part(node, reg, part).part(part),
            false => d.func().phys_part(reg, part).into(),
        };
        let wanted = self.destinations(node.into()).first().copied();
        let to = wanted.unwrap_or_else(|| self.new_reg(self.own_class(node.into())));
        self.copy(node, to, source);
        self.registers.insert(node.into(), to);
    }

    /// The register, or a copy of it, in a class that has this part.
    fn with_part(&self, node: Node, reg: Reg, part: SubReg) -> Reg {
        let (d, class) = (self.d, self.d.func().class(reg));
        match self.facts.sub_class_with_sub_reg(class, part) {
            Some(fit) if fit == class || d.func_mut().constrain_leaving(reg, fit, SMALLEST_CLASS).is_some() => reg,
            _ => self.copy_to_new(node, self.class_with_part(d.ty(d.arg(node, 0)), node, part), reg),
        }
    }

    fn class_with_part(&self, ty: Ty, node: Node, part: SubReg) -> RegClass {
        let class = self.class_for(ty, self.d.is_divergent(node));
        self.facts.sub_class_with_sub_reg(class, part).unwrap_or(class)
    }

    pub(super) fn write_part(&mut self, node: Node, opcode: Opcode) {
        let (d, part) = (self.d, SubReg(self.number(node, 2)));
        let class = self.class_with_part(d.ty(node), node, part);
        let to = match self.destinations(node.into()).first() {
            Some(&reg) if self.facts.has_sub_class_or_same(class, d.func().class(reg)) => reg,
            _ => self.new_reg(class),
        };
        let inst = self.begin(node, build(opcode).def(to));
        d.args(node)[..3].iter().for_each(|&arg| self.add_operand(node, inst, arg, None));
        self.finish(inst);
        self.registers.insert(node.into(), to);
    }

    fn new_result(&mut self, node: Node, class: RegClass) -> Reg {
        let reg = self.new_reg(self.facts.allocatable_class(class).unwrap_or(class));
        self.registers.insert(node.into(), reg);
        reg
    }

    pub(super) fn change_class(&mut self, node: Node) {
        let to = self.new_result(node, RegClass(self.number(node, 1)));
        let inst = self.begin(node, build(op::COPY).def(to));
        self.add_operand(node, inst, self.d.arg(node, 0), None);
        self.finish(inst);
    }

    /// Its class narrows to one whose parts are those that it is given.
    pub(super) fn sequence(&mut self, node: Node) {
        let (d, mut class) = (self.d, RegClass(self.number(node, 0)));
        let to = self.new_result(node, class);
        let inst = self.begin(node, build(op::REG_SEQUENCE).def(to));
        for slot in (2..d.arg_count(node)).step_by(2) {
            let (value, part) = (d.arg(node, slot - 1), SubReg(self.number(node, slot)));
            self.add_operand(node, inst, value, None);
            if !d.is_passive(value) {
                // For an undefined part, llc makes a second register just to ask for its class.
                let reg = self.register(value);
                let narrower = self.facts.matching_super_class(class, d.func().class(reg), part);
                if let Some(narrower) = narrower.filter(|&it| it != class) {
                    class = narrower;
                    d.func_mut().set_class(to, class);
                }
            }
            self.add(inst, mir::Operand::Imm(part.0.into()));
        }
        self.finish(inst);
    }
}
