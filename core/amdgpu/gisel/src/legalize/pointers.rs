//! Casts between address spaces. A flat pointer into LDS or scratch has the segment's aperture as its high half.

use amdgpu::info::Input;
use mir::{MemBase, MemOperand, align_at_offset};

use super::inputs;
use super::memory::UNCHANGING;
use super::prelude::*;

fn null_of(space: u32) -> i64 {
    if matches!(space, LOCAL | PRIVATE | REGION) { -1 } else { 0 }
}

pub(super) fn cast(m: Site, pointer: Reg, is_never_null: bool) -> Option<Done> {
    let (result, ty, old_ty) = (m.reg(0), m.ty(m.reg(0)), m.ty(pointer));
    let (from, to) = (old_ty.address_space?, ty.address_space?);
    let is_flat = |space| matches!(space, FLAT | GLOBAL | CONSTANT) || space > BUFFER_STRIDED_POINTER;
    let is_never_null = is_never_null
        || m.def(pointer).is_some_and(|def| matches!(def.opcode(), G_FRAME_INDEX | G_GLOBAL_VALUE | G_BLOCK_ADDR))
        || m.plain_int(pointer).is_some_and(|address| address.to_i64() != Some(null_of(from)));
    match (from, to) {
        _ if is_flat(from) && is_flat(to) && m.opcode() != G_ADDRSPACE_CAST => {
            return Some(Refused("a cast that changes no bit"));
        }
        _ if is_flat(from) && is_flat(to) => {
            m.set_opcode(G_BITCAST);
            return Some(Kept);
        }
        (FLAT, LOCAL | PRIVATE) if is_never_null => to_segment(m, result.into(), pointer),
        (FLAT, LOCAL | PRIVATE) => {
            let (null, old_null) = (m.int(ty, -1), m.int(old_ty, 0));
            let cast = to_segment(m, ty.into(), pointer);
            m.to(result).select(m.icmp("ne", pointer, old_null), cast, null)
        }
        (LOCAL | PRIVATE, FLAT) if is_never_null => to_flat(m, result.into(), pointer)?,
        (LOCAL | PRIVATE, FLAT) => {
            let cast = to_flat(m, ty.into(), pointer)?;
            let (old_null, null) = (m.int(old_ty, -1), m.int(ty, 0));
            m.to(result).select(m.icmp("ne", pointer, old_null), cast, null)
        }
        (_, CONSTANT_32_BIT) if old_ty.bits() == 64 => m.extract(result, pointer, 0),
        (CONSTANT_32_BIT, _) if ty.bits() == 64 => match m.read(|func| func.info().high_address_bits) {
            0 => m.inttoptr(result, m.zext(S64, m.ptrtoint(S32, pointer))),
            high => m.join(result, &[m.ptrtoint(S32, pointer), m.int(S32, high)]),
        },
        _ => m.undef(result),
    };
    Some(Replaced)
}

/// Such scratch has no aperture, but a base, and a part of the address names the lane.
fn is_global_scratch(m: Site, space: Option<u32>) -> bool {
    space == Some(PRIVATE) && st(m).has(Feature::GloballyAddressableScratch)
}

fn hardware_value(m: Site, opcode: Opcode, ty: Llt, source: Reg) -> Reg {
    let value = m.fresh(ty);
    m.edit(|b| b[value].class = Some(if ty == S32 { class::SReg_32 } else { class::SReg_64 }));
    m.emit(build(opcode).def(value).reg(source));
    value
}

fn to_segment(m: Site, dest: Dest, pointer: Reg) -> Reg {
    if !is_global_scratch(m, m.type_for(dest).address_space) {
        return m.extract(dest, pointer, 0);
    }
    m.inttoptr(
        dest,
        m.sub(m.extract(S32, pointer, 0), hardware_value(m, S_MOV_B32, S32, reg::SRC_FLAT_SCRATCH_BASE_LO)),
    )
}

fn to_flat(m: Site, dest: Dest, pointer: Reg) -> Option<Reg> {
    let (low, space) = (m.ptrtoint(S32, pointer), m.ty(pointer).address_space);
    if !is_global_scratch(m, space) {
        return Some(m.join(dest, &[low, aperture(m, space?)?]));
    }
    let all = m.int(S32, -1);
    let mut lane = m.call(intrinsic::MBCNT_LO, &[all, m.int(S32, 0)]);
    if st(m).is_wave64() {
        lane = m.call(intrinsic::MBCNT_HI, &[all, lane]);
    }
    let offset = m.join(m.type_for(dest), &[low, m.shl(lane, 25 - st(m).wave_size_log2())]);
    Some(m.to(dest).op(G_PTR_ADD, &[offset, hardware_value(m, S_MOV_B64, S64, reg::SRC_FLAT_SCRATCH_BASE)]))
}

fn aperture(m: Site, space: u32) -> Option<Reg> {
    let (base, among_arguments, in_queue) =
        if space == LOCAL { (reg::SRC_SHARED_BASE, 196, 0x40) } else { (reg::SRC_PRIVATE_BASE, 192, 0x44) };
    if st(m).has(Feature::ApertureRegs) {
        return Some(m.halves(hardware_value(m, COPY, S64, base))[1]);
    }
    let (address, start) = (m.fresh(CONSTANT_POINTER), m.fresh(CONSTANT_POINTER));
    if inputs::has_implicit_args(m) {
        let arguments = inputs::read(m, start, Input::KernargSegmentPtr)?;
        return Some(inputs::load_implicit_arg(m, S32, among_arguments, address, arguments));
    }
    m.to(address).offset(inputs::read(m, start, Input::QueuePtr)?, m.int(S64, in_queue));
    Some(m.load(
        G_LOAD,
        S32,
        address,
        MemOperand::new(UNCHANGING, MemBase::Unknown, CONSTANT, 4, align_at_offset(64, in_queue)),
    ))
}

pub(super) fn is_in_segment(m: Site, space: u32) -> Option<Reg> {
    let [_, high] = m.halves(m.reg(2));
    Some(if is_global_scratch(m, Some(space)) {
        m.to(m.reg(0)).icmp(
            "ult",
            m.xor(high, hardware_value(m, S_MOV_B32, S32, reg::SRC_FLAT_SCRATCH_BASE_HI)),
            1 << 26,
        )
    } else {
        m.to(m.reg(0)).icmp("eq", high, aperture(m, space)?)
    })
}
