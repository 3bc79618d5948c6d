//! Quotients and remainders of integers. What is written for a constant holds for any, and later rules thin it out.

use dag::reciprocal::{UnsignedReciprocal, inverse, signed_reciprocal};

use super::prelude::*;
use crate::legalize::Action;

fn is_signed(c: Root) -> bool {
    matches!(c.opcode(), G_SDIV | G_SREM)
}

fn is_remainder(c: Root) -> bool {
    matches!(c.opcode(), G_UREM | G_SREM)
}

/// A quotient and a remainder of the same values in one block come from one instruction.
pub fn quotient_with_remainder(c: Root) -> Option<Done> {
    let ([x, y], both) = (c.args(), if is_signed(c) { G_SDIVREM } else { G_UDIVREM });
    let [quotient, remainder] = if is_signed(c) { [G_SDIV, G_SREM] } else { [G_UDIV, G_UREM] };
    let wanted = if is_remainder(c) { quotient } else { remainder };
    need!(c.allows(both, &[c.own_type()]));
    let other = c.users(x).into_iter().find(|&user| {
        user.opcode() == wanted && c.shares_block(user) && c.are_equal(y, user.reg(2)) && c.are_equal(x, user.reg(1))
    })?;
    let results = if is_remainder(c) { [other, c] } else { [c, other] }.map(|it| it.result().into());
    let first = if c.leads_to(other) { c } else { other };
    c.go_to(first.inst);
    c.several(both, &results, &first.args::<2>().map(Operand::from));
    c.erase();
    other.erase();
    Some(Replaced)
}

/// x % 2^n => x & (2^n - 1)
pub fn remainder_by_power_of_two(c: Root) -> Option<Done> {
    let [x, y] = c.args();
    need!(c.is_power_of_two(y));
    c.becomes(G_AND, &[x, c.add(y, -1)])
}

pub fn quotient_by_power_of_two(c: Root) -> Option<Done> {
    let ([x, y], ty) = (c.args(), c.own_type());
    let is_power = |lane: &Int| lane.is_power_of_two() || is_signed(c) && lane.abs().is_power_of_two();
    need!(!c.has(InstFlags::EXACT) && c.each_lane(y, Root::int_behind)?.iter().all(is_power));
    let (amounts, bits) = (c.hooks.amount_type(ty), ty.element_bits);
    if !is_signed(c) {
        return c.becomes(G_LSHR, &[x, c.cast(G_CTTZ, amounts, y)]);
    }
    // A negative value is raised first, so that the shift rounds towards zero.
    let (zero, width, power) = (c.int(ty, 0), c.int(amounts, bits), c.cast(G_CTTZ, amounts, y));
    let rest = c.sub(width, power);
    let raised = c.add(x, c.lshr(c.ashr(x, c.int(amounts, bits - 1)), rest));
    let shifted = c.ashr(raised, power);
    let (one, minus_one) = (c.int(ty, 1), c.int(ty, -1));
    let magnitude = c.select(c.or(c.icmp("eq", y, one), c.icmp("eq", y, minus_one)), x, shifted);
    let negative = c.neg(magnitude);
    c.becomes(G_SELECT, &[c.icmp("slt", y, zero), negative, magnitude])
}

/// A multiplication by the reciprocal.
pub fn by_constant(c: Root) -> Option<Done> {
    let ([x, y], ty) = (c.args(), c.own_type());
    let divisors = c.each_lane(y, Root::int_behind)?;
    need!(!c.read(|func| func.has_attr("minsize")) && !divisors.iter().any(Int::is_zero));
    if c.has(InstFlags::EXACT) && !is_remainder(c) {
        return c.is(exact_quotient(c, x, &divisors));
    }
    need!(c.constant(y).is_some() || c.op_of(y, G_BUILD_VECTOR).is_some());
    need!(c.allows(G_MUL, &[ty, ty]) && (!is_remainder(c) || c.allows(G_SUB, &[ty, ty])));
    let quotient = if is_signed(c) {
        let wide = ty.with_bits(2 * ty.element_bits);
        need!(
            c.is_legal(G_SMULH, &[ty]) || matches!(c.action(G_MUL, &[wide, wide]), Action::Legal | Action::Widen(..))
        );
        signed_quotient(c, x, &divisors)
    } else {
        need!(c.allows(G_UMULH, &[ty]) && c.allows(G_ICMP, &[ty.with_bits(1), ty]));
        unsigned_quotient(c, x, y, &divisors)
    };
    c.is(if is_remainder(c) { c.sub(x, c.mul(quotient, y)) } else { quotient })
}

