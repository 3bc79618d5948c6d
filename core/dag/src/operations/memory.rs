//! Loads and stores. Besides the type, their action depends on the type in memory and on the alignment.

use crate::prelude::*;
use crate::{Load, Store};

/// A new value and chain.
pub(super) fn load(d: &Dag, load: &Load) -> Option<[Value; 2]> {
    let (ty, stored) = (d.ty(load.node), load.memory_ty);
    let action = load.extension.map_or(d.legal.action(Op::Load, ty), |kind| d.legal.extending_load(kind, ty, stored));
    match (load.extension, action) {
        (Some(kind), _) if !stored.is_whole_bytes() && (stored != Ty::I1 || action == Action::Promote) => {
            Some(load_whole_bytes(d, load, kind))
        }
        (Some(kind), _) if !stored.bits().is_power_of_two() => Some(load_in_two(d, load, kind)),
        (_, Action::Legal) => (!is_aligned(d, stored, &load.mem)).then(|| d.load_unaligned(load)),
        (_, Action::Custom) => d.lower(load.node).map(|new| [new, new.result(1)]),
        (None, _) => load_as_other_type(d, load),
        (Some(kind), _) => Some(load_then_extend(d, load, kind)),
    }
}

pub(super) fn store(d: &Dag, store: &Store) -> Option<Value> {
    let (at, ty, stored) = (d.at(store.node), d.ty(store.value), store.memory_ty);
    let instead = |value, stored| Some(store_part(d, store, value, store.address, 0, stored));
    if !store.truncates && d.op(store.value) == Op::ConstantFP && ty == Ty::F32 {
        return instead(at.constant(Ty::I32, &d.float(store.value)?.to_bits()), Ty::I32);
    }
    if store.truncates && !stored.is_whole_bytes() {
        return instead(at.zero_extend_in_place(store.value, stored), in_whole_bytes(stored));
    }
    if store.truncates && !stored.is_vector() && !stored.bits().is_power_of_two() {
        return Some(store_in_two(d, store));
    }
    match if store.truncates { d.legal.truncating_store(ty, stored) } else { d.legal.action(Op::Store, ty) } {
        Action::Legal => (!is_aligned(d, stored, &store.mem)).then(|| d.store_unaligned(store)),
        Action::Custom => d.lower(store.node),
        _ if store.truncates => instead(at.truncate(d.next_type(stored), store.value), stored),
        _ => {
            let other = d.legal.promoted_type(Op::Store, ty)?;
            instead(at.node(Op::Bitcast, other, [store.value]), other)
        }
    }
}

fn is_aligned(d: &Dag, ty: Ty, mem: &MemOperand) -> bool {
    d.allows_access(ty, mem.address_space, mem.align())
}

fn in_whole_bytes(ty: Ty) -> Ty {
    Ty::int(ty.width().next_multiple_of(8))
}

/// The largest power of two of bits, and the rest.
fn two_parts(ty: Ty) -> [Ty; 2] {
    let most = 1 << ty.width().ilog2();
    [Ty::int(most), Ty::int(ty.width() - most)]
}

fn load_part(d: &Dag, load: &Load, kind: Extension, address: Value, offset: u64, stored: Ty) -> Value {
    let mem = d.describe_part(&load.mem, address, offset, stored);
    d.at(load.node).extending_load(kind, d.ty(load.node), load.chain, address, stored, mem)
}

fn store_part(d: &Dag, store: &Store, value: Value, address: Value, offset: u64, stored: Ty) -> Value {
    let mem = d.describe_part(&store.mem, address, offset, stored);
    d.at(store.node).truncating_store(store.chain, value, address, stored, mem)
}

/// The bits that fill the last byte were stored as zeros.
fn load_whole_bytes(d: &Dag, load: &Load, kind: Extension) -> [Value; 2] {
    let (at, stored) = (d.at(load.node), in_whole_bytes(load.memory_ty));
    let new = load_part(d, load, if kind == Extension::Zero { kind } else { Extension::Any }, load.address, 0, stored);
    let value = match kind {
        Extension::Sign => at.sign_extend_in_place(new, load.memory_ty),
        Extension::Any if stored != d.ty(new) => new,
        _ => at.binary(Op::AssertZext, new, at.type_name(load.memory_ty)),
    };
    [value, new.result(1)]
}

fn load_in_two(d: &Dag, load: &Load, kind: Extension) -> [Value; 2] {
    let (at, [most, rest]) = (d.at(load.node), two_parts(load.memory_ty));
    let low = load_part(d, load, Extension::Zero, load.address, 0, most);
    let high = load_part(d, load, kind, at.offset(load.address, most.store_size()), most.store_size(), rest);
    let chain = at.join([low.result(1), high.result(1)]);
    [at.or(low, at.shift_by(Op::Shl, high, most.width())), chain]
}

fn store_in_two(d: &Dag, store: &Store) -> Value {
    let (at, [most, rest]) = (d.at(store.node), two_parts(store.memory_ty));
    let low = store_part(d, store, store.value, store.address, 0, most);
    let address = at.offset(store.address, most.store_size());
    let high = at.shift_by(Op::Srl, store.value, most.width());
    at.join([low, store_part(d, store, high, address, most.store_size(), rest)])
}

fn load_as_other_type(d: &Dag, load: &Load) -> Option<[Value; 2]> {
    let (at, ty) = (d.at(load.node), d.ty(load.node));
    let other = d.legal.promoted_type(Op::Load, ty)?;
    let bound_type = |md| Some(Ty::of(&d.ir, d.ir.value_type(d.ir.md_value(d.ir.md_operand(md, 0)?)?)));
    let range = load.mem.range.filter(|&md| bound_type(md) == Some(other.element()));
    let new = at.load(other, load.chain, load.address, MemOperand { range, ..load.mem });
    Some([at.node(Op::Bitcast, ty, [new]), new.result(1)])
}

fn load_then_extend(d: &Dag, load: &Load, kind: Extension) -> [Value; 2] {
    let (at, ty, stored) = (d.at(load.node), d.ty(load.node), load.memory_ty);
    let again = |kind, ty, stored| at.extending_load(kind, ty, load.chain, load.address, stored, load.mem);
    let converted = |op, new: Value| [at.node(op, ty, [new]), new.result(1)];
    if !d.loads_natively(Some(Extension::Any), ty, stored) {
        let (_, register) = d.legal.registers(stored);
        if register.holds_floats() == stored.holds_floats()
            && (d.legal.is_legal(stored) || d.loads_natively(Some(kind), register, stored))
        {
            let op = if stored.holds_floats() { Op::FpExtend } else { Op::extending(kind) };
            return converted(op, again(kind, register, stored));
        }
        if matches!(stored.element(), Ty::F16 | Ty::BF16) {
            let op = if stored.element() == Ty::F16 { Op::Fp16ToFp } else { Op::Bf16ToFp };
            return converted(op, again(Extension::Zero, d.legal.registers(ty.as_ints()).1, stored.as_ints()));
        }
    }
    let new = again(Extension::Any, ty, stored);
    match kind {
        Extension::Sign => [at.sign_extend_in_place(new, stored), new.result(1)],
        _ => [at.zero_extend_in_place(new, stored), new.result(1)],
    }
}
