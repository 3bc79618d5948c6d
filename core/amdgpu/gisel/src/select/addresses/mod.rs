//! Reads an address as the operands of one kind of memory instruction.

mod buffer;
mod flat;
mod scalar;
mod scratch;

use amdgpu::inst::CachePolicy;
use amdgpu_dag::select::offsets::{Segment, fits_lds_pair, lds_takes_negative_base};

use super::prelude::*;

pub(super) const WORDS: Words = &[
    ("lds_address", Word::Form(|s, _, address| Some(lds_single(s, address.reg())))),
    ("lds_dwords", Word::Form(|s, _, address| Some(lds_pair(s, address.reg(), 4)))),
    ("lds_qwords", Word::Form(|s, _, address| Some(lds_pair(s, address.reg(), 8)))),
    ("buffer_lanes", Word::Form(|s, _, address| buffer::for_each_lane(s, address.reg()))),
    ("buffer_base", Word::Form(|s, _, address| buffer::for_the_wave(s, address.reg()))),
    ("indexed", Word::Test(|s, _| buffer::Address::of(s).is_some_and(|it| it.index.is_some()))),
    ("lane_offset", Word::Test(|s, _| buffer::Address::of(s).is_some_and(|it| it.lanes.is_some()))),
    ("in_buffer", Word::Form(|s, _, _| Some(buffer::Address::of(s)?.parts(s)))),
    ("flat_vector", Word::Form(|s, _, address| Some(flat::vector(s, address.reg(), Segment::Flat)))),
    ("global_vector", Word::Form(|s, _, address| Some(flat::vector(s, address.reg(), Segment::Global)))),
    ("global_scalar", Word::Form(|s, _, address| flat::scalar_base(s, address.reg(), true))),
    ("bare_scalar_base", Word::Form(|s, _, address| flat::scalar_base(s, address.reg(), false))),
    ("scratch_vector", Word::Form(|s, _, address| Some(flat::vector(s, address.reg(), Segment::Scratch)))),
    ("scratch_scalar", Word::Form(|s, _, address| scratch::scalar(s, address.reg()))),
    ("scratch_both", Word::Form(|s, _, address| scratch::both(s, address.reg()))),
    ("stack_lanes", Word::Form(|s, _, address| Some(scratch::buffer_for_each_lane(s, address.reg())))),
    ("stack_base", Word::Form(|s, _, address| scratch::buffer_for_the_wave(s, address.reg()))),
    ("scalar_load", Word::Test(|s, _| scalar::is_scalar_load(s))),
    ("plus_constant", Word::Form(|s, _, address| scalar::plus_constant(s, address.reg()))),
    ("plus_literal", Word::Form(|s, _, address| scalar::plus_literal(s, address.reg()))),
    ("plus_register", Word::Form(|s, _, address| scalar::plus_register(s, address.reg()))),
    ("plus_both", Word::Form(|s, _, address| scalar::plus_both(s, address.reg()))),
    ("constant_offset", Word::Form(|s, _, offset| scalar::constant_offset(s, offset))),
    ("literal_offset", Word::Form(|s, _, offset| scalar::literal_offset(s, offset.reg()))),
    ("both_offsets", Word::Form(|s, _, offset| scalar::both_offsets(s, offset.reg()))),
];

fn parts(offset: i64, is_scaled: bool) -> Parts {
    Parts::default().named("offset", offset).named("cpol", if is_scaled { CachePolicy::SCALE_OFFSET.bits() } else { 0 })
}

/// The operands of the `G_PTR_ADD` that makes an address, beyond copies.
pub(super) fn addends(s: &Site, address: Reg) -> Option<[Reg; 2]> {
    s.pair_of(s.beyond_copies(address), G_PTR_ADD)
}

fn has_flag(s: &Site, sum: Reg, flag: InstFlags) -> bool {
    s.source_of(sum).is_some_and(|def| s[def].flags.contains(flag))
}

/// A pointer with a constant other than 0 added to it.
fn base_and_offset(s: &Site, address: Reg) -> Option<(Reg, i64)> {
    let [base, offset] = addends(s, address)?;
    Some((base, s.number(offset).filter(|&it| it != 0)?))
}

