//! Copies a return into the blocks that end with a call marked `tail`, so that the call can become a jump.

use super::Site;
use crate::prelude::*;

/// Attributes of a result that do not change how it is passed.
const PROMISES: [&str; 8] =
    ["align", "dereferenceable", "dereferenceable_or_null", "noalias", "nofpclass", "nonnull", "noundef", "range"];

/// The instructions that only repackage what `ret` returns, with `ret` last, and the value that they start from.
fn wrappers(ir: &Module, ret: ValueId) -> (Vec<ValueId>, Option<ValueId>) {
    let (mut chain, mut value) = (vec![ret], ir[ret].operands.first().copied());
    for op in [Op::BitCast, Op::ExtractValue] {
        if let Some(inst) = value
            && ir.instruction(inst).is_some_and(|data| data.op == op)
        {
            chain.insert(0, inst);
            value = Some(ir[inst].operands[0]);
        }
    }
    (chain, value)
}

/// Whether a call of `memcpy` or its kin would return `value`, as the library's function returns its destination.
fn returns_destination(ir: &Module, call: ValueId, value: ValueId) -> bool {
    matches!(ir.intrinsic(call), Some(intrinsic::MEMCPY | intrinsic::MEMMOVE | intrinsic::MEMSET))
        && ir[call].operands[0] == value
}

/// The last instruction before the end of `block`, if nothing uses it.
fn unused_last(ir: &Module, block: BlockId) -> Option<ValueId> {
    ir.prev(ir.end(block)).filter(|&inst| !ir.is_used(inst))
}

impl Site<'_> {
    fn may_be_tail_call(&self, call: ValueId) -> bool {
        let Some(data) = self.ir.instruction(call).and_then(|inst| inst.as_call()) else { return false };
        let (mut wanted, mut given) = (self.ir.func(self.function).result_attrs.clone(), data.result_attrs.clone());
        wanted.retain(|attr| !PROMISES.contains(&&*attr.name));
        given.retain(|attr| {
            let is_needless =
                matches!(&*attr.name, "zeroext" | "signext") && !self.ir.is_used(call) && !wanted.has(&attr.name);
            !PROMISES.contains(&&*attr.name) && !is_needless
        });
        matches!(data.tail, Some(ir::TailKind::Tail | ir::TailKind::MustTail)) && wanted.as_slice() == given.as_slice()
    }

    /// The calls in the predecessors of `block` that give `result`.
    fn calls_before(&self, block: BlockId, result: Option<ValueId>) -> Vec<ValueId> {
        let ir = &*self.ir;
        let mut calls: Vec<ValueId> = match result {
            Some(phi) if ir.op(phi) == Some(Op::Phi) => {
                let call_for = |(value, pred): (ValueId, BlockId)| {
                    let value = ir.without_pointer_casts(value);
                    if ir.block_of(value) == Some(pred) && ir.has_one_use(value) && self.may_be_tail_call(value) {
                        return Some(value);
                    }
                    unused_last(ir, pred).filter(|&call| returns_destination(ir, call, value))
                };
                ir[phi].incoming().filter_map(call_for).collect()
            }
            _ => {
                let fits =
                    |&call: &ValueId| result.is_none_or(|it| ir.is_undef(it) || returns_destination(ir, call, it));
                ir.preds(block).filter_map(|pred| unused_last(ir, pred)).filter(fits).collect()
            }
        };
        calls.retain(|&call| self.may_be_tail_call(call) && ir[ir.end(ir[call].parent)].as_jump() == Some(block));
        calls
    }

    pub(super) fn copy_return_to_tail_calls(&mut self, block: BlockId) -> bool {
        let (ir, ret) = (&*self.ir, self.ir.end(block));
        if ir[ret].op != Op::Ret || !self.hooks.allows_tail_calls() {
            return false;
        }
        let (chain, result) = wrappers(ir, ret);
        let is_marker = |inst: ValueId| {
            let cast_for = if ir[inst].op == Op::BitCast { ir.only_use(inst).map(|at| at.user) } else { None };
            matches!(ir.intrinsic(inst), Some(intrinsic::PSEUDOPROBE | intrinsic::FAKE_USE))
                || ir.intrinsic(cast_for.unwrap_or(inst)) == Some(intrinsic::LIFETIME_END)
        };
        let only_returns =
            ir.insts(block).all(|inst| ir[inst].op == Op::Phi || chain.contains(&inst) || is_marker(inst));
        let has_foreign_phi = result.is_some_and(|it| ir.op(it) == Some(Op::Phi) && ir[it].parent != block);
        if !only_returns || has_foreign_phi || ir[chain[0]].indices().iter().any(|&index| index != 0) {
            return false;
        }
        let calls = self.calls_before(block, result);
        if calls.is_empty() {
            return false;
        }
        let keeps_value = |&inst: &ValueId| {
            ir.as_intrinsic(inst, intrinsic::FAKE_USE).is_some_and(|[value]| ir.op(value) != Some(Op::Phi))
        };
        let fake_uses: Vec<ValueId> = ir.insts(block).filter(keeps_value).collect();

        let ir = &mut *self.ir;
        for &call in &calls {
            self.cx.did(call, || "given a return of its own, so that it can be a tail call");
            return_from(ir, ir[call].parent, ret);
        }
        if ir.preds(block).next().is_none() && !ir.is_address_taken(block) {
            for &call in &calls {
                for &fake_use in &fake_uses {
                    let copy = ir.duplicate(fake_use);
                    ir.place(copy, Pos::Before(call));
                }
            }
            ir.erase_block(block);
        }
        self.shape.take();
        self.restarts = true;
        true
    }
}

/// Ends `pred` with a copy of `ret`, in place of its jump there.
fn return_from(ir: &mut Module, pred: BlockId, ret: ValueId) {
    let (block, jump) = (ir[ret].parent, ir.end(pred));
    let (chain, result) = wrappers(ir, ret);
    let own_phi = result.filter(|&it| ir.op(it) == Some(Op::Phi) && ir[it].parent == block);
    let mut value = own_phi.and_then(|phi| ir[phi].incoming_from(pred));
    for inst in chain {
        let copy = ir.duplicate(inst);
        ir.place(copy, Pos::Before(jump));
        if let Some(value) = value {
            ir.set_operand(copy, 0, value);
        }
        value = Some(copy);
    }
    ir.remove_predecessor(block, pred, false);
    ir.erase(jump);
}
