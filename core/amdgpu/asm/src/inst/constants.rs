//! Constants in source operands: inline ones by their value, literals in hexadecimal.

use amdgpu_facts::OperandType::{self, *};

use amdgpu::Subtarget;
use amdgpu::subtarget::Feature;
use mir::put;

const NAMES: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];

/// A format's bits for 0.5 and for 1/(2π), the place of its exponent, and its width.
struct Format(u64, u64, u32, u32);

const HALF: Format = Format(0x3800, 0x3118, 10, 16);
const BRAIN: Format = Format(0x3f00, 0x3e22, 7, 16);
const SINGLE: Format = Format(0x3f00_0000, 0x3e22_f983, 23, 32);
const DOUBLE: Format = Format(0x3fe0_0000_0000_0000, 0x3fc4_5f30_6dc9_c882, 52, 64);

fn float_name(
    bits: u64,
    Format(half, inverse_two_pi, exponent, width): Format,
    st: &Subtarget,
) -> Option<&'static str> {
    if bits == inverse_two_pi && st.has(Feature::Inv2piInlineImm) {
        return Some(if width == 64 { "0.15915494309189532" } else { NAMES[8] });
    }
    (0..8u64).find(|n| bits == (half + ((n / 2) << exponent)) | (n % 2) << (width - 1)).map(|n| NAMES[n as usize])
}

/// A double whose low half is zero is written as its high half.
pub(super) fn double_literal(bits: u64) -> u64 {
    if bits as u32 == 0 { bits >> 32 } else { bits }
}

pub(super) fn print(value: i64, kind: OperandType, st: &Subtarget, out: &mut String) {
    let (wide, word, half) = (value as u64, u64::from(value as u32), u64::from(value as u16));
    let name = |bits, format| float_name(bits, format, st);
    let (as_word, as_half) = (i64::from(value as i32), i64::from(value as i16));
    let (integer, float, literal) = match kind {
        Unknown | PcRelative => return put!(out, "{value}"),
        SrcInt64 | InlineInt64 => (value, name(wide, DOUBLE), wide),
        SrcFp64 | InlineFp64 | AccFp64 => (value, name(wide, DOUBLE), double_literal(wide)),
        SrcInt16 | InlineInt16 => (as_word, name(word, SINGLE), half),
        SrcFp16 | InlineFp16 => (as_half, name(half, HALF), half),
        SrcBf16 | InlineBf16 => (as_half, name(half, BRAIN), word),
        // Here a float constant fills both halves.
        SrcV2Fp16Splat if st.has(Feature::Gfx11Insts) => {
            (as_word, if word >> 16 == half { name(half, HALF) } else { None }, word)
        }
        SrcV2Fp16 | InlineV2Fp16 | SrcV2Fp16Splat => (as_word, name(word, HALF), word),
        SrcV2Bf16 | InlineV2Bf16 => (as_word, name(word, BRAIN), word),
        SrcNoInlineV2Fp16 => (as_word, None, word),
        _ => (as_word, name(word, SINGLE), word),
    };
    match float {
        _ if (-16..=64).contains(&integer) => put!(out, "{integer}"),
        Some(name) => out.push_str(name),
        None => put!(out, "{literal:#x}"),
    }
}
