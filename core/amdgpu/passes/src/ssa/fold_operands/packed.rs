//! Constants for packed instructions. With 16-bit halves, `op_sel` can make an inline constant out of a literal.

use super::plan::Source;
use crate::prelude::*;
use amdgpu::inst::constants::is_inline;
use amdgpu::inst::modifier::{OP_SEL_0, OP_SEL_1};

/// Whether the operand would read other 32-bit halves than those of the constant.
pub fn loses_high_half(func: &Function, at: OpRef, source: Source) -> bool {
    func.st().packed_repeats_low_constant()
        && func[at.inst].operand_type(at.index) == OperandType::SrcV2Fp32
        && source.imm().is_some_and(|value| value as u32 != (value >> 32) as u32)
}

pub fn can_select_halves(func: &Function, at: OpRef, value: i64) -> bool {
    use OperandType::*;
    let data = &func[at.inst];
    let is_matrix = data.is_mai() || data.is_wmma() || data.is_swmmac();
    let is_packed_operand = matches!(
        data.operand_type(at.index),
        SrcV2Fp16 | SrcV2Bf16 | SrcV2Int16 | SrcNoInlineV2Fp16 | InlineV2Fp16 | InlineV2Bf16 | InlineV2Int16
    );
    let ignores_selection = data.is_vop3() && !data.is_vop3p() && value as u16 != (value >> 16) as u16;
    data.is_packed()
        && is_packed_operand
        && !is_matrix
        && !ignores_selection
        && !(data.is_dot() && func.st().has_dot_op_sel_hazard())
}

/// An inline constant and a selection of its halves that together give `low` and `high`.
fn as_inline(st: &Subtarget, ty: OperandType, [low, high]: [u16; 2]) -> Option<(i64, i64)> {
    let pack = |low: u16, high: u16| i64::from(low) | i64::from(high) << 16;
    let mut ways = vec![(pack(low, high), OP_SEL_1)];
    if low == high {
        ways.extend([(low.into(), 0), ((low as i16).into(), 0)]);
        ways.extend((ty == OperandType::SrcV2Int16).then_some((pack(0, low), OP_SEL_0 | OP_SEL_1)));
    } else {
        ways.push((pack(high, low), OP_SEL_0));
    }
    ways.into_iter().find(|way| is_inline(st, way.0, ty))
}

/// Returns whether it found a way that needs no literal.
pub fn fold_inline(func: &mut Function, at: OpRef, value: i64) -> bool {
    let (st, data) = (func.st(), &func[at.inst]);
    let ty = data.operand_type(at.index);
    if is_inline(&st, value, ty) {
        func.set_operand(at, value);
        return true;
    }
    // A source's modifiers stand just before it.
    let modifiers_at = at.inst.op(at.index - 1);
    let Some(modifiers) = func[modifiers_at].as_imm() else { return false };
    let halves = [OP_SEL_0, OP_SEL_1].map(|bit| (value >> if modifiers & bit != 0 { 16 } else { 0 }) as u16);
    let opposite = match data.opcode() {
        _ if data.index_of(Name::Src1) != Some(at.index) || data.named_imm(Name::Clamp) != 0 => None,
        op::V_PK_ADD_U16 => Some(op::V_PK_SUB_U16),
        op::V_PK_SUB_U16 => Some(op::V_PK_ADD_U16),
        _ => None,
    };
    let same = as_inline(&st, ty, halves).zip(Some(data.opcode()));
    let way = same.or_else(|| as_inline(&st, ty, halves.map(u16::wrapping_neg)).zip(opposite));
    let Some(((constant, selection), opcode)) = way else { return false };
    func.set_imm(modifiers_at, modifiers & !(OP_SEL_0 | OP_SEL_1) | selection);
    func.set_operand(at, constant);
    func.set_opcode(at.inst, opcode);
    true
}
