//! Integer division. A reciprocal is estimated and refined, and the quotient that it gives is at most two too small.
//!
//! ```text
//! q, r = udivrem x, y   =>   z = refine (URECIP y);  q = mulhu x, z;  r = x - q * y;  twice: if r >= y, q += 1, r -= y
//! ```

use ir_analysis::values::Denormals;

use super::floats::{Shorthand, two_to};
use crate::dwords::PAIR;
use crate::prelude::*;
use crate::shared::floats::ALMOST_TWO_TO_64;

pub(super) fn unsigned(st: &Subtarget, d: &Dag, node: Node) -> Value {
    let (at, [x, y]) = (d.at(node), d.first_args(node));
    at.merge(match d.ty(node) {
        Ty::I64 => of_pairs(st, at, x, y),
        _ => through_floats(st, at, x, y, false).unwrap_or_else(|| of_dwords(at, x, y)),
    })
}

pub(super) fn signed(st: &Subtarget, d: &Dag, node: Node) -> Value {
    let (at, ty, args @ [x, y]) = (d.at(node), d.ty(node), d.first_args(node));
    let (zero, ones) = (at.zero(ty), at.all_ones(ty));
    if let Some(results) = through_floats(st, at, x, y, true) {
        return at.merge(results);
    }
    if ty == Ty::I64 && args.iter().all(|&it| d.sign_bits(it) > 32) {
        let narrow =
            at.multi(Op::Sdivrem, [Ty::I32; 2], args.map(|it| at.node(Op::ExtractElement, Ty::I32, [it, zero])));
        return at.merge([0, 1].map(|index| at.extend(Extension::Sign, ty, narrow.result(index))));
    }
    let signs = args.map(|it| at.select_cc(it, zero, ones, zero, Cond::Lt));
    let result_signs = [at.xor(signs[0], signs[1]), signs[0]];
    let both = |op, a: [Value; 2], b: [Value; 2]| [0, 1].map(|index| at.binary(op, a[index], b[index]));
    let division = at.multi(Op::Udivrem, [ty; 2], both(Op::Xor, both(Op::Add, args, signs), signs));
    at.merge(both(Op::Sub, both(Op::Xor, [division, division.result(1)], result_signs), result_signs))
}

/// A multiply-add of floats where denormals do not matter.
fn quickest_mad(st: &Subtarget, d: &Dag) -> Op {
    match d.denormals(Ty::F32) {
        _ if !st.has(Feature::MadMacF32Insts) => Op::Fma,
        Denormals::FLUSHED => Op::Fmad,
        _ => node::FMAD_FTZ,
    }
}

/// A float holds 24 bits exactly.
fn through_floats(st: &Subtarget, at: At, x: Value, y: Value, is_signed: bool) -> Option<[Value; 2]> {
    let (d, ty) = (at.d, at.d.ty(x));
    let spare_bits = d.sign_bits(x).min(d.sign_bits(y));
    if ty != Ty::I32 || spare_bits < 9 {
        return None;
    }
    let (to_float, to_int) = if is_signed { (Op::SintToFp, Op::FpToSint) } else { (Op::UintToFp, Op::FpToUint) };
    let mut away_from_zero = at.int(ty, 1);
    if is_signed {
        away_from_zero = at.or(at.shift_by(Op::Sra, at.xor(x, y), 30), away_from_zero);
    }
    let [a, b] = [x, y].map(|it| at.node(to_float, Ty::F32, [it]));
    let estimate = at.unary(Op::Ftrunc, at.fmul(a, at.unary(node::RCP, b)));
    let rest = at.node(quickest_mad(st, d), Ty::F32, [at.fneg(estimate), b, a]);
    let estimate = at.node(to_int, ty, [estimate]);
    let is_short = at.compare(at.fabs(rest), at.fabs(b), Cond::Oge);
    let quotient = at.add(estimate, at.select(is_short, away_from_zero, at.zero(ty)));
    let results = [quotient, at.sub(x, at.mul(quotient, y))];
    Some(results.map(|it| match is_signed {
        true => at.sign_extend_in_place(it, Ty::int(33 - spare_bits)),
        false => at.and(it, at.constant(ty, &Int::low_ones(32, 32 - spare_bits))),
    }))
}

fn of_dwords(at: At, x: Value, y: Value) -> [Value; 2] {
    let rough = at.unary(node::URECIP, y);
    let reciprocal = at.add(rough, at.binary(Op::Mulhu, rough, at.mul(at.negate(y), rough)));
    let mut quotient = at.binary(Op::Mulhu, x, reciprocal);
    let mut rest = at.sub(x, at.mul(quotient, y));
    let one = at.int(at.d.ty(x), 1);
    for _ in 0..2 {
        let is_short = at.compare(rest, y, Cond::Uge);
        quotient = at.select(is_short, at.add(quotient, one), quotient);
        rest = at.select(is_short, at.sub(rest, y), rest);
    }
    [quotient, rest]
}

