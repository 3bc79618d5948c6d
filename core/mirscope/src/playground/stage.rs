//! Runs one llc command and notes what happens on the way.

use std::collections::BTreeMap;
use std::ops::Range;

use amdgpu_asm::Counts;
use codegen::manager::Outcome;
use llc::pipeline::{self, Pipeline, Point, SELECTION};
use llc::{Audience, Command, Event, Failure, Language, Source, compile, compile_ir, flags};
use mir::{Error, Function, Inst, Module, Span};

use super::from_ir::Front;
use super::input::Input;
use super::known_bugs::Watch;
use super::remarks::{self, Noted};
use super::snapshot::{Snapshot, fingerprint};
use super::traces::Traces;

/// What to note.
#[derive(Clone, Copy)]
pub(crate) struct Interest<'a> {
    pub remarks: bool,
    /// Keep the functions as parsed.
    pub parsed: bool,
    /// Keep the functions before and after this step.
    pub step: Option<usize>,
    /// Only this function's changes count for the timeline.
    pub function: Option<&'a str>,
    pub progress: &'a dyn Fn(&str),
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

/// One function's way through the steps.
#[derive(Default)]
struct Trail {
    steps: usize,
    fingerprint: u64,
    /// How many instructions it has had, erased ones included.
    num_insts: usize,
    /// Where its remarks start. A function takes all its steps before the next one takes any.
    first_remark: Option<usize>,
    watch: Watch,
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
        let simplify = command.flags.get(flags::SIMPLIFY);
        let mut trails: Vec<Trail> = Vec::new();
        let mut positions = BTreeMap::new();
        let mut front =
            (cfg!(feature = "ir") && command.language == Some(Language::Ir)).then(|| Front::new(&command, interest));
        let earlier_steps = front.as_ref().map_or(0, Front::length);
        let interest = Interest { step: interest.step.and_then(|step| step.checked_sub(earlier_steps)), ..interest };
        let mut observe = |Event { func, step }: Event| {
            let Some((step, outcome)) = step else {
                positions.insert(func.id, trails.len());
                trails.push(self.begin(func, simplify, interest));
                return;
            };
            let Some(&function) = positions.get(&func.id).filter(|_| step.is_listed) else { return };
            let trail = &mut trails[function];
            self.record(function, func, step.pass, outcome, trail, interest);
            for (snapshot, steps_after) in self.around.iter_mut().zip(0..) {
                if interest.step.is_some_and(|wanted| wanted + steps_after == trail.steps) {
                    snapshot.add(func, simplify);
                }
            }
            (interest.progress)(step.pass.name);
        };
        let done = match &mut front {
            Some(front) if cfg!(feature = "ir") => {
                let of_selection = (interest.remarks && front.has_dag()).then(|| front.film.clone());
                let of_ir = &mut |event: llc::IrEvent| front.observe(event, interest);
                let audience = Audience { wants_remarks: interest.remarks, of_ir, of_selection, of_code: &mut observe };
                compile_ir(&command, source, audience)
            }
            _ => compile(&command, source, interest.remarks, &mut observe),
        };
        self.input.text = text;
        self.loaded = !trails.is_empty() || done.failure.is_none() || front.as_ref().is_some_and(|it| it.is_loaded);
        self.front = front;
        // The assembly printer is no step, so its remarks go with the last one.
        for (function, func) in done.module.functions.iter().enumerate().filter(|_| done.failure.is_none()) {
            let last = self.steps.len().saturating_sub(1);
            self.remarks
                .extend(func.remarks.take().into_iter().filter_map(|said| Noted::new(function, last, func, said)));
        }
        let prints_mir = command.prints_mir();
        let shown =
            if prints_mir && interest.remarks && done.failure.is_none() { &done.module.functions[..] } else { &[] };
        self.output = Snapshot::of(done.output, shown);
        (self.module, self.failure, self.log, self.counts) = (done.module, done.failure, done.log, done.counts);
    }

    fn begin(&mut self, func: &Function, simplify: bool, interest: Interest) -> Trail {
        self.originals.push(func.whole_body().map(|inst| (inst, func[inst].span)).collect());
        self.traces.insert(func.id, Traces::of(func));
        if interest.parsed && self.command.language != Some(Language::Ir) {
            self.parsed.add(func, simplify);
        }
        if interest.step == Some(0) {
            self.around[0].add(func, simplify);
        }
        Trail {
            fingerprint: fingerprint(func),
            num_insts: func.inst_capacity(),
            watch: Watch::new(func),
            ..Trail::default()
        }
    }

    fn record(
        &mut self,
        function: usize,
        func: &Function,
        pass: &'static codegen::Pass,
        outcome: Outcome,
        trail: &mut Trail,
        interest: Interest,
    ) {
        let step = trail.steps;
        trail.steps += 1;
        if step == self.steps.len() {
            let (name, key) = (pass.name, pass.key());
            self.steps.push(StepRecord { name, key, changed: false, changed_any: false, skipped: Vec::new() });
        }
        let record = &mut self.steps[step];
        record.skipped.extend((outcome == Outcome::SkippedOptNone).then_some(function));

        let now = fingerprint(func);
        let has_changed = std::mem::replace(&mut trail.fingerprint, now) != now;
        record.changed_any |= has_changed;
        record.changed |= has_changed && interest.function.is_none_or(|name| name == func.name);
        if !interest.remarks {
            return;
        }

        let first_new = std::mem::replace(&mut trail.num_insts, func.inst_capacity());
        trail.watch.after(pass.name, func, first_new, has_changed);
        let (known, said) = (self.remarks.len(), func.remarks.take());
        let first = *trail.first_remark.get_or_insert(known);
        self.remarks.extend(said.into_iter().filter_map(|remark| Noted::new(function, step, func, remark)));
        if has_changed || first_new < trail.num_insts || known < self.remarks.len() {
            remarks::follow(&mut self.remarks[first..], func, step, first_new);
        }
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
