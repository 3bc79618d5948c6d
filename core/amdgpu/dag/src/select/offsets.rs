//! Which constants the memory instructions can hold, for the addresses of both selectors.

use std::ops::Range;

use amdgpu::prelude::{Feature, Subtarget};
use amdgpu::subtarget::Generation;
use ir::Int;
use ir_analysis::values::KnownBits;

/// A sum on the stack with such an offset would be far out of range if its base were negative.
pub const SMALL_AND_NEGATIVE: Range<i64> = -0x3fff_ffff..0;

/// The three families of flat instructions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Segment {
    Flat,
    Global,
    Scratch,
}

impl Segment {
    pub fn holds(self, st: &Subtarget, offset: i64) -> bool {
        match self {
            Segment::Scratch => st.fits_scratch_offset(offset) && (offset >= 0 || self.goes_below_zero(st)),
            _ => st.fits_flat_offset(offset, self == Segment::Global),
        }
    }

    fn goes_below_zero(self, st: &Subtarget) -> bool {
        match self {
            Segment::Flat => st.fits_flat_offset(-1, false),
            Segment::Global => true,
            Segment::Scratch => !st.has(Feature::NegativeScratchOffsetBug),
        }
    }

    /// As much of an offset as the instruction holds, and the rest.
    pub fn split(self, st: &Subtarget, offset: i64) -> (i64, i64) {
        let mut held =
            if offset >= 0 || self.goes_below_zero(st) { offset % (1 << (st.flat_offset_bits() - 1)) } else { 0 };
        if !self.holds(st, held) {
            held -= held % 4;
        }
        (held, offset - held)
    }
}

/// How a constant that is too large for a global instruction is added to a base in SGPRs.
pub enum FarOffset {
    /// The instruction holds the first part, and a VGPR the second.
    Split(i64, i64),
    ScalarSum,
    /// It can read the base and the literals at once.
    VectorSum,
}

/// `has_offset` says whether the instruction has a field for a constant.
pub fn far_offset(st: &Subtarget, bytes: i64, has_offset: bool) -> FarOffset {
    let (held, rest) = if has_offset { Segment::Global.split(st, bytes) } else { (0, bytes) };
    if bytes > 0 && rest <= if st.has(Feature::Gfx1250Insts) { i32::MAX.into() } else { u32::MAX.into() } {
        return FarOffset::Split(held, rest);
    }
    let literals = [bytes, bytes >> 32].into_iter().filter(|&half| !st.is_inline_32((half as i32).into()));
    let is_cheaper = st.constant_bus_limit(amdgpu::prelude::op::V_ADD_U32_e64) as usize > literals.count();
    if is_cheaper { FarOffset::VectorSum } else { FarOffset::ScalarSum }
}

/// A scalar load's field for an offset in bytes. Only a load from a pointer takes a negative one, and only beside a register.
pub fn scalar_field(st: &Subtarget, bytes: i64, is_buffer: bool, has_register: bool) -> Option<i64> {
    let fits_signed = |bits: u32| matches!(bytes >> (bits - 1), -1 | 0) && (bytes >= 0 || has_register);
    let fits = match st.generation() {
        Generation::Gfx12 => fits_signed(24),
        Generation::Gfx9 | Generation::Gfx10 | Generation::Gfx11 if !is_buffer => fits_signed(20),
        _ if st.scalar_offsets_count_bytes() => (0..1 << 20).contains(&bytes),
        _ => return (bytes % 4 == 0 && (0..1 << 10).contains(&bytes)).then_some(bytes / 4),
    };
    fits.then_some(bytes)
}

/// gfx7 can have a count of dwords after the instruction.
pub fn scalar_literal(bytes: i64) -> Option<i64> {
    (bytes % 4 == 0 && u32::try_from(bytes / 4).is_ok()).then_some(bytes / 4)
}

/// The oldest CPUs check the register of an LDS address alone against the bounds.
pub fn lds_takes_negative_base(st: &Subtarget) -> bool {
    st.has_usable_ds_offset() || st.has(Feature::UnsafeDsOffsetFolding)
}

/// Whether two elements of `size` bytes from `offset` on fit the fields of one LDS instruction.
pub fn fits_lds_pair(offset: i64, size: i64) -> bool {
    offset % size == 0 && (0..i64::from(u8::MAX)).contains(&(offset / size))
}

pub fn fits_buffer(st: &Subtarget, offset: i64) -> bool {
    (0..=st.max_buffer_offset().into()).contains(&offset)
}

pub fn scratch_takes_negative_registers(st: &Subtarget) -> bool {
    st.generation() >= Generation::Gfx12
}

/// gfx11 interleaves the lanes of scratch wrongly if the two low bits of the parts overflow. `known` gives the bits of the
/// VGPR and of the SGPR.
pub fn may_carry_out_of_dword(st: &Subtarget, offset: i64, known: impl FnOnce() -> [KnownBits; 2]) -> bool {
    if st.generation() != Generation::Gfx11 {
        return false;
    }
    let low_bits = |known: KnownBits| (!&known.zero).to_u64().unwrap_or(u64::MAX) & 3;
    let [lanes, base] = known();
    low_bits(lanes) + low_bits(base.add_with_carry(&Int::new(32, offset).into(), false)) >= 4
}
