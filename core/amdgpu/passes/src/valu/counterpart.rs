//! The vector opcode that does what a scalar one does.

use crate::prelude::*;

/// Operations whose vector form has the same name: `S_NAME` becomes `V_NAME_e64`.
#[rustfmt::skip]
const SAME_NAME: &[&str] = &[
    "MUL_HI_U32", "MUL_HI_I32", "AND_B32", "OR_B32", "XOR_B32", "MIN_I32", "MIN_U32", "MAX_I32", "MAX_U32", "BFE_U32",
    "BFE_I32", "BFM_B32", "CVT_F32_I32", "CVT_F32_U32", "CVT_I32_F32", "CVT_U32_F32", "CVT_F32_F16", "CVT_F16_F32",
];

/// The same, for both `_F32` and `_F16`.
#[rustfmt::skip]
const FLOAT_OPERATIONS: &[&str] = &[
    "CEIL", "FLOOR", "TRUNC", "RNDNE", "ADD", "SUB", "MUL", "FMAC", "MIN", "MAX", "MINIMUM", "MAXIMUM", "EXP", "LOG", "RCP",
    "RSQ", "SQRT",
];

pub(super) fn vector_opcode(st: &Subtarget, scalar: Opcode) -> Option<Opcode> {
    use op::*;
    Some(match scalar {
        S_ADD_I32 => V_ADD_CO_U32_e32,
        S_SUB_I32 => V_SUB_CO_U32_e32,
        S_ADDC_U32 => V_ADDC_U32_e32,
        S_SUBB_U32 => V_SUBB_U32_e32,
        S_ADD_U32 => V_ADD_CO_U32_e32,
        S_SUB_U32 => V_SUB_CO_U32_e32,
        S_ADD_U64_PSEUDO => V_ADD_U64_PSEUDO,
        S_SUB_U64_PSEUDO => V_SUB_U64_PSEUDO,
        S_MUL_I32 => V_MUL_LO_U32_e64,
        S_MUL_U64 if st.has_vector_mul_64() => V_MUL_U64_e64,
        S_LSHL_B32 if st.has_value_first_shifts() => V_LSHL_B32_e32,
        S_LSHR_B32 if st.has_value_first_shifts() => V_LSHR_B32_e32,
        S_ASHR_I32 if st.has_value_first_shifts() => V_ASHR_I32_e32,
        S_LSHL_B64 if st.has_value_first_shifts() => V_LSHL_B64_e64,
        S_LSHR_B64 if st.has_value_first_shifts() => V_LSHR_B64_e64,
        S_ASHR_I64 if st.has_value_first_shifts() => V_ASHR_I64_e64,
        S_SEXT_I32_I8 => V_BFE_I32_e64,
        S_SEXT_I32_I16 => V_BFE_I32_e64,
        S_MOV_B32 => V_MOV_B32_e32,
        S_BREV_B32 => V_BFREV_B32_e32,
        S_NOT_B32 => V_NOT_B32_e32,
        S_BCNT1_I32_B32 => V_BCNT_U32_B32_e64,
        S_FF1_I32_B32 => V_FFBL_B32_e32,
        S_FLBIT_I32_B32 => V_FFBH_U32_e32,
        S_FLBIT_I32 => V_FFBH_I32_e64,
        S_CMP_LG_I32 => V_CMP_NE_I32_e64,
        S_CMP_LG_U32 => V_CMP_NE_U32_e64,
        S_CMP_LG_U64 => V_CMP_NE_U64_e64,
        S_CBRANCH_SCC0 => S_CBRANCH_VCCZ,
        S_CBRANCH_SCC1 => S_CBRANCH_VCCNZ,
        S_CVT_PK_RTZ_F16_F32 => V_CVT_PKRTZ_F16_F32_e64,
        S_FMAMK_F32 => V_FMAMK_F32,
        S_FMAAK_F32 => V_FMAAK_F32,
        S_CVT_HI_F32_F16 => by_name(st, S_CVT_F32_F16)?,
        _ => by_name(st, scalar)?,
    })
}

/// A shift's vector form, which takes the amount first.
pub(super) fn reversed_shift(st: &Subtarget, scalar: Opcode) -> Option<Opcode> {
    Some(match scalar {
        op::S_LSHL_B32 => op::V_LSHLREV_B32_e64,
        op::S_ASHR_I32 => op::V_ASHRREV_I32_e64,
        op::S_LSHR_B32 => op::V_LSHRREV_B32_e64,
        op::S_LSHL_B64 if st.has_short_64_bit_shift() => op::V_LSHLREV_B64_pseudo_e64,
        op::S_LSHL_B64 => op::V_LSHLREV_B64_e64,
        op::S_ASHR_I64 => op::V_ASHRREV_I64_e64,
        op::S_LSHR_B64 => op::V_LSHRREV_B64_e64,
        _ => return None,
    })
}

fn by_name(st: &Subtarget, scalar: Opcode) -> Option<Opcode> {
    let name = facts().opcode_name(scalar);
    let name = name.strip_prefix("S_").or_else(|| name.strip_prefix("V_S_")?.strip_suffix("_e64"))?;
    let float_operation = name.strip_suffix("_F32").or(name.strip_suffix("_F16"));
    if !(SAME_NAME.contains(&name)
        || name.starts_with("CMP_")
        || float_operation.is_some_and(|it| FLOAT_OPERATIONS.contains(&it)))
    {
        return None;
    }
    let halves = if !name.contains("F16") {
        ""
    } else if st.uses_real_true16() {
        "_t16"
    } else {
        "_fake16"
    };
    facts().opcode_named(&format!("V_{name}{halves}_e64"))
}
