//! Where all ways out of a loop lead to one block, two tests in a row become one, if all else between them can leave the loop.
//!
//! ```text
//! a: br %x, label %b, label %exit
//! b: %y = icmp …;  br %y, label %c, label %exit     =>     a: br (and %x, %y), label %c, label %exit
//! ```

use ir::Metadata;
use ir_analysis::values::Poison;

use crate::edit::branches::invert_branch;
use crate::edit::hoist::{can_run_anywhere, drop_promises};
use crate::edit::split::Shape;
use crate::prelude::*;

pub(super) fn join_tests(ir: &mut Module, shape: &mut Shape, id: Loop, cx: &Context) {
    if shape.loops.exits(ir, id).collect::<FxHashSet<_>>().len() != 1 {
        return;
    }
    for block in shape.loops.exiting_blocks(ir, id).collect::<Vec<_>>() {
        let (branch, Some(pred)) = (ir.end(block), ir.single_pred(block)) else { continue };
        let Some((test, targets)) = ir[branch].as_fork() else { continue };
        if ir.block_of(test) != Some(block) || !ir[test].op.is_comparison() {
            continue;
        }
        let others: Vec<ValueId> = ir.insts(block).filter(|&inst| inst != test && inst != branch).collect();
        let is_alone = others.into_iter().all(|inst| hoist_from_loop(ir, shape, id, inst));
        if is_alone && ir.has_one_use(test) && !targets.contains(&block) && fold_into(ir, pred, branch).is_some() {
            cx.did(ir.end(pred), || "also makes the test that followed it, since both leave for the same block");
            shape.loops.remove_block(block);
            for child in shape.dominators.children(block).to_vec().into_iter().rev() {
                shape.dominators.set_parent(child, pred);
            }
            shape.dominators.remove(block);
            targets.into_iter().for_each(|target| ir.remove_predecessor(target, block, shape.is_closed));
            ir.erase_block(block);
        }
    }
}

/// Moves `value` to the preheader, after its operands. Some of those may have moved even if this fails.
fn hoist_from_loop(ir: &mut Module, shape: &Shape, id: Loop, value: ValueId) -> bool {
    let mut pending = vec![value];
    while let Some(&inst) = pending.last() {
        if !shape.loops.holds_value(ir, id, inst) {
            pending.pop();
            continue;
        }
        let Some(preheader) =
            shape.loops.preheader(ir, id).filter(|_| can_run_anywhere(ir, inst) && !ir.may_read(inst))
        else {
            return false;
        };
        match ir[inst].operands.iter().find(|&&operand| shape.loops.holds_value(ir, id, operand)) {
            Some(&operand) => pending.push(operand),
            None => {
                ir.place(inst, ir.pos_before_end(preheader));
                ir.retain_attachments(inst, |kind| kind == "dbg");
            }
        }
    }
    true
}

/// Makes the branch of `pred` do what `branch`, which follows it, does too.
fn fold_into(ir: &mut Module, pred: BlockId, branch: ValueId) -> Option<()> {
    let (block, earlier) = (ir[branch].parent, ir.end(pred));
    let ((test, targets), (_, earlier_targets)) = (ir[branch].as_fork()?, ir[earlier].as_fork()?);
    let (earlier_way, way) =
        [(0, 0), (1, 1), (0, 1), (1, 0)].into_iter().find(|&(a, b)| earlier_targets[a] == targets[b])?;
    if !ir.phis(targets[way]).all(|phi| ir[phi].incoming_from(pred) == ir[phi].incoming_from(block)) {
        return None;
    }
    if earlier_way != way {
        invert_branch(ir, earlier);
    }
    let onward = targets[1 - way];
    for phi in ir.phis(onward).collect::<Vec<_>>() {
        ir.add_incoming(phi, ir[phi].incoming_from(block)?, pred);
    }
    ir.set_successor(earlier, 1 - way, onward);
    let weights = joined_weights(ir, earlier, branch, way);
    ir.set_attachment(earlier, "prof", weights);
    ir.copy_attachments(branch, earlier, |kind| kind == "llvm.loop");
    let copy = ir.duplicate(test);
    ir.set_loc(copy, ir[copy].loc().filter(|&loc| ir[earlier].loc() == Some(loc)));
    drop_promises(ir, copy);
    ir.place(copy, Pos::Before(earlier));
    ir.take_name(copy, test);
    let (before, records) = (ir[test].records.clone(), ir[branch].records.clone());
    ir.records_mut(copy).extend(before);
    ir.records_mut(earlier).extend(records);
    ir.replace_in_records(earlier, test, copy);

    let first = ir[earlier].operands[0];
    let is_safe = ir.implies_poison(copy, first);
    let mut b = Builder::before(ir, earlier);
    b.named("or.cond");
    let joined = match (way, is_safe) {
        (0, true) => b.or(first, copy),
        (0, false) => b.logical_or(first, copy),
        (_, true) => b.and(first, copy),
        (_, false) => b.logical_and(first, copy),
    };
    if ir.instruction(joined).is_some_and(|inst| inst.op == Op::Select) {
        ir.set_attachment(joined, "prof", weights);
    }
    ir.set_operand(earlier, 0, joined);
    Some(())
}

/// The `!prof` of one branch that goes its `shared` way if either of two would.
fn joined_weights(ir: &mut Module, first: ValueId, second: ValueId, shared: usize) -> Option<MdId> {
    let weights_of = |branch| match *ir.md_operands(ir.value_attachment(branch, "prof")?) {
        [_, .., yes, no] => Some([ir.md_uint(yes?)?, ir.md_uint(no?)?].map(u128::from)),
        _ => None,
    };
    let given = [first, second].map(weights_of);
    let [a, b] = given.map(|weights| weights.unwrap_or([1, 1]));
    let mut joined = [a[1 - shared] * b[1 - shared]; 2];
    joined[shared] = a[shared] * (b[0] + b[1]) + a[1 - shared] * b[shared];
    if given == [None; 2] {
        return None;
    }
    let excess = 96_u32.saturating_sub(joined[0].max(joined[1]).leading_zeros());
    let [yes, no] = joined.map(|weight| Metadata::Value(ir.i32((weight >> excess) as u32)));
    let parts = [Metadata::String("branch_weights".into()), yes, no].map(|part| ir.intern_md(part));
    Some(ir.tuple_of(&parts))
}
