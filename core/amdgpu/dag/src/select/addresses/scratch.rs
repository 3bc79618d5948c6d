//! Addresses on the stack, for scratch instructions and for buffer instructions.

use amdgpu::prelude::{ClassKind, facts, op};
use amdgpu::subtarget::Generation;
use dag::select::rules::Parts;

use super::{Segment, base_and_offset, parts, scalar_constant, unscaled, vector_constant};
use crate::prelude::*;
use crate::select::constants::frame_operand;
use crate::select::offsets::{self, SMALL_AND_NEGATIVE, fits_buffer, scratch_takes_negative_registers};
use crate::select::st;

fn never_wraps(d: &Dag, sum: Value) -> bool {
    d.op(sum) == Op::Or || d.op(sum) == Op::Add && d.flags(sum).contains(Flags::NO_UNSIGNED_WRAP)
}

/// Whether a sum with a constant can be taken apart.
pub(super) fn keeps_base_valid(d: &Dag, sum: Value) -> bool {
    let [base, offset] = d.first_args(sum);
    never_wraps(d, sum)
        || scratch_takes_negative_registers(&st(d))
        || d.op(sum) == Op::Add && d.i64(offset).is_some_and(|it| SMALL_AND_NEGATIVE.contains(&it))
        || d.is_sign_bit_zero(base)
}

fn as_operand(d: &Dag, address: Value) -> Value {
    if d.frame_index(address).is_some() { frame_operand(d.at(address), address) } else { address }
}

/// A frame index that went through a move might end up in a VGPR.
fn in_sgpr(d: &Dag, address: Value) -> Value {
    match d.as_op(address, Op::Add) {
        Some([slot, bytes]) if d.frame_index(slot).is_some() => {
            d.at(address).machine(op::S_ADD_I32, [Ty::I32], [as_operand(d, slot), bytes])
        }
        _ => as_operand(d, address),
    }
}

pub(super) fn scalar(d: &Dag, _: Node, address: Value) -> Option<Parts> {
    need!(!d.is_divergent(address));
    let (base, mut offset) =
        base_and_offset(d, address).filter(|_| keeps_base_valid(d, address)).unwrap_or((address, 0));
    let (at, mut base) = (d.at(address), in_sgpr(d, base));
    if !Segment::Scratch.holds(&st(d), offset) {
        let (held, rest) = Segment::Scratch.split(&st(d), offset);
        let rest = if d.op(base) == Op::TargetFrameIndex { scalar_constant(at, rest) } else { at.imm(rest) };
        base = at.machine(op::S_ADD_I32, [Ty::I32], [base, rest]);
        offset = held;
    }
    Some(parts(at, offset, false).named("saddr", base))
}

/// A register of each kind.
pub(super) fn both(d: &Dag, root: Node, address: Value) -> Option<Parts> {
    let at = d.at(root);
    let (sum, offset) = match base_and_offset(d, address) {
        Some((sum, offset)) if Segment::Scratch.holds(&st(d), offset) => (sum, offset),
        Some((base, offset @ 1..)) if !d.is_divergent(base) => {
            let (held, rest) = Segment::Scratch.split(&st(d), offset);
            let lanes = vector_constant(at, rest);
            need!(keeps_base_valid(d, address) && !may_carry_out_of_dword(d, lanes, base, held));
            return Some(parts(at, held, false).named("vaddr", lanes).named("saddr", base));
        }
        _ => (address, 0),
    };
    let [a, b] = d.as_op(sum, Op::Add)?;
    need!(d.is_divergent(a) != d.is_divergent(b));
    let (lanes, base) = if d.is_divergent(a) { (a, b) } else { (b, a) };
    let stays_in_range = never_wraps(d, sum) && (never_wraps(d, address) || SMALL_AND_NEGATIVE.contains(&offset));
    need!(scratch_takes_negative_registers(&st(d)) || stays_in_range || d.is_sign_bit_zero(a) && d.is_sign_bit_zero(b));
    need!(!may_carry_out_of_dword(d, lanes, base, offset));
    let (base, index) = (in_sgpr(d, base), unscaled(d, root, lanes, true));
    Some(parts(at, offset, index.is_some()).named("vaddr", index.unwrap_or(lanes)).named("saddr", base))
}

fn may_carry_out_of_dword(d: &Dag, lanes: Value, base: Value, offset: i64) -> bool {
    offsets::may_carry_out_of_dword(&st(d), offset, || [lanes, base].map(|it| d.known_bits(it)))
}

fn in_stack_buffer(at: At, scalar: Option<Value>, offset: i64) -> Parts {
    let descriptor = at.d.func().info().scratch_rsrc;
    let parts = parts(at, offset, false).named("srsrc", at.register(Ty::I32.with_lanes(4), descriptor));
    parts.named("soffset", scalar.unwrap_or_else(|| at.imm(0)))
}

pub(super) fn buffer_for_each_lane(d: &Dag, _: Node, address: Value) -> Option<Parts> {
    const NULL: i64 = -1;
    let (at, most) = (d.at(address), i64::from(st(d).max_buffer_offset()));
    // Before gfx9, the register alone is checked against the bounds.
    let can_be_base = |base: Value| st(d).generation() >= Generation::Gfx9 || d.is_sign_bit_zero(base);
    let (lanes, offset) = match (d.i64(address), base_and_offset(d, address)) {
        (Some(number), _) if number != NULL => (vector_constant(at, number & !most), number & most),
        (_, Some((base, offset))) if fits_buffer(&st(d), offset) && can_be_base(base) => (as_operand(d, base), offset),
        _ => (as_operand(d, address), 0),
    };
    Some(in_stack_buffer(at, None, offset).named("vaddr", lanes))
}

/// A constant, or a place beside the stack pointer.
pub(super) fn buffer_for_the_wave(d: &Dag, _: Node, address: Value) -> Option<Parts> {
    let is_fixed_sgpr = |value: Value| {
        let reg = d.as_copy_from(value).filter(|reg| !reg.is_virt());
        reg.and_then(|reg| facts().base_class(reg)).is_some_and(|class| class.is_sgpr())
    };
    let (base, offset) = match d.as_op(address, Op::Add) {
        _ if is_fixed_sgpr(address) => (Some(address), 0),
        Some([base, offset]) if is_fixed_sgpr(base) => (Some(base), d.i64(offset)?),
        _ => (None, d.i64(address)?),
    };
    fits_buffer(&st(d), offset).then(|| in_stack_buffer(d.at(address), base, offset))
}
