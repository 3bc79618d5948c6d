//! The runtime runs global constructors and destructors by launching a kernel for each kind, which walks the linker's array.
//!
//! ```text
//! @llvm.global_ctors = appending global [...]   =>   define weak_odr amdgpu_kernel void @amdgcn.device.init() {
//!                                                      ; calls each pointer from @__init_array_start to @__init_array_end
//! ```

use ir::{AttrValue, CallingConv, Linkage};
use ir_passes::edit::globals::add_to_list;

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-lower-ctor-dtor",
    title: "Lower ctors and dtors for AMDGPU",
    sentence: "Adds the kernels that run global constructors and destructors.",
    run: Run::Module(run),
    ..Pass::BASE
};

/// Module flags for another target, from which llc would derive attributes for the kernels.
const ARM_FLAGS: [&str; 5] = [
    "sign-return-address",
    "sign-return-address-all",
    "branch-target-enforcement",
    "branch-protection-pauth-lr",
    "guarded-control-stack",
];

fn run(ir: &mut Module, cx: &mut Context) -> Result<()> {
    for (list, stage) in [("llvm.global_ctors", "init"), ("llvm.global_dtors", "fini")] {
        let name = format!("amdgcn.device.{stage}");
        let entries = ir.global_named(list).and_then(|list| ir[list].as_variable()?.initializer);
        let has_entries = entries.is_some_and(|all| matches!(ir.as_constant(all), Some(Constant::Aggregate(_))));
        if has_entries && ir.global_named(&name).is_none_or(|known| ir.function(known).is_none()) {
            if let Some(flag) = ARM_FLAGS.iter().find(|flag| ir.module_flag_uint(flag).is_some_and(|it| it != 0)) {
                return Err(Error::unsupported(format_args!("@{list} in a module with the flag {flag}")));
            }
            let kernel = declare_kernel(ir, &name, stage);
            write_loop(ir, kernel, stage);
            add_to_list(ir, "llvm.used", kernel);
            cx.did(ir[kernel].value, || format!("added to run the functions of @{list}"));
        }
    }
    Ok(())
}

fn declare_kernel(ir: &mut Module, name: &str, stage: &str) -> GlobalId {
    const FRAME_POINTERS: [&str; 4] = ["non-leaf", "all", "reserved", "non-leaf-no-reserve"];
    let signature = ir.function_type(TypeId::VOID, &[]);
    let kernel = ir.add_function(name, signature);
    ir.set_linkage(kernel, Linkage::WeakOdr);
    let (tables, frames) = (ir.module_flag_uint("uwtable"), ir.module_flag_uint("frame-pointer"));
    let has_thunk = ir.module_flag("function_return_thunk_extern").is_some();
    let function = ir.func_mut(kernel);
    function.calling_conv = CallingConv::AMDGPU_KERNEL;
    function.set_attr("amdgpu-flat-work-group-size", "1,1");
    function.set_attr(&format!("device-{stage}"), "");
    match tables {
        None | Some(0) => {}
        Some(1) => function.attrs.insert("uwtable", AttrValue::Synchronous),
        Some(_) => function.attrs.add("uwtable"),
    }
    if let Some((_, word)) = (1..).zip(FRAME_POINTERS).find(|&(number, _)| frames == Some(number)) {
        function.set_attr("frame-pointer", word);
    }
    if has_thunk {
        function.attrs.add("fn_ret_thunk_extern");
    }
    kernel
}

/// Destructors run from the last to the first.
fn write_loop(ir: &mut Module, kernel: GlobalId, stage: &str) {
    let [entry, body, exit] = ["entry", "while.entry", "while.end"].map(|name| ir.new_block(kernel, name, None));
    let cursor_type = ir.ptr_type(address_space::GLOBAL);
    let array = ir.array_type(cursor_type, 0);
    let [begin, end] = ["start", "end"].map(|edge| linker_symbol(ir, &format!("__{stage}_array_{edge}"), array));
    let mut b = Builder::at_end(ir, entry);
    let (first, limit, step, enters, leaves) = if stage == "init" {
        (begin, end, 1, Predicate::Ne, Predicate::Eq)
    } else {
        let [high, low] = [end, begin].map(|edge| b.ptrtoint(edge, TypeId::I64));
        let bytes = b.flagged(Flags::NO_WRAP).sub(high, low);
        let count = b.flagged(Flags::EXACT).ashr(bytes, 3);
        let path = [b.i64(0), b.flagged(Flags::NO_WRAP).sub(count, 1)];
        (b.flagged(Flags::IN_BOUNDS).gep(array, begin, &path), begin, -1, Predicate::Uge, Predicate::Ult)
    };
    let has_any = b.compare(enters, first, limit);
    b.fork(has_any, body, exit);

    b.go_to_end(body);
    let cursor = b.named("ptr").phi(cursor_type, 2);
    let callback = b.named("callback").load(TypeId::PTR, cursor, None);
    b.call_value(b.ir[kernel].value_type, callback, &[], &[]);
    let step = b.i64(step);
    let next = b.named("next").gep(cursor_type, cursor, &[step]);
    let is_done = b.named("end").compare(leaves, next, limit);
    b.add_incoming(cursor, first, entry);
    b.add_incoming(cursor, next, body);
    b.fork(is_done, exit, body);

    b.go_to_end(exit);
    b.ret(None);
}

fn linker_symbol(ir: &mut Module, name: &str, ty: TypeId) -> ValueId {
    if let Some(known) = ir.global_named(name).filter(|&known| ir[known].as_variable().is_some()) {
        return ir[known].value;
    }
    let kind = ir::GlobalKind::Variable(ir::Variable { is_constant: true, ..ir::Variable::default() });
    let symbol = ir.add_global(name, ty, address_space::GLOBAL, kind);
    ir[symbol].value
}
