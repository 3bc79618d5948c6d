//! The target's answers to the engine. Each phase asks through a `Hooks` trait of its own.

mod asm_registers;
mod build;
mod combine;
mod emit;
mod graph;
mod inline_asm;
mod integer;
mod intrinsic_memory;
mod known;
mod schedule;
mod source;

use std::cell::RefCell;
use std::rc::Rc;

use ir_analysis::Context;

pub use self::source::Reader;
use crate::prelude::*;
use crate::shared::globals::Placed;

/// The target, as the graphs of one function see it.
pub struct Gcn {
    pub st: Subtarget,
    pub declared: crate::lower::Declared,
    pub placed: RefCell<Placed>,
}

pub fn provide(cx: &mut Context, gcn: Rc<Gcn>) {
    cx.provide::<dyn dag::Target>(gcn.clone());
    cx.provide::<dyn dag::build::AsmHooks>(gcn.clone());
    cx.provide::<dyn dag::build::Hooks>(gcn.clone());
    cx.provide::<dyn dag::fold::Hooks>(gcn.clone());
    cx.provide::<dyn dag::known::Hooks>(gcn.clone());
    cx.provide::<dyn dag::lowering::Hooks>(gcn.clone());
    cx.provide::<dyn dag::combine::integer::Hooks>(gcn.clone());
    cx.provide::<dyn dag::combine::floats::Hooks>(gcn.clone());
    cx.provide::<dyn dag::combine::memory::Hooks>(gcn.clone());
    cx.provide::<dyn dag::select::Hooks>(gcn.clone());
    cx.provide::<dyn dag::schedule::Hooks>(gcn.clone());
    cx.provide::<dyn dag::emit::Hooks>(gcn.clone());
    cx.provide(Rc::new(crate::combine::RULES));
    cx.provide(gcn);
}
