//! Accesses through a buffer descriptor. All kinds become nodes with the same operands for the address.
//!
//! ```text
//! llvm.amdgcn.raw.buffer.load r, x + 8, s, aux   =>   BUFFER_LOAD r, index 0, x, s, offset 8, aux, no index
//! ```

use amdgpu::prelude::reg;

use super::{Call, half_data, to_lds};
use crate::combine::memory::as_dwords;
use crate::prelude::*;
use crate::shared::transfers::resized;
use crate::shared::{BufferWork, Format, buffer_work};

#[rustfmt::skip]
const ATOMICS: &[(&str, Op)] = &[
    ("swap", node::BUFFER_ATOMIC_SWAP), ("cmpswap", node::BUFFER_ATOMIC_CMPSWAP),
    ("add", node::BUFFER_ATOMIC_ADD), ("sub", node::BUFFER_ATOMIC_SUB),
    ("smin", node::BUFFER_ATOMIC_SMIN), ("umin", node::BUFFER_ATOMIC_UMIN),
    ("smax", node::BUFFER_ATOMIC_SMAX), ("umax", node::BUFFER_ATOMIC_UMAX),
    ("and", node::BUFFER_ATOMIC_AND), ("or", node::BUFFER_ATOMIC_OR), ("xor", node::BUFFER_ATOMIC_XOR),
    ("inc", node::BUFFER_ATOMIC_INC), ("dec", node::BUFFER_ATOMIC_DEC),
    ("fadd", node::BUFFER_ATOMIC_FADD), ("fmin", node::BUFFER_ATOMIC_FMIN), ("fmax", node::BUFFER_ATOMIC_FMAX),
    ("sub.clamp.u32", node::BUFFER_ATOMIC_CSUB), ("cond.sub.u32", node::BUFFER_ATOMIC_COND_SUB_U32),
];

impl Format {
    /// Whether the registers hold 16 bits for each channel.
    fn is_half(self, ty: Ty) -> bool {
        match self {
            Format::None => false,
            Format::OfDescriptor => ty.scalar_bits() == 16,
            Format::OfInstruction => ty.element() == Ty::F16,
        }
    }
}

struct Buffer<'c> {
    call: &'c Call<'c>,
    has_index: bool,
    access: Access,
}

pub(super) fn lower(call: &Call) -> Option<Value> {
    let (has_index, work) = buffer_work(call.name)?;
    let buffer = Buffer { call, has_index, access: call.d.access(call.node)? };
    Some(match work {
        BufferWork::Load(format) => buffer.load(format),
        BufferWork::Store(format) => buffer.store(format),
        BufferWork::ToLds => to_lds::from_buffer(call, has_index)?,
        BufferWork::Atomic(name) => buffer.update(ATOMICS.iter().find(|it| name == it.0)?.1),
    })
}

