//! Image intrinsics become instructions at once, since the opcode depends on how many registers data and address take.
//!
//! ```text
//! llvm.amdgcn.image.load.2d 3, x, y, r   =>   IMAGE_LOAD_V2_V2 (x, y), r, dmask 3
//! ```

use amdgpu::subtarget::Generation;
use amdgpu_facts::image::ImageFlags as Kind;
use mir::Opcode;

use super::image_addresses::Address;
use super::{Call, half_data};
use crate::prelude::*;
use crate::shared::images::{Arguments, Control, Controls, Operation};

/// The arguments of a call, by what they mean.
struct Request<'c> {
    call: &'c Call<'c>,
    operation: Operation,
    data: &'c [Value],
    /// The channels that it touches.
    mask: u64,
    address: &'c [Value],
    /// That of the image, and that of any sampler.
    descriptors: &'c [Value],
    is_unnormalised: bool,
    /// A bit for each kind of failure that one more dword of the result is to report.
    reports: u64,
    policy: u64,
}

/// The registers that hold the data.
struct Payload {
    sent: Option<Value>,
    dwords: u32,
    mask: u64,
    is_half: bool,
    /// Those of the instruction, but for the chain.
    result: Option<Ty>,
}

pub(super) fn lower(call: &Call) -> Option<Value> {
    let request = Request::of(call)?;
    let Call { d, at, ty, .. } = *call;
    let (is_load, types) = (!request.is(Kind::ATOMIC | Kind::NO_RETURN), d.types(call.node));
    let has_chain = types.contains(&Ty::OTHER);
    if (request.reports != 0) != (is_load && types.len() == 3) {
        return Some(call.crash("a status that the result and the control bits do not agree on"));
    }
    let payload = if is_load { request.loaded()? } else { request.sent()? };
    let address = Address::of(call, &request.operation, request.address)?;
    let with_chain = |value, chain| if has_chain { at.merge([value, chain]) } else { value };
    if is_load && payload.dwords == 0 {
        return Some(with_chain(at.poison(ty), call.chain));
    }
    let mut operands = request.operands(&payload, &address)?;
    operands.extend(has_chain.then_some(call.chain));
    let results: Vec<Ty> = payload.result.into_iter().chain(has_chain.then_some(Ty::OTHER)).collect();
    let image = at.machine(request.opcode(&payload, &address)?, results, operands);
    d.set_mems(image, d.access(call.node).map(|it| it.mem).into_iter().collect());
    Some(match payload.result {
        None if ty == Ty::OTHER => image,
        None => at.merge([at.poison(ty), image]),
        Some(_) if request.is(Kind::ATOMIC_X2) => at.merge([at.lane(image, 0), image.result(1)]),
        Some(_) if !is_load => at.merge([image, image.result(1)]),
        Some(_) => {
            let (data, dwords) = request.unpacked(image, &payload);
            match request.reports {
                0 => with_chain(data, image.result(1)),
                _ => at.merge([data, at.lane(image, dwords), image.result(1)]),
            }
        }
    })
}

