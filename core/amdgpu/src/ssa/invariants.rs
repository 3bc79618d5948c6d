//! What loop-invariant code motion asks of the target.

use crate::prelude::*;

impl codegen::invariants::Hooks for Gcn {
    /// The registers that the function may use and still reach the least occupancy that its work groups allow.
    fn pressure_limits(&self, func: &Function) -> Vec<u32> {
        let info = func.info();
        let waves = info.occupancy_bounds().0;
        let scalar = info.st.max_sgprs_for_waves(waves, true).min(info.max_sgprs());
        let vector = info.st.max_vgprs_for_waves(waves, info.dynamic_vgpr_block).min(info.vector_budget);
        let is_scalar = |set| facts().class_pressure_sets(class::SReg_32).any(|it| it == set);
        (0..facts().num_pressure_sets()).map(|set| if is_scalar(set) { scalar } else { vector }).collect()
    }
}
