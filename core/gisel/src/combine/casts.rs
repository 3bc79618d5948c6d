//! Extensions and truncations.

use std::cmp::Ordering;

use super::prelude::*;

/// A cast of the opposite cast, back to the same type.
pub fn there_and_back(c: Root) -> Option<Done> {
    let [x] = c.args_behind(c.reg(1), if c.opcode() == G_FPTRUNC { G_FPEXT } else { G_BITCAST })?;
    need!(c.ty(x) == c.own_type());
    c.is(x)
}

pub fn any_extension_of_truncation(c: Root) -> Option<Done> {
    let [x] = c.args_behind(c.reg(1), G_TRUNC)?;
    need!(c.can_stand_in(x, c.result()));
    c.is(x)
}

/// zext (trunc x) => x, where only zeros were dropped
pub fn zeros_dropped_and_restored(c: Root) -> Option<Done> {
    let x = c.arg_of(c.reg(1), G_TRUNC).filter(|&x| c.can_stand_in(x, c.result()))?;
    let dropped = c.own_type().element_bits - c.ty(c.reg(1)).element_bits;
    need!(c.known(|known| known.bits(x)).leading_zeros() >= dropped);
    c.is(x)
}

/// The one cast that brings `x` to the root's type, with the flags for a truncation and for an extension.
fn in_one_step(c: Root, x: Reg, extension: Opcode, flags: [InstFlags; 2]) -> Option<Done> {
    let (from, to) = (c.ty(x), c.own_type());
    let (opcode, flags) = match to.element_bits.cmp(&from.element_bits) {
        Ordering::Equal => return c.becomes(COPY, &[x]),
        Ordering::Less => (G_TRUNC, flags[0]),
        Ordering::Greater => (extension, flags[1]),
    };
    need!(c.allows(opcode, &[to, from]));
    c.becomes_with(flags, opcode, &[x])
}

pub fn zero_extension_of_truncation(c: Root) -> Option<Done> {
    let inner = c.op_behind(c.reg(1), G_TRUNC).filter(|inner| inner.has(InstFlags::NO_UNSIGNED_WRAP))?;
    in_one_step(c, inner.reg(1), G_ZEXT, [InstFlags::NO_UNSIGNED_WRAP, InstFlags::NON_NEGATIVE])
}

pub fn sign_extension_of_truncation(c: Root) -> Option<Done> {
    let inner = c.op_behind(c.reg(1), G_TRUNC)?;
    let (x, ty, bits) = (inner.reg(1), c.own_type(), inner.own_type().element_bits);
    if inner.has(InstFlags::NO_SIGNED_WRAP) {
        return in_one_step(c, x, G_SEXT, [InstFlags::NO_SIGNED_WRAP, InstFlags::empty()]);
    }
    need!(c.ty(x) == ty && bits >= 8 && c.allows(G_SEXT_INREG, &[ty, ty]));
    c.out().op_imm(G_SEXT_INREG, x, bits);
    Some(Replaced)
}

fn sole_extension<'a, 'f>(c: Root<'a, 'f>) -> Option<Root<'a, 'f>> {
    let inner = c.maker_behind(c.reg(1))?;
    (matches!(inner.opcode(), G_ZEXT | G_SEXT | G_ANYEXT) && c.is_used_once(inner.result())).then_some(inner)
}

pub fn truncation_of_extension(c: Root) -> Option<Done> {
    let inner = sole_extension(c)?;
    in_one_step(c, inner.reg(1), inner.opcode(), [InstFlags::empty(); 2])
}

pub fn two_extensions(c: Root) -> Option<Done> {
    let inner = sole_extension(c)?;
    let kept = if inner.opcode() == G_ANYEXT { c } else { inner };
    need!(c.opcode() == G_ANYEXT || c.opcode() == kept.opcode());
    let flags = if kept.opcode() == G_ZEXT { kept.own_flags() & InstFlags::NON_NEGATIVE } else { InstFlags::empty() };
    in_one_step(c, inner.reg(1), kept.opcode(), [flags; 2])
}

fn is_free(c: Root, from: Llt, to: Llt) -> bool {
    if c.opcode() == G_TRUNC { c.hooks.truncates_freely(from, to) } else { c.hooks.extends_freely(from, to) }
}

/// A cast that costs nothing goes into both arms of a select.
pub fn cast_of_select(c: Root) -> Option<Done> {
    let (select, ty) = (c.op_behind(c.reg(1), G_SELECT)?, c.own_type());
    let [condition, yes, no] = select.args();
    need!(c.is_used_once(select.result()) && is_free(c, c.ty(yes), ty) && c.allows(G_SELECT, &[ty, c.ty(condition)]));
    c.becomes(G_SELECT, &[condition, c.cast(c.opcode(), ty, yes), c.cast(c.opcode(), ty, no)])
}

pub fn truncation_of_lanes(c: Root) -> Option<Done> {
    let (vector, ty) = (c.op_behind(c.reg(1), G_BUILD_VECTOR)?, c.own_type());
    let (from, to) = (vector.own_type().element(), ty.element());
    need!(c.is_used_once(vector.result()) && is_free(c, from, to));
    need!(c.allows(G_BUILD_VECTOR, &[ty, to]) && c.allows(G_TRUNC, &[to, from]));
    let lanes: Vec<Reg> = vector.inputs().into_iter().map(|lane| c.trunc(to, lane)).collect();
    c.becomes(G_BUILD_VECTOR, &lanes)
}

/// trunc (x + k) => trunc x + trunc k
pub fn truncation_of_arithmetic(c: Root) -> Option<Done> {
    let (inner, ty) = (c.maker_behind(c.reg(1))?, c.own_type());
    need!(matches!(inner.opcode(), G_ADD | G_SUB | G_MUL | G_AND | G_OR | G_XOR));
    need!(c.int_behind(inner.reg(2)).is_some() && c.is_used_once(inner.result()) && c.allows(inner.opcode(), &[ty]));
    c.becomes(inner.opcode(), &inner.args::<2>().map(|input| c.trunc(ty, input)))
}

pub fn saturated_conversion(c: Root) -> Option<Done> {
    let [x] = c.args_behind(c.reg(1), G_FPTOUI)?;
    need!(c.allows(G_FPTOUI_SAT, &[c.own_type(), c.ty(x)]));
    c.becomes_exactly(G_FPTOUI_SAT, &[x.into()])
}

pub fn sign_already_extended(c: Root) -> Option<Done> {
    need!(c.known(|known| known.sign_bits(c.reg(1))) + c.imm(2) > c.own_type().element_bits);
    c.is(c.reg(1))
}

pub fn two_sign_extensions(c: Root) -> Option<Done> {
    let inner = c.op_behind(c.reg(1), G_SEXT_INREG)?;
    if c.imm(2) >= inner.imm(2) {
        return c.is_just(inner.result());
    }
    c.out().op_imm(G_SEXT_INREG, inner.reg(1), c.imm(2));
    Some(Replaced)
}

/// sext_inreg x => x & mask, where the sign is known to be 0
pub fn sign_known_clear(c: Root) -> Option<Done> {
    need!(c.known(|known| known.bits(c.reg(1))).zero.bit(c.imm(2) - 1));
    c.out().low_bits(c.reg(1), c.imm(2));
    Some(Replaced)
}
