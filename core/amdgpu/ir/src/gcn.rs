//! The target, as one IR function sees it.

use std::rc::Rc;

use amdgpu::Subtarget;
use ir::CallingConv;
use support::Options;

use crate::prelude::*;

/// It answers the generic passes' questions too: see `hooks`.
pub struct Gcn {
    pub st: Subtarget,
    pub convention: CallingConv,
    pub options: Rc<Options>,
}

impl Gcn {
    /// For the function that the pass is on. A pass on the module [enters](Context::enter) one first.
    pub fn of(cx: &Context) -> Rc<Gcn> {
        cx.hooks()
    }
}

pub fn new_context(options: Options) -> Context {
    Context::new(options, set_up)
}

fn set_up(cx: &mut Context, ir: &Module, function: GlobalId) -> Result<()> {
    let (function, options) = (ir.func(function), Rc::clone(&cx.options));
    let cpu = function.attr("target-cpu").unwrap_or(&options.cpu);
    let st = Subtarget::new(&ir.triple, cpu, function.attr("target-features").unwrap_or(&options.features))?;
    crate::hooks::provide(cx, Rc::new(Gcn { st, convention: function.calling_conv, options }));
    Ok(())
}