impl<'c> Request<'c> {
    fn of(call: &'c Call) -> Option<Request<'c>> {
        let operation = Operation::named(call.name.strip_prefix("image.")?, call.d.is_used(call.node.into()))?;
        let Arguments { data, mask, address, descriptors, unnormalised, reports, policy } =
            operation.arguments(&call.args)?;
        let number = |value| call.d.u64(value).unwrap_or(0);
        Some(Request {
            call,
            operation,
            data,
            mask: mask.map_or(0, number),
            address,
            descriptors,
            is_unnormalised: unnormalised.is_none_or(|it| number(it) != 0),
            reports: number(reports),
            policy: number(policy),
        })
    }

    fn is(&self, kinds: Kind) -> bool {
        self.operation.is(kinds)
    }

    /// Whether channels have 16 bits, or `None` if they should and cannot.
    fn is_half(&self, ty: Ty) -> Option<bool> {
        let is_half = ty.element() == Ty::F16;
        (!is_half || self.call.st.generation() >= Generation::Gfx8 && self.is(Kind::HAS_D16)).then_some(is_half)
    }

    fn loaded(&self) -> Option<Payload> {
        let Call { st, ty, .. } = *self.call;
        let is_half = self.is_half(ty)?;
        need!(self.operation.channels(self.mask) <= ty.lane_count().max(1));
        // The hardware reports only if it loads something.
        let mask = if self.reports != 0 && self.operation.channels(self.mask) == 0 { 1 } else { self.mask };
        let counts_channels =
            st.has(Feature::UnpackedD16Vmem) || self.is(Kind::GATHER4) && st.has(Feature::ImageGather4D16Bug);
        let dwords = self.operation.channels(mask).div_ceil(if is_half && !counts_channels { 2 } else { 1 })
            + u32::from(self.reports != 0);
        Some(Payload { sent: None, dwords, mask, is_half, result: Some(in_dwords(dwords)) })
    }

    fn sent(&self) -> Option<Payload> {
        let Call { d, at, ty, .. } = *self.call;
        let mut payload = Payload { sent: None, dwords: 0, mask: self.mask, is_half: false, result: None };
        let Some(mut data) = self.data.first().copied() else { return Some(payload) };
        if self.is(Kind::ATOMIC) {
            let (mut result, each) = (ty, if d.ty(data).bits() == 64 { 2 } else { 1 });
            payload.dwords = each * self.data.len() as u32;
            payload.mask = (1 << payload.dwords) - 1;
            if self.is(Kind::ATOMIC_X2) {
                result = Ty::int(32 * each).with_lanes(2);
                data = at.bitcast(in_dwords(payload.dwords), at.build(result, self.data));
            }
            payload.result = (!self.is(Kind::NO_RETURN)).then_some(result);
        } else {
            payload.is_half = self.is_half(d.ty(data))?;
            if payload.is_half {
                data = half_data::to_store_in_image(self.call, data);
            }
            payload.dwords = d.ty(data).width().div_ceil(32);
        }
        Some(Payload { sent: Some(data), ..payload })
    }

    fn operands(&self, payload: &Payload, address: &Address) -> Option<Values> {
        let Call { d, at, st, .. } = *self.call;
        let flags = [1, 0].map(|it| at.target_int(Ty::I1, it));
        // These come first among the nodes.
        let _reports = [0, 1].map(|bit| at.imm(self.reports >> bit & 1));
        let Request { is_unnormalised, policy, reports, .. } = *self;
        let (mask, has_halves, has_short_coordinates) = (payload.mask, payload.is_half, address.has_short_coordinates);
        let controls = Controls { mask, is_unnormalised, policy, has_short_coordinates, reports, has_halves };
        let controls = self.operation.controls(st, controls)?;
        let is_descriptor =
            |slot: usize, dwords| self.descriptors.get(slot).is_none_or(|&it| d.ty(it) == in_dwords(dwords));
        need!((is_descriptor(0, 4) || is_descriptor(0, 8)) && is_descriptor(1, 4));
        if self.reports & 1 != 0 && st.has(Feature::Gfx90aInsts) {
            self.call.reject("TFE is not supported on this GPU");
        }
        let controls = controls.into_iter().map(|control| match control {
            Control::Number(number) => at.imm(number),
            Control::Unnormalised(is_set) | Control::Flag(is_set) => flags[usize::from(!is_set)],
        });
        Some(payload.sent.iter().chain(&address.operands).chain(self.descriptors).copied().chain(controls).collect())
    }

    fn opcode(&self, payload: &Payload, address: &Address) -> Option<Opcode> {
        let (st, &Address { dwords, is_scattered, has_short_gradients, .. }) = (self.call.st, address);
        let opcode = self.operation.opcode(st, payload.dwords, dwords, is_scattered, has_short_gradients);
        if opcode.is_none() && st.has(Feature::Gfx90aInsts) {
            self.call.reject("requested image instruction is not supported on this GPU");
        }
        opcode
    }

    /// The loaded channels in the type of the call, and the number of dwords that hold them.
    fn unpacked(&self, image: Value, payload: &Payload) -> (Value, u32) {
        let Call { d, at, st, ty, .. } = *self.call;
        let per_dword = if payload.is_half && !st.has(Feature::UnpackedD16Vmem) { 2 } else { 1 };
        let [filled, wanted] =
            [self.operation.channels(payload.mask), ty.lane_count().max(1)].map(|it| it.div_ceil(per_dword));
        let mut data = match filled {
            _ if filled == payload.dwords => image,
            1 => at.lane(image, 0),
            _ => at.subvector(in_dwords(filled), image, 0),
        };
        if wanted > 1 {
            let mut dwords = if filled > 1 { d.lanes(data) } else { vec![data] };
            dwords.resize(wanted as usize, at.poison(Ty::I32));
            data = at.build(in_dwords(wanted), dwords);
        }
        if payload.is_half {
            data = half_data::loaded(self.call, data, ty);
        }
        let whole = half_data::in_whole_dwords(ty);
        if !ty.is_vector() && ty.bits() <= 32 {
            data = at.truncate(ty.as_ints(), data);
        }
        if d.ty(data).bits() != whole.bits() {
            return (self.call.crash("channels of this type"), filled);
        }
        (at.node(Op::Bitcast, whole, [data]), filled)
    }
}

fn in_dwords(count: u32) -> Ty {
    if count > 1 { Ty::I32.with_lanes(count) } else { Ty::I32 }
}
