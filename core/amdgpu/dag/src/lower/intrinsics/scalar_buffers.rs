//! Loads of constants through a buffer descriptor. The scalar unit does them, unless the offset differs between lanes.
//!
//! ```text
//! v8i32 llvm.amdgcn.s.buffer.load r, divergent   =>   concat (BUFFER_LOAD r, divergent), (BUFFER_LOAD r, divergent, 16)
//! ```

use amdgpu::subtarget::Generation;
use amdgpu_facts::intrinsic::{S_BUFFER_LOAD, S_BUFFER_PREFETCH_DATA};
use mir::MemBase;

use super::Call;
use super::buffers::{Load, descriptor, no_scalar_offset};
use crate::prelude::*;
use crate::shared::transfers::resized;

pub(super) fn lower(call: &Call) -> Option<Value> {
    let Call { d, at, ty, ref args, .. } = *call;
    if call.id == S_BUFFER_PREFETCH_DATA {
        let operands = [call.chain, descriptor(at, args[0]), args[1], args[2]];
        return Some(at.accessing(node::SBUFFER_PREFETCH_DATA, [Ty::OTHER], operands, d.access(call.node)?));
    }
    if call.id != S_BUFFER_LOAD || call.is_legal(ty) && call.number(2) & !crate::policy::known_bits(call.st) != 0 {
        return None;
    }
    let flags = MemFlags::LOAD | MemFlags::DEREFERENCEABLE | MemFlags::INVARIANT;
    let mem = MemOperand::new(flags, MemBase::Unknown, 0, ty.store_size(), d.natural_align(ty));
    let is_narrow = has_narrow_loads(call.st) && (ty == Ty::I16 || !call.is_legal(ty));
    Some(if d.is_divergent(args[1]) { for_each_lane(call, mem, is_narrow) } else { for_the_wave(call, mem, is_narrow) })
}

pub(super) fn has_narrow_loads(st: &Subtarget) -> bool {
    st.generation() >= Generation::Gfx12
}

fn for_the_wave(call: &Call, mem: MemOperand, is_narrow: bool) -> Value {
    let Call { at, ty, .. } = *call;
    let load = |op, result, ty, mem| at.accessing(op, [result], &call.args, Access { mem, ty, extension: None });
    if is_narrow {
        let op = if ty == Ty::I16 { node::SBUFFER_LOAD_USHORT } else { node::SBUFFER_LOAD_UBYTE };
        at.truncate(ty, load(op, Ty::I32, ty, mem))
    } else if ty.lane_count() == 3 && !call.st.has(Feature::ScalarDwordx3Loads) {
        let wide = ty.with_lanes(4);
        at.subvector(ty, load(node::SBUFFER_LOAD, wide, wide, resized(mem, wide.store_size())), 0)
    } else {
        load(node::SBUFFER_LOAD, ty, ty, mem)
    }
}

fn for_each_lane(call: &Call, mem: MemOperand, is_narrow: bool) -> Value {
    let Call { d, at, ty, ref args, .. } = *call;
    let (count, part) =
        if matches!(ty.lane_count(), 8 | 16) { (ty.lane_count() / 4, ty.with_lanes(4)) } else { (1, ty) };
    let (index, has_index) = (at.zero(Ty::I32), at.target_int(Ty::I1, 0));
    let (lanes, scalar, first) = split_offset(call, args[1], if count > 1 { 16 * count } else { 4 });
    let load = |number: u32| {
        let constant = at.target_int(Ty::I32, first + 16 * number);
        Load {
            call,
            args: Values::from(&[Value::ENTRY, args[0], index, lanes, scalar, constant, args[2], has_index][..]),
            mem,
        }
    };
    if is_narrow {
        return load(0).narrow(false);
    }
    let parts: Values = (0..count).map(|number| load(number).dwords(node::BUFFER_LOAD, part, part)).collect();
    if count > 1 { d.at(call.node).concat(ty, parts) } else { parts[0] }
}

/// The parts for a VGPR, for an SGPR and for the instruction, which leaves room for `span` bytes.
fn split_offset(call: &Call, offset: Value, span: u32) -> (Value, Value, u32) {
    let Call { d, at, st, .. } = *call;
    if let Some((base, constant)) = d.as_base_and_offset(offset)
        && let Some(constant) = constant.to_i64().and_then(|it| u32::try_from(it).ok())
        && let Some(held) = crate::shared::held_offset(st, constant, span)
    {
        return (base, at.int(Ty::I32, constant - held), held);
    }
    (offset, no_scalar_offset(call).unwrap_or_else(|| at.zero(Ty::I32)), 0)
}
