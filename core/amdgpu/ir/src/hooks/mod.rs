//! The target's answers to the generic passes and analyses. Each asks through a `Hooks` trait of its own.

pub(crate) mod addresses;
mod atomics;
mod costs;
mod expansion;
mod prepare;
mod redundancy;
mod uniformity;
mod values;
mod vectors;

use std::rc::Rc;

pub use costs::CONTRACTION;
use support::flags::Spec;

use crate::prelude::*;

/// The flags that these answers depend on.
pub const FLAGS: &[Spec] = &[costs::CONTRACTION.spec, expansion::UNROLLING.spec, prepare::SHORT_DIVISION.spec];

pub fn provide(cx: &mut Context, gcn: Rc<Gcn>) {
    cx.provide::<dyn ir_analysis::uniformity::Hooks>(gcn.clone());
    cx.provide(Rc::new(redundancy::HOOKS));
    cx.provide(Rc::new(values::HOOKS));
    cx.provide::<dyn ir_analysis::costs::Hooks>(gcn.clone());
    cx.provide::<dyn ir_passes::prepare::Hooks>(gcn.clone());
    cx.provide(Rc::new(expansion::MEMORY));
    cx.provide(Rc::new(expansion::WIDE));
    cx.provide::<dyn ir_passes::expand::atomics::Hooks>(gcn.clone());
    cx.provide(Rc::new(addresses::prefetching(&gcn.st)));
    cx.provide::<dyn ir_passes::memory::vectorize::Hooks>(gcn.clone());
    cx.provide(gcn);
}
