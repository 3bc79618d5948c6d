//! Extending a live range back from a use to the definitions that reach it, with new values where they meet.

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use mir::{Block, Function};
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::{LiveIntervals, LiveRange, Reach, Segment, Slot, Value};

/// The room that a search starts with, since growing its table costs more than the search.
const USUAL_BLOCKS: usize = 200;

/// A value with the key of its range, for callers that fill several disjoint ranges at once.
#[derive(Clone, Copy, PartialEq)]
enum Outflow {
    Value { key: usize, value: Value, def: Option<Block> },
    Undefined,
}

/// A block that a range is live into, with a value that is yet to be found.
struct Inflow {
    key: usize,
    block: Block,
    /// Where it ends, unless it is live throughout.
    end: Option<Slot>,
    value: Option<Value>,
    is_merge: bool,
}

/// The places among the outflows of a block's dominator, of its predecessors, and of itself if it is live throughout.
struct Sources {
    parent: Option<(Block, usize)>,
    preds: SmallVec<[usize; 2]>,
    own: Option<usize>,
}

/// The inflows that read each outflow.
struct Readers {
    /// For each outflow, its last entry in `entries`.
    lasts: Vec<Option<u32>>,
    /// An inflow, and the outflow's entry before this one.
    entries: Vec<(u32, Option<u32>)>,
}

impl Readers {
    fn new(outflows: usize, sources: &[Sources]) -> Readers {
        let mut readers = Readers { lasts: vec![None; outflows], entries: Vec::with_capacity(3 * sources.len()) };
        for (sources, inflow) in sources.iter().zip(0..) {
            for place in sources.parent.map(|(_, place)| place).into_iter().chain(sources.preds.iter().copied()) {
                let earlier = readers.lasts[place].replace(readers.entries.len() as u32);
                readers.entries.push((inflow, earlier));
            }
        }
        readers
    }

    fn of(&self, outflow: usize) -> impl Iterator<Item = usize> {
        let entry = |at: Option<u32>| Some(self.entries[at? as usize]);
        std::iter::successors(entry(self.lasts[outflow]), move |it| entry(it.1)).map(|it| it.0 as usize)
    }
}

/// Remembers what leaves each block, so use one for one range, or for a set of ranges that never overlap.
#[derive(Default)]
pub struct Extender {
    /// `None` for a block that has been looked at, and whose value is not known yet.
    outflows: IndexMap<Block, Option<Outflow>, FxBuildHasher>,
    inflows: Vec<Inflow>,
    defined_on_entry: FxHashSet<(usize, Block)>,
    undefined_on_entry: FxHashSet<(usize, Block)>,
}

fn outflow(key: usize, range: &LiveRange, value: Value) -> Option<Outflow> {
    Some(Outflow::Value { key, value, def: Some(range.def(value)?.block()) })
}

impl Extender {
    /// Makes `range` live up to `slot` on every path from a definition that passes none of `undefs`.
    pub fn extend(
        &mut self,
        func: &Function,
        live: &LiveIntervals,
        range: &mut LiveRange,
        slot: Slot,
        undefs: &[Slot],
    ) {
        self.extend_keyed(func, live, (0, range), slot, undefs);
    }

