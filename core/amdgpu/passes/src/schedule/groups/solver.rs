//! Decides which step of a pipeline each instruction joins.
//!
//! A choice costs 1 for each member of another step that the graph forbids to be in order with it. Joining no step
//! costs more. Each instruction takes its cheapest step in turn; on request, a search then looks for a lower sum.

use super::introsort;
use super::step::{Step, View, admits};
use crate::prelude::*;
use crate::schedule::graph::{NodeId, Reason};

pub const EXACT: Flag<bool> =
    Flag::switch("amdgpu-igrouplp-exact-solver", false, "Searches all ways to fill the scheduling groups.");
pub const EXACT_CUTOFF: Flag<u32> = Flag::count(
    "amdgpu-igrouplp-exact-solver-cutoff",
    0,
    "Searches all ways if at most this many instructions fit a group.",
);
pub const EXACT_MAX_BRANCHES: Flag<u32> =
    Flag::count("amdgpu-igrouplp-exact-solver-max-branches", 0, "The most steps of that search; 0 for no limit.");
pub const EXACT_BY_COST: Flag<bool> =
    Flag::switch("amdgpu-igrouplp-exact-solver-cost-heur", true, "Tries the cheapest group first in that search.");

/// The search takes exponential time, and a stack frame for each choice.
const MOST_BRANCHES: u64 = 1_000_000;
const MOST_CHOICES: usize = 1000;

/// An instruction that suits some steps of a pipeline.
struct Choice {
    pipeline: usize,
    node: NodeId,
    steps: Vec<usize>,
}

type Edges = Vec<(NodeId, NodeId)>;

struct Solver<'a, 'v> {
    view: &'a mut View<'v>,
    pipelines: &'a mut [Vec<Step>],
    cost_of_none: i64,
}

pub fn fill(view: &mut View, pipelines: &mut [Vec<Step>]) -> Result<()> {
    let mut choices = Vec::new();
    for (pipeline, all) in pipelines.iter().enumerate() {
        for node in view.graph.ids() {
            let steps: Vec<usize> = (0..all.len()).filter(|&step| all[step].suits(view, node)).collect();
            if !steps.is_empty() {
                choices.push(Choice { pipeline, node, steps });
            }
        }
    }
    if let Some(choice) = choices.first().filter(|choice| choice.pipeline > 0) {
        view.func.remark(mir::RemarkKind::Warning, &[view.graph.nodes[choice.node].inst], || {
            "No instruction of this region suits any group of one sync id. llc then reads memory that it has not set, \
             and may crash."
                .into()
        });
    }
    let options = &view.func.options;
    let is_exact = options.get(EXACT) || choices.len() <= options.get(EXACT_CUTOFF) as usize;
    let budget = u64::from(options.get(EXACT_MAX_BRANCHES));
    let by_cost = options.get(EXACT_BY_COST);

    let mut solver = Solver { view, pipelines, cost_of_none: choices.len() as i64 / 2 + 1 };
    let (mut best, best_cost) = solver.choose_greedily(&choices);
    if is_exact && best_cost > 0 {
        if choices.len() > MOST_CHOICES {
            return Err(Error::unsupported(format!("the exact solver for more than {MOST_CHOICES} instructions")));
        }
        let mut search =
            Search { solver, choices: &choices, by_cost, budget, branches: 0, path: Vec::new(), best, best_cost };
        search.explore(0)?;
        best = search.best;
    }
    pipelines.iter_mut().flatten().for_each(|step| step.members.clear());
    for (choice, step) in choices.iter().zip(best) {
        if let Some(step) = step {
            pipelines[choice.pipeline][step].members.push(choice.node);
        }
    }
    Ok(())
}

impl Solver<'_, '_> {
    /// Returns the step of each choice, and the sum to beat. The graph and the steps are left as they were.
    fn choose_greedily(&mut self, choices: &[Choice]) -> (Vec<Option<usize>>, i64) {
        let (mut chosen, mut edges, mut sum) = (Vec::new(), Edges::new(), 0);
        for choice in choices {
            let mut best: Option<(i64, usize)> = None;
            // llc adds up the cost of the last step that it tried, not of the one that it took.
            let mut last_cost = self.cost_of_none;
            for &step in &choice.steps {
                if self.admits(choice, step) {
                    last_cost = self.cost(choice, step);
                    best = best.into_iter().chain([(last_cost, step)]).min();
                    if last_cost == 0 {
                        break;
                    }
                }
            }
            if let Some((_, step)) = best {
                self.order(choice, step, &mut edges);
                self.members(choice, step).push(choice.node);
            }
            chosen.push(best.map(|(_, step)| step));
            sum += last_cost;
        }
        self.remove(edges);
        self.pipelines.iter_mut().flatten().for_each(|step| step.members.clear());
        (chosen, sum)
    }

