//! Cycles: loops generalised to those with several entries. A cycle's header is the entry that a depth-first walk
//! meets first, and the cycles within it are those that remain without the header.

use cranelift_entity::SecondaryMap;
use mir::{Block, Function};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cycle(usize);

struct CycleData {
    parent: Option<Cycle>,
    /// The header first.
    entries: Vec<Block>,
    /// With those of the cycles within it.
    blocks: Vec<Block>,
}

pub struct Cycles {
    cycles: Vec<CycleData>,
    innermost: SecondaryMap<Block, Option<Cycle>>,
}

type Spans = SecondaryMap<Block, Option<(usize, usize)>>;

/// The blocks in the order of the walk, and for each the positions of itself and its descendants. It takes the last
/// successor first, as llc does.
fn walk(func: &Function) -> (Vec<Block>, Spans) {
    let (mut order, mut spans) = (Vec::new(), Spans::new());
    let mut pending = vec![(func.entry(), false)];
    while let Some((block, is_done)) = pending.pop() {
        if is_done {
            spans[block] = spans[block].map(|span| (span.0, order.len()));
        } else if spans[block].is_none() {
            spans[block] = Some((order.len(), 0));
            order.push(block);
            pending.push((block, true));
            pending.extend(func[block].succs().iter().map(|&succ| (succ, false)));
        }
    }
    (order, spans)
}

impl Cycles {
    pub fn new(func: &Function) -> Cycles {
        let (order, spans) = walk(func);
        let mut found = Cycles { cycles: Vec::new(), innermost: SecondaryMap::new() };
        for &header in order.iter().rev() {
            let (first, end) = spans[header].unwrap_or_default();
            let is_below = |block: &Block| spans[*block].is_some_and(|span| (first..end).contains(&span.0));
            let mut pending: Vec<Block> = func[header].preds().iter().copied().filter(is_below).collect();
            if pending.is_empty() {
                continue;
            }
            let new = Cycle(found.cycles.len());
            found.cycles.push(CycleData { parent: None, entries: vec![header], blocks: vec![header] });
            found.innermost[header] = Some(new);
            while let Some(block) = pending.pop() {
                let (entered_at, blocks) = match found.enclosing(block).last() {
                    Some(outer) if outer == new => continue,
                    Some(inner) => {
                        found.cycles[inner.0].parent = Some(new);
                        (found.cycles[inner.0].entries.clone(), found.cycles[inner.0].blocks.clone())
                    }
                    None => {
                        found.innermost[block] = Some(new);
                        (vec![block], vec![block])
                    }
                };
                found.cycles[new.0].blocks.extend(blocks);
                for member in entered_at {
                    let preds = func[member].preds().iter().copied();
                    pending.extend(preds.clone().filter(is_below));
                    if preds.clone().any(|pred| spans[pred].is_some() && !is_below(&pred)) {
                        found.cycles[new.0].entries.push(member);
                    }
                }
            }
        }
        found
    }

    pub fn of(&self, block: Block) -> Option<Cycle> {
        self.innermost[block]
    }

    /// The cycles around `block`, from the inside out.
    pub fn enclosing(&self, block: Block) -> impl Iterator<Item = Cycle> {
        std::iter::successors(self.of(block), |cycle| self.cycles[cycle.0].parent)
    }

    pub fn outermost(&self) -> impl Iterator<Item = Cycle> {
        (0..self.cycles.len()).filter(|&index| self.cycles[index].parent.is_none()).map(Cycle)
    }

    pub fn depth(&self, block: Block) -> usize {
        self.enclosing(block).count()
    }

    pub fn contains(&self, cycle: Cycle, block: Block) -> bool {
        self.enclosing(block).any(|around| around == cycle)
    }

    pub fn entries(&self, cycle: Cycle) -> &[Block] {
        &self.cycles[cycle.0].entries
    }

    /// The header, if it is the only entry.
    pub fn sole_entry(&self, cycle: Cycle) -> Option<Block> {
        if let [header] = self.entries(cycle) { Some(*header) } else { None }
    }

    pub fn exiting_blocks(&self, func: &Function, cycle: Cycle) -> impl Iterator<Item = Block> {
        let leaves = move |&block: &Block| func[block].succs().iter().any(|&succ| !self.contains(cycle, succ));
        self.cycles[cycle.0].blocks.iter().copied().filter(leaves)
    }

    /// The one block outside that leads into the cycle, if it leads nowhere else.
    pub fn preheader(&self, func: &Function, cycle: Cycle) -> Option<Block> {
        let mut outside =
            func[self.sole_entry(cycle)?].preds().iter().copied().filter(|&pred| !self.contains(cycle, pred));
        outside.next().filter(|&first| outside.all(|other| other == first) && func[first].succs().len() == 1)
    }
}
