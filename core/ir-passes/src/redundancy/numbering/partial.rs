//! Turns an operation whose value is known in all predecessors, or in all but one, into a phi.

use super::Numbering;
use crate::edit::combine::stand_in;
use crate::edit::hoist::can_run_anywhere;
use crate::edit::split::is_critical;
use crate::prelude::*;

impl Numbering<'_> {
    pub(super) fn complete_all(&mut self) {
        for block in self.dead_blocks.clone() {
            for inst in self.ir.insts(block).collect::<Vec<_>>() {
                let number = self.number(inst);
                self.table.add_leader(number, inst, block);
            }
        }
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for block in Walk::new(&self.ir.cfg(self.function)).pre_order {
                if self.ir.first_non_phi(block).is_some_and(|first| self.ir[first].op != Op::LandingPad) {
                    for inst in self.ir.insts(block).collect::<Vec<_>>() {
                        has_changed |= self.complete(inst);
                    }
                }
            }
            while let Some((end, index)) = self.wanted_edges.pop() {
                has_changed |= self.split_edge(end, index).is_some();
            }
        }
    }

    pub(super) fn complete(&mut self, value: ValueId) -> bool {
        self.block_of_candidate(value).and_then(|block| self.meet_in_phi(value, block)).is_some()
    }

    /// A comparison is best beside its branch, and an address beside its access.
    fn block_of_candidate(&self, value: ValueId) -> Option<BlockId> {
        let (ir, inst) = (&*self.ir, self.ir.instruction(value)?);
        let is_excluded = matches!(inst.op, Op::Alloca | Op::Phi | Op::ICmp | Op::FCmp | Op::GetElementPtr)
            || inst.op.is_terminator()
            || matches!(ir.ty(inst.ty), Type::Void | Type::Token)
            || ir.may_read(value)
            || ir.has_side_effects(value)
            || inst.called().is_some_and(|callee| ir.as_inline_asm(callee).is_some());
        (!is_excluded).then_some(inst.parent)
    }

    fn meet_in_phi(&mut self, inst: ValueId, block: BlockId) -> Option<()> {
        let number = self.table.known(inst)?;
        if self.ranks.is_empty() {
            self.ranks = Walk::new(&self.ir.cfg(self.function)).reverse_post_order().into_iter().zip(0..).collect();
        }
        let mut inputs = Vec::new();
        for pred in self.ir.preds(block).collect::<Vec<_>>() {
            if self.ranks.get(&pred)? >= self.ranks.get(&block)? {
                return None;
            }
            let input = self.equal_in(pred, block, inst);
            if input == Some(inst) {
                return None;
            }
            inputs.push((input, pred));
        }
        let lacking: Vec<BlockId> = inputs.iter().filter(|(input, _)| input.is_none()).map(|&(_, pred)| pred).collect();
        let copy = match lacking[..] {
            _ if lacking.len() == inputs.len() => return None,
            [] => inst,
            [pred] => self.copy_into(pred, inst)?,
            _ => return None,
        };
        let ir = &mut *self.ir;
        let phi =
            ir.insert_phi(ir.pos_at_start(block), ir[inst].ty, inputs.len(), &format!("{}.pre-phi", ir.name(inst)));
        for (input, pred) in inputs {
            if let Some(input) = input {
                stand_in(ir, input, inst);
            }
            ir.add_incoming(phi, input.unwrap_or(copy), pred);
        }
        ir.set_origin(phi, inst);
        ir.set_loc(phi, ir[inst].loc());
        self.cx.did(phi, || "takes from each predecessor a value that was computed again here");
        self.table.add_phi(ir, number, phi);
        self.replace(inst, phi);
        Some(())
    }

    /// What stands at the end of `pred` for a value of `block`.
    fn equal_in(&mut self, pred: BlockId, block: BlockId, value: ValueId) -> Option<ValueId> {
        let number = self.translate(self.table.known(value)?, block, pred);
        self.table.leader(&self.shape.dominators, self.ir, number, pred)
    }

    /// A critical edge is only noted, to be split before the next round.
    fn copy_into(&mut self, pred: BlockId, inst: ValueId) -> Option<ValueId> {
        let (block, end) = (self.ir[inst].parent, self.ir.end(pred));
        if !can_run_anywhere(self.ir, inst) && self.may_be_skipped(inst) || self.ir[end].op == Op::IndirectBr {
            return None;
        }
        if is_critical(self.ir, pred, block) {
            self.wanted_edges.push((end, self.ir.succs(pred).iter().position(|&succ| succ == block)?));
            return None;
        }
        let mut changes = Vec::new();
        for (index, operand) in self.ir[inst].operands.clone().into_iter().enumerate() {
            if !self.ir.is_constant(operand) && !self.ir.is_argument(operand) {
                changes.push((index, self.equal_in(pred, block, operand)?));
            }
        }
        let copy = self.ir.duplicate(inst);
        changes.into_iter().for_each(|(index, operand)| self.ir.set_operand(copy, index, operand));
        self.ir.place(copy, Pos::Before(end));
        self.ir.set_name(copy, ".pre");
        let number = self.number(copy);
        self.table.add_leader(number, copy, pred);
        Some(copy)
    }
}
