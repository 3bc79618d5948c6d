//! An instruction of the target.

use mir::{Desc, DescFlags, Inst, Reg, RegFlags, build, op};

use super::Emitter;
use crate::prelude::*;

/// Flags that an instruction does not take from its node.
const DROPPED: Flags = Flags::NON_NEGATIVE.union(Flags::IN_BOUNDS).union(Flags::NO_UNSIGNED_SIGNED_WRAP);
/// Those that it takes even without a result.
const ALWAYS_KEPT: Flags = Flags::UNPREDICTABLE.union(Flags::NO_MERGE);

impl Emitter<'_> {
    pub(super) fn instruction(&mut self, node: Node, desc: Desc) {
        let (d, results) = (self.d, self.d.value_count(node));
        let flags = if results > 0 { d.flags(node) - DROPPED } else { d.flags(node) & ALWAYS_KEPT };
        let mems = if let Data::Mems(mems) = d.data(node) { mems } else { Vec::new() };
        let inst = self.begin(node, build(desc.opcode()).flags(flags).mems(&mems));
        for index in (0..desc.num_defs()).take_while(|_| results > 0) {
            let reg = self.result_register(node, desc, index);
            self.add(inst, reg.with(RegFlags::DEF));
            self.registers.insert(node.result(index), reg);
        }
        let mut args = d.args(node).into_vec();
        let glue = args.pop_if(|last| d.ty(*last) == Ty::GLUE);
        args.pop_if(|last| d.ty(*last) == Ty::OTHER && !matches!(d.op(*last), Op::BasicBlock | Op::MDNode));
        for (index, arg) in (desc.num_defs()..).zip(args) {
            self.add_operand(node, inst, arg, self.operand_class(desc, index));
        }
        self.finish(inst);
        self.settle_fixed_results(node, inst, desc);
        if let Some(glue) = glue.filter(|&it| d.opcode(it) == Some(op::CONVERGENCECTRL_GLUE)) {
            self.add(inst, self.register(d.arg(glue, 0)).with(RegFlags::IMPLICIT));
        }
        if desc.has(DescFlags::POST_ISEL_HOOK) {
            self.hooks.adjust(&mut d.func_mut(), inst);
        }
    }

    /// A value that is only copied on goes straight to its destination, if the class is just right.
    fn result_register(&self, node: Node, desc: Desc, index: usize) -> Reg {
        let (d, value) = (self.d, node.result(index));
        let mut class = self.operand_class(desc, index).and_then(|it| self.facts.allocatable_class(it));
        if index < d.value_count(node) && d.legal.is_legal(d.ty(value)) {
            let is_divergent = d.is_divergent(node) || class.is_some_and(|it| self.hooks.is_divergent_class(it));
            let own = self.class_for(d.ty(value), is_divergent);
            class = Some(class.map_or(own, |class| self.facts.common_sub_class(class, own).unwrap_or(class)));
        }
        let Some(class) = class else { return d.func_mut().add_virt_reg(mir::VirtReg::default()) };
        let wanted =
            self.destinations(value).into_iter().find(|&reg| !self.is_repeated && d.func().class(reg) == class);
        wanted.unwrap_or_else(|| self.new_reg(class))
    }

    /// Copies out those that have users, and marks dead those that nothing reads.
    fn settle_fixed_results(&mut self, node: Node, inst: Inst, desc: Desc) {
        let (d, mut read) = (self.d, Vec::new());
        for (index, reg) in (desc.num_defs()..d.value_count(node)).zip(desc.implicit_defs()) {
            if d.is_used(node.result(index)) {
                read.push(reg);
                self.copy_from(node.result(index), reg);
            }
        }
        for follower in std::iter::successors(d.glued_user(node), |&it| d.glued_user(it)) {
            read.extend(d.as_copy_from(follower));
            if let Some(desc) = d.desc(follower) {
                read.extend(desc.implicit_uses().chain(d.args(follower).into_iter().filter_map(|arg| d.reg(arg))));
            }
        }
        read.retain(|reg| !reg.is_virt());
        if desc.has(DescFlags::CALL) && d.func().has_attr("strictfp") {
            read.push(self.hooks.rounding_register());
        }
        if read.is_empty() && desc.implicit_defs().len() == 0 {
            return;
        }
        let mut func = d.func_mut();
        let is_unread = |it: mir::Operand| !read.iter().any(|&reg| self.facts.overlap(reg, it.reg()));
        func.set_flag_where(inst, RegFlags::DEAD, true, |it| it.is_def() && it.is_phys() && is_unread(it));
        if func[inst].operands().iter().any(|it| it.as_reg_mask().is_some()) {
            read.into_iter().for_each(|reg| func.mark_defined(inst, reg));
        }
    }
}
