//! The target's answers to single generic passes, one line for each.

use crate::prelude::*;

/// A context for compiling one module.
pub fn new_context() -> Context {
    let mut cx = Context::default();
    cx.provide::<dyn mir::target::Target>(&Gcn);
    cx.provide::<dyn codegen::regalloc::Hooks>(&Gcn);
    cx.provide::<dyn codegen::verifier::Rules>(&Gcn);
    cx.provide::<dyn codegen::live_debug_values::Hooks>(&Gcn);
    cx.provide::<dyn codegen::invariants::Hooks>(&Gcn);
    cx.provide::<dyn codegen::ssa::peephole::Hooks>(&Gcn);
    cx.provide::<dyn codegen::ssa::sink::Hooks>(&Gcn);
    cx
}
