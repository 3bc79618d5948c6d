//! Cycles: loops generalised to those with several entries. A cycle's header is the entry that a depth-first walk
//! meets first, and the cycles within it are those that remain without the header.

use super::{Edges, Graph, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cycle(usize);

struct CycleData<N> {
    parent: Option<Cycle>,
    /// The header first.
    entries: Vec<N>,
    /// With those of the cycles within it.
    blocks: Vec<N>,
    children: Vec<Cycle>,
    /// Its place in the pre-order, and how many cycles from there on lie within it, itself included.
    first: usize,
    size: usize,
}

pub struct Cycles<N: Node> {
    cycles: Vec<CycleData<N>>,
    innermost: N::Table<Option<Cycle>>,
    tops: Vec<Cycle>,
}

type Spans<N> = <N as Node>::Table<Option<(usize, usize)>>;

/// The blocks in the order of the walk, and for each the positions of itself and its descendants. It takes the last
/// successor first, as llc does.
fn walk<N: Node>(graph: &impl Graph<Node = N>) -> (Vec<N>, Spans<N>) {
    let (mut order, mut spans) = (Vec::new(), Spans::<N>::default());
    let mut pending: Vec<_> = graph.nodes().take(1).map(|entry| (entry, false)).collect();
    while let Some((block, is_done)) = pending.pop() {
        if is_done {
            spans[block] = spans[block].map(|span| (span.0, order.len()));
        } else if spans[block].is_none() {
            spans[block] = Some((order.len(), 0));
            order.push(block);
            pending.push((block, true));
            pending.extend(graph.succs(block).iter().map(|&succ| (succ, false)));
        }
    }
    (order, spans)
}

impl<N: Node> Cycles<N> {
    pub fn new(graph: &impl Graph<Node = N>) -> Self {
        let (order, spans) = walk(graph);
        let mut found = Self { cycles: Vec::new(), innermost: Default::default(), tops: Vec::new() };
        for &header in order.iter().rev() {
            let (first, end) = spans[header].unwrap_or_default();
            let is_below = |block: &N| spans[*block].is_some_and(|span| (first..end).contains(&span.0));
            let mut pending: Vec<N> = graph.preds(header).filter(is_below).collect();
            if pending.is_empty() {
                continue;
            }
            let new = Cycle(found.cycles.len());
            found.cycles.push(CycleData {
                parent: None,
                entries: vec![header],
                blocks: vec![header],
                children: Vec::new(),
                first: 0,
                size: 1,
            });
            found.innermost[header] = Some(new);
            while let Some(block) = pending.pop() {
                let (entered_at, blocks) = match found.enclosing(block).last() {
                    Some(outer) if outer == new => continue,
                    Some(inner) => {
                        found.cycles[inner.0].parent = Some(new);
                        found.cycles[new.0].children.push(inner);
                        found.cycles[new.0].size += found.cycles[inner.0].size;
                        if let Some(place) = found.tops.iter().rposition(|&top| top == inner) {
                            found.tops.swap_remove(place);
                        }
                        (found.cycles[inner.0].entries.clone(), found.cycles[inner.0].blocks.clone())
                    }
                    None => {
                        found.innermost[block] = Some(new);
                        (vec![block], vec![block])
                    }
                };
                found.cycles[new.0].blocks.extend(blocks);
                for member in entered_at {
                    let preds = graph.preds(member);
                    pending.extend(preds.clone().filter(is_below));
                    if preds.clone().any(|pred| spans[pred].is_some() && !is_below(&pred)) {
                        found.cycles[new.0].entries.push(member);
                    }
                }
            }
            found.tops.push(new);
        }
        for (place, cycle) in found.pre_order().into_iter().enumerate() {
            found.cycles[cycle.0].first = place;
        }
        found
    }

    pub fn of(&self, block: N) -> Option<Cycle> {
        self.innermost[block]
    }

    /// The cycles around `block`, from the inside out.
    pub fn enclosing(&self, block: N) -> impl Iterator<Item = Cycle> {
        std::iter::successors(self.of(block), |cycle| self.cycles[cycle.0].parent)
    }

    pub fn outermost(&self) -> impl Iterator<Item = Cycle> {
        (0..self.cycles.len()).filter(|&index| self.cycles[index].parent.is_none()).map(Cycle)
    }

    /// Each before those within it, in llc's order.
    pub fn pre_order(&self) -> Vec<Cycle> {
        let (mut order, mut pending) = (Vec::new(), self.tops.iter().rev().copied().collect::<Vec<_>>());
        while let Some(cycle) = pending.pop() {
            order.push(cycle);
            pending.extend(self.cycles[cycle.0].children.iter().rev());
        }
        order
    }

    /// The blocks outside that it leads to, each once.
    pub fn exits(&self, graph: &impl Edges<Node = N>, cycle: Cycle) -> Vec<N> {
        let mut seen = N::Table::<bool>::default();
        let succs = self.blocks(cycle).iter().flat_map(|&block| graph.succs(block)).copied();
        succs.filter(|&succ| !self.contains(cycle, succ) && !std::mem::replace(&mut seen[succ], true)).collect()
    }

    pub fn depth(&self, block: N) -> usize {
        self.enclosing(block).count()
    }

    pub fn contains(&self, cycle: Cycle, block: N) -> bool {
        let CycleData { first, size, .. } = self.cycles[cycle.0];
        self.of(block).is_some_and(|inner| (first..first + size).contains(&self.cycles[inner.0].first))
    }

    pub fn entries(&self, cycle: Cycle) -> &[N] {
        &self.cycles[cycle.0].entries
    }

    /// The header first. Those of the cycles within it are included.
    pub fn blocks(&self, cycle: Cycle) -> &[N] {
        &self.cycles[cycle.0].blocks
    }

    pub fn parent(&self, cycle: Cycle) -> Option<Cycle> {
        self.cycles[cycle.0].parent
    }

    /// The header, if it is the only entry.
    pub fn sole_entry(&self, cycle: Cycle) -> Option<N> {
        if let [header] = self.entries(cycle) { Some(*header) } else { None }
    }

    pub fn exiting_blocks(&self, graph: &impl Edges<Node = N>, cycle: Cycle) -> impl Iterator<Item = N> {
        let leaves = move |&block: &N| graph.succs(block).iter().any(|&succ| !self.contains(cycle, succ));
        self.cycles[cycle.0].blocks.iter().copied().filter(leaves)
    }

    /// The one block outside that leads into the cycle, if it leads nowhere else.
    pub fn preheader(&self, graph: &impl Edges<Node = N>, cycle: Cycle) -> Option<N> {
        let mut outside = graph.preds(self.sole_entry(cycle)?).filter(|&pred| !self.contains(cycle, pred));
        outside.next().filter(|&first| outside.all(|other| other == first) && graph.succs(first).len() == 1)
    }
}
