//! The size of an instruction's encoding.

use mir::{Symbol, inline_asm};

use crate::prelude::*;

pub fn of(func: &Function, inst: Inst) -> u32 {
    let (data, st) = (&func[inst], &func.info().st);
    let size_of = |opcode| st.encoded(opcode).map_or(0, |real| facts().desc(real).size());
    let size = size_of(data.opcode());
    if data.family().contains(Family::FIXED_SIZE) {
        // The assembler may add a no-op to avoid the branch offset that this CPU gets wrong.
        size + if data.is_branch() && st.has(Feature::Offset3fBug) { 4 } else { 0 }
    } else if data.is_valu() || data.is_salu() {
        let real = st.encoded(data.opcode()).unwrap_or(data.opcode());
        let is_literal =
            |(index, &operand): (usize, &Operand)| !operand.is_reg() && !func.is_inline_for(real, index, operand);
        size + if !data.is_dpp() && data.explicit().iter().enumerate().any(is_literal) { 4 } else { 0 }
    } else if data.is_mimg() {
        let addresses =
            data.index_of(Name::Vaddr0).zip(data.index_of(Name::Srsrc)).map_or(0, |(first, end)| end - first);
        8 + 4 * ((addresses as u32 + 2) / 4)
    } else if data.is_bundle() {
        func.bundle(inst).skip(1).map(|member| of(func, member)).fold(0, u32::saturating_add)
    } else if let Some(Symbol::External(text)) =
        data.op(inline_asm::TEXT).as_symbol().map(|it| it.symbol).filter(|_| data.is_inline_asm())
    {
        func.text(text).lines().map(|line| asm_line_size(st, line)).fold(0, u32::saturating_add)
    } else if data.opcode() == op::V_FMA_MIX_F16_t16 {
        size_of(op::V_FMA_MIXLO_F16)
    } else if data.is_meta() {
        0
    } else {
        forms::d16_low(data.opcode()).map_or(size, size_of)
    }
}

/// Each statement of inline assembly is taken to be the longest instruction.
fn asm_line_size(st: &Subtarget, line: &str) -> u32 {
    let statement = line.split(';').next().unwrap_or("").trim();
    let reserved = statement.strip_prefix(".space").and_then(|size| size.trim().parse::<i32>().ok());
    match reserved {
        Some(bytes) => bytes.max(0) as u32,
        None if statement.is_empty() => 0,
        None if st.has(Feature::NsaEncoding) => 20,
        None if st.has(Feature::Vop3Literal) => 12,
        None => 8,
    }
}
