//! List scheduling: picks one ready node after another, for the top or the bottom of a region, and moves it there.

use std::cmp::{Ordering, Reverse};

use smallvec::SmallVec;

use super::front::{Front, Load};
use super::graph::{Graph, NodeId, Physical, Reason, Side, Sides};
use super::region::Region;
use super::watch::{Excess, Gauge, Registers, Strain};
use crate::late::hazards::Hazards;
use crate::prelude::*;

pub const MOST_WEIGHED: Flag<u32> = Flag::count(
    "amdgpu-scheduler-pending-queue-limit",
    256,
    "The most instructions among which the scheduler also weighs those that would have to wait.",
);
pub const LOOP_PATHS: Flag<bool> =
    Flag::switch("misched-cyclicpath", true, "Heeds the paths from one iteration of a loop into the next.");

/// A ground for preferring one node to another. A strategy is a list of them, the weightiest first.
#[derive(Clone, Copy, PartialEq)]
pub enum Ground {
    /// Copies from and to physical registers stay near the other end of that register's life.
    PhysicalRegs,
    /// Needs no more registers than there are.
    Spills,
    /// Needs no more registers than the occupancy allows.
    Occupancy,
    /// Needs no more registers than the order that the region came in.
    Growth,
    /// Slow loads go first.
    SlowLoads,
    Stalls,
    Cluster,
    /// Does not leave members of its cluster behind.
    ClusterOrder,
    Units,
    /// Shortens the longest path, when that is what limits the schedule.
    LongPath,
    LongPathAlways,
    /// The same, in a one-block loop whose iterations could overlap if the hardware looked ahead.
    LongPathInLoop,
    SourceOrder,
}

impl Ground {
    /// Whether it can tell two nodes with the same [`Marks`] apart.
    fn breaks_ties(self, aim: Aim, is_slow_loop: bool) -> bool {
        match self {
            Ground::LongPath => aim.shorten_path,
            Ground::LongPathInLoop => is_slow_loop,
            other => matches!(other, Ground::SlowLoads | Ground::LongPathAlways | Ground::SourceOrder),
        }
    }
}

const FOR_HELD_NODES: &[Ground] = &[Ground::PhysicalRegs, Ground::Spills, Ground::Occupancy, Ground::Units];

pub struct Setup<'a> {
    pub grounds: &'static [Ground],
    /// `None` to work from both ends.
    pub only_from: Option<Side>,
    pub registers: Option<Registers<'a>>,
    pub hazards: Option<&'a mut Hazards>,
}

/// What limits the schedule at one end. Unit 0 is none.
#[derive(Clone, Copy, Default, PartialEq)]
struct Aim {
    shorten_path: bool,
    spare_unit: usize,
    feed_unit: usize,
}

#[derive(Clone, Copy)]
struct Candidate {
    node: NodeId,
    side: Side,
    marks: Marks,
}

/// What most grounds compare. In a long queue nearly all nodes have the same marks.
#[derive(Clone, Copy, PartialEq)]
struct Marks {
    strain: Strain,
    unit_use: (u32, Reverse<u32>),
    stall: u32,
    open_wishes: u32,
    pull: i8,
    continues_cluster: bool,
}

struct Scheduler<'a> {
    func: &'a mut Function,
    graph: &'a Graph,
    grounds: &'static [Ground],
    registers: Option<Registers<'a>>,
    fronts: Sides<Front<'a>>,
    total: Load,
    longest_path: u32,
    is_slow_loop: bool,
    most_weighed: usize,
    was_tight: bool,
    /// For each node, the binding edges and the wishes toward each side whose other end has not been placed there.
    bonds: Vec<Sides<u32>>,
    wishes: Vec<Sides<u32>>,
    is_placed: Vec<bool>,
    /// The winner at each end, kept until a node is admitted there.
    best: Sides<Option<Candidate>>,
    /// The instructions that have not been placed lie from the first up to the second.
    open: Sides<Pos>,
}

