//! The llc commands of one experiment: the ticked passes, and then the way to assembly.

use amdgpu::pipeline;
use amdgpu::prelude::{Function, GcnFunction};
use amdgpu_facts::Cpu;
use api::{Counts, Message, Options, Range, Request, make};
use mir::{Inst, Span};

use super::choice::Choice;
use super::input::Input;
use super::stage::{Interest, Stage};
use super::{repair, start};
use crate::llc::Command;
use crate::paste::Paste;

const PIPELINE_LEVEL: u8 = 2;

#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub paste: &'a Paste,
    pub file_name: &'a str,
    pub options: &'a Options,
    pub progress: &'a dyn Fn(&str),
}

impl<'a> Job<'a> {
    pub fn new(request: &'a Request, paste: &'a Paste, progress: &'a dyn Fn(&str)) -> Job<'a> {
        let file_name = request.file_name.as_deref().filter(|_| paste.is_verbatim()).unwrap_or("input.mir");
        Job { paste, file_name, options: &request.options, progress }
    }

    /// Runs the same paste with changed options, for the outcome alone.
    pub fn try_with<T>(self, change: impl FnOnce(&mut Options), read: impl FnOnce(&Experiment) -> T) -> T {
        let mut options = self.options.clone();
        change(&mut options);
        read(&Experiment::run(Job { options: &options, ..self }, Depth::Outcome))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    /// With snapshots and remarks.
    Full,
    Outcome,
}

pub(super) struct Experiment<'a> {
    pub job: Job<'a>,
    pub choice: Choice,
    /// The ticked passes. In Pipeline mode it has none.
    pub passes: Stage,
    /// The way to assembly, if the passes got through.
    pub lowering: Option<Stage>,
    /// The picked function, if the module has it.
    pub function: Option<usize>,
    pub notes: Vec<Message>,
}

impl<'a> Experiment<'a> {
    pub fn run(job: Job<'a>, depth: Depth) -> Experiment<'a> {
        let options = job.options;
        let choice = Choice::new(&job.paste.text, options);
        let mut notes = [&job.paste.notes[..], &choice.notes].concat();
        let mut input = Input::new(&job.paste.text, job.file_name, job.paste.is_verbatim());
        if let Some(cpu) = options.cpu.as_deref().filter(|&cpu| Cpu::named(cpu).is_some()) {
            notes.extend(repair::retarget(&mut input, cpu));
        }

        let full = depth == Depth::Full;
        let step = options.step.filter(|_| full).map(|step| step as usize);
        let function = options.function.as_deref().filter(|&name| job.paste.text.contains(name));
        let interest = Interest { remarks: full, parsed: full, step, function, progress: job.progress };
        let args = choice.pass_args(if options.pipeline { 0 } else { choice.passes.len() });
        let mut passes = repair::run(input, args, interest, &mut notes);
        if is_wave32(&passes) && passes.input.allow_for_wave32() {
            notes.push(Message::note("llc cannot read its own `implicit $vcc_lo`, so the command rewrites it."));
        }

        let function = passes.module.functions.iter().position(|func| Some(&*func.name) == function);
        let mut experiment = Experiment { job, choice, passes, lowering: None, function, notes };
        if experiment.passes.succeeded() && experiment.focus().is_some() {
            let step = step.and_then(|step| step.checked_sub(experiment.passes.steps.len()));
            experiment.lower(Interest { parsed: false, step, ..interest });
        }
        experiment
    }

    /// The function that decides what only one can: the picked one, or else the first.
    pub fn focus(&self) -> Option<&Function> {
        self.passes.module.functions.get(self.function.unwrap_or(0))
    }

    /// The stage that failed.
    pub fn failed(&self) -> Option<&Stage> {
        [Some(&self.passes), self.lowering.as_ref()].into_iter().flatten().find(|stage| !stage.succeeded())
    }

    fn lower(&mut self, interest: Interest) {
        let options = self.job.options;
        let mut input = self.passes.input.clone();
        if !options.pipeline {
            input = input.piped(&self.passes.args, &self.passes.output.printed.text);
            if is_wave32(&self.passes) {
                input.allow_for_wave32();
            }
        }
        let wished = self.choice.wishes.lowering.clone().filter(|_| !options.pipeline && self.choice.passes.is_empty());
        let level = if options.pipeline { PIPELINE_LEVEL } else { wished.as_ref().map_or(0, |wish| wish.0) };
        let told = options.start.as_ref().map(|name| format!("-start-before={name}")).or(wished.map(|wish| wish.1));
        let natural = self.focus().map_or("", start::of);
        let run = |start: String, notes: &mut Vec<Message>| {
            let mut args = self.choice.target_args();
            args.extend([format!("-O{level}"), start]);
            args.extend(
                (options.pipeline && !options.disable.is_empty())
                    .then(|| format!("-opt-disable={}", options.disable.join(","))),
            );
            repair::run(input.clone(), args, interest, notes)
        };

        let mut notes = Vec::new();
        let mut lowering = run(told.clone().unwrap_or(format!("-start-before={natural}")), &mut notes);
        match start::repeat(&self.choice.passes, &lowering).filter(|_| told.is_none() && !options.pipeline) {
            Some(start::Repeat { pass, needed: Some(needed) }) => {
                notes.push(Message::note(format!(
                    "{pass} runs again on the way to assembly, since {needed} comes before it and is still needed."
                )));
            }
            Some(start::Repeat { pass, needed: None }) => {
                notes.clear();
                lowering = run(format!("-start-after={pass}"), &mut notes);
            }
            None => {}
        }
        let other = self.passes.module.functions.iter().find(|func| start::of(func) != natural);
        if let (Some(other), Some(focus), None) = (other, self.focus(), &told) {
            let text = format!(
                "The way to assembly starts where {} needs it to. {} would start at {}.",
                focus.name,
                other.name,
                start::of(other)
            );
            notes.push(Message::note(text).with_help("Pick a function to let it decide."));
        }
        self.notes.extend(notes);
        self.lowering = Some(lowering);
    }

    /// The level of the way to assembly, and the place in that level's pipeline of its first pass.
    pub fn start(&self) -> Option<(u8, usize)> {
        let command = Command::from_args(&self.lowering.as_ref()?.args).ok()?;
        let level = command.options.level;
        let remaining = pipeline::between(level, command.start.as_ref()?, None).ok()?;
        Some((level, pipeline::rows(level).len() - remaining.len()))
    }

    /// The instruction of After that stands at `span` in the text that the way to assembly read.
    pub fn before_lowering(&self, function: usize, span: Span) -> Option<Inst> {
        let offset = self.lowering.as_ref().filter(|_| !self.job.options.pipeline)?.input.original(span).start;
        let insts = &self.passes.output.printed.functions.get(function)?.insts;
        let at = insts.partition_point(|(_, printed)| printed.end < offset);
        insts.get(at).filter(|(_, printed)| printed.start <= offset).map(|&(inst, _)| inst)
    }

    /// Where `span` of the text that `stage` read stands in the paste.
    pub fn locate(&self, stage: &Stage, span: Span) -> Option<Range> {
        if std::ptr::eq(stage, &self.passes) || self.job.options.pipeline {
            return self.job.paste.range(stage.input.original(span));
        }
        let offset = stage.input.original(span).start;
        let function = self.passes.output.printed.functions.iter().position(|spans| offset < spans.whole.end)?;
        let func = &self.passes.module.functions[function];
        let source = self.before_lowering(function, span).and_then(|inst| func[inst].span);
        self.locate(&self.passes, source.unwrap_or(func.span))
    }

    pub fn counts(&self) -> Option<Counts> {
        let lowering = self.lowering.as_ref().filter(|stage| stage.succeeded())?;
        let name = self.function.map(|at| &self.passes.module.functions[at].name);
        let shown = lowering.output.printed.functions.iter().zip(&lowering.counts);
        let shown = shown.filter(|(spans, _)| name.is_none_or(|name| *name == spans.name)).map(|(_, counts)| counts);
        let narrow = |figure: u64| u32::try_from(figure).ok();
        Some(make!(Counts {
            instructions: shown.clone().map(|counts| counts.instructions).sum(),
            code_bytes: narrow(shown.clone().map(|counts| counts.code_bytes).sum()),
            vgprs: shown.clone().map(|counts| counts.vgprs).max(),
            sgprs: shown.clone().map(|counts| counts.sgprs).max(),
            scratch_bytes: shown.clone().map(|counts| counts.scratch_bytes).max().and_then(narrow),
            occupancy: shown.map(|counts| counts.occupancy).filter(|&waves| waves > 0).min(),
        }))
    }

    /// The counts with no pass ticked, or in Pipeline mode with none disabled.
    pub fn baseline(&self) -> Option<Counts> {
        let counts = self.counts()?;
        let options = self.job.options;
        let differs = if options.pipeline {
            !options.disable.is_empty()
        } else {
            self.passes.steps.iter().any(|step| step.changed_any)
        };
        if !differs {
            return Some(counts);
        }
        let plain = |options: &mut Options| (options.passes, options.disable) = (Some(Vec::new()), Vec::new());
        self.job.try_with(plain, |experiment| experiment.counts())
    }
}

pub(super) fn is_wave32(stage: &Stage) -> bool {
    stage.module.functions.iter().any(|func| func.st().is_wave32())
}
