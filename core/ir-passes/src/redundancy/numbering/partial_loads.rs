//! Moves a load up to the one path on which its value is not known.

use ir_analysis::alias::Tags;
use ir_analysis::can_be_freed;
use ir_analysis::values::Scope;

use super::forwarding::Supply;
use super::loads::Ends;
use super::{Numbering, PARTIAL};
use crate::edit::combine::merge_attachments;
use crate::edit::hoist::drop_loc;
use crate::memory::dependence::Dependence;
use crate::memory::translate::Edge;
use crate::prelude::*;

pub(super) const ENABLED: Flag<bool> =
    Flag::switch("enable-load-pre", true, "gvn moves a load to the one path on which its value is not known.");
pub(super) const IN_LOOPS: Flag<bool> =
    Flag::switch("enable-load-in-loop-pre", true, "gvn moves loads that are in loops too.");
pub(super) const ON_BACK_EDGES: Flag<bool> =
    Flag::switch("enable-split-backedge-in-load-pre", false, "gvn may split a loop's back edge for a load.");
pub(super) const MAX_GUESSES: Flag<u32> = Flag::count(
    "gvn-max-block-speculations",
    600,
    "Through how many blocks gvn traces whether a loaded value is known.",
);
pub(super) const MAX_STEPS: Flag<u32> =
    Flag::count("gvn-max-num-insns", 100, "How far into the other arm of a branch gvn looks for the same load.");

/// A new load at the end of a block.
#[derive(Clone, Copy)]
struct Addition {
    block: BlockId,
    pointer: ValueId,
    /// The same load in the block's other successor, which the new one serves too.
    twin: Option<ValueId>,
}

/// Whether the value is there at the end of a block.
#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Known,
    Lacking,
    /// Known, unless it lacks in a block above.
    Presumed,
}

