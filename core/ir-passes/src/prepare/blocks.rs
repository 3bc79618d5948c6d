//! Removing blocks: those that only pass control on, those that continue another, and those that nothing leads to.

use ir_analysis::frequency::Frequencies;

use super::Site;
use crate::edit::branches::fold_terminator;
use crate::edit::dead::{erase_blocks, erase_dead_phis};
use crate::edit::merge::merge_into_predecessor;
use crate::edit::records::drop_redundant_records;
use crate::prelude::*;

pub(super) const NO_DEAD_PHIS: Flag<bool> =
    Flag::switch("disable-cgp-delete-phis", false, "codegenprepare leaves dead phis.");
pub(super) const NO_PREHEADERS: Flag<bool> =
    Flag::switch("disable-preheader-prot", false, "codegenprepare may remove a loop's empty preheader.");
pub(super) const RARITY: Flag<u32> = Flag::count(
    "cgp-freq-ratio-to-skip-merge",
    2,
    "An empty case stays if its switch runs more than this many times as often.",
);

/// The function as the pass found it.
pub(super) struct Survey {
    loops: Loops,
    /// Only a switch needs them.
    frequencies: Option<Frequencies>,
}

impl Survey {
    pub fn new(ir: &mut Module, function: GlobalId) -> Survey {
        let loops = Loops::of_function(&ir.cfg(function));
        let has_switch = ir.blocks(function).iter().any(|&block| ir[ir.end(block)].op == Op::Switch);
        Survey { frequencies: has_switch.then(|| ir_analysis::frequency::estimate(ir, function, &loops)), loops }
    }

    fn frequency(&self, block: BlockId) -> u128 {
        self.frequencies.as_ref().map_or(0, |frequencies| frequencies.of(block).into())
    }
}

/// Where a block of nothing but phis leads, if its predecessors could go there themselves.
fn onward_target(ir: &Module, block: BlockId) -> Option<BlockId> {
    let target = ir[ir.first_non_phi(block)?].as_jump().filter(|&target| target != block)?;
    let only_feeds_target = |phi| {
        ir.uses(phi)
            .all(|at| ir[at.user].parent == target && ir[at.user].op == Op::Phi && ir.block_of_use(at) == Some(block))
    };
    let preds: FxHashSet<BlockId> = ir.preds(block).collect();
    let agrees_on_shared_preds = |phi: ValueId| {
        let passed = ir[phi].incoming_from(block);
        ir[phi].incoming().filter(|(_, from)| preds.contains(from)).all(|(direct, from)| match passed {
            Some(inner) if ir.block_of(inner) == Some(block) => ir[inner].incoming_from(from) == Some(direct),
            _ => passed == Some(direct),
        })
    };
    (ir.phis(block).all(only_feeds_target) && ir.phis(target).all(agrees_on_shared_preds)).then_some(target)
}

/// Leads the predecessors of `block` to `target`, and erases it.
fn bypass(ir: &mut Module, block: BlockId, target: BlockId) {
    let preds: Vec<BlockId> = match ir.phis(block).next() {
        Some(phi) => ir[phi].blocks.clone(),
        None => ir.preds(block).collect(),
    };
    for phi in ir.phis(target).collect::<Vec<_>>() {
        let Some(value) = ir.remove_incoming_from(phi, block) else { continue };
        let incoming: Vec<_> = if ir.block_of(value) == Some(block) {
            ir[value].incoming().collect()
        } else {
            preds.iter().map(|&pred| (value, pred)).collect()
        };
        for (value, pred) in incoming {
            ir.add_incoming(phi, value, pred);
        }
    }
    if let Some(hints) = ir.value_attachment(ir.end(block), "llvm.loop") {
        for pred in preds {
            ir.set_attachment(ir.end(pred), "llvm.loop", Some(hints));
        }
    }
    ir.replace_block(block, target);
    ir.erase_block(block);
}

