//! Casts between address spaces. LDS and scratch each have a window in the flat space, and their null is -1.
//!
//! ```text
//! addrspacecast[3 -> 0] p   =>   select (p != -1), (p, aperture), 0
//! ```

use amdgpu::address_space::{CONSTANT, CONSTANT_32_BIT, FLAT, LOCAL, PRIVATE};
use amdgpu::info::{Input, code_object_version};
use amdgpu::prelude::{class, op, reg};
use amdgpu_facts::intrinsic as amdgcn;

use crate::abi::inputs::{implicit_args_offset, live_in, load_kernarg};
use crate::dwords::{self, PAIR};
use crate::prelude::*;

#[derive(Clone, Copy)]
pub(super) struct Cast {
    pub from: u32,
    pub to: u32,
    pub may_be_null: bool,
}

pub(super) fn cast(st: &Subtarget, at: At, ty: Ty, pointer: Value, Cast { from, to, may_be_null }: Cast) -> Value {
    let (d, flat_null) = (at.d, at.zero(Ty::I64));
    let scratch_is_global = st.has(Feature::GloballyAddressableScratch);
    let converted = match (from, to) {
        (FLAT, PRIVATE) if scratch_is_global => {
            let low = at.truncate(Ty::I32, pointer);
            at.sub(low, at.machine(op::S_MOV_B32, [Ty::I32], [at.register(Ty::I32, reg::SRC_FLAT_SCRATCH_BASE_LO)]))
        }
        (FLAT, LOCAL | PRIVATE) => at.truncate(Ty::I32, pointer),
        (PRIVATE, FLAT) if scratch_is_global => in_scratch_of_lane(st, at, pointer),
        (LOCAL | PRIVATE, FLAT) => dwords::join(at, pointer, aperture(st, at, from)),
        (CONSTANT_32_BIT, _) if ty == Ty::I64 => {
            let high = d.func().info().high_address_bits;
            return match high {
                0 => at.extend(Extension::Zero, ty, pointer),
                _ => dwords::join(at, pointer, at.int(Ty::I32, high)),
            };
        }
        (_, CONSTANT_32_BIT) if d.ty(pointer) == Ty::I64 => return at.truncate(Ty::I32, pointer),
        _ => return at.poison(ty),
    };
    if !may_be_null {
        return converted;
    }
    let short_null = at.all_ones(Ty::I32);
    let (old_null, new_null) = if from == FLAT { (flat_null, short_null) } else { (short_null, flat_null) };
    at.select(at.compare(pointer, old_null, Cond::Ne), converted, new_null)
}

/// The number of the lane lies just below bit 57 of the address.
fn in_scratch_of_lane(st: &Subtarget, at: At, offset: Value) -> Value {
    let all = at.target_int(Ty::I32, -1);
    let mut lane = at.intrinsic(amdgcn::MBCNT_LO, Ty::I32, [all, at.zero(Ty::I32)]);
    if st.is_wave64() {
        lane = at.intrinsic(amdgcn::MBCNT_HI, Ty::I32, [all, lane]);
    }
    let within = dwords::join(at, offset, at.shift_by(Op::Shl, lane, 57 - 32 - st.wave_size_log2()));
    at.add(within, at.machine(op::S_MOV_B64, [Ty::I64], [at.register(Ty::I64, reg::SRC_FLAT_SCRATCH_BASE)]))
}

/// The high dword of the flat addresses of LDS or of scratch.
pub(super) fn aperture(st: &Subtarget, at: At, space: u32) -> Value {
    let (register, in_arguments, in_queue) =
        if space == LOCAL { (reg::SRC_SHARED_BASE, 196, 0x40) } else { (reg::SRC_PRIVATE_BASE, 192, 0x44) };
    if st.has(Feature::ApertureRegs) {
        return at.lane(at.copy_from(Value::ENTRY, register, PAIR), 1);
    }
    if let Some(argument) = implicit_argument(at, Ty::I32, in_arguments) {
        return argument;
    }
    let Some(queue) = preloaded_queue(at.d) else { return at.poison(Ty::I32) };
    let (address, align) = (at.offset_within(queue, in_queue), mir::align_at_offset(64, in_queue as i64));
    let flags = MemFlags::DEREFERENCEABLE | MemFlags::INVARIANT;
    at.load(
        Ty::I32,
        queue.result(1),
        address,
        at.d.describe(address, Pointee::somewhere_in(CONSTANT), Ty::I32, align, flags),
    )
}

/// The address of the queue that the kernel was started from, or null if the function says that it needs none.
pub(super) fn queue(at: At) -> Value {
    implicit_argument(at, Ty::I64, 200).or_else(|| preloaded_queue(at.d)).unwrap_or_else(|| at.zero(Ty::I64))
}

/// The runtime passes these from version 5 of the code object on.
fn implicit_argument(at: At, ty: Ty, offset: u64) -> Option<Value> {
    let version = code_object_version(&at.d.ir, &at.d.func().options);
    (version >= 5).then(|| load_kernarg(at, ty, implicit_args_offset(at.d) + offset, ty.store_size()))
}

fn preloaded_queue(d: &Dag) -> Option<Value> {
    let place = d.func().info().inputs.place(Input::QueuePtr)?;
    Some(live_in(d.at(Node::ENTRY), place.reg, class::SReg_64, Ty::I64))
}
