//! Edits to branches and their conditions.

use super::dead::{erase_blocks, erase_if_dead};
use crate::prelude::*;

/// What `value` is the complement of.
pub fn as_not(ir: &Module, value: ValueId) -> Option<ValueId> {
    let [a, b] = ir.as_op(value, Op::Xor)?;
    if ir.is_all_ones(b) { Some(a) } else { ir.is_all_ones(a).then_some(b) }
}

/// The opposite of a condition, which is there wherever the condition is. It is made only if it does not exist.
pub fn inverted(ir: &mut Module, condition: ValueId) -> ValueId {
    let ty = ir.value_type(condition);
    let operands = [condition, ir.all_ones(ty)];
    let not = Draft::new(Op::Xor, ty, &operands);
    if let Some(known) = ir.fold(&not).or(as_not(ir, condition)) {
        return known;
    }
    let home =
        ir.block_of(condition).or(ir.owner(condition).map(|function| ir.entry(function))).expect("it is no constant");
    if let Some(known) =
        ir.users(condition).find(|&user| ir.block_of(user) == Some(home) && as_not(ir, user) == Some(condition))
    {
        return known;
    }
    let is_ordinary = ir.op(condition).is_some_and(|op| op != Op::Phi);
    let pos = if is_ordinary { ir.pos_after(condition) } else { ir.pos_after_phis(home) };
    ir.insert(pos, not, &format!("{}.inv", ir.name(condition)))
}

/// Swaps the targets of a conditional branch, and turns its condition round to match.
pub(crate) fn invert_branch(ir: &mut Module, branch: ValueId) {
    let mut condition = ir[branch].operands[0];
    match ir.instruction(condition).and_then(|inst| inst.predicate()) {
        Some(predicate) if ir.has_one_use(condition) => {
            *ir.detail_mut(condition) = Detail::Predicate(predicate.inverse())
        }
        _ => {
            let name = format!("{}.not", ir.name(condition));
            condition = Builder::before(ir, branch).named(name).not(condition);
        }
    }
    ir.set_operand(branch, 0, condition);
    ir.swap_successors(branch);
}

/// Makes `block` jump to `target` alone, and tells the phis of its other successors.
pub(crate) fn keep_only_edge(ir: &mut Module, block: BlockId, target: BlockId, erases_condition: bool) {
    let end = ir.end(block);
    let mut dropped = ir[end].blocks.clone();
    if let Some(kept) = dropped.iter().position(|&succ| succ == target) {
        dropped.remove(kept);
    }
    dropped.into_iter().for_each(|succ| ir.remove_predecessor(succ, block, false));
    let jump = Builder::before(ir, end).jump(target);
    if ir[end].op == Op::Br {
        ir.copy_attachments(end, jump, |kind| matches!(kind, "llvm.loop" | "annotation"));
    }
    ir.erase(end);
    if erases_condition {
        erase_if_dead(ir, ir[end].operands[0]);
    }
}

/// Turns a branch or a switch that can go only one way into a jump, and a switch with one case into a branch.
pub(crate) fn fold_terminator(ir: &mut Module, block: BlockId, erases_condition: bool) -> bool {
    let end = ir.end(block);
    if let Some((condition, [yes, no])) = ir[end].as_fork() {
        let is_decided = yes == no || ir.as_int(condition).is_some();
        if is_decided {
            keep_only_edge(ir, block, if ir.is_zero(condition) { no } else { yes }, erases_condition);
        }
        return is_decided;
    }
    ir[end].op == Op::Switch && fold_switch(ir, end, erases_condition)
}

fn fold_switch(ir: &mut Module, switch: ValueId, erases_condition: bool) -> bool {
    let (block, default, count) = (ir[switch].parent, ir[switch].blocks[0], ir[switch].blocks.len());
    let first_target = ir[switch].blocks.get(1).copied();
    while let Some(needless) = (1..ir[switch].blocks.len()).find(|&case| ir[switch].blocks[case] == default) {
        ir.remove_predecessor(default, block, false);
        give_weight_to_default(ir, switch, needless);
        ir.remove_case(switch, needless);
    }
    let (value, cases) = (ir[switch].operands[0], ir[switch].incoming().skip(1).collect::<Vec<_>>());
    let has_default = ir.first_non_phi(default).is_none_or(|first| ir[first].op != Op::Unreachable);
    let only = match cases[..] {
        _ if ir.as_int(value).is_some() => {
            Some(cases.iter().find(|case| case.0 == value).map_or(default, |case| case.1))
        }
        [] => Some(default),
        _ => first_target.filter(|&first| !has_default && cases.iter().all(|case| case.1 == first)),
    };
    match (only, &cases[..]) {
        (Some(target), _) => keep_only_edge(ir, block, target, erases_condition),
        (None, &[(case, target)]) => {
            let mut b = Builder::before(ir, switch);
            let condition = b.named("cond").compare(Predicate::Eq, value, case);
            let branch = b.fork(condition, target, default);
            if let Some((words, weights)) = weights_of(ir, switch) {
                let swapped = ir.tuple_of(&[words[0], weights[1], weights[0]]);
                ir.set_attachment(branch, "prof", Some(swapped));
            }
            ir.copy_attachments(switch, branch, |kind| kind == "make.implicit");
            ir.erase(switch);
        }
        _ => return cases.len() + 1 != count,
    }
    true
}

