//! Cuts a region into chunks. Slow loads get their own, and the other nodes go together if they come after the same
//! loads and before the same loads.

use std::collections::BTreeSet;

use mir::Gather;
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::graph::{Graph, NodeId, Side};
use super::{Chunk, Chunks, is_scalar_load, sorted_from_end};
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Cut {
    EachLoad,
    /// Two to four independent loads share a chunk.
    GroupsOfLoads,
    /// As `EachLoad`, but a chunk has only neighbours in the original order.
    Runs,
}

/// The nodes with the same label make a chunk.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Label {
    Loads(usize),
    Work(usize),
}

impl Label {
    fn is_work(self) -> bool {
        matches!(self, Label::Work(_))
    }
}

struct Cutter<'a> {
    func: &'a Function,
    graph: &'a Graph,
    /// In a topological order.
    nodes: &'a [NodeId],
    labels_made: usize,
}

impl Cut {
    /// `nodes` are in a topological order.
    pub fn apply(self, func: &Function, graph: &Graph, nodes: &[NodeId]) -> Result<Chunks> {
        let mut cutter = Cutter { func, graph, nodes, labels_made: 0 };
        let loads: Vec<Option<Label>> = match self {
            Cut::GroupsOfLoads => cutter.group_loads(),
            _ => graph.ids().map(|node| cutter.is_slow_load(node).then_some(Label::Loads(node))).collect(),
        };
        let mut labels = cutter.by_kinship(&loads);
        if self == Cut::Runs {
            cutter.split_into_runs(&mut labels);
        }
        cutter.merge_strays(&mut labels);
        cutter.gather_exports(&mut labels);
        cutter.chunks(&labels)
    }
}

/// The one value that all `items` have.
fn common(mut items: impl Iterator<Item = Label>) -> Option<Label> {
    let first = items.next()?;
    items.all(|item| item == first).then_some(first)
}

impl<'a> Cutter<'a> {
    fn new_label(&mut self) -> Label {
        self.labels_made += 1;
        Label::Work(self.labels_made)
    }

    fn is_slow_load(&self, node: NodeId) -> bool {
        let data = &self.func[self.graph.nodes[node].inst];
        data.may_load() && (data.is_buffer() || data.is_mimg() || data.is_flat())
    }