    /// [`extend`](Self::extend) for one of several ranges.
    pub(crate) fn extend_keyed(
        &mut self,
        func: &Function,
        live: &LiveIntervals,
        (key, range): (usize, &mut LiveRange),
        slot: Slot,
        undefs: &[Slot],
    ) {
        let home = slot.prev_slot().block();
        if range.reach(live.slots.start(home), slot, undefs) != Reach::Nothing {
            return;
        }
        let (mut blocks, mut done) = (SmallVec::<[Block; 16]>::from_slice(&[home]), 0);
        if self.outflows.is_empty() {
            self.outflows.reserve(func.num_block_numbers().min(USUAL_BLOCKS));
        }
        let (mut end, mut found, mut differ, mut has_gap) = (Some(slot), None, false, false);
        while let Some(&block) = blocks.get(done) {
            done += 1;
            has_gap |= func[block].preds().is_empty();
            for &pred in func[block].preds() {
                let flow = *self.outflows.entry(pred).or_insert_with(|| {
                    match range.reach(live.slots.start(pred), live.slots.end(pred), undefs) {
                        Reach::Value(value) => return outflow(key, range, value),
                        Reach::Undefined => return Some(Outflow::Undefined),
                        Reach::Nothing if pred == home => end = None,
                        Reach::Nothing => blocks.push(pred),
                    }
                    None
                });
                match flow {
                    Some(Outflow::Value { value, .. }) => {
                        differ |= found.replace(value).is_some_and(|old| old != value)
                    }
                    Some(Outflow::Undefined) => has_gap = true,
                    None => {}
                }
            }
        }
        // The order decides how the new values are numbered.
        if blocks.len() > 4 {
            let mut numbers = FixedBitSet::with_capacity(func.num_block_numbers());
            blocks.drain(..).for_each(|block| numbers.insert(func[block].number() as usize));
            blocks.extend(numbers.ones().filter_map(|number| func.block_numbered(number as u32)));
        }
        let end_in = |block| end.filter(|_| block == home);
        if !differ && (undefs.is_empty() || (found.is_some() && !has_gap)) {
            let value = found.unwrap_or(Value::MISSING);
            let through = blocks.iter().filter(|&&block| end_in(block).is_none());
            let flow = outflow(key, range, value);
            self.outflows.extend(through.map(|&block| (block, flow)));
            return range.add_all(blocks.iter().map(|&block| span(live, block, end_in(block), value)));
        }
        self.inflows.clear();
        for block in blocks {
            if undefs.is_empty() || self.is_defined_on_entry(func, live, (key, range), block, undefs) {
                self.add_live_in(key, block, end_in(block));
            }
        }
        self.settle(func, live, &mut |_, edit| edit(range));
    }

    /// Says which value of the range `key` leaves `block`, or with `None` that the range is live throughout it.
    pub(crate) fn set_live_out(&mut self, block: Block, value: Option<(usize, &LiveRange, Value)>) {
        self.outflows.insert(block, value.and_then(|(key, range, value)| outflow(key, range, value)));
    }

    /// Says that the range `key` is live into `block`, up to `end` or else throughout.
    pub fn add_live_in(&mut self, key: usize, block: Block, end: Option<Slot>) {
        if end.is_none() {
            self.outflows.entry(block).or_default();
        }
        self.inflows.push(Inflow { key, block, end, value: None, is_merge: false });
    }

    /// Finds a value for each block given to [`add_live_in`](Self::add_live_in), and adds the segments. `with_range`
    /// lends the range that has a key.
    pub fn settle(&mut self, func: &Function, live: &LiveIntervals, with_range: &mut RangeLender) {
        let dominators = live.dominators(func);
        let mut inflows = std::mem::take(&mut self.inflows);
        inflows.retain(|inflow| dominators.is_reachable(inflow.block));
        // Nested loops take many rounds, so blocks are looked up once, and judged again only if a source has changed.
        let place = |block: Block| self.outflows.get_index_of(&block);
        let sources = inflows.iter().map(|inflow| Sources {
            parent: dominators.parent(inflow.block).and_then(|parent| Some((parent, place(parent)?))),
            preds: func[inflow.block].preds().iter().filter_map(|&pred| place(pred)).collect(),
            own: if inflow.end.is_none() { place(inflow.block) } else { None },
        });
        let sources: Vec<Sources> = sources.collect();
        let readers = Readers::new(self.outflows.len(), &sources);
        let (mut is_stale, mut from) = (FixedBitSet::with_capacity(inflows.len()), 0);
        is_stale.insert_range(..);
        while let Some(at) = first_from(&is_stale, from).or_else(|| is_stale.minimum()) {
            is_stale.remove(at);
            from = at + 1;
            let (inflow, sources) = (&mut inflows[at], &sources[at]);
            if inflow.is_merge {
                continue;
            }
            let above = sources.parent.map(|(parent, place)| (parent, self.outflows[place]));
            // Another value matters once it comes from below the dominator. Until then it is merely out of date.
            let inherited = above.filter(|&(parent, inherited)| {
                let flows = sources.preds.iter().filter_map(|&place| self.outflows[place]);
                flows.filter(|&flow| Some(flow) != inherited).all(|flow| match flow {
                    Outflow::Value { def, .. } => def.is_some_and(|def| !dominators.dominates(parent, def)),
                    Outflow::Undefined => false,
                })
            });
            let flow = match inherited {
                Some((_, Some(flow @ Outflow::Value { value, .. }))) => {
                    inflow.value = Some(value);
                    flow
                }
                Some(_) => continue,
                None => {
                    let mut value = Value::MISSING;
                    with_range(inflow.key, &mut |range| value = range.new_value(live.slots.start(inflow.block)));
                    inflow.value = Some(value);
                    inflow.is_merge = true;
                    Outflow::Value { key: inflow.key, value, def: Some(inflow.block) }
                }
            };
            if let Some(own) = sources.own
                && self.outflows[own].replace(flow) != Some(flow)
            {
                is_stale.extend(readers.of(own));
            }
        }
        for group in inflows.chunk_by(|a, b| a.key == b.key) {
            let segment =
                |inflow: &Inflow| span(live, inflow.block, inflow.end, inflow.value.unwrap_or(Value::MISSING));
            with_range(group[0].key, &mut |range| range.add_all(group.iter().map(segment)));
        }
    }

