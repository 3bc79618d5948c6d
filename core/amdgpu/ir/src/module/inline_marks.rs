//! Marks the functions that must be inlined: those that use memory which only a kernel can lay out.
//!
//! ```text
//! define void @f() noinline {              =>   define void @f() alwaysinline {
//!   store i32 0, ptr addrspace(2) @gds
//! ```

use amdgpu::info::Convention;
use ir::{GlobalKind, Linkage};

use crate::pipeline::MODULE_LDS;
use crate::prelude::*;

const CALLS: Flag<bool> = Flag::switch("amdgpu-function-calls", true, "Keeps calls. Without it, all are inlined.");
const STRESS: Flag<bool> =
    Flag::switch("amdgpu-stress-function-calls", false, "Marks functions noinline where it can.");

pub static PASS: Pass = Pass {
    name: "amdgpu-always-inline",
    title: "AMDGPU Inline All Functions",
    sentence: "Marks the functions that must be inlined, and resolves internal aliases of functions.",
    keeps_all: true,
    flags: &[CALLS.spec, STRESS.spec],
    run: Run::Module(run),
    ..Pass::BASE
};

fn run(ir: &mut Module, cx: &mut Context) -> Result<()> {
    resolve_aliases(ir);
    for function in users_of_kernel_memory(ir, cx.get(MODULE_LDS)) {
        cx.did(ir[function].value, || "must be inlined, as it reaches memory that only a kernel can lay out");
        let attrs = &mut ir.func_mut(function).attrs;
        attrs.remove("noinline");
        attrs.add("alwaysinline");
    }
    let (wanted, contrary) = match (cx.get(STRESS), cx.get(CALLS)) {
        (true, _) => ("noinline", "alwaysinline"),
        (false, false) => ("alwaysinline", "noinline"),
        (false, true) => return Ok(()),
    };
    for function in ir.definitions() {
        if ir.is_used(ir[function].value) && !ir.func(function).has_attr(contrary) {
            ir.func_mut(function).attrs.add(wanted);
        }
    }
    Ok(())
}

fn resolve_aliases(ir: &mut Module) {
    for alias in ir.globals().map(|(id, _)| id).collect::<Vec<_>>() {
        if let GlobalKind::Alias { aliasee } = ir[alias].kind
            && ir[alias].linkage == Linkage::Internal
            && ir.as_global(aliasee).is_some_and(|target| ir.function(target).is_some())
        {
            ir.replace_uses(ir[alias].value, aliasee);
            ir.erase_global(alias);
        }
    }
}

/// The functions between an entry point and a use of GDS, or of LDS that no pass will lay out.
fn users_of_kernel_memory(ir: &Module, lowers_lds: bool) -> OrderedSet<GlobalId> {
    let is_tied = |space| space == address_space::REGION || (space == address_space::LOCAL && !lowers_lds);
    let variables = ir.variables().map(|(id, _)| &ir[id]).filter(|variable| is_tied(variable.address_space));
    let mut pending: Vec<ValueId> = variables.flat_map(|variable| ir.users(variable.value)).collect();
    let (mut seen, mut found) = (FxHashSet::default(), OrderedSet::default());
    while let Some(user) = pending.pop() {
        match ir.owner(user) {
            _ if !seen.insert(user) => {}
            Some(function) if ir.func(function).calling_conv.is_entry() => {}
            Some(function) => {
                found.insert(function);
                pending.push(ir[function].value);
            }
            None => pending.extend(ir.users(user)),
        }
    }
    found
}
