//! Sources of vector instructions, with the negations, magnitudes and extensions that their modifiers can absorb.

use amdgpu::inst::modifier::{ABS, NEG, OP_SEL_0, OP_SEL_1};
use gisel::{Nan, Nans};

use super::prelude::*;

pub(super) const WORDS: Words = &[
    ("mods", Word::Form(|s, made, it| Some(Source::of(s, it.reg()).for_instruction(s, made, it)))),
    // Generic MIR does not tell integers from floats, so llc takes their negations too, even where no modifier can say so.
    ("untyped", Word::Form(|s, made, it| Some(Source::of(s, it.reg()).for_instruction(s, made, it)))),
    ("bit_mods", Word::Form(|s, _, it| Some(Source::keeping_bits(s, it.reg()).in_vgpr_if_changed(s, it)))),
    ("negatable", Word::Form(|s, _, it| Some(Source::negation(s, it.reg()).in_vgpr(s, it)))),
    ("negatable_high", Word::Form(|s, _, it| Some(Source::negation(s, it.reg()).with(OP_SEL_0).in_vgpr(s, it)))),
    (
        "no_mods",
        Word::Form(|s, _, it| (Source::keeping_bits(s, it.reg()).modifiers == 0).then(|| Piece::from(it.reg()).into())),
    ),
    ("mixed", Word::Form(|s, _, it| Some(mixed(s, it.reg()).unwrap_or_else(|| Source::of(s, it.reg())).parts()))),
    ("gains_by_mixed", Word::Test(|s, _| s.inputs(s.root).into_iter().any(|source| mixed(s, source).is_some()))),
    ("canonical", Word::Test(|s, it| crate::canonical::is_canonical(s, it.operand.reg()))),
    ("never_nan", Word::Test(|s, it| s.worst_nan(it.operand.reg()) == Nan::None)),
    ("negative", Word::Test(|s, it| s.plain_float(it.operand.reg()).is_some_and(|it| it.is_negative()))),
    ("far_power", Word::Test(|s, it| s.plain_float(it.operand.reg()).is_some_and(amdgpu_dag::select::is_far_power))),
    ("exponent", Word::Maker(|s, args| s.plain_float(args[0].reg()).map_or(0, |it| it.exponent()).into())),
];

#[derive(Clone, Copy)]
pub(super) struct Source {
    pub value: Reg,
    pub modifiers: i64,
}

impl Source {
    pub fn plain(value: Reg) -> Source {
        Source { value, modifiers: 0 }
    }

    /// For an instruction that quiets NaNs and flushes denormals, so that `0 - x` is a negation too.
    pub fn of(s: &Site, value: Reg) -> Source {
        subtracted(s, value).unwrap_or_else(|| Source::keeping_bits(s, value))
    }

    fn negation(s: &Site, value: Reg) -> Source {
        subtracted(s, value).unwrap_or_else(|| Source::plain(value).absorb(s, G_FNEG, NEG))
    }

    fn keeping_bits(s: &Site, value: Reg) -> Source {
        Source::plain(value).absorb(s, G_FNEG, NEG).absorb(s, G_FABS, ABS)
    }

    fn absorb(self, s: &Site, opcode: Opcode, modifiers: i64) -> Source {
        match s.source_of(self.value) {
            Some(def) if s[def].opcode() == opcode => Source { value: s.reg(def, 1), ..self.with(modifiers) },
            _ => self,
        }
    }

    pub fn with(self, modifiers: i64) -> Source {
        Source { modifiers: self.modifiers | modifiers, ..self }
    }

    pub fn parts(self) -> Parts {
        self.beside(self.value.into())
    }

    fn beside(self, main: Piece) -> Parts {
        Parts::from(main).with(Slot::Beside("_modifiers"), self.modifiers)
    }

    /// `original` is the operand that it stands in for.
    fn in_vgpr(self, s: &Site, original: Operand) -> Parts {
        if s.is_on(VGPR, self.value) { self.parts() } else { self.beside(Piece::Copied(self.value, original.reg())) }
    }

    /// Looking through a copy may have led to an SGPR, for which the instruction may have no room.
    fn in_vgpr_if_changed(self, s: &Site, original: Operand) -> Parts {
        if self.modifiers == 0 { self.parts() } else { self.in_vgpr(s, original) }
    }

    /// llc spares that copy in an instruction that can pick halves, if the instruction is just the operation.
    fn for_instruction(self, s: &Site, made: Opcode, original: Operand) -> Parts {
        let is_indirect = matches!(
            s.opcode(),
            G_FCMP
                | G_FCANONICALIZE
                | G_AMDGPU_CLAMP
                | G_FLDEXP
                | G_STRICT_FLDEXP
                | G_FMINIMUMNUM
                | G_FMAXIMUMNUM
                | G_BUILD_VECTOR
        );
        let is_nested = s.arguments_of(s.root).len() < 3 && made.index_of(Name::Src2).is_some();
        let picks_halves = made.index_of(Name::OpSel).is_some() && !is_indirect && !is_nested;
        if picks_halves { self.parts() } else { self.in_vgpr_if_changed(s, original) }
    }
}

fn subtracted(s: &Site, value: Reg) -> Option<Source> {
    let [zero, value] = s.pair_of(s.beyond_copies(value), G_FSUB)?;
    s.plain_float(zero)?.is_zero().then_some(Source { value, modifiers: NEG })
}

fn without_bitcast(s: &Site, value: Reg) -> Reg {
    s.argument_of(value, G_BITCAST).unwrap_or(value)
}

/// The register whose high 16 bits the value is.
pub(super) fn high_half_of(s: &Site, value: Reg) -> Option<Reg> {
    let [register, amount] = s.pair_of(s.argument_of(value, G_TRUNC)?, G_LSHR)?;
    (s.own_number(s.beyond_copies(amount))? == 16).then(|| without_bitcast(s, register))
}

/// A single that is extended from either half of a register.
fn mixed(s: &Site, single: Reg) -> Option<Source> {
    // The modifiers negate after they take the magnitude.
    let deeper = |outer: Source, value: Reg| {
        let inner = if outer.modifiers & ABS == 0 { Source::of(s, value) } else { Source::plain(value) };
        Source { value: inner.value, modifiers: outer.modifiers ^ inner.modifiers }
    };
    let outer = Source::of(s, single);
    let half = deeper(outer.with(OP_SEL_1), without_bitcast(s, s.argument_of(outer.value, G_FPEXT)?));
    Some(high_half_of(s, half.value).map_or(half, |register| deeper(half.with(OP_SEL_0), register)))
}

pub(super) fn scale_for_division(s: &mut Site) -> Option<()> {
    let ([scaled, is_scaled], [numerator, denominator, wants_numerator]) = (s.regs(), s.arguments()?);
    let opcode = match s.type_of(scaled)? {
        Llt::S32 => V_DIV_SCALE_F32_e64,
        Llt::S64 => V_DIV_SCALE_F64_e64,
        _ => return None,
    };
    let chosen = if wants_numerator.imm() != 0 { numerator } else { denominator };
    let sources = ops![0, chosen.reg(), 0, denominator.reg(), 0, numerator.reg(), 0, 0];
    let inst = s.add(build(opcode).def(scaled).def(is_scaled).ops(sources));
    s.fit_all(inst);
    Some(())
}
