//! `machine-scheduler` and `postmisched`: reorder the instructions of each region to hide latency. Before register
//! allocation they must also leave enough registers for many waves; after it, they also avoid hazards.
//!
//! ```text
//! %1 = V_ADD_U32 …            %2 = GLOBAL_LOAD_DWORD %0
//! %2 = GLOBAL_LOAD_DWORD  =>  %1 = V_ADD_U32 …
//! %3 = V_MUL_F32 %2, …        %3 = V_MUL_F32 %2, …
//! ```

mod chunks;
mod converge;
pub(crate) mod dependences;
mod early;
mod effect;
mod front;
mod graph;
mod groups;
mod iterative;
mod list;
mod memory_order;
mod pairs;
mod pressure;
pub mod print_pressure;
mod region;
mod remat;
mod rounds;
mod strategy;
mod survey;
mod tally;
pub mod top_down;
mod tuning;
mod usage;
mod waiting;
mod watch;

use codegen::analysis::{Aliasing, LiveUnits};
use codegen::liveness::{LIVE_INTERVALS, LiveIntervals, MACHINE_LOOPS, SLOT_INDEXES};

use self::dependences::{Phase, graph_of};
use self::graph::Side;
pub use self::groups::learns_from_others;
use self::groups::{Findings, Visit};
use self::list::{Ground, Setup};
use self::region::Region;
use self::tuning::Tuning;
use crate::late::hazards::Hazards;
use crate::prelude::*;

const LATE_ENABLED: Flag<bool> =
    Flag::switch("enable-post-misched", true, "Schedules after allocation, also for a CPU without a scheduling model.");
const EARLY_ENABLED: Flag<bool> = Flag::switch("enable-misched", true, "Schedules before allocation.");
const VERIFY: Flag<bool> = Flag::switch("verify-misched", false, "Runs the verifier before and after scheduling.");
const LATE_DIRECTION: Flag<&str> = Flag::choice(
    "misched-postra-direction",
    &["topdown", "bottomup", "bidirectional"],
    "The end from which regions are scheduled after allocation.",
);

pub static BEFORE_ALLOCATION: Pass = Pass {
    name: "machine-scheduler",
    title: "Machine Instruction Scheduler",
    sentence: "Reorders instructions to hide latency, without needing so many registers that fewer waves fit.",
    group: Group::RegAlloc,
    optional: true,
    requires: &[&MACHINE_LOOPS, &SLOT_INDEXES, &LIVE_INTERVALS],
    keeps: Keeps::Only(&[&MACHINE_LOOPS, &SLOT_INDEXES, &LIVE_INTERVALS]),
    flags: &[
        EARLY_ENABLED.spec,
        memory_order::USES_ALIASING.spec,
        memory_order::MOST_ACCESSES.spec,
        tuning::CLUSTER.spec,
        tuning::FAST_CLUSTERS.spec,
        tuning::FAST_CLUSTERS_ABOVE.spec,
        tuning::FUSE.spec,
        VERIFY.spec,
        front::MOST_READY.spec,
        list::MOST_WEIGHED.spec,
        list::LOOP_PATHS.spec,
        strategy::SCHEDULER.spec,
        strategy::STRATEGY.spec,
        early::DIRECTION.spec,
        early::WATCHES_REGISTERS.spec,
        rounds::NO_UNCLUSTERED.spec,
        rounds::NO_LOW_OCCUPANCY.spec,
        rounds::METRIC_BIAS.spec,
        early::RELAXED.spec,
        rounds::EXACT_COUNTS.spec,
        tuning::SIGNAL_LATENCY.spec,
        groups::EXACT.spec,
        groups::EXACT_CUTOFF.spec,
        groups::EXACT_MAX_BRANCHES.spec,
        groups::EXACT_BY_COST.spec,
    ],
    run: |func, cx| {
        run_if_on(func, cx, func.options.get(EARLY_ENABLED), |func, cx, aliasing| {
            let mut findings: Findings = cx.take_if_present().unwrap_or_default();
            early::run(func, cx.require::<LiveIntervals>()?, aliasing, &mut findings)?;
            cx.put(findings);
            Ok(())
        })
    },
    ..Pass::BASE
};

pub static AFTER_ALLOCATION: Pass = Pass {
    name: "postmisched",
    title: "PostRA Machine Instruction Scheduler",
    sentence: "Reorders instructions once more, with their final registers, to hide latency and avoid hazards.",
    group: Group::Late,
    optional: true,
    requires: &[&MACHINE_LOOPS],
    keeps: Keeps::Only(&[&MACHINE_LOOPS]),
    flags: &[
        LATE_ENABLED.spec,
        memory_order::USES_ALIASING.spec,
        memory_order::MOST_ACCESSES.spec,
        tuning::CLUSTER.spec,
        tuning::FAST_CLUSTERS.spec,
        tuning::FAST_CLUSTERS_ABOVE.spec,
        crate::late::dual_issue::DUAL_ISSUE.spec,
        VERIFY.spec,
        LATE_DIRECTION.spec,
        front::MOST_READY.spec,
        tuning::SIGNAL_LATENCY.spec,
        groups::EXACT.spec,
        groups::EXACT_CUTOFF.spec,
        groups::EXACT_MAX_BRANCHES.spec,
        groups::EXACT_BY_COST.spec,
    ],
    run: |func, cx| {
        let is_on = func.options.given(LATE_ENABLED).unwrap_or(func.st().sched_model().has_classes());
        run_if_on(func, cx, is_on, schedule_late)
    },
    ..Pass::BASE
};

