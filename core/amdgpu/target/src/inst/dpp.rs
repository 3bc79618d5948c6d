//! The few DPP controls that the double-precision unit has.

use crate::prelude::*;

/// One lane's value goes to its whole row.
const ROW_BROADCASTS: std::ops::RangeInclusive<i64> = 0x150..=0x15f;

/// Whether the DPP form `opcode` runs on that unit.
pub fn uses_double_unit(func: &Function, opcode: Opcode) -> bool {
    let st = func.st();
    if !st.has(Feature::Dpp64bit) {
        return false;
    }
    if opcode.traits().contains(OpTraits::DP_ALU_32_BIT) {
        return st.has(Feature::Gfx1250Insts);
    }
    has_vgpr_pair(func, opcode)
}

pub(crate) fn has_vgpr_pair(func: &Function, opcode: Opcode) -> bool {
    [Name::Vdst, Name::Src0, Name::Src1, Name::Src2].into_iter().any(|name| {
        let class = amdgpu_facts::operand_index(opcode, name).and_then(|index| func.operand_class(opcode, index));
        matches!(class, Some(class::VReg_64 | class::VReg_64_Align2))
    })
}

pub fn double_unit_takes(st: &Subtarget, control: i64) -> bool {
    match st.series() {
        Series::Gfx90a | Series::Gfx940 | Series::Gfx12 | Series::Gfx1250 => ROW_BROADCASTS.contains(&control),
        Series::Gfx6 | Series::Gfx7 | Series::Gfx8 | Series::Gfx9 | Series::Gfx10 | Series::Gfx11 => false,
    }
}