/// Returns whether a node was considered that would have reached a limit of registers.
pub fn schedule<'a>(func: &'a mut Function, region: Region, graph: &'a Graph, setup: Setup<'a>) -> bool {
    let count = |wishes: bool| {
        let at = |node, side| graph.edges(node, side).filter(|edge| edge.is_wish() == wishes).count() as u32;
        (0..=graph.exit()).map(|node| Sides([at(node, Side::Top), at(node, Side::Bottom)])).collect()
    };
    let mut scheduler = Scheduler {
        graph,
        grounds: setup.grounds,
        most_weighed: match &setup.registers {
            None | Some(Registers { gauge: Gauge::Peaks(_), .. }) => 0,
            Some(_) => func.options.get(MOST_WEIGHED) as usize,
        },
        registers: setup.registers,
        fronts: Sides([Front::new(func, graph, Side::Top, setup.hazards), Front::new(func, graph, Side::Bottom, None)]),
        total: Load::of(func, &graph.nodes),
        longest_path: 0,
        is_slow_loop: false,
        was_tight: false,
        bonds: count(false),
        wishes: count(true),
        is_placed: (0..=graph.exit()).map(|node| node == graph.exit()).collect(),
        best: Sides([None, None]),
        open: Sides([region.start(func), region.end()]),
        func,
    };
    scheduler.start(region.block);
    for _ in graph.ids() {
        let Some((node, side)) = scheduler.pick(setup.only_from) else { break };
        scheduler.place(node, side);
    }
    scheduler.was_tight
}

