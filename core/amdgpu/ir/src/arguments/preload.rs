//! Some CPUs can put a kernel's first arguments into SGPRs before it starts. If all fit, so may the hidden ones that it reads.
//!
//! ```text
//! define amdgpu_kernel void @k(ptr inreg %p) {       =>   define amdgpu_kernel void @k(ptr inreg %p,
//!   %n = load i32, ptr addrspace(4) %implicit_args           i32 inreg "amdgpu-hidden-argument" %_hidden_block_count_x)
//! ```

use amdgpu::Subtarget;
use amdgpu::info::implicit_arg_bytes_of;
use amdgpu_facts::Feature;
use amdgpu_facts::intrinsic::IMPLICITARG_PTR;
use ir::{AttrValue, CallingConv};
use ir_analysis::values::Shapes;
use ir_passes::edit::globals::with_more_params;

use crate::prelude::*;

const ENABLED: Flag<bool> = Flag::switch("amdgpu-kernarg-preload", true, "Lets kernels have arguments preloaded.");
const COUNT: Flag<u32> =
    Flag::count("amdgpu-kernarg-preload-count", 0, "Preloads so many arguments of each kernel, inreg or not.");

pub static PASS: Pass = Pass {
    name: "amdgpu-preload-kernel-arguments",
    title: "AMDGPU Preload Kernel Arguments",
    sentence: "Marks the kernel arguments that arrive in SGPRs, and adds the hidden ones that fit.",
    optional: true,
    flags: &[ENABLED.spec, COUNT.spec],
    run: Run::Module(run),
    ..Pass::BASE
};

const HIDDEN_MARK: &str = "amdgpu-hidden-argument";

/// The offset among the implicit arguments, the type and the name of each that can be preloaded.
const HIDDEN: [(u64, TypeId, &str); 9] = [
    (0, TypeId::I32, "_hidden_block_count_x"),
    (4, TypeId::I32, "_hidden_block_count_y"),
    (8, TypeId::I32, "_hidden_block_count_z"),
    (12, TypeId::I16, "_hidden_group_size_x"),
    (14, TypeId::I16, "_hidden_group_size_y"),
    (16, TypeId::I16, "_hidden_group_size_z"),
    (18, TypeId::I16, "_hidden_remainder_x"),
    (20, TypeId::I16, "_hidden_remainder_y"),
    (22, TypeId::I16, "_hidden_remainder_z"),
];

fn run(ir: &mut Module, cx: &mut Context) -> Result<()> {
    for kernel in ir.function_ids() {
        if !cx.get(ENABLED) || ir.func(kernel).calling_conv != CallingConv::AMDGPU_KERNEL {
            continue;
        }
        cx.enter(ir, kernel)?;
        let st = Gcn::of(cx).st;
        if !st.has(Feature::KernargPreload) {
            continue;
        }
        let room = 4 * u64::from(free_user_sgprs(ir, kernel, &st, cx));
        let Some(end) = mark_explicit(ir, kernel, cx.get(COUNT), room) else { continue };
        let base = end.next_multiple_of(st.implicit_arg_align().into()) + u64::from(st.explicit_kernel_arg_offset());
        let mut loads = hidden_loads(ir, kernel);
        loads.retain(|&(row, _)| base + HIDDEN[row].0 + ir.store_size(HIDDEN[row].1) <= room);
        loads.arrange_by_key(|&(row, _)| row);
        let Some(&(last, _)) = loads.last() else { continue };
        let added = add_hidden(ir, kernel, last + 1);
        for (row, load) in loads {
            cx.did(load, || format!("its users get the preloaded %{}", HIDDEN[row].2));
            ir.replace_uses(load, added[row]);
        }
    }
    Ok(())
}

