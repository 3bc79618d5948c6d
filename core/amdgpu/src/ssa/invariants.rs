//! What loop-invariant code motion asks of the target.

use crate::prelude::*;

impl codegen::invariants::Hooks for Gcn {
    fn pressure_limits(&self, func: &Function) -> Vec<u32> {
        (0..facts().num_pressure_sets()).map(|set| crate::regs::pressure_limit(func, set)).collect()
    }
}
