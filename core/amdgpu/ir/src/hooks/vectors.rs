//! Which loads and stores are worth merging.

use amdgpu::address_space::PRIVATE;
use amdgpu_facts::Feature;
use ir_passes::memory::vectorize::Hooks;

use super::addresses::allows_unaligned;
use crate::prelude::*;

impl Hooks for Gcn {
    /// Only scalar loads move more than four dwords.
    fn widest_vector(&self, op: Op, lane_bits: u32) -> u32 {
        if op == Op::Load && lane_bits >= 32 { 512 } else { 128 }
    }

    fn least_vector_align(&self, space: u32) -> u64 {
        if space == PRIVATE && !allows_unaligned(&self.st, Feature::UnalignedScratchAccess) { 4 } else { 1 }
    }
}