/// The words that open the `!prof` of a switch, and the weight of each successor.
fn weights_of(ir: &Module, switch: ValueId) -> Option<(Vec<MdId>, Vec<MdId>)> {
    let parts = ir.md_operands(ir.value_attachment(switch, "prof")?).iter().flatten();
    let (words, weights): (Vec<MdId>, Vec<MdId>) = parts.partition(|&&part| ir.md_string(part).is_some());
    (!words.is_empty() && weights.len() == ir[switch].blocks.len()).then_some((words, weights))
}

/// For a case that is about to be removed, which lets the last one take its place.
fn give_weight_to_default(ir: &mut Module, switch: ValueId, case: usize) {
    let Some((words, mut weights)) = weights_of(ir, switch) else { return };
    let [a, b] = [weights.swap_remove(case), weights[0]].map(|weight| ir.md_uint(weight).unwrap_or(0) as u32);
    let sum = ir.i32(a.wrapping_add(b));
    weights[0] = ir.intern_md(ir::Metadata::Value(sum));
    let node = ir.tuple_of(&[words, weights].concat());
    ir.set_attachment(switch, "prof", Some(node));
}

/// Ends a block at `first`, which goes with all that follows it.
pub(crate) fn make_unreachable(ir: &mut Module, first: ValueId, keeps_phis: bool) {
    let block = ir[first].parent;
    for succ in ir.succs(block).to_vec() {
        ir.remove_predecessor(succ, block, keeps_phis);
    }
    Builder::before(ir, first).unreachable();
    for inst in ir.insts_from(first).collect::<Vec<_>>() {
        let poison = ir.poison(ir[inst].ty);
        ir.replace(inst, poison);
    }
}

/// Erases the blocks that cannot run, once what cannot go on has been cut short and branches on constants have been folded.
pub fn prune(ir: &mut Module, function: GlobalId) {
    let mut reached = FxHashSet::from_iter([ir.entry(function)]);
    let mut pending = vec![ir.entry(function)];
    while let Some(block) = pending.pop() {
        let first = ir.insts(block).find_map(|inst| first_never_run(ir, function, inst));
        if let Some(first) = first {
            make_unreachable(ir, first, false);
        }
        fold_terminator(ir, block, true);
        pending.extend(ir.succs(block).iter().filter(|&&succ| reached.insert(succ)));
    }
    let lost: Vec<BlockId> = ir.blocks(function).iter().copied().filter(|block| !reached.contains(block)).collect();
    erase_blocks(ir, &lost, false);
}

/// `inst` if it is undefined behaviour, or the next instruction if it never returns.
fn first_never_run(ir: &Module, function: GlobalId, inst: ValueId) -> Option<ValueId> {
    let is_nowhere = |pointer: ValueId| {
        let has_no_null = ir.address_space(pointer) == Some(0) && !ir.func(function).has_attr("null_pointer_is_valid");
        ir.is_undef(pointer) || (ir.is_zero(pointer) && has_no_null)
    };
    let is_false = |[claim]: [ValueId; 1]| ir.is_zero(claim) || ir.is_undef(claim);
    match ir[inst].op {
        Op::Store if !ir[inst].is_volatile() && is_nowhere(ir[inst].operands[1]) => Some(inst),
        Op::Call if ir[inst].called().is_some_and(is_nowhere) => Some(inst),
        Op::Call if ir.as_intrinsic(inst, intrinsic::ASSUME).is_some_and(is_false) => Some(inst),
        Op::Call if ir.call_has(inst, "noreturn") => ir.next(inst).filter(|&next| ir[next].op != Op::Unreachable),
        _ => None,
    }
}
