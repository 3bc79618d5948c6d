//! A buffer fat pointer is a resource of 128 bits and an offset of 32. The selectors know only the two parts.
//!
//! ```text
//! %p = addrspacecast ptr addrspace(8) %buffer to ptr addrspace(7)
//! %q = getelementptr i32, ptr addrspace(7) %p, i32 %i      =>    %q = mul i32 %i, 4
//! %x = load i32, ptr addrspace(7) %q                       =>    %x = raw.ptr.buffer.load(%buffer, %q, 0, 0)
//! ```

mod contents;
mod retype;
mod split;
mod stored;
mod types;

use amdgpu::address_space::BUFFER_FAT_POINTER;
use amdgpu_facts::intrinsic::{LOAD_TO_LDS, MAKE_BUFFER_RSRC};
use ir_passes::edit::unfold::{is_composite, unfold_constants};
use ir_passes::simplify;

use self::retype::Retyper;
use self::types::{Form, Lowering, is_fat};
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-lower-buffer-fat-pointers",
    title: "Lower buffer fat pointer operations to buffer resources",
    sentence: "Splits each ptr addrspace(7) into a resource and an offset, and turns its accesses into buffer intrinsics.",
    run: Run::Module(run),
    ..Pass::BASE
};

/// The most members, and the most bytes, of a value that is taken apart.
const MAX_SIZE: u64 = 1 << 14;

fn run(ir: &mut Module, cx: &mut Context) -> Result<()> {
    let (mut as_pairs, mut as_ints) = (Lowering::new(Form::Pair), Lowering::new(Form::Int));
    check_variables(ir, &mut as_pairs)?;
    unfold_constants(ir, fat_constants(ir));

    let mut affected = Vec::new();
    for function in ir.function_ids() {
        let has_fat_pointers = as_pairs.changes_function(ir, function);
        stored::rewrite(ir, cx, function, &mut as_ints)?;
        if has_fat_pointers {
            contents::legalise(ir, function)?;
            affected.push(function);
        }
    }

    let mut retyper = Retyper::new(as_pairs);
    let retyped: Vec<GlobalId> = affected.into_iter().map(|it| retyper.function(ir, it)).collect::<Result<_>>()?;
    retyped.iter().try_for_each(|&function| split::split(ir, cx, function))?;
    retyped.into_iter().try_for_each(|function| tidy_intrinsic(ir, function))
}

fn check_variables(ir: &mut Module, as_pairs: &mut Lowering) -> Result<()> {
    for variable in ir.variables().map(|(id, _)| id).collect::<Vec<_>>() {
        let ty = ir[variable].value_type;
        let fault = if ir[variable].address_space == BUFFER_FAT_POINTER {
            "global variables with a buffer fat pointer address space (7) are not supported"
        } else if as_pairs.of(ir, ty) != ty {
            "global variables that contain buffer fat pointers (address space 7 pointers) are unsupported. Use buffer \
             resource pointers (address space 8) instead"
        } else {
            continue;
        };
        return Err(Error::input(fault).at(ir[variable].span));
    }
    Ok(())
}

/// The constant expressions and vectors within instructions that are fat pointers.
fn fat_constants(ir: &Module) -> Vec<ValueId> {
    let insts = ir.functions().flat_map(|(function, _)| ir.instructions(function));
    let mut pending: Vec<ValueId> =
        insts.flat_map(|(_, inst)| &inst.operands).copied().filter(|&it| is_composite(ir, it)).collect();
    let mut seen = OrderedSet::default();
    while let Some(constant) = pending.pop() {
        if seen.insert(constant) {
            pending.extend(ir.operands(constant).iter().filter(|&&part| is_composite(ir, part)));
        }
    }
    seen.into_iter().filter(|&constant| is_fat(ir, ir.value_type(constant))).collect()
}

/// An intrinsic whose signature has changed goes, or else hands its calls to the one whose name fits the new types.
fn tidy_intrinsic(ir: &mut Module, function: GlobalId) -> Result<()> {
    if !ir[function].name().starts_with("llvm.") {
        return Ok(());
    }
    let Some(user) = ir.users(ir[function].value).next() else {
        ir.erase_global(function);
        return Ok(());
    };
    let Some(id) = ir.func(function).intrinsic else { return Ok(()) };
    if matches!(id, MAKE_BUFFER_RSRC | LOAD_TO_LDS) {
        let fault = format!("llc crashes on this use of a buffer fat pointer in {}", ir.intrinsic_name(id));
        return Err(Error::crash(fault).at(ir.instruction(user).map_or(ir[function].span, |call| call.span)));
    }
    if let Some(overloads) = ir.overloads_of(id, ir[function].value_type) {
        let renamed = ir.declare_intrinsic(id, &overloads);
        ir.replace_uses(ir[function].value, ir[renamed].value);
    }
    Ok(())
}

/// Writes before `inst`, and makes nothing that simplifies.
fn builder(ir: &mut Module, inst: ValueId) -> Builder<'_> {
    let mut b = Builder::before(ir, inst);
    b.folder = simplify::folder;
    b
}

fn check_size(ir: &Module, inst: ValueId, ty: TypeId) -> Result<()> {
    fn members(ir: &Module, ty: TypeId) -> u64 {
        match ir.ty(ty) {
            Type::Struct { fields, .. } => fields.iter().fold(1, |sum, &field| sum.saturating_add(members(ir, field))),
            Type::Array { len, element } => len.saturating_mul(members(ir, *element)),
            _ => 1,
        }
    }
    if ir.store_size(ty).max(members(ir, ty)) > MAX_SIZE {
        let what = format!("an access with buffer fat pointers to more than {MAX_SIZE} bytes or members");
        return Err(Error::unsupported(what).at(ir[inst].span));
    }
    Ok(())
}
