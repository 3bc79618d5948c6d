//! Where lanes that part at a branch meet again.
//!
//! Each successor of the branch starts a colour, which flows forward. A block that gets two is a join, and starts its own.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::graph::{Cycle, Cycles, Graph, Node};

/// The blocks in an order in which each comes after those that it leads to. A cycle is one stretch of it, with its header
/// first, so that the header is met once more after all of the cycle has had its turn.
pub(super) struct Joins<N> {
    order: Vec<N>,
    ranks: FxHashMap<N, usize>,
    exits: FxHashMap<Cycle, Vec<N>>,
}

pub(super) struct Outcome<N> {
    pub joins: Vec<N>,
    /// Where lanes may leave a cycle around the branch while others stay.
    pub exits: Vec<N>,
}

impl<N: Node> Joins<N> {
    pub fn new(graph: &impl Graph<Node = N>, cycles: &Cycles<N>) -> Joins<N> {
        let exits = cycles.pre_order().into_iter().map(|cycle| (cycle, cycles.exits(graph, cycle))).collect();
        let mut joins = Joins { order: Vec::new(), ranks: FxHashMap::default(), exits };
        // Each block comes with the cycle that is being laid out.
        let mut pending: Vec<(N, Option<Cycle>)> = graph.nodes().take(1).map(|entry| (entry, None)).collect();
        while let Some((block, within)) = pending.pop() {
            if joins.ranks.contains_key(&block) {
                continue;
            }
            let nested = cycles.enclosing(block).take_while(|&cycle| Some(cycle) != within).last();
            let mut onward = nested.map_or(graph.succs(block), |nested| &joins.exits[&nested]).to_vec();
            onward.retain(|&next| {
                !joins.ranks.contains_key(&next) && within.is_none_or(|cycle| cycles.contains(cycle, next))
            });
            if !onward.is_empty() {
                pending.push((block, within));
                pending.extend(onward.into_iter().map(|next| (next, within)));
                continue;
            }
            let first = nested.map_or(block, |nested| cycles.entries(nested)[0]);
            joins.ranks.insert(first, joins.order.len());
            joins.order.push(first);
            if let Some(nested) = nested {
                let inside = graph.succs(first).iter().filter(|&&succ| cycles.contains(nested, succ));
                pending.extend(inside.map(|&succ| (succ, Some(nested))));
            }
        }
        joins
    }

    pub fn of(&self, graph: &impl Graph<Node = N>, cycles: &Cycles<N>, branch: N) -> Outcome<N> {
        let mut outcome = Outcome { joins: Vec::new(), exits: Vec::new() };
        if graph.succs(branch).len() < 2 {
            return outcome;
        }
        let mut paint = Paint { ranks: &self.ranks, colours: FxHashMap::default(), wet: BTreeSet::new() };
        for &succ in graph.succs(branch) {
            if cycles.of(branch).is_some_and(|cycle| !cycles.contains(cycle, succ)) {
                outcome.exits.push(succ);
            }
            outcome.joins.extend(paint.mixes(succ, succ).then_some(succ));
        }
        let has_side_entry = |cycle: &Cycle| cycles.sole_entry(*cycle).is_none();
        let tangle = cycles.enclosing(branch).take_while(has_side_entry).last();
        while let Some(rank) = paint.wet.pop_last() {
            let block = self.order[rank];
            // One colour alone can meet nothing, unless it can come round by a side entry.
            if paint.wet.is_empty() && tangle.is_none_or(|cycle| !cycles.contains(cycle, block)) {
                break;
            }
            if block == branch {
                continue;
            }
            let colour = paint.colours[&block];
            let headed = cycles.of(block).filter(|&cycle| cycles.sole_entry(cycle) == Some(block));
            let onward = headed.map_or(graph.succs(block), |cycle| &self.exits[&cycle]);
            let goes_round = headed.is_some_and(|cycle| cycles.contains(cycle, branch));
            let found = if goes_round { &mut outcome.exits } else { &mut outcome.joins };
            found.extend(onward.iter().filter(|&&next| paint.mixes(next, colour)));
        }
        for cycle in cycles.enclosing(branch).filter(has_side_entry) {
            let staying = paint.colours.get(&cycles.entries(cycle)[0]);
            outcome.exits.extend(self.exits[&cycle].iter().filter(|exit| paint.colours.get(exit) != staying));
        }
        outcome
    }
}

struct Paint<'a, N> {
    ranks: &'a FxHashMap<N, usize>,
    colours: FxHashMap<N, N>,
    /// The ranks of the blocks whose colour has yet to flow on.
    wet: BTreeSet<usize>,
}

impl<N: Node> Paint<'_, N> {
    /// Lets `colour` flow into `block`, and says whether it met another there.
    fn mixes(&mut self, block: N, colour: N) -> bool {
        let old = self.colours.get(&block).copied();
        if old == Some(colour) {
            return false;
        }
        if old != Some(block) {
            self.wet.insert(self.ranks[&block]);
        }
        self.colours.insert(block, if old.is_some() { block } else { colour });
        old.is_some()
    }
}
