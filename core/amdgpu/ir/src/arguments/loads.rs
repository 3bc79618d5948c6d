//! A kernel's arguments lie in memory. Loading them in the IR lets later passes merge the loads.
//!
//! ```text
//! define amdgpu_kernel void @k(i32 %a, i32 %b)   =>   %k.kernarg.segment = call @llvm.amdgcn.kernarg.segment.ptr()
//!                                                     %b.kernarg.offset = getelementptr i8, %k.kernarg.segment, i64 4
//!                                                     %b.load = load i32, %b.kernarg.offset, !invariant.load
//! ```

use amdgpu::info::{CODE_OBJECT_VERSION, explicit_kernel_args, implicit_arg_bytes_of, number_attr};
use amdgpu_facts::intrinsic::KERNARG_SEGMENT_PTR;
use ir::{AttrValue, CallingConv, Param};
use ir_passes::edit::frame::first_after_allocas;
use ir_passes::edit::memory_loops::align_at;

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-lower-kernel-arguments",
    title: "AMDGPU Lower Kernel Arguments",
    sentence: "Replaces a kernel's arguments by loads from the kernarg segment.",
    keeps_all: true,
    flags: &[CODE_OBJECT_VERSION.spec],
    run: Run::Function(run),
    ..Pass::BASE
};

const SEGMENT_ALIGN: u64 = 16;

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let gcn = Gcn::of(cx);
    let params = ir.func(function).params.clone();
    if gcn.convention != CallingConv::AMDGPU_KERNEL || params.is_empty() {
        return Ok(());
    }
    let (size, align) = segment_size_and_align(ir, function, &gcn)?;
    if size == 0 {
        return Ok(());
    }
    let start = first_after_allocas(ir, function);
    let mut b = Builder::new(ir, if ir.prev(start).is_none() { Pos::Ahead(start) } else { Pos::Before(start) });
    // The loads are not made for the instruction that happens to come first.
    b.origin = None;
    let name = format!("{}.kernarg.segment", b.ir[function].name());
    let segment = b.named(name).call_intrinsic(KERNARG_SEGMENT_PTR, &[], &[]);
    if let Some(call) = b.call_mut(segment) {
        call.result_attrs.add("nonnull");
        call.result_attrs.insert("dereferenceable", AttrValue::Int(size));
        call.result_attrs.insert("align", AttrValue::Int(align.max(SEGMENT_ALIGN)));
    }
    let mut end = 0u64;
    for param in params {
        let by_reference = param.attrs.ty("byref");
        let ty = by_reference.unwrap_or(param.ty);
        let start = end.next_multiple_of(by_reference.and(param.attrs.int("align")).unwrap_or(b.abi_align(ty)));
        end = start.wrapping_add(b.alloc_size(ty));
        let offset = start + u64::from(gcn.st.explicit_kernel_arg_offset());
        if !b.is_used(param.value) || param.attrs.has("inreg") {
            continue;
        }
        let value = if by_reference.is_some() {
            let address = address_of(&mut b, segment, offset, &param, "byval.kernarg.offset");
            b.addrspacecast(address, param.ty)
        } else if let Some(reason) = reason_to_stay(b.ir, &param, &gcn) {
            cx.declined(segment, || format!("%{} stays an argument: {reason}", b.name(param.value)));
            continue;
        } else {
            load(&mut b, segment, offset, &param)
        };
        cx.did(value, || format!("the argument at byte {offset} of the kernarg segment"));
        b.replace_uses(param.value, value);
    }
    Ok(())
}

fn segment_size_and_align(ir: &Module, kernel: GlobalId, gcn: &Gcn) -> Result<(u64, u64)> {
    let (explicit, align) = explicit_kernel_args(ir, kernel);
    if !ir.func(kernel).has_attr("amdgpu-no-implicitarg-ptr") {
        number_attr(&ir[kernel], "amdgpu-implicitarg-num-bytes")?;
    }
    let size = match implicit_arg_bytes_of(ir, ir.func(kernel), &gcn.options, &gcn.st) {
        0 => explicit + u64::from(gcn.st.explicit_kernel_arg_offset()),
        implicit => explicit.next_multiple_of(gcn.st.implicit_arg_align().into()) + u64::from(implicit),
    };
    Ok((size.next_multiple_of(4) & u64::from(u32::MAX), align))
}

