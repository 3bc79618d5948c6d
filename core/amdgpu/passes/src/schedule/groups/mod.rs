//! What a program asks of the scheduler with `SCHED_BARRIER`, `SCHED_GROUP_BARRIER` and `IGLP_OPT`.
//!
//! The last two describe pipelines: lists of steps, each with room for a few instructions. The solver fills the steps,
//! and edges then keep the members of each step before those of the next.

mod attention;
mod gemm;
pub mod introsort;
mod kinds;
mod solver;
mod step;

use indexmap::IndexMap;
use mir::table_order;
use rustc_hash::FxBuildHasher;

use self::kinds::{Kinds, is_matrix};
pub use self::solver::{EXACT, EXACT_BY_COST, EXACT_CUTOFF, EXACT_MAX_BRANCHES};
use self::step::{Step, View};
use super::graph::{Graph, NodeId, Reason};
use crate::prelude::*;

/// When a region is being scheduled.
#[derive(Clone, Copy, PartialEq)]
pub enum Visit {
    First,
    Again,
    AfterAllocation,
}

/// What the presets have learnt from earlier regions. llc keeps it in static variables, so it lasts for the module.
#[derive(Default)]
pub struct Findings {
    writes: gemm::Writes,
    attention: attention::Shape,
}

/// Whether the schedule of `func` may draw on what was found in the functions before it.
pub fn learns_from_others(func: &Function) -> bool {
    func.whole_body().any(|inst| func[inst].opcode() == op::IGLP_OPT)
}

/// Whether `data` asks for a pipeline of groups, which then replaces all other tuning.
pub fn asks_for_pipeline(data: &InstData) -> bool {
    matches!(data.opcode(), op::SCHED_GROUP_BARRIER | op::IGLP_OPT)
}

/// The pipelines of a region.
#[derive(Default)]
struct Requests {
    /// By their number, in the order in which they were met from the region's end.
    pipelines: IndexMap<u32, Vec<Step>, FxBuildHasher>,
    /// Otherwise each list has its last step first.
    run_forward: bool,
}

pub fn apply(func: &Function, graph: &mut Graph, visit: Visit, findings: &mut Findings) -> Result<()> {
    let mut requests = Requests::default();
    let mut is_first_request = true;
    for node in graph.ids().rev() {
        let inst = graph.nodes[node].inst;
        let data = &func[inst];
        match data.opcode() {
            op::SCHED_BARRIER => hold_back(func, graph, node, Kinds::named_by(data).others()),
            op::SCHED_GROUP_BARRIER => {
                let step = Step::new(Kinds::named_by(data), data.op(1).imm() as u32 as usize).closed_by(node);
                requests.pipelines.entry(data.op(2).imm() as u32).or_default().push(step);
            }
            op::IGLP_OPT if is_first_request => requests = preset(&mut View { func, graph }, inst, visit, findings)?,
            _ => continue,
        }
        is_first_request = false;
    }
    let mut pipelines = requests.in_solving_order();
    solver::fill(&mut View { func, graph }, &mut pipelines)?;
    for step in pipelines.iter().flatten() {
        connect_all(graph, &step.members, step.barrier.as_slice());
    }
    for steps in &pipelines {
        for (index, step) in steps.iter().enumerate() {
            for later in &steps[index + 1..] {
                connect_all(graph, &step.members, later.barrier.as_slice());
                connect_all(graph, &step.members, &later.members);
            }
        }
    }
    Ok(())
}

/// The pipelines that an `IGLP_OPT` names.
fn preset(view: &mut View, inst: Inst, visit: Visit, findings: &mut Findings) -> Result<Requests> {
    let turns = 3 * view.all(is_matrix).len();
    let in_turns = |kinds: Kinds, room: usize| {
        vec![(0..turns).flat_map(|_| [Step::new(kinds, room), Step::new(Kinds::MATRIX, 1)]).collect()]
    };
    let (lists, run_forward) = match view.func[inst].op(0).imm() {
        0 => (in_turns(Kinds::DS, 2), false),
        1 => (gemm::pipelines(view, visit, &mut findings.writes).into(), true),
        2 => match attention::pipeline(view, visit, &mut findings.attention) {
            Some(steps) => (vec![steps], true),
            None => return Ok(Requests::default()),
        },
        3 => (in_turns(Kinds::TRANS, 1), false),
        number => {
            let error = Error::input(format!("IGLP_OPT has no strategy {number}"));
            return Err(error.on(inst).with_help("the strategies are 0 to 3"));
        }
    };
    Ok(Requests { pipelines: (0..).zip(lists).filter(|(_, steps)| !steps.is_empty()).collect(), run_forward })
}

impl Requests {
    /// Pipelines compete for instructions, from the end of llc's hash table to its start. Each has its first step first.
    fn in_solving_order(self) -> Vec<Vec<Step>> {
        let entries = self.pipelines.into_iter().map(|(number, steps)| (table_order::hash(number), steps));
        let mut pipelines = table_order::arranged(entries);
        pipelines.reverse();
        if !self.run_forward {
            pipelines.iter_mut().for_each(|steps| steps.reverse());
        }
        pipelines
    }
}

fn connect_all(graph: &mut Graph, earlier: &[NodeId], later: &[NodeId]) {
    for &to in later {
        for &from in earlier {
            graph.try_connect(from, to, Reason::Tuning);
        }
    }
}

/// Keeps all instructions of some kinds on their side of `barrier`.
fn hold_back(func: &Function, graph: &mut Graph, barrier: NodeId, kinds: Kinds) {
    for node in graph.ids() {
        if kinds.include(func, graph.nodes[node].inst) {
            graph.try_connect(node.min(barrier), node.max(barrier), Reason::Tuning);
        }
    }
}
