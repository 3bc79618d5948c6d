//! The size of an instruction's encoding.

use amdgpu_facts::operand_type;
use mir::{Symbol, inline_asm};

use super::constants::fits_literal;
use crate::prelude::*;

pub fn of(func: &Function, inst: Inst) -> u32 {
    let (data, st) = (&func[inst], &func.info().st);
    let size_of = |opcode| st.encoded(opcode).map_or(0, |real| facts().desc(real).size());
    let size = size_of(data.opcode());
    if data.family().contains(Family::FIXED_SIZE) {
        // The assembler may add a no-op to avoid the branch offset that this CPU gets wrong.
        size + if data.is_branch() && st.has(Feature::Offset3fBug) { 4 } else { 0 }
    } else if data.is_valu() || data.is_salu() {
        size + literal_size(func, data)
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
    } else if matches!(data.opcode(), op::V_FMA_MIX_F16_t16 | op::V_FMA_MIX_BF16_t16) {
        size_of(op::V_FMA_MIXLO_F16)
    } else if data.is_meta() {
        0
    } else {
        forms::d16_low(data.opcode()).map_or(size, size_of)
    }
}

/// The bytes that follow an ALU instruction for the first operand that is neither a register nor an inline constant.
fn literal_size(func: &Function, data: &InstData) -> u32 {
    let st = func.st();
    let real = st.encoded(data.opcode()).unwrap_or(data.opcode());
    let is_literal =
        |&(index, &operand): &(usize, &Operand)| !operand.is_reg() && !func.is_inline_for(real, index, operand);
    let Some((index, literal)) = data.explicit().iter().enumerate().find(is_literal) else { return 0 };
    let fits_word = match operand_type(real, index) {
        _ if data.is_dpp() => return 0,
        OperandType::SrcFp64 => literal.is_imm() && fits_literal(literal.imm(), true),
        OperandType::SrcInt64 => literal.is_imm() && fits_literal(literal.imm(), false),
        _ => true,
    };
    if fits_word || !st.has(Feature::Has64BitLiterals) { 4 } else { 8 }
}

/// Each statement of inline assembly is taken to be the longest instruction.
fn asm_line_size(st: &Subtarget, line: &str) -> u32 {
    let statement = line.split(';').next().unwrap_or("").trim();
    let reserved = statement.strip_prefix(".space").and_then(|size| size.trim().parse::<i32>().ok());
    match reserved {
        Some(bytes) => bytes.max(0) as u32,
        None if statement.is_empty() => 0,
        None if st.has(Feature::NsaEncoding) => 20,
        None if st.has(Feature::Gfx950Insts) || st.has(Feature::Gfx1250Insts) => 16,
        None if st.has(Feature::Vop3Literal) => 12,
        None => 8,
    }
}
