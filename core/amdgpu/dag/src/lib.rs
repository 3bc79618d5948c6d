//! The AMDGPU part of the selection DAG: calling conventions, combines and lowerings, and answers to the engine.

mod abi;
mod combine;
mod dwords;
mod halves;
mod hooks;
mod lower;
mod modifiers;
pub mod node;
mod policy;
mod prelude;
mod select;

use std::rc::Rc;

use dag::Trace;
use ir_analysis::Context;
use ir_passes::manager::Run;
use mir::Function;
use support::flags::Spec;

use crate::prelude::*;

/// The flags that selection reads.
pub const FLAGS: &[&[Spec]] = &[
    dag::memory::FLAGS,
    dag::schedule::FLAGS,
    dag::combine::memory::FLAGS,
    &[combine::vectors::DIVERGENT_INDEXING.spec, amdgpu::subtarget::INDEX_MODE.spec],
    &[lower::memory::SCALAR_GLOBAL_LOADS.spec, lower::SCATTER_FROM.spec],
];

fn start(mut func: Function) -> Result<Dag> {
    let declared = lower::Declared::add_to(&mut func);
    let mut cx = amdgpu_ir::new_context((*func.options).clone());
    cx.enter(&func.ir, func.id)?;
    provide_alias_rules(&mut cx);
    let st = func.st();
    let legal = amdgpu_ir::legality::legality_of(&st);
    hooks::provide(&mut cx, Rc::new(Gcn { st, declared, placed: lower::Placed::after(func.info().lds_size).into() }));
    Ok(Dag::new(func, cx, legal))
}

/// Selection sees the same kinds of alias analysis as the IR passes before it.
fn provide_alias_rules(cx: &mut Context) {
    for pass in amdgpu_ir::pipeline::passes(cx.options.level, &cx.options.flags) {
        if let Run::Provide(provide) = pass.run {
            provide(cx);
        }
    }
}

/// Gives a function that has no code yet the instructions for its IR.
pub fn select(func: Function) -> Result<Function> {
    let d = start(func)?;
    dag::build::run(&d)?;
    Ok(d.finish().0)
}

/// The graphs of a function that has no code yet, after each phase. An error is a line of the text.
pub fn trace(func: Function, shows_steps: bool) -> String {
    let stopped = |error: Error| format!("== {} stopped: {}\n", func.name, error.message);
    let d = match start(func.clone()) {
        Ok(d) => d,
        Err(error) => return stopped(error),
    };
    d.swap_trace(Some(Trace::new(shows_steps)));
    let result = dag::build::run(&d);
    d.swap_trace(None).unwrap_or_default().text + &result.err().map(stopped).unwrap_or_default()
}
