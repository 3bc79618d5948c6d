//! Strings a region's pieces into one chain. A piece that not all lanes run gets a branch around it, and a loop gets one
//! branch back. Their conditions are left open.

use super::phis::MovedInputs;
use super::survey::Survey;
use super::{Piece, Site};
use crate::prelude::*;

#[derive(Default)]
pub(super) struct Chain {
    /// Branches that enter a piece if their condition holds.
    pub skips: Vec<ValueId>,
    /// Branches that leave a loop if their condition holds.
    pub repeats: Vec<ValueId>,
    /// The new blocks.
    pub flows: Vec<BlockId>,
    pub moved: MovedInputs,
}

/// A construct whose end has not been placed yet.
#[derive(Clone, Copy)]
enum Open {
    /// The pieces from `entry` on that only it leads to are skipped together, by going to `after`.
    If {
        entry: BlockId,
        after: BlockId,
    },
    Loop {
        start: BlockId,
        may_exit: bool,
    },
}

struct Weaver<'s, 'a> {
    site: &'s mut Site<'a>,
    survey: &'s Survey,
    chain: Chain,
    /// The next is last.
    waiting: Vec<Piece>,
    placed: FxHashSet<BlockId>,
    /// The end of the chain so far. `None` at the start, and once the chain has reached the region's exit.
    tail: Option<Piece>,
}

impl Chain {
    pub fn new(site: &mut Site, survey: &Survey, waiting: Vec<Piece>) -> Chain {
        let mut weaver =
            Weaver { site, survey, chain: Chain::default(), waiting, placed: FxHashSet::default(), tail: None };
        weaver.run();
        weaver.chain
    }
}

impl Weaver<'_, '_> {
    fn run(&mut self) {
        // A branch can go straight to the exit only if all ways there come through this region.
        let owns_exit = self.site.dominators.dominates(self.site.regions[self.site.region].entry, self.site.exit());
        // Each comes with the last piece of the innermost loop.
        let mut open: Vec<(Open, Option<BlockId>)> = Vec::new();
        loop {
            if let Some((finished, _)) = open.pop_if(|&mut (construct, latch)| self.is_complete(construct, latch)) {
                self.close(finished);
                continue;
            }
            let Some(&piece) = self.waiting.last() else { break };
            let mut may_exit = owns_exit && open.is_empty();
            let mut latch = open.last().and_then(|&(_, latch)| latch);
            if let Some(&last) = self.survey.last_latches.get(&piece.entry) {
                let start = if self.always_follows(piece) { piece.entry } else { self.open_end(true).0 };
                latch = Some(last);
                open.push((Open::Loop { start, may_exit: std::mem::take(&mut may_exit) }, latch));
            }
            open.extend(self.append(piece, may_exit).map(|construct| (construct, latch)));
        }
        self.lead_tail_to(self.site.exit(), owns_exit);
    }

    fn is_complete(&self, construct: Open, latch: Option<BlockId>) -> bool {
        let Some(next) = self.waiting.last() else { return true };
        let ends_loop = latch.is_some_and(|latch| self.placed.contains(&latch));
        match construct {
            Open::Loop { .. } => ends_loop,
            Open::If { entry, .. } => {
                ends_loop
                    || !self.survey.runs[&next.entry]
                        .keys()
                        .all(|&decider| self.site.dominators.dominates(entry, decider))
            }
        }
    }

    fn close(&mut self, construct: Open) {
        let after = match construct {
            Open::If { after, .. } => {
                self.lead_tail_to(after, false);
                after
            }
            Open::Loop { start, may_exit } => {
                let (latch, loc) = self.open_end(false);
                let after = self.block_after(latch, may_exit);
                let branch = self.fork(latch, [after, start], loc);
                self.chain.repeats.push(branch);
                self.chain.moved.add_edge(self.site.ir, latch, start);
                after
            }
        };
        self.tail = self.site.contains(after).then_some(Piece { entry: after, nested: None });
    }

    /// Whether every lane at the end of the chain goes on to `piece`.
    fn always_follows(&self, piece: Piece) -> bool {
        let decisions = &self.survey.runs[&piece.entry];
        self.tail.is_none_or(|tail| {
            decisions.values().all(|condition| self.site.ir.is_one(condition.value))
                && decisions.keys().any(|&decider| self.site.dominators.dominates(decider, tail.entry))
        })
    }

