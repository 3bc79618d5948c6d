//! Carries out an llc command whose input is LLVM IR: parse, verify, run the IR passes, select, run the machine passes, print.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use amdgpu::Gcn;
use amdgpu_ir::pipeline::NO_VERIFIER;
use amdgpu_ir::selector::is_global;
use codegen::manager::Side as CodeSide;
use dag::film::Film;
use ir_analysis::{Context, Remark};
use ir_passes::calls::graph::CallGraph;
use ir_passes::manager::{self, Part, Pass, Run, Side, Step};
use mir::{Error, Options, Result, ir, suggest};
use support::{Arrange, Gather};

use crate::command::Command;
use crate::compile::{Compiled, Failure, Source, pipeline_from};
use crate::dumps::{CHANGES, is_named};
use crate::gate::{BISECT_LIMIT, Gate};
use crate::ir_dumps::{Dumps, EMPTY_FRAME};
use crate::machine::{self, Event, Observer, Plan};
use crate::pipeline::{Boundary, Point, SELECTION};
use crate::{flags, pass_remarks, selection, triple};

/// The module at some moment.
pub struct IrEvent<'a> {
    pub ir: &'a ir::Module,
    /// `None` for the module as parsed. The step's row is a place in [`ir_rows`].
    pub step: Option<(Side, Step)>,
    /// After a step, its own.
    pub remarks: Vec<Remark>,
}

/// Those who follow a compilation from IR.
pub struct Audience<'a> {
    pub wants_remarks: bool,
    pub of_ir: &'a mut dyn FnMut(IrEvent),
    pub of_selection: Option<Rc<RefCell<Film>>>,
    /// It first sees each function before that has any code.
    pub of_code: &'a mut dyn Observer,
}

/// An IR pass of a command, with the points at which a command can stop on its two sides.
pub struct IrRow {
    pub pass: &'static Pass,
    pub before: Point,
    pub after: Point,
}

impl IrRow {
    /// The word for it in `-opt-disable`, if that can skip it.
    pub fn name_to_skip(&self) -> Option<&'static str> {
        let name = if matches!(self.pass.run, Run::Loop(_)) { self.pass.title } else { self.pass.name };
        self.pass.optional.then_some(name)
    }
}

/// The IR passes from the command's start on, wherever it stops. One that has no name counts as a part of the next.
pub fn ir_rows(command: &Command) -> Vec<IrRow> {
    let all = amdgpu_ir::pipeline::passes(command.optimisation(), &command.flags);
    let point = |boundary, place: usize| {
        let Some(pass) = all.get(place) else { return Point::before(command.selector()) };
        let instance = all[..place].iter().filter(|earlier| earlier.name == pass.name).count();
        Point { boundary, name: pass.name.to_owned(), instance }
    };
    let row = |place: usize| match all[place] {
        pass if pass.is_unregistered => {
            IrRow { pass, before: point(Boundary::After, place - 1), after: point(Boundary::Before, place + 1) }
        }
        pass => IrRow { pass, before: point(Boundary::Before, place), after: point(Boundary::After, place) },
    };
    (first_place(command, &all).unwrap_or(all.len())..all.len())
        .filter(|&place| !all[place].name.is_empty())
        .map(row)
        .collect()
}

/// Changes when the function's code does.
pub fn fingerprint(ir: &ir::Module, function: ir::GlobalId) -> u64 {
    let mut hasher = rustc_hash::FxHasher::default();
    for (value, inst) in ir.instructions(function) {
        (value, inst.parent, &**inst, inst.records.len()).hash(&mut hasher);
        inst.attachments.iter().for_each(|(_, node)| node.hash(&mut hasher));
    }
    hasher.finish()
}

/// Like [`compile`](crate::compile), which does not lead here, so that a program for MIR alone holds no IR pass.
pub fn compile_ir(command: &Command, source: Source, audience: Audience) -> Compiled {
    let mut done = Compiled::default();
    done.failure = run(&mut done, command, source, audience).err();
    done
}

