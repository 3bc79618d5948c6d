//! Where a byte of a value comes from.

use crate::prelude::*;

const MAX_DEPTH: u32 = 6;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Zero,
    Byte(Byte),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Byte {
    pub dword: Dword,
    /// From 0 to 3.
    pub place: u32,
}

/// Four bytes of a value of any size.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Dword {
    pub source: Value,
    index: u32,
}

impl Origin {
    pub(super) fn of(d: &Dag, value: Value, byte: u32) -> Option<Origin> {
        follow(d, value, byte, 0)
    }

    pub(super) fn byte(self) -> Option<Byte> {
        if let Origin::Byte(byte) = self { Some(byte) } else { None }
    }
}

fn whole_bytes(bits: u64) -> Option<u32> {
    need!(bits.is_multiple_of(8));
    (bits / 8).try_into().ok()
}

/// The type that an extension or an assertion starts from.
fn narrow_type(d: &Dag, value: Value) -> Option<Ty> {
    if d.op(value).extension().is_some() { Some(d.ty(d.arg(value, 0))) } else { d.named_type(d.arg(value, 1)) }
}

/// Goes through the operations that put bytes in their places.
fn follow(d: &Dag, value: Value, byte: u32, depth: u32) -> Option<Origin> {
    let size = whole_bytes(d.ty(value).scalar_bits().into())?;
    need!(depth <= MAX_DEPTH && byte < size);
    let within = |slot, byte| follow(d, d.arg(value, slot), byte, depth + 1);
    let constant = |slot| d.u64(d.arg(value, slot));
    match d.op(value) {
        Op::CopyFromReg => source(d, value, byte),
        Op::Load => match d.as_load(value)? {
            load if byte < whole_bytes(load.memory_ty.bits())? => source(d, value, byte),
            load => (load.extension? == Extension::Zero).then_some(Origin::Zero),
        },
        _ if d.ty(value).is_vector() => None,
        Op::Or => match (within(1, byte)?, within(0, byte)?) {
            (Origin::Zero, other) | (other, Origin::Zero) => Some(other),
            _ => None,
        },
        // llc looks at the mask's low dword for every byte.
        Op::And => match d.int(d.arg(value, 1))?.zext(32).extract(byte % 4 * 8, 8) {
            mask if mask.is_all_ones() => source(d, d.arg(value, 0), byte),
            mask => mask.is_zero().then_some(Origin::Zero),
        },
        Op::Fshr => {
            let place = byte + whole_bytes(constant(2)? % (u64::from(size) * 8))?;
            within(usize::from(place < size), place % size)
        }
        Op::Sra | Op::Srl => match byte.checked_add(whole_bytes(constant(1)?)?)? {
            place if place < size => source(d, d.arg(value, 0), place),
            _ => Some(Origin::Zero),
        },
        Op::Shl => byte.checked_sub(whole_bytes(constant(1)?)?).map_or(Some(Origin::Zero), |place| within(0, place)),
        op @ (Op::AnyExtend
        | Op::SignExtend
        | Op::ZeroExtend
        | Op::SignExtendInreg
        | Op::AssertZext
        | Op::AssertSext) => {
            let is_kept = byte < whole_bytes(narrow_type(d, value)?.bits())?;
            if is_kept { within(0, byte) } else { (op == Op::ZeroExtend).then_some(Origin::Zero) }
        }
        Op::Truncate => within(0, byte),
        Op::Bswap => within(0, size - 1 - byte),
        Op::ExtractVectorElt => match (size, u32::try_from(constant(1)?).ok()?) {
            (4.., _) => source(d, value, byte),
            (_, lane) => source(d, d.arg(value, 0), lane.checked_mul(size.min(2))?.checked_add(byte)?),
        },
        node::PERM => match u32::from((constant(2)? >> (8 * byte)) as u8) {
            selector @ 0..8 => source(d, d.arg(value, usize::from(selector < 4)), selector % 4),
            selector => (selector == super::permute::ZERO.into()).then_some(Origin::Zero),
        },
        _ => None,
    }
}

/// Goes through the operations that take a byte out of something.
fn source(d: &Dag, mut value: Value, mut byte: u32) -> Option<Origin> {
    for _ in 0..MAX_DEPTH {
        need!(d.ty(value).bits() >= 8);
        let is_scalar = !d.ty(value).is_vector();
        match d.op(value) {
            Op::Truncate if is_scalar => {}
            Op::SignExtend | Op::ZeroExtend | Op::SignExtendInreg if is_scalar => {
                need!(byte < whole_bytes(narrow_type(d, value)?.bits())?);
            }
            Op::Sra | Op::Srl if is_scalar => byte = byte.checked_add(whole_bytes(d.u64(d.arg(value, 1))?)?)?,
            _ => return Some(Origin::Byte(Byte { dword: Dword { source: value, index: byte / 4 }, place: byte % 4 })),
        }
        value = d.arg(value, 0);
    }
    None
}

impl Dword {
    /// As an `i32`.
    pub(super) fn value(self, at: At) -> Value {
        let (d, Dword { source, index }) = (at.d, self);
        let (ty, lane_bits) = (d.ty(source), d.ty(source).scalar_bits());
        let shifted = |value, dwords: u32| at.srl(value, at.int(Ty::I32, 32 * dwords));
        let holder = if ty.bits() <= 32 {
            source
        } else if !ty.is_vector() {
            shifted(source, index)
        } else if lane_bits == 32 {
            at.lane_as(Ty::I32, source, index)
        } else if lane_bits > 32 {
            let (lane, rest) = (at.lane(source, index / (lane_bits / 32)), index % (lane_bits / 32));
            if rest == 0 { lane } else { shifted(lane, rest) }
        } else {
            let lanes = index * (32 / lane_bits)..ty.lane_count().min((index + 1) * (32 / lane_bits));
            let lanes: Values = lanes.map(|lane| d.at(source).lane(source, lane)).collect();
            at.build(Ty::int(lane_bits).with_lanes(lanes.len() as u32), lanes)
        };
        at.resize(Extension::Any, Ty::I32, at.bitcast(d.ty(holder).as_one_int(), holder))
    }
}
