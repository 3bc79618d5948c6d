//! Inline constants: the values that an operand can hold without a literal.

use crate::prelude::*;

/// ±0.5, ±1, ±2, ±4 and 1/(2π), in the order of their encodings.
pub(crate) const FLOATS_F16: [u16; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
pub(crate) const FLOATS_BF16: [u16; 9] = [0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000, 0x4080, 0xc080, 0x3e22];
const INVERSE_TWO_PI_F32: u32 = 0x3e22_f983;
const INVERSE_TWO_PI_F64: i64 = 0x3fc4_5f30_6dc9_c882;

pub fn is_inline_int(value: i64) -> bool {
    (-16..=64).contains(&value)
}

impl Subtarget {
    /// Only the low 32 bits count.
    pub fn is_inline_32(&self, value: i64) -> bool {
        let bits = value as u32;
        is_inline_int((bits as i32).into())
            || bits == INVERSE_TWO_PI_F32 && self.has(Feature::Inv2piInlineImm)
            || [0.5, 1.0, 2.0, 4.0].contains(&f32::from_bits(bits).abs())
    }

    pub fn is_inline_64(&self, value: i64) -> bool {
        is_inline_int(value)
            || value == INVERSE_TWO_PI_F64 && self.has(Feature::Inv2piInlineImm)
            || [0.5, 1.0, 2.0, 4.0].contains(&f64::from_bits(value as u64).abs())
    }
}

fn is_inline_16(value: i64, floats: &[u16]) -> bool {
    (-0x8000..=0xffff).contains(&value) && (is_inline_int((value as i16).into()) || floats.contains(&(value as u16)))
}

/// A packed operand reads an integer constant as 32 bits, and a float as its low half.
fn is_inline_packed(value: i64, floats: &[u16]) -> bool {
    is_inline_int((value as i32).into()) || u16::try_from(value as u32).is_ok_and(|low| floats.contains(&low))
}

/// Whether a 64-bit operand can take `value` as a 32-bit literal, which a float reads as its high half.
pub fn fits_literal(value: i64, is_f64: bool) -> bool {
    if is_f64 { value as u32 == 0 } else { u32::try_from(value).is_ok() || i32::try_from(value).is_ok() }
}

/// Whether `value` needs no literal in an operand of this type. In one that is not a source, none does.
pub fn is_inline(st: &Subtarget, value: i64, ty: OperandType) -> bool {
    use OperandType::*;
    let is_inverse_two_pi = value == INVERSE_TWO_PI_F64 || value as u32 == INVERSE_TWO_PI_F32;
    match ty {
        _ if is_inverse_two_pi && ty.is_source() && !st.has(Feature::Inv2piInlineImm) => false,
        SrcInt32 | SrcFp32 | InlineInt32 | InlineFp32 | SrcV2Fp32 | SrcV2Int32 | AccInt32 | AccFp32 | SplitBarrier => {
            st.is_inline_32(value)
        }
        SrcV2Int16 | InlineV2Int16 => st.is_inline_32(value) || value as u32 == INVERSE_TWO_PI_F32,
        SrcInt64 | SrcFp64 | InlineInt64 | InlineFp64 | AccFp64 => st.is_inline_64(value),
        SrcInt16 | InlineInt16 => is_inline_int(value),
        SrcFp16 | InlineFp16 | SrcBf16 | InlineBf16 if !st.has_16_bit_constants() => false,
        SrcFp16 | InlineFp16 => is_inline_16(value, &FLOATS_F16),
        SrcBf16 | InlineBf16 => is_inline_16(value, &FLOATS_BF16),
        SrcV2Fp16Splat if st.splats_packed_constants() => {
            is_inline_int((value as i32).into())
                || (value as u16 == (value >> 16) as u16 && is_inline_packed(value & 0xffff, &FLOATS_F16))
        }
        SrcV2Fp16 | InlineV2Fp16 | SrcV2Fp16Splat => is_inline_packed(value, &FLOATS_F16),
        SrcV2Bf16 | InlineV2Bf16 => is_inline_packed(value, &FLOATS_BF16),
        SrcNoInlineV2Fp16 | Kimm32 | Kimm16 | Kimm64 => false,
        Av64Pseudo => st.is_inline_32(value) && st.is_inline_32(value >> 32),
        Unknown | Immediate | Register | Memory | PcRelative | Generic | InputMods | SdwaVopcDst => true,
    }
}

/// The forms of a multiply-add with a literal addend, and with a literal factor.
pub fn literal_forms(opcode: Opcode) -> Option<[Opcode; 2]> {
    use op::*;
    Some(match opcode {
        V_MAD_F32_e64 => [V_MADAK_F32, V_MADMK_F32],
        V_FMA_F32_e64 => [V_FMAAK_F32, V_FMAMK_F32],
        V_MAD_F16_e64 => [V_MADAK_F16, V_MADMK_F16],
        V_FMA_F16_e64 | V_FMA_F16_gfx9_e64 => [V_FMAAK_F16, V_FMAMK_F16],
        V_FMA_F16_gfx9_t16_e64 => [V_FMAAK_F16_t16, V_FMAMK_F16_t16],
        V_FMA_F16_gfx9_fake16_e64 => [V_FMAAK_F16_fake16, V_FMAMK_F16_fake16],
        V_FMA_F64_e64 => [V_FMAAK_F64, V_FMAMK_F64],
        _ => return None,
    })
}
