//! Choices between two values.

use super::prelude::*;

laws! {
    undefined_condition: (G_SELECT (G_IMPLICIT_DEF) x y) => y;
}

pub fn equal_arms(c: Root) -> Option<Done> {
    let [_, yes, no] = c.args();
    need!(c.are_equal(yes, no) && c.can_stand_in(yes, c.result()));
    c.is(yes)
}

pub fn constant_condition(c: Root) -> Option<Done> {
    let [condition, yes, no] = c.args();
    c.is(if c.uniform(condition)?.is_zero() { no } else { yes })
}

/// The root's condition, or its opposite.
fn condition(c: Root, is_flipped: bool) -> Reg {
    if is_flipped { c.to(c.fresh(c.ty(c.reg(1)))).not(c.reg(1)) } else { c.reg(1) }
}

/// What is done to the extended condition to give the two constants.
enum Finish {
    Nothing,
    Add(Reg),
    Or(Reg),
    Shift(u32),
}

/// A choice between constants as arithmetic on the condition.
pub fn choice_of_constants(c: Root) -> Option<Done> {
    let ([_, yes, no], ty) = (c.args(), c.own_type());
    need!(c.ty(c.reg(1)) == Llt::S1 && !ty.is_pointer());
    let (a, b) = (c.constant(yes)?, c.constant(no)?);
    let (is_flipped, extension, finish) = match () {
        _ if a.is_one() && b.is_zero() => (false, G_ZEXT, Finish::Nothing),
        _ if a.is_all_ones() && b.is_zero() => (false, G_SEXT, Finish::Nothing),
        _ if a.is_zero() && b.is_one() => (true, G_ZEXT, Finish::Nothing),
        _ if a.is_zero() && b.is_all_ones() => (true, G_SEXT, Finish::Nothing),
        _ if &a - 1 == b => (false, G_ZEXT, Finish::Add(no)),
        _ if &a + 1 == b => (false, G_SEXT, Finish::Add(no)),
        _ if a.is_power_of_two() && b.is_zero() => (false, G_ZEXT, Finish::Shift(a.trailing_zeros())),
        _ if b.is_power_of_two() && a.is_zero() => (true, G_ZEXT, Finish::Shift(b.trailing_zeros())),
        _ if a.is_all_ones() => (false, G_SEXT, Finish::Or(no)),
        _ if b.is_all_ones() => (true, G_SEXT, Finish::Or(yes)),
        _ => return None,
    };
    let bit = condition(c, is_flipped);
    let extended = || c.resize(extension, c.fresh(ty), bit);
    match finish {
        Finish::Nothing => c.becomes_resized(extension, bit),
        Finish::Add(other) => c.becomes(G_ADD, &[extended(), other]),
        Finish::Or(other) => c.becomes_with(c.own_flags(), G_OR, &[extended(), other]),
        Finish::Shift(amount) => c.becomes_with(c.own_flags(), G_SHL, &[extended(), c.int(ty, amount)]),
    }
}

/// A choice between conditions, of which one is settled, is an `or` or an `and`.
pub fn choice_of_conditions(c: Root) -> Option<Done> {
    let ([own, yes, no], ty) = (c.args(), c.own_type());
    need!(c.ty(own) == ty && ty.element_bits == 1);
    let is_all = |reg: Reg, truth: bool| {
        let fits = |lane: Reg| c.is_undef(lane) || c.constant(lane).is_some_and(|bit| bit.is_one() == truth);
        c.each_lane(reg, |_, lane| (!c.ty(lane).is_vector() && fits(lane)).then_some(())).is_some()
    };
    let (is_flipped, opcode, other) = match () {
        _ if own == yes || is_all(yes, true) => (false, G_OR, no),
        _ if own == no || is_all(no, false) => (false, G_AND, yes),
        _ if is_all(no, true) => (true, G_OR, yes),
        _ if is_all(yes, false) => (true, G_AND, no),
        _ => return None,
    };
    let bit = condition(c, is_flipped);
    let flags = if opcode == G_OR { c.own_flags() } else { InstFlags::empty() };
    c.becomes_with(flags, opcode, &[c.copy(c.fresh(ty), bit), c.op(G_FREEZE, &[other])])
}

