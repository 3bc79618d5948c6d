//! Turns a cheap `if` that only chooses values into selects.

use ir_analysis::costs::{Cost, CostKind, Costs};
use ir_analysis::values::checked_operation;

use super::Diamond;
use crate::edit::branches::as_not;
use crate::edit::hoist::{can_run_anywhere, drop_promises};
use crate::edit::ssa::common_value;
use crate::prelude::*;

const MAX_PHIS: usize = 3;
const MAX_DEPTH: u32 = 10;
/// In simple instructions. One instruction alone may cost any amount.
const BUDGET: Cost = 4;

/// Says whether anything changed.
pub(super) fn replace_phis(ir: &mut Module, join: BlockId, cx: &Context) -> bool {
    let phis: Vec<ValueId> = ir.phis(join).collect();
    let Some(Diamond { branch, ways }) = Diamond::ending_at(ir, join).filter(|_| (1..=MAX_PHIS).contains(&phis.len()))
    else {
        return false;
    };
    let condition = ir[branch].operands[0];
    let arms: Vec<BlockId> = ir[phis[0]].blocks.iter().copied().filter(|&way| way != ir[branch].parent).collect();
    if ir.as_int(condition).is_some() || phis.contains(&condition) || is_predictable(ir, branch, &arms) {
        return false;
    }
    let mut work = Work { cx, join, hoisted: FxHashSet::default(), cost: 0 };
    let mut has_changed = false;
    for &phi in &phis {
        if let Some(value) = common_value(ir, phi, None, true) {
            ir.replace(phi, value);
            has_changed = true;
        } else if !ir[phi].operands.iter().all(|&value| work.can_have_early(ir, value, 0)) {
            return has_changed;
        }
    }
    let Some(first) = ir.phis(join).next() else { return true };
    let in_arms: Vec<ValueId> =
        arms.iter().flat_map(|&arm| ir.insts(arm)).filter(|&inst| ir[inst].op != Op::Br).collect();
    let can_empty_arms =
        in_arms.iter().all(|inst| work.hoisted.contains(inst)) && !arms.iter().any(|&arm| ir.is_address_taken(arm));
    if !can_empty_arms || is_better_threaded(ir, first, condition) {
        return has_changed;
    }
    for inst in in_arms {
        drop_promises(ir, inst);
        ir.records_mut(inst).clear();
        ir.set_loc(inst, ir[branch].loc());
        ir.place(inst, Pos::Before(branch));
    }
    let mut b = Builder::before(ir, branch).without_folding();
    for phi in b.phis(join).collect::<Vec<_>>() {
        let [yes, no] = ways.map(|way| b.ir[phi].incoming_from(way).unwrap_or(phi));
        b.fast_math = b.ir[phi].flags;
        let select = b.select(condition, yes, no);
        b.copy_attachments(branch, select, |kind| matches!(kind, "prof" | "unpredictable"));
        b.set_origin(select, phi);
        b.take_name(select, phi);
        b.replace(phi, select);
        cx.did(select, || "chooses without a branch, since both ways are cheap");
    }
    b.jump(join);
    ir.erase(branch);
    true
}

/// Whether the weights say that an arm, or for an `if` without an `else` its only arm, is skipped 99 times in 100.
fn is_predictable(ir: &Module, branch: ValueId, arms: &[BlockId]) -> bool {
    let weights =
        ir.value_attachment(branch, "prof").filter(|_| ir.value_attachment(branch, "unpredictable").is_none());
    let Some(&[.., Some(yes), Some(no)]) = weights.map(|node| ir.md_operands(node)) else { return false };
    let weights = [yes, no].map(|weight| ir.md_uint(weight).unwrap_or(0));
    let is_rare =
        |(&target, weight): (&BlockId, u64)| arms.contains(&target) && weight * 100 <= weights[0] + weights[1];
    weights != [0, 0] && ir[branch].blocks.iter().zip(weights).any(is_rare)
}

/// Logic on conditions is left as control flow, unless a `not` can be pulled out of both ways.
fn is_better_threaded(ir: &Module, phi: ValueId, condition: ValueId) -> bool {
    let inputs = &ir[phi].operands;
    let is_logic = |&value: &ValueId| match ir.instruction(value) {
        Some(inst) if inst.op == Op::Select => inst.operands[1..].iter().any(|&arm| ir.is_constant(arm)),
        inst => inst.is_some_and(|inst| inst.op.is_binary()),
    };
    let is_not = |&value: &ValueId| as_not(ir, value).is_some();
    let shares_not =
        inputs.iter().any(is_not) && inputs.iter().all(|value| is_not(value) || ir.as_int(*value).is_some());
    ir[phi].ty == TypeId::I1 && inputs.iter().chain([&condition]).any(is_logic) && !shares_not
}

/// What would have to run before the branch.
struct Work<'a> {
    cx: &'a Context,
    join: BlockId,
    hoisted: FxHashSet<ValueId>,
    cost: Cost,
}

impl Work<'_> {
    fn can_have_early(&mut self, ir: &Module, value: ValueId, depth: u32) -> bool {
        let Some(home) = ir.block_of(value) else { return depth < MAX_DEPTH };
        if depth == MAX_DEPTH || home == self.join {
            return false;
        }
        if ir[ir.end(home)].as_jump() != Some(self.join) || self.hoisted.contains(&value) {
            return true;
        }
        if !can_run_anywhere(ir, value) {
            return false;
        }
        self.cost += self.cost_of(ir, value);
        let is_affordable = self.cost <= BUDGET || (self.hoisted.is_empty() && depth == 0);
        is_affordable
            && ir[value].operands.iter().all(|&operand| self.can_have_early(ir, operand, depth + 1))
            && self.hoisted.insert(value)
    }

    /// A test for overflow counts as one instruction, with the operation that it tests.
    fn cost_of(&self, ir: &Module, inst: ValueId) -> Cost {
        let is_only_tested = |call: ValueId| {
            ir.intrinsic(call).and_then(checked_operation).is_some()
                && ir.only_use(call).is_some_and(|at| ir[at.user].indices() == [1])
        };
        match ir[inst].op {
            Op::ExtractValue if is_only_tested(ir[inst].operands[0]) => 1,
            _ if is_only_tested(inst) => 0,
            _ => Costs::of(ir, inst, self.cx, CostKind::SizeAndLatency),
        }
    }
}
