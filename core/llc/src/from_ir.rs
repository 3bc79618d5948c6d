//! Carries out an llc command whose input is LLVM IR: parse, verify, run the IR passes, print.

use std::collections::BTreeMap;

use amdgpu::Gcn;
use amdgpu_ir::pipeline::NO_VERIFIER;
use ir_analysis::{Context, Remark};
use ir_passes::calls::graph::CallGraph;
use ir_passes::manager::{self, Part, Pass, Side, Step};
use mir::print::print_module;
use mir::{Error, Options, Result, ir, suggest};
use support::Arrange;

use crate::command::Command;
use crate::compile::{Compiled, Failure, Source};
use crate::gate::Gate;
use crate::ir_dumps::{Dumps, EMPTY_FRAME};
use crate::pipeline::{Boundary, Point, SELECTION};
use crate::{flags, pass_remarks, triple};

/// The module after a step, with that step's remarks.
pub struct IrEvent<'a> {
    pub ir: &'a ir::Module,
    pub step: Step,
    pub remarks: Vec<Remark>,
}

/// Like [`compile`](crate::compile), which does not lead here, so that a program for MIR alone holds no IR pass.
pub fn compile_ir(command: &Command, source: Source, remarks: bool, observe: &mut dyn FnMut(IrEvent)) -> Compiled {
    let mut done = Compiled::default();
    done.failure = run(&mut done, command, source, remarks, observe).err();
    done
}

fn run(
    done: &mut Compiled,
    command: &Command,
    source: Source,
    remarks: bool,
    observe: &mut dyn FnMut(IrEvent),
) -> Result<(), Failure> {
    let options = command.options(source.is_lenient);
    let mut ir = load(command, &options, source)?;
    done.log.push_str(&ir.input_warnings());
    let mut passes = passes_of(command)?;
    let runs = |name: &str| name == EMPTY_FRAME.name || passes.iter().any(|pass| pass.name == name);
    pass_remarks::check(&options.flags, &runs, false)?;
    let dumps = Dumps::new(&options.flags);
    if dumps.shows_empty_frames() {
        passes.push(&EMPTY_FRAME);
    }
    done.warn_of_features(&options, ir.definitions().into_iter().map(|function| ir.func(function)), &ir.triple);
    let mut cx = amdgpu_ir::new_context(options.clone());
    cx.wants_remarks = remarks;
    let mut watch = Watch { gate: Gate::new(&options.flags), dumps, log: &mut done.log, observe };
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
    if options.get(flags::FILE_TYPE) != "null" {
        done.output = print_module(&done.module, options.get(flags::SIMPLIFY));
    }
    Ok(())
}

/// llc prints the machine functions as it comes to them, and never comes to one that nothing can call.
fn follow_call_graph(module: &mut mir::Module) {
    let ranks: BTreeMap<ir::GlobalId, usize> = CallGraph::new(&module.ir).bottom_up().into_iter().zip(0..).collect();
    module.functions.retain(|func| ranks.contains_key(&func.id));
    module.functions.arrange_by_key(|func| ranks[&func.id]);
}

fn load(command: &Command, options: &Options, source: Source) -> Result<ir::Module> {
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

/// The passes from the command's start to its stop, which must both lie before instruction selection.
fn passes_of(command: &Command) -> Result<Vec<&'static Pass>> {
    if command.passes.is_some() {
        return Err(Error::unsupported("-run-pass and -passes on LLVM IR"));
    }
    if command.flags.get(flags::NEW_MANAGER) {
        return Err(Error::unsupported("-enable-new-pm without -passes"));
    }
    let all = amdgpu_ir::pipeline::passes(command.optimisation(), &command.flags);
    let locate = |point: &Point| {
        let mut places = (0..all.len()).filter(|&place| all[place].name == point.name);
        match places.nth(point.instance) {
            Some(place) if all[place].is_unregistered => {
                Err(Error::fatal(format!("\"{}\" pass is not registered.", point.name)))
            }
            Some(place) => Ok(place + usize::from(point.boundary == Boundary::After)),
            None if *point == Point::before(SELECTION) => Ok(all.len()),
            None => Err(selection_refusal()
                .with_detail(format!("{} is not among the IR passes of this level", suggest::clip(&point.name)))),
        }
    };
    let end = locate(command.stop.as_ref().ok_or_else(selection_refusal)?)?;
    let first = command.start.as_ref().map_or(Ok(0), locate)?;
    all.get(first..end).map(<[_]>::to_vec).ok_or_else(|| Error::usage("the pipeline would stop before it starts"))
}

fn selection_refusal() -> Error {
    Error::unsupported("instruction selection").with_help("for LLVM IR, stop earlier, as in -stop-before=amdgpu-isel")
}

struct Watch<'a> {
    gate: Gate<'a>,
    dumps: Dumps<'a>,
    log: &'a mut String,
    observe: &'a mut dyn FnMut(IrEvent),
}

impl manager::Watcher for Watch<'_> {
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
        (self.observe)(IrEvent { ir, step, remarks: cx.take_remarks() });
        Ok(())
    }

    fn wants_parts(&self, side: Side, pass: &Pass) -> bool {
        self.dumps.is_wanted(side, pass)
    }

    fn part(&mut self, side: Side, step: Step, ir: &ir::Module, part: Part) {
        self.dumps.part(side, step, ir, part, self.log);
    }
}
