//! Decides whether a candidate still meets the goal, in the same way, and with nothing else wrong.
//!
//! A candidate runs as the page would run it under the user's options, so the result needs no others.

use amdgpu::Gcn;
use amdgpu::prelude::GcnFunction;
use api::{Message, ReduceRequest, Request, Severity, make};
use filecheck::lit::run_lines;
use llc::{Command, Language};
use mir::{ErrorKind, Span, parse};

use super::goal::{self, Goal, Sighting, Symptom};
use super::instruction::Instruction;
use super::ir_file;
use super::outline::Piece;
use crate::lines::LineIndex;
use crate::paste::Paste;
use crate::playground::choice::Hints;
use crate::playground::experiment::{Depth, Experiment, Job};
use crate::playground::input::Input;
use crate::playground::stage::{Interest, Stage};
use crate::{playground, shell};

/// How many of the errors behind a parser's first are looked at.
const MAX_HIDDEN_ERRORS: usize = 50;

/// The same for IR, where each costs a parse.
const MAX_HIDDEN_IR_ERRORS: usize = 8;

pub(super) struct Judge {
    goal: Goal,
    /// Without its input.
    request: Request,
    /// How the best text runs.
    course: Course,
    progress: fn(&str),
}

/// The offsets that no cut is worth trying on: where the goal shows, and the RUN line that decides the options.
pub(super) struct Landmarks(Vec<usize>);

impl Landmarks {
    pub fn lie_in(&self, piece: &Piece) -> bool {
        self.0.iter().any(|offset| piece.contains(offset))
    }
}

/// What ran, and what went wrong or was repaired on the way.
struct Course {
    language: Language,
    passes: Command,
    lowering: Option<Command>,
    pipeline: bool,
    /// The name and CPU of the function that decides the start. Its attributes can beat the command's CPU.
    focus: Option<(String, &'static str)>,
    has_picked_function: bool,
    symptoms: Vec<Symptom>,
    notes: Vec<String>,
}

impl Judge {
    /// Settles the goal, and gives the text to start from: the paste's MIR or IR, with its repairs made.
    pub fn new(wish: &ReduceRequest, progress: fn(&str)) -> Result<(Judge, String, Landmarks), Box<Message>> {
        let keep = wish.keep.as_deref().map(goal::read_pattern).transpose()?;
        let paste = playground::read(&wish.request).map_err(|report| reason(&report))?;
        let hints = Hints::of(&paste);
        // Only a run with remarks shows a warning.
        let depth = if keep.is_some() { Depth::Outcome } else { Depth::Full };
        let experiment = Experiment::run(Job::new(&wish.request, &paste, &hints, &progress), depth);

        let failure = experiment.failed().and_then(|stage| stage.failure.as_ref());
        let is_misused = failure.is_some_and(|failure| failure.error.kind == ErrorKind::Usage);
        let goal = match &keep {
            _ if is_misused => None,
            Some(regex) => Goal::match_of(&experiment, regex),
            None => Goal::error_of(&experiment).or_else(|| Goal::warning_of(&experiment)),
        };
        let goal = goal.ok_or_else(|| why_no_goal(wish, &experiment))?;

        let Request { file_name, options, .. } = wish.request.clone();
        let request = make!(Request { file_name, options });
        let repaired = match &experiment.lowering {
            Some(lowering) if experiment.choice.pipeline => &lowering.input.text,
            _ => &experiment.passes.input.text,
        };
        let pinned = run_line_for(&experiment, &goal).map(|line| line + repaired);
        let lowering = experiment.lowering.as_ref().map(|stage| &stage.command);
        for text in pinned.into_iter().chain([repaired.clone(), paste.text.clone()]) {
            let examined = match text == wish.request.input {
                true => assess(&goal, &experiment, &text, None),
                false => examine(&goal, &request, &text, None, progress),
            };
            let Some((course, landmarks)) = examined else { continue };
            if !goal.is_late || course.lowering.as_ref() == lowering {
                return Ok((Judge { goal, request, course, progress }, text, landmarks));
            }
        }
        let text = "not supported yet: reducing a log whose MIR, on its own, takes another way to assembly";
        Err(Box::new(Message::new(Severity::Unsupported, text).with_help("Choose the start, or tick no pass.")))
    }

    pub fn goal(&self) -> &Goal {
        &self.goal
    }

    pub fn language(&self) -> Language {
        self.course.language
    }

    /// Whether the input gets past the parser and the verifier.
    pub fn runs_passes(&self) -> bool {
        self.course.focus.is_some()
    }

