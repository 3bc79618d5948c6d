//! Writes the scheduled nodes to their block as MIR, with a virtual register for each value.
//!
//! ```text
//! t7: i32 = V_ADD_U32_e64 t2, t4, 0
//! t9: ch = CopyToReg entry, %5, t7   =>   %5:vgpr_32 = V_ADD_U32_e64 %0, %1, 0, implicit $exec
//! ```

mod assembly;
mod copies;
mod instructions;
mod operands;
mod variables;

use std::rc::Rc;

use mir::{Facts, Function, Inst, NewInst, Opcode, Reg, RegClass, Traits, build, op};
use rustc_hash::FxHashMap;

use crate::prelude::*;
use crate::schedule::{Step, Work};
use crate::variables::Binding;

pub trait Hooks {
    /// Whether its registers hold a value for each lane.
    fn is_divergent_class(&self, class: RegClass) -> bool;
    /// The register that holds the rounding mode.
    fn rounding_register(&self) -> Reg;
    /// For an instruction whose descriptor asks for it, once it is in its block.
    fn adjust(&self, func: &mut Function, inst: Inst);
}

struct Emitter<'d> {
    d: &'d Dag,
    facts: &'static Facts,
    hooks: Rc<dyn Hooks>,
    classes: Rc<dyn crate::build::Hooks>,
    registers: FxHashMap<Value, Reg>,
    marks: variables::Marks,
    /// See [`Step::is_repeated`].
    is_repeated: bool,
}

pub(crate) fn block(d: &Dag, steps: &[Step]) {
    let (facts, registers, marks) = (d.func().facts, FxHashMap::default(), variables::Marks::default());
    let mut emitter = Emitter { d, facts, hooks: d.hooks(), classes: d.hooks(), registers, marks, is_repeated: false };
    emitter.write_first_variables();
    let mut saved = FxHashMap::default();
    for step in steps {
        emitter.is_repeated = step.is_repeated;
        match step.work {
            Work::Nodes(ref nodes) => {
                for &node in nodes {
                    let before = d.func().last_inst(d.block());
                    emitter.node(node);
                    emitter.write_variables_of(node, before);
                }
            }
            Work::Save(reg, class, pair) => drop(saved.insert(pair, emitter.copy_to_new(Node::ENTRY, class, reg))),
            Work::Restore(reg, pair) => emitter.copy(Node::ENTRY, reg, saved[&pair]),
        }
    }
    emitter.write_other_variables();
}

/// After the last block.
pub(crate) fn finish_function(d: &Dag, on_entry: &[Binding]) {
    let func = &mut *d.func_mut();
    let entry = func.entry();
    for live_in in std::mem::take(&mut func.live_ins) {
        if live_in.virt.is_virt() {
            if func.uses(live_in.virt).next().is_none() {
                continue;
            }
            func.emit(func.start(entry), build(op::COPY).def(live_in.virt).reg(live_in.phys));
        }
        func[entry].add_live_in(live_in.phys);
        func.live_ins.push(live_in);
    }
    on_entry.iter().rev().for_each(|binding| variables::write_on_entry(d, func, binding));
    for inst in func.body().collect::<Vec<_>>() {
        let aligns_stack = mir::inline_asm::effects(&func[inst]).contains(mir::inline_asm::Effects::ALIGN_STACK);
        func.frame.has_calls |= func[inst].is_call() && !func[inst].is_return() || aligns_stack;
        if func[inst].is_inline_asm() {
            func.traits |= Traits::INLINE_ASM;
        }
    }
}

impl Emitter<'_> {
    fn node(&mut self, node: Node) {
        let d = self.d;
        match (d.opcode(node), d.op(node)) {
            // Each user gets one of its own.
            (Some(op::IMPLICIT_DEF), _) => {}
            (Some(op::EXTRACT_SUBREG), _) => self.read_part(node),
            (Some(opcode @ (op::INSERT_SUBREG | op::SUBREG_TO_REG)), _) => self.write_part(node, opcode),
            (Some(op::COPY_TO_REGCLASS), _) => self.change_class(node),
            (Some(op::REG_SEQUENCE), _) => self.sequence(node),
            (Some(opcode), _) => self.instruction(node, self.facts.desc(opcode)),
            (_, Op::CopyToReg) => self.copy_to(node),
            (_, Op::CopyFromReg) => d.as_copy_from(node).into_iter().for_each(|reg| self.copy_from(node.into(), reg)),
            (_, Op::LifetimeStart) => self.mark_lifetime(node, op::LIFETIME_START),
            (_, Op::LifetimeEnd) => self.mark_lifetime(node, op::LIFETIME_END),
            (_, Op::Inlineasm) => self.assembly(node, op::INLINEASM),
            (_, Op::InlineasmBr) => self.assembly(node, op::INLINEASM_BR),
            (_, Op::TokenFactor | Op::MergeValues) => {}
            _ => d.fail(node, Error::bug(format!("{} was not selected", d.op_name(node)))),
        }
    }

    fn mark_lifetime(&self, node: Node, opcode: Opcode) {
        if let Some(slot) = self.d.frame_index(self.d.arg(node, 1)) {
            self.append(node, build(opcode).frame(slot));
        }
    }

    /// An instruction that is in no block yet, so that copies for its operands can go before it.
    fn begin(&self, node: Node, new: NewInst) -> Inst {
        let (loc, mut func) = (self.d.loc(node), self.d.func_mut());
        let inst = func.create(new.loc(loc.debug));
        func[inst].span = loc.origin.and_then(|origin| self.d.ir.instruction(origin)).map(|origin| origin.span);
        if let Some(&tags) = self.d.relaxations.borrow().get(&node) {
            func[inst].extras_mut().relaxations = Some(tags);
        }
        inst
    }

    fn finish(&self, inst: Inst) {
        let mut func = self.d.func_mut();
        let end = func.end(self.d.block());
        func.insert(end, inst);
    }

    fn append(&self, node: Node, new: NewInst) {
        self.finish(self.begin(node, new));
    }

    fn add(&self, inst: Inst, operand: impl Into<mir::Operand>) {
        self.d.func_mut().add_operand(inst, operand);
    }

    fn new_reg(&self, class: RegClass) -> Reg {
        self.d.func_mut().new_reg(class)
    }

    fn copy(&self, node: Node, to: Reg, from: impl Into<mir::RegPart>) {
        self.append(node, build(op::COPY).def(to).reg(from));
    }

    fn copy_to_new(&self, node: Node, class: RegClass, from: Reg) -> Reg {
        let reg = self.new_reg(class);
        self.copy(node, reg, from);
        reg
    }

    fn class_for(&self, ty: Ty, is_divergent: bool) -> RegClass {
        self.classes.register_class(self.d, ty, is_divergent)
    }

    fn own_class(&self, value: Value) -> RegClass {
        self.class_for(self.d.ty(value), self.d.is_divergent(value))
    }

    fn operand_class(&self, desc: mir::Desc, index: usize) -> Option<RegClass> {
        desc.operand(index)?.class(self.d.func().hw_mode)
    }

    /// The virtual registers to which a value is copied, newest first.
    fn destinations(&self, value: Value) -> Vec<Reg> {
        let copies = self.d.users(value).into_iter().filter_map(|user| self.d.as_copy_to(user));
        copies.filter(|&(reg, copied)| copied == value && reg.is_virt()).map(|(reg, _)| reg).collect()
    }
}
