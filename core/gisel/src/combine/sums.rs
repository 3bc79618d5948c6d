//! Sums, differences and products of integers.

use super::prelude::*;

laws! {
    negation_plus_value: (G_ADD (G_SUB 0 a) b) => (G_SUB b a);
    value_plus_negation: (G_ADD a (G_SUB 0 b)) => (G_SUB a b);
    difference_plus_subtrahend: (G_ADD (G_SUB a b) b) => a;
    subtrahend_plus_difference: (G_ADD b (G_SUB a b)) => a;
    differences_in_a_row: (G_ADD (G_SUB a b) (G_SUB b c)) => (G_SUB a c);
    differences_in_reverse: (G_ADD (G_SUB a b) (G_SUB c a)) => (G_SUB c b);
    first_term_added_back: (G_ADD a (G_SUB b (G_ADD a c))) => (G_SUB b c);
    second_term_added_back: (G_ADD a (G_SUB b (G_ADD c a))) => (G_SUB b c);
    times_one: (G_MUL x 1) => x;
    times_minus_one: (G_MUL x (-1)) => (G_SUB 0 x);
}

pub fn times_zero(c: Root) -> Option<Done> {
    need!(c.equals(c.reg(2), 0));
    c.is_just(c.reg(2))
}

/// x * 2^n => x << n
pub fn times_power_of_two(c: Root) -> Option<Done> {
    let (amount, ty) = (c.constant(c.reg(2))?.exact_log2()?, c.own_type());
    if amount == ty.element_bits - 1 {
        c.set_flags(c.own_flags() - InstFlags::NO_SIGNED_WRAP);
    }
    c.change_to(G_SHL, &[c.reg(1), c.verbatim(|| c.int(ty, amount))])
}

/// The `x` of `0 - x`.
fn negated(c: Root, reg: Reg) -> Option<Reg> {
    let [zero, x] = c.args_of(reg, G_SUB)?;
    c.plain_int(zero)?.is_zero().then_some(x)
}

/// (0 - a) + b => b - a, on either side. Unlike the laws above, it drops the flags.
pub fn sum_with_negation(c: Root) -> Option<Done> {
    let (a, b) = both_ways(c.args()).into_iter().find_map(|[x, b]| Some((negated(c, x)?, b)))?;
    c.becomes(G_SUB, &[b, a])
}

/// x - k => x + -k
pub fn minus_constant(c: Root) -> Option<Done> {
    let (k, ty) = (c.int_behind(c.reg(2))?, c.own_type());
    need!(c.allows(G_ADD, &[ty]) && c.allows_constant(ty));
    let wraps = if k.is_min_signed() { InstFlags::NO_SIGNED_WRAP } else { InstFlags::empty() };
    c.unless_misread(&[c.reg(2)], || {
        c.set_flags(c.own_flags() - InstFlags::NO_UNSIGNED_WRAP - wraps);
        c.change_to(G_ADD, &[c.reg(1), c.wide_int(ty, -k)])
    })
}

/// The inputs of an operation that nothing else uses.
fn sole(c: Root, reg: Reg, opcode: Opcode) -> Option<[Reg; 2]> {
    c.op_behind(reg, opcode).filter(|_| c.is_used_once(reg)).map(Root::args)
}

/// The root's constant and the `inner` one make `both`. `write` puts it with the one value that is left.
fn with_one_constant(c: Root, inner: Reg, both: Int, write: impl FnOnce(Reg) -> Option<Done>) -> Option<Done> {
    c.unless_misread(&[c.reg(1), c.reg(2), inner], || write(c.wide_int(c.own_type(), both)))
}

/// (x - j) + k => x + (k - j)
pub fn constant_added_to_difference(c: Root) -> Option<Done> {
    let [x, j] = sole(c, c.reg(1), G_SUB)?;
    with_one_constant(c, j, c.int_behind(c.reg(2))? - c.int_behind(j)?, |both| c.becomes(G_ADD, &[x, both]))
}

