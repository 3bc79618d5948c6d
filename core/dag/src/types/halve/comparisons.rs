//! Comparing wide integers: the high halves decide, unless they are equal.

use super::Step;
use crate::prelude::*;

enum Narrowed {
    Operands(Value, Value),
    Answer(Value),
}

/// For `setcc`, `select_cc` and `br_cc`, whose first compared operand is in `slot`.
pub(super) fn operands(s: &Step, slot: usize) -> Option<Value> {
    let args = s.d.args(s.node);
    let (cond_slot, cond) = args.iter().enumerate().find_map(|(slot, &arg)| Some((slot, s.d.cond(arg)?)))?;
    Some(match narrow(s, args[slot], args[slot + 1], cond) {
        Narrowed::Operands(a, b) => s.update([(slot, a), (slot + 1, b)]),
        Narrowed::Answer(answer) if s.op == Op::Setcc => answer,
        Narrowed::Answer(answer) => {
            s.update([(slot, answer), (slot + 1, s.at.zero(Ty::I1)), (cond_slot, s.at.cond(Cond::Ne))])
        }
    })
}

fn narrow(s: &Step, a: Value, b: Value, cond: Cond) -> Narrowed {
    let (d, at, [a0, a1], [b0, b1]) = (s.d, s.at, s.halves(a), s.halves(b));
    let half = d.ty(a0);
    match cond {
        Cond::Eq | Cond::Ne if b0 == b1 && d.is_all_ones(b0) => return Narrowed::Operands(at.and(a0, a1), b0),
        Cond::Eq | Cond::Ne => return Narrowed::Operands(at.or(at.xor(a0, b0), at.xor(a1, b1)), at.zero(half)),
        Cond::Lt if d.is_zero(b) => return Narrowed::Operands(a1, b1),
        Cond::Gt if d.is_all_ones(b) => return Narrowed::Operands(a1, b1),
        _ => {}
    }
    let simplest = |a, b, cond| at.simplify_setcc(Ty::I1, a, b, cond).unwrap_or_else(|| at.compare(a, b, cond));
    let compare = |a, b, cond| if s.is_legal(half) { simplest(a, b, cond) } else { at.compare(a, b, cond) };
    let (low, high) = (compare(a0, b0, cond.unsigned()), compare(a1, b1, cond));
    let high_decides = if cond.is_true_when_equal() { d.is_zero(high) } else { d.is_one(high) || d.is_zero(low) };
    Narrowed::Answer(if high_decides {
        high
    } else if a1 == b1 {
        low
    } else {
        at.select(simplest(a1, b1, Cond::Eq), low, high)
    })
}

/// A minimum or a maximum.
pub(super) fn extreme(s: &Step) -> [Value; 2] {
    let (d, at, half, [a, b], [[a0, a1], [b0, b1]]) = (s.d, s.at, s.next, s.args(), s.both_halved());
    let bits = half.width();
    if d.sign_bits(a) > bits && d.sign_bits(b) > bits {
        return s.extended(Extension::Sign, at.binary(s.op, a0, b0));
    }
    if s.op == Op::Smax && d.is_zero(b) || s.op == Op::Smin && d.is_all_ones(b) {
        let is_negative = at.compare(a1, at.zero(half), Cond::Lt);
        let low = if s.op == Op::Smin { at.select(is_negative, a0, b0) } else { at.select(is_negative, b0, a0) };
        return [low, at.binary(s.op, a1, b1)];
    }
    let (strict, loose) = match s.op {
        Op::Smax => (Cond::Gt, Cond::Ge),
        Op::Smin => (Cond::Lt, Cond::Le),
        Op::Umax => (Cond::Ugt, Cond::Uge),
        _ => (Cond::Ult, Cond::Ule),
    };
    if strict.is_unsigned() && (d.int(b).is_some_and(|it| it.sign_bits() >= bits)) {
        let high = at.binary(s.op, a1, b1);
        let [wins, ties] = [strict, Cond::Eq].map(|cond| at.compare(a1, b1, cond));
        let by_high = at.select(wins, a0, b0);
        return [at.select(ties, at.binary(s.op, a0, b0), by_high), high];
    }
    // With the right condition, a low half at the end of its range need not be compared.
    let run = if strict.is_true_when_greater() { Int::trailing_zeros } else { Int::trailing_ones };
    let cond = if d.int(b).is_some_and(|it| run(&it) >= bits) { loose } else { strict };
    s.cut(at.select(at.compare(a, b, cond), a, b))
}
