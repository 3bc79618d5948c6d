//! The shifts, masks and bit-field extracts that only pick or place a byte or a word.

use amdgpu_facts::op::*;

use crate::prelude::*;
use amdgpu::inst::moves::foldable_source;

/// A part of a register, as SDWA operands number them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Selection(pub i64);

impl Selection {
    pub const WORD_0: Selection = Selection(4);
    pub const WORD_1: Selection = Selection(5);
    pub const DWORD: Selection = Selection(6);
    /// The offset and width of each, in bits.
    const FIELDS: [(i64, i64); 7] = [(0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32)];

    fn of_field(offset: i64, width: i64) -> Option<Selection> {
        Self::FIELDS.iter().position(|&field| field == (offset, width)).map(|index| Selection(index as i64))
    }

    fn field(self) -> (i64, i64) {
        Self::FIELDS.get(self.0 as usize).copied().unwrap_or((0, 32))
    }

    /// Whether it starts at bit 0.
    pub fn is_low(self) -> bool {
        self.field().0 == 0
    }

    fn is_apart_from(self, other: Selection) -> bool {
        let (a, b) = (self.field(), other.field());
        a.0 + a.1 <= b.0 || b.0 + b.1 <= a.0
    }

    /// What selecting `self` of a value amounts to, if the value is itself the part `inner` of a register.
    pub fn of(self, inner: Selection) -> Option<Selection> {
        let ((offset, width), (start, room)) = (self.field(), inner.field());
        match () {
            () if self == Self::DWORD || self == inner => Some(inner),
            () if room > 8 && offset + width <= room => Self::of_field(start + offset, width),
            () => None,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Effect {
    /// The users of the result can read the part themselves.
    Picks { is_signed: bool },
    /// The instruction that makes the input can write the part itself, with zeros around it.
    Places,
    /// The same, with this value around it.
    Merges(RegPart),
}

#[derive(Clone, Copy)]
pub struct Pattern {
    pub inst: Inst,
    pub input: Operand,
    pub result: Operand,
    pub selection: Selection,
    pub effect: Effect,
}

fn constant(func: &Function, operand: Option<Operand>) -> Option<i64> {
    let operand = operand?;
    let def = || func.defs(operand.as_reg()?).find(|&def| func[def].part() == operand.part());
    operand.as_imm().or_else(|| {
        def().filter(|def| foldable_source(&func[def.inst]).is_some()).and_then(|def| func[def.inst].op(1).as_imm())
    })
}

pub fn recognize(func: &Function, inst: Inst) -> Option<Pattern> {
    let data = &func[inst];
    let (width, effect) = match data.opcode() {
        V_LSHRREV_B32_e32 | V_LSHRREV_B32_e64 => (32, Effect::Picks { is_signed: false }),
        V_ASHRREV_I32_e32 | V_ASHRREV_I32_e64 => (32, Effect::Picks { is_signed: true }),
        V_LSHLREV_B32_e32 | V_LSHLREV_B32_e64 => (32, Effect::Places),
        V_LSHRREV_B16_e32 | V_LSHRREV_B16_e64 | V_LSHRREV_B16_opsel_e64 => (16, Effect::Picks { is_signed: false }),
        V_ASHRREV_I16_e32 | V_ASHRREV_I16_e64 => (16, Effect::Picks { is_signed: true }),
        V_LSHLREV_B16_e32 | V_LSHLREV_B16_e64 | V_LSHLREV_B16_opsel_e64 => (16, Effect::Places),
        V_BFE_U32_e64 | V_AND_B32_e32 | V_AND_B32_e64 => (0, Effect::Picks { is_signed: false }),
        V_BFE_I32_e64 => (0, Effect::Picks { is_signed: true }),
        V_OR_B32_e32 | V_OR_B32_e64 => return merge(func, inst),
        _ => return None,
    };
    let [a, b, c] = [Name::Src0, Name::Src1, Name::Src2].map(|name| data.named(name));
    let (input, selection) = if width != 0 {
        let shift = constant(func, a).filter(|&shift| (1..width).contains(&shift))?;
        (b?, Selection::of_field(shift, width - shift)?)
    } else if c.is_some() {
        (a?, Selection::of_field(constant(func, b)?, constant(func, c)?)?)
    } else {
        match constant(func, a).zip(b).or_else(|| constant(func, b).zip(a))? {
            (0xff, input) => (input, Selection(0)),
            (0xffff, input) => (input, Selection::WORD_0),
            _ => return None,
        }
    };
    (input.is_virt() && data.op(0).is_virt()).then(|| Pattern { inst, input, result: data.op(0), selection, effect })
}

/// An OR of two SDWA results that lie in different parts of the register.
fn merge(func: &Function, inst: Inst) -> Option<Pattern> {
    let sdwa_def = |name: Name| func.only_def(func[inst].named(name)?.as_reg()?).filter(|def| func[def.inst].is_sdwa());
    let (first, second) = (sdwa_def(Name::Src0)?, sdwa_def(Name::Src1)?);
    let [selection, other] =
        [first, second].map(|def| func[def.inst].named(Name::DstSel).map(|index| Selection(index.imm())));
    let fits = selection?.is_apart_from(other?) && func[second.inst].named_imm(Name::DstUnused) == 0;
    let effect = Effect::Merges(func[second].part());
    fits.then_some(Pattern { inst, input: func[first], result: func[inst].op(0), selection: selection?, effect })
}
