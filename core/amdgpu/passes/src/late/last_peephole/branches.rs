//! Branches whose condition is known, or that cost more than the code they skip.

use mir::Probability;

use crate::late::waits::counts::is_memory_wait;
use crate::prelude::*;
use amdgpu::inst::commute::commute;
use amdgpu::inst::latency::latency;

/// How many instructions before a branch are searched for the one that sets VCC.
const REACH: usize = 4;

/// Rewrites a branch on `$exec & mask` when the mask is a compare's result, all zeros or all ones.
pub fn simplify_vcc_test(func: &mut Function, branch: Inst) {
    let Some((masking, is_vcc_read)) = find_masking(func, branch) else { return };
    let wave = func.wave();
    if func[masking].op(1).reg() != wave.exec && func[masking].op(2).reg() == wave.exec && func[masking].is_commutable()
    {
        commute(func, masking, [1, 2]);
    }
    let (data, mask) = (&func[masking], func[masking].op(2));
    if data.op(1).reg() != wave.exec {
        return;
    }
    let (is_inverted, is_scc_dead) = (data.opcode() == wave.and_n2, data.has_dead_def(reg::SCC));
    let value = if mask.is_reg() { resolve_mask(func, masking) } else { mask.as_imm() };
    let Some(value @ (0 | -1)) = value else { return };
    let is_empty = (value == 0) != is_inverted;
    if !is_vcc_read && is_scc_dead {
        if !func[branch].kills_reg(wave.vcc) {
            func.emitter(masking).put(wave.mov, wave.vcc, if is_empty { ops![0] } else { ops![wave.exec] });
        }
        func.erase(masking);
    }
    let (block, is_on_zero) = (func.block_of(branch), func[branch].opcode() == op::S_CBRANCH_VCCZ);
    let (opcode, outcome) = match is_on_zero {
        true if mask.reg() == wave.exec => (None, "is never taken"),
        false if mask.reg() == wave.exec => (Some(op::S_BRANCH), "is always taken"),
        true if is_empty => {
            drop_other_exits(func, branch);
            (Some(op::S_BRANCH), "is always taken")
        }
        false if is_empty => {
            func[branch].op(0).as_block().into_iter().for_each(|target| func.remove_edge(block, target));
            (None, "is never taken")
        }
        true => (Some(op::S_CBRANCH_EXECZ), "tests EXEC itself"),
        false => (Some(op::S_CBRANCH_EXECNZ), "tests EXEC itself"),
    };
    func.did(&[branch, masking], || format!("VCC is EXEC under a constant mask, so this branch {outcome}."));
    let Some(opcode) = opcode else { return func.erase(branch) };
    func.set_opcode(branch, opcode);
    if let Some(index) = func[branch].find_use(wave.vcc) {
        func.remove_operand(branch.op(index));
    }
    func.add_descriptor_implicits(branch);
}

/// The `AND` that sets the VCC of `branch`, and whether anything between them reads it.
fn find_masking(func: &Function, branch: Inst) -> Option<(Inst, bool)> {
    let (wave, mut is_read) = (func.wave(), false);
    for inst in func.insts_before(branch).rev().take(REACH) {
        let data = &func[inst];
        if data.modifies_reg(wave.exec) {
            return None;
        } else if data.modifies_reg(wave.vcc) {
            return (data.defines_reg(wave.vcc) && [wave.and, wave.and_n2].contains(&data.opcode()))
                .then_some((inst, is_read));
        }
        is_read |= data.reads_reg(wave.vcc);
    }
    None
}

/// The constant in the mask register of `masking`. If it holds a compare's result instead, this removes `masking`.
fn resolve_mask(func: &mut Function, masking: Inst) -> Option<i64> {
    let (wave, mask) = (func.wave(), func[masking].op(2));
    let source = func.insts_before(masking).rev().find(|&inst| func[inst].modifies_reg(mask.reg()));
    let source = source.filter(|&inst| func[inst].defines_reg(mask.reg()))?;
    let mut between = func.insts_between(func.after(source), masking).map(|inst| &func[inst]);
    let (is_read, is_exec_changed) =
        (between.clone().any(|it| it.reads_reg(mask.reg())), between.any(|it| it.modifies_reg(wave.exec)));
    // llc 22 does this even where the SCC of the `AND` is read.
    if func[masking].opcode() == wave.and && mask.reg() == wave.vcc && !is_exec_changed && func[source].is_vopc() {
        func.removed(&[masking, source], || {
            "Removed the masking with EXEC: a compare sets no bit for an inactive lane.".into()
        });
        func.erase(masking);
        return None;
    }
    let value = func[source].op(1).as_imm().filter(|value| func[source].is_move_imm() && matches!(value, 0 | -1))?;
    if !is_read && mask.is_kill() {
        func.set_operand(masking.op(2), value);
        func.erase(source);
    }
    Some(value)
}

fn drop_other_exits(func: &mut Function, branch: Inst) {
    let block = func.block_of(branch);
    for later in func.insts_from(func.after(branch)).to_vec() {
        if func[later].is_branch() {
            func[later].op(0).as_block().into_iter().for_each(|target| func.remove_edge(block, target));
            func.erase(later);
        }
    }
    if let Some(next) = func.fall_through(block, true) {
        func.remove_edge(block, next);
    }
}

/// Removes a forward branch that skips code while no lane is active, if running that code is harmless and no slower.
pub fn drop_short_skip(func: &mut Function, branch: Inst) {
    // Code for no particular CPU has no costs to weigh.
    if !func.st().sched_model().has_classes() {
        return;
    }
    let block = func.block_of(branch);
    let Some(exit) = func.analyze_exit(block) else { return };
    let (Some(target), Some(skipped)) = (exit.taken, exit.otherwise.or(func.next_block(block))) else { return };
    if func[target].number() <= func[block].number() {
        return;
    }
    if let Some((culprit, reason)) = reason_to_skip(func, branch, skipped, target) {
        return func.declined(&[branch, culprit], || format!("Kept this branch: {} {reason}.", func[culprit].name()));
    }
    func.removed(&[branch], || {
        "Removed this branch: running the code with no active lane is harmless and no slower.".into()
    });
    func.erase(branch);
    func.remove_edge(block, target);
}

fn reason_to_skip(func: &Function, branch: Inst, first: Block, end: Block) -> Option<(Inst, &'static str)> {
    let entered = Some(func[func.block_of(branch)].probability_of(first)).filter(|it| !it.is_unknown());
    let entered = u64::from(entered.unwrap_or(Probability::ZERO).0);
    let skipped = u64::from(Probability::ONE.0).saturating_sub(entered);
    // The branch costs its latency when it is taken and one cycle when it is not.
    let budget = skipped * u64::from(latency(func, branch)) + entered;
    let mut cycles = 0;
    let blocks = std::iter::successors(Some(first), |&block| func.next_block(block)).take_while(|&block| block != end);
    blocks.flat_map(|block| func.insts(block)).find_map(|inst| {
        let data = &func[inst];
        let leaves = data.is_unconditional_branch() && data.op(0).as_block() != func.next_block(func.block_of(inst));
        cycles += if data.is_meta() { 0 } else { u64::from(latency(func, inst)) };
        let reason = if data.is_conditional_branch() || leaves {
            "branches within the skipped code"
        } else if data.is_meta() {
            return None;
        } else if func.acts_without_lanes(inst) {
            "has an effect even with no active lane"
        } else if is_memory_wait(data.opcode()) {
            "would wait for memory"
        } else if skipped.saturating_mul(cycles) > budget {
            "makes the skipped code slower than the branch"
        } else {
            return None;
        };
        Some((inst, reason))
    })
}