fn run(done: &mut Compiled, command: &Command, source: Source, audience: Audience) -> Result<(), Failure> {
    let Audience { wants_remarks: remarks, of_ir: observe, of_selection: film, of_code: observer } = audience;
    let options = command.options(source.is_lenient);
    let mut ir = load(command, &options, source)?;
    done.log.push_str(&ir.input_warnings());
    observe(IrEvent { ir: &ir, step: None, remarks: Vec::new() });
    let (mut passes, machine_passes) = passes_of(command)?;
    let names = passes.iter().map(|pass| pass.name).chain(machine_passes.iter().map(|pass| pass.name));
    let runs = |name: &str| name == EMPTY_FRAME.name || names.clone().any(|known| known == name);
    pass_remarks::check(&options.flags, &runs, !command.prints_mir())?;
    if runs("lowerinvoke") {
        flags::refuse_exceptions(&options.flags, "the IR passes")?;
    }
    if !(passes.is_empty() && machine_passes.is_empty()) {
        ir.definitions().into_iter().try_for_each(|function| check_value_sizes(&ir, function))?;
    }
    let dumps = Dumps::new(&options.flags);
    if !machine_passes.is_empty() {
        selection::check(&options.flags)?;
        crate::dumps::check(&options)?;
        if ir.definitions().len() > 1 {
            check_order(&options, &passes, &machine_passes)?;
        }
    } else if dumps.shows_empty_frames() {
        passes.push(&EMPTY_FRAME);
    }
    done.warn_of_features(&options, ir.definitions().into_iter().map(|function| ir.func(function)), &ir.triple);
    let mut cx = amdgpu_ir::new_context(options.clone());
    cx.wants_remarks = remarks;
    let mut gate = Gate::new(&options.flags);
    let observe = &mut |mut event: IrEvent| {
        if let Some((_, step)) = &mut event.step {
            step.row = passes[..step.row].iter().filter(|pass| !pass.name.is_empty()).count();
        }
        observe(event);
    };
    let mut watch = Watch { gate: &mut gate, dumps, log: &mut done.log, observe };
    let result = manager::run(&mut ir, &mut cx, &passes, &mut watch);
    done.log.push_str(&cx.take_warnings());
    result.map_err(|failure| {
        let function = failure.step.function.map(|function| ir[function].name().to_owned());
        Failure { error: failure.error, pass: None, function }
    })?;
    ir.renumber_all();
    done.module = mir::Module::without_code(ir, &Gcn, &options)?;
    if passes.iter().any(|pass| manager::is_bottom_up(pass)) {
        follow_call_graph(&mut done.module);
    }
    for func in &mut done.module.functions {
        func.remarks.enabled = remarks;
        observer.see(Event { func, step: None });
    }
    let context_with = |film| {
        let mut cx = amdgpu_passes::new_context();
        cx.put(amdgpu_dag::Prelude { passes: passes.clone(), film });
        cx
    };
    let (plan, new_context) = (Plan::new(command, &options, &machine_passes), &|| context_with(None));
    let run = machine::Run {
        command,
        source,
        plan,
        gate: &mut gate,
        new_context,
        note_selected: amdgpu_dag::note_selected,
        observer,
    };
    run.over(&mut done.module, &mut context_with(film), &mut done.log)?;
    if observer.wants_output() {
        done.print(command, &options)?;
    }
    Ok(())
}

/// Passes and selectors take a value apart into lanes and registers, with no limit of their own.
fn check_value_sizes(ir: &ir::Module, function: ir::GlobalId) -> Result<()> {
    const MOST_BYTES: u64 = 256 << 10;
    let is_huge = |ty: ir::TypeId| ir.store_size(ty) > MOST_BYTES;
    let holds_huge = |value: ir::ValueId| is_huge(ir.value_type(value));
    let returns_huge = matches!(*ir.ty(ir[function].value_type), ir::Type::Function { result, .. } if is_huge(result));
    let span = if returns_huge || ir.args(function).any(holds_huge) {
        Some(ir[function].span)
    } else {
        let mut body = ir.instructions(function).map(|(_, inst)| inst);
        body.find(|inst| is_huge(inst.ty) || inst.operands.iter().copied().any(holds_huge)).map(|inst| inst.span)
    };
    match span {
        Some(span) => Err(Error::unsupported("a value of more than 256 KiB").at(span)),
        None => Ok(()),
    }
}

/// llc takes each function through its last IR passes and all machine passes before it turns to the next. Here all IR passes
/// come first, which shows only in a log of both kinds.
fn check_order(options: &Options, passes: &[&Pass], machine_passes: &[&codegen::Pass]) -> Result<()> {
    let is_dumped = |name| [CodeSide::Before, CodeSide::After].iter().any(|&side| is_named(&options.flags, side, name));
    let shows_code = machine_passes.iter().any(|pass| is_dumped(pass.name)) || options.flags.given(CHANGES).is_some();
    let what = match options.flags.given(BISECT_LIMIT) {
        Some(_) => "-opt-bisect-limit",
        None if shows_code && passes.iter().any(|pass| is_dumped(pass.name)) => "dumping IR passes and machine passes",
        None => return Ok(()),
    };
    Err(Error::unsupported(format_args!("{what} across instruction selection, with several functions"))
        .with_help("add -stop-before=amdgpu-isel, or go on from the MIR of -stop-after=finalize-isel"))
}

/// llc prints the machine functions as it comes to them, and never comes to one that nothing can call.
fn follow_call_graph(module: &mut mir::Module) {
    let ranks: BTreeMap<ir::GlobalId, usize> = CallGraph::new(&module.ir).bottom_up().into_iter().zip(0..).gather();
    module.functions.retain(|func| ranks.contains_key(&func.id));
    module.functions.arrange_by_key(|func| ranks[&func.id]);
}

