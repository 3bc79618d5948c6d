//! The experimental schedulers, which work out whole orders for a region and compare the registers that they need. They
//! take the regions with the greatest need first.

mod few_registers;
mod parallelism;

use super::dependences::Phase;
use super::early::{Attempt, Early, least_occupancy};
use super::graph::{Graph, NodeId};
use super::groups::{Visit, asks_for_pipeline, introsort};
use super::region::Region;
use super::strategy::FOR_OCCUPANCY;
use super::tally::{Tally, live_after};
use super::tuning::Tuning::{self, *};
use super::usage::Usage;
use super::watch::{Gauge, MARGIN};
use crate::prelude::*;

#[derive(Clone, Copy)]
pub enum Goal {
    FewRegisters,
    /// The longest paths first, where that costs no wave.
    Parallelism,
    /// The list scheduler's order, where that allows as many waves as the order with few registers.
    Occupancy,
}

struct Task {
    region: Region,
    /// In the order that it came in.
    usage: Usage,
    /// An order with few registers, and the waves that it allows.
    fallback: Option<(Vec<Inst>, u32)>,
}

struct Iteration<'a> {
    early: Early<'a>,
    tunings: &'static [Tuning],
    visit: Visit,
}

pub fn run(early: Early, regions: &[Region], goal: Goal) -> Result<()> {
    let (tunings, wanted): (&[Tuning], _) = match goal {
        Goal::FewRegisters => (&[Requests], early.func.info().occupancy),
        Goal::Parallelism => (&[ClusterLoads, ClusterStores, FuseConditions, Requests], least_occupancy(early.func)),
        Goal::Occupancy => (&[ClusterLoads, ClusterStores, Requests], least_occupancy(early.func)),
    };
    let mut iteration = Iteration { early, tunings, visit: Visit::First };
    let mut tasks = iteration.tasks(regions, wanted);
    let Some(fullest) = tasks.first() else { return Ok(()) };
    let possible = fullest.usage.occupancy(iteration.early.func);
    let reached = match goal {
        Goal::FewRegisters => return iteration.save_registers(&tasks),
        Goal::Parallelism => iteration.shorten_paths(&tasks, wanted, possible)?,
        Goal::Occupancy => iteration.keep_occupancy(&mut tasks, wanted, possible)?,
    };
    let info = iteration.early.func.info_mut();
    info.occupancy = info.occupancy.min(reached);
    Ok(())
}

