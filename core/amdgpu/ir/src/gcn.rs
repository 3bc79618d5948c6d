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

    /// Says on a call that gives a work-item's id how large that can be.
    pub fn bound_work_item_id(&self, ir: &mut Module, call: ValueId, dimension: usize) {
        set_range(ir, call, 0, self.max_work_item_id(dimension).wrapping_add(1));
    }

    /// The same for a call or a load that gives the size of the work-group along one dimension, which may be unknown.
    pub fn bound_group_size(&self, ir: &mut Module, inst: ValueId, dimension: Option<usize>) {
        match self.required_size.zip(dimension).map(|(size, dimension)| size[dimension]) {
            Some(0) => {}
            Some(size) => set_range(ir, inst, size, size.wrapping_add(1)),
            None => set_range(ir, inst, 0, self.work_group_sizes.1 + 1),
        }
    }

    /// The integer that has a bit for each lane.
    pub fn mask_type(&self) -> TypeId {
        if self.st.is_wave32() { TypeId::I32 } else { TypeId::I64 }
    }
}

fn set_range(ir: &mut Module, inst: ValueId, lower: u32, upper: u32) {
    if lower == upper {
        return;
    }
    if let Some(call) = ir.call_mut(inst) {
        call.result_attrs.set_range(ir::IntRange {
            bits: 32,
            lower: (lower as i32).into(),
            upper: (upper as i32).into(),
        });
    } else {
        let bounds = [ir.i32(lower), ir.i32(upper)];
        let range = ir.tuple_of_values(&bounds);
        ir.set_attachment(inst, "range", Some(range));
    }
}

pub fn new_context(options: Options) -> Context {
    Context::new(options, set_up)
}

fn set_up(cx: &mut Context, ir: &Module, id: GlobalId) -> Result<()> {
    let (function, options) = (ir.func(id), Rc::clone(&cx.options));
    let cpu = function.attr("target-cpu").unwrap_or(&options.cpu);
    let st = match Subtarget::new(&ir.triple, cpu, function.attr("target-features").unwrap_or(&options.features)) {
        Err(_) if crate::module::incompatible::will_be_removed(ir, id, cx) => Subtarget::new(&ir.triple, cpu, "")?,
        other => other?,
    };
    let convention = function.calling_conv;
    let requested = pair_attr(&ir[id], "amdgpu-flat-work-group-size", None)?;
    let work_group_sizes = st.work_group_sizes(convention.is_graphics_stage(), requested);
    let size = |dimension| required_work_group_size(ir, id, dimension);
    let required_size = (|| Some([size(0)?, size(1)?, size(2)?]))();
    crate::hooks::provide(cx, Rc::new(Gcn { st, convention, work_group_sizes, required_size, options }));
    Ok(())
}
