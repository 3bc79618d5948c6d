//! The target, as one IR function sees it.

use std::rc::Rc;

use amdgpu::Subtarget;
use amdgpu::info::{Convention, pair_attr, required_work_group_size};
use ir::CallingConv;
use support::Options;

use crate::prelude::*;

/// It answers the generic passes' questions too: see `hooks`.
pub struct Gcn {
    pub st: Subtarget,
    pub convention: CallingConv,
    /// The least and the most work-items of a work-group.
    pub work_group_sizes: (u32, u32),
    /// `!reqd_work_group_size`.
    pub required_size: Option<[u32; 3]>,
    pub options: Rc<Options>,
}

impl Gcn {
    /// For the function that the pass is on. A pass on the module [enters](Context::enter) one first.
    pub fn of(cx: &Context) -> Rc<Gcn> {
        cx.hooks()
    }

    pub fn max_work_item_id(&self, dimension: usize) -> u32 {
        self.required_size.map_or(self.work_group_sizes.1, |size| size[dimension]).wrapping_sub(1)
    }

    /// The integer that has a bit for each lane.
    pub fn mask_type(&self) -> TypeId {
        if self.st.is_wave32() { TypeId::I32 } else { TypeId::I64 }
    }
}

pub fn new_context(options: Options) -> Context {
    Context::new(options, set_up)
}

fn set_up(cx: &mut Context, ir: &Module, id: GlobalId) -> Result<()> {
    let (function, options) = (ir.func(id), Rc::clone(&cx.options));
    let cpu = function.attr("target-cpu").unwrap_or(&options.cpu);
    let st = Subtarget::new(&ir.triple, cpu, function.attr("target-features").unwrap_or(&options.features))?;
    let convention = function.calling_conv;
    let requested = pair_attr(&ir[id], "amdgpu-flat-work-group-size", None)?;
    let work_group_sizes = st.work_group_sizes(convention.is_graphics_stage(), requested);
    let size = |dimension| required_work_group_size(ir, id, dimension);
    let required_size = (|| Some([size(0)?, size(1)?, size(2)?]))();
    crate::hooks::provide(cx, Rc::new(Gcn { st, convention, work_group_sizes, required_size, options }));
    Ok(())
}
