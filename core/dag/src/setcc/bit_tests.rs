//! Tests of whether some bits are set, for which it does not matter where the bits are.

use super::Comparison;
use crate::known::modulo;
use crate::prelude::*;

/// rotl x, n == 0 => x == 0, also under an `or`, and against all ones.
pub(super) fn without_rotation(s: &Comparison) -> Option<Value> {
    let (d, number) = (s.d, s.equal_to_splat(Allow::Undefs)?);
    let unrotated = |value: Value| matches!(d.op(value), Op::Rotl | Op::Rotr).then(|| d.arg(value, 0));
    let simpler = match s.sole(Op::Or) {
        Some([x, y]) if number.is_zero() => {
            [(x, y), (y, x)].into_iter().find_map(|(rotated, other)| Some(s.at.or(unrotated(rotated)?, other)))?
        }
        _ if number.is_zero() || number.is_all_ones() => unrotated(s.a)?,
        _ => return None,
    };
    s.compare(simpler, s.b, s.cond)
}

/// fshl (x | y), x, c == 0 => (y << c) | x == 0
pub(super) fn without_funnel_shift(s: &Comparison) -> Option<Value> {
    let (d, at, width) = (s.d, s.at, s.width());
    let [high, low, amount] = s.sole(Op::Fshl).or_else(|| s.sole(Op::Fshr))?;
    let count = modulo(&d.int_or_splat(amount)?, width);
    if !s.equal_to_splat(Allow::Undefs)?.is_zero() || count == 0 {
        return None;
    }
    let left = if d.op(s.a) == Op::Fshl { count } else { width - count };
    [(high, low, Op::Shl, left), (low, high, Op::Srl, width - left)].into_iter().find_map(|(either, x, op, count)| {
        let [p, q] = d.as_op(either, Op::Or)?;
        if !d.has_one_use(either) || x != p && x != q {
            return None;
        }
        let shifted = at.binary(op, if x == p { q } else { p }, at.int(d.ty(amount), count));
        s.compare(at.or(shifted, x), s.b, s.cond)
    })
}

/// (x | x >> 10) & mask == 0 => x & (mask | mask << 10) == 0, for any number of shifts
pub(super) fn fields_in_place(s: &Comparison) -> Option<Value> {
    let (d, [union, mask]) = (s.d, s.d.as_op(s.a, Op::And)?);
    let mask = d.int(mask)?;
    if !s.cond.is_equality() || !d.is_zero(s.b) || d.op(union) != Op::Or {
        return None;
    }
    let (mut source, mut tested, mut pending) = (None, Int::zero(s.width()), vec![union]);
    while let Some(part) = pending.pop() {
        if !d.has_one_use(part) && source.is_some_and(|source| source != part) {
            return None;
        }
        if let Some(sides) = d.as_op::<2>(part, Op::Or) {
            pending.extend(sides);
            continue;
        }
        let (value, count) = match d.as_op(part, Op::Srl) {
            Some([value, count]) => (value, d.u64(count).filter(|&count| count <= s.width().into())?),
            None => (part, 0),
        };
        if *source.get_or_insert(value) != value {
            return None;
        }
        tested = &tested | &mask.shl(count as u32);
    }
    let at = d.at(s.a).unflagged();
    s.compare(at.and(source?, at.constant(s.operand_ty(), &tested)), s.b, s.cond)
}

/// Whether no bit or one is set shows in `x & (x - 1)`, without counting.
pub(super) fn few_ones(s: &Comparison) -> Option<Value> {
    let (d, at, number) = (s.d, s.at, s.d.int_or_splat(s.b)?.limited(3));
    let count = match s.sole(Op::Truncate) {
        Some([wide]) if !s.ty.is_vector() && s.width() > d.ty(wide).width().ilog2() => wide,
        _ => s.a,
    };
    let ([x], ty) = (d.as_op(count, Op::Ctpop)?, d.ty(count));
    let is_native = d.legal.is_native(Op::Ctpop, ty);
    if !d.has_one_use(count) || is_native && (ty.is_vector() || s.cond.is_equality()) {
        return None;
    }
    let (most, cond) = match (s.cond, number) {
        (Cond::Ult, 1 | 2) => (number - 1, Cond::Eq),
        (Cond::Ugt, 0 | 1) => (number, Cond::Ne),
        (Cond::Eq | Cond::Ne, 1) => return exactly_one(s, x),
        _ => return None,
    };
    let minus_one = at.all_ones(ty);
    s.compare_to_zero(if most == 0 { x } else { at.and(x, at.add(x, minus_one)) }, cond)
}

fn exactly_one(s: &Comparison, x: Value) -> Option<Value> {
    let (at, ty) = (s.at, s.d.ty(x));
    let zero = at.zero(ty);
    let less = at.add(x, at.all_ones(ty));
    if s.d.is_never_zero(x) {
        return s.compare(at.and(x, less), zero, s.cond);
    }
    s.compare(at.xor(x, less), less, if s.cond == Cond::Eq { Cond::Ugt } else { Cond::Ule })
}

/// A product that does not wrap is zero if a factor is.
pub(super) fn zero_product(s: &Comparison) -> Option<Value> {
    let factors: [Value; 2] = s.sole(Op::Mul)?;
    let is_exact = s.d.flags(s.a).intersects(Flags::NO_UNSIGNED_WRAP | Flags::NO_SIGNED_WRAP);
    if !s.equal_to_splat(Allow::Nothing)?.is_zero() || !is_exact || s.d.func().has_attr("minsize") {
        return None;
    }
    let [x, y] = factors.map(|factor| s.compare(factor, s.b, s.cond));
    Some(s.at.binary(if s.cond == Cond::Eq { Op::Or } else { Op::And }, x?, y?))
}

