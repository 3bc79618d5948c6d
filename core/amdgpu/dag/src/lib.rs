//! The AMDGPU part of the selection DAG: calling conventions, combines and lowerings, and answers to the engine.

mod hooks;
pub mod node;
mod prelude;

use std::rc::Rc;

use dag::Trace;
use mir::Function;
use support::flags::Spec;

use crate::prelude::*;

/// The flags that selection reads.
pub const FLAGS: &[&[Spec]] = &[];

fn start(func: Function) -> Result<Dag> {
    let mut cx = amdgpu_ir::new_context((*func.options).clone());
    cx.enter(&func.ir, func.id)?;
    let st = func.st().clone();
    let legal = amdgpu_ir::legality::legality_of(&st);
    hooks::provide(&mut cx, Rc::new(Gcn { st }));
    Ok(Dag::new(func, cx, legal))
}

/// The graphs of a function that has no code yet, after each phase. An error is a line of the text.
pub fn trace(func: Function, shows_steps: bool) -> String {
    let stopped = |error: Error| format!("== {} stopped: {}\n", func.name, error.message);
    let d = match start(func.clone()) {
        Ok(d) => d,
        Err(error) => return stopped(error),
    };
    d.swap_trace(Some(Trace::new(shows_steps)));
    let result = dag::phases::run(&d);
    d.swap_trace(None).unwrap_or_default().text + &result.err().map(stopped).unwrap_or_default()
}
