//! What joins the graphs of a function: its machine blocks, its frame, and the virtual registers of values that cross blocks.

use ir::{BlockId, Op as IrOp, ValueId, intrinsic};
use ir_analysis::Effects;
use mir::{Block, Inst, Operand, Reg, StackObject, build};
use rustc_hash::FxHashMap;

use super::Builder;
use super::operands::member;
use super::parts::Cutter;
use crate::prelude::*;

impl Dag {
    /// Whether the IR value that crosses blocks in this register is divergent, if one does.
    pub fn carries_divergent_value(&self, reg: Reg) -> Option<bool> {
        self.carried.borrow().get(&reg).copied()
    }
}

impl Builder<'_> {
    pub(super) fn lay_out_function(&mut self) -> Result<()> {
        let (d, ir) = (self.d, self.ir);
        for (inst, data) in ir.instructions(d.function) {
            if data.op == IrOp::Alloca && self.give_slot(inst) {
                continue;
            }
            if data.op.is_call() {
                self.note_call(inst);
            }
            let is_outside = |user: ValueId| ir[user].parent != data.parent || ir[user].op == IrOp::Phi;
            if ir.users(inst).any(|user| data.op == IrOp::Phi || is_outside(user)) {
                self.give_registers(inst);
            }
        }
        for &block in ir.blocks(d.function) {
            let machine_block = d.func_mut().new_block_before(None, Some(block));
            self.blocks.insert(block, machine_block);
            if ir.is_address_taken(block) {
                d.func_mut()[machine_block].ir_address_taken = Some(block);
            }
            for phi in self.phis_of(block) {
                for (reg, _) in self.registers_from(self.registers.borrow()[&phi], phi) {
                    let mut func = d.func_mut();
                    let end = func.end(machine_block);
                    let inst = func.emit(end, build(mir::op::PHI).def(reg).loc(ir[phi].loc()));
                    func[inst].span = Some(ir[phi].span);
                    self.phis.insert(reg, inst);
                }
            }
        }
        d.check()
    }

    fn note_call(&self, call: ValueId) {
        let moves_stack = self.d.clobbers_stack_pointer(call);
        let (ir, frame) = (self.ir, &mut self.d.func_mut().frame);
        frame.has_opaque_sp_adjustment |= moves_stack;
        let is_forced_tail = ir[call].as_call().is_some_and(|it| it.tail == Some(ir::TailKind::MustTail));
        frame.has_va_start |= ir.intrinsic(call) == Some(intrinsic::VA_START);
        frame.has_must_tail_in_vararg |= is_forced_tail && ir.func(self.d.function).is_variadic;
    }

    /// Says whether the alloca has a fixed place.
    fn give_slot(&self, alloca: ValueId) -> bool {
        let (ir, frame) = (self.ir, &mut self.d.func_mut().frame);
        let align = ir[alloca].align().unwrap_or(1);
        let object = StackObject { align, alloca: Some(alloca), ..StackObject::default() };
        let is_static = ir.is_static_alloca(alloca);
        if is_static {
            self.slots.borrow_mut().insert(alloca, frame.add(self.d.source().stack_object(alloca)));
        } else {
            frame.has_variable_sized_objects = true;
            frame.add(StackObject { align: if align <= super::STACK_ALIGN { 1 } else { align }, ..object });
        }
        is_static
    }

    /// Those that need machine phis.
    pub(super) fn phis_of(&self, block: BlockId) -> Vec<ValueId> {
        let phis = self.ir.insts(block).take_while(|&inst| self.ir[inst].op == IrOp::Phi);
        phis.filter(|phi| self.registers.borrow().contains_key(phi)).collect()
    }

    /// All but the phis. What a tail call would cut off is kept alive before it.
    pub(super) fn instructions_of(&self, block: BlockId) -> Vec<ValueId> {
        let ir = self.ir;
        let mut insts: Vec<ValueId> = self.ir.insts(block).filter(|&inst| ir[inst].op != IrOp::Phi).collect();
        if ir[ir.end(block)].op == IrOp::Ret
            && let Some(call) = insts.iter().rposition(|&inst| self.d.source().is_marked_tail(inst))
        {
            let rest = insts.split_off(call);
            let can_move = |inst: &ValueId| {
                ir.intrinsic(*inst) == Some(intrinsic::FAKE_USE) && !rest.contains(&ir[*inst].operands[0])
            };
            let (moved, kept): (Vec<ValueId>, Vec<ValueId>) = rest.iter().copied().partition(can_move);
            insts.extend(moved.into_iter().chain(kept));
        }
        insts
    }

    fn register_types(&self, value: ValueId) -> impl Iterator<Item = Ty> {
        let each = self.member_types(self.ir.value_type(value)).into_iter().map(|ty| self.d.legal.registers(ty));
        each.flat_map(|(count, ty)| std::iter::repeat_n(ty, count as usize))
    }

    pub(super) fn registers_from(&self, first: Reg, value: ValueId) -> Vec<(Reg, Ty)> {
        (0..).map(|index| first.offset(index)).zip(self.register_types(value)).collect()
    }

    /// The first of new registers that suit `value`.
    fn new_registers(&self, value: ValueId) -> Option<Reg> {
        let is_divergent = self.uniformity.is_divergent(value)
            && !self.hooks.needs_uniform_register(self.d, value, &mut self.plain_values.borrow_mut());
        let classes = self.register_types(value).map(|ty| self.hooks.register_class(self.d, ty, is_divergent));
        classes.map(|class| self.d.func_mut().new_reg(class)).collect::<Vec<_>>().first().copied()
    }

    pub(super) fn give_registers(&self, value: ValueId) {
        if let Some(first) = self.new_registers(value) {
            self.registers.borrow_mut().insert(value, first);
            let is_divergent = self.uniformity.is_divergent(value);
            let all = self.registers_from(first, value).into_iter();
            self.d.carried.borrow_mut().extend(all.map(|(reg, _)| (reg, is_divergent)));
        }
    }

    /// Reads a value of another block from its registers, if it has any.
    pub(super) fn import(&self, value: ValueId) -> Option<Value> {
        let (at, mut reg) = (self.at(), *self.registers.borrow().get(&value)?);
        let mut chain = Value::ENTRY;
        let mut members = Vec::new();
        for ty in self.member_types(self.ir.value_type(value)) {
            let (count, register) = self.d.legal.registers(ty);
            let mut parts = Vec::new();
            for _ in 0..count {
                let copy = at.copy_from(chain, reg, register);
                chain = copy.result(1);
                parts.push(self.with_knowledge(copy, reg));
                reg = reg.offset(1);
            }
            members.push(Cutter::plain(at).join(&parts, register, ty, chain));
        }
        Some(at.merge(members))
    }

    /// Copies a value to its registers, if other blocks use it.
    pub(super) fn export(&self, value: ValueId) {
        let first = self.registers.borrow().get(&value).copied();
        if let Some(first) = first {
            self.copy_out(value, first);
        }
    }

    fn copy_out(&self, value: ValueId, first: Reg) {
        let (at, node) = (self.at(), self.local_value(value));
        let mut cutter = Cutter { extension: self.best_extension(value), ..Cutter::plain(at) };
        let mut parts = Vec::new();
        for (index, ty) in self.member_types(self.ir.value_type(value)).into_iter().enumerate() {
            let (count, register) = self.d.legal.registers(ty);
            cutter = cutter.with_free_zeros(self.d.ty(node), register);
            parts.extend(cutter.cut(member(node, index), count, register));
        }
        let copies = (0..).zip(parts).map(|(index, part)| at.copy_to(Value::ENTRY, first.offset(index), part));
        let chain = at.join(copies.collect::<Vec<_>>());
        self.pending.exports.borrow_mut().push(chain);
    }

    /// What suits most users of a value that is narrower than its register.
    fn best_extension(&self, value: ValueId) -> Extension {
        let ir = self.ir;
        if ir.as_int(value).is_some() {
            return Extension::Zero;
        }
        let vote = |at: ir::Use| match ir[at.user].predicate() {
            Some(predicate) => i64::from(predicate.is_signed()) - i64::from(predicate.is_unsigned()),
            None if ir[at.user].op.is_call() && at.index < ir[at.user].args().len() => {
                i64::from(ir.arg_has(at.user, at.index, "signext"))
                    - i64::from(ir.arg_has(at.user, at.index, "zeroext"))
            }
            None => 0,
        };
        let is_polled = self.d.cx.options.level > 0 && ir.instruction(value).is_some();
        if is_polled && ir.uses(value).map(vote).sum::<i64>() > 0 { Extension::Sign } else { Extension::Any }
    }

    /// Puts in registers what the phis of the successors take from `block`.
    pub(super) fn feed_phis(&self, block: BlockId) -> Vec<(Inst, Reg)> {
        let mut incoming = Vec::new();
        let mut constants = FxHashMap::default();
        let succs: indexmap::IndexSet<BlockId, rustc_hash::FxBuildHasher> =
            self.ir.succs(block).iter().copied().collect();
        for phi in succs.into_iter().flat_map(|succ| self.phis_of(succ)) {
            let Some(source) = self.ir[phi].incoming_from(block) else { continue };
            let known = self.registers.borrow().get(&source).or(constants.get(&source)).copied();
            let Some(first) = known.or_else(|| self.new_registers(phi)) else { continue };
            if known.is_none() {
                self.copy_out(source, first);
                if self.ir.is_constant(source) {
                    constants.insert(source, first);
                }
            }
            let own = self.registers_from(self.registers.borrow()[&phi], phi);
            incoming.extend((0..).zip(own).map(|(index, (reg, _))| (self.phis[&reg], first.offset(index))));
        }
        incoming
    }

    /// Adds what comes from `block` to the phis in `targets`.
    pub(super) fn complete_phis(&self, block: Block, targets: &[Block], incoming: &[(Inst, Reg)]) {
        let mut func = self.d.func_mut();
        for &(phi, reg) in incoming {
            if targets.contains(&func.block_of(phi)) {
                func.add_operand(phi, reg);
                func.add_operand(phi, Operand::Block(block));
            }
        }
    }

    pub(super) fn complete_phis_after(&self, block: Block, incoming: &[(Inst, Reg)]) {
        let succs = self.d.func()[block].succs().to_vec();
        self.complete_phis(block, &succs, incoming);
    }
}
