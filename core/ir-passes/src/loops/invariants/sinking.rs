//! Moves what is needed only after a loop to its exits.

use ir_analysis::costs::{CostKind, Costs, FREE};

use super::Motion;
use super::memory::Way;
use crate::edit::hoist::drop_loc;
use crate::edit::split::split_predecessors;
use crate::prelude::*;

impl Motion<'_> {
    /// Users go before their operands, so that a whole chain can follow.
    pub(super) fn sink_all(&mut self) {
        let (mut blocks, mut listed) = (vec![self.header()], 0);
        while let Some(&block) = blocks.get(listed) {
            blocks.extend(self.shape.dominators.children(block).iter().filter(|&&child| self.has_block(child)));
            listed += 1;
        }
        blocks.retain(|&block| self.shape.loops.of(block) == Some(self.id));
        for block in blocks.into_iter().rev() {
            for inst in self.ir.insts_backwards(block).collect::<Vec<_>>() {
                if self.ir.is_dead(inst) {
                    self.cx.did(inst, || "erased: nothing uses it");
                    self.erase(inst);
                } else if self.can_sink(inst) {
                    self.sink(inst);
                }
            }
        }
    }

    /// An address that costs nothing may have a copy outside and stay too.
    fn can_sink(&mut self, inst: ValueId) -> bool {
        let ir = &*self.ir;
        let mut inside = ir.users(inst).filter(|&user| self.varies(user));
        let folds_it =
            |user: ValueId| ir[user].parent == ir[inst].parent && matches!(ir[user].op, Op::Load | Op::Store);
        let is_needless_inside = match ir[inst].op {
            Op::GetElementPtr if Costs::of(ir, inst, self.cx, CostKind::SizeAndLatency) == FREE => inside.all(folds_it),
            _ => inside.next().is_none(),
        };
        drop(inside);
        is_needless_inside && ir.is_used(inst) && !ir.has_side_effects(inst) && self.can_move(inst, Way::Down)
    }

    fn sink(&mut self, inst: ValueId) {
        let Some(phis) = self.own_exit_phis(inst) else { return };
        let mut copies = FxHashMap::default();
        for phi in phis {
            let copy = *copies.entry(self.ir[phi].parent).or_insert_with(|| self.copy_after(inst, phi));
            self.ir.replace(phi, copy);
        }
        if !self.ir.is_used(inst) {
            self.erase(inst);
        }
    }

    /// The phis by which `inst` leaves the loop, after splitting exits until those have no other value.
    fn own_exit_phis(&mut self, inst: ValueId) -> Option<OrderedSet<ValueId>> {
        loop {
            let is_reached = |block| self.shape.dominators.is_reachable(block);
            let outside = self.ir.uses(inst).filter(|at| !self.varies(at.user));
            let (live, dead): (Vec<Use>, Vec<Use>) = outside.partition(|&at| {
                is_reached(self.ir[at.user].parent) && self.ir.block_of_use(at).is_some_and(is_reached)
            });
            for at in dead {
                let poison = self.ir.poison(self.ir[inst].ty);
                self.ir.set_use(at, poison);
            }
            let ir = &*self.ir;
            let phis: OrderedSet<ValueId> = live.iter().map(|at| at.user).collect();
            if phis.iter().any(|&phi| ir[phi].op != Op::Phi) {
                return None;
            }
            let Some(&shared) = phis.iter().find(|&&phi| ir[phi].operands.iter().any(|&value| value != inst)) else {
                return Some(phis);
            };
            let exit = ir[shared].parent;
            let preds: OrderedSet<BlockId> = ir.preds(exit).collect();
            if ir[ir.first_non_phi(exit)?].op == Op::LandingPad
                || preds.iter().any(|&pred| ir[ir.end(pred)].op == Op::IndirectBr)
            {
                return None;
            }
            for pred in preds {
                split_predecessors(self.ir, exit, &[pred], ".split.loop.exit", Some(self.shape));
            }
            self.states.refresh(self.ir, &mut self.shape.dominators);
        }
    }

    fn copy_after(&mut self, inst: ValueId, phi: ValueId) -> ValueId {
        let ir = &mut *self.ir;
        let (exit, preds, copy) = (ir[phi].parent, ir[phi].blocks.clone(), ir.duplicate(inst));
        ir.place(copy, ir.pos_after_phis(exit));
        if !ir.name(inst).is_empty() {
            let name = ir.name(inst).to_owned();
            // In llc the copy of a call first has the same name, which uses up a number.
            if ir[inst].op == Op::Call {
                ir.set_name(copy, &name);
            }
            ir.set_name(copy, &format!("{name}.le"));
        }
        drop_loc(ir, copy);
        for (index, operand) in ir[copy].operands.clone().into_iter().enumerate() {
            let closed = self.closed_at(exit, &preds, operand);
            if closed != operand {
                self.ir.set_operand(copy, index, closed);
            }
        }
        self.cx.did(copy, || "moved after the loop, since only its last value is used");
        copy
    }
}
