//! What a pass says about itself, and the one loop that runs passes.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ir::{BlockId, GlobalId, Module};
use ir_analysis::{Context, Loop};
use support::flags::Spec;
use support::{Error, Result};

use crate::calls::graph::CallGraph;
use crate::edit::split::Shape;
use crate::loops::closed::inner_first;

#[derive(Clone, Copy)]
pub enum Run {
    Module(fn(&mut Module, &mut Context) -> Result<()>),
    /// On each function that has a body.
    Function(fn(&mut Module, GlobalId, &mut Context) -> Result<()>),
    /// On each loop, the inner ones first. It must [keep](Context::keep) the function's [`Shape`].
    Loop(fn(&mut Module, GlobalId, Loop, &mut Context) -> Result<()>),
    /// On each function, which it goes through by regions. It shows each before and after its work there.
    Regions(fn(&mut Module, GlobalId, &mut Context, ShowRegion) -> Result<()>),
    /// On each function that the call graph reaches, callees first. The function passes right after it follow that order.
    BottomUp(fn(&mut Module, GlobalId, &mut Context) -> Result<()>),
    /// It is no step. Wherever it stands, it [provides](Context::provide) something to all the passes that run with it.
    Provide(fn(&mut Context)),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

/// The last argument lists the region's blocks, and is called only for a dump.
pub type ShowRegion<'a> = &'a mut dyn FnMut(Side, &mut Module, &dyn Fn(&Module) -> Vec<BlockId>);

/// Declare one as a `static` beside its code, with `..Pass::BASE` for the rest.
pub struct Pass {
    /// The name in `-stop-after`.
    pub name: &'static str,
    /// llc does not know the name yet when it reads `-stop-after` and its kin.
    pub is_unregistered: bool,
    /// llc dumps nothing around it: it takes it for an analysis, or never learns its name.
    pub has_no_dump: bool,
    /// llc's name for it in dumps.
    pub title: &'static str,
    /// What it does, in one sentence.
    pub sentence: &'static str,
    /// Whether `optnone` and `-opt-disable` skip it.
    pub optional: bool,
    /// Passes that bring a function into a form. They run first, unless the form still holds.
    pub requires: &'static [&'static Pass],
    /// The forms that it leaves intact.
    pub keeps: &'static [&'static Pass],
    /// It leaves every form intact, and hands on every [kept](Context::keep) analysis.
    pub keeps_all: bool,
    /// It hands on the [`Shape`], unless it takes it.
    pub keeps_shape: bool,
    /// The llc flags that it reads.
    pub flags: &'static [Spec],
    pub run: Run,
}

impl Pass {
    pub const BASE: Pass = Pass {
        name: "",
        is_unregistered: false,
        has_no_dump: false,
        title: "",
        sentence: "",
        optional: false,
        requires: &[],
        keeps: &[],
        keeps_all: false,
        keeps_shape: false,
        flags: &[],
        run: Run::Function(|_, _, _| Ok(())),
    };
}

pub static VERIFY: Pass = Pass {
    name: "verify",
    title: "Module Verifier",
    sentence: "Checks that the function is valid IR.",
    keeps_all: true,
    run: Run::Function(|ir, function, _| ir.verify_function(function)),
    ..Pass::BASE
};

/// One run of a pass.
#[derive(Clone, Copy)]
pub struct Step {
    pub pass: &'static Pass,
    /// The place, among the passes that were asked for, of this one or of the one that requires it.
    pub row: usize,
    /// `None` for a pass on the whole module.
    pub function: Option<GlobalId>,
    /// For a pass on loops.
    pub within: Option<Loop>,
}

/// What a pass works on at a time, if that is neither the module nor one function.
pub enum Part<'a> {
    /// An exit comes once for each edge to it.
    Loop {
        preheader: Option<BlockId>,
        blocks: Vec<BlockId>,
        exits: Vec<BlockId>,
    },
    Region(Vec<BlockId>),
    /// One of the call graph's [cycles](CallGraph::cycles).
    Cycle(&'a [GlobalId]),
}

