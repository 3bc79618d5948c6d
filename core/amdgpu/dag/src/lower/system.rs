//! The stack pointer, the return address and traps. The stack pointer counts the bytes of all lanes together.
//!
//! ```text
//! dynamic_stackalloc n   =>   p = $sp;  $sp = p + (n << 6)
//! ```

use amdgpu::prelude::reg;
use amdgpu::regs::RETURN_ADDRESS;
use amdgpu::subtarget::Generation;
use amdgpu_facts::intrinsic as amdgcn;
use dag::build::Hooks;

use super::{pointers, warn};
use crate::abi::frame_marker;
use crate::abi::inputs::live_in;
use crate::prelude::*;

/// The numbers by which HSA's handler tells traps apart.
const ABORT: u32 = 2;
const BREAKPOINT: u32 = 3;

pub(super) fn allocate(st: &Subtarget, d: &Dag, node: Node) -> Option<Value> {
    let (at, ty, [chain, size, align]) = (d.at(node), d.ty(node), d.first_args(node));
    let (stack_pointer, stack_align) = (d.func().info().stack_pointer, d.func().frame.stack_align);
    let old = at.copy_from(frame_marker(at, Op::CallseqStart, chain, 0, None), stack_pointer, ty);
    let mut start = old;
    if d.u64(align)? > stack_align {
        let step = i128::from(d.u64(align)?) << st.wave_size_log2();
        start = at.and(at.add(old, at.int(ty, step - 1)), at.int(ty, -step));
    }
    let after = |size| at.add(start, at.shift_by(Op::Shl, size, st.wave_size_log2()));
    let end = if d.int(size).is_some() {
        after(size)
    } else {
        let reduce = at.target_int(Ty::I32, amdgcn::WAVE_REDUCE_UMAX.0);
        let largest = at.node(Op::IntrinsicWoChain, Ty::I32, [reduce, size, at.zero(Ty::I32)]);
        at.intrinsic(amdgcn::READFIRSTLANE, Ty::I32, [after(largest)])
    };
    Some(at.merge([start, frame_marker(at, Op::CallseqEnd, at.copy_to(old.result(1), stack_pointer, end), 0, None)]))
}

pub(super) fn save_stack(d: &Dag, node: Node) -> Value {
    if d.ty(node) != Ty::I32 {
        return node.into();
    }
    let at = d.at(node);
    let pointer = at.copy_from(d.arg(node, 0), reg::SGPR32, Ty::I32);
    at.merge([at.unary(node::WAVE_ADDRESS, pointer), pointer.result(1)])
}

/// Only the function's own is known, and a kernel has none.
pub(super) fn return_address(gcn: &Gcn, d: &Dag, node: Node) -> Value {
    let (at, ty) = (d.at(node), d.ty(node));
    if !d.is_zero(d.arg(node, 0)) || d.func().info().is_entry {
        return at.zero(ty);
    }
    d.func_mut().frame.return_address_taken = true;
    live_in(at, RETURN_ADDRESS, gcn.register_class(d, ty, d.is_divergent(node)), ty)
}

fn has_handler(st: &Subtarget) -> bool {
    st.is_hsa() && st.has(Feature::TrapHandler)
}

pub(super) fn trap(st: &Subtarget, d: &Dag, node: Node) -> Value {
    let (at, chain) = (d.at(node), d.arg(node, 0));
    if !has_handler(st) {
        at.unary(node::ENDPGM_TRAP, chain)
    } else if st.generation() < Generation::Gfx9 {
        // The handler cannot ask the hardware for the queue.
        let copy = at.glued_copy_to(chain, reg::SGPR0_SGPR1, pointers::queue(at), None);
        at.node(node::TRAP, Ty::OTHER, [copy, at.target_int(Ty::I16, ABORT), d.arg(copy, 1), copy.result(1)])
    } else if st.has(Feature::PrivEnabledTrap2NopBug) {
        at.unary(node::SIMULATED_TRAP, chain)
    } else {
        at.binary(node::TRAP, chain, at.target_int(Ty::I16, ABORT))
    }
}

pub(super) fn breakpoint(st: &Subtarget, d: &Dag, node: Node) -> Value {
    let (at, chain) = (d.at(node), d.arg(node, 0));
    if !has_handler(st) {
        warn(d, node, "debugtrap handler not supported");
        return chain;
    }
    at.binary(node::TRAP, chain, at.target_int(Ty::I16, BREAKPOINT))
}
