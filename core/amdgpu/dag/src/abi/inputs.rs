//! Reading what a function is given besides its arguments, and the segment that holds a kernel's.

use amdgpu::address_space::CONSTANT;
use amdgpu::info::{Input, Place};
use amdgpu::prelude::class;
use mir::{MemBase, Reg, RegClass};

use crate::prelude::*;

/// What a physical register holds on entry.
pub fn live_in(at: At, reg: Reg, class: RegClass, ty: Ty) -> Value {
    let virt = amdgpu::calls::live_in(&mut at.d.func_mut(), reg, class);
    at.copy_from(Value::ENTRY, virt, ty)
}

/// The bits of an input, moved down to the low end. A function that is built from IR has none on the stack.
pub fn read_place(at: At, place: Place, class: RegClass, ty: Ty) -> Value {
    let whole = live_in(at, place.reg, class, ty);
    if place.mask == u32::MAX {
        return whole;
    }
    let shift = place.mask.trailing_zeros();
    at.and(at.shift_by(Op::Srl, whole, shift), at.int(ty, place.mask >> shift))
}

/// An address in the segment of a kernel's arguments.
pub fn kernarg_address(at: At, offset: u64) -> Value {
    let place = at.d.func().info().inputs.place(Input::KernargSegmentPtr);
    match place {
        Some(place) => at.offset_within(live_in(at, place.reg, class::SGPR_64, Ty::I64), offset),
        None => at.int(Ty::I64, offset),
    }
}

pub fn implicit_args_offset(d: &Dag) -> u64 {
    super::rules::implicit_args_offset(&d.func())
}

pub fn load_kernarg(at: At, ty: Ty, offset: u64, align: u64) -> Value {
    let address = kernarg_address(at, offset);
    let pointee = Pointee { base: MemBase::ConstantPool, offset: offset as i64, address_space: CONSTANT };
    let mem = at.d.describe(address, pointee, ty, align, MemFlags::DEREFERENCEABLE | MemFlags::INVARIANT);
    at.load(ty, Value::ENTRY, address, mem)
}
