//! The operands of matrix products: where a sum lives, and what the instruction can do to a whole matrix as it reads it.

use amdgpu::inst::constants;
use amdgpu::inst::modifier::{NEG, NEG_HI, OP_SEL_1};
use amdgpu::regs::channels;

use super::addresses::widened_dword;
use super::prelude::*;
use super::sources::Source;

pub(super) const WORDS: Words = &[
    ("sums_in_agprs", Word::Test(|s, sum| amdgpu_dag::shared::keeps_sum_in_agprs(s, s.bits(sum.operand.reg()).into()))),
    ("plain_matrix", Word::Form(|_, _, matrix| Some(Source::plain(matrix.reg()).with(OP_SEL_1).parts()))),
    ("negatable_matrix", Word::Form(|s, _, matrix| Some(absorbing(s, matrix.reg(), &[(G_FNEG, NEG | NEG_HI)])))),
    // For a sum, the second of those bits takes the magnitude instead.
    ("matrix_mods", Word::Form(|s, _, matrix| Some(absorbing(s, matrix.reg(), &[(G_FNEG, NEG), (G_FABS, NEG_HI)])))),
    ("inline_matrix", Word::Form(|s, _, matrix| Some(Piece::from(inline_constant(s, matrix.reg())?).into()))),
    ("places_8", Word::Form(|s, _, places| Some(field(s, places.reg(), "index_key_8bit", |shift| shift % 8 == 0, 8)))),
    ("places_16", Word::Form(|s, _, places| Some(field(s, places.reg(), "index_key_16bit", |shift| shift == 16, 16)))),
    ("places_32", Word::Form(|s, _, places| Some(dword_of_pair(s, places.reg())))),
];

/// Takes in each of these operations in turn, if all registers of the matrix come from it.
fn absorbing(s: &mut Site, matrix: Reg, operations: &[(Opcode, i64)]) -> Parts {
    let built = s.made_by(
        matrix,
        if s.type_of(matrix).is_some_and(|ty| ty.element_bits == 16) { G_CONCAT_VECTORS } else { G_BUILD_VECTOR },
    );
    let mut registers = built.map(|built| s.inputs(built)).unwrap_or_default();
    let mut source = Source::plain(matrix).with(OP_SEL_1);
    for &(opcode, bits) in operations {
        if let Some(inner) = registers.iter().map(|&it| s.argument_of(it, opcode)).collect::<Option<Vec<_>>>() {
            registers = inner;
            source = source.with(bits);
        }
    }
    match Bank::Vgpr.class(32 * registers.len() as u32, false) {
        Some(class) if source.modifiers != OP_SEL_1 && !registers.is_empty() => {
            source.value = s.new_reg(class);
            s.sequence(
                source.value,
                registers.into_iter().zip(0..).map(|(register, place)| (register, channels(place, 1))),
            );
            source.parts()
        }
        _ => Source::plain(matrix).with(OP_SEL_1).parts(),
    }
}

/// The number that all elements are, if it needs no literal.
fn inline_constant(s: &Site, matrix: Reg) -> Option<i64> {
    let float = s.repeated_float(matrix, true).map(|(_, source)| source);
    let element = float.or_else(|| Some(s.repeated(matrix, false)?.1)).unwrap_or(matrix);
    let number = s.plain_bits(element)?.to_i64()?;
    let fits = match (s.bits(element), s.plain_float(element)) {
        (16, Some(_)) => constants::is_inline(&s.st(), number, OperandType::SrcFp16),
        (64, _) => s.st().is_inline_64(number),
        _ => s.st().is_inline_32(number),
    };
    fits.then_some(number)
}

/// The instruction can read the places of a sparse factor from any field of a register.
fn field(s: &Site, places: Reg, key: &'static str, is_field: fn(i64) -> bool, bits: i64) -> Parts {
    let places = first_result(s, places);
    let shifted = s.pair_of(places, G_LSHR).and_then(|[register, shift]| Some((register, s.number(shift)?)));
    let (register, shift) =
        shifted.filter(|&(register, shift)| s.bits(register) == 32 && is_field(shift)).unwrap_or((places, 0));
    Parts::from(Piece::from(register)).named(key, shift / bits)
}

fn first_result(s: &Site, value: Reg) -> Reg {
    s.source_of(value).map_or(value, |def| s.reg(def, 0))
}

/// The same where they take 32 bits, and have been extended from the second of a pair of registers.
fn dword_of_pair(s: &Site, places: Reg) -> Parts {
    let places = first_result(s, places);
    let with_any = || s.pair_of(places, G_MERGE_VALUES).filter(|it| s.made_by(it[1], G_IMPLICIT_DEF).is_some());
    let dword = widened_dword(s, places, false).or(s.argument_of(places, G_ANYEXT)).or_else(|| Some(with_any()?[0]));
    let pair = dword.and_then(|dword| {
        let split = s.source_of(dword).filter(|&def| s[def].opcode() == G_UNMERGE_VALUES)?;
        (dword == s.reg(split, 1) || s.made_by(dword, COPY).is_some()).then(|| s.reg(split, 2))
    });
    Parts::from(Piece::from(pair.unwrap_or(places))).named("index_key_32bit", i64::from(pair.is_some()))
}
