//! The last argument of a buffer or image intrinsic: a cache policy, among bits that mean other things.

use amdgpu::subtarget::Generation;

use crate::prelude::*;

/// It makes the access volatile, and is not for the hardware.
pub const VOLATILE: u64 = 1 << 31;

/// Those that the instruction's `cpol` takes.
pub fn known_bits(st: &Subtarget) -> u64 {
    if st.generation() >= Generation::Gfx12 { 0b11_1111 } else { 0b1_0111 }
}

/// The `cpol` and the `swz` of a buffer instruction.
pub fn fields(st: &Subtarget, bits: u64) -> [u64; 2] {
    let swizzle = if st.generation() >= Generation::Gfx12 { 6 } else { 3 };
    [bits & known_bits(st), bits >> swizzle & 1]
}

pub(crate) fn operands(at: At, st: &Subtarget, bits: u64) -> [Value; 2] {
    fields(st, bits).map(|it| at.target_int(Ty::I8, it))
}
