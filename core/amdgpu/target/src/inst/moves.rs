//! Moves of constants, and folding such a constant into a copy.

use super::constants;
use crate::prelude::*;

/// The constant that `inst` puts into its result.
pub fn constant_of(data: &InstData) -> Option<i64> {
    use op::*;
    let value = data.op(1).as_imm()?;
    match data.opcode() {
        V_MOV_B32_e32 | S_MOV_B32 | S_MOVK_I32 | S_MOV_B64 | V_MOV_B64_e32 | V_ACCVGPR_WRITE_B32_e64 => Some(value),
        AV_MOV_B32_IMM_PSEUDO | AV_MOV_B64_IMM_PSEUDO | S_MOV_B64_IMM_PSEUDO | V_MOV_B64_PSEUDO => Some(value),
        S_BREV_B32 | V_BFREV_B32_e32 | V_BFREV_B32_e64 => Some((value as i32).reverse_bits().into()),
        S_NOT_B32 | V_NOT_B32_e32 | V_NOT_B32_e64 => Some((!(value as i32)).into()),
        _ => None,
    }
}

/// The part `index` of a 64-bit constant, sign-extended.
pub fn part_of_constant(value: i64, index: SubReg) -> Option<i64> {
    if index.is_none() {
        return Some(value);
    }
    let (offset, bits) = (facts().sub_reg_offset(index), facts().sub_reg_bits(index));
    (matches!(bits, 16 | 32) && offset + bits <= 64).then(|| value << (64 - offset - bits) >> (64 - bits))
}

/// The index of the source, if `data` only passes a value on, so that its users could take that value directly.
pub fn foldable_source(data: &InstData) -> Option<usize> {
    use op::*;
    match data.opcode() {
        V_MOV_B16_t16_e32 | V_MOV_B16_t16_e64 => Some(2),
        V_MOV_B32_e32 | V_MOV_B32_e64 | V_MOV_B64_PSEUDO | V_MOV_B64_e32 | V_MOV_B64_e64 | COPY | WWM_COPY => Some(1),
        S_MOV_B32 | S_MOV_B64 | S_MOV_B64_IMM_PSEUDO | AV_MOV_B32_IMM_PSEUDO | AV_MOV_B64_IMM_PSEUDO => Some(1),
        V_ACCVGPR_WRITE_B32_e64 | V_ACCVGPR_READ_B32_e64 | V_ACCVGPR_MOV_B32 => Some(1),
        _ => None,
    }
}

/// Turns a copy of the constant that `def` makes into a move of it. Returns whether it did.
pub fn fold_constant_into_copy(func: &mut Function, copy: Inst, def: Inst) -> bool {
    let (result, source) = (func[copy].op(0).reg(), func[copy].op(1));
    let Some(whole) = constant_of(&func[def]).filter(|_| func[def].op(0).reg() == source.reg()) else { return false };
    // A constant that has other users is repeated only where that takes no more code.
    let is_costly = match func.bits_of(source.reg()) {
        64 => source.sub().is_some(),
        32 => !func.st().is_inline_32(whole),
        _ => false,
    };
    let is_half = source.sub().is_some() && facts().sub_reg_bits(source.sub()) == 16;
    let class = func.class(result);
    if (is_costly && !func.has_one_use(source.reg()))
        || (is_half && (class.has_vgprs() || (result.is_virt() && source.sub() != sub::lo16)))
    {
        return false;
    }
    let Some(value) = part_of_constant(whole, source.sub()) else { return false };
    let Some((opcode, result)) = choose_move(func, result, is_half) else { return false };
    let ty = opcode.operand_type(1);
    if !ty.takes_literal() && !constants::is_inline(&func.st(), value, ty) {
        return false;
    }
    if is_half {
        func.set_part(copy.op(0), result.into());
    }
    func.set_opcode(copy, opcode);
    func.set_imm(copy.op(1), value);
    func.add_descriptor_implicits(copy);
    true
}

/// The first move that can write `result`, or the dword that it is half of, with that register.
fn choose_move(func: &mut Function, result: Reg, is_half: bool) -> Option<(Opcode, Reg)> {
    for opcode in [op::S_MOV_B32, op::V_MOV_B32_e32, op::S_MOV_B64, op::V_MOV_B64_PSEUDO, op::V_ACCVGPR_WRITE_B32_e64] {
        let written = func.operand_class(opcode, 0)?;
        let class =
            if is_half { facts().matching_super_class(written, func.class(result), sub::lo16) } else { Some(written) };
        let Some(class) = class else { continue };
        if result.is_phys() {
            let whole = if is_half { facts().matching_super_reg(result, sub::lo16, class)? } else { result };
            return class.contains(whole).then_some((opcode, whole));
        } else if func.constrain(result, class).is_some() {
            return Some((opcode, result));
        }
    }
    None
}
