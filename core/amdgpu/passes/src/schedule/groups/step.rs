//! A step of a pipeline, and the conditions on which an instruction may join it.

use super::kinds::{Kinds, is_matrix};
use crate::prelude::*;
use crate::schedule::graph::{Graph, NodeId, Side};

/// A graph with the instructions of its nodes.
pub struct View<'a> {
    pub func: &'a Function,
    pub graph: &'a mut Graph,
}

pub type Test = fn(&InstData) -> bool;

impl View<'_> {
    pub fn is(&self, node: NodeId, test: Test) -> bool {
        self.graph.nodes.get(node).is_some_and(|node| test(&self.func[node.inst]))
    }

    pub fn all(&self, test: Test) -> Vec<NodeId> {
        self.graph.ids().filter(|&node| self.is(node, test)).collect()
    }

    /// The neighbours toward one side that pass `test`, once for each edge.
    pub fn next_to(&self, node: NodeId, side: Side, test: Test) -> Vec<NodeId> {
        self.graph.edges(node, side).map(|edge| edge.end(side)).filter(|&other| self.is(other, test)).collect()
    }

    pub fn reaches_any(&mut self, node: NodeId, targets: &[NodeId]) -> bool {
        targets.iter().any(|&target| self.graph.reaches(node, target))
    }

    pub fn is_reached_by_any(&mut self, node: NodeId, sources: &[NodeId]) -> bool {
        sources.iter().any(|&source| self.graph.reaches(source, node))
    }
}

pub fn is_permute(data: &InstData) -> bool {
    data.opcode() == op::V_PERM_B32_e64
}

pub fn is_lds_read(data: &InstData) -> bool {
    data.is_ds() && data.may_load()
}

/// Up to `size` instructions of some kinds, which are to come after those of earlier steps.
pub struct Step {
    kinds: Kinds,
    size: usize,
    /// The barrier that asks for it. Only what comes before that may join.
    pub barrier: Option<NodeId>,
    conditions: Vec<Condition>,
    pub members: Vec<NodeId>,
}

impl Step {
    pub fn new(kinds: Kinds, size: usize) -> Step {
        Step { kinds, size, barrier: None, conditions: Vec::new(), members: Vec::new() }
    }

    pub fn closed_by(self, barrier: NodeId) -> Step {
        Step { barrier: Some(barrier), ..self }
    }

    pub fn only(mut self, condition: Condition) -> Step {
        self.conditions.push(condition);
        self
    }

    /// Whether `node` is of the right kind, and in the right place.
    pub fn suits(&self, view: &View, node: NodeId) -> bool {
        self.size > 0
            && self.barrier.is_none_or(|barrier| node < barrier)
            && self.kinds.include(view.func, view.graph.nodes[node].inst)
    }

    pub fn is_full(&self) -> bool {
        self.members.len() >= self.size
    }
}

/// Whether step `own` of a pipeline takes `node` now.
pub fn admits(view: &mut View, steps: &mut [Step], own: usize, node: NodeId) -> bool {
    if steps[own].is_full() {
        return false;
    }
    let mut conditions = std::mem::take(&mut steps[own].conditions);
    let holds = conditions.iter_mut().all(|condition| condition.holds(view, &steps[..=own], node));
    steps[own].conditions = conditions;
    holds
}

/// Some conditions keep what they found when first asked. The solver's own edges count, so it matters when that was.
pub enum Condition {
    Is(Test),
    NotBefore(NodeId),
    /// A path leads from it to one of these.
    Feeds(Vec<NodeId>),
    FeedsLink(ChainLink),
    IsLink(ChainLink),
    /// Whether it, or with `or_next` one of its successors, has eight readers or more.
    IsWidelyRead {
        expected: bool,
        or_next: bool,
    },
    /// It comes after a member of the step so many before, if that has any.
    Follows(usize, Tie),
    /// It permutes bytes for one of the LDS writes that the step's first member does.
    PermutesFor {
        writes: Vec<NodeId>,
    },
    /// It must wait for a permute that feeds the step so many before, if that has members.
    Refills {
        back: usize,
        permutes: Vec<NodeId>,
    },
    /// The step loads no more than 128 bits with it.
    FitsLoad,
}

#[derive(Clone, Copy)]
pub enum Tie {
    Reads,
    Edge,
    Path,
}

/// The matrix instruction that comes `depth` such instructions after `start`.
pub struct ChainLink {
    pub start: NodeId,
    pub depth: usize,
}

impl ChainLink {
    fn find(&mut self, view: &View) -> Option<NodeId> {
        let mut node = self.start;
        for _ in 0..self.depth {
            node = *view.next_to(node, Side::Bottom, is_matrix).first()?;
        }
        *self = ChainLink { start: node, depth: 0 };
        Some(node)
    }
}

impl Condition {
    /// The last of `steps` is the one that `node` would join.
    fn holds(&mut self, view: &mut View, steps: &[Step], node: NodeId) -> bool {
        let members = |back: usize| steps.iter().nth_back(back).map(|step| &step.members[..]);
        let own = members(0).unwrap_or_default();
        match self {
            Condition::Is(test) => view.is(node, *test),
            Condition::NotBefore(first) => node >= *first,
            Condition::Feeds(targets) => view.reaches_any(node, targets),
            Condition::FeedsLink(link) => link.find(view).is_some_and(|target| view.graph.reaches(node, target)),
            Condition::IsLink(link) => link.find(view) == Some(node),
            Condition::IsWidelyRead { expected, or_next } => {
                let outputs = |node| view.graph.edges(node, Side::Bottom);
                let is_wide = |node| outputs(node).filter(|edge| edge.carries_data()).count() >= 8;
                *expected == (is_wide(node) || (*or_next && outputs(node).any(|edge| is_wide(edge.to))))
            }
            Condition::Follows(back, tie) => match (members(*back), tie) {
                (None, _) => false,
                (Some([]), _) => true,
                (Some(earlier), Tie::Path) => view.is_reached_by_any(node, earlier),
                (Some(earlier), Tie::Edge) => earlier.iter().any(|&from| view.graph.has_edge(from, node)),
                (Some(earlier), Tie::Reads) => {
                    view.graph.edges(node, Side::Top).any(|edge| edge.carries_data() && earlier.contains(&edge.from))
                }
            },
            Condition::PermutesFor { .. } if !view.is(node, is_permute) => false,
            Condition::PermutesFor { writes } => {
                let fed = view.next_to(node, Side::Bottom, |data| data.is_ds() && data.may_store());
                if own.is_empty() {
                    writes.extend(&fed);
                }
                fed.iter().any(|write| writes.contains(write))
            }
            Condition::Refills { back, permutes } => {
                if permutes.is_empty() {
                    let Some(earlier) = members(*back) else { return false };
                    if earlier.is_empty() {
                        return true;
                    }
                    permutes.extend(earlier.iter().flat_map(|&member| view.next_to(member, Side::Top, is_permute)));
                }
                view.is_reached_by_any(node, permutes)
            }
            Condition::FitsLoad => {
                let bits = |&load: &NodeId| match view.func[view.graph.nodes[load].inst].op(0) {
                    first if first.is_reg() => view.func.bits_of(first.part()),
                    _ => 0,
                };
                let fits = own.is_empty() || own.iter().chain([&node]).map(bits).sum::<u32>() <= 128;
                fits && !view.is(node, InstData::is_bundle)
            }
        }
    }
}
