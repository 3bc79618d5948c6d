//! Trades branches for logic: a chain of tests that skip the same code becomes one test, and so do two `if`s in a row with the
//! same body.
//!
//! ```text
//! a: br %x, label %b, label %end
//! b: br %y, label %then, label %end     =>     a: br (and %x, %y), label %then, label %end
//! ```

use ir_analysis::alias::{Location, Rules};

use super::tidy::Diamond;
use crate::edit::branches::{invert_branch, prune};
use crate::edit::hoist::can_run_anywhere;
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "flattencfg",
    title: "Flatten the CFG",
    sentence: "Joins the conditions of branches that guard the same code.",
    run: Run::Function(run),
    ..Pass::BASE
};

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let sweep = |ir: &mut Module| {
        let mut has_changed = false;
        for join in ir.blocks(function).to_vec() {
            if !ir[join].is_erased && ir.phis(join).next().is_none() {
                has_changed |= Tests::before(ir, join).is_some_and(|tests| tests.flatten(ir, cx))
                    || merge_twin_ifs(ir, join, cx).is_some();
            }
        }
        has_changed
    };
    while sweep(ir) {
        while sweep(ir) {}
        prune(ir, function);
    }
    Ok(())
}

fn is_harmless(ir: &Module, block: BlockId) -> bool {
    !ir.is_address_taken(block) && ir.insts(block).all(|inst| ir[inst].op == Op::Br || can_run_anywhere(ir, inst))
}

/// Branches in a row, each of which can go to one block by the same one of its two ways.
struct Tests {
    blocks: Vec<BlockId>,
    /// Which way leads to that block.
    way: usize,
}

impl Tests {
    /// They must be all the ways to `join`, but for one jump from the code that they guard.
    fn before(ir: &Module, join: BlockId) -> Option<Tests> {
        let preds: OrderedSet<BlockId> = ir.preds(join).collect();
        let is_inner = |block: BlockId| {
            ir.single_pred(block).is_some_and(|above| preds.contains(&above)) && !ir.is_address_taken(block)
        };
        let (jumps, forks): (Vec<BlockId>, Vec<BlockId>) =
            preds.iter().partition(|&&pred| ir[ir.end(pred)].as_jump().is_some());
        let first = forks.iter().copied().find(|&fork| !is_inner(fork))?;
        let way = usize::from(ir.succs(first).first() != Some(&join));
        let fits = |&block: &BlockId| {
            let is_test = ir[ir.end(block)].as_fork().is_some_and(|(condition, targets)| {
                ir.has_one_use(condition) && usize::from(targets[0] != join) == way
            });
            is_test && (block == first || (is_inner(block) && is_harmless(ir, block)))
        };
        if forks.len() < 2 || !forks.iter().all(fits) || jumps.len() > 1 || !jumps.iter().all(|&jump| is_inner(jump)) {
            return None;
        }
        let next = |&block: &BlockId| Some(ir.succs(block)[1 - way]).filter(|next| forks.contains(next));
        let blocks: Vec<BlockId> = std::iter::successors(Some(first), next).take(forks.len() + 1).collect();
        (blocks.len() == forks.len()).then_some(Tests { blocks, way })
    }

    /// Says whether anything changed.
    fn flatten(&self, ir: &mut Module, cx: &Context) -> bool {
        let (first, rest) = (self.blocks[0], &self.blocks[1..]);
        let Some((_, [yes, no])) = ir[ir.end(rest[rest.len() - 1])].as_fork() else { return false };
        let jumps_to = |from: BlockId, to: BlockId| ir[ir.end(from)].as_jump() == Some(to);
        if !jumps_to(yes, no) {
            return jumps_to(no, yes) && turn_inequalities(ir, rest);
        }
        if ir.phis(no).next().is_some() {
            return false;
        }
        for &block in rest {
            let (so_far, branch) = (ir[ir.end(first)].operands[0], ir.end(block));
            ir.erase(ir.end(first));
            ir.splice(&ir.insts(block).collect::<Vec<_>>(), Pos::End(first));
            let own = ir[branch].operands[0];
            let joined = Builder::before(ir, branch).binary(if self.way == 0 { Op::Or } else { Op::And }, so_far, own);
            ir.set_operand(branch, 0, joined);
            Builder::at_end(ir, block).unreachable();
            cx.did(branch, || "decides for the branch before it too");
        }
        true
    }
}