fn reason_to_stay(ir: &Module, param: &Param, gcn: &Gcn) -> Option<&'static str> {
    let space = ir.type_address_space(param.ty).filter(|_| ir.is_ptr(param.ty))?;
    if matches!(space, address_space::LOCAL | address_space::REGION) && !gcn.st.has_usable_ds_offset() {
        return Some("this CPU folds an offset into it only if its high bits are known");
    }
    param.attrs.has("noalias").then_some("a load could not say that it is noalias")
}

fn address_of(b: &mut Builder, segment: ValueId, offset: u64, param: &Param, suffix: &str) -> ValueId {
    let (name, offset) = (format!("{}.{suffix}", b.name(param.value)), b.i64(offset));
    b.named(name).flagged(Flags::IN_BOUNDS).gep(TypeId::I8, segment, &[offset])
}

/// Scalar loads move whole dwords, and no three lanes, so a value may be cut out of a wider load.
fn load(b: &mut Builder, segment: ValueId, offset: u64, param: &Param) -> ValueId {
    let (bits, name) = (b.size_in_bits(param.ty), format!("{}.load", b.name(param.value)));
    let is_narrow = bits < 32 && !b.is_aggregate(param.ty);
    let widened = (b.lanes(param.ty) == Some(3)).then(|| b.ir.vector_type(b.ir.scalar_type(param.ty), 4));
    let mut read = |ty, offset, suffix| {
        let address = address_of(b, segment, offset, param, suffix);
        let load = b.load(ty, address, align_at(SEGMENT_ALIGN, offset));
        describe(b.ir, load, param);
        load
    };
    if is_narrow {
        let mut word = read(TypeId::I32, offset - offset % 4, "kernarg.offset.align.down");
        if !offset.is_multiple_of(4) {
            word = b.lshr(word, offset % 4 * 8);
        }
        let integer = b.int_type(bits as u32);
        let cut = b.trunc(word, integer);
        b.named(name).bitcast(cut, param.ty)
    } else if let Some(four_lanes) = widened {
        let wide = read(four_lanes, offset, "kernarg.offset");
        b.named(name).pick_lanes(wide, 0..3u32)
    } else {
        let load = read(param.ty, offset, "kernarg.offset");
        b.set_name(load, &name);
        load
    }
}

/// Says on the load what the parameter's attributes say of the argument.
fn describe(ir: &mut Module, load: ValueId, param: &Param) {
    let attrs = &param.attrs;
    let mut facts = vec![("invariant.load", Vec::new())];
    if attrs.has("noundef") {
        facts.push(("noundef", Vec::new()));
    }
    if let Some(range) = attrs.range() {
        facts.push(("range", vec![ir.const_int(range.bits, range.lower), ir.const_int(range.bits, range.upper)]));
    }
    if ir.is_ptr(param.ty) {
        let is_flat = ir.type_address_space(param.ty) == Some(address_space::FLAT);
        let allows_null = ir.owner(load).is_some_and(|kernel| ir.func(kernel).has_attr("null_pointer_is_valid"));
        if attrs.has("nonnull") || (attrs.has("dereferenceable") && is_flat && !allows_null) {
            facts.push(("nonnull", Vec::new()));
        }
        for kind in ["dereferenceable", "dereferenceable_or_null", "align"] {
            facts.extend(attrs.int(kind).map(|bytes| (kind, vec![ir.i64(bytes)])));
        }
    }
    for (kind, values) in facts {
        let node = ir.tuple_of_values(&values);
        ir.set_attachment(load, kind, Some(node));
    }
}
