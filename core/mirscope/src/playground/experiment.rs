//! The llc commands of one experiment: the ticked passes, and then the way to assembly.

use amdgpu::prelude::{Function, GcnFunction};
use amdgpu_facts::Cpu;
use api::{Counts, Message, Notation, Options, Range, Request};
use llc::{Command, Language, Memory};
use mir::{Inst, Span};

use super::choice::{Choice, Hints};
use super::input::Input;
use super::stage::{Interest, Stage};
use super::start::{self, Repeat};
use super::{code_only, generic, logged, repair};
use crate::paste::Paste;

/// A request whose paste has been read.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub paste: &'a Paste,
    pub hints: &'a Hints,
    pub file_name: &'a str,
    /// What the shown commands call llc.
    pub program: &'a str,
    pub options: &'a Options,
    pub progress: &'a dyn Fn(&str),
    pub memory: Option<&'a Memory>,
}

impl<'a> Job<'a> {
    pub fn new(request: &'a Request, paste: &'a Paste, hints: &'a Hints, progress: &'a dyn Fn(&str)) -> Job<'a> {
        let notation = if paste.language == Language::Ir { Notation::Ir } else { Notation::Mir };
        let file_name = request.file_name.as_deref().filter(|_| paste.is_verbatim()).unwrap_or(notation.file_name());
        let program = request.llc_program.as_deref().map(str::trim).filter(|name| !name.is_empty()).unwrap_or("llc");
        Job { paste, hints, file_name, program, options: &request.options, progress, memory: None }
    }

    /// Runs the same paste with changed options, for the outcome alone.
    pub fn try_with<T>(self, change: impl FnOnce(&mut Options), read: impl FnOnce(&Experiment) -> T) -> T {
        let mut options = self.options.clone();
        change(&mut options);
        read(&Experiment::run(Job { options: &options, ..self }, Depth::Outcome))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    /// With snapshots and remarks.
    Full,
    Outcome,
}