/// How the first arm compares with the second where it is chosen, if `comparison` is of the arms and has no other use.
fn order_of_arms(c: Root, comparison: Root) -> Option<Predicate> {
    let ([x, y], predicate) = (comparison.args(), comparison.predicate()?);
    need!(c.is_used_once(comparison.result()) && (predicate.is_less() || predicate.is_greater()));
    match c.args() {
        arms if arms == [y, x] => Some(predicate.swapped()),
        arms if arms == [x, y] => Some(predicate),
        _ => None,
    }
}

pub fn integer_extreme(c: Root) -> Option<Done> {
    let order = order_of_arms(c, c.op_of(c.reg(1), G_ICMP)?)?;
    let opcode = match (order.is_signed(), order.is_less()) {
        (true, true) => G_SMIN,
        (true, false) => G_SMAX,
        (false, true) => G_UMIN,
        (false, false) => G_UMAX,
    };
    need!(c.own_type().address_space.is_none() && c.allows(opcode, &[c.own_type()]));
    c.becomes(opcode, &c.args::<2>())
}

/// It needs an arm that is no NaN, and an operation that does with a NaN in the other what the select does.
pub fn float_extreme(c: Root) -> Option<Done> {
    let (condition, ty, [x, y]) = (c.reg(1), c.own_type(), c.args());
    let condition = c.arg_of(condition, G_TRUNC).filter(|_| c.is_used_once(condition)).unwrap_or(condition);
    let order = order_of_arms(c, c.op_of(condition, G_FCMP)?)?;
    let (dropping, keeping) = if order.is_less() { (G_FMINNUM, G_FMINIMUM) } else { (G_FMAXNUM, G_FMAXIMUM) };
    let choices: &[Opcode] = match (c.is_never_nan(x), c.is_never_nan(y)) {
        (false, false) => return None,
        (true, true) => &[dropping, keeping],
        (is_first_safe, _) if is_first_safe == order.is_ordered() => &[keeping],
        _ => &[dropping],
    };
    let opcode = *choices.iter().find(|&&opcode| !ty.is_pointer() && c.is_legal(opcode, &[ty]))?;
    // The one that drops a NaN may give either of two zeros.
    let is_non_zero = |reg: Reg| c.traced_float(reg).is_some_and(|(number, _)| !number.is_zero());
    need!(opcode == keeping || is_non_zero(x) || is_non_zero(y));
    c.becomes(opcode, &[x, y])
}

/// (c ? j : k) + n => c ? j + n : k + n, for any operation on constants
pub fn operation_on_choice(c: Root) -> Option<Done> {
    let (args, opcode) = (c.args::<2>(), c.opcode());
    let side = (0..2).find(|&side| c.op_of(args[side], G_SELECT).is_some() && c.is_used_once(args[side]))?;
    let [condition, yes, no] = c.args_of(args[side], G_SELECT)?;
    let is_literal =
        |reg| c.maker(reg).is_some_and(|it| matches!(it.opcode(), G_CONSTANT | G_FCONSTANT | G_IMPLICIT_DEF));
    let is_constant = |reg: Reg| match c.op_of(reg, G_BUILD_VECTOR).or(c.op_of(reg, G_BUILD_VECTOR_TRUNC)) {
        Some(vector) => vector.inputs().into_iter().all(is_literal),
        None => is_literal(reg),
    };
    // With these, `and` and `or` come to a constant or to the other operand.
    let is_all_or_nothing = |reg: Reg| {
        c.read(|func| func.plain_bits(reg)).is_some_and(|bits| bits.is_zero())
            || c.plain_int(reg).is_some_and(|bits| bits.is_all_ones())
    };
    let is_mask = matches!(opcode, G_AND | G_OR) && is_all_or_nothing(yes) && is_all_or_nothing(no);
    need!(is_constant(yes) && is_constant(no) && (is_mask || is_constant(args[1 - side])));
    let with = |arm: Reg| c.op(opcode, &if side == 0 { [arm, args[1]] } else { [args[0], arm] });
    c.becomes_with(c.own_flags(), G_SELECT, &[condition, with(yes), with(no)])
}
