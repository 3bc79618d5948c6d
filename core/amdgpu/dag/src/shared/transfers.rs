//! The fields and opcodes of named barriers, ordered counts, and loads that go straight to LDS.

use amdgpu::address_space::{GLOBAL, LOCAL};
use amdgpu::prelude::{Feature, Function, GcnFunction, Opcode, Subtarget, facts};
use amdgpu::subtarget::Generation;
use ir::{CallingConv, ValueId};
use mir::{MemBase, MemFlags, MemOperand};

/// The number of a named barrier is these bits of its address.
pub const BARRIER_SHIFT: u32 = 4;
pub const BARRIER_MASK: u64 = 63;

/// The offset of `DS_ORDERED_COUNT` says what it does.
pub fn ordered_count_fields(
    func: &Function,
    swaps: bool,
    index: u32,
    [releases, is_done]: [bool; 2],
) -> Result<u32, &'static str> {
    let generation = func.st().generation();
    let (counter, mut rest, mut dwords) = (index & 63, index & !63, 1);
    if generation >= Generation::Gfx10 {
        dwords = index >> 24 & 15;
        rest &= !(15 << 24);
    }
    if !(1..=4).contains(&dwords) {
        return Err("ds_ordered_count: dword count must be between 1 and 4");
    } else if rest != 0 {
        return Err("ds_ordered_count: bad index operand");
    } else if is_done && !releases {
        return Err("ds_ordered_count: wave_done requires wave_release");
    }
    let stage = match func.info().convention {
        CallingConv::AMDGPU_HS | CallingConv::AMDGPU_LS | CallingConv::AMDGPU_ES => {
            return Err("ds_ordered_count unsupported for this calling conv");
        }
        _ if generation >= Generation::Gfx11 => 0,
        CallingConv::AMDGPU_PS => 1,
        CallingConv::AMDGPU_VS => 2,
        CallingConv::AMDGPU_GS => 3,
        _ => 0,
    };
    let [releases, is_done, swaps] = [releases, is_done, swaps].map(u32::from);
    Ok(counter << 2 | releases << 8 | is_done << 9 | stage << 10 | swaps << 12 | (dwords - 1) << 14)
}

/// How opcodes name the size, if the CPU can move so many bytes to LDS.
fn size_name(st: &Subtarget, bytes: u64) -> Option<&'static str> {
    match (bytes, st.has(Feature::Gfx950Insts)) {
        _ if !st.has(Feature::VmemToLdsLoadInsts) => None,
        (1, _) => Some("UBYTE"),
        (2, _) => Some("USHORT"),
        (4, _) => Some("DWORD"),
        (12, true) => Some("DWORDX3"),
        (16, true) => Some("DWORDX4"),
        _ => None,
    }
}

pub fn buffer_to_lds_opcode(st: &Subtarget, bytes: u64, has_index: bool, has_lane_offset: bool) -> Option<Opcode> {
    let mode = match (has_index, has_lane_offset) {
        (false, false) => "OFFSET",
        (false, true) => "OFFEN",
        (true, false) => "IDXEN",
        (true, true) => "BOTHEN",
    };
    facts().opcode_named(&format!("BUFFER_LOAD_{}_LDS_{mode}", size_name(st, bytes)?))
}

pub fn global_to_lds_opcode(st: &Subtarget, bytes: u64) -> Option<Opcode> {
    facts().opcode_named(&format!("GLOBAL_LOAD_LDS_{}", size_name(st, bytes)?))
}

/// Such an instruction loads `bytes` from the `unknown` pointer into `space`, and stores a dword for each lane.
pub fn to_lds_accesses(mut mem: MemOperand, unknown: ValueId, space: u32, bytes: u64, offset: i64) -> [MemOperand; 2] {
    mem.flags.remove(MemFlags::LOAD | MemFlags::STORE);
    let mut store = MemOperand { flags: mem.flags | MemFlags::STORE, address_space: LOCAL, ..resized(mem, 4) };
    if space == GLOBAL {
        mem.offset = offset;
        store = MemOperand { offset, base_align: 4, ..store };
    }
    let flags = mem.flags | MemFlags::LOAD;
    [MemOperand { flags, base: MemBase::Value(unknown), address_space: space, ..resized(mem, bytes) }, store]
}

pub(crate) fn resized(mem: MemOperand, bytes: u64) -> MemOperand {
    let sized = MemOperand::new(mem.flags, mem.base, mem.address_space, bytes, mem.base_align);
    MemOperand { ty: sized.ty, range: None, ..mem }
}