/// Why a run stopped. The module is left as the pass left it.
pub struct Failure {
    pub step: Step,
    pub error: Error,
}

/// What the driver has to say about each step, and learns of it.
pub trait Watcher {
    /// Asked once for each run of an optional pass.
    fn allows(&mut self, step: Step, ir: &Module) -> bool;

    fn before(&mut self, step: Step, ir: &Module);

    /// New values have their numbers by now.
    fn after(&mut self, step: Step, ir: &Module, cx: &Context) -> Result<()>;

    /// Whether it wants to be shown the parts on this side of the pass's work on them.
    fn wants_parts(&self, _: Side, _: &Pass) -> bool {
        false
    }

    fn part(&mut self, _: Side, _: Step, _: &Module, _: Part) {}
}

/// Puts before each pass those that it requires.
fn with_requirements(asked: impl Iterator<Item = Step>) -> Vec<Step> {
    let mut all = Vec::new();
    let mut forms: Vec<&str> = Vec::new();
    asked.for_each(|step| schedule(step, &mut all, &mut forms));
    all
}

/// `forms` are those that hold after `all`.
fn schedule(step: Step, all: &mut Vec<Step>, forms: &mut Vec<&'static str>) {
    let pass = step.pass;
    for &required in pass.requires {
        if !forms.contains(&required.name) {
            schedule(Step { pass: required, ..step }, all, forms);
        }
    }
    forms.retain(|&form| pass.keeps_all || pass.keeps.iter().any(|kept| kept.name == form));
    forms.push(pass.name);
    all.push(step);
}

