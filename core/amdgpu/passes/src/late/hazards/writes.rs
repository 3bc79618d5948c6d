//! Tells the kinds of write apart that later instructions may have to wait for.

use amdgpu::inst::modifier;

use crate::prelude::*;

const SDWA_WHOLE_DWORD: i64 = 6;

bitflags::bitflags! {
    /// The rare kinds of write that common instructions must wait for.
    #[derive(Clone, Copy, Default)]
    pub(super) struct Writes: u8 {
        const SCALAR_BY_VECTOR_ALU = 1;
        const PART_OF_VECTOR = 1 << 1;
        const M0 = 1 << 2;
    }
}

impl Writes {
    pub(super) fn of(func: &Function, data: &InstData) -> Writes {
        let writes_scalar = |it: &Operand| it.as_reg_mask().is_some() || it.is_def() && !func.is_vector(it.reg());
        let mut writes = Writes::empty();
        writes.set(Writes::SCALAR_BY_VECTOR_ALU, data.is_valu() && data.operands().iter().any(writes_scalar));
        writes.set(Writes::PART_OF_VECTOR, data.is_inline_asm() || writes_part(data));
        writes.set(Writes::M0, data.is_salu() && data.modifies_reg(reg::M0));
        writes
    }
}

/// Whether this leaves part of its result register as it was.
pub(super) fn writes_part(data: &InstData) -> bool {
    if !data.is_valu() {
        return false;
    }
    let selects_half = || data.named_imm(Name::Src0Modifiers) & modifier::DST_OP_SEL != 0;
    let selects_byte = || {
        data.traits().contains(OpTraits::WRITES_FP8_BYTE)
            && data.named_imm(Name::Src2Modifiers) & modifier::OP_SEL_0 != 0
    };
    (data.is_sdwa() && data.named(Name::DstSel).is_some_and(|select| select.imm() != SDWA_WHOLE_DWORD))
        || (data.has_operand(Name::OpSel) && (selects_half() || selects_byte()))
        || data.traits().contains(OpTraits::WRITES_FP4_BYTE)
}