/// A number as a register plus a constant. A constant has no register. `must_not_wrap` passes over sums that may.
pub(super) fn register_and_constant(s: &Site, number: Reg, must_not_wrap: bool) -> (Option<Reg>, u32) {
    let source = s.beyond_copies(number);
    if let Some(constant) = s.own_number(source) {
        return (None, constant as u32);
    }
    let of_sum = || {
        let [base, constant] = s.pair_of(source, G_ADD)?;
        need!(!must_not_wrap || has_flag(s, source, InstFlags::NO_UNSIGNED_WRAP));
        Some((base, s.near_number(constant)?))
    };
    let of_disjoint_bits = || {
        let [a, b] = s.pair_of(number, G_OR)?;
        let (base, constant) = [[a, b], [b, a]].into_iter().find_map(|[base, it]| Some((base, s.own_number(it)?)))?;
        (constant as u32 & !(s.known(base).zero.to_u64()? as u32) == 0).then_some((base, constant))
    };
    let of_pointer = || {
        let [base, constant] = s.pair_of(s.argument_of(source, G_PTRTOINT)?, G_PTR_ADD)?;
        Some((s.argument_of(base, G_INTTOPTR).unwrap_or(base), s.own_number(constant)?))
    };
    let (base, constant) = of_sum().or_else(of_disjoint_bits).or_else(of_pointer).unwrap_or((number, 0));
    (Some(base), constant as u32)
}

/// The 32 bits that this is an extension of.
pub(super) fn widened_dword(s: &Site, wide: Reg, is_signed: bool) -> Option<Reg> {
    if let Some(narrow) = s.argument_of(wide, if is_signed { G_SEXT } else { G_ZEXT }) {
        return Some(narrow).filter(|&it| s.type_of(it) == Some(Llt::S32));
    }
    let [low, high] = s.pair_of(s.beyond_copies(wide), G_MERGE_VALUES)?;
    let is_sign = || s.pair_of(high, G_ASHR).is_some_and(|[source, by]| source == low && s.own_number(by) == Some(31));
    let is_zero = || s.own_number(high) == Some(0) && (!is_signed || s.is_sign_bit_zero(wide));
    (is_signed && is_sign() || is_zero()).then_some(low)
}

/// The 32 bits from which the instruction's own extension gives this offset.
fn narrow_offset(s: &Site, offset: Reg, is_signed: bool) -> Option<Reg> {
    if s.type_of(offset) == Some(Llt::S32) { Some(offset) } else { widened_dword(s, offset, is_signed) }
}

/// The index that gives this offset when the instruction multiplies it by the size of the access.
fn unscaled(s: &Site, offset: Reg, is_signed: bool) -> Option<Reg> {
    need!(s.st().has_scaled_offsets());
    let size = s.access()?.size()? as i64;
    let offset = s.beyond_copies(narrow_offset(s, offset, is_signed).unwrap_or(offset));
    let def = s.def_of(offset)?;
    let is_size = |reg| s.near_number(reg) == Some(size);
    match (s[def].opcode(), &s.inputs(def)[..]) {
        (G_SHL, &[index, amount]) if size.count_ones() == 1 => {
            (s.near_number(amount)? == size.ilog2().into()).then_some(index)
        }
        (G_MUL, &[index, factor] | &[factor, index]) if is_size(factor) => Some(index),
        (S_MUL_I64_I32_PSEUDO, &[index, factor]) if is_signed && s.own_number(factor) == Some(size) => Some(index),
        (S_MUL_U64, &[index, factor]) if !is_signed && s.own_number(factor) == Some(size) => Some(index),
        (opcode @ (G_AMDGPU_MAD_I64_I32 | G_AMDGPU_MAD_U64_U32), &[index, factor, addend]) => {
            let extends_alike =
                if opcode == G_AMDGPU_MAD_I64_I32 { is_signed } else { !is_signed || s.is_sign_bit_zero(index) };
            (extends_alike && s.own_number(addend)? == 0 && is_size(s.argument_of(factor, G_TRUNC)?)).then_some(index)
        }
        _ => None,
    }
}

fn scalar_constant(s: &mut Site, number: i64) -> Reg {
    s.value(class::SReg_32, S_MOV_B32, ops![number])
}

pub(super) fn vector_constant(s: &mut Site, number: i64) -> Reg {
    s.value(class::VGPR_32, V_MOV_B32_e32, ops![number])
}

/// A register, and an offset that `fits`.
fn in_lds(s: &Site, address: Reg, fits: impl Fn(i64) -> bool) -> (Reg, i64) {
    let can_be_base = |base| lds_takes_negative_base(&s.st()) || s.is_sign_bit_zero(base);
    base_and_offset(s, address).filter(|&(base, offset)| fits(offset) && can_be_base(base)).unwrap_or((address, 0))
}

pub(super) fn lds_base_and_offset(s: &Site, address: Reg) -> (Reg, i64) {
    in_lds(s, address, |offset| u16::try_from(offset).is_ok())
}

fn lds_single(s: &Site, address: Reg) -> Parts {
    let (base, offset) = lds_base_and_offset(s, address);
    Parts::default().named("addr", base).named("offset", offset)
}

/// Two elements of `size` bytes, one after the other.
fn lds_pair(s: &Site, address: Reg, size: i64) -> Parts {
    let (base, offset) = in_lds(s, address, |offset| fits_lds_pair(offset, size));
    Parts::default().named("addr", base).named("offset0", offset / size).named("offset1", offset / size + 1)
}
