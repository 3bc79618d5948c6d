//! What loop-invariant code motion asks of the target.

use crate::prelude::*;

impl codegen::invariants::Hooks for crate::hooks::Answers {
    fn pressure_limits(&self, func: &Function) -> Vec<u32> {
        (0..facts().num_pressure_sets()).map(|set| amdgpu::regs::pressure_limit(func, set)).collect()
    }
}
