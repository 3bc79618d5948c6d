//! Scheduling before register allocation, in rounds: each tries some regions with another aim, and keeps a new order only
//! if the function's occupancy can bear it.

use codegen::analysis::Aliasing;
use codegen::liveness::{AllocationOrders, LiveIntervals};
use rustc_hash::FxHashMap;

use super::dependences::{Phase, graph_of};
use super::graph::{Graph, NodeId, Side};
use super::groups::{Findings, Visit, asks_for_pipeline};
use super::list::{self, Ground, Registers, Setup};
use super::pressure::{Counts, Pressure, update_undef};
use super::region::Region;
use super::tuning::Tuning;
use super::usage::Usage;
use super::{remat, side_named};
use crate::demand::{LiveSet, live_sets};
use crate::prelude::*;

pub const STRATEGY: Flag<mir::flags::Text> =
    Flag::text("amdgpu-sched-strategy", "What the scheduler aims at: max-occupancy, max-ilp or max-memory-clause.");
pub const DIRECTION: Flag<&str> = Flag::choice(
    "misched-prera-direction",
    &["bidirectional", "topdown", "bottomup"],
    "The end from which regions are scheduled before allocation.",
);
pub const NO_UNCLUSTERED: Flag<bool> = Flag::switch(
    "amdgpu-disable-unclustered-high-rp-reschedule",
    false,
    "Leaves out the round that gives up clusters to save registers.",
);
pub const NO_LOW_OCCUPANCY: Flag<bool> = Flag::switch(
    "amdgpu-disable-clustered-low-occupancy-reschedule",
    false,
    "Leaves out the round that uses the registers freed by a drop in occupancy.",
);
pub const METRIC_BIAS: Flag<u32> =
    Flag::count("amdgpu-schedule-metric-bias", 10, "How much occupancy counts against latency; at 100 it alone does.");
pub const RELAXED: Flag<bool> =
    Flag::switch("amdgpu-schedule-relaxed-occupancy", false, "Lets code that is bound by memory aim at fewer waves.");

struct Strategy {
    grounds: &'static [Ground],
    tunings: &'static [Tuning],
    first_round: Round,
}

