//! The runtime finds an enqueued block's handle and its kernel by name, so both must be exported.
//!
//! ```text
//! @h = internal global ..., section ".amdgpu.kernel.runtime.handle"   =>   @h = global ...
//! define internal amdgpu_kernel void @k() !associated !{ptr @h}       =>   define protected amdgpu_kernel void @k()
//! ```

use ir::{CallingConv, Linkage, Visibility};

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-export-kernel-runtime-handles",
    title: "Externalize enqueued block runtime handles",
    sentence: "Exports the handles of enqueued blocks, and their kernels.",
    run: Run::Module(run),
    ..Pass::BASE
};

fn run(ir: &mut Module, cx: &mut Context) -> Result<()> {
    let handles: Vec<GlobalId> = ir.variables().map(|(id, _)| id).filter(|&id| is_handle(ir, id)).collect();
    if handles.is_empty() {
        return Ok(());
    }
    for handle in handles {
        ir.set_linkage(handle, Linkage::External);
        ir.global_mut(handle).dso_local = false;
    }
    for kernel in ir.function_ids() {
        let associated = ir.global_attachment(kernel, "associated");
        let partner = associated.and_then(|node| ir.as_global(ir.md_value(ir.md_operand(node, 0)?)?));
        if ir.func(kernel).calling_conv == CallingConv::AMDGPU_KERNEL && partner.is_some_and(|it| is_handle(ir, it)) {
            ir.global_mut(kernel).visibility = Visibility::Protected;
            ir.set_linkage(kernel, Linkage::External);
            cx.did(ir[kernel].value, || "exported, as the runtime enqueues it through its handle");
        }
    }
    Ok(())
}

fn is_handle(ir: &Module, global: GlobalId) -> bool {
    ir[global].section.as_deref() == Some(".amdgpu.kernel.runtime.handle")
}
