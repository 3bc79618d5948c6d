//! Sources of vector instructions, with the negations, magnitudes and choices of halves that their modifiers can absorb.

use amdgpu::inst::modifier::{ABS, NEG, NEG_HI, OP_SEL_0, OP_SEL_1};
use amdgpu::prelude::{class, op, sub};
use dag::select::rules::{Parts, Slot};
use dag::select::words::Word;

use super::vocabulary::is_inline;
use super::{Words, st};
use crate::prelude::*;

pub(super) const WORDS: Words = &[
    ("mods", Word::Form(|d, _, value| Some(Source::of(d, value).parts(d)))),
    ("negatable", Word::Form(|d, _, value| Some(Source::negation(d, value).parts(d)))),
    ("bit_mods", Word::Form(|d, _, value| Some(Source::keeping_bits(d, value).parts(d)))),
    ("no_mods", Word::Form(|d, _, value| (!matches!(d.op(value), Op::Fneg | Op::Fabs)).then(|| value.into()))),
    ("packed", Word::Form(|d, _, value| Some(Source::packed(d, value, true).parts(d)))),
    ("dot_packed", Word::Form(|d, _, value| Some(Source::packed(d, value, !st(d).has_dot_op_sel_hazard()).parts(d)))),
];

#[derive(Clone, Copy)]
pub(super) struct Source {
    pub value: Value,
    pub modifiers: i64,
}

impl Source {
    pub fn plain(value: Value) -> Source {
        Source { value, modifiers: 0 }
    }

    /// For an instruction that quiets NaNs and flushes denormals, so that `0 - x` is a negation too.
    pub fn of(d: &Dag, value: Value) -> Source {
        Source::negation(d, value).absorb(d, Op::Fabs, ABS)
    }

    pub fn negation(d: &Dag, value: Value) -> Source {
        match d.as_op(value, Op::Fsub) {
            Some([zero, value]) if d.float(zero).is_some_and(|it| it.is_zero()) => Source { value, modifiers: NEG },
            _ => Source::plain(value).absorb(d, Op::Fneg, NEG),
        }
    }

    /// For an instruction that only moves bits. Logic on the sign bit of an integer counts too.
    pub fn keeping_bits(d: &Dag, value: Value) -> Source {
        let source = Source::plain(value).absorb(d, Op::Fneg, NEG).absorb(d, Op::Fabs, ABS);
        let is_wide_integer = [Ty::I32, Ty::I64, Ty::I32.with_lanes(2)].contains(&d.ty(value));
        if source.modifiers == 0 && is_wide_integer { sign_logic(d, value).unwrap_or(source) } else { source }
    }

    pub fn absorb(self, d: &Dag, op: Op, modifiers: i64) -> Source {
        d.as_op(self.value, op).map_or(self, |[value]| Source { value, modifiers: self.modifiers ^ modifiers })
    }

    /// Two lanes, which may be picked from the halves of one register.
    pub fn packed(d: &Dag, pair: Value, picks_halves: bool) -> Source {
        let whole = Source::plain(pair).absorb(d, Op::Fneg, NEG | NEG_HI);
        let picked = match d.op(whole.value) {
            Op::BuildVector if picks_halves && d.arg_count(whole.value) == 2 => whole.lanes_of_one_register(d, pair),
            Op::VectorShuffle => whole.shuffled(d),
            _ => None,
        };
        picked.unwrap_or(Source { modifiers: whole.modifiers | OP_SEL_1, ..whole })
    }

    fn shuffled(self, d: &Dag) -> Option<Source> {
        let mask = d.shuffle_mask(self.value)?;
        need!(mask[..2].iter().all(|lane| lane.is_none_or(|lane| lane < 2)));
        let picks: i64 = mask.iter().zip([OP_SEL_0, OP_SEL_1]).filter(|it| *it.0 == Some(1)).map(|it| it.1).sum();
        Some(Source { value: d.arg(self.value, 0), modifiers: self.modifiers | picks }.absorb(
            d,
            Op::Fneg,
            NEG | NEG_HI,
        ))
    }

