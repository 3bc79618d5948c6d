//! Scheduling before register allocation, in rounds: each tries some regions with another aim, and keeps a new order only
//! if the function's occupancy can bear it.

use rustc_hash::FxHashMap;

use super::early::{Attempt, Early, Outcome, least_occupancy, wanted_occupancy};
use super::graph::{Graph, NodeId, Side, Sides};
use super::groups::{Visit, asks_for_pipeline};
use super::region::Region;
use super::remat;
use super::strategy::Recipe;
use super::tally::{Tally, live_after};
use super::tuning::Tuning;
use super::usage::Usage;
use super::watch::{Gauge, MARGIN};
use crate::demand::{LiveSet, live_sets};
use crate::prelude::*;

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
pub const EXACT_COUNTS: Flag<bool> =
    Flag::switch("amdgpu-use-amdgpu-trackers", false, "Picks instructions by the live dwords, and not by an estimate.");

/// What the round without clusters keeps back from each limit.
const WIDE_MARGIN: i32 = 10;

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
    early: Early<'a>,
    visit: Visit,
    recipe: &'static Recipe,
    regions: Vec<RegionState>,
    /// The waves that every region so far allows.
    occupancy: u32,
}

pub fn run(early: Early, regions: &[Region], recipe: &'static Recipe) -> Result<()> {
    let (func, live) = (&*early.func, &*early.live);
    let starts: Vec<_> = regions.iter().map(|region| region.code(func).next()).collect();
    let states = regions.iter().zip(live_sets(func, live, &starts)).map(|(&region, live_in)| RegionState {
        region,
        usage: Usage::of(func, live, region, &live_in),
        live_in,
        was_tight: false,
        spills: false,
    });
    Rounds { regions: states.collect(), occupancy: wanted_occupancy(func), early, visit: Visit::First, recipe }.run()
}

impl Rounds<'_> {
    fn run(&mut self) -> Result<()> {
        let at_first = self.early.func.info().occupancy;
        if !self.recipe.guards_occupancy {
            return self.schedule_where(Round::Only, |_, _| true);
        }
        self.schedule_where(Round::Clustered, |_, _| true)?;
        self.visit = Visit::Again;
        if !self.early.func.options.get(NO_UNCLUSTERED) && self.regions.iter().any(|state| state.was_tight) {
            self.try_without_clusters()?;
        }
        // With the occupancy lost anyway, the other regions may as well use the registers that this frees.
        if !self.early.func.options.get(NO_LOW_OCCUPANCY) && self.occupancy < at_first {
            self.schedule_where(Round::Clustered, |_, state| state.was_tight)?;
        }
        self.try_rematerializing()
    }

    fn schedule_where(&mut self, round: Round, test: impl Fn(usize, &RegionState) -> bool) -> Result<()> {
        for index in 0..self.regions.len() {
            if test(index, &self.regions[index]) && self.regions[index].region.has_choice(self.early.func) {
                self.schedule(index, round)?;
            }
        }
        Ok(())
    }

    fn raise_occupancy(&mut self, waves: u32) {
        self.occupancy = waves;
        self.early.raise_occupancy(waves);
    }

    fn try_without_clusters(&mut self) -> Result<()> {
        let before = self.occupancy;
        let mut hoped_for = Some(before + 1).filter(|&waves| waves <= self.early.func.info().waves_per_eu.1);
        for index in 0..self.regions.len() {
            let state = &self.regions[index];
            let is_in_the_way =
                hoped_for.unwrap_or(self.occupancy) > before && state.usage.occupancy(self.early.func) == before;
            if (state.spills || is_in_the_way) && state.region.has_choice(self.early.func) {
                if let Some(waves) = hoped_for.take() {
                    self.raise_occupancy(waves);
                }
                self.schedule(index, Round::Unclustered)?;
            }
        }
        Ok(())
    }

    fn try_rematerializing(&mut self) -> Result<()> {
        let Some(plan) = remat::Plan::new(self.early.func, self.early.live, &self.regions, self.occupancy) else {
            return Ok(());
        };
        let done = plan.carry_out(self.early.func, self.early.live, &mut self.regions);
        if done.occupancy > self.occupancy {
            self.raise_occupancy(done.occupancy);
        }
        self.schedule_where(Round::Rematerialized(done.goal), |index, _| done.affected[index])?;
        let reached = done.occupancy.max(self.occupancy);
        done.settle(self.early.func, self.early.live, &self.regions, reached);
        Ok(())
    }

    fn schedule(&mut self, index: usize, round: Round) -> Result<()> {
        let (func, state) = (&*self.early.func, &mut self.regions[index]);
        let region = state.region;
        let target = wanted_occupancy(func).max(1);
        let original: Vec<Inst> = region.insts(func).collect();
        let heeds_requests = self.recipe.tunings.contains(&Tuning::Requests);
        let is_bare = round == Round::Unclustered
            || (heeds_requests && original.iter().any(|&inst| asks_for_pipeline(&func[inst])));
        let tunings = if is_bare { &[Tuning::Requests] } else { self.recipe.tunings };
        let limits = self.early.limits(state.spills, if round == Round::Unclustered { WIDE_MARGIN } else { MARGIN });
        let live_out;
        let gauge = match region.code(func).next_back() {
            Some(last) if func.options.get(EXACT_COUNTS) => {
                live_out = live_after(func, self.early.live, last);
                Gauge::Exact(limits, Box::new(Sides([Tally::new(func, &state.live_in), Tally::new(func, &live_out)])))
            }
            _ => Gauge::Estimate(limits),
        };
        let attempt = Attempt { grounds: self.recipe.grounds, tunings, visit: self.visit, gauge };
        let Outcome { graph, was_tight } = self.early.schedule(region, attempt)?;
        state.was_tight |= was_tight;

        let (func, for_occupancy) = (&*self.early.func, limits.for_occupancy);
        let usage = Usage::of(func, self.early.live, region, &state.live_in);
        let is_light =
            usage.sgprs() as i32 <= for_occupancy.sgprs && usage.vector_file(func) as i32 <= for_occupancy.vgprs;
        let objection = if is_light { None } else { self.weigh(index, round, &graph, usage, target) };
        region.restore_debug_values(self.early.func, &original);
        match objection {
            None => self.regions[index].usage = usage,
            Some(objection) => {
                self.early.func.declined(&original[..1], || {
                    let (vgprs, sgprs) = (usage.vector_file(self.early.func), usage.sgprs());
                    format!("Kept the order of the {} instructions from here: the new one, with {vgprs} VGPRs and {sgprs} SGPRs, {objection}.", graph.nodes.len())
                });
                self.early.reorder(region, &original, self.early.phase());
                region.restore_debug_values(self.early.func, &original);
            }
        }
        Ok(())
    }

    /// Lowers the occupancy to what the better of a region's two orders allows. Returns what speaks against the new order.
    fn weigh(&mut self, index: usize, round: Round, graph: &Graph, after: Usage, target: u32) -> Option<&'static str> {
        let (func, state) = (&mut *self.early.func, &mut self.regions[index]);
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
        let spills_more =
            waves <= info.waves_per_eu.0 && state.spills && !after.is_better_than(func, &before, u32::MAX);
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
