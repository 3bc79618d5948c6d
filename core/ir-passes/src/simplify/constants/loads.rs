//! Loads from variables that never change.

use ir_analysis::values::Shapes;

use super::casts::{bits_of, cast, is_non_integral, uniform_as};
use crate::prelude::*;

/// The most bytes that are pieced together into one value.
const MAX_BYTES: u64 = 32;

/// What a load of type `ty` reads at an address, which need not be a constant.
pub(crate) fn load_from(ir: &mut Module, address: ValueId, ty: TypeId) -> Option<ValueId> {
    let object = ir.underlying_object(address);
    let global = &ir[ir.as_global(object)?];
    let is_final =
        |it: &&ir::Variable| it.is_constant && !it.externally_initialized && !global.linkage.is_interposable();
    let contents = global.as_variable().filter(is_final)?.initializer?;
    let (base, offset) = ir.without_offsets(address, false);
    let uniform = uniform_as(ir, contents, ty);
    if base != object || (uniform.is_some() && !ir.is_constant(address)) {
        return uniform;
    }
    load_from_constant(ir, contents, ty, offset.to_i64()?).or(uniform)
}

/// What a load of type `ty` reads at `offset` bytes into memory that holds `contents`.
pub fn load_from_constant(ir: &mut Module, contents: ValueId, ty: TypeId, offset: i64) -> Option<ValueId> {
    attempt!(u64::try_from(offset).ok().and_then(|offset| whole_member(ir, contents, ty, offset)));
    if offset >= ir.alloc_size(ir.value_type(contents)) as i64 {
        return Some(ir.poison(ty));
    }
    uniform_as(ir, contents, ty).or_else(|| pieced_together(ir, contents, ty, offset))
}

/// The index and the offset of the member that holds byte `offset` of a value of this type.
fn member_at(ir: &Module, ty: TypeId, offset: u64) -> Option<(u64, u64)> {
    let stride = match *ir.ty(ty) {
        Type::Struct { .. } => {
            let index = ir.field_offsets(ty).iter().rposition(|&start| start <= offset)?;
            return Some((index as u64, ir.field_offsets(ty)[index]));
        }
        Type::Array { element, .. } => ir.alloc_size(element),
        Type::Vector { element, .. } if ir.size_in_bits(element).is_multiple_of(8) => ir.store_size(element),
        _ => return None,
    };
    offset.checked_div(stride).map(|index| (index, index * stride))
}

/// A member that starts at the offset and has the size of the load.
fn whole_member(ir: &mut Module, contents: ValueId, ty: TypeId, offset: u64) -> Option<ValueId> {
    let own = ir.value_type(contents);
    if offset == 0 {
        if own == ty {
            return Some(contents);
        }
        let (size, wanted) = (ir.size_in_bits(own), ir.size_in_bits(ty));
        if size < wanted {
            return None;
        }
        attempt!(uniform_as(ir, contents, ty));
        let holds_pointers = [own, ty].map(|it| ir.is_ptr(ir.scalar_type(it)));
        let op = match holds_pointers {
            _ if size != wanted
                || ir.is_aggregate(own)
                || ir.is_aggregate(ty)
                || is_non_integral(ir, own)
                || is_non_integral(ir, ty) =>
            {
                None
            }
            [false, false] => Some(Op::BitCast),
            _ if ir.is_int(own) && ir.is_ptr(ty) => Some(Op::IntToPtr),
            _ => (ir.is_ptr(own) && ir.is_int(ty)).then_some(Op::PtrToInt),
        };
        if let Some(op) = op {
            return cast(ir, op, contents, ty);
        }
    } else if ir.is_vector(own) {
        return None;
    }
    let (index, start) = member_at(ir, own, offset)?;
    let member = ir.member(contents, index)?;
    whole_member(ir, member, ty, offset - start)
}

/// Padding and undefined bytes read as zero.
fn byte_at(ir: &mut Module, contents: ValueId, offset: u64) -> Option<u8> {
    let ty = ir.value_type(contents);
    if offset >= ir.store_size(ty) || ir.is_undef(contents) || *ir.as_constant(contents)? == Constant::Zero {
        return Some(0);
    }
    if let Some((index, start)) = member_at(ir, ty, offset) {
        let member = ir.member(contents, index)?;
        return byte_at(ir, member, offset - start);
    }
    let number = ir.as_op(contents, Op::IntToPtr).map_or(contents, |[address]| address);
    let is_readable = !ir.is_float(ty) || [TypeId::HALF, TypeId::FLOAT, TypeId::DOUBLE].contains(&ty);
    let bits = bits_of(ir, number)
        .filter(|it| is_readable && it.bits() == ir.width(contents) && it.bits().is_multiple_of(8))?;
    Some(bits.extract(8 * offset as u32, 8).limited(u8::MAX.into()) as u8)
}

fn pieced_together(ir: &mut Module, contents: ValueId, ty: TypeId, offset: i64) -> Option<ValueId> {
    let size = Some(ir.store_size(ty)).filter(|size| !ir.is_aggregate(ty) && (1..=MAX_BYTES).contains(size))? as i64;
    if offset <= -size {
        return Some(ir.poison(ty));
    }
    let mut bits = Int::zero(ir.size_in_bits(ty) as u32);
    for at in offset.max(0)..offset + size {
        let byte = Int::new(bits.bits(), byte_at(ir, contents, at as u64)?);
        bits = bits | byte.shl(8 * (at - offset) as u32);
    }
    if bits.is_zero() {
        return Some(ir.zero(ty));
    }
    let number = ir.scalar_int(bits);
    if !ir.is_ptr(ir.scalar_type(ty)) {
        return cast(ir, Op::BitCast, number, ty);
    }
    let lane = ir.int_type(ir.scalar_bits(ty));
    let integers = ir.shaped_like(ty, lane);
    let addresses = cast(ir, Op::BitCast, number, integers).filter(|_| !is_non_integral(ir, ty))?;
    Some(ir.constant_cast(Op::IntToPtr, addresses, ty))
}