/// The low and the high dword.
type Pair = [Value; 2];

fn whole(at: At, pair: Pair) -> Value {
    at.bitcast(Ty::I64, at.build(PAIR, pair))
}

fn with_carry(at: At, op: Op, a: Value, b: Value, carry: Value) -> Value {
    at.multi(op, [Ty::I32, Ty::I1], [a, b, carry])
}

/// A sum or a difference.
fn carried(at: At, op: Op, a: Pair, b: Pair) -> Pair {
    let low = with_carry(at, op, a[0], b[0], at.zero(Ty::I1));
    [low, with_carry(at, op, a[1], b[1], low.result(1))]
}

/// Just under 2^64 / y.
fn rough_reciprocal(st: &Subtarget, at: At, y: Pair) -> Pair {
    let mad = |a, factor, b| at.node(quickest_mad(st, at.d), Ty::F32, [a, at.float(Ty::F32, factor), b]);
    let [low, high] = y.map(|half| at.node(Op::UintToFp, Ty::F32, [half]));
    let scaled = at.times(at.unary(node::RCP, mad(high, two_to(32), low)), ALMOST_TWO_TO_64);
    let high = at.unary(Op::Ftrunc, at.times(scaled, two_to(-32)));
    [mad(high, -two_to(32), scaled), high].map(|half| at.node(Op::FpToUint, Ty::I32, [half]))
}

fn of_pairs(st: &Subtarget, at: At, x: Value, y: Value) -> [Value; 2] {
    let (d, [_, zero]) = (at.d, [1, 0].map(|it| at.int(Ty::I32, it)));
    let [dividend, divisor] = [x, y].map(|it| at.halves(it, Ty::I32));
    if [x, y].iter().all(|&it| d.are_bits_zero(it, &Int::high_ones(64, 32))) {
        let narrow = at.multi(Op::Udivrem, [Ty::I32; 2], [dividend[0], divisor[0]]);
        return [0, 1].map(|index| at.build(PAIR, [narrow.result(index), zero])).map(|it| at.cast(Ty::I64, it));
    }
    let mut halves = rough_reciprocal(st, at, divisor);
    let mut reciprocal = whole(at, halves);
    let (wide_zero, one, _) = (at.zero(Ty::I64), at.int(Ty::I64, 1), at.zero(Ty::I1));
    let negated = at.sub(wide_zero, y);
    for _ in 0..2 {
        let error = at.binary(Op::Mulhu, reciprocal, at.mul(negated, reciprocal));
        halves = carried(at, Op::UaddoCarry, halves, at.halves(error, Ty::I32));
        reciprocal = whole(at, halves);
    }
    let estimate = at.binary(Op::Mulhu, x, reciprocal);
    let taken = at.halves(at.mul(y, estimate), Ty::I32);

    let halves = carried(at, Op::UsuboCarry, dividend, taken);
    let first = Rest { halves, high_before_borrow: at.sub(dividend[1], taken[1]), value: whole(at, halves) };
    let is_short = first.holds(at, divisor);
    let second = first.minus(at, divisor);
    let one_more = at.add(estimate, one);
    let is_still_short = second.holds(at, divisor);
    let two_more = at.add(one_more, one);
    let third = second.minus(at, divisor);
    [[estimate, one_more, two_more], [first.value, second.value, third.value]].map(|[as_is, once, twice]| {
        at.select_cc(is_short, zero, at.select_cc(is_still_short, zero, twice, once, Cond::Ne), as_is, Cond::Ne)
    })
}

/// What is left of a dividend of 64 bits.
struct Rest {
    halves: Pair,
    high_before_borrow: Value,
    value: Value,
}

impl Rest {
    /// All ones if the divisor goes into it once more, else zero.
    fn holds(&self, at: At, divisor: Pair) -> Value {
        let (yes, no) = (at.all_ones(Ty::I32), at.zero(Ty::I32));
        let [high, low] = [1, 0].map(|half| at.select_cc(self.halves[half], divisor[half], yes, no, Cond::Uge));
        at.select_cc(self.halves[1], divisor[1], low, high, Cond::Eq)
    }

    fn minus(&self, at: At, divisor: Pair) -> Rest {
        let less = |a, b, borrow| with_carry(at, Op::UsuboCarry, a, b, borrow);
        let low = less(self.halves[0], divisor[0], at.zero(Ty::I1));
        let high_before_borrow = less(self.high_before_borrow, divisor[1], self.halves[0].result(1));
        let halves = [low, less(high_before_borrow, at.zero(Ty::I32), low.result(1))];
        Rest { halves, high_before_borrow, value: whole(at, halves) }
    }
}