/// ctlz x >> 5 == 1 => x == 0
pub(super) fn all_leading_zeros(s: &Comparison) -> Option<Value> {
    let (d, [count, amount], number) = (s.d, s.d.as_op(s.a, Op::Srl)?, s.equal_to_splat(Allow::Nothing)?);
    let [x] = d.as_op(count, Op::Ctlz)?;
    if number.active_bits() > 1 || 1u32.checked_shl(d.int_or_splat(amount)?.limited(32)) != Some(s.width()) {
        return None;
    }
    s.compare_to_zero(x, if number.is_one() { s.cond } else { s.opposite() })
}

/// x >>s 31 == -1 => x < 0
pub(super) fn spread_sign(s: &Comparison) -> Option<Value> {
    let [x, amount] = s.d.as_op(s.a, Op::Sra)?;
    if !s.equal_to()?.is_all_ones() || s.d.u64(amount)? != u64::from(s.width() - 1) {
        return None;
    }
    s.compare_to_zero(x, if s.cond == Cond::Eq { Cond::Lt } else { Cond::Ge })
}

/// x & (c << y) == 0 => (x >> y) & c == 0
pub(super) fn shift_off_the_mask(s: &Comparison) -> Option<Value> {
    let (d, at, [left, right]) = (s.d, s.at, s.sole(Op::And)?);
    let is_constant = |value: Value| d.int_or_splat_with(value, Allow::Both).is_some();
    if !s.equal_to_splat(Allow::Nothing)?.is_zero() {
        return None;
    }
    [(left, right), (right, left)].into_iter().find_map(|(x, mask)| {
        let back = match d.op(mask) {
            Op::Shl => Op::Srl,
            Op::Srl => Op::Shl,
            _ => return None,
        };
        let [constant, amount] = d.first_args(mask);
        if !d.has_one_use(mask) || !is_constant(constant) || is_constant(x) {
            return None;
        }
        s.compare(at.and(at.binary(back, x, amount), constant), s.b, s.cond)
    })
}

/// low | (high << 16) == 0 => low | (high & 0xffff) == 0, and likewise for all ones.
pub(super) fn folded_halves(s: &Comparison) -> Option<Value> {
    let (d, at, half, number) = (s.d, s.at, s.width() / 2, s.equal_to_splat(Allow::Nothing)?);
    if !number.is_zero() && !number.is_all_ones() || !d.has_one_use(s.a) || 2 * half != s.width() {
        return None;
    }
    let halves = |value: Value| {
        let [x, y] = d.as_op(value, Op::Or)?;
        [(x, y), (y, x)].into_iter().find_map(|(low, shifted)| {
            let [high, amount] = d.as_op(shifted, Op::Shl)?;
            (d.u64(amount)? == u64::from(half) && d.known_bits(low).leading_zeros() >= half).then_some([low, high])
        })
    };
    let [low, high] = halves(s.a).or_else(|| {
        let [x, y] = d.as_op(s.a, Op::And).or_else(|| d.as_op(s.a, Op::Or))?;
        let (x, y) = (halves(x)?, halves(y)?);
        Some([0, 1].map(|it| at.binary(d.op(s.a), x[it], y[it])))
    })?;
    let ones = at.constant(s.operand_ty(), &Int::low_ones(s.width(), half));
    let high = at.and(high, ones);
    if number.is_zero() {
        s.compare_to_zero(at.or(low, high), s.cond)
    } else {
        s.compare(at.and(low, high), ones, s.cond)
    }
}

/// x & 8 != 0 => truncate ((x & 8) >> 3)
pub(super) fn one_bit_as_shift(s: &Comparison) -> Option<Value> {
    let (d, [_, mask], number) = (s.d, s.d.as_op(s.a, Op::And)?, s.equal_to()?);
    let mask = d.int(mask)?;
    let is_set = if s.cond == Cond::Ne { number.is_zero() } else { number == mask };
    let fits = s.ty == s.operand_ty() || d.legal.is_legal(s.ty) && s.ty.width() <= s.width();
    let place = mask.exact_log2()?;
    (is_set && fits).then(|| s.at.truncate(s.ty, s.at.shift_by(Op::Srl, s.a, place)))
}

/// An `and` that is compared with zero, or with one of its operands.
pub(super) fn masked_equality(s: &Comparison) -> Option<Value> {
    let (d, at, ty) = (s.d, s.at, s.operand_ty());
    let (masked, other) = if d.op(s.a) == Op::And { (s.a, s.b) } else { (s.b, s.a) };
    let [x, mask] = d.as_op(masked, Op::And)?;
    if !s.is_int_equality() {
        return None;
    }
    if d.is_zero(other) {
        if s.cond == Cond::Ne && d.known_bits(masked).max_active_bits() <= 1 {
            return Some(at.resize(Extension::Zero, s.ty, masked));
        }
        // The top bit of a register is its sign.
        if let Some(narrow) = d.int(mask).and_then(|it| it.exact_log2()).map(|place| Ty::int(place + 1))
            && d.has_one_use(masked)
            && d.is_truncation_free(ty, narrow)
            && d.legal.is_legal(ty)
            && d.legal.is_legal(narrow)
        {
            return s.compare_to_zero(at.truncate(narrow, x), if s.cond == Cond::Eq { Cond::Ge } else { Cond::Lt });
        }
    }
    if other != x && other != mask {
        return None;
    }
    // llc makes the zero before it knows that it has a use for it, and a later node may take it up.
    let zero = at.zero(ty);
    if d.is_power_of_two(other) { s.compare(masked, zero, s.opposite()) } else { None }
}
