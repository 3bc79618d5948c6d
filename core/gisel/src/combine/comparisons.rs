//! Comparisons, and logic on their results. Truth is 1.

use ir_analysis::values::Range;

use super::prelude::*;

const NO_FLAGS: InstFlags = InstFlags::empty();

pub fn settled_by_known_bits(c: Root) -> Option<Done> {
    let ([x, y], predicate) = (c.args(), c.predicate()?);
    let right = c.known(|known| known.bits(y));
    need!(!right.is_unknown());
    c.becomes_number(c.known(|known| known.bits(x)).compare(predicate, &right)?.into())
}

/// x == 1 => x and x != 0 => x, where `x` is 0 or 1
pub fn test_of_a_truth(c: Root) -> Option<Done> {
    let ([x, y], predicate) = (c.args(), c.predicate().filter(|it| it.is_equality())?);
    need!(c.plain_int(y)?.to_i64()? == (predicate == Predicate::Eq).into());
    let known = c.known(|known| known.bits(x));
    need!(known.min(false).is_zero() && known.max(false).is_one());
    let (from, to) = (c.ty(x), c.own_type());
    let opcode = if to.bits() < from.bits() { G_TRUNC } else { G_ZEXT };
    need!(c.stage == super::Stage::BeforeLegalizer || to.bits() != from.bits() && c.is_legal(opcode, &[to, from]));
    c.becomes_resized(G_ZEXT, x)
}

/// x == x + y => y == 0, and so for `x - y` and `x ^ y`
pub fn equal_to_own_sum(c: Root) -> Option<Done> {
    let predicate = c.predicate().filter(|it| it.is_equality())?;
    let with = |opcodes: &[Opcode]| {
        let operation = |reg: Reg| opcodes.iter().find_map(|&opcode| c.args_of::<2>(reg, opcode));
        both_ways(c.args()).into_iter().find_map(|[x, other]| Some((x, operation(other)?)))
    };
    let y = match with(&[G_SUB]) {
        Some((x, [first, y])) => (x == first).then_some(y)?,
        None => with(&[G_ADD, G_XOR]).and_then(|(x, terms)| both_ways(terms).into_iter().find(|it| it[0] == x))?[1],
    };
    c.becomes_comparison(predicate, y, c.int(c.ty(y), 0), NO_FLAGS)
}

/// A constant goes to the right, and two scalar ones are compared.
fn with_constant<T>(
    c: Root,
    read: impl Fn(Reg) -> Option<T>,
    holds: impl Fn(Predicate, &T, &T) -> bool,
    flags: InstFlags,
) -> Option<Done> {
    let ([x, y], predicate) = (c.args(), c.predicate()?);
    let lanes = |reg: Reg| c.each_lane(reg, |_, lane| read(lane));
    let left = lanes(x)?;
    let Some(right) = lanes(y) else { return c.becomes_comparison(predicate.swapped(), y, x, flags) };
    need!(!c.ty(x).is_vector() && c.allows_constant(c.own_type()));
    c.becomes_number(holds(predicate, &left[0], &right[0]).into())
}

pub fn integer_on_the_left(c: Root) -> Option<Done> {
    with_constant(c, |reg| c.constant(reg), |it, x, y| x.bits() == y.bits() && it.holds_for_ints(x, y), NO_FLAGS)
}

pub fn float_on_the_left(c: Root) -> Option<Done> {
    with_constant(c, |reg| Some(c.traced_float(reg)?.0), |it, &x, &y| it.holds_for_floats(x, y), c.own_flags())
}

/// The opposite of comparisons that are joined by `and` and `or` is made by turning each of them.
pub fn negated_comparisons(c: Root) -> Option<Done> {
    let ([value, truth], ty) = (c.args(), c.own_type());
    let truth = c.number_or_splat(truth)?;
    need!(truth == 1 || truth == -1 && ty.element_bits == 1);
    let (mut tree, mut kind, mut next) = (vec![c.maker(value)?], None, 0);
    need!(c.is_used_once(value));
    while let Some(&node) = tree.get(next) {
        match node.opcode() {
            opcode @ (G_ICMP | G_FCMP) => need!(*kind.get_or_insert(opcode) == opcode),
            G_AND | G_OR => {
                for input in node.args::<2>() {
                    tree.push(c.maker(input).filter(|_| c.is_used_once(input))?);
                }
            }
            _ => return None,
        }
        next += 1;
    }
    for node in tree {
        match node.predicate() {
            Some(predicate) => {
                let opposite = Operand::Predicate(mir::Predicate(predicate.inverse().code()));
                node.change(|b, inst| b.set_operand(inst.op(1), opposite))
            }
            None => node.change_to(if node.opcode() == G_AND { G_OR } else { G_AND }, &[]),
        };
    }
    c.is(value)
}

