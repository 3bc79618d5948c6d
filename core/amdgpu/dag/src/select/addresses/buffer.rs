//! Global memory through a buffer descriptor that is made for the access.

use amdgpu::prelude::{class, reg, sub};
use dag::select::rules::Parts;

use super::{addends, base_and_offset, parts, scalar_constant};
use crate::prelude::*;
use crate::select::st;

/// What goes in the descriptor, what in VGPRs, and the constant.
fn split(d: &Dag, address: Value) -> Option<(Option<Value>, Option<Value>, u32)> {
    need!(!st(d).has(Feature::FlatForGlobal));
    let constant = base_and_offset(d, address).and_then(|(rest, offset)| Some((rest, u32::try_from(offset).ok()?)));
    let (rest, offset) = constant.unwrap_or((address, 0));
    Some(match addends(d, rest) {
        Some([base, lanes]) if !d.is_divergent(base) => (Some(base), Some(lanes), offset),
        Some([lanes, base]) if !d.is_divergent(base) => (Some(base), Some(lanes), offset),
        None if !d.is_divergent(rest) => (Some(rest), None, offset),
        _ => (None, Some(rest), offset),
    })
}

fn offsets(at: At, offset: u32) -> Parts {
    let st = st(at.d);
    if offset > st.max_buffer_offset() {
        return parts(at, 0, false).named("soffset", scalar_constant(at, offset));
    }
    let zero = if st.has(Feature::RestrictedSoffset) { at.register(Ty::I32, reg::SGPR_NULL) } else { at.imm(0) };
    parts(at, offset.into(), false).named("soffset", zero)
}

pub(super) fn for_each_lane(d: &Dag, _: Node, address: Value) -> Option<Parts> {
    need!(st(d).has_buffer_addr64());
    let (at, (base, lanes, offset)) = (d.at(address), split(d, address)?);
    let (lanes, pair) = (lanes?, Ty::I32.with_lanes(2));
    let constants = |class, dwords: [u32; 2]| {
        at.sequence(pair, class, dwords.map(|it| scalar_constant(at, it)).into_iter().zip([sub::sub0, sub::sub1]))
    };
    let base = base.unwrap_or_else(|| constants(class::SReg_64, [0, 0]));
    let offsets = offsets(at, offset);
    let format = constants(class::SGPR_64, [0, st(d).default_buffer_format()]);
    let descriptor =
        at.sequence(Ty::I32.with_lanes(4), class::SGPR_128, [(base, sub::sub0_sub1), (format, sub::sub2_sub3)]);
    Some(offsets.named("vaddr", lanes).named("srsrc", descriptor))
}

pub(super) fn for_the_wave(d: &Dag, _: Node, address: Value) -> Option<Parts> {
    let (at, (Some(base), None, offset)) = (d.at(address), split(d, address)?) else { return None };
    let offsets = offsets(at, offset);
    let halves = [sub::sub0, sub::sub1].map(|half| at.sub_register(Ty::I32, base, half));
    let dwords = halves.into_iter().chain([u32::MAX, st(d).default_buffer_format()].map(|it| scalar_constant(at, it)));
    let places = [sub::sub0, sub::sub1, sub::sub2, sub::sub3];
    Some(offsets.named("srsrc", at.sequence(Ty::I32.with_lanes(4), class::SGPR_128, dwords.zip(places))))
}