/// The guarded code must be on the true side. A test for inequality can be turned round to put it there.
fn turn_inequalities(ir: &mut Module, blocks: &[BlockId]) -> bool {
    let mut has_turned = false;
    for &block in blocks {
        let condition = ir[ir.end(block)].operands[0];
        if matches!(ir.instruction(condition).and_then(|inst| inst.predicate()), Some(Predicate::Ne | Predicate::FOne))
        {
            invert_branch(ir, ir.end(block));
            has_turned = true;
        }
    }
    has_turned
}

/// An `if` without an `else`, whose condition is computed in the block of its branch.
struct Guarded {
    head: BlockId,
    body: BlockId,
    runs_if_true: bool,
}

impl Guarded {
    fn ending_at(ir: &Module, join: BlockId) -> Option<Guarded> {
        let Diamond { branch, ways: [yes, no] } = Diamond::ending_at(ir, join)?;
        let head = ir
            .block_of(ir[branch].operands[0])
            .filter(|&head| head == ir[branch].parent && (head == yes || head == no))?;
        Some(Guarded { head, body: if head == no { yes } else { no }, runs_if_true: head == no })
    }
}

/// `if (a) S; if (b) S;` is `if (a | b) S;` when doing `S` twice is the same as doing it once.
fn merge_twin_ifs(ir: &mut Module, join: BlockId, cx: &Context) -> Option<()> {
    let second = Guarded::ending_at(ir, join)?;
    let first = Guarded::ending_at(ir, second.head).filter(|first| first.head != second.head)?;
    let [body, twin] = [first.body, second.body]
        .map(|block| ir.insts(block).filter(|&inst| ir[inst].op != Op::Br).collect::<Vec<_>>());
    let can_repeat = |inst: ValueId| {
        let disturbs = |between: ValueId| ir.touches_memory(between) && may_change(ir, inst, between, cx);
        !ir.may_read(inst)
            && (!ir.has_side_effects(inst) || (ir[inst].is_simple() && !ir.insts(second.head).any(disturbs)))
    };
    let are_twins =
        body.len() == twin.len() && body.iter().zip(&twin).all(|(&a, &b)| *ir[a] == *ir[b] && can_repeat(a));
    if !are_twins || !is_harmless(ir, second.head) || ir.insts(second.head).any(|inst| ir.has_side_effects(inst)) {
        return None;
    }
    let (earlier, branch) = (ir[ir.end(first.head)].operands[0], ir.end(second.head));
    ir.erase(ir.end(first.head));
    ir.splice(&ir.insts(second.head).collect::<Vec<_>>(), Pos::End(first.head));
    if first.runs_if_true != second.runs_if_true {
        invert_branch(ir, branch);
    }
    let own = ir[branch].operands[0];
    let joined = Builder::before(ir, branch).binary(if first.runs_if_true { Op::Or } else { Op::And }, earlier, own);
    ir.set_operand(branch, 0, joined);
    ir.erase_block(first.body);
    ir.erase_block(second.head);
    cx.did(branch, || "decides for the if before it too, which had the same body");
    Some(())
}

fn may_change(ir: &Module, store: ValueId, other: ValueId, cx: &Context) -> bool {
    let function = ir[ir[store].parent].function;
    let dominators = Dominators::new(&ir.cfg(function));
    let alias = Rules::new(function, cx).on(ir, &dominators);
    Location::of(ir, store).is_none_or(|location| !alias.mod_ref(other, location).is_empty())
}