    /// Takes `text` as the best so far, if it holds.
    pub fn accept(&mut self, text: &str) -> Option<Landmarks> {
        let (course, landmarks) = examine(&self.goal, &self.request, text, Some(&self.course), self.progress)?;
        self.course = course;
        Some(landmarks)
    }
}

/// Runs `text`. `None` if it misses the goal, or strays from the `earlier` course.
fn examine(
    goal: &Goal,
    request: &Request,
    text: &str,
    earlier: Option<&Course>,
    progress: fn(&str),
) -> Option<(Course, Landmarks)> {
    // Most candidates miss the goal, and the ticked passes alone can tell.
    let mut sighting = None;
    if let Some(earlier) = earlier.filter(|_| !goal.is_late) {
        let name = request.file_name.as_deref().unwrap_or("input.mir");
        sighting = Some(goal.find(&run_alone(text, name, &earlier.passes, goal.needs_remarks(), progress))?);
    }
    let paste = Paste::read(text).ok()?;
    let hints = Hints::of(&paste);
    let depth = if goal.needs_remarks() && sighting.is_none() { Depth::Full } else { Depth::Outcome };
    let experiment = Experiment::run(Job::new(request, &paste, &hints, &progress), depth);
    let (course, landmarks) = assess(goal, &experiment, text, sighting)?;
    earlier.is_none_or(|earlier| course.follows(earlier, goal)).then_some((course, landmarks))
}

/// `experiment` is the run of `text`. `None` if it misses the goal, unless there is a `sighting` already.
fn assess(goal: &Goal, experiment: &Experiment, text: &str, sighting: Option<Sighting>) -> Option<(Course, Landmarks)> {
    let stage = goal.stage(experiment)?;
    let sighting = sighting.or_else(|| goal.find(stage))?;
    let course = Course::of(experiment);

    let index = LineIndex::new(text);
    let place = sighting.span.and_then(|span| experiment.locate(stage, span));
    let goal_line = place.and_then(|place| index.line_span(text, place.line));
    let mut offsets: Vec<usize> = goal_line.iter().map(|line| line.start as usize).collect();
    if let Some((at, _)) = experiment.choice.run_line
        && let Some(line) = run_lines(text).get(at as usize)
    {
        offsets.extend(line.span.range());
    }
    Some((course, Landmarks(offsets)))
}

fn run_alone(text: &str, name: &str, command: &Command, remarks: bool, progress: fn(&str)) -> Stage {
    let interest = Interest { remarks, ..Interest::in_outcome(&progress) };
    Stage::run(Input::new(text, name, true), command.clone(), interest)
}

impl Course {
    fn of(experiment: &Experiment) -> Course {
        let mut symptoms = experiment.failed().map(Symptom::all_of).unwrap_or_default();
        symptoms.extend(match experiment.job.paste.language {
            Language::Ir if cfg!(feature = "ir") => hidden_ir_errors(&experiment.passes),
            _ => hidden_errors(&experiment.passes),
        });
        // A note opens with what was done, and goes on to name functions, which come and go.
        let opening = |note: &Message| note.text.split(' ').take(2).collect();
        let focus = experiment.focus().filter(|_| experiment.passes.loaded);
        Course {
            language: experiment.job.paste.language,
            passes: experiment.passes.command.clone(),
            lowering: experiment.lowering.as_ref().map(|stage| stage.command.clone()),
            pipeline: experiment.choice.pipeline,
            focus: focus.map(|func| (func.name.clone(), func.st().cpu().name())),
            has_picked_function: experiment.function.is_some(),
            symptoms,
            notes: experiment.notes.iter().map(opening).collect(),
        }
    }

