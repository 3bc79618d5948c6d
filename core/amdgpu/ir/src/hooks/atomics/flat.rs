//! Atomic operations on flat addresses that may lie in scratch or LDS.

use amdgpu::address_space::{FLAT, GLOBAL, LOCAL, PRIVATE};
use amdgpu_facts::intrinsic::{IS_PRIVATE, IS_SHARED};
use ir_passes::edit::split::split_open;
use ir_passes::expand::atomics::plain::imitate;

use crate::prelude::*;

pub(super) fn may_be_private(ir: &Module, inst: ValueId) -> bool {
    // llc reads a range that wraps as the gap between its ends.
    let excludes = |(low, high): (i128, i128)| match (low as u32, high as u32) {
        (low, high) if low < high => (low..high).contains(&PRIVATE),
        (low, high) => high < PRIVATE && PRIVATE <= low,
    };
    !ir.value_attachment(inst, "noalias.addrspace").is_some_and(|ranges| ir.md_ranges(ranges).any(excludes))
}

pub(super) fn leave_scratch(ir: &mut Module, inst: ValueId) {
    let Some(index) = ir[inst].address_index() else { return };
    let cast = Draft::new(Op::AddrSpaceCast, ir.ptr_type(FLAT), &[ir[inst].operands[index]]);
    let flat = ir.insert(Pos::Before(inst), cast, "scratch.ascast");
    ir.set_origin(flat, inst);
    ir.set_operand(inst, index, flat);
}

/// Does the operation with a load and a store where the address is in scratch. If it `leaves_flat`, LDS and global memory
/// each get an operation in their own address space too.
pub(super) fn branch_on_space(ir: &mut Module, inst: ValueId, leaves_flat: bool) {
    let (address, ty, align) = (ir[inst].operands[0], ir[inst].ty, ir[inst].align());
    let function = ir[ir[inst].parent].function;
    let (mut b, done) = split_open(ir, inst, "atomicrmw.end");
    let mut block = |name| b.new_block(function, &format!("atomicrmw.{name}"), Some(done));
    let lds_blocks = leaves_flat.then(|| ["shared", "check.private"].map(&mut block));
    let [private, global, join] = ["private", "global", "phi"].map(block);
    let in_space = |b: &mut Builder, space| {
        let pointer = b.ptr_type(space);
        b.addrspacecast(address, pointer)
    };
    let mut results = Vec::new();

    if let Some([shared, other]) = lds_blocks {
        let is_shared = b.named("is.shared").call_intrinsic(IS_SHARED, &[], &[address]);
        b.fork(is_shared, shared, other);
        b.go_to_end(shared);
        let (local, copy) = (in_space(&mut b, LOCAL), b.duplicate(inst));
        b.put(copy);
        b.set_operand(copy, 0, local);
        results.push((copy, shared));
        b.jump(join);
        b.go_to_end(other);
    }
    let is_private = b.named("is.private").call_intrinsic(IS_PRIVATE, &[], &[address]);
    b.fork(is_private, private, global);

    b.go_to_end(private);
    let scratch = in_space(&mut b, PRIVATE);
    results.push((imitate(&mut b, inst, scratch, align, "loaded.private"), private));
    b.jump(join);

    b.go_to_end(global);
    if leaves_flat {
        let pointer = in_space(&mut b, GLOBAL);
        b.set_operand(inst, 0, pointer);
    } else {
        let range = [b.i32(PRIVATE), b.i32(PRIVATE + 1)];
        let range = b.tuple_of_values(&range);
        b.set_attachment(inst, "noalias.addrspace", Some(range));
    }
    b.place(inst, Pos::End(global));
    results.push((inst, global));
    b.jump(join);

    b.go_to_end(join);
    if b.is_used(inst) {
        let phi = b.phi(ty, 3);
        b.replace_uses(inst, phi);
        for (result, from) in results {
            b.add_incoming(phi, result, from);
        }
        b.take_name(phi, inst);
    }
    b.jump(done);
}