impl Scheduler<'_> {
    fn start(&mut self, block: Block) {
        let graph = self.graph;
        let roots = graph.ids().map(|node| (node, Side::Top)).chain(graph.ids().rev().map(|node| (node, Side::Bottom)));
        for (node, side) in roots.filter(|&(node, side)| self.bonds[node][side] == 0) {
            self.fronts[side].admit(self.func, graph, node);
        }
        self.release_neighbours(graph.exit(), Side::Bottom);
        let last = self.fronts[Side::Bottom].ready.iter().copied().chain([graph.exit()]);
        self.longest_path = last.map(|node| graph.links[node].distance[Side::Top]).max().unwrap_or(0);
        let [carried, longest, issue] =
            [self.carried_path(block), self.longest_path, self.total.issue()].map(u64::from);
        self.is_slow_loop = (1..longest).contains(&carried) && longest * issue > carried.max(issue);
        self.skip_debug();
    }

    /// An estimate of the longest path that leads round a one-block loop into its next iteration, or else 0.
    fn carried_path(&self, block: Block) -> u32 {
        let (func, graph) = (&*self.func, self.graph);
        let Some(Registers { live, pressure: Some(pressure), .. }) = &self.registers else { return 0 };
        if !func[block].succs().contains(&block) || !self.fronts[Side::Top].is_buffered || !func.options.get(LOOP_PATHS)
        {
            return 0;
        }
        let mut longest = 0;
        for (writer, node) in graph.nodes.iter().enumerate() {
            for reg in func[node.inst].defs().filter(|result| result.is_virt()).map(Operand::reg) {
                let range = &live[reg].main;
                let last_write = range.value_before(live.slots.end(block)).and_then(|value| range.def(value)?.inst());
                for &reader in pressure.readers_of(reg).iter().filter(|_| last_write == Some(node.inst)) {
                    let value = range.query(live.slot(func, graph.nodes[reader].inst)).value_in;
                    if value.is_some_and(|value| range.is_phi(value)) {
                        let (write, read) = (graph.links[writer].distance, graph.links[reader].distance);
                        let by_depth = (write[Side::Top] + node.latency).saturating_sub(read[Side::Top]);
                        let by_height = (read[Side::Bottom] + node.latency).saturating_sub(write[Side::Bottom]);
                        longest = longest.max(by_depth.min(by_height));
                    }
                }
            }
        }
        longest
    }

    fn skip_debug(&mut self) {
        while self.open[Side::Top] != self.open[Side::Bottom]
            && let Some(inst) = self.open[Side::Top].inst.filter(|&inst| self.func[inst].is_debug_or_probe())
        {
            self.open[Side::Top] = self.func.after(inst);
        }
    }

    fn release_neighbours(&mut self, node: NodeId, side: Side) {
        for edge in self.graph.edges(node, side.other()) {
            let (next, front) = (edge.end(side.other()), &mut self.fronts[side]);
            if edge.is_wish() {
                self.wishes[next][side] -= 1;
                continue;
            }
            front.earliest[next] = front.earliest[next].max(front.earliest[node] + edge.latency);
            self.bonds[next][side] -= 1;
            if self.bonds[next][side] == 0 && !self.is_placed[next] {
                front.admit(self.func, self.graph, next);
                self.best[side] = None;
            }
        }
    }

    /// Before allocation, a node that is held back may still be worth waiting for.
    fn weighs_held(&self, side: Side) -> bool {
        let front = &self.fronts[side];
        front.is_buffered && !front.held.is_empty() && front.ready.len() + front.held.len() <= self.most_weighed
    }

    fn only_choice(&mut self, side: Side) -> Option<(NodeId, Side)> {
        self.fronts[side].refresh(self.func, self.graph);
        match self.fronts[side].ready[..] {
            [node] if !self.weighs_held(side) => Some((node, side)),
            _ => None,
        }
    }

    fn pick(&mut self, only_from: Option<Side>) -> Option<(NodeId, Side)> {
        let sides = only_from.as_ref().map_or(&[Side::Bottom, Side::Top][..], std::slice::from_ref);
        if let Some(choice) = sides.iter().find_map(|&side| self.only_choice(side)) {
            return Some(choice);
        }
        let (winner, must_wait) = match only_from {
            Some(side) if self.registers.is_some() => self.best_at(side, Aim::default())?,
            Some(side) => self.best_at(side, self.aim(side, false))?,
            None => self.best_of_both()?,
        };
        if must_wait {
            self.fronts[winner.side].wait_for(self.func, self.graph, winner.node);
        }
        Some((winner.node, winner.side))
    }

    fn best_of_both(&mut self) -> Option<(Candidate, bool)> {
        let [bottom, top] = [Side::Bottom, Side::Top].map(|side| {
            let aim = self.aim(side, true);
            if let Some(known) = self.best[side].filter(|known| !self.is_placed[known.node] && aim == Aim::default()) {
                let (pull, continues_cluster) =
                    (self.pull_of_physical_regs(known.node, side), self.continues_cluster(known.node, side));
                return Some((Candidate { marks: Marks { pull, continues_cluster, ..known.marks }, ..known }, false));
            }
            let found = self.best_at(side, if self.registers.is_some() { aim } else { Aim::default() })?;
            self.best[side] = Some(found.0);
            Some(found)
        });
        let ((bottom, bottom_is_held), (top, top_is_held)) = (bottom?, top?);
        let compare = |grounds| self.compare(grounds, Aim::default(), &top, &bottom);
        Some(match (bottom_is_held, top_is_held) {
            (true, _) => (top, top_is_held),
            (false, true) => (bottom, compare(FOR_HELD_NODES).is_ne()),
            (false, false) => (if compare(self.grounds).is_lt() { top } else { bottom }, false),
        })
    }

    fn aim(&self, side: Side, from_both_ends: bool) -> Aim {
        let front = &self.fronts[side];
        let counts_units = from_both_ends && self.func.st().sched_model().has_classes();
        let (unit, work) = if counts_units { self.total.busiest_without(front) } else { (0, 0) };
        let remaining = front.remaining();
        let rest_is_bound = work > remaining + 1;
        let is_late = front.cycle > 0 && front.cycle + remaining > self.longest_path;
        let differs = front.busiest_unit != unit;
        Aim {
            shorten_path: !rest_is_bound && (is_late || self.registers.is_none()),
            spare_unit: if differs && front.is_bound_by_unit { front.busiest_unit } else { 0 },
            feed_unit: if differs && rest_is_bound { unit } else { 0 },
        }
    }

    /// The best node for one end, and whether it is being held back.
    fn best_at(&mut self, side: Side, aim: Aim) -> Option<(Candidate, bool)> {
        let front = &self.fronts[side];
        let held = if self.weighs_held(side) { &front.held[..] } else { &[] };
        let held = held.iter().map(|&node| (node, true));
        let (mut best, mut is_tight): (Option<(Candidate, bool)>, _) = (None, false);
        let for_ties: SmallVec<[Ground; 8]> =
            self.grounds.iter().copied().filter(|ground| ground.breaks_ties(aim, self.is_slow_loop)).collect();
        let is_by_order = for_ties[..] == [Ground::SourceOrder];
        for (node, is_held) in front.ready.iter().map(|&node| (node, false)).chain(held) {
            let rival = self.candidate(node, side, aim);
            is_tight |= rival.marks.strain != Strain::default();
            let beats = |best: &Candidate| match (is_held, rival.marks == best.marks) {
                (true, _) => self.compare(FOR_HELD_NODES, aim, &rival, best).is_lt(),
                (false, false) => self.compare(self.grounds, aim, &rival, best).is_lt(),
                (false, true) if is_by_order => self.source_order(&rival, best).is_lt(),
                (false, true) => self.compare(&for_ties, aim, &rival, best).is_lt(),
            };
            if best.as_ref().is_none_or(|(best, _)| beats(best)) {
                best = Some((rival, is_held));
            }
        }
        self.was_tight |= is_tight;
        best
    }

    fn candidate(&self, node: NodeId, side: Side, aim: Aim) -> Candidate {
        let cycles_on = |wanted: usize| match wanted {
            0 => 0,
            _ => self.graph.nodes[node]
                .class
                .resources()
                .filter(|unit| unit.resource == wanted)
                .map(|unit| unit.release_at)
                .sum(),
        };
        let marks = Marks {
            stall: self.fronts[if self.registers.is_some() { side } else { Side::Top }].stall(self.graph, node),
            open_wishes: self.wishes[node][side],
            strain: self.strain(node, side),
            unit_use: (cycles_on(aim.spare_unit), Reverse(cycles_on(aim.feed_unit))),
            pull: self.pull_of_physical_regs(node, side),
            continues_cluster: self.continues_cluster(node, side),
        };
        Candidate { node, side, marks }
    }

    fn continues_cluster(&self, node: NodeId, side: Side) -> bool {
        let cluster = self.graph.links[node].cluster;
        cluster.is_some() && cluster == self.fronts[side].cluster
    }

    fn strain(&self, node: NodeId, side: Side) -> Strain {
        match (&self.registers, self.open[Side::Top].inst) {
            (Some(registers), Some(first)) => {
                registers.strain(self.func, (node, self.graph.nodes[node].inst), side, first)
            }
            _ => Strain::default(),
        }
    }

    /// `Less` if `a` is the better one.
    fn compare(&self, grounds: &[Ground], aim: Aim, a: &Candidate, b: &Candidate) -> Ordering {
        let (graph, side) = (self.graph, a.side);
        let by_stall = |side: Side| self.fronts[side].stall(graph, a.node).cmp(&self.fronts[side].stall(graph, b.node));
        let is_late = self.registers.is_none();
        let is_relief = |it: &Candidate| it.marks.strain.spills < Excess::NONE;
        let judge = |ground: &Ground| match ground {
            Ground::PhysicalRegs => b.marks.pull.cmp(&a.marks.pull),
            Ground::Cluster => b.marks.continues_cluster.cmp(&a.marks.continues_cluster),
            Ground::Stalls if is_late => by_stall(Side::Top),
            Ground::SourceOrder if is_late => self.source_order(a, b),
            Ground::Spills if a.side != b.side => is_relief(b).cmp(&is_relief(a)),
            _ if a.side != b.side => Ordering::Equal,
            Ground::Growth => a.marks.strain.growth.cmp(&b.marks.strain.growth),
            Ground::Spills => a.marks.strain.spills.cmp(&b.marks.strain.spills),
            Ground::Occupancy => a.marks.strain.occupancy.cmp(&b.marks.strain.occupancy),
            Ground::SlowLoads => {
                let dwarfs = |x: &Candidate, y: &Candidate| {
                    let (x, y) = (&graph.nodes[x.node], &graph.nodes[y.node]);
                    self.func[x.inst].may_load() && x.latency > 10 * y.latency
                };
                let order = dwarfs(b, a).cmp(&dwarfs(a, b));
                if side == Side::Top { order } else { order.reverse() }
            }
            Ground::Stalls => a.marks.stall.cmp(&b.marks.stall),
            Ground::ClusterOrder => a.marks.open_wishes.cmp(&b.marks.open_wishes),
            Ground::Units => a.marks.unit_use.cmp(&b.marks.unit_use),
            Ground::LongPath if !aim.shorten_path => Ordering::Equal,
            Ground::LongPathInLoop if !self.is_slow_loop => Ordering::Equal,
            Ground::LongPath | Ground::LongPathAlways | Ground::LongPathInLoop => {
                let (a, b) = (graph.links[a.node].distance, graph.links[b.node].distance);
                let would_wait = a[side].max(b[side]) > self.fronts[side].elapsed();
                let sooner = if would_wait { a[side].cmp(&b[side]) } else { Ordering::Equal };
                sooner.then(b[side.other()].cmp(&a[side.other()]))
            }
            Ground::SourceOrder => self.source_order(a, b),
        };
        grounds.iter().map(judge).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }

    /// The earlier node wins, except at the bottom of a schedule before allocation.
    fn source_order(&self, a: &Candidate, b: &Candidate) -> Ordering {
        if a.side == Side::Top || self.registers.is_none() { a.node.cmp(&b.node) } else { b.node.cmp(&a.node) }
    }

    /// 1 if placing the node now shortens the life of a physical register, -1 if putting it off does.
    #[inline]
    fn pull_of_physical_regs(&self, node: NodeId, side: Side) -> i8 {
        match self.graph.nodes[node].physical {
            Physical::No => 0,
            Physical::Copy(is_phys) if is_phys[side] || self.bonds[node][side.other()] > 0 => 1,
            Physical::Constant if side == Side::Bottom => 1,
            Physical::Copy(_) | Physical::Constant => -1,
        }
    }

    fn move_to(&mut self, place: Pos, inst: Inst) {
        if place.inst != Some(inst) {
            self.func.move_to(place, inst);
        }
        if let Some(registers) = &mut self.registers {
            registers.live.moved(self.func, inst, true);
        }
    }

    fn place(&mut self, node: NodeId, side: Side) {
        let inst = self.graph.nodes[node].inst;
        self.fronts.0.iter_mut().for_each(|front| front.withdraw(node));
        let is_first = self.open[Side::Top].inst == Some(inst);
        let is_last = || self.func.insts_before(self.open[Side::Bottom]).without_debug().next_back() == Some(inst);
        let stays = if side == Side::Top { is_first } else { is_last() };
        if is_first {
            self.open[Side::Top] = self.func.after(inst);
            self.skip_debug();
        }
        if !stays {
            self.move_to(self.open[side], inst);
        }
        if side == Side::Bottom {
            self.open[side] = self.func.before(inst);
        }
        self.fronts[side].place(self.func, self.graph, node);
        if let Some(registers) = &mut self.registers {
            registers.place(self.func, (node, inst), side);
            self.fetch_copies(node, side);
        }
        self.release_neighbours(node, side);
        self.is_placed[node] = true;
    }

    /// Brings next to `node` the copies, already placed, that only pass it a physical register or take one from it.
    fn fetch_copies(&mut self, node: NodeId, side: Side) {
        let (graph, inst) = (self.graph, self.graph.nodes[node].inst);
        let place = if side == Side::Top { self.func.before(inst) } else { self.func.after(inst) };
        for edge in
            graph.edges(node, side).filter(|edge| matches!(edge.reason, Reason::ReadAfterWrite(reg) if reg.is_phys()))
        {
            let other = edge.end(side);
            let Some(copy) = graph.nodes.get(other).map(|copy| copy.inst) else { continue };
            if graph.edges(other, side.other()).len() == 1
                && (self.func[copy].is_copy() || self.func[copy].is_move_imm())
            {
                self.move_to(place, copy);
            }
        }
    }
}