fn free_user_sgprs(ir: &Module, kernel: GlobalId, st: &Subtarget, cx: &Context) -> u32 {
    let function = ir.func(kernel);
    let may_use = |what: &str| !function.has_attr(&format!("amdgpu-no-{what}"));
    let has_runtime = st.is_hsa() || st.is_mesa();
    let needs_flat_base = st.has_flat_scratch() || (has_runtime && may_use("flat-scratch-init"));
    let inputs = [
        (4, has_runtime && !st.has_flat_scratch()),
        (2, may_use("dispatch-ptr")),
        (2, may_use("queue-ptr")),
        (2, !function.params.is_empty() || implicit_arg_bytes_of(ir, function, &cx.options, st) != 0),
        (2, may_use("dispatch-id")),
        (2, needs_flat_base && st.has(Feature::FlatAddressSpace) && !st.has_architected_flat_scratch()),
    ];
    st.max_user_sgprs() - inputs.iter().filter(|input| input.1).map(|input| input.0).sum::<u32>()
}

/// Marks the leading arguments that are asked for and fit into `room` bytes. If that is all of them, gives their size.
fn mark_explicit(ir: &mut Module, kernel: GlobalId, asked: u32, room: u64) -> Option<u64> {
    let mut end = 0u64;
    for (index, param) in (0..).zip(ir.func(kernel).params.clone()) {
        let is_special = ["byref", "nest", HIDDEN_MARK].iter().any(|name| param.attrs.has(name));
        if is_special || ir.is_aggregate(param.ty) || (index >= asked && !param.attrs.has("inreg")) {
            return None;
        }
        end = end.next_multiple_of(ir.abi_align(param.ty)) + ir.alloc_size(param.ty);
        if end > room {
            return None;
        }
        ir.func_mut(kernel).params[index as usize].attrs.add("inreg");
    }
    Some(end)
}

/// Each load of a whole hidden argument, after its row in [`HIDDEN`].
fn hidden_loads(ir: &Module, kernel: GlobalId) -> Vec<(usize, ValueId)> {
    let Some(declaration) = ir.global_named(ir.intrinsic_name(IMPLICITARG_PTR)) else { return Vec::new() };
    let as_load = |base: ValueId, user: ValueId| {
        let (mut load, mut offset) = (user, 0);
        if ir[user].op != Op::Load {
            if !ir.is_ptr(ir[user].ty) {
                return None;
            }
            let (object, bytes) = ir.without_offsets(user, false);
            // llc looks at the newest user of an address alone.
            load = ir.users(user).next().filter(|_| object == base)?;
            offset = bytes.to_u64()?;
        }
        let row = HIDDEN.iter().position(|&(at, ty, _)| at == offset && ty == ir[load].ty)?;
        (ir[load].op == Op::Load && ir[load].is_simple()).then_some((row, load))
    };
    let bases = ir.users(ir[declaration].value).filter(|&call| ir.owner(call) == Some(kernel));
    bases.flat_map(|base| ir.users(base).filter_map(move |user| as_load(base, user))).collect()
}

/// Gives the kernel the first `count` hidden arguments as parameters.
fn add_hidden(ir: &mut Module, old: GlobalId, count: usize) -> Vec<ValueId> {
    let (name, explicit) = (ir[old].name().to_owned(), ir.func(old).params.len());
    let types: Vec<TypeId> = HIDDEN[..count].iter().map(|row| row.1).collect();
    let new = with_more_params(ir, old, &name, &types, ir.func(old).is_variadic);
    ir.take_name(ir[new].value, ir[old].value);
    for param in &mut ir.func_mut(new).params[explicit..] {
        param.attrs.add("inreg");
        param.attrs.insert(HIDDEN_MARK, AttrValue::String("".into()));
    }
    let added: Vec<ValueId> = ir.args(new).skip(explicit).collect();
    for (&argument, (.., name)) in added.iter().zip(HIDDEN) {
        ir.set_name(argument, name);
    }
    ir.replace_uses(ir[old].value, ir[new].value);
    ir.erase_global(old);
    added
}
