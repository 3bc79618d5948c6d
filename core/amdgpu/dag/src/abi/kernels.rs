//! The arguments of a kernel. They are loaded from its segment, unless the hardware has put them in SGPRs.

use amdgpu::address_space::{CONSTANT, LOCAL, REGION};
use amdgpu::calls::Assigner;
use amdgpu::prelude::{ClassKind, class};
use amdgpu::subtarget::Generation;
use dag::build::Piece;
use mir::Reg;

use super::inputs::{kernarg_address, live_in, load_kernarg};
use crate::prelude::*;

/// Where a piece lies in the segment.
#[derive(Clone, Copy)]
struct Field<'a> {
    param: &'a ir::Param,
    offset: u64,
    ty: Ty,
}

impl Field<'_> {
    fn align(self) -> u64 {
        mir::align_at_offset(16, self.offset as i64)
    }

    /// It is cut out of the dword around it.
    fn is_inside_dword(self) -> bool {
        self.ty.store_size() < 4 && self.align() < 4
    }

    fn is_hidden(self) -> bool {
        self.param.attrs.has("amdgpu-hidden-argument")
    }
}

/// Gives the chains to wait for, and the value of each piece.
pub(super) fn receive(at: At, pieces: &[Piece], assigner: &mut Assigner) -> Result<(Vec<Value>, Vec<Value>)> {
    let (d, st) = (at.d, at.d.func().st());
    let fields = fields(d);
    let preloaded = if st.has(Feature::KernargPreload) { preload(d, &fields, assigner) } else { Vec::new() };
    let (mut chains, mut values) = (Vec::new(), Vec::new());
    for (number, (piece, &field)) in pieces.iter().zip(&fields).enumerate() {
        let space = d.ir.type_address_space(field.param.ty).filter(|_| d.ir.is_ptr(field.param.ty));
        if field.param.attrs.has("byref") {
            values.push(at.cast_address(piece.ty, kernarg_address(at, field.offset), CONSTANT, space.unwrap_or(0)));
            continue;
        }
        let (stored, chain) = match preloaded.get(number) {
            Some(regs) => from_registers(at, field, regs),
            None if field.is_hidden() => {
                return Err(Error::input("hidden argument in kernel signature was not preloaded"));
            }
            None if field.is_inside_dword() => from_dword(at, field, load_kernarg(at, Ty::I32, field.offset & !3, 4)),
            None => {
                let load = load_kernarg(at, field.ty, field.offset, field.align());
                (load, load.result(1))
            }
        };
        let mut value = at.merge([converted(at, stored, piece), chain]);
        chains.push(value.result(1));
        // LDS instructions of these CPUs take an offset only if the address is known to be small.
        if st.generation() == Generation::Gfx6 && matches!(space, Some(LOCAL | REGION)) {
            value = at.assert_extended(Extension::Zero, value, Ty::I16);
        }
        values.push(value);
    }
    Ok((chains, values))
}

fn fields(d: &Dag) -> Vec<Field<'_>> {
    let (ir, start) = (&*d.ir, u64::from(d.func().st().explicit_kernel_arg_offset()));
    let (mut fields, mut size) = (Vec::new(), 0u64);
    for param in &ir.func(d.function).params {
        let by_reference = param.attrs.ty("byref");
        let held = by_reference.unwrap_or(param.ty);
        size = size.next_multiple_of(by_reference.and(param.attrs.int("align")).unwrap_or_else(|| ir.abi_align(held)));
        for (member, offset) in d.members(param.ty) {
            let (count, register) = d.source().hooks().passed_registers(ir.func(d.function).calling_conv, member);
            let ty = stored_type(d, member, count, register);
            let offsets = (0..u64::from(count)).map(|index| start + size + offset + index * ty.store_size());
            fields.extend(offsets.map(|offset| Field { param, offset, ty }));
        }
        size += ir.alloc_size(held) & u64::from(u32::MAX);
    }
    fields
}

