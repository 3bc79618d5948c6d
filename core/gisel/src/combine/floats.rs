//! Arithmetic on floats.

use super::prelude::*;

laws! {
    two_negations: (G_FNEG (G_FNEG x)) => x;
    magnitude_of_negation: (G_FABS (G_FNEG x)) => (G_FABS x);
}

pub fn plus_zero(c: Root) -> Option<Done> {
    let [x, y] = c.args();
    need!(c.is_float(y, -0.0) || c.has(InstFlags::NO_SIGNED_ZEROS) && c.is_float(y, 0.0));
    c.is_just(x)
}

pub fn times_unit(c: Root) -> Option<Done> {
    let [x, y] = c.args();
    if c.is_float(y, 1.0) {
        return c.is_just(x);
    }
    need!(c.is_float(y, -1.0));
    c.becomes_exactly(G_FNEG, &[x.into()])
}

/// -0.0 - x => -canonicalize(x)
pub fn taken_from_zero(c: Root) -> Option<Done> {
    let zero = c.float_or_splat(c.reg(1)).filter(|number| number.is_zero())?;
    need!(zero.is_negative() || c.has(InstFlags::NO_SIGNED_ZEROS));
    c.becomes(G_FNEG, &[c.op(G_FCANONICALIZE, &[c.reg(2)])])
}

/// x + -y => x - y, and x - -y => x + y
pub fn negated_term(c: Root) -> Option<Done> {
    let (opposite, ways) = if c.opcode() == G_FADD { (G_FSUB, 2) } else { (G_FADD, 1) };
    let terms = both_ways(c.args()).into_iter().take(ways).find_map(|[x, y]| Some([x, c.arg_of(y, G_FNEG)?]))?;
    need!(c.allows(opposite, &[c.own_type()]));
    c.change_to(opposite, &terms)
}

/// -x * -y => x * y
pub fn negated_factors(c: Root) -> Option<Done> {
    c.change_to(c.opcode(), &[c.arg_of(c.reg(1), G_FNEG)?, c.arg_of(c.reg(2), G_FNEG)?])
}

pub fn extreme_of_nan(c: Root) -> Option<Done> {
    let [nan, other] = both_ways(c.args()).into_iter().find(|&[x, _]| c.plain_float(x).is_some_and(Float::is_nan))?;
    c.is(if matches!(c.opcode(), G_FMINIMUM | G_FMAXIMUM) { nan } else { other })
}

/// a / y and b / y in one block => a * (1 / y) and b * (1 / y)
pub fn shared_divisor(c: Root) -> Option<Done> {
    let ([x, y], ty) = (c.args(), c.own_type());
    need!(c.has(InstFlags::RECIPROCAL) && !c.uniform_float(x).is_some_and(|x| x.abs().is(1.0)));
    let mut quotients = vec![c];
    for user in c.users(y) {
        let is_quotient = user.opcode() == G_FDIV && user.reg(2) == y && user.reg(1) != y;
        if is_quotient && user.inst != c.inst && c.shares_block(user) && user.has(InstFlags::RECIPROCAL) {
            let earliest = quotients[0];
            if user.leads_to(earliest) {
                quotients[0] = user;
                quotients.push(earliest);
            } else {
                quotients.push(user);
            }
        }
    }
    need!(quotients.len() > 1);
    c.move_to(quotients[0].inst);
    let reciprocal = c.with(quotients[0].own_flags()).op(G_FDIV, &[c.float(ty, 1.0), y]);
    for quotient in quotients {
        c.move_to(quotient.inst);
        quotient.out().flagged().fmul(quotient.reg(1), reciprocal);
        quotient.erase();
    }
    Some(Replaced)
}

/// By repeated squaring.
pub fn constant_power(c: Root) -> Option<Done> {
    let (exponent, ty) = (c.int_behind(c.reg(2))?.to_i64()?, c.own_type());
    let (mut left, mut square, mut power) = (exponent.unsigned_abs(), c.reg(1), None);
    need!(
        !c.read(|func| func.optimizes_for_size()) || left.count_ones() + left.checked_ilog2().unwrap_or(u32::MAX) < 7
    );
    while left > 0 {
        if left % 2 == 1 {
            power = Some(power.map_or(square, |power| c.fmul(power, square)));
        }
        square = c.fmul(square, square);
        left /= 2;
    }
    match power {
        None => c.becomes_float(Float::from_f64(ty.float_kind(), 1.0)),
        Some(power) if exponent < 0 => c.becomes(COPY, &[c.flagged().op(G_FDIV, &[c.float(ty, 1.0), power])]),
        Some(power) => c.becomes(COPY, &[power]),
    }
}
