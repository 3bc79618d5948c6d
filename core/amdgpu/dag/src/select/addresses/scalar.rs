//! Addresses of scalar loads: a base with a constant, a register or both, and the same offsets into a buffer.

use amdgpu::prelude::{class, sub};
use dag::select::rules::Parts;

use super::{addends, offset_in_low_half, parts, scalar_constant, unscaled};
use crate::prelude::*;
use crate::select::offsets::{scalar_field, scalar_literal};
use crate::select::st;

/// The base of a sum, with what `read` makes of the other addend.
fn take_apart<T>(d: &Dag, address: Value, read: impl Fn(Value) -> Option<T>) -> Option<(Value, T)> {
    // The instruction adds in 64 bits.
    need!(d.ty(address) != Ty::I32 || d.op(address) != Op::Add || d.flags(address).contains(Flags::NO_UNSIGNED_WRAP));
    let like_sum = || d.is_add_like(address).then(|| d.first_args(address));
    let [a, b] = addends(d, address).or_else(like_sum).or_else(|| offset_in_low_half(d, address))?;
    [[a, b], [b, a]].into_iter().find_map(|[base, offset]| Some((base, read(offset)?)))
}

fn with_base(d: &Dag, base: Value, field: i64, is_scaled: bool) -> Parts {
    let at = d.at(base);
    let widened = || {
        let high_bits = d.func().info().high_address_bits;
        at.sequence(Ty::I64, class::SReg_64_XEXEC, [(base, sub::sub0), (scalar_constant(at, high_bits), sub::sub1)])
    };
    parts(at, field, is_scaled).named("sbase", if d.ty(base) == Ty::I32 { widened() } else { base })
}

fn with_field(d: &Dag, address: Value, encode: impl Fn(i64) -> Option<i64>) -> Option<Parts> {
    let bare = (d.ty(address) == Ty::I32).then_some((address, 0));
    let (base, field) = take_apart(d, address, |offset| encode(d.i64(offset)?)).or(bare)?;
    Some(with_base(d, base, field, false))
}

pub(super) fn plus_constant(d: &Dag, _: Node, address: Value) -> Option<Parts> {
    with_field(d, address, |bytes| scalar_field(&st(d), bytes, false, false))
}

pub(super) fn plus_literal(d: &Dag, _: Node, address: Value) -> Option<Parts> {
    with_field(d, address, scalar_literal)
}

pub(super) fn plus_register(d: &Dag, root: Node, address: Value) -> Option<Parts> {
    with_register(d, root, address, 0)
}

pub(super) fn plus_both(d: &Dag, root: Node, address: Value) -> Option<Parts> {
    let (rest, field) = take_apart(d, address, |offset| scalar_field(&st(d), d.i64(offset)?, false, true))?;
    with_register(d, root, rest, field)
}

fn with_register(d: &Dag, root: Node, address: Value, field: i64) -> Option<Parts> {
    let (base, (register, is_scaled)) = take_apart(d, address, |offset| {
        let index = unscaled(d, root, offset, false);
        let offset = index.unwrap_or(offset);
        if let Some(bytes) = d.i64(offset) {
            return Some((scalar_constant(d.at(offset), u32::try_from(bytes).ok()?), index.is_some()));
        }
        let [register] = if d.ty(offset) == Ty::I32 { [offset] } else { d.as_op(offset, Op::ZeroExtend)? };
        // The two offsets together must not be negative.
        need!(d.ty(register).bits() == 32 && (field >= 0 || field + d.known_bits(register).one.to_i64()? >= 0));
        Some((register, index.is_some()))
    })?;
    Some(with_base(d, base, field, is_scaled).named("soffset", register))
}

pub(super) fn constant_offset(d: &Dag, _: Node, offset: Value) -> Option<Parts> {
    Some(parts(d.at(offset), scalar_field(&st(d), d.u64(offset)? as i64, true, false)?, false))
}

pub(super) fn literal_offset(d: &Dag, _: Node, offset: Value) -> Option<Parts> {
    Some(parts(d.at(offset), scalar_literal(d.u64(offset)? as i64)?, false))
}

pub(super) fn both_offsets(d: &Dag, _: Node, offset: Value) -> Option<Parts> {
    let (register, field) = take_apart(d, offset, |bytes| scalar_field(&st(d), d.u64(bytes)? as i64, true, false))?;
    Some(parts(d.at(offset), field, false).named("soffset", register))
}
