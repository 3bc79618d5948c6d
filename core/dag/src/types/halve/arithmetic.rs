//! Sums, products and counts of bits, in halves. Division would need a library.

use Extension::Zero;

use super::Step;
use crate::prelude::*;

pub(super) fn result(s: &Step) -> Option<[Value; 2]> {
    let (at, half) = (s.at, s.next);
    Some(match s.op {
        Op::Add => carrying(s, Op::Addc, Op::Adde),
        Op::Sub => carrying(s, Op::Subc, Op::Sube),
        Op::Addc | Op::Adde => carrying(s, s.op, Op::Adde),
        Op::Subc | Op::Sube => carrying(s, s.op, Op::Sube),
        Op::Uaddo | Op::Usubo => {
            let [a, b] = s.args();
            let (op, wrapped) = if s.op == Op::Uaddo { (Op::Add, Cond::Ult) } else { (Op::Sub, Cond::Ugt) };
            let result = at.binary(op, a, b);
            let [low, high] = s.cut(result);
            let overflows = match op {
                Op::Add if s.d.is_one(b) => at.compare(at.or(low, high), at.zero(half), Cond::Eq),
                Op::Add if s.d.is_all_ones(b) => at.compare(a, at.zero(s.ty), Cond::Ne),
                _ => at.compare(result, a, wrapped),
            };
            s.replace(1, overflows);
            [low, high]
        }
        Op::Saddo | Op::Ssubo => {
            let [a, b] = s.args();
            let result = at.binary(if s.op == Op::Saddo { Op::Add } else { Op::Sub }, a, b);
            let halves = s.cut(result);
            let may_overflow = if s.op == Op::Saddo { at.not(at.xor(a, b)) } else { at.xor(a, b) };
            s.replace(1, at.compare(at.and(may_overflow, at.xor(a, result)), at.zero(s.ty), Cond::Lt));
            halves
        }
        Op::Abs => absolute(s),
        Op::Mul => product(s),
        Op::Umulo => checked_product(s),
        Op::Smulo => {
            let [low, high] = at.long_product(true, s.arg(0), s.arg(1));
            let overflows = at.compare(high, at.shift_by(Op::Sra, low, s.ty.width() - 1), Cond::Ne);
            let halves = s.cut(low);
            s.replace(1, overflows);
            halves
        }
        Op::Ctpop | Op::Parity | Op::Ctlz | Op::CtlzZeroUndef | Op::Cttz | Op::CttzZeroUndef => {
            s.extended(Zero, count(s))
        }
        _ => return None,
    })
}

/// The carry is glue.
fn carrying(s: &Step, first: Op, second: Op) -> [Value; 2] {
    let (types, [[a0, a1], [b0, b1]]) = ([s.next, Ty::GLUE], s.both_halved());
    let mut args = s.d.args(s.node);
    args[..2].copy_from_slice(&[a0, b0]);
    let low = s.at.multi(first, types, args);
    let high = s.at.multi(second, types, [a1, b1, low.result(1)]);
    [low, if first == s.op { s.hand_over(high) } else { high }]
}

fn absolute(s: &Step) -> [Value; 2] {
    let (at, half, halves) = (s.at, s.next, s.halves(s.arg(0)));
    if s.d.sign_bits(s.arg(0)) > half.width() {
        return s.extended(Zero, at.unary(Op::Abs, halves[0]));
    }
    let negated = s.cut(at.negate(s.arg(0)));
    let is_negative = at.compare(halves[1], at.zero(half), Cond::Lt);
    [0, 1].map(|side| at.select(is_negative, negated[side], halves[side]))
}

/// No half that a wide integer has comes with an operation for the high part of a product.
fn product(s: &Step) -> [Value; 2] {
    let (at, [[a0, a1], [b0, b1]]) = (s.at, s.both_halved());
    let [low, high] = at.long_product(false, a0, b0);
    [low, at.add(high, at.add(at.mul(b1, a0), at.mul(b0, a1)))]
}

fn checked_product(s: &Step) -> [Value; 2] {
    let (at, types, [[a0, a1], [b0, b1]]) = (s.at, [s.next, Ty::I1], s.both_halved());
    let zero = at.zero(s.next);
    let mut overflows = at.and(at.compare(a1, zero, Cond::Ne), at.compare(b1, zero, Cond::Ne));
    let mut checked = |op, args: [Value; 2]| {
        let result = at.multi(op, types, args);
        overflows = at.or(overflows, result.result(1));
        result
    };
    let crosswise = at.add(checked(Op::Umulo, [a1, b0]), checked(Op::Umulo, [b1, a0]));
    let [low, high] = s.cut(at.mul(at.extend(Zero, s.ty, a0), at.extend(Zero, s.ty, b0)));
    let high = checked(Op::Uaddo, [high, crosswise]);
    s.replace(1, overflows);
    [low, high]
}

fn count(s: &Step) -> Value {
    let (at, half, [low, high]) = (s.at, s.next, s.halves(s.arg(0)));
    let (near, ops) = match s.op {
        Op::Ctpop => return at.add(at.unary(s.op, low), at.unary(s.op, high)),
        Op::Parity => return at.unary(s.op, at.xor(low, high)),
        Op::Ctlz | Op::CtlzZeroUndef => (1, [s.op, Op::CtlzZeroUndef]),
        _ => (0, [Op::CttzZeroUndef, s.op]),
    };
    let ends_early = at.compare([low, high][near], at.zero(half), Cond::Ne);
    let counts = [at.unary(ops[0], low), at.unary(ops[1], high)];
    at.select(ends_early, counts[near], at.add(counts[1 - near], at.int(half, half.width())))
}
