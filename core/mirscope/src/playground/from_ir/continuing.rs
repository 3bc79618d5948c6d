//! Turns an experiment on LLVM IR into one on the MIR of a step, with a RUN line that goes on from there.

use api::{Message, Request, Severity, UpdatedTest, make};
use llc::{Command, Language};

use super::Moment;
use crate::paste::Paste;
use crate::playground::choice::Hints;
use crate::playground::experiment::{Depth, Experiment, Job};
use crate::playground::explain;
use crate::playground::stage::{Interest, Stage};

/// Where tests usually take their MIR from. Before it, the code seldom passes the verifier.
const USUAL_STEP: &str = "finalize-isel";
/// llc cannot start after every pass. So many are tried, from the picked one on.
const MAX_TRIES: usize = 6;

/// The MIR after the request's step, or after `finalize-isel` if no machine pass is picked, as a file of its own.
pub fn continue_as_mir(request: &Request) -> UpdatedTest {
    let paste = match crate::playground::read(request) {
        Ok(paste) => paste,
        Err(refusal) => return make!(UpdatedTest { messages: refusal.messages }),
    };
    let hints = Hints::of(&paste);
    let experiment = Experiment::run(Job::new(request, &paste, &hints, &|_| {}), Depth::Outcome);
    continuation(&experiment).unwrap_or_else(|| {
        let reason = match paste.language {
            Language::Mir => Message::new(Severity::Usage, "The input is MIR already."),
            Language::Ir => explain::failure(&experiment)
                .unwrap_or_else(|| Message::error("There is no MIR that llc can read back from this step on.")),
        };
        make!(UpdatedTest { messages: vec![reason] })
    })
}

fn continuation(experiment: &Experiment) -> Option<UpdatedTest> {
    let stage = experiment.lowering.as_ref()?;
    let front = stage.front()?;
    let first = match experiment.job.options.step.map(|step| front.moment(step as usize)) {
        Some(Moment::Machine(step)) if step < stage.steps.len() => step,
        _ => stage.steps.iter().position(|step| step.name == USUAL_STEP)?,
    };
    let (step, (text, assembly)) =
        (first..first + MAX_TRIES).find_map(|step| Some((step, file_after(stage, stage.command_until(step)?)?)))?;

    let (wanted, taken) = (stage.steps[first].name, stage.steps[step].name);
    let mut messages = vec![Message::note(format!("This is the MIR after {taken}. Undo brings the IR back."))];
    if step != first {
        messages.push(Message::note(format!("llc cannot go on from the MIR after {wanted}.")));
    }
    if instructions(&assembly).ne(instructions(&stage.output.printed.text)) {
        let warning = Message::new(Severity::Warning, "From this MIR, llc makes other code than from the IR.");
        messages.push(
            warning.with_help("MIR does not hold all that llc knew, such as what its IR passes found of aliasing."),
        );
    }
    Some(make!(UpdatedTest { text: Some(text), messages }))
}

/// The file for what `command` prints, repaired as llc needs it, and the assembly that its RUN line gives.
fn file_after(stage: &Stage, mut command: Command) -> Option<(String, String)> {
    let interest = Interest::in_outcome(&|_| {});
    let stopped = Stage::run(stage.input.clone(), command.clone(), interest);
    let (pipeline, done) = stopped.rows()?;
    // llc adds a rider together with the pass before it, and can start neither before one nor by its name.
    let is_rider = |row: usize| pipeline.rows.get(row).is_some_and(|row| row.is_rider);
    if is_rider(done.end) {
        return None;
    }
    let stop = command.stop.take();
    command.start = if done.end.checked_sub(1).is_some_and(is_rider) { Some(pipeline.before(done.end)) } else { stop };
    let mir = stopped.output.printed.text;
    let text = format!("# RUN: {}\n\n{mir}", filecheck::generate::llc_line(&command.to_args(), "-o - %s"));

    let request = Request::new(text);
    let paste = Paste::read(&request.input).ok()?;
    let hints = Hints::of(&paste);
    let Experiment { passes, lowering, .. } =
        Experiment::run(Job::new(&request, &paste, &hints, &|_| {}), Depth::Outcome);
    let rest = lowering?;
    // A failure that the IR has too is what the user is after.
    let is_faithful = rest.succeeded() || (rest.failure.as_ref()?.pass.is_some() && !stage.succeeded());
    is_faithful.then_some((passes.input.text, rest.output.printed.text))
}

fn instructions(assembly: &str) -> impl Iterator<Item = &str> {
    let lines = assembly.lines().filter_map(|line| line.strip_prefix('\t'));
    lines
        .filter(|line| line.starts_with(char::is_alphabetic))
        .filter_map(|line| line.split(';').next())
        .map(str::trim_end)
}
