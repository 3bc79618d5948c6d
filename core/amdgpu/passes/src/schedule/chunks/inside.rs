//! Orders the instructions of each chunk: scalar loads early, their readers late, and otherwise for few registers.

use amdgpu::inst::address::AddressRules;
use codegen::liveness::{LiveIntervals, Slot};
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::early::Early;
use super::super::effect::{Counts, Effect, Holder};
use super::super::graph::{Graph, NodeId, Side};
use super::super::region::Region;
use super::{Chunk, Chunks, is_scalar_load, lay_out};
use crate::prelude::*;

/// Above this many SGPRs, saving them comes first.
const MANY_SGPRS: i32 = 60;

/// Also finds each chunk's inputs and results. For that, the code is put in a first order of the chunks for a while.
pub fn schedule(early: &mut Early, region: Region, graph: &Graph, chunks: &mut Chunks) {
    let Some(first) = region.insts(early.func).next() else { return };
    for chunk in &mut chunks.all {
        chunk.nodes = order_by(graph, &chunk.nodes, |_| 0);
    }
    let nodes = chunks.order.iter().flat_map(|&chunk| &chunks.all[chunk].nodes);
    let moves = lay_out(early, region, nodes.map(|&node| graph.nodes[node].inst), false);
    for chunk in &mut chunks.all {
        refine(early.func, early.live, graph, chunk, early.func.before(first));
    }
    // This is llc's way back. It ends in another valid order, and shows in the slot indexes.
    for (inst, displaced) in moves.into_iter().rev() {
        early.func.move_to(early.func.before(inst), displaced);
        early.live.moved(early.func, inst, true);
    }
}

/// A valid order of `nodes`. `choose` is given those that are free, the oldest first, and returns a place among them.
fn order_by(graph: &Graph, nodes: &[NodeId], mut choose: impl FnMut(&[NodeId]) -> usize) -> Vec<NodeId> {
    let mut bonds: FxHashMap<NodeId, usize> = nodes.iter().map(|&node| (node, 0)).collect();
    for edge in nodes.iter().flat_map(|&node| graph.edges(node, Side::Bottom)) {
        bonds.entry(edge.to).and_modify(|count| *count += 1);
    }
    let mut free: Vec<NodeId> = nodes.iter().copied().filter(|node| bonds[node] == 0).collect();
    free.arrange();
    let mut order = Vec::new();
    while !free.is_empty() {
        let node = free.remove(choose(&free));
        order.push(node);
        for edge in graph.edges(node, Side::Bottom) {
            let Some(count) = bonds.get_mut(&edge.to) else { continue };
            *count -= 1;
            if *count == 0 {
                free.push(edge.to);
            }
        }
    }
    order
}

/// The whole registers that are live on a walk down a chunk.
#[derive(Default)]
struct Walk {
    live: FxHashSet<Holder>,
    counts: Counts,
}

impl Walk {
    fn add(&mut self, func: &Function, holder: Holder) -> bool {
        let is_new = self.live.insert(holder);
        self.counts.add(holder.weight(func), is_new.into());
        is_new
    }

    /// Returns what was read without being live.
    fn step(&mut self, func: &Function, live: &LiveIntervals, effect: &Effect) -> Vec<Holder> {
        let mut found = Vec::new();
        for &(holder, _) in &effect.reads {
            let is_new = self.add(func, holder);
            if is_new {
                found.push(holder);
            }
            if holder.ends_at(live, effect.slot) {
                self.live.remove(&holder);
                self.counts.add(holder.weight(func), if is_new { 0 } else { -1 });
            }
        }
        for &(holder, _) in &effect.writes {
            self.add(func, holder);
        }
        found
    }

    /// The counts if the instruction came next, where those from `open` on have not been placed.
    fn after(&self, func: &Function, live: &LiveIntervals, effect: &Effect, open: Slot) -> Counts {
        let mut counts = self.counts;
        for &(holder, _) in effect.reads.iter().filter(|read| self.live.contains(&read.0)) {
            if holder.ends_at(live, effect.slot) && holder.lanes_read_between(func, live, open, effect.slot).is_none() {
                counts.add(holder.weight(func), -1);
            }
        }
        for (holder, _) in effect.writes.iter().filter(|write| !self.live.contains(&write.0)) {
            counts.add(holder.weight(func), 1);
        }
        counts
    }
}

fn refine(func: &Function, live: &LiveIntervals, graph: &Graph, chunk: &mut Chunk, mut open: Pos) {
    let inst = |node: NodeId| graph.nodes[node].inst;
    let effects: FxHashMap<NodeId, Effect> =
        chunk.nodes.iter().map(|&node| (node, Effect::whole(func, live, inst(node)))).collect();
    let (mut first_walk, mut walk) = (Walk::default(), Walk::default());
    for node in &chunk.nodes {
        for holder in first_walk.step(func, live, &effects[node]) {
            if walk.add(func, holder) {
                chunk.inputs.extend(holder.reg());
            }
        }
    }
    let written: FxHashSet<Reg> =
        chunk.nodes.iter().flat_map(|&node| func[inst(node)].defs()).map(Operand::reg).collect();
    chunk.results =
        first_walk.live.iter().filter_map(|holder| holder.reg()).filter(|reg| written.contains(reg)).collect();

    // The readers of scalar loads that nothing has waited for yet.
    let mut would_wait: FxHashSet<NodeId> = FxHashSet::default();
    chunk.nodes = order_by(graph, &chunk.nodes, |free| {
        let next = func.insts_between(open, Pos { inst: None, ..open }).without_debug().next();
        let open_slot = next.map_or(live.slots.end(open.block), |next| live.slot(func, next));
        let rate = |node: NodeId| {
            let counts = walk.after(func, live, &effects[&node], open_slot);
            let is_load = is_scalar_load(func, graph, node);
            let offset =
                if is_load { func.address_of(inst(node)).map_or(0, |address| address.offset as i32) } else { 0 };
            (counts.sgprs, (would_wait.contains(&node), !is_load, offset, counts.vgprs, node))
        };
        let ratings: Vec<_> = free.iter().copied().map(rate).collect();
        let mut best = 0;
        for (place, rival) in ratings.iter().enumerate() {
            let beats = if ratings[best].0 > MANY_SGPRS { *rival < ratings[best] } else { rival.1 < ratings[best].1 };
            if beats {
                best = place;
            }
        }
        let node = free[best];
        walk.step(func, live, &effects[&node]);
        open = func.after(inst(node));
        if would_wait.contains(&node) {
            would_wait.clear();
        }
        if is_scalar_load(func, graph, node) {
            would_wait.extend(graph.edges(node, Side::Bottom).map(|edge| edge.to));
        }
        best
    });
}
