//! The schedulers that can run before register allocation, and which of them a function gets.

use super::early::WATCHES_REGISTERS;
use super::iterative::Goal;
use super::list::Ground::{self, *};
use super::tuning::Tuning::{self, *};
use crate::prelude::*;

pub const SCHEDULER: Flag<&str> = Flag::choice(
    "misched",
    &[
        "default",
        "gcn-max-occupancy",
        "gcn-max-ilp",
        "gcn-max-memory-clause",
        "gcn-iterative-max-occupancy-experimental",
        "gcn-iterative-minreg",
        "gcn-iterative-ilp",
        "converge",
        "si",
        "ilpmax",
        "ilpmin",
    ],
    "The scheduler that runs before allocation, whatever the function asks for.",
);
pub const STRATEGY: Flag<mir::flags::Text> = Flag::text(
    "amdgpu-sched-strategy",
    "What the scheduler aims at: max-occupancy, max-ilp, max-memory-clause, iterative-ilp, iterative-minreg or \
     iterative-maxocc.",
);

/// How a list scheduler chooses.
pub struct Recipe {
    pub grounds: &'static [Ground],
    pub tunings: &'static [Tuning],
    /// Otherwise it has one round, and gives up occupancy freely.
    pub guards_occupancy: bool,
}

pub static FOR_OCCUPANCY: Recipe = Recipe {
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
    guards_occupancy: true,
};

static FOR_PARALLELISM: Recipe = Recipe {
    grounds: &[Spills, PhysicalRegs, Stalls, Units, LongPathAlways, ClusterOrder, Cluster, Occupancy, SourceOrder],
    tunings: &[Requests],
    guards_occupancy: false,
};

static FOR_CLAUSES: Recipe = Recipe {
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
    guards_occupancy: false,
};

pub enum Strategy {
    Rounds(&'static Recipe),
    Iterative(Goal),
    Converge,
    Chunks,
}

impl Strategy {
    pub fn of(func: &Function) -> Result<Strategy> {
        let has_feature = func.st().has(Feature::SiScheduler);
        let name = match func.options.get(SCHEDULER) {
            "default" if has_feature => "si",
            name => name,
        };
        let attribute = func.ir.function(func.id).and_then(|function| function.attr(STRATEGY.name()));
        let aim = attribute.or(func.options.text(STRATEGY)).unwrap_or_default();
        Ok(match (name, aim) {
            ("si", _) if func.options.get(WATCHES_REGISTERS) => Strategy::Chunks,
            ("si", _) => return Err(Error::unsupported("the SI scheduler with -misched-regpressure=0")),
            _ if has_feature => return Err(Error::unsupported(format_args!("+si-scheduler with -misched={name}"))),
            ("converge", _) => Strategy::Converge,
            ("gcn-max-ilp", _) | ("default", "max-ilp") => Strategy::Rounds(&FOR_PARALLELISM),
            ("gcn-max-memory-clause", _) | ("default", "max-memory-clause") => Strategy::Rounds(&FOR_CLAUSES),
            ("gcn-iterative-ilp", _) | ("default", "iterative-ilp") => Strategy::Iterative(Goal::Parallelism),
            ("gcn-iterative-minreg", _) | ("default", "iterative-minreg") => Strategy::Iterative(Goal::FewRegisters),
            ("gcn-iterative-max-occupancy-experimental", _) | ("default", "iterative-maxocc") => {
                Strategy::Iterative(Goal::Occupancy)
            }
            ("gcn-max-occupancy" | "default", _) => Strategy::Rounds(&FOR_OCCUPANCY),
            _ => return Err(Error::unsupported(format_args!("the scheduler -misched={name}"))),
        })
    }
}