impl Site<'_> {
    pub(super) fn bypass_empty_blocks(&mut self, survey: &Survey) -> bool {
        let loops = survey.loops.pre_order().into_iter();
        let preheaders: FxHashSet<BlockId> = loops.filter_map(|id| survey.loops.preheader(&*self.ir, id)).collect();
        let blocks = self.ir.blocks(self.function)[1..].to_vec();
        let mut has_changed = false;
        if !self.cx.get(NO_DEAD_PHIS) {
            for &block in &blocks {
                has_changed |= erase_dead_phis(self.ir, block);
            }
        }
        // The turn of a block that is gone passes to the one that took its place.
        let mut heirs = FxHashMap::default();
        for mut block in blocks {
            while let Some(&heir) = heirs.get(&block) {
                block = heir;
            }
            let Some(target) = onward_target(self.ir, block) else { continue };
            let jump = self.ir.end(block);
            if let Some(reason) = self.reason_to_stay(block, target, preheaders.contains(&block), survey) {
                self.cx.declined(jump, || format!("this empty block stays: {reason}"));
                continue;
            }
            self.cx.did(jump, || "erased: the block only passes control on");
            has_changed = true;
            if self.ir.single_pred(target).is_none() {
                bypass(self.ir, block, target);
                heirs.insert(block, target);
            } else if merge_into_predecessor(self.ir, target).is_some() {
                heirs.insert(target, block);
            }
        }
        has_changed
    }

    fn reason_to_stay(&self, block: BlockId, target: BlockId, is_preheader: bool, survey: &Survey) -> Option<&str> {
        let ir = &*self.ir;
        let continues_pred = ir.single_pred(block).is_some_and(|pred| ir.single_succ(pred).is_some());
        if is_preheader && !continues_pred && !self.cx.get(NO_PREHEADERS) {
            return Some("it is the preheader of a loop");
        }
        if ir.preds(block).any(|pred| ir[ir.end(pred)].op == Op::CallBr && ir.succs(pred).contains(&target)) {
            return Some("a callbr would lead to one block twice");
        }
        let switch = ir.unique_pred(block).filter(|&pred| ir[ir.end(pred)].op == Op::Switch)?;
        if ir.phis(block).next().is_some() || ir.phis(target).next().is_none() {
            return None;
        }
        // Without the block, the copies for the phis would run before the switch. Cases with the same values share them.
        let is_alike =
            |&other: &BlockId| ir.phis(target).all(|phi| ir[phi].incoming_from(other) == ir[phi].incoming_from(block));
        let alike: FxHashSet<BlockId> = ir.preds(target).filter(is_alike).collect();
        let is_case =
            |&&other: &&BlockId| ir.unique_pred(other) == Some(switch) && onward_target(ir, other) == Some(target);
        let cases: u128 = alike.iter().filter(is_case).map(|&case| survey.frequency(case)).sum();
        let is_rare = survey.frequency(switch) > cases * u128::from(self.cx.get(RARITY));
        (is_rare && !alike.contains(&switch)).then_some("its copies would run more often before the switch")
    }

    /// Appends each block to a predecessor that jumps to it, if it has no other.
    pub(super) fn join_straight_runs(&mut self, only_reachable: bool) {
        let ir = &mut *self.ir;
        let reached: FxHashSet<BlockId> = Walk::new(&ir.cfg(self.function)).pre_order.into_iter().collect();
        let mut grown = OrderedSet::default();
        for block in ir.blocks(self.function).to_vec() {
            let Some(pred) = ir.single_pred(block) else { continue };
            let jump = ir.end(pred);
            if ir[jump].as_jump().is_some()
                && (!only_reachable || reached.contains(&block))
                && merge_into_predecessor(ir, block).is_some()
            {
                self.cx.did(jump, || "erased: the next block has no other predecessor, and was appended");
                self.shape.take();
                grown.insert(pred);
            }
        }
        for block in grown {
            if !ir[block].is_erased {
                drop_redundant_records(ir, block);
            }
        }
    }

    /// Folds branches on constants, and erases the blocks that are then left without a predecessor.
    pub(super) fn fold_branches(&mut self) -> bool {
        let ir = &mut *self.ir;
        let (mut has_changed, mut orphans) = (false, OrderedSet::default());
        let is_orphan = |ir: &Module, block: BlockId| !ir[block].is_erased && ir.preds(block).next().is_none();
        for block in ir.blocks(self.function).to_vec() {
            let (end, succs) = (ir.end(block), ir.succs(block).to_vec());
            if fold_terminator(ir, block, true) {
                self.cx.did(end, || "simplified: it has fewer ways to go than it names");
                has_changed = true;
            }
            orphans.extend(succs.into_iter().filter(|&succ| is_orphan(ir, succ)));
        }
        while let Some(block) = orphans.pop() {
            let succs = ir.succs(block).to_vec();
            erase_blocks(ir, &[block], false);
            orphans.extend(succs.into_iter().filter(|&succ| is_orphan(ir, succ)));
        }
        self.shape.take();
        has_changed
    }
}