/// (x + j) - k, (j - x) - k and (x - j) - k, each with one constant
pub fn constant_taken_from_sum(c: Root) -> Option<Done> {
    let k = c.int_behind(c.reg(2))?;
    if let Some([x, j]) = sole(c, c.reg(1), G_ADD) {
        return with_one_constant(c, j, c.int_behind(j)? - k, |both| c.becomes(G_ADD, &[x, both]));
    }
    let [x, y] = sole(c, c.reg(1), G_SUB)?;
    match c.int_behind(x) {
        Some(j) => with_one_constant(c, x, j - k, |both| c.becomes(G_SUB, &[both, y])),
        None => with_one_constant(c, y, c.int_behind(y)? + k, |both| c.becomes(G_SUB, &[x, both])),
    }
}

/// k - (x + j) => (k - j) - x
pub fn sum_taken_from_constant(c: Root) -> Option<Done> {
    let [x, j] = sole(c, c.reg(2), G_ADD)?;
    with_one_constant(c, j, c.int_behind(c.reg(1))? - c.int_behind(j)?, |both| c.becomes(G_SUB, &[both, x]))
}

/// (x + y) - y => x, and y - (x + y) => 0 - x
pub fn term_taken_away(c: Root) -> Option<Done> {
    let is_same = |a: Reg, b: Reg| a == b || c.number_or_splat(a).is_some_and(|number| c.is_number(b, number));
    let [left, right] = c.args();
    let terms = |sum: Reg| c.args_of(sum, G_ADD).into_iter().flat_map(both_ways);
    if let Some([x, _]) = terms(left).find(|&[_, y]| is_same(y, right)) {
        return c.becomes(COPY, &[x]);
    }
    let [x, _] = terms(right).find(|&[_, y]| is_same(left, y))?;
    c.becomes(G_SUB, &[c.int(c.own_type(), 0), x])
}

/// 0 - min(x, 0 - x) => max(x, 0 - x), and the other way round
pub fn negated_extreme(c: Root) -> Option<Done> {
    let extreme = c.maker(negated(c, c.result())?)?;
    let opposite = match extreme.opcode() {
        G_SMIN => G_SMAX,
        G_SMAX => G_SMIN,
        G_UMIN => G_UMAX,
        G_UMAX => G_UMIN,
        _ => return None,
    };
    let pair = both_ways(extreme.args()).into_iter().find(|&[x, y]| negated(c, y) == Some(x))?;
    need!(c.is_mentioned_once(extreme.result()) && c.is_legal(opposite, &[c.own_type()]));
    c.becomes(opposite, &pair)
}

/// 0 - (x & 1) => sext_inreg x, 1
pub fn negated_low_bit(c: Root) -> Option<Done> {
    let [x, one] = c.args_behind(c.reg(2), G_AND)?;
    need!(c.equals(c.reg(1), 0) && c.equals(one, 1) && c.is_used_once(c.reg(2)) && c.allows(G_SEXT_INREG, &[c.ty(x)]));
    c.becomes_exactly(G_SEXT_INREG, &[x.into(), Operand::Imm(1)])
}

/// (x + k) + y => (x + y) + k, and (x + j) + k => x + (j + k)
pub fn constant_term_last(c: Root) -> Option<Done> {
    both_ways(c.args()).into_iter().find_map(|[inner, y]| {
        let [x, k] = c.args_of(inner, G_ADD)?;
        need!(c.uniform(k).is_some() && c.uniform(x).is_none());
        if c.uniform(y).is_some() {
            return c.becomes(G_ADD, &[x, c.add(k, y)]);
        }
        need!(c.is_used_once(inner));
        c.becomes(G_ADD, &[c.add(x, y), k])
    })
}

/// The high half of x * 2^n => x >> (bits - n)
pub fn high_half_by_power_of_two(c: Root) -> Option<Done> {
    let ([x, factor], ty) = (c.args(), c.own_type());
    let amount_type = c.hooks.amount_type(ty);
    need!(c.each_lane(factor, Root::int_behind)?.iter().all(|lane| lane.is_power_of_two() && !lane.is_one()));
    need!(c.allows(G_LSHR, &[ty, amount_type]) && c.allows(G_CTLZ, &[ty, ty]));
    let zeros = c.op(G_CTLZ, &[factor]);
    let power = c.sub(c.int(ty, ty.element_bits - 1), zeros);
    let amount = c.sub(c.int(ty, ty.element_bits), power);
    c.becomes(G_LSHR, &[x, c.resize(G_ZEXT, amount_type, amount)])
}