    fn append(&mut self, piece: Piece, may_exit: bool) -> Option<Open> {
        self.waiting.pop();
        self.placed.insert(piece.entry);
        let construct = if self.always_follows(piece) {
            self.lead_tail_to(piece.entry, true);
            None
        } else {
            let (before, loc) = self.open_end(false);
            let after = self.block_after(before, may_exit);
            let branch = self.fork(before, [piece.entry, after], loc);
            self.chain.skips.push(branch);
            self.chain.moved.add_edge(self.site.ir, before, piece.entry);
            self.site.dominators.set_parent(piece.entry, before);
            Some(Open::If { entry: piece.entry, after })
        };
        self.tail = Some(piece);
        construct
    }

    fn fork(&mut self, block: BlockId, [yes, no]: [BlockId; 2], loc: Option<MdId>) -> ValueId {
        let open = self.site.ir.poison(TypeId::I1);
        let branch = self.site.ir.insert(Pos::End(block), Draft::fork(open, yes, no), "");
        self.site.ir.set_loc(branch, loc);
        branch
    }

    /// A block without a terminator at the end of the chain, and the location of the one that it had.
    fn open_end(&mut self, must_be_empty: bool) -> (BlockId, Option<MdId>) {
        let tail = self.tail.expect("a chain that has reached the exit has no piece left");
        if tail.nested.is_none() {
            let loc = self.cut(tail.entry);
            if !must_be_empty || self.site.ir.first_non_phi(tail.entry).is_none() {
                return (tail.entry, loc);
            }
        }
        let flow = self.new_flow(tail.entry);
        self.lead_tail_to(flow, true);
        self.tail = Some(Piece { entry: flow, nested: None });
        (flow, None)
    }

    /// Where the branch in `block` goes on to.
    fn block_after(&mut self, block: BlockId, may_exit: bool) -> BlockId {
        if !may_exit || !self.waiting.is_empty() {
            return self.new_flow(block);
        }
        let exit = self.site.exit();
        self.site.dominators.set_parent(exit, block);
        self.chain.moved.add_edge(self.site.ir, block, exit);
        exit
    }

    fn new_flow(&mut self, dominator: BlockId) -> BlockId {
        let next = self.waiting.last().map_or(self.site.exit(), |piece| piece.entry);
        let flow = self.site.ir.new_block(self.site.ir[next].function, "Flow", Some(next));
        self.site.dominators.set_parent(flow, dominator);
        self.site.regions.add_block(self.site.region, flow);
        self.chain.flows.push(flow);
        flow
    }

    /// Erases the terminator of a block, if it has one, and gives its location.
    fn cut(&mut self, block: BlockId) -> Option<MdId> {
        let ir = &mut *self.site.ir;
        let end = ir.terminator_of(block)?;
        ir.succs(block).to_vec().into_iter().for_each(|succ| self.chain.moved.remove_edge(ir, block, succ));
        ir.erase(end);
        ir[end].loc()
    }

    fn lead_tail_to(&mut self, target: BlockId, dominates_it: bool) {
        let Some(tail) = self.tail else { return };
        let mut sources = vec![tail.entry];
        if let Some(nested) = tail.nested {
            let Site { ir, dominators, regions, .. } = self.site;
            let old = regions[nested].exit;
            sources = ir.preds(old).filter(|&pred| regions.contains(nested, pred, dominators)).collect();
            for &source in &sources {
                self.chain.moved.remove_edge(ir, source, old);
                ir.replace_successor(ir.end(source), old, target);
                self.chain.moved.add_edge(ir, source, target);
            }
            regions[nested].exit = target;
        } else {
            let loc = self.cut(tail.entry);
            let jump = self.site.ir.insert(Pos::End(tail.entry), Draft::jump(target), "");
            self.site.ir.set_loc(jump, loc);
            self.chain.moved.add_edge(self.site.ir, tail.entry, target);
        }
        let dominators = &mut *self.site.dominators;
        if dominates_it && let Some(parent) = sources.into_iter().reduce(|a, b| dominators.common(a, b).unwrap_or(a)) {
            dominators.set_parent(target, parent);
        }
    }
}
