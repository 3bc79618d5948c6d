//! A named barrier is declared as an LDS variable, whose address is to hold the barrier's number.
//!
//! ```text
//! @bar = addrspace(3) global target("amdgcn.named.barrier", 0) poison   =>   ..., !absolute_symbol !{i32 0x802010, ...}
//! ```

use ir_passes::edit::globals::copy_properties;

use super::usage::{Usage, by_name, has_address, is_barrier, is_kernel, set_address, size_of};
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-lower-exec-sync",
    title: "AMDGPU lowering of execution synchronization",
    sentence: "Numbers the named barriers.",
    run: Run::Module(run),
    ..Pass::BASE
};

/// The address of barrier 0 of a work-group, and the distance to the next.
const BASE: u64 = 0x80_2000;
const SIZE: u64 = 16;

fn run(ir: &mut Module, cx: &mut Context) -> Result<()> {
    let mut usage = Usage::survey(ir)?;
    // A function's barrier must have one number in all the kernels that call it.
    let shared = usage.indirect_users().into_iter().filter(|(it, kernels)| kernels.len() > 1 && is_barrier(ir, *it));
    let mut first_free = 1;
    for barrier in by_name(ir, shared.map(|(barrier, _)| barrier)) {
        number(ir, barrier, &mut first_free, cx);
    }
    usage.kernels.arrange_by(|a, b| ir[a.kernel].name().cmp(ir[b.kernel].name()));
    for used in usage.kernels {
        let own = used.direct.union(&used.indirect).copied().filter(|&it| is_barrier(ir, it) && !has_address(ir, it));
        let mut next = first_free;
        for barrier in by_name(ir, own) {
            let barrier = own_copy(ir, barrier, used.kernel);
            number(ir, barrier, &mut next, cx);
        }
    }
    Ok(())
}

fn number(ir: &mut Module, barrier: GlobalId, next: &mut u64, cx: &Context) {
    cx.did(ir[barrier].value, || format!("is barrier {next}"));
    set_address(ir, barrier, BASE | next.wrapping_mul(SIZE));
    *next = next.wrapping_add(size_of(ir, barrier) / SIZE);
}

/// If other kernels name the barrier too, `kernel` and all functions get a copy.
fn own_copy(ir: &mut Module, barrier: GlobalId, kernel: GlobalId) -> GlobalId {
    let is_foreign = |ir: &Module, function| function != kernel && is_kernel(ir, function);
    let old = ir[barrier].clone();
    if !ir.users(old.value).filter_map(|user| ir.owner(user)).any(|function| is_foreign(ir, function)) {
        return barrier;
    }
    let name = format!("{}.{}", old.name(), ir[kernel].name());
    let copy = ir.add_global(&name, old.value_type, old.address_space, old.kind);
    copy_properties(ir, barrier, copy);
    ir.replace_uses_if(old.value, ir[copy].value, |ir, at| ir.owner(at.user).is_some_and(|it| !is_foreign(ir, it)));
    copy
}
