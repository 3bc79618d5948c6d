//! Carrying out a [`Merger`]. The shared block then runs on the paths of all the tails, so whatever is known about it
//! must hold for them all: how often it runs, what its instructions claim, and that what it reads has been defined.

use mir::{Block, Function, Pos, Probability, Reg, build, op};

use super::code_upwards;
use super::merger::{Merger, Tail};
use crate::analysis::{LiveRegs, add_computed_live_ins};
use crate::layout::folding::Folder;

impl Folder<'_> {
    /// Returns the shared block.
    pub(super) fn share(&mut self, Merger { length, host, guests }: &Merger, succ: Option<Block>) -> Block {
        let shared = if host.is_ready(self.func) { host.block } else { self.split_off(host, succ) };
        self.pool_frequencies(shared, guests);
        let func = &mut *self.func;
        guests.iter().for_each(|guest| weaken_claims(func, shared, guest.block, *length));
        let inputs = if func.tracks_liveness() { renew_live_ins(func, shared) } else { Vec::new() };
        guests.iter().for_each(|guest| divert(func, guest, shared, &inputs));
        shared
    }

    fn split_off(&mut self, &Tail { block: head, first, .. }: &Tail, succ: Option<Block>) -> Block {
        let func = &mut *self.func;
        let named_after = if func[head].succs().len() == 1 { succ.unwrap_or(head) } else { head };
        let block = func.new_block_after(head, func[named_after].ir_block);
        func.transfer_edges(head, block);
        func.add_edge(head, block);
        func.move_range(func.end(block), func.before(first), func.end(head));
        if let Some(loops) = &mut self.placed_loops
            && let Some(around) = loops.of(head)
        {
            loops.add_block(around, block);
        }
        self.frequencies.set(block, self.frequencies.of(head));
        if func.tracks_liveness() {
            add_computed_live_ins(func, block);
        }
        block
    }

    fn pool_frequencies(&mut self, shared: Block, guests: &[Tail]) {
        let (func, frequencies) = (&mut *self.func, &mut *self.frequencies);
        let sum =
            |of: &dyn Fn(Block) -> u64| guests.iter().fold(of(shared), |sum, it| sum.saturating_add(of(it.block)));
        let flows: Vec<u64> =
            func[shared].succs().iter().map(|&succ| sum(&|block| frequencies.of_edge(func, block, succ))).collect();
        frequencies.set(shared, sum(&|block| frequencies.of(block)));
        let total = flows.iter().copied().fold(0, u64::saturating_add);
        if flows.len() > 1 && total > 0 {
            for (index, flow) in flows.into_iter().enumerate() {
                func[shared].set_probability(index, Probability::new(flow, total));
            }
        }
    }
}

/// Leaves each instruction of `shared` claiming no more than its twin in `guest` does.
fn weaken_claims(func: &mut Function, shared: Block, guest: Block, length: usize) {
    for (inst, twin) in code_upwards(func, shared).zip(code_upwards(func, guest)).take(length).collect::<Vec<_>>() {
        if func[inst].may_load_or_store() {
            func[inst].mems = func.merged_mems(&[inst, twin]);
        }
        for index in 0..func[inst].num_operands() {
            if func[inst].op(index).is_undef() && !func[twin].op(index).is_undef() {
                func.set_undef(inst.op(index), false);
            }
        }
        func[inst].loc = func.merge_locs(func[inst].loc, func[twin].loc);
        func.did(&[inst, twin], || "Shared between blocks that ended alike.".into());
    }
}

/// Returns the new live-ins, having seen to it that each predecessor defines them.
fn renew_live_ins(func: &mut Function, shared: Block) -> Vec<Reg> {
    let preds = func[shared].preds().to_vec();
    let provided: Vec<LiveRegs> = preds.iter().map(|&pred| LiveRegs::at_end(func, pred)).collect();
    let mut needed = LiveRegs::new(func);
    needed.add_live_outs(func, shared);
    func.insts(shared).rev().for_each(|inst| needed.step_backward(func, inst));
    func[shared].live_ins.clear();
    needed.append_to_live_ins(func, shared);
    let inputs: Vec<Reg> = func[shared].live_ins.iter().map(|it| it.reg).collect();
    for (pred, provided) in preds.into_iter().zip(provided) {
        define_missing(func, func.before_terminators(pred), &provided, &inputs);
    }
    inputs
}

/// Replaces a tail by a way into `shared`, which reads `inputs`.
fn divert(func: &mut Function, &Tail { block, first, .. }: &Tail, shared: Block, inputs: &[Reg]) {
    if !inputs.is_empty() {
        let mut provided = LiveRegs::at_end(func, block);
        func.insts_from(first).rev().for_each(|inst| provided.step_backward(func, inst));
        define_missing(func, func.before(first), &provided, inputs);
    }
    let loc = func[first].loc;
    func.insts_from(first).to_vec().into_iter().for_each(|inst| func.erase(inst));
    while let Some(&succ) = func[block].succs().first() {
        func.remove_edge(block, succ);
    }
    func.add_edge(block, shared);
    if func.next_block(block) != Some(shared) {
        func.append_jump(block, shared, loc);
    }
}

/// A use that has lost its `undef` needs a def on the paths that had none.
fn define_missing(func: &mut Function, pos: Pos, provided: &LiveRegs, needed: &[Reg]) {
    for &reg in needed {
        if provided.is_available(func, reg) {
            func.emit(pos, build(op::IMPLICIT_DEF).def(reg));
        }
    }
}
