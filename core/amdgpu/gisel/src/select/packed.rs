//! Sources of packed instructions. Each lane can be either half of one register, and can be negated.

use amdgpu::inst::modifier::{NEG, NEG_HI, OP_SEL_0, OP_SEL_1};

use super::prelude::*;
use super::sources::Source;

pub(super) const WORDS: Words = &[
    ("packed", Word::Form(|s, _, pair| Some(packed(s, pair.reg(), true)))),
    ("dot_packed", Word::Form(|s, _, pair| Some(packed(s, pair.reg(), !s.st().has_dot_op_sel_hazard())))),
];

/// So many instructions are looked through.
const MOST_STEPS: usize = 4;

/// What a value is of a register further up.
#[derive(Clone, Copy, PartialEq)]
enum View {
    /// With the modifiers that negate its halves.
    Whole(i64),
    Half {
        is_high: bool,
        is_negated: bool,
    },
}

fn packed(s: &mut Site, pair: Reg, picks_halves: bool) -> Parts {
    let source = read(s, pair, picks_halves).unwrap_or(Source::plain(pair).with(OP_SEL_1));
    Source { value: on_bank_of(s, pair, source.value), ..source }.parts()
}

fn read(s: &Site, pair: Reg, picks_halves: bool) -> Option<Source> {
    need!(s.type_of(pair)?.lanes() == 2);
    // llc asks this of the instruction that makes the operand, and not of the one that reads it.
    let may_negate = !s[s.def_of(pair)?].name().starts_with("G_AMDGPU_");
    let views = |start: Reg| {
        let all = std::iter::successors(Some((start, View::Whole(0))), |&(reg, view)| step(s, reg, view));
        let is_plain = |view: View| matches!(view, View::Whole(0) | View::Half { is_negated: false, .. });
        all.skip(1).take(MOST_STEPS).filter(|it| may_negate || is_plain(it.1)).collect::<Vec<_>>()
    };
    let as_whole =
        |(value, view)| if let View::Whole(modifiers) = view { Some(Source { value, modifiers }) } else { None };
    let whole = views(pair).into_iter().rev().find_map(as_whole).unwrap_or(Source::plain(pair));
    let Some([low, high]) = s.pair_of(whole.value, G_BUILD_VECTOR).filter(|_| picks_halves) else {
        return Some(whole.with(OP_SEL_1));
    };
    let lows = views(low);
    let common = views(high).into_iter().rev().find_map(|(value, high)| {
        lows.iter().rev().filter(|it| it.0 == value && s.bits(value) == s.bits(pair)).find_map(|&(_, low)| {
            let [View::Half { is_high: low_from, is_negated: low_sign }, View::Half { is_high, is_negated }] =
                [low, high]
            else {
                return None;
            };
            let bit = |is_set: bool, bit: i64| if is_set { bit } else { 0 };
            // A negation of the low half into the low lane does not cancel one of the whole.
            let signs =
                (whole.modifiers ^ bit(is_negated, NEG_HI) ^ bit(low_sign, NEG)) | bit(low_sign && !low_from, NEG);
            Some(Source { value, modifiers: signs | bit(low_from, OP_SEL_0) | bit(is_high, OP_SEL_1) })
        })
    });
    Some(common.unwrap_or(whole.with(OP_SEL_1)))
}

/// The same value, as seen in an input of the instruction that writes `reg`.
fn step(s: &Site, reg: Reg, view: View) -> Option<(Reg, View)> {
    let def = s.def_of(reg)?;
    let source = *s.inputs(def).first().filter(|it| it.is_virt())?;
    let is_half_of_source = s.bits(reg) * 2 == s.bits(source);
    let moves_a_half =
        || s.number(s.reg(def, 2)).is_some_and(|amount| amount.checked_mul(2) == Some(s.bits(source).into()));
    let view = match (s[def].opcode(), view) {
        (COPY | G_BITCAST, _) => view,
        (G_FNEG, _) => negated(view, s.type_of(reg)?.lanes())?,
        (G_TRUNC | G_UNMERGE_VALUES, View::Whole(signs @ (0 | NEG_HI))) if is_half_of_source => {
            View::Half { is_high: reg != s.reg(def, 0), is_negated: signs != 0 }
        }
        (G_SHL, View::Half { is_high: true, is_negated }) if moves_a_half() => {
            View::Half { is_high: false, is_negated }
        }
        (G_LSHR, View::Half { is_high: false, is_negated }) if moves_a_half() => {
            View::Half { is_high: true, is_negated }
        }
        _ => return None,
    };
    Some((source, view))
}

/// The sign of a scalar lies in its high half.
fn negated(view: View, lanes: u32) -> Option<View> {
    need!(lanes <= 2);
    Some(match view {
        View::Whole(signs) => View::Whole(signs ^ if lanes == 2 { NEG | NEG_HI } else { NEG_HI }),
        View::Half { is_high, is_negated } => View::Half { is_high, is_negated: is_negated ^ (is_high || lanes == 2) },
    })
}

/// An operand that was in a VGPR stays in one.
fn on_bank_of(s: &mut Site, original: Reg, found: Reg) -> Reg {
    let Some(def) = s.def_of(original).filter(|_| !s.is_on(SGPR, original) && !s.is_on(VGPR, found)) else {
        return found;
    };
    if s.argument_of(original, COPY) == Some(found) {
        return original;
    }
    let copy = s.new_reg_like(original);
    s.emit_for(def, build(COPY).def(copy).reg(found));
    copy
}
