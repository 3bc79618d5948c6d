//! Runs one llc command and notes what happens on the way.

use std::collections::BTreeMap;
use std::ops::Range;

use amdgpu_asm::Counts;
use llc::pipeline::{self, Pipeline, Point, SELECTION};
use llc::{Audience, Command, Failure, Language, Memory, Source, compile, compile_ir, flags};
use mir::{Error, Inst, Module, Span};

use super::from_ir::Front;
use super::input::Input;
use super::remarks::Noted;
use super::snapshot::Snapshot;
use super::traces::Traces;
use super::trail::Follower;

/// What to note.
#[derive(Clone, Copy)]
pub(crate) struct Interest<'a> {
    pub output: bool,
    pub remarks: bool,
    /// Keep the functions as parsed.
    pub parsed: bool,
    /// Keep the functions before and after this step.
    pub step: Option<usize>,
    /// Only this function's changes count for the timeline.
    pub function: Option<&'a str>,
    pub progress: &'a dyn Fn(&str),
    pub memory: Option<&'a Memory>,
    /// A stage that has only read its input, which saves reading the same text again.
    pub reading: Option<&'a Stage>,
}

impl<'a> Interest<'a> {
    pub fn in_outcome(progress: &'a dyn Fn(&str)) -> Interest<'a> {
        Interest {
            output: true,
            remarks: false,
            parsed: false,
            step: None,
            function: None,
            progress,
            memory: None,
            reading: None,
        }
    }
}

pub(crate) struct StepRecord {
    pub name: &'static str,
    pub key: &'static str,
    /// Whether it changed a function of interest.
    pub changed: bool,
    pub changed_any: bool,
    /// The functions that it skipped because they are `optnone`.
    pub skipped: Vec<usize>,
}

pub(crate) struct Stage {
    pub input: Input,
    pub command: Command,
    pub module: Module,
    pub failure: Option<Failure>,
    pub log: String,
    /// Whether the input was read and verified.
    pub loaded: bool,
    /// For each function, its instructions as parsed, with their places in the input.
    pub originals: Vec<Vec<(Inst, Option<Span>)>>,
    /// What each function showed of its past when it was parsed.
    pub traces: BTreeMap<mir::ir::GlobalId, Traces>,
    pub parsed: Snapshot,
    pub output: Snapshot,
    pub counts: Vec<Counts>,
    /// The functions before and after the step of interest.
    pub around: [Snapshot; 2],
    pub steps: Vec<StepRecord>,
    pub remarks: Vec<Noted>,
    front: Option<Front>,
}

impl Stage {
    pub fn run(input: Input, command: Command, interest: Interest) -> Stage {
        let mut stage = Stage::new(input, command);
        stage.compile(interest);
        stage
    }

    /// A command that is not worth running.
    pub fn refused(input: Input, command: Command, error: Error) -> Stage {
        Stage { failure: Some(error.into()), ..Stage::new(input, command) }
    }

    fn new(input: Input, command: Command) -> Stage {
        Stage {
            input,
            command,
            module: Module::default(),
            failure: None,
            log: String::new(),
            loaded: false,
            originals: Vec::new(),
            traces: BTreeMap::new(),
            parsed: Snapshot::default(),
            output: Snapshot::default(),
            counts: Vec::new(),
            around: Default::default(),
            steps: Vec::new(),
            remarks: Vec::new(),
            front: None,
        }
    }