impl Iteration<'_> {
    /// The regions with more than two instructions, the fullest first. Waves above `wanted` do not count.
    fn tasks(&self, regions: &[Region], wanted: u32) -> Vec<Task> {
        let func = &*self.early.func;
        let large = regions.iter().copied().filter(|region| region.code(func).nth(2).is_some());
        let measured: Vec<(Region, Usage)> =
            large.map(|region| (region, self.usage(region, &self.code(region)))).collect();
        let rank =
            |usage: &Usage| measured.iter().filter(|(_, other)| usage.is_better_than(func, other, wanted)).count();
        let task = |&(region, usage): &(Region, Usage)| (rank(&usage) as i64, Task { region, usage, fallback: None });
        let mut ranked: Vec<(i64, Task)> = measured.iter().map(task).collect();
        introsort::sort(&mut ranked);
        ranked.into_iter().map(|(_, task)| task).collect()
    }

    fn code(&self, region: Region) -> Vec<Inst> {
        region.code(self.early.func).collect()
    }

    /// What `region` and the instruction below it would need in this `order`.
    fn usage(&self, region: Region, order: &[Inst]) -> Usage {
        let (func, live) = (&*self.early.func, &*self.early.live);
        let Some(last) = region.below.or(region.code(func).next_back()) else { return Usage::default() };
        let live_out = live_after(func, live, last);
        let mut tally = Tally::new(func, &live_out);
        let at_end = tally.now;
        order.iter().chain(&region.below).rev().fold(at_end, |most, &inst| most.max(tally.step_up(func, live, inst)))
    }

    fn waves(&self, region: Region, order: &[Inst]) -> u32 {
        self.usage(region, order).occupancy(self.early.func)
    }

    /// As in llc, a request for a pipeline turns the other tuning off for the rest of the function.
    fn heed_requests(&mut self, region: Region, visit: Visit) {
        if region.code(self.early.func).any(|inst| asks_for_pipeline(&self.early.func[inst])) {
            self.tunings = &[Requests];
            self.visit = visit;
        }
    }

    fn graph(&mut self, region: Region) -> Result<Graph> {
        self.heed_requests(region, Visit::First);
        self.early.graph(region, Phase::BeforeAllocation, self.tunings, self.visit)
    }

    fn adopt(&mut self, region: Region, order: &[Inst]) -> Result<()> {
        let original: Vec<Inst> = region.insts(self.early.func).collect();
        let moved = self.early.reorder(region, order, Phase::BeforeAllocation);
        region.restore_debug_values(self.early.func, &original);
        match moved.into_iter().find(|&inst| self.early.func.bundle(inst).nth(1).is_some()) {
            Some(bundle) => {
                Err(Error::crash("llc's iterative schedulers move this bundle without its members").on(bundle))
            }
            None => Ok(()),
        }
    }

    fn save_registers(&mut self, tasks: &[Task]) -> Result<()> {
        for task in tasks {
            let graph = self.graph(task.region)?;
            self.adopt(task.region, &insts_of(&graph, few_registers::order(&graph)))?;
        }
        Ok(())
    }

    /// Returns the occupancy that is left.
    fn shorten_paths(&mut self, tasks: &[Task], wanted: u32, possible: u32) -> Result<u32> {
        let mut reached = possible;
        for task in tasks {
            let graph = self.graph(task.region)?;
            let order = insts_of(&graph, parallelism::order(&graph));
            let waves = self.waves(task.region, &order);
            if waves >= wanted.min(possible) {
                self.adopt(task.region, &order)?;
                reached = reached.min(waves);
            } else {
                self.explain_refusal(graph.nodes[0].inst, waves);
            }
        }
        Ok(reached)
    }

    /// Returns the occupancy that is left.
    fn keep_occupancy(&mut self, tasks: &mut [Task], wanted: u32, mut possible: u32) -> Result<u32> {
        let mut visit = Visit::First;
        if possible < wanted {
            possible = self.find_fallbacks(tasks, wanted, possible)?;
            visit = Visit::Again;
        }
        let (needed, mut reached) = (wanted.min(possible), possible);
        for _ in 0..if possible < wanted { 2 } else { 1 } {
            for Task { region, fallback, .. } in tasks.iter_mut() {
                let original: Vec<Inst> = region.insts(self.early.func).collect();
                self.heed_requests(*region, visit);
                let gauge = Gauge::Estimate(self.early.limits(false, MARGIN));
                let attempt =
                    Attempt { grounds: FOR_OCCUPANCY.grounds, tunings: self.tunings, visit: self.visit, gauge };
                self.early.schedule(*region, attempt)?;
                region.restore_debug_values(self.early.func, &original);
                let waves = self.waves(*region, &self.code(*region));
                if waves < needed {
                    let frugal = fallback.take_if(|(_, waves)| *waves >= needed).map(|(order, _)| order);
                    self.adopt(*region, frugal.as_ref().unwrap_or(&original))?;
                    self.explain_refusal(original[0], waves);
                }
                // llc counts the order that it has just given up.
                reached = reached.min(waves);
            }
        }
        Ok(reached)
    }

    /// Looks for orders that allow more waves than `possible`, and up to `wanted`. Returns the waves that all allow.
    fn find_fallbacks(&mut self, tasks: &mut [Task], wanted: u32, possible: u32) -> Result<u32> {
        let mut hoped_for = wanted;
        for task in tasks {
            let graph = self.graph(task.region)?;
            if task.usage.occupancy(self.early.func) >= hoped_for {
                continue;
            }
            let order = insts_of(&graph, few_registers::order(&graph));
            let waves = self.waves(task.region, &order);
            hoped_for = hoped_for.min(waves);
            if hoped_for <= possible {
                return Ok(possible);
            }
            task.fallback = Some((order, waves));
        }
        self.early.raise_occupancy(hoped_for);
        Ok(hoped_for)
    }

    fn explain_refusal(&self, first: Inst, waves: u32) {
        self.early.func.declined(&[first], || {
            format!("Gave up a faster order of the instructions from here: it would lower the occupancy to {waves}.")
        });
    }
}

fn insts_of(graph: &Graph, order: Vec<NodeId>) -> Vec<Inst> {
    order.into_iter().map(|node| graph.nodes[node].inst).collect()
}