    fn follows(&self, earlier: &Course, goal: &Goal) -> bool {
        let (name, cpu) = self.focus.clone().unzip();
        let (earlier_name, earlier_cpu) = earlier.focus.clone().unzip();
        // A function is not kept only to decide a start that the goal never reaches.
        let may_start_elsewhere = !goal.is_late && name.is_some() && name != earlier_name;
        let count = |symptoms: &[Symptom], symptom| symptoms.iter().filter(|other| *other == symptom).count();
        self.language == earlier.language
            && self.passes == earlier.passes
            && self.pipeline == earlier.pipeline
            && (may_start_elsewhere || self.lowering == earlier.lowering && cpu == earlier_cpu)
            && self.has_picked_function == earlier.has_picked_function
            && self.symptoms.iter().all(|it| count(&self.symptoms, it) <= count(&earlier.symptoms, it))
            && self.notes.iter().all(|note| earlier.notes.contains(note))
    }
}

/// What the parser's error hides: the errors of other lines, and what goes wrong once it is mended.
fn hidden_errors(stage: &Stage) -> Vec<Symptom> {
    let Some(failure) = &stage.failure else { return Vec::new() };
    let (error, text) = (&failure.error, &stage.input.text);
    if stage.loaded || error.kind != ErrorKind::Input {
        return Vec::new();
    }
    let errors = parse::errors(text, &Gcn, &stage.command.options(true), MAX_HIDDEN_ERRORS);
    let mut symptoms: Vec<Symptom> = errors.iter().map(Symptom::of_error).collect();
    let Some(span) = error.span.map(Span::range).filter(|span| text.get(span.clone()).is_some()) else {
        return symptoms;
    };
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let line = text[before.rfind('\n').map_or(0, |at| at + 1)..].lines().next().unwrap_or_default();
    let is_opcode = !span.is_empty() && Instruction::read(line).opcode == &text[span];
    // KILL takes any operands, so it shows whether those of an unknown opcode are in order.
    let words = [error.suggestions.first().map(String::as_str), is_opcode.then_some("KILL")];
    for word in words.into_iter().flatten() {
        let mended = [before, word, after].concat();
        symptoms.extend(Symptom::all_of(&run_alone(&mended, stage.input.name(), &stage.command, false, |_| {})));
    }
    symptoms
}

/// What the first error in IR hides. Its parser and verifier stop there, so each faulty line is taken out in turn.
fn hidden_ir_errors(stage: &Stage) -> Vec<Symptom> {
    let options = stage.command.options(true);
    let first_error =
        |text: &str| parse::parse_ir(text, stage.input.name(), &Gcn, &options).and_then(|ir| ir.verify()).err();
    let mut symptoms = Vec::new();
    if stage.succeeded() {
        return symptoms;
    }
    let mut text = stage.input.text.clone();
    for _ in 0..MAX_HIDDEN_IR_ERRORS {
        let Some(error) = first_error(&text) else { break };
        let mut found = vec![Symptom::of_error(&error)];
        let span = error.span.map(Span::range).filter(|span| text.get(span.clone()).is_some());
        // Only with the word mended are the operands of its line checked.
        if let Some((span, word)) = span.clone().zip(error.suggestions.first()) {
            let mended = [&text[..span.start], word, &text[span.end..]].concat();
            found.extend(first_error(&mended).as_ref().map(Symptom::of_error));
        }
        found.retain(|symptom| !symptoms.contains(symptom));
        symptoms.append(&mut found);
        let Some(rest) = span.and_then(|span| ir_file::without_fault(&text, span.start)) else { break };
        text = rest;
    }
    symptoms
}

/// A RUN line that says what the IR module, the log or the traces of earlier passes had decided, so that those can go.
fn run_line_for(experiment: &Experiment, goal: &Goal) -> Option<String> {
    let Job { paste, hints, .. } = experiment.job;
    let (has_text_decided, comment) = match paste.language {
        Language::Ir => (paste.text.contains("target triple") || paste.text.contains("\"target-cpu\""), ';'),
        Language::Mir => (paste.is_compilers_output || paste.text.lines().any(|line| line.starts_with("--- |")), '#'),
    };
    let is_ir = experiment.choice.is_ir();
    if !has_text_decided || !hints.run_lines.is_empty() || goal.needs_pipeline_mode() && !is_ir {
        return None;
    }
    let to_assembly = experiment.choice.lowering();
    let command = match &experiment.lowering {
        _ if is_ir => &to_assembly,
        Some(lowering) if experiment.choice.pipeline || experiment.choice.passes.is_empty() => &lowering.command,
        _ => &experiment.passes.command,
    };
    let word = |arg: &String| match arg.strip_prefix('-').and_then(|flag| flag.split_once('=')) {
        Some((name, value)) => shell::flag(name, value),
        None => shell::quote(arg).into_owned(),
    };
    Some(format!("{comment} RUN: llc {} -o - %s\n", command.to_args().iter().map(word).collect::<Vec<_>>().join(" ")))
}

fn reason(report: &api::Report) -> Message {
    report.failure().cloned().unwrap_or_else(|| Message::error("The input has no IR or MIR."))
}

fn why_no_goal(wish: &ReduceRequest, experiment: &Experiment) -> Message {
    if experiment.failed().is_some() || experiment.lowering.is_none() && wish.keep.is_some() {
        return reason(&playground::run(&wish.request));
    }
    match wish.keep {
        Some(_) => Message::new(Severity::Usage, "Neither After nor Assembly matches the text to keep."),
        None => Message::new(Severity::Usage, "The input has no error and no miscompile warning to keep.").with_help(
            "Give a regular expression that After or Assembly must match: with --keep, or under Keep in the page.",
        ),
    }
}