/// The type in memory of each of the `count` registers that hold a `ty`.
fn stored_type(d: &Dag, ty: Ty, count: u32, register: Ty) -> Ty {
    let is_common = d.legal.is_listed(ty);
    let share = 8 * ty.store_size() as u32 / count;
    let stored = match count {
        1 if is_common => ty,
        1 => register,
        _ if ty.is_vector() && register.is_vector() && ty.element() == register.element() => register,
        _ if ty.is_vector() && ty.lane_count() == count => ty.element(),
        _ if !is_common => register,
        _ if register.holds_ints() => Ty::int(share),
        _ => register.with_element(Ty::int(share / register.lane_count().max(1))),
    };
    match stored.lane_count() {
        lanes @ 2.. => stored.with_lanes(lanes.next_power_of_two()),
        _ if d.legal.is_listed(stored.element()) => stored.element(),
        _ => Ty::int(stored.width().next_power_of_two().max(8)),
    }
}

/// The SGPRs of the leading `inreg` fields, as far as there are any.
fn preload(d: &Dag, fields: &[Field], assigner: &mut Assigner) -> Vec<Vec<Reg>> {
    let mut func = d.func_mut();
    let st = func.st();
    let (mut placed, mut end) = (Vec::<Vec<Reg>>::new(), u64::from(st.explicit_kernel_arg_offset()));
    let mut hidden_padding = None;
    for field in fields.iter().take_while(|it| it.param.attrs.has("inreg")) {
        let mut offset = field.offset;
        if field.is_hidden() {
            offset += *hidden_padding.get_or_insert(end.next_multiple_of(st.implicit_arg_align().into()) - end);
        }
        if let Some(previous) = placed.last().filter(|_| field.is_inside_dword()) {
            placed.push(vec![previous[0]]);
            continue;
        }
        let (dwords, padding) = (field.ty.width().div_ceil(32), (offset.wrapping_sub(end) as u32).wrapping_add(3) / 4);
        let Some(regs) = assigner.place_preloaded(&mut func, dwords, padding) else { break };
        placed.push(regs);
        end = offset + 4 * u64::from(dwords);
    }
    if !placed.is_empty() {
        func.info_mut().wave_dispatch_sgprs = func.info().inputs.user_sgprs as u16;
    }
    placed
}

fn from_dword(at: At, field: Field, dword: Value) -> (Value, Value) {
    let bits = at.truncate(field.ty.as_ints(), at.shift_by(Op::Srl, dword, field.offset as u32 % 4 * 8));
    (at.node(Op::Bitcast, field.ty, [bits]), dword.result(1))
}

fn from_registers(at: At, field: Field, regs: &[Reg]) -> (Value, Value) {
    let read =
        |reg: Reg| live_in(at, reg, class::SGPR_32, if class::SReg_64.contains(reg) { Ty::I64 } else { Ty::I32 });
    let mut value = match *regs {
        [reg] if field.is_inside_dword() => return from_dword(at, field, read(reg)),
        [reg] => read(reg),
        _ => at.build(Ty::I32.with_lanes(regs.len() as u32), regs.iter().map(|&reg| read(reg)).collect::<Values>()),
    };
    if field.ty.bits() < at.d.ty(value).bits() {
        value = at.truncate(field.ty.as_one_int(), value);
    }
    (at.bitcast(field.ty, value), Value::ENTRY)
}

/// From the type in memory to that of the piece.
fn converted(at: At, mut value: Value, piece: &Piece) -> Value {
    let (stored, ty, extension) = (at.d.ty(value), piece.ty, piece.passing.extension);
    if ty.is_vector() && ty.lane_count() != stored.lane_count() {
        value = at.subvector(stored.with_lanes(ty.lane_count()), value, 0);
    }
    if extension != Extension::Any && ty.bits() < stored.bits() {
        value = at.assert_extended(extension, value, ty);
    }
    match extension {
        _ if stored.holds_floats() && at.d.ty(value).bits() <= ty.bits() => at.node(Op::FpExtend, ty, [value]),
        _ if stored.holds_floats() => at.node(Op::FpRound, ty, [value, at.target_int(Ty::I32, 0)]),
        Extension::Sign => at.resize(Extension::Sign, ty, value),
        _ => at.resize(Extension::Zero, ty, value),
    }
}
