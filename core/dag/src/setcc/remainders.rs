//! Tests of a remainder, without dividing.
//!
//! Multiplying by the inverse of an odd divisor maps its multiples to the smallest numbers. A rotation to the right then
//! sends whatever lacks the divisor's factors of two to the top. See Hacker's Delight, section 10-17.

use super::Comparison;
use crate::prelude::*;

/// x %u y == 0 => x == 0, where x has at most one bit set and y has more.
pub(super) fn power_of_two_remainder(s: &Comparison) -> Option<Value> {
    let [x, y] = s.d.as_op(s.a, Op::Urem)?;
    let never_divides =
        s.equal_to()?.is_zero() && s.d.known_bits(x).max_ones() == 1 && s.d.known_bits(y).one.count_ones() >= 2;
    if never_divides { s.compare(x, s.b, s.cond) } else { None }
}

/// For one lane, `rotr(x * factor + offset, turn) <= most`.
struct Test {
    /// Without its sign.
    divisor: Int,
    /// The remainder that is tested for.
    wanted: Int,
    factor: Value,
    /// Only a signed test has one.
    offset: Option<Value>,
    turn: Value,
    most: Value,
}

impl Test {
    /// The remainder never gets as large as the one wanted.
    fn never_holds(&self) -> bool {
        self.divisor.ule(&self.wanted)
    }

    /// The test is made to hold for every `x`.
    fn is_trivial(&self) -> bool {
        self.divisor.is_one() || self.never_holds()
    }
}

/// x % c == k => rotr((x - k) * p + a, n) <= q
pub(super) fn remainder_by_multiplying(s: &Comparison) -> Option<Value> {
    let (d, at, ty) = (s.d, s.at, s.operand_ty());
    let [x, divisor] = s.sole(Op::Urem).or_else(|| s.sole(Op::Srem))?;
    let is_signed = d.op(s.a) == Op::Srem;
    let allows = |op: Op| !s.is_late() || d.legal.is_native_or_custom(op, ty);
    if !s.cond.is_equality() || d.func().has_attr("minsize") || !allows(Op::Mul) {
        return None;
    }
    let tests = lane_tests(s, divisor, is_signed)?;
    if tests.iter().all(Test::is_trivial) || tests.iter().all(|it| it.divisor.is_power_of_two()) {
        return None;
    }
    let [factor, offset, turn, most] = constants(s, &tests);

    let step = |op: Op, a: Value, b: Value| allows(op).then(|| at.binary(op, a, b));
    let is_shifted = tests.iter().any(|it| !it.wanted.is_zero() && !it.is_trivial());
    let mut made = vec![at.mul(if is_shifted { step(Op::Sub, x, s.b)? } else { x }, factor?)];
    if let Some(offset) = offset {
        made.push(step(Op::Add, *made.last()?, offset)?);
    }
    let is_least = |test: &Test| is_signed && test.divisor.is_min_signed();
    if tests.iter().any(|it| !it.divisor.bit(0) && !is_least(it)) {
        made.push(step(Op::Rotr, *made.last()?, turn?)?);
    }
    let mut result = s.compare(*made.last()?, most?, if s.cond == Cond::Eq { Cond::Ule } else { Cond::Ugt })?;
    if tests.iter().any(Test::never_holds) {
        result = mend_impossible_lanes(s, divisor, result, &mut made)?;
    } else if tests.iter().any(is_least) {
        result = mend_least_divisors(s, result, &mut made)?;
    }
    for value in made {
        s.revisited(value);
    }
    Some(result)
}

fn lane_tests(s: &Comparison, divisor: Value, is_signed: bool) -> Option<Vec<Test>> {
    if is_signed && !s.d.int_or_splat(s.b)?.is_zero() {
        return None;
    }
    let mut tests = Vec::new();
    let is_constant = s.d.all_lane_pairs(divisor, s.b, |divisor, wanted| {
        if !divisor.is_zero() {
            tests.push(lane_test(s, if is_signed { divisor.abs() } else { divisor.clone() }, wanted, is_signed));
        }
        !divisor.is_zero()
    });
    is_constant.then_some(tests)
}

