//! Operands by name, and the types that say which constants an operand takes.

use mir::facts::blob::{Names, U8Lists};
use mir::{Opcode, OperandInfo};

use crate::storage::{Table, blob, table};
use crate::{Name, facts};

/// For each shape and name, the operand's index plus one.
static PLACES: Table<U8Lists> = table!(blob().lists("shape.named"));
static NAMES: Table<Names> = table!(blob().names("operand_name"));

#[inline]
pub fn operand_index(opcode: Opcode, name: Name) -> Option<usize> {
    usize::from(PLACES.at(facts().desc(opcode).shape()).at(name as usize)).checked_sub(1)
}

#[inline]
pub fn has_operand(opcode: Opcode, name: Name) -> bool {
    operand_index(opcode, name).is_some()
}

pub fn operand_name(opcode: Opcode, index: usize) -> Option<Name> {
    let name = PLACES.at(facts().desc(opcode).shape()).iter().position(|place| usize::from(place) == index + 1)?;
    Some(Name::ALL[name])
}

impl Name {
    /// As LLVM spells it, such as `src0_modifiers`.
    pub fn as_str(self) -> &'static str {
        NAMES.at(self as usize)
    }
}

/// `Src…` takes a register, an inline constant or a literal. `Inline…` takes a register or an inline constant, and
/// `Acc…` does too where the register may be an AGPR. `Kimm…` is a literal that is always there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OperandType {
    Unknown,
    Immediate,
    Register,
    Memory,
    PcRelative,
    Generic,
    SrcInt32,
    SrcInt64,
    SrcInt16,
    SrcFp32,
    SrcFp64,
    SrcBf16,
    SrcFp16,
    SrcV2Bf16,
    SrcV2Fp16,
    SrcV2Fp16Splat,
    SrcV2Int16,
    SrcNoInlineV2Fp16,
    SrcV2Int32,
    SrcV2Fp32,
    InlineInt16,
    InlineInt32,
    InlineInt64,
    InlineBf16,
    InlineFp16,
    InlineFp32,
    InlineFp64,
    InlineV2Int16,
    InlineV2Bf16,
    InlineV2Fp16,
    SplitBarrier,
    Kimm32,
    Kimm16,
    Kimm64,
    AccInt32,
    AccFp32,
    AccFp64,
    Av64Pseudo,
    InputMods,
    SdwaVopcDst,
}

impl OperandType {
    pub fn of(info: OperandInfo) -> OperandType {
        use OperandType::*;
        const NEUTRAL: [OperandType; 5] = [Unknown, Immediate, Register, Memory, PcRelative];
        #[rustfmt::skip]
        const OWN: [OperandType; 34] = [
            SrcInt32, SrcInt64, SrcInt16, SrcFp32, SrcFp64, SrcBf16, SrcFp16, SrcV2Bf16, SrcV2Fp16, SrcV2Fp16Splat,
            SrcV2Int16, SrcNoInlineV2Fp16, SrcV2Int32, SrcV2Fp32, InlineInt16, InlineInt32, InlineInt64, InlineBf16,
            InlineFp16, InlineFp32, InlineFp64, InlineV2Int16, InlineV2Bf16, InlineV2Fp16, SplitBarrier, Kimm32,
            Kimm16, Kimm64, AccInt32, AccFp32, AccFp64, Av64Pseudo, InputMods, SdwaVopcDst,
        ];
        match info.kind().checked_sub(OperandInfo::FIRST_TARGET) {
            Some(own) => OWN[usize::from(own)],
            None => NEUTRAL.get(usize::from(info.kind())).copied().unwrap_or(Generic),
        }
    }

    /// Whether it is a source of an ALU operation, which may be a constant. That includes the `Kimm…` types.
    pub fn is_source(self) -> bool {
        (Self::SrcInt32..=Self::AccFp64).contains(&self)
    }

    /// Whether it is one of the `Src…` types.
    pub fn takes_literal(self) -> bool {
        (Self::SrcInt32..=Self::SrcV2Fp32).contains(&self)
    }

    /// Whether it is a source other than the `Src…` types. That includes the `Kimm…` types.
    pub fn is_inline_only(self) -> bool {
        (Self::InlineInt16..=Self::AccFp64).contains(&self)
    }

    pub fn is_accumulator(self) -> bool {
        (Self::AccInt32..=Self::Av64Pseudo).contains(&self)
    }

    pub fn is_kimm(self) -> bool {
        (Self::Kimm32..=Self::Kimm64).contains(&self)
    }
}

/// [`OperandType::Unknown`] past the declared operands.
pub fn operand_type(opcode: Opcode, index: usize) -> OperandType {
    facts().desc(opcode).operand(index).map_or(OperandType::Unknown, OperandType::of)
}
