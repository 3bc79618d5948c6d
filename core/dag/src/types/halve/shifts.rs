//! Shifting a wide integer. Bits leave the *source* half for the *sink* half: the high one for a left shift.

use Extension::{Any, Sign, Zero};

use super::Step;
use crate::prelude::*;
use crate::types::memory::Slot;

struct Shift<'a> {
    s: &'a Step<'a>,
    source: Value,
    sink: Value,
    amount: Value,
    /// How the sink's own bits move, and how those that cross over do.
    ahead: Op,
    back: Op,
}

pub(super) fn shift(s: &Step) -> [Value; 2] {
    let ([low, high], amount) = (s.halves(s.arg(0)), s.arg(1));
    let shift = match s.op {
        Op::Shl => Shift { s, source: low, sink: high, amount, ahead: Op::Shl, back: Op::Srl },
        _ => Shift { s, source: high, sink: low, amount, ahead: Op::Srl, back: Op::Shl },
    };
    let [source, sink] = match s.d.int(amount) {
        Some(amount) => shift.by_constant(amount.limited(s.ty.width())),
        None if let Some(halves) = shift.by_bounded_amount() => halves,
        None if s.is_legal(s.next) => shift.by_any_amount(),
        None => return through_stack(s),
    };
    if s.op == Op::Shl { [source, sink] } else { [sink, source] }
}

/// Each gives the new source and the new sink.
impl Shift<'_> {
    /// Makes the low half first.
    fn low_first(&self, source: impl FnOnce() -> Value, sink: impl FnOnce() -> Value) -> [Value; 2] {
        if self.s.op == Op::Shl {
            return [source(), sink()];
        }
        let sink = sink();
        [source(), sink]
    }

    /// What is left of the source when all its bits have gone.
    fn emptied(&self, amount_ty: Ty) -> Value {
        let (at, half) = (self.s.at, self.s.next);
        if self.s.op == Op::Sra { at.sra(self.source, at.int(amount_ty, half.width() - 1)) } else { at.zero(half) }
    }

    fn by_constant(&self, amount: u32) -> [Value; 2] {
        let (at, op, bits) = (self.s.at, self.s.op, self.s.next.width());
        let emptied = || self.emptied(self.s.d.shift_type(self.s.next));
        match amount {
            0 => [self.source, self.sink],
            _ if amount >= 2 * bits => [emptied(); 2],
            _ if amount == bits => [emptied(), self.source],
            _ if amount > bits => self.low_first(emptied, || at.shift_by(op, self.source, amount - bits)),
            _ => self.low_first(
                || at.shift_by(op, self.source, amount),
                || {
                    at.or(
                        at.shift_by(self.ahead, self.sink, amount),
                        at.shift_by(self.back, self.source, bits - amount),
                    )
                },
            ),
        }
    }

    /// The amount is known to reach the width of a half, or known not to.
    fn by_bounded_amount(&self) -> Option<[Value; 2]> {
        let (at, op, bits, ty) = (self.s.at, self.s.op, self.s.next.width(), self.s.d.ty(self.amount));
        let beyond = Int::high_ones(ty.width(), ty.width().checked_sub(bits.ilog2())?);
        let known = self.s.d.known_bits(self.amount);
        if known.one.intersects(&beyond) {
            let rest = at.and(self.amount, at.int(ty, bits - 1));
            return Some([self.emptied(ty), at.binary(op, self.source, rest)]);
        }
        if beyond.is_zero() || !beyond.is_subset_of(&known.zero) {
            return None;
        }
        // Two steps, since one shift by the whole width would be undefined.
        let rest = at.xor(self.amount, at.int(ty, bits - 1));
        let crossing = at.binary(self.back, at.binary(self.back, self.source, at.int(ty, 1)), rest);
        Some([at.binary(op, self.source, self.amount), at.or(at.binary(self.ahead, self.sink, self.amount), crossing)])
    }

    fn by_any_amount(&self) -> [Value; 2] {
        let (at, op, amount, ty) = (self.s.at, self.s.op, self.amount, self.s.d.ty(self.amount));
        let bits = at.int(ty, self.s.next.width());
        let (excess, lack) = (at.sub(amount, bits), at.sub(bits, amount));
        let (is_short, is_zero) = (at.compare(amount, bits, Cond::Ult), at.compare(amount, at.zero(ty), Cond::Eq));
        let short_source = at.binary(op, self.source, amount);
        let short_sink = at.or(at.binary(self.ahead, self.sink, amount), at.binary(self.back, self.source, lack));
        let (long_source, long_sink) = (self.emptied(ty), at.binary(op, self.source, excess));
        self.low_first(
            || at.select(is_short, short_source, long_source),
            || at.select(is_zero, self.sink, at.select(is_short, short_sink, long_sink)),
        )
    }
}

/// The value is stored beside its filling, and loaded from so many whole registers away. A short shift does the rest.
fn through_stack(s: &Step) -> [Value; 2] {
    let (d, at, [value, amount]) = (s.d, s.at, s.args());
    let (unit, bytes, ty) = (d.legal.pieces(s.ty).1, s.ty.store_size(), d.ty(amount));
    let is_whole = d.known_bits(amount).zero.trailing_ones() >= unit.width().ilog2();
    let amount = if is_whole { amount } else { at.freeze(amount) };
    let padded_ty = Ty::int(s.ty.width() * 2);
    let align = d.slot_align(padded_ty);
    let slot = Slot::new(at, padded_ty, align);
    let padded = match s.op {
        Op::Shl => at.node(Op::BuildPair, padded_ty, [at.zero(s.ty), value]),
        op => at.extend(if op == Op::Sra { Sign } else { Zero }, padded_ty, value),
    };
    let slot = slot.holding(padded, align);
    let scale = at.int(ty, unit.width().ilog2());
    let units = at.flagged(if is_whole { Flags::EXACT } else { Flags::empty() }).srl(amount, scale);
    let offset = at.and(at.flagged(Flags::EXACT).srl(at.shl(units, scale), at.int(ty, 3)), at.int(ty, bytes - 1));
    let (start, offset) =
        if s.op == Op::Shl { (at.offset(slot.address, bytes), at.negate(offset)) } else { (slot.address, offset) };
    let address = at.pointer_sum(start, at.resize(Sign, d.ty(start), offset));
    let moved = slot.somewhere(address).load(s.ty, align.min(unit.store_size()));
    s.cut(if is_whole { moved } else { at.binary(s.op, moved, at.and(amount, at.int(ty, unit.width() - 1))) })
}

/// One bit of the amount chooses three neighbours among the four halves.
pub(super) fn funnel_shift(s: &Step) -> [Value; 2] {
    let (at, half, amount, [[third, fourth], [first, second]]) = (s.at, s.next, s.arg(2), s.both_halved());
    let (ty, cond) = (s.d.ty(amount), if s.op == Op::Fshl { Cond::Ne } else { Cond::Eq });
    let takes_lower = at.compare(at.and(amount, at.int(ty, half.width())), at.zero(ty), cond);
    let amount = at.resize(Any, s.d.shift_type(half), amount);
    let [low, middle, high] =
        [(first, second), (second, third), (third, fourth)].map(|(a, b)| at.select(takes_lower, a, b));
    [s.redo(half, [middle, low, amount]), s.redo(half, [high, middle, amount])]
}