/// The two comparisons that the root joins.
fn joined<'a, 'f>(c: Root<'a, 'f>, opcode: Opcode) -> Option<[Root<'a, 'f>; 2]> {
    Some([c.op_behind(c.reg(1), opcode)?, c.op_behind(c.reg(2), opcode)?])
}

/// x == 0 && y == 0 => (x | y) == 0, and its opposite
pub fn two_tests_for_zero(c: Root) -> Option<Done> {
    let (tests, wanted) = (joined(c, G_ICMP)?, if c.opcode() == G_AND { Predicate::Eq } else { Predicate::Ne });
    let [x, y] = tests.map(|test| test.reg(2));
    need!(tests.iter().all(|test| test.predicate() == Some(wanted) && c.equals(test.reg(3), 0)));
    need!(c.ty(x) == c.ty(y) && c.ty(x).address_space.is_none());
    let (zero, both) = (c.int(c.fresh(c.ty(x)), 0), c.fresh(c.ty(x)));
    c.becomes_sequence(&[
        (G_OR, &[both], &[x.into(), y.into()]),
        (G_ICMP, &[c.result()], &[tests[0].operand(1), both.into(), zero.into()]),
    ])
}

/// Two tests of one value against constants are one, if their ranges meet, or differ in one bit that can be cleared.
pub fn two_ranges(c: Root) -> Option<Done> {
    let (tests, is_and) = (joined(c, G_ICMP)?, c.opcode() == G_AND);
    let ty = c.ty(tests[0].reg(2));
    need!(tests.iter().all(|test| c.is_used_once(test.result())) && !ty.is_pointer());
    let looks_past_sums = tests[0].reg(2) != tests[1].reg(2);
    // For `and`, these are the ranges in which a test fails.
    let range_of = |test: Root| {
        let ([x, bound], predicate) = (test.args(), test.predicate()?);
        let range = Range::compared(if is_and { predicate.inverse() } else { predicate }, &c.constant(bound)?);
        let sum = c.args_behind(x, G_ADD).filter(|_| looks_past_sums).and_then(|[x, k]| Some((x, c.constant(k)?)));
        Some(match sum {
            Some((x, k)) => (x, range.shifted(&-k)),
            None => (x, range),
        })
    };
    let ((mut x, a), (other, b)) = (range_of(tests[0])?, range_of(tests[1])?);
    need!(x == other && c.allows(G_AND, &[ty]) && c.allows(G_ADD, &[ty]) && c.allows_constant(ty));
    let either = match a.exact_union(&b) {
        Some(either) => either,
        None => {
            let bit = &a.lower ^ &b.lower;
            need!(!a.wraps(false) && !b.wraps(false) && bit.is_power_of_two());
            need!(bit == (&a.upper - 1) ^ (&b.upper - 1) && &a.upper - &a.lower == &b.upper - &b.lower);
            x = c.and(x, !bit);
            if a.lower.ult(&b.lower) { a } else { b }
        }
    };
    let (predicate, bound, offset) = if is_and { either.inverse() } else { either }.as_comparison();
    if !offset.is_zero() {
        x = c.flagged().add(x, offset);
    }
    c.becomes_resized(G_ZEXT, c.comparison(tests[0].own_type(), predicate, [x, c.wide_int(ty, bound)], NO_FLAGS))
}

/// Two comparisons of the same floats are one.
pub fn two_orders(c: Root) -> Option<Done> {
    let [a, b] = joined(c, G_FCMP)?;
    let ([x, y], ty) = (a.args(), a.own_type());
    let second = match b.args() {
        args if args == [y, x] => b.predicate()?.swapped(),
        args if args == [x, y] => b.predicate()?,
        _ => return None,
    };
    need!([c, a, b].iter().all(|it| c.is_used_once(it.result())) && c.allows(G_FCMP, &[ty, c.ty(x)]));
    // The code of a predicate is the set of outcomes for which it holds.
    let (first, second) = (a.predicate()?.code(), second.code());
    let both = Predicate::from_code(if c.opcode() == G_AND { first & second } else { first | second }.into())?;
    let truth = match both {
        Predicate::FFalse | Predicate::FTrue if c.allows_constant(ty) => c.int(ty, both == Predicate::FTrue),
        _ => c.comparison(ty, both, [x, y], a.own_flags() | b.own_flags()),
    };
    c.becomes_resized(G_ZEXT, truth)
}