    fn members(&mut self, choice: &Choice, step: usize) -> &mut Vec<NodeId> {
        &mut self.pipelines[choice.pipeline][step].members
    }

    fn admits(&mut self, choice: &Choice, step: usize) -> bool {
        admits(self.view, &mut self.pipelines[choice.pipeline], step, choice.node)
    }

    fn cost(&mut self, choice: &Choice, step: usize) -> i64 {
        let mut edges = Edges::new();
        let cost = self.order(choice, step, &mut edges);
        self.remove(edges);
        cost
    }

    /// Adds to the graph, and to `edges`, what orders the node as a member of step `own`. Returns the cost.
    fn order(&mut self, choice: &Choice, own: usize, edges: &mut Edges) -> i64 {
        let (graph, mut cost) = (&mut *self.view.graph, 0);
        for (index, step) in self.pipelines[choice.pipeline].iter().enumerate().filter(|(index, _)| *index != own) {
            for &member in &step.members {
                let (from, to) = if index < own { (member, choice.node) } else { (choice.node, member) };
                if graph.reaches(from, to) {
                    continue;
                }
                match graph.try_connect(from, to, Reason::Tuning) {
                    true => edges.push((from, to)),
                    false => cost += 1,
                }
            }
        }
        cost
    }

    fn remove(&mut self, edges: Edges) {
        for (from, to) in edges.into_iter().rev() {
            self.view.graph.disconnect(from, to, Reason::Tuning);
        }
    }
}

/// Branch and bound over all choices.
struct Search<'a, 'v> {
    solver: Solver<'a, 'v>,
    choices: &'a [Choice],
    /// Whether the cheapest steps are tried first, and not the earliest.
    by_cost: bool,
    /// 0 for no limit.
    budget: u64,
    branches: u64,
    /// The step of each choice so far.
    path: Vec<Option<usize>>,
    best: Vec<Option<usize>>,
    best_cost: i64,
}

#[derive(PartialEq)]
enum End {
    Exhausted,
    OutOfBudget,
    /// Nothing is out of order. The edges of this solution stay in the graph.
    Perfect,
}

impl Search<'_, '_> {
    /// Tries the ways to go on from `path`, which costs `sum`.
    fn explore(&mut self, sum: i64) -> Result<End> {
        let next = self.choices.get(self.path.len());
        if next.is_none() && sum < self.best_cost {
            self.best.clone_from(&self.path);
            self.best_cost = sum;
        }
        if self.best_cost == 0 {
            return Ok(End::Perfect);
        }
        if (1..=self.branches).contains(&self.budget) {
            return Ok(End::OutOfBudget);
        }
        if self.branches > MOST_BRANCHES {
            let error = Error::unsupported(format!("an exact solver's search of more than {MOST_BRANCHES} branches"));
            return Err(error.with_help(format!("set -{}", EXACT_MAX_BRANCHES.name())));
        }
        let Some(choice) = next else { return Ok(End::Exhausted) };
        for (estimate, step) in self.ranked(choice) {
            if sum + estimate > self.best_cost {
                return Ok(End::Exhausted);
            }
            if !self.solver.admits(choice, step) {
                continue;
            }
            self.branches += 1;
            let mut edges = Edges::new();
            let cost = self.solver.order(choice, step, &mut edges);
            self.solver.members(choice, step).push(choice.node);
            let end = self.descend(Some(step), sum + cost)?;
            if end == End::Perfect {
                return Ok(end);
            }
            self.solver.members(choice, step).pop();
            self.solver.remove(edges);
            if end == End::OutOfBudget {
                return Ok(end);
            }
        }
        // llc does not pass on from here that the budget is spent, so the choice above gets one more try.
        self.descend(None, sum + self.solver.cost_of_none)?;
        Ok(End::Exhausted)
    }

    fn descend(&mut self, step: Option<usize>, sum: i64) -> Result<End> {
        if sum >= self.best_cost {
            return Ok(End::Exhausted);
        }
        self.path.push(step);
        let end = self.explore(sum);
        self.path.pop();
        end
    }

    /// The steps of a choice in the order to try them, each with an estimate of its cost.
    fn ranked(&mut self, choice: &Choice) -> Vec<(i64, usize)> {
        if !self.by_cost {
            return choice.steps.iter().map(|&step| (-1, step)).collect();
        }
        let solver = &mut self.solver;
        let estimate = |&step: &usize| match solver.pipelines[choice.pipeline][step].is_full() {
            true => (solver.cost_of_none, step),
            false => (solver.cost(choice, step), step),
        };
        let mut ranked: Vec<(i64, usize)> = choice.steps.iter().map(estimate).collect();
        introsort::sort(&mut ranked);
        ranked
    }
}