fn run_if_on(
    func: &mut Function,
    cx: &mut Context,
    is_on: bool,
    work: fn(&mut Function, &mut Context, &Aliasing) -> Result<()>,
) -> Result<()> {
    if !is_on {
        return Ok(());
    }
    if func.options.get(front::MOST_READY) == 0 {
        return Err(Error::unsupported("-misched-limit=0, with which llc never ends"));
    }
    let verify = |func: &mut Function, cx: &mut Context| match func.options.get(VERIFY) {
        true => codegen::verifier::verify(func, cx),
        false => Ok(()),
    };
    verify(func, cx)?;
    let aliasing: Aliasing = cx.take_if_present().unwrap_or_default();
    work(func, cx, &aliasing)?;
    cx.put(aliasing);
    verify(func, cx)
}

/// The end that a direction starts from. `None` for both.
fn side_named(direction: &str) -> Option<Side> {
    match direction {
        "topdown" => Some(Side::Top),
        "bottomup" => Some(Side::Bottom),
        _ => None,
    }
}

fn schedule_late(func: &mut Function, cx: &mut Context, aliasing: &Aliasing) -> Result<()> {
    use Tuning::*;
    let grounds = &[Ground::Stalls, Ground::Cluster, Ground::Units, Ground::LongPath, Ground::SourceOrder];
    let mut tunings: &[Tuning] =
        &[ClusterLoads, ClusterStores, Requests, PairForDualIssue, ClusterExports, StretchBarriers];
    let attribute = func.ir.function(func.id).and_then(|function| function.attr("amdgpu-post-ra-direction"));
    let only_from = match func.options.given(LATE_DIRECTION).or(attribute) {
        Some("bidirectional") => None,
        direction => direction.and_then(side_named).or(Some(Side::Top)),
    };
    let is_misspelt =
        attribute.is_some_and(|direction| direction != "bidirectional" && side_named(direction).is_none());
    let findings: &mut Findings = cx.get_or_default();
    let mut hazards = Hazards::new(func);
    for block in func.blocks().collect::<Vec<_>>() {
        for region in Region::all_in(func, block) {
            if is_misspelt {
                func.warn_at_definition("invalid value for postRA direction attribute");
            }
            if !region.has_choice(func) {
                continue;
            }
            let original: Vec<Inst> = region.insts(func).collect();
            // As in llc, the other tuning stays off for the rest of the function.
            if original.iter().any(|&inst| groups::asks_for_pipeline(&func[inst])) {
                tunings = &[Requests];
            }
            let mut graph = graph_of(func, region, Phase::AfterAllocation, aliasing);
            tunings.iter().try_for_each(|tuning| tuning.apply(func, &mut graph, Visit::AfterAllocation, findings))?;
            graph.finish();
            hazards.reset();
            list::schedule(
                func,
                region,
                &graph,
                Setup { grounds, only_from, registers: None, hazards: Some(&mut hazards) },
            );
            region.restore_debug_values(func, &original);
        }
        mark_kills(func, block);
    }
    Ok(())
}

/// Sets `killed` on the last read of each register, and nowhere else.
fn mark_kills(func: &mut Function, block: Block) {
    let mut live = LiveUnits::at_end(func, block);
    for inst in func.insts(block).without_debug().rev().collect::<Vec<_>>() {
        for (_, operand) in func.bundle_operands(inst) {
            match operand.as_reg_mask() {
                Some(mask) => live.remove_clobbered(mask),
                None if operand.is_def() && operand.is_phys() => live.remove(operand.reg()),
                None => {}
            }
        }
        // A bundle's header is judged first, and keeps nothing alive for its members.
        let mut members: Vec<Inst> = func.bundle(inst).filter(|&member| !func[member].is_debug_or_probe()).collect();
        members[1..].reverse();
        for member in members {
            for at in (0..func[member].num_operands()).map(|index| member.op(index)) {
                let operand = func[at];
                if operand.is_phys() && operand.is_use() && operand.reads() {
                    func.set_kill(at, live.is_available(operand.reg()) && !func.is_reserved(operand.reg()));
                    if !func[member].is_bundle() {
                        live.add(operand.reg());
                    }
                }
            }
        }
    }
}