fn load(command: &Command, options: &Options, source: Source) -> Result<ir::Module> {
    if source.text.starts_with("BC\u{fffd}") {
        return Err(Error::unsupported("LLVM bitcode").with_help("llvm-dis prints it as text"));
    }
    if let Some(triple) = command.triple.as_ref().filter(|_| !command.names_arch) {
        triple::check(triple, source.is_lenient)?;
    }
    let ir = mir::parse::parse_ir(source.text, source.name, &Gcn, options)?;
    if !command.names_arch {
        triple::check(&ir.triple, source.is_lenient)?;
    }
    if !options.get(NO_VERIFIER) {
        ir.verify()?;
    }
    Ok(ir)
}

/// The IR passes and the machine passes from the command's start to its stop.
fn passes_of(command: &Command) -> Result<(Vec<&'static Pass>, Vec<&'static codegen::Pass>)> {
    if command.passes.is_some() {
        return Err(Error::unsupported("-run-pass and -passes on LLVM IR"));
    }
    if command.flags.get(flags::NEW_MANAGER) {
        return Err(Error::unsupported("-enable-new-pm without -passes"));
    }
    let all = amdgpu_ir::pipeline::passes(command.optimisation(), &command.flags);
    let first = first_place(command, &all)?;
    let (end, machine_passes) =
        match command.stop.as_ref().map(|stop| locate(command, &all, stop)).transpose()?.flatten() {
            Some(end) => (end, Vec::new()),
            None if is_global(&command.flags) => {
                (all.len(), pipeline_from(command, &Point::before(command.selector()))?)
            }
            None => (all.len(), [vec![&selection::PASS], pipeline_from(command, &Point::after(SELECTION))?].concat()),
        };
    let passes = all.get(first..end).ok_or_else(|| Error::usage("the pipeline would stop before it starts"))?;
    Ok((passes.to_vec(), machine_passes))
}

fn first_place(command: &Command, all: &[&Pass]) -> Result<usize> {
    let Some(start) = &command.start else { return Ok(0) };
    locate(command, all, start)?.ok_or_else(|| {
        Error::unsupported(format_args!("starting LLVM IR at {}", suggest::clip(&start.name)))
            .with_detail("that is not among the IR passes of this level")
    })
}

/// The place in `all` that follows `point`, unless that is among the machine passes.
fn locate(command: &Command, all: &[&Pass], point: &Point) -> Result<Option<usize>> {
    let mut places = (0..all.len()).filter(|&place| all[place].name == point.name);
    match places.nth(point.instance) {
        Some(place) if all[place].is_unregistered => {
            Err(Error::fatal(format!("\"{}\" pass is not registered.", point.name)))
        }
        Some(place) => Ok(Some(place + usize::from(point.boundary == Boundary::After))),
        None => Ok((*point == Point::before(command.selector())).then_some(all.len())),
    }
}

struct Watch<'a, 'f> {
    gate: &'a mut Gate<'f>,
    dumps: Dumps<'a>,
    log: &'a mut String,
    observe: &'a mut dyn FnMut(IrEvent),
}

impl manager::Watcher for Watch<'_, '_> {
    fn allows(&mut self, step: Step, ir: &ir::Module) -> bool {
        if step.within.is_some() {
            return self.gate.allows(step.pass.title, "loop", self.log);
        }
        let unit = match step.function {
            Some(function) => format!("function ({})", ir[function].name()),
            None => format!("module ({})", ir.id),
        };
        self.gate.allows(step.pass.name, &unit, self.log)
    }

    fn before(&mut self, step: Step, ir: &ir::Module) {
        if !std::ptr::eq(step.pass, &EMPTY_FRAME) {
            self.dumps.whole(Side::Before, step, ir, self.log);
            (self.observe)(IrEvent { ir, step: Some((Side::Before, step)), remarks: Vec::new() });
        }
    }

    fn after(&mut self, step: Step, ir: &ir::Module, cx: &Context) -> Result<()> {
        if let Some(function) = step.function
            && std::ptr::eq(step.pass, &EMPTY_FRAME)
        {
            self.dumps.empty_frame(ir, function, self.log);
            return Ok(());
        }
        self.log.push_str(&cx.take_warnings());
        self.dumps.whole(Side::After, step, ir, self.log);
        (self.observe)(IrEvent { ir, step: Some((Side::After, step)), remarks: cx.take_remarks() });
        Ok(())
    }

    fn wants_parts(&self, side: Side, pass: &Pass) -> bool {
        self.dumps.is_wanted(side, pass)
    }

    fn part(&mut self, side: Side, step: Step, ir: &ir::Module, part: Part) {
        self.dumps.part(side, step, ir, part, self.log);
    }
}
