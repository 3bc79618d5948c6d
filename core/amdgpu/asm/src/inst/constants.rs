//! Constants in source operands: inline ones by their value, literals in hexadecimal.

use amdgpu_facts::OperandType::{self, *};

use amdgpu::Subtarget;
use mir::put;

const NAMES: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];

/// A format's bits for 0.5 and for 1/(2π), the place of its exponent, and its width.
struct Format(u64, u64, u32, u32);

const HALF: Format = Format(0x3800, 0x3118, 10, 16);
const BRAIN: Format = Format(0x3f00, 0x3e22, 7, 16);
const SINGLE: Format = Format(0x3f00_0000, 0x3e22_f983, 23, 32);
const DOUBLE: Format = Format(0x3fe0_0000_0000_0000, 0x3fc4_5f30_6dc9_c882, 52, 64);

fn float_name(bits: impl Into<u64>, Format(half, inverse_two_pi, exponent, width): Format) -> Option<&'static str> {
    let bits = bits.into();
    if bits == inverse_two_pi {
        return Some(if width == 64 { "0.15915494309189532" } else { NAMES[8] });
    }
    (0..8u64).find(|n| bits == (half + ((n / 2) << exponent)) | (n % 2) << (width - 1)).map(|n| NAMES[n as usize])
}

pub(super) fn print(value: i64, kind: OperandType, st: &Subtarget, out: &mut String) {
    let (wide, word, half) = (value as u64, value as u32, value as u16);
    let (as_word, as_half) = (i64::from(value as i32), i64::from(value as i16));
    let (integer, float, literal) = match kind {
        Unknown | PcRelative => return put!(out, "{value}"),
        SrcInt64 | InlineInt64 => (value, float_name(wide, DOUBLE), wide),
        // The literal is the high half of a double.
        SrcFp64 | InlineFp64 | AccFp64 => (value, float_name(wide, DOUBLE), if word == 0 { wide >> 32 } else { wide }),
        SrcInt16 | InlineInt16 => (as_word, float_name(word, SINGLE), half.into()),
        SrcFp16 | InlineFp16 => (as_half, float_name(half, HALF), half.into()),
        SrcBf16 | InlineBf16 => (as_half, float_name(half, BRAIN), word.into()),
        SrcV2Fp16Splat if st.is_gfx11_plus() => {
            (as_word, float_name(half, HALF).filter(|_| word >> 16 == half.into()), word.into())
        }
        SrcV2Fp16 | InlineV2Fp16 | SrcV2Fp16Splat => (as_word, float_name(word, HALF), word.into()),
        SrcV2Bf16 | InlineV2Bf16 => (as_word, float_name(word, BRAIN), word.into()),
        SrcNoInlineV2Fp16 => (as_word, None, word.into()),
        _ => (as_word, float_name(word, SINGLE), word.into()),
    };
    match float {
        _ if (-16..=64).contains(&integer) => put!(out, "{integer}"),
        Some(name) => out.push_str(name),
        None => put!(out, "{literal:#x}"),
    }
}
