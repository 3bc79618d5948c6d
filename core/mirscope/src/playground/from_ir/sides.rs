//! Before and After, where they are not MIR.

use api::{Graph, Message, Pane};
use llc::Phase;
use llc::pipeline::Point;
use rustc_hash::FxHashMap;

use super::outline::{Outline, Role};
use super::{Front, Moment, nodes, text};
use crate::playground::experiment::Experiment;
use crate::playground::stage::{Interest, Stage};

#[allow(clippy::large_enum_variant, reason = "there is one for each report")]
pub(crate) enum Sides {
    /// After is MIR.
    Before(Pane),
    Both {
        before: Pane,
        after: Option<Pane>,
        command: Option<api::Command>,
        graph: Option<Graph>,
        note: Option<Message>,
    },
}

/// Those of one step or of the whole run. `None` if both are MIR.
pub(crate) fn sides(experiment: &Experiment, step: Option<usize>) -> Option<Sides> {
    if !experiment.choice.is_ir() {
        return None;
    }
    let Some(step) = step else { return of_whole_run(experiment) };
    let stage = experiment.lowering.as_ref()?;
    let front = stage.front()?;
    match front.moment(step) {
        Moment::IrPass(row) => Some(of_pass(experiment, stage, front, row)),
        Moment::Phase(phase) => Some(of_phase(experiment, stage, front, phase)),
        Moment::Machine(0) if !front.has_dag() => Some(Sides::Before(before_selection(experiment, stage).finish())),
        Moment::Machine(0) => {
            Some(Sides::Before(nodes::outline(&front.film.borrow().frames, nodes::after, &stage.input).finish()))
        }
        Moment::Machine(_) => None,
    }
}

/// Before is the IR as it was read, with the remarks of the IR passes on its own instructions.
fn of_whole_run(experiment: &Experiment) -> Option<Sides> {
    let passes = &experiment.passes;
    let (printed, functions) = passes.front()?.parsed.as_ref()?;
    let mut before = text::outline(printed, functions, &passes.input);
    let has_stop = experiment.choice.stop().is_some();
    let stage = experiment.lowering.as_ref().filter(|_| !has_stop).unwrap_or(passes);
    let lines = instruction_lines(&before);
    for said in &stage.front()?.remarks {
        if let Some(&at) = lines.get(&said.subject.as_u32()) {
            before.lines[at].add_remark(&said.remark);
        }
    }
    if !has_stop || !passes.succeeded() || !passes.steps.is_empty() {
        return Some(Sides::Before(before.finish()));
    }
    let mut after = outline_of(passes);
    before.compare(&mut after);
    Some(both_ir(experiment, passes, before, after))
}

/// `after` is the output of `stage`.
fn both_ir(experiment: &Experiment, stage: &Stage, before: Outline, after: Outline) -> Sides {
    let picked = experiment.function.map(|at| &*experiment.passes.module.functions[at].name);
    let graph = text::graph(&stage.module.ir, &after, picked);
    let command = stage.input.shell_command(&stage.command, experiment.job.program, &after.text);
    Sides::Both { before: before.finish(), after: Some(after.finish()), command: Some(command), graph, note: None }
}

/// llc takes one function through many passes before it turns to the next, so the whole module is never seen between two
/// of them. Each side is therefore a run of its own that stops there, as its command does.
fn of_pass(experiment: &Experiment, stage: &Stage, front: &Front, row: usize) -> Sides {
    let earlier = run_until(experiment, stage, &front.rows[row].before, None);
    let later = run_until(experiment, stage, &front.rows[row].after, Some(row));
    let Some(seen) = later.front().filter(|_| later.succeeded()) else {
        return Sides::Both {
            before: outline_of(&earlier).finish(),
            after: None,
            command: None,
            graph: None,
            note: None,
        };
    };

    // The two runs number their new values differently, so Before takes the numbers of the later one.
    let mut functions = text::places_in(&earlier.module.ir);
    let untouched: FxHashMap<String, text::Places> = text::places_in(&later.module.ir).into_iter().collect();
    for (name, places) in &mut functions {
        if let Some(same) = seen.found.get(name).or(untouched.get(name)).filter(|same| same.len() == places.len()) {
            places.clone_from(same);
        }
    }
    let mut before = text::outline(&earlier.output.printed.text, &functions, &earlier.input);
    let mut after = outline_of(&later);
    before.compare(&mut after);

    let (old_lines, new_lines) = (instruction_lines(&before), instruction_lines(&after));
    for said in seen.remarks.iter().filter(|said| said.row == row) {
        let subject = said.subject.as_u32();
        if let Some(&at) = new_lines.get(&subject) {
            after.lines[at].add_remark(&said.remark);
        } else if let Some(&at) = old_lines.get(&subject) {
            before.lines[at].add_remark(&said.remark);
        }
    }
    both_ir(experiment, &later, before, after)
}

fn of_phase(experiment: &Experiment, stage: &Stage, front: &Front, phase: Phase) -> Sides {
    let film = front.film.borrow();
    let mut before = match phase {
        Phase::Build => before_selection(experiment, stage),
        _ => nodes::outline(&film.frames, nodes::before, &stage.input),
    };
    if film.failed == Some(phase) {
        return Sides::Both { before: before.finish(), after: None, command: None, graph: None, note: None };
    }
    let mut after = nodes::outline(&film.frames, nodes::after, &stage.input);
    if phase != Phase::Build {
        before.compare(&mut after);
        nodes::name_rules(&film.frames, phase, &mut before, &mut after);
    }
    let graph = nodes::graph(&film.frames, &after);
    let note = Message::note("No command prints this After: only a debug build of llc shows its DAG.")
        .with_help("The nodes are llc's. Their numbers, their order and the names of the rules are mirscope's.");
    Sides::Both { before: before.finish(), after: Some(after.finish()), command: None, graph, note: Some(note) }
}

fn before_selection(experiment: &Experiment, stage: &Stage) -> Outline {
    outline_of(&run_until(experiment, stage, &Point::before(stage.command.selector()), None))
}

/// The command of `stage` up to `stop`, with the remarks of `row`.
fn run_until(experiment: &Experiment, stage: &Stage, stop: &Point, row: Option<usize>) -> Stage {
    let mut command = stage.command.clone();
    command.stop = Some(stop.clone());
    let interest = Interest { remarks: row.is_some(), step: row, ..Interest::in_outcome(experiment.job.progress) };
    Stage::run(stage.input.clone(), command, interest)
}

/// The output of a stage that stopped before selection.
fn outline_of(stage: &Stage) -> Outline {
    text::outline(&stage.output.printed.text, &text::places_in(&stage.module.ir), &stage.input)
}

fn instruction_lines(outline: &Outline) -> FxHashMap<u32, usize> {
    let numbered = |(at, role)| if let Role::Instruction(number) = role { Some((number, at)) } else { None };
    outline.lines.iter().map(|line| line.role).enumerate().filter_map(numbered).collect()
}
