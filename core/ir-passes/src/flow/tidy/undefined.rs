//! An edge that brings a phi a value with which the block must go wrong is never taken.

use crate::prelude::*;

/// Removes one such edge into `block`, and says whether there was one.
pub(super) fn cut_edge(ir: &mut Module, block: BlockId) -> bool {
    let is_fatal = |phi: ValueId, (value, from): (ValueId, BlockId)| {
        (ir.is_zero(value) || ir.is_undef(value))
            && ir[ir.end(from)].op == Op::Br
            && must_go_wrong(ir, phi, value, false)
    };
    let fatal = ir.phis(block).find_map(|phi| ir[phi].incoming().find(|&input| is_fatal(phi, input)));
    let Some((_, pred)) = fatal else { return false };
    let branch = ir.end(pred);
    ir.remove_predecessor(block, pred, false);
    let mut b = Builder::before(ir, branch);
    match b.ir[branch].as_fork() {
        Some((condition, [yes, no])) => {
            let avoids = if yes == block { b.not(condition) } else { condition };
            b.call_intrinsic(intrinsic::ASSUME, &[], &[avoids]);
            b.jump(if yes == block { no } else { yes })
        }
        None => b.unreachable(),
    };
    ir.erase(branch);
    true
}

/// Whether the newest use that could mind does mind if `holder` is the zero or `undef` `value`, or an offset from it.
fn must_go_wrong(ir: &Module, holder: ValueId, value: ValueId, has_offset: bool) -> bool {
    let could_mind = |op: Op| {
        op.is_call()
            || op.is_division()
            || matches!(op, Op::GetElementPtr | Op::Ret | Op::BitCast | Op::Load | Op::Store)
    };
    let Some(at) = ir.uses(holder).find(|at| could_mind(ir[at.user].op)) else { return false };
    let is_sure_to_follow =
        ir.insts_from(holder).skip(1).find(|&inst| inst == at.user || !ir.always_goes_on(inst)) == Some(at.user);
    let user = &ir[at.user];
    let has_null = ir.owner(holder).is_some_and(|function| ir.func(function).has_attr("null_pointer_is_valid"));
    let is_null_invalid = !has_null && ir.address_space(holder) == Some(0);
    match user.op {
        _ if !is_sure_to_follow => false,
        Op::GetElementPtr if at.index == 0 && !ir.is_vector(user.ty) => {
            let stays_null = user.operands[1..].iter().all(|&index| ir.is_zero(index))
                || (user.flags.contains(Flags::INBOUNDS) && is_null_invalid);
            must_go_wrong(ir, at.user, value, has_offset || !stays_null)
        }
        Op::Load | Op::Store => user.address() == Some(holder) && !user.is_volatile() && is_null_invalid,
        _ if ir.intrinsic(at.user) == Some(intrinsic::ASSUME) && at.index == 0 => true,
        op if op.is_call() => {
            let has = |attr| at.index < user.args().len() && ir.arg_has(at.user, at.index, attr);
            let minds = match ir.is_undef(value) {
                true => has("noundef") || has("dereferenceable") || has("dereferenceable_or_null"),
                false => {
                    !has_offset && ((has("nonnull") && has("noundef")) || (has("dereferenceable") && is_null_invalid))
                }
            };
            (ir.is_undef(value) || !has_null) && (user.called() == Some(holder) || minds)
        }
        op => op.is_division() && user.operands[1] == holder,
    }
}
