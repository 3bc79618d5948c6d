//! Formatted data of 16 bits a channel. The first CPUs to have it give each channel a register, and later ones pack two.
//!
//! ```text
//! v2f16 x   =>   v2i32 (zext x[0]), (zext x[1])
//! ```

use super::Call;
use crate::prelude::*;

fn is_unpacked(call: &Call) -> bool {
    call.st.has(Feature::UnpackedD16Vmem)
}

/// With a lane more, if the last dword is half full.
pub(super) fn in_whole_dwords(ty: Ty) -> Ty {
    if ty.is_vector() && ty.scalar_bits() == 16 { ty.with_lanes(ty.lane_count().next_multiple_of(2)) } else { ty }
}

/// The type in which a load gives it.
pub(super) fn in_registers(call: &Call, ty: Ty) -> Ty {
    if ty.is_vector() && is_unpacked(call) { ty.with_element(Ty::I32) } else { in_whole_dwords(ty) }
}

/// What a load has given, as [whole dwords](in_whole_dwords) of `ty`.
pub(super) fn loaded(call: &Call, mut data: Value, ty: Ty) -> Value {
    let (at, whole) = (call.at, in_whole_dwords(ty));
    if !ty.is_vector() {
        return data;
    }
    if is_unpacked(call) {
        let mut lanes: Vec<Value> = call.d.lanes(data).into_iter().map(|it| at.truncate(Ty::I16, it)).collect();
        lanes.resize_with(whole.lane_count() as usize, || at.poison(Ty::I16));
        data = at.build(whole.as_ints(), lanes);
    }
    at.node(Op::Bitcast, whole, [data])
}

pub(super) fn to_store(call: &Call, data: Value) -> Value {
    let (d, at, ty) = (call.d, call.d.at(data), call.d.ty(data));
    if ty.is_vector() && is_unpacked(call) {
        let wide = at.extend(Extension::Zero, ty.with_element(Ty::I32), at.bitcast(ty.as_ints(), data));
        return d.unroll(wide);
    }
    if ty.lane_count() != 3 {
        return data;
    }
    let bits = at.extend(Extension::Zero, Ty::I64, at.bitcast(ty.as_one_int(), data));
    at.node(Op::Bitcast, ty.with_lanes(4), [bits])
}

/// One CPU packs the data of an image store, but still counts a register for each channel.
pub(super) fn to_store_in_image(call: &Call, data: Value) -> Value {
    let (d, at, ty) = (call.d, call.d.at(data), call.d.ty(data));
    if !ty.is_vector() || is_unpacked(call) || !call.st.has(Feature::ImageStoreD16Bug) {
        return to_store(call, data);
    }
    let pack = |pair: &[Value]| {
        let high = pair.get(1).copied().unwrap_or_else(|| at.poison(Ty::I16));
        at.node(Op::Bitcast, Ty::I32, [at.build(Ty::I16.with_lanes(2), [pair[0], high])])
    };
    let mut dwords: Vec<Value> = d.lanes(at.bitcast(ty.as_ints(), data)).chunks(2).map(pack).collect();
    dwords.resize(ty.lane_count() as usize, at.poison(Ty::I32));
    at.build(ty.with_element(Ty::I32), dwords)
}
