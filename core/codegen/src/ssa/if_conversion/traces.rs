//! Estimates of when instructions issue, along the shortest way through a block that stays within its loop.
//!
//! An instruction's depth is the cycles of dependences above it, and its height those below it. What is known of a block
//! is kept until a conversion touches its trace. That shows in the figures, as it does in llc's: a dependence through a
//! physical register is not followed out of a block that was measured earlier, nor a value through one.

use std::collections::hash_map::Entry;

use cranelift_entity::SecondaryMap;
use mir::{Block, Function, Inst, OpRef, RegUnit};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Hooks;
use crate::analysis::Loops;

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Up,
    Down,
}

/// One half of a block's trace.
#[derive(Clone, Copy)]
struct Link {
    next: Option<Block>,
    end: Block,
    /// The instructions in it. The block's own belong to the lower half.
    length: u32,
    is_timed: bool,
}

/// What is read in or below a block and written above it, with the height that this gives the writer.
#[derive(Clone, Default)]
struct Demands {
    values: Vec<(Inst, u32)>,
    units: Vec<(RegUnit, u32)>,
}

/// The state of a walk up a trace.
#[derive(Default)]
struct Ascent {
    writers: FxHashMap<Inst, u32>,
    /// The writers that this walk has found itself.
    found: Vec<Inst>,
    /// The highest reader of each unit, if it is in this walk.
    readers: FxHashMap<RegUnit, (u32, Option<OpRef>)>,
}

pub(super) struct Traces<'a> {
    hooks: &'a dyn Hooks,
    pub loops: Loops,
    links: SecondaryMap<Block, [Option<Link>; 2]>,
    demands: SecondaryMap<Block, Demands>,
    depths: SecondaryMap<Inst, u32>,
    heights: SecondaryMap<Inst, u32>,
}

fn neighbours(func: &Function, block: Block, way: Way) -> &[Block] {
    if way == Way::Up { func[block].preds() } else { func[block].succs() }
}

fn issued(func: &Function, block: Block) -> impl Iterator<Item = Inst> {
    func.insts(block).filter(|&inst| !func[inst].is_transient())
}

fn operands(func: &Function, inst: Inst) -> impl Iterator<Item = OpRef> + Clone + use<> {
    (0..if func[inst].is_debug() { 0 } else { func[inst].num_operands() }).map(move |index| inst.op(index))
}

/// The virtual registers that `inst` waits for, as pairs of a write and a read. A PHI waits only for what comes `from`.
fn virtual_inputs(func: &Function, inst: Inst, from: Option<Block>) -> Vec<(OpRef, OpRef)> {
    let counts = |at: &OpRef| match func[inst].is_phi() {
        true => from.is_some() && func[inst].op(at.index + 1).as_block() == from,
        false => func[*at].reads(),
    };
    let reads = operands(func, inst).filter(|&at| func[at].is_virt()).filter(counts);
    reads.filter_map(|read| Some((func.only_def(func[read].reg())?, read))).collect()
}

