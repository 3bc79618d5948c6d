//! How assembly spells each encoded opcode, special register and symbolic value.

use mir::facts::blob::{Names, U8Lists, U8s, U16s};
use mir::{Opcode, Reg};

pub use crate::generated::field::Field;
use crate::storage::{Table, blob, table};
use crate::{Cpu, facts, generated};

/// How much of the opcode's name, in lower case, begins its text.
static STEMS: Table<U8s> = table!(blob().column("asm.stem"));
/// The rest: ASCII, and for each field 128 plus its number, its operand's index and its word's number.
static TEMPLATES: Table<U8Lists> = table!(blob().lists("asm.template"));
static WORDS: Table<Names> = table!(blob().names("asm.word"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    /// To be printed in lower case.
    Stem(&'static str),
    Text(&'static str),
    /// `word` is the name that a flag or a named number goes by.
    Field {
        field: Field,
        operand: usize,
        word: &'static str,
    },
}

/// `None` for a pseudo.
pub fn template(opcode: Opcode) -> Option<impl Iterator<Item = Piece>> {
    let stem = &facts().opcode_name(opcode)[..STEMS.at(opcode.0.into()).into()];
    let mut rest = TEMPLATES.at(opcode.0.into()).bytes();
    let pieces = std::iter::from_fn(move || {
        if let [field @ 128..=255, operand, word, tail @ ..] = rest {
            rest = tail;
            let field = generated::field::ALL[usize::from(field - 128)];
            return Some(Piece::Field { field, operand: usize::from(*operand), word: WORDS.at(usize::from(*word)) });
        }
        let text;
        (text, rest) = rest.split_at(rest.iter().position(|byte| !byte.is_ascii()).unwrap_or(rest.len()));
        as_text(text).map(Piece::Text)
    });
    (!stem.is_empty()).then(|| std::iter::once(Piece::Stem(stem)).chain(pieces))
}

fn as_text(bytes: &'static [u8]) -> Option<&'static str> {
    std::str::from_utf8(bytes).ok().filter(|text| !text.is_empty())
}

/// `None` for SGPRs, VGPRs, AGPRs, trap temporaries and their tuples.
pub fn special_reg_name(reg: Reg) -> Option<&'static str> {
    static NAMES: Table<U8Lists> = table!(blob().lists("asm.special_reg"));
    as_text(NAMES.at(reg.bits() as usize).bytes())
}

macro_rules! symbols {
    ($($(#[$doc:meta])* $name:ident: $per_cpu:literal,)*) => {$(
        $(#[$doc])*
        pub fn $name(cpu: Cpu, value: u32) -> Option<&'static str> {
            static NAMES: Table<U8Lists> = table!(blob().lists(concat!("symbol.", stringify!($name))));
            if value < $per_cpu { as_text(NAMES.at(cpu as usize * $per_cpu + value as usize).bytes()) } else { None }
        }
    )*};
}

symbols! {
    hardware_reg: 64,
    message: 256,
    /// An operation of `MSG_SYSMSG`.
    system_operation: 8,
    /// An operation of `MSG_GS` and `MSG_GS_DONE`.
    stream_operation: 8,
    data_format: 16,
    number_format: 8,
    /// A buffer format from gfx10 on.
    unified_format: 128,
}

/// The name of a register in PAL metadata.
pub fn pal_register(number: u64) -> Option<&'static str> {
    static NUMBERS: Table<U16s> = table!(blob().column("pal_register"));
    static NAMES: Table<Names> = table!(blob().names("pal_register"));
    NUMBERS.search(number.try_into().ok()?).map(|row| NAMES.at(row))
}
