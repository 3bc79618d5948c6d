//! Addresses on the stack, for scratch instructions and for buffer instructions.

use amdgpu::subtarget::Generation;
use amdgpu_dag::select::offsets::{
    SMALL_AND_NEGATIVE, Segment, fits_buffer, may_carry_out_of_dword, scratch_takes_negative_registers,
};

use super::{addends, base_and_offset, has_flag, parts, unscaled, vector_constant};
use crate::select::prelude::*;

fn never_wraps(s: &Site, sum: Reg) -> bool {
    has_flag(s, sum, InstFlags::NO_UNSIGNED_WRAP)
}

/// Whether a sum with a constant can be taken apart.
pub(super) fn keeps_base_valid(s: &Site, sum: Reg) -> bool {
    let is_safe = |(base, offset)| SMALL_AND_NEGATIVE.contains(&offset) || s.is_sign_bit_zero(base);
    never_wraps(s, sum) || scratch_takes_negative_registers(&s.st()) || base_and_offset(s, sum).is_some_and(is_safe)
}

/// The stack object whose address `reg` itself is.
fn object(s: &Site, reg: Reg) -> Option<Operand> {
    s.made_by(reg, G_FRAME_INDEX).map(|def| s[def].op(1))
}

fn held_offset(s: &Site, address: Reg) -> Option<(Reg, i64)> {
    base_and_offset(s, address).filter(|it| Segment::Scratch.holds(&s.st(), it.1))
}

pub(super) fn scalar(s: &mut Site, address: Reg) -> Option<Parts> {
    let (base, offset) = held_offset(s, address).filter(|_| keeps_base_valid(s, address)).unwrap_or((address, 0));
    let base = s.beyond_copies(base);
    let within = addends(s, base).map(|sum| sum.map(|it| s.beyond_copies(it)));
    let base = match within.and_then(|[start, bytes]| Some((object(s, start)?, bytes))) {
        _ if let Some(object) = object(s, base) => object,
        Some((object, bytes)) if s.is_on(SGPR, bytes) => {
            let sum = s.new_reg(class::SReg_32);
            s.put_ignoring_scc(S_ADD_I32, sum, ops![object, bytes]);
            sum.into()
        }
        _ if s.is_on(SGPR, base) => base.into(),
        _ => return None,
    };
    Some(parts(offset, false).named("saddr", base))
}

/// A register of each kind.
pub(super) fn both(s: &Site, address: Reg) -> Option<Parts> {
    let (sum, offset) = held_offset(s, address).unwrap_or((address, 0));
    let [base, lanes] = addends(s, sum).filter(|it| s.is_on(VGPR, it[1]))?;
    let stays_in_range = never_wraps(s, sum) && (never_wraps(s, address) || SMALL_AND_NEGATIVE.contains(&offset));
    need!(
        scratch_takes_negative_registers(&s.st())
            || stays_in_range
            || s.is_sign_bit_zero(base) && s.is_sign_bit_zero(lanes)
    );
    need!(!may_carry_out_of_dword(&s.st(), offset, || [lanes, base].map(|it| s.known(it))));
    let in_sgpr = || [base, s.beyond_copies(base)].into_iter().find(|&it| s.is_on(SGPR, it)).map(Operand::from);
    let (base, index) = (object(s, s.beyond_copies(base)).or_else(in_sgpr)?, unscaled(s, lanes, true));
    Some(parts(offset, index.is_some()).named("vaddr", index.unwrap_or(lanes)).named("saddr", base))
}

fn in_stack_buffer(s: &Site, scalar: Option<Reg>, offset: i64) -> Parts {
    parts(offset, false)
        .named("srsrc", s.info().scratch_rsrc)
        .named("soffset", scalar.map_or(Operand::Imm(0), Operand::from))
}

pub(super) fn buffer_for_each_lane(s: &mut Site, address: Reg) -> Parts {
    const NULL: i64 = -1;
    let most = i64::from(s.st().max_buffer_offset());
    // Before gfx9, the register alone is checked against the bounds.
    let can_be_base = |base: Reg| s.st().generation() >= Generation::Gfx9 || s.is_sign_bit_zero(base);
    let (lanes, offset) = match (s.own_number(address), base_and_offset(s, address)) {
        (Some(number), _) if number != NULL => (vector_constant(s, number & !most), number & most),
        (_, Some((base, offset))) if fits_buffer(&s.st(), offset) && can_be_base(base) => (base, offset),
        _ => (address, 0),
    };
    in_stack_buffer(s, None, offset).named("vaddr", object(s, lanes).unwrap_or(lanes.into()))
}

/// A constant, or a place beside the stack pointer.
pub(super) fn buffer_for_the_wave(s: &Site, address: Reg) -> Option<Parts> {
    let wave_base = |pointer: Reg| s.argument_of(s.beyond_copies(pointer), G_AMDGPU_WAVE_ADDRESS);
    let (base, offset) = match addends(s, address) {
        Some([base, offset]) => (Some(wave_base(base)?), s.near_number(offset)?),
        None if let Some(base) = wave_base(address) => (Some(base), 0),
        None => (None, s.own_number(address)?),
    };
    fits_buffer(&s.st(), offset).then(|| in_stack_buffer(s, base, offset))
}
