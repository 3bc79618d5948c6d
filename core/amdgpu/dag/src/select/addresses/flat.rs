//! Addresses of flat and global instructions: in VGPRs, or as a base in SGPRs with an offset in a VGPR.

use amdgpu::prelude::{class, op, sub};
use dag::select::rules::Parts;

use super::{Segment, addends, narrow_offset, parts, scalar_constant, scratch, unscaled};
use super::{vector_constant, wide_base_and_offset, without_carry};
use crate::prelude::*;
use crate::select::offsets::{FarOffset, far_offset};
use crate::select::st;

pub(super) fn vector(d: &Dag, root: Node, address: Value, segment: Segment) -> Parts {
    let at = d.at(root);
    let may_fold = |offset: i64| match segment {
        // The register alone says which memory a flat instruction goes to.
        Segment::Flat => offset == 0 || d.op(address) == Op::Ptradd && d.flags(address).contains(Flags::IN_BOUNDS),
        Segment::Global => true,
        Segment::Scratch => scratch::keeps_base_valid(d, address),
    };
    let (base, offset) = match wide_base_and_offset(d, address).filter(|it| segment.holds(&st(d), 0) && may_fold(it.1))
    {
        Some((base, offset)) if segment.holds(&st(d), offset) => (base, offset),
        Some((base, offset)) => {
            let (held, rest) = segment.split(&st(d), offset);
            (advanced(at, base, d.ty(address), rest), held)
        }
        None => (address, 0),
    };
    parts(at, offset, false).named("vaddr", base)
}

fn advanced(at: At, base: Value, ty: Ty, bytes: i64) -> Value {
    let low_bytes = scalar_constant(at, bytes);
    if ty.bits() == 32 {
        return without_carry(at, [op::V_ADD_U32_e64, op::V_ADD_CO_U32_e32], Ty::I32, [base, low_bytes]);
    }
    let [low, high] = [sub::sub0, sub::sub1].map(|half| at.sub_register(Ty::I32, base, half));
    let (high_bytes, clamp) = (scalar_constant(at, bytes >> 32), at.imm(0));
    let low = at.machine(op::V_ADD_CO_U32_e64, [Ty::I32, Ty::I1], [low_bytes, low, clamp]);
    let high = at.machine(op::V_ADDC_U32_e64, [Ty::I32, Ty::I1], [high_bytes, high, low.result(1), clamp]);
    at.sequence(Ty::I64, class::VReg_64, [(low, sub::sub0), (high, sub::sub1)])
}

/// `has_offset` says whether the instruction has a field for a constant.
pub(in crate::select) fn scalar_base(d: &Dag, root: Node, mut address: Value, has_offset: bool) -> Option<Parts> {
    let (at, is_signed, mut offset) = (d.at(root), st(d).has(Feature::Gfx1250Insts), 0);
    let found =
        |base, lanes, offset, is_scaled| Some(parts(at, offset, is_scaled).named("saddr", base).named("vaddr", lanes));
    match wide_base_and_offset(d, address) {
        Some((base, bytes)) if has_offset && Segment::Global.holds(&st(d), bytes) => (address, offset) = (base, bytes),
        Some((base, bytes)) if !d.is_divergent(base) => match far_offset(&st(d), bytes, has_offset) {
            FarOffset::Split(held, rest) => return found(base, vector_constant(at, rest), held, false),
            FarOffset::VectorSum => return None,
            FarOffset::ScalarSum => {}
        },
        _ => {}
    }
    for [base, lanes] in addends(d, address).into_iter().flat_map(|[a, b]| [[a, b], [b, a]]) {
        if !d.is_divergent(base) {
            let index = unscaled(d, root, lanes, is_signed);
            if let Some(lanes) = narrow_offset(d, index.unwrap_or(lanes), is_signed) {
                return found(base, lanes, offset, index.is_some());
            }
        }
    }
    if let Some((base, index)) = scaled_sum(d, root, address) {
        return found(base, index, offset, true);
    }
    need!(!d.is_divergent(address) && d.op(address) != Op::Undef && d.int(address).is_none());
    found(address, vector_constant(d.at(address), 0), offset, false)
}

fn scaled_sum(d: &Dag, root: Node, address: Value) -> Option<(Value, Value)> {
    need!(st(d).has_scaled_offsets() && matches!(d.op(address), node::MAD_I64_I32 | node::MAD_U64_U32));
    let [index, size, base] = d.first_args(address);
    need!(d.op(address) == node::MAD_I64_I32 || d.is_sign_bit_zero(index));
    need!(d.is_divergent(index) && !d.is_divergent(base) && d.u64(size)? == d.access(root)?.ty.bits() / 8);
    Some((base, index))
}
