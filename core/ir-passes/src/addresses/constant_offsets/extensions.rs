//! Turns `sext a + sext b` back into `sext (a + b)` where that sum is at hand and cannot overflow.

use ir_analysis::values::Poison;

use crate::addresses::{Passed, in_dominance_order, operands_of};
use crate::edit::dead::erase_if_dead;
use crate::prelude::*;

pub(super) fn merge(ir: &mut Module, dominators: &Dominators, cx: &Context) {
    let mut exact: Passed<(Op, [ValueId; 2])> = Passed::default();
    for inst in in_dominance_order(ir, dominators) {
        let op = ir[inst].op;
        if ir.is_erased(inst) || !matches!(op, Op::Add | Op::Sub) {
            continue;
        }
        let key = |a: ValueId, b: ValueId| (op, if op == Op::Add { [a.min(b), a.max(b)] } else { [a, b] });
        let (left, right) = (ir[inst].operands[0], ir[inst].operands[1]);
        if let (Some([a]), Some([b])) = (operands_of(ir, left, Op::SExt), operands_of(ir, right, Op::SExt))
            && let Some(&(narrow, ())) = exact.above(key(a, b), ir, dominators, inst).last()
        {
            let ty = ir[inst].ty;
            let wide = Builder::before(ir, inst).sext(narrow, ty);
            cx.did(inst, || "became the extension of an earlier result, which cannot overflow");
            ir.take_name(wide, inst);
            ir.replace_uses(inst, wide);
            erase_if_dead(ir, inst);
        } else if ir[inst].flags.contains(Flags::NSW) && ir.is_undefined_if_poison(inst) {
            exact.above(key(left, right), ir, dominators, inst).push((inst, ()));
        }
    }
}