    /// Whether some definition reaches the start of `block` without passing one of `undefs`.
    fn is_defined_on_entry(
        &mut self,
        func: &Function,
        live: &LiveIntervals,
        (key, range): (usize, &LiveRange),
        block: Block,
        undefs: &[Slot],
    ) -> bool {
        if self.defined_on_entry.contains(&(key, block)) || self.undefined_on_entry.contains(&(key, block)) {
            return self.defined_on_entry.contains(&(key, block));
        }
        let mut queue: SmallVec<[Block; 16]> = func[block].preds().into();
        let (mut seen, mut done): (FxHashSet<Block>, usize) = (queue.iter().copied().collect(), 0);
        while let Some(&pred) = queue.get(done) {
            done += 1;
            let (start, end) = (live.slots.start(pred), live.slots.end(pred));
            let is_undefined_from = |from: Slot| undefs.iter().any(|undef| (from..end).contains(undef));
            let last = range.segments[..range.started_by(end.prev_slot())].last().filter(|last| last.end > start);
            let defines = if let Some(Some(Outflow::Value { .. })) = self.outflows.get(&pred) {
                true
            } else if let Some(last) = last {
                !is_undefined_from(last.end)
            } else if self.undefined_on_entry.contains(&(key, pred)) || is_undefined_from(start) {
                self.undefined_on_entry.insert((key, pred));
                false
            } else {
                queue.extend(func[pred].preds().iter().copied().filter(|&further| seen.insert(further)));
                self.defined_on_entry.contains(&(key, pred))
            };
            if defines {
                self.defined_on_entry.extend(func[pred].succs().iter().chain([&block]).map(|&succ| (key, succ)));
                return true;
            }
        }
        self.undefined_on_entry.insert((key, block));
        false
    }
}

fn first_from(set: &FixedBitSet, from: usize) -> Option<usize> {
    const BITS: usize = usize::BITS as usize;
    let words = set.as_slice().iter().enumerate().skip(from / BITS);
    let mut rest =
        words.map(|(at, &word)| (at, if at == from / BITS { word & usize::MAX << (from % BITS) } else { word }));
    rest.find(|&(_, word)| word != 0).map(|(at, word)| at * BITS + word.trailing_zeros() as usize)
}

/// Calls its second argument with the range whose key is the first.
pub type RangeLender<'a> = dyn FnMut(usize, &mut dyn FnMut(&mut LiveRange)) + 'a;

fn span(live: &LiveIntervals, block: Block, end: Option<Slot>, value: Value) -> Segment {
    Segment::new(live.slots.start(block), end.unwrap_or(live.slots.end(block)), value)
}
