//! Reads an address as the operands of one kind of memory instruction.

mod buffer;
mod flat;
mod lds;
mod scalar;
mod scratch;

use amdgpu::inst::CachePolicy;
use amdgpu::prelude::op;
use dag::select::rules::Parts;
use dag::select::words::Word;
pub(super) use flat::scalar_base;
pub(super) use lds::fits_lds_offset;

use super::offsets::Segment;
use super::{Words, st};
use crate::prelude::*;

pub(super) const WORDS: Words = &[
    ("lds_address", Word::Form(lds::single)),
    ("lds_dwords", Word::Form(|d, _, address| Some(lds::pair(d, address, 4)))),
    ("lds_qwords", Word::Form(|d, _, address| Some(lds::pair(d, address, 8)))),
    ("buffer_lanes", Word::Form(buffer::for_each_lane)),
    ("buffer_base", Word::Form(buffer::for_the_wave)),
    ("flat_vector", Word::Form(|d, root, address| Some(flat::vector(d, root, address, Segment::Flat)))),
    ("global_vector", Word::Form(|d, root, address| Some(flat::vector(d, root, address, Segment::Global)))),
    ("global_scalar", Word::Form(|d, root, address| scalar_base(d, root, address, true))),
    ("scratch_vector", Word::Form(|d, root, address| Some(flat::vector(d, root, address, Segment::Scratch)))),
    ("scratch_scalar", Word::Form(scratch::scalar)),
    ("scratch_both", Word::Form(scratch::both)),
    ("stack_lanes", Word::Form(scratch::buffer_for_each_lane)),
    ("stack_base", Word::Form(scratch::buffer_for_the_wave)),
    ("plus_constant", Word::Form(scalar::plus_constant)),
    ("plus_literal", Word::Form(scalar::plus_literal)),
    ("plus_register", Word::Form(scalar::plus_register)),
    ("plus_both", Word::Form(scalar::plus_both)),
    ("constant_offset", Word::Form(scalar::constant_offset)),
    ("literal_offset", Word::Form(scalar::literal_offset)),
    ("both_offsets", Word::Form(scalar::both_offsets)),
];

fn parts(at: At, offset: i64, is_scaled: bool) -> Parts {
    let policy = if is_scaled { CachePolicy::SCALE_OFFSET.bits() } else { 0 };
    Parts::default().named("offset", at.imm(offset)).named("cpol", at.imm(policy))
}

fn base_and_offset(d: &Dag, address: Value) -> Option<(Value, i64)> {
    let (base, offset) = d.as_base_and_offset(address)?;
    Some((base, offset.to_i64()?))
}

/// A constant that has been or-ed into the low half of a pointer, after the operation was split.
fn offset_in_low_half(d: &Dag, address: Value) -> Option<[Value; 2]> {
    let [halves] = d.as_op(address, Op::Bitcast).filter(|_| d.ty(address) == Ty::I64)?;
    let [sum, high] = d.as_op(halves, Op::BuildVector)?;
    let [low, offset] = d.as_op(sum, Op::Or).filter(|_| d.as_base_and_offset(sum).is_some())?;
    let ([vector, first], [same, second]) = (d.as_op(low, Op::ExtractVectorElt)?, d.as_op(high, Op::ExtractVectorElt)?);
    need!(vector == same && d.is_zero(first) && d.is_one(second) && d.arg_count(vector) > 0);
    Some([d.arg(vector, 0), offset])
}

fn wide_base_and_offset(d: &Dag, address: Value) -> Option<(Value, i64)> {
    base_and_offset(d, address)
        .or_else(|| offset_in_low_half(d, address).and_then(|[base, it]| Some((base, d.i64(it)?))))
}

fn addends(d: &Dag, address: Value) -> Option<[Value; 2]> {
    d.as_op(address, Op::Add).or_else(|| d.as_op(address, Op::Ptradd))
}

/// The 32 bits from which the instruction's own extension gives this offset.
fn narrow_offset(d: &Dag, offset: Value, is_signed: bool) -> Option<Value> {
    if d.ty(offset) == Ty::I32 {
        return Some(offset);
    }
    let extension = d.op(offset).extension()?;
    need!(extension == Extension::Any || (extension == Extension::Sign) == is_signed || d.is_sign_bit_zero(offset));
    Some(d.arg(offset, 0)).filter(|&narrow| d.ty(narrow) == Ty::I32)
}

/// The index that gives this offset when the instruction multiplies it by the size of the access.
fn unscaled(d: &Dag, root: Node, offset: Value, is_signed: bool) -> Option<Value> {
    need!(st(d).has_scaled_offsets());
    let (size, narrow) = (d.access(root)?.ty.bits() / 8, narrow_offset(d, offset, is_signed).unwrap_or(offset));
    let wide_product = if is_signed { op::S_MUL_I64_I32_PSEUDO } else { op::S_MUL_U64_U32_PSEUDO };
    let is_product = matches!(d.op(offset), Op::Mul | node::MUL_U24)
        || is_signed && d.op(offset) == node::MUL_I24
        || d.opcode(offset) == Some(wide_product);
    match d.as_op(narrow, Op::Shl) {
        Some([index, amount]) if size.is_power_of_two() => (d.u64(amount)? == size.ilog2().into()).then_some(index),
        _ => (is_product && d.u64(d.arg(offset, 1))? == size).then(|| d.arg(narrow, 0)),
    }
}

fn scalar_constant(at: At, number: impl Into<i128>) -> Value {
    at.machine(op::S_MOV_B32, [Ty::I32], [at.imm(number)])
}

fn vector_constant(at: At, number: i64) -> Value {
    at.machine(op::V_MOV_B32_e32, [Ty::I32], [at.imm(number)])
}

/// A sum or a difference of 32 bits, by the first opcode where the CPU has one that leaves VCC alone.
fn without_carry(at: At, [plain, carrying]: [mir::Opcode; 2], ty: Ty, [a, b]: [Value; 2]) -> Value {
    if st(at.d).has(Feature::AddNoCarryInsts) {
        at.machine(plain, [ty], [a, b, at.imm(0)])
    } else {
        at.machine(carrying, [ty], [a, b])
    }
}