/// `N` values of the root's shape, each from the same place in every lane's row.
fn columns<const N: usize>(c: Root, rows: &[[Reg; N]]) -> [Reg; N] {
    std::array::from_fn(|place| match rows {
        [only] => only[place],
        _ => {
            let lanes: Vec<Reg> = rows.iter().map(|row| row[place]).collect();
            c.to(c.ty(lanes[0]).with_lanes(lanes.len() as u32)).op(G_BUILD_VECTOR, &lanes)
        }
    })
}

/// The types of a lane, and of the amount by which it is shifted.
fn lane_types(c: Root) -> (Llt, Llt) {
    (c.own_type().element(), c.hooks.amount_type(c.own_type()).element())
}

/// With no remainder, the odd part of the divisor has a true inverse.
fn exact_quotient(c: Root, mut x: Reg, divisors: &[Int]) -> Reg {
    let (lane, amount) = lane_types(c);
    let row = |divisor: &Int| {
        let twos = divisor.trailing_zeros();
        let odd = if is_signed(c) { divisor.ashr(twos) } else { divisor.lshr(twos) };
        [c.int(amount, twos), c.wide_int(lane, inverse(&odd))]
    };
    let is_splat = divisors.iter().all(|divisor| *divisor == divisors[0]);
    let rows = if is_splat { vec![row(&divisors[0]); divisors.len()] } else { divisors.iter().map(row).collect() };
    let [twos, factor] = columns(c, &rows);
    if divisors.iter().any(|divisor| !divisor.bit(0)) {
        x = c.with(InstFlags::EXACT).op(if is_signed(c) { G_ASHR } else { G_LSHR }, &[x, twos]);
    }
    c.mul(x, factor)
}

fn signed_quotient(c: Root, x: Reg, divisors: &[Int]) -> Reg {
    let (lane, amount) = lane_types(c);
    let row = |divisor: &Int| {
        let (sign, is_unit) = (if divisor.is_negative() { -1 } else { 1 }, divisor.abs().is_one());
        let (factor, shift) = if is_unit { (Int::zero(divisor.bits()), 0) } else { signed_reciprocal(divisor) };
        // A factor of the wrong sign has wrapped, and the product is short of one `x`.
        let has_wrapped = if sign > 0 { factor.is_negative() } else { factor.is_positive() };
        [
            c.wide_int(lane, factor),
            c.int(lane, if is_unit || has_wrapped { sign } else { 0 }),
            c.int(amount, shift),
            c.int(lane, if is_unit { 0 } else { -1 }),
        ]
    };
    let [factor, missing, shift, rounds] = columns(c, &divisors.iter().map(row).collect::<Vec<_>>());
    let floor = c.ashr(c.add(c.op(G_SMULH, &[x, factor]), c.mul(x, missing)), shift);
    let sign = c.lshr(floor, c.int(c.ty(shift), lane.bits() - 1));
    c.add(floor, c.and(sign, rounds))
}

fn unsigned_quotient(c: Root, x: Reg, y: Reg, divisors: &[Int]) -> Reg {
    let ((lane, amount), zeros) = (lane_types(c), c.known(|known| known.bits(x)).leading_zeros());
    let plan = |divisor: &Int| match divisor.is_one() {
        true => {
            UnsignedReciprocal { shift_before: 0, factor: Int::zero(lane.bits()), has_wrapped: false, shift_after: 0 }
        }
        false => UnsignedReciprocal::of(divisor, zeros.min(divisor.leading_zeros())),
    };
    let plans: Vec<UnsignedReciprocal> = divisors.iter().map(plan).collect();
    let row = |plan: &UnsignedReciprocal| {
        [
            c.int(amount, plan.shift_before),
            c.wide_int(lane, plan.factor.clone()),
            c.wide_int(lane, Int::high_ones(lane.bits(), plan.has_wrapped.into())),
            c.int(amount, plan.shift_after),
        ]
    };
    let [before, factor, half, after] = columns(c, &plans.iter().map(row).collect::<Vec<_>>());
    let mut high = c.umulh(c.lshr(x, before), factor);
    // The bit that the factor lacks adds `x`. The mean of the two cannot overflow.
    if plans.iter().any(|plan| plan.has_wrapped) {
        let gap = c.sub(x, high);
        high = c.add(if divisors.len() > 1 { c.umulh(gap, half) } else { c.lshr(gap, c.int(amount, 1)) }, high);
    }
    let quotient = c.lshr(high, after);
    c.select(c.icmp("eq", y, 1), x, quotient)
}