    fn neighbours(&self, node: NodeId, toward: Side) -> impl Iterator<Item = NodeId> + Clone + use<'a> {
        let graph = self.graph;
        graph.edges(node, toward).map(move |edge| edge.end(toward)).filter(|&other| other != graph.exit())
    }

    fn all_toward(&self, node: NodeId, toward: Side) -> FxHashSet<NodeId> {
        let (mut found, mut work) = (FxHashSet::default(), vec![node]);
        while let Some(next) = work.pop() {
            work.extend(self.neighbours(next, toward).filter(|&other| found.insert(other)));
        }
        found
    }

    /// A load joins the open group, with the few nodes that only keep it in order with the group's loads.
    fn group_loads(&self) -> Vec<Option<Label>> {
        const MOST_BETWEEN: usize = 5;
        let loads: Vec<NodeId> = self.nodes.iter().copied().filter(|&node| self.is_slow_load(node)).collect();
        let room = match loads.len() {
            ..=6 => 2,
            7..=12 => 3,
            _ => 4,
        };
        let mut labels = vec![None; self.nodes.len()];
        let (mut number, mut members, mut joined) = (0, Vec::new(), 0);
        for load in loads {
            let before = self.all_toward(load, Side::Top);
            let mut riders = Vec::new();
            let fits = members.iter().filter(|member| before.contains(member)).all(|&member| {
                let between: Vec<NodeId> =
                    self.all_toward(member, Side::Bottom).intersection(&before).copied().collect();
                let reads =
                    |node| self.graph.edges(node, Side::Top).any(|edge| edge.from == member && edge.carries_data());
                let is_free = |node: NodeId| labels[node].is_none_or(|label| label == Label::Loads(number));
                riders.extend_from_slice(&between);
                between.len() <= MOST_BETWEEN
                    && !reads(load)
                    && between.iter().all(|&node| !self.is_slow_load(node) && is_free(node) && !reads(node))
            });
            if fits {
                joined += 1;
            } else {
                // llc does not count the load that opens a group this way.
                number += 1;
                joined = 0;
                members.clear();
                riders.clear();
            }
            members.push(load);
            for node in riders.into_iter().chain([load]) {
                labels[node] = Some(Label::Loads(number));
            }
            if joined == room {
                number += 1;
                joined = 0;
                members.clear();
            }
        }
        labels
    }

    /// For each node, a name for the loads that it is tied to on one side.
    fn lineage(&mut self, loads: &[Option<Label>], toward: Side) -> Vec<Option<Label>> {
        let mut names: FxHashMap<BTreeSet<Label>, Label> = FxHashMap::default();
        let mut lineage = loads.to_vec();
        let mut nodes = self.nodes.to_vec();
        if toward == Side::Bottom {
            nodes.reverse();
        }
        for node in nodes.into_iter().filter(|&node| loads[node].is_none()) {
            let parents: BTreeSet<Label> = self.neighbours(node, toward).filter_map(|other| lineage[other]).gather();
            lineage[node] = match common(parents.iter().copied()) {
                Some(only) if only.is_work() => Some(only),
                _ if parents.is_empty() => None,
                _ => Some(*names.entry(parents).or_insert_with(|| self.new_label())),
            };
        }
        lineage
    }

    fn by_kinship(&mut self, loads: &[Option<Label>]) -> Vec<Label> {
        let (above, below) = (self.lineage(loads, Side::Top), self.lineage(loads, Side::Bottom));
        let mut names = FxHashMap::default();
        let label = |node: NodeId| {
            loads[node].unwrap_or_else(|| *names.entry((above[node], below[node])).or_insert_with(|| self.new_label()))
        };
        let mut labels: Vec<Label> = (0..loads.len()).map(label).collect();
        if loads.iter().all(Option::is_none) {
            return labels;
        }
        // A node with no tie to a load joins the one chunk that it serves, or stands alone.
        let has_tie = |node: NodeId| above[node].is_some() || below[node].is_some();
        for &node in self.nodes.iter().rev().filter(|&&node| !has_tie(node)) {
            let later = self.neighbours(node, Side::Bottom);
            labels[node] = match common(later.clone().map(|other| labels[other])) {
                Some(label) if later.into_iter().any(has_tie) => label,
                _ => self.new_label(),
            };
        }
        labels
    }

    fn split_into_runs(&mut self, labels: &mut [Label]) {
        let mut seen = FxHashSet::default();
        for run in labels.chunk_by_mut(|a, b| a == b) {
            if !seen.insert(run[0]) && run[0].is_work() {
                run.fill(self.new_label());
            }
        }
    }

    fn merge_strays(&mut self, labels: &mut [Label]) {
        let unread = self.new_label();
        for node in self.graph.ids() {
            if labels[node].is_work() && self.neighbours(node, Side::Bottom).next().is_none() {
                labels[node] = unread;
            }
        }
        let mut join_readers = |may_join: &dyn Fn(NodeId, Label) -> bool| {
            for &node in self.nodes.iter().rev() {
                if let Some(label) = common(self.neighbours(node, Side::Bottom).map(|other| labels[other]))
                    && labels[node].is_work()
                    && may_join(node, label)
                {
                    labels[node] = label;
                }
            }
        };
        join_readers(&|node, _| {
            self.neighbours(node, Side::Top).next().is_none() || is_scalar_load(self.func, self.graph, node)
        });
        join_readers(&|_, label| !label.is_work());
    }

    /// All exports make one chunk, unless something else waits for one of them.
    fn gather_exports(&mut self, labels: &mut [Label]) {
        let label = self.new_label();
        let is_export = |&node: &NodeId| self.func[self.graph.nodes[node].inst].is_export();
        let exports = self.graph.ids().filter(is_export);
        if exports.clone().flat_map(|node| self.neighbours(node, Side::Bottom)).all(|node| is_export(&node)) {
            exports.for_each(|node| labels[node] = label);
        }
    }

    fn chunks(&self, labels: &[Label]) -> Result<Chunks> {
        let mut numbers: FxHashMap<Label, usize> = FxHashMap::default();
        for &label in labels {
            let next = numbers.len();
            numbers.entry(label).or_insert(next);
        }
        let home = |node: NodeId| numbers[&labels[node]];
        let mut all: Vec<Chunk> = numbers.iter().map(|_| Chunk::default()).collect();
        for node in self.graph.ids() {
            let chunk = &mut all[home(node)];
            chunk.nodes.push(node);
            chunk.has_slow_load |= self.is_slow_load(node);
            for pred in self.neighbours(node, Side::Top).map(home) {
                if pred != home(node) && !chunk.preds.contains(&pred) {
                    chunk.preds.push(pred);
                }
            }
            for edge in self.graph.edges(node, Side::Bottom).filter(|edge| edge.to != self.graph.exit()) {
                match chunk.succs.iter_mut().find(|succ| succ.0 == home(edge.to)) {
                    Some((_, reads)) => *reads |= edge.carries_data(),
                    None if home(edge.to) != home(node) => chunk.succs.push((home(edge.to), edge.carries_data())),
                    None => {}
                }
            }
        }
        let order = sorted_from_end(all.len(), |chunk| all[chunk].preds.clone(), None);
        if order.len() < all.len() {
            let error = Error::crash("llc's SI scheduler cuts this region into blocks that wait for each other");
            return Err(error.on(self.graph.nodes[0].inst));
        }
        Ok(Chunks { all, order })
    }
}