/// As in llc, a function goes through a whole run of function passes before the next one starts.
pub fn run(
    ir: &mut Module,
    cx: &mut Context,
    passes: &[&'static Pass],
    watcher: &mut dyn Watcher,
) -> Result<(), Failure> {
    let asked = passes.iter().enumerate().map(|(row, &pass)| Step { pass, row, function: None, within: None });
    if let Some(step) = asked.clone().find(|step| std::ptr::eq(step.pass, &crate::prepare::PASS)) {
        for function in ir.definitions() {
            let step = Step { function: Some(function), ..step };
            crate::prepare::check_size(ir, function).map_err(|error| Failure { step, error })?;
        }
    }
    for pass in passes {
        if let Run::Provide(provide) = pass.run {
            provide(cx);
        }
    }
    let is_local = |step: &Step| matches!(step.pass.run, Run::Function(_) | Run::Loop(_) | Run::Regions(_));
    let is_together = |a: &Step, b: &Step| match a.pass.run {
        Run::BottomUp(_) => is_bottom_up(b.pass) || is_local(b),
        _ => is_local(a) && is_local(b),
    };
    let steps = with_requirements(asked.filter(|step| !matches!(step.pass.run, Run::Provide(_))));
    for group in steps.chunk_by(is_together) {
        if is_bottom_up(group[0].pass) {
            let (leading, rest) = group.split_at(group.partition_point(|step| is_bottom_up(step.pass)));
            for cycle in CallGraph::new(ir).cycles() {
                run_on_cycle(ir, cx, leading, rest, &cycle, watcher)?;
            }
        } else if is_local(&group[0]) {
            for function in ir.definitions() {
                run_on_function(ir, cx, group, function, watcher)?;
            }
        } else {
            run_step(ir, cx, group[0], watcher)?;
        }
    }
    Ok(())
}

pub fn is_bottom_up(pass: &Pass) -> bool {
    matches!(pass.run, Run::BottomUp(_))
}

/// Each `leading` pass takes the whole cycle. Then each of its functions goes through the `rest`.
fn run_on_cycle(
    ir: &mut Module,
    cx: &mut Context,
    leading: &[Step],
    rest: &[Step],
    cycle: &[GlobalId],
    watcher: &mut dyn Watcher,
) -> Result<(), Failure> {
    let defined: Vec<GlobalId> = cycle.iter().copied().filter(|&function| !ir[function].is_declaration()).collect();
    for &step in leading {
        let show = |side, ir: &Module, watcher: &mut dyn Watcher| {
            if watcher.wants_parts(side, step.pass) {
                watcher.part(side, step, ir, Part::Cycle(cycle));
            }
        };
        show(Side::Before, ir, watcher);
        defined.iter().try_for_each(|&function| run_on_function(ir, cx, &[step], function, watcher))?;
        show(Side::After, ir, watcher);
    }
    if rest.is_empty() {
        return Ok(());
    }
    defined.iter().try_for_each(|&function| run_on_function(ir, cx, rest, function, watcher))
}

/// In the same way, a loop goes through a whole run of loop passes.
fn run_on_function(
    ir: &mut Module,
    cx: &mut Context,
    steps: &[Step],
    function: GlobalId,
    watcher: &mut dyn Watcher,
) -> Result<(), Failure> {
    let here = |step, within| Step { function: Some(function), within, ..step };
    cx.enter(ir, function).map_err(|error| Failure { step: here(steps[0], None), error })?;
    let is_on_loops = |step: &Step| matches!(step.pass.run, Run::Loop(_));
    for group in steps.chunk_by(|a, b| is_on_loops(a) && is_on_loops(b)) {
        let mut units = vec![None];
        if is_on_loops(&group[0]) {
            let shape = Shape::inherited(ir, function, cx);
            units = inner_first(&shape.loops, shape.loops.outermost()).into_iter().map(Some).collect();
            cx.keep(shape);
            cx.finish_pass(false);
        }
        for within in units {
            group.iter().try_for_each(|&step| run_step(ir, cx, here(step, within), watcher))?;
        }
    }
    Ok(())
}

fn run_step(ir: &mut Module, cx: &mut Context, step: Step, watcher: &mut dyn Watcher) -> Result<(), Failure> {
    watcher.before(step, ir);
    show_loop(Side::Before, step, ir, cx, watcher);
    let is_optnone = step.function.is_some_and(|function| ir.func(function).has_attr("optnone"));
    let is_skipped = step.pass.optional && (!watcher.allows(step, ir) || is_optnone);
    if !is_skipped {
        carry_out(ir, cx, step, watcher).map_err(|error| Failure { step, error })?;
    }
    if step.pass.keeps_shape
        && let Some(shape) = cx.inherit::<Shape>()
    {
        cx.keep(shape);
    }
    cx.finish_pass(step.pass.keeps_all || is_skipped && step.within.is_some());
    match step.function {
        Some(function) => ir.renumber(function),
        None => ir.renumber_all(),
    }
    watcher.after(step, ir, cx).map_err(|error| Failure { step, error })?;
    show_loop(Side::After, step, ir, cx, watcher);
    Ok(())
}

fn show_loop(side: Side, step: Step, ir: &Module, cx: &Context, watcher: &mut dyn Watcher) {
    if let (Some(id), Some(Shape { loops, .. })) = (step.within, cx.inherited())
        && watcher.wants_parts(side, step.pass)
    {
        let (blocks, exits) = (loops[id].blocks.clone(), loops.exit_edges(ir, id).map(|(_, exit)| exit).collect());
        watcher.part(side, step, ir, Part::Loop { preheader: loops.preheader(ir, id), blocks, exits });
    }
}

fn carry_out(ir: &mut Module, cx: &mut Context, step: Step, watcher: &mut dyn Watcher) -> Result<()> {
    let run = || match (step.pass.run, step.function) {
        (Run::Module(run), _) => run(ir, cx),
        (Run::Function(run) | Run::BottomUp(run), Some(function)) => run(ir, function, cx),
        (Run::Regions(run), Some(function)) => run(ir, function, cx, &mut |side, ir, blocks| {
            if watcher.wants_parts(side, step.pass) {
                ir.renumber(function);
                watcher.part(side, step, ir, Part::Region(blocks(ir)));
            }
        }),
        (Run::Loop(run), Some(function)) if let Some(id) = step.within => run(ir, function, id, cx),
        _ => Ok(()),
    };
    // A bug of ours must not take the user's other results with it.
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| Err(Error::from_panic(step.pass.name, &*panic)))
}