impl Buffer<'_> {
    /// `data` takes the place of as many leading arguments.
    fn operands(&self, data: &[Value]) -> Values {
        let Call { at, chain, .. } = *self.call;
        let own = &self.call.args[data.len()..];
        let (offsets, rest) = own[1 + usize::from(self.has_index)..].split_at(2);
        let resource = descriptor(at, own[0]);
        let [lanes, constant] = split_offset(self.call, offsets[0]);
        let scalar =
            if at.d.is_zero(offsets[1]) { no_scalar_offset(self.call).unwrap_or(offsets[1]) } else { offsets[1] };
        let index = if self.has_index { own[1] } else { at.zero(Ty::I32) };
        let has_index = at.target_int(Ty::I1, self.has_index);
        [&[chain], data, &[resource, index, lanes, scalar, constant], rest, &[has_index]].concat().into()
    }

    fn load(&self, format: Format) -> Value {
        let Call { d, at, ty, .. } = *self.call;
        let load = Load { call: self.call, args: self.operands(&[]), mem: self.access.mem };
        let has_status = d.result_count(self.call.node) == 3;
        let (op, with_status, on_halves) = match format {
            Format::None => (node::BUFFER_LOAD, node::BUFFER_LOAD_TFE, node::BUFFER_LOAD),
            Format::OfDescriptor => {
                (node::BUFFER_LOAD_FORMAT, node::BUFFER_LOAD_FORMAT_TFE, node::BUFFER_LOAD_FORMAT_D16)
            }
            Format::OfInstruction => {
                (node::TBUFFER_LOAD_FORMAT, node::TBUFFER_LOAD_FORMAT, node::TBUFFER_LOAD_FORMAT_D16)
            }
        };
        let is_narrow = !ty.is_vector() && ty.bits() < 32;
        if has_status && (format.is_half(ty) || !is_narrow && !self.call.is_legal(ty)) {
            self.call.crash("a status beside data of this type")
        } else if format.is_half(ty) {
            let loaded =
                at.accessing(on_halves, [half_data::in_registers(self.call, ty), Ty::OTHER], load.args, self.access);
            at.merge([half_data::loaded(self.call, loaded, ty), loaded.result(1)])
        } else if is_narrow && format != Format::OfInstruction {
            load.narrow(has_status)
        } else if has_status {
            load.with_status(with_status, ty.width().div_ceil(32), |dwords| at.node(Op::Bitcast, ty, [dwords]))
        } else if format == Format::OfInstruction {
            load.dwords(op, ty, ty)
        } else if self.call.is_legal(ty) {
            load.dwords(op, ty, ty.as_ints())
        } else {
            let loaded = load.dwords(op, as_dwords(ty), as_dwords(ty));
            at.merge([at.node(Op::Bitcast, ty, [loaded]), loaded.result(1)])
        }
    }

    fn store(&self, format: Format) -> Value {
        let Call { d, at, .. } = *self.call;
        let (mut data, mut access) = (self.call.args[0], self.access);
        let (ty, is_half) = (d.ty(data), format.is_half(d.ty(data)));
        if is_half {
            data = half_data::to_store(self.call, data);
        }
        if format != Format::OfInstruction && !self.call.is_legal(d.ty(data)) {
            data = at.node(Op::Bitcast, as_dwords(d.ty(data)), [data]);
        }
        let mut args = self.operands(&[data]);
        let op = match format {
            Format::OfInstruction if is_half => node::TBUFFER_STORE_FORMAT_D16,
            Format::OfInstruction => node::TBUFFER_STORE_FORMAT,
            _ if is_half => node::BUFFER_STORE_FORMAT_D16,
            _ if !ty.is_vector() && ty.bits() < 32 => {
                access.ty = if self.has_index { d.ty(data) } else { ty };
                args[1] = at.extend(Extension::Any, Ty::I32, at.node(Op::Bitcast, d.ty(data).as_ints(), [data]));
                if access.ty == Ty::I8 { node::BUFFER_STORE_BYTE } else { node::BUFFER_STORE_SHORT }
            }
            Format::OfDescriptor => node::BUFFER_STORE_FORMAT,
            Format::None => node::BUFFER_STORE,
        };
        at.accessing(op, [Ty::OTHER], args, access)
    }

    fn update(&self, op: Op) -> Value {
        let Call { at, ty, ref args, .. } = *self.call;
        let data = &args[..if op == node::BUFFER_ATOMIC_CMPSWAP { 2 } else { 1 }];
        at.accessing(op, [ty, Ty::OTHER], self.operands(data), Access { ty, ..self.access })
    }
}

/// The four dwords, even if they come as a pointer.
pub(super) fn descriptor(at: At, resource: Value) -> Value {
    if at.d.ty(resource).is_vector() { resource } else { at.bitcast(Ty::I32.with_lanes(4), resource) }
}

/// What stands for a scalar offset of zero, where that cannot be a constant.
pub(super) fn no_scalar_offset(call: &Call) -> Option<Value> {
    call.st.has(Feature::RestrictedSoffset).then(|| call.at.register(Ty::I32, reg::SGPR_NULL))
}

