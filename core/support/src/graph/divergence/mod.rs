//! Which values are the same in all lanes of a wave. A value diverges if the target says so, if an operand does, if it
//! merges paths that lanes took apart, or if it leaves a cycle that lanes leave at different times.

mod joins;

use std::cell::OnceCell;
use std::hash::Hash;

use rustc_hash::FxHashSet;

use self::joins::Joins;
use super::{Cycle, Cycles, Dominators, Graph, Node};

/// What the target knows of a value by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nature {
    Uniform,
    Divergent,
    /// As its operands are.
    Inherited,
}

/// How values pass between the instructions of a function in SSA form.
pub trait Flow<N> {
    /// An instruction or an argument.
    type Item: Copy + Eq + Hash;

    fn items(&self, block: N) -> impl Iterator<Item = Self::Item>;

    /// The block of an instruction.
    fn home(&self, item: Self::Item) -> N;

    fn is_terminator(&self, item: Self::Item) -> bool;

    fn users(&self, item: Self::Item) -> impl Iterator<Item = Self::Item>;

    /// The users of those of its results that can hold a value for each lane.
    fn exposed_users(&self, item: Self::Item) -> impl Iterator<Item = Self::Item> {
        self.users(item)
    }

    /// The phis that choose among several values.
    fn choices(&self, block: N) -> impl Iterator<Item = Self::Item>;
}

pub struct Divergence<N: Node, Item> {
    pub items: FxHashSet<Item>,
    /// The blocks that lanes may leave by different edges.
    pub branches: FxHashSet<N>,
    pub cycles: Cycles<N>,
    /// The ragged cycles in which some values may be uniform, as they were found.
    pub left_apart: Vec<Cycle>,
    /// The cycles that lanes may leave in different rounds.
    ragged: FxHashSet<Cycle>,
}

impl<N: Node, Item: Copy + Eq + Hash> Divergence<N, Item> {
    pub fn new(
        graph: &impl Graph<Node = N>,
        flow: &impl Flow<N, Item = Item>,
        natures: impl Iterator<Item = (Item, Nature)>,
    ) -> Self {
        let cycles = Cycles::new(graph);
        let mut spread = Spread {
            graph,
            flow,
            dominators: OnceCell::new(),
            joins: OnceCell::new(),
            found: Divergence {
                items: FxHashSet::default(),
                branches: FxHashSet::default(),
                cycles,
                left_apart: Vec::new(),
                ragged: FxHashSet::default(),
            },
            immune: FxHashSet::default(),
            tainted: Vec::new(),
            pending: Vec::new(),
        };
        for (item, nature) in natures {
            match nature {
                Nature::Uniform => _ = spread.immune.insert(item),
                Nature::Divergent => spread.mark(item),
                Nature::Inherited => {}
            }
        }
        spread.run();
        spread.found
    }

    /// Whether lanes that come to `user` may have last been at `home` in different rounds of a cycle.
    pub fn is_ragged_between(&self, home: N, user: N) -> bool {
        let mut left = self.cycles.enclosing(home).take_while(|&cycle| !self.cycles.contains(cycle, user));
        left.any(|cycle| self.ragged.contains(&cycle))
    }
}

struct Spread<'a, G: Graph, F: Flow<G::Node>> {
    graph: &'a G,
    flow: &'a F,
    found: Divergence<G::Node, F::Item>,
    /// Only a divergent branch needs these two.
    dominators: OnceCell<Dominators<G::Node>>,
    joins: OnceCell<Joins<G::Node>>,
    immune: FxHashSet<F::Item>,
    /// Cycles with several entries in which lanes may be anywhere, so that all their values diverge.
    tainted: Vec<Cycle>,
    pending: Vec<F::Item>,
}

impl<G: Graph, F: Flow<G::Node>> Spread<'_, G, F> {
    fn dominators(&self) -> &Dominators<G::Node> {
        self.dominators.get_or_init(|| Dominators::new(self.graph))
    }

    fn mark(&mut self, item: F::Item) {
        let is_new = match self.flow.is_terminator(item) {
            _ if self.immune.contains(&item) => false,
            true => self.found.branches.insert(self.flow.home(item)),
            false => self.found.items.insert(item),
        };
        if is_new {
            self.pending.push(item);
        }
    }

    fn run(&mut self) {
        let flow = self.flow;
        while let Some(item) = self.pending.pop() {
            if !flow.is_terminator(item) {
                flow.exposed_users(item).for_each(|user| self.mark(user));
            } else if self.dominators().is_reachable(flow.home(item)) {
                self.follow_branch(flow.home(item));
            }
        }
    }

    fn follow_branch(&mut self, branch: G::Node) {
        let flow = self.flow;
        let joins = self.joins.get_or_init(|| Joins::new(self.graph, &self.found.cycles));
        let outcome = joins.of(self.graph, &self.found.cycles, branch);
        for join in outcome.joins {
            match self.tainted_cycle(branch, join) {
                Some(cycle) => self.taint(cycle),
                None => flow.choices(join).for_each(|phi| self.mark(phi)),
            }
        }
        for exit in outcome.exits {
            let cycles = &self.found.cycles;
            let left = cycles.depth(branch).saturating_sub(cycles.depth(exit)).max(1);
            let outermost = cycles.enclosing(branch).nth(left - 1);
            if let Some(cycle) = outermost {
                self.leave_raggedly(cycle);
            }
        }
    }

    /// The cycle with several entries that lanes from `branch` may go round apart, given that they meet at `join`.
    fn tainted_cycle(&self, branch: G::Node, join: G::Node) -> Option<Cycle> {
        let cycles = &self.found.cycles;
        let has_side_entry = |cycle: &Cycle| cycles.sole_entry(*cycle).is_none();
        let can_bypass_header = |cycle: &Cycle| !self.dominators().strictly_dominates(cycles.entries(*cycle)[0], join);
        let (entered, shared): (Vec<Cycle>, Vec<Cycle>) =
            cycles.enclosing(join).partition(|&cycle| !cycles.contains(cycle, branch));
        let is_inside =
            shared.first().is_some_and(has_side_entry) && !self.dominators().strictly_dominates(branch, join);
        let from_inside = if is_inside { shared.into_iter().take_while(can_bypass_header).last() } else { None };
        from_inside.or(entered.last().copied().filter(has_side_entry))
    }

    fn is_tainted(&self, cycle: Cycle) -> bool {
        std::iter::successors(Some(cycle), |&inner| self.found.cycles.parent(inner))
            .any(|it| self.tainted.contains(&it))
    }

    fn taint(&mut self, cycle: Cycle) {
        if self.is_tainted(cycle) {
            return;
        }
        self.tainted.push(cycle);
        let flow = self.flow;
        for block in self.found.cycles.blocks(cycle).to_vec() {
            flow.items(block).filter(|&item| !flow.is_terminator(item)).for_each(|item| self.mark(item));
        }
    }

    /// Each lane takes along the values of the round in which it leaves.
    fn leave_raggedly(&mut self, cycle: Cycle) {
        if !self.found.ragged.insert(cycle) || self.is_tainted(cycle) {
            return;
        }
        self.found.left_apart.push(cycle);
        let (flow, cycles) = (self.flow, &self.found.cycles);
        let users = cycles.blocks(cycle).iter().flat_map(|&block| flow.items(block)).flat_map(|item| flow.users(item));
        let outside: Vec<F::Item> = users.filter(|&user| !cycles.contains(cycle, flow.home(user))).collect();
        outside.into_iter().for_each(|user| self.mark(user));
    }
}