pub(crate) struct Experiment<'a> {
    pub job: Job<'a>,
    pub choice: Choice<'a>,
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
        let choice = Choice::new(job.hints, options);
        let mut notes = [&job.paste.notes[..], &choice.notes].concat();
        let mut input = Input::new(&job.paste.text, job.file_name, job.paste.is_verbatim());
        let picked_cpu = options.cpu.as_deref().filter(|&cpu| Cpu::named(cpu).is_some());
        if let Some((retargeted, note)) = picked_cpu.and_then(|cpu| repair::retarget(&input, cpu)) {
            input = retargeted;
            notes.push(note);
        }

        let full = depth == Depth::Full;
        let step = options.step.filter(|_| full).map(|step| step as usize);
        let function = options.function.as_deref().filter(|&name| job.paste.text.contains(name));
        let interest = Interest {
            remarks: full,
            parsed: full,
            step,
            function,
            memory: job.memory,
            ..Interest::in_outcome(job.progress)
        };
        // In Pipeline mode After comes from the way to assembly, unless a RUN line stops earlier.
        let first = Interest { output: !choice.pipeline || choice.stop().is_some(), ..interest };
        let passes = match choice.check() {
            Ok(()) if choice.is_ir() => Stage::run(input, choice.ticked(), Interest { step: None, ..first }),
            Ok(()) if job.paste.origin.is_some() => logged::run(input, choice.ticked(), first, &mut notes),
            Ok(()) => repair::run(input, choice.ticked(), first, &mut notes),
            Err(error) => Stage::refused(input, choice.ticked(), error),
        };

        let function = passes.module.functions.iter().position(|func| Some(&*func.name) == function);
        let mut experiment = Experiment { job, choice, passes, lowering: None, function, notes };
        if experiment.choice.is_ir() {
            // Where a RUN line's own command fails in a pass, the timeline shows which.
            if experiment.passes.loaded {
                let (input, command) = (experiment.passes.input.clone(), experiment.choice.lowering());
                experiment.lowering = Some(Stage::run(input, command, Interest { parsed: false, ..interest }));
            }
        } else if let Some(message) = logged::missing_cpu(&experiment) {
            experiment.notes.push(message);
        } else if experiment.passes.succeeded() && experiment.focus().is_some() {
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

    /// What the way to assembly reads: After, or in Pipeline mode the paste.
    fn lowering_input(&self) -> Input {
        let Stage { input, command, output, .. } = &self.passes;
        if self.choice.pipeline {
            return input.clone();
        }
        let after = input.piped(command, &output.printed.text);
        if is_wave32(&self.passes) { after.rewritten(repair::for_wave32()).unwrap_or(after) } else { after }
    }

    fn lower(&mut self, interest: Interest) {
        let mut command = self.choice.lowering();
        let origin = self.job.paste.origin.as_ref();
        let start = command.start.as_ref().map(|point| point.name.clone()).filter(|name| generic::is_global_pass(name));
        if start.is_some() || self.passes.module.functions.iter().any(generic::is_generic) {
            let named = self.choice.passes.iter().chain(self.choice.wished_passes()).chain(&start);
            generic::switch_on(&mut command, named.map(String::as_str));
        }
        if command.start.is_none() {
            if let Some(objection) = origin.and_then(|origin| logged::objection(self, origin, interest)) {
                self.notes.push(objection);
                return;
            }
            self.choose_start(&mut command);
        }
        let mut input = self.lowering_input();
        // Passes that run may make and number blocks of their own.
        let is_as_logged = self.job.options.start.is_none() && !self.passes.steps.iter().any(|step| step.changed_any);
        let block_numbers = origin.filter(|_| is_as_logged).map_or(&[][..], |origin| &origin.block_numbers);
        if origin.is_some() {
            input.assembly_filters = code_only::commands(block_numbers);
        }
        let reading = (self.choice.pipeline && self.passes.steps.is_empty()).then_some(&self.passes);
        let mut lowering = repair::run(input, command, Interest { reading, ..interest }, &mut self.notes);
        if origin.is_some() && lowering.succeeded() {
            code_only::apply(&mut lowering.output.printed, block_numbers);
            let note = Message::note("Assembly has only the code of each function.");
            self.notes.push(note.with_help("A dump lacks what descriptors, metadata and register counts depend on."));
        }
        if let (Some(_), Some(failure)) = (origin, &mut lowering.failure) {
            logged::excuse(&mut failure.error);
        }
        self.lowering = Some(lowering);
    }

    /// Starts where the log ends, else where the function in focus has got to; and past ticked passes if it can.
    fn choose_start(&mut self, command: &mut Command) {
        let pipeline = command.pipeline();
        let name = |row: usize| pipeline.rows[row].pass.name;
        let functions = &self.passes.module.functions;
        let ticked = if self.choice.pipeline { &[] } else { &self.choice.passes[..] };
        let stage = |at: usize| match generic::is_generic(&functions[at]) {
            true => generic::next_row(&functions[at], &pipeline, ticked, self.choice.wished_passes()),
            false => start::needed(&functions[at], &pipeline),
        };
        let natural = |at: usize| match self.passes.traces.get(&functions[at].id) {
            Some(traces) if self.job.paste.is_compilers_output && !generic::is_generic(&functions[at]) => {
                start::after_traces(traces, &functions[at], &pipeline)
            }
            _ => stage(at),
        };
        let focus = self.function.unwrap_or(0);
        let mut first = natural(focus);

        if let Some(resume) = self.job.paste.origin.as_ref().and_then(|origin| origin.resume.as_ref()) {
            let logged = pipeline.between(&resume.start, None).map_or(first, |rows| rows.start);
            // Ticked passes may have taken the function further than the log.
            if self.passes.steps.iter().any(|step| step.changed_any) && first > logged {
                command.start = Some(pipeline.before(first));
            } else {
                logged::resume(command, resume);
                first = logged;
            }
        } else {
            // One llc run stops all functions at one pass, so the traces of each count for all.
            if self.job.paste.is_compilers_output {
                let alike =
                    (0..functions.len()).filter(|&at| stage(at) == stage(focus) || natural(at) <= natural(focus));
                first = alike.map(natural).max().unwrap_or(first);
                let text =
                    format!("MIR does not say where llc stopped. By its code, {} is taken to be next.", name(first));
                self.notes.push(
                    Message::note(text).with_help("A later pass that left no trace runs again. Start overrides this."),
                );
            } else if let Some(other) = (0..functions.len()).find(|&at| stage(at) != first) {
                let text = format!(
                    "The way to assembly starts where {} needs it to. {} would start at {}.",
                    functions[focus].name,
                    functions[other].name,
                    name(stage(other))
                );
                self.notes.push(Message::note(text).with_help("Pick a function to let it decide."));
            }
            command.start = Some(pipeline.before(first));
        }

        match start::repeat(ticked, functions, &pipeline, first) {
            Some(Repeat::Avoided(row)) => command.start = Some(pipeline.before(row)),
            Some(Repeat::Forced { pass, needed }) => self.notes.push(Message::note(format!(
                "{pass} runs again on the way to assembly, since {needed} comes before it and is still needed."
            ))),
            None => {}
        }
    }

    /// The instruction of After that stands at `span` in the text that the way to assembly read.
    pub fn before_lowering(&self, function: usize, span: Span) -> Option<Inst> {
        let offset = self.lowering.as_ref().filter(|_| !self.choice.pipeline)?.input.original(span).start;
        let insts = &self.passes.output.printed.functions.get(function)?.insts;
        let at = insts.partition_point(|(_, printed)| printed.end < offset);
        insts.get(at).filter(|(_, printed)| printed.start <= offset).map(|&(inst, _)| inst)
    }

    /// Where `span` of the text that `stage` read stands in the paste.
    pub fn locate(&self, stage: &Stage, span: Span) -> Option<Range> {
        if std::ptr::eq(stage, &self.passes) || self.choice.pipeline {
            return self.job.paste.range(stage.input.original(span));
        }
        let offset = stage.input.original(span).start;
        let function = self.passes.output.printed.functions.iter().position(|spans| offset < spans.whole.end)?;
        let func = &self.passes.module.functions[function];
        let source = self.before_lowering(function, span).and_then(|inst| func[inst].span);
        self.locate(&self.passes, source.unwrap_or(func.span))
    }

    /// The counts with no pass ticked, or in Pipeline mode with none disabled.
    pub fn baseline(&self) -> Option<Counts> {
        let counts = self.counts()?;
        let options = self.job.options;
        let differs = if self.choice.pipeline {
            !options.disable.is_empty()
        } else {
            self.passes.steps.iter().any(|step| step.changed_any)
        };
        if !differs {
            return Some(counts);
        }
        let plain = |options: &mut Options| {
            options.pipeline = self.choice.pipeline;
            options.passes = Some(Vec::new());
            options.disable.clear();
        };
        self.job.try_with(plain, |experiment| experiment.counts())
    }
}

pub(super) fn is_wave32(stage: &Stage) -> bool {
    stage.module.functions.iter().any(|func| func.st().is_wave32())
}
