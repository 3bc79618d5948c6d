//! What the schedulers before register allocation have in common: they move code, and keep its live intervals right.

use codegen::analysis::Aliasing;
use codegen::liveness::{AllocationOrders, LiveIntervals};

use super::dependences::{Phase, graph_of};
use super::effect::{Counts, clear_undef, update_undef};
use super::graph::Graph;
use super::groups::{Findings, Visit};
use super::list::{self, Ground, Setup};
use super::pressure::Pressure;
use super::region::Region;
use super::strategy::Strategy;
use super::tuning::Tuning;
use super::watch::{Gauge, Limits, Registers};
use super::{chunks, converge, iterative, rounds, side_named};
use crate::prelude::*;

pub const DIRECTION: Flag<&str> = Flag::choice(
    "misched-prera-direction",
    &["bidirectional", "topdown", "bottomup"],
    "The end from which regions are scheduled before allocation.",
);
pub const RELAXED: Flag<bool> =
    Flag::switch("amdgpu-schedule-relaxed-occupancy", false, "Lets code that is bound by memory aim at fewer waves.");
pub const WATCHES_REGISTERS: Flag<bool> =
    Flag::switch("misched-regpressure", true, "Heeds the need for registers while it picks instructions.");

pub struct Early<'a> {
    pub func: &'a mut Function,
    pub live: &'a mut LiveIntervals,
    pub aliasing: &'a Aliasing,
    findings: &'a mut Findings,
    allocatable: Counts,
}

/// One try at a region with the list scheduler.
pub struct Attempt<'a> {
    pub grounds: &'static [Ground],
    pub tunings: &'static [Tuning],
    pub visit: Visit,
    pub gauge: Gauge<'a>,
}

pub struct Outcome {
    pub graph: Graph,
    /// Whether a node was considered that would have reached a limit.
    pub was_tight: bool,
}

pub fn run(func: &mut Function, live: &mut LiveIntervals, aliasing: &Aliasing, findings: &mut Findings) -> Result<()> {
    let strategy = Strategy::of(func)?;
    let regions: Vec<Region> = func.blocks().flat_map(|block| Region::all_in(func, block)).collect();
    let orders = AllocationOrders::new(func);
    let [sgprs, vgprs] = [class::SGPR_32, class::VGPR_32].map(|class| orders.regs(func, class).len() as i32);
    let early = Early { func, live, aliasing, findings, allocatable: Counts { sgprs, agprs: 0, vgprs } };
    match strategy {
        Strategy::Rounds(recipe) => rounds::run(early, &regions, recipe),
        Strategy::Iterative(goal) => iterative::run(early, &regions, goal),
        Strategy::Chunks => chunks::run(early, &regions),
        Strategy::Converge => {
            converge::run(early, &regions);
            Ok(())
        }
    }
}

/// A function that waits on memory gains little from more than four waves.
pub fn least_occupancy(func: &Function) -> u32 {
    let info = func.info();
    if info.is_memory_bound || info.needs_wave_limiter { info.occupancy.min(4) } else { info.occupancy }
}

pub fn wanted_occupancy(func: &Function) -> u32 {
    if func.options.get(RELAXED) { least_occupancy(func) } else { func.info().occupancy }
}

impl Early<'_> {
    pub fn raise_occupancy(&mut self, waves: u32) {
        let info = self.func.info_mut();
        info.occupancy = info.occupancy.max(waves).min(info.waves_per_eu.1).min(info.occupancy_bounds().1);
    }

    /// The limits for the wanted occupancy, less a `margin` for the estimate's errors.
    pub fn limits(&self, spills: bool, margin: i32) -> Limits {
        let (st, block, all) = (self.func.st(), self.func.info().dynamic_vgpr_block, self.allocatable);
        let waves = wanted_occupancy(self.func).max(1);
        let granule = st.vgpr_granule(block);
        let vgprs = match spills {
            true => (st.addressable_vgprs(block) / waves / granule).max(1) * granule,
            false => st.max_vgprs_for_waves(waves, block),
        };
        let less_margin = |sgprs: i32, vgprs: i32| Counts {
            sgprs: (sgprs.min(all.sgprs) - margin).max(0),
            agprs: 0,
            vgprs: (vgprs.min(all.vgprs) - margin).max(0),
        };
        Limits {
            available: less_margin(all.sgprs, all.vgprs),
            for_occupancy: less_margin(st.max_sgprs_for_waves(waves, true) as i32, vgprs as i32),
        }
    }

    /// How the list scheduler looks at virtual registers.
    pub fn phase(&self) -> Phase {
        if self.func.options.get(WATCHES_REGISTERS) { Phase::BeforeAllocation } else { Phase::WholeRegisters }
    }

    pub fn graph(&mut self, region: Region, phase: Phase, tunings: &[Tuning], visit: Visit) -> Result<Graph> {
        let mut graph = graph_of(self.func, region, phase, self.aliasing);
        for tuning in tunings {
            tuning.apply(self.func, &mut graph, visit, self.findings)?;
        }
        graph.finish();
        Ok(graph)
    }

    /// Leaves the debug values where they fall.
    pub fn schedule(&mut self, region: Region, attempt: Attempt) -> Result<Outcome> {
        let phase = self.phase();
        let pressure = (phase == Phase::BeforeAllocation).then(|| Pressure::new(self.func, self.live, region));
        let graph = self.graph(region, phase, attempt.tunings, attempt.visit)?;
        let was_tight = self.place_all(region, &graph, attempt.grounds, pressure, attempt.gauge);
        Ok(Outcome { graph, was_tight })
    }

    /// Runs the list scheduler. Returns whether a node was considered that would have reached a limit.
    pub fn place_all(
        &mut self,
        region: Region,
        graph: &Graph,
        grounds: &'static [Ground],
        pressure: Option<Pressure>,
        gauge: Gauge,
    ) -> bool {
        let only_from = self.func.options.given(DIRECTION).and_then(side_named);
        let registers = Some(Registers { live: self.live, pressure, gauge });
        list::schedule(self.func, region, graph, Setup { grounds, only_from, registers, hazards: None })
    }

    /// Gives the code of `region` this `order`. Leaves the debug values where they fall. Returns what has moved up.
    pub fn reorder(&mut self, region: Region, order: &[Inst], phase: Phase) -> Vec<Inst> {
        let mut moved = Vec::new();
        let mut place = region.start(self.func);
        for &inst in order {
            if self.func[inst].is_debug_or_probe() {
                continue;
            }
            if place.inst != Some(inst) {
                self.func.move_to(place, inst);
                self.live.moved(self.func, inst, true);
                moved.push(inst);
            }
            // Without lanes, llc forgets to set the flags again.
            clear_undef(self.func, inst);
            if phase == Phase::BeforeAllocation {
                update_undef(self.func, self.live, inst);
            }
            place = self.func.after(inst);
        }
        moved
    }
}
