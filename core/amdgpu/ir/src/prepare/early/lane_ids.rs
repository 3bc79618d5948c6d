//! Counting the lanes below this one gives the lane's number, which the work-item id may hold already.

use amdgpu_facts::intrinsic::{MBCNT_HI, WORKITEM_ID_X};
use ir::IntRange;
use ir_analysis::fits;

use super::Preparer;
use crate::prelude::*;

impl Preparer<'_> {
    pub(super) fn replace_lane_id(&self, ir: &mut Module, inst: ValueId) {
        let Some(new) = self.lane_id(ir, inst) else { return };
        self.cx.did(inst, || "follows from the work-item id, given the required size of the work-group");
        if ir.name(new).is_empty() && !ir.is_constant(new) {
            ir.take_name(new, inst);
        }
        ir.replace(inst, new);
    }

    fn lane_id(&self, ir: &mut Module, inst: ValueId) -> Option<ValueId> {
        let (st, [x, y, z]) = (&self.gcn.st, self.gcn.required_size?);
        let (wave, is_high) = (st.wave_size(), ir.intrinsic(inst) == Some(MBCNT_HI));
        if is_high && st.is_wave32() && x == wave {
            return Some(ir[inst].operands[1]);
        }
        let counts_all = match is_high {
            true => fits!(ir, [inst], "call(-1, @amdgcn.mbcnt.lo(-1, 0))").is_some() && self.knows_wave_size(),
            false => fits!(ir, [inst], "call(-1, 0)").is_some() && st.is_wave32(),
        };
        let rows_hold_whole_waves = (y <= 1 && z <= 1) || (x.is_power_of_two() && x >= wave);
        if !counts_all || !rows_hold_whole_waves {
            return None;
        }
        let mut b = Builder::before(ir, inst);
        let id = b.call_intrinsic(WORKITEM_ID_X, &[], &[]);
        if x > 0 {
            b.call_mut(id)?.result_attrs.set_range(IntRange { bits: 32, lower: 0, upper: (x as i32).into() });
        }
        Some(if x == wave { id } else { b.and(id, wave - 1) })
    }

    fn knows_wave_size(&self) -> bool {
        self.gcn.st.has(amdgpu_facts::Feature::Wavefrontsize32)
            || self.gcn.st.has(amdgpu_facts::Feature::Wavefrontsize64)
    }
}
