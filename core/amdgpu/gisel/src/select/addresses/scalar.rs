//! Addresses of scalar loads: a base with a constant, a register or both, and the same offsets into a buffer.

use amdgpu::access::has_uniform_address;
use amdgpu_dag::select::offsets::{scalar_field, scalar_literal};

use super::{narrow_offset, parts, register_and_constant, scalar_constant, unscaled};
use crate::select::prelude::*;

/// No part of its address may come from a VGPR.
pub(super) fn is_scalar_load(s: &Site) -> bool {
    let mut sums = std::iter::successors(s.pair_of(s.reg(s.root, 1), G_PTR_ADD), |sum| s.pair_of(sum[0], G_PTR_ADD));
    matches!(&s[s.root].mems[..], [mem] if mem.value().and_then(|it| s.ir.instruction(it)).is_none() || has_uniform_address(s, mem))
        && s.is_on(SGPR, s.reg(s.root, 0))
        && sums.all(|[base, offset]| s.is_on(SGPR, base) && (s.is_on(SGPR, offset) || s.own_number(offset).is_some()))
}

fn base_and_constant(s: &Site, address: Reg) -> Option<(Reg, i64)> {
    let [base, offset] = s.pair_of(address, G_PTR_ADD).filter(|sum| s.is_on(SGPR, sum[0]))?;
    Some((base, s.own_number(offset)?))
}

pub(super) fn plus_constant(s: &Site, address: Reg) -> Option<Parts> {
    let (base, bytes) = base_and_constant(s, address)?;
    Some(parts(scalar_field(&s.st(), bytes, false, false)?, false).named("sbase", base))
}

pub(super) fn plus_literal(s: &Site, address: Reg) -> Option<Parts> {
    let (base, bytes) = base_and_constant(s, address)?;
    Some(parts(scalar_literal(bytes)?, false).named("sbase", base))
}

pub(super) fn plus_register(s: &mut Site, address: Reg) -> Option<Parts> {
    let Some((base, bytes)) = base_and_constant(s, address) else { return with_register(s, address, 0) };
    need!(u32::try_from(bytes).is_ok());
    Some(parts(0, false).named("sbase", base).named("soffset", scalar_constant(s, bytes)))
}

pub(super) fn plus_both(s: &Site, address: Reg) -> Option<Parts> {
    let (rest, bytes) = base_and_constant(s, address).filter(|it| it.1 != 0)?;
    with_register(s, rest, scalar_field(&s.st(), bytes, false, true)?)
}

fn with_register(s: &Site, address: Reg, field: i64) -> Option<Parts> {
    let [base, offset] = s.pair_of(address, G_PTR_ADD)?;
    need!(s.is_on(SGPR, base) && s.is_on(SGPR, offset) && s.own_number(offset).is_none());
    let index = unscaled(s, offset, false);
    let register = narrow_offset(s, index.unwrap_or(offset), false)?;
    // The two offsets together must not be negative.
    need!(field >= 0 || field + s.known(register).one.to_i64()? >= 0);
    Some(parts(field, index.is_some()).named("sbase", base).named("soffset", register))
}

pub(super) fn constant_offset(s: &Site, offset: Operand) -> Option<Parts> {
    let bytes = offset.as_imm().or_else(|| Some((s.own_number(offset.reg())? as u32).into()))?;
    Some(parts(scalar_field(&s.st(), bytes, true, true)?, false))
}

pub(super) fn literal_offset(s: &Site, offset: Reg) -> Option<Parts> {
    Some(parts(scalar_literal((s.own_number(offset)? as u32).into())?, false))
}

pub(super) fn both_offsets(s: &Site, offset: Reg) -> Option<Parts> {
    let (register, bytes) = register_and_constant(s, offset, true);
    Some(parts(scalar_field(&s.st(), bytes.into(), true, true)?, false).named("soffset", register?))
}
