//! Chooses which successor a block should fall into, weighing what its other predecessors would lose.

use std::cmp::Reverse;

use mir::{Arrange, Block, Probability};
use rustc_hash::FxHashMap;

use super::{Choice, Growth, MOST_PREDS, Placer};
use crate::layout::duplication::{can_receive, only_jumps};

#[derive(Clone, Copy)]
struct Edge {
    from: Block,
    to: Block,
    flow: u64,
}

fn sum(parts: &[u64]) -> u64 {
    parts.iter().copied().fold(0, u64::saturating_add)
}

impl Placer<'_> {
    pub(super) fn is_copyable(&self, block: Block) -> bool {
        self.func[block].succs().len() != 1
            && self.duplicator.is_some_and(|it| it.is_worthwhile(self.func, block, only_jumps(self.func, block)))
    }

    /// Copying the join of one `if` gains nothing. In a row of them it lets the skipping path fall straight through.
    pub(super) fn plan_triangles(&mut self) {
        let func = &*self.func;
        let mut rows: FxHashMap<Block, Vec<Block>> = FxHashMap::default();
        for block in func.blocks().filter(|&block| func[block].succs().len() == 2) {
            let join = func[block].succs().iter().copied().find(|&succ| self.post_dominators.dominates(succ, block));
            let is_suited = |&join: &Block| {
                self.chance(block, join) >= Probability::new(1, 2)
                    && self.is_copyable(join)
                    && func[join].preds().iter().all(|&pred| pred == block || can_receive(func, pred, join))
            };
            if let Some(join) = join.filter(is_suited) {
                let mut row = rows.remove(&block).unwrap_or_else(|| vec![block]);
                row.push(join);
                rows.entry(join).or_insert(row);
            }
        }
        for row in func.blocks().filter_map(|block| rows.get(&block)).filter(|row| row.len() > 2) {
            self.planned.extend(row.windows(2).map(|pair| (pair[0], Choice { block: pair[1], needs_copies: true })));
        }
    }

    /// The successors that could come next, and the probability of all that have not been ruled out for good.
    fn open_successors(&self, growth: &Growth, block: Block) -> (Vec<Block>, Probability) {
        let (mut open, mut total) = (Vec::new(), Probability::ONE);
        for &succ in self.func[block].succs() {
            if self.func[succ].is_landing_pad || !self.is_pending(growth, succ) {
                total = total - self.chance(block, succ);
            } else if self.is_head(succ) {
                open.push(succ);
            }
        }
        (open, total)
    }

    /// The predecessors of `succ`, other than `block`, that might yet be placed above it.
    fn rivals(&self, growth: &Growth, block: Block, succ: Block) -> impl Iterator<Item = Block> {
        let preds = self.func[succ].preds().iter().copied();
        preds.filter(move |&pred| pred != block && self.is_pending(growth, pred) && !self.are_chained(pred, succ))
    }

    /// Whether `succ` is better kept for another predecessor: one with at least a quarter of this edge's flow.
    fn is_claimed(&self, growth: &Growth, block: Block, succ: Block) -> bool {
        let hot = Probability::new(80, 100);
        let ours = hot.complement().scale(self.flow(block, succ));
        self.chain(succ).waiting > 0
            && self.func[succ].preds().len() <= MOST_PREDS
            && self
                .rivals(growth, block, succ)
                .any(|pred| self.is_end(pred) && hot.scale(self.flow(pred, succ)) >= ours)
    }

    pub(super) fn best_successor(&mut self, growth: &Growth, block: Block) -> Option<Choice> {
        let planned = self.planned.remove(&block).filter(|&Choice { block: succ, .. }| {
            self.func.has_edge(block, succ) && self.is_pending(growth, succ) && self.is_head(succ)
        });
        if planned.is_some() {
            return planned;
        }
        let (open, total) = self.open_successors(growth, block);
        if let [first, second] = open[..]
            && self.is_lattice(growth, block, [first, second])
        {
            return self.best_in_lattice(growth, block, [first, second]);
        }
        let share = |&succ: &Block| match self.chance(block, succ) {
            chance if chance >= total => Probability::ONE,
            chance => Probability::new(chance.0.into(), total.0.into()),
        };
        let (mut claimed, free): (Vec<Block>, Vec<Block>) =
            open.iter().partition(|&&it| self.is_claimed(growth, block, it));
        let best = free.into_iter().rev().max_by_key(share);
        let best_share = best.as_ref().map_or(Probability::ZERO, share);
        claimed.arrange_by_key(|succ| Reverse(share(succ)));
        let copied = claimed.into_iter().take_while(|succ| share(succ) >= best_share).find(|&succ| {
            self.can_copy_into_others(growth, block, succ) && self.do_copies_pay(growth, block, succ, best_share)
        });
        copied.or(best).map(|block| Choice { block, needs_copies: copied.is_some() })
    }

    fn leads_to_just(&self, block: Block, succs: &[Block]) -> bool {
        let own = self.func[block].succs();
        own.len() == succs.len() && !succs.contains(&block) && own.iter().all(|succ| succs.contains(succ))
    }

    /// Whether both successors are shared with other blocks, all of which have just these two.
    fn is_lattice(&self, growth: &Growth, block: Block, succs: [Block; 2]) -> bool {
        let stays_within = |pred: &Block| self.func[*pred].succs().iter().all(|succ| succs.contains(succ));
        self.func[block].succs().len() == 2
            && succs[0] != succs[1]
            && succs.iter().all(|&succ| {
                let preds = self.func[succ].preds();
                let mut rivals = self.rivals(growth, block, succ).filter(|pred| !succs.contains(pred)).peekable();
                preds.len() <= MOST_PREDS
                    && preds.iter().filter(|pred| succs.contains(pred)).all(stays_within)
                    && rivals.peek().is_some()
                    && rivals.all(|pred| self.leads_to_just(pred, &succs))
            })
    }

    /// Picks the best pair of edges into the two successors that come from different blocks.
    fn best_in_lattice(&mut self, growth: &Growth, block: Block, succs: [Block; 2]) -> Option<Choice> {
        let [into_first, into_second] = succs.map(|to| {
            let competes =
                |&from: &Block| from == block || self.is_pending(growth, from) && !self.are_chained(from, to);
            let sources = self.func[to].preds().iter().copied().filter(competes);
            let mut edges: Vec<Edge> = sources.map(|from| Edge { from, to, flow: self.flow(from, to) }).collect();
            edges.arrange_by_key(|edge| Reverse(edge.flow));
            edges
        });
        let (&[a, next_a, ..], &[b, next_b, ..]) = (&into_first[..], &into_second[..]) else { return None };
        let (a, b) = match a.from == b.from {
            true if sum(&[a.flow, next_b.flow]) < sum(&[b.flow, next_a.flow]) => (next_a, b),
            true => (a, next_b),
            false => (a, b),
        };
        let (ours, theirs) = if b.from == block { (b, a) } else { (a, b) };
        if ours.from != block {
            return None;
        } else if ours.to == theirs.from
            && self.can_copy_into_others(growth, block, theirs.to)
            && self.do_copies_pay(growth, block, theirs.to, self.chance(block, ours.to))
        {
            return Some(Choice { block: theirs.to, needs_copies: true });
        }
        self.planned.insert(theirs.from, Choice { block: theirs.to, needs_copies: false });
        Some(Choice { block: ours.to, needs_copies: false })
    }

    /// Whether the other predecessors of `succ` can take copies of it, and each copy could have a block to fall into.
    pub(super) fn can_copy_into_others(&self, growth: &Growth, block: Block, succ: Block) -> bool {
        if !self.is_copyable(succ) {
            return false;
        }
        let (ways_out, own) = (self.func[succ].succs().len(), self.func[block].succs());
        let counts = |&pred: &Block| {
            pred != block && if ways_out == 0 { growth.members.contains(pred) } else { self.is_pending(growth, pred) }
        };
        let others = self.func[succ].preds().iter().copied().filter(counts);
        let (able, unable): (Vec<Block>, Vec<Block>) = others.partition(|&pred| can_receive(self.func, pred, succ));
        let is_alike = |&pred: &Block| own.len() > 1 && self.leads_to_just(pred, own);
        !able.is_empty() && (ways_out == 0 || able.len() < ways_out && unable.iter().all(is_alike))
    }

    /// Compares the branches taken with and without copies of `succ`. `rest` is the chance of the block's other choice.
    fn do_copies_pay(&self, growth: &Growth, block: Block, succ: Block, rest: Probability) -> bool {
        let (onward, total) = self.open_successors(growth, succ);
        let frequency = self.frequencies.of(succ);
        let is_other = |&&pred: &&Block| pred != succ && pred != block && self.is_pending(growth, pred);
        let from_other = self.func[succ].preds().iter().filter(is_other).map(|&pred| self.flow(pred, succ)).max();
        let from_other = from_other.unwrap_or(0);
        let from_here = frequency.saturating_sub(from_other);
        // The chances of a taken branch out of `succ`: as it is, and then in the colder and the hotter of its copies.
        let join = onward.iter().copied().find(|&next| self.post_dominators.dominates(next, succ));
        let likeliest =
            join.map(|join| self.chance(succ, join)).or(onward.iter().map(|&it| self.chance(succ, it)).max());
        let [single, colder, hotter] = match (likeliest, join) {
            (None, _) => [Probability::ZERO; 3],
            (Some(best), Some(join)) if best <= total / 2 || self.is_claimed(growth, succ, join) => [best, total, best],
            (Some(best), _) => [total - best, best, total - best],
        };
        let without = sum(&[self.flow(block, succ), single.scale(frequency)]);
        let with = sum(&[
            rest.scale(self.frequencies.of(block)),
            colder.scale(from_other.min(from_here)),
            hotter.scale(from_other.max(from_here)),
        ]);
        // Copies cost space, so the gain must be 2 % of the entry's frequency.
        Probability::new(2, 100).scale_by_inverse(without.saturating_sub(with)) >= self.frequencies.of_entry()
    }
}