fn lane_test(s: &Comparison, divisor: Int, wanted: &Int, is_signed: bool) -> Test {
    let (at, bits, ty) = (s.at, s.width(), s.operand_ty().element());
    let (twos, ones) = (divisor.trailing_zeros(), Int::all_ones(bits));
    let odd = divisor.lshr(twos);
    let is_trivial = divisor.is_one() || divisor.ule(wanted);
    let (offset, most) = if is_trivial {
        (ones.clone(), ones)
    } else if !is_signed {
        (Int::zero(bits), (ones - wanted).udiv(&divisor))
    } else if odd.is_one() {
        (Int::min_signed(bits), ones.lshr(twos))
    } else {
        let offset = Int::max_signed(bits).udiv(&odd) & ones.shl(twos);
        (offset.clone(), offset.shl(1).lshr(twos))
    };
    Test {
        factor: at.constant(ty, &if is_trivial { Int::zero(bits) } else { odd_inverse(&odd) }),
        offset: is_signed.then(|| at.constant(ty, &offset)),
        turn: at.int(s.d.shift_type(s.operand_ty()).element(), if is_trivial { -1 } else { i64::from(twos) }),
        most: at.constant(ty, &most),
        divisor,
        wanted: wanted.clone(),
    }
}

/// The number that gives 1 when multiplied by this. Each round of Newton's method doubles the bits that are right.
fn odd_inverse(odd: &Int) -> Int {
    (0..=odd.bits().ilog2()).fold(odd.clone(), |guess, _| &guess * (Int::new(odd.bits(), 2) - odd * &guess))
}

/// The factor, the offset, the turn and the bound. Trivial lanes go along with the others where that makes a splat.
fn constants(s: &Comparison, tests: &[Test]) -> [Option<Value>; 4] {
    let (d, at, ty) = (s.d, s.at, s.operand_ty());
    let fields: [fn(&Test) -> Option<Value>; 4] =
        [|it| Some(it.factor), |it| it.offset, |it| Some(it.turn), |it| Some(it.most)];
    let mut columns = fields.map(|field| tests.iter().filter_map(field).collect::<Vec<_>>());
    if !ty.is_vector() {
        return columns.map(|column| column.first().copied());
    }
    if tests.iter().any(Test::is_trivial) {
        let [factors, offsets, turns, _] = &mut columns;
        fill_free_lanes(factors, |it| d.is_zero(it), None);
        for column in [offsets, turns] {
            fill_free_lanes(column, |it| d.is_all_ones(it), Some(at.zero(ty.element())));
        }
    }
    columns.map(|column| (!column.is_empty()).then(|| at.build(ty, column)))
}

/// Free lanes take the value that all others have, or else `fallback`.
fn fill_free_lanes(lanes: &mut [Value], is_free: impl Fn(Value) -> bool, fallback: Option<Value>) {
    let mut fixed = lanes.iter().copied().filter(|&it| !is_free(it));
    let common = fixed.next().filter(|&first| fixed.all(|it| it == first));
    if let Some(filler) = common.or(fallback) {
        lanes.iter_mut().filter(|it| is_free(**it)).for_each(|it| *it = filler);
    }
}

/// Their tests always hold, and never should.
fn mend_impossible_lanes(s: &Comparison, divisor: Value, result: Value, made: &mut Vec<Value>) -> Option<Value> {
    let impossible = s.compare(divisor, s.b, Cond::Ule)?;
    made.extend([result, impossible]);
    if s.d.legal.is_native_or_custom(Op::Vselect, s.ty) {
        return Some(s.at.select(impossible, s.always(s.cond == Cond::Ne)?, result));
    }
    s.d.legal.is_native_or_custom(Op::Xor, s.ty).then(|| s.at.xor(result, impossible))
}

/// The least number divides only those with no bit set below the sign.
fn mend_least_divisors(s: &Comparison, result: Value, made: &mut Vec<Value>) -> Option<Value> {
    let (at, ty, [x, divisor]) = (s.at, s.operand_ty(), s.d.first_args(s.a));
    let needs = [(Op::Setcc, s.ty), (Op::And, ty), (Op::Vselect, s.ty)];
    if !needs.into_iter().all(|(op, ty)| s.d.legal.is_native_or_custom(op, ty)) {
        return None;
    }
    let [least, most, zero] =
        [Int::min_signed, Int::max_signed, Int::zero].map(|make| at.constant(ty, &make(s.width())));
    let is_least = s.compare(divisor, least, Cond::Eq)?;
    let magnitude = at.and(x, most);
    let divides = s.compare(magnitude, zero, s.cond)?;
    made.extend([result, is_least, magnitude, divides]);
    Some(at.select(is_least, divides, result))
}
