//! The AMDGPU part of the selection DAG: calling conventions, combines and lowerings, and answers to the engine.

mod abi;
mod combine;
mod dwords;
mod halves;
mod hooks;
mod lower;
mod modifiers;
pub mod node;
pub mod policy;
mod prelude;
pub mod select;
pub mod shared;

use std::cell::RefCell;
use std::rc::Rc;

use codegen::analysis::Aliasing;
use dag::Trace;
use dag::film::Film;
use ir_analysis::Context;
use ir_analysis::alias::Rules;
use ir_analysis::legality::Legality;
use ir_passes::manager::{Pass, Run};
use mir::{Function, Options};
use support::flags::Spec;

pub use crate::abi::Callees;
use crate::prelude::*;

/// The flags that selection reads.
pub const FLAGS: &[&[Spec]] = &[
    dag::memory::FLAGS,
    dag::schedule::FLAGS,
    dag::combine::memory::FLAGS,
    &[shared::DIVERGENT_INDEXING.spec, amdgpu::subtarget::INDEX_MODE.spec],
    &[lower::memory::SCALAR_GLOBAL_LOADS.spec, shared::images::SCATTER_FROM.spec],
    &[shared::SUMS_IN_VGPRS.spec],
];

/// Readies the IR analyses and the target's answers for either selector. Gives the types that are legal.
pub fn enter(func: &mut Function, cx: &mut Context) -> Result<&'static Legality> {
    lower::declare_scopes(func);
    cx.enter(&func.ir, func.id)?;
    let legal = amdgpu_ir::legality::legality_of(&func.st());
    cx.provide::<dyn dag::build::SourceHooks>(Rc::new(hooks::Reader { st: func.st(), legal }));
    Ok(legal)
}

fn start(mut func: Function, mut cx: Context) -> Result<Dag> {
    let declared = lower::Declared::add_to(&mut func);
    let (legal, st) = (enter(&mut func, &mut cx)?, func.st());
    hooks::provide(&mut cx, Rc::new(Gcn { st, declared, placed: shared::globals::Placed::new(&func).into() }));
    Ok(Dag::new(func, cx, legal))
}

/// Selection sees the kinds of alias analysis that were among the IR passes before it.
fn context_after(passes: &[&Pass], options: &Options) -> Context {
    let mut cx = amdgpu_ir::new_context(options.clone());
    for pass in passes {
        if let Run::Provide(provide) = pass.run {
            provide(&mut cx);
        }
    }
    cx
}

/// What selection takes over from the IR passes.
#[derive(Default)]
pub struct Prelude {
    /// Those that have run. Some of them add to what alias analysis knows, for selection and for the machine passes.
    pub passes: Vec<&'static Pass>,
    pub film: Option<Rc<RefCell<Film>>>,
}

/// The IR analyses for either selector, which have not yet entered the function. The machine passes get its alias analysis.
pub fn prepare(func: &Function, cx: &mut codegen::Context) -> Context {
    let mut ir_context = context_after(&cx.get_or_default::<Prelude>().passes, &func.options);
    ir_context.provide(cx.get_or_default::<Rc<Callees>>().clone());
    // At -O0 selection asks for no alias analysis, so the passes that take it if it is there find none.
    if func.options.level > 0 {
        cx.put(Aliasing::with(Rules::new(func.id, &ir_context)));
    }
    ir_context
}

/// Gives a function that has no code yet the instructions for its IR.
pub fn select(func: &mut Function, cx: &mut codegen::Context) -> Result<()> {
    let film = cx.get_or_default::<Prelude>().film.clone();
    make_code(func, prepare(func, cx), film)
}

/// Tells later calls about a function that was selected with another context, unless GlobalISel did that.
pub fn note_selected(func: &Function, cx: &mut codegen::Context) {
    if !func.properties.contains(mir::Properties::SELECTED) {
        cx.get_or_default::<Rc<Callees>>().note(func);
    }
}

/// After an error the function is as it was.
fn make_code(func: &mut Function, cx: Context, film: Option<Rc<RefCell<Film>>>) -> Result<()> {
    let mut d = start(func.clone(), cx)?;
    d.film = film;
    dag::build::run(&d)?;
    let callees = d.cx.hooks_if_any::<Callees>();
    // Finishing may add to the module, and would copy it if it had another holder.
    func.ir = Default::default();
    *func = d.finish().0;
    if let Some(callees) = callees {
        callees.note(func);
    }
    // The verifier needs these even if the pipeline stops here.
    func.freeze_reserved();
    Ok(())
}

/// The graphs of a function that has no code yet, after each phase. An error is a line of the text.
pub fn trace(func: Function, shows_steps: bool) -> String {
    let stopped = |error: Error| format!("== {} stopped: {}\n", func.name, error.message);
    let passes = amdgpu_ir::pipeline::passes(func.options.level, &func.options.flags);
    let d = match start(func.clone(), context_after(&passes, &func.options)) {
        Ok(d) => d,
        Err(error) => return stopped(error),
    };
    d.swap_trace(Some(Trace::new(shows_steps)));
    let result = dag::build::run(&d);
    d.swap_trace(None).unwrap_or_default().text + &result.err().map(stopped).unwrap_or_default()
}
