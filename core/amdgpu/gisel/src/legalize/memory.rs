//! Accesses to memory that need another pointer, another type or another opcode.

use mir::{MemBase, MemFlags, MemOperand};

use super::Cpu;
use super::prelude::*;
use super::rules::memory::{Access, as_dwords, holds_resources};

/// The memory of a load that can be moved anywhere.
pub(super) const UNCHANGING: MemFlags = MemFlags::LOAD.union(MemFlags::DEREFERENCEABLE).union(MemFlags::INVARIANT);

pub(super) fn load(m: Site) -> Option<Done> {
    let ([result, address], mem) = (m.regs(), m.mem(0)?);
    let ty = m.ty(result);
    if m.ty(address).address_space == Some(CONSTANT_32_BIT) {
        m.cast_input(1, G_ADDRSPACE_CAST, CONSTANT_POINTER);
        return Some(Changed);
    }
    if holds_resources(ty) {
        load_resources(m);
        return Some(Changed);
    }
    let bits = mem.ty?.bits().next_power_of_two();
    if !Access::new(st(m), G_LOAD, ty, m.ty(address), mem)?.can_read_on() || ty.bits() > bits {
        return None;
    }
    if ty.bits() == bits {
        m.edit(|b| b[m.inst].mems[0] = mem.slice(0, (bits / 8).into()));
        return Some(Changed);
    }
    let wide = rounded_up(ty);
    let all = m.load(G_LOAD, wide, address, MemOperand { ty: Some(wide), ..mem.slice(0, 0) });
    if !ty.is_vector() {
        m.trunc(result, all);
    } else if ty.bits().is_multiple_of(32) && matches!(ty.element_bits, 16 | 32 | 64 | 128 | 256) {
        m.extract(result, all, 0);
    } else {
        m.shorten(result, all);
    }
    Some(Replaced)
}

fn rounded_up(ty: Llt) -> Llt {
    if ty.is_vector() {
        ty.with_lanes(ty.lanes().next_power_of_two())
    } else {
        Llt::scalar(ty.bits().next_power_of_two())
    }
}

/// Has the instruction write dwords, from which its buffer resources are put together.
pub(super) fn load_resources(m: Site) {
    let (result, ty) = (m.reg(0), m.ty(m.reg(0)));
    let dwords = m.fresh(as_dwords(ty));
    m.step();
    if ty.is_vector() {
        m.inttoptr(result, m.bitcast(ty.with_bits(128), dwords));
    } else {
        m.join(result, &[0, 1, 2, 3].map(|place| m.element(dwords, m.int(S32, place))));
    }
    m.set_reg(0, dwords);
}

/// llc has no way to store through a constant pointer of 32 bits.
pub(super) fn store(m: Site) -> Option<Done> {
    if !holds_resources(m.ty(m.reg(0))) {
        return None;
    }
    m.set_reg(0, resources_as_dwords(m, m.reg(0)));
    Some(Changed)
}

pub(super) fn resources_as_dwords(m: Site, value: Reg) -> Reg {
    match m.ty(value) {
        ty if ty.is_vector() => m.bitcast(as_dwords(ty), m.ptrtoint(ty.with_bits(128), value)),
        ty => m.join(as_dwords(ty), &m.split(S32, value)),
    }
}

/// The instruction takes both values in one tuple.
pub(super) fn compare_and_swap(m: Site) -> Option<()> {
    let [result, address, expected, new] = m.regs();
    let both = m.join(m.ty(new).with_lanes(2), &[new, expected]);
    m.emit(build(G_AMDGPU_ATOMIC_CMPXCHG).def(result).reg(address).reg(both).mem(m.mem(0)?));
    Some(())
}

/// The intrinsic becomes an opcode with a memory operand, and a result of a size that the scalar unit loads.
pub(super) fn scalar_buffer_load(cpu: &Cpu, m: Site) -> Done {
    let (result, bits) = (m.reg(0), m.bits(m.reg(0)));
    let dword = (bits < 32 && cpu.st.has_scalar_subword_loads()).then(|| m.fresh(S32));
    if holds_resources(m.ty(result)) {
        load_resources(m);
        m.move_to(m.inst);
    }
    let mut ty = m.ty(m.reg(0));
    if cpu.wants_dwords(ty, ty.to_integer()) {
        ty = as_dwords(ty);
        m.cast_result(0, G_BITCAST, ty);
        m.move_to(m.inst);
    }
    m.set_opcode(match dword {
        None => G_AMDGPU_S_BUFFER_LOAD,
        Some(_) if bits == 8 => G_AMDGPU_S_BUFFER_LOAD_UBYTE,
        Some(_) => G_AMDGPU_S_BUFFER_LOAD_USHORT,
    });
    let mem = MemOperand::new(UNCHANGING, MemBase::Unknown, FLAT, bits.div_ceil(8).into(), m.natural_align(ty));
    m.edit(|b| {
        b.remove_operand(m.inst.op(1));
        b[m.inst].mems.push(mem);
    });
    if let Some(dword) = dword {
        m.set_reg(0, dword);
        m.step();
        m.trunc(result, dword);
    }
    let has_size = bits.is_power_of_two() || (bits == 96 && cpu.st.has(Feature::ScalarDwordx3Loads));
    if !has_size {
        if ty.is_vector() {
            m.step();
            m.pad_result(rounded_up(ty));
        } else {
            m.cast_result(0, G_TRUNC, rounded_up(ty));
        }
    }
    Changed
}
