//! What is sure to run once a loop is entered.

use ir_analysis::values::Scope;

use super::Motion;
use crate::prelude::*;
use crate::simplify::simplify_draft;

impl Motion<'_> {
    pub(super) fn is_sure_to_run(&mut self, inst: ValueId) -> bool {
        let block = self.ir[inst].parent;
        if self.first_stop(block).is_some_and(|stop| self.ir.comes_before(stop, inst)) {
            return false;
        }
        let earlier = self.blocks_before(block);
        let may_go_round = self.ir.preds(self.header()).any(|latch| earlier.contains(&latch));
        if may_go_round || earlier.iter().any(|&other| self.first_stop(other).is_some()) {
            return false;
        }
        let above = earlier.iter().filter(|&&other| !self.shape.dominators.dominates(block, other));
        let ways = above.flat_map(|&other| self.ir.succs(other)).copied();
        let strays: Vec<BlockId> = ways.filter(|way| *way != block && !earlier.contains(way)).collect();
        strays.into_iter().all(|stray| !self.has_block(stray) && self.is_taken_at_first(stray) == Some(false))
    }

    /// Whether something may be written between the start of a round and `inst`.
    pub(super) fn follows_write(&self, inst: ValueId) -> bool {
        let (ir, block) = (&*self.ir, self.ir[inst].parent);
        let earlier = self.blocks_before(block).into_iter().flat_map(|other| ir.insts(other));
        earlier.chain(ir.insts(block).take_while(|&other| other != inst)).any(|other| ir.may_write(other))
    }

    pub(super) fn first_stop(&self, block: BlockId) -> Option<ValueId> {
        let (ir, mut stops) = (&*self.ir, self.stops.borrow_mut());
        let is_current = |known: &Option<ValueId>| known.is_none_or(|stop| ir.block_of(stop) == Some(block));
        if !stops.get(&block).is_some_and(is_current) {
            stops.insert(block, ir.insts(block).find(|&inst| !ir.always_goes_on(inst)));
        }
        stops[&block]
    }

    /// The blocks that may run before `block` in one round.
    fn blocks_before(&self, block: BlockId) -> OrderedSet<BlockId> {
        let (mut found, mut pending) = (OrderedSet::default(), vec![block]);
        while let Some(later) = pending.pop() {
            if later != self.header() {
                pending.extend(self.ir.preds(later).filter(|&pred| self.has_block(pred) && found.insert(pred)));
            }
        }
        found
    }

    /// Whether the first round leaves by `exit`, if that is known.
    fn is_taken_at_first(&mut self, exit: BlockId) -> Option<bool> {
        let ir = &*self.ir;
        let branch = ir.end(ir.single_pred(exit)?);
        let (mut condition, [yes, _]) = ir[branch].as_fork()?;
        if ir.as_int(condition).is_none() {
            let mut test = ir.instruction(condition).filter(|inst| inst.op.is_comparison())?.draft();
            let is_carried = |&value: &ValueId| ir.block_of(value) == Some(self.header()) && ir[value].op == Op::Phi;
            let side = test.operands.iter().position(is_carried)?;
            test.operands[side] = ir[test.operands[side]].incoming_from(self.shape.loops.preheader(ir, self.id)?)?;
            test.flags = Flags::empty();
            condition =
                simplify_draft(self.ir, Scope::new(self.cx).dominated(&self.shape.dominators).at(branch), &test)?;
        }
        Some(self.ir.as_int(condition)?.is_one() == (exit == yes))
    }
}
