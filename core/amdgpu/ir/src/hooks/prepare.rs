//! What codegenprepare asks.

use amdgpu::info::Convention;
use amdgpu_facts::Feature;
use ir_analysis::legality::ValueType;
use ir_analysis::values::Shapes;

use crate::prelude::*;

pub(super) const SHORT_DIVISION: Flag<bool> =
    Flag::switch("amdgpu-bypass-slow-div", true, "A 64-bit division first tests whether 32 bits will do.");

impl ir_passes::prepare::Hooks for Gcn {
    fn division_shortcut(&self) -> Option<(u32, u32)> {
        self.options.get(SHORT_DIVISION).then_some((64, 32))
    }

    fn is_modifier(&self, ir: &Module, value: ValueId) -> bool {
        ir.intrinsic(value) == Some(intrinsic::FABS) || ir.fneg_of(value).is_some()
    }

    fn has_free_abs(&self, ty: ValueType) -> bool {
        matches!(ty, ValueType::F32 | ValueType::F64)
            || matches!(ty, ValueType::F16 | ValueType::BF16) && self.st.has(Feature::Has16BitInsts)
    }

    fn allows_tail_calls(&self) -> bool {
        !self.convention.is_entry()
    }
}
