//! Merges writes of the same constant to M0, and moves those that remain up their blocks.

use std::collections::BTreeMap;

use codegen::analysis::{Dominators, InstDominance};
use rustc_hash::FxHashSet;

use crate::prelude::*;

/// How many instructions a write moves past at most.
const MOVE_LIMIT: usize = 50;

pub(super) fn run(func: &mut Function) {
    let (mut by_value, mut others) = (BTreeMap::<u32, Vec<Inst>>::new(), Vec::new());
    for writer in func.definers(reg::M0) {
        let mut inputs = func[writer].operands().iter().filter(|it| !(it.is_def() && it.reg() == reg::M0));
        match (inputs.next().and_then(|it| it.as_imm()), inputs.next()) {
            (Some(value), None) => by_value.entry(value as u32).or_default().push(writer),
            _ => others.push(writer),
        }
    }
    if by_value.is_empty() {
        return;
    }
    by_value.values_mut().for_each(|writers| writers.reverse());
    let (dominators, mut merged) = (Dominators::new(func), Vec::new());
    for (value, writers) in &by_value {
        let of_other_values = by_value.iter().filter(|(other, _)| *other != value).flat_map(|(_, writers)| writers);
        let rivals: Vec<Inst> = others.iter().chain(of_other_values).copied().collect();
        Merger { dominators: &dominators, rivals: &rivals }.merge_all(func, writers, &mut merged);
    }
    for &writer in &merged {
        func.removed(&[writer], || "removed: M0 holds this value already".to_owned());
        func.erase(writer);
    }
    by_value.into_values().flatten().for_each(|writer| move_up(func, writer));
    if !merged.is_empty() {
        func.clear_kills(reg::M0);
    }
}

fn after_prologue(func: &Function, block: Block) -> Pos {
    func.skip_while(func.after_phis(block), |inst, _| func.is_exec_prologue(inst, Reg::NONE))
}

struct Merger<'a> {
    dominators: &'a Dominators,
    /// The writes of anything else.
    rivals: &'a [Inst],
}

impl Merger<'_> {
    fn merge_all(&self, func: &mut Function, writers: &[Inst], merged: &mut Vec<Inst>) {
        let mut at = 0;
        while let Some(&first) = writers.get(at) {
            for &second in &writers[at + 1..] {
                if self.dominators.inst_dominates(func, first, second) {
                    merged.extend(self.is_clear(func, first, second).then_some(second));
                } else if self.covers(func, second, first) {
                    merged.push(first);
                    // llc does not compare the write after one that it has merged away with the later ones.
                    at += 1;
                    break;
                }
            }
            at += 1;
        }
    }

    /// Whether `second`, moved up to a common dominator if need be, makes `first` redundant.
    fn covers(&self, func: &mut Function, second: Inst, first: Inst) -> bool {
        if self.dominators.inst_dominates(func, second, first) {
            return self.is_clear(func, second, first);
        }
        let top = self
            .dominators
            .common(func.block_of(first), func.block_of(second))
            .and_then(|block| after_prologue(func, block).inst);
        let top = top.filter(|&top| self.is_clear(func, top, first) && self.is_clear(func, top, second));
        top.map(|top| func.move_to(top, second)).is_some()
    }

    /// Whether no rival can run between `upper` and `lower`, which it dominates.
    fn is_clear(&self, func: &Function, upper: Inst, lower: Inst) -> bool {
        let (top, dominates) = (func.block_of(upper), |a, b| self.dominators.inst_dominates(func, a, b));
        let between = blocks_leading_to(func, func.block_of(lower), top);
        self.rivals.iter().all(|&rival| {
            let reaches_lower = dominates(rival, lower) || between.contains(&func.block_of(rival));
            if dominates(rival, upper) {
                reaches_lower
                    && (func.block_of(lower) == top || self.dominators.strictly_dominates(func.block_of(rival), top))
            } else {
                !reaches_lower
            }
        })
    }
}

/// The blocks from which `block` can be reached without passing through `top`.
fn blocks_leading_to(func: &Function, block: Block, top: Block) -> FxHashSet<Block> {
    let (mut found, mut pending) = (FxHashSet::default(), Vec::from_iter((block != top).then_some(block)));
    while let Some(block) = pending.pop() {
        pending.extend(func[block].preds().iter().filter(|&&pred| pred != top && found.insert(pred)));
    }
    found
}

fn move_up(func: &mut Function, writer: Inst) {
    let Some(block) = func[writer].parent() else { return };
    let floor = func.inst_before(after_prologue(func, block));
    let blocks = |inst: Inst| {
        func[inst].reads_reg(reg::M0) || func[inst].defines_reg(reg::M0) || func.is_scheduling_boundary(inst)
    };
    let passed =
        func.insts_before(writer).rev().take(MOVE_LIMIT).take_while(|&inst| Some(inst) != floor && !blocks(inst));
    if let Some(highest) = passed.last() {
        func.move_to(highest, writer);
    }
}
