//! Moves accesses of LDS to the heap, and checks them against the sanitizer's shadow memory.

use amdgpu_facts::intrinsic::{BALLOT, UNREACHABLE};
use ir::Metadata;
use ir_passes::edit::globals::function_named;
use ir_passes::edit::split::insert_if;

use crate::prelude::*;

/// One byte of shadow, from this address on, says how many of so many bytes may be touched. 0 stands for all.
const SHADOW_BASE: u64 = 0x7fff_8000;
const GRANULE: u64 = 8;

/// The accesses of LDS, and the casts from it to flat pointers.
pub fn find(ir: &Module, function: GlobalId) -> Vec<ValueId> {
    let space = |value| ir.type_address_space(ir.scalar_type(ir.value_type(value)));
    let lds_pointer = |inst: ValueId| match ir.as_op(inst, Op::AddrSpaceCast) {
        Some([source]) if space(inst) == Some(address_space::FLAT) => Some(source),
        _ => ir[inst].address(),
    };
    ir.body(function).filter(|&inst| lds_pointer(inst).and_then(space) == Some(address_space::LOCAL)).collect()
}

/// Replaces a variable, in the builder's function, by `anchor` plus the offset that `cell` holds.
pub fn redirect(b: &mut Builder, variable: GlobalId, anchor: ValueId, cell: ValueId) {
    let offset = b.load(TypeId::I32, cell, None);
    let address = b.flagged(Flags::IN_BOUNDS).ptr_add(anchor, offset);
    let (old, function) = (b.ir[variable].value, b.owner(offset));
    b.replace_uses_if(old, address, |ir, at| ir.owner(at.user) == function);
}

/// Gives the new accesses.
pub fn move_to_heap(b: &mut Builder, found: &[ValueId], heap: ValueId) -> Vec<ValueId> {
    let mut moved = Vec::new();
    for &inst in found {
        b.go_to(Pos::Before(inst));
        b.origin = Some(inst);
        let mut draft = b.ir[inst].draft();
        let index = draft.address_index().unwrap_or(0);
        let integer = b.ir.shaped_like(b.ir.value_type(draft.operands[index]), TypeId::I32);
        let offset = b.ptrtoint(draft.operands[index], integer);
        draft.operands[index] = b.flagged(Flags::IN_BOUNDS).ptr_add(heap, offset);
        draft.flags.remove(Flags::WEAK);
        let new = b.force(draft);
        b.replace(inst, new);
        moved.extend(b.ir[new].address().map(|_| new));
    }
    moved
}

pub fn check(ir: &mut Module, access: ValueId) {
    let Some((address, ty)) = ir[access].address().zip(ir.accessed_type(access)) else { return };
    let size = ir.store_size(ty);
    let align = ir[access].align().filter(|_| matches!(ir[access].op, Op::Load | Op::Store)).unwrap_or(1);
    if size.is_power_of_two() && size <= 2 * GRANULE && align >= size.min(GRANULE) {
        return check_bytes(ir, access, address, size, align);
    }
    // It may straddle granules, so its two ends are checked.
    let mut b = Builder::before(ir, access);
    let start = b.ptrtoint(address, TypeId::I64);
    let (end, pointer) = (b.add(start, size.wrapping_sub(1)), b.value_type(address));
    let last = b.inttoptr(end, pointer);
    check_bytes(ir, access, address, 1, 1);
    check_bytes(ir, access, last, 1, 1);
}

fn check_bytes(ir: &mut Module, access: ValueId, pointer: ValueId, size: u64, align: u64) {
    let kind = if ir[access].op == Op::Load { "load" } else { "store" };
    let shadow_type = ir.int_type(size.max(GRANULE) as u32);
    let mut b = Builder::before(ir, access);
    let address = b.ptrtoint(pointer, TypeId::I64);
    let granule = b.lshr(address, GRANULE.ilog2());
    let place = b.add(granule, SHADOW_BASE);
    let place = b.inttoptr(place, TypeId::PTR);
    let allowed = b.load(shadow_type, place, (align / GRANULE).max(1));
    let is_limited = b.compare(Predicate::Ne, allowed, 0);
    let mut last = b.and(address, GRANULE - 1);
    if size > 1 {
        last = b.add(last, size - 1);
    }
    let last = b.trunc(last, shadow_type);
    let is_beyond = b.compare(Predicate::Sge, last, allowed);
    let is_bad = b.and(is_limited, is_beyond);

    // The whole wave takes the first branch, so that it is uniform.
    let bad_lanes = b.call_intrinsic(BALLOT, &[TypeId::I64], &[is_bad]);
    let is_any_bad = b.compare(Predicate::Ne, bad_lanes, 0);
    let head = b.current_block();
    let ([report, _], _) = insert_if(b.ir, is_any_bad, access, [true, false]);
    mark_as_unlikely(b.ir, b.ir.end(head));
    b.set_block_name(report, "asan.report");
    let ([guilty, _], _) = insert_if(b.ir, is_bad, b.ir.end(report), [true, false]);
    b.pos = b.pos_before_end(guilty);
    b.pos = Pos::Before(b.call_intrinsic(UNREACHABLE, &[], &[]));
    runtime_function(b.ir, &format!("__asan_report_{kind}_n"), TypeId::VOID, 2);
    let call = call_runtime(&mut b, &format!("__asan_report_{kind}{size}"), TypeId::VOID, &[address]);
    if let Some(call) = b.call_mut(call) {
        call.attrs.add("nomerge");
    }
}

fn mark_as_unlikely(ir: &mut Module, branch: ValueId) {
    let [taken, passed] = [1, (1 << 20) - 1].map(|weight| Metadata::Value(ir.i32(weight)));
    let parts = [Metadata::String("branch_weights".into()), taken, passed].map(|part| ir.intern_md(part));
    let weights = ir.tuple_of(&parts);
    ir.set_attachment(branch, "prof", Some(weights));
}

/// The signature and address of a function of the sanitizer's library, which takes so many `i64`.
fn runtime_function(ir: &mut Module, name: &str, result: TypeId, params: usize) -> (TypeId, ValueId) {
    let signature = ir.function_type(result, &vec![TypeId::I64; params]);
    let function = function_named(ir, name, signature);
    (signature, ir[function].value)
}

pub fn call_runtime(b: &mut Builder, name: &str, result: TypeId, args: &[ValueId]) -> ValueId {
    let (signature, callee) = runtime_function(b.ir, name, result, args.len());
    b.call_value(signature, callee, args, &[])
}
