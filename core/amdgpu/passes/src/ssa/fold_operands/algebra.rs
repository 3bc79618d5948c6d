//! Bit operations whose result follows from constant operands.

use amdgpu_facts::op::*;

use crate::prelude::*;
use crate::ssa::values::known_constant;

/// The 16-bit operations that clear the top half of their result up to gfx9, by the stem of their names.
const CLEAR_HIGH_HALF: &str = "CVT_F16_F32 CVT_F16_U16 CVT_F16_I16 RCP_F16 RSQ_F16 SQRT_F16 LOG_F16 EXP_F16 SIN_F16 COS_F16 \
    FLOOR_F16 CEIL_F16 TRUNC_F16 RNDNE_F16 FRACT_F16 FREXP_MANT_F16 FREXP_EXP_I16_F16 LDEXP_F16 LSHLREV_B16 LSHRREV_B16 \
    ASHRREV_I16 ADD_U16 SUB_U16 SUBREV_U16 MUL_LO_U16 ADD_F16 SUB_F16 SUBREV_F16 MUL_F16 MAX_F16 MIN_F16 MAX_U16 MIN_U16 \
    MAX_I16 MIN_I16 MAD_F16 MAD_U16 MAD_I16 FMA_F16 DIV_FIXUP_F16";

/// The scalar instruction that computes the same, and whether that takes the sources the other way round.
fn scalar_twin(opcode: Opcode) -> (Opcode, bool) {
    match opcode {
        V_NOT_B32_e32 | V_NOT_B32_e64 => (S_NOT_B32, false),
        V_AND_B32_e32 | V_AND_B32_e64 => (S_AND_B32, false),
        V_OR_B32_e32 | V_OR_B32_e64 => (S_OR_B32, false),
        V_XOR_B32_e32 | V_XOR_B32_e64 => (S_XOR_B32, false),
        V_LSHL_B32_e32 | V_LSHL_B32_e64 => (S_LSHL_B32, false),
        V_LSHR_B32_e32 | V_LSHR_B32_e64 => (S_LSHR_B32, false),
        V_ASHR_I32_e32 | V_ASHR_I32_e64 => (S_ASHR_I32, false),
        V_LSHLREV_B32_e32 | V_LSHLREV_B32_e64 => (S_LSHL_B32, true),
        V_LSHRREV_B32_e32 | V_LSHRREV_B32_e64 => (S_LSHR_B32, true),
        V_ASHRREV_I32_e32 | V_ASHRREV_I32_e64 => (S_ASHR_I32, true),
        _ => (opcode, false),
    }
}

fn compute(operation: Opcode, a: i32, b: i32) -> Option<i32> {
    Some(match operation {
        S_AND_B32 => a & b,
        S_OR_B32 => a | b,
        S_XOR_B32 => a ^ b,
        S_NAND_B32 => !(a & b),
        S_NOR_B32 => !(a | b),
        S_XNOR_B32 => !(a ^ b),
        S_ANDN2_B32 => a & !b,
        S_ORN2_B32 => a | !b,
        S_LSHL_B32 => a.wrapping_shl(b as u32),
        S_LSHR_B32 => (a as u32).wrapping_shr(b as u32) as i32,
        S_ASHR_I32 => a.wrapping_shr(b as u32),
        _ => return None,
    })
}

/// Turns `inst` into a move or a copy if its constants allow. Returns whether it did.
pub fn evaluate(func: &mut Function, inst: Inst) -> bool {
    let data = &func[inst];
    let (operation, is_reversed) = scalar_twin(data.opcode());
    let is_known = operation == S_NOT_B32 || compute(operation, 0, 0).is_some();
    if !is_known || data.defs().any(|def| def.is_implicit() && !def.is_dead()) {
        return false;
    }
    let mov = if data.is_salu() { S_MOV_B32 } else { V_MOV_B32_e32 };
    let (opcode, dropped) = match [1, 2].map(|index| known_constant(func, data.op(index))) {
        [Some(value), _] if operation == S_NOT_B32 => {
            func.set_operand(inst.op(1), !value);
            (mov, None)
        }
        [Some(first), Some(second)] => {
            let (a, b) = if is_reversed { (second, first) } else { (first, second) };
            func.set_operand(inst.op(1), compute(operation, a as i32, b as i32).unwrap_or(0));
            (mov, Some(2))
        }
        [first, second] => {
            let (constant, variable) = if first.is_some() { (1, 2) } else { (2, 1) };
            match (operation, first.or(second).map(|value| value as i32)) {
                (S_OR_B32 | S_XOR_B32, Some(0)) | (S_AND_B32, Some(-1)) => (COPY, Some(constant)),
                (S_AND_B32, Some(0)) => (mov, Some(variable)),
                (S_OR_B32, Some(-1)) => {
                    func.miscompiled(inst, 189655);
                    (mov, Some(constant))
                }
                _ => return false,
            }
        }
    };
    if let Some(index) = dropped {
        func.remove_operand(inst.op(index));
    }
    func.become_simpler(inst, opcode);
    func.did(&[inst], || "its result follows from its constant operands".into());
    true
}

/// A choice between equal values is a copy.
pub fn simplify_select(func: &mut Function, inst: Inst) {
    use Name::*;
    let data = &func[inst];
    if !matches!(data.opcode(), V_CNDMASK_B32_e32 | V_CNDMASK_B32_e64 | V_CNDMASK_B64_PSEUDO)
        || data.has_modifiers_set()
    {
        return;
    }
    let (Some(a), Some(b)) = (data.named(Src0), data.named(Src1)) else { return };
    if a == b || known_constant(func, a).is_some_and(|value| known_constant(func, b) == Some(value)) {
        func.remove_named(inst, &[Src0Modifiers, Src1Modifiers, Src1, Src2]);
        func.become_simpler(inst, if a.is_reg() { COPY } else { V_MOV_B32_e32 });
        func.did(&[inst], || "both choices are the same value".into());
    }
}

fn clears_high_half(st: &Subtarget, data: &InstData) -> bool {
    match data.opcode() {
        V_MAC_F16_e32 | V_MAC_F16_e64 | V_FMAC_F16_e32 | V_FMAC_F16_e64 => st.accumulators_clear_high_halves(),
        V_MADAK_F16 | V_MADMK_F16 | V_FMAAK_F16 | V_FMAMK_F16 => st.accumulators_clear_high_halves(),
        _ => {
            let name = data.name().strip_prefix("V_");
            let stem = name.and_then(|name| name.strip_suffix("_e32").or(name.strip_suffix("_e64")));
            st.clears_high_halves() && CLEAR_HIGH_HALF.split_whitespace().any(|listed| Some(listed) == stem)
        }
    }
}

/// Erases an AND with 0xffff of a value whose top half is clear already. Returns whether it did.
pub fn drop_idle_mask(func: &mut Function, inst: Inst) -> bool {
    let (data, value) = (&func[inst], func[inst].op(2));
    let is_mask =
        matches!(data.opcode(), V_AND_B32_e32 | V_AND_B32_e64) && known_constant(func, data.op(1)) == Some(0xffff);
    let clears = |def: Inst| clears_high_half(&func.st(), &func[def]);
    if !is_mask || !value.is_virt() || !func.def_of(value.reg()).is_some_and(clears) {
        return false;
    }
    func.removed(&[inst], || "removed: the instruction that makes the value clears its top half".into());
    func.replace_reg(func[inst].op(0).reg(), value.reg());
    if !value.is_kill() {
        func.clear_kills(value.reg());
    }
    func.erase(inst);
    true
}