    fn lanes_of_one_register(self, d: &Dag, pair: Value) -> Option<Source> {
        let (at, ty, mut modifiers) = (d.at(pair), d.ty(self.value), self.modifiers);
        let [low, high] = [(0, NEG, OP_SEL_0), (1, NEG_HI, OP_SEL_1)].map(|(slot, negates, picks_high)| {
            let mut lane = without_bitcast(d, d.arg(self.value, slot));
            if let Some([inner]) = d.as_op(lane, Op::Fneg) {
                lane = without_bitcast(d, inner);
                modifiers ^= negates;
            }
            if let Some(register) = high_half_of(d, lane) {
                lane = register;
                modifiers |= picks_high;
            }
            lane = low_half_of(d, lane);
            match ty.bits() {
                bits if d.ty(lane).bits() <= bits => lane,
                bits => at.sub_register(ty.as_one_int(), lane, if bits > 32 { sub::sub0_sub1 } else { sub::sub0 }),
            }
        });
        need!(low == high);
        let value = if is_inline(d, low) {
            let bits = d.float(low).filter(|_| ty.bits() == 64)?.to_bits();
            at.target_constant(Ty::I64, &bits.zext(64))
        } else {
            widened(if ty.bits() == 64 { at } else { d.at(low) }, low, ty)
        };
        Some(Source { value, modifiers })
    }

    pub fn parts(self, d: &Dag) -> Parts {
        Parts::from(self.value).with(Slot::Beside("_modifiers"), d.at(self.value).imm(self.modifiers))
    }
}

fn sign_logic(d: &Dag, value: Value) -> Option<Source> {
    let lane = d.as_op::<2>(value, Op::ExtractVectorElt);
    let logic = lane.map_or(value, |[vector, _]| vector);
    need!(d.op(logic).is_logic());
    let mask = d.lane_int(d.arg(logic, 1))?;
    let modifiers = match d.op(logic) {
        Op::Xor if mask.is_min_signed() => NEG,
        Op::Or if mask.is_min_signed() => NEG | ABS,
        Op::And if (!&mask).is_min_signed() => ABS,
        _ => return None,
    };
    let operand = d.arg(logic, 0);
    let value =
        lane.map_or(operand, |[_, index]| d.at(value).node(Op::ExtractVectorElt, d.ty(value), [operand, index]));
    Some(Source { value, modifiers })
}

/// A register of this type whose low lane is `lane`.
pub(super) fn widened(at: At, lane: Value, ty: Ty) -> Value {
    let d = at.d;
    let (class, [low, high]) = match (ty.bits(), d.is_divergent(lane)) {
        (bits, _) if bits == d.ty(lane).bits() => return lane,
        (32, _) if !st(d).uses_real_true16() => return lane,
        (32, false) => return at.machine(op::S_MOV_B32, [ty], [lane]),
        (32, true) => (class::VGPR_32, [sub::lo16, sub::hi16]),
        (_, false) => (class::SReg_64, [sub::sub0, sub::sub1]),
        (_, true) => (class::VReg_64, [sub::sub0, sub::sub1]),
    };
    at.sequence(ty, class, [(lane, low), (at.undefined_register(d.ty(lane)), high)])
}

pub(super) fn without_bitcast(d: &Dag, value: Value) -> Value {
    d.as_op(value, Op::Bitcast).map_or(value, |[source]| source)
}

/// The register whose second lane, or whose high 16 bits, the value is.
pub(super) fn high_half_of(d: &Dag, value: Value) -> Option<Value> {
    let value = without_bitcast(d, value);
    if let Some([vector, index]) = d.as_op(value, Op::ExtractVectorElt) {
        return d.is_one(index).then_some(vector);
    }
    let [shifted] = d.as_op(value, Op::Truncate)?;
    let [register, amount] = d.as_op(shifted, Op::Srl)?;
    (d.u64(amount) == Some(16)).then(|| without_bitcast(d, register))
}

/// The register whose first lane the value is, or else the value.
pub(super) fn low_half_of(d: &Dag, value: Value) -> Value {
    match (d.op(value), &d.args(value)[..]) {
        (Op::ExtractVectorElt, &[vector, index]) if d.is_zero(index) && d.ty(value).bits() <= 32 => vector,
        (Op::Truncate, &[register]) if d.ty(register).bits() == 32 => without_bitcast(d, register),
        _ => value,
    }
}
