//! Operations of any kind on constants and undefined values.

use super::prelude::*;
use crate::fold;

laws! {
    zero_on_the_right: (_ x 0) => x;
}

pub fn zero_on_the_left(c: Root) -> Option<Done> {
    let [x, _] = c.args();
    need!(c.uniform(x).is_some_and(|x| x.is_zero() && x.bits() <= 64) && c.can_stand_in(x, c.result()));
    c.is(x)
}

pub fn two_integers(c: Root) -> Option<Done> {
    let [x, y] = c.args();
    c.becomes_int(c.read(|func| fold::integers(c.opcode(), &func.plain_bits(x)?, &func.plain_bits(y)?))?)
}

pub fn two_floats(c: Root) -> Option<Done> {
    let [x, y] = c.args();
    c.becomes_float(fold::floats(c.opcode(), c.plain_float(x)?, c.plain_float(y)?)?)
}

pub fn three_floats(c: Root) -> Option<Done> {
    let [x, y, z] = c.args().map(|arg| c.plain_float(arg));
    let (x, y, z) = (x?, y?, z?);
    need!(x.kind == y.kind && y.kind == z.kind);
    c.becomes_float(x.mul_add(y, z))
}

pub fn one_float(c: Root) -> Option<Done> {
    let x = c.plain_float(c.op_behind(c.reg(1), G_FCONSTANT)?.result())?;
    // llc asks its host, whose NaN for an invalid operation has a sign.
    let by_host = |compute: fn(f64) -> f64| match x {
        _ if x.is_nan() => x + x,
        _ if x.is_negative() && !x.is_zero() => -Float::nan(x.kind),
        _ => Float::from_f64(x.kind, compute(x.to_f64())),
    };
    c.becomes_float(match c.opcode() {
        G_FNEG => -x,
        G_FABS => x.abs(),
        G_FSQRT => by_host(f64::sqrt),
        G_FLOG2 => by_host(f64::log2),
        _ => x.convert(c.own_type().float_kind()),
    })
}

pub fn extended_integer(c: Root) -> Option<Done> {
    let (x, bits) = (c.plain_int(c.reg(1))?, c.own_type().element_bits);
    c.becomes_int(if c.opcode() == G_SEXT { x.sext(bits) } else { x.zext(bits) })
}

pub fn truncated_integer(c: Root) -> Option<Done> {
    let x = c.int_behind(c.reg(1))?;
    need!(c.allows_constant(c.own_type()));
    c.unless_misread(&[c.reg(1)], || c.becomes_int(x.trunc(c.own_type().element_bits)))
}

pub fn zero_to_float(c: Root) -> Option<Done> {
    need!(c.equals(c.reg(1), 0));
    c.becomes_float(Float::zero(c.own_type().float_kind()))
}

pub fn integer_to_the_right(c: Root) -> Option<Done> {
    let first = c.results().len();
    let (x, y) = (c.reg(first), c.reg(first + 1));
    let is_constant =
        |reg: Reg| c.maker(reg).is_some_and(|it| matches!(it.opcode(), G_CONSTANT | G_CONSTANT_FOLD_BARRIER));
    need!(is_constant(x) && !is_constant(y));
    c.change_to(c.opcode(), &[y, x])
}

pub fn float_to_the_right(c: Root) -> Option<Done> {
    let [x, y] = c.args();
    need!(c.float_or_splat(x).is_some() && c.float_or_splat(y).is_none());
    c.change_to(c.opcode(), &[y, x])
}

/// An undefined input is taken to be the one that gives the simplest result.
pub fn undefined_input(c: Root) -> Option<Done> {
    let is_undef = |index: usize| c.is_undef(c.reg(index));
    match c.opcode() {
        G_SHL | G_UDIV | G_UREM | G_ABS if is_undef(1) => c.becomes_number(0),
        G_AND | G_MUL if is_undef(1) || is_undef(2) => c.becomes_number(0),
        G_OR if is_undef(1) || is_undef(2) => c.becomes_number(-1),
        G_SITOFP | G_UITOFP if is_undef(1) => c.becomes_float(Float::zero(c.own_type().float_kind())),
        G_SHL | G_LSHR | G_ASHR if is_undef(2) => c.becomes_undef(),
        G_ADD | G_SUB | G_XOR if is_undef(1) || is_undef(2) => c.becomes_undef(),
        G_STORE if is_undef(0) => Some(Replaced),
        _ => None,
    }
}

pub fn only_undefined_inputs(c: Root) -> Option<Done> {
    need!(c.inputs().into_iter().all(|input| c.is_undef(input)));
    c.becomes_undef()
}

/// llc has rules for sums and products of it.
pub fn scale_of_vectors(_: Root) -> Option<Done> {
    Some(Refused("combining G_VSCALE"))
}
