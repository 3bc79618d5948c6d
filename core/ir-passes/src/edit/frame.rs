//! What goes with making and filling a stack slot.

use ir::AttrValue;

use crate::prelude::*;

/// The first instruction of a function after its static `alloca`s.
pub fn first_after_allocas(ir: &Module, function: GlobalId) -> ValueId {
    let entry = ir.entry(function);
    ir.insts(entry).find(|&inst| !ir.is_static_alloca(inst)).unwrap_or(ir.end(entry))
}

/// `marker` is `llvm.lifetime.start` or `llvm.lifetime.end`.
pub fn mark_lifetime(b: &mut Builder, marker: Intrinsic, slot: ValueId) -> ValueId {
    let pointer = b.value_type(slot);
    b.call_intrinsic(marker, &[pointer], &[slot])
}

/// `llvm.memcpy`. Each pointer comes with its alignment, if that is to be stated.
pub(crate) fn copy_bytes(
    b: &mut Builder,
    to: (ValueId, Option<u64>),
    from: (ValueId, Option<u64>),
    size: ValueId,
) -> ValueId {
    let args = [to.0, from.0, size, b.boolean(false)];
    let call = b.call_intrinsic_for(TypeId::VOID, intrinsic::MEMCPY, &args);
    for (attrs, align) in b.call_mut(call).into_iter().flat_map(|call| &mut call.arg_attrs).zip([to.1, from.1]) {
        if let Some(align) = align {
            attrs.insert("align", AttrValue::Int(align));
        }
    }
    call
}