impl Strategy {
    fn of(func: &Function) -> Result<Strategy> {
        use Ground::*;
        use Tuning::*;
        if func.st().has(Feature::SiScheduler) {
            return Err(Error::unsupported("the scheduler of +si-scheduler"));
        }
        let attribute = func.ir.function(func.id).and_then(|function| function.attr(STRATEGY.name()));
        Ok(match attribute.or(func.options.text(STRATEGY)).unwrap_or_default() {
            "max-ilp" => Strategy {
                grounds: &[
                    Spills,
                    PhysicalRegs,
                    Stalls,
                    Units,
                    LongPathAlways,
                    ClusterOrder,
                    Cluster,
                    Occupancy,
                    SourceOrder,
                ],
                tunings: &[Requests],
                first_round: Round::Only,
            },
            "max-memory-clause" => Strategy {
                grounds: &[
                    PhysicalRegs,
                    Spills,
                    Occupancy,
                    Cluster,
                    LongPathInLoop,
                    SlowLoads,
                    Stalls,
                    ClusterOrder,
                    Units,
                    LongPath,
                    SourceOrder,
                ],
                tunings: &[ClusterLoads, ClusterStores, ClusterExports, StretchBarriers],
                first_round: Round::Only,
            },
            name @ ("iterative-ilp" | "iterative-minreg" | "iterative-maxocc") => {
                return Err(Error::unsupported(format!("the scheduling strategy {name}")));
            }
            _ => Strategy {
                grounds: &[
                    PhysicalRegs,
                    Spills,
                    Occupancy,
                    LongPathInLoop,
                    Stalls,
                    Cluster,
                    ClusterOrder,
                    Units,
                    LongPath,
                    SourceOrder,
                ],
                tunings: &[ClusterLoads, ClusterStores, Requests, FuseConditions, ClusterExports, StretchBarriers],
                first_round: Round::Clustered,
            },
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Round {
    /// The one round of a strategy that gives up occupancy freely.
    Only,
    Clustered,
    /// Without clusters and with tighter limits, for the regions that need the most registers.
    Unclustered,
    /// After values have been moved to their uses, perhaps for the sake of this occupancy.
    Rematerialized(Option<u32>),
}

pub struct RegionState {
    pub region: Region,
    pub live_in: LiveSet,
    pub usage: Usage,
    /// Whether registers were a concern in some round.
    was_tight: bool,
    spills: bool,
}

struct Rounds<'a> {
    func: &'a mut Function,
    live: &'a mut LiveIntervals,
    aliasing: &'a Aliasing,
    findings: &'a mut Findings,
    visit: Visit,
    strategy: Strategy,
    regions: Vec<RegionState>,
    allocatable: Counts,
    /// The waves that every region so far allows.
    occupancy: u32,
}

pub fn run(func: &mut Function, live: &mut LiveIntervals, aliasing: &Aliasing, findings: &mut Findings) -> Result<()> {
    let regions: Vec<Region> = func.blocks().flat_map(|block| Region::all_in(func, block)).collect();
    let starts: Vec<_> = regions.iter().map(|region| region.code(func).next()).collect();
    let states = regions.iter().zip(live_sets(func, live, &starts)).map(|(&region, live_in)| RegionState {
        region,
        usage: Usage::of(func, live, region, &live_in),
        live_in,
        was_tight: false,
        spills: false,
    });
    let orders = AllocationOrders::new(func);
    let [sgprs, vgprs] = [class::SGPR_32, class::VGPR_32].map(|class| orders.regs(func, class).len() as i32);
    let (strategy, regions, occupancy) = (Strategy::of(func)?, states.collect(), wanted_occupancy(func));
    let allocatable = Counts { sgprs, vgprs };
    Rounds { func, live, aliasing, findings, visit: Visit::First, strategy, regions, allocatable, occupancy }.run()
}

/// A function that waits on memory gains little from more than four waves.
fn least_occupancy(func: &Function) -> u32 {
    let info = func.info();
    if info.is_memory_bound || info.needs_wave_limiter { info.occupancy.min(4) } else { info.occupancy }
}

fn wanted_occupancy(func: &Function) -> u32 {
    if func.options.get(RELAXED) { least_occupancy(func) } else { func.info().occupancy }
}

impl Rounds<'_> {
    fn run(&mut self) -> Result<()> {
        let at_first = self.func.info().occupancy;
        self.schedule_where(self.strategy.first_round, |_, _| true)?;
        if self.strategy.first_round == Round::Only {
            return Ok(());
        }
        self.visit = Visit::Again;
        if !self.func.options.get(NO_UNCLUSTERED) && self.regions.iter().any(|state| state.was_tight) {
            self.try_without_clusters()?;
        }
        // With the occupancy lost anyway, the other regions may as well use the registers that this frees.
        if !self.func.options.get(NO_LOW_OCCUPANCY) && self.occupancy < at_first {
            self.schedule_where(Round::Clustered, |_, state| state.was_tight)?;
        }
        self.try_rematerializing()
    }

    fn schedule_where(&mut self, round: Round, test: impl Fn(usize, &RegionState) -> bool) -> Result<()> {
        for index in 0..self.regions.len() {
            if test(index, &self.regions[index]) && self.regions[index].region.has_choice(self.func) {
                self.schedule(index, round)?;
            }
        }
        Ok(())
    }

    fn raise_occupancy(&mut self, waves: u32) {
        self.occupancy = waves;
        let info = self.func.info_mut();
        info.occupancy = info.occupancy.max(waves).min(info.waves_per_eu.1).min(info.occupancy_bounds().1);
    }

    fn try_without_clusters(&mut self) -> Result<()> {
        let before = self.occupancy;
        let mut hoped_for = Some(before + 1).filter(|&waves| waves <= self.func.info().waves_per_eu.1);
        for index in 0..self.regions.len() {
            let state = &self.regions[index];
            let is_in_the_way =
                hoped_for.unwrap_or(self.occupancy) > before && state.usage.occupancy(self.func) == before;
            if (state.spills || is_in_the_way) && state.region.has_choice(self.func) {
                if let Some(waves) = hoped_for.take() {
                    self.raise_occupancy(waves);
                }
                self.schedule(index, Round::Unclustered)?;
            }
        }
        Ok(())
    }

    fn try_rematerializing(&mut self) -> Result<()> {
        let Some(plan) = remat::Plan::new(self.func, self.live, &self.regions, self.occupancy) else { return Ok(()) };
        let done = plan.carry_out(self.func, self.live, &mut self.regions);
        if done.occupancy > self.occupancy {
            self.raise_occupancy(done.occupancy);
        }
        self.schedule_where(Round::Rematerialized(done.goal), |index, _| done.affected[index])?;
        let reached = done.occupancy.max(self.occupancy);
        done.settle(self.func, self.live, &self.regions, reached);
        Ok(())
    }

    /// The registers that there are, and those that `waves` allow, each less a margin for the estimate's errors.
    fn limits(&self, waves: u32, spills: bool, round: Round) -> [Counts; 2] {
        let (st, block, all) = (self.func.st(), self.func.info().dynamic_vgpr_block, self.allocatable);
        let granule = st.vgpr_granule(block);
        let vgprs = match spills {
            true => (st.addressable_vgprs(block) / waves / granule).max(1) * granule,
            false => st.max_vgprs_for_waves(waves, block),
        };
        let allowed = Counts {
            sgprs: all.sgprs.min(st.max_sgprs_for_waves(waves, true) as i32),
            vgprs: all.vgprs.min(vgprs as i32),
        };
        let margin = if round == Round::Unclustered { 10 } else { 3 };
        [all, allowed]
            .map(|limit| Counts { sgprs: (limit.sgprs - margin).max(0), vgprs: (limit.vgprs - margin).max(0) })
    }

    fn schedule(&mut self, index: usize, round: Round) -> Result<()> {
        let target = wanted_occupancy(self.func).max(1);
        let [available, for_occupancy] = self.limits(target, self.regions[index].spills, round);
        let (func, state) = (&mut *self.func, &mut self.regions[index]);
        let region = state.region;
        let original: Vec<Inst> = region.insts(func).collect();
        let pressure = Pressure::new(func, self.live, region);
        let mut graph = graph_of(func, region, Phase::BeforeAllocation, self.aliasing);
        let heeds_requests = self.strategy.tunings.contains(&Tuning::Requests);
        let is_bare = round == Round::Unclustered
            || (heeds_requests && original.iter().any(|&inst| asks_for_pipeline(&func[inst])));
        let tunings = if is_bare { &[Tuning::Requests] } else { self.strategy.tunings };
        tunings.iter().try_for_each(|tuning| tuning.apply(func, &mut graph, self.visit, self.findings))?;
        graph.finish();
        let registers =
            Registers { live: self.live, pressure, available, for_occupancy, was_tight: &mut state.was_tight };
        let only_from = func.options.given(DIRECTION).and_then(side_named);
        let setup = Setup { grounds: self.strategy.grounds, only_from, registers: Some(registers), hazards: None };
        list::schedule(func, region, &graph, setup);

        let usage = Usage::of(func, self.live, region, &state.live_in);
        let is_light =
            usage.sgprs() as i32 <= for_occupancy.sgprs && usage.vector_file(func) as i32 <= for_occupancy.vgprs;
        let objection = if is_light { None } else { self.weigh(index, round, &graph, usage, target) };
        region.restore_debug_values(self.func, &original);
        match objection {
            None => self.regions[index].usage = usage,
            Some(objection) => {
                self.func.declined(&original[..1], || {
                    let (vgprs, sgprs) = (usage.vector_file(self.func), usage.sgprs());
                    format!("Kept the order of the {} instructions from here: the new one, with {vgprs} VGPRs and {sgprs} SGPRs, {objection}.", graph.nodes.len())
                });
                self.restore(region, &original);
            }
        }
        Ok(())
    }

    /// Lowers the occupancy to what the better of a region's two orders allows. Returns what speaks against the new order.
    fn weigh(&mut self, index: usize, round: Round, graph: &Graph, after: Usage, target: u32) -> Option<&'static str> {
        let (func, state) = (&mut *self.func, &mut self.regions[index]);
        let before = state.usage;
        let most = target.min(func.info().occupancy_bounds().1);
        let (waves, waves_before) = (after.occupancy(func).min(most), before.occupancy(func).min(most));
        let can_bear_loss = waves < self.occupancy && waves >= least_occupancy(func);
        let allowed = if can_bear_loss { waves } else { waves.max(waves_before) };
        if allowed < self.occupancy {
            self.occupancy = allowed;
            func.info_mut().occupancy = func.info().occupancy.min(allowed);
        }
        if after.must_spill(func) {
            state.was_tight = true;
            state.spills = true;
        }

        let info = func.info();
        // llc means to count the blocks that a usage takes, but divides the other way round.
        let blocks = |usage: Usage| info.dynamic_vgpr_block.div_ceil(func.st().vgpr_granule(usage.larger_bank()));
        let loses_waves = waves < self.occupancy || (info.dynamic_vgpr_block != 0 && blocks(after) > blocks(before));
        let spills_more = waves <= info.waves_per_eu.0 && state.spills && !after.is_better_than(func, &before);
        let (loses_waves, spills_more) = match round {
            Round::Only => (false, spills_more),
            Round::Clustered if after == before => (false, false),
            Round::Clustered => (loses_waves, spills_more),
            Round::Unclustered => (loses_waves, spills_more && waves <= before.occupancy(func)),
            Round::Rematerialized(goal) => (loses_waves || Some(waves) < goal, spills_more),
        };
        let is_too_slow = || {
            let numbers: FxHashMap<Inst, NodeId> = graph.ids().map(|node| (graph.nodes[node].inst, node)).collect();
            let new_order = state.region.code(func).filter_map(|inst| numbers.get(&inst).copied());
            let bias = u64::from(func.options.get(METRIC_BIAS));
            let gain = u64::from(waves * 100 / before.occupancy(func).min(target).max(1));
            gain * (idle_share(graph, graph.ids()) + bias) * 100 / idle_share(graph, new_order) / 100 < 100
        };
        if loses_waves {
            Some("would lower the occupancy")
        } else if spills_more {
            Some("would spill no less")
        } else {
            (round == Round::Unclustered && !state.spills && is_too_slow())
                .then_some("would stall more than it gains in occupancy")
        }
    }

    fn restore(&mut self, region: Region, original: &[Inst]) {
        let mut place = region.start(self.func);
        for &inst in original {
            if self.func[inst].is_debug_or_probe() {
                continue;
            }
            if place.inst != Some(inst) {
                self.func.move_to(place, inst);
                self.live.moved(self.func, inst, true);
            }
            update_undef(self.func, self.live, inst);
            place = self.func.after(inst);
        }
        region.restore_debug_values(self.func, original);
    }
}

/// The percentage of cycles in which an order waits for results, and at least 1.
fn idle_share(graph: &Graph, order: impl Iterator<Item = NodeId>) -> u64 {
    let mut issued_at = vec![0; graph.nodes.len()];
    let (mut cycle, mut idle) = (0, 0);
    for node in order {
        let inputs = graph.edges(node, Side::Top).filter(|edge| edge.carries_data());
        issued_at[node] =
            inputs.map(|edge| issued_at[edge.from] + u64::from(graph.nodes[edge.from].latency)).fold(cycle, u64::max);
        idle += issued_at[node] - cycle;
        cycle = issued_at[node] + 1;
    }
    (idle * 100 / cycle.max(1)).max(1)
}
