//! A library may hold functions for other CPUs. Those that ask for instructions which their CPU lacks are dropped.
//!
//! ```text
//! define void @f() "target-cpu"="gfx900" "target-features"="+gfx11-insts"   =>
//! @table = global ptr @f                                                    =>   @table = global ptr null
//! ```

use std::rc::Rc;

use amdgpu::Subtarget;
use amdgpu_facts::Feature;
use ir_passes::llc_remarks;

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-remove-incompatible-functions",
    title: "AMDGPU Remove Incompatible Functions",
    sentence: "Removes each function that asks for a feature which its CPU lacks.",
    run: Run::Module(run),
    ..Pass::BASE
};

/// Lets the earlier passes take a function that is about to go, even though there is no such subtarget as it asks for.
pub static NOTICE: Pass =
    Pass { is_unregistered: true, run: Run::Provide(|cx| cx.provide(Rc::new(Notice))), ..Pass::BASE };

struct Notice;

pub fn will_be_removed(ir: &Module, function: GlobalId, cx: &Context) -> bool {
    cx.hooks_if_any::<Notice>().is_some() && lacked_feature(ir, function, cx).is_some()
}

fn run(ir: &mut Module, cx: &mut Context) -> Result<()> {
    for function in ir.definitions() {
        let Some(feature) = lacked_feature(ir, function, cx) else { continue };
        let address = ir[function].value;
        cx.did(address, || format!("removed, as its CPU lacks {}", feature.name()));
        llc_remarks::applied(ir, cx, PASS.name, address, || {
            let (name, feature) = (ir[function].name(), feature.name());
            format!("removing function '{name}': +{feature} is not supported on the current target")
        })?;
        let null = ir.zero(ir.value_type(address));
        ir.replace_uses(address, null);
        ir.erase_global(function);
    }
    Ok(())
}

fn lacked_feature(ir: &Module, function: GlobalId, cx: &Context) -> Option<Feature> {
    let function = ir.func(function);
    let cpu = function.attr("target-cpu").unwrap_or(&cx.options.cpu);
    Subtarget::foreign_feature(cpu, function.attr("target-features").unwrap_or(&cx.options.features))
}