impl Numbering<'_> {
    pub(super) fn complete_load(&mut self, load: ValueId, mut ends: Ends) -> bool {
        let is_in_loop = self.shape.loops.of(self.ir[load].parent).is_some();
        if !self.cx.get(PARTIAL) || !self.cx.get(ENABLED) || is_in_loop && !self.cx.get(IN_LOOPS) {
            return false;
        }
        let block_count = self.ir.blocks(self.function).len();
        let Some(additions) = self.around_rare_write(load, &ends).or_else(|| self.on_lacking_edge(load, &ends)) else {
            return self.ir.blocks(self.function).len() != block_count;
        };
        for addition in additions {
            self.add_load(load, addition, &mut ends);
        }
        let (loc, value) = (self.ir[load].loc(), self.gather(load, &ends));
        if self.ir.instruction(value).is_some() {
            self.ir.set_loc(value, loc);
        }
        true
    }

    /// A load at the head of a loop, which one block that not every round runs may change, goes there and before the loop.
    fn around_rare_write(&self, load: ValueId, ends: &Ends) -> Option<Vec<Addition>> {
        let (ir, loops, pointer) = (&*self.ir, &self.shape.loops, self.ir[load].operands[0]);
        let id = loops.headed_by(ir[load].parent)?;
        let (preheader, latch) = (loops.preheader(ir, id)?, loops.latch(ir, id)?);
        let inside: Vec<BlockId> = ends.lacking.iter().copied().filter(|&block| loops.contains(id, block)).collect();
        let [writer] = inside[..] else { return None };
        let is_rare = loops.of(writer) == Some(id)
            && !self.shape.dominators.dominates(writer, latch)
            && !ir.may_write(ir.end(writer));
        let is_safe = !loops.holds_value(ir, id, pointer) && !self.may_be_skipped(load) && !can_be_freed(ir, pointer);
        (is_rare && is_safe).then(|| [writer, preheader].map(|block| Addition { block, pointer, twin: None }).into())
    }

    /// The blocks from that of `load` up to the nearest one where paths meet, if each always leads to the next.
    fn run_up_from(&self, load: ValueId, ends: &Ends) -> Option<Vec<BlockId>> {
        let mut run = vec![self.ir[load].parent];
        while let Some(pred) = self.ir.single_pred(run[run.len() - 1]) {
            if pred == run[0] || ends.lacking.contains(&pred) || self.ir.succs(pred).len() != 1 {
                return None;
            }
            run.push(pred);
        }
        Some(run)
    }

    /// No path gets a load that it did not have, and the code gets no longer.
    fn on_lacking_edge(&mut self, load: ValueId, ends: &Ends) -> Option<Vec<Addition>> {
        let run = self.run_up_from(load, ends)?;
        let join = *run.last()?;
        let mut presence: FxHashMap<_, _> = ends.supplied.iter().map(|&(block, _)| (block, Presence::Known)).collect();
        presence.extend(ends.lacking.iter().map(|&block| (block, Presence::Lacking)));
        let (mut plain, mut with_twins) = (Vec::new(), OrderedMap::default());
        for pred in self.ir.preds(join).collect::<Vec<_>>() {
            if self.is_known_after(pred, &mut presence) {
                continue;
            }
            let is_critical = self.ir.succs(pred).len() != 1;
            let is_fixed = self.ir[self.ir.end(pred)].op == Op::IndirectBr
                || self.ir[self.ir.first_non_phi(join)?].op == Op::LandingPad;
            if is_critical && (is_fixed || !self.cx.get(ON_BACK_EDGES) && self.shape.dominators.dominates(join, pred)) {
                return None;
            }
            match self.twin_beside(load, pred, join) {
                Some(twin) => drop(with_twins.insert(pred, twin)),
                None => plain.push((pred, is_critical)),
            }
        }
        if plain.len() > 1 {
            return None;
        }
        let ir = &*self.ir;
        if self.may_be_skipped(load)
            || run[1..].iter().flat_map(|&block| ir.insts(block)).any(|inst| !ir.always_goes_on(inst))
        {
            let places = plain
                .iter()
                .map(|&(pred, is_critical)| if is_critical { ir.first_non_phi(join) } else { Some(ir.end(pred)) });
            let scope = Scope::new(self.cx).assuming().dominated(&self.shape.dominators);
            if !places
                .flatten()
                .chain(with_twins.keys().map(|&pred| ir.end(pred)))
                .all(|it| scope.at(it).on(ir).can_run_early(load))
            {
                return None;
            }
        }
        let mut blocks = Vec::new();
        if let Some(&(pred, is_critical)) = plain.first() {
            blocks.push((if is_critical { self.split_edge_between(pred, join)? } else { pred }, None));
        }
        blocks.extend(with_twins.into_iter().map(|(pred, twin)| (pred, Some(twin))));
        self.with_addresses(load, &run, &blocks)
    }

    /// Makes the address of `load` in each of these predecessors of a run of blocks, or else in none.
    fn with_addresses(
        &mut self,
        load: ValueId,
        run: &[BlockId],
        preds: &[(BlockId, Option<ValueId>)],
    ) -> Option<Vec<Addition>> {
        let (ir, dominators, mut made) = (&mut *self.ir, &self.shape.dominators, Vec::new());
        let place = |&(block, twin): &(BlockId, Option<ValueId>)| {
            let mut edges =
                run.iter().zip(run[1..].iter().chain([&block])).map(|(&block, &pred)| Edge { block, pred, dominators });
            let pointer = edges.try_fold(ir[load].operands[0], |pointer, edge| edge.make(ir, pointer, &mut made))?;
            Some(Addition { block, pointer, twin })
        };
        let additions: Option<Vec<Addition>> = preds.iter().map(place).collect();
        if additions.is_none() {
            made.drain(..).rev().for_each(|inst| self.ir.erase(inst));
        }
        for inst in made {
            drop_loc(self.ir, inst);
            self.number(inst);
        }
        additions
    }

    fn is_known_after(&self, block: BlockId, presence: &mut FxHashMap<BlockId, Presence>) -> bool {
        let (mut pending, mut budget) = (vec![block], self.cx.get(MAX_GUESSES));
        let gap = loop {
            let Some(block) = pending.pop() else { return true };
            match presence.get(&block) {
                Some(Presence::Lacking) => break block,
                Some(_) => {}
                None if budget == 0 || self.ir.preds(block).next().is_none() => break block,
                None => {
                    budget -= 1;
                    presence.insert(block, Presence::Presumed);
                    pending.extend(self.ir.preds(block));
                }
            }
        };
        let mut lacking = vec![gap];
        while let Some(block) = lacking.pop() {
            presence.insert(block, Presence::Lacking);
            lacking.extend(self.ir.succs(block).iter().filter(|succ| presence.get(succ) == Some(&Presence::Presumed)));
        }
        false
    }

    /// The same load at the start of the other way out of `pred`.
    fn twin_beside(&mut self, load: ValueId, pred: BlockId, join: BlockId) -> Option<ValueId> {
        let ir = &*self.ir;
        let &[first, second] = ir.succs(pred) else { return None };
        let other = if first == join { second } else { first };
        if ir[ir.end(pred)].op.is_call() || ir.single_pred(other).is_none() {
            return None;
        }
        let insts = ir.insts(other).filter(|&inst| ir.intrinsic(inst) != Some(intrinsic::PSEUDOPROBE));
        let twin = insts.take(self.cx.get(MAX_STEPS).wrapping_sub(1) as usize).find(|&inst| *ir[inst] == *ir[load])?;
        let can_rise = self.dependences.in_own_block(ir, &self.shape.dominators, twin) == Dependence::Above;
        (can_rise && !self.may_be_skipped(twin)).then_some(twin)
    }

    fn add_load(&mut self, load: ValueId, Addition { block, pointer, twin }: Addition, ends: &mut Ends) {
        let (ir, loops) = (&mut *self.ir, &self.shape.loops);
        let draft = Draft { operands: vec![pointer], ..ir[load].draft() };
        let new = ir.insert(Pos::Before(ir.end(block)), draft, &format!("{}.pre", ir.name(load)));
        ir.set_origin(new, load);
        let is_in_same_loop = loops.of(block) == loops.of(ir[load].parent);
        ir.copy_attachments(load, new, |kind| match kind {
            "dbg" | "invariant.load" | "invariant.group" | "range" => true,
            "llvm.access.group" => is_in_same_loop,
            _ => Tags::KINDS.contains(&kind),
        });
        self.cx.did(new, || "loaded here, since the value is known on the other paths");
        ends.supplied.push((block, Some(Supply::Value(new, 0))));
        self.dependences.forget_pointer(pointer);
        if let Some(twin) = twin {
            merge_attachments(ir, new, twin, false);
            ends.supplied
                .iter_mut()
                .filter_map(|(_, supply)| supply.as_mut())
                .for_each(|supply| supply.replace(twin, new));
            ir.replace_uses(twin, new);
            self.erase(twin);
        }
    }
}