impl<'a> Traces<'a> {
    pub fn new(hooks: &'a dyn Hooks, loops: Loops) -> Traces<'a> {
        let (links, demands) = (SecondaryMap::new(), SecondaryMap::new());
        Traces { hooks, loops, links, demands, depths: SecondaryMap::new(), heights: SecondaryMap::new() }
    }

    pub fn depth(&self, inst: Inst) -> u32 {
        self.depths[inst]
    }

    pub fn height(&self, inst: Inst) -> u32 {
        self.heights[inst]
    }

    /// When the value that `phi` takes `from` a measured block is ready.
    pub fn arrival(&self, func: &Function, phi: Inst, from: Block) -> u32 {
        let input = virtual_inputs(func, phi, Some(from)).first().copied();
        input.map_or(0, |(write, read)| self.depths[write.inst] + self.delay(func, write, Some(read)))
    }

    /// The longest chain of dependences that runs through `block` or past it.
    pub(crate) fn critical_path(&mut self, func: &Function, block: Block) -> u32 {
        self.measure(func, block);
        let through = func.insts(block).map(|inst| self.depths[inst] + self.heights[inst]);
        let passing = self.demands[block].values.iter().filter(|(def, _)| self.is_above(func, *def, block));
        through.chain(passing.map(|&(def, height)| self.depths[def] + height)).max().unwrap_or(0)
    }

    /// The cycles that the busiest unit, or issuing itself, needs for the trace of a measured block and one `extra`.
    pub(crate) fn issue_cycles(&self, func: &Function, block: Block, extra: Option<Block>) -> u32 {
        let model = self.hooks.sched_model(func);
        let blocks = self.follow(block, Way::Up).skip(1).chain(self.follow(block, Way::Down)).chain(extra);
        let (mut count, mut busy) = (0, vec![0; model.num_resources()]);
        for inst in blocks.flat_map(|block| issued(func, block)) {
            count += 1;
            for used in self.hooks.sched_class(func, inst).resources() {
                busy[used.resource] += used.release_at;
            }
        }
        let per_unit = busy.iter().enumerate().map(|(id, cycles)| cycles.div_ceil(model.resource(id).units.max(1)));
        per_unit.fold(count / model.issue_width().max(1), u32::max)
    }

    /// Drops the halves of all traces that pass through `changed`.
    pub fn forget(&mut self, func: &Function, changed: Block) {
        for (way, back) in [(Way::Up, Way::Down), (Way::Down, Way::Up)] {
            let mut pending = vec![changed];
            while let Some(block) = pending.pop() {
                if self.links[block][way as usize].take().is_some() {
                    let leads_here = |other: &&Block| self.link(**other, way).is_some_and(|it| it.next == Some(block));
                    pending.extend(neighbours(func, block, back).iter().filter(leads_here));
                }
            }
        }
    }

    pub fn measure(&mut self, func: &Function, block: Block) {
        self.choose(func, block, Way::Up);
        self.choose(func, block, Way::Down);
        let mut writers = FxHashMap::default();
        for block in self.untimed(block, Way::Up) {
            self.time_downwards(func, block, &mut writers);
        }
        let (blocks, mut ascent) = (self.untimed(block, Way::Down), Ascent::default());
        if let Some(below) = blocks.first().and_then(|&lowest| self.link(lowest, Way::Down)?.next) {
            ascent.writers.extend(self.demands[below].values.iter().copied());
            ascent.readers.extend(self.demands[below].units.iter().map(|&(unit, height)| (unit, (height, None))));
        }
        for block in blocks {
            self.time_upwards(func, block, &mut ascent);
        }
    }

    fn link(&self, block: Block, way: Way) -> Option<Link> {
        self.links[block][way as usize]
    }

    fn follow(&self, block: Block, way: Way) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(block), move |&block| self.link(block, way)?.next)
    }

    /// The blocks of a half that have no figures yet, from the far end on. They count as having them from now on.
    fn untimed(&mut self, block: Block, way: Way) -> Vec<Block> {
        let is_untimed = |&block: &Block| self.link(block, way).is_some_and(|link| !link.is_timed);
        let mut blocks: Vec<Block> = self.follow(block, way).take_while(is_untimed).collect();
        blocks.reverse();
        for &block in &blocks {
            if let Some(link) = &mut self.links[block][way as usize] {
                link.is_timed = true;
            }
        }
        blocks
    }

    /// A trace takes no back edge, and does not leave a loop.
    fn may_step(&self, from: Block, to: Block, way: Way) -> bool {
        self.loops.of(from).is_none_or(|id| {
            self.loops[id].header != if way == Way::Up { from } else { to } && self.loops.contains(id, to)
        })
    }

    /// Links `start`, and first all that it could lead to, to the neighbour with the fewest instructions beyond.
    fn choose(&mut self, func: &Function, start: Block, way: Way) {
        let (mut path, mut seen) = (vec![start], FxHashSet::from_iter([start]));
        while let Some(&block) = path.last() {
            if self.link(block, way).is_some() {
                path.pop();
                continue;
            }
            let open = neighbours(func, block, way).iter().copied().filter(|&next| self.may_step(block, next, way));
            if let Some(next) = open.clone().find(|&next| self.link(next, way).is_none() && seen.insert(next)) {
                path.push(next);
                continue;
            }
            let best = open.filter_map(|next| Some((next, self.link(next, way)?))).min_by_key(|it| it.1.length);
            let next = best.map(|it| it.0);
            let counted = if way == Way::Up { next } else { Some(block) };
            let length = best.map_or(0, |it| it.1.length) + counted.map_or(0, |it| issued(func, it).count() as u32);
            let end = best.map_or(block, |it| it.1.end);
            self.links[block][way as usize] = Some(Link { next, end, length, is_timed: false });
        }
    }

    /// Whether the depth of `def` counts from the same start as those of `block`.
    fn is_above(&self, func: &Function, def: Inst, block: Block) -> bool {
        let links = func[def].parent().and_then(|home| self.link(home, Way::Up)).zip(self.link(block, Way::Up));
        links.is_some_and(|(upper, lower)| upper.is_timed && upper.end == lower.end && upper.length <= lower.length)
    }

    fn delay(&self, func: &Function, write: OpRef, read: Option<OpRef>) -> u32 {
        if func[write.inst].is_transient() { 0 } else { self.hooks.delay(func, write, read) }
    }

    fn time_downwards(&mut self, func: &Function, block: Block, writers: &mut FxHashMap<RegUnit, OpRef>) {
        let from = self.link(block, Way::Up).and_then(|link| link.next);
        let units = |at: OpRef| func.facts.units(func[at].reg());
        for inst in func.insts(block) {
            let mut inputs = virtual_inputs(func, inst, from);
            let fixed = operands(func, inst).filter(|&at| func[at].is_phys());
            for read in fixed.clone().filter(|&at| func[at].reads()) {
                inputs.extend(units(read).find_map(|unit| Some((*writers.get(&unit)?, read))));
            }
            for unit in fixed.clone().filter(|&at| func[at].is_dead() || func[at].is_kill()).flat_map(units) {
                writers.remove(&unit);
            }
            for write in fixed.filter(|&at| func[at].is_def() && !func[at].is_dead()) {
                writers.extend(units(write).map(|unit| (unit, write)));
            }
            let counted = inputs.into_iter().filter(|(write, _)| self.is_above(func, write.inst, block));
            let ready = counted.map(|(write, read)| self.depths[write.inst] + self.delay(func, write, Some(read)));
            self.depths[inst] = ready.max().unwrap_or(0);
        }
    }

    fn time_upwards(&mut self, func: &Function, block: Block, ascent: &mut Ascent) {
        // At the end of a loop, the header's PHIs stand for the next round.
        let below = self.link(block, Way::Down).and_then(|link| link.next);
        let header = self.loops.of(block).map(|id| self.loops[id].header).filter(|&it| func.has_edge(block, it));
        for phi in below.or(header).into_iter().flat_map(|next| func.phis(next)) {
            let height = if below.is_some() { self.heights[phi] } else { 0 };
            self.raise_writers(func, virtual_inputs(func, phi, Some(block)), height, ascent);
        }
        for inst in func.insts(block).rev() {
            let height = ascent.writers.remove(&inst).unwrap_or(0);
            self.heights[inst] = self.pass_fixed_registers(func, inst, height, ascent);
            self.raise_writers(func, virtual_inputs(func, inst, None), self.heights[inst], ascent);
        }
        ascent.found.retain(|def| ascent.writers.contains_key(def));
        self.demands[block] = Demands {
            values: ascent.found.iter().map(|def| (*def, ascent.writers[def])).collect(),
            units: ascent.readers.iter().map(|(&unit, reader)| (unit, reader.0)).collect(),
        };
    }

    fn raise_writers(&self, func: &Function, inputs: Vec<(OpRef, OpRef)>, height: u32, ascent: &mut Ascent) {
        for (write, read) in inputs {
            let entry = ascent.writers.entry(write.inst);
            if matches!(entry, Entry::Vacant(_)) {
                ascent.found.push(write.inst);
            }
            let known = entry.or_default();
            *known = (*known).max(height + self.delay(func, write, Some(read)));
        }
    }

    /// The height of `inst`, given what reads its physical results. It then becomes a reader itself.
    fn pass_fixed_registers(&self, func: &Function, inst: Inst, mut height: u32, ascent: &mut Ascent) -> u32 {
        let fixed = operands(func, inst).filter(|&at| func[at].is_phys());
        let units = |at: OpRef| func.facts.units(func[at].reg());
        for write in fixed.clone().filter(|&at| func[at].is_def()) {
            for (below, read) in units(write).filter_map(|unit| ascent.readers.remove(&unit)) {
                height = height.max(below + self.delay(func, write, read));
            }
        }
        for read in fixed.filter(|&at| func[at].reads()) {
            for unit in units(read) {
                let reader = ascent.readers.entry(unit).or_default();
                if reader.0 <= height && reader.1.is_none_or(|other| other.inst != inst) {
                    *reader = (height, Some(read));
                }
            }
        }
        height
    }
}
