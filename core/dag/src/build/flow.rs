//! Branches and returns. A jump is dear on a GPU, so the `and` or `or` of two conditions is never made two branches.

use ir::{BlockId, Op as IrOp, ValueId};
use mir::{Block, Reg};
use support::Probability;

use super::Builder;
use super::operands::member;
use crate::prelude::*;

impl Builder<'_> {
    pub(super) fn terminator(&self, inst: ValueId) -> Result<()> {
        let (at, data) = (self.at(), &self.ir[inst]);
        let here = self.blocks[&data.parent];
        if let Some(target) = data.as_jump().map(|it| self.blocks[&it]) {
            self.d.func_mut().add_edge_with(here, target, Some(Probability::UNKNOWN));
            if !self.d.optimises || self.d.func().next_block(here) != Some(target) {
                self.jump(self.chain_for_leaving(), target);
            }
        } else if let Some((condition, targets)) = data.as_fork() {
            self.add_edges(data.parent);
            let mut flags = Flags::empty();
            flags.set(Flags::UNPREDICTABLE, self.ir.value_attachment(inst, "unpredictable").is_some());
            self.fork(here, self.value(condition), targets.map(|it| self.blocks[&it]), flags);
        } else if data.op == IrOp::Switch {
            self.switch(inst);
        } else if data.op == IrOp::IndirectBr {
            self.add_edges(data.parent);
            self.rooted(at.node(Op::Brind, Ty::OTHER, [self.chain_for_leaving(), self.value(data.operands[0])]));
        } else if data.op == IrOp::CallBr {
            self.call_and_branch(inst)?;
        } else if data.op == IrOp::Ret {
            self.leave(data.operands.first().copied())?;
        }
        Ok(())
    }

    /// Only inline assembly can reach the other targets, and it is taken never to do so.
    fn call_and_branch(&self, inst: ValueId) -> Result<()> {
        let (ir, data) = (self.ir, &self.ir[inst]);
        if data.ty != ir::TypeId::VOID {
            return Err(Error::unsupported("`callbr` with a result in instruction selection"));
        }
        let targets = if ir.intrinsic(inst).is_some() { &data.blocks[..1] } else { &data.blocks[..] };
        self.call(inst)?;
        let (here, mut func) = (self.blocks[&data.parent], self.d.func_mut());
        for (number, target) in targets.iter().map(|it| self.blocks[it]).enumerate() {
            func[target].is_asm_branch_target |= number > 0;
            func[target].needs_label |= number > 0;
            if !func.has_edge(here, target) {
                let probability = if number == 0 { Probability::ONE } else { Probability::ZERO };
                func.add_edge_with(here, target, self.d.optimises.then_some(probability));
            }
        }
        drop(func);
        self.jump(self.chain_for_leaving(), self.blocks[&targets[0]]);
        Ok(())
    }

    /// The branch is to the block that does not come next.
    pub(super) fn fork(&self, here: Block, mut condition: Value, [mut yes, mut no]: [Block; 2], flags: Flags) {
        let at = self.at();
        if self.d.func().next_block(here) == Some(yes) {
            std::mem::swap(&mut yes, &mut no);
            condition = at.not(condition);
        }
        let args = [self.chain_for_leaving(), condition, at.block(yes)];
        self.jump(at.flagged(flags).node(Op::Brcond, Ty::OTHER, args), no);
    }

    pub(super) fn jump(&self, chain: Value, target: Block) {
        self.rooted(self.at().node(Op::Br, Ty::OTHER, [chain, self.at().block(target)]));
    }

    fn add_edges(&self, block: BlockId) {
        let (here, mut func) = (self.blocks[&block], self.d.func_mut());
        for &succ in self.ir.succs(block) {
            if !func.has_edge(here, self.blocks[&succ]) {
                func.add_edge_with(here, self.blocks[&succ], self.odds.between(self.ir, block, succ));
            }
        }
        func[here].normalize_probabilities();
    }

    fn leave(&self, result: Option<ValueId>) -> Result<()> {
        let (function, mut chain) = (self.ir.func(self.d.function), self.chain_for_leaving());
        let mut pieces = Vec::new();
        match (result.filter(|&it| !self.is_empty(it)), self.result_address) {
            (Some(result), Some(address)) => chain = self.store_result(chain, result, address),
            (Some(result), None) => {
                let (first, passing) = (self.value(result), self.own_result_passing());
                for (index, ty) in self.result_types(function.result_type, passing).into_iter().enumerate() {
                    pieces.extend(self.cut_for(function.calling_conv, member(first, index), ty, passing, None));
                }
            }
            (None, _) => {}
        }
        self.d.set_root(self.hooks.leave(self.at(), chain, &pieces)?);
        Ok(())
    }

    fn store_result(&self, chain: Value, result: ValueId, address: Reg) -> Value {
        let (d, at, ty) = (self.d, self.at(), self.ir.value_type(result));
        let stack = self.ir.layout().alloca_address_space;
        let (address, first) = (at.copy_from(chain, address, d.pointer_type(stack)), self.value(result));
        let store = |(index, (member_type, offset)): (usize, (Ty, u64))| {
            let address = at.offset_within(address, offset);
            let align = mir::align_at_offset(self.ir.preferred_align(ty), offset as i64);
            let mem = d.describe(address, Pointee::somewhere_in(stack), member_type, align, MemFlags::STORE);
            at.store(chain, member(first, index), address, mem)
        };
        at.join(d.members(ty).into_iter().enumerate().map(store).collect::<Vec<_>>())
    }
}
