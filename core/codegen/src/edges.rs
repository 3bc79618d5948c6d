//! Changing the control-flow graph while keeping branches, live-ins and liveness right.

use mir::target::Exit;
use mir::{Block, Function, Inst, Reg};

use crate::analysis::LiveRegs;
use crate::liveness::{LiveIntervals, Liveness, Segment};

/// Moves everything after `inst` into a new block with the live-ins that it needs, and returns that block. If nothing
/// follows `inst`, its own block is returned.
pub fn split_after(func: &mut Function, inst: Inst, intervals: Option<&mut LiveIntervals>) -> Block {
    let pos = func.after(inst);
    if pos.inst.is_none() {
        return pos.block;
    }
    let mut live = LiveRegs::at_end(func, pos.block);
    func.insts_from(pos).rev().for_each(|inst| live.step_backward(func, inst));
    let tail = func.split_block(pos);
    live.append_to_live_ins(func, tail);
    intervals.into_iter().for_each(|intervals| intervals.add_block(func, tail));
    tail
}

pub(crate) fn can_split_edge(func: &Function, from: Block, to: Block) -> bool {
    !func[to].is_landing_pad
        && !func[to].is_asm_branch_target
        && func.target.analyze_exit(func, from).is_some_and(|exit| exit.taken.is_none() || exit.taken != exit.otherwise)
}

/// Puts a new block on an edge, straight after `from`. Loops and frequencies are told through their `add_block_on_edge`.
pub fn split_edge(func: &mut Function, from: Block, to: Block, liveness: &mut Liveness) -> Option<Block> {
    if !can_split_edge(func, from, to) {
        return None;
    }
    let was_next = func.next_block(from);
    let middle = func.new_block_after(from, None);
    (func[middle].call_frame_size, func[middle].live_ins) = (func[to].call_frame_size, func[to].live_ins.clone());
    liveness.slots().into_iter().for_each(|slots| slots.add_block(func, middle));

    let old_branches = func.all_insts_between(func.before_terminators(from), func.end(from)).to_vec();
    let (mut named, mut killed) = (Vec::new(), Vec::new());
    for &branch in &old_branches {
        for index in 0..func[branch].num_operands() {
            let operand = func[branch].op(index);
            named.extend(operand.reg().some().filter(|reg| !named.contains(reg)));
            if let Some(variables) = liveness.variables.as_mut().filter(|_| operand.is_kill() && !operand.is_undef())
                && (operand.is_phys() || (operand.is_virt() && variables[operand.reg()].remove_kill(branch)))
            {
                killed.push(operand.reg());
                func.set_kill(branch.op(index), false);
            }
        }
    }
    func.retarget(from, to, middle);
    func.update_branches(from, if was_next == Some(to) { Some(middle) } else { was_next });
    func.add_edge(middle, to);
    if was_next != Some(to) {
        let loc = func.branch_loc(from);
        let loc = loc.filter(|&loc| func.ir.location(loc).is_some_and(|at| at.line != 0 || at.column != 0));
        func.target.insert_branches(func, middle, &Exit::jump(to), loc);
    }
    func.rename_phi_source(to, from, middle);
    for branch in func.terminators(from).chain(func.insts(middle)).collect::<Vec<_>>() {
        if !old_branches.contains(&branch) {
            func[branch].origins.extend(old_branches.last().copied());
        }
    }

    if let Some(slots) = liveness.slots() {
        old_branches.iter().filter(|&&branch| func[branch].is_erased()).for_each(|&branch| slots.remove(branch));
        for branch in func.terminators(from).chain(func.insts(middle)).filter(|&it| !func[it].is_debug()) {
            slots.get(branch).unwrap_or_else(|| slots.insert(func, branch));
        }
    }
    if let Some(variables) = &mut liveness.variables {
        for reg in killed.into_iter().rev() {
            let upwards: Vec<Inst> = func.all_insts(from).rev().collect();
            let last_use = upwards.into_iter().find(|&inst| func.mark_killed(inst, reg, false));
            last_use.filter(|_| reg.is_virt()).into_iter().for_each(|inst| variables[reg].kills.push(inst));
        }
        variables.add_block_on_edge(func, middle, to);
    }
    if let Some(intervals) = &mut liveness.intervals {
        intervals.graph_changed();
        fit_intervals(func, intervals, middle, to);
        intervals.repair(func, func.before_terminators(from), func.end(from), &named);
    }
    Some(middle)
}

/// The new block's slots were cut from the end of the block before it, with all that was live there. Keeps what `to` needs.
fn fit_intervals(func: &Function, intervals: &mut LiveIntervals, middle: Block, to: Block) {
    let (start, end, target) = (intervals.slots.start(middle), intervals.slots.end(middle), intervals.slots.start(to));
    let inputs = func.phis(to).flat_map(|phi| func[phi].phi_inputs()).filter(|input| input.2 == middle);
    let phi_sources: Vec<Reg> = inputs.map(|input| input.1.reg()).collect();
    for reg in func.virt_regs().filter(|&reg| intervals[reg].is_live_at(start.prev_slot())).collect::<Vec<_>>() {
        let is_needed = phi_sources.contains(&reg) || intervals[reg].is_live_at(target);
        for range in intervals[reg].ranges_mut() {
            match range.value_before(start) {
                Some(value) if is_needed => _ = range.add(Segment::new(start, end, value)),
                _ => range.remove(start, end),
            }
        }
    }
}