/// The part for a VGPR, and the constant that the instruction holds.
fn split_offset(call: &Call, offset: Value) -> [Value; 2] {
    let (d, at) = (call.d, call.d.at(offset));
    // These CPUs widen each part before they add them.
    let may_wrap = !call.st.has(Feature::Gfx1250Insts);
    let never_wraps =
        d.op(offset) == Op::Or || d.op(offset) == Op::Add && d.flags(offset).contains(Flags::NO_UNSIGNED_WRAP);
    let (base, constant) = match (d.int(offset), d.as_base_and_offset(offset)) {
        (Some(constant), _) => (None, constant),
        (_, Some((base, constant))) if may_wrap || never_wraps => (Some(base), constant),
        _ => return [offset, at.target_int(Ty::I32, 0)],
    };
    // What is left over is a round number that other accesses may share. The VGPR must not go below zero.
    let constant = constant.to_i64().unwrap_or(0);
    let held = if constant < 0 { 0 } else { constant & i64::from(call.st.max_buffer_offset()) };
    let immediate = at.target_int(Ty::I32, held);
    let lanes = match base {
        Some(base) if held == constant => base,
        Some(base) => at.add(base, at.int(Ty::I32, constant - held)),
        None => at.int(Ty::I32, constant - held),
    };
    [lanes, immediate]
}

/// A load whose operands are settled. Each way to do it gives the value, any status, and the chain.
pub(super) struct Load<'c> {
    pub call: &'c Call<'c>,
    pub args: Values,
    pub mem: MemOperand,
}

impl Load<'_> {
    fn node(&self, op: Op, ty: Ty, memory_ty: Ty, mem: MemOperand) -> Value {
        self.call.at.accessing(op, [ty, Ty::OTHER], &self.args, Access { mem, ty: memory_ty, extension: None })
    }

    pub fn dwords(&self, op: Op, ty: Ty, memory_ty: Ty) -> Value {
        self.padded(op, ty, memory_ty, self.mem)
    }

    fn padded(&self, op: Op, ty: Ty, memory_ty: Ty, mem: MemOperand) -> Value {
        if self.call.st.has_three_dword_accesses() || ty.lane_count() != 3 || ty.scalar_bits() != 32 {
            return self.node(op, ty, memory_ty, mem);
        }
        let (at, loaded) = (self.call.at, self.node(op, ty.with_lanes(4), memory_ty.with_lanes(4), resized(mem, 16)));
        at.merge([at.subvector(ty, loaded, 0), loaded.result(1)])
    }

    /// A byte or a short.
    pub fn narrow(&self, has_status: bool) -> Value {
        let Call { at, ty, .. } = *self.call;
        let narrowed = |dword| at.node(Op::Bitcast, ty, [at.truncate(ty.as_ints(), dword)]);
        if has_status {
            let op = if ty == Ty::I8 { node::BUFFER_LOAD_UBYTE_TFE } else { node::BUFFER_LOAD_USHORT_TFE };
            return self.with_status(op, 1, narrowed);
        }
        let op = if ty == Ty::I8 { node::BUFFER_LOAD_UBYTE } else { node::BUFFER_LOAD_USHORT };
        let loaded = self.node(op, Ty::I32, ty.as_ints(), self.mem);
        at.merge([narrowed(loaded), loaded.result(1)])
    }

    /// The status is one more dword after the `count` of data.
    fn with_status(&self, op: Op, count: u32, convert: impl Fn(Value) -> Value) -> Value {
        let (at, ty) = (self.call.at, Ty::I32.with_lanes(count + 1));
        let loaded = self.padded(op, ty, ty, resized(self.mem, ty.store_size()));
        let status = at.lane(loaded, count);
        let data = if count == 1 { at.lane(loaded, 0) } else { at.subvector(ty.with_lanes(count), loaded, 0) };
        at.merge([convert(data), status, loaded.result(1)])
    }
}
