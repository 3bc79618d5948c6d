//! `-misched=converge`: the list scheduler as it is for any target. It knows nothing of occupancy, watches the peak of
//! each kind of register, and never takes an order back.

use codegen::liveness::{AllocationOrders, LiveIntervals, LiveRange};

use super::dependences::{Phase, graph_of};
use super::early::Early;
use super::effect::{Counts, Effect};
use super::graph::{Graph, NodeId, Reason, Side, Sides};
use super::list::Ground::{self, *};
use super::pressure::Pressure;
use super::region::Region;
use super::survey::Survey;
use super::watch::{Excess, Gauge, Strain};
use crate::prelude::*;

const GROUNDS: &[Ground] = &[
    PhysicalRegs,
    Spills,
    Occupancy,
    LongPathInLoop,
    Stalls,
    Cluster,
    ClusterOrder,
    Growth,
    Units,
    LongPath,
    SourceOrder,
];

pub fn run(mut early: Early, regions: &[Region]) {
    let limits = limits_of(early.func);
    let phase = early.phase();
    for &region in regions {
        let (func, live) = (&*early.func, &*early.live);
        if !region.has_choice(func) {
            continue;
        }
        let original: Vec<Inst> = region.insts(func).collect();
        let pressure = Pressure::new(func, live, region);
        let gauge = Gauge::Peaks(Peaks::new(func, live, region, &pressure, limits));
        let mut graph = graph_of(early.func, region, phase, early.aliasing);
        shelter_copies(early.func, early.live, &mut graph);
        graph.finish();
        let pressure = (phase == Phase::BeforeAllocation).then_some(pressure);
        early.place_all(region, &graph, GROUNDS, pressure, gauge);
        region.restore_debug_values(early.func, &original);
    }
}

/// One number for each pressure set: SGPRs, AGPRs and VGPRs.
type BySet = [i32; 3];

fn limits_of(func: &Function) -> BySet {
    let orders = AllocationOrders::new(func);
    let limit = |set| orders.pressure_limit(func, set, amdgpu::regs::pressure_limit(func, set));
    std::array::from_fn(|set| limit(set).min(1 << 30) as i32)
}

pub struct Peaks {
    /// What passes through the region comes on top of the function's limit.
    limits: BySet,
    /// The peak in the order that the region came in.
    original: BySet,
    /// The peak so far at each end.
    reached: Sides<Counts>,
    /// The peak so far, for each set that was over the function's limit.
    critical: [Option<i32>; 3],
}

impl Peaks {
    fn new(func: &Function, live: &LiveIntervals, region: Region, pressure: &Pressure, limits: BySet) -> Peaks {
        let survey = Survey::of(func, live, region, Phase::BeforeAllocation);
        let mut at_end = Counts::default();
        survey.live_out.iter().for_each(|holder| at_end.add(holder.weight(func), 1));
        if let Some(wall) = region.below {
            at_end.add(Effect::of(func, live, wall).wasted(func, |holder| survey.live_out.contains(&holder)), 1);
        }
        let (original, passing) = (survey.most.by_set(), survey.passing.by_set());
        Peaks {
            limits: std::array::from_fn(|set| limits[set] + passing[set]),
            original,
            reached: Sides([pressure.now(Side::Top), pressure.now(Side::Bottom).max(at_end)]),
            critical: std::array::from_fn(|set| (original[set] > limits[set]).then_some(0)),
        }
    }

    /// Of each kind of harm, only the first set that suffers it counts.
    pub fn strain(&self, side: Side, now: Counts, then: Counts, peak: Counts) -> Strain {
        let [now, then, peak, reached] = [now, then, peak, self.reached[side]].map(Counts::by_set);
        let first = |amount: &dyn Fn(usize) -> i32| {
            let set = (0..3).find(|&set| amount(set) != 0);
            set.map_or(Excess::NONE, |set| Excess::in_set(set, amount(set)))
        };
        let rise = |set: usize| (peak[set] - reached[set]).max(0);
        Strain {
            spills: first(&|set| then[set].max(self.limits[set]) - now[set].max(self.limits[set])),
            occupancy: first(&|set| match self.critical[set] {
                Some(known) if rise(set) > 0 => (peak[set] - known).max(0),
                _ => 0,
            }),
            growth: first(&|set| if peak[set] > self.original[set] { rise(set) } else { 0 }),
        }
    }

    /// Takes in a node that was expected to make this `change`.
    pub fn place(&mut self, side: Side, change: Counts, peak: Counts) {
        self.reached[side] = self.reached[side].max(peak);
        for set in (0..3).filter(|&set| change.by_set()[set] != 0) {
            if let Some(known) = &mut self.critical[set] {
                *known = self.reached[side].by_set()[set].max(*known);
            }
        }
    }
}

/// Where one side of a copy lives only in the region, wishes it into a gap in the life of the other, so that the two
/// can share a register.
fn shelter_copies(func: &Function, live: &LiveIntervals, graph: &mut Graph) {
    let slot = |node: NodeId| live.slot(func, graph.nodes[node].inst);
    let (start, end) = (slot(0), slot(graph.exit() - 1));
    for node in graph.ids() {
        let data = &func[graph.nodes[node].inst];
        if !data.is_copy() {
            continue;
        }
        let (to, from) = (data.op(0), data.op(1));
        if !from.is_virt() || !from.reads() || !to.is_virt() || to.is_dead() {
            continue;
        }
        let sides = [(from.reg(), to.reg()), (to.reg(), from.reg())];
        if let Some((local, global)) = sides.into_iter().find(|&(local, _)| live[local].main.is_within(start, end)) {
            for (earlier, later) in wishes_for(live, graph, local, global).unwrap_or_default() {
                graph.try_connect(earlier, later, Reason::Wish);
            }
        }
    }
}

/// The instruction that ends the first gap in `global` after `local` begins.
fn end_of_gap(local: &LiveRange, global: &LiveRange) -> Option<Inst> {
    let begin = local.begin()?;
    let index = global.started_by(begin);
    let next = global.segments.get(index)?;
    let has_no_gap =
        global.segments[..index].last().is_some_and(|it| it.end.same_inst(next.start) || it.start.same_inst(begin));
    if has_no_gap { None } else { next.start.inst() }
}

fn wishes_for(live: &LiveIntervals, graph: &mut Graph, local: Reg, global: Reg) -> Option<Vec<(NodeId, NodeId)>> {
    let range = &live[local].main;
    let node_of = |inst: Inst| graph.nodes.iter().position(|node| node.inst == inst);
    let rewrite = node_of(end_of_gap(range, &live[global].main)?)?;
    let first_write = node_of(range.begin()?.inst()?)?;
    let last_write = node_of(range.def(range.value_before(range.end()?)?)?.inst()?)?;
    let local_reads = graph.edges(last_write, Side::Bottom).filter(|edge| edge.reason == Reason::ReadAfterWrite(local));
    let global_reads = graph.edges(rewrite, Side::Top).filter(|edge| edge.reason == Reason::WriteAfterRead(global));
    let wishes = local_reads.map(|edge| (edge.to, rewrite)).chain(global_reads.map(|edge| (edge.from, first_write)));
    let wishes: Vec<_> = wishes.filter(|(earlier, later)| earlier != later).collect();
    wishes.iter().all(|&(earlier, later)| !graph.reaches(later, earlier)).then_some(wishes)
}