    fn compile(&mut self, interest: Interest) {
        let text = std::mem::take(&mut self.input.text);
        let name = self.input.name().to_owned();
        let source = Source { text: &text, name: &name, is_lenient: false };
        let command = self.command.clone();
        let mut front =
            (cfg!(feature = "ir") && command.language == Some(Language::Ir)).then(|| Front::new(&command, interest));
        let earlier_steps = front.as_ref().map_or(0, Front::length);
        let interest = Interest { step: interest.step.and_then(|step| step.checked_sub(earlier_steps)), ..interest };
        let film = front.as_ref().filter(|front| interest.remarks && front.has_dag()).map(|front| front.film.clone());
        let reading = interest.reading.filter(|earlier| earlier.input.text == text);
        let interest = Interest { reading, ..interest };
        let mut follower = Follower::new(self, interest, film.clone());
        let done = match &mut front {
            Some(front) if cfg!(feature = "ir") => {
                let of_ir = &mut |event: llc::IrEvent| front.observe(event, interest);
                let (wants_remarks, of_code) = (interest.remarks, &mut follower);
                compile_ir(&command, source, Audience { wants_remarks, of_ir, of_selection: film, of_code })
            }
            _ => compile(&command, source, interest.remarks, &mut follower),
        };
        follower.finish();
        self.input.text = text;
        self.loaded =
            !self.originals.is_empty() || done.failure.is_none() || front.as_ref().is_some_and(|it| it.is_loaded);
        self.front = front;
        // The assembly printer is no step, so its remarks go with the last one.
        for (function, func) in done.module.functions.iter().enumerate().filter(|_| done.failure.is_none()) {
            let last = self.steps.len().saturating_sub(1);
            self.remarks
                .extend(func.remarks.take().into_iter().filter_map(|said| Noted::new(function, last, func, said)));
        }
        let prints_mir = command.prints_mir() && interest.output;
        let shown =
            if prints_mir && interest.remarks && done.failure.is_none() { &done.module.functions[..] } else { &[] };
        self.output = Snapshot::of(done.output, shown);
        (self.module, self.failure, self.log, self.counts) = (done.module, done.failure, done.log, done.counts);
    }

    /// What happened before there was MIR, if the command starts from LLVM IR.
    pub fn front(&self) -> Option<&Front> {
        if cfg!(feature = "ir") { self.front.as_ref() } else { None }
    }

    pub fn succeeded(&self) -> bool {
        self.failure.is_none()
    }

    /// The MIR that reached the assembly printer, unless it is too long.
    pub fn last_mir(&self) -> Option<Snapshot> {
        Snapshot::of_module(&self.module, self.command.flags.get(flags::SIMPLIFY))
    }

    /// The rows of its pipeline that the command runs, unless it names its passes.
    pub fn rows(&self) -> Option<(Pipeline, Range<usize>)> {
        let pipeline = self.command.pipeline();
        let start = match &self.front {
            Some(front) if front.has_dag() => Point::after(SELECTION),
            Some(_) => Point::before(self.command.selector()),
            None => self.command.start.clone()?,
        };
        let rows = pipeline.between(&start, self.command.stop.as_ref()).ok()?;
        Some((pipeline, rows))
    }

    /// The command that stops after `step`.
    pub fn command_until(&self, step: usize) -> Option<Command> {
        let mut command = self.command.clone();
        let mut keys = self.steps.get(..=step)?.iter().map(|record| record.key);
        // An analysis that is still valid is no step, so steps and passes do not pair off.
        if let Some(list) = &mut command.passes {
            let mut named = list.names.iter().map(|name| pipeline::find(list.manager, name)).zip(1..);
            let count =
                keys.try_fold(0, |_, key| Some(named.find(|(pass, _)| pass.is_some_and(|it| it.key() == key))?.1))?;
            list.names.truncate(count);
            return Some(command);
        }
        if self.front.as_ref().is_some_and(Front::has_dag) {
            // The DAG is the first step, and no row.
            keys.next();
            if step == 0 {
                command.stop = Some(Point::after(SELECTION));
                return Some(command);
            }
        }
        let (pipeline, mut rows) = self.rows()?;
        let first = rows.start;
        let last = keys.try_fold(first, |_, key| rows.find(|&at| pipeline.rows[at].pass.key() == key))?;
        command.stop = Some(pipeline.stop_after(first, last));
        Some(command)
    }

    /// The place in `module` of the function that failed.
    pub fn failed_function(&self) -> Option<usize> {
        let name = self.failure.as_ref()?.function.as_ref()?;
        self.module.functions.iter().position(|func| func.name == *name)
    }
}
