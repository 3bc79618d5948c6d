//! Memory holds a fat pointer as an integer, since a pair would have another layout. Copies and fills become loops, so
//! that only loads and stores are left.

use amdgpu::address_space::BUFFER_FAT_POINTER;
use ir_passes::edit::memory_loops::{expand_copy, expand_fill};
use ir_passes::edit::records;

use super::types::{Lowering, is_fat};
use super::{builder, check_size};
use crate::prelude::*;

pub(super) fn rewrite(ir: &mut Module, cx: &mut Context, function: GlobalId, as_ints: &mut Lowering) -> Result<()> {
    let insts: Vec<ValueId> = ir.body(function).collect();
    let mut converted = FxHashMap::default();
    for &inst in &insts {
        let (op, data) = (ir[inst].op, &ir[inst]);
        let accessed = ir.accessed_type(inst).filter(|_| matches!(op, Op::Load | Op::Store));
        let Some(ty) = accessed.or(data.allocated_type()).or(data.source_type()) else { continue };
        let int = as_ints.of(ir, ty);
        if int == ty {
            continue;
        }
        if let Detail::Alloca { ty, .. } | Detail::Source(ty) = ir.detail_mut(inst) {
            *ty = int;
            continue;
        }
        check_size(ir, inst, ty)?;
        let mut b = builder(ir, inst);
        if op == Op::Load {
            let load = b.duplicate(inst);
            b.set_type(load, int);
            b.put(load);
            b.take_name(load, inst);
            let name = b.name(load).to_owned();
            let pointers = convert(&mut b, load, ty, &name, None);
            ir.replace(inst, pointers);
        } else {
            let value = b.ir[inst].operands[0];
            let name = b.name(value).to_owned();
            let ints = convert(&mut b, value, int, &name, Some(&mut converted));
            update_assignments(ir, function, inst, ints);
            ir.set_operand(inst, 0, ints);
        }
    }
    insts.into_iter().try_for_each(|inst| make_loop(ir, cx, function, inst))
}

/// Casts each fat pointer in `value` to an integer, or back. `converted` is there for the first, which is done only once.
fn convert(
    b: &mut Builder,
    value: ValueId,
    to: TypeId,
    name: &str,
    mut converted: Option<&mut FxHashMap<ValueId, ValueId>>,
) -> ValueId {
    let from = b.value_type(value);
    if from == to {
        return value;
    }
    if let Some(&known) = converted.as_ref().and_then(|converted| converted.get(&value)) {
        return known;
    }
    let mut result = b.poison(to);
    if is_fat(b, from) {
        result = b.named(format!("{name}.int")).ptrtoint(value, to);
    } else if is_fat(b, to) {
        result = b.named(format!("{name}.ptr")).inttoptr(value, to);
    } else {
        for index in 0..b.member_count(to).unwrap_or(0) as u32 {
            let ty = b.member_type(to, index.into()).expect("the index is below the count");
            let member = b.extract_value(value, &[index]);
            let member = convert(b, member, ty, &format!("{name}.{index}"), converted.as_deref_mut());
            result = b.insert_value(result, member, &[index]);
        }
    }
    if let Some(converted) = converted {
        converted.insert(value, result);
    }
    result
}

/// The `#dbg_assign` records of a store name what it stores.
fn update_assignments(ir: &mut Module, function: GlobalId, store: ValueId, value: ValueId) {
    let Some(id) = ir.value_attachment(store, "DIAssignID") else { return };
    let location = ir.intern_md(ir::Metadata::Value(value));
    for inst in ir.body(function).collect::<Vec<_>>() {
        for record in ir.records_mut(inst).iter_mut().filter(|it| it.operands.get(records::ASSIGNMENT) == Some(&id)) {
            record.operands[records::VALUE] = location;
        }
    }
}

fn make_loop(ir: &mut Module, cx: &mut Context, function: GlobalId, call: ValueId) -> Result<()> {
    let Some(id) = ir.intrinsic(call) else { return Ok(()) };
    let is_in_buffer = |index: usize| ir.address_space(ir[call].operands[index]) == Some(BUFFER_FAT_POINTER);
    match id {
        intrinsic::MEMCPY | intrinsic::MEMCPY_INLINE if is_in_buffer(0) || is_in_buffer(1) => {
            cx.enter(ir, function)?;
            expand_copy(ir, cx, call);
        }
        intrinsic::MEMMOVE if is_in_buffer(0) || is_in_buffer(1) => {
            let fault = "memmove() on buffer descriptors is not implemented because pointer comparison on buffer \
                         descriptors isn't implemented";
            return Err(Error::fatal(fault).at(ir[call].span));
        }
        intrinsic::MEMSET | intrinsic::MEMSET_INLINE | intrinsic::EXPERIMENTAL_MEMSET_PATTERN if is_in_buffer(0) => {
            expand_fill(ir, call);
        }
        _ => return Ok(()),
    }
    cx.did(call, || "became a loop, since the selector copies and fills no buffers");
    Ok(())
}
