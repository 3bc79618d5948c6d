//! What the address spaces say about aliasing.

use std::rc::Rc;

use amdgpu::address_space::*;
use ir::CallingConv;
use ir_analysis::alias::{Hooks, is_identified, without_casts};

use crate::prelude::*;

pub const ENABLED: Flag<bool> = Flag::switch("enable-amdgpu-aa", true, "Tells accesses apart by their address spaces.");

pub static PASS: Pass = Pass {
    name: "amdgpu-aa",
    title: "AMDGPU Address space based Alias Analysis",
    sentence: "Lets every pass tell accesses apart by their address spaces.",
    run: Run::Provide(|cx| cx.provide(Rc::new(Hooks { are_apart, is_constant }))),
    ..Pass::BASE
};

pub(crate) fn spaces_are_apart(a: u32, b: u32) -> bool {
    match (a.min(b), a.max(b)) {
        (_, high) if high > BUFFER_STRIDED_POINTER => false,
        // One of two accesses must write for their order to matter.
        _ if a == b => matches!(a, CONSTANT | CONSTANT_32_BIT),
        (FLAT, other) => other == REGION,
        _ => [a, b].iter().any(|&space| matches!(space, REGION | LOCAL | PRIVATE)),
    }
}

fn are_apart(ir: &Module, a: ValueId, b: ValueId) -> bool {
    match (ir.address_space(a), ir.address_space(b)) {
        (Some(FLAT), Some(LOCAL | PRIVATE)) => comes_from_host(ir, a, b),
        (Some(LOCAL | PRIVATE), Some(FLAT)) => comes_from_host(ir, b, a),
        (Some(a), Some(b)) => spaces_are_apart(a, b),
        _ => false,
    }
}

/// The host cannot make a flat pointer to `own`, which is in LDS or scratch.
fn comes_from_host(ir: &Module, flat: ValueId, own: ValueId) -> bool {
    let [source, object] = [flat, own].map(|pointer| ir.underlying_object(without_casts(ir, pointer)));
    if let Some([address]) = ir.as_op(source, Op::Load) {
        return ir.address_space(address) == Some(CONSTANT);
    }
    let is_in_kernel = ir.owner(source).is_some_and(|it| ir.func(it).calling_conv == CallingConv::AMDGPU_KERNEL);
    ir.is_argument(source) && is_in_kernel && source != object && is_identified(ir, object)
}

fn is_constant(ir: &Module, pointer: ValueId) -> bool {
    let spaces = [pointer, ir.underlying_object(pointer)].map(|pointer| ir.address_space(pointer));
    spaces.iter().any(|space| matches!(space, Some(CONSTANT | CONSTANT_32_BIT)))
}
