//! The first work-item of a group allocates the block and frees it. Barriers keep the others in step.

use amdgpu_facts::intrinsic::{IMPLICITARG_PTR, S_BARRIER, WORKITEM_ID_X, WORKITEM_ID_Y, WORKITEM_ID_Z};
use ir::{Location, Metadata};

use super::accesses::{self, call_runtime};
use super::block::{Field, HeapBlock};
use crate::lds::usage::{KernelUse, is_dynamic};
use crate::prelude::*;

/// Where the size of dynamic LDS is among the implicit arguments, counted in pointers.
const DYNAMIC_SIZE_SLOT: u64 = 15;

/// Gives the accesses that have moved to the heap.
pub fn rewrite(ir: &mut Module, used: &KernelUse, block: &HeapBlock) -> Vec<ValueId> {
    let (kernel, body, anchor) = (used.kernel, ir.entry(used.kernel), ir[block.anchor].value);
    let (found, start) = (accesses::find(ir, kernel), ir.pos_at_start(body));
    let allocation = ir.new_block(kernel, "Malloc", Some(body));
    let election = ir.new_block(kernel, "WId", Some(allocation));
    let mut b = Builder::new(ir, start);
    if let Some(scope) = b.subprogram_of(kernel).filter(|_| b.loc.is_none()) {
        let line = b.di(scope).map_or(0, |node| node.uint("line"));
        b.loc = Some(b.intern_md(Metadata::Location(Location::new(line as u32, 1, scope, None))));
    }
    b.go_to_end(election);
    let [x, y, z] = [WORKITEM_ID_X, WORKITEM_ID_Y, WORKITEM_ID_Z].map(|id| b.call_intrinsic(id, &[], &[]));
    let any = [y, z].into_iter().fold(x, |any, id| b.or(any, id));
    let is_first = b.compare(Predicate::Eq, any, 0);
    b.fork(is_first, allocation, body);

    b.go_to_end(allocation);
    allocate(&mut b, block);
    b.jump(body);

    b.go_to(start);
    let is_owner = b.named("xyzCond").phi(TypeId::I1, 2);
    for (has_allocated, from) in [(false, election), (true, allocation)] {
        let value = b.boolean(has_allocated);
        b.add_incoming(is_owner, value, from);
    }
    b.call_intrinsic(S_BARRIER, &[], &[]);
    let pointer = b.ptr_type(address_space::GLOBAL);
    let heap = b.load(pointer, anchor, None);
    for (number, &member) in block.members.iter().enumerate().filter(|(_, it)| used.direct.contains(*it)) {
        let cell = block.cell(b.ir, number, Field::Offset);
        accesses::redirect(&mut b, member, anchor, cell);
    }
    let moved = accesses::move_to_heap(&mut b, &found, heap);
    free_before_returns(&mut b, kernel, is_owner, heap);
    moved
}

fn allocate(b: &mut Builder, block: &HeapBlock) {
    let size = block_size(b, block);
    let size = b.zext(size, TypeId::I64);
    let caller = return_address(b);
    let address = call_runtime(b, "__asan_malloc_impl", TypeId::I64, &[size, caller]);
    let (pointer, anchor) = (b.ptr_type(address_space::GLOBAL), b.ir[block.anchor].value);
    let heap = b.inttoptr(address, pointer);
    b.store(heap, anchor, None);
    for &(offset, size) in &block.red_zones {
        let zone = b.flagged(Flags::IN_BOUNDS).ptr_add(heap, offset);
        let args = [b.ptrtoint(zone, TypeId::I64), b.i64(size)];
        call_runtime(b, "__asan_poison_region", TypeId::VOID, &args);
    }
}

/// On the way, it fills in the records of the dynamic variables.
fn block_size(b: &mut Builder, block: &HeapBlock) -> ValueId {
    let fixed = block.members.iter().take_while(|&&member| !is_dynamic(b.ir, member)).count();
    let [offset, span] = [Field::Offset, Field::Span].map(|field| {
        let cell = block.cell(b.ir, fixed - 1, field);
        b.load(TypeId::I32, cell, None)
    });
    let mut end = b.add(offset, span);
    if !block.has_dynamic(b.ir) {
        return end;
    }
    let (arguments, slot) = (b.call_intrinsic(IMPLICITARG_PTR, &[], &[]), b.i64(DYNAMIC_SIZE_SLOT));
    let (pointer, align) = (b.value_type(arguments), b.known_global_align(block.anchor));
    let stated_size = b.flagged(Flags::IN_BOUNDS).gep(pointer, arguments, &[slot]);
    for member in fixed..block.members.len() {
        let note = |b: &mut Builder, field, value| {
            let cell = block.cell(b.ir, member, field);
            b.store(value, cell, None);
        };
        note(b, Field::Offset, end);
        let size = b.load(TypeId::I32, stated_size, None);
        note(b, Field::Size, size);
        let padded = b.add(size, align - 1);
        let units = b.udiv(padded, align);
        let span = b.mul(units, align);
        note(b, Field::Span, span);
        end = b.add(end, span);
    }
    end
}

fn free_before_returns(b: &mut Builder, kernel: GlobalId, is_owner: ValueId, heap: ValueId) {
    let returns: Vec<ValueId> = b.body(kernel).filter(|&inst| b.ir[inst].op == Op::Ret).collect();
    let [meeting, release, end] = ["CondFree", "Free", "End"].map(|name| b.new_block(kernel, name, None));
    for ret in returns {
        b.go_to_end(b.ir[ret].parent);
        b.erase(ret);
        b.jump(meeting);
    }
    b.go_to_end(meeting);
    b.call_intrinsic(S_BARRIER, &[], &[]);
    b.fork(is_owner, release, end);

    b.go_to_end(release);
    let caller = return_address(b);
    let args = [b.ptrtoint(heap, TypeId::I64), caller];
    call_runtime(b, "__asan_free_impl", TypeId::VOID, &args);
    b.jump(end);

    b.go_to_end(end);
    b.ret(None);
}

fn return_address(b: &mut Builder) -> ValueId {
    let own_frame = b.i32(0);
    let address = b.call_intrinsic_for(TypeId::PTR, intrinsic::RETURNADDRESS, &[own_frame]);
    b.ptrtoint(address, TypeId::I64)
}
