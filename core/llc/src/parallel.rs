//! Compiles the functions that call nothing ahead of their turn, on several threads.
//!
//! Each thread works on copies. Whatever fails there, or proves to depend on the order, is dropped and compiled in its turn.

use std::sync::{Arc, Mutex};
use std::thread;

use codegen::Context;
use mir::{Function, Module, ir};
use support::flags::Flags;

use crate::gate::Gate;
use crate::machine::{Finished, IrState, Plan};

/// The main thread's usual size, for which the limits on nesting are set.
const STACK_BYTES: usize = 8 << 20;

type Queue = Mutex<Vec<(usize, Function)>>;

/// Gives an entry for each function of `module`.
pub(crate) fn run(
    threads: usize,
    module: &Module,
    plan: &Plan,
    flags: &Flags,
    new_context: &(dyn Fn() -> Context + Sync),
) -> Vec<Option<Finished>> {
    let leaves = module.functions.iter().enumerate().rev().filter(|(_, func)| !has_call(func) && !calls_in_ir(func));
    let leaves: Vec<(usize, Function)> = leaves.map(|(at, func)| (at, func.clone())).collect();
    let (threads, queue, ir) = (threads.min(leaves.len()), Queue::new(leaves), &module.ir);
    let mut results = vec![None; module.functions.len()];
    thread::scope(|scope| {
        let work = || work(&queue, ir, plan, flags, new_context);
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
        let workers: Vec<_> = (0..threads).filter_map(spawn).collect();
        for (at, finished) in workers.into_iter().flat_map(|worker| worker.join().unwrap_or_default()) {
            results[at] = Some(finished);
        }
    });
    results
}

fn work(
    queue: &Queue,
    shared: &Arc<ir::Module>,
    plan: &Plan,
    flags: &Flags,
    new_context: &dyn Fn() -> Context,
) -> Vec<(usize, Finished)> {
    let mut done: Vec<(usize, Finished)> = Vec::new();
    loop {
        // After a function that had to be dropped, neither the IR nor the context can be trusted.
        let (mut ir, mut cx, first) = (Arc::clone(shared), new_context(), done.len());
        let is_at_end = loop {
            let Some((at, mut func)) = queue.lock().ok().and_then(|mut queue| queue.pop()) else { break true };
            let (ir_before, mut log) = (IrState::in_ir(&ir, func.id), String::new());
            let result = plan.run(&mut func, &mut ir, &mut cx, &mut Gate::new(flags), &mut log, &mut ());
            if result.is_err() || has_call(&func) || !ir_before.allow_reuse(&func, &ir) {
                break false;
            }
            done.push((at, Finished { func, log }));
        };
        done[first..].iter_mut().for_each(|(_, finished)| finished.func.ir = Arc::clone(&ir));
        if is_at_end {
            return done;
        }
    }
}

fn has_call(func: &Function) -> bool {
    func.whole_body().any(|inst| func[inst].is_call())
}

/// Selection may still add a call, for a library function.
fn calls_in_ir(func: &Function) -> bool {
    let ir = &func.ir;
    let calls = |inst| ir.callee(inst).is_some() && ir.intrinsic(inst).is_none();
    func.num_blocks() == 0 && ir.body(func.id).any(calls)
}
